"""A test for a jump in a mean."""

from typing import NamedTuple

from graphbandits.core.arrays import Floats, zeros


class CusumParams(NamedTuple):
    """The constants of the test for jumps, in standard deviations."""

    slack: float = 0.25  # It looks for shifts of twice this. Smaller ones are left to the filters.
    clip: float = 3.0  # So one outlier, or one rare sale, raises no alarm.


class Cusum(NamedTuple):
    """A two-sided CUSUM test (Page 1954) for each arm. Each array has a column for either side."""

    statistics: Floats
    lengths: Floats
    """The observations since the statistic last stood at 0."""
    totals: Floats
    """The sum of their values."""
    params: CusumParams

    def evidence(self, arm: int, surprise: float, value: float) -> float:
        """A log-likelihood ratio. `surprise` is the value's error in standard deviations."""
        slack, clip = self.params.slack, self.params.clip
        surprise = min(max(surprise, -clip), clip)
        for side in range(2):
            statistic = max(self.statistics[arm, side] + surprise - slack, 0.0)
            goes_on = statistic > 0.0
            self.statistics[arm, side] = statistic
            self.lengths[arm, side] = goes_on * (self.lengths[arm, side] + 1.0)
            self.totals[arm, side] = goes_on * (self.totals[arm, side] + value)
            surprise = -surprise
        return self.height(arm)

    def height(self, arm: int) -> float:
        """The evidence as it stands."""
        return float(
            2.0 * self.params.slack * max(self.statistics[arm, 0], self.statistics[arm, 1])
        )

    def since_jump(self, arm: int) -> tuple[float, float]:
        """The mean and the number of the values since the likeliest time of a jump."""
        side = int(self.statistics[arm, 1] > self.statistics[arm, 0])
        return self.totals[arm, side] / max(self.lengths[arm, side], 1.0), self.lengths[arm, side]

    def clear(self, arm: int) -> None:
        for side in range(2):
            self.statistics[arm, side] = self.lengths[arm, side] = self.totals[arm, side] = 0.0


def new_cusum(arms: int, params: CusumParams) -> Cusum:
    return Cusum(zeros((arms, 2)), zeros((arms, 2)), zeros((arms, 2)), params)
