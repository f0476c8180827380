import math
from dataclasses import dataclass
from typing import NamedTuple

from graphbandits._jit.compile import not_inlined
from graphbandits.core.arrays import Floats, zeros
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.validation import one_of, positive_number, whole_number
from graphbandits.graphs.routes.selection import count_routes
from graphbandits.learners.base import Learner, Needs, Setting
from graphbandits.learners.paths.exploration import Exploration, Walk, exploration_for, new_walk
from graphbandits.problems.route import Route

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
