"""Draws recommend.png and influence.png from generated data: python docs/pictures/networks.py"""

from pathlib import Path

import networkx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

import graphbandits as gb


def picture(name, network, places, colours, sizes, marked, title, results):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    edges = places[np.transpose(network.to_matrix().nonzero())]
    left.add_collection(LineCollection(edges, colors="0.85", linewidths=0.4, zorder=0))
    left.scatter(*places.T, s=sizes, c=colours, cmap="YlGnBu", linewidths=0)
    left.scatter(*places[marked].T, s=30, facecolors="none", edgecolors="#D55E00")
    left.set_title(title, fontsize=10)
    left.set_axis_off()
    results.plot(right).set_ylabel("Regret")
    figure.savefig(path := Path(__file__).with_name(name), dpi=80)
    Image.open(path).quantize(128).save(path, optimize=True)


def played(env, outcome_of, rounds):
    agent, arms = gb.Agent(env.problem, seed=0, horizon=rounds), []
    for _ in range(rounds):
        decision = agent.choose()
        agent.update(decision, **outcome_of(decision.arm))
        arms.append(decision.arm)
    return arms


def recommend():
    rng = np.random.default_rng(0)
    places, tastes = rng.random((1000, 2)), rng.uniform(0.2, 0.8, (50, 1, 2))
    ratings = 1 + 4 * np.exp(-((places - tastes) ** 2).sum(axis=2) / 0.08)
    similarity = gb.graphs.similarity_from_features(places, 6)
    env = gb.envs.Ratings(gb.problems.Recommend(similarity, repeat=False), ratings, sd=0.3)
    blind = gb.SpectralUCB(penalty="flat", name="Without the similarity")
    results = gb.compare([gb.Auto(), gb.SpectralUCB(), gb.SpectralTS(), blind], env, 60, runs=50)
    offered = played(env, lambda item: {"rating": rng.normal(ratings[0, item], 0.3)}, 60)
    title = "Auto's offers to one user (dark is liked)"
    picture("recommend.png", similarity, places, ratings[0], 14, offered, title, results)


def influence():
    rng, social = np.random.default_rng(0), networkx.barabasi_albert_graph(600, 2, seed=0)
    network = gb.Graph.from_networkx(social, self_loops=False)
    env = gb.envs.Influence(network, 0.8)
    results = gb.compare([gb.Auto(), gb.BARE(), gb.GraphMOSS()], env, 1500, runs=50)
    tried = played(env, lambda k: {"reached": [j for j in social[k] if rng.random() < 0.8]}, 1500)
    places = np.array(list(networkx.spring_layout(social, seed=0).values()))
    title, reach = "The nodes that Auto tried", network.out_degrees
    picture(
        "influence.png", network, places, reach**0.1, 4 * reach, np.unique(tried), title, results
    )


if __name__ == "__main__":
    recommend()
    influence()
