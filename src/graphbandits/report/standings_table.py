"""The table of learners that a comparison, a sweep and a replay all show."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphbandits.report.labels import interval_text
from graphbandits.report.sections import TableSection

_INTERVAL = "95% interval"


class Estimate(NamedTuple):
    """A figure and its 95% interval, if it has one. A censored log gives a range, up to `most`."""

    value: float
    low: float | None = None
    high: float | None = None
    most: float | None = None

    def text(self, form: str) -> str:
        if self.most is None:
            return f"{self.value:z{form}}"
        return interval_text(self.value, self.most, form)

    def interval(self, form: str) -> str:
        return "" if self.margin is None else interval_text(self.low, self.high, form)

    def with_margin(self, form: str) -> str:
        return self.text(form) + ("" if self.margin is None else f" ± {self.margin:{form}}")

    @property
    def margin(self) -> float | None:
        return None if self.high is None or math.isnan(self.high) else self.high - self.value


class TableRow(NamedTuple):
    """One learner's row. Each mapping goes from a column's header to this row's cell."""

    names: Mapping[str, str]
    score: Estimate
    difference: Estimate | None
    """From the learner that all are compared with, which has none."""
    form: str
    """The format of the figures."""
    beside_score: Mapping[str, str] = {}
    last: Mapping[str, str] = {}
    style: int | None = None
    """That of the learner's lines in charts. Either every row has one, or none has."""


def standings_table(
    title: str,
    rows: Sequence[TableRow],
    score_name: str,
    difference_name: str,
    note: str,
    with_margins: bool = False,
) -> TableSection:
    """A column of figures with nothing in it is left out.

    `with_margins` writes each difference as x ± y, where two columns would be too wide.
    """
    table = [_cells(row, score_name, difference_name, with_margins) for row in rows]
    words = len(rows[0].names)
    kept = [
        place
        for place in range(len(table[0]))
        if place < words or any(cells[place][1] for cells in table)
    ]
    header = [table[0][place][0] for place in kept]
    texts = [[cells[place][1] for place in kept] for cells in table]
    styles = [row.style for row in rows if row.style is not None]
    return TableSection(title, header, texts, note, styles, words)


def _cells(
    row: TableRow, score_name: str, difference_name: str, with_margins: bool
) -> list[tuple[str, str]]:
    """Each with its header."""
    form, difference = row.form, row.difference
    cells = list(row.names.items())
    cells += [(score_name, row.score.text(form)), (_INTERVAL, row.score.interval(form))]
    cells += row.beside_score.items()
    if with_margins:
        cells.append((difference_name, difference.with_margin(form) if difference else ""))
    else:
        cells.append((difference_name, difference.text(form) if difference else ""))
        cells.append((_INTERVAL, difference.interval(form) if difference else ""))
    return [*cells, *row.last.items()]
