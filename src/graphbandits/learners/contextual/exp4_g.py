import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.protocol import Feedback, Mask, Turn
from graphbandits.core.validation import positive_number, whole_number
from graphbandits.graphs.tuning import typical_independence
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.contextual.experts import ExpertPanel, checked_advice, checked_experts
from graphbandits.learners.contextual.packed import add_scaled
from graphbandits.learners.contextual.spreading import draw_from
from graphbandits.learners.exponential.weights import (
    ExpWeights,
    Schedule,
    constant,
    falling,
    new_exp_weights,
)

MOST_ADVICE = 10_000_000
_OFFSET, _CHANCES = 0, 1  # Places in a decision's notes. Each expert's advice follows.


@dataclass(frozen=True, eq=False)
class Exp4G(Learner):
    """Exp4 (Auer, Cesa-Bianchi, Freund and Schapire 2002) with graph feedback.

    Each of M experts advises a distribution ξ over the arms. It plays p = Σ w ξ, with weights
    w ∝ exp(−η Σ ξ·l̂), where l̂(j) = l(j)/(o(j) + γ) for each observed arm and o(j) is the
    probability of observing it. The graph may be shown after acting.

    With every self-loop, η = 2γ = √(ln M/(α T)). On an undirected graph, expected regret against
    the best expert is then at most 2 √(α T ln M). Without a horizon, or past it, t stands for T.
    Where self-loops are missing, γ = 0 and a share u of play is uniform, as in Exp3.G: u = 2η on a
    strongly observable graph, and u = (K ln M/T)^(1/3) with η = u²/K on a weak one. u ≤ 1/2.

    Args:
        experts: Functions of the context, or fitted scikit-learn or river classifiers. Each gives
            an arm, a dict of arms' probabilities, or a list with a probability for each arm.
        advice: Or else a table with a row for each round and a column for each expert, whose cells
            are arms or distributions. With neither, each arm is an expert.
        rate: A fixed η.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> experts = [lambda context: 0, lambda context: 1]
    >>> gb.trace(gb.Exp4G(experts), env, horizon=3000).rounds().arm.mode().item()
    1
    """

    experts: Any = None
    advice: Any = None
    rate: float | None = None

    needs = Needs(graph="after")
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __post_init__(self) -> None:
        if self.experts is not None and self.advice is not None:
            raise ValueError("pass experts or advice, not both")
        if self.experts is not None:
            object.__setattr__(self, "experts", checked_experts(self.experts))
        if self.advice is not None:
            object.__setattr__(self, "advice", checked_advice(self.advice))
        if self.rate is not None:
            positive_number("rate", self.rate)

    def describe(self) -> str:
        options = [f"{self._count(0)} experts"] * bool(self._count(0))
        options += [f"rate={self.rate!r}"] * (self.rate is not None)
        return "Exp4G" + (f"({', '.join(options)})" if options else "")

    def _count(self, arms: int) -> int:
        if self.advice is not None:
            return int(self.advice.shape[1])
        return arms if self.experts is None else len(self.experts)

    def notes(self, setting: Setting) -> int:
        arms = setting.arms
        return (
            _CHANCES
            + arms
            + whole_number("experts × arms", self._count(arms) * arms, 1, MOST_ADVICE)
        )

    def start(self, setting: Setting) -> "TableState | AskingState":
        self.notes(setting)
        arms, mixture = setting.arms, self._mixer(setting)
        if self.experts is not None:
            return AskingState(mixture, self, ExpertPanel(setting))
        picks, spreads = np.arange(arms)[np.newaxis], np.zeros((0, 0, 0))
        if self.advice is not None:
            if len(self.advice) < (setting.horizon or 0):
                raise ValueError(f"advice has {len(self.advice)} rows for {setting.horizon} rounds")
            if self.advice.ndim == 2:
                picks = ExpertPanel(setting).positions(self.advice)
            elif self.advice.shape[2] == arms:
                picks, spreads = picks[:0], self.advice
            else:
                raise ValueError(f"advice has {self.advice.shape[2]} probabilities for {arms} arms")
        return TableState(mixture, read_only(picks), read_only(spreads), self.advice is None)

    def _mixer(self, setting: Setting) -> "ExpertMixture":
        graph, arms, experts = setting.graph, setting.arms, self._count(setting.arms)
        complexity, floor = math.log(max(experts, 2)), setting.horizon or 1
        if graph.observability == "strong":
            scale = math.sqrt(complexity / typical_independence(graph))
            rate = falling(scale, floor=floor) if self.rate is None else constant(self.rate)
            mixing = falling(0 if graph.has_self_loops else 2 * rate.scale, rate.power, floor)
        else:
            mixing = falling((arms * complexity) ** (1 / 3), 1 / 3, floor)
            papers = falling(mixing.scale**2 / arms, 2 / 3, floor)
            rate = papers if self.rate is None else constant(self.rate)
        return ExpertMixture(new_exp_weights(experts), rate, mixing, zeros(arms))


class ExpertMixture(NamedTuple):
    """Exponential weights over experts, and the distribution over arms that they give."""

    weights: ExpWeights
    rate: Schedule
    mixing: Schedule
    observed_with: Floats

    def play(self, turn: Turn) -> int:
        """Once the advice is in the notes."""
        arms, rate = len(self.observed_with), self.rate.at(float(turn.t))
        mixing = min(self.mixing.at(float(turn.t)), 0.5)
        self.weights.set_rate(rate)
        turn.notes[_OFFSET] = 0.0 if mixing else 0.5 * rate
        chances = turn.notes[_CHANCES : _CHANCES + arms]
        for arm in range(arms):
            chances[arm] = 1.0 / arms
        _restrict(chances, turn.available)
        for arm in range(arms):
            chances[arm] *= mixing
        for expert in range(len(self.weights.estimates)):
            advice = turn.notes[_CHANCES + (1 + expert) * arms :]
            _restrict(advice[:arms], turn.available)
            add_scaled(chances, advice, arms, (1.0 - mixing) * self.weights.probability(expert))
        return draw_from(chances, turn)

    def update(self, feedback: Feedback) -> None:
        notes, arms, estimates = feedback.notes, len(self.observed_with), self.weights.estimates
        feedback.graph.mass_revealing(notes[_CHANCES:], 1.0, feedback.arms, self.observed_with)
        for n in range(len(feedback.arms)):
            estimate = feedback.losses[n] / (self.observed_with[n] + notes[_OFFSET])
            for expert in range(len(estimates)):
                advised = notes[_CHANCES + (1 + expert) * arms + feedback.arms[n]]
                estimates[expert] += advised * estimate


@kernel
def _restrict(advice: Floats, available: Mask) -> None:
    """Advice is renormalised on the arms available, or is uniform on them if it names none."""
    if not available.is_on():
        return
    total, count = 0.0, 0
    for arm in range(len(advice)):
        total, count = total + available.allowed[arm] * advice[arm], count + available.allowed[arm]
    for arm in range(len(advice)):
        advice[arm] = available.allowed[arm] * (advice[arm] / total if total else 1.0 / count)


class TableState(NamedTuple):
    """A run of `Exp4G` whose experts' advice is a table."""

    mixture: ExpertMixture
    picks: Ints
    spreads: Floats
    """The table, as arms or as distributions. The other is empty."""
    repeats: bool

    def choose(self, turn: Turn) -> int:
        row, arms = 0 if self.repeats else turn.t - 1, len(self.mixture.observed_with)
        if row >= len(self.picks) + len(self.spreads):
            raise ValueError("the table of advice has no row for this round")
        for expert in range(len(self.mixture.weights.estimates)):
            advice = turn.notes[_CHANCES + (1 + expert) * arms :]
            for arm in range(arms):
                advice[arm] = self.spreads[row, expert, arm] if len(self.spreads) else 0.0
            if len(self.picks):
                advice[self.picks[row, expert]] = 1.0
        return self.mixture.play(turn)

    def update(self, feedback: Feedback) -> None:
        self.mixture.update(feedback)


class AskingState:
    """A run of `Exp4G` that asks its experts in each round."""

    def __init__(self, mixture: ExpertMixture, learner: Exp4G, panel: ExpertPanel) -> None:
        self.mixture, self.learner, self.panel = mixture, learner, panel

    def choose(self, turn: Turn) -> int:
        advice = self.panel.ask(self.learner.experts, turn.context)
        turn.notes[_CHANCES + advice.shape[1] :] = advice.ravel()
        return self.mixture.play(turn)

    def update(self, feedback: Feedback) -> None:
        self.mixture.update(feedback)
