import numpy as np

import graphbandits as gb
from graphbandits.reproductions.findings import Finding, Panel, at_least, at_most, mean, ratio
from graphbandits.reproductions.job import GAPS, ReproductionJob, needle

CLAIM = (
    "If the graph is never shown, side observations still help when losses are random and the "
    "graph does not depend on them. Against an adversary that sets both, they give nothing, "
    "however dense the graph (Cohen, Hazan and Koren 2016, Theorems 9 and 4)."
)
ARMS = 32
NAMES = ("AlphaSample", "UCB-N", "Uniform")


def fair_graph(gap: float) -> gb.graphs.FeedbackGraph:
    """As dense as the adversary's, but drawn apart from the losses."""
    chances = np.full((ARMS, ARMS), 1 - 2 * gap)
    np.fill_diagonal(chances, 1)
    return gb.graphs.hidden(gb.Graph(chances, weights="probability"))


def run(job: ReproductionJob) -> Finding:
    horizon, runs = job.size((300_000, 10), (2000, 3))
    gaps, learners = GAPS[1:7], [gb.AlphaSample(), gb.UCBN(), gb.Uniform()]
    settings: dict[str, list[gb.envs.Environment]] = {
        "Own arm alone": [needle(gb.graphs.hidden(gb.graphs.bandit(ARMS)), gap) for gap in gaps],
        "Random losses": [needle(fair_graph(gap), gap) for gap in gaps],
        "Adversary": [gb.envs.HiddenGraphAdversary(ARMS, horizon, gap) for gap in gaps],
    }
    means = {
        name: mean(job.regrets(learners, envs, horizon, runs, against="best_each_round"))
        for name, envs in settings.items()
    }
    alone, fair, adversary = (each.max(axis=1) for each in means.values())
    gain, deceived = ratio(fair, alone), ratio(adversary, alone)
    checks, panels = [], []
    for place, name in enumerate(NAMES[:2]):
        checks += [
            at_most(f"{name}, random losses / own arm alone", 0.5, gain[place], gain[-1]),
            at_least(f"{name}, adversary / own arm alone", 0.9, deceived[place]),
        ]
        series = {setting: each[place] for setting, each in means.items()}
        series["Uniform"] = means["Own arm alone"][-1]
        panels.append(Panel(name, "1/ε", [1 / gap for gap in gaps], series))
    setup = (
        f"{runs} runs of {horizon:,} rounds on {ARMS} arms. Losses are Bernoulli with mean 1/2, "
        "and one arm is better by ε. Each other arm is revealed with probability 1 − 2ε. The "
        "adversary keeps that density, and ties the edges into the best arm to its loss. The "
        "checks take the worst mean pseudo-regret over ε = 1/4, 1/8, …, 1/128."
    )
    return Finding(CLAIM, setup, checks, panels)
