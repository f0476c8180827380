"""A local search for large acyclic subgraphs (Galinier, Lemamou and Bouzidi 2013).

The set is kept in an order in which every edge points forward. An arm enters just behind all that
point to it, or just ahead of all that it points to, and evicts those that are then on the wrong
side. Moves that shrink the set grow rarer over time, as in simulated annealing.
"""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.core.arrays import Bools, Floats, Ints, cell
from graphbandits.core.rng import Rng, new_rng
from graphbandits.graphs.measures.clock import MORE, SLICE, Clock, Search
from graphbandits.graphs.measures.links import Links, Matrix, links_of

_CHANCES_OF_SHRINKING = np.geomspace(0.05, 0.0001, 10)
_SWEEPS = 20  # Before the keys are spread out again, well ahead of their running out of digits.


class Orderer:
    def __init__(self, matrix: Matrix, transposed: Matrix, independent: Bools) -> None:
        keys = np.where(independent, np.random.default_rng(0).random(len(independent)), np.nan)
        self._state = _Ordering(
            links_of(matrix), links_of(transposed), keys, cell(), np.zeros(1, np.int64), new_rng(0)
        )
        self._search = Search(_insert, self._state, arms=len(keys))

    def anneal(self, clock: Clock) -> Bools:
        keys = self._state.keys
        for done, chance in enumerate(_CHANCES_OF_SHRINKING):
            self._state.chance[0] = chance
            stage = clock.share(1 / (len(_CHANCES_OF_SHRINKING) - done))
            while stage.left and stage.run(self._search):
                inside = np.argsort(keys)[: np.count_nonzero(~np.isnan(keys))]
                keys[inside] = np.arange(1, len(inside) + 1) / (len(inside) + 1)
        return np.asarray(~np.isnan(keys))


class _Ordering(NamedTuple):
    targets: Links
    sources: Links
    keys: Floats
    """Places in the order, between 0 and 1. An arm outside has NaN, which compares as false."""
    chance: Floats
    visits: Ints
    rng: Rng


def _insert(state: _Ordering) -> int:
    keys, work = state.keys, 0
    while work < SLICE:
        state.visits[0] += 1
        if state.visits[0] % (_SWEEPS * len(keys)) == 0:
            return DONE
        arm = state.visits[0] % len(keys)
        work += 1
        if keys[arm] >= 0.0:
            continue
        sign, behind, ahead, low, high = 1.0, state.sources, state.targets, 0.0, 1.0
        if state.rng.uniform() < 0.5:
            sign, behind, ahead, low, high = -1.0, state.targets, state.sources, -1.0, 0.0
        for place in range(behind.ends[arm], behind.ends[arm + 1]):
            work += 1
            if sign * keys[behind.others[place]] > low:
                low = sign * keys[behind.others[place]]
        evicted = 0
        for place in range(ahead.ends[arm], ahead.ends[arm + 1]):
            work += 1
            key = sign * keys[ahead.others[place]]
            if key <= low:
                evicted += 1
            elif key < high:
                high = key
        key = low + (high - low) * state.rng.uniform()
        if low < key < high and (
            evicted < 2 or state.rng.uniform() < state.chance[0] ** (evicted - 1.0)
        ):
            for place in range(ahead.ends[arm], ahead.ends[arm + 1]):
                if sign * keys[ahead.others[place]] <= low:
                    keys[ahead.others[place]] = np.nan
            keys[arm] = sign * key
    return MORE
