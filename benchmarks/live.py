"""One choose and one update from Python: `gb.Agent` beside pymab's same algorithm, and batches."""

import time

import numpy as np
from peers import pymab_policy
from simulators import our_learner
from timing import best_rates, mean_rewards, print_header, print_row

import graphbandits as gb

BATCH = 1000


def works(algorithm, arms):
    means = mean_rewards(arms).tolist()
    draws = np.random.default_rng(0).random(min(20_000, 20_000_000 // arms)).tolist()
    agent = gb.Agent(gb.graphs.bandit(arms), our_learner(algorithm, arms), seed=0)
    policy, rng = pymab_policy(algorithm, arms), np.random.default_rng(0)

    def ours(draws=draws):
        for draw in draws:
            decision = agent.choose()
            agent.update(decision, rewards={decision.arm: float(draw < means[decision.arm])})
        return len(draws)

    def theirs(draws=draws):
        for draw in draws:
            arm = policy.select_action(rng=rng)
            policy.update(action=arm, reward=float(draw < means[arm]))
        return len(draws)

    if algorithm == "UCB":  # Trying each arm once is not yet the algorithm's usual work.
        ours([0.5] * arms), theirs([0.5] * arms)
    return {"ours": ours, "pymab": theirs}


def batch_works(algorithm, arms):
    means, draws = mean_rewards(arms), np.random.default_rng(0).random((20, BATCH))
    agent = gb.Agent(gb.graphs.bandit(arms), our_learner(algorithm, arms), seed=0)

    def columns():
        for row in draws:
            batch = agent.choose_many(BATCH)
            agent.update_many(batch, rewards=row < means[list(batch.arms)])
        return draws.size

    def records(means=means.tolist()):  # noqa: B008
        for row in draws.tolist():
            batch = list(agent.choose_many(BATCH))
            rewards = [{each.arm: float(draw < means[each.arm])} for each, draw in zip(batch, row)]
            agent.update_many(batch, rewards=rewards)
        return draws.size

    return {"single": works(algorithm, arms)["ours"], "columns": columns, "records": records}


def stock_works(levels):
    demands = np.random.default_rng(0).poisson(levels / 3, 5 * BATCH)
    agent = gb.Agent(gb.problems.Stock(range(levels), price=5, cost=3), seed=0)

    def single():
        for demand in demands.tolist():
            decision = agent.choose()
            agent.update(decision, sold=min(demand, decision.arm))
        return len(demands)

    def columns():
        for row in demands.reshape(-1, BATCH):
            batch = agent.choose_many(BATCH)
            agent.update_many(batch, sold=np.minimum(row, batch.arms))
        return len(demands)

    return {"single": single, "columns": columns}


def microseconds(works):
    return [1e6 / rate for rate in best_rates(works, 3, time.process_time).values()]


if __name__ == "__main__":
    print_header("Algorithm", "Arms", "Ours, µs", "pymab, µs", "Speed over pymab")
    for algorithm in ("Exp3", "UCB", "Thompson"):
        for arms in (10, 100, 1000, 100_000):
            ours, theirs = microseconds(works(algorithm, arms))
            print_row(
                algorithm, f"{arms:,}", f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.1f}×"
            )
    print()
    print_header("Algorithm", "Arms", "One by one, µs", "Batch in columns", "Batch of records")
    for algorithm in ("Exp3", "UCB", "Thompson"):
        for arms in (10, 100):
            single, *batches = microseconds(batch_works(algorithm, arms))
            cells = [f"{each:.2f} ({each / single:.0%})" for each in batches]
            print_row(algorithm, arms, f"{single:.1f}", *cells)
    single, columns = microseconds(stock_works(81))
    print_row("Auto on Stock", 81, f"{single:.1f}", f"{columns:.2f} ({columns / single:.0%})", "")
