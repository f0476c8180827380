"""The measures of one graph, in its own labels. Each uses what the earlier ones found."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphbandits.core.arrays import Bools
from graphbandits.core.edges import Edges
from graphbandits.graphs.base import Labels, Weights
from graphbandits.graphs.measures import links
from graphbandits.graphs.measures.clock import Clock
from graphbandits.graphs.measures.domination import Domination
from graphbandits.graphs.measures.independence import Packing
from graphbandits.graphs.measures.measure import (
    KnownMeasures,
    Measure,
    MeasureAtThreshold,
    SearchResult,
)


class Survey:
    """The searches on one graph. `Graph`'s methods say what each measure is."""

    def __init__(
        self,
        labels: Labels,
        edges: Edges,
        weights: Weights | None,
        known: KnownMeasures | None,
        weak: Callable[[], Bools],
    ) -> None:
        self._labels = labels
        self._edges = edges
        self._weights = weights
        self._known = known
        self._weakly_observable = weak
        self._packings: dict[bool, Packing] = {}
        self._cover: SearchResult | None = None

    @cached_property
    def is_symmetric(self) -> bool:
        if self._known:  # A family lists its arms in its own way, and may be too large to compare.
            return self._known.symmetric
        return links.is_symmetric(self._edges)

    def independence(self, clock: Clock) -> Measure:
        return self._with_arms(self._independent_set(clock))

    def acyclic(self, clock: Clock) -> Measure:
        from graphbandits.graphs.measures.acyclic import largest_acyclic

        if self._known:
            return self._with_arms(_exactly(self._known.acyclic))
        if self.is_symmetric:
            return self.independence(clock)
        searched = False in self._packings
        independent = self._independent_set(clock.within(0) if searched else clock.share(0.15))
        cover = self._cover or self.cover(clock.share(0.2))
        matrix = links.reveals(self._edges)
        return self._with_arms(largest_acyclic(matrix, independent.witness, cover.witness, clock))

    def cover(self, clock: Clock) -> SearchResult:
        """The witness numbers each arm's clique."""
        if self._known:
            return _exactly(self._known.acyclic)._replace(witness=self._known.cliques)
        is_new = (not self.is_symmetric) not in self._packings
        packing = self._packing(True, clock)
        if is_new:
            packing.independent_set(clock.share(0.4))
        self._cover = packing.clique_cover(clock)
        return self._cover

    def clique_cover(self, clock: Clock) -> Measure:
        lower, upper, cliques = self.cover(clock)
        order = np.argsort(cliques, kind="stable")
        arms = self._labels.at(order)
        ends = [0, *(np.flatnonzero(np.diff(cliques[order])) + 1).tolist(), len(arms)]
        return Measure(lower, upper, tuple(map(arms.__getitem__, map(slice, ends, ends[1:]))))

    def fractional_domination(self, clock: Clock) -> Measure:
        lower, upper, mass = self._domination.fractional(clock)
        arms = np.flatnonzero(mass)
        return Measure(lower, upper, dict(zip(self._labels.at(arms), mass[arms].tolist())))

    def domination(self, clock: Clock) -> Measure:
        self._domination.fractional(clock.share(0.6))
        return self._with_arms(self._domination.whole(clock))

    def effective_independence(self, clock: Clock) -> MeasureAtThreshold:
        from graphbandits.graphs.measures.independence import best_threshold

        threshold = 1.0
        if self._weights == "precision":
            raise ValueError('α* is defined for weights="signal" or "probability", not "precision"')
        if self._weights:
            power = 2 if self._weights == "signal" else 1
            found, threshold = best_threshold(self._edges, power, clock)
        else:
            found = self._independent_set(clock)
        return MeasureAtThreshold(*found[:2], self._labels.at(found.witness), threshold)

    def _independent_set(self, clock: Clock) -> SearchResult:
        if self._known:
            return _exactly(self._known.independent)
        return self._packing(False, clock).independent_set(clock)

    def _packing(self, two_way: bool, clock: Clock) -> Packing:
        two_way = two_way and not self.is_symmetric
        if two_way not in self._packings:
            matrix = (links.both_ways if two_way else links.either_way)(self._edges)
            self._packings[two_way] = Packing(matrix, clock)
        return self._packings[two_way]

    @cached_property
    def _domination(self) -> Domination:
        return Domination(self._edges, self._weakly_observable())

    def _with_arms(self, found: SearchResult) -> Measure:
        return Measure(found.lower, found.upper, self._labels.at(found.witness))


def _exactly(arms: NDArray[Any]) -> SearchResult:
    return SearchResult(len(arms), len(arms), arms)
