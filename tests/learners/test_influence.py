"""Revealing bandits against plain transcriptions of Carpentier and Valko (2016)."""

import math
from collections import defaultdict

import numpy as np
import pytest
from helpers import dense
from network_checks import check_live, check_on_problem

import graphbandits as gb
from graphbandits.learners.influence.graph_moss import new_ranking

SOCIAL = dense(gb.graphs.barabasi_albert(150, 3, seed=0)) - np.eye(150)


def follows_graph_moss(agent, nodes, rounds, react):
    seen = defaultdict(list)

    def index(node):
        plays = len(seen[node])
        b = max(math.log(rounds / (len(nodes) * plays)), 0)
        return np.mean(seen[node]) + 2 * np.std(seen[node]) * (b / plays) ** 0.5 + 2 * b / plays

    indices = {}
    for t in range(rounds):
        decision = agent.choose()
        assert decision.arm in nodes
        if t < 2 * len(nodes):
            assert len(seen[decision.arm]) == t // len(nodes)
        else:
            assert indices[decision.arm] == pytest.approx(max(indices.values()))
        reached = react(decision.arm)
        agent.update(decision, reached=reached)
        seen[decision.arm].append(len(reached))
        indices[decision.arm] = index(decision.arm)


def reactions(network, seed):
    rng = np.random.default_rng(seed)
    return lambda node: np.flatnonzero(rng.random(len(network)) < 0.6 * network[node])


def test_graph_moss_is_the_papers():
    agent = gb.Agent(gb.problems.Influence(30), gb.GraphMOSS(), horizon=700, seed=0)
    follows_graph_moss(agent, range(30), 700, reactions(SOCIAL[60:90, :30], 0))


@pytest.mark.parametrize(("scale", "d"), [(0, 150), (0.01, 150), (0.05, 150), (1, 150), (1, 8)])
def test_bare_is_the_papers(scale, d):
    n, react = 800, reactions(SOCIAL[:d, :d], 1)
    agent = gb.Agent(gb.problems.Influence(d), gb.BARE(scale), horizon=n, seed=0)
    hits, log = np.zeros(d), math.log(n * d)
    for t in range(1, n + 1):
        decision = agent.choose()
        assert decision.probability == 1 / d
        reached = react(decision.arm)
        agent.update(decision, reached=reached)
        hits[reached] += 1
        dual = d * hits / t
        sigma = math.sqrt(dual.max() + scale * 8 * d * log / t)
        width = scale * (8 * sigma * math.sqrt(d * log / t) + 40 * d * log / t)
        kept = np.flatnonzero(dual.max() - dual <= width)
        if t * (sigma - scale * 4 * math.sqrt(d * log / t)) > math.sqrt(len(kept) * n):
            break
    assert f"After {t} random rounds it kept the {len(kept)} nodes" in agent.explain()
    follows_graph_moss(agent, kept, n - t, react)


@pytest.mark.parametrize("learner", [gb.Auto(), gb.BARE(), gb.GraphMOSS()], ids=lambda x: x.label)
def test_each_learner_conforms(learner, tmp_path):
    network = SOCIAL[:40, :40]
    env = gb.envs.Influence(network)
    check_on_problem(learner, env, lambda node: {"reached": np.flatnonzero(network[node])}, 600)
    store = tmp_path / "store.db"
    check_live(learner, env.problem, lambda node: {"reached": np.flatnonzero(network[node])}, store)
    for lonely in (np.zeros((1, 1)), np.ones((1, 1)), np.zeros((5, 5)), np.ones((3, 3))):
        assert not gb.compare(learner, gb.envs.Influence(lonely), 50, runs=2).regret.any()


@pytest.mark.parametrize("count", [1, 2, 7, 16])
def test_a_ranking_keeps_the_highest(count):
    ranking, rng = new_ranking(count), np.random.default_rng(0)
    for _ in range(300):
        ranking.set(rng.integers(count), rng.choice([-np.inf, 0, 1, 2, 3]))
        assert ranking.scores[ranking.best()] == ranking.scores.max()


class Listener(gb.Learner):
    needs = gb.Needs(problems=(gb.problems.Influence,))

    def start(self, setting):
        return self

    def choose(self, turn):
        return 0

    def update(self, feedback):
        assert feedback.arms[0] == 0
        assert feedback.losses[0] == pytest.approx(1 - (len(feedback.arms) - 1) / 5)
        self.hits[feedback.arms[1:]] += 1


@pytest.mark.parametrize("chances", [[0, 0.9, 0.3, 0, 1], [0.02, 0.08, 0, 0.05, 0.08]])
def test_each_edge_fires_with_its_own_probability(chances):
    p = np.array([chances] + [[0.01] * 5] * 4)
    for env in (gb.envs.Influence(p), gb.envs.Influence(np.ones((5, 5)), p)):
        Listener.hits = np.zeros(5)
        results = gb.compare(Listener(), env, 8000, runs=1)
        assert (abs(Listener.hits / 8000 - p[0]) <= 4 * np.sqrt(p[0] * (1 - p[0]) / 8000)).all()
        assert results.summary()["reach"][0] == Listener.hits.sum()


def test_regret_is_in_nodes_reached_and_plain_bandits_may_play():
    env = gb.envs.Influence([[0, 1, 1], [0, 0, 1], [0, 0, 0]], 0.5)
    assert gb.compare([gb.Fixed(1), gb.Fixed(2)], env, 100).summary()["regret"].tolist() == [
        50,
        100,
    ]
    assert not gb.compare(gb.Fixed(0), env, 100, against="best_fixed").regret[..., -1].any()


def regrets(network, horizon, p=0.8, **options):
    learners, env = [gb.Auto(), gb.BARE(), gb.GraphMOSS()], gb.envs.Influence(network, p)
    return gb.compare(learners, env, horizon, workers=1, **options).summary()["regret"]


def test_on_a_social_network_auto_beats_bare_which_beats_graph_moss():
    auto, bare, moss = regrets(gb.graphs.barabasi_albert(1000, 10, seed=5), 1200)
    assert 2 * auto < bare < moss / 2


@pytest.mark.parametrize("horizon", [200, 600, 5000])
def test_auto_finds_an_influencer_whom_nobody_reaches(horizon):
    network = np.zeros((200, 200))
    network[1:, 1:4] = network[0, 100:] = 1
    auto, bare, moss = regrets(network, horizon, runs=100)
    assert auto < moss
    assert auto < bare


def test_labels_and_refusals_change_nothing():
    agent = gb.Agent(gb.problems.Influence(["ann", "bo", "cy"]), seed=0)
    decision = agent.choose()
    with pytest.raises(ValueError, match="unknown arm 'di'"):
        agent.update(decision, reached=["bo", "di"])
    for wrong in ("bo", 2, np.ones(3, bool), {"bo": False}):
        with pytest.raises(TypeError, match="list of the nodes"):
            agent.update(decision, reached=wrong)
    agent.update(decision, reached=["bo", "cy", "bo"])
    assert f"{decision.arm!r} most, whose mean reach is 2.0" in agent.explain()


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: gb.envs.Influence(SOCIAL, 1.5), "p must be between 0 and 1"),
        (lambda: gb.envs.Influence(3 * SOCIAL, 0.5), "largest probability of influence"),
        (lambda: gb.envs.Influence(SOCIAL, np.ones((2, 2))), "p has 2 nodes"),
        (lambda: gb.Agent(gb.problems.Influence(3), gb.BARE()), "needs a horizon"),
        (lambda: gb.Agent(gb.problems.Influence(3), gb.UCBN()), "would take the nodes reached"),
        (lambda: gb.Agent(gb.graphs.bandit(3), gb.BARE(), horizon=9), "only the problem Influence"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
