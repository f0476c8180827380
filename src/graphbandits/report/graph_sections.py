"""The part of a page that shows an environment's graph and its measures."""

from collections.abc import Collection

import numpy as np

from graphbandits.envs.base import Environment
from graphbandits.envs.lower_bounds import HiddenGraphAdversary
from graphbandits.envs.networks import Influence
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.measures.clock import Clock
from graphbandits.graphs.measures.measure import Measure
from graphbandits.graphs.varying import typical_round
from graphbandits.problems import Recommend, Route
from graphbandits.report.labels import action_text
from graphbandits.report.plays import span
from graphbandits.report.sections import Facts, HeatMap, Network, Section
from graphbandits.theory.words import MEASURE_TITLES

_SECONDS = 0.6
_MOST_NODES_DRAWN, _MOST_EDGES_DRAWN = 36, 170
_MOST_BLOCKS = 64
_NODES_SAMPLED, _EDGES_SAMPLED = 100, 5000
"""In each block, and from each node."""
_SHOWN = {"before": "Before acting", "after": "After acting", "never": "Never"}
_ROUTE_FEEDBACK = {
    "roads": "Each road driven",
    "side_streets": "Each road driven, and side streets",
    "total": "Only its total time",
}


def graph_sections(env: Environment, horizon: int) -> list[Section]:
    problem = env.problem
    if isinstance(problem, Route):
        return _roads(problem)
    if isinstance(problem, Recommend):
        dimension = problem.similarity.effective_dimension(horizon, seconds=_SECONDS)
        return _network("similarity", problem.similarity, {"effective_dimension_2020": dimension})
    if isinstance(env, Influence):
        dimension = (network := env.network).detectable_dimension(horizon)
        return _network("influence", network, {"detectable_dimension": dimension})
    if isinstance(env, HiddenGraphAdversary):  # Its `graph` is complete, until it cuts edges.
        facts = {"Arms": f"{len(env.graph):,}", "Shown to learners": _SHOWN["never"]}
        return [Facts("The feedback graph", facts, "Each round's edges depend on its losses.")]
    note = "These edges are there whatever the outcome, which may show more." if problem else ""
    return _feedback(env.graph, note)


def _feedback(graph: FeedbackGraph, note: str) -> list[Section]:
    facts = {"Arms": f"{len(graph):,}", "Observability": graph.observability.capitalize()}
    facts |= {"Weights": graph.weights.capitalize()} if graph.weights else {}
    drawn, changes = typical_round(graph)
    if drawn is not graph:
        facts["Shown to learners"] = _SHOWN[graph.shown]
        note += f" The graph is {graph!r}."
    if drawn is None:
        return [Facts("The feedback graph", facts, note.strip())]
    if changes:
        note += " It changes each round. The edges, measures and picture are of one such round."
    measures, loops = _measures(drawn), int(drawn.edges.loops.sum())
    facts |= {"Directed edges": f"{drawn.edge_count - loops:,}", "Self-loops": f"{loops:,}"}
    return [
        _measured("The feedback graph", facts, measures, note),
        _picture(drawn, "Played", "Revealed", measures["independence_number"].witness),
    ]


def _measures(graph: Graph) -> dict[str, Measure]:
    survey, clock, measures = graph.survey(), Clock(_SECONDS, patient=True), {}
    measures["independence_number"] = survey.independence(clock.share(0.5))
    if graph.observability == "weak":
        measures["weak_domination_number"] = survey.domination(clock.share(0.7))
    if graph.weights in ("signal", "probability"):
        measures["effective_independence_number"] = survey.effective_independence(clock.share(0.7))
    if not survey.is_symmetric:
        measures["largest_acyclic_subgraph"] = survey.acyclic(clock)
    return measures


def _network(kind: str, network: Graph, measures: dict[str, Measure]) -> list[Section]:
    facts = {"Nodes": f"{len(network):,}", "Directed edges": f"{network.edge_count:,}"}
    return [_measured(f"The {kind} network", facts, measures), _picture(network, "From", "To")]


def _roads(route: Route) -> list[Section]:
    network, count = Graph.from_edges(route.roads, None, True, False), route.route_count
    facts = {"Junctions": f"{len(network):,}", "One-way roads": f"{len(route.roads):,}"}
    if count is not None:
        facts["Routes"] = f"{count:,}" if count < 1e15 else f"Over 10^{len(str(count - 1)) - 1}"
    facts["A trip shows"] = _ROUTE_FEEDBACK[route.feedback]
    return [Facts("The roads that a route may use", facts), _picture(network, "From", "To")]


def _measured(
    title: str, facts: dict[str, str], measures: dict[str, Measure], note: str = ""
) -> Facts:
    if not all(each.exact for each in measures.values()):
        note += " A range is a proven lower and upper bound, from a brief search."
    named = {MEASURE_TITLES[name]: str(each) for name, each in measures.items()}
    return Facts(title, facts | named, note.strip())


def _picture(graph: Graph, tail: str, head: str, independent: Collection[object] = ()) -> Section:
    if len(graph) > _MOST_NODES_DRAWN or graph.edge_count > _MOST_EDGES_DRAWN:
        return _blocks(graph, tail, head)
    from graphbandits.graphs.drawing import layout

    matrix = graph.to_matrix().toarray()
    legend = {
        "An arrow goes from the arm played to the arm revealed.": independent,
        "A plain line goes both ways.": np.triu(matrix * (matrix == matrix.T), 1).any(),
        "A small ring is a self-loop.": matrix.trace(),
        "The filled arms are an independent set.": independent,
    }
    note = " ".join(sentence for sentence, applies in legend.items() if applies)
    filled = set(map(graph.labels.position, independent))
    return Network("", list(map(action_text, graph.arms)), layout(matrix), matrix, filled, note)


def _blocks(graph: Graph, tail: str, head: str) -> HeatMap:
    """The adjacency matrix. An ordered graph may have far too many edges to visit them all."""
    step = -(-len(graph) // _MOST_BLOCKS)
    cuts, count = np.append(np.arange(0, len(graph), step), len(graph)), -(-len(graph) // step)
    sizes, shares, rng = np.diff(cuts), np.zeros((count, count)), np.random.default_rng(0)
    for block, size in enumerate(sizes):
        nodes = cuts[block] + rng.choice(size, min(size, _NODES_SAMPLED), replace=False)
        for node in nodes:
            targets = graph.edges.reveals(node)
            stride = len(targets) // _EDGES_SAMPLED + 1
            heads = targets[::stride] // step
            shares[block] += np.bincount(heads, minlength=count) * stride / len(nodes)
    firsts, lasts = (
        list(map(action_text, graph.labels.at(at))) for at in (cuts[:-1], cuts[1:] - 1)
    )
    names = list(map(span, firsts, lasts))
    note = "The adjacency matrix" + f", in blocks of {step:,}" * (step > 1)
    note += ", estimated from a sample." if step > _NODES_SAMPLED else "."
    panels, marks = {"": np.minimum(shares / sizes, 1)}, (firsts[0], lasts[-1])
    return HeatMap("", panels, names, names, head, tail, "Pairs with an edge", note, True, marks)
