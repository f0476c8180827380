"""What a graph or a network is worth, before anything is learnt on it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphbandits.core.validation import MOST_ROUNDS, whole_number
from graphbandits.graphs.base import Arm
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.measures.clock import Clock, clock_for
from graphbandits.graphs.measures.measure import Measure
from graphbandits.graphs.tuning import has_exact_loops
from graphbandits.learners import Auto, Exp3, Exp3G, Exp3IX, Exp3SET, Exp3WIX, Hedge, Learner
from graphbandits.learners.base import Setting
from graphbandits.theory.bounds.curves import bound_curve
from graphbandits.theory.bounds.terms import Sizes
from graphbandits.theory.fit import fits
from graphbandits.theory.words import counted, in_words, paragraph, table_of

_MEANINGS = {
    "similarity": "If linked nodes have similar rewards, regret grows with the effective dimension "
    "in place of the number of nodes.",
    "influence": "A learner that sees who was influenced pays for the detectable dimension in "
    "place of the number of nodes.",
}


@dataclass(frozen=True, repr=False)
class NetworkAssessment:
    """What a network's measures say about learning on it."""

    network: Graph
    kind: str
    horizon: int
    measures: dict[str, Measure]

    def to_dict(self, witnesses: bool = False) -> dict[str, Any]:
        return {
            "nodes": len(self.network),
            "kind": self.kind,
            "horizon": self.horizon,
            "measures": {name: each.to_dict(witnesses) for name, each in self.measures.items()},
        }

    def __repr__(self) -> str:
        nodes, rounds = counted(len(self.network), "node"), counted(self.horizon, "round")
        size = f"The {self.kind} network has {nodes}, and is measured for {rounds}."
        opening = paragraph(size, _MEANINGS[self.kind])
        return f"{opening}\n\n{table_of(self.measures)}"


def assess_network(
    network: Graph, kind: str, horizon: int, seconds: float | None, regularisation: float, p: float
) -> NetworkAssessment:
    if kind == "influence":
        measures = {"detectable_dimension": network.detectable_dimension(horizon, p)}
    else:
        each = clock_for(20 if seconds is None else seconds).left / 2
        measures = {
            f"effective_dimension_{year}": network.effective_dimension(
                horizon, regularisation, year, each
            )
            for year in (2020, 2014)
        }
    return NetworkAssessment(network, kind, int(horizon), measures)


_MOST_LISTED = 100
_MOST_MISSING_REVEALERS = 3
_MOST_ARMS_LOOKED_AT = 20

Edge = tuple[Arm, Arm]


@dataclass(frozen=True, repr=False)
class Assessment:
    """It prints as words. `to_dict` has the same as plain data."""

    graph: Graph
    symmetric: bool
    measures: dict[str, Measure]
    """Under the names of `Graph`'s methods, and "fractional_weak_domination_number"."""
    rate: str
    """The order of the minimax regret, up to logarithms. With weights it may be only a bound."""
    gain: Measure | None
    """The factor by which using the graph divides regret, where a bandit could learn too."""
    learner: Learner | None
    proved_learner: Learner | None
    horizon: int
    bound: float | None
    """Of `proved_learner`, at the horizon, for losses in [0, 1]."""
    bandit_bound: float | None
    """Of `Exp3`."""
    weak_arms: tuple[Arm, ...]
    unobservable_arms: tuple[Arm, ...]
    edges_to_learn: tuple[Edge, ...]
    """Adding these makes the graph observable."""
    edges_instead_of_loops: tuple[Edge, ...]
    """For some weak arms, the few edges that would make them strong without a self-loop."""

    @property
    def observability(self) -> str:
        return self.graph.observability

    @property
    def mending_edges(self) -> tuple[Edge, ...]:
        """The fewest edges that make the graph strongly observable: self-loops on arms at fault."""
        return tuple((arm, arm) for arm in self.unobservable_arms + self.weak_arms)

    def to_dict(self, witnesses: bool = False) -> dict[str, Any]:
        """Without `witnesses`, lists of arms and edges stop at 100."""
        loops, shown = int(self.graph.edges.loops.sum()), slice(None if witnesses else _MOST_LISTED)
        return {
            "arms": len(self.graph),
            "edges": self.graph.edge_count - loops,
            "self_loops": loops,
            "symmetric": self.symmetric,
            "weights": self.graph.weights,
            "remarks": list(self.graph.remarks),
            "observability": self.observability,
            "rate": self.rate,
            "gain": self.gain and self.gain.to_dict(),
            "measures": {name: each.to_dict(witnesses) for name, each in self.measures.items()},
            "learner": _call_of(self.learner),
            "proved_learner": _call_of(self.proved_learner),
            "horizon": self.horizon,
            "bound": self.bound,
            "bandit_bound": self.bandit_bound,
            "weak_count": len(self.weak_arms),
            "weak_arms": self.weak_arms[shown],
            "unobservable_count": len(self.unobservable_arms),
            "unobservable_arms": self.unobservable_arms[shown],
            "mending_edges": self.mending_edges[shown],
            "edges_to_learn": self.edges_to_learn[shown],
            "edges_instead_of_loops": self.edges_instead_of_loops,
        }

    def __repr__(self) -> str:
        return in_words(self.to_dict(), self.measures)


def assess(graph: Graph, horizon: int | None = None, seconds: float | None = None) -> Assessment:
    """Whether a graph can be learnt, how fast, with which learner, and what would make it easier.

    Args:
        horizon: The rounds to state bounds for. By default, a power of ten that gives each arm at
            least 100, and at least 10,000 in all.
        seconds: The time for all the measures together. By default it is 2, and 1 more for each
            two million edges, besides any time spent compiling.

    >>> import graphbandits as gb
    >>> found = gb.assess(gb.graphs.revealing_action(5))
    >>> found.observability, found.rate, found.weak_arms
    ('weak', 'δ^(1/3) T^(2/3)', (1, 2, 3, 4))
    """
    if not isinstance(graph, Graph):
        raise TypeError(f"expected a fixed gb.Graph, not a {type(graph).__name__}")
    if horizon is None:
        horizon = 10 ** max(4, math.ceil(math.log10(100 * len(graph))))
    horizon = whole_number("horizon", horizon, most=MOST_ROUNDS)
    usual = Clock(2 + (0 if graph.known else graph.edge_count / 2e6), patient=True)
    measures = _measures(graph, usual if seconds is None else clock_for(seconds))
    symmetric, setting, sizes = graph.survey().is_symmetric, Setting(graph, horizon), Sizes(graph)
    sizes.alpha = measures["independence_number"].upper
    sizes.acyclic = measures["largest_acyclic_subgraph"].upper
    bounds = {
        each: float(bound_curve(each, setting, sizes, [horizon])[0])
        for each in _proved_learners(graph, int(sizes.acyclic))
        if fits(each, setting)
    }
    proved = min(bounds, key=bounds.__getitem__, default=None)
    bound, bandit_bound = bounds[proved] if proved else None, bounds.get(Exp3())
    rate, size = _rate(graph, measures, exact_loops=bandit_bound is not None)
    unseen = graph.labels.at(np.flatnonzero(graph.in_degrees == 0))
    busiest = graph.labels[int(graph.out_degrees.argmax())]
    return Assessment(
        graph=graph,
        symmetric=symmetric,
        measures=measures,
        rate=rate,
        gain=size and Measure(*(math.sqrt(len(graph) / end) for end in (size.upper, size.lower))),
        learner=Auto() if fits(Auto(), setting) else None,
        proved_learner=proved,
        horizon=horizon,
        bound=bound,
        bandit_bound=bandit_bound,
        weak_arms=graph.labels.at(np.flatnonzero(graph.weakly_observable())),
        unobservable_arms=unseen,
        edges_to_learn=tuple((busiest, arm) for arm in unseen),
        edges_instead_of_loops=_edges_instead_of_loops(graph),
    )


def _measures(graph: Graph, clock: Clock) -> dict[str, Measure]:
    """Time that one measure does not need passes to those after it."""
    survey, rest = graph.survey(), {}
    rest["weak_domination_number"] = survey.domination(clock.share(0.4))
    rest["fractional_weak_domination_number"] = survey.fractional_domination(clock.within(0))
    if graph.weights in ("signal", "probability"):
        rest["effective_independence_number"] = survey.effective_independence(clock.share(0.4))
    survey.independence(clock.share(0.8 if survey.is_symmetric else 0.45))
    cover = survey.clique_cover(clock.share(1 if survey.is_symmetric else 0.3))
    alpha = survey.independence(clock.within(0))  # A smaller cover is a tighter bound.
    acyclic = alpha if survey.is_symmetric else survey.acyclic(clock)
    return {
        "independence_number": Measure(alpha.lower, min(alpha.upper, acyclic.upper), alpha.witness),
        "largest_acyclic_subgraph": acyclic,
        "clique_cover": Measure(max(cover.lower, acyclic.lower), cover.upper, cover.witness),
        **rest,
    }


def _rate(
    graph: Graph, measures: dict[str, Measure], exact_loops: bool
) -> tuple[str, Measure | None]:
    """The rate, and the measure that takes the place of K in a bandit's √(K T)."""
    if graph.observability != "strong":
        return ("δ^(1/3) T^(2/3)" if graph.observability == "weak" else "T"), None
    if not exact_loops:
        return "√(α T)", None
    if graph.weights:
        return "√(α* T)", measures["effective_independence_number"]
    return "√(α T)", measures["independence_number"]


def _proved_learners(graph: Graph, acyclic: int) -> list[Learner]:
    """Those that may have the least bound, with the simplest first."""
    if not graph.has_self_loops:
        return [] if graph.weights else [Exp3G()]
    if graph.weights in ("signal", "probability") and has_exact_loops(graph):
        return [Exp3(), Exp3WIX() if graph.weights == "signal" else Exp3SET()]
    if graph.weights or acyclic == len(graph) == graph.edge_count:
        return [Exp3()]
    return [Exp3(), Hedge(), Exp3SET(acyclic=acyclic), Exp3IX()]


def _edges_instead_of_loops(graph: Graph) -> tuple[Edge, ...]:
    nearly = graph.weakly_observable() & (
        graph.in_degrees >= len(graph) - 1 - _MOST_MISSING_REVEALERS
    )
    return tuple(
        (graph.labels[other], graph.labels[arm])
        for arm in np.flatnonzero(nearly)[:_MOST_ARMS_LOOKED_AT].tolist()
        for other in np.setdiff1d(
            np.arange(len(graph)), [arm, *graph.edges.revealed_by(arm)]
        ).tolist()
    )


def _call_of(learner: Learner | None) -> str | None:
    if learner is None:
        return None
    return f"gb.{learner.label}{'' if learner.label.endswith(')') else '()'}"
