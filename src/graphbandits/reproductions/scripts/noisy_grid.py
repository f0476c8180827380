import math

import numpy as np

import graphbandits as gb
from graphbandits.core.arrays import Floats
from graphbandits.reproductions.findings import (
    Finding,
    Panel,
    at_least,
    at_most,
    between,
    estimate,
    mean,
    ratio,
)
from graphbandits.reproductions.job import ReproductionJob

CLAIM = (
    "With noisy side observations, Exp3-WIX beats Exp3, and no threshold ε on the weights lets "
    "Exp3-IXt or Exp3-IXb clearly beat it. Exp3-IXb is poor below ε = 0.4 (Kocák, Neu and Valko "
    "2016, section 6). Read from their Figure 3, WIX has 0.76, 0.18 and 0.48 of Exp3's regret at "
    "the rates 0.01, 0.1 and adaptive; those depend on their table of losses."
)
DEPARTURE = (
    "At the adaptive rate, the paper's Exp3-IXt is poor near ε = 0, and ours is ahead of "
    "Exp3-WIX there, so the check against the best threshold can hold only by its tolerance. "
    "Ours sets its rate from its own denominators, which light "
    "edges make larger, so it runs at a higher rate; and a higher rate pays on these losses."
)
SIDE, WALKS, STEP = 5, 20, 0.01


def interleaved_walks(horizon: int, rng: np.random.Generator) -> Floats:
    """Each arm takes its losses from several random walks in turn."""
    positions = [rng.random((WALKS, SIDE**2))]
    while len(positions) * WALKS < horizon:
        positions.append(np.clip(positions[-1] + rng.normal(0, STEP, positions[-1].shape), 0, 1))
    return np.vstack(positions)[:horizon]


def run(job: ReproductionJob) -> Finding:
    horizon, runs = job.size((5000, 40), (200, 3))
    spots = np.indices((SIDE, SIDE)).reshape(2, -1).T
    weights = 3 / np.maximum(((spots[:, None] - spots) ** 2).sum(axis=2), 3)
    graph, thresholds = gb.Graph(weights, weights="signal"), np.unique(weights)
    rng = np.random.default_rng(job.seed)
    envs = [gb.envs.Table(interleaved_walks(horizon, rng), graph) for _ in range(runs)]
    effective = graph.effective_independence_number(math.inf).upper
    checks, panels = [between("α* of the grid", 9, 9, effective)], []
    for title, rate in (("rate 0.01", 0.01), ("rate 0.1", 0.1), ("adaptive rate", None)):
        learners = [gb.Exp3WIX(rate, gamma=0), gb.Exp3(rate or "anytime"), gb.Uniform()]
        for kind in (gb.Exp3IXt, gb.Exp3IXb):
            learners += [kind(rate, gamma=0, threshold=each) for each in thresholds]
        means = mean(job.regrets_of_draws(learners, envs, horizon))
        (wix, exp3, uniform), (ixt, ixb) = means[:3], np.split(means[3:], 2)
        best, low = means[3:].min(axis=0), ixb[thresholds < 0.4].mean(axis=0)
        checks += [
            at_most(f"WIX / Exp3: {title}", 0.9, ratio(wix, exp3), ratio(uniform, exp3)),
            at_most(f"WIX / best threshold: {title}", 1.25, ratio(wix, best), ratio(uniform, best)),
            at_least(f"IXb below 0.4, on average / WIX: {title}", 1.25, ratio(low, wix)),
        ]
        level = {"Exp3-WIX": wix, "Exp3": exp3, "Uniform": uniform}
        series = {"Exp3-IXt": ixt, "Exp3-IXb": ixb} | {
            name: np.broadcast_to(each, ixt.shape) for name, each in level.items()
        }
        panels.append(Panel(title.capitalize(), "Threshold ε", list(thresholds), series, log=""))
    # The last panel's numbers are the adaptive rate's.
    lowest = estimate(ratio(ixt[0], wix))
    rates = [
        gb.trace(each, envs[0]).rounds()["rate"].iloc[-1] for each in (learners[3], learners[0])
    ]
    asides = {
        "IXt at the lowest ε / WIX: adaptive rate": lowest,
        "Their last rates in one run, IXt / WIX": estimate(rates[0] / rates[1]),
    }
    setup = (
        f"A {SIDE} × {SIDE} grid with weights min(3/distance², 1), γ = 0, and all "
        f"{len(thresholds)} distinct thresholds. Each of {runs} runs of {horizon:,} rounds has its "
        f"own table, in which an arm interleaves {WALKS} random walks. The paper has one table, "
        "and does not give the steps, the starts or the noise. Ours are normal with deviation "
        f"{STEP}, uniform, and uniform on [−1, 1]."
    )
    return Finding(
        CLAIM, setup, checks, panels, asides=asides, remarks=[DEPARTURE] * (lowest.high < 1)
    )
