"""The learners with features beside Vowpal Wabbit. Name `regret`, `solver` or `speed`, or run all.

Times are CPU time on one thread, after compiling.
"""

import itertools
import sys
import time

import numpy as np
import pandas as pd
from context_cases import FRESH
from timing import cpu_seconds, print_header, print_row
from vowpalwabbit import Workspace

import graphbandits as gb
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.spreading import new_action_solver
from graphbandits.simulate.measurements import mean_interval

SEEDS, VW_SEEDS, TUNING_SEED = range(100, 130), range(100, 106), 0
SQUARE_CB = "--cb_explore_adf --squarecb -q sa --quiet"


def shared_lines(rows):
    return ["shared |s " + " ".join(f"f{n}:{x:.4g}" for n, x in enumerate(row)) for row in rows]


def vw_round(model, shared, lines, rng):
    chances = np.array(model.predict([shared, *lines]))
    played = rng.choice(len(lines), p=chances / chances.sum())
    return played, chances[played]


def vw_regret(env, gamma, rate):
    """It learns from every revealed arm. Its inputs are scaled with the whole run in view."""
    table = pd.get_dummies(env.frame, dtype=float)
    skewed = table.columns[(table.min() > 0) & (table.skew() > 2)]
    table[skewed] = np.log(table[skewed])
    rows = ((table - table.mean()) / table.std()).fillna(0).to_numpy()
    losses = (env.losses - env.losses.mean()) / env.losses.std() / 2
    model = Workspace(f"{SQUARE_CB} --gamma_scale {gamma} -l {rate}")
    lines, rng = [f"|a arm{arm}" for arm in env.graph.arms], np.random.default_rng(0)
    regret = 0.0
    for shared, row, means in zip(shared_lines(rows), losses, env.means):
        played = vw_round(model, shared, lines, rng)[0]
        regret += means[played] - means.min()
        for arm in env.graph.edges.reveals(played):
            model.learn([shared, f"0:{row[arm]}:1 {lines[arm]}"])
    model.finish()
    return regret


def regret_of(learner, env, seed):
    return gb.compare(learner, env, runs=1, seed=seed, workers=1).regret[0, 0, -1]


def without_features(env):
    return type(env)(env.losses, env.means, env.graph, None)


def tuned(play, case, *grids):
    trial = case.instance(TUNING_SEED)
    return min(itertools.product(*grids), key=lambda options: play(trial, *options))


def regret():
    print_header(
        "Case", "`Auto`", "No features", "`SquareCBG`", "`LinUCB`", "`LinTS`", "VW", "÷ VW"
    )
    ratios = []
    for case in FRESH:
        envs = {seed: case.instance(seed) for seed in SEEDS}
        columns = [[regret_of(gb.Auto(), env, seed) for seed, env in envs.items()]]
        columns += [[regret_of(gb.Auto(), without_features(e), s) for s, e in envs.items()]]
        for learner in (gb.SquareCBG(), gb.LinUCB(), gb.LinTS()):
            fits = envs[SEEDS[0]].graph.has_self_loops or not learner.needs.self_loops
            columns += [[regret_of(learner, e, s) if fits else np.nan for s, e in envs.items()]]
        options = tuned(vw_regret, case, (1, 10, 100, 1000), (0.03, 0.15, 0.7))
        columns += [[vw_regret(envs[seed], *options) for seed in VW_SEEDS]]
        ratios.append([np.mean(columns[0][: len(each)]) / np.mean(each) for each in columns])
        print_row(case.name, *map(interval, columns), f"{ratios[-1][-1]:.2f}")
    means = np.exp(np.nanmean(np.log(ratios), axis=0))
    print_row("`Auto` ÷ it, geometric mean", *(f"{mean:.2f}" for mean in means), "")


def interval(values):
    mean, _, high = (each[0] for each in mean_interval(np.array([values])))
    return "" if np.isnan(mean) else f"{mean:,.0f} ± {high - mean:,.0f}"


def dec(chances, matrix, losses, gamma):
    seen = matrix.T @ chances
    worst = (chances**2 / seen).sum() + (1 - 2 * chances) / seen - gamma * losses
    return chances @ losses + worst.max() / gamma


def vw_graph_feedback(matrix, losses, gamma):
    """Its distribution, the losses that it predicted, and the seconds that it took.

    Its solver takes a column as the arm played, so it is given the transpose.
    """
    model = Workspace(
        f"--cb_explore_adf --graph_feedback --gamma_scale {gamma} --gamma_exponent 0 --quiet"
    )
    for arm, loss in enumerate(losses):
        model.set_weight(model.hash_feature(f"arm{arm}", model.hash_space("a")), 0, loss)
    edges = " ".join(f"{seen},{played},1" for played, seen in np.argwhere(matrix))
    lines = [f"shared graph {edges} |s", *(f"|a arm{arm}" for arm in range(len(losses)))]
    start = time.process_time()
    chances = np.array(model.predict(lines))
    taken = time.process_time() - start
    model.finish()
    return chances / chances.sum(), taken


def decision_seconds(graph, learner, rounds):
    """`Agent.choose`, with 5 features, while it learns."""
    rng, agent, total = np.random.default_rng(0), gb.Agent(graph, learner, features=5, seed=0), 0
    weights = rng.normal(size=(5, len(graph)))
    for context in rng.normal(size=(rounds, 5)):
        start = time.process_time()
        decision = agent.choose(context)
        total += time.process_time() - start
        losses = 1 / (1 + np.exp(-context @ weights))
        agent.update(decision, losses={arm: losses[arm] for arm in decision.reveals})
    return total / rounds


def solver():
    print_header("Graph of 10 arms", "VW", "`SquareCBG`", "Faster", "γ dec: VW", "γ dec: ours")
    for name, graph, closed_forms in (
        ("Random, p = 0.1", gb.graphs.erdos_renyi(10, 0.1, seed=1), True),
        ("Random, p = 0.3", gb.graphs.erdos_renyi(10, 0.3, seed=2), True),
        ("Broken clique", gb.graphs.broken_clique(10), True),
        ("Ordered, solved", gb.graphs.ordered(10), False),
        ("Ordered, closed form", gb.graphs.ordered(10), True),
    ):
        matrix, rng = graph.to_matrix().toarray(), np.random.default_rng(0)
        spreader, theirs, ours, times = new_action_solver(Setting(graph), closed_forms), [], [], []
        for gamma in (10, 100, 1000):
            losses = rng.random(10).astype(np.float32).astype(float)
            chances, taken = vw_graph_feedback(matrix, losses, gamma)
            spreader.spread(graph.edges, losses, gamma)
            theirs.append(f"{gamma * dec(chances, matrix, losses, gamma):.4f}")
            ours.append(f"{gamma * dec(spreader.chances, matrix, losses, gamma):.4f}")
            times.append(taken)
        own = decision_seconds(graph, gb.SquareCBG(closed_forms=closed_forms), 2000)
        speeds = f"{np.mean(times) * 1e3:.0f} ms", f"{own * 1e6:.0f} µs"
        print_row(
            name, *speeds, f"{np.mean(times) / own:,.0f}×", ", ".join(theirs), ", ".join(ours)
        )
    for p in (0.05, 0.3, 0.8):
        own = decision_seconds(gb.graphs.erdos_renyi(100, p, seed=0), gb.SquareCBG(), 300)
        print(f"100 arms, directed, p = {p}: {own * 1e3:.2f} ms a decision")


def speed(rounds=20_000, arms=100, features=20):
    """A round is a decision and its update. VW learns from the played arm alone, its least work."""
    rng = np.random.default_rng(0)
    contexts = rng.normal(size=(rounds, features))
    losses = contexts @ rng.normal(0, 0.2, (features, arms)) + rng.normal(size=(rounds, arms))
    demand = rng.poisson(40 * np.exp(contexts @ rng.normal(0, 0.06, features))).tolist()
    graph, stock = gb.graphs.erdos_renyi(arms, 0.05, seed=0), gb.problems.Stock(range(arms), 5, 3)
    rows, texts = losses.tolist(), shared_lines(contexts[:1000])

    def vw():
        model, lines = Workspace(SQUARE_CB), [f"|a arm{arm}" for arm in range(arms)]
        for shared, row in zip(texts, rows):
            arm, chance = vw_round(model, shared, lines, rng)
            model.learn(
                [shared, *lines[:arm], f"0:{row[arm]}:{chance} {lines[arm]}", *lines[arm + 1 :]]
            )
        model.finish()

    def agent_on_graph():
        agent = gb.Agent(graph, features=features, seed=0)
        for context, row in zip(contexts, rows):
            decision = agent.choose(context)
            agent.update(decision, losses={arm: row[arm] for arm in decision.reveals})

    def agent_on_stock():
        agent = gb.Agent(stock, features=features, seed=0)
        for context, wanted in zip(contexts, demand):
            decision = agent.choose(context)
            agent.update(decision, sold=min(wanted, decision.arm))

    def compared(env):
        return lambda: gb.compare(gb.Auto(), env, runs=1, workers=1)

    theirs = cpu_seconds(vw) / len(texts)
    print_header("20 features, 100 arms", "µs a round", "Faster than VW")
    print_row("VW `--squarecb`", f"{theirs * 1e6:,.0f}", "")
    for name, work in {
        "`Auto` on a graph, `Agent`": agent_on_graph,
        "`Auto` on a graph, `compare`": compared(gb.envs.Table(losses, graph, contexts=contexts)),
        "`Auto` on `Stock`, `Agent`": agent_on_stock,
        "`Auto` on `Stock`, `compare`": compared(gb.envs.Replay(stock, demand, contexts)),
    }.items():
        own = cpu_seconds(work) / rounds
        print_row(name, f"{own * 1e6:.1f}", f"{theirs / own:.0f}×")


if __name__ == "__main__":
    for part in (regret, solver, speed):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
            print()
