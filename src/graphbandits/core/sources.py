"""The Python that makes an object again, for a report to show.

Calls are kept beside their objects and not in them, so pickles and fingerprints are unaffected.
"""

import functools
import inspect
import operator
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

MOST_VALUES = 1000
"""In one argument. More is data that belongs in a file."""

_Arguments = ParamSpec("_Arguments")
_Made = TypeVar("_Made")
_PLAIN = frozenset((bool, int, float, str, range, type(None)))


class Source(NamedTuple):
    """A call that makes an object: a function and its arguments."""

    name: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)

    def by_name(self) -> dict[str, Any]:
        return dict(zip(self.parameters, self.arguments)) | self.keywords


class Unwritten(NamedTuple):
    """An argument that is too large to write out, or is not plain data."""

    description: str


_sources: weakref.WeakKeyDictionary[Any, Source] = weakref.WeakKeyDictionary()


def source_of(made: Any) -> Source | None:
    return _sources.get(made) if _is_ours(type(made)) else None


def _is_ours(kind: type) -> bool:
    return issubclass(kind, Remade) and kind.__module__.startswith("graphbandits.")


class Remade:
    """Our own subclasses remember the call that made each object."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not _is_ours(cls) or "__init__" not in vars(cls):
            return
        initialise, name = cls.__init__, f"gb.{cls.__module__.split('.')[1]}.{cls.__name__}"

        @functools.wraps(initialise)
        def remembering(self: Any, *arguments: Any, **keywords: Any) -> None:
            initialise(self, *arguments, **keywords)
            if type(self) is cls:
                _remember(self, name, cls, arguments, keywords)

        cls.__init__ = remembering  # type: ignore[method-assign]


def graph_family(function: Callable[_Arguments, _Made]) -> Callable[_Arguments, _Made]:
    @functools.wraps(function)
    def remembering(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Made:
        made = function(*arguments, **keywords)
        _remember(made, f"gb.graphs.{function.__name__}", function, arguments, keywords)
        return made

    return remembering


def _remember(made: Any, name: str, function: Any, arguments: Any, keywords: Any) -> None:
    kept = {key: _kept(each) for key, each in keywords.items()}
    _sources[made] = Source(name, function, tuple(map(_kept, arguments)), kept)


def _kept(value: Any) -> Any:
    """A copy, since the caller may change her lists and arrays afterwards."""
    if type(value) in _PLAIN or isinstance(value, Remade):
        return value
    if type(value) is np.ndarray or isinstance(value, np.generic):
        if value.size <= MOST_VALUES and value.dtype.kind in "biufU":
            return value.tolist()
        return Unwritten(f"array of shape {value.shape}")
    if type(value) is dict and len(value) <= MOST_VALUES:
        pairs = _kept([list(pair) for pair in value.items()])
        return Unwritten("dict") if isinstance(pairs, Unwritten) else dict(pairs)
    if type(value) in (list, tuple) and len(value) <= MOST_VALUES:
        if _PLAIN.issuperset(map(type, value)):
            return value[:]
        if len(value) * operator.length_hint(value[0], 1) <= MOST_VALUES:
            parts = list(map(_kept, value))
            if not any(isinstance(part, Unwritten) for part in parts):
                return type(value)(parts)
    return Unwritten(type(value).__name__)
