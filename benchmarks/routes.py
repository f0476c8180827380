"""Regret and speed on routes: python benchmarks/routes.py DATA [PART ...]

The parts are grids, cities, restriction, games and speed. DATA/roads holds the _net and _flow files
of SiouxFalls, Anaheim and ChicagoSketch, from github.com/bstabler/TransportationNetworks.
"""

import sys
import time
from itertools import pairwise
from pathlib import Path

import networkx
import numpy as np
from timing import print_header, print_row

import graphbandits as gb
from graphbandits.envs.sets import delayed_times
from graphbandits.simulate.measurements import mean_interval

ZONES = {"SiouxFalls": 24, "Anaheim": 38, "ChicagoSketch": 387}
GRID_CASES = [  # The side, the feedback, the learner, the shortest horizon and the number of seeds.
    (18, "roads", gb.Auto(), 1000, 8),
    (18, "side_streets", gb.Auto(), 1000, 8),
    (5, "total", gb.Auto(), 1000, 8),
    (5, "total", gb.ComBand(), 10_000, 4),
    (5, "total", gb.ComBand("uniform"), 10_000, 4),
    (18, "side_streets", gb.FPLIX(), 500, 1),
    (18, "roads", gb.FPLIX(), 300, 1),
]


def city(data, name, kind="net"):
    return gb.graphs.road_network(data / "roads" / f"{name}_{kind}.tntp")


def trips(name, count):
    rng = np.random.default_rng(0)
    return [(rng.choice(ZONES[name], 2, replace=False) + 1).tolist() for _ in range(count)]


def spread(values, form=",.0f"):
    mean, _, high = (each[0] for each in mean_interval(np.array([values])))
    return f"{mean:{form}} ± {high - mean:{form}}"


def grids(data):
    """Each horizon is a run of its own, on a new draw of the means for each seed."""
    print_header("Grid", "Sees", "Learner", "Rounds", "Regret a round", "Exponent")
    for side, feedback, learner, shortest, seeds in GRID_CASES:
        grid, sink = gb.graphs.street_grid(side, side), (side - 1, side - 1)
        envs = [
            gb.envs.Routing(grid, (0, 0), sink, feedback=feedback, seed=n) for n in range(seeds)
        ]
        horizons = shortest * 10 ** np.arange(3)
        regret = np.array([[final(learner, env, rounds) for env in envs] for rounds in horizons])
        print_row(
            f"{side} × {side}",
            feedback,
            learner.label,
            " / ".join(f"{rounds:,}" for rounds in horizons),
            " / ".join(f"{each:.3g}" for each in regret.mean(axis=1) / horizons),
            f"{np.log10(regret[2].mean() / regret[1].mean()):.2f}",
        )


def final(learner, env, rounds, runs=1):
    return gb.compare(learner, env, rounds, runs, workers=1, checkpoints=1).regret.mean()


def cities(data, rounds=1000):
    """Shuffled means have nothing to do with the map, so Auto gains nothing by reading it."""
    learners = [gb.FollowMap(), gb.FPLIX(), gb.FPLIX(10), gb.FPLIX(100), gb.FPLIX(1000), gb.Auto()]
    print_header("City", "Means", "Sees", *(each.label for each in learners), "Worst ratio")
    for name in ZONES:
        network, ends = city(data, name), trips(name, 6 if name == "ChicagoSketch" else 20)
        for means in ("delayed", "shuffled"):
            found = {}
            for feedback in ("roads", "side_streets"):
                envs = [
                    gb.envs.Routing(
                        network, *trip, true_times(network, means, n), feedback=feedback
                    )
                    for n, trip in enumerate(ends)
                ]
                regret = np.array([[final(each, env, rounds) for env in envs] for each in learners])
                found[feedback], has_choice = regret, regret[1] > 0
                worst = (regret[-1, has_choice] / regret[1, has_choice]).max()
                print_row(name, means, feedback, *map(spread, regret), f"{worst:.3f}")
            saved = found["roads"] - found["side_streets"]
            print_row(name, means, "saved", *map(spread, saved), "")


def true_times(network, kind, seed):
    times = delayed_times(network, seed)
    if kind == "delayed":
        return times
    return dict(zip(times, np.random.default_rng(seed).permutation(list(times.values()))))


def restriction(data):
    """How much slower the best forward route is than the best of all, over 100 trips."""
    print_header("City", "Means", "Trips affected", "Mean", "Most")
    for name in ZONES:
        network, flows, excess = city(data, name), city(data, name, "flow").times, {}
        for n, trip in enumerate(trips(name, 100)):
            problems = [gb.problems.Route(network, *trip, paths=p) for p in ("forward", "all")]
            kinds = {kind: true_times(network, kind, n) for kind in ("delayed", "shuffled")}
            for kind, times in {"equilibrium": flows, **kinds}.items():
                forward, free = (quickest(problem, times) for problem in problems)
                excess.setdefault(kind, []).append(forward / free - 1)
        for kind, each in excess.items():
            shares = np.mean(np.greater(each, 1e-9)), np.mean(each), max(each)
            print_row(name, kind, *(f"{share:.1%}" for share in shares))


def quickest(problem, times):
    weights = np.array([times[road] for road in problem.roads])
    return weights[problem.cheapest(weights)].sum()


def games(data):
    print_header("Four players", "Sees", "Rounds", "Loss a round", "Coarse", "Nash")
    grid, trip = gb.graphs.street_grid(5, 5), [((0, 0), (4, 4))]
    for feedback, classic in (("roads", gb.FPLIX()), ("total", gb.ComBand())):
        for learner in (classic, gb.Auto()):
            for rounds in (1000, 30_000):
                game = gb.play_congestion([learner] * 4, grid, trip, rounds, 5, feedback=feedback)
                last = game.equilibrium().iloc[-1]
                gaps = (
                    f"{last[n]:.3f} ± {last[n + '_high'] - last[n]:.3f}" for n in ("coarse", "nash")
                )
                loss = f"{game.loss[:, :, -1].mean() / rounds:.2f}"
                print_row(learner.label, feedback, f"{rounds:,}", loss, *gaps)


def speed(data):
    """Rounds in a second of CPU on Chicago. The peer's loops only search, on fixed weights."""
    network, ends = city(data, "ChicagoSketch"), trips("ChicagoSketch", 10)
    graph = networkx.DiGraph([(*road, {"weight": time}) for road, time in network.times.items()])
    times = delayed_times(network, 0)

    def searching(search):
        return [lambda trip=trip: len([search(graph, *trip) for _ in range(30)]) for trip in ends]

    def comparing(learner, rounds, **options):
        envs = [gb.envs.Routing(network, *trip, times, **options) for trip in ends]
        return [lambda env=env: final(learner, env, rounds) * 0 + rounds for env in envs]

    def drive(agent):
        for _ in range(500):
            decision = agent.choose()
            agent.update(decision, times={road: times[road] for road in pairwise(decision.arm)})
        return 500

    agents = [gb.Agent(gb.problems.Route(network, *trip), seed=0) for trip in ends]
    works = {
        "networkx.dijkstra_path": searching(networkx.dijkstra_path),
        "networkx.bidirectional_dijkstra": searching(networkx.bidirectional_dijkstra),
        "Auto": comparing(gb.Auto(), 2000),
        "Auto, side streets": comparing(gb.Auto(), 2000, feedback="side_streets"),
        "Auto, all paths": comparing(gb.Auto(), 1000, paths="all"),
        "Auto, in an Agent": [lambda agent=agent: drive(agent) for agent in agents],
        "Auto, totals": comparing(gb.Auto(), 50, feedback="total"),
        "FPLIX": comparing(gb.FPLIX(), 50),
    }
    seconds = np.min([[np.mean([*map(cost, each)]) for each in works.values()] for _ in "123"], 0)
    print_header("Loop", "Rounds a second", "Against dijkstra_path")
    for name, each in zip(works, seconds):
        print_row(name, f"{1 / each:,.0f}", f"{seconds[0] / each:.1f}×")


def cost(work):
    start = time.process_time()
    rounds = work()
    return (time.process_time() - start) / rounds


if __name__ == "__main__":
    parts = {each.__name__: each for each in (grids, cities, restriction, games, speed)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
        print()
