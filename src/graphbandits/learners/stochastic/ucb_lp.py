import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Ints, cell, cells, read_only, zeros
from graphbandits.core.edges import Edges
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.search import UNSEEN
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.tuning import covering_masses, remembered
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.stochastic.restarts import SquaringEpochs, new_epochs

_MOST_ARMS_SOLVED, _MOST_EDGES_SOLVED = 2500, 500_000  # These take a few seconds.


class QueuePlaces(NamedTuple):
    """The next arm in a `RoundRobin`, the end of those kept for the next pass, and its length."""

    next: Ints
    kept: Ints
    length: Ints


@dataclass(frozen=True)
class UCBLP(Learner):
    """UCB-LP (Buccapatnam, Eryilmaz and Shroff 2014): elimination that looks from the hubs.

    The shares z minimise Z = Σ z(i) while the arms that reveal each arm hold 1 or more. Phase
    r = 0, …, ⌊log₂(T/e)/2⌋ has Δ = 2^−r and n(r) = ⌈2 ln(T Δ²)/Δ²⌉, and k = n(r) − n(r − 1):

    1. If Z ≤ 2 Δ × the number of survivors, each arm that reveals a survivor is played ⌈z(i) k⌉
       times, even if it was dropped. Otherwise each survivor is played k times.
    2. With w(i) = √(ln(T Δ²)/(2 n(i))) for n(i) observations of mean m(i), an arm is dropped if
       m(i) − w(i) is above some survivor's m + w.

    The last survivor, or the best one after the last phase, is played to the end. Without a
    horizon it restarts with T = 2, 4, 16, 256, …, as in the paper; past one, with its square.
    For independent losses with fixed gaps, the paper proves regret O(Z ln T + K²).

    Within a phase the arms take turns. A departure: above 2,500 arms or 500,000 edges, a greedy
    dominating set stands for the linear program, except on ordered, complete and clique graphs.

    >>> import graphbandits as gb
    >>> env = gb.envs.Bernoulli([0.8, 0.1, 0.8], gb.graphs.ordered(3))
    >>> gb.trace(gb.UCBLP(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    1
    """

    needs = Needs(self_loops=True, graph="before", fixed_graph=True)

    def start(self, setting: Setting) -> "UCBLPState":
        arms, graph = setting.arms, setting.graph
        assert isinstance(graph, Graph)
        shares = covering_shares(graph)
        return UCBLPState(
            edges=graph.edges,
            shares=shares,
            total_share=round(float(shares.sum()), 7),
            restarts=new_epochs(setting.horizon),
            schedule=RoundRobin(zeros(arms, np.int64), zeros(arms), cells(QueuePlaces, np.int64)),
            alive=zeros(arms, np.bool_),
            hopes=zeros(arms),
            counts=zeros(arms),
            totals=zeros(arms),
            gap=cell(),
            sampled=cell(),
        )


@remembered
def covering_shares(graph: Graph) -> Floats:
    """`covering_masses`, read off the graph where that is plain, and greedy where it is large."""
    from graphbandits.graphs.measures.domination import Domination

    edges, known, seen = graph.edges, graph.known, graph.in_degrees > 0
    shares = np.zeros(len(graph))
    solvable = len(graph) <= _MOST_ARMS_SOLVED and graph.edge_count <= _MOST_EDGES_SOLVED
    if graph.most_revealed in (0, len(graph)):
        shares[graph.out_degrees.argmax()] = 1
    elif known and known.symmetric and graph.out_degrees[known.independent].sum() == len(graph):
        shares[known.independent] = 1  # They reveal each arm once, and no arm reveals two of them.
    elif solvable and (masses := covering_masses(graph)) is not None:
        shares = np.where(masses > 1e-9, masses, 0.0)
    else:
        shares[Domination(edges, seen).greedy_set()] = 1
    return read_only(shares)


class RoundRobin(NamedTuple):
    """Arms that take turns until each has had its plays."""

    arms: Ints
    plays: Floats
    at: QueuePlaces

    def clear(self) -> None:
        self.at.next[0] = self.at.kept[0] = self.at.length[0] = 0

    def is_empty(self) -> bool:
        return bool(self.at.length[0] == 0)

    def add(self, arm: int, plays: float) -> None:
        if plays > 0.0:
            self.arms[self.at.length[0]], self.plays[arm] = arm, plays
            self.at.length[0] += 1

    def take(self) -> int:
        at, arm = self.at, self.arms[self.at.next[0]]
        at.next[0] += 1
        self.plays[arm] -= 1.0
        if self.plays[arm] > 0.0:
            self.arms[at.kept[0]] = arm
            at.kept[0] += 1
        if at.next[0] == at.length[0]:
            at.length[0] = at.kept[0]
            at.next[0] = at.kept[0] = 0
        return int(arm)


class UCBLPState(NamedTuple):
    """A run of `UCBLP`."""

    edges: Edges
    shares: Floats
    total_share: float
    restarts: SquaringEpochs
    schedule: RoundRobin
    alive: Bools
    counts: Floats
    totals: Floats
    gap: Floats
    """Δ of the phase in hand."""
    sampled: Floats
    """n(r) of that phase."""
    hopes: Floats
    """Room for UCB1's indices, which decide while the rota's next arm is not available."""

    def choose(self, turn: Turn) -> int:
        if self.restarts.begins_epoch(turn.t):
            self.alive[:] = True
            self.counts[:] = 0.0
            self.totals[:] = 0.0
            self.gap[0], self.sampled[0] = 1.0, 0.0
            self.schedule.clear()
        while self.schedule.is_empty():
            if self.sampled[0] > 0.0:
                self.eliminate()
                self.gap[0] /= 2.0
            self.plan()
        if not turn.available.allows(self.schedule.arms[self.schedule.at.next[0]]):
            for arm in range(len(self.hopes)):
                count = self.counts[arm]
                bonus = math.sqrt(2.0 * math.log(turn.t) * count)
                self.hopes[arm] = (self.totals[arm] - bonus) / count if count else UNSEEN
            arm, ties = turn.available.lowest(self.hopes, turn.rng)
            turn.report(1.0 / ties)
            return arm
        turn.report(1.0)
        return self.schedule.take()

    def update(self, feedback: Feedback) -> None:
        for n in range(len(feedback.arms)):
            self.counts[feedback.arms[n]] += 1.0
            self.totals[feedback.arms[n]] += feedback.losses[n]

    def confidence(self) -> float:
        return math.log(self.restarts.horizon[0] * self.gap[0] * self.gap[0])

    def bound(self, arm: int, side: float) -> float:
        """m + w for a side of 1, and m − w for −1."""
        count = self.counts[arm]
        if count == 0.0:
            return side * math.inf
        return float(self.totals[arm] / count + side * math.sqrt(self.confidence() / (2.0 * count)))

    def eliminate(self) -> None:
        ceiling = math.inf
        for arm in range(len(self.alive)):
            if self.alive[arm]:
                ceiling = min(ceiling, self.bound(arm, 1.0))
        for arm in range(len(self.alive)):
            self.alive[arm] = self.alive[arm] and self.bound(arm, -1.0) <= ceiling

    def plan(self) -> None:
        survivors, best, best_mean = 0, -1, math.inf
        for arm in range(len(self.alive)):
            if self.alive[arm]:
                survivors += 1
                mean = self.totals[arm] / self.counts[arm] if self.counts[arm] else math.inf
                if best < 0 or mean < best_mean:
                    best, best_mean = arm, mean
        if survivors == 1 or self.confidence() < 1.0:
            self.schedule.add(best, math.inf)
            return
        gap = self.gap[0]
        more = np.ceil(2.0 * self.confidence() / (gap * gap)) - self.sampled[0]
        self.sampled[0] += more
        from_hubs = self.total_share <= 2.0 * survivors * gap
        for arm in range(len(self.alive)):
            if from_hubs and self.shares[arm] > 0.0 and self.reveals_a_survivor(arm):
                # The solver's rounding must not add a play.
                self.schedule.add(arm, np.ceil(self.shares[arm] * more * (1.0 - 1e-9)))
            elif not from_hubs and self.alive[arm]:
                self.schedule.add(arm, more)

    def reveals_a_survivor(self, arm: int) -> bool:
        for place in range(self.edges.out_start[arm], self.edges.out_stop[arm]):
            if self.alive[self.edges.targets[place]]:
                return True
        return False
