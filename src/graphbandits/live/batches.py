"""The columns of a batch, as the rows that single calls would take."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from graphbandits.core.validation import whole_number
from graphbandits.graphs.base import Arm, plain
from graphbandits.graphs.graph import Graph
from graphbandits.live.records import Outcome, PendingDecision
from graphbandits.live.spec import AgentSpec, Request
from graphbandits.live.validation import checked_outcome, checked_request, position_for

LARGEST_BATCH = 10_000_000


class RowError(ValueError):
    """One row of a batch was refused."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row, self.cause = row, cause

    def __str__(self) -> str:
        return f"row {self.row}: {self.cause}"


class _RowTypeError(RowError, TypeError):
    """One row of a batch had the wrong type."""


@contextmanager
def naming_rows() -> Iterator[list[int]]:
    """The caller keeps the number of the row in hand in the list's one place."""
    at = [0]
    try:
        yield at
    except (TypeError, ValueError) as error:
        if isinstance(error, OSError):
            raise
        raise (_RowTypeError if isinstance(error, TypeError) else RowError)(
            at[0], str(error)
        ) from None


def column_of(name: str, values: Any, count: int | None = None) -> list[Any]:
    """A value for each decision. A frame gives a dict for each row."""
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must list a value for each decision, not be {values!r}")
    if hasattr(values, "columns"):
        return column_of(name, values.to_dict("records"), count)  # type: ignore[attr-defined]
    is_flat = isinstance(values, np.ndarray) and values.ndim and values.dtype.kind in "biuf"
    rows = values.tolist() if is_flat else list(islice(values, LARGEST_BATCH + 1))  # type: ignore[attr-defined]
    whole_number(f"the length of {name}", len(rows), 0, LARGEST_BATCH)
    if count is not None and len(rows) != count:
        raise ValueError(f"{name} has {len(rows):,} values for {count:,} decisions")
    return list(rows)


def rows_of(columns: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    lists = [column_of(name, values, count) for name, values in columns.items()]
    return [dict(zip(columns, row)) for row in zip(*lists)] if lists else [{} for _ in range(count)]


def _contexts_of(contexts: Any, spec: AgentSpec) -> list[Any]:
    if isinstance(contexts, Mapping):
        return rows_of(contexts, len(column_of("each feature", next(iter(contexts.values()), ()))))
    if hasattr(contexts, "columns") and not spec.features.are_named:
        return [list(row) for row in contexts.itertuples(index=False)]
    return column_of("contexts", contexts)


def requests_of(
    spec: AgentSpec,
    count: int | None,
    contexts: Any,
    available: Any,
    graph: Graph | None,
    keys: Any,
    terms: Mapping[str, Any],
) -> list[Request]:
    given = {"contexts": None if contexts is None else _contexts_of(contexts, spec), "keys": keys}
    given |= {name: each for name, each in terms.items() if not np.isscalar(each)}
    columns = {name: column_of(name, each) for name, each in given.items() if each is not None}
    if count is None and not columns:
        raise TypeError("choose_many needs a count, or else contexts or keys")
    count = len(next(iter(columns.values()))) if count is None else count
    if not columns and not terms and available is graph is None and spec.empty_request:
        return [spec.empty_request] * count
    available = list(available) if isinstance(available, Iterator) else available
    requests = []
    rows = rows_of(columns, count)
    with naming_rows() as at:
        for at[0], row in enumerate(rows):
            context, key = row.pop("contexts", None), row.pop("keys", None)
            if key is None and keys is not None:
                raise ValueError("its key is missing")
            requests.append(checked_request(spec, context, available, graph, key, {**terms, **row}))
    return requests


def outcomes_of(outcomes: Any, columns: dict[str, Any], count: int) -> list[dict[str, Any]]:
    rows = rows_of(columns, count)
    if outcomes is None:
        return rows
    given = column_of("outcomes", outcomes, count)
    if not all(isinstance(each, Mapping) for each in given):
        raise TypeError("each of outcomes must be a dict of the keywords of update")
    return [{**outcome, **row} for outcome, row in zip(given, rows)]


def _keywords_for(spec: AgentSpec, arm: Any, graph: Any, outcome: dict[str, Any]) -> dict[str, Any]:
    """In a batch on a graph, a number is the played arm's, and a row has a value for every arm."""
    if spec.problem:  # A column has to have something in the rows where it does not apply.
        return {name: each for name, each in outcome.items() if not _is_gap(each)}
    if len(outcome) != 1:
        return outcome
    ((kind, values),) = outcome.items()
    if hasattr(values, "items") or isinstance(values, str):
        return outcome
    if not isinstance(values, Sequence | np.ndarray):
        return {kind: {arm: values}}
    if graph is None or len(values) != len(spec.labels):
        raise ValueError(f"a row of {kind} needs a known graph, and a value for each of its arms")
    return {kind: {each: values[spec.labels.position(each)] for each in graph.reveals(arm)}}


def _is_gap(value: Any) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ == "NAType"


def outcome_of_row(decision: PendingDecision, row: dict[str, Any], played: Arm) -> Outcome:
    keywords = dict(row)
    graph = keywords.pop("graph", None)
    played = None if played != played else played
    arm = decision.arm if played is None else played
    keywords = _keywords_for(decision.request.spec, arm, graph or decision.request.graph, keywords)
    return checked_outcome(decision, keywords, graph, played)


def outcome_of_history(number: int, request: Request, action: Arm, row: dict[str, Any]) -> Outcome:
    """Of a decision that was made without the agent."""
    if action is None:
        raise ValueError("what was played is missing")
    position = max(position_for(request.spec, plain(action)), 0)
    request = replace(request, is_history=True)
    decision = PendingDecision(
        number, request, request.spec.action(position, None), position, math.nan
    )
    return outcome_of_row(decision, row, action)
