"""Compiling a step for one shape of arguments."""

import hashlib
import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any, NamedTuple

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from graphbandits._jit._cache import use_cache
from graphbandits._jit._fragments import fragment_for
from graphbandits._jit._layout import has_foreign_code
from graphbandits._jit._records import numba_type, reader_of, with_methods
from graphbandits._jit.memory import without_collecting
from graphbandits._jit.options import SWITCHED_OFF, Shape, is_ours, options_for


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    """Holds Ctrl-C, and passes it on when the compiler starts or ends a pass."""

    def __init__(self, handler: Any) -> None:
        self._handler, self._waiting = handler, False

    def hold(self, *_: Any) -> None:
        self._waiting = True

    def release(self, *_: Any) -> None:
        if self._waiting and threading.current_thread() is threading.main_thread():
            self._waiting = False
            self._handler(signal.SIGINT, None)

    on_start = on_end = release


@contextmanager
def interrupts_between_passes() -> Iterator[None]:
    """Hold Ctrl-C until the compiler's next pass. Raised in a callback from LLVM, it is lost."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    listener = _BetweenPasses(handler)
    signal.signal(signal.SIGINT, listener.hold)
    try:
        with event.install_listener("numba:run_pass", listener):
            yield
    finally:
        signal.signal(signal.SIGINT, handler)
        listener.release()


class Entry(NamedTuple):
    """A compiled step, as a function of the address of its arguments' words."""

    address: int
    """For compiled callers."""
    run: Callable[[int], int]
    """For Python. It releases the GIL."""
    owner: Any
    """Keeps the code in memory."""


def compile_entry(step: Callable[..., int], shape: Shape) -> Entry | str:
    """If a user's code cannot be compiled, the result is Numba's reason."""
    is_foreign = not is_ours(step) or has_foreign_code(shape)
    names = {"_step": fragment_for(step), "_read": reader_of(numba_type(shape))}
    function = FunctionType(_entry.__code__, {**globals(), **names})
    identity = (step.__module__, step.__qualname__, shape, numba.config.BOUNDSCHECK, SWITCHED_OFF)
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:20]
    function.__qualname__ = f"{step.__name__}_{digest}"
    dispatcher = with_methods(function, {**options_for(step), "nogil": True})
    # We cannot tell when something that a user's code calls has changed.
    if not is_foreign and "cache" not in SWITCHED_OFF:
        use_cache(dispatcher)
    try:
        with interrupts_between_passes(), without_collecting():
            run = dispatcher.compile(numba.int64(numba.int64))
    except (NumbaError, UnsupportedBytecodeError) as error:
        if not is_foreign:
            raise
        return _innermost_cause(str(error))
    (built,) = dispatcher.overloads.values()
    return Entry(
        built.library.get_pointer_to_function(built.fndesc.llvm_func_name), run, dispatcher
    )


_step: Any = None
_read: Any = None


def _entry(address: int) -> Any:
    """Each step compiles a copy of this, with its own `_step` and `_read`."""
    return _step(*_read(address))


def _innermost_cause(message: str) -> str:
    """Numba repeats its complaint at every level of the calls; the last one names the cause."""
    plain = re.sub(r"\x1b\[\d+m", "", message)
    cause = plain.rsplit("(step: nopython frontend)", 1)[-1].split("During:")[0]
    return " ".join(cause.split())[:400]


COMPILER_LOCK = global_compiler_lock
IS_DISABLED = bool(numba.config.DISABLE_JIT)
