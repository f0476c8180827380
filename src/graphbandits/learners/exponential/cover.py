"""Where to explore on a graph that is shown before acting."""

import math
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits._jit.compile import large_kernel
from graphbandits.core.arrays import Bools, Floats, Ints, Words, zeros
from graphbandits.core.edges import Edges
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.tuning import fractional_dominating_set
from graphbandits.graphs.varying import GraphSequence
from graphbandits.learners.base import Setting

_TOLERANCE = 1e-9
_GOLDEN = (math.sqrt(5) - 1) / 2


class Simplex(NamedTuple):
    """It solves the dual, which starts feasible: the most Σ y with Σ y ≤ 1 over what each reveals.

    The prices of those constraints are then the least masses that dominate.
    """

    tableau: Floats
    row_arms: Ints
    column_arms: Ints
    """The arm whose slack each row or column holds, or −1 where it holds a y."""
    masses: Floats

    def solve(self, graph: Edges) -> float:
        """Set `masses` to a distribution s, and return v = min_i Σ_{j → i} s(j)."""
        self._load(graph)
        arms = len(self.masses)
        for _ in range(50 * arms):
            column = self._entering()
            row = self._leaving(column) if column >= 0 else -1
            if row < 0:
                break
            self._pivot(row, column)
        self.masses[:] = 0.0
        for column in range(arms):
            if self.column_arms[column] >= 0 and self.tableau[arms, column] > _TOLERANCE:
                self.masses[self.column_arms[column]] = self.tableau[arms, column]
        # v is read off the masses, so that it is right whatever rounding did to the tableau.
        total, least = max(self.masses.sum(), _TOLERANCE), math.inf
        for arm in range(arms):
            self.masses[arm] /= total
        for arm in range(arms):
            seen = 0.0
            for place in range(graph.in_start[arm], graph.in_stop[arm]):
                seen += self.masses[graph.sources[place]]
            least = min(least, seen)
        return least

    def _load(self, graph: Edges) -> None:
        arms = len(self.masses)
        self.tableau[:] = 0.0
        for arm in range(arms):
            for place in range(graph.out_start[arm], graph.out_stop[arm]):
                self.tableau[arm, graph.targets[place]] = 1.0
            # Limits that differ a little keep ties from making the pivots cycle.
            self.tableau[arm, arms] = 1.0 + 1e-7 * (arm * _GOLDEN % 1.0)
            self.tableau[arms, arm] = -1.0
            self.row_arms[arm], self.column_arms[arm] = arm, -1

    def _entering(self) -> int:
        arms, best, steepest = len(self.masses), -1, -_TOLERANCE
        for column in range(arms):
            if self.tableau[arms, column] < steepest:
                best, steepest = column, self.tableau[arms, column]
        return best

    def _leaving(self, column: int) -> int:
        arms, best, tightest = len(self.masses), -1, math.inf
        for row in range(arms):
            entry = self.tableau[row, column]
            if entry > _TOLERANCE and self.tableau[row, arms] < tightest * entry:
                best, tightest = row, self.tableau[row, arms] / entry
        return best

    def _pivot(self, row: int, column: int) -> None:
        pivots, scale = self.tableau[row], 1.0 / self.tableau[row, column]
        pivots[column] = 1.0
        for place in range(len(pivots)):
            pivots[place] *= scale
        for other in range(len(pivots)):
            entries = self.tableau[other]
            factor = entries[column]
            if other != row and factor != 0.0:
                entries[column] = 0.0
                for place in range(len(pivots)):
                    entries[place] -= factor * pivots[place]
        self.row_arms[row], self.column_arms[column] = self.column_arms[column], self.row_arms[row]


def new_simplex(arms: int) -> Simplex:
    tableau = zeros((arms + 1, arms + 1))
    return Simplex(tableau, zeros(arms, np.int64), zeros(arms, np.int64), zeros(arms))


Kind = Literal["greedy", "loopless", "fractional"]
"""A greedy set that reveals every arm, or those without a self-loop; or the best distribution."""

_MOST_ARMS_PIVOTED = 100  # The simplex method takes about K³ steps for each new graph.
_MOST_REMEMBERED = 64
_SIZES: WeakKeyDictionary[FeedbackGraph, dict[Kind, list[float]]] = WeakKeyDictionary()


class Cover(NamedTuple):
    """For some recent graphs, a distribution that reveals each arm with probability 1/size."""

    masses: Floats
    sizes: Floats
    """0 for a row that is not yet in use."""
    fingerprints: Words
    next_row: Ints
    fixed: bool
    loopless_only: bool
    unseen: Bools
    gains: Ints
    simplex: Simplex
    """Of no arms, where the greedy set is to be used."""

    def find(self, graph: Edges) -> int:
        """This graph's row in `masses` and `sizes`."""
        if self.fixed and self.sizes[0] > 0.0:
            return 0
        row = self.next_row[0]
        _fingerprint(graph, self.fingerprints)
        for known in range(len(self.sizes)):
            if self.sizes[known] > 0.0 and self.fingerprints[known] == self.fingerprints[-1]:
                return known
        # Row 0 is kept, since it may hold a solution that could not be found from here.
        self.next_row[0] = row + 1 if row + 1 < len(self.sizes) else 1
        self.fingerprints[row] = self.fingerprints[-1]
        masses = self.masses[row]
        self.sizes[row] = _greedy(graph, self.loopless_only, self.unseen, self.gains, masses)
        if len(self.simplex.masses):
            least = self.simplex.solve(graph)
            if least * self.sizes[row] > 1.0 + 1e-9:
                self.sizes[row] = 1.0 / least
                for arm in range(len(masses)):
                    masses[arm] = self.simplex.masses[arm]
        return int(row)


def new_cover(setting: Setting, kind: Kind) -> Cover:
    graph, arms = setting.graph, setting.arms
    distinct = len(set(graph.graphs)) if isinstance(graph, GraphSequence) else 2
    rows = max(2, min(distinct, _MOST_REMEMBERED))
    cover = Cover(
        masses=zeros((rows, arms)),
        sizes=zeros(rows),
        fingerprints=zeros(rows + 1, np.uint64),  # The last is that of the graph in hand.
        next_row=zeros(1, np.int64),
        fixed=isinstance(graph, Graph) and not setting.live,
        loopless_only=kind == "loopless",
        unseen=zeros(arms, np.bool_),
        gains=zeros(arms, np.int64),
        simplex=new_simplex(arms if kind == "fractional" and arms <= _MOST_ARMS_PIVOTED else 0),
    )
    if kind == "fractional" and isinstance(graph, Graph):
        best = fractional_dominating_set(graph)
        if best is not None:
            Call(_fingerprint_step, graph.edges, cover.fingerprints[:1])()
            cover.masses[0], cover.sizes[0], cover.next_row[0] = best / best.sum(), best.sum(), 1
    return cover


def cover_sizes(graph: FeedbackGraph, kind: Kind) -> list[float]:
    """The size for each of a graph's rounds, or nothing if those are not known in advance."""
    remembered = _SIZES.setdefault(graph, {})  # Every run of a comparison asks again.
    if kind not in remembered:
        if isinstance(graph, Graph):
            cover = new_cover(Setting(graph), kind)
            Call(_find, cover, graph.edges)()
            remembered[kind] = [float(cover.sizes[0])]
        else:
            rounds = graph.graphs if isinstance(graph, GraphSequence) else ()
            remembered[kind] = [cover_sizes(each, kind)[0] for each in rounds]
    return remembered[kind]


def _fingerprint_step(graph: Edges, out: Words) -> int:
    _fingerprint(graph, out)
    return DONE


def _find(cover: Cover, graph: Edges) -> int:
    cover.find(graph)
    return DONE


@large_kernel
def _fingerprint(graph: Edges, out: Words) -> None:
    """Write a 64-bit hash of the edges last in `out`."""
    word = np.uint64(0)
    for arm in range(len(graph.loops)):
        for place in range(graph.out_start[arm], graph.out_stop[arm]):
            edge = (np.uint64(arm + 1) << np.uint64(32)) | np.uint64(graph.targets[place])
            word = (word ^ edge) * np.uint64(0x9E3779B97F4A7C15)
            word ^= word >> np.uint64(29)
    out[len(out) - 1] = word


@large_kernel
def _greedy(graph: Edges, loopless_only: bool, unseen: Bools, gains: Ints, masses: Floats) -> int:
    """Keep taking the first of the arms that reveal most of those unseen. Returns how many."""
    arms, size = len(masses), 0
    masses[:] = 0.0
    gains[:] = 0
    for arm in range(arms):
        unseen[arm] = not (loopless_only and graph.loops[arm])
        if unseen[arm]:
            _credit(graph, arm, gains, 1)
    most = _largest(gains)
    while most > 0:
        for arm in range(arms):  # Gains only fall, so one pass takes all that tie for the most.
            if gains[arm] == most:
                masses[arm], size = 1.0, size + 1
                for revealed in graph.targets[graph.out_start[arm] : graph.out_stop[arm]]:
                    if unseen[revealed]:
                        unseen[revealed] = False
                        _credit(graph, revealed, gains, -1)
        most = _largest(gains)
    for arm in range(arms):
        masses[arm] = masses[arm] / size if size else 1.0 / arms
    return max(size, 1)


@large_kernel
def _largest(gains: Ints) -> int:
    most = 0
    for gain in gains:  # Numba's own `max` allocates.
        most = max(most, gain)
    return most


@large_kernel
def _credit(graph: Edges, arm: int, gains: Ints, change: int) -> None:
    for place in range(graph.in_start[arm], graph.in_stop[arm]):
        gains[graph.sources[place]] += change
