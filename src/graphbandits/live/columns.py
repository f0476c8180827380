"""Batches whose rows differ only in numbers. They stay arrays until a row's record is wanted.

Nothing is refused here. Columns that are not plainly valid are left to be checked row by row.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Indices, Ints
from graphbandits.core.edges import places_in
from graphbandits.live.records import Decision, Decisions, Outcome, PendingDecision
from graphbandits.live.spec import AgentSpec, Request
from graphbandits.live.validation import PLAIN_NUMBERS, checked_outcome

_MOST_ROWS_CODED = 1_000_000  # With more, the codes of distinct rows might overflow.


@dataclass(eq=False)
class DecisionColumns:
    """Decisions of one arm each that share a request."""

    request: Request
    ids: Sequence[int]
    positions: Ints
    probabilities: Floats
    explored: Bools | None = None

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {number: row for row, number in enumerate(self.ids)}

    def row_of(self, number: int) -> int:
        return self.ids.index(number) if isinstance(self.ids, range) else self._rows[number]

    def record(self, number: int) -> PendingDecision:
        row = self.row_of(number)
        position = self.positions.item(row)
        arm = self.request.spec.labels[position]
        probability, explored = self.probabilities.item(row), self._explored(row)
        return PendingDecision(number, self.request, arm, position, probability, explored=explored)

    def _explored(self, row: int) -> bool | None:
        return None if self.explored is None else bool(self.explored[row])

    def for_user(self) -> Decisions:
        spec, revealed, ids = self.request.spec, self.request.revealed, self.ids
        assert revealed is not None
        arms = spec.labels.at(self.positions)
        positions, probabilities = self.positions.tolist(), self.probabilities.tolist()

        def decision(row: int) -> Decision:
            reveals, explored = revealed[positions[row]].certain, self._explored(row)
            if probabilities[row] != probabilities[row]:
                return Decision(ids[row], arms[row], reveals, None, "unknown", None, explored)
            return Decision(
                ids[row], arms[row], reveals, probabilities[row], "exact", None, explored
            )

        return Decisions(ids, arms, decision)


@dataclass(eq=False)
class OutcomeColumns:
    """The outcomes of some `DecisionColumns`. Row n's observations start at `starts[n]`."""

    decisions: DecisionColumns
    starts: Ints
    arms: Indices
    values: Floats
    are_rewards: bool = False
    hidden: Floats | None = None
    """For a censored problem: each row's amount played, and then its hidden values."""
    raw: dict[str, Any] = field(default_factory=dict)

    def record(self, number: int) -> Outcome:
        decision, row = self.decisions.record(number), self.decisions.row_of(number)
        if self.hidden is not None:
            return checked_outcome(decision, _keywords_in(self.raw, row))
        seen = slice(self.starts[row], self.starts[row + 1])
        arms, values = self.arms[seen].tolist(), self.values[seen].tolist()
        graph = decision.request.graph
        return Outcome(decision, decision.position, graph, arms, values, self.are_rewards)

    @property
    def ids(self) -> Sequence[int]:
        return self.decisions.ids


def outcome_columns(decisions: DecisionColumns, columns: dict[str, Any]) -> OutcomeColumns | None:
    spec = decisions.request.spec
    if spec.censored_problem:
        return _of_censored_problem(decisions, columns)
    return None if spec.problem or spec.graph.weights else _of_graph(spec, decisions, columns)


def _numbers_in(column: Any, count: int) -> Any:
    """None unless it holds plain numbers, with a row for each decision."""
    if type(column) is list and PLAIN_NUMBERS.issuperset(map(type, column)):
        column = np.array(column)
    elif type(column).__name__ == "Series":
        column = column.to_numpy()
    is_numeric = type(column) is np.ndarray and column.dtype.kind in "biuf"
    return column if is_numeric and column.shape[:1] == (count,) else None


def _keywords_in(arrays: dict[str, Any], row: int) -> dict[str, Any]:
    cells = {name: array.item(row) for name, array in arrays.items()}
    return {name: cell for name, cell in cells.items() if cell == cell}


def _of_censored_problem(
    decisions: DecisionColumns, columns: dict[str, Any]
) -> OutcomeColumns | None:
    """The problem checks each distinct pair of an action and an outcome once."""
    spec, count = decisions.request.spec, len(decisions.ids)
    assert spec.censored_problem
    arrays = {name: _numbers_in(column, count) for name, column in columns.items()}
    are_flat = all(array is not None and array.ndim == 1 for array in arrays.values())
    if not are_flat or len(arrays) > 2 or count > _MOST_ROWS_CODED:
        return None
    codes = decisions.positions
    for array in arrays.values():
        distinct, places = np.unique(array, return_inverse=True)
        codes = codes * len(distinct) + places
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    hidden = []
    for row in firsts.tolist():
        amount = spec.amounts[decisions.positions.item(row)]
        try:
            values = spec.censored_problem.values_behind(amount, _keywords_in(arrays, row))
        except (TypeError, ValueError):
            return None
        hidden.append((amount, *values))
    raw = {name: array.copy() for name, array in arrays.items()}
    nothing = np.zeros(count + 1, np.int64), np.zeros(0, np.int32), np.zeros(0)
    return OutcomeColumns(decisions, *nothing, hidden=np.array(hidden)[places], raw=raw)


def _of_graph(
    spec: AgentSpec, decisions: DecisionColumns, columns: dict[str, Any]
) -> OutcomeColumns | None:
    if len(columns) != 1 or not spec.fixed_graph:
        return None
    ((keyword, given),) = columns.items()
    if keyword not in ("losses", "rewards") or keyword == spec.units.refused:
        return None
    edges, played = spec.fixed_graph.edges, decisions.positions
    places, starts = places_in(edges.out_start[played], edges.out_stop[played])
    arms, sizes = edges.targets[places], np.diff(starts)
    if type(given) is list and set(map(type, given)) == {dict}:
        if list(map(len, given)) != sizes.tolist():
            return None
        dicts: Iterable[Any] = given
        if (sizes != 1).any():
            dicts = chain.from_iterable(map(repeat, given, sizes.tolist()))
        values = _numbers_in(list(map(dict.get, dicts, spec.labels.at(arms))), len(arms))
    elif (values := _numbers_in(given, len(played))) is None:
        return None
    elif values.shape[1:] == (len(spec.labels),):
        values = values[np.repeat(np.arange(len(played)), sizes), arms]
    elif values.ndim != 1 or (sizes != 1).any() or (arms != played).any():
        return None
    if values is None:
        return None
    values = values.astype(np.float64)
    if not ((values >= spec.lowest) & (values <= spec.highest)).all():
        return None
    return OutcomeColumns(decisions, starts.astype(np.int64), arms, values, keyword == "rewards")
