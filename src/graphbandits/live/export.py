"""An agent's log as a table."""

import datetime
import json
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphbandits.live.records import (
    Dropped,
    Outcome,
    Record,
    StoredDecision,
    decision_in,
    forecast_cells,
)
from graphbandits.live.store.database import Store

_FIRST = ("id", "time", "key", "arm", "probability", "probability_kind", "status", "played")


def log_table(records: Iterable[Record]) -> pd.DataFrame:
    rows = list(map(_row, records))
    names = dict.fromkeys([*_FIRST, *(name for row in rows for name in row)])
    table = pd.DataFrame({name: _series([row.get(name) for row in rows]) for name in names})
    times = pd.to_datetime(table["time"].astype(float), unit="s", utc=True)
    table["time"] = times.dt.round("ms")
    return table.astype({"probability": float})


def _series(values: list[Any]) -> "pd.Series[Any]":
    """Whole numbers stay whole where some are missing."""
    kinds = set(map(type, values))
    is_whole = kinds == {int, type(None)} and all(abs(each or 0) < 2**63 for each in values)
    return pd.Series(values, dtype="Int64" if is_whole else None)


def _row(record: Record) -> dict[str, Any]:
    decision = decision_in(record)
    request, spec = decision.request, decision.request.spec
    outcome = record if isinstance(record, Outcome) else None
    row: dict[str, Any] = {
        "id": decision.id,
        "time": decision.time if isinstance(decision, StoredDecision) else None,
        "key": request.key,
        "arm": decision.arm,
        "probability": decision.probability,
        "probability_kind": "unknown" if math.isnan(decision.probability) else "exact",
        "status": record.reason if isinstance(record, Dropped) else "pending",
        "played": outcome and outcome.instead,
    }
    added = forecast_cells(decision.forecast, decision.explored)
    # A feature of the user's keeps its own name.
    row.update(
        {f"Auto's {n}" if n in spec.features.names else n: each for n, each in added.items()}
    )
    if request.allowed is not None:
        row["available"] = list(spec.labels.at(request.allowed))
    if decision.probabilities is not None:
        row["probabilities"] = dict(zip(spec.labels.all, decision.probabilities.tolist()))
    if request.row is not None:
        row.update(zip(spec.terms, request.row[len(spec.features) :].tolist()))
    if outcome:
        row["status"] = "history" if request.is_history else "reported"
        if request.is_history and outcome.instead is not None:
            row.update(arm=outcome.instead, played=None)
        row.update(outcome.keywords())
        if not spec.problem:
            own = dict(zip(outcome.arms, map(float, outcome.values))).get(outcome.played)
            row["reward" if outcome.are_rewards else "loss"] = own
    taken = {*_FIRST, "available", "probabilities", "reward", "rewards", "loss", "losses"}
    taken |= {*spec.terms, *(spec.problem.outcome_names if spec.problem else ())}
    for name, cell in zip(spec.features.names, request.context or ()):
        row[name if isinstance(name, str) and name not in taken else f"feature {name}"] = cell
    return row


def write_log(path: str | os.PathLike[str], table: pd.DataFrame, store: Store | None) -> None:
    from graphbandits.files.tables import write_table

    if store and Path(path).exists() and store.is_at(path):
        raise ValueError(f"{os.fspath(path)} is the store itself; choose another name")
    write_table(path, {str(name): _cells(table[name]) for name in table})


def _cells(column: "pd.Series[Any]") -> Any:
    """Lists and dicts become JSON, and a column of mixed kinds becomes text."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(None).to_numpy().astype("datetime64[s]")
    if column.dtype != object:
        return column
    cells = [None if np.isscalar(cell) and cell != cell else cell for cell in column]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float} or kinds in ({bool}, {str}, {datetime.date}, {datetime.datetime}):
        return cells
    return [cell if cell is None or isinstance(cell, str) else _text(cell) for cell in cells]


def _text(cell: Any) -> str:
    if hasattr(cell, "items"):
        cell = {str(name): value for name, value in cell.items()}
    elif hasattr(cell, "tolist"):
        cell = cell.tolist()
    is_nested = isinstance(cell, dict | list | tuple)
    return json.dumps(cell, ensure_ascii=False, default=str) if is_nested else str(cell)
