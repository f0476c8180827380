import math
from collections.abc import Iterable, Mapping
from typing import Any

from graphbandits.core.arrays import Indices
from graphbandits.graphs.arms import Arm, Labels
from graphbandits.graphs.families import bandit
from graphbandits.problems.base import Problem, Seen, require_outcome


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

    payoff_name = "reach"
    outcome_names = ("reached",)

    def __init__(self, nodes: int | Iterable[Arm] | Labels) -> None:
        labels = nodes if isinstance(nodes, Labels) else Labels(nodes, "nodes")
        self.graph = bandit(len(labels))
        self.graph.labels = labels
        self.payoff_range = (0.0, float(len(labels)))

    def arguments(self) -> dict[str, Any]:
        return {"nodes": list(self.graph.arms)}

    def seen(self, played: int, parts: Indices, outcome: Mapping[str, Any]) -> Seen:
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
        return Seen(arms, [loss if arm == played else math.nan for arm in arms])

    def __repr__(self) -> str:
        return f"Influence({len(self.graph):,} nodes)"
