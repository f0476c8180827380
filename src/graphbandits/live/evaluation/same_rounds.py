"""`Agent.estimates` on a hidden value, where different actions may have met different rounds."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from graphbandits.live.estimates import half_width
from graphbandits.live.evaluation.rounds import rounds_from
from graphbandits.live.records import Record
from graphbandits.live.spec import AgentSpec

_MOST_ROUNDS, _MOST_CELLS = 1_000, 2_000_000


def on_the_same_rounds(
    table: pd.DataFrame, spec: AgentSpec, records: Callable[[int], Iterable[Record]]
) -> pd.DataFrame:
    """Every arm over the latest rounds, unless the rounds are all alike and `table` is fair.

    The estimate is then what the arm is sure to have earned. The interval reaches up to the most
    that it may have earned.
    """
    problem = spec.censored_problem
    assert problem
    last = min(_MOST_ROUNDS, max(_MOST_CELLS // len(spec.labels), 1))
    rounds = rounds_from(spec, records(last))
    has_cycles = problem.spec is not None and problem.spec.has_one_round_a_date
    differ = spec.setting.features or has_cycles or rounds.is_steered or rounds.drifts
    if not (differ and rounds.bounds and len(rounds.seen)):
        return table
    (least, most), count = rounds.bounds, len(rounds.seen)
    below, above = (
        half_width(
            np.sqrt(count * each.var(0) + (most.max(0) - least.min(0)) ** 2 / 4) / count, count
        )
        for each in (least, most)
    )
    sure = least.mean(0)
    table = table.assign(estimate=sure, low=sure - below, high=most.mean(0) + above)
    table["best"] = np.arange(len(sure)) == sure.argmax()
    table.attrs["rounds"] = count
    return table
