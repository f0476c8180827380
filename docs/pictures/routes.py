"""Draws routes.png from generated data: python docs/pictures/routes.py"""

from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

import graphbandits as gb

ROUNDS = 1000
town, rng = gb.graphs.street_grid(8, 8), np.random.default_rng(0)
means = dict(zip(town.times, rng.uniform(1, 3, len(town.times))))
env = gb.envs.Routing(town, (0, 0), (7, 7), means)

agent, driven = gb.Agent(env.problem, seed=0), Counter()
for _ in range(ROUNDS):
    decision = agent.choose()
    roads = list(pairwise(decision.arm))
    driven.update(roads)
    agent.update(decision, times={road: means[road] * rng.uniform(0.5, 1.5) for road in roads})

figure = Figure(figsize=(9, 3.6), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=(2, 3))
widths = [7 * (driven[road] / ROUNDS) ** 0.5 for road in driven]
left.add_collection(LineCollection(list(town.times), colors="0.85", linewidths=0.6))
left.add_collection(LineCollection(list(driven), colors="#0072B2", linewidths=widths))
left.plot(*np.transpose(env.best), "o", color="#D55E00", markersize=4)
left.set_title("Auto's trips, and the best route (dots)", fontsize=10)
left.set_axis_off()
learners = [gb.Auto(), gb.FPLIX(), gb.FPLIX(scale=30)]
gb.compare(learners, env, ROUNDS, workers=1).plot(right).set_ylabel("Regret")
figure.savefig(path := Path(__file__).with_name("routes.png"), dpi=80)
Image.open(path).quantize(128).save(path, optimize=True)
