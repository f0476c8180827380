"""The terms that the bounds share."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.measures.clock import Clock
from graphbandits.graphs.tuning import acyclic_bound, erdos_renyi_hardness
from graphbandits.graphs.varying import ChangingErdosRenyi
from graphbandits.learners.base import Setting
from graphbandits.learners.exponential.weights import EPOCH_SLACK, Schedule, log_arms


class NoBoundError(ValueError):
    """No bound is proved for this learner, with these options, on this graph."""


class Sizes:
    """Upper bounds on a graph's measures, found when first needed. They may also be set."""

    def __init__(self, graph: FeedbackGraph, seconds: float = 2) -> None:
        self._graph, self._seconds = graph, seconds
        self._survey = graph.survey() if isinstance(graph, Graph) else None

    @cached_property
    def alpha(self) -> float:
        return self._survey.independence(self._clock()).upper if self._survey else len(self._graph)

    @cached_property
    def acyclic(self) -> float:
        return self._survey.acyclic(self._clock()).upper if self._survey else len(self._graph)

    @property
    def q_sum(self) -> float:
        """Of the expectation of Q = Σ p(i)/o(i), for any p, given every self-loop.

        It holds in every round. With weights, each self-loop must have weight 1.
        """
        graph = self._graph
        if isinstance(graph, ChangingErdosRenyi):
            return erdos_renyi_hardness(len(graph), float(graph.chances.min()))
        return acyclic_bound(graph) if graph.weights and self._survey else self.acyclic

    def _clock(self) -> Clock:
        return Clock(self._seconds / 2, patient=True)


class BoundTerms:
    """A learner in a setting, up to each of some rounds `t`."""

    def __init__(self, learner: Any, setting: Setting, sizes: Sizes, rounds: Floats) -> None:
        self.learner, self.graph, self.sizes, self.t = learner, setting.graph, sizes, rounds
        self.setting = setting
        self.state, self.arms, self.log_arms = (
            learner.start(setting),
            setting.arms,
            log_arms(setting),
        )
        steps = np.unique(np.append(np.geomspace(1, rounds.max(), 5000).round(), rounds))
        self._firsts, self._lasts = np.append(1, steps[:-1] + 1), steps

    def total(self, term: Callable[[Floats], Floats]) -> Floats:
        """At least the sum over rounds of a term that only rises or only falls."""
        largest = np.maximum(term(self._firsts), term(self._lasts))
        sums = np.cumsum(largest * (self._lasts - self._firsts + 1))
        return np.asarray(sums[np.searchsorted(self._lasts, self.t)])

    def second_order(self, moment: Any, weight: Callable[[Floats], Any] = np.ones_like) -> Floats:
        """ln K/η + Σ (η/2) V, where V in round s is at most `moment` times `weight(s)`.

        Fixed share adds Σ ln(1/(1 − σ))/η.
        """
        rate = self.state.rate
        slack = EPOCH_SLACK if self.learner.rate == "epochs" else 1.0
        spent = self.total(lambda s: at(rate, s) * weight(s))
        shared = -math.log1p(-self.learner.share) * self.total(lambda s: 1 / at(rate, s))
        return np.asarray(self.log_arms / at(rate, self.t) + shared + slack * spent * moment / 2)

    def refuse(self, unless: str) -> NoBoundError:
        return NoBoundError(f"{self.learner.label} has a proved bound only {unless}")


def at(schedule: Schedule, rounds: Floats) -> Floats:
    return np.asarray(schedule.scale / np.maximum(rounds, schedule.floor) ** schedule.power)


Bound = Callable[[BoundTerms], Floats]
