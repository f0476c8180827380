"""The table that `Agent.estimates` shows."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from graphbandits.live.spec import AgentSpec
from graphbandits.live.steps import ArmStats
from graphbandits.problems.sets import SetProblem

if TYPE_CHECKING:
    import pandas as pd


_MISS = 0.05
_TUNING = 0.1  # ρ², which makes the interval tightest near 80 observations.


def half_width(error: Any, count: Any) -> Any:
    """Of the interval for a mean of `count` values with this standard error."""
    stretch = count * _TUNING + 1
    return error * np.sqrt(stretch / (count * _TUNING) * np.log(stretch / _MISS**2))


def estimates_table(stats: ArmStats, spec: AgentSpec) -> "pd.DataFrame":
    """The interval is the asymptotic confidence sequence of Waudby-Smith and others (2024).

    Its half-width is s √((nρ² + 1)/(n²ρ²) ln((nρ² + 1)/α²)). The variance s² counts one more
    observation, as far from the mean as the range is wide, so that a few equal values do not
    look certain.
    """
    import pandas as pd

    count = stats.observations
    mass, mean, squares = stats.losses
    bounds = spec.problem.loss_range if spec.problem else spec.units.bounds
    width = stats.highest[0] - stats.lowest[0]
    if not width > 0:
        width = 1.0 if bounds else math.inf
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt((squares + width**2 / 4) / (count * mass))
        reach = half_width(error, count)
    seen, scale = count > 0, spec.scale
    best = np.zeros(len(mean), np.bool_)
    if seen.any():
        cautious = mean + np.nan_to_num(error, posinf=0.0)
        best[np.where(seen, cautious, math.inf).argmin()] = True
    are_rewards = bool(stats.are_rewards[0]) or spec.units.declared == "rewards"
    value = (scale.top - mean if are_rewards else mean) / scale.factor + scale.shift
    value, reach = np.where(seen, value, math.nan), reach / scale.factor
    low, high = value - reach, value + reach
    if spec.problem:
        value, low, high = 0.0 - value, -high, -low
    elif bounds:
        low, high = np.clip([low, high], *bounds)
    table = pd.DataFrame(
        {
            "arm": pd.Series(spec.labels.all),
            "estimate": value,
            "low": low,
            "high": high,
            "plays": stats.plays.astype(np.int64),
            "observations": count.astype(np.int64),
            "best": best,
        }
    )
    unit = "reward" if are_rewards else "loss"
    table.attrs["unit"] = spec.problem.payoff_name if spec.problem else unit
    return table


def for_sets(table: "pd.DataFrame", problem: SetProblem) -> "pd.DataFrame":
    """Estimates as times or losses, where the best is the cheapest set of the arms seen."""
    losses, low = 0.0 - table["estimate"].to_numpy(), -table["high"]
    table = table.assign(
        estimate=losses,
        low=low if problem.least_loss < 0 else low.clip(lower=problem.least_loss),
        high=-table["low"],
        best=False,
    )
    table.attrs["unit"] = problem.loss_name
    if not problem.only_total and not np.isnan(losses).all():
        prohibitive = 2 * np.nansum(np.abs(losses)) + 1
        parts = problem.cheapest(np.nan_to_num(losses, nan=prohibitive))
        table["best"] = np.isin(np.arange(len(table)), parts)
        action = problem.action(int(parts[0]), parts)
        table.attrs["best"] = {"arm": action, "estimate": float(losses[parts].sum())}
    return table
