"""Taking out of a round's observations what the edges, or the round itself, added."""

from typing import NamedTuple

from graphbandits.core.arrays import Floats, cells, zeros
from graphbandits.core.protocol import Feedback
from graphbandits.learners.auto.posterior import ArmPosterior, SharedEstimates

KINDS = {None: 0, "probability": 1, "signal": 2, "precision": 3}
_PROBABILITY, _SIGNAL = 1, 2


class NoiseSums(NamedTuple):
    """What has been learnt of the edges' noise, and of the noise that arms share."""

    clearest: Floats
    edge_errors: Floats
    edge_weights: Floats
    products: Floats
    squares: Floats


class CleaningParams(NamedTuple):
    """The constants of the cleaning of observations."""

    reach: float = 3.0  # In spans of the losses so far: how far beyond them a new one is believed.
    most_owed: float = 50.0
    # Shared luck with a slope below this is checked in one round of eight.
    faint: float = 0.05
    sampled: int = 8


class Cleaner(NamedTuple):
    """Removes the bias and the shared noise from a round's observations."""

    kind: int
    losses: Floats
    precision_shares: Floats
    """For each observation: an unbiased loss, and its precision against the clearest edge's."""
    learnt: NoiseSums
    params: CleaningParams

    def blur(self, weight: float) -> float:
        """The variance that an edge adds, up to a factor that is learnt."""
        blur = ((1.0 - weight) / weight) ** 2 if self.kind == _SIGNAL else 1.0 / weight
        return min(blur, 1e30)

    def precision_share(self, weight: float, shared: SharedEstimates) -> float:
        """Of playing along an edge of this weight."""
        if self.kind == _PROBABILITY:
            return weight
        learnt = self.learnt
        guess = shared.overall[0] / max(learnt.clearest[0], 1.0 if self.kind == _SIGNAL else 0.0)
        factor = (max(learnt.edge_errors[0], 0.0) + guess) / (learnt.edge_weights[0] + 1.0)
        extra = max(self.blur(weight) - learnt.clearest[0], 0.0)
        return float(1.0 / (1.0 + extra * factor / shared.noise[0]))

    def clean(self, feedback: Feedback, posterior: ArmPosterior) -> None:
        for n in range(len(feedback.arms)):
            self.losses[n], self.precision_shares[n] = feedback.losses[n], 1.0
        if self.kind >= _SIGNAL:
            self.weigh(feedback, posterior)
        for n in range(len(feedback.arms)):
            if self.precision_shares[n] == 1.0:
                self.losses[n] = self.tamed(feedback.arms[n], self.losses[n], posterior)
        if self.kind < _SIGNAL and len(feedback.arms) > 1 and posterior.shared.varied[0]:
            self.remove_shared_noise(feedback, posterior)

    def tamed(self, arm: int, loss: float, posterior: ArmPosterior) -> float:
        """The first loss of a wholly new size may be a slip. The second counts in full."""
        believed = self.within_reach(loss, posterior)
        posterior.extremes.add(loss)
        if loss < believed:  # If it was no slip, this is the best arm.
            posterior.owed[arm] = min(
                3.0 * posterior.kalman.counts[arm, 0] + 20.0, self.params.most_owed
            )
        return believed

    def within_reach(self, loss: float, posterior: ArmPosterior) -> float:
        low, high = posterior.extremes.lowest(), posterior.extremes.highest()
        if posterior.shared.seen[0] < 30.0 or high <= low:
            return loss
        reach = self.params.reach * (high - low)
        return float(min(max(loss, low - reach), high + reach))

    def weigh(self, feedback: Feedback, posterior: ArmPosterior) -> None:
        learnt, shared = self.learnt, posterior.shared
        for weight in feedback.weights:
            learnt.clearest[0] = min(learnt.clearest[0], self.blur(weight))
        for n in range(len(feedback.arms)):
            weight, count = (
                feedback.weights[n],
                posterior.kalman.confidence(feedback.arms[n], shared.now[0]),
            )
            self.losses[n] /= max(weight, 1e-15) if self.kind == _SIGNAL else 1.0
            self.precision_shares[n] = precision_share = self.precision_share(weight, shared)
            if precision_share < 1.0 and count > 0.0 and shared.varied[0]:
                # An error says as much about the edges as they are expected to have caused of it.
                blame = ((1.0 - precision_share) * count / (count + precision_share)) ** 2
                error = self.losses[n] - posterior.kalman.mean(feedback.arms[n])
                excess = error * error - shared.noise[0] * (1.0 + 1.0 / count)
                learnt.edge_errors[0] += blame * excess / (self.blur(weight) - learnt.clearest[0])
                learnt.edge_weights[0] += blame

    def remove_shared_noise(self, feedback: Feedback, posterior: ArmPosterior) -> None:
        """The other arms' errors are a control variate, as far as those arms are better known.

        Arms that are always seen together are left alone. Their luck cancels anyway, and an error
        that they share would never be corrected.
        """
        kalman, learnt, best = posterior.kalman, self.learnt, posterior.kalman.best[0]
        slope = learnt.products[0] / (learnt.squares[0] + 10.0 * posterior.shared.overall[0])
        slope, now = min(max(slope, 0.0), 1.0), int(posterior.shared.now[0])
        if slope < self.params.faint and now > self.params.sampled**2 and now % self.params.sampled:
            return
        trusts = errors = counts = 0.0
        for n in range(len(feedback.arms)):
            count = kalman.counts[feedback.arms[n], best]
            trust = count / (count + 1.0)
            trusts, counts = trusts + trust, counts + trust * count
            errors += trust * (self.losses[n] - kalman.mean(feedback.arms[n]))
        for n in range(len(feedback.arms)):
            count = kalman.counts[feedback.arms[n], best]
            trust, error = (
                count / (count + 1.0),
                self.losses[n] - kalman.mean(feedback.arms[n]),
            )
            if trusts - trust > 0.3:
                noise_draw = (errors - trust * error) / (trusts - trust)
                their_count = (counts - trust * count) / (trusts - trust)
                learnt.products[0] += trust * noise_draw * error
                learnt.squares[0] += trust * noise_draw * noise_draw
                self.losses[n] -= (
                    slope * noise_draw * max(1.0 - (count + 1.0) / (their_count + 1.0), 0.0)
                )


def new_cleaner(weights: str | None, most_revealed: int, params: CleaningParams) -> Cleaner:
    learnt = cells(NoiseSums)
    learnt.clearest[0] = 1e30
    return Cleaner(
        KINDS[weights], zeros(most_revealed), zeros(most_revealed), learnt, params=params
    )
