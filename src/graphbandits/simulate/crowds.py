"""One run of a congestion game. Each step of the loop runs that step for every player."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call, CallTable, Pointer, call_table
from graphbandits.core import desk as learner_steps
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.desk import BAD_ARM, Desk, bad_arm_error, new_desk
from graphbandits.core.rng import Rng, new_rng
from graphbandits.core.scale import scale_for
from graphbandits.envs.base import Scoring
from graphbandits.envs.sets import SetEnvironment
from graphbandits.envs.steps import LEDGER_SIZE, PAID, World
from graphbandits.learners.base import Learner, Setting, started
from graphbandits.problems.route import Route
from graphbandits.simulate.driver import Driver, Restarts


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


class Crowded(SetEnvironment):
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
        self, learner: Learner, env: Crowded, roads: Roads, horizon: int, key: int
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
        respond = env.steps(crowd, world, desk, Scoring("best_fixed", False, False)).respond
        self.calls = {
            "choose": [Call(learner_steps.choose, state, desk), Call(_move, crowd, desk, 1.0)],
            "respond": [respond],
            "update": [Call(learner_steps.update, state, desk), Call(_move, crowd, desk, -1.0)],
        }

    def record(self) -> tuple[float, float, float]:
        """Its loss, its regret, and what it could save a round against the others' mean play."""
        crowd, paid = self._crowd, float(self._ledger[PAID])
        rounds, others = crowd.roads.t[0], crowd.roads.traffic[crowd.places] - crowd.own_traffic
        best = others[self._problem.cheapest(others)].sum()
        return paid, paid - best, (crowd.own_traffic @ others / rounds - best) / rounds


class CrowdedGame(Driver):
    """Its ledger holds each player's `_Seat.record`."""

    def __init__(
        self, learners: Sequence[Learner], envs: Sequence[Crowded], rounds: Ints, keys: list[int]
    ) -> None:
        size, horizon = len(envs[0].problem.network.times), int(rounds[-1])
        roads = Roads(zeros(1, np.int64), zeros(size), zeros(size))
        self._seats = seats = [
            _Seat(learner, env, roads, horizon, key)
            for learner, env, key in zip(learners, envs, keys)
        ]
        records, self._last = zeros((len(seats), 3)), zeros(1, np.int64)

        def record() -> int:
            records[:] = [seat.record() for seat in seats]
            return DONE

        self._record = Call(record, compile=False)
        calls = {}
        self._turns = {}
        for step in ("choose", "respond", "update"):
            turns = [(seat, call) for seat in seats for call in seat.calls[step]]
            calls[step] = Call(_in_turn, call_table([call for _, call in turns]), self._last)
            self._turns[calls[step]] = turns
        calls["score"] = Call(_at_rounds, rounds, zeros(1, np.int64), roads.t, self._record.pointer)
        self.is_compiled = False  # Records are taken in Python, with an oracle that runs share.
        restarts = Restarts(zeros(1, np.int64), (), 1)
        super().__init__(calls, seats[0].desk, rounds, records.reshape(-1), restarts)
        self._line_up(np.array([keys[:1]]))

    def _error(self, status: int, failed: Call) -> BaseException:
        if failed not in self._turns:
            return self._record.error()
        seat, call = self._turns[failed][self._last[0]]
        return bad_arm_error(seat.label, seat.desk) if status == BAD_ARM else call.error()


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
