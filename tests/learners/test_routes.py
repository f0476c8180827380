"""Routes and other sets of arms: the oracles, the learners, the games and the agent."""

import pickle
from itertools import combinations, pairwise

import networkx
import numpy as np
import pytest
from route_transcriptions import Plain, PlainComBand, PlainFPLIX, every_route, play, vector

import graphbandits as gb
from graphbandits.graphs.tuning import greedy_independence
from graphbandits.learners.paths.comband import exploration_for
from graphbandits.problems import Combinatorial, Route, Subset

GRID, TRIP = gb.graphs.street_grid(3, 4), ((0, 0), (2, 3))
LADDER = [(a, b, 1 + (a * b) % 3) for a in range(6) for b in range(a + 1, min(a + 4, 6))]
TWO_WAY = gb.graphs.road_network(GRID, directed=False)


def compare(learners, env, horizon=None, runs=1, **options):
    return gb.compare(learners, env, horizon, runs, workers=1, **options)


def random_town(seed):
    """It has cycles, roads that take no time, dead ends and parts that are cut off."""
    rng = np.random.default_rng(seed)
    pairs = [*rng.integers(9, size=(26, 2)).tolist(), *pairwise([0, 3, 5, 8]), (20, 21)]
    return networkx.DiGraph([(a, b, {"weight": int(rng.integers(4))}) for a, b in pairs])


@pytest.mark.parametrize("seed", range(12))
def test_oracles_agree_with_a_list_of_every_route(seed):
    town, rng = random_town(seed), np.random.default_rng(seed)
    forward, free = Route(town, 0, 8), Route(town, 0, 8, paths="all")
    assert networkx.is_directed_acyclic_graph(networkx.DiGraph(forward.roads))
    assert len(every_route(free)) == len(list(networkx.all_simple_paths(town, 0, 8)))
    routes = every_route(forward)
    assert (forward.route_count, forward.parts) == (len(routes), routes.sum(axis=1).max())
    assert routes.any(axis=0).all()
    assert (routes @ forward.usual).min() == networkx.dijkstra_path_length(town, 0, 8)
    for problem, lowest in ((forward, -1), (free, 0)):
        for weights in rng.uniform(lowest, 1, (5, len(problem.roads))):
            parts = problem.cheapest(weights)
            assert networkx.is_simple_path(town, list(problem.action(parts[0], parts)))
            assert weights[parts].sum() == pytest.approx((every_route(problem) @ weights).min())


def test_a_network_without_cycles_keeps_every_route():
    backwards = [("s", "a", 1), ("s", "b", 9), ("b", "a", 1), ("a", "t", 1), ("b", "t", 1)]
    assert (Route(backwards, "s", "t").route_count, Route(backwards, "s", "t").left_out) == (3, 0)
    assert Route(backwards, "s", "t", avoid=["a"]).roads == (("s", "b"), ("b", "t"))


@pytest.mark.parametrize("size", [1, 4, 9])
def test_the_cheapest_subset(size):
    weights = np.random.default_rng(size).normal(size=9)
    assert list(Subset(9, size).cheapest(weights)) == sorted(np.argsort(weights)[:size])


def test_side_streets_are_those_that_touch_the_route():
    problem, route = Route(GRID, *TRIP, "side_streets"), [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]
    touching = {road for road in GRID.times if set(road) & set(route)}
    assert set(problem.reveals(route)) == touching < set(GRID.times)


@pytest.mark.parametrize(("feedback", "delay"), [("roads", 0), ("side_streets", 2), ("subset", 1)])
def test_fplix_follows_its_transcription(feedback, delay):
    if feedback == "subset":
        env = gb.envs.Sets(Subset(gb.graphs.erdos_renyi(6, 0.2, seed=0), 2), np.arange(6) / 5)
        actions = np.array([vector(env.problem, pair) for pair in combinations(range(6), 2)])
    else:
        env = gb.envs.Routing(LADDER, 0, 5, feedback=feedback)
        actions = every_route(env.problem)
    plain = Plain(lambda setting: PlainFPLIX(setting, actions, greedy_independence(env.graph)))
    ours, theirs = compare([gb.FPLIX(), plain], env, 200, delay=delay).regret
    assert ours == pytest.approx(theirs)


def test_resampling_has_the_stated_mean():
    """With no estimates yet, each of 4 arms is played, and so seen, with probability 1/4."""
    env, first = gb.envs.Sets(Subset(4, 1), np.ones((4000, 4))), []

    class Forgetful:
        def __init__(self, setting):
            self.state = gb.FPLIX().start(setting)
            self.counts = first

        def choose(self, turn):
            self.notes = np.zeros(4)
            self.state.estimates[:] = 0
            return play(turn, np.eye(4)[turn.rng.below(4)])

        def update(self, feedback):
            self.state.update(feedback._replace(t=30, notes=self.notes))
            self.counts.append(self.state.estimates.sum())

    compare(Plain(Forgetful), env)
    gamma = np.sqrt((np.log(4) + 1) / (4 * 30))
    assert np.mean(first) == pytest.approx(1 / (0.25 + 0.75 * gamma), rel=0.04)


@pytest.mark.parametrize(("exploration", "delay"), [("spanner", 0), ("uniform", 3)])
def test_comband_follows_its_transcription(exploration, delay):
    env = gb.envs.Routing(LADDER, 0, 5, feedback="total")
    plain = Plain(lambda setting: PlainComBand(setting, exploration))
    ours, theirs = compare([gb.ComBand(exploration), plain], env, 600, delay=delay).regret
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("seed", range(4))
def test_the_spanner_spans_and_the_bound_holds(seed):
    problem = Route(random_town(seed), 0, 8) if seed else Route(GRID, *TRIP)
    routes = every_route(problem)
    spanner = np.array([vector(problem, each) for each in exploration_for(problem, False).routes])
    assert len(spanner) == np.linalg.matrix_rank(routes)
    coefficients = routes @ np.linalg.pinv(spanner)
    assert coefficients @ spanner == pytest.approx(routes, abs=1e-9)
    assert abs(coefficients).max() <= 1.01
    for uniform, explored in ((False, spanner), (True, routes)):
        inverse = np.linalg.pinv(explored.T @ explored / len(explored), 1e-10)
        largest = ((routes @ inverse) * routes).sum(axis=1).max()
        assert largest <= exploration_for(problem, uniform).bound + 1e-6


@pytest.mark.parametrize(("feedback", "classic"), [("roads", gb.FPLIX()), ("total", gb.ComBand())])
def test_regret_grows_ever_more_slowly(feedback, classic):
    env = gb.envs.Routing(GRID, *TRIP, feedback=feedback)
    short, long = (
        compare([gb.Auto(), classic], env, rounds, 3).summary()["regret"]
        for rounds in (2000, 40000)
    )
    assert (long < 0.6 * 20 * short).all()
    assert long[0] < long[1] / 10


@pytest.mark.parametrize("feedback", ["roads", "total"])
def test_auto_notices_a_change_in_any_units(feedback):
    rng = np.random.default_rng(1)
    means = {road: np.repeat(rng.uniform(1, 3, 2), 1000) for road in GRID.times}
    regrets = []
    for unit in (1, 2.0**-30):
        times = {road: unit * each for road, each in means.items()}
        env = gb.envs.Routing(GRID, *TRIP, times, feedback=feedback, noise=0.2)
        regrets.append(compare(gb.Auto(), env, runs=5).regret.mean(axis=1)[0, -1] / unit)
    assert regrets[0] == pytest.approx(regrets[1])
    assert regrets[0] < -200


def test_auto_finds_a_route_that_turns_back():
    snake = [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1), (0, 2), (0, 3), (1, 3), (2, 3)]
    times = {road: 1.0 if road in pairwise(snake) else 9.0 for road in TWO_WAY.times}
    env = gb.envs.Routing(TWO_WAY, *TRIP, times, paths="all")
    assert env.best == tuple(snake) != gb.envs.Routing(TWO_WAY, *TRIP, times).best
    curve = compare(gb.Auto(), env, 2000, 5).regret.mean(axis=1)[0]
    assert curve[-1] < 1.3 * curve[99]


@pytest.mark.parametrize("against", ["best_fixed", "best_each_round"])
def test_regret_on_a_table(against):
    problem = Route(LADDER, 0, 5)
    table = np.random.default_rng(0).random((30, len(problem.roads)))
    results = compare(gb.FollowMap(), gb.envs.Sets(problem, table), against=against)
    totals = table @ every_route(problem).T
    best = totals.sum(axis=0).min() if against == "best_fixed" else totals.min(axis=1).sum()
    paid = table[:, problem.cheapest(problem.usual)].sum()
    assert (results.loss[0, 0, -1], results.regret[0, 0, -1]) == pytest.approx((paid, paid - best))


@pytest.mark.parametrize("noise", [0.8, "jams", "bernoulli"])
def test_noise_keeps_the_mean(noise):
    env = gb.envs.Routing([(0, 1)], 0, 1, {(0, 1): 0.4}, noise=noise)
    assert compare(gb.FollowMap(), env, 10**5).loss[0, 0, -1] == pytest.approx(40_000, rel=0.01)


def test_an_oracle_of_your_own_plays_as_the_built_in_one():
    means, learners = np.linspace(0.1, 0.9, 6), [gb.Auto(), gb.FPLIX()]
    own = Combinatorial(6, lambda weights: np.argsort(weights)[:1], 1)
    ours, theirs = (compare(learners, gb.envs.Sets(p, means), 80) for p in (Subset(6, 1), own))
    assert ours.regret == pytest.approx(theirs.regret)


@pytest.mark.parametrize("answer", [[], [0, 0], [7], [-1], [0.5], [0, 1, 2], None, [True, False]])
def test_a_wrong_answer_from_an_oracle_is_refused(answer):
    with pytest.raises(ValueError, match="oracle must return 1 to 2 different positions"):
        Combinatorial(4, lambda weights: answer, 2).cheapest(np.zeros(4))


def test_a_learner_cannot_drive_off_the_roads():
    class Stray:
        def choose(self, turn):
            return play(turn, [1])

        def update(self, feedback):
            pass

    with pytest.raises(ValueError, match="must hold an allowed set"):
        compare(Plain(lambda setting: Stray()), gb.envs.Routing(GRID, *TRIP), 5)


def test_a_rival():
    top, bottom = [(0, 0), (0, 1), (0, 2), (0, 3), (1, 3), (2, 3)], [(0, 0), (1, 0), (2, 0)]
    env = gb.envs.Congestion(GRID, *TRIP, [top, top, bottom])
    assert env.mean_losses.sum() == pytest.approx(4)
    found = compare([gb.FollowMap(), gb.Auto()], env, 3000)
    assert found.loss[0, 0, -1] == pytest.approx(3000 * 10 / 3, rel=0.05)
    assert found.regret[1, 0, -1] < 30
    chased = compare(gb.FollowMap(), gb.envs.Congestion(GRID, *TRIP), 10, runs=2)
    assert chased.loss[0, :, -1].tolist() == chased.regret[0, :, -1].tolist() == [45, 45]


def test_a_games_distances_match_a_count_by_hand():
    trips, log = [TRIP, TRIP, ((0, 1), (2, 2))], {0: [], 1: [], 2: []}

    class Wanderer:
        def __init__(self, setting, player):
            self.problem, self.routes = setting.problem, every_route(setting.problem)
            self.log = log[player]

        def choose(self, turn):
            route = self.routes[turn.rng.below(3)]
            self.log.append(in_network(self.problem, route))
            return play(turn, route)

        def update(self, feedback):
            pass

    def in_network(problem, route):
        return [dict(zip(problem.roads, route)).get(road, 0) for road in GRID.times]

    players = [Plain(lambda setting, n=n: Wanderer(setting, n)) for n in log]
    game = gb.play_congestion(players, GRID, trips, 40, runs=1)
    used = np.array(list(log.values()))
    others, regrets, gains = used.sum(axis=0) - used, [], []
    for trip, own, met in zip(trips, used, others):
        problem = Route(GRID, *trip)
        best = min(in_network(problem, route) @ met.sum(axis=0) for route in every_route(problem))
        regrets.append((own * met).sum() - best)
        gains.append(own.mean(axis=0) @ met.mean(axis=0) - best / 40)
    assert game.regret[:, 0, -1] == pytest.approx(regrets)
    last = game.equilibrium().iloc[-1]
    assert (last["coarse"], last["nash"]) == pytest.approx((max(regrets) / 40, max(gains)))


def test_learners_approach_an_equilibrium():
    game = gb.play_congestion([gb.Auto(), gb.Auto(), gb.FPLIX()], GRID, [TRIP], 5000, runs=2)
    distance = game.equilibrium()["coarse"]
    assert distance.iloc[-1] < distance.iloc[0] / 3
    assert "Distance from equilibrium" in repr(game)


def trip_outcome(problem, times, route):
    if problem.only_total:
        return {"total": sum(times[road] for road in pairwise(route))}
    return {"times": times}


LIVE = [
    ("side_streets", gb.Auto()),
    ("side_streets", gb.FPLIX()),
    ("total", gb.Auto()),
    ("total", gb.ComBand()),
    ("roads", gb.ComBand()),
]


@pytest.mark.parametrize(("feedback", "learner"), LIVE)
def test_an_agent_plays_as_the_simulator_does(feedback, learner):
    times = dict(zip(GRID.times, np.random.default_rng(0).uniform(1, 3, 17).tolist()))
    env = gb.envs.Routing(GRID, *TRIP, times, feedback=feedback, noise=0)
    agent, decisions = gb.Agent(env.problem, learner, seed=0, horizon=150), []
    for t in range(150):
        decisions.append(agent.choose())
        if t >= 2:
            agent.update(decisions[-3], **trip_outcome(env.problem, times, decisions[-3].arm))
        if t == 70:
            agent = pickle.loads(pickle.dumps(agent, 5))
    paid = sum(times[road] for decision in decisions for road in pairwise(decision.arm))
    assert compare(learner, env, 150, delay=2).loss[0, 0, -1] == pytest.approx(paid)
    assert learner != gb.Auto() or repr(env.best) in agent.explain()


@pytest.mark.parametrize(("feedback", "learner"), LIVE[:4])
def test_a_store_goes_on_as_memory_does(feedback, learner, tmp_path):
    times = {road: 1.0 + n % 3 for n, road in enumerate(TWO_WAY.times)}
    problem, path = Route(TWO_WAY, *TRIP, feedback, max_time=50, avoid=[(1, 1)]), tmp_path / "a.db"
    kept, stored = (gb.Agent(problem, learner, seed=0, store=store) for store in (None, path))
    for t in range(20):
        decision = kept.choose()
        assert stored.choose().arm == decision.arm
        if t % 7 == 6:
            stored.close()
            stored = gb.Agent.open(path)
        for agent in (kept, stored):
            agent.update(decision.id, **trip_outcome(problem, times, decision.arm))
    seen = stored.estimates().dropna()
    if feedback == "total":
        assert seen["arm"].tolist() == ["total"]
    else:
        assert seen["estimate"].tolist() == pytest.approx([times[road] for road in seen["arm"]])
    with pytest.raises(TypeError, match="takes no available="):
        stored.choose(available=problem.roads[1:])
    stored.close()


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"times": {}}, r"times lacks \('a', 'b'\)"),
        ({"times": {("a", "b"): -1.0}}, "between 0 and 9"),
        ({"times": {("a", "b"): 10}}, "between 0 and 9"),
        ({"times": {("a", "b"): np.nan}}, "NaN"),
        ({"times": [3]}, "must be a dict"),
        ({"total": 3}, "is times=…, not 'total'"),
    ],
)
def test_a_bad_outcome_changes_nothing(outcome, message):
    agent = gb.Agent(Route([("a", "b")], "a", "b", max_time=9))
    decision = agent.choose()
    with pytest.raises((ValueError, TypeError), match=message):
        agent.update(decision, **outcome)
    assert "no outcome yet" in agent.explain()
    agent.update(decision, times={("a", "b"): 3})
    assert "expected loss of 3." in agent.explain()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Route(GRID, (2, 3), (0, 0)), r"no route from \(2, 3\) to \(0, 0\)$"),
        (lambda: Route([(0, 1), (1, 2)], 0, 2, avoid=[1]), "keeps out of the nodes to avoid"),
        (lambda: Route(GRID, (0, 0), (9, 9)), r"the sink \(9, 9\) is on no road"),
        (lambda: Route(GRID, (0, 0), (0, 0)), "are both"),
        (lambda: Route([(0, 1, -2)], 0, 1), "must be 0 or more"),
        (lambda: Route([(0, 1, 2), (1, 2)], 0, 1), "only some roads have a time"),
        (lambda: Route(np.eye(3), 0, 1), "may be a matrix"),
        (lambda: Subset(3, 4), "above the limit of 3"),
        (lambda: Subset(gb.graphs.loopless_clique(3), 1), "every self-loop"),
        (lambda: gb.envs.Routing(GRID, *TRIP, {}), "no losses are given for"),
        (lambda: gb.envs.Sets(Subset(2, 1, max_loss=1), [1, 2]), "above the problem's limit"),
        (lambda: gb.envs.Congestion(GRID, *TRIP, [[(0, 0), (2, 3)]]), "the network lacks"),
        (lambda: gb.play_congestion([gb.Auto()] * 2, GRID, TRIP, 5), "trips must be a list"),
        (lambda: gb.Agent(Route(GRID, *TRIP), gb.Exp3IX(check=False)), "chooses one arm"),
        (lambda: gb.Agent(Subset(3, 2), gb.Uniform()), r"set of them.*Use gb.Auto\(\)"),
        (lambda: gb.Agent(Route(GRID, *TRIP), gb.FPLIX()), "with max_time="),
        (lambda: gb.Agent(Route(GRID, *TRIP, "total"), gb.FPLIX()), "only the total is seen"),
        (lambda: gb.Agent(Route(TWO_WAY, *TRIP, paths="all"), gb.ComBand()), "form no cycle"),
        (lambda: gb.Agent(gb.graphs.bandit(3), gb.FPLIX()), "plays only the problem Route"),
    ],
)
def test_refusals(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
