"""Environments where an action is a set of arms, such as a route."""

import os
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Indices, Ints, read_only, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.rng import Rng, settled_seed
from graphbandits.core.validation import listed, number, number_array, one_of, require_few
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import EnvironmentBuffers, Total
from graphbandits.graphs.base import Arm
from graphbandits.graphs.routes.oracle import Oracle, SetKind
from graphbandits.graphs.routes.roads import RoadNetwork, as_road_network, true_times
from graphbandits.problems.route import Route
from graphbandits.problems.sets import SetProblem


class _Noise(IntEnum):
    """How a loss is drawn around its mean."""

    UNIFORM = 0
    BERNOULLI = 1
    JAMS = 2


_JAM_CHANCE, _JAM_FACTOR = 0.05, 5.0
_CLEAR_ROAD = 1 / (1 + _JAM_CHANCE * (_JAM_FACTOR - 1))


class SetEnvironment(Environment):
    """Its losses are each arm's, and a set pays their sum. Regret is against the best set."""

    problem: SetProblem

    def __init__(self, problem: SetProblem, highest: Floats) -> None:
        """`highest` has the most that each arm can lose."""
        most = float(highest.max())
        if problem.only_total:  # With cycles, the longest route is too hard to find.
            longest = (
                np.arange(len(highest))
                if problem.kind == SetKind.CYCLIC
                else problem.cheapest(-highest)
            )
            most = float(highest[longest].sum())
        if problem.most is not None and most > problem.most * (1 + 1e-12):
            raise ValueError(
                f"a loss may be {most:g}, above the problem's limit of {problem.most:g}"
            )
        self.problem = problem if problem.most else problem.with_limit(most or 1.0)
        self.parts = problem.parts
        super().__init__(problem.graph, self.problem.loss_range)

    @property
    def best(self) -> Any:
        """The action with the lowest mean loss, where means are known and fixed."""
        if self.mean_losses is None:
            return None
        parts = self.problem.cheapest(self.mean_losses)
        return self.problem.action(int(parts[0]), parts)

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        problem, arms = self.problem, len(self.problem.usual)
        means, least, score = read_only(np.zeros(0)), 0.0, None
        if scoring.on_means and self.mean_losses is not None:
            means = self.mean_losses
            least = float(means[problem.cheapest(means)].sum())
        elif scoring.with_best:
            totals = SetTotals(
                zeros(arms), zeros(self.parts, np.int32), scoring.against == "best_fixed"
            )
            score = Call(_score, problem.new_oracle(), losses, env_buffers, buffers, totals)
        till = SetScorer(problem.rules(), means, least, zeros(arms, np.int64), problem.only_total)
        return Steps(
            None, None, Call(_respond, losses, env_buffers, buffers, till), None, score, None
        )


class SetScorer(NamedTuple):
    """What it takes to charge for a set of arms and to show its losses."""

    rules: Oracle
    means: Floats
    """Empty unless regret is measured on them."""
    least: float
    shown: Ints
    """The last round in which each arm was revealed."""
    only_total: bool


class SetTotals(NamedTuple):
    """Each arm's total loss so far, and the best set's."""

    losses: Floats
    best: Indices
    are_kept: bool


def _respond(
    losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, till: SetScorer
) -> int:
    t, slot, edges = buffers.t[0], buffers.slot[0], env_buffers.edges
    size = till.rules.size_of(buffers.parts[slot], t)
    if not size:
        raise ValueError("turn.parts must hold an allowed set of arms, and then −1 if it has room")
    total, gap, count = 0.0, -till.least, 0
    for part in buffers.parts[slot][:size]:
        total += env_buffers.loss(losses, t, part)
        gap += till.means[part] if len(till.means) else 0.0
        for place in range(edges.out_start[part], edges.out_stop[part]):
            arm = edges.targets[place]
            if not till.only_total and till.shown[arm] != t:
                till.shown[arm], buffers.arms[slot, count] = t, arm
                buffers.losses[slot, count] = env_buffers.scale.apply(
                    env_buffers.loss(losses, t, arm)
                )
                count += 1
    if till.only_total:
        buffers.arms[slot, 0], buffers.losses[slot, 0] = (
            len(till.shown),
            env_buffers.scale.apply(total),
        )
    buffers.observed[slot] = max(count, 1)
    env_buffers.run_totals[Total.PAID] += total
    env_buffers.run_totals[Total.EXPECTED] += max(gap, 0.0)
    return DONE


def _score(
    oracle: Oracle,
    losses: Any,
    env_buffers: EnvironmentBuffers,
    buffers: RoundBuffers,
    totals: SetTotals,
) -> int:
    sums = totals.losses
    for arm in range(len(sums)):
        sums[arm] = totals.are_kept * sums[arm] + env_buffers.loss(losses, buffers.t[0], arm)
    best = 0.0 if totals.are_kept else env_buffers.run_totals[Total.BEST]
    for arm in totals.best[: oracle.cheapest(sums, totals.best)]:
        best += sums[arm]
    env_buffers.run_totals[Total.BEST] = best
    return DONE


class SetLosses(NamedTuple):
    """Each arm's loss: an entry of a table, with noise around it."""

    table: Floats
    """A row for each round, or one for them all."""
    distribution: int
    width: float

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        mean, draw = self.table[min(t, len(self.table)) - 1, arm], rng.uniform()
        if self.distribution == _Noise.BERNOULLI:
            return 1.0 if draw < mean else 0.0
        if self.distribution == _Noise.JAMS:
            return float(mean * _CLEAR_ROAD * (_JAM_FACTOR if draw < _JAM_CHANCE else 1.0))
        return float(mean * (1.0 + self.width * (2.0 * draw - 1.0)))


class Sets(SetEnvironment):
    """Losses for a `Subset`, a `Combinatorial` or a `Route`. None may be negative.

    Args:
        losses: Each arm's mean, or a table with a row for each round. Give them in the order of
            the problem's arms, or by label, as a dict, a series or a frame's columns.
        noise: A number s multiplies each loss by a uniform draw from 1 − s to 1 + s. "bernoulli"
            draws 0 or 1. With "jams", one loss in 20 is five times the others. Each keeps the
            mean. The default is 0.5 for means, and 0 for a table.

    >>> import graphbandits as gb
    >>> gb.envs.Sets(gb.problems.Subset(4, size=2), [0.4, 0.1, 0.3, 0.2], "bernoulli").best
    (1, 3)
    """

    def __init__(self, problem: SetProblem, losses: Any, noise: float | str | None = None) -> None:
        if not isinstance(problem, SetProblem):
            raise TypeError(
                f"problem must be a Subset, a Combinatorial or a Route, not {problem!r}"
            )
        table, has_rounds = _table_of(problem, losses)
        noise = (0.0 if has_rounds else 0.5) if noise is None else noise
        if isinstance(noise, str):
            one_of("noise", noise, ("bernoulli", "jams"))
            self._draws = SetLosses(
                table, _Noise.JAMS if noise == "jams" else _Noise.BERNOULLI, 0.0
            )
            highest = table.max(axis=0) * _CLEAR_ROAD * _JAM_FACTOR
        else:
            self._draws = SetLosses(table, _Noise.UNIFORM, number("noise", noise, 0, 1))
            highest = table.max(axis=0) * (1 + self._draws.width)
        if noise == "bernoulli":
            number("with Bernoulli noise, the largest mean", table.max(), 0, 1)
            highest = np.ones(len(highest))
        super().__init__(problem, highest)
        self.length, self.mean_losses = (len(table), None) if has_rounds else (None, table[0])
        self.is_random = noise != 0

    def start(self, rng: np.random.Generator) -> SetLosses:
        return self._draws


def _table_of(problem: SetProblem, losses: Any) -> tuple[Floats, bool]:
    arms = problem.graph.labels.all[: len(problem.usual)]
    if isinstance(losses, Mapping) or hasattr(losses, "keys"):
        if missing := [arm for arm in arms if arm not in losses]:
            raise ValueError(f"no losses are given for {listed(missing)}")
        if len({np.shape(losses[arm]) for arm in arms}) > 1:
            raise ValueError("every arm must have one mean, or else a loss for every round")
        losses = np.transpose([losses[arm] for arm in arms])
    require_few("losses", losses)
    has_rounds = np.ndim(losses) > 1
    table = number_array("losses", losses, 1 + has_rounds, 0)
    if table.shape[-1] != len(arms):
        raise ValueError(f"there are losses for {table.shape[-1]:,} arms, not for {len(arms):,}")
    return table.reshape(-1, len(arms)), has_rounds


_MOST_DELAY = 3.0


class Routing(Sets):
    """Trips from `source` to `sink`. Learners know the map's times, and not the true ones.

    Every learner has the same routes, and regret is against the best of those. For `feedback`,
    `paths` and `avoid`, see `gb.problems.Route`. For `noise`, see `Sets`.

    Args:
        network: Anything that `gb.graphs.road_network` takes.
        times: Each road's true mean, as `{road: time}`, a network or a file such as TNTP's flows.
            Or else each road's time in every round, as `{road: times}` or a frame with a column
            for each road. By default each mean is the map's times a number drawn from 1 to 3.
        seed: For those numbers.

    >>> import graphbandits as gb
    >>> env = gb.envs.Routing(gb.graphs.street_grid(18, 18), (0, 0), (17, 17))
    >>> env.problem.route_count
    2333606220
    """

    problem: Route

    def __init__(
        self,
        network: Any,
        source: Arm,
        sink: Arm,
        times: Any = None,
        *,
        feedback: str = "roads",
        noise: float | str | None = None,
        paths: str = "forward",
        avoid: Iterable[Arm] = (),
        seed: int | None = 0,
    ) -> None:
        problem = Route(network, source, sink, feedback, paths=paths, avoid=avoid)
        if times is None:
            times = delayed_times(problem.network, seed)
        elif isinstance(times, str | os.PathLike | RoadNetwork) or hasattr(times, "is_directed"):
            times = true_times(as_road_network(times), "times")
        elif not hasattr(times, "keys"):
            raise TypeError("times must name its roads, as {(from, to): time} does")
        super().__init__(problem, times, noise)


def delayed_times(network: RoadNetwork, seed: int | None) -> dict[Any, float]:
    factors = np.random.default_rng(settled_seed(seed)).uniform(1, _MOST_DELAY, len(network.times))
    return {road: time * by for (road, time), by in zip(network.times.items(), factors.tolist())}
