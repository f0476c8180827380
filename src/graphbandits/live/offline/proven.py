"""The best arm where choices follow a context, so that the arms' own means cannot be compared."""

from collections.abc import Iterable

import numpy as np

from graphbandits.core.arrays import Bools
from graphbandits.live.domain import Domain
from graphbandits.live.entries import Entry
from graphbandits.live.offline.rounds import rounds_from
from graphbandits.problems.hidden import ValueProblem

_MOST_ROUNDS, _MOST_CELLS = 1_000, 2_000_000


def rounds_to_prove(domain: Domain) -> int:
    """How many of the latest decisions settle the best arm, or 0 if its mean does."""
    if not (domain.setting.features and isinstance(domain.problem, ValueProblem)):
        return 0
    return min(_MOST_ROUNDS, max(_MOST_CELLS // len(domain.labels), 1))


def proven_best(domain: Domain, entries: Iterable[Entry]) -> Bools:
    """Marks the arm that is sure to have earned the most, if any round has an outcome."""
    bounds, best = rounds_from(domain, entries).bounds, np.zeros(len(domain.labels), np.bool_)
    if bounds and len(bounds[0]):
        best[bounds[0].sum(0).argmax()] = True
    return best
