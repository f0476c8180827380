"""A policy to evaluate: an arm, a probability for each arm, or a function of the context."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.validate import number
from graphbandits.graphs.arms import Labels, plain
from graphbandits.live.offline.rounds import Rounds


class Policy(NamedTuple):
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


def policies_for(given: Any, rounds: Rounds) -> list[Policy]:
    """None stands for each arm in turn, and a list for several policies."""
    labels = rounds.domain.labels
    given = labels.all if given is None else given if isinstance(given, list) else [given]
    return [_policy(each, labels, rounds.contexts) for each in given]


def _policy(given: Any, labels: Labels, contexts: list[Any]) -> Policy:
    if not callable(given):
        shares = shares_in(given, labels)
        name = repr(dict(given.items())) if hasattr(given, "items") else plain(given)
        return Policy(name, np.array([list(shares)]), np.array([list(shares.values())]), True)
    rows = [shares_in(given(context), labels) for context in contexts]
    shape = len(rows), max(map(len, rows), default=1)
    arms, weights = np.zeros(shape, np.int64), np.zeros(shape)
    for place, row in enumerate(rows):
        arms[place] = next(iter(row))
        arms[place, : len(row)], weights[place, : len(row)] = list(row), list(row.values())
    return Policy(getattr(given, "__name__", repr(given)), arms, weights, False)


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
