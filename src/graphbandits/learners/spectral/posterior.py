"""The ratings seen, the items that are left, and every node's fitted reward and width."""

import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Ints, read_only, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.learners.base import ArmChange, Setting
from graphbandits.problems.networks import NoItemsLeftError, Recommend

_ITEMS, _SUM, _SQUARES, _ORIGIN = range(4)  # Places in `RatingStats.moments`.


class RatingStats(NamedTuple):
    centred: int
    scale: float
    counts: Floats
    sums: Floats
    moments: Floats
    """Of the rated items' own means. Each counts once, or a favourite would set the centre."""

    def add(self, item: int, loss: float) -> float:
        """Returns the reward in the user's units, counted from the first one if it is centred."""
        moments, reward = self.moments, -loss / self.scale
        if self.centred and moments[_ITEMS] == 0:
            moments[_ORIGIN] = reward
        reward -= moments[_ORIGIN]
        before = self.sums[item] / max(self.counts[item], 1.0)
        moments[_ITEMS] += self.counts[item] == 0
        self.counts[item] += 1.0
        self.sums[item] += reward
        after = self.sums[item] / self.counts[item]
        moments[_SUM] += after - before
        moments[_SQUARES] += after * after - before * before
        return float(reward)

    def reset(self) -> None:
        self.counts[:] = 0.0
        self.sums[:] = 0.0
        self.moments[:] = 0.0

    def rated(self) -> int:
        return int(self.moments[_ITEMS])

    def origin(self) -> float:
        return float(self.moments[_ORIGIN])

    def centre(self) -> float:
        return float(self.centred * self.moments[_SUM] / max(self.moments[_ITEMS], 1.0))

    def spread(self) -> float:
        square = self.moments[_SQUARES] / max(self.moments[_ITEMS], 1.0)
        return math.sqrt(max(square - self.centre() ** 2, 0.0))


def new_rating_stats(setting: Setting, centred: bool) -> RatingStats:
    return RatingStats(
        int(centred), setting.scale, zeros(setting.arms), zeros(setting.arms), zeros(4)
    )


class AvailableItems(NamedTuple):
    repeat: int
    is_gone: Bools
    scores: Floats
    """The lowest is offered next."""

    def require_item(self, turn: Turn) -> None:
        """An item that is the only one available was chosen by the user, and stands."""
        if self.repeat:
            return
        allowed = 0
        for item in range(len(self.scores)):
            if turn.available.allows(item):
                if not self.is_gone[item]:
                    return
                allowed += 1
        if allowed > 1 or not turn.available.is_on():
            raise NoItemsLeftError(
                "every item has been recommended, and repeat=False allows no more"
            )

    def take_lowest(self, turn: Turn) -> tuple[int, int]:
        """The item, and how many were tied with it."""
        if not self.repeat:
            for item in range(len(self.scores)):
                self.scores[item] = math.inf if self.is_gone[item] else self.scores[item]
        item, ties = turn.available.lowest(self.scores, turn.rng)
        if not self.repeat:
            self.is_gone[item] = True
        return item, ties

    def transfer_from(self, old: "AvailableItems", change: ArmChange) -> bool:
        """An item that was offered stays so, even if no rating came. Ratings are learnt again."""
        if not (self.repeat or old.repeat):
            change.copy(old.is_gone, self.is_gone)
        return False


def new_available_items(setting: Setting) -> AvailableItems:
    repeat = not isinstance(setting.problem, Recommend) or setting.problem.repeat
    items = setting.arms
    return AvailableItems(int(repeat), zeros(items, np.bool_), zeros(items))


class SpectralPosterior(NamedTuple):
    """For sums s and counts n, the means are m + P⁻¹(s − m n) and the variances diag(P⁻¹)."""

    precision: Any
    """Whole, nearby or on a basis."""
    ratings_seen: RatingStats
    first_variances: Floats
    variances: Floats
    of_sums: Floats
    of_counts: Floats
    """P⁻¹s and P⁻¹n. They are apart because the centre m moves."""
    column: Floats
    last: Ints
    """The node whose column of P⁻¹ that is. Playing it again needs no solve."""

    def learn(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            self.add(feedback.arms[n], feedback.losses[n])

    def add(self, node: int, loss: float) -> None:
        reward, column = self.ratings_seen.add(node, loss), self.column
        if node != self.last[0]:
            self.precision.column(node, column)
        self.precision.add(node)
        shrink = 1.0 / (1.0 + column[node])
        surprise, novelty = reward - self.of_sums[node], 1.0 - self.of_counts[node]
        for other in range(len(column)):
            gain = column[other] * shrink
            self.of_sums[other] += gain * surprise
            self.of_counts[other] += gain * novelty
            self.variances[other] -= gain * column[other]
            column[other] = gain
        self.variances[node], self.last[0] = column[node], node

    def reset(self) -> None:
        self.precision.reset()
        self.ratings_seen.reset()
        self.last[0] = -1
        for node in range(len(self.column)):
            self.variances[node] = self.first_variances[node]
            self.of_sums[node] = self.of_counts[node] = 0.0

    def lift(self, node: int, centre: float) -> float:
        """The fitted reward above the centre."""
        return float(self.of_sums[node] - centre * self.of_counts[node])

    def mean(self, node: int) -> float:
        centre = self.ratings_seen.centre()
        return self.ratings_seen.origin() + centre + self.lift(node, centre)

    def width(self, node: int) -> float:
        return math.sqrt(max(self.variances[node], 0.0))


def new_posterior(
    precision: Any, ratings_seen: RatingStats, variances: Floats
) -> SpectralPosterior:
    of_sums, of_counts, column = (zeros(len(variances)) for _ in range(3))
    first, last = read_only(variances), np.full(1, -1, np.int64)
    return SpectralPosterior(
        precision, ratings_seen, first, variances.copy(), of_sums, of_counts, column, last
    )
