"""Several learners on the same roads, each paying for the others that it meets."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call, CallTable, Pointer, call_table
from graphbandits.core import buffers as learner_steps
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.buffers import BAD_ARM, RoundBuffers, bad_arm_error, new_buffers
from graphbandits.core.rng import Rng, keys_for, new_rng, settled_seed
from graphbandits.core.scale import scale_for
from graphbandits.core.validation import MOST_ROUNDS, whole_number
from graphbandits.core.version import __version__
from graphbandits.envs.base import Scoring
from graphbandits.envs.sets import SetEnvironment
from graphbandits.envs.steps import EnvironmentBuffers, Total
from graphbandits.graphs.base import Arm
from graphbandits.graphs.routes.roads import road_network
from graphbandits.learners.base import Learner, Setting, started
from graphbandits.problems.route import Route
from graphbandits.simulate.compare import MOST_RECORDS, checked_learners, distinct_names
from graphbandits.simulate.loop import LoopDriver, RunReset
from graphbandits.simulate.measurements import Config, mean_interval
from graphbandits.simulate.plan import spread_over
from graphbandits.simulate.results import Results
from graphbandits.simulate.runner import JobRunner, Play
from graphbandits.theory.fit import require_fit

if TYPE_CHECKING:
    from pandas import DataFrame


class RoadLoads(NamedTuple):
    """For each road of the network, its players in this round and in all so far."""

    t: Ints
    load: Floats
    traffic: Floats


class PlayerTraffic(NamedTuple):
    """One player's view of the roads."""

    roads: RoadLoads
    places: Ints
    """Of its arms in the network."""
    own_load: Floats
    own_traffic: Floats

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return float(self.roads.load[self.places[arm]] - self.own_load[arm])


class CongestedRouting(SetEnvironment):
    """One player's trip, where the losses come from the other players."""

    problem: Route

    def __init__(self, problem: Route, players: int) -> None:
        super().__init__(problem, np.full(len(problem.roads), players - 1.0))
        places = {road: place for place, road in enumerate(problem.network.times)}
        self.places = read_only(np.array([places[road] for road in problem.roads]))

    def setting(self, horizon: int) -> Setting:
        factor = scale_for(self.loss_range).factor
        return Setting(self.graph, horizon, self.problem, parts=self.parts, scale=factor)

    def start(self, rng: np.random.Generator) -> Any:
        raise TypeError("these losses come from the other players")


class _Player:
    """One learner in a congestion game, with its steps."""

    def __init__(
        self, learner: Learner, env: CongestedRouting, roads: RoadLoads, horizon: int, key: int
    ) -> None:
        setting, edges, arms = env.setting(horizon), env.problem.graph.edges, len(env.places)
        buffers = new_buffers(setting.arms, learner.buffer_sizes(setting), new_rng(key))
        self.buffers = buffers = buffers._replace(t=roads.t, graph_before=edges, graph_after=edges)
        self.label, self._problem, self._run_totals = learner.label, env.problem, zeros(len(Total))
        self._traffic = traffic = PlayerTraffic(roads, env.places, zeros(arms), zeros(arms))
        scale, no_key, no_gaps = scale_for(env.loss_range), zeros(1, np.int64), read_only(zeros(0))
        env_buffers = EnvironmentBuffers(
            edges, 0, True, scale, new_rng(0), no_key, no_key, self._run_totals, no_gaps, zeros(2)
        )
        state = started(learner, setting)
        respond = env.steps(
            traffic, env_buffers, buffers, Scoring("best_fixed", False, False)
        ).respond
        self.calls = {
            "choose": [
                Call(learner_steps.choose, state, buffers),
                Call(_move, traffic, buffers, 1.0),
            ],
            "respond": [respond],
            "update": [
                Call(learner_steps.update, state, buffers),
                Call(_move, traffic, buffers, -1.0),
            ],
        }

    def record(self) -> tuple[float, float, float]:
        """Its loss, its regret, and what it could save a round against the others' mean play."""
        traffic, paid = self._traffic, float(self._run_totals[Total.PAID])
        rounds, others = (
            traffic.roads.t[0],
            traffic.roads.traffic[traffic.places] - traffic.own_traffic,
        )
        best = others[self._problem.cheapest(others)].sum()
        return paid, paid - best, (traffic.own_traffic @ others / rounds - best) / rounds


class CongestionSimulation(LoopDriver):
    """Its totals are each player's `_Player.record`."""

    def __init__(
        self,
        learners: Sequence[Learner],
        envs: Sequence[CongestedRouting],
        rounds: Ints,
        keys: list[int],
    ) -> None:
        size, horizon = len(envs[0].problem.network.times), int(rounds[-1])
        roads = RoadLoads(zeros(1, np.int64), zeros(size), zeros(size))
        players = [
            _Player(learner, env, roads, horizon, key)
            for learner, env, key in zip(learners, envs, keys)
        ]
        records, self._last = zeros((len(players), 3)), zeros(1, np.int64)

        def record() -> int:
            records[:] = [player.record() for player in players]
            return DONE

        self._record = Call(record, compile=False)
        calls = {}
        self._turns = {}
        for step in ("choose", "respond", "update"):
            turns = [(player, call) for player in players for call in player.calls[step]]
            calls[step] = Call(_in_turn, call_table([call for _, call in turns]), self._last)
            self._turns[calls[step]] = turns
        calls["score"] = Call(_at_rounds, rounds, zeros(1, np.int64), roads.t, self._record.pointer)
        self.is_compiled = False  # Records are taken in Python, with an oracle that runs share.
        restarts = RunReset(zeros(1, np.int64), (), 1)
        super().__init__(calls, players[0].buffers, rounds, records.reshape(-1), restarts)
        self._line_up(np.array([keys[:1]]))

    def _error(self, status: int, failed: Call) -> BaseException:
        if failed not in self._turns:
            return self._record.error()
        player, call = self._turns[failed][self._last[0]]
        return bad_arm_error(player.label, player.buffers) if status == BAD_ARM else call.error()


def _in_turn(calls: CallTable, failed: Ints) -> int:
    """The place of a call that fails is left in `failed`."""
    for place in range(len(calls.pointers)):
        status = calls.run(place)
        if status != DONE:
            failed[0] = place
            return status
    return DONE


def _at_rounds(rounds: Ints, reached: Ints, t: Ints, step: Pointer) -> int:
    if t[0] < rounds[reached[0]]:
        return DONE
    reached[0] += 1
    return step.run()


def _move(traffic: PlayerTraffic, buffers: RoundBuffers, step: float) -> int:
    """On to its roads with a step of 1, and off them with −1."""
    for arm in buffers.parts[0]:
        if not 0 <= arm < len(traffic.places):
            break
        traffic.roads.load[traffic.places[arm]] += step
        traffic.own_load[arm] += step
        traffic.roads.traffic[traffic.places[arm]] += step > 0
        traffic.own_traffic[arm] += step > 0
    return DONE


MOST_PLAYERS = 1000


class GameResults(Results):
    """Each player's regret against its best fixed route, and how far play is from equilibrium."""

    nash_gains: Floats | None = None
    """By player, run and checkpoint. A saved file does not keep them."""

    def bounds(self) -> "DataFrame":
        raise ValueError("no proved bound is worked out for a game")

    def equilibrium(self) -> "DataFrame":
        """A row for each checkpoint: two distances in roads a round, with 95% intervals.

        `coarse` is the most that a player would have saved with one fixed route, which is 0 at a
        coarse correlated equilibrium of the joint play so far. `nash` is the most that one could
        save if each drew its route independently from its own play so far.
        """
        from pandas import DataFrame

        columns: dict[str, Any] = {"round": self.rounds}
        nash = np.full_like(self.regret, np.nan) if self.nash_gains is None else self.nash_gains
        for name, gains in (("coarse", self.regret / self.rounds), ("nash", nash)):
            bands = mean_interval(np.maximum(gains.max(axis=0, keepdims=True), 0))
            columns |= {name + end: band[0] for end, band in zip(("", "_low", "_high"), bands)}
        return DataFrame(columns)

    def __repr__(self) -> str:
        last = self.equilibrium().iloc[-1]
        return (
            f"{super().__repr__()}\nDistance from equilibrium, in roads a round: "
            f"{last['coarse']:.3g} (coarse correlated), {last['nash']:.3g} (Nash)"
        )


def play_congestion(
    learners: Iterable[Learner],
    network: Any,
    trips: list[tuple[Arm, Arm]],
    horizon: int,
    runs: int = 20,
    seed: int | None = 0,
    *,
    checkpoints: int = 50,
    **options: Any,
) -> GameResults:
    """Let learners play each other. On each road, a player loses 1 for each other player there.

    Args:
        trips: A list with one (source, sink) that all share, or with one for each player.
        options: `feedback`, `paths` and `avoid`, as for `gb.problems.Route`.

    >>> import graphbandits as gb
    >>> grid, trips = gb.graphs.street_grid(3, 3), [((0, 0), (2, 2))]
    >>> game = gb.play_congestion([gb.FollowMap(), gb.FollowMap()], grid, trips, horizon=10)
    >>> game.summary()["loss"].tolist(), float(game.equilibrium()["nash"].iloc[-1])
    ([40.0, 40.0], 4.0)
    """
    learners, network = checked_learners(learners), road_network(network)
    players = whole_number("the number of players", len(learners), 2, MOST_PLAYERS)
    horizon, runs = whole_number("horizon", horizon, most=MOST_ROUNDS), whole_number("runs", runs)
    marks, seed = min(horizon, whole_number("checkpoints", checkpoints)), settled_seed(seed)
    whole_number("players × runs × checkpoints", players * runs * marks, most=MOST_RECORDS)
    ends = _checked_trips(trips, players)
    envs = {trip: CongestedRouting(Route(network, *trip, **options), players) for trip in set(ends)}
    for learner, trip in zip(learners, ends):
        require_fit(learner, envs[trip].setting(horizon), has_range=True)
    rounds, records = spread_over(horizon, marks), np.zeros((3, players, runs, marks))

    def simulation_for(run: int) -> CongestionSimulation:
        keys = [keys_for(seed, run * players + n).learner for n in range(players)]
        return CongestionSimulation(learners, [envs[trip] for trip in ends], rounds, keys)

    first = simulation_for(0)  # It compiles on this thread, where errors and Ctrl-C are prompt.

    def perform(run: int, play: Play) -> None:
        for run_totals in play(simulation_for(run) if run else first):
            records[:, :, run] = run_totals.reshape(marks, players, 3).T

    JobRunner(iter(range(runs)), perform).run(1, runs * horizon, None)
    config = Config(
        learners=distinct_names([learner.label for learner in learners]),
        descriptions=tuple(learner.describe() for learner in learners),
        env=f"A congestion game on {network!r}",
        horizon=horizon,
        runs=runs,
        seed=seed,
        against="best_fixed",
        kind="realised",
        delay=0,
        tell_horizon=True,
        payoff=None,
        version=__version__,
    )
    loss, regret, nash_gains = records
    results = GameResults(config, rounds, regret, loss)
    results.nash_gains = nash_gains
    return results


def _checked_trips(trips: Any, players: int) -> list[tuple[Arm, Arm]]:
    are_pairs = isinstance(trips, list) and all(
        isinstance(trip, tuple | list) and len(trip) == 2 for trip in trips
    )
    if not are_pairs or len(trips) not in (1, players):
        raise ValueError(f"trips must be a list of 1 or {players} pairs, as in [(source, sink)]")
    return [tuple(trip) for trip in trips] * (players // len(trips))
