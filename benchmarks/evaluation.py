"""Offline evaluation: how often its 95% intervals hold the truth, and how wide they are."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from timing import print_header, print_row

import graphbandits as gb

ORDERED = gb.graphs.ordered(20)
ROUNDS = 500
WEIGHTED = ["ips", "snips", "dr"]


def adaptive_log(rng, graph, means):
    """A logger that chases its running means, with less and less exploring. Rewards are 0 or 1."""
    edges, arms = graph.to_matrix().toarray(), len(graph)
    rewards = (rng.random(means.shape) < means).astype(float)
    totals, counts = np.zeros(arms), np.ones(arms)
    chances, played = np.zeros(means.shape), np.zeros(len(means), int)
    for start in range(0, len(means), 25):
        rows, exploring = slice(start, start + 25), min(1, 3 / np.sqrt(start + 1))
        chance = np.full(arms, exploring / arms)
        chance[(totals / counts).argmax()] += 1 - exploring
        chances[rows], played[rows] = chance, rng.choice(arms, len(means[rows]), p=chance)
        totals += (edges[played[rows]] * rewards[rows]).sum(0)
        counts += edges[played[rows]].sum(0)
    return {"arm": played, "rewards": rewards, "probabilities": chances}


def uniform_log(rng, means):
    rewards = (rng.random(means.shape) < means).astype(float)
    return {"arm": rng.integers(means.shape[1], size=len(means)), "rewards": rewards}


def steady_means(rng, arms=20):
    return np.tile(rng.uniform(0.1, 0.9, arms), (ROUNDS, 1))


def uniform_logging(rng):
    means, arm = steady_means(rng), rng.integers(20)
    options = {"logging": "uniform", "reward_range": (0, 1), "method": WEIGHTED}
    return gb.evaluate(uniform_log(rng, means), ORDERED, arm, **options), means[0, arm]


def adaptive_logging(rng):
    graph, means = gb.graphs.erdos_renyi(10, 0.3, seed=0), steady_means(rng, 10)
    arm, log = rng.integers(10), adaptive_log(rng, graph, means)
    methods = [*WEIGHTED, "revealed"]
    return gb.evaluate(log, graph, arm, reward_range=(0, 1), method=methods), means[0, arm]


def drift_and_a_policy(rng):
    """The truth is the policy's mean over the logged rounds."""
    hour = np.arange(ROUNDS) % 2
    means = np.linspace(*rng.uniform(0.1, 0.9, (2, 20)), ROUNDS)
    means[hour == 1] = means[hour == 1, ::-1]
    arms, log = rng.integers(20, size=2), adaptive_log(rng, ORDERED, means) | {"hour": hour}
    options = {"features": ["hour"], "reward_range": (0, 1), "method": [*WEIGHTED, "bounds"]}
    found = gb.evaluate(log, ORDERED, lambda context: arms[context["hour"]], **options)
    return found, means[np.arange(ROUNDS), arms[hour]].mean()


def auto_on_a_graph(rng):
    means, arm = rng.uniform(0.1, 0.9, 20), rng.integers(20)
    agent = gb.Agent(ORDERED, seed=int(rng.integers(2**31)), reward_range=(0, 1))
    for rewards in rng.random((ROUNDS // 10, 10, 20)) < means:
        agent.update_many(agent.choose_many(10), rewards=rewards)
    found = agent.evaluate(arm)
    found.loc[1] = {**agent.estimates().loc[arm], "method": "estimates()"}
    return found, means[arm]


def auto_on_stock(rng):
    from scipy.stats import poisson

    mean, level = rng.uniform(10, 25), int(rng.integers(5, 25))
    agent = gb.Agent(gb.problems.Stock(range(41), 5, 3), seed=int(rng.integers(2**31)))
    for demands in rng.poisson(mean, (ROUNDS // 10, 10)):
        batch = agent.choose_many(10)
        agent.update_many(batch, sold=np.minimum(demands, batch.arms))
    found = agent.evaluate(level, method=["bounds", "revealed"])
    found.loc[2] = {**agent.estimates().loc[level], "method": "estimates()"}
    return found, 5 * poisson.sf(np.arange(level), mean).sum() - 3 * level


def exp3_ix_in_a_store(rng):
    means, arm = rng.uniform(0.1, 0.9, 20), rng.integers(20)
    with tempfile.TemporaryDirectory() as folder:
        options = {"seed": int(rng.integers(2**31)), "store": Path(folder) / "log.db"}
        with gb.Agent(ORDERED, gb.Exp3IX(), reward_range=(0, 1), **options) as agent:
            for rewards in (rng.random((4, 50, 20)) < means).astype(float):
                agent.update_many(agent.choose_many(50), rewards=rewards)
            return agent.evaluate(arm, method=WEIGHTED), means[arm]


CASES = [
    uniform_logging,
    adaptive_logging,
    drift_and_a_policy,
    auto_on_a_graph,
    auto_on_stock,
    exp3_ix_in_a_store,
]


def coverage(case, logs, seed=0):
    """For each method: the share of logs covered, the median width, and the mean error."""
    rng, rows = np.random.default_rng(seed), {}
    for _ in range(logs):
        found, truth = case(rng)
        for each in found.itertuples():
            low, high = np.nan_to_num([each.low, -each.high], nan=-np.inf) * [1, -1]
            covers = low - 1e-9 <= truth <= high + 1e-9
            rows.setdefault(each.method, []).append(
                (covers, each.high - each.low, each.estimate - truth)
            )
    summaries = {method: np.array(each).T for method, each in rows.items()}
    return {m: (c.mean(), np.nanmedian(w), np.nanmean(e)) for m, (c, w, e) in summaries.items()}


def width_ratios(rounds, logs, seed=0):
    """The median over arms of each method's width, over that of IPS on the played arm alone."""
    rng, ratios = np.random.default_rng(seed), []
    for _ in range(logs):
        log = uniform_log(rng, np.tile(rng.uniform(0.1, 0.9, 20), (rounds, 1)))
        options = {"logging": "uniform", "reward_range": (0, 1)}
        plain = gb.evaluate(log, gb.graphs.bandit(20), method="ips", **options)
        ours = [gb.evaluate(log, ORDERED, method=method, **options) for method in ("ips", "dr")]
        ratios.append([((x.high - x.low) / (plain.high - plain.low)).median() for x in ours])
    return np.mean(ratios, 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=2000)
    logs = parser.parse_args().logs
    print_header("Rounds", "IPS width over plain", "Doubly robust width over plain")
    for rounds in (500, 2000, 20_000):
        print_row(f"{rounds:,}", *(f"{each:.2f}" for each in width_ratios(rounds, 10)))
    print()
    print_header("Log", "Method", "Covered", "Median width", "Mean error")
    for case in CASES:
        for method, (covered, width, error) in coverage(case, logs).items():
            name = case.__name__.replace("_", " ")
            print_row(name, method, f"{covered:.1%}", f"{width:.2f}", f"{error:+.3f}")
