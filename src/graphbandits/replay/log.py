"""A user's table as one or more series of rounds."""

import itertools
import math
import shlex
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core import features as contexts
from graphbandits.core.arrays import Bools, Floats, Ints
from graphbandits.core.text import option
from graphbandits.core.validation import listed, number
from graphbandits.files.numbers import is_number
from graphbandits.files.tables import Table, columns_in, read_table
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


_BANDS_COMPARED = 4
_MOST_STRAYS = 10


def refuse_unstated_censoring(
    request: ReplayRequest, column: str, key: tuple[str, ...], values: Floats
) -> None:
    count, top = mass_at_maximum(values)
    if count:
        own = "".join(f"{option(name, 'COLUMN')} or " for name in request.spec.history_options)
        series = f" for {', '.join(key)}" if key else ""
        raise ValueError(
            f"{request.file}: {count:,} of the {len(values):,} values of {column!r}{series} pile "
            f"up at the top, at {top:g}, so the log may be cut off there. If it is, pass "
            f"{own}{option('cut_at')} N. If they are real, pass {option('uncut')}."
        )


def mass_at_maximum(values: Floats) -> tuple[int, float]:
    """How many lie in the top band, if that is clearly more than in the next few; and where.

    A band is 1% of the range, since a timer overshoots, or the values' own step if that is more.
    A few strays may lie above a pile, if it is far larger.
    """
    distinct, counts = np.unique(values, return_counts=True)
    step = float(np.diff(distinct).min()) if len(distinct) > 1 else float(distinct[0])
    above = np.cumsum(counts[::-1]) - counts[::-1]
    for top, strays in zip(distinct[::-1][:_MOST_STRAYS].tolist(), above.tolist()):
        if not top or strays > 0.02 * len(values):
            break
        width = max(0.01 * (top - distinct[0]), step)
        bands = np.floor((top - distinct[distinct <= top]) / width + 1e-9).astype(np.int64)
        sizes = np.bincount(bands, counts[distinct <= top], _BANDS_COMPARED + 1)
        usual = max(sizes[1 : 1 + min(_BANDS_COMPARED, max(round(top / width), 1))].mean(), 1.0)
        factor = 3.0 if strays else 1.5
        if sizes[0] > max(factor * usual + 3 * math.sqrt(usual), 10 * strays):
            return int(sizes[0]), top
    return 0, 0.0


class ReplayLog(NamedTuple):
    """Every array has a row for each round."""

    values: Any
    cut_off: Bools
    features: Floats
    """The date comes first, if there is one."""
    names: tuple[str, ...]
    """Of the features."""
    terms: dict[str, Floats]
    past: Any
    stocked: Any
    dates: Any

    @property
    def is_in_date_order(self) -> bool:
        has_dates = self.dates is not None and self.dates.dtype.kind == "M"
        return bool(has_dates and np.all(self.dates[1:] > self.dates[:-1]))

    def rows(self, places: Ints | slice) -> "ReplayLog":
        return ReplayLog(
            self.values[places],
            self.cut_off[places],
            self.features[places],
            self.names,
            {name: column[places] for name, column in self.terms.items()},
            *(None if each is None else each[places] for each in self[5:]),
        )


class LogsBySeries(NamedTuple):
    """A file's rounds, series by series."""

    column: str
    series: dict[tuple[str, ...], ReplayLog]
    remarks: list[str]


def read_log(request: ReplayRequest) -> LogsBySeries:
    table = _table_of(request)
    if not request.column and len(table.names) > 1:
        names = listed(table.names, most=60)
        raise ValueError(
            f"{table.path}: say which column to read with {option('column')}; they are {names}"
        )
    column = table.name(request.column or table.names[0])
    _refuse_hindsight(table, request, column)
    values, cut_off = _cut(table, request, _values(table, request, column))
    dates, remarks = dates_of(table, request)
    has_date = dates is not None and dates.dtype.kind == "M"
    date_name = list(request.date or ["date"])[:has_date]
    others = [name for name in dict.fromkeys(request.features) if name not in date_name]
    feature_names = contexts.Features(date_name + others).names
    features = [_feature(table, name, feature_names) for name in others]
    if has_date:
        features.insert(0, contexts.column("date", dates))
    past = request.past or request.stocked
    log = ReplayLog(
        values,
        cut_off,
        np.column_stack(features) if features else np.zeros((len(table), 0)),
        feature_names,
        {
            term: table.numbers(name)
            if term in request.spec.may_be_negative
            else _amounts(table, name)
            for term, name in request.term_columns.items()
        },
        None if past is None else _choices(table, request, past),
        _amounts(table, request.stocked) if request.stocked else None,
        dates,
    )
    series = {key: log.rows(rows) for key, rows in series_of(table, request, dates, column).items()}
    is_settled = request.uncut or request.stocked or request.finished or request.cut_at is not None
    if request.kind.can_be_cut_off and not is_settled:
        for key, each in series.items():
            refuse_unstated_censoring(request, column, key, each.values)
    if request.stocked and (closed := np.count_nonzero(log.stocked == 0)):
        remarks.append(
            f"Rows with nothing stocked: {closed:,}. If those were closed days, leave them out "
            f"with {option('where')} {shlex.quote(f'{request.stocked}>0')}."
        )
    return LogsBySeries(column, series, [*table.remarks, *remarks])


def _table_of(request: ReplayRequest) -> Table:
    dates = [name for name in request.date or () if name != "none"]
    named = [request.column, request.second, request.past, request.stocked, request.finished]
    named += [*request.by, *dates, *request.features, *request.term_columns.values()]
    table = read_table(
        request.file,
        [*filter(None, named), *columns_in(request.where)],
        decimal=request.decimal,
        sheet=request.sheet,
        day_first=request.day_first,
    )
    return table.where(request.where)


def _refuse_hindsight(table: Table, request: ReplayRequest, column: str) -> None:
    outcomes = {table.name(name) for name in (column, request.second, request.finished) if name}
    for name in (*request.features, *request.term_columns.values()):
        if table.name(name) in outcomes:
            raise ValueError(f"{name!r} is the outcome, so it cannot be known before deciding")


def _values(table: Table, request: ReplayRequest, column: str) -> Any:
    if request.good is not None:
        codes, labels = table.labels(column)
        is_good = np.array([folded(label) == folded(request.good) for label in labels])
        if not is_good.any() or len(labels) > 2 + len(table) // 2:
            raise ValueError(
                f"{option('good')} is {request.good!r}, and {column!r} holds {listed(labels)}"
            )
        return is_good[codes]
    if "second" in request.spec.history_options:
        if not request.second:
            raise ValueError(f"{option('second')} must name the column with the second bid")
        return np.column_stack([_amounts(table, name, 0.0) for name in (column, request.second)])
    return _choices(table, request, column)


def _choices(table: Table, request: ReplayRequest, column: str) -> Any:
    """A column in the units of the problem's actions."""
    if request.spec.values == "yes or no":
        return table.flags(column)
    if request.spec.values != "names" or not isinstance(
        request.arguments[request.actions_name][0], str
    ):
        return _amounts(table, column)
    if request.arguments.get("bands") and not isinstance(table.feature(column), tuple):
        return _amounts(table, column)
    doses = {folded(dose): dose for dose in request.arguments[request.actions_name]}
    codes, labels = table.labels(column)
    if unknown := [label for label in labels if folded(label) not in doses]:
        raise ValueError(
            f"{table.path}: column {column!r} holds {listed(unknown)}, "
            f"which {option(request.actions_name)} lacks; "
            f"if they are amounts, {option('bands')} says "
            f"which {request.kind.action_name} each calls for"
        )
    return np.array([doses[folded(label)] for label in labels])[codes]


def _amounts(table: Table, column: str, blank: float | None = None) -> Floats:
    values = table.numbers(column, blank=np.nan if blank is None else blank)
    for row in np.flatnonzero(np.isnan(values))[:1]:
        name = table.name(column)
        raise ValueError(
            f"{table.path}: line {table.lines[row]} is empty in column {name!r}, where a number is "
            f"needed; to leave such rows out, pass {option('where')} {shlex.quote(f'{name}!=')}"
        )
    for row in np.flatnonzero(values < 0)[:1]:
        raise ValueError(
            f"{table.path}: line {table.lines[row]} has {values[row]:g}, "
            f"but {table.name(column)!r} cannot be negative"
        )
    return values


def _cut(table: Table, request: ReplayRequest, values: Any) -> tuple[Any, Bools]:
    cut_off = np.zeros(len(table), np.bool_)
    if request.stocked:
        stocked = _amounts(table, request.stocked)
        for row in np.flatnonzero(values > stocked)[:1]:
            raise ValueError(
                f"{table.path}: on line {table.lines[row]}, {values[row]:g} were sold "
                f"but only {stocked[row]:g} were stocked"
            )
        cut_off = values == stocked
    if request.finished:
        cut_off = ~table.flags(request.finished)
    if request.cut_at is None:
        return values, cut_off
    limit = number(option("cut_at"), request.cut_at, least=0)
    beyond = values > limit if request.finished else values >= limit
    return np.minimum(values, limit), cut_off | beyond


def _feature(table: Table, name: str, names: contexts.Names) -> Floats:
    cells = table.feature(name)
    if not isinstance(cells, tuple):
        return contexts.column(name, cells)
    if holds_dates(table, name):
        return contexts.column(name, table.dates(name))
    codes, labels = cells
    are_words = np.array([not is_number(label) for label in labels])
    words = np.flatnonzero(are_words[codes] & (codes >= 0))
    if len(labels) - are_words.sum() > 20 and 0 < len(words) < len(codes) / 10:
        raise ValueError(
            f"{table.path}: line {table.lines[words[0]]} has {labels[codes[words[0]]]!r} in column "
            f"{table.name(name)!r}, which otherwise holds numbers; leave a gap empty"
        )
    for label, cell in zip(labels, contexts.categories(np.arange(len(labels)), labels).tolist()):
        names.remember(name, cell, label)
    return contexts.categories(codes, labels)
