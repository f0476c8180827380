"""How soon each learner would find the most influential node of a user's own network."""

from typing import Any

import numpy as np

from graphbandits.core.validate import whole_number
from graphbandits.envs.influence import Influence
from graphbandits.graphs.graph import Graph
from graphbandits.learners import BARE, Auto, GraphMOSS
from graphbandits.simulate.compare import compare
from graphbandits.simulate.results import Results
from graphbandits.simulate.standings import standings

_LEAST_DEFAULT_ROUNDS = 1000


def replay_influence(
    network: Graph, p: float | None, rounds: int | None, runs: int, seed: int
) -> tuple[dict[str, Any], Results]:
    weights = network.edges.target_weights
    if p is None and (weights == 1).all():
        raise ValueError("the file gives no probabilities; pass --p, the chance of a reaction")
    if (heaviest := weights.max(initial=0)) * (1 if p is None else min(p, 1)) > 1:
        raise ValueError(
            f"the file has a weight of {heaviest:g}, which is no probability; "
            f"pass --ignore-weights, or a --p below {1 / heaviest:.3g}"
        )
    env = Influence(network, 1 if p is None else p)
    rounds = max(len(network), _LEAST_DEFAULT_ROUNDS) if rounds is None else rounds
    results = compare(
        [Auto(), BARE(), GraphMOSS()], env, whole_number("rounds", rounds), runs, seed
    )
    best = int(np.argmin(env.mean_losses))
    node, reach = network.labels[best], 0.0 - float(env.mean_losses[best])
    remarks = [
        f"The network has {len(network):,} nodes and {network.edge_count:,} edges, each way "
        "counted apart. Reactions are simulated, and learners see only who reacted.",
        *(each.replace("playing ", "").replace("reveals", "reaches") for each in network.remarks),
        f"Regret is against the best node, {node!r}, which reaches {reach:,.2f} a round.",
    ]
    found = {"nodes": len(network), "p": p, "best": {"node": node, "per_round": reach}}
    return {**found, **standings(results), "remarks": remarks}, results
