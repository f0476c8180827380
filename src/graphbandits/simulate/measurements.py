"""The numbers that a comparison found, with their intervals and the bounds that apply."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints, read_only
from graphbandits.core.validation import listed, number_array, require_few
from graphbandits.envs.base import Against
from graphbandits.learners.base import Learner, Setting
from graphbandits.report.standings import RegretInterval, Standing, Standings
from graphbandits.simulate.plan import Plan
from graphbandits.simulate.plays import Origin
from graphbandits.theory.bounds.curves import bound_curve, has_bound
from graphbandits.theory.bounds.terms import NoBoundError, Sizes

if TYPE_CHECKING:
    from pandas import DataFrame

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


class Guarantees:
    """They take a search of the graph, so they are worked out when first asked for."""

    def __init__(self, learners: dict[str, Learner], plan: Plan) -> None:
        fixed_means, loss_range = len(plan.gaps) > 0, plan.env.loss_range
        fixed_rival = fixed_means or plan.scoring.against == "best_fixed"
        covered = (
            fixed_rival and loss_range and not (plan.delay or plan.reacts or plan.setting.parts)
        )
        self._learners = {
            name: each
            for name, each in learners.items()
            if covered and has_bound(each, fixed_means, plan.setting.problem is not None)
        }
        self._setting = (
            Setting(plan.setting.graph, plan.setting.horizon) if self._learners else None
        )
        self._rounds, self._span = (
            plan.checkpoints,
            loss_range[1] - loss_range[0] if loss_range else 0,
        )

    @cached_property
    def curves(self) -> dict[str, Floats]:
        """In the environment's units, and never above the worst possible regret."""
        curves = {}
        if self._setting:
            sizes = Sizes(self._setting.graph)
            for name, learner in self._learners.items():
                with suppress(NoBoundError):
                    bound = bound_curve(learner, self._setting, sizes, self._rounds)
                    curves[name] = self._span * np.minimum(bound, self._rounds)
        return curves


@dataclass(frozen=True)
class Config:
    """How the results were made."""

    learners: tuple[str, ...]
    descriptions: tuple[str, ...]
    env: str
    horizon: int
    runs: int
    seed: int
    against: Against
    kind: Literal["pseudo", "realised"]
    """Whether regret is counted on the arms' mean losses, or on the losses drawn."""
    delay: int
    tell_horizon: bool
    payoff: str | None
    """For a problem, its name for minus the loss, such as "profit"."""
    version: str


def mean_interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean along axis 1, and the ends of its 95% interval."""
    from scipy.special import stdtrit

    runs, mean = values.shape[1], values.mean(axis=1)
    if runs < 2:
        return mean, np.full_like(mean, np.nan), np.full_like(mean, np.nan)
    margin = stdtrit(runs - 1, 0.975) * values.std(axis=1, ddof=1) / np.sqrt(runs)
    return mean, mean - margin, mean + margin


def _frame(columns: dict[str, Any]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(columns)


class Measurements:
    """The numbers that a comparison found. `Results` adds its plots, its page and its file."""

    def __init__(
        self,
        config: Config,
        rounds: Ints,
        regret: Floats,
        loss: Floats,
        guarantees: Guarantees | None = None,
        origin: Origin | None = None,
    ) -> None:
        self.config, self.rounds = config, read_only(rounds)
        self.guarantees, self.origin = guarantees, origin
        self.regret, self.loss = read_only(regret), read_only(loss)

    def summary(self) -> "DataFrame":
        """One row for each learner: its final `regret`, from `low` to `high`, and its `loss`.

        For a problem, its payoff stands for the loss, as in `profit`, `profit_low`, `profit_high`.
        """
        name, totals = self._totals
        return _frame(
            {
                "learner": self.config.learners,
                **dict(zip(("regret", "low", "high"), mean_interval(self.regret[:, :, -1]))),
                "against": self.config.against,
                "kind": self.config.kind,
                **dict(zip((name, f"{name}_low", f"{name}_high"), mean_interval(totals[:, :, -1]))),
            }
        )

    def curves(self) -> "DataFrame":
        """One row for each learner and checkpoint: the mean `regret`, from `low` to `high`."""
        bands = (values.ravel() for values in mean_interval(self.regret))
        return _frame(
            {
                "learner": np.repeat(self._names, len(self.rounds)),
                "round": np.tile(self.rounds, len(self.config.learners)),
                **dict(zip(("regret", "low", "high"), bands)),
            }
        )

    def runs(self) -> "DataFrame":
        """One row for each learner and run: its final regret, and its loss or payoff."""
        name, totals = self._totals
        return _frame(
            {
                "learner": np.repeat(self._names, self.config.runs),
                "run": np.tile(np.arange(self.config.runs), len(self.config.learners)),
                "regret": self.regret[:, :, -1].ravel(),
                name: totals[:, :, -1].ravel(),
            }
        )

    def difference(self, learner: str, other: str) -> tuple[float, float, float]:
        """The mean, low and high of `learner`'s final regret minus `other`'s, paired by run."""
        for name in (learner, other):
            if not isinstance(name, str) or name not in self.config.learners:
                raise ValueError(f"no learner {name!r}; there are {listed(self.config.learners)}")
        first, second = map(self.config.learners.index, (learner, other))
        mean, low, high = mean_interval(self.regret[[first], :, -1] - self.regret[[second], :, -1])
        return float(mean[0]), float(low[0]), float(high[0])

    def bounds(self) -> "DataFrame":
        """The proved bounds on expected regret: a row for each checkpoint, a column a learner.

        A learner without one has no column. None applies to late feedback, to losses that react
        or have no range, or to a best arm that changes. See `gb.regret_bound`.
        """
        if self.guarantees is None:
            raise ValueError(
                "a saved file does not hold the graph, so its bounds cannot be worked out; "
                "keep results.bounds() when you save, and pass that to plot(bounds=…)"
            )
        return _frame({"round": self.rounds, **self.guarantees.curves}).set_index("round")

    @property
    def _names(self) -> Any:
        """As objects, since an array of strings would drop a final NUL from a name."""
        return np.array(self.config.learners, object)

    @property
    def _totals(self) -> tuple[str, Floats]:
        return (self.config.payoff, 0.0 - self.loss) if self.config.payoff else ("loss", self.loss)


def standings(results: Measurements) -> Standings:
    config, summary = results.config, results.summary()
    winner = summary.sort_values("regret", kind="stable")["learner"].iloc[0]
    learners = [
        Standing(
            row["learner"],
            row[config.payoff or "loss"] / config.horizon,
            _interval(row["regret"], row["low"], row["high"]),
            _interval(*results.difference(row["learner"], winner)),
        )
        for row in summary.to_dict("records")
    ]
    return Standings(config.horizon, config.runs, config.seed, config.payoff, learners)


def _interval(regret: float, low: float, high: float) -> RegretInterval:
    return (
        RegretInterval(regret, None, None) if np.isnan(low) else RegretInterval(regret, low, high)
    )
