"""What every feedback graph can say about itself, fixed or changing."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

from graphbandits._jit.calls import Call
from graphbandits.core.arrays import Ints
from graphbandits.core.edges import Edges
from graphbandits.core.sources import Remade
from graphbandits.graphs.arms import Arm, Labels

Observability = Literal["strong", "weak", "unobservable"]
Shown = Literal["before", "after", "never"]
Weights = Literal["signal", "probability", "precision"]


class Dealer(NamedTuple):
    """A graph during one run."""

    edges: Edges
    deal: Call | None = None
    """Rewrites `edges` for the round in hand. The result depends on the key and the round alone."""


class FeedbackGraph(Remade, ABC):
    """Says which action reveals which, in each round."""

    labels: Labels
    shown: Shown = "before"
    """When the learner sees a round's graph, relative to acting."""
    weights: Weights | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def arms(self) -> tuple[Arm, ...]:
        """The arms' labels, in order."""
        return self.labels.all

    @property
    @abstractmethod
    def observability(self) -> Observability:
        """For a changing graph, that of its worst round."""

    @property
    @abstractmethod
    def has_self_loops(self) -> bool:
        """Whether every arm reveals itself, in every round."""

    @property
    def is_complete(self) -> bool:
        """Whether every arm is known to reveal every arm, in every round."""
        return False

    @property
    def most_revealed(self) -> int:
        """A limit on the number of arms that one action reveals."""
        return len(self)

    @abstractmethod
    def dealer(self, key: Ints, t: Ints) -> Dealer:
        """The graph for one simulated run, whose stream is `key[0]` and whose round is `t[0]`."""
