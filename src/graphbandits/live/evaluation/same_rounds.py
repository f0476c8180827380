"""`Agent.estimates` on a hidden value, where different actions may have met different rounds."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from graphbandits.core.arrays import Floats
from graphbandits.live.estimates import half_width
from graphbandits.live.evaluation.rounds import rounds_from
from graphbandits.live.records import Outcome, Record
from graphbandits.live.spec import AgentSpec

_MOST_ROUNDS, _MOST_CELLS = 1_000, 2_000_000
_LAGS = (1, 5, 6, 7, 12, 24)


def _follow_time(amounts: Floats) -> bool:
    """Whether the amounts played are clearly correlated with those a step or a cycle before."""
    if len(amounts) < 2:
        return False
    moves = amounts - amounts.mean()
    limit = min(3.0 / len(moves) ** 0.5, 0.5) * float(moves @ moves)
    return any(moves[lag:] @ moves[:-lag] > limit for lag in _LAGS)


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
    outcomes = [record for record in records(last) if isinstance(record, Outcome)]
    rounds = rounds_from(spec, outcomes)
    is_periodic = problem.spec is not None and problem.spec.has_one_round_a_date
    has_cycles = is_periodic and _follow_time(np.array([each.hidden[0] for each in outcomes]))
    differ = spec.setting.features or has_cycles or rounds.is_steered or rounds.drifts
    if not (differ and rounds.bounds and len(rounds.seen)):
        return table
    (least, most), count = rounds.bounds, len(rounds.seen)
    # As in `estimates_table`, one more value is imagined, so that equal ones do not look certain.
    imagined = (rounds.tops - rounds.floors) ** 2 / 4
    below, above = (
        half_width(np.sqrt(count * each.var(0) + imagined) / count, count) for each in (least, most)
    )
    sure = least.mean(0)
    table = table.assign(estimate=sure, low=sure - below, high=most.mean(0) + above)
    table["best"] = np.arange(len(sure)) == sure.argmax()
    table.attrs["rounds"] = count
    return table
