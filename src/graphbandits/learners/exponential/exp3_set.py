import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from graphbandits.core.arrays import Floats, cell
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number
from graphbandits.graphs.tuning import acyclic_bound, erdos_renyi_hardness
from graphbandits.learners.base import ArmChange, Needs, Setting
from graphbandits.learners.exponential.estimator import Estimator, new_estimator, notes_needed
from graphbandits.learners.exponential.weights import RatedLearner, Schedule, falling


@dataclass(frozen=True)
class Exp3SET(RatedLearner):
    """Exp3-SET (Alon, Cesa-Bianchi, Gentile and Mansour 2013), for graphs with every self-loop.

    It plays p(i) ∝ exp(−η L̂(i)), and adds l(i)/o(i) to L̂(i) for each observed arm, where o(i) is
    the probability of observing i. The graph may be shown after acting.

    With a horizon, η = √(2 ln K / (m T)), and expected regret is proved to be at most
    √(2 m T ln K). Here m = `acyclic` is any bound on the size of the largest acyclic subgraph,
    which is α on a symmetric graph. By default it comes from `graphs.tuning.acyclic_bound`.

    Without one, η_t = √(ln K / (K + Σ_{s<t} Q_s)) with Q = Σ p(i)/o(i). That rule is a departure,
    borrowed from Exp3-IX. With `rate="epochs"`, 1/o(played) stands for Q: it has the same
    expectation and needs no pass over the edges.

    `r` says that each other arm is revealed independently with that probability, and sets m to
    (1 − (1 − r)^K)/r. The graph then need not be shown. If it is not, o(i) = p(i) + (1 − p(i)) r
    and m = K/(1 + (K − 1) r), which is a departure with the same proof. Where edges have their own
    probabilities P, o(i) = Σ p(j) P(j, i). For `rate` and `share`, see `RatedLearner`.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.Exp3SET(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    acyclic: float | None = None
    r: float | None = None

    needs = Needs(self_loops=True, graph="after", weights=("probability",))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.acyclic is not None:
            number("acyclic", self.acyclic, least=1)
        if self.r is not None:
            number("r", self.r, 0, 1)
            object.__setattr__(self, "needs", replace(self.needs, graph=None))

    def notes(self, setting: Setting) -> int:
        return notes_needed(setting, self.holds_rate(setting))

    def start(self, setting: Setting) -> "Exp3SETState":
        horizon, lazy_rate = self.tuned_horizon(setting), self.holds_rate(setting)
        if horizon:
            acyclic = self.acyclic or self.usual_hardness(setting)
            papers = falling(math.sqrt(2 * self.complexity(setting) / acyclic), floor=horizon)
        else:
            papers = falling(math.sqrt(self.complexity(setting)))
        estimator = new_estimator(setting, lazy_rate, share=self.share, unseen_edge=self.r or 0)
        return Exp3SETState(
            estimator, self.schedule(papers), cell(setting.arms), not horizon, lazy_rate
        )

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        if not change.copy_totals(old.estimator.weights.estimates, new.estimator.weights.estimates):
            return False
        new.q_sum[:] = old.q_sum
        return True

    def usual_hardness(self, setting: Setting) -> float:
        """The default m."""
        if self.r is None:
            return acyclic_bound(setting.graph)
        if setting.graph.shown == "never":
            return setting.arms / (1 + (setting.arms - 1) * float(self.r))
        return erdos_renyi_hardness(setting.arms, float(self.r))


class Exp3SETState(NamedTuple):
    """A run of `Exp3SET`."""

    estimator: Estimator
    rate: Schedule
    q_sum: Floats
    """K + Σ Q so far."""
    adaptive: bool
    lazy_rate: bool

    def choose(self, turn: Turn) -> int:
        clock = self.q_sum[0] if self.adaptive else turn.t
        self.estimator.weights.set_rate(self.rate.at(clock))
        return self.estimator.play(turn, 0.0, 0.0)

    def update(self, feedback: Feedback) -> None:
        """L̂(i) += l(i) / o(i)."""
        estimator = self.estimator
        estimator.begin_update(feedback, 0.0)
        for n, arm in enumerate(feedback.arms):
            o = estimator.observation_probability(feedback, n)
            estimator.weights.add(arm, estimator.ratio(feedback.losses[n], o))
        self.q_sum[0] += estimator.round_q(feedback, self.lazy_rate)
