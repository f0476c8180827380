"""Importance-weighted loss estimates on a graph: l̂(i) = l(i) 1{i observed} / (o(i) + offset).

Here o(i), the probability of observing i, is the sum of p over the arms that reveal i. It is
always that of the decision's own round, however late the feedback comes. Where edges have
weights, a `Weighing` says what each observation and each edge counts for.
"""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import reduction
from graphbandits.core.arrays import Floats, Indices, zeros
from graphbandits.core.edges import Edges
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import number, number_array, true_or_false
from graphbandits.graphs.graph import Graph
from graphbandits.learners.base import Setting
from graphbandits.learners.exponential.weights import ExpWeights, new_exp_weights

_OFFSET, _REST = 0, 1  # Places in a decision's notes.


class Weighing(NamedTuple):
    """An observation c through an edge of weight s gives l̂(i) = trust(s) c / (o(i) + offset).

    Here o(i) = Σ p(j) reach(s(j, i)). The default trusts every observation in full. It is unbiased
    whether a weight is the probability of being revealed or the share that is signal.
    """

    threshold: float = 0.0
    """Lighter edges are dropped."""
    by_weight: bool = False
    """An observation is trusted in proportion to its weight."""
    as_exact: bool = False
    """The edges kept are taken to be exact, which is a bias."""

    def trust(self, weight: float) -> float:
        if weight < self.threshold:
            return 0.0
        return weight if self.by_weight else 1.0

    def reach(self, weight: float) -> float:
        return self.trust(weight) * (1.0 if self.as_exact else weight)

    def mass_revealing(self, graph: Edges, mass: Floats, arm: int) -> float:
        total = 0.0
        for place in range(graph.in_start[arm], graph.in_stop[arm]):
            total += mass[graph.sources[place]] * self.reach(graph.source_weights[place])
        return total


_UNBIASED = Weighing()


class Estimator(NamedTuple):
    """Exponential weights on those estimates, mixed with uniform play on `explorers`."""

    weights: ExpWeights
    whole: bool
    """A decision's notes hold all of p. Otherwise they hold o for the arms that it reveals."""
    every_arm: Indices
    explorers: Indices
    exploring: Floats
    """The uniform distribution on `explorers`."""
    scratch: Floats
    weighted: bool
    weighing: Weighing
    unseen_edge: float
    """Where the graph is never shown, the probability of each edge other than a self-loop."""

    def play(self, turn: Turn, mixing: float, offset: float) -> int:
        """Draw an arm, report its probability, and note what its update will need."""
        mixing = self.weights.restrict(turn, mixing, self.exploring)
        if mixing > 0.0 and turn.rng.uniform() < mixing:
            arm = int(self.explorers[turn.rng.below(len(self.explorers))])
        else:
            arm = self.weights.draw(turn.rng)
        self._note(turn, arm, mixing, self.exploring, offset)
        return arm

    def play_exploring(self, turn: Turn, mixing: float, exploring: Floats) -> int:
        """Like `play`, with this round's own distribution to mix in, and no offset."""
        mixing = self.weights.restrict(turn, mixing, exploring)
        if turn.rng.uniform() < mixing:
            arm, rest = 0, turn.rng.uniform()
            for other in range(len(exploring)):
                if rest >= 0.0 and exploring[other] > 0.0:
                    arm, rest = other, rest - exploring[other]
        else:
            arm = self.weights.draw(turn.rng)
        self._note(turn, arm, mixing, exploring, 0.0)
        return arm

    def _note(self, turn: Turn, arm: int, mixing: float, exploring: Floats, offset: float) -> None:
        leaves, total = self.weights.tree.nodes, self.weights.tree.total()
        share = (1.0 - mixing) / total
        turn.report(share * leaves[arm] + (mixing * exploring[arm] if mixing > 0.0 else 0.0))
        turn.notes[_OFFSET] = offset
        noted, mixed_in = turn.notes[_REST:], exploring
        if self.whole:
            count = len(self.weights.estimates)
            for i in range(count):
                noted[i] = share * leaves[i]
        else:
            graph = turn.graph
            revealed = graph.targets[graph.out_start[arm] : graph.out_stop[arm]]
            count, mixed_in = len(revealed), self.scratch
            graph.mass_revealing(leaves, total, revealed, noted)
            for i in range(count):
                noted[i] *= share
            if mixing > 0.0:
                graph.mass_revealing(exploring, 1.0, revealed, mixed_in)
        if mixing > 0.0:
            for i in range(count):
                noted[i] += mixing * mixed_in[i]
        turn.keep_only(_REST + count)
        self.weights.conclude(turn, mixing, exploring)

    def learn(self, feedback: Feedback) -> float:
        """Add the estimates. Returns 1/(o(played) + offset), an unbiased estimate of `exact_q`."""
        return self.learn_from(feedback, 0.0)

    def learn_from(self, feedback: Feedback, origin: float) -> float:
        """Like `learn`, for the losses less `origin`. An origin of 1 gives estimates of rewards."""
        self.begin_update(feedback, origin)
        for n in range(len(feedback.arms)):
            o = self.observation_probability(feedback, n)
            trust = self.trust(feedback, n)
            if trust > 0.0:
                estimate = self.ratio(
                    trust * (feedback.losses[n] - origin), o + self.offset(feedback)
                )
                self.weights.add(feedback.arms[n], estimate)
        return self.sampled_q(feedback)

    def begin_update(self, feedback: Feedback, origin: float) -> None:
        """Call it before `observation_probability`. It also charges the arms that were asleep."""
        self.weights.keep_pace(feedback, origin)
        if self.whole:
            self.find_chances(feedback, feedback.arms)

    def observation_probability(self, feedback: Feedback, n: int) -> float:
        """o(i), for the n-th arm observed."""
        return float(self.scratch[n] if self.whole else feedback.notes[_REST + n])

    def offset(self, feedback: Feedback) -> float:
        """The one that `play` was given for this decision: γ, in Exp3-IX."""
        return float(feedback.notes[_OFFSET])

    def trust(self, feedback: Feedback, n: int) -> float:
        """What the n-th observation counts for, by its edge's weight."""
        return (
            self.weighing.trust(feedback.weights[n]) if self._meets_weights(feedback.graph) else 1.0
        )

    def ratio(self, loss: float, probability: float) -> float:
        """loss / probability. Seeded runs depend on how it is rounded, so that must not change."""
        return loss / probability if self.weighted else loss * (1.0 / probability)

    def sampled_q(self, feedback: Feedback) -> float:
        """1/(o(played) + offset), which is an unbiased estimate of `exact_q` at no cost."""
        own = 0.0
        if self._meets_weights(feedback.graph):
            own = self.weighing.mass_revealing(
                feedback.graph, feedback.notes[_REST:], feedback.played
            )
            own += self.offset(feedback)
        else:
            for n in range(len(feedback.arms)):
                if feedback.arms[n] == feedback.played:
                    own = self.observation_probability(feedback, n) + self.offset(feedback)
        return 1.0 / own if own > 0.0 else 0.0

    def _meets_weights(self, graph: Edges) -> bool:
        return self.weighted and len(graph.source_weights) > 0

    def find_chances(self, feedback: Feedback, arms: Indices) -> None:
        """Set `scratch[n]` to o(`arms[n]`). It needs `whole`."""
        graph, played = feedback.graph, feedback.notes[_REST:]
        if self._meets_weights(graph):
            for n in range(len(arms)):
                self.scratch[n] = self.weighing.mass_revealing(graph, played, arms[n])
        elif graph.shown():
            graph.mass_revealing(played, 1.0, arms, self.scratch)
        else:
            for n in range(len(arms)):
                self.scratch[n] = played[arms[n]] + (1.0 - played[arms[n]]) * self.unseen_edge

    def exact_q(self, feedback: Feedback) -> float:
        """Q = Σ p(i)/(o(i) + offset) over all arms. It needs `whole`, and costs O(edges)."""
        offset, played = feedback.notes[_OFFSET], feedback.notes[_REST:]
        self.find_chances(feedback, self.every_arm)
        return _sum_of_ratios(played, self.scratch, offset)

    def round_q(self, feedback: Feedback, lazy_rate: bool) -> float:
        """This round's Q for an adaptive rate. A lazy rate takes the free estimate."""
        return self.sampled_q(feedback) if lazy_rate else self.exact_q(feedback)


def new_estimator(
    setting: Setting,
    held: bool,
    explorers: Indices | None = None,
    *,
    share: float = 0.0,
    weighing: Weighing = _UNBIASED,
    unseen_edge: float = 0.0,
) -> Estimator:
    """An estimator whose rate is `held` between rebuilds, or follows its schedule exactly."""
    whole, arms, graph = _notes_whole(setting, held), setting.arms, setting.graph
    if not isinstance(weighing, Weighing):
        raise TypeError(f"weighing must be a Weighing, not {weighing!r}")
    changes = graph.edge_count / arms if isinstance(graph, Graph) and not whole else arms
    exploring = np.zeros(0 if explorers is None else arms)
    if explorers is not None:
        explorers = _checked_explorers(explorers, arms)
        exploring[explorers] = 1 / len(explorers)
    return Estimator(
        weights=new_exp_weights(arms, held, changes, share),
        whole=whole,
        every_arm=np.arange(arms if whole else 0, dtype=np.int32),
        explorers=np.zeros(0, np.int32) if explorers is None else explorers,
        exploring=exploring,
        scratch=zeros(arms),
        weighted=graph.weights in ("probability", "signal"),
        weighing=weighing,
        unseen_edge=number("unseen_edge", unseen_edge, 0, 1),
    )


def notes_needed(setting: Setting, held: bool) -> int:
    """The room that an `Estimator` needs in each decision's notes."""
    return _REST + (setting.arms if _notes_whole(setting, held) else setting.most_revealed)


def _checked_explorers(explorers: Indices, arms: int) -> Indices:
    given = number_array("explorers", explorers, 1, 0, arms - 1)
    positions = given.astype(np.int32)
    if (positions != given).any() or np.bincount(positions).max() > 1:
        raise ValueError("explorers must be the positions of arms, each listed once")
    return positions


def _notes_whole(setting: Setting, held: bool) -> bool:
    if not isinstance(setting, Setting):
        raise TypeError(f"setting must be the one that `start` is given, not {setting!r}")
    is_held = true_or_false("held", held)
    return not is_held or setting.graph.shown != "before" or setting.graph.weights is not None


@reduction
def _sum_of_ratios(numerators: Floats, denominators: Floats, offset: float) -> float:
    total = 0.0
    for i in range(len(denominators)):
        # A probability that underflowed to 0 adds nothing.
        total += numerators[i] / (denominators[i] + offset + 1e-300)
    return total
