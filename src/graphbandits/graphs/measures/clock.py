"""Time limits. A search works in short slices, and the clock is read between them."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from graphbandits._jit.calls import DONE, Call, Step, load_compiler
from graphbandits.core.validation import positive_number

MORE = DONE + 1
"""The status of a step that has done one slice and can go on."""
SLICE = 50_000
"""About how many edges a step visits before it returns."""
MOST_ARMS_UNCOMPILED = 32
"""Python has finished with a graph this small before the compiler would have."""
_GRACE = 0.4
"""How long past a limit compiled code is waited for. Loading it from disk takes less."""

_compiled: set[Step] = set()


class Search:
    """A step bound to its state. It compiles on another thread, so that a limit need not wait."""

    def __init__(self, step: Step, state: Any, arms: int) -> None:
        self.call: Future[Call] = Future()
        if arms <= MOST_ARMS_UNCOMPILED or step in _compiled:
            self.call.set_result(Call(step, state, compile=arms > MOST_ARMS_UNCOMPILED))
        else:
            threading.Thread(target=self._compile, args=(step, state)).start()

    def _compile(self, step: Step, state: Any) -> None:
        try:
            self.call.set_result(Call(step, state))
            _compiled.add(step)
        except Exception as error:  # Whoever waits for the call raises it.
            self.call.set_exception(error)


class Clock:
    """A limit, or a share of one. A share stops while the compiler works.

    Args:
        patient: Whether the whole limit stops then too.
    """

    def __init__(
        self,
        seconds: float = math.inf,
        patient: bool = False,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self._now, self._root, self._waited = now, self, 0.0
        self._end = now() + seconds
        self._deadline = math.inf if patient else self._end

    @property
    def left(self) -> float:
        root = self._root
        return max(min(self._end + root._waited, root._deadline) - self._now(), 0.0)

    def within(self, seconds: float) -> "Clock":
        share = Clock(min(seconds, self.left) - self._root._waited, now=self._now)
        share._root = self._root
        return share

    def share(self, fraction: float) -> "Clock":
        return self.within(fraction * self.left)

    def run(self, search: Search) -> bool:
        """Run at least one slice if the code is ready in time, and say whether the step is done."""
        if not search.call.done():
            start = self._now()
            allowed = max(self._root._deadline + _GRACE - start, 0)
            wait([search.call], allowed if allowed < threading.TIMEOUT_MAX else None)
            self._root._waited += self._now() - start
            if not search.call.done():
                return False
        call = search.call.result()
        while call() != DONE:
            if not self.left:
                return False
        return True


def clock_for(seconds: float) -> Clock:
    """From a user's limit, which may be infinite."""
    load_compiler()  # Or importing it would count against the limit.
    is_endless = isinstance(seconds, float) and seconds == math.inf
    return Clock(math.inf if is_endless else positive_number("seconds", seconds))
