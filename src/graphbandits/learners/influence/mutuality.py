"""Whether influence goes both ways. Only then is a node that reacts often worth playing."""

import math
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Indices, zeros
from graphbandits.core.rng import Rng

_BACK, _AGAIN = range(2)
_MOST_PLAYS = 20  # So that one node's edges do not speak for the network.
_SHARE = 0.75  # Of the edges that must go both ways.


class Mutuality(NamedTuple):
    """If so, a node reaches one that reached it as often as it reaches the same node again."""

    witnesses: Indices
    """For each node: one that reached it, and one that it last reached. −1 if there is none."""
    trials: Floats
    successes: Floats

    def add(self, node: int, plays: float, reached: Indices, rng: Rng) -> None:
        if plays > _MOST_PLAYS:
            return
        for test in (_BACK, _AGAIN):
            witness = self.witnesses[test, node]
            if witness >= 0 and witness != node:
                self.trials[test] += 1.0
                for other in reached:
                    self.successes[test] += other == witness
        # Each witness serves once, since a second trial of one edge would be no new evidence.
        self.witnesses[_BACK, node] = -1
        self.witnesses[_AGAIN, node] = reached[rng.below(len(reached))] if len(reached) else -1
        if plays == 1:
            for other in reached:
                self.witnesses[_BACK, other] = node

    def holds(self) -> bool:
        again = (self.successes[_AGAIN] + 0.5) / (self.trials[_AGAIN] + 1.0)
        expected = _SHARE * again * self.trials[_BACK]
        back = self.successes[_BACK]
        return bool(back >= 2 and back >= expected - math.sqrt(expected * (1.0 - _SHARE * again)))


def new_mutuality(nodes: int) -> Mutuality:
    return Mutuality(np.full((2, nodes), -1, np.int32), zeros(2), zeros(2))
