"""Feedback graphs: an edge i → j means that playing i reveals j."""

from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.families import (
    apple_tasting,
    bandit,
    barabasi_albert,
    broken_clique,
    cliques,
    erdos_renyi,
    full,
    grid,
    loopless_clique,
    ordered,
    revealing_action,
)
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.networks import detectable_dimension, effective_dimension
from graphbandits.graphs.routes.roads import RoadNetwork, road_network, street_grid
from graphbandits.graphs.similarity import similarity_from_features, similarity_from_ratings
from graphbandits.graphs.varying import changing, changing_erdos_renyi, hidden, supplied

__all__ = [
    "FeedbackGraph",
    "Graph",
    "RoadNetwork",
    "apple_tasting",
    "bandit",
    "barabasi_albert",
    "broken_clique",
    "changing",
    "changing_erdos_renyi",
    "cliques",
    "detectable_dimension",
    "effective_dimension",
    "erdos_renyi",
    "full",
    "grid",
    "hidden",
    "loopless_clique",
    "ordered",
    "revealing_action",
    "road_network",
    "similarity_from_features",
    "similarity_from_ratings",
    "street_grid",
    "supplied",
]
