import itertools
import math

import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import Finding, Panel, at_most, between, ratio, worst
from graphbandits.reproductions.job import GAPS, ReproductionJob

CLAIM = (
    "FPL-IX's regret on paths of m roads is at most of order m^(3/2) √(αT) (Kocák, Neu, Valko and "
    "Munos 2014). Seeing only the roads driven, α is the number of roads K. So seeing side streets "
    "too should lower regret at every length, by a factor of about √(α/K)."
)


def town(side: int, gap: float, feedback: str) -> gb.envs.Routing:
    """The staircase down the diagonal is the best route."""
    grid = gb.graphs.street_grid(side, side)
    stairs = [((step + 1) // 2, step // 2) for step in range(2 * side - 1)]
    times = dict.fromkeys(grid.times, 0.5) | dict.fromkeys(itertools.pairwise(stairs), 0.5 - gap)
    return gb.envs.Routing(grid, stairs[0], stairs[-1], times, feedback=feedback, noise="bernoulli")


def run(job: ReproductionJob) -> Finding:
    sides, horizon, runs = job.size(([3, 4, 5, 6], 8000, 10), ([3, 4], 200, 3))
    learners, means = [gb.FPLIX(), gb.FollowMap()], {}
    for feedback in ("roads", "side_streets"):
        grids = ([town(side, gap, feedback) for gap in GAPS[:4]] for side in sides)
        played = [job.regrets(learners, envs, horizon, runs) for envs in grids]
        means[feedback] = worst(np.stack(played, axis=1))
    gain, control = ratio(means["side_streets"], means["roads"])
    graphs = [town(side, 0, "side_streets").problem.graph for side in sides]
    factors = [math.sqrt(each.independence_number(math.inf).lower / len(each)) for each in graphs]
    lengths, checks = [2 * (side - 1) for side in sides], []
    for length, share, blind, factor in zip(lengths, gain, control, factors):
        checks += [
            at_most(f"With / without side streets, m = {length}", 0.9, share, blind),
            between(f"That / √(α/K), m = {length}", 0.75, 4 / 3, share / factor, blind / factor),
        ]
    regret = {
        "Roads driven": means["roads"][0],
        "With side streets": means["side_streets"][0],
        "FollowMap": means["roads"][1],
    }
    label, shares = "Roads in a path, m", {"FPL-IX": gain, "FollowMap": control}
    panels = [
        Panel("FPL-IX", label, lengths, regret, log="y"),
        Panel("The gain", label, lengths, shares, "With / without", {"√(α/K)": factors}, ""),
    ]
    setup = (
        f"Square grids of {sides[0]} to {sides[-1]} junctions a side, crossed from corner to "
        f"corner, over {runs} runs of {horizon:,} rounds. A side street is a road into or out of a "
        "junction on the route. Losses are Bernoulli with mean 1/2, and each road of one route is "
        "better by a gap. Regret is the worst mean pseudo-regret over the gaps 1/2, 1/4, 1/8 and "
        "1/16. Uniform cannot play paths, so the control always takes the same route."
    )
    return Finding(CLAIM, setup, checks, panels, control="FollowMap")
