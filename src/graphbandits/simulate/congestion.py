"""Several learners on the same roads, each paying for the others that it meets."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphbandits.advice.fit import require_fit
from graphbandits.core import desk as learner_steps
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.calls import DONE, Call, call_pointer
from graphbandits.core.desk import BAD_ARM, Desk, bad_arm_error, new_desk
from graphbandits.core.rng import Rng, keys_for, new_rng, settled_seed
from graphbandits.core.scale import scale_for
from graphbandits.core.validate import MOST_ROUNDS, whole_number
from graphbandits.core.version import __version__
from graphbandits.envs.base import Scoring
from graphbandits.envs.sets import SetEnvironment
from graphbandits.envs.steps import LEDGER_SIZE, PAID, World
from graphbandits.graphs.arms import Arm
from graphbandits.graphs.routes.roads import road_network
from graphbandits.learners.base import Learner, Setting, started
from graphbandits.problems.route import Route
from graphbandits.simulate.compare import MOST_RECORDS, checked_learners
from graphbandits.simulate.comparison import distinct_names
from graphbandits.simulate.results import Config, Results, mean_interval

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_PLAYERS = 1000
_TURNS_AT_ONCE = 2000  # Between them, Ctrl-C is heard.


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
    entrants, network = checked_learners(learners), road_network(network)
    players = whole_number("the number of players", len(entrants), 2, MOST_PLAYERS)
    horizon, runs = whole_number("horizon", horizon, most=MOST_ROUNDS), whole_number("runs", runs)
    marks, seed = min(horizon, whole_number("checkpoints", checkpoints)), settled_seed(seed)
    whole_number("players × runs × checkpoints", players * runs * marks, most=MOST_RECORDS)
    ends = _checked_trips(trips, players)
    envs = {trip: _Crowded(Route(network, *trip, **options), players) for trip in set(ends)}
    for learner, trip in zip(entrants, ends):
        require_fit(learner, envs[trip].setting(horizon), has_range=True)
    rounds, records = (
        horizon * np.arange(1, marks + 1) // marks,
        np.zeros((3, players, runs, marks)),
    )
    for run in range(runs):
        roads = Roads(zeros(1, np.int64), zeros(len(network.times)), zeros(len(network.times)))
        seats = [
            _Seat(learner, envs[trip], roads, horizon, keys_for(seed, run * players + n).learner)
            for n, (learner, trip) in enumerate(zip(entrants, ends))
        ]
        records[:, :, run] = _play(seats, roads, rounds)
    config = Config(
        learners=distinct_names([learner.label for learner in entrants]),
        descriptions=tuple(learner.describe() for learner in entrants),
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


class Roads(NamedTuple):
    """For each road of the network, its players in this round and in all so far."""

    t: Ints
    load: Floats
    traffic: Floats


class Crowd(NamedTuple):
    """One player's view of the roads."""

    roads: Roads
    places: Ints
    """Of its arms in the network."""
    own_load: Floats
    own_traffic: Floats

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return float(self.roads.load[self.places[arm]] - self.own_load[arm])


class _Crowded(SetEnvironment):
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


class _Seat:
    def __init__(
        self, learner: Learner, env: _Crowded, roads: Roads, horizon: int, key: int
    ) -> None:
        setting, edges, arms = env.setting(horizon), env.problem.graph.edges, len(env.places)
        desk = new_desk(setting.arms, learner.room(setting), new_rng(key))
        self.desk = desk = desk._replace(t=roads.t, graph_before=edges, graph_after=edges)
        self.label, self._problem, self._ledger = learner.label, env.problem, zeros(LEDGER_SIZE)
        self._crowd = crowd = Crowd(roads, env.places, zeros(arms), zeros(arms))
        scale, no_key, no_gaps = scale_for(env.loss_range), zeros(1, np.int64), read_only(zeros(0))
        world = World(
            edges, 0, True, scale, new_rng(0), no_key, no_key, self._ledger, no_gaps, zeros(2)
        )
        state = started(learner, setting)
        self.calls = (
            Call(learner_steps.choose, state, desk),
            Call(_move, crowd, desk, 1.0),
            env.steps(crowd, world, desk, Scoring("best_fixed", False, False)).respond,
            Call(learner_steps.update, state, desk),
            Call(_move, crowd, desk, -1.0),
        )

    def record(self) -> tuple[float, float, float]:
        """Its loss, its regret, and what it could save a round against the others' mean play."""
        crowd, paid = self._crowd, float(self._ledger[PAID])
        rounds, others = crowd.roads.t[0], crowd.roads.traffic[crowd.places] - crowd.own_traffic
        best = others[self._problem.cheapest(others)].sum()
        return paid, paid - best, (crowd.own_traffic @ others / rounds - best) / rounds


def _play(seats: list[_Seat], roads: Roads, rounds: Ints) -> Floats:
    calls = [call for stage in zip(*(seat.calls for seat in seats)) for call in stage]
    control = zeros(2, np.int64)
    play = Call(_play_rounds, np.array([call.pointer for call in calls], np.int64), roads, control)
    records = []
    for checkpoint in rounds.tolist():
        while roads.t[0] < checkpoint:
            control[0] = min(checkpoint, roads.t[0] + _TURNS_AT_ONCE // len(seats))
            if (status := play()) != DONE:
                seat, failed = seats[control[1] % len(seats)], calls[control[1]]
                raise bad_arm_error(seat.label, seat.desk) if status == BAD_ARM else failed.error()
        records.append([seat.record() for seat in seats])
    return np.transpose(records)


def _play_rounds(pointers: Ints, roads: Roads, control: Ints) -> int:
    """Up to round `control[0]`. The place of a call that fails is left in `control[1]`."""
    while roads.t[0] < control[0]:
        roads.t[0] += 1
        for place in range(len(pointers)):
            status = call_pointer(pointers[place, 0], pointers[place, 1])
            if status != DONE:
                control[1] = place
                return status
    return DONE


def _move(crowd: Crowd, desk: Desk, step: float) -> int:
    """On to its roads with a step of 1, and off them with −1."""
    for arm in desk.parts[0]:
        if not 0 <= arm < len(crowd.places):
            break
        crowd.roads.load[crowd.places[arm]] += step
        crowd.own_load[arm] += step
        crowd.roads.traffic[crowd.places[arm]] += step > 0
        crowd.own_traffic[arm] += step > 0
    return DONE
