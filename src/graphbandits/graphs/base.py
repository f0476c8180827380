"""What every feedback graph can say about itself, and users' arrays with a value for each arm."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from graphbandits._jit.calls import Call
from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.edges import Edges
from graphbandits.core.sources import Remade
from graphbandits.core.validation import number_array
from graphbandits.graphs.arms import Arm, Labels

Observability = Literal["strong", "weak", "unobservable"]
Shown = Literal["before", "after", "never"]
Weights = Literal["signal", "probability", "precision"]


class GraphSampler(NamedTuple):
    """A graph during one run."""

    edges: Edges
    sample_graph: Call | None = None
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
    def sampler(self, key: Ints, t: Ints) -> GraphSampler:
        """The graph for one simulated run, whose stream is `key[0]` and whose round is `t[0]`."""


def per_arm(
    graph: FeedbackGraph, name: str, values: Any, dimensions: int, *limits: float
) -> Floats:
    """An array whose last axis follows the graph's arms. A dict, series or frame goes by label."""
    is_mapping = isinstance(values, Mapping)
    given = np.transpose(list(values.values())) if is_mapping else values
    array = number_array(name, given, dimensions, *limits)
    if array.shape[-1] != len(graph):
        what = "values" if dimensions == 1 else "columns"
        raise ValueError(
            f"{name} has {array.shape[-1]} {what}, but the graph has {len(graph)} arms"
        )
    if not hasattr(values, "keys"):
        return array
    labels = Labels(list(values.keys())).all
    one_side_is_unlabelled = tuple(range(len(graph))) in (labels, graph.arms)
    shuffled = all(isinstance(label, int) for label in labels) and list(labels) != sorted(labels)
    if (
        one_side_is_unlabelled
        and not is_mapping
        and not shuffled
        and set(labels) != set(graph.arms)
    ):
        return array
    order = np.argsort([graph.labels.position(label) for label in labels])
    return number_array(name, array[..., order], dimensions)
