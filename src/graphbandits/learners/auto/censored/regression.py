"""A Kalman filter over the weights of a few active inputs, and the search for more inputs.

Each such group keeps the mean error in each of its cells, and predicts the next error by it. A
group whose predictions have clearly pointed the right way is enlisted: its cells get weights.
"""

import itertools
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Floats, Ints, cells, read_only, zeros
from graphbandits.learners.contextual.encoder import LEVELS


class RegressionCounts(NamedTuple):
    """How many weights are in use, how many have an input, and which is refitted next."""

    size: Ints
    active: Ints
    next_refit: Ints


class RegressionParams(NamedTuple):
    """The constants of the regression and its search for inputs."""

    usual_prior: float = 0.08
    least_prior: float = 1e-3
    most_prior: float = 10.0
    # The usual prior, and a family's, each count as this many well-measured weights.
    trust: float = 2.0
    most_found: int = 48
    most_columns_paired: int = 64
    # Standard errors. Pairs are many, so they need more.
    clear_alone: float = 2.7
    clear_in_pairs: float = 3.7
    shrinkage: float = 3.0  # Rounds with no error that each cell starts from.


class Regression(NamedTuple):
    """Variances are in units of the noise's."""

    mean: Floats
    covariance: Floats
    prior: Floats
    family: Ints
    """Weights of a family share what is learnt of their size. Family 0 keeps its priors."""
    gain: Floats
    keys: Ints
    slots: Ints
    """A hash table from a key to its weight's place."""
    counts: RegressionCounts
    active: Ints
    inputs: Floats
    params: RegressionParams

    def clear(self) -> None:
        self.counts.active[0] = 0

    def put(self, slot: int, value: float) -> None:
        self.active[self.counts.active[0]], self.inputs[self.counts.active[0]] = slot, value
        self.counts.active[0] += 1

    def put_indicator(self, key: int, family: int, prior: float) -> None:
        """A key above 0 gets a weight when first met, if there is room."""
        place = scattered(key, len(self.keys))
        while self.keys[place] and self.keys[place] != key:
            place = (place + 1) & (len(self.keys) - 1)
        if not self.keys[place]:
            slot = self.counts.size[0]
            if slot == len(self.mean):
                return
            self.keys[place], self.slots[place], self.counts.size[0] = key, slot, slot + 1
            self.covariance[slot, slot] = self.prior[slot] = prior
            self.family[slot] = family
        self.put(self.slots[place], 1.0)

    def predict(self) -> tuple[float, float]:
        """The mean and the variance for the inputs that were put. `learn` may follow."""
        size, gain = self.counts.size[0], self.gain
        for slot in range(size):
            gain[slot] = 0.0
        for one in range(self.counts.active[0]):
            row, value = self.covariance[self.active[one]], self.inputs[one]
            for slot in range(size):
                gain[slot] += row[slot] * value
        mean = variance = 0.0
        for one in range(self.counts.active[0]):
            mean += self.mean[self.active[one]] * self.inputs[one]
            variance += gain[self.active[one]] * self.inputs[one]
        return mean, max(variance, 0.0)

    def learn(self, slope: float, curvature: float) -> None:
        """Given the log likelihood's derivatives in the prediction, allowing for its variance."""
        size, gain = self.counts.size[0], self.gain
        for slot in range(size):
            self.mean[slot] += gain[slot] * slope
            row, own = self.covariance[slot], gain[slot]
            for other in range(size):
                row[other] -= own * gain[other] * curvature  # In this order it stays symmetric.

    @not_inlined
    def age(self, kept: float) -> None:
        """The families' weights wander back toward 0, so that their prior stays what it was."""
        size, factors = self.counts.size[0], self.gain
        for slot in range(size):
            factors[slot] = kept if self.family[slot] else 1.0
        for slot in range(size):
            row, factor = self.covariance[slot], factors[slot]
            for other in range(size):
                row[other] *= factor * factors[other]
            row[slot] += (1.0 - factor * factor) * self.prior[slot]
            self.mean[slot] *= factor

    @not_inlined
    def refit_a_prior(self, noise: float) -> None:
        """Move the next weight's prior toward its own size and its family's (MacKay 1992).

        A change of prior is an observation that the weight is 0, whose precision may be negative.
        """
        slot = self.counts.next_refit[0] = (self.counts.next_refit[0] + 1) % self.counts.size[0]
        variance, prior = self.covariance[slot, slot], self.prior[slot]
        if not self.family[slot] or variance <= 0.0:
            return
        squares, settled = self.params.trust * self.params.usual_prior, self.params.trust
        for other in range(self.counts.size[0]):
            if self.family[other] == self.family[slot]:
                squares += (self.mean[other] / noise) ** 2
                settled += max(1.0 - self.covariance[other, other] / self.prior[other], 0.0)
        squares = self.params.trust * squares / settled + (self.mean[slot] / noise) ** 2
        target = squares / (self.params.trust + max(1.0 - variance / prior, 0.0))
        target = min(max(target, self.params.least_prior), self.params.most_prior)
        added = max(1.0 / target - 1.0 / prior, -0.5 / variance)
        self.prior[slot] = 1.0 / (1.0 / prior + added)
        for other in range(self.counts.size[0]):
            self.gain[other] = self.covariance[slot, other]
        curvature = added / (1.0 + added * variance)
        self.learn(-self.mean[slot] * curvature, curvature)


def new_regression(
    priors: list[float], families: list[int], spare: int, active: int, params: RegressionParams
) -> Regression:
    """With these weights from the start, and room for `spare` more, `active` of them at a time."""
    size, capacity, places = len(priors), len(priors) + spare, 1 << (2 * spare).bit_length()
    regression = Regression(
        mean=zeros(capacity),
        covariance=zeros((capacity, capacity)),
        prior=zeros(capacity),
        family=zeros(capacity, np.int64),
        gain=zeros(capacity),
        keys=zeros(places, np.int64),
        slots=zeros(places, np.int64),
        counts=cells(RegressionCounts, np.int64),
        active=zeros(size + active, np.int64),
        inputs=zeros(size + active),
        params=params,
    )
    regression.prior[:size], regression.family[:size] = priors, families
    regression.covariance[:size, :size], regression.counts.size[0] = np.diag(priors), size
    return regression


@kernel
def scattered(key: int, size: int) -> int:
    """A place in a table whose size is a power of two (Fibonacci hashing)."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed >> np.uint64(40))) & (size - 1)


class InteractionSelector(NamedTuple):
    """Scores products of inputs, to find the next one worth a weight."""

    columns: Ints
    """Each group's two columns. Group c is column c, paired with itself."""
    cell_totals: Floats
    """By the hash of a cell's key: its total error and total weight."""
    hits: Floats
    hit_squares: Floats
    """For each group, the totals of prediction × error and of its square."""
    weights: Floats
    """For each group, the total weight."""
    priors: Floats
    """For each group, the variance of its weights if it is enlisted, and otherwise 0."""
    enlisted: Ints
    size: Ints
    leader: Ints
    """The first column that was found to matter on its own, or −1."""
    params: RegressionParams

    def cell_key(self, group: int, levels: Floats) -> int:
        """0 if a column has no level this round."""
        one, other = int(levels[self.columns[group, 0]]), int(levels[self.columns[group, 1]])
        return 0 if min(one, other) < 0 else 1 + (group * LEVELS + one) * LEVELS + other

    def enlist(self, group: int, prior: float) -> None:
        if not self.priors[group] and self.size[0] < len(self.enlisted):
            self.enlisted[self.size[0]], self.priors[group] = group, prior
            self.size[0] += 1

    @not_inlined
    def learn(self, levels: Floats, error: float, weight: float) -> None:
        """`error` is a standardised error times its weight, which is about 1 for an exact value."""
        best, most, cell_totals = -1, 0.0, self.cell_totals
        for group in range(len(self.priors)):
            key = self.cell_key(group, levels)
            if not key or self.priors[group]:
                continue
            cell = scattered(key, len(cell_totals))
            hit = error * cell_totals[cell, 0] / (cell_totals[cell, 1] + self.params.shrinkage)
            cell_totals[cell, 0] += error
            cell_totals[cell, 1] += weight
            hits = self.hits[group] = max(self.hits[group] + hit, -3.0)
            self.hit_squares[group] += hit * hit
            self.weights[group] += weight
            clear = self.params.clear_alone if group < len(levels) else self.params.clear_in_pairs
            if hits * abs(hits) > clear * clear * self.hit_squares[group] and hits > most:
                best, most = group, hits
        if best >= 0 and self.size[0] < len(self.enlisted):
            self.enlist(best, min(max(2.0 * most / self.weights[best], 1e-3), 4.0))
            if self.leader[0] < 0 and best < len(levels):
                self.leader[0] = best
            # What the others have found may be the same thing.
            for cell in range(len(cell_totals)):
                cell_totals[cell, 0] = cell_totals[cell, 1] = 0.0
            for group in range(len(self.hits)):
                self.hits[group] = self.hit_squares[group] = self.weights[group] = 0.0


def new_interaction_selector(
    paired: int, unpaired: int, params: RegressionParams
) -> InteractionSelector:
    """The `unpaired` columns come last."""
    alone = [(column, column) for column in range(paired + unpaired)]
    pairs = itertools.combinations(range(max(paired - params.most_columns_paired, 0), paired), 2)
    columns = np.array([*alone, *pairs], np.int64)
    groups, leader = len(columns), zeros(1, np.int64)
    leader[0] = -1
    return InteractionSelector(
        columns=read_only(columns),
        cell_totals=zeros((min(1 << (256 * groups).bit_length(), 2**17), 2)),
        hits=zeros(groups),
        hit_squares=zeros(groups),
        weights=zeros(groups),
        priors=zeros(groups),
        enlisted=zeros(min(groups, paired + params.most_found), np.int64),
        size=zeros(1, np.int64),
        leader=leader,
        params=params,
    )
