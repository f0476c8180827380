"""A whole run as bytes: a line of JSON, and then the contents of its arrays, compressed."""

import copyreg
import json
import math
import types
import zlib
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphbandits.live.checkpoint import is_unchanging
from graphbandits.live.stepper import Counts, RunnerState, packed_records
from graphbandits.live.store.plain import (
    NotPlainError,
    array_from,
    array_header,
    from_plain,
    to_plain,
    to_text,
)

_SCALARS = (type(None), bool, int, float, str, range)


class MisfitError(ValueError):
    """What was saved does not fit this learner's state."""


class StateWriter:
    """Each node is a list whose first item is its kind. A `fixed` one lies in tuples alone."""

    def __init__(self, classes: dict[str, type] | None = None) -> None:
        """It takes only objects of these classes. Without any, it collects those that it meets."""
        self.classes, self._collects = classes or {}, classes is None
        self.arrays: list[NDArray[Any]] = []
        self._met: dict[int, tuple[int, Any]] = {}

    def write(self, value: Any, fixed: bool = True) -> list[Any]:
        kind = type(value)
        if kind in _SCALARS:
            return ["plain", to_plain(value)]
        is_constant = fixed and kind is np.ndarray and not value.flags.writeable
        if is_constant or is_unchanging(value) or kind is types.MethodType:
            return ["same"]
        if isinstance(value, np.generic):
            self.arrays.append(np.asarray(value))
            return ["scalar", len(self.arrays) - 1]
        if kind is tuple or (isinstance(value, tuple) and hasattr(kind, "_make")):
            return ["tuple", self._name(kind), [self.write(each, fixed) for each in value]]
        if id(value) in self._met:
            return ["again", self._met[id(value)][0]]
        self._met[id(value)] = len(self._met), value
        if kind is np.ndarray:
            self.arrays.append(value)
            return ["array", len(self.arrays) - 1, value.flags.writeable, np.isfortran(value)]
        if kind is list:
            return ["list", [self.write(each, False) for each in value]]
        if kind is dict:
            pairs = [[self.write(k, False), self.write(v, False)] for k, v in value.items()]
            return ["dict", pairs]
        return ["object", self._name(kind), self.write(_contents(value), False)]

    def _name(self, kind: type) -> str:
        name = kind.__qualname__
        if self._collects or kind is tuple:
            self.classes.setdefault(name, kind)
        if self.classes.get(name) is not kind:
            raise NotPlainError(f"the state has grown to hold a {name}")
        return name


def _contents(value: Any) -> Any:
    """What pickle would save of an ordinary object. Any that needs more is refused."""
    try:
        maker, arguments, *rest = value.__reduce_ex__(4)
    except Exception as error:  # Any class may have its own way to refuse.
        raise NotPlainError(f"the state holds a {type(value).__name__}: {error}") from None
    contents, *items = rest or [None]
    is_ordinary = maker is copyreg.__newobj__ and len(arguments) == 1  # type: ignore[attr-defined]
    has_way_back = hasattr(value, "__setstate__") or isinstance(contents, dict | tuple | None)
    if not (is_ordinary and has_way_back) or any(each is not None for each in items):
        raise NotPlainError(f"the state holds a {type(value).__name__}")
    return contents


class StateReader:
    """Reads what a `StateWriter` wrote into a fresh state, so that a file names no code."""

    def __init__(self, classes: dict[str, type], arrays: list[NDArray[Any]]) -> None:
        self._classes, self._arrays = {**classes, "tuple": tuple}, arrays
        self._met: list[Any] = []
        self._reused: set[int] = set()

    def read(self, node: list[Any], fresh: Any, fixed: bool = True) -> Any:
        """`fresh` is what a new state has at this place, if anything. Its arrays are refilled."""
        match node:
            case ["plain", plain]:
                return from_plain(plain)
            case ["same"] if fresh is not None:
                return fresh
            case ["scalar", place]:
                return self._arrays[place][()]
            case ["again", place]:
                return self._met[place]
            case ["tuple", name, items]:
                return self._tuple(self._classes[name], items, fresh, fixed)
            case ["array", place, writeable, is_fortran]:
                return self._array(self._arrays[place], writeable, is_fortran, fresh, fixed)
            case ["list", items]:
                made: Any = self._meet([])
                guides = [*(fresh if type(fresh) is list else ()), *[None] * len(items)]
                made += [self.read(item, guide, False) for item, guide in zip(items, guides)]
                return made
            case ["dict", pairs]:
                made, known = self._meet({}), dict(fresh) if type(fresh) is dict else {}
                for key, value in pairs:
                    name = self.read(key, None, False)
                    made[name] = self.read(value, known.get(name), False)
                return made
            case ["object", name, contents]:
                return self._object(self._classes[name], contents, fresh)
        raise MisfitError("the state has another form")

    def _meet(self, value: Any) -> Any:
        self._met.append(value)
        self._reused.add(id(value))
        return value

    def _tuple(self, kind: Any, items: list[Any], fresh: Any, fixed: bool) -> Any:
        fits = type(fresh) is kind and len(fresh) == len(items)
        if fixed and not fits:
            raise MisfitError(f"{kind.__name__} has other fields")
        guides = fresh if fits else [None] * len(items)
        values = [self.read(item, guide, fixed) for item, guide in zip(items, guides)]
        return tuple(values) if kind is tuple else kind._make(values)

    def _array(self, saved: Any, writeable: bool, is_fortran: bool, fresh: Any, fixed: bool) -> Any:
        fits = type(fresh) is np.ndarray and (fresh.shape, fresh.dtype) == (
            saved.shape,
            saved.dtype,
        )
        if fits and writeable and fresh.flags.writeable and id(fresh) not in self._reused:
            fresh[...] = saved
            return self._meet(fresh)
        if fixed and not fits:
            raise MisfitError("an array has another shape")
        made = np.asfortranarray(saved) if is_fortran else saved
        made.flags.writeable = writeable
        return self._meet(made)

    def _object(self, kind: Any, node: list[Any], fresh: Any) -> Any:
        is_there = type(fresh) is kind and id(fresh) not in self._reused
        made = self._meet(fresh if is_there else kind.__new__(kind))
        contents = self.read(node, _contents(fresh) if is_there else None, False)
        if hasattr(made, "__setstate__"):
            made.__setstate__(contents)
            return made
        attributes, slots = contents if isinstance(contents, tuple) else (contents, {})
        for name, value in {**(attributes or {}), **slots}.items():
            object.__setattr__(made, name, value)
        return made


MOST_BYTES = 900_000_000  # SQLite takes a billion in one row.


def classes_in(fresh: Any) -> dict[str, type] | None:
    """Those that a snapshot may name. None if the state is not plain data."""
    writer = StateWriter()
    try:
        writer.write(fresh)
    except (NotPlainError, RecursionError):
        return None
    return writer.classes


def save(state: RunnerState, classes: dict[str, type] | None) -> bytes | None:
    """None if the learner's state is not plain data."""
    if classes is None:
        return None
    writer = StateWriter(classes)
    ids = np.fromiter(state.places, np.int64, len(state.places))
    writer.arrays += [ids, *packed_records(state.records, state.places), *state.stats.arrays()]
    try:
        tree = writer.write(state.learner_state)
        headers = list(map(array_header, writer.arrays))
    except (NotPlainError, RecursionError):
        return None
    facts = {"issued": state.issued, "stream": state.stream, "counts": asdict(state.counts)}
    head = to_text({**to_plain(facts), "arrays": headers, "state": tree}).encode()
    content = zlib.compress(b"".join([head, b"\n", *(x.tobytes() for x in writer.arrays)]), 1)
    return content if len(content) <= MOST_BYTES else None


def restore(fresh: RunnerState, classes: dict[str, type] | None, content: bytes) -> None:
    """After a `MisfitError` the state is of no use."""
    try:
        line, _, rest = zlib.decompress(content).partition(b"\n")
        head, arrays, start = json.loads(line), [], 0
        for dtype, shape in head["arrays"]:
            size = np.dtype(dtype).itemsize * math.prod(shape)
            arrays.append(array_from(dtype, shape, memoryview(rest)[start : start + size]))
            start += size
        reader = StateReader(classes or {}, arrays)
        fresh.learner_state = reader.read(head["state"], fresh.learner_state)
        ids, fresh.records, places, *others = arrays
        fresh.places = dict(zip(ids.tolist(), places.tolist()))
        for array, saved in zip(fresh.stats.arrays(), others):
            array[:] = saved
        fresh.stream = head["stream"]
        fresh.issued = head["issued"]
        fresh.counts = Counts(**from_plain(head["counts"]))
    except (zlib.error, LookupError, TypeError, ValueError) as error:
        raise MisfitError(str(error)) from None
