"""The cost of recommending on a large network: python benchmarks/recommend_scale.py FAMILY NODES

One network a process, so that the peak memory is its own. LEARNER may follow, as in SpectralTS.
"""

import resource
import sys
import time

import numpy as np
from timing import print_row

import graphbandits as gb

FAMILIES = {
    "attachment": lambda nodes: gb.graphs.barabasi_albert(nodes, 3, seed=0),
    "grid": lambda nodes: gb.graphs.grid(nodes // 250, 250),
    "nearest": lambda nodes: gb.graphs.similarity_from_features(
        np.random.default_rng(0).random((nodes, 3))
    ),
}


def main(family, nodes, learner="Auto", rounds="100"):
    learner = getattr(gb, learner)()
    gb.Agent(gb.problems.Recommend(gb.graphs.grid(2, 2)), learner)  # Compiles.
    network = FAMILIES[family](int(nodes))
    ratings, weights = np.random.default_rng(1).normal(size=len(network)), network.to_matrix()
    for _ in range(10):
        ratings = (ratings + weights @ ratings / network.out_degrees) / 2
    del weights
    start = time.process_time()
    # Without repeats every round needs a solve.
    agent = gb.Agent(gb.problems.Recommend(network, repeat=False), learner, seed=0)
    marks = [time.process_time()]
    for _ in range(int(rounds)):
        decision = agent.choose()
        agent.update(decision, rating=ratings[decision.arm])
        marks.append(time.process_time())
    each, peak = 1000 * np.diff(marks), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    times = f"{marks[0] - start:.1f} s", f"{each.mean():.1f} ms", f"{each.max():.1f} ms"
    print_row(learner.label, family, f"{len(network):,}", *times, f"{peak:.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
