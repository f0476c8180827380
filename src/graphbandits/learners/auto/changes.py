"""Noticing that an arm's mean has jumped."""

import math
from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros

_SLACK = 0.25  # In standard deviations: the CUSUM test looks for shifts of twice this.
_CLIP = 3.0  # In standard deviations: one outlier raises no alarm.


class Changes(NamedTuple):
    rises: Floats
    falls: Floats
    odds: Floats
    """That the arm has improved while it was not being seen (Shiryaev 1963)."""

    def evidence(self, arm: int, surprise: float, unseen_risk: float, coins: bool) -> float:
        """The two-sided CUSUM statistic (Page 1954), as a log-likelihood ratio.

        Args:
            surprise: The error of the prediction, in standard deviations.
            unseen_risk: The prior odds of a change since the arm was last seen.
            coins: Losses take two values, so a rare win says far less than a normal law would.
        """
        odds = self.odds[arm] + unseen_risk
        fall = min(-surprise, _CLIP if coins else 20.0)
        self.odds[arm] = odds * math.exp(fall - 0.5) if odds > 1e-6 else 0.0
        surprise = min(max(surprise, -_CLIP), _CLIP)
        self.rises[arm] = max(0.0, self.rises[arm] + surprise - _SLACK)
        self.falls[arm] = max(0.0, self.falls[arm] - surprise - _SLACK)
        return float(2.0 * _SLACK * max(self.rises[arm], self.falls[arm]))


def new_changes(arms: int) -> Changes:
    return Changes(zeros(arms), zeros(arms), zeros(arms))
