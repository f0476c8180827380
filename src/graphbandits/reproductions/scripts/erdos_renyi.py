import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import Finding, Panel, at_most, grows_as, worst
from graphbandits.reproductions.job import GAPS, WORST_GAP, ReproductionJob, needle

CLAIM = (
    "If each edge is drawn afresh with probability r, regret follows F = √(T m ln K), where "
    "m = (1 − (1 − r)^K)/r. Exp3-SET's is proved to be at most √2 F (Alon, Cesa-Bianchi, Gentile "
    "and Mansour 2013). Exp3.G is held to the same rules, though its own bound is in α."
)
ARMS = 20
CHANCES = (0.01, 0.05, 0.1, 0.2, 0.5, 1)


def run(job: ReproductionJob) -> Finding:
    horizon, runs = job.size((10_000, 20), (500, 3))
    learners = {"Exp3-SET": gb.Exp3SET(), "Exp3.G": gb.Exp3G(), "Uniform": gb.Uniform()}
    graphs = [gb.graphs.changing_erdos_renyi(ARMS, r) for r in CHANCES]
    grids = ([needle(graph, gap) for gap in GAPS] for graph in graphs)
    played = [job.regrets(list(learners.values()), envs, horizon, runs) for envs in grids]
    regrets = dict(zip(learners, np.stack(played, axis=1)))
    m = np.array([(1 - (1 - r) ** ARMS) / r for r in CHANCES])
    formula = np.sqrt(horizon * m * np.log(ARMS))
    series = {name: worst(regret) for name, regret in regrets.items()}
    shares = {name: each / formula[:, None] for name, each in series.items()}
    checks = []
    for name in ("Exp3-SET", "Exp3.G"):
        highest, control = shares[name].max(axis=0), shares["Uniform"].max(axis=0)
        checks += [
            grows_as(f"Exponent of m: {name}", 1 / 2, m, regrets[name], regrets["Uniform"]),
            at_most(f"Highest regret / F: {name}", 2**0.5, highest, control),
        ]
    guides = {"√2 F": 2**0.5 * formula, "F": formula}
    panel = Panel("Erdős–Rényi feedback", "Edge probability r", CHANCES, series, guides=guides)
    setup = (
        f"{runs} runs of {horizon:,} rounds on K = {ARMS} arms, with each graph shown after "
        f"acting. Losses are Bernoulli with mean 1/2, and one arm is better by a gap. {WORST_GAP}"
    )
    return Finding(CLAIM, setup, checks, [panel])
