"""The arguments of a comparison, checked and settled."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from graphbandits.core.arrays import Floats, Ints, read_only
from graphbandits.core.rng import settled_seed
from graphbandits.core.scale import scale_for
from graphbandits.core.validation import MOST_ROUNDS, one_of, whole_number
from graphbandits.envs.base import Against, Environment, Scoring
from graphbandits.envs.steps import Total
from graphbandits.learners.base import Learner, Setting
from graphbandits.theory.fit import require_fit

MOST_CHECKPOINTS = 1_000_000
MOST_NUMBERS_WAITING = 1_000_000_000
_ROUNDS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Plan:
    """What all the runs of a comparison share."""

    env: Environment
    setting: Setting
    checkpoints: Ints
    """The rounds at which totals are recorded. The last is the horizon."""
    seed: int
    delay: int
    scoring: Scoring
    gaps: Floats
    """Each arm's mean loss above the lowest where regret is measured on those, or else empty."""
    reacts: bool
    starts_alike: bool
    """Whether the environment starts each run in the same state."""

    @property
    def horizon(self) -> int:
        return int(self.checkpoints[-1])

    @property
    def runs_at_once(self) -> int:
        """The most short runs to play in one call."""
        return max(1, min(_ROUNDS_AT_ONCE // self.horizon, 100))

    def regret(self, run_totals: Floats, best: Floats) -> Floats:
        return run_totals[..., Total.EXPECTED if self.scoring.on_means else Total.PAID] - best

    def facts(self) -> dict[str, Any]:
        """What results record of it."""
        return {
            "env": repr(self.env),
            "horizon": self.horizon,
            "seed": self.seed,
            "against": self.scoring.against,
            "kind": "pseudo" if self.scoring.on_means else "realised",
            "delay": self.delay,
            "tell_horizon": self.setting.horizon is not None,
            "payoff": self.env.problem.payoff_name if self.env.problem else None,
        }

    def admit(self, learner: Learner, check: bool) -> None:
        """Refuse a learner that cannot play this."""
        require_fit(learner, self.setting, self.env.loss_range is not None, check)
        waiting = (self.delay + 1) * (sum(learner.buffer_sizes(self.setting)) + 8)
        whole_number("delay × the size of a round's feedback", waiting, most=MOST_NUMBERS_WAITING)


def make_plan(
    env: Environment,
    horizon: int | None,
    seed: int | None,
    against: Against | None,
    delay: int,
    tell_horizon: bool,
    checkpoints: int,
) -> Plan:
    if not isinstance(env, Environment):
        raise TypeError(f"env must be an environment, such as gb.envs.Bernoulli(…), not {env!r}")
    rounds = _horizon_for(env, horizon)
    marks = min(rounds, whole_number("checkpoints", checkpoints, most=MOST_CHECKPOINTS))
    rng = np.random.default_rng(0)
    unused = _use_of(rng)
    losses = env.start(rng)
    if type(env).steps is Environment.steps and not callable(getattr(losses, "loss", None)):
        raise TypeError(f"what {type(env).__name__}.start returns has no method 'loss'")
    scoring = _scoring_for(env, losses, against)
    means = env.mean_losses if scoring.on_means else None
    return Plan(
        env=env,
        setting=Setting(
            env.graph,
            rounds if tell_horizon else None,
            env.problem,
            env.features,
            env.parts,
            scale=scale_for(env.loss_range).factor,
            feature_names=env.feature_names,
            has_range=env.loss_range is not None,
        ),
        checkpoints=spread_over(rounds, marks),
        seed=settled_seed(seed),
        delay=min(whole_number("delay", delay, 0), rounds),
        scoring=scoring,
        gaps=read_only(np.zeros(0) if means is None else means - np.min(means)),
        reacts=env.reacts(losses),
        starts_alike=_use_of(rng) == unused,
    )


def _use_of(rng: np.random.Generator) -> tuple[Any, int]:
    """It changes with each draw, and with each generator spawned."""
    seeds: Any = rng.bit_generator.seed_seq
    return rng.bit_generator.state, seeds.n_children_spawned


def spread_over(rounds: int, marks: int) -> Ints:
    return rounds * np.arange(1, marks + 1) // marks


def _horizon_for(env: Environment, horizon: int | None) -> int:
    if horizon is None and env.length is None:
        raise TypeError(f"pass horizon=, the number of rounds: {type(env).__name__} has no end")
    rounds = whole_number("horizon", env.length if horizon is None else horizon, most=MOST_ROUNDS)
    if env.length is not None and rounds > env.length:
        raise ValueError(f"horizon is {rounds:,}, but there are only {env.length:,} rounds of data")
    return rounds


def _scoring_for(env: Environment, losses: Any, against: Against | None) -> Scoring:
    fixed_means = env.mean_losses is not None
    if against is None:
        against = "best_mean" if fixed_means else env.against
    one_of("against", against, get_args(Against))
    if against == "best_mean" and not fixed_means:
        raise ValueError(
            f"against='best_mean' needs means that are known and fixed, and {type(env).__name__} "
            "has none; use 'best_fixed' or 'best_each_round'"
        )
    on_means = against != "best_fixed" and (fixed_means or hasattr(losses, "mean"))
    return Scoring(against, on_means, with_best=True)
