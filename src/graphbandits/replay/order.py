"""Which series each row belongs to, and its place in time."""

import itertools
from typing import Any

import numpy as np

from graphbandits.core.arrays import Ints
from graphbandits.core.text import option
from graphbandits.files.tables import Table
from graphbandits.files.text import folded
from graphbandits.replay.request import ReplayRequest

MOST_SERIES = 100_000
_DATE_HEADERS = ("date", "datum", "fecha", "day", "datetime", "timestamp")


def dates_of(table: Table, request: ReplayRequest) -> tuple[Any, list[str]]:
    """Dates, or numbers that only give the order, or None; and what to tell the user."""
    if request.date is None:
        return _unnamed_dates(table, request)
    if list(request.date) == ["none"]:
        return None, []
    if len(request.date) > 2:
        raise ValueError(f"{option('date')} takes one column, or a date and an hour")
    dates = _times(table, request.date[0])
    if len(request.date) == 2:
        hours = table.numbers(request.date[1])
        if dates.dtype.kind != "M":
            raise ValueError(f"{request.date[0]!r} must hold dates, to go with hours")
        if hours.min() < 0 or hours.max() > 24:
            raise ValueError(f"the hours in {request.date[1]!r} must lie from 0 to 24")
        dates = dates + (3600 * hours).round().astype("timedelta64[s]")
    return dates, []


def _unnamed_dates(table: Table, request: ReplayRequest) -> tuple[Any, list[str]]:
    """Stacked series, or the newest row first, would otherwise pass for one history."""
    headers = {folded(name): name for name in table.names}
    for key in filter(headers.__contains__, _DATE_HEADERS):
        name = headers[key]
        if key != "day" or holds_dates(table, name):
            try:
                return _times(table, name), [f"Time is taken from column {name!r}."]
            except ValueError as error:
                raise ValueError(
                    f"{error}; or pass {option('date')} none to take the rows in order"
                ) from None
    return None, []


def _times(table: Table, name: str) -> Any:
    """Numbers are dates if they look like a spreadsheet's days, or seconds or milliseconds."""
    if holds_dates(table, name) or not _holds_numbers(table, name):
        return table.dates(name)
    numbers = table.numbers(name)
    for start, unit in ((25_569, 86_400), (0, 1), (0, 1e-3)):
        seconds = (numbers - start) * unit
        if seconds.min() > 6e8 and seconds.max() < 4e9:  # From 1989 to 2096.
            return seconds.round().astype("datetime64[s]")
    return numbers


def holds_dates(table: Table, name: str) -> bool:
    """By its first rows, since failing on a long column is slow. Their order may be unclear."""
    try:
        _first_rows(table).dates(name)
    except ValueError as error:
        return option("day_first", "True") in str(error)
    return True


def _holds_numbers(table: Table, name: str) -> bool:
    return not isinstance(_first_rows(table).feature(name), tuple)


def _first_rows(table: Table) -> Table:
    return table.take(np.arange(min(len(table), 20)))


def series_of(table: Table, request: ReplayRequest, dates: Any, column: str) -> dict[Any, Ints]:
    """For each series, its labels and its rows in the order of play."""
    keys = [table.labels(name) for name in request.by]
    order = np.arange(len(table))
    sorted_by = [*([] if dates is None else [dates]), *(codes for codes, _ in reversed(keys))]
    if request.shuffle:
        sorted_by[: dates is not None] = [np.random.default_rng(request.seed).permutation(order)]
    if sorted_by:
        order = np.lexsort(sorted_by)
    starts = np.zeros(len(table) - 1, np.bool_)
    for codes, _ in keys:
        starts |= np.diff(codes[order]) != 0
    if starts.sum() >= MOST_SERIES:
        raise ValueError(f"{option('by')} gives more series than the limit of {MOST_SERIES:,}")
    # A shop stocks once a date, but many bids or jobs may share one.
    if dates is not None and request.spec.has_one_round_a_date and not request.shuffle:
        for place in np.flatnonzero((dates[order][1:] == dates[order][:-1]) & ~starts)[:1]:
            raise _repeated_date(table, request, dates, column, order[place : place + 2])
    return {
        tuple(labels[codes[rows[0]]] for codes, labels in keys): rows
        for rows in np.split(order, np.flatnonzero(starts) + 1)
    }


def _recurs(table: Table, name: str) -> bool:
    """A row's own number or id names no series."""
    cells = table.feature(name)
    return 2 * len(np.unique(cells[0] if isinstance(cells, tuple) else cells)) <= len(table)


def _repeated_date(
    table: Table, request: ReplayRequest, dates: Any, column: str, pair: Ints
) -> ValueError:
    alike = table.take(np.flatnonzero(dates == dates[pair[0]])[:10_000])
    cells = {name: alike.feature(name) for name in table.names[:30] if name != column}
    codes = {
        name: np.unique(each[0] if isinstance(each, tuple) else each, return_inverse=True)[1]
        for name, each in cells.items()
        if (isinstance(each, tuple) or np.all(each % 1 == 0)) and _recurs(table, name)
    }
    fitting = [
        (np.prod([codes[name].max() + 1 for name in names]), size, names)
        for size in (1, 2)
        for names in itertools.combinations(codes, size)
        if len(set(zip(*(codes[name].tolist() for name in names)))) == len(alike)
    ]
    example = ",".join(min(fitting, key=lambda each: each[:2])[2]) if fitting else "store,product"
    first, second = table.lines[pair]
    return ValueError(
        f"{table.path}: lines {first} and {second} have the same date"
        f"{' in one series' if request.by else ''}. If the file holds several series, name their "
        f"columns, as in {option('by')} {example}. "
        f"If the rows are hours, pass {option('date')} DATE,HOUR."
    )
