from collections.abc import Mapping
from typing import Any

from graphbandits.core.arrays import Indices
from graphbandits.core.validate import number, true_or_false
from graphbandits.graphs.families import bandit
from graphbandits.graphs.networks import similarity_network
from graphbandits.problems.base import Problem, Seen, require_outcome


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

    def seen(self, played: int, parts: Indices, outcome: Mapping[str, Any]) -> Seen:
        require_outcome("a recommendation", outcome, ["rating"])
        return Seen([played], [-number("rating", outcome["rating"])])

    def __repr__(self) -> str:
        return f"Recommend({len(self.graph):,} items{'' if self.repeat else ', repeat=False'})"
