"""Taking out of a round's observations what the edges, or the round itself, added."""

from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback
from graphbandits.learners.auto.posterior import NOISE, NOW, OVERALL, SEEN, VARIED, ArmPosterior

KINDS = {None: 0, "probability": 1, "signal": 2, "precision": 3}
_PROBABILITY, _SIGNAL = 1, 2
_REACH = 3.0  # In spans of the losses so far: how far beyond them a new one is believed.
_MOST_OWED = 50.0
_FAINT, _SAMPLED = 0.05, 8  # Shared luck with a slope below this is checked in one round of eight.
_CLEAREST, _EDGE_ERRORS, _EDGE_WEIGHTS, _PRODUCTS, _SQUARES = range(5)  # Places in `learnt`.


class Cleaner(NamedTuple):
    kind: int
    losses: Floats
    worths: Floats
    """For each observation: an unbiased loss, and its precision against the clearest edge's."""
    learnt: Floats

    def blur(self, weight: float) -> float:
        """The variance that an edge adds, up to a factor that is learnt."""
        blur = ((1.0 - weight) / weight) ** 2 if self.kind == _SIGNAL else 1.0 / weight
        return min(blur, 1e30)

    def worth(self, weight: float, shared: Floats) -> float:
        """Of playing along an edge of this weight."""
        if self.kind == _PROBABILITY:
            return weight
        learnt = self.learnt
        guess = shared[OVERALL] / max(learnt[_CLEAREST], 1.0 if self.kind == _SIGNAL else 0.0)
        factor = (max(learnt[_EDGE_ERRORS], 0.0) + guess) / (learnt[_EDGE_WEIGHTS] + 1.0)
        extra = max(self.blur(weight) - learnt[_CLEAREST], 0.0)
        return float(1.0 / (1.0 + extra * factor / shared[NOISE]))

    def clean(self, feedback: Feedback, beliefs: ArmPosterior) -> None:
        for n in range(len(feedback.arms)):
            self.losses[n], self.worths[n] = feedback.losses[n], 1.0
        if self.kind >= _SIGNAL:
            self.weigh(feedback, beliefs)
        for n in range(len(feedback.arms)):
            if self.worths[n] == 1.0:
                self.losses[n] = self.tamed(feedback.arms[n], self.losses[n], beliefs)
        if self.kind < _SIGNAL and len(feedback.arms) > 1 and beliefs.shared[VARIED]:
            self.remove_shared_luck(feedback, beliefs)

    def tamed(self, arm: int, loss: float, beliefs: ArmPosterior) -> float:
        """The first loss of a wholly new size may be a slip. The second counts in full."""
        believed = self.within_reach(loss, beliefs)
        beliefs.extremes.add(loss)
        if loss < believed:  # If it was no slip, this is the best arm.
            beliefs.owed[arm] = min(3.0 * beliefs.filters.counts[arm, 0] + 20.0, _MOST_OWED)
        return believed

    def within_reach(self, loss: float, beliefs: ArmPosterior) -> float:
        low, high = beliefs.extremes.lowest(), beliefs.extremes.highest()
        if beliefs.shared[SEEN] < 30.0 or high <= low:
            return loss
        reach = _REACH * (high - low)
        return float(min(max(loss, low - reach), high + reach))

    def weigh(self, feedback: Feedback, beliefs: ArmPosterior) -> None:
        learnt, shared = self.learnt, beliefs.shared
        for weight in feedback.weights:
            learnt[_CLEAREST] = min(learnt[_CLEAREST], self.blur(weight))
        for n in range(len(feedback.arms)):
            weight, count = (
                feedback.weights[n],
                beliefs.filters.confidence(feedback.arms[n], shared[NOW]),
            )
            self.losses[n] /= max(weight, 1e-15) if self.kind == _SIGNAL else 1.0
            self.worths[n] = worth = self.worth(weight, shared)
            if worth < 1.0 and count > 0.0 and shared[VARIED]:
                # An error says as much about the edges as they are expected to have caused of it.
                blame = ((1.0 - worth) * count / (count + worth)) ** 2
                error = self.losses[n] - beliefs.filters.mean(feedback.arms[n])
                excess = error * error - shared[NOISE] * (1.0 + 1.0 / count)
                learnt[_EDGE_ERRORS] += blame * excess / (self.blur(weight) - learnt[_CLEAREST])
                learnt[_EDGE_WEIGHTS] += blame

    def remove_shared_luck(self, feedback: Feedback, beliefs: ArmPosterior) -> None:
        """The other arms' errors are a control variate, as far as those arms are better known.

        Arms that are always seen together are left alone. Their luck cancels anyway, and an error
        that they share would never be corrected.
        """
        filters, learnt, best = beliefs.filters, self.learnt, beliefs.filters.best[0]
        slope = learnt[_PRODUCTS] / (learnt[_SQUARES] + 10.0 * beliefs.shared[OVERALL])
        slope, now = min(max(slope, 0.0), 1.0), int(beliefs.shared[NOW])
        if slope < _FAINT and now > _SAMPLED**2 and now % _SAMPLED:
            return
        trusts = errors = counts = 0.0
        for n in range(len(feedback.arms)):
            count = filters.counts[feedback.arms[n], best]
            trust = count / (count + 1.0)
            trusts, counts = trusts + trust, counts + trust * count
            errors += trust * (self.losses[n] - filters.mean(feedback.arms[n]))
        for n in range(len(feedback.arms)):
            count = filters.counts[feedback.arms[n], best]
            trust, error = (
                count / (count + 1.0),
                self.losses[n] - filters.mean(feedback.arms[n]),
            )
            if trusts - trust > 0.3:
                luck = (errors - trust * error) / (trusts - trust)
                their_count = (counts - trust * count) / (trusts - trust)
                learnt[_PRODUCTS] += trust * luck * error
                learnt[_SQUARES] += trust * luck * luck
                self.losses[n] -= slope * luck * max(1.0 - (count + 1.0) / (their_count + 1.0), 0.0)


def new_cleaner(weights: str | None, most_revealed: int) -> Cleaner:
    learnt = zeros(5)
    learnt[_CLEAREST] = 1e30
    return Cleaner(KINDS[weights], zeros(most_revealed), zeros(most_revealed), learnt)
