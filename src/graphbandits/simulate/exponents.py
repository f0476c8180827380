"""How regret grows with a parameter: the slope of a line on log axes."""

from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.validation import number_array, require_few

_RESAMPLES = 2000


class Exponent(NamedTuple):
    """Regret ≈ factor × parameter^value. `low` and `high` are a 95% interval for the value."""

    value: float
    low: float
    high: float
    factor: float


def fit_exponent(parameter: Any, regret: Any) -> Exponent:
    """Fit log mean regret to the log of a parameter, by least squares.

    `regret` has a row of runs for each value of the parameter. With a third axis between those,
    of cases, the worst mean at each value is fitted. The interval is a bootstrap's over runs, which
    are resampled together since they share seeds, and is widened as Student's is for few runs. It
    says nothing of how well a power law fits, and is NaN for one run, or where a resampled mean is
    not positive.

    >>> round(fit_exponent([1, 4, 16], [[3, 3], [6, 6], [12, 12]]).value, 6)
    0.5
    """
    values = number_array("the parameter", parameter, 1)
    require_few("regret", regret)
    runs = number_array("regret", regret, 3 if np.ndim(regret) == 3 else 2)
    if len(runs) != len(values):
        raise ValueError(f"regret has {len(runs)} rows, but the parameter has {len(values)} values")
    if len(np.unique(values)) < 2 or values.min() <= 0:
        raise ValueError("an exponent needs at least two values of the parameter, all above 0")
    count = runs.shape[-1]
    runs = runs.reshape(len(values), -1, count)
    worst = runs.mean(axis=2).max(axis=1)
    if worst.min() <= 0:
        raise ValueError(f"an exponent needs mean regrets above 0, and one is {worst.min():g}")
    slope, intercept = np.polyfit(np.log(values), np.log(worst), 1)
    ends = _slope_interval(np.log(values), runs) if count > 1 else np.full(2, np.nan)
    low, high = widened(ends, slope, count)
    return Exponent(float(slope), float(low), float(high), float(np.exp(intercept)))


def widened(resampled: Floats, value: Floats, runs: int) -> Floats:
    """Without this, a bootstrap's 95% interval holds the truth 80% of the time at five runs."""
    from scipy.special import ndtri, stdtrit

    factor = np.sqrt(runs / (runs - 1)) * stdtrit(runs - 1, 0.975) / ndtri(0.975) if runs > 1 else 1
    return np.asarray(value + factor * (resampled - value))


def _slope_interval(logs: Floats, runs: Floats) -> Floats:
    rng, count = np.random.default_rng(0), runs.shape[-1]
    draws = (rng.integers(count, size=count) for _ in range(_RESAMPLES))
    worst = np.array([(runs @ np.bincount(each, minlength=count)).max(axis=1) for each in draws])
    if worst.min() <= 0:
        return np.full(2, np.nan)
    return np.quantile(np.polyfit(logs, np.log(worst.T), 1)[0], [0.025, 0.975])
