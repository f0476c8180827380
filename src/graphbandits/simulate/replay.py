"""What each learner would have earned on a user's own demand."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphbandits.core.validate import listed
from graphbandits.envs.replay import Replay
from graphbandits.files.tables import Table, read_table
from graphbandits.learners import UCBN, Auto, Exp3, Exp3IX, Learner, Thompson, ThompsonN
from graphbandits.problems.stock import Stock
from graphbandits.report.replay import Findings, finding
from graphbandits.simulate.compare import compare
from graphbandits.simulate.results import Results

_MOST_DEFAULT_STEPS = 100

# Profit varies little against its range, so Thompson sampling does better with this posterior.
LEARNERS: tuple[Learner, ...] = (
    Auto(),
    ThompsonN("gaussian", name="ThompsonN"),
    Thompson("gaussian", name="Thompson"),
    UCBN(),
    Exp3IX(),
    Exp3(),
)


def replay_stock(
    path: str | os.PathLike[str],
    column: str | None,
    price: float,
    cost: float,
    salvage: float = 0,
    levels: Sequence[float] | None = None,
    decimal: str | None = None,
    runs: int = 20,
    seed: int = 0,
) -> tuple[Findings, Results]:
    table = read_table(path, [column] if column else [], decimal=decimal)
    if not column and len(table.names) > 1:
        names = listed(table.names, most=60)
        raise ValueError(f"{path}: say which column to read with --column; the columns are {names}")
    name = table.name(column or table.names[0])
    demand = table.numbers(name).tolist()
    _require_demand(demand, table, name)
    stock = Stock([0, 1] if levels is None else levels, price, cost, salvage)
    if levels is None:
        served = (price - cost) / (price - salvage)
        stock = Stock(default_levels(demand, served), price, cost, salvage)
    env = Replay(stock, demand)
    results = compare(LEARNERS, env, runs=runs, seed=seed)
    summary = results.summary()
    fixed = [
        np.sum([env.history.payoff(t + 1, a, False) for t in range(len(demand))])
        for a in stock.amounts
    ]
    winner, runner_up = summary.sort_values("regret", kind="stable")["learner"][:2]
    remarks = list(table.remarks)
    if levels is None:
        reach = "reach" if stock.levels[-1] >= max(demand) else "stop short of"
        remarks.append(
            f"The levels {reach} the largest demand in the file; --levels sets your own."
        )
    found = {
        "column": name,
        "rounds": len(demand),
        "price": stock.price,
        "cost": stock.cost,
        "salvage": stock.salvage,
        "levels": list(stock.levels),
        "runs": runs,
        "seed": seed,
        "remarks": remarks,
        "best_fixed": {"level": stock.levels[np.argmax(fixed)], "profit": float(max(fixed))},
        "learners": [
            {
                "learner": row["learner"],
                **_interval(row["profit"], row["profit_low"], row["profit_high"]),
            }
            for row in summary.to_dict("records")
        ],
        "lead": {"over": runner_up, **_interval(*results.difference(runner_up, winner))},
    }
    return {**found, "finding": finding(found)}, results


def default_levels(demand: Sequence[float], served: float = 0.0) -> list[float]:
    """From 0 to the largest demand in at most 100 round steps, whole where the demand is.

    An outlier would make the steps too coarse, so they stop at four times the demand's quantile
    at 0.95, or at the share of rounds that the best level `served` in full if that is higher.
    """
    usual = np.quantile(demand, max(served, 0.95), method="lower")
    top = min(max(demand), 4 * float(usual) or math.inf)
    least_step = top / _MOST_DEFAULT_STEPS
    if least_step <= 1 and all(value.is_integer() for value in map(float, demand)):
        return list(range(int(top) + 1))
    power = math.floor(math.log10(least_step))
    digit = next(digit for digit in (1, 2, 5, 10) if digit * 10.0**power >= least_step)
    steps = math.ceil(round(top / (digit * 10.0**power), 9))
    return [round(step * digit * 10**power, -power) for step in range(steps + 1)]


def _require_demand(demand: list[float], table: Table, name: str) -> None:
    path = table.path
    for line, value in zip(table.lines, demand):
        if value < 0:
            raise ValueError(f"{path}: line {line} has {value:g}, but demand cannot be negative")
    if not any(demand):
        raise ValueError(f"{path}: column {name!r} is zero throughout")


def _interval(profit: float, low: float, high: float) -> dict[str, Any]:
    known = not math.isnan(low)
    return {"profit": profit, "low": low if known else None, "high": high if known else None}
