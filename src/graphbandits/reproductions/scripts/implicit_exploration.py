import math

import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import Finding, Panel, at_most, ratio, tail, worst
from graphbandits.reproductions.job import ReproductionJob

CLAIM = (
    "On directed graphs, Exp3-IX's implicit exploration does at least as well as mixing in uniform "
    "play, as Exp3-DOM and Exp3.G do (Kocák, Neu, Valko and Munos 2014), and it keeps single runs "
    "from being bad (Neu 2015). The papers show this for bounds; here it is asked of regret itself."
)
BURIED = (
    "Exp3.G's worst runs are as bad as uniform play. Mixing lets one estimate be as large as K/γ, "
    "which can bury the best arm for the rest of the run; with implicit exploration it is at most "
    "1/γ."
)
ARMS = 30
SHARES = (1, 0.5, 0.2, 0.1, 0.05, 0.02)


def run(job: ReproductionJob) -> Finding:
    horizon, runs = job.size((10_000, 400), (500, 20))
    steady, trap = np.full((1, ARMS), 0.5), np.full((5, ARMS), 0.5)
    steady[:, -1], trap[:, -1] = 0.4, [0.9, 0.1, 0.1, 0.1, 0.1]
    graphs = {
        "total order": gb.graphs.ordered(ARMS),
        "random graph": gb.graphs.erdos_renyi(ARMS, 0.1, job.seed),
    }
    checks, panels = [], []
    for name, graph in graphs.items():
        # Exp3.G's own γ and η, so that the two differ only in how γ is spent.
        gamma = 1 / math.sqrt(graph.independence_number(math.inf).lower * horizon)
        learners = {
            "Exp3-IX": gb.Exp3IX(),
            "Exp3-DOM": gb.Exp3DOM(),
            "IX at Exp3.G's rates": gb.Exp3IX(rate=2 * gamma, gamma=gamma),
            "Exp3.G": gb.Exp3G(),
            "Uniform": gb.Uniform(),
        }
        envs = [gb.envs.Switching(means, graph, horizon // 5) for means in (steady, trap)]
        regret = job.regrets(list(learners.values()), envs, horizon, runs)
        tails = np.stack([tail(regret, share).max(axis=1) for share in SHARES], axis=1)
        means, worst_runs = worst(regret), tails[:, SHARES.index(0.05)]
        for quantity, most, (ours, theirs, uniform), why in (
            ("Mean, Exp3-IX / Exp3-DOM", 1.1, means[[0, 1, 4]], ""),
            ("Mean, IX / Exp3.G at equal rates", 1.1, means[2:], ""),
            ("Worst 5%, IX / Exp3.G at equal rates", 1, worst_runs[2:], BURIED),
        ):
            share, control = ratio(ours, theirs), ratio(uniform, theirs)
            cause = why if control[0] < 1.1 else ""
            checks.append(at_most(f"{quantity}: {name}", most, share, control, cause))
        percents, series = [100 * share for share in SHARES], dict(zip(learners, tails))
        label = "Worst runs kept, % (100 is the mean)"
        panels.append(Panel(name.capitalize(), label, percents, series, "Mean regret of those"))
    setup = (
        f"{runs} runs of {horizon:,} rounds on {ARMS} arms, in a total order and in a directed "
        "random graph with edges of probability 0.1. Losses are Bernoulli with mean 1/2, but for "
        "the last arm, which in the order no other arm reveals. Its mean is 0.4, or in a trap 0.9 "
        "for a fifth of the rounds and then 0.1. Regret is realised, against the best arm in "
        "hindsight, and each figure is the worse of the two cases."
    )
    return Finding(CLAIM, setup, checks, panels)
