"""A copy of a run in memory, to go back to when a call fails part-way."""

import io
import pickle
import types
from typing import Any

import numpy as np

from graphbandits._jit.compile import Kernel
from graphbandits._jit.options import is_jitted
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.learners.base import Learner, Setting
from graphbandits.live.spec import AgentSpec
from graphbandits.problems.base import Problem

_UNCHANGING = (
    *(AgentSpec, FeedbackGraph, Learner, Problem, Setting, Kernel, type, np.dtype, np.ufunc),
    *(types.FunctionType, types.BuiltinFunctionType, types.ModuleType),
)


def is_unchanging(value: Any) -> bool:
    """Code and descriptions, which a learner's state may hold but no run changes."""
    return isinstance(value, _UNCHANGING) or is_jitted(value)


class Checkpoint:
    """Arrays are refilled in place, so views of them stay views. Other objects are pickled.

    What cannot be pickled, such as a lock or an open file, is kept as it is. The pickle never
    leaves this object.
    """

    def __init__(self, value: Any) -> None:
        file = io.BytesIO()
        writer = _Writer(file)
        writer.dump(value)
        self._pickled = file.getvalue()
        self._shared = writer.shared
        self._contents = writer.contents

    def restore(self) -> Any:
        for array, contents in self._contents:
            array[...] = contents
        return _Reader(io.BytesIO(self._pickled), self._shared).load()


def _shared(place: int) -> Any:
    """Stands in a pickle for `_Reader.shared.__getitem__`."""
    raise NotImplementedError


class _Writer(pickle.Pickler):
    """It lists the objects that the copy is to share with the original."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, 4)
        self.shared: list[Any] = []
        self.contents: list[tuple[Any, Any]] = []

    def reducer_override(self, value: Any) -> Any:
        if value is _shared:
            return NotImplemented
        if type(value) is np.ndarray and not value.dtype.hasobject:
            if value.flags.writeable:
                self.contents.append((value, value.copy()))
        elif not is_unchanging(value) and (recipe := _recipe_for(value)):
            return recipe
        self.shared.append(value)
        return _shared, (len(self.shared) - 1,)


def _recipe_for(value: Any) -> tuple[Any, ...] | None:
    """None if it cannot be pickled. A signal's exception, unlike a refusal, does not come again."""
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        try:
            value.__reduce_ex__(4)
        except Exception:
            return None
        raise
    return None if isinstance(recipe, str) else tuple(recipe)


class _Reader(pickle.Unpickler):
    """It finds the shared objects in their list."""

    def __init__(self, file: io.BytesIO, shared: list[Any]) -> None:
        super().__init__(file)
        self.shared = shared

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self.shared.__getitem__ if found is _shared else found
