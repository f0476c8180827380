"""A function bound to its arguments, behind one machine-level signature.

The simulator and the agent know learners and environments only as such calls. So each compiles
once, whatever it is paired with, and ordinary Python fits wherever compiled code does.
"""

import contextlib
import ctypes
import functools
import os
import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphbandits._jit._layout import NotARecordError, flatten, has_foreign_code
from graphbandits._jit._layout import laying_out_once as laying_out_once
from graphbandits._jit.compile import intrinsic
from graphbandits._jit.memory import address_of, changeable_arrays, take_snapshot
from graphbandits._jit.options import Shape

Step = Callable[..., int]
"""A function of records that returns `DONE`, or a status of its own above that."""
RAISED = 0
DONE = 1

_NOT_COMPILED = -1  # In place of a code address, when Numba is disabled.
_Callback = ctypes.CFUNCTYPE(None)
_Native = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
_compile_lock = threading.RLock()
_locks: list[Any] = [_compile_lock]
"""Numba's own joins it once Numba is loaded."""
_entries: dict[tuple[Step, Shape], Any] = {}


class SlowCodeWarning(UserWarning):
    """Code that looks meant for compiling runs as ordinary Python."""


class Pointer(NamedTuple):
    """A `Call` as compiled code holds it. The default does nothing."""

    code: int = 0
    data: int = 0
    """It differs from call to call."""

    def run(self) -> int:
        return call_pointer(self.code, self.data) if self.code else DONE


class CallTable(NamedTuple):
    """Pointers that can be replaced without laying out again the record that holds them."""

    pointers: NDArray[np.int64]

    def has(self, place: int) -> bool:
        return bool(self.pointers[place, 0])

    def run(self, place: int) -> int:
        return call_pointer(self.pointers[place, 0], self.pointers[place, 1])


def call_table(calls: Sequence["Call | None"]) -> CallTable:
    """It is valid for as long as the calls are alive."""
    return CallTable(np.array([call.pointer if call else Pointer() for call in calls], np.int64))


def replace_call(table: CallTable, place: int, call: "Call") -> None:
    table.pointers[place] = call.pointer


class Call:
    """`step(*arguments)`, compiled if the arguments are records and `compile` is left on."""

    def __init__(self, step: Step, *arguments: Any, compile: bool = True) -> None:
        self.arguments = arguments
        self._in_python = functools.partial(step, *arguments)
        self._errors: list[BaseException] = []
        words: list[int] = []
        self._shape: Shape
        entry, self._shape = _entry_for(step, arguments, words) if compile else (None, ())
        self.is_compiled = entry is not None
        self.run: Callable[[], int] = self._in_python
        """The quickest way to call it. An exception from compiled code names no line."""
        if entry:
            self._words = np.array([*words, 0], np.int64)  # Never empty, so that it has an address.
            self.pointer = Pointer(entry.address, address_of(self._words))
            self.run = functools.partial(entry.run, self.pointer.data)

    @functools.cached_property
    def pointer(self) -> Pointer:
        """Valid for as long as this call is alive. A step in Python gets a callback."""
        if not load_compiler():
            return Pointer(_NOT_COMPILED, id(self))
        status = np.zeros(1, np.int64)
        server = _serve(self._in_python, status.data, self._errors)
        next(server)
        if self._errors:
            raise self._errors.pop()
        self._callback = _Callback(server.__next__)
        self._caller = Call(_run_callback, ctypes.c_int64.from_buffer(self._callback).value, status)
        return self._caller.pointer

    def __call__(self) -> int:
        try:
            return self.run()
        except Exception as error:
            if self.is_compiled and has_foreign_code(self._shape):
                raise self.error(error) from None
            raise

    def rebind(self, first: Any) -> bool:
        """Swap a compiled step's first record for another, if its class and shape match."""
        words: list[int] = []
        if not self.is_compiled or type(first) is not type(self.arguments[0]):
            return False
        try:  # As a plain tuple, to spare a walk through its code.
            fields = flatten(tuple(first), words)[1]
        except NotARecordError:
            return False
        if fields != self._shape[1][0][1]:
            return False
        self.arguments = (first, *self.arguments[1:])
        self._in_python = functools.partial(self._in_python.func, *self.arguments)
        self._words[: len(words)] = words
        return True

    def error(self, from_compiled: Exception | None = None) -> BaseException:
        """The exception behind a status of `RAISED`."""
        if self.is_compiled:
            # Compiled code leaves no traceback, but the same step in Python shows the line.
            before = take_snapshot(changeable_arrays(self.arguments))
            self.status_in_python()
            before.restore()
        if self._errors:
            return self._errors.pop()
        return from_compiled or RuntimeError(
            f"compiled code raised an exception in the step {self._in_python.func.__name__!r}; "
            "gb.check_learner runs a learner as Python, which shows the line"
        )

    def status_in_python(self) -> int:
        try:
            return self._in_python()
        except Exception as error:
            self._errors.append(error)
            return RAISED


@intrinsic
def call_pointer(code: int, data: int) -> int:
    if code == _NOT_COMPILED:
        call: Call = ctypes.cast(int(data), ctypes.py_object).value
        return call.status_in_python()
    status, exception = ctypes.c_int64(), ctypes.c_int64()
    has_raised = _Native(int(code))(ctypes.byref(status), ctypes.byref(exception), int(data))
    return RAISED if has_raised else status.value


@intrinsic
def call_back(code: int) -> None:
    _Callback(code)()


def _run_callback(code: int, status: NDArray[np.int64]) -> int:
    status[0] = RAISED
    call_back(code)
    return int(status[0])


def _serve(
    step: Callable[[], int], status: memoryview, errors: list[BaseException]
) -> Generator[None]:
    """Runs the step each time that it is resumed, and keeps any exception for the caller.

    ctypes discards an exception that leaves a callback. A function can be interrupted before its
    `try` begins, but a generator is resumed inside it.
    """
    while True:
        try:
            while True:
                yield
                status[0] = step()
        except GeneratorExit:
            return
        except BaseException as error:
            status[0] = RAISED
            errors.append(error)


def _entry_for(step: Step, arguments: tuple[Any, ...], words: list[int]) -> tuple[Any, Shape]:
    """The entry is None if Python has to run the step."""
    if not all(isinstance(argument, tuple | np.ndarray | int | float) for argument in arguments):
        return None, ()
    try:
        shape = flatten(arguments, words)
    except NotARecordError as error:
        _warn_of_python(type(arguments[0]), str(error))
        return None, ()
    with contextlib.suppress(KeyError):  # What is ready need not wait for another's compiling.
        return _entries[step, shape], shape
    with _compile_lock:
        if (step, shape) not in _entries:
            _entries[step, shape] = _compiled(step, shape)
    return _entries[step, shape], shape


def _compiled(step: Step, shape: Shape) -> Any:
    if not load_compiler():
        return None
    from graphbandits._jit._entry import compile_entry

    entry = compile_entry(step, shape)
    if isinstance(entry, str):
        _warn_of_python(shape[1][0][0], entry)
        return None
    return entry


def _warn_of_python(record_class: type, cause: str) -> None:
    message = f"{record_class.__name__} runs as ordinary Python, which is slower: {cause}"
    warnings.warn(message, SlowCodeWarning, stacklevel=2)


@functools.cache
def load_compiler() -> bool:
    """Import Numba, which takes a while. False if `NUMBA_DISABLE_JIT` is set."""
    with _compile_lock:
        from graphbandits._jit._entry import COMPILER_LOCK, IS_DISABLED

        _locks[1:] = [COMPILER_LOCK]
    return not IS_DISABLED


def _wait_for_compiler() -> None:
    """A child has none of its parent's other threads, so a lock that one held would stay held."""
    for lock in _locks:
        lock.acquire()


def _release_compiler() -> None:
    for lock in _locks:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait_for_compiler,
        after_in_parent=_release_compiler,
        after_in_child=_release_compiler,
    )
