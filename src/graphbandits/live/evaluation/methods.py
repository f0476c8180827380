"""The policies to evaluate, and the estimators. Each makes one term of a round.

Take terms Z ≥ −k whose means, given the past, are at most m_t, and any guesses ẑ ≤ 1 made from
the past. With ξ = (Z − ẑ)/(k + 1) ≥ −1 and ψ(λ) = −ln(1 − λ) − λ, the inequality
exp(λξ − ψ(λ) ξ²) ≤ 1 + λξ makes

    exp(λ Σ (Z − m_t)/(k + 1) − ψ(λ) Σ ξ²)

a supermartingale for each λ in (0, 1), and so is a mean of several. It passes 1/δ with
probability δ at most, which bounds the mean of the m_t from below. Z needs no upper bound, and the
m_t may drift. The construction is that of Waudby-Smith, Wu, Ramdas, Karampatziakis and Mineiro
(2022), with a grid of λ in place of their continuous mixture.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Ints
from graphbandits.core.validation import listed, number
from graphbandits.graphs.base import Labels, plain
from graphbandits.live.evaluation.rounds import Rounds

_BETS = np.array([0.93, 0.75, *0.5 ** np.arange(1, 11)])
_COSTS = -np.log1p(-_BETS) - _BETS


def lower_bound(versions: Sequence[tuple[Floats, float]], miss: float) -> float:
    """Of a mean from 0 to 1. Each version is a series of terms, and how far below 0 they go."""
    rounds = len(versions[0][0])
    if not rounds:
        return 0.0
    heights, slopes = [], []
    for terms, depth in versions:
        totals = terms.cumsum()
        guesses = np.minimum(np.append(0.5, 0.5 + totals[:-1]) / np.arange(1, rounds + 1), 1.0)
        squares = np.square(terms - guesses).sum()
        heights.append(_BETS * totals[-1] / (depth + 1) - _COSTS * squares / (depth + 1) ** 2)
        slopes.append(_BETS * rounds / (depth + 1))
    slope = np.concatenate(slopes)
    height = np.concatenate(heights) + math.log(miss / len(slope))
    # The logarithm of the sum is convex and falling, so Newton's method rises to its root.
    bound = float((height / slope).max())
    for _ in range(8):
        shares = np.exp(height - slope * bound)
        bound += math.log(shares.sum()) * shares.sum() / (shares @ slope)
    return min(max(bound, 0.0), 1.0)


def interval(least: Floats, most: Floats, miss: float) -> tuple[float, float]:
    """For the mean of values from 0 to 1, each of which lies between its `least` and `most`."""
    return lower_bound([(least, 0)], miss / 2), 1 - lower_bound([(1 - most, 0)], miss / 2)


class TargetPolicy(NamedTuple):
    """A row of arms and their shares for each round, or one row for all rounds."""

    name: Any
    arms: Ints
    shares: Floats
    is_fixed: bool

    def of(self, table: Floats) -> Floats:
        """Its arms' cells in a table of all arms."""
        return table[:, self.arms[0]] if self.is_fixed else np.take_along_axis(table, self.arms, 1)

    def mix(self, cells: Any) -> Floats:
        mixed: Floats = (self.shares * cells).sum(1)
        return mixed


def policies_for(given: Any, rounds: Rounds) -> list[TargetPolicy]:
    """None stands for each arm in turn, and a list for several policies."""
    labels = rounds.spec.labels
    are_several = isinstance(given, list | range | np.ndarray)
    given = labels.all if given is None else given if are_several else [given]
    return [_policy(each, labels, rounds.contexts) for each in given]


def _policy(given: Any, labels: Labels, contexts: list[Any]) -> TargetPolicy:
    if not callable(given):
        shares = shares_in(given, labels)
        name = repr(dict(given.items())) if hasattr(given, "items") else plain(given)
        return TargetPolicy(name, np.array([list(shares)]), np.array([list(shares.values())]), True)
    rows = [shares_in(given(context), labels) for context in contexts]
    shape = len(rows), max(map(len, rows), default=1)
    arms, weights = np.zeros(shape, np.int64), np.zeros(shape)
    for place, row in enumerate(rows):
        arms[place] = next(iter(row))
        arms[place, : len(row)], weights[place, : len(row)] = list(row), list(row.values())
    return TargetPolicy(getattr(given, "__name__", repr(given)), arms, weights, False)


def shares_in(choice: Any, labels: Labels) -> Mapping[int, float]:
    if not hasattr(choice, "items"):
        return {labels.position(plain(choice)): 1.0}
    shares = {
        labels.position(plain(arm)): number(f"the probability of {arm!r}", share, 0, 1)
        for arm, share in choice.items()
    }
    if abs(sum(shares.values()) - 1) > 1e-6:
        raise ValueError(f"a policy's probabilities must add up to 1, not {sum(shares.values()):g}")
    return {arm: share for arm, share in shares.items() if share}


WEIGHTED = ("ips", "snips", "dr")
METHODS = (*WEIGHTED, "revealed", "bounds")

_DEPTHS = (0, 1, 4, 16)  # How far below zero the doubly robust terms may go.
_NEGLIGIBLE = 0.001
_MOST_DEVIATIONS = 4


class PolicyEstimate(NamedTuple):
    """One estimate of a policy's value, with its interval."""

    estimate: float
    low: float
    high: float
    rounds: int
    """How many it rests on."""
    note: str = ""


class PolicyStudy:
    """One policy against one log."""

    def __init__(self, rounds: Rounds, policy: TargetPolicy, miss: float) -> None:
        self.rounds, self.policy, self.miss = rounds, policy, miss
        self.values = policy.of(rounds.seen)
        self.is_seen = ~np.isnan(self.values)
        used = np.unique(policy.arms) if policy.arms.size else [0]
        self.floor = float(rounds.floors[used].min())
        self.width = float(rounds.tops[used].max()) - self.floor

    @cached_property
    def has_chances(self) -> Bools:
        return np.asarray(~np.isnan(self.rounds.chances).all(1))

    @cached_property
    def unsupported(self) -> float:
        """The share of the policy's choices that had no chance of being observed."""
        missed = self.policy.mix(self.policy.of(self.rounds.chances) == 0)[self.has_chances]
        return float(missed.mean()) if len(missed) else 1.0

    @property
    def revealed(self) -> float:
        """The share of the policy's choices whose value the log shows."""
        return float(self.policy.mix(self.is_seen).mean()) if len(self.values) else 0.0

    @cached_property
    def weights(self) -> Floats:
        chances = self.policy.of(self.rounds.chances)
        is_used = self.is_seen & (chances > 0)
        return np.asarray(np.divide(1.0, chances, out=np.zeros(chances.shape), where=is_used))

    @cached_property
    def chances_fit(self) -> bool:
        """True chances give weights that average 1.

        They do not if an arm had no chance in some rounds, or if rounds or values went missing
        according to the arm that was drawn.
        """
        policy, rows = self.policy, self.has_chances
        chances, excess = policy.of(self.rounds.chances), policy.mix(self.weights)[rows] - 1
        variances = policy.mix(1 / np.where(chances == 0, 1.0, chances) - 1)[rows]
        variance = np.where(np.isnan(variances), excess**2, variances).sum()
        slack = _MOST_DEVIATIONS * math.sqrt(variance) + 2 * _NEGLIGIBLE * len(excess)
        return bool(abs(excess.sum()) <= slack)

    @property
    def _may_be_picked(self) -> bool:
        """Whether the rounds that show the policy's value may be unlike the rest."""
        rounds = self.rounds
        has_context = rounds.spec.setting.features or not self.policy.is_fixed
        return bool(has_context or rounds.is_steered or rounds.drifts)

    def usual_method(self) -> str:
        has_most = self.has_chances.sum() > len(self.values) / 2
        if has_most and self.unsupported <= _NEGLIGIBLE and self.chances_fit:
            return "dr"
        return "bounds" if self.rounds.bounds or self._may_be_picked else "revealed"

    def find(self, method: str) -> PolicyEstimate:
        if not len(self.values):
            return PolicyEstimate(
                math.nan, math.nan, math.nan, 0, "No decision has an outcome yet."
            )
        if method in WEIGHTED:
            return self._weighted(method)
        return self._revealed() if method == "revealed" else self._bounds()

    def _weighted(self, method: str) -> PolicyEstimate:
        rows, policy = self.has_chances, self.policy
        if not rows.any():
            note = 'The log has no probabilities; use the method "revealed" or "bounds".'
            return self._finding(math.nan, (0.0, 1.0), 0, note)
        chances, weights = policy.of(self.rounds.chances), self.weights
        is_used = weights > 0
        values = np.where(is_used, self.values, self.floor)
        scaled = self._scaled(values)
        guesses = self._guesses() if method == "dr" else np.zeros(1)

        # A guess is cut back by the chance of being observed, so that must be known either way.
        known = np.where(np.isnan(self.rounds.chances).any(1, keepdims=True), 0.0, chances)

        def bound(scaled: Floats, guesses: Floats) -> float:
            versions = []
            for depth in _DEPTHS if method == "dr" else (0,):
                guess = np.minimum(guesses, depth * known)
                versions.append((policy.mix(guess + weights * (scaled - guess))[rows], depth))
            return lower_bound(versions, self.miss / 2)

        ends = bound(scaled, guesses), 1 - bound(1 - scaled, 1 - guesses)
        count, weight = int(rows.sum()), policy.mix(weights)[rows].sum()
        never = policy.is_fixed and not is_used.any(0).all()
        if self.unsupported > _NEGLIGIBLE or never or not weight:
            note = "The log cannot answer: it never observed " + self._arms_not_in(is_used) + "."
            if self.unsupported > _NEGLIGIBLE:
                note = (
                    f"The log cannot answer: {self.unsupported:.1%} of this policy's choices had "
                    "no chance of being observed."
                )
            return self._finding(math.nan, ends, count, note)
        if not self.chances_fit:
            note = (
                f"The log cannot answer: it observed this policy's choices {weight / count:.2g} "
                "times as often as its probabilities imply. They may have had no chance in some "
                "rounds, or rounds may be missing according to the arm."
            )
            return self._finding(math.nan, self._proven()[2], len(rows), note)
        if method == "dr":
            mean = policy.mix(guesses + weights * (scaled - guesses))[rows].mean()
            estimate = self.floor + self.width * mean
        else:
            total = policy.mix(weights * values)[rows].sum()
            estimate = total / (weight if method == "snips" else count)
        left = len(rows) - count
        note = f"{left:,} rounds have no probability and are left out." if left else ""
        return self._finding(estimate, ends, count, note)

    def _guesses(self) -> Floats:
        """Each arm's mean over the earlier rounds, scaled."""
        policy = self.policy
        table = self.values if policy.is_fixed else self.rounds.seen
        is_seen = ~np.isnan(table)
        scaled = np.where(is_seen, self._scaled(table), 0.0)
        guesses = (0.5 + scaled.cumsum(0) - scaled) / (1 + is_seen.cumsum(0) - is_seen)
        return np.asarray(guesses if policy.is_fixed else policy.of(guesses))

    def _revealed(self) -> PolicyEstimate:
        policy, scaled = self.policy, self._scaled(self.values)
        if policy.is_fixed:
            columns = [column[seen] for column, seen in zip(scaled.T, self.is_seen.T)]
            shares = policy.shares[0]
        else:
            columns, shares = [policy.mix(scaled)[self.is_seen.all(1)]], np.ones(1)
        ends = shares @ [interval(each, each, self.miss / len(columns)) for each in columns]
        count = min(map(len, columns))
        if not count:
            note = f"The log cannot answer: it never observed {self._arms_not_in(self.is_seen)}."
            return self._finding(math.nan, ends, 0, note)
        estimate = self.floor + self.width * (shares @ [each.mean() for each in columns])
        note = "It takes the rounds that show this policy's value to be like the rest."
        note += " The values drift, so they may not be." if self.rounds.drifts else ""
        return self._finding(estimate, ends, count, note if count < len(scaled) else "")

    def _proven(self) -> tuple[float, float, tuple[float, float]]:
        """The least and the most that it earned on the logged rounds, and a scaled interval."""
        rounds, policy = self.rounds, self.policy
        if rounds.bounds:
            cells = [policy.of(each) for each in rounds.bounds]
        else:
            ends = (rounds.floors[policy.arms], rounds.tops[policy.arms])
            cells = [np.where(self.is_seen, self.values, end) for end in ends]
        least, most = (policy.mix(each) for each in cells)
        found = interval(self._scaled(least), self._scaled(most), self.miss)
        return least.mean(), most.mean(), found

    def _bounds(self) -> PolicyEstimate:
        low, high, found = self._proven()
        rounding = 1e-9 * self.width
        if high - low <= rounding:
            return self._finding(low, found, len(self.values))
        guess = self._revealed().estimate
        is_refuted = guess < low - rounding or guess > high + rounding
        if is_refuted or (self._may_be_picked and not math.isnan(guess)):
            is_mostly_noise = high - low <= self.width * (found[1] - found[0]) / 2
            guess = (low + high) / 2 if is_mostly_noise else math.nan
        note = f"On these very rounds it lies from {low:.4g} to {high:.4g}"
        note += "; the log cannot say more." if math.isnan(guess) else "."
        return self._finding(guess, found, len(self.values), note)

    def _scaled(self, values: Floats) -> Floats:
        return np.clip((values - self.floor) / (self.width or 1.0), 0.0, 1.0)

    def _finding(
        self, estimate: float, ends: Floats | tuple[float, float], rounds: int, note: str = ""
    ) -> PolicyEstimate:
        low, high = (self.floor + self.width * float(end) for end in ends)
        if not self.rounds.is_range_known:
            note += " The interval takes the log's lowest and highest values for the range."
            low, high = (low, high) if self.width else (-math.inf, math.inf)
        return PolicyEstimate(float(estimate), low, high, rounds, note.strip())

    def _arms_not_in(self, is_seen: Bools) -> str:
        if not self.policy.is_fixed:
            return "what this policy chooses"
        return listed(self.rounds.spec.labels.at(self.policy.arms[0][~is_seen.any(0)]))
