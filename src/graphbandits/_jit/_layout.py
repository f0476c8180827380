"""Records as flat words in memory, so that compiled code reaches them through one pointer.

A record is a tuple or `NamedTuple` of arrays, numbers and other records. A number takes one word.
An array takes the address of its data and then its shape; the data is shared, never copied.
"""

import struct
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from graphbandits._jit.memory import address_of
from graphbandits._jit.options import Shape, is_jitted, is_ours, methods_of

_compiled_with: WeakKeyDictionary[Any, Hashable] = WeakKeyDictionary()
"""The constants that each of a user's helper functions was last seen with."""
_laid_out: ContextVar[dict[int, tuple[Shape, list[int], Any]] | None] = ContextVar(
    "laid_out", default=None
)
"""By a record's id: its shape, its words, and itself, which keeps the id from being used again."""


class NotARecordError(TypeError):
    """The value holds something that compiled code cannot."""


@contextmanager
def laying_out_once() -> Iterator[None]:
    """For calls that share records. Within this, each record is walked only the first time."""
    token = _laid_out.set({})
    try:
        yield
    finally:
        _laid_out.reset(token)


def flatten(value: Any, words: list[int]) -> Shape:
    """Append the words of a record, and return its shape."""
    if isinstance(value, np.ndarray):
        flags, dtype = value.flags, value.dtype
        if not flags.c_contiguous or dtype.kind not in "biuf" or not dtype.isnative:
            raise NotARecordError("its arrays must hold numbers and be C-contiguous")
        words += (address_of(value) if value.size else 0, *value.shape)
        return (np.ndarray, dtype, value.ndim, flags.writeable)
    if isinstance(value, tuple):
        known = _laid_out.get()
        if known is None:
            return _flatten_fields(value, words)
        if id(value) not in known:
            own: list[int] = []
            known[id(value)] = _flatten_fields(value, own), own, value
        shape, own, _ = known[id(value)]
        words += own
        return shape
    if isinstance(value, int | np.integer | np.bool_):
        words.append(int(value))
        return (int,)
    if isinstance(value, float | np.floating):
        words += struct.unpack("q", struct.pack("d", value))
        return (float,)
    raise NotARecordError(f"it holds a {type(value).__name__}, not only arrays and numbers")


def _flatten_fields(record: tuple[Any, ...], words: list[int]) -> Shape:
    fields, record_class = tuple([flatten(field, words) for field in record]), type(record)
    if record_class is tuple or is_ours(record_class):
        return (record_class, fields, None)
    methods = methods_of(record_class).values()
    return (record_class, fields, tuple(tuple(_constants_used_by(each)) for each in methods))


def _constants_used_by(function: Callable[..., Any], *callers: Any) -> Iterator[Hashable]:
    """Numba freezes the outer variables that a function reads, so a new value is a new shape."""
    yield function
    names = list(_names_in(function.__code__))
    outer: list[Any] = [function.__globals__.get(name) for name in names]
    outer += [variable.cell_contents for variable in function.__closure__ or ()]
    for value in outer:
        if isinstance(value, ModuleType):
            members = (vars(value).get(name) for name in names)
            outer += [member for member in members if not any(member is seen for seen in outer)]
        elif isinstance(value, np.ndarray):
            yield hash(value.tobytes())
        elif isinstance(value, int | float | str | tuple | np.generic):
            yield repr(value)
        elif is_jitted(value) and not is_ours(value) and value not in callers:
            constants = tuple(_constants_used_by(value.py_func, value, *callers))
            if _compiled_with.setdefault(value, constants) != constants:
                value.recompile()
                _compiled_with[value] = constants
            yield constants
        elif callable(value):
            yield id(value)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def has_foreign_code(shape: Shape) -> bool:
    """Whether any class in the record was written outside this package."""
    return issubclass(shape[0], tuple) and (
        shape[2] is not None or any(has_foreign_code(field) for field in shape[1])
    )
