"""One check for every learner, built in or not."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple, cast

import numpy as np

from graphbandits import envs, graphs
from graphbandits._jit.memory import changeable_arrays
from graphbandits.core.arrays import Floats
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.core.validation import true_or_false
from graphbandits.envs import Bernoulli, Contextual, Environment, Replay, Table
from graphbandits.graphs import FeedbackGraph, Graph
from graphbandits.learners.base import InPython, Learner, Needs, Setting, checked_learner
from graphbandits.learners.spectral.model import Spectral
from graphbandits.live.agent import Agent
from graphbandits.live.records import Decision
from graphbandits.problems import Recommend, Route, Stock, Subset
from graphbandits.problems.base import Problem
from graphbandits.problems.sets import SetProblem
from graphbandits.simulate.compare import compare
from graphbandits.theory.fit import MismatchError, require_fit


class NetworkCase(NamedTuple):
    """A problem on a network that a learner is checked on."""

    name: str
    env: Any
    actions: Sequence[Any]
    outcome: Callable[[Any], dict[str, Any]]

    def loss(self, action: Any) -> float:
        problem = self.env.problem
        arms = problem.positions(action) if problem.parts else action
        return float(self.env.mean_losses[arms].sum())


def network_cases_for(needs: Needs) -> Iterator[NetworkCase]:
    if needs.problems or needs.network_rules:
        yield from _recommending_and_influence()
    if needs.problems or needs.sets:
        yield from _sets()


def _recommending_and_influence() -> Iterator[NetworkCase]:
    rng = np.random.default_rng(0)
    # Uneven weights, since rounding would settle ties between equal widths.
    chain = np.diag(rng.uniform(0.5, 1.5, 7), 1)
    taste = [1.1, 1.9, 3.2, 4.1, 4.9, 3.7, 2.3, 1.4]
    ratings = envs.Ratings(chain + chain.T, taste)
    yield NetworkCase("recommending", ratings, range(8), lambda item: {"rating": taste[item]})
    star = np.zeros((8, 8))
    star[3], star[:, 3] = 1, 1
    yield NetworkCase(
        "influence",
        envs.Influence(star),
        range(8),
        lambda node: {"reached": np.flatnonzero(star[node]).tolist()},
    )


def _sets() -> Iterator[NetworkCase]:
    town = graphs.road_network([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)])
    times = dict(zip(town.times, [0.13, 0.91, 0.11, 0.97, 0.17]))
    routes = [(0, 1, 3), (0, 2, 3), (0, 1, 2, 3)]
    for feedback in ("roads", "side_streets", "total"):
        route = Route(town, 0, 3, feedback)
        yield _scene_on(f"a route with feedback={feedback!r}", route, times, routes)
    losses = dict(enumerate([0.93, 0.11, 0.87, 0.17, 0.79]))
    for feedback in ("arms", "total"):
        pairs = list(combinations(losses, 2))
        yield _scene_on(f"a pair with feedback={feedback!r}", Subset(5, 2, feedback), losses, pairs)


def _scene_on(
    name: str, problem: SetProblem, losses: dict[Any, float], sets: list[Any]
) -> NetworkCase:
    def outcome(action: Any) -> dict[str, Any]:
        return {problem.outcome_names[0]: scene.loss(action) if problem.only_total else losses}

    scene = NetworkCase(name, envs.Sets(problem, losses, noise=0), sets, outcome)
    return scene


_ROUNDS = 120
_DRAWS = 300
_DEMAND = np.random.default_rng(0).poisson(4, 50_000).astype(np.float64)
_CONTEXTS = np.random.default_rng(1).normal([0, 500], [1, 100], (_ROUNDS, 2))


class Case(NamedTuple):
    """A graph or a problem that a learner is checked on, with its losses."""

    name: str
    graph: FeedbackGraph
    rounds: list[Graph]
    """The graph of each round, repeating."""
    horizon: int | None
    stock: Stock | None = None
    features: int = 0
    scene: NetworkCase | None = None

    @property
    def problem(self) -> Problem | None:
        return self.scene.env.problem if self.scene else self.stock

    @property
    def env(self) -> Environment:
        if self.scene:
            return cast(Environment, self.scene.env)
        if self.stock:
            return Replay(self.stock, _DEMAND[:_ROUNDS])
        return Table(self.losses, self.graph, contexts=_CONTEXTS if self.features else None)

    @property
    def losses(self) -> Floats:
        if self.stock:
            levels = self.stock.amounts
            return np.asarray(3 * levels - 5 * np.minimum.outer(_DEMAND[:_ROUNDS], levels))
        shape = (_ROUNDS, len(self.graph))
        losses = np.random.default_rng(0).random(shape) * np.linspace(0.5, 1, shape[1])
        return np.where(_CONTEXTS[:, :1] > 0, losses, 1 - losses) if self.features else losses

    def paid(self, actions: list[Any]) -> Floats:
        if self.scene:
            return np.array(list(map(self.scene.loss, actions)))
        return self.losses[np.arange(len(actions)), actions]


def check_learner(learner: Learner, learns: bool = True) -> list[str]:
    """Put a learner through every small case that its `needs` allow, and return their names.

    It raises an `AssertionError` that names the case and the fault unless the learner:

    - plays valid arms, reports probabilities that match how it draws, and holds no NaN;
    - plays the same for the same seed, and keeps nothing from one run to the next;
    - plays the same compiled and as Python, where reading out of bounds is an error;
    - plays the same in `compare` and in an `Agent`, with feedback at once or late;
    - goes on unchanged from a copy, and copes with feedback out of order or never sent;
    - if it `learns`, has under half the regret of uniform play on an easy problem, in 5,000 rounds
      or else in 50,000.

    A spectral learner is checked on the case's similarity, in the place of any of its own.
    """
    learner, learns = checked_learner(learner), true_or_false("learns", learns)
    cases = [case for case in _cases(learner.needs) if _fits(learner, case)]
    if isinstance(learner, Spectral):
        learner = replace(learner, similarity=None)
        cases = [case for case in cases if isinstance(case.problem, Recommend)]
    if not cases:
        raise AssertionError(
            f"{learner.label} fits none of the cases, which are small graphs and the problems "
            "Stock, Recommend, Influence, Route and Subset; check its needs"
        )
    for case in cases:
        for check in _CHECKS + ([_learns] if learns else []):
            try:
                check(learner, case)
            except Exception as error:
                cause = str(error) if isinstance(error, AssertionError) else repr(error)
                raise AssertionError(f"{learner.label} on {case.name}: {cause}") from error
    return [case.name for case in cases]


def _cases(needs: Needs) -> Iterator[Case]:
    if needs.problems:
        stock = Stock(range(12), price=5, cost=3)
        yield Case("stock", stock.graph, [stock.graph], None, stock)
    fixed = {
        "one arm": graphs.full(1),
        "a bandit": graphs.bandit(5),
        "full information": graphs.full(5),
        "an ordered graph": graphs.ordered(6),
        "a random graph": graphs.erdos_renyi(11, 0.3, seed=0),
        "a loopless clique": graphs.loopless_clique(4),
        "apple tasting": graphs.apple_tasting(),
        "a revealing action": graphs.revealing_action(4),
    }
    sequence = [graphs.erdos_renyi(5, 0.4, seed=seed) for seed in range(3)]
    for name in ("full information", "a random graph", "a revealing action"):
        yield Case(f"{name}, with features", fixed[name], [fixed[name]], _ROUNDS, None, 2)
    for horizon, ending in ((_ROUNDS, "with a horizon"), (None, "without a horizon")):
        for scene in network_cases_for(needs):
            graph = scene.env.graph
            yield Case(f"{scene.name}, {ending}", graph, [graph], horizon, scene=scene)
        for name, graph in fixed.items():
            yield Case(f"{name}, {ending}", graph, [graph], horizon)
        for shown in ("before", "after", "never"):
            changing = graphs.changing(sequence, shown)
            yield Case(
                f"changing graphs with shown={shown!r}, {ending}", changing, sequence, horizon
            )


def _fits(learner: Learner, case: Case) -> bool:
    problem = case.problem
    setting = Setting(case.graph, case.horizon, problem, case.features)
    try:
        require_fit(learner, setting, has_range=not problem or problem.loss_range is not None)
    except MismatchError:
        return False
    return True


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


class _CheckedRun:
    """An agent that is told the case's losses."""

    def __init__(self, learner: Learner, case: Case) -> None:
        self.case, self.losses = case, case.losses
        self.agent = Agent(
            case.problem or case.graph,
            learner,
            seed=1,
            horizon=case.horizon,
            features=case.features,
            loss_range=None if case.problem or case.scene else case.env.loss_range,
        )
        self.decisions: list[Decision] = []

    def choose(self) -> Decision:
        changing = self.case.graph.shown == "before" and len(self.case.rounds) > 1
        graph = self.graph_of(len(self.decisions) + 1) if changing else None
        context = _CONTEXTS[len(self.decisions)] if self.case.features else None
        self.decisions.append(self.agent.choose(context, graph=graph))
        return self.decisions[-1]

    def answer(self, decision: Decision) -> None:
        if self.case.scene:
            self.agent.update(decision, **self.case.scene.outcome(decision.arm))
            return
        if self.case.stock:
            self.agent.update(decision, sold=min(decision.arm, _DEMAND[decision.id - 1]))
            return
        graph = self.graph_of(decision.id)
        losses = {arm: self.losses[decision.id - 1, arm] for arm in graph.reveals(decision.arm)}
        self.agent.update(
            decision, graph=graph if self.case.graph.shown == "after" else None, losses=losses
        )

    def graph_of(self, t: int) -> Graph:
        return self.case.rounds[(t - 1) % len(self.case.rounds)]

    def play(self, until: int = _ROUNDS, delay: int = 0) -> list[Any]:
        while len(self.decisions) < until:
            if self.choose().id > delay:
                self.answer(self.decisions[-1 - delay])
        return [decision.arm for decision in self.decisions]


@dataclass(frozen=True)
class _Wrapped(Learner):
    """The same learner, with its state passed through `wrap`."""

    learner: Learner
    wrap: Callable[[State], State]

    def __post_init__(self) -> None:
        object.__setattr__(self, "needs", self.learner.needs)
        object.__setattr__(self, "check", self.learner.check)
        object.__setattr__(self, "name", self.learner.label)

    def start(self, setting: Setting) -> State:
        return self.wrap(self.learner.start(setting))

    def reads_losses(self, setting: Setting) -> bool:
        return self.learner.reads_losses(setting)

    def notes(self, setting: Setting) -> int:
        return self.learner.notes(setting)


class _AsPython(InPython):
    """Runs a state's methods as plain Python."""

    def update(self, feedback: Feedback) -> None:
        self.state.update(feedback)
        arrays = changeable_arrays(self.state)
        _require(not any(np.isnan(array).any() for array in arrays), "its state holds a NaN")


class _Redrawing(_AsPython):
    """Repeats one decision from copies of the state, and compares what it draws and reports."""

    def choose(self, turn: Turn) -> int:
        if turn.t == 20:
            draws: Counter[tuple[int, float]] = Counter()
            for _ in range(_DRAWS):
                turn.report(math.nan)
                arm = copy.deepcopy(self.state).choose(turn)
                draws[arm, float(turn.probability[0])] += 1
                if math.isnan(turn.probability[0]):
                    return self.state.choose(turn)
            for (arm, reported), count in draws.items():
                margin = 5 * math.sqrt(abs(reported * (1 - reported)) * _DRAWS) + 2
                _require(
                    abs(count - reported * _DRAWS) <= margin,
                    f"it reports {reported:.3f} for arm {arm}, but draws it {count}/{_DRAWS} times",
                )
        return self.state.choose(turn)


def _is_repeatable(learner: Learner, case: Case) -> None:
    first = _CheckedRun(learner, case)
    _require(
        first.play() == _CheckedRun(learner, case).play(),
        "two runs with one seed differ; draw only from turn.rng, and keep all state in the state",
    )
    chances = [each.probability for each in first.decisions if each.probability is not None]
    _require(
        all(0 < chance <= 1 + 1e-9 for chance in chances), "it reports an impossible probability"
    )


def _is_the_same_as_python(learner: Learner, case: Case) -> None:
    as_python = _CheckedRun(_Wrapped(learner, _AsPython), case).play()
    _require(as_python == _CheckedRun(learner, case).play(), "it plays differently when compiled")


def _draws_as_it_reports(learner: Learner, case: Case) -> None:
    _CheckedRun(_Wrapped(learner, _Redrawing), case).play(until=20)


def _is_the_same_live(learner: Learner, case: Case) -> None:
    env = case.env
    for delay in (0, 3):
        simulated = compare(
            learner,
            env,
            _ROUNDS,
            runs=1,
            seed=1,
            delay=delay,
            tell_horizon=bool(case.horizon),
            progress=False,
        )
        live = case.paid(_CheckedRun(learner, case).play(delay=delay)).cumsum()
        _require(
            np.allclose(simulated.loss[0, 0], live),
            f"compare and Agent differ with a delay of {delay}; copy any array that is kept",
        )


def _survives_copying(learner: Learner, case: Case) -> None:
    original = _CheckedRun(learner, case)
    original.play(until=_ROUNDS // 2, delay=2)
    duplicate = copy.deepcopy(original)
    _require(duplicate.play(delay=2) == original.play(delay=2), "a copy goes on differently")


def _copes_with_disorder(learner: Learner, case: Case) -> None:
    driver = _CheckedRun(_Wrapped(learner, _AsPython), case)
    for _ in range(10):
        first, _never_answered, third = driver.choose(), driver.choose(), driver.choose()
        driver.answer(third)
        driver.answer(first)


def _learns(learner: Learner, case: Case) -> None:
    arms = len(case.graph)
    if arms == 1:
        return
    env: Environment = Bernoulli([0.9] * (arms - 1) + [0.1], case.graph)
    gap = 0.8 * (1 - 1 / arms)
    if case.features:  # One arm is best whatever the features, so a learner may ignore them.
        offsets = np.array([1] * (arms - 1) + [-1]) * math.log(9)
        env = Contextual(np.full((case.features, arms), 0.1), case.graph, offsets)
    if case.stock:
        env, means = Replay(case.stock, _DEMAND), case.losses.mean(axis=0)
        gap = means.mean() - means.min()
    if case.scene:
        env, means = case.env, case.paid(list(case.scene.actions))
        gap = means.mean() - means.min()
    for rounds in (5000, 50_000):  # Some published learners explore for thousands of rounds.
        results = compare(learner, env, rounds, 5, tell_horizon=bool(case.horizon), progress=False)
        regret, uniform = results.regret[0, :, -1].mean(), gap * rounds
        if regret < uniform / 2:
            return
    raise AssertionError(f"its regret is {regret:.0f}, and uniform play's {uniform:.0f}")


_CHECKS = [
    _is_repeatable,
    _is_the_same_as_python,
    _draws_as_it_reports,
    _is_the_same_live,
    _survives_copying,
    _copes_with_disorder,
]
