"""Many decisions in one call: columns as rows, and the quick way for a simple graph in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats, Indices, Ints
from graphbandits.core.validate import whole_number
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.measures.links import places_in
from graphbandits.live.decision import Decision, Decisions
from graphbandits.live.domain import Domain
from graphbandits.live.entries import Asked, Entry, Report
from graphbandits.live.ledger import Memory
from graphbandits.live.rows import naming_rows
from graphbandits.live.shelf import PLAYED, PROBABILITY
from graphbandits.problems.base import Problem

MOST_ROWS = 10_000_000


def column_of(name: str, values: Any, count: int | None = None) -> list[Any]:
    """A value for each decision. A frame gives a dict for each row."""
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must list a value for each decision, not be {values!r}")
    if hasattr(values, "columns"):
        return column_of(name, values.to_dict("records"), count)  # type: ignore[attr-defined]
    is_flat = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
    rows = values.tolist() if is_flat else list(islice(values, MOST_ROWS + 1))  # type: ignore[attr-defined]
    whole_number(f"the length of {name}", len(rows), 0, MOST_ROWS)
    if count is not None and len(rows) != count:
        raise ValueError(f"{name} has {len(rows):,} values for {count:,} decisions")
    return list(rows)


def rows_of(columns: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    lists = [column_of(name, values, count) for name, values in columns.items()]
    return [dict(zip(columns, row)) for row in zip(*lists)] if lists else [{} for _ in range(count)]


def _contexts_of(contexts: Any, domain: Domain) -> list[Any]:
    if isinstance(contexts, Mapping):
        return rows_of(contexts, len(next(iter(contexts.values()), ())))
    if hasattr(contexts, "columns") and not domain.features.are_named:
        return [list(row) for row in contexts.itertuples(index=False)]
    return column_of("contexts", contexts)


def requests_of(
    domain: Domain,
    count: int | None,
    contexts: Any,
    available: Any,
    graph: Graph | None,
    keys: Any,
    terms: Mapping[str, Any],
) -> list[Asked]:
    given = {"contexts": None if contexts is None else _contexts_of(contexts, domain), "keys": keys}
    given |= {name: each for name, each in terms.items() if not np.isscalar(each)}
    columns = {name: column_of(name, each) for name, each in given.items() if each is not None}
    if count is None and not columns:
        raise TypeError("choose_many needs a count, or else contexts or keys")
    count = len(next(iter(columns.values()))) if count is None else count
    if not columns and not terms and available is graph is None and domain.may_be_bare:
        return [domain.bare] * count
    available = list(available) if isinstance(available, Iterator) else available
    requests = []
    rows = rows_of(columns, count)
    with naming_rows() as at:
        for at[0], row in enumerate(rows):
            context, key = row.pop("contexts", None), row.pop("keys", None)
            if key is None and keys is not None:
                raise ValueError("its key is missing")
            requests.append(domain.asked(context, available, graph, key, {**terms, **row}))
    return requests


def outcomes_of(outcomes: Any, columns: dict[str, Any], count: int) -> list[dict[str, Any]]:
    rows = rows_of(columns, count)
    if outcomes is None:
        return rows
    given = column_of("outcomes", outcomes, count)
    if not all(isinstance(each, Mapping) for each in given):
        raise TypeError("each of outcomes must be a dict of the keywords of update")
    return [{**outcome, **row} for outcome, row in zip(given, rows)]


def outcome_for(domain: Domain, arm: Any, graph: Any, outcome: dict[str, Any]) -> dict[str, Any]:
    """In a batch on a graph, a number is the played arm's, and a row has a value for every arm."""
    if domain.problem:  # A column has to have something in the rows where it does not apply.
        return {name: each for name, each in outcome.items() if not _is_gap(each)}
    if len(outcome) != 1:
        return outcome
    ((kind, values),) = outcome.items()
    if hasattr(values, "items") or isinstance(values, str):
        return outcome
    if not isinstance(values, Sequence | np.ndarray):
        return {kind: {arm: values}}
    if graph is None or len(values) != len(domain.labels):
        raise ValueError(f"a row of {kind} needs a known graph, and a value for each of its arms")
    return {kind: {each: values[domain.labels.position(each)] for each in graph.reveals(arm)}}


def _is_gap(value: Any) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ == "NAType"


def is_quick(domain: Domain) -> bool:
    """Whether decisions come with nothing, and are known by their arms' labels."""
    has_labels = not domain.problem or type(domain.problem).action is Problem.action
    return domain.may_be_bare and has_labels and not domain.setting.parts


def choose_quickly(memory: Memory, count: int) -> Decisions:
    run = memory.run
    domain, first = run.domain, run.issued + 1
    played, probabilities = run.choose_batch(count)
    memory.expire()

    def record(row: int) -> Decision:
        choice = first + row, int(played[row]), float(probabilities[row]), domain.bare
        return domain.decision(choice)

    return Decisions(range(first, first + count), domain.labels.at(played), record)


def update_quickly(memory: Memory, decisions: Any, columns: dict[str, Any]) -> bool:
    """False, with nothing changed, if anything is unusual. The full checks then take over."""
    run = memory.run
    domain, graph = run.domain, run.domain.fixed_graph
    if graph is None or not domain.is_simple or len(columns) != 1 or not len(decisions):
        return False
    ((kind, given),) = columns.items()
    if kind not in ("losses", "rewards") or (domain.units.declared or kind) != kind:
        return False
    numbers = list(decisions.ids) if isinstance(decisions, Decisions) else _numbers_in(decisions)
    try:
        places = np.fromiter(map(run.waiting.__getitem__, numbers), np.int64, len(decisions))
    except (KeyError, ValueError):
        return False
    is_distinct = isinstance(getattr(decisions, "ids", None), range) or (
        len(set(numbers)) == len(numbers)
    )
    if not is_distinct or (run.asked and not run.asked.keys().isdisjoint(numbers)):
        return False
    cells = run.seat.shelf.cells
    played, edges = cells[places + PLAYED].astype(np.int64), graph.edges
    if type(next(iter(decisions))) is Decision:
        arms = decisions.arms if isinstance(decisions, Decisions) else [d.arm for d in decisions]
        if tuple(arms) != domain.labels.at(played):
            return False
    spots, ends = places_in(edges.out_start[played], edges.out_stop[played])
    revealed = edges.targets[spots]
    values = _values_in(given, domain, played, revealed, np.diff(ends))
    if values is None or not ((values >= domain.scale.low) & (values <= domain.scale.high)).all():
        return False
    ids, are_rewards = np.array(numbers), kind == "rewards"
    batch = _Batch(domain, ids, played, cells[places + PROBABILITY], ends, revealed, values, kind)
    run.update_batch(ids, places, ends[1:], revealed, values, are_rewards)
    memory.ended_batch(numbers, batch, len(values))
    return True


def _numbers_in(decisions: list[Any]) -> list[int]:
    kinds = set(map(type, decisions))
    if kinds == {Decision}:
        return [decision.id for decision in decisions]
    return decisions if kinds == {int} else []


def _values_in(
    given: Any, domain: Domain, played: Ints, revealed: Indices, sizes: Ints
) -> Floats | None:
    if type(given) not in (list, np.ndarray) or not _has(given, len(played)):
        return None
    if type(given) is list:
        kinds = set(map(type, given))
        if kinds == {dict}:
            if list(map(len, given)) != sizes.tolist():
                return None
            dicts = given if len(revealed) == len(given) == sizes.astype(bool).sum() else None
            dicts = dicts or chain.from_iterable(map(lambda d, n: (d,) * n, given, sizes.tolist()))
            given = list(map(dict.get, dicts, domain.labels.at(revealed)))
            return _floats(given, set(map(type, given)))
        given = _floats(given, kinds)
    if given is None or given.dtype.kind not in "biuf":
        return None
    if given.ndim == 1:
        is_own = (sizes == 1).all() and np.array_equal(revealed, played)
        return given.astype(np.float64) if is_own else None
    if given.shape[1:] != (len(domain.labels),):
        return None
    return np.asarray(given[np.repeat(np.arange(len(played)), sizes), revealed], np.float64)


def _has(given: Any, count: int) -> bool:
    return getattr(given, "ndim", 1) > 0 and len(given) == count


def _floats(values: list[Any], kinds: set[type]) -> Floats | None:
    return np.array(values, np.float64) if kinds <= {float, np.float64, bool} else None


class _Batch:
    """The entries of a quick update, which are made only if they are asked for."""

    def __init__(self, domain: Domain, ids: Ints, *columns: Any) -> None:
        self._domain, self._ids, self._columns = domain, ids, columns

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {number: row for row, number in enumerate(self._ids.tolist())}

    def entry(self, number: int) -> Entry:
        played, probabilities, ends, revealed, values, kind = self._columns
        row, domain = self._rows[number], self._domain
        arm, seen = int(played[row]), slice(ends[row], ends[row + 1])
        arms, numbers = revealed[seen].tolist(), values[seen].tolist()
        report = Report(arm, domain.fixed_graph, arms, numbers, kind == "rewards")
        return (number, arm, float(probabilities[row]), domain.bare), report
