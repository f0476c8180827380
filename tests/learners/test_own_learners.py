"""The conformance check, and learners written outside the package."""

import types
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import graphbandits as gb
from graphbandits import learners
from graphbandits.simulate.plan import make_plan
from graphbandits.simulate.simulation import Simulation

ENV = gb.envs.Bernoulli([0.1, 0.2, 0.4], gb.graphs.full(3))
NETWORK_LEARNERS = learners.paths.__all__ + learners.influence.__all__ + learners.spectral.__all__
BUILT_IN = [
    each(0) if each is gb.Fixed else each()
    for each in map(vars(learners).get, learners.__all__)
    if issubclass(each, gb.Learner) and each is not gb.Learner
    if each.__name__ not in NETWORK_LEARNERS
]
VARIANTS = [gb.Exp3(0.01, 0.1), gb.Exp3IX("epochs"), gb.Exp3G("epochs"), gb.ThompsonN("gaussian")]
VARIANTS += [gb.UCBN(index="kl"), gb.UCBN(loss_sd=0.3), gb.ThompsonN(loss_sd=0.3)]


@pytest.mark.parametrize("learner", BUILT_IN + VARIANTS, ids=lambda learner: learner.label)
def test_every_built_in_learner_conforms(learner):
    cases = gb.check_learner(learner, learns=not isinstance(learner, gb.Uniform | gb.Fixed))
    expected = {"full information, with a horizon", "full information, without a horizon"}
    assert ({"stock"} if learner.needs.problems else expected) <= set(cases)


@pytest.mark.parametrize("name", NETWORK_LEARNERS)
def test_every_learner_on_a_network_conforms(name):
    learner = getattr(gb, name)(*[gb.graphs.grid(2, 2)] * (name == "SpectralTS"))
    cases = gb.check_learner(learner, learns=name != "FollowMap")
    assert cases[0].startswith(("recommending", "influence", "a route"))


def test_a_learner_that_only_follows_the_map_does_not_learn():
    with pytest.raises(AssertionError, match=r"on a route.*its regret is"):
        gb.check_learner(gb.FollowMap())


@dataclass(frozen=True)
class Starts(gb.Learner):
    make: object

    def describe(self):
        return "Mine"

    def start(self, setting):
        return self.make(setting.arms)


def is_compiled(learner):
    return Simulation(make_plan(ENV, 10, 0, None, 0, True, 10), learner, 0, True).is_compiled


def regret_a_round(*makers):
    results = gb.compare([Starts(make) for make in makers], ENV, 10, runs=1)
    return (results.regret[:, 0, -1] / 10).round(9).tolist()


def define(returned, namespace=None):
    """A class called State, as a notebook's cell would define it."""
    namespace = (
        {"NamedTuple": NamedTuple, "__name__": "__main__"} if namespace is None else namespace
    )
    source = f"""
class State(NamedTuple):
    arms: int
    def choose(self, turn): return {returned}
    def update(self, feedback): pass
"""
    exec(source, namespace)
    return namespace["State"]


def test_two_states_of_one_name_keep_their_own_code():
    first, second = define(1), define(2)
    assert is_compiled(Starts(first))
    assert regret_a_round(first, second) == [0.1, 0.3]


def test_a_state_or_its_constants_may_be_redefined():
    cell = {"NamedTuple": NamedTuple, "__name__": "__main__", "ARM": 1}
    assert regret_a_round(define(2, cell)) == [0.3]
    assert regret_a_round(define("ARM", cell)) == [0.1]
    cell["ARM"] = 0
    assert regret_a_round(cell["State"]) == [0]


class PlainLeader:
    def __init__(self, arms):
        self.losses = {arm: [] for arm in range(arms)}

    def choose(self, turn):
        return min(self.losses, key=lambda arm: sum(self.losses[arm]))

    def update(self, feedback):
        for arm, loss in zip(feedback.arms, feedback.losses):
            self.losses[arm].append(loss)


@gb.kit.compiled
def first_lowest(values):
    return np.argmin(values)


class Leader(NamedTuple):
    total: np.ndarray  # Named like a method of another record.

    def choose(self, turn):
        (total,) = self
        return first_lowest(total)

    def update(self, feedback):
        self.add(feedback.arms, amounts=feedback.losses)

    def add(self, arms, amounts, factor=1.0):
        self.total[arms] += factor * amounts


def test_ordinary_python_gives_the_same_numbers_as_compiled_code():
    plain, compiled = Starts(PlainLeader), Starts(lambda arms: Leader(np.zeros(arms)))
    assert (is_compiled(plain), is_compiled(compiled)) == (False, True)
    regret = gb.compare([plain, compiled], ENV, 200, runs=6).regret
    assert regret[0].any()
    assert (regret[0] == regret[1]).all()


class Worded(NamedTuple):
    words: str

    def choose(self, turn):
        return len(self.words)

    def update(self, feedback):
        pass


@pytest.mark.parametrize(
    ("make", "cause"),
    [(define("int(repr(object)[1] == 'c')"), "object"), (lambda arms: Worded("a"), "str")],
)
def test_a_record_that_cannot_be_compiled_runs_with_a_warning(make, cause):
    with pytest.warns(gb.SlowCodeWarning, match=f"runs as ordinary Python.*{cause}"):
        assert regret_a_round(make) == [0.1]


@pytest.mark.parametrize("returned", ["3", "-1", "0.5"])
def test_an_arm_that_does_not_exist_stops_the_run(returned):
    learner = Starts(define(returned))
    with pytest.raises(ValueError, match=r"in round 1, Mine chose .* from 0 to 2"):
        gb.compare(learner, ENV, 10)
    with pytest.raises(ValueError, match="from 0 to 2"):
        gb.Agent(ENV.graph, learner).choose()


@pytest.mark.parametrize(
    ("make", "error"),
    [(lambda arms: Leader(np.zeros(1)), IndexError), (lambda arms: PlainLeader(1), KeyError)],
)
def test_an_exception_reaches_the_caller_with_its_line(make, error):
    with pytest.raises(error) as raised:
        gb.compare([gb.Exp3(), Starts(make)], ENV, 10**12)
    assert raised.traceback[-1].name in ("add", "update")
    assert raised.value.__notes__ == ["This was in round 1 of a run of Mine."]


class Misreports(PlainLeader):
    def choose(self, turn):
        turn.report(0.3)
        return super().choose(turn)


class Unseeded(PlainLeader):
    rng = np.random.default_rng(0)

    def choose(self, turn):
        return self.rng.integers(len(self.losses))


class Divides(Leader):
    def update(self, feedback):
        self.total[0] = np.nan


@pytest.mark.parametrize(
    ("make", "learns", "fault"),
    [
        (Misreports, False, "it reports 0.300"),
        (Unseeded, False, "two runs with one seed differ"),
        (lambda arms: Divides(np.zeros(arms)), False, "holds a NaN"),
        (lambda arms: Leader(np.zeros(2)), False, "IndexError|must return"),
        (define(0), True, "its regret is"),
    ],
)
def test_the_check_finds_faults(make, learns, fault):
    with pytest.raises(AssertionError, match=f"Mine on .*({fault})"):
        gb.check_learner(Starts(make), learns)


@pytest.mark.parametrize("returned", ["[ARM for _ in range(2)][0]", "settings.arm", "helper()"])
def test_a_variable_read_indirectly_is_not_frozen(returned):
    settings = types.ModuleType("settings")
    namespace = {"NamedTuple": NamedTuple, "__name__": "__main__", "settings": settings, "gb": gb}
    exec("@gb.kit.compiled\ndef helper(): return ARM", namespace)
    state = define(returned, namespace)
    for arm, regret in [(2, 0.3), (1, 0.1), (2, 0.3)]:
        namespace["ARM"] = settings.arm = arm
        assert regret_a_round(state) == [regret]


class Stubborn(NamedTuple):
    arm: np.ndarray

    def choose(self, turn):
        return self.arm[0]

    def update(self, feedback):
        self.arm[1] += 1
        if feedback.t > 100:
            raise ValueError("enough")


def test_each_run_starts_its_own_state():
    arms = iter([0, 1, 2] * 9)
    learner = Starts(lambda _: Stubborn(np.array([next(arms), 0])))
    regret = gb.compare([learner], ENV, 10, runs=9, workers=1).regret[0, :, -1]
    assert set(regret.round(9)) == {0, 1, 3}


class Settled(NamedTuple):
    arm: float

    def choose(self, turn):
        return int(self.arm)

    def update(self, feedback):
        pass


def test_one_game_serves_runs_whose_states_differ_in_numbers_and_in_kind(monkeypatch):
    def state(run):
        return Stubborn(np.array([run % 3, 0])) if run % 7 > 4 else Settled(float(run % 3))

    games, set_up, states = [], Simulation.__init__, map(state, range(99))
    monkeypatch.setattr(Simulation, "__init__", lambda *given: games.append(set_up(*given)))
    regret = gb.compare(Starts(lambda _: next(states)), ENV, 10, runs=99, workers=1).regret
    assert regret[0, :, -1].round(9).tolist() == [0, 1, 3] * 33
    assert len(games) <= 2


def test_a_failing_update_is_not_applied_twice():
    state = Stubborn(np.zeros(2, int))
    agent = gb.Agent(gb.graphs.bandit(2), Starts(lambda _: state))
    decisions = [agent.choose() for _ in range(101)]
    with pytest.raises(ValueError, match="enough"):
        agent.update(decisions[-1], losses={0: 0.5})
    assert state.arm[1] == 1
