import numpy as np

import graphbandits as gb
from graphbandits.core.arrays import Floats
from graphbandits.reproductions import networks
from graphbandits.reproductions.findings import Finding, Panel, at_most, mean
from graphbandits.reproductions.job import ReproductionJob

CLAIM = (
    "While there are fewer rounds than nodes, the effective dimension d is far below the number "
    "of nodes N (Valko, Munos, Kveton and Kocák 2014). By the definition of 2020 it is at most "
    "twice what it is by that of 2014 (Kocák, Munos, Kveton, Agrawal and Valko 2020)."
)


def dimensions(weights: Floats, horizons: list[int]) -> Floats:
    """By definition and horizon."""
    return np.array(
        [
            [gb.graphs.effective_dimension(weights, t, 0.01, year, np.inf).upper for t in horizons]
            for year in (2020, 2014)
        ]
    )


def run(job: ReproductionJob) -> Finding:
    draws = 1 if job.network else job.size(8, 2)
    rng, checks, panels = np.random.default_rng(job.seed), [], []
    for family in networks.families(job):
        drawn = [networks.similarity(family, job, rng) for _ in range(draws)]
        nodes = len(drawn[0])
        horizons = [max(nodes // part, 1) for part in job.size((16, 8, 4, 2, 1), (2, 1))]
        new, old = np.stack([dimensions(weights, horizons) for weights in drawn], axis=-1)
        apart = dimensions(np.zeros((nodes, nodes)), horizons[-1:])[0, 0]
        checks += [
            at_most(f"d of 2020 / N at T = N: {family}", 0.1, mean(new[-1]) / nodes, apart / nodes),
            at_most(f"Largest d of 2020 / d of 2014: {family}", 2, (new / old).max()),
        ]
        series = {"Definition of 2020": mean(new), "Definition of 2014": mean(old)}
        title = f"{family}, N = {nodes:,}"
        panels.append(Panel(title, "Horizon T", horizons, series, "Effective dimension", log="x"))
    means = f" Means are over {draws} draws." * (draws > 1)
    setup = f"{networks.described(job)} λ = 0.01, and each d is exact.{means}"
    return Finding(CLAIM, setup, checks, panels, control="a network with no edges")
