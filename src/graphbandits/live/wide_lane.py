"""The quick way for a batch in memory: whole columns go to the compiled steps."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats, Indices, Ints
from graphbandits.core.edges import places_in
from graphbandits.live.decision import Decision, Decisions
from graphbandits.live.domain import Domain
from graphbandits.live.entries import Entry, Report
from graphbandits.live.ledger import Memory
from graphbandits.live.shelf import PLAYED, PROBABILITY


def choose(memory: Memory, count: int) -> Decisions:
    run = memory.run
    domain, first = run.domain, run.issued + 1
    played, probabilities = (each.tolist() for each in run.choose_batch(count))
    memory.expire()

    def record(row: int) -> Decision:
        arm, reveals, _, _ = domain.known.get(played[row]) or domain.look_up(played[row])
        if probabilities[row] != probabilities[row]:
            return Decision(first + row, arm, reveals, None, "unknown")
        return Decision(first + row, arm, reveals, probabilities[row], "exact")

    return Decisions(range(first, first + count), domain.labels.at(np.array(played)), record)


def update(memory: Memory, decisions: Any, columns: dict[str, Any]) -> bool:
    """False, with nothing changed, if anything is unusual. The full checks then take over."""
    run, seat, domain = memory.run, memory.run.seat, memory.run.domain
    if not (domain.is_plain and (domain.is_simple or domain.hidden_problem) and len(decisions)):
        return False
    numbers = list(decisions.ids) if isinstance(decisions, Decisions) else _numbers_in(decisions)
    try:
        places = np.fromiter(map(run.waiting.__getitem__, numbers), np.int64, len(decisions))
    except (KeyError, ValueError):
        return False
    if not isinstance(getattr(decisions, "ids", None), range) and len(set(numbers)) < len(numbers):
        return False
    if run.asked and not run.asked.keys().isdisjoint(numbers):
        return False
    ids, played = np.array(numbers), seat.shelf.cells[places + PLAYED].astype(np.int64)
    probabilities = seat.shelf.cells[places + PROBABILITY]
    if type(decisions[0]) is Decision:
        arms = decisions.arms if isinstance(decisions, Decisions) else [d.arm for d in decisions]
        if tuple(arms) != domain.labels.at(played):
            return False
    if domain.hidden_problem:
        settled = _hidden_values(domain, played, columns)
        if settled is None:
            return False
        seat.settle_batch(ids, places, settled[0])
        size, report = len(ids), partial(_settled_report, domain, played, settled[1])
    else:
        observed = _observations(domain, played, columns)
        if observed is None:
            return False
        ends, revealed, values, are_rewards = observed
        seat.update_batch(ids, places, ends[1:], revealed, values, are_rewards)
        size, report = len(values), partial(_observed_report, domain, played, observed)
    run.end_batch(ids)
    memory.ended_batch(numbers, _Batch(domain, ids, played, probabilities, report), size)
    return True


def _numbers_in(decisions: list[Any]) -> list[int]:
    kinds = set(map(type, decisions))
    if kinds == {Decision}:
        return [decision.id for decision in decisions]
    return decisions if kinds == {int} else []


def _array_of(column: Any, count: int) -> Any:
    """None unless it holds plain numbers, with a row for each decision."""
    if type(column) is list and set(map(type, column)) <= {float, np.float64, int, bool}:
        column = np.array(column)
    elif type(column).__name__ == "Series":
        column = column.to_numpy()
    is_numeric = type(column) is np.ndarray and column.dtype.kind in "biuf"
    return column if is_numeric and column.shape[:1] == (count,) else None


def _hidden_values(
    domain: Domain, played: Ints, columns: dict[str, Any]
) -> tuple[Floats, dict[str, Any]] | None:
    """The problem checks each distinct pair of an action and an outcome once."""
    assert domain.hidden_problem
    arrays = {name: _array_of(column, len(played)) for name, column in columns.items()}
    if any(array is None or array.ndim != 1 for array in arrays.values()):
        return None
    codes = played
    for array in arrays.values():
        distinct, places = np.unique(array, return_inverse=True)
        codes = codes * len(distinct) + places
    if len(arrays) > 2 or len(played) > 1_000_000:  # The codes might overflow.
        return None
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    rows = []
    for arm, *cells in zip(*(each[firsts].tolist() for each in (played, *arrays.values()))):
        outcome = {name: cell for name, cell in zip(arrays, cells) if cell == cell}
        try:
            amount = domain.amounts[arm]
            rows.append((amount, *domain.hidden_problem.values_behind(amount, outcome)))
        except (TypeError, ValueError):
            return None
    return np.array(rows)[places], {name: array.copy() for name, array in arrays.items()}


def _settled_report(domain: Domain, played: Ints, arrays: dict[str, Any], row: int) -> Report:
    cells = {name: array[row].item() for name, array in arrays.items()}
    outcome = {name: cell for name, cell in cells.items() if cell == cell}
    return domain.report((0, int(played[row]), 0.0, domain.bare), outcome, None, None)


Observations = tuple[Ints, Indices, Floats, bool]
"""Where each decision's start, the arms, their values, and whether those are rewards."""


def _observations(domain: Domain, played: Ints, columns: dict[str, Any]) -> Observations | None:
    if len(columns) != 1 or next(iter(columns)) not in domain.kinds or not domain.fixed_graph:
        return None
    ((kind, given),) = columns.items()
    edges = domain.fixed_graph.edges
    spots, ends = places_in(edges.out_start[played], edges.out_stop[played])
    revealed, sizes = edges.targets[spots], np.diff(ends)
    if type(given) is list and set(map(type, given)) == {dict}:
        if list(map(len, given)) != sizes.tolist():
            return None
        dicts: Iterable[Any] = given
        if (sizes != 1).any():
            dicts = chain.from_iterable(map(repeat, given, sizes.tolist()))
        values = _array_of(list(map(dict.get, dicts, domain.labels.at(revealed))), len(revealed))
    elif (values := _array_of(given, len(played))) is None:
        return None
    elif values.shape[1:] == (len(domain.labels),):
        values = values[np.repeat(np.arange(len(played)), sizes), revealed]
    elif values.ndim != 1 or (sizes != 1).any() or (revealed != played).any():
        return None
    if values is None:
        return None
    values = values.astype(np.float64)
    if not ((values >= domain.scale.low) & (values <= domain.scale.high)).all():
        return None
    return ends.astype(np.int64), revealed, values, kind == "rewards"


def _observed_report(domain: Domain, played: Ints, observed: Observations, row: int) -> Report:
    ends, revealed, values, are_rewards = observed
    seen = slice(ends[row], ends[row + 1])
    arms, numbers = revealed[seen].tolist(), values[seen].tolist()
    return Report(int(played[row]), domain.fixed_graph, arms, numbers, are_rewards)


class _Batch:
    """The entries of a quick update, which are made only if they are asked for."""

    def __init__(
        self,
        domain: Domain,
        ids: Ints,
        played: Ints,
        chances: Floats,
        report: Callable[[int], Report],
    ) -> None:
        self._asked, self._ids, self._report = domain.bare, ids, report
        self._played, self._probabilities = played, chances

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {number: row for row, number in enumerate(self._ids.tolist())}

    def entry(self, number: int) -> Entry:
        row = self._rows[number]
        choice = number, int(self._played[row]), float(self._probabilities[row]), self._asked
        return choice, self._report(row)
