"""The guard that gives `Auto` its proved bound: exponential weights that mostly follow advice.

Its experts are the K fixed arms and an adviser, whose weight starts e^b times as high as each
arm's. docs/auto-proof.md has the proof, in the symbols used here.
"""

import math
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, cell, zeros
from graphbandits.core.exp import exp
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.tuning import has_exact_loops, quick_acyclic_bound
from graphbandits.learners.base import Setting
from graphbandits.learners.exponential.weights import (
    ExpWeights,
    Schedule,
    constant,
    falling,
    log_arms,
    new_exp_weights,
)

# The places in a decision's notes. The distribution p is there only if the update needs it.
_ADVICE = 0
_FOLLOWING = 1
_FOLLOWED = 2
_DISTRIBUTION = 3


class GuardParams(NamedTuple):
    """The constants of the guard."""

    # C, the bound's leading constant. Easy losses pay for the guard's own looks, which fall as 1/C.
    allowance: float = 25.0
    # b less ln K. At first it overrules the advice with a probability of e^(−this).
    head_start: float = 8.0


class Guard(NamedTuple):
    """Exponential weights over the fixed arms and the adviser."""

    weights: ExpWeights
    advice_total: Floats
    """The adviser's estimated total loss."""
    head_start: float
    rate: Schedule
    mixing: Schedule
    cliques: float
    """m, the number of cliques that cover the graph."""
    is_on: bool
    uses_graph: bool
    """If not, it learns from the played arm's loss alone."""
    has_loopless_arms: bool
    """On a strongly observable graph, where every other arm reveals them."""
    seen_with: Floats
    overruled: Floats
    """How many decisions did not follow the advice."""

    def choose(self, advice: int, turn: Turn, notes: Floats) -> int:
        notes[_ADVICE] = -1.0
        if not self.is_on or turn.available.is_on():
            return advice
        weights = self.weights
        weights.set_rate(self.rate.at(turn.t))
        lead = weights.rate[0] * (self.advice_total[0] - weights.base[0])
        odds = min(weights.tree.total() * exp(lead - self.head_start), 1e200)
        mixing = self.mixing.at(turn.t)
        following = (1.0 - mixing) / (1.0 + odds)
        draw = turn.rng.uniform()
        notes[_ADVICE] = advice
        notes[_FOLLOWING] = following
        notes[_FOLLOWED] = draw < following
        if draw < following and following > 0.5:
            return advice
        self.note_distribution(notes, following * odds, mixing)
        if draw < following:
            return advice
        self.overruled[0] += 1.0
        if draw < following + mixing:
            return turn.rng.below(len(weights.estimates))
        return weights.draw(turn.rng)

    @not_inlined
    def note_distribution(self, notes: Floats, drawing: float, mixing: float) -> None:
        arms = len(self.weights.estimates)
        p = notes[_DISTRIBUTION:]
        for arm in range(arms):
            p[arm] = drawing * self.weights.probability(arm) + mixing / arms
        p[int(notes[_ADVICE])] += notes[_FOLLOWING]

    def notes_used(self, notes: Floats) -> int:
        is_short = notes[_ADVICE] < 0.0 or (notes[_FOLLOWED] > 0.0 and notes[_FOLLOWING] > 0.5)
        return _DISTRIBUTION if is_short else _DISTRIBUTION + len(self.weights.estimates)

    def update(self, feedback: Feedback, notes: Floats, low: float, high: float) -> None:
        """Losses are clipped to the range from `low` to `high`, and measured in units of it."""
        advice, following = int(notes[_ADVICE]), notes[_FOLLOWING]
        if advice < 0 or not feedback.was_free or high <= low:
            return
        is_trusted = following > 0.5
        followed_trusted = is_trusted and notes[_FOLLOWED] > 0.0
        p = notes[_DISTRIBUTION:]
        if self.uses_graph and not followed_trusted:
            feedback.graph.mass_revealing(p, 1.0, feedback.arms, self.seen_with)
        favourite = -1
        if self.has_loopless_arms:
            favourite = advice if is_trusted else self.likeliest(p)
            if favourite >= 0 and feedback.graph.loops[favourite]:
                favourite = -1
            if favourite >= 0:
                self.charge(favourite, advice, 1.0)
        for n in range(len(feedback.arms)):
            arm = feedback.arm(n)
            if not self.uses_graph and arm != feedback.played:
                continue
            o = following
            if not followed_trusted:
                o = self.seen_with[n] if self.uses_graph else p[arm]
                if is_trusted and o > 0.5:
                    continue  # The advice reveals it, so it is counted when that is followed.
            loss = min(max((feedback.losses[n] - low) / (high - low), 0.0), 1.0)
            if arm == favourite:
                loss -= 1.0
            self.charge(arm, advice, loss / max(o, 1e-100))

    def charge(self, arm: int, advice: int, estimate: float) -> None:
        self.weights.add(arm, estimate)
        if arm == advice:
            self.advice_total[0] += estimate

    def likeliest(self, p: Floats) -> int:
        """The arm with a probability above 1/2, or −1."""
        for arm in range(len(self.weights.estimates)):
            if p[arm] > 0.5:
                return arm
        return -1


def can_guard(graph: FeedbackGraph) -> bool:
    """Whether unbiased estimates with a bounded variance can be had on this graph."""
    if graph.weights == "precision" or graph.observability == "unobservable":
        return False
    return _uses_graph(graph) or has_exact_loops(graph)


def _uses_graph(graph: FeedbackGraph) -> bool:
    return graph.shown != "never" and graph.weights is None


def guard_notes(setting: Setting) -> int:
    return _DISTRIBUTION + setting.arms


def new_guard(setting: Setting, params: GuardParams) -> Guard:
    """The rates stand still until the horizon, and until the bound is below the rounds played."""
    graph, arms, allowance = setting.graph, setting.arms, params.allowance
    head_start, horizon = log_arms(setting) + params.head_start, setting.horizon or 0
    is_on, uses_graph = can_guard(graph), _uses_graph(graph)
    is_weak = graph.observability == "weak"
    m = quick_acyclic_bound(graph) if uses_graph and not is_weak else arms
    if is_weak:
        steady_until = max(allowance**3 * arms, horizon)
        rate = falling(head_start / (allowance * arms ** (1 / 3)), 2 / 3, steady_until)
        mixing = falling(arms ** (1 / 3) / allowance, 1 / 3, steady_until)
    else:
        steady_until = max(allowance**2 * m, horizon)
        rate = falling(head_start / (allowance * math.sqrt(m)), 1 / 2, steady_until)
        mixing = constant(0.0)
    revealed = graph.edge_count / arms if uses_graph and isinstance(graph, Graph) else 1
    return Guard(
        weights=new_exp_weights(arms, held=True, changes_a_round=revealed),
        advice_total=cell(),
        head_start=head_start,
        rate=rate,
        mixing=mixing,
        cliques=float(m),
        is_on=is_on,
        uses_graph=uses_graph,
        has_loopless_arms=uses_graph and not is_weak and not graph.has_self_loops,
        seen_with=zeros(setting.most_revealed),
        overruled=cell(),
    )
