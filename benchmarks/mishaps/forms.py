"""`Auto` on ratings, influence and routes, through the mishaps that apply to each.

python -m benchmarks.mishaps.forms [--part tuning] [--runs 40]
"""

import argparse
from collections import deque
from itertools import pairwise

import numpy as np

import graphbandits as gb

from .cases import HELD_OUT, TUNING, TYPO

ROUNDS, BATCH = 2000, 100


class Ratings:
    """One user's ratings of 300 items, which may be offered again."""

    name, plain, has_typos = "ratings", gb.SpectralUCB(), True

    def __init__(self, rng):
        places = rng.random((300, 2))
        self.problem = gb.problems.Recommend(gb.graphs.similarity_from_features(places, 10))
        self.means = 5 - 4 * np.linalg.norm(places - rng.random(2), axis=1)

    def regret(self, item):
        return self.means.max() - self.means[item]

    def outcome(self, item, factor, rng):
        return {"rating": factor * (self.means[item] + 0.5 * rng.normal())}


class Influence:
    """Each of 300 nodes reaches each of its neighbours with a probability of 0.4."""

    name, plain, has_typos = "influence", gb.GraphMOSS(), False

    def __init__(self, rng):
        network = gb.graphs.barabasi_albert(300, 3, int(rng.integers(2**32))).to_matrix().toarray()
        np.fill_diagonal(network, 0)
        self.neighbours = [np.flatnonzero(row) for row in network]
        self.means = 0.4 * np.count_nonzero(network, axis=1)
        self.problem = gb.problems.Influence(range(300))

    def regret(self, node):
        return self.means.max() - self.means[node]

    def outcome(self, node, factor, rng):
        near = self.neighbours[node]
        return {"reached": near[rng.random(len(near)) < 0.4 * factor].tolist()}


class Roads:
    """A grid of 5 × 5 junctions, whose roads take 1 to 3 times as long as the map says."""

    name, plain, has_typos, feedback = "roads", gb.FollowMap(), True, "roads"

    def __init__(self, rng):
        roads = [((x, y), (x + 1, y)) for x in range(4) for y in range(5)]
        roads += [((x, y), (x, y + 1)) for x in range(5) for y in range(4)]
        self.means = dict(zip(roads, rng.uniform(1, 3, len(roads))))
        town = [(*road, 1) for road in roads]
        self.problem = gb.problems.Route(town, (0, 0), (4, 4), feedback=self.feedback)
        quickest = {(0, 0): 0.0}
        for (start, end), time in sorted(self.means.items()):
            quickest[end] = min(quickest.get(end, np.inf), quickest[start] + time)
        self.least = quickest[4, 4]

    def regret(self, route):
        return sum(self.means[road] for road in pairwise(route)) - self.least

    def outcome(self, route, factor, rng):
        luck = factor * rng.uniform(0.5, 1.5, len(route) - 1)
        return {"times": {road: self.means[road] * x for road, x in zip(pairwise(route), luck)}}


class Totals(Roads):
    """The same, where only a trip's time is seen."""

    name, feedback = "totals", "total"

    def outcome(self, route, factor, rng):
        return {"total": sum(super().outcome(route, factor, rng)["times"].values())}


FORMS = (Ratings, Influence, Roads, Totals)
MISHAPS = ("none", "outage", "shared level", "typo", "delay", "batches")


def factors(mishap, rng):
    """By which each round's outcome is multiplied."""
    found, start = np.ones(ROUNDS), int(np.exp(rng.uniform(0, np.log(ROUNDS / 2)))) - 1
    if mishap == "outage":
        found[start : start + 50] = 0
    elif mishap == "typo":
        found[start] = TYPO
    elif mishap == "shared level":
        found += 0.3 * np.sin(np.arange(ROUNDS) / rng.uniform(10, 100) + rng.uniform(0, 7))
    return found


def regret_of(form, mishap, learner, seed):
    rng = np.random.default_rng(seed)
    case, waiting, regret = form(rng), deque(), 0.0
    agent = gb.Agent(case.problem, learner, seed=seed, horizon=ROUNDS)
    for t, factor in enumerate(factors(mishap, rng), 1):
        decision = agent.choose()
        regret += case.regret(decision.arm)
        waiting.append((decision, case.outcome(decision.arm, factor, rng)))
        kept = {"delay": BATCH, "batches": t % BATCH}.get(mishap, 0)
        while len(waiting) > kept:
            decision, outcome = waiting.popleft()
            agent.update(decision, **outcome)
    return regret


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()
    seeds = (TUNING if options.part == "tuning" else HELD_OUT)[: options.runs]
    print("| Form | Learner | " + " | ".join(map(str.capitalize, MISHAPS)) + " |")
    print("| --- " * (2 + len(MISHAPS)) + "|")
    for form in FORMS:
        for learner in (gb.Auto(), form.plain):
            cells = [form.name.capitalize(), f"`{learner.label}`"]
            for mishap in MISHAPS:
                applies = mishap != "typo" or form.has_typos
                runs = [regret_of(form, mishap, learner, seed) for seed in seeds if applies]
                cells.append(f"{np.mean(runs):,.0f} ({max(runs):,.0f})" if applies else "")
            print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
