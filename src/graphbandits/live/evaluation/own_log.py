"""A user's own log, as a frame or a dict of columns."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.validation import listed, number
from graphbandits.graphs.base import Labels, plain
from graphbandits.live import batches
from graphbandits.live.batches import naming_rows, outcome_of_history
from graphbandits.live.evaluation.methods import shares_in
from graphbandits.live.evaluation.rounds import (
    FEW_MASKS,
    Rounds,
    blank_table,
    observed_with,
    own_chances,
    rounds_from,
)
from graphbandits.live.records import Outcome
from graphbandits.live.spec import AgentSpec


def rounds_in(log: Any, spec: AgentSpec, logging: Any) -> Rounds:
    if not isinstance(log, pd.DataFrame | Mapping):
        raise TypeError(
            f"log must be a frame or a dict of columns, not a {type(log).__name__}; "
            "for a store, use gb.Agent.open(path).evaluate()"
        )
    names = ["arm", *spec.features.names, *spec.terms]
    if missing := [name for name in names if name not in log]:
        raise ValueError(f"the log has no column {listed(missing)}; it has {listed(log, 30)}")
    columns: dict[Any, Any] = {name: _column(log[name]) for name in log}
    if len(set(map(len, columns.values()))) > 1:
        raise ValueError("the log's columns differ in length")
    total = len(columns["arm"])
    if "status" in columns:  # As in `Agent.log`.
        kept = ~np.isin(columns["status"].astype(str), ("pending", "cancelled", "expired"))
        columns = {name: column[kept] for name, column in columns.items()}
    actions = columns["arm"].astype(object)
    is_drawn = np.ones(len(actions), np.bool_)
    if "played" in columns:
        is_drawn = pd.isna(columns["played"]) | (columns["played"] == actions)
        actions = np.where(is_drawn, actions, columns["played"])
    if spec.problem:
        outcomes = list(_outcomes(columns, actions, spec))
        rounds, played = rounds_from(spec, outcomes), [each.played for each in outcomes]
    else:
        places = {arm: spec.labels.position(plain(arm)) for arm in set(actions.tolist())}
        played = [places[arm] for arm in actions.tolist()]
        rounds = _on_graph(columns, np.array(played, np.int64), spec)
    is_drawn &= [spec.labels.has(plain(arm)) for arm in actions] if spec.problem else True
    rounds.chances = _chances(columns, np.array(played, np.int64), is_drawn, spec, logging)
    rounds.without_outcome = total - len(actions)
    # Someone else's probabilities may follow a context that we were not shown.
    masks = pd.notna(columns.get("available", np.zeros(0))).sum()
    rounds.is_steered = masks > FEW_MASKS * len(actions) or not np.isnan(rounds.chances).all()
    return rounds


def _column(values: Any) -> Any:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values
    if isinstance(values, pd.Series) and isinstance(values.dtype, np.dtype):
        return values.to_numpy() if values.dtype.kind in "biuf" else _column(values.tolist())
    rows = batches.column_of("each column of the log", values)
    return np.fromiter(rows, object, len(rows))


def _outcomes(columns: dict[Any, Any], actions: Any, spec: AgentSpec) -> Iterator[Outcome]:
    assert spec.problem
    count, names = len(actions), spec.features.names
    contexts: Any = {name: columns[name] for name in names} or None
    terms = {name: columns[name] for name in spec.terms}
    requests = batches.requests_of(spec, count, contexts, None, None, None, terms)
    given = {name: columns[name] for name in spec.problem.outcome_names if name in columns}
    with naming_rows() as at:
        for at[0], (request, outcome) in enumerate(zip(requests, batches.rows_of(given, count))):
            outcome = {name: _parsed(cell) for name, cell in outcome.items()}
            yield outcome_of_history(at[0] + 1, request, actions[at[0]], outcome)


def _parsed(cell: Any) -> Any:
    """An export writes lists and dicts as JSON."""
    if isinstance(cell, str) and cell.lstrip("'")[:1] in ("[", "{"):
        return json.loads(cell.strip("'"))
    return cell


def _on_graph(columns: dict[Any, Any], played: Ints, spec: AgentSpec) -> Rounds:
    graph, labels = spec.fixed_graph, spec.labels
    tables = {
        (one, many): _by_arm(columns, one, many, played, labels)
        for one, many in (("reward", "rewards"), ("loss", "losses"))
    }
    found = [(names, table) for names, table in tables.items() if table is not None]
    if len(found) != 1:
        raise ValueError(
            "the log needs either rewards or losses: `reward` for the arm played, `reward_ARM` for "
            "each arm, or `rewards` with a dict or a row for each round"
        )
    (unit, kind), seen = found[0]
    if spec.units.declared not in ("", kind):
        raise ValueError(f"the range was declared for {spec.units.declared}, not {kind}")
    if graph is not None:
        edges = graph.to_matrix()[played].toarray()
        seen[edges == 0] = math.nan  # Values off the edges were seen by luck, which is a bias.
        if graph.weights == "signal":
            seen /= np.where(edges > 0, edges, 1.0)
    is_noisy = spec.graph.weights in ("signal", "precision")
    low, high = (-math.inf, math.inf) if is_noisy else spec.scale[:2]
    for row, arm in np.argwhere((seen < low) | (seen > high) | np.isinf(seen))[:1]:
        number(f"row {row}: the {unit} of {labels[arm]!r}", seen[row, arm], low, high)
    names = spec.features.names
    features: Any = {name: columns[name] for name in names}
    contexts = batches.rows_of(features, len(played))
    known = None if is_noisy else spec.units.bounds
    return Rounds(spec, unit, seen, seen, contexts).settle_range(*(known or (None, None)))


def _by_arm(
    columns: dict[Any, Any], one: str, many: str, played: Ints, labels: Labels
) -> Floats | None:
    """From whichever it has of the columns `one`, `many`, and `one` with an arm's name."""
    places = {str(arm): place for place, arm in enumerate(labels.all)}
    wide = {
        name: name.removeprefix(f"{one}_")
        for name in map(str, columns)
        if name.startswith(f"{one}_") and name.removeprefix(f"{one}_") in places
    }
    if not (wide or one in columns or many in columns):
        return None
    table = blank_table(len(played), len(labels))
    if many in columns and columns[many].ndim == 2 and columns[many].shape == table.shape:
        table[:] = columns[many]
    elif many in columns:
        with naming_rows() as at:
            for at[0], cell in enumerate(map(_parsed, columns[many])):
                if isinstance(cell, Mapping):
                    arms = [places[arm] if arm in places else labels.position(arm) for arm in cell]
                    table[at[0], arms] = list(cell.values())
                elif np.ndim(cell) and len(cell) == len(labels):
                    table[at[0]] = cell
                elif np.ndim(cell) or not pd.isna(cell):
                    raise ValueError(f"{many} must be a dict, or a row with a value for each arm")
    for name, arm in wide.items():
        table[:, places[arm]] = _numbers(name, columns[name])
    if one in columns:
        own = _numbers(one, columns[one])
        rows = np.flatnonzero(~np.isnan(own))
        table[rows, played[rows]] = own[rows]
    return table


def _numbers(name: str, column: Any) -> Floats:
    try:
        return np.where(pd.isna(column), math.nan, column).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the column {name!r} must hold numbers: {error}") from None


def _chances(
    columns: dict[Any, Any], played: Ints, is_drawn: Any, spec: AgentSpec, logging: Any
) -> Floats:
    labels, graph, rows = spec.labels, spec.fixed_graph, np.arange(len(played))
    played, arms = np.maximum(played, 0), len(labels)
    stated = _numbers("probability", columns.get("probability", np.full(len(played), math.nan)))
    others = {name: each for name, each in columns.items() if name != "probability"}
    table = _by_arm(others, "probability", "probabilities", played, labels)
    if logging is not None:
        if table is not None:
            raise ValueError("the log has each arm's probability, so leave out logging=")
        if not hasattr(logging, "items") and not (
            isinstance(logging, str) and logging == "uniform"
        ):
            raise TypeError(f'logging must be "uniform" or a dict by arm, not {logging!r}')
        table = blank_table(len(played), arms)
        table[:] = 1 / arms if isinstance(logging, str) else 0.0
        for arm, share in ({} if isinstance(logging, str) else shares_in(logging, labels)).items():
            table[:, arm] = share
    is_whole = np.zeros(len(played), np.bool_)
    if table is not None:
        is_whole, table = is_drawn & ~np.isnan(table).all(1), np.nan_to_num(table)
        _refuse(
            is_whole & ((table < 0).any(1) | (abs(table.sum(1) - 1) > 1e-3)), "do not add up to 1"
        )
        own = table[rows, played]
        _refuse(is_whole & (abs(own - stated) > 1e-3), "disagree with its `probability`")
        stated = np.where(is_whole, own, stated)
    stated = np.where(is_drawn, stated, math.nan)
    for row in np.flatnonzero((stated <= 0) | (stated > 1 + 1e-9))[:1]:
        raise ValueError(
            f"row {row}: the arm that was played has the probability {stated[row]:g}, but that "
            "must be above 0 and at most 1; leave it empty if it is not known"
        )
    chances = own_chances(graph, played, np.minimum(stated, 1.0), arms)
    if table is not None and graph is not None:
        sides = ("rewards", "reward_", "losses", "loss_")
        has_sides = bool(spec.problem) or any(str(name).startswith(sides) for name in columns)
        chances[is_whole] = observed_with(graph, table[is_whole], has_sides)
    return chances


def _refuse(faults: Any, words: str) -> None:
    for row in np.flatnonzero(faults)[:1]:
        raise ValueError(f"row {row}: the arms' probabilities {words}")
