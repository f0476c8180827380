"""What a reproduction measured, with bootstrap intervals, and the verdict that follows.

A statistic is kept as its replicates, along the last axis: first its value on the runs themselves,
and then on each resample. Runs of one count are always resampled alike, so arithmetic on
replicates, such as a ratio or a worst case, keeps the pairing and gives the result's replicates.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

import graphbandits as gb
from graphbandits.core.arrays import Floats, Ints
from graphbandits.simulate.measurements import widened

RESAMPLES = 2000


class BootstrapEstimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def estimate(replicates: Floats | float) -> BootstrapEstimate:
    """A single number is taken to be exact."""
    values = np.atleast_1d(replicates)
    low, high = np.quantile(values, [0.025, 0.975])
    return BootstrapEstimate(float(values[0]), float(low), float(high))


def mean(runs: Floats) -> Floats:
    count = runs.shape[-1]
    means = runs @ _shares(count).T
    return widened(means, means[..., :1], count)


def worst(runs: Floats) -> Floats:
    """The largest mean over the cases, which lie along the axis before the runs."""
    return np.asarray(mean(runs).max(axis=-2))


def tail(runs: Floats, share: float) -> Floats:
    """The mean of the worst `share` of the runs."""
    count = runs.shape[-1]
    resampled = np.sort(runs[..., _resamples(count)])
    means = resampled[..., -math.ceil(share * count) :].mean(axis=-1)
    return widened(means, means[..., :1], count)


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN unless `below` is positive, since only then is a smaller ratio a smaller `above`."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


@functools.cache
def _resamples(count: int) -> Ints:
    drawn = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    return np.vstack([np.arange(count), drawn])


@functools.cache
def _shares(count: int) -> Floats:
    return np.array([np.bincount(each, minlength=count) for each in _resamples(count)]) / count


TOLERANCE = 0.08
"""For an exponent. The theorems leave out logarithms, and this keeps 1/3, 1/2 and 2/3 apart."""

Outcome = Literal["holds", "fails", "unclear", "void"]
Verdict = Literal["reproduced", "differs", "inconclusive", "void"]


@dataclass(frozen=True)
class Check:
    """A quantity that a claim puts between `least` and `most`."""

    quantity: str
    measured: BootstrapEstimate
    least: float = -math.inf
    most: float = math.inf
    control: BootstrapEstimate | None = None
    """The same quantity for something that does not learn. It has to fail."""
    why: str = ""
    """What is known to break this check. It is shown only if the check does not hold."""

    def judge(self, found: BootstrapEstimate) -> Outcome:
        if self.least <= found.low and found.high <= self.most:
            return "holds"
        return "fails" if found.high < self.least or found.low > self.most else "unclear"

    @property
    def outcome(self) -> Outcome:
        own = self.judge(self.measured)
        return "void" if own == "holds" and self.control_outcome not in (None, "fails") else own

    @property
    def control_outcome(self) -> Outcome | None:
        return None if self.control is None else self.judge(self.control)


def at_most(quantity: str, most: float, measured: Any, control: Any = None, why: str = "") -> Check:
    """`measured` and `control` are replicates, or exact numbers."""
    return between(quantity, -math.inf, most, measured, control, why)


def at_least(quantity: str, least: float, measured: Any) -> Check:
    return between(quantity, least, math.inf, measured)


def between(
    quantity: str, least: float, most: float, measured: Any, control: Any = None, why: str = ""
) -> Check:
    baseline = None if control is None else estimate(control)
    return Check(quantity, estimate(measured), least, most, baseline, why)


def exponent(parameter: Any, regret: Floats) -> BootstrapEstimate:
    return BootstrapEstimate(*gb.fit_exponent(parameter, regret)[:3])


def grows_as(
    quantity: str,
    power: float,
    parameter: Any,
    regret: Floats,
    control: Floats | None = None,
) -> Check:
    """`regret` and `control` are runs, by value of the parameter and by case."""
    baseline = None if control is None else exponent(parameter, control)
    measured = exponent(parameter, regret)
    return Check(quantity, measured, power - TOLERANCE, power + TOLERANCE, baseline)


@dataclass(frozen=True)
class Panel:
    """One plot of a figure."""

    title: str
    x_label: str
    x: Sequence[float]
    series: Mapping[str, Floats]
    """Each has replicates, or else an exact number, for each x."""
    y_label: str = "Regret"
    guides: Mapping[str, Any] = field(default_factory=dict)
    """Curves from theory or from a paper."""
    log: Literal["", "x", "y", "xy"] = "xy"


@dataclass(frozen=True)
class Finding:
    """A paper's claim, and the checks that were made of it."""

    claim: str
    setup: str
    checks: Sequence[Check]
    panels: Sequence[Panel]
    control: str = "Uniform"
    asides: Mapping[str, BootstrapEstimate] = field(default_factory=dict)
    """Also measured, with no bearing on the verdict."""
    remarks: Sequence[str] = ()
    """Differences from the paper that no check covers."""

    @property
    def verdict(self) -> Verdict:
        controls = {check.control_outcome for check in self.checks if check.control}
        if controls and "fails" not in controls:
            return "void"
        outcomes = {check.outcome for check in self.checks}
        if "fails" in outcomes:
            return "differs"
        return "reproduced" if outcomes == {"holds"} else "inconclusive"
