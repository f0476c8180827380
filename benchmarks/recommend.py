"""The spectral learners on MovieLens: python benchmarks/recommend.py DATA [SD] [once]"""

import itertools
import sys
from pathlib import Path

import numpy as np
from timing import print_header, print_row

import graphbandits as gb
from graphbandits.files.ratings import read_ratings
from graphbandits.replay.networks import model_ratings
from graphbandits.simulate.measurements import mean_interval

TUNING_USERS, TEST_USERS, ROUNDS = 30, 150, 100
SPLIT = 1  # The similarity's recipe and Auto were developed on another split of the users.


def grid(kind, ridges, explorations, bases=(None,), **options):
    choices = itertools.product(ridges, explorations, bases)
    return [kind(None, ridge, c, basis=basis, **options) for ridge, c, basis in choices]


# The baselines are cheap to run, so they get the finer search.
RIDGES, WIDTHS = (0.001, 0.01, 0.1, 0.3, 1, 3, 10), (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 3)
CANDIDATES = {
    "LinUCB": grid(gb.SpectralUCB, RIDGES, WIDTHS, penalty="flat"),
    "LinUCB, truncated": grid(gb.SpectralUCB, RIDGES, WIDTHS, (10, 30, 100), penalty="flat"),
    "SpectralUCB": grid(gb.SpectralUCB, (0.01, 0.1, 1), (0.1, 0.5, 1, 2)),
    "SpectralTS": grid(gb.SpectralTS, (0.01, 1), (0.03, 0.1, 0.2)),
    "SpectralEliminator": grid(gb.SpectralEliminator, (0.01, 1), (0.1, 0.3, 1)),
    "Auto": [gb.Auto()],
}


def regrets(learner, envs):
    found = [gb.compare(learner, env, ROUNDS, 1, seed, workers=1) for seed, env in enumerate(envs)]
    return np.array([each.regret[0, 0, -1] for each in found])


def main(folder, sd="0.1", repeat="repeat"):
    log = read_ratings(Path(folder) / "movielens/ratings.csv.gz", "userId", "movieId", "rating")
    modelled = model_ratings(log, seed=SPLIT)
    problem = gb.problems.Recommend(modelled.similarity, repeat == "repeat")
    envs = [gb.envs.Ratings(problem, user, float(sd)) for user in modelled.ratings]
    tuning, test = envs[:TUNING_USERS], envs[TUNING_USERS : TUNING_USERS + TEST_USERS]
    print(problem, f"sd={sd}", f"spread={modelled.ratings.std(axis=1).mean():.2f}")
    print_header("Learner", "Regret", "Of LinUCB's", "Tuned to")
    baseline = None
    for name, candidates in CANDIDATES.items():
        best = min(candidates, key=lambda learner: regrets(learner, tuning).mean())
        (mean,), (low,), _ = mean_interval(regrets(best, test)[np.newaxis])
        baseline = baseline or mean
        print_row(name, f"{mean:.1f} ± {mean - low:.1f}", f"{mean / baseline:.2f}", best.label)


if __name__ == "__main__":
    main(*sys.argv[1:])
