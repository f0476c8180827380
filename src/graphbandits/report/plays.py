"""What was played over time, as a frame and as a heat map."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.report.labels import action_text
from graphbandits.report.sections import HeatMap
from graphbandits.theory.words import counted

if TYPE_CHECKING:
    from pandas import DataFrame


class Plays(NamedTuple):
    """Each learner's share of plays, by group of arms and period."""

    ends: Ints
    """The last round of each period."""
    arms: list[Any]
    """For each row, an arm's label or the name of a group."""
    sizes: Ints
    shares: dict[str, Floats]
    """For each learner, row and period: the share of the rounds in which it was played."""
    runs: int
    noun: str
    grouping: str
    """How the rows were chosen, as a sentence or nothing."""

    @property
    def starts(self) -> Ints:
        return np.append(1, self.ends[:-1] + 1)

    def frame(self) -> "DataFrame":
        from pandas import DataFrame, Series

        shares = np.array(list(self.shares.values())).transpose(0, 2, 1)
        learner, period, row = np.indices(shares.shape).reshape(3, -1)
        return DataFrame(
            {
                "learner": Series(list(self.shares)).array[learner],
                "first_round": self.starts[period],
                "last_round": self.ends[period],
                "arm": Series(self.arms, dtype=object).array[row],
                "arms": self.sizes[row],
                "share": shares.ravel(),
            }
        )

    def heat_map(self, remark: str = "") -> HeatMap:
        periods = [span(f"{first:,}", f"{last:,}") for first, last in zip(self.starts, self.ends)]
        note = f"From {counted(self.runs, 'run')} of each learner. {self.grouping} {remark}"
        if np.isnan(list(self.shares.values())).any():
            note += " Blank periods were not reached in the time that a report allows."
        return HeatMap(
            "What was played",
            self.shares,
            list(map(action_text, self.arms)),
            periods,
            "Round",
            self.noun.capitalize(),
            "Share of rounds",
            note.strip(),
            shares=True,
            column_marks=("1", f"{self.ends[-1]:,}"),
        )


def span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"
