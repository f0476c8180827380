"""The rows of a nightly job's file: their series, keys, features and outcomes."""

import datetime
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from graphbandits.core.validation import listed
from graphbandits.files.tables import Table, read_table
from graphbandits.files.tables.reading import typed_rows
from graphbandits.live.records import name_of, parts_of
from graphbandits.live.spec import AgentSpec
from graphbandits.problems.spec import CellKind


class Spellings:
    """Letter case and leading zeros do not make a new series. An exact match comes first."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._alike: dict[tuple[str, ...], list[str]] = {}
        for name in self._names:
            self._alike.setdefault(_evened(name), []).append(name)
        self.respelt: dict[str, str] = {}
        self.new: list[str] = []

    def of(self, name: str) -> str:
        if name in self._names or not name:
            return name
        if name not in self.respelt:
            alike = self._alike.setdefault(_evened(name), [])
            if not alike:
                alike.append(name)
                self._names.add(name)
                self.new.append(name)
                return name
            if len(alike) > 1:
                meant = listed(sorted(map(typed, alike)))
                raise ValueError(f"the series {typed(name)} could be any of {meant}")
            self.respelt[name] = alike[0]
        return self.respelt[name]


def typed(name: str) -> str:
    """As `--series` takes it."""
    return ",".join(_parts(name))


def _parts(name: str) -> tuple[str, ...]:
    parts = parts_of(name)
    return (parts,) if isinstance(parts, str) else parts


def _evened(name: str) -> tuple[str, ...]:
    return tuple(part.lstrip("0") if part.isdecimal() else part.casefold() for part in _parts(name))


_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")


@dataclass(frozen=True)
class ColumnLayout:
    """It is settled when the store is made."""

    by: Sequence[str] = ()
    """The columns that name a series."""
    key: Sequence[str] = ()
    """Those that name a decision in its series."""
    date: str | None = None
    terms: Mapping[str, str] = field(default_factory=dict)
    """The column of each term that comes with a decision."""
    day_first: bool | None = None


@dataclass(frozen=True)
class RowSource:
    """A file, or else one row of typed cells."""

    path: Path | None = None
    cells: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    """Where the file calls a column something else."""
    where: Sequence[str] = ()
    decimal: str | None = None
    sheet: str | None = None
    day_first: bool | None = None
    series: Sequence[Mapping[str, str]] = ({},)
    """The cells are typed once for each of these."""


class JobRows:
    """Every method takes a column by our name for it."""

    def __init__(
        self,
        source: RowSource,
        layout: ColumnLayout,
        needed: Sequence[str],
        optional: Sequence[str],
    ) -> None:
        known = [*needed, *optional]
        if unknown := [name for name in (*source.headers, *source.cells) if name not in known]:
            raise ValueError(f"{listed(unknown)} is not among the columns: {listed(known, 40)}")
        self._headers, self._layout = source.headers, layout
        day_first = layout.day_first if source.day_first is None else source.day_first
        if source.path:
            headers = [self._header(name) for name in dict.fromkeys([*needed, *source.headers])]
            options = {"decimal": source.decimal, "sheet": source.sheet, "day_first": day_first}
            table = read_table(source.path, headers, **options)  # type: ignore[arg-type]
        elif missing := [
            name for name in needed if name not in {**source.cells, **source.series[0]}
        ]:
            raise ValueError(f"give a file, or {' '.join(f'{name}=…' for name in missing)}")
        else:
            cells = {
                name: _spelt_out(text) if name == layout.date else text
                for name, text in source.cells.items()
            }
            rows = [{**cells, **each} for each in source.series]
            table = typed_rows(rows, source.decimal or ".", day_first)
        self.table: Table = table.where(source.where)
        self.is_file = source.path is not None

    def __len__(self) -> int:
        return len(self.table)

    def has(self, name: str) -> bool:
        try:
            self.table.name(self._header(name))
        except ValueError as error:
            if "no column is named" not in str(error):
                raise
            return False
        return True

    def require(self, name: str) -> None:
        if not self.has(name) and not self.is_file:
            raise ValueError(f"give {name}=… too")
        if not self.has(name):
            raise ValueError(
                f"{self.table.path}: no column is named {name!r}; say which it is with "
                f"--column {name}=HEADER; the columns are {listed(self.table.names, 60)}"
            )

    def error(self, row: int, cause: object) -> ValueError:
        where = f"{self.table.path}: line {self.table.lines[row]}: " if self.is_file else ""
        return ValueError(f"{where}{cause}")

    def labels(self, name: str) -> list[Any]:
        if name == self._layout.date:
            moments = self.table.dates(self._header(name)).tolist()
            are_days = all(each.time() == datetime.time() for each in moments)
            return [each.date() if are_days else each for each in moments]
        codes, labels = self.table.labels(self._header(name))
        return [labels[code] for code in codes.tolist()]

    def names(self, columns: Sequence[str]) -> list[str]:
        """Of each row's series or key."""
        rows = zip(*map(self.labels, columns))
        return [name_of("a name", row) for row in rows] if columns else [""] * len(self)

    def numbers(self, name: str, blank: float | None = None) -> list[Any]:
        values = self.table.numbers(self._header(name), blank=blank).tolist()
        return [
            int(each) if each.is_integer() else each if each == each else None for each in values
        ]

    def feature(self, name: str) -> list[Any]:
        """A cell means the same whatever the other rows of that day's file hold."""
        if name == self._layout.date:
            return self.labels(name)
        column = self.table.feature(self._header(name))
        if not isinstance(column, tuple):
            return [None if math.isnan(each) else each for each in column.tolist()]
        cells = [*(float(each) if _NUMBER.fullmatch(each) else each for each in column[1]), None]
        return [cells[code] for code in column[0].tolist()]

    def optional(self, name: str, kind: CellKind = "amounts") -> list[Any]:
        """None where the cell is empty, or there is no such column."""
        if not self.has(name):
            return [None] * len(self)
        if kind == "amounts":
            return self.numbers(name, blank=math.nan)
        cells: list[Any] = [None] * len(self)
        filled = self.table.filled(self._header(name))
        if len(filled):
            table, header = self.table.take(filled), self._header(name)
            if kind == "yes or no":
                values = table.flags(header).tolist()
            else:
                codes, labels = table.labels(header)
                values = [labels[code] for code in codes.tolist()]
            for row, value in zip(filled.tolist(), values):
                cells[row] = value
        return cells

    def groups(self, spelt: Callable[[str], str]) -> dict[str, list[int]]:
        """Each series' rows, oldest first. `spelt` gives the store's name for a series."""
        order, date = list(range(len(self))), self._layout.date
        if date and self.has(date):
            order.sort(key=self.labels(date).__getitem__)
        series, groups = self.names(self._layout.by), dict[str, list[int]]()
        for row in order:
            groups.setdefault(spelt(series[row]), []).append(row)
        return groups

    def require_distinct(self, rows: list[int], names: list[Any]) -> None:
        """Two rows for one decision may be two receipts, and neither is then the outcome."""
        first: dict[Any, int] = {}
        for row in rows:
            if first.setdefault(names[row], row) != row:
                line = self.table.lines[first[names[row]]]
                raise self.error(row, f"line {line} is for the same decision; each needs one row")

    def _header(self, name: str) -> str:
        return self._headers.get(name, name)


def _spelt_out(date: str) -> str:
    days = {"yesterday": -1, "today": 0, "tomorrow": 1}.get(date.lower())
    return date if days is None else str(datetime.date.today() + datetime.timedelta(days))


def outcome_columns(spec: AgentSpec) -> Mapping[str, CellKind]:
    problem = spec.censored_problem
    if problem is None:
        raise ValueError("this store's outcomes are not rows of a table; report them from Python")
    cells = problem.spec.outcome_cells if problem.spec else {}
    return cells or dict.fromkeys(problem.outcome_names, "amounts")


def outcomes_in(rows: JobRows, spec: AgentSpec) -> list[dict[str, Any]]:
    """Each row as the keywords of `Agent.update`."""
    kinds, first_arm = outcome_columns(spec), spec.labels[0]
    assert spec.censored_problem
    if rows.is_file and not all(rows.optional("cancelled", "yes or no")):
        rows.require(next(iter(kinds)))
    columns = [rows.optional(name, kind) for name, kind in kinds.items()]
    arms: CellKind = "names" if isinstance(first_arm, str) else "amounts"
    played = rows.optional("played", "yes or no" if isinstance(first_arm, bool) else arms)
    return [
        {**spec.censored_problem.outcome_in(dict(zip(kinds, cells))), "played": action}
        for action, *cells in zip(played, *columns)
    ]
