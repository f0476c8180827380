import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import Finding, Panel, grows_as, worst
from graphbandits.reproductions.job import GAPS, WORST_GAP, ReproductionJob, needle

CLAIM = (
    "At a fixed horizon, Exp3.G's regret grows as √α in the independence number of a strongly "
    "observable graph, and as δ^(1/3) in the weak domination number of a weakly observable one "
    "(Alon, Cesa-Bianchi, Dekel and Koren 2015, Theorem 2)."
)
ARMS, HUBS, LEAVES = 32, 8, 16


def hubs_and_leaves(used: int) -> gb.Graph:
    """Each hub reveals itself. The first few share out the leaves, which reveal nothing."""
    matrix = np.diag([1] * HUBS + [0] * LEAVES)
    matrix[np.arange(LEAVES) % used, HUBS + np.arange(LEAVES)] = 1
    return gb.Graph(matrix, self_loops=False)


def run(job: ReproductionJob) -> Finding:
    horizon, runs = job.size((50_000, 30), (2000, 4))  # The theorem needs T ≥ K³ ln K / δ².
    strong = [gb.graphs.cliques([ARMS // count] * count) for count in (1, 2, 4, 8, 16, 32)]
    weak = [hubs_and_leaves(used) for used in (1, 2, 4, 8)]
    alphas = [graph.independence_number().lower for graph in strong]
    deltas = [graph.weak_domination_number().upper for graph in weak]
    checks, panels = [], []
    for title, symbol, power, slope, graphs, sizes, costly in (
        ("From experts to bandits", "α", 1 / 2, "1/2", strong, alphas, range(0)),
        ("Weakly observable", "δ", 1 / 3, "1/3", weak, deltas, range(HUBS)),
    ):
        grids = ([needle(graph, gap, costly=costly) for gap in GAPS] for graph in graphs)
        played = [job.regrets([gb.Exp3G(), gb.Uniform()], envs, horizon, runs) for envs in grids]
        regret, uniform = np.stack(played, axis=1)
        checks.append(grows_as(f"Exponent of {symbol}", power, sizes, regret, uniform))
        series = {"Exp3.G": worst(regret), "Uniform": worst(uniform)}
        guide = {f"Slope {slope}": 0.7 * series["Exp3.G"][0, 0] * np.power(sizes, power)}
        panels.append(Panel(title, symbol, sizes, series, guides=guide))
    setup = (
        f"{runs} runs of {horizon:,} rounds. For α, {ARMS} arms form α equal cliques. For δ, there "
        f"are {HUBS} hubs that lose 1, of which δ share out {LEAVES} leaves to reveal. Other "
        f"losses are Bernoulli with mean 1/2, and one arm is better by a gap. {WORST_GAP}"
    )
    return Finding(CLAIM, setup, checks, panels)
