"""The numbers that a comparison found, with their intervals and the bounds that apply."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from graphbandits.core.arrays import Floats, Ints, read_only
from graphbandits.core.validation import listed
from graphbandits.envs.base import Against
from graphbandits.learners.base import Learner, Setting
from graphbandits.report.standings import RegretInterval, Standing, Standings
from graphbandits.simulate.plan import Plan
from graphbandits.simulate.plays import Origin
from graphbandits.theory.bounds.curves import bound_curve, has_bound
from graphbandits.theory.bounds.terms import NoBoundError, Sizes

if TYPE_CHECKING:
    from pandas import DataFrame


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
            if covered and has_bound(each, fixed_means)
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
            if name not in self.config.learners:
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
