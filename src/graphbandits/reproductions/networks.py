"""The similarity networks of the spectral bandits' first paper."""

import networkx
import numpy as np

import graphbandits as gb
from graphbandits.core.arrays import Floats
from graphbandits.core.validation import whole_number
from graphbandits.graphs.networks import similarity_network
from graphbandits.reproductions.job import ReproductionJob

FAMILIES = ("Barabási–Albert", "Erdős–Rényi", "Lattice")
YOURS = "Your network"
MOST_NODES = 5000
"""For a user's network, whose Laplacian is decomposed as a dense matrix."""


def require_similarity(network: gb.Graph) -> None:
    whole_number("the number of nodes in a similarity network", len(network), most=MOST_NODES)
    similarity_network(network)


def described(job: ReproductionJob) -> str:
    if job.network is not None:
        return f"Your network has {len(job.network):,} nodes."
    nodes, side = _sizes(job)
    return (
        f"The networks are Barabási–Albert (m = 3) and Erdős–Rényi (3%) on {nodes} nodes, and a "
        f"lattice of {side}⁴ nodes, with weights uniform on [0, 1]."
    )


def similarity(family: str, job: ReproductionJob, rng: np.random.Generator) -> Floats:
    """A symmetric matrix with an empty diagonal."""
    if job.network is not None:
        return similarity_network(job.network).to_matrix().toarray()
    (nodes, side), seed = _sizes(job), int(rng.integers(2**31))
    if family == FAMILIES[0]:
        graph = networkx.barabasi_albert_graph(nodes, 3, seed)
    elif family == FAMILIES[1]:
        graph = networkx.fast_gnp_random_graph(nodes, 0.03, seed)
    else:
        graph = networkx.grid_graph([side] * 4)
    above = np.triu(networkx.to_numpy_array(graph) * rng.random((len(graph), len(graph))))
    return above + above.T


def families(job: ReproductionJob) -> tuple[str, ...]:
    return FAMILIES if job.network is None else (YOURS,)


def _sizes(job: ReproductionJob) -> tuple[int, int]:
    return job.size((500, 5), (100, 3))
