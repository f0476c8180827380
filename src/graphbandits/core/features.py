"""A decision's features as one row of floats, whatever their kind.

A number stands for itself and a gap is NaN. Categories and dates lie far beyond the largest number
allowed: a category as a hash of its name, a date as its seconds. So the row depends on no other
row, and a category that is first met late needs no table.
"""

import datetime
import functools
import hashlib
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, read_only
from graphbandits.core.dates import SECONDS_A_DAY
from graphbandits.core.validation import (
    LARGEST_NUMBER,
    listed,
    number,
    require_few,
    require_label,
    whole_number,
)

MOST_FEATURES = 10_000
_MOST_SPELLINGS = 100_000
_PLAIN = frozenset({float, int, bool})
_BEYOND = 2.0**400
_SECONDS_TO_1970 = 2.0**40
_EPOCH = datetime.datetime(1970, 1, 1)


@kernel
def is_category(cell: float) -> bool:
    return cell >= _BEYOND


@kernel
def code_of(cell: float) -> int:
    """A category's, from 1."""
    return int(cell / _BEYOND)


@kernel
def is_date(cell: float) -> bool:
    return cell <= -_BEYOND


@kernel
def seconds_of(cell: float) -> float:
    """Since the start of 1970, on the date's own clock."""
    return -cell / _BEYOND - _SECONDS_TO_1970


def days_in(cells: Any) -> Any:
    """In Python, for one date or an array of them: the days since the start of 1970."""
    return (-cells / _BEYOND - _SECONDS_TO_1970) / SECONDS_A_DAY


def is_a_date(cell: float) -> bool:
    """In Python, where calling a kernel would compile it."""
    return cell <= -_BEYOND


class Names(tuple[Any, ...]):
    """The features' names, or their places if none `are_given`, and how categories were spelt."""

    are_given: bool
    spellings: dict[tuple[Any, float], Any]

    def remember(self, name: Any, cell: float, value: Any) -> None:
        if len(self.spellings) < _MOST_SPELLINGS:
            self.spellings[name, cell] = value


def as_given(row: Floats, names: tuple[Any, ...]) -> list[Any]:
    """A row's numbers, categories and dates. A category whose spelling is lost gets a stand-in."""
    values: list[Any] = row.tolist()
    spellings = names.spellings if isinstance(names, Names) else {}
    for place, cell in enumerate(values):
        if cell >= _BEYOND:
            name = names[place] if names else place
            values[place] = spellings.get((name, cell), f"category {cell / _BEYOND:.0f}")
        elif cell <= -_BEYOND:
            values[place] = _EPOCH + datetime.timedelta(seconds=seconds_of(cell))
    return values


class Features:
    """Made from a count, or from names."""

    def __init__(self, features: int | Iterable[Any]) -> None:
        if isinstance(features, str | set | frozenset):
            raise TypeError(f"features must be a count or a list of names, not {features!r}")
        self.are_named = isinstance(features, Iterable)
        if not isinstance(features, Iterable):
            features = range(whole_number("features", features, 0, MOST_FEATURES))
        require_few("features", features, MOST_FEATURES)
        self.names = Names(features)
        self.names.are_given, self.names.spellings = self.are_named, {}
        whole_number("the number of features", len(self.names), 0, MOST_FEATURES)
        for name in self.names:
            require_label("the name of a feature", name)
        self._name_set = frozenset(self.names)
        if len(self._name_set) < len(self.names):
            raise ValueError(f"a feature is listed more than once in {listed(self.names, 30)}")

    def __len__(self) -> int:
        return len(self.names)

    def row(self, context: Any) -> Floats:
        """From a list, an array, a dict, a pandas series or a frame of one row."""
        if context is None and self.names:
            raise TypeError(f"choose needs a context with the features {listed(self.names)}")
        if context is not None and not self.names:
            raise TypeError("a context needs features= when the agent is created")
        if hasattr(context, "columns"):
            if len(context) != 1:
                raise ValueError(f"context has {len(context)} rows, and one decision takes one")
            return self.rows(context).ravel()
        if isinstance(context, set | frozenset):
            raise TypeError("a set has no order: pass the context as a list or a dict")
        if isinstance(context, Mapping) or (self.are_named and hasattr(context, "keys")):
            context = self._in_order(context)
        elif isinstance(context, str) or not isinstance(context, Iterable):
            context = [] if context is None else [context]
        if not isinstance(context, np.ndarray):
            context = list(context)
        if len(context) != len(self.names):
            raise ValueError(f"context has {len(context)} values for {len(self.names)} features")
        if isinstance(context, np.ndarray) and context.ndim == 1 and context.dtype.kind in "biuf":
            return _numbers(context, lambda place: f"feature {self.names[place]!r}")
        cells = [_cell(name, value) for name, value in zip(self.names, context)]
        for name, cell, value in zip(self.names, cells, context):
            if cell >= _BEYOND:
                self.names.remember(name, cell, value)
        return np.array(cells)

    def plain_numbers(self, context: Any) -> list[float] | None:
        """A context's values if they are all ordinary numbers, which is quick to tell."""
        if type(context) is np.ndarray and context.ndim == 1:
            values = context.tolist() if context.dtype.kind in "biuf" else None
        elif type(context) is dict and context.keys() == self._name_set:
            values = [context[name] for name in self.names]
        else:
            values = list(context) if type(context) in (list, tuple) else None
        if not values or len(values) != len(self.names) or not _PLAIN.issuperset(map(type, values)):
            return None
        return values if min(values) >= -LARGEST_NUMBER and max(values) <= LARGEST_NUMBER else None

    def as_list(self, context: Any) -> list[Any]:
        """The values of a context that `row` has accepted, as they were given."""
        if hasattr(context, "columns"):
            columns = self.names if self.are_named else context.columns
            return [next(iter(context[name])) for name in columns]
        if isinstance(context, Mapping) or (self.are_named and hasattr(context, "keys")):
            return [context[name] for name in self.names]
        if isinstance(context, str) or not isinstance(context, Iterable):
            return [context]
        is_numeric = isinstance(context, np.ndarray) and context.dtype.kind in "biuf"
        return list(context.tolist() if is_numeric else context)  # type: ignore[attr-defined]

    def rows(self, contexts: Any) -> Floats:
        """From a frame, a dict of columns, a two-dimensional array, or a list of contexts."""
        if hasattr(contexts, "columns") and not self.are_named:
            columns = [contexts[name] for name in contexts.columns]
        elif hasattr(contexts, "columns") or isinstance(contexts, Mapping):
            columns = self._in_order({name: contexts[name] for name in contexts})
        elif isinstance(contexts, np.ndarray) and contexts.ndim == 2:
            columns = list(contexts.T)
        else:
            return np.array([self.row(each) for each in contexts]).reshape(-1, len(self.names))
        if len(columns) != len(self.names):
            raise ValueError(f"contexts has {len(columns)} columns for {len(self.names)} features")
        cells = [column(name, values) for name, values in zip(self.names, columns)]
        if len(set(map(len, cells))) > 1:
            raise ValueError("the columns of contexts differ in length")
        for name, values, encoded in zip(self.names, columns, cells):
            if len(places := np.flatnonzero(encoded >= _BEYOND)):
                given = np.asarray(values, object)
                for place in places[np.unique(encoded[places], return_index=True)[1]]:
                    self.names.remember(name, float(encoded[place]), given[place])
        return np.column_stack(cells)

    def _in_order(self, context: Any) -> list[Any]:
        given = context.keys()
        if len(given) == len(self.names) and self._name_set.issuperset(given):
            return [context[name] for name in self.names]
        if not self.are_named:
            raise ValueError(f"context names {listed(given)}, so features= must list those names")
        if unknown := [name for name in given if name not in self._name_set]:
            raise ValueError(
                f"unknown feature {listed(unknown)}; the features are {listed(self.names, 30)}"
            )
        missing = [name for name in self.names if name not in given]
        raise ValueError(f"context lacks {listed(missing)}; pass None for a value that is unknown")


class Encoded:
    """Rows that are in this form already."""

    def __init__(self, rows: Floats, names: tuple[Any, ...] = ()) -> None:
        self.rows, self.names = rows, names


def context_table(contexts: Any) -> tuple[Floats, tuple[Any, ...]]:
    """A row for each round, with whatever features the first has, and their names."""
    if isinstance(contexts, Encoded):
        return read_only(np.ascontiguousarray(contexts.rows)), contexts.names
    require_few("contexts", contexts)
    features: Any
    if hasattr(contexts, "columns") or isinstance(contexts, Mapping):
        features = list(contexts)
    elif isinstance(contexts, str) or not isinstance(contexts, Iterable):
        raise TypeError(f"contexts must have a row for each round, not be {contexts!r}")
    else:
        contexts = contexts if hasattr(contexts, "__array__") else list(contexts)
        first = next(iter(contexts), ())
        if isinstance(first, str) or not isinstance(first, Iterable):
            return context_table({"contexts": contexts})
        features = list(first.keys()) if hasattr(first, "keys") else len(list(first))
    if not features:
        raise ValueError("contexts is empty")
    reader = Features(features)
    return read_only(np.ascontiguousarray(reader.rows(contexts))), reader.names


def column(name: Any, values: Any) -> Floats:
    """One feature in many rounds. A pandas column of type "category" holds categories."""
    if str(getattr(values, "dtype", "")) == "category":
        coded = getattr(values, "cat", values)
        if coded.categories.dtype.kind in "biuf":
            return categories(np.asarray(coded.codes), coded.categories)
        return np.append(column(name, coded.categories), math.nan).take(np.asarray(coded.codes))
    array = np.asarray(values, None if hasattr(values, "__array__") else object)
    if array.ndim != 1:
        raise ValueError(f"feature {name!r} must have one value in each row")
    if array.dtype.kind == "M":
        seconds = array.astype("datetime64[s]").astype(np.float64)
        return np.where(np.isnat(array), np.nan, -_BEYOND * (seconds + _SECONDS_TO_1970))
    if array.dtype.kind in "biuf":
        return _numbers(values, lambda place: f"feature {name!r}[{place}]")
    return np.array([_cell(name, value) for value in array], np.float64)


def categories(codes: Any, names: Sequence[Any]) -> Floats:
    """A code of −1 is a gap."""
    cells: Floats = np.array([*(_category(str(name)) for name in names), math.nan])[codes]
    return cells


def _numbers(array: Any, named: Callable[[int], str]) -> Floats:
    cells = np.array(np.asarray(array), np.float64)
    if isinstance(array, np.ma.MaskedArray):
        cells[np.ma.getmaskarray(array)] = math.nan
    beyond = np.abs(cells) > LARGEST_NUMBER
    if beyond.any():
        number(named(int(beyond.argmax())), cells[beyond.argmax()])
    return cells


def _cell(name: Any, value: Any) -> float:
    if type(value) in (float, int) and -LARGEST_NUMBER <= value <= LARGEST_NUMBER:
        return float(value)
    if isinstance(value, str):
        return _text(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return math.nan
    if isinstance(value, np.datetime64):
        return float(column(name, np.array([value]))[0])
    if isinstance(value, datetime.date):
        return _date(value)
    if isinstance(value, float | np.floating) and math.isnan(value):
        return math.nan
    try:
        return number(f"feature {name!r}", value)
    except TypeError:
        raise TypeError(
            f"feature {name!r} must be a number, text, a date or None, not {value!r}"
        ) from None


@functools.lru_cache(maxsize=2**16)
def _text(text: str) -> float:
    text = text.strip()
    if text[4:5] == text[7:8] == "-":
        try:
            return _date(datetime.datetime.fromisoformat(text))
        except ValueError:
            pass
    return _category(text) if text else math.nan


def _category(name: str) -> float:
    digest = hashlib.blake2b(name.strip().casefold().encode(errors="replace"), digest_size=6)
    return _BEYOND * (1 + int.from_bytes(digest.digest()))


def _date(date: datetime.date) -> float:
    moment = datetime.datetime(*date.timetuple()[:6])
    return -_BEYOND * ((moment - _EPOCH).total_seconds() + _SECONDS_TO_1970)
