from typing import NamedTuple

import numpy as np
import pytest
from helpers import answer

import graphbandits as gb

GRAPH = gb.graphs.erdos_renyi(20, 0.25, seed=7)
MEANS = np.random.default_rng(7).uniform(0.2, 0.8, 20)


@pytest.mark.parametrize(
    "env",
    [
        gb.envs.Gaussian(MEANS, GRAPH, sd=0.05),
        gb.envs.Switching([MEANS, MEANS[::-1], 1 - MEANS], GRAPH, every=1500),
    ],
)
def test_it_beats_thompson_sampling_on_low_noise_and_on_change(env):
    results = gb.compare([gb.Auto(), gb.ThompsonN()], env, 4500, runs=30, against="best_each_round")
    assert results.difference("Auto", "ThompsonN")[2] < 0


@pytest.mark.parametrize(
    "graph",
    [
        gb.graphs.revealing_action(3),
        gb.graphs.changing([gb.graphs.revealing_action(3), gb.graphs.broken_clique(3)]),
    ],
)
def test_it_pays_to_look_where_no_arm_reveals_itself(graph):
    env = gb.envs.Bernoulli([0.9, 0.5, 0.4], graph)
    results = gb.compare(gb.Auto(), env, 20_000, runs=100)
    assert results.regret[0, :, -1].mean() < 600  # Staying on the second best arm costs 2,000.


def test_an_unlucky_start_is_not_final():
    env = gb.envs.Bernoulli([0.3, 0.45], gb.graphs.bandit(2))
    regret = gb.compare(gb.Auto(), env, 50_000, runs=300).regret[0, :, -1]
    assert regret.max() < 0.25 * 0.15 * 50_000


def test_it_does_not_give_up_on_an_arm_whose_successes_are_rare():
    env = gb.envs.Bernoulli([0.98, 0.95], gb.graphs.bandit(2))
    assert gb.compare([gb.Auto()], env, 20_000, runs=200).regret.max() < 100


def decisions(graph, table, delay=0):
    agent, made = gb.Agent(graph, seed=3), []
    for t in range(len(table)):
        made.append(agent.choose())
        if t >= delay:
            answer(agent, made[t - delay], table[t - delay])
    return [decision.arm for decision in made], agent


@pytest.mark.parametrize("graph", [GRAPH, gb.graphs.bandit(20), gb.graphs.revealing_action(20)])
@pytest.mark.parametrize("coins", [False, True])
@pytest.mark.parametrize("delay", [0, 5])
def test_it_decides_alike_when_losses_are_scaled_and_shifted(graph, coins, delay):
    means = np.repeat([MEANS, 1 - MEANS], 400, axis=0)
    noise = np.random.default_rng(0).random(means.shape)
    table = (noise < means) * 1.0 if coins else means + noise
    assert decisions(graph, table, delay)[0] == decisions(graph, 1000 * table - 7000, delay)[0]


def test_it_need_not_try_every_arm():
    means = np.random.default_rng(0).uniform(0.1, 0.9, 3000)
    env = gb.envs.Bernoulli(means, gb.graphs.bandit(3000))
    assert gb.compare(gb.Auto(), env, 2000, runs=10).regret[0, :, -1].mean() < 0.5 * 0.4 * 2000


def test_it_returns_to_an_arm_that_gave_no_cause_to():
    table = np.full((40_000, 3), 0.5)
    table[:, 2] = np.where(np.arange(40_000) < 4000, 0.9, 0.1)
    results = gb.compare(gb.Auto(), gb.envs.Table(table, gb.graphs.bandit(3)), runs=10)
    assert results.regret[0, :, -1].max() < 1500  # Never returning costs 12,800.


class Punishing(NamedTuple):
    last: np.ndarray

    def loss(self, t, arm, rng):
        return 1.0 if rng.uniform() < 0.2 + 0.6 * (arm == self.last[0]) else 0.0

    def react(self, t, played):
        self.last[0] = played


class Punisher(gb.envs.Environment):
    def start(self, rng):
        return Punishing(np.zeros(1, int))


@pytest.mark.parametrize("graph", [gb.graphs.bandit(6), gb.graphs.loopless_clique(6)])
def test_it_is_safe_against_an_adversary_that_reacts(graph):
    horizon, alpha = 200_000, graph.independence_number().upper
    regret = gb.compare(gb.Auto(), Punisher(graph), horizon, runs=6).regret[0, :, -1]
    assert regret.mean() < 4 * np.sqrt(alpha * horizon)


def test_it_uses_noisy_observations():
    graph = gb.Graph(np.where(np.eye(20), 1, 0.7), weights="signal")
    noisy, alone = (gb.envs.Bernoulli(MEANS, each) for each in (graph, gb.graphs.bandit(20)))
    regrets = [gb.compare(gb.Auto(), env, 2000).regret[0, :, -1].mean() for env in (noisy, alone)]
    assert regrets[0] < 0.5 * regrets[1]


@pytest.mark.parametrize("learner", [gb.Auto(), gb.Exp3WIX(0.05)])
def test_faint_signals_of_rewards_are_not_biased(learner):
    weights = np.array([[1, 0.2], [1, 1]])
    agent = gb.Agent(gb.Graph(weights, weights="signal"), learner, seed=0, reward_range=(5, 10))
    for _ in range(1500):
        decision = agent.choose()
        agent.update(decision, rewards=dict(enumerate(weights[decision.arm] * [7, 8])))
    assert [agent.choose().arm for _ in range(20)].count(1) > 17


def test_it_says_what_it_is_doing():
    rng = np.random.default_rng(0)
    steady = decisions(GRAPH, MEANS + 0.01 * rng.normal(size=(500, 20)))[1].explain()
    assert "no drift" in steady
    assert f"It last favoured {MEANS.argmin()}, which looked best" in steady
    assert "The means drift" in decisions(GRAPH, rng.normal(size=(500, 20)).cumsum(0))[1].explain()
    assert "no two losses differ" in gb.Agent(GRAPH).explain()
    assert "Exp3IX" in gb.Agent(GRAPH, gb.Exp3IX()).explain()


def test_it_refuses_an_unobservable_graph_by_name():
    with pytest.raises(gb.MismatchError, match="nothing reveals arm 'b'"):
        gb.Agent(gb.Graph([[1, 0], [1, 0]], arms=["a", "b"]))


def live_regret(rewards, means, batch=1, seed=0):
    agent, regret = gb.Agent(gb.graphs.bandit(len(means)), seed=seed), 0
    for rows in np.split(rewards, len(rewards) // batch):
        for decision, row in zip([agent.choose() for _ in rows], rows):
            agent.update(decision, rewards={decision.arm: row[decision.arm]})
            regret += max(means) - means[decision.arm]
    return regret


def test_a_safe_arm_does_not_hide_a_better_risky_one():
    regrets = []
    for seed in range(30):
        wins = np.random.default_rng(seed).random(5000) < 0.1
        regrets.append(
            live_regret(np.column_stack([0 * wins + 0.03, wins]), [0.03, 0.1], seed=seed)
        )
    assert np.mean(regrets) < 60  # The safe arm costs 350.


@pytest.mark.parametrize("means", [[0.01] * 9 + [0.001], [0, 0.02, 0.05, 0.1, 0.5]])
def test_rare_losses_are_not_taken_for_drift(means):
    env = gb.envs.Bernoulli(means, gb.graphs.bandit(len(means)))
    assert gb.compare(gb.Auto(), env, 50_000).regret[0, :, -1].mean() < 60


def test_late_feedback_is_not_taken_for_an_adversary():
    env = gb.envs.Bernoulli(np.linspace(0.3, 0.7, 20), gb.graphs.cliques([5] * 4))
    ours, thompsons = gb.compare([gb.Auto(), gb.ThompsonN()], env, 10_000, delay=500).summary()[
        "regret"
    ]
    assert ours < 1.5 * thompsons


@pytest.mark.parametrize(("outlier", "batch"), [(1000, 1), (-1000, 1), (0, 100)])
def test_one_outlier_or_a_batch_does_little_harm(outlier, batch):
    means = np.array([10, 11, 12, 13, 15])
    rewards = means + np.random.default_rng(0).normal(size=(5000, 5))
    rewards[500] += outlier
    assert live_regret(rewards, means, batch) < 450


def test_an_arm_never_seen_is_tried_however_alike_the_others_are():
    env = gb.envs.Gaussian([0.5] * 11 + [0.1], gb.graphs.bandit(12), sd=0.001)
    assert gb.compare(gb.Auto(), env, 2000, runs=50).regret.max() < 40


@pytest.mark.parametrize("means", [[0, 0.02, 0.05, 0.1, 0.5], [0.01, 0.02, 0.03, 0.05], [0.1, 0.9]])
def test_it_keeps_up_with_beta_thompson_sampling_on_coins_near_the_lowest_loss(means):
    env = gb.envs.Bernoulli(means, gb.graphs.bandit(len(means)))
    ours, thompsons = gb.compare([gb.Auto(), gb.Thompson()], env, 20_000).summary()["regret"]
    assert ours < 1.6 * thompsons + 2


def test_a_known_horizon_spares_looks_at_a_poor_arm():
    looks = []
    for horizon in (None, 20_000):
        agent, poor = gb.Agent(gb.graphs.bandit(2), horizon=horizon, seed=0), 0
        for noise in np.random.default_rng(0).normal(0, 0.01, 20_000):
            decision = agent.choose()
            agent.update(decision, losses={decision.arm: decision.arm + noise})
            poor += decision.arm
        looks.append(poor)
    assert 2 < looks[1] < looks[0]


@pytest.mark.parametrize("graph", [gb.graphs.bandit(8), gb.graphs.cliques([4, 4])])
def test_it_beats_every_fixed_arm_by_resting_arms_that_tire(graph):
    assert gb.compare(gb.Auto(), Punisher(graph), 10_000, runs=20).regret[0, :, -1].mean() < 0


def tiring_decisions(scale, shift):
    agent, played = gb.Agent(gb.graphs.bandit(4), seed=0), [None]
    for noise in np.random.default_rng(0).normal(0, 0.1, 600):
        decision = agent.choose()
        loss = 0.05 * decision.arm + 0.5 * (decision.arm == played[-1]) + noise
        agent.update(decision, losses={decision.arm: scale * loss + shift})
        played.append(decision.arm)
    return played, agent.explain()


def test_it_says_that_arms_tire_whatever_the_scale():
    played, explanation = tiring_decisions(1, 0)
    assert "lets arms rest" in explanation
    assert played == tiring_decisions(1000, -7000)[0]
    assert (
        "lets arms rest"
        not in decisions(GRAPH, np.random.default_rng(0).random((2000, 20)))[1].explain()
    )


def test_rare_wins_are_not_taken_for_fatigue():
    for seed in range(15):
        agent = gb.Agent(gb.graphs.bandit(2), seed=seed)
        for wins in np.random.default_rng(seed).random((400, 2)) < [0.02, 0.05]:
            decision = agent.choose()
            agent.update(decision, rewards={decision.arm: float(wins[decision.arm])})
            assert "lets arms rest" not in agent.explain()
