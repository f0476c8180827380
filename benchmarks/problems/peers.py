"""river's and Vowpal Wabbit's learners, fed the loss of every action that is safe to feed."""

import copy
from collections.abc import Callable
from functools import partial

import numpy as np
from river import bandit, proba
from vowpalwabbit import Workspace

import graphbandits as gb


def payoff_table(env: gb.envs.Replay) -> np.ndarray:
    """By round and arm."""
    problem, no_terms = env.problem, np.zeros(0)
    distinct, places = np.unique(env.history.lowest, axis=0, return_inverse=True)
    rows = [
        [
            sum(problem.rules.payoff(action, value, no_terms, n) for n, value in enumerate(values))
            for action in problem.amounts.tolist()
        ]
        for values in distinct.tolist()
    ]
    return np.array(rows)[places.ravel()]


def play_river(make: Callable, graph: gb.Graph, rewards: np.ndarray) -> list[int]:
    policy, arms, plays = copy.deepcopy(make()), list(range(len(graph))), []
    for row in rewards.tolist():
        plays.append(policy.pull(arms))
        for arm in graph.edges.reveals(plays[-1]).tolist():
            policy.update(arm, row[arm])
    return plays


def play_square_cb(gamma: float, rate: float, graph: gb.Graph, rewards: np.ndarray) -> list[int]:
    model = Workspace(f"--cb_explore_adf --squarecb --gamma_scale {gamma} -l {rate} --quiet")
    lines, rng, plays = [f"|a arm{arm}" for arm in range(len(graph))], np.random.default_rng(0), []
    for row in rewards.tolist():
        chances = np.cumsum(model.predict(lines))
        plays.append(int(np.searchsorted(chances, rng.random() * chances[-1])))
        for arm in graph.edges.reveals(plays[-1]).tolist():
            model.learn([f"0:{-row[arm]}:1 {lines[arm]}"])
    model.finish()
    return plays


SETTINGS = {
    "river": {
        **{
            f"Thompson, burn-in {n}": partial(
                play_river, partial(bandit.ThompsonSampling, proba.Gaussian(), burn_in=n, seed=0)
            )
            for n in (3, 10)
        },
        **{f"UCB {d}": partial(play_river, partial(bandit.UCB, d)) for d in (0.02, 0.1, 0.3)},
        "epsilon-greedy": partial(play_river, partial(bandit.EpsilonGreedy, 0.1, seed=0)),
    },
    "VW": {
        f"SquareCB, gamma {gamma}, rate {rate}": partial(play_square_cb, gamma, rate)
        for gamma in (30, 300, 3000)
        for rate in (0.1, 0.5)
    },
}
GRID_SIZES = (12, 26)
"""A peer also does better on a coarser grid, so it gets the better of these."""


def peer_total(play: Callable, env: gb.envs.Replay, arms: int) -> float:
    kept = np.unique(np.linspace(0, len(env.graph) - 1, arms).round().astype(int))
    payoffs = payoff_table(env)[:, kept]
    graph = gb.Graph(env.graph.to_matrix().toarray()[np.ix_(kept, kept)])
    plays = play(graph, (payoffs - payoffs.min()) / (np.ptp(payoffs) or 1))
    return float(payoffs[np.arange(len(plays)), plays].sum())
