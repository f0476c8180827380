"""ComBand, with its exponential weights over all routes and the routes that it explores on."""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, Indices, Ints, read_only, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.rng import Rng
from graphbandits.core.validation import one_of, positive_number, whole_number
from graphbandits.graphs.routes.roads import Junctions, count_routes
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.problems.route import Route


class Walk(NamedTuple):
    """A distribution over routes, as a random walk from the source to the sink."""

    junctions: Junctions
    basis: Ints
    """Roads whose use settles a route: all but the first out of each node after the source."""
    turns: Floats
    """The chance of each road, from its tail."""
    logs: Floats
    reach: Floats
    """Entry (a, b) is the chance of passing b, from a."""

    @not_inlined
    def push(self, losses: Floats, rate: float) -> None:
        """Give each route a chance in proportion to exp(−rate × its loss)."""
        starts, heads, turns = self.junctions.starts, self.junctions.heads, self.turns
        for node in range(len(self.logs) - 2, -1, -1):
            top, total = -math.inf, 0.0
            for road in range(starts[node], starts[node + 1]):
                turns[road] = self.logs[heads[road]] - rate * losses[road]
                top = max(top, turns[road])
            for road in range(starts[node], starts[node + 1]):
                turns[road] = math.exp(turns[road] - top)
                total += turns[road]
            for road in range(starts[node], starts[node + 1]):
                turns[road] /= total
            self.logs[node] = top + math.log(total)

    def draw(self, turns: Floats, rng: Rng, parts: Indices) -> None:
        starts, count, node = self.junctions.starts, 0, 0
        while node != len(self.logs) - 1:
            road = starts[node]
            left = rng.uniform() - turns[road]
            while left >= 0.0 and road + 1 < starts[node + 1]:
                road += 1
                left -= turns[road]
            parts[count] = road
            count, node = count + 1, self.junctions.heads[road]
        if count < len(parts):
            parts[count] = -1

    @not_inlined
    def moments(self, out: Floats) -> None:
        """The chance that a route uses both of two roads of the basis, into the lower triangle."""
        roads, reach, nodes = self.junctions, self.reach, len(self.logs)
        for node in range(nodes - 1, -1, -1):
            row = reach[node]
            for later in range(node, nodes):
                row[later] = 0.0
            row[node] = 1.0
            for road in range(roads.starts[node], roads.starts[node + 1]):
                chance, onward = self.turns[road], reach[roads.heads[road]]
                for later in range(roads.heads[road], nodes):
                    row[later] += chance * onward[later]
        for column, first in enumerate(self.basis):
            out[column, column] = used = reach[0, roads.tails[first]] * self.turns[first]
            onward = reach[roads.heads[first]]
            for place in range(column + 1, len(self.basis)):
                second = self.basis[place]
                out[place, column] = used * onward[roads.tails[second]] * self.turns[second]


def basis_of(junctions: Junctions) -> Ints:
    """It has as many roads as the routes span dimensions: roads − nodes + 2."""
    return read_only(np.delete(np.arange(len(junctions.heads)), junctions.starts[1:-2]))


def new_walk(junctions: Junctions) -> Walk:
    nodes, roads = len(junctions.starts) - 1, len(junctions.heads)
    return Walk(junctions, basis_of(junctions), zeros(roads), zeros(nodes), zeros((nodes, nodes)))


_GAIN = 1.01  # A swap must multiply the determinant by more, so every coefficient ends within it.


class Exploration(NamedTuple):
    """The routes to explore on, and their second moments."""

    routes: Indices
    """A row for each route of the spanner, or none for uniform exploration."""
    turns: Floats
    """The chance of each turn under uniform exploration."""
    moments: Floats
    """M, the mean of v vᵀ over the routes v explored, on the roads of the basis."""
    bound: float
    """No route has a larger vᵀ M⁻¹ v."""


@functools.lru_cache(maxsize=2)
def exploration_for(problem: Route, uniform: bool) -> Exploration:
    walk, search = new_walk(problem.junctions), _RouteSearch(problem)
    size = len(walk.basis)
    if uniform:
        routes, lower = np.zeros((0, problem.parts), np.int32), np.zeros((size, size))
        Call(_uniform_moments, walk, np.zeros(len(problem.roads)), lower)()
        moments = lower + np.tril(lower, -1).T
        eigenvalues, axes = np.linalg.eigh(moments)
        if eigenvalues[0] < 1e-12 * eigenvalues[-1]:
            raise ValueError(
                "uniform exploration all but never takes some of these roads; use 'spanner'"
            )
        whitening = (axes / np.sqrt(eigenvalues)).T
    else:
        routes, inverse = _spanner(search)
        vectors = np.array([search.vector(route) for route in routes])
        moments, whitening = vectors.T @ vectors / size, np.sqrt(size) * inverse
    # With M⁻¹ = WᵀW, bound each entry of Wv, or else each entry of M⁻¹v.
    by_entry = sum((row @ search.furthest(row)[1]) ** 2 for row in whitening)
    by_road = np.array([row @ search.highest(row)[1] for row in whitening.T @ whitening])
    bound = float(min(by_entry, by_road @ search.highest(by_road)[1]))
    return Exploration(read_only(routes), read_only(walk.turns), read_only(moments), bound)


def _uniform_moments(walk: Walk, no_losses: Floats, out: Floats) -> int:
    walk.push(no_losses, 0.0)
    walk.moments(out)
    return DONE


class _RouteSearch:
    """Routes as vectors on the roads of the basis."""

    def __init__(self, problem: Route) -> None:
        self.problem, self.basis = problem, basis_of(problem.junctions)

    def vector(self, route: Indices) -> Floats:
        used = np.zeros(len(self.problem.roads))
        used[route[route >= 0]] = 1
        return used[self.basis]

    def highest(self, direction: Floats) -> tuple[Indices, Floats]:
        weights = np.zeros(len(self.problem.roads))
        weights[self.basis] = -direction
        route = self.problem.cheapest(weights)
        return route, self.vector(route)

    def furthest(self, direction: Floats) -> tuple[Indices, Floats]:
        ends = self.highest(direction), self.highest(-direction)
        return max(ends, key=lambda end: abs(direction @ end[1]))


def _spanner(search: _RouteSearch) -> tuple[Indices, Floats]:
    """A barycentric spanner (Awerbuch and Kleinberg 2004), and the inverse of its matrix.

    Row i of the inverse gives a route's coefficient on member i, which is also the factor by which
    swapping the two multiplies the determinant.
    """
    size = len(search.basis)
    routes, inverse = np.full((size, search.problem.parts), -1, np.int32), np.eye(size)
    member = unchanged = 0
    while unchanged < size:
        route, vector = search.furthest(inverse[member])
        unchanged += 1
        if routes[member, 0] < 0 or abs(inverse[member] @ vector) > _GAIN:
            coefficients = inverse @ vector
            row = inverse[member] / coefficients[member]
            inverse -= np.outer(coefficients, row)
            inverse[member], routes[member], unchanged = row, -1, 0
            routes[member, : len(route)] = route
        member = (member + 1) % size
    return routes, inverse


MOST_ROADS = 2000


@dataclass(frozen=True)
class ComBand(Learner):
    """Exponential weights over routes, from each trip's total (Cesa-Bianchi and Lugosi 2012).

    Route v has the chance p(v) = (1 − γ) q(v) + γ μ(v), where q(v) ∝ exp(−η⟨v, L⟩). After a total
    y on route v, it adds y S⁺v to L, where S is the mean of v vᵀ under p. Weight pushing gives q
    and S without listing routes, and a round costs O(d³) for routes that span d dimensions.

    Let g bound vᵀ(E_μ v vᵀ)⁺v. For N routes, η = √(ln N/((g + 2d) T)) and γ = ηg, which is held to
    1/2. Once that limit is idle, regret is proved to be at most 2 √((g + 2d) T ln N) times the
    longest total. Without a horizon, the round stands for T. Where roads are seen, it uses their
    sum alone.

    Args:
        exploration: μ is uniform on a barycentric "spanner", which gives g ≤ 1.03 d², or else
            "uniform" on all routes, as in the paper, where g can be exponentially large.
        scale: Multiplies η, and not γ. The guarantee is for 1.

    >>> import graphbandits as gb
    >>> roads = [("a", "b", 1), ("b", "c", 1), ("a", "c", 9)]
    >>> env = gb.envs.Routing(roads, "a", "c", feedback="total")
    >>> gb.trace(gb.ComBand(), env, horizon=3000).rounds().arm.mode().item()  # Played most.
    ('a', 'b', 'c')
    """

    exploration: str = "spanner"
    scale: float = 1.0

    needs = Needs(acyclic=True, problems=(Route,))

    def __post_init__(self) -> None:
        one_of("exploration", self.exploration, ("spanner", "uniform"))
        positive_number("scale", self.scale)

    def notes(self, setting: Setting) -> int:
        return setting.arms

    def start(self, setting: Setting) -> "ComBandState":
        problem = setting.problem
        assert isinstance(problem, Route)
        roads = whole_number("for ComBand, the roads' number", len(problem.roads), most=MOST_ROADS)
        walk = new_walk(problem.junctions)
        size = len(walk.basis)
        return ComBandState(
            walk=walk,
            exploration=exploration_for(problem, self.exploration == "uniform"),
            estimates=zeros(roads),
            used=zeros(roads),
            factor=zeros((size, size)),
            log_routes=math.log(max(count_routes(problem.junctions), 2)),
            horizon=setting.horizon or 0,
            scale=float(self.scale),
            only_total=problem.only_total,
        )


class ComBandState(NamedTuple):
    """Routes are worked with on a basis of roads, where S has an inverse. L is 0 on the others."""

    walk: Walk
    exploration: Exploration
    estimates: Floats
    used: Floats
    factor: Floats
    log_routes: float
    horizon: int
    scale: float
    only_total: bool

    def choose(self, turn: Turn) -> int:
        walk, exploration, size = self.walk, self.exploration, len(self.factor)
        rounds, bound = max(self.horizon, turn.t), exploration.bound
        rate = min(math.sqrt(self.log_routes / ((bound + 2 * size) * rounds)), 0.5 / bound)
        mixing = rate * bound
        walk.push(self.estimates, self.scale * rate)
        explores = turn.rng.uniform() < mixing
        if explores and len(exploration.routes):
            route = exploration.routes[turn.rng.below(size)]
            for place in range(len(route)):
                turn.parts[place] = route[place]
        else:
            walk.draw(exploration.turns if explores else walk.turns, turn.rng, turn.parts)
        for road in turn.parts:
            if road < 0:
                break
            self.used[road] = turn.t
        for place, road in enumerate(walk.basis):
            turn.notes[place] = self.used[road] == turn.t
        walk.moments(self.factor)
        self.solve(mixing, turn.notes)
        turn.keep_only(size)
        return int(turn.parts[0])

    @not_inlined
    def solve(self, mixing: float, vector: Floats) -> None:
        """Multiply the vector by S⁻¹, through Cholesky's factors, which replace q's moments."""
        factor, size = self.factor, len(self.factor)
        for row in range(size):
            own = factor[row]
            for column in range(row + 1):
                entry = own[column] + mixing * (self.exploration.moments[row, column] - own[column])
                other = factor[column]
                for earlier in range(column):
                    entry -= own[earlier] * other[earlier]
                own[column] = entry / other[column] if column < row else math.sqrt(entry)
            for earlier in range(row):
                vector[row] -= own[earlier] * vector[earlier]
            vector[row] /= own[row]
        for row in range(size - 1, -1, -1):
            vector[row] /= factor[row, row]
            for earlier in range(row):
                vector[earlier] -= factor[row, earlier] * vector[row]

    def update(self, feedback: Feedback) -> None:
        total = feedback.losses[0] if self.only_total else self.share_of_longest(feedback)
        for place, road in enumerate(self.walk.basis):
            self.estimates[road] += total * feedback.notes[place]

    def share_of_longest(self, feedback: Feedback) -> float:
        total = 0.0
        for road in feedback.parts:
            if road < 0:
                break
            for place, arm in enumerate(feedback.arms):
                total += feedback.losses[place] if arm == road else 0.0
        return total / len(feedback.parts)
