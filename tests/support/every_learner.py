"""Short seeded runs of every learner, in each kind of setting that it fits."""

import json
from pathlib import Path

import numpy as np
from helpers import LEARNER_CLASSES

import graphbandits as gb

MEANS = np.linspace(0.2, 0.8, 9)
ROADS = [("a", "b", 1), ("b", "c", 1), ("a", "c", 3), ("a", "d", 2), ("d", "c", 2)]


def environments():
    rng = np.random.default_rng(0)
    noisy = gb.Graph(np.maximum(rng.random((9, 9)), np.eye(9)), weights="signal")
    return {
        "graph": gb.envs.Bernoulli(MEANS, gb.graphs.erdos_renyi(9, 0.3, seed=0)),
        "full": gb.envs.Bernoulli(MEANS, gb.graphs.full(9)),
        "random": gb.envs.Bernoulli(MEANS, gb.graphs.changing_erdos_renyi(9, 0.5)),
        "noisy": gb.envs.Bernoulli(MEANS, noisy),
        "features": gb.envs.Contextual(rng.random((2, 9)), gb.graphs.bandit(9)),
        "stock": gb.envs.Replay(gb.problems.Stock(range(20), 5, 3), rng.poisson(8, 300)),
        "ratings": gb.envs.Ratings(gb.graphs.grid(3, 3), MEANS),
        "influence": gb.envs.Influence(rng.random((9, 9)) / 3),
        "routes": gb.envs.Routing(ROADS, "a", "c"),
        "totals": gb.envs.Routing(ROADS, "a", "c", feedback="total"),
    }


def regrets():
    """`Auto` plays in every setting, and each other learner in the first that it fits."""
    found = {}
    for kind in LEARNER_CLASSES:
        learner = kind(0) if kind is gb.Fixed else kind()
        for name, env in environments().items():
            try:
                results = gb.compare(learner, env, 300, runs=2, workers=1)
            except ValueError:
                continue
            found[f"{kind.__name__} on {name}"] = results.regret[0, :, -1].tolist()
            if kind is not gb.Auto:
                break
    return found


if __name__ == "__main__":  # Record the runs that the file lacks.
    path = Path(__file__).parents[1] / "data" / "recorded_regrets.json"
    recorded = regrets() | json.loads(path.read_text())
    lines = [f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in recorded.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
