"""The class of a finite partial-monitoring game."""

import itertools
from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats
from graphbandits.core.validation import number_array, require_few, whole_number

MOST_ACTIONS = 64
MOST_OUTCOMES = 1024
_TOLERANCE = 1e-8
_RATES = {"trivial": "0", "easy": "√T", "hard": "T^(2/3)", "hopeless": "T"}


class GameClass(NamedTuple):
    """A game's class, and the actions that decide it."""

    kind: Literal["trivial", "easy", "hard", "hopeless"]
    useful: tuple[int, ...]
    """The actions that are best for a full-dimensional set of outcome distributions."""
    neighbours: tuple[tuple[int, int], ...]
    """The pairs of those whose sets share a face."""
    at_fault: tuple[int, int] | None = None
    """Neighbours that cannot be compared: at all if hopeless, or without other actions if hard."""

    @property
    def rate(self) -> str:
        """The order of the minimax regret."""
        return _RATES[self.kind]


def classify_game(losses: Any, signals: Any) -> GameClass:
    """Classify the game where action a and outcome y cost `losses[a][y]` and show `signals[a][y]`.

    The classes are those of Bartók, Foster, Pál, Rakhlin and Szepesvári (2014). Neighbours can be
    compared with a set of actions if their difference in loss is a sum of functions of those
    actions' signals. The game is trivial if it has no neighbours. It is easy if each pair can be
    compared with the actions that are best on its shared face, hard if that takes other actions,
    and otherwise hopeless. Signals may be any hashable values. A difference below 10^−8 of the
    losses' range counts as none.

    >>> classify_game([[1, 0], [0, 1]], [["rotten", "good"], ["unseen", "unseen"]]).kind
    'easy'
    """
    table = number_array("losses", losses, 2)
    whole_number("the number of actions", table.shape[0], most=MOST_ACTIONS)
    whole_number("the number of outcomes", table.shape[1], most=MOST_OUTCOMES)
    indicators = _indicators(signals, table.shape)
    table = table - table.min(axis=0)  # Regret is the same, and the tolerance means more.
    table /= table.max() or 1
    useful = [a for a in range(len(table)) if _face_between(table, a, a) is not None]
    faces = {
        (a, b): best
        for a, b in itertools.combinations(useful, 2)
        if abs(table[a] - table[b]).max() > _TOLERANCE
        and (best := _face_between(table, a, b)) is not None
    }
    found = tuple(useful), tuple(faces)
    everything = _basis(indicators)
    for a, b in faces:
        if not _spans(everything, table[a] - table[b]):
            return GameClass("hopeless", *found, (a, b))
    for (a, b), best in faces.items():
        if not _spans(_basis(list(itertools.compress(indicators, best))), table[a] - table[b]):
            return GameClass("hard", *found, (a, b))
    return GameClass("easy" if faces else "trivial", *found)


def _indicators(signals: Any, shape: tuple[int, ...]) -> list[Bools]:
    """For each action, a row for each of its signals that marks the outcomes which give it."""
    require_few("signals", signals, MOST_ACTIONS * MOST_OUTCOMES)
    try:
        rows = [list(row) for row in (signals.to_numpy() if hasattr(signals, "loc") else signals)]
    except TypeError:
        rows = []
    if [len(row) for row in rows] != [shape[1]] * shape[0]:
        raise ValueError(f"signals must be {shape[0]}×{shape[1]}, as the losses are")
    indicators = []
    for row in rows:
        if not all(isinstance(signal, Hashable) and signal == signal for signal in row):
            raise ValueError("each signal must be hashable and not NaN; None can mean no signal")
        numbers = {signal: number for number, signal in enumerate(dict.fromkeys(row))}
        indicators.append(np.equal.outer(range(len(numbers)), [numbers[signal] for signal in row]))
    return indicators


def _face_between(table: Floats, a: int, b: int) -> Bools | None:
    """The actions that are best wherever a and b both are, if that set is as large as it can be.

    On the plane where a and b tie, so does each action whose excess over a is a multiple of b's.
    The set fills the plane if some point inside the simplex makes every other action worse.
    """
    from scipy.optimize import linprog

    excess, outcomes = table - table[a], table.shape[1]
    normal = excess[b] / (np.linalg.norm(excess[b]) or 1)
    along_plane = excess - np.outer(excess @ normal, normal)
    sizes = abs(along_plane).max(axis=1)
    tied = sizes <= _TOLERANCE
    others = along_plane[~tied] / sizes[~tied, np.newaxis]
    # The point is x + m for x ≥ 0, and the margin m is the last variable.
    solution = linprog(
        np.append(np.zeros(outcomes), -1),
        A_ub=np.column_stack([-others, 1 - others.sum(axis=1)]),
        b_ub=np.zeros(len(others)),
        A_eq=[[*np.ones(outcomes), outcomes], [*normal, normal.sum()]],
        b_eq=[1, 0],
    )
    return tied if solution.success and -(solution.fun or 0) > _TOLERANCE else None


def _basis(indicators: list[Bools]) -> Floats:
    from scipy.linalg import orth

    gram = sum(rows.T.astype(np.float64) @ rows for rows in indicators)
    return np.asarray(orth(np.asarray(gram), rcond=1e-10))


def _spans(basis: Floats, vector: Floats) -> bool:
    return bool(abs(vector - basis @ (vector @ basis)).max() <= _TOLERANCE)
