"""What a store has learnt, as tables over its series."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from graphbandits.cli.nightly.job import BatchJob
from graphbandits.core.validation import listed
from graphbandits.graphs.base import Arm
from graphbandits.live.agent import Agent
from graphbandits.live.records import parts_of


def _stacked(job: BatchJob, names: list[str], table_of: Callable[[Agent], Any]) -> pd.DataFrame:
    tables = []
    for name in names:
        table, label = table_of(job.series(name)), job.label(name)
        rest = table.drop(columns=list(label), errors="ignore")
        tables.append(pd.concat([pd.DataFrame(label, index=table.index), rest], axis=1))
    stacked: pd.DataFrame = pd.concat(tables, ignore_index=True)
    stacked.attrs = table.attrs
    return stacked


def overview(job: BatchJob, names: list[str]) -> pd.DataFrame:
    def row(agent: Agent) -> pd.DataFrame:
        estimates, counts = agent.estimates(), agent.counts
        best = estimates.loc[estimates.best, ["arm", "estimate", "low", "high"]].to_dict("records")
        shown = ("decisions", "pending", "outcomes", "cancelled", "expired")
        blank: dict[Any, Any] = dict.fromkeys(("arm", "estimate", "low", "high"), math.nan)
        best_row = blank | estimates.attrs.get("best", best[0] if best else {})
        table = pd.DataFrame([{name: counts[name] for name in shown} | best_row])
        table = table.astype(dict.fromkeys(("estimate", "low", "high"), float) | {"arm": object})
        return table.rename(columns={"arm": "best"})

    return _stacked(job, names, row)


def whole_log(job: BatchJob, names: list[str]) -> pd.DataFrame:
    def log(agent: Agent) -> pd.DataFrame:
        table, key = agent.log(), job.layout.key
        if not key:
            return table
        keys = [
            parts_of(each) if len(key) > 1 and isinstance(each, str) else (each,)
            for each in table.key
        ]
        fitting = [
            each
            if isinstance(each, tuple) and len(each) == len(key)
            else (each,) + (None,) * (len(key) - 1)
            for each in keys
        ]
        rest = table.drop(columns=["key", *key], errors="ignore")
        named = pd.DataFrame(fitting, columns=list(key))
        if job.layout.date in key and job.layout.date in table:
            named[job.layout.date] = table[job.layout.date]  # As a feature it is not text.
        return pd.concat([named, rest], axis=1)

    return _stacked(job, names, log)


def evaluations(
    job: BatchJob, names: list[str], arms: Sequence[str] | None, **options: Any
) -> pd.DataFrame:
    def evaluate(agent: Agent) -> pd.DataFrame:
        policies = arms and [_arm_named(text, agent.graph.arms) for text in arms]
        table = agent.evaluate(policies, **options)
        left_out.append(table.attrs["without_outcome"])
        return table

    left_out: list[int] = []
    stacked = _stacked(job, names, evaluate)
    if any(left_out):
        job.remarks.append(f"Decisions that have no outcome, and are left out: {sum(left_out):,}.")
    return stacked


def _arm_named(text: str, arms: Sequence[Arm]) -> Arm:
    for arm in arms:
        if str(arm).removesuffix(".0").casefold() == text.removesuffix(".0").casefold():
            return arm
    raise ValueError(f"unknown arm {text!r}; the arms are {listed(arms)}")
