"""The estimators. Each makes one term of a round, since a round's observations hang together."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats
from graphbandits.core.validate import listed
from graphbandits.live.offline.intervals import interval, lower_bound
from graphbandits.live.offline.policies import Policy
from graphbandits.live.offline.rounds import Rounds

WEIGHTED = ("ips", "snips", "dr")
METHODS = (*WEIGHTED, "revealed", "bounds")

_DEPTHS = (0, 1, 4, 16)  # How far below zero the doubly robust terms may go.
_NEGLIGIBLE = 0.001


class Finding(NamedTuple):
    estimate: float
    low: float
    high: float
    rounds: int
    """How many it rests on."""
    note: str = ""


class Study:
    """One policy against one log."""

    def __init__(self, rounds: Rounds, policy: Policy, miss: float) -> None:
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

    def usual_method(self) -> str:
        if self.has_chances.sum() > len(self.values) / 2 and self.unsupported <= _NEGLIGIBLE:
            return "dr"
        has_context = self.rounds.domain.setting.features or not self.policy.is_fixed
        return "bounds" if has_context or self.rounds.bounds else "revealed"

    def find(self, method: str) -> Finding:
        if not len(self.values):
            return Finding(math.nan, math.nan, math.nan, 0, "No decision has an outcome yet.")
        if method in WEIGHTED:
            return self._weighted(method)
        return self._revealed() if method == "revealed" else self._bounds()

    def _weighted(self, method: str) -> Finding:
        rows, policy = self.has_chances, self.policy
        if not rows.any():
            note = 'The log has no probabilities; use the method "revealed" or "bounds".'
            return self._finding(math.nan, (0.0, 1.0), 0, note)
        chances = policy.of(self.rounds.chances)
        is_used = self.is_seen & (chances > 0)
        weights = np.divide(1.0, chances, out=np.zeros(chances.shape), where=is_used)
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

    def _revealed(self) -> Finding:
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
        return self._finding(estimate, ends, count, note if count < len(scaled) else "")

    def _bounds(self) -> Finding:
        rounds, policy = self.rounds, self.policy
        if rounds.bounds:
            cells = [policy.of(each) for each in rounds.bounds]
        else:
            ends = (rounds.floors[policy.arms], rounds.tops[policy.arms])
            cells = [np.where(self.is_seen, self.values, end) for end in ends]
        least, most = (policy.mix(each) for each in cells)
        found = interval(self._scaled(least), self._scaled(most), self.miss)
        low, high = least.mean(), most.mean()
        if high - low <= 1e-9 * self.width:
            return self._finding(low, found, len(least))
        guess = float(np.clip(self._revealed().estimate, low, high))
        note = f"On these very rounds it lies from {low:.4g} to {high:.4g}"
        note += "; the log cannot say more." if math.isnan(guess) else "."
        return self._finding(guess, found, len(least), note)

    def _scaled(self, values: Floats) -> Floats:
        return np.clip((values - self.floor) / (self.width or 1.0), 0.0, 1.0)

    def _finding(
        self, estimate: float, ends: Floats | tuple[float, float], rounds: int, note: str = ""
    ) -> Finding:
        low, high = (self.floor + self.width * float(end) for end in ends)
        if not self.rounds.is_range_known:
            note += " The interval takes the log's lowest and highest values for the range."
            low, high = (low, high) if self.width else (-math.inf, math.inf)
        return Finding(float(estimate), low, high, rounds, note.strip())

    def _arms_not_in(self, is_seen: Bools) -> str:
        if not self.policy.is_fixed:
            return "what this policy chooses"
        return listed(self.rounds.domain.labels.at(self.policy.arms[0][~is_seen.any(0)]))
