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

from graphbandits.files.store import Store
from graphbandits.live.entries import Choice, Ending, Entry, Report

_FIRST = ("id", "time", "key", "arm", "probability", "probability_kind", "status", "played")


def log_table(entries: Iterable[Entry]) -> pd.DataFrame:
    rows = [_row(choice, ending) for choice, ending in entries]
    names = dict.fromkeys([*_FIRST, *(name for row in rows for name in row)])
    table = pd.DataFrame({name: _series([row.get(name) for row in rows]) for name in names})
    table["time"] = pd.to_datetime(table["time"].astype(float).round(3), unit="s", utc=True)
    return table.astype({"probability": float})


def _series(values: list[Any]) -> "pd.Series[Any]":
    """Whole numbers stay whole where some are missing."""
    kinds = set(map(type, values))
    is_whole = kinds == {int, type(None)} and all(abs(each or 0) < 2**63 for each in values)
    return pd.Series(values, dtype="Int64" if is_whole else None)


def _row(choice: Choice, ending: Ending | None) -> dict[str, Any]:
    number, _, probability, asked = choice
    domain, report = asked.domain, ending if isinstance(ending, Report) else None
    arm, instead = domain.action(choice), report and report.instead
    if asked.is_history and instead is not None:
        arm, instead = instead, None
    status = "history" if asked.is_history else "reported" if report else ending or "pending"
    kind = "unknown" if math.isnan(probability) else "exact"
    row = dict(
        zip(_FIRST, (number, asked.time, asked.key, arm, probability, kind, status, instead))
    )
    if asked.allowed is not None:
        row["available"] = list(domain.labels.at(asked.allowed))
    if asked.chances is not None:
        row["probabilities"] = dict(zip(domain.labels.all, asked.chances.tolist()))
    if asked.row is not None:
        row.update(zip(domain.terms, asked.row[len(domain.features) :].tolist()))
    if report:
        row.update(domain.outcome_in(report))
    if report and not domain.problem:
        own = dict(zip(report.arms, report.values)).get(report.played)
        row["reward" if report.are_rewards else "loss"] = own
    taken = {*_FIRST, "available", "probabilities", "reward", "rewards", "loss", "losses"}
    taken |= {*domain.terms, *(domain.problem.outcome_names if domain.problem else ())}
    for name, cell in zip(domain.features.names, asked.context or ()):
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
