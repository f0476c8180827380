"""Many decisions in one call: its columns as rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from graphbandits.core.validate import whole_number
from graphbandits.graphs.graph import Graph
from graphbandits.live.domain import Domain
from graphbandits.live.entries import Asked
from graphbandits.live.rows import naming_rows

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
