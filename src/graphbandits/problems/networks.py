"""Decisions on a network: which item to recommend, and which node to influence."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from graphbandits.core.arrays import Indices
from graphbandits.core.validation import number, true_or_false
from graphbandits.graphs.base import Arm, Labels
from graphbandits.graphs.families import bandit
from graphbandits.graphs.networks import similarity_network
from graphbandits.problems.base import Observation, Problem, require_outcome


class NoItemsLeftError(ValueError):
    """Every item that may be offered has been, and none may be repeated."""


class Recommend(Problem):
    """Offer one person an item each round, and learn her `rating=` of it.

    Similar items are expected to get similar ratings. Ratings may have any units and origin.

    Args:
        similarity: A symmetric matrix, a networkx graph, a `Graph` or a file. Its nodes are the
            items. See also `gb.graphs.similarity_from_ratings` and `similarity_from_features`.
        repeat: False never offers an item twice, even if its rating has not come.

    >>> import graphbandits as gb
    >>> agent = gb.Agent(gb.problems.Recommend(gb.graphs.grid(3, 3), repeat=False), seed=0)
    >>> agent.update(agent.choose(), rating=4.5)
    """

    action_name = "item"
    payoff_name = "rating"
    payoff_range = None
    outcome_names = ("rating",)

    def __init__(self, similarity: Any, repeat: bool = True) -> None:
        self.repeat = true_or_false("repeat", repeat)
        self.similarity = similarity_network(similarity)
        self.graph = bandit(len(self.similarity))
        self.graph.labels = self.similarity.labels

    def arguments(self) -> dict[str, Any]:
        return {"similarity": self.similarity, "repeat": self.repeat}

    def seen(self, played: int, parts: Indices, outcome: Mapping[str, Any]) -> Observation:
        require_outcome("a recommendation", outcome, ["rating"])
        return Observation([played], [-number("rating", outcome["rating"])])

    def __repr__(self) -> str:
        return f"Recommend({len(self.graph):,} items{'' if self.repeat else ', repeat=False'})"


class Influence(Problem):
    """Pick a node of a network that you cannot see, and learn the nodes that it `reached=`.

    The payoff is their number. A node listed twice counts once. A learner's feedback has the
    played node first, with its loss, and then the nodes reached, whose losses mean nothing.

    Args:
        nodes: Their labels, or their number.

    >>> import graphbandits as gb
    >>> agent = gb.Agent(gb.problems.Influence(["a", "b", "c"]), seed=0)
    >>> agent.update(agent.choose(), reached=["a", "c"])
    """

    action_name = "node"
    payoff_name = "reach"
    outcome_names = ("reached",)

    def __init__(self, nodes: int | Iterable[Arm] | Labels) -> None:
        labels = nodes if isinstance(nodes, Labels) else Labels(nodes, "nodes")
        self.graph = bandit(len(labels))
        self.graph.labels = labels
        self.payoff_range = (0.0, float(len(labels)))

    def arguments(self) -> dict[str, Any]:
        return {"nodes": list(self.graph.arms)}

    def seen(self, played: int, parts: Indices, outcome: Mapping[str, Any]) -> Observation:
        require_outcome("an attempt to influence", outcome, ["reached"])
        reached = outcome["reached"]
        is_mask = str(getattr(reached, "dtype", "")) == "bool"
        if (
            is_mask
            or isinstance(reached, str | bytes | Mapping)
            or not isinstance(reached, Iterable)
        ):
            raise TypeError(
                f"reached must be a list of the nodes that reacted, not {reached!r:.80}"
            )
        nodes = sorted(set(map(self.graph.labels.position, reached)))
        arms, loss = [played, *nodes], -float(len(nodes))
        return Observation(arms, [loss if arm == played else math.nan for arm in arms])

    def among_own_arms(self, outcome: dict[str, Any]) -> dict[str, Any]:
        nodes = self.graph.labels
        return {"reached": [node for node in outcome["reached"] if nodes.has(node)]}

    def __repr__(self) -> str:
        return f"Influence({len(self.graph):,} nodes)"
