"""Fixed tables built against `Auto` itself: fitted to its earlier runs, or found by a search."""

import numpy as np

import graphbandits as gb

RUNS = 8
SEGMENTS = 8


def regret_on(table, graph, runs=RUNS, seed=0):
    env = gb.envs.Table(table, graph, (0, 1))
    results = gb.compare(gb.Auto(), env, runs=runs, seed=seed, checkpoints=1, progress=False)
    return float(results.regret[0, :, -1].mean())


def rounds_that_show(arm, table, graph, seed):
    agent = gb.Agent(graph, seed=seed, loss_range=(0, 1), horizon=len(table))
    reveals = [graph.edges.reveals(played).tolist() for played in range(len(graph))]
    shown = []
    for t, losses in enumerate(table.tolist()):
        decision = agent.choose()
        agent.update(decision, losses={each: losses[each] for each in reveals[decision.arm]})
        if arm in reveals[decision.arm]:
            shown.append(t)
    return shown


def fitted_table(graph, horizon, seeds=4, most_poor=0.2):
    """The last arm is the best by far, except in the rounds where earlier runs looked at it."""
    noise = 0.01 * np.random.default_rng(0).uniform(-1, 1, (horizon, len(graph)))
    poor = np.append(np.linspace(0.5, 0.6, len(graph) - 1), 0.9) + noise
    table = poor.copy()
    table[100:, -1] = 0
    for seed in range(seeds):
        looks = rounds_that_show(len(graph) - 1, poor, graph, 1000 + seed)
        looks = looks[: round(most_poor * horizon / seeds)]
        table[looks] = poor[looks]
    return table


def table_of(genes, horizon):
    """Stretches of time, each with a length, a noise, a period and two means for each arm."""
    ends = np.cumsum(np.exp(6 * genes[:, 0]))
    stretch = np.searchsorted(ends, np.arange(horizon) * ends[-1] / horizon, "right")
    noise, period = genes[stretch, 1:2] ** 3, np.ceil(np.exp(7 * genes[stretch, 2]))
    first, second = np.split(genes[stretch, 3:], 2, axis=1)
    means = np.where((np.arange(horizon) // period % 2 == 0)[:, None], first, second)
    coins = np.random.default_rng(0).random(means.shape) < means
    return (1 - noise) * means + noise * coins


def searched_table(graph, horizon, steps):
    """Hill climbing on `Auto`'s mean regret, with other seeds than the table is scored on."""
    rng = np.random.default_rng(0)
    # It starts with all stretches alike, since following a change earns a negative regret.
    best, most = np.tile(rng.random(3 + 2 * len(graph)), (SEGMENTS, 1)), -np.inf
    for _ in range(steps):
        genes, changed = best.copy(), rng.random(best.shape) < rng.choice([0.03, 0.1, 0.4])
        genes[changed] = rng.uniform(-0.3, 1.3, changed.sum()).clip(0, 1)
        regret = regret_on(table_of(genes, horizon), graph, runs=2, seed=1)
        if regret > most:
            best, most = genes, regret
    return table_of(best, horizon)


def main():
    graphs = {
        "bandit, 2 arms": gb.graphs.bandit(2),
        "bandit, 5 arms": gb.graphs.bandit(5),
        "2 cliques of 3": gb.graphs.cliques([3, 3]),
        "loopless clique, 4 arms": gb.graphs.loopless_clique(4),
        "revealing action, 3 arms": gb.graphs.revealing_action(3),
    }
    horizon = 100_000
    print("| Graph | Fitted to its runs | Found by search | Proved bound |\n" + "| --- " * 4 + "|")
    for name, graph in graphs.items():
        tables = fitted_table(graph, horizon), searched_table(graph, horizon, steps=200)
        cells = [regret_on(table, graph, runs=40) for table in tables]
        cells.append(gb.regret_bound(gb.Auto(), graph, horizon))
        print(f"| {name} | " + " | ".join(f"{cell:,.0f}" for cell in cells) + " |", flush=True)


if __name__ == "__main__":
    main()
