from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh

import graphbandits as gb
from graphbandits.core.arrays import Floats
from graphbandits.reproductions import networks
from graphbandits.reproductions.findings import Finding, Panel, at_most, estimate, mean, ratio
from graphbandits.reproductions.job import ReproductionJob

CLAIM = (
    "When rewards are smooth on a network and there are fewer rounds than nodes, SpectralUCB and "
    "SpectralTS have clearly less regret than LinUCB on the same eigenvectors, whose regret stays "
    "linear (Valko, Munos, Kveton and Kocák 2014; Kocák, Munos, Kveton, Agrawal and Valko 2020)."
)
NAMES = ("SpectralUCB", "SpectralTS", "LinUCB", "Uniform", "SpectralUCB, c = 1")
WIDE = (
    "The theorem's constant grows with how rough the rewards are, and here it keeps SpectralUCB "
    "exploring. With c = 1 it meets the rule."
)
NOISE, RIDGE, SMOOTHEST = 0.01, 0.01, 5


def laplacian(weights: Floats) -> Floats:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def draws(
    family: str, job: ReproductionJob, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    """Networks, each with mean rewards whose largest size is 1."""
    while True:
        weights = networks.similarity(family, job, rng)
        if job.ratings is not None:
            tastes = [row - row.mean() for row in job.ratings if np.ptp(row)]
        else:
            vectors = eigh(laplacian(weights), subset_by_index=(0, SMOOTHEST - 1))[1]
            vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(SMOOTHEST)])
            tastes = list(rng.normal(size=(100 if job.network else 1, SMOOTHEST)) @ vectors.T)
        yield from ((weights, taste / np.abs(taste).max()) for taste in tastes)


def learners_for(weights: Floats, rewards: Floats) -> list[gb.Learner]:
    """An exploration of None is the theorem's constant, here for the true norm of the rewards."""
    size = float(np.linalg.norm(rewards))
    smooth = float(np.sqrt(rewards @ laplacian(weights) @ rewards + RIDGE * size**2))
    return [
        gb.SpectralUCB(None, RIDGE, None, centre=False, noise=NOISE, norm=smooth),
        gb.SpectralTS(None, RIDGE, centre=False),
        gb.SpectralUCB(None, 1, None, centre=False, noise=NOISE, norm=size, penalty="flat"),
        gb.Uniform(),
        gb.SpectralUCB(None, RIDGE, 1, centre=False),
    ]


def run(job: ReproductionJob) -> Finding:
    horizon, runs = job.size((250, 30), (40, 3))
    horizon = min(horizon, len(job.network) // 2) if job.network else horizon
    rng, checks, panels, asides = np.random.default_rng(job.seed), [], [], {}
    for family in networks.families(job):
        curves = []
        for _, (weights, rewards) in zip(range(runs), draws(family, job, rng)):
            learners, env = learners_for(weights, rewards), gb.envs.Ratings(weights, rewards, NOISE)
            seed = int(rng.integers(2**62))
            results = gb.compare(
                learners, env, horizon, 1, seed, job.workers, checkpoints=10, progress=False
            )
            curves.append(results.regret[:, 0])
        means = mean(np.stack(curves, axis=-1))
        ucb, thompson, _, uniform, narrow = ratio(means[:, -1], means[2, -1])
        asides[f"{NAMES[-1]} / LinUCB: {family}"] = estimate(narrow)
        why = WIDE if estimate(narrow).high <= 0.8 else ""
        checks += [
            at_most(f"SpectralUCB / LinUCB: {family}", 0.8, ucb, uniform, why),
            at_most(f"SpectralTS / LinUCB: {family}", 0.8, thompson, uniform),
        ]
        panels.append(Panel(family, "Round", list(results.rounds), dict(zip(NAMES, means)), log=""))
    rewards_are = (
        f"a random mixture of the {SMOOTHEST} smoothest eigenvectors"
        if job.ratings is None
        else "one user's modelled ratings, centred"
    )
    setup = (
        f"{networks.described(job)} In each of {runs} runs of {horizon} rounds, the mean rewards "
        f"are {rewards_are}, scaled to a largest size of 1, with noise of deviation {NOISE}. "
        f"SpectralUCB (λ = {RIDGE}) and LinUCB (λ = 1) have the constants of the 2020 theorem, for "
        "the true norm. SpectralTS has that paper's tuned v = 0.1. On the whole basis LinUCB "
        "learns nothing of one node from another, so it is about as poor as uniform play."
    )
    return Finding(CLAIM, setup, checks, panels, asides=asides)
