"""The routes on which ComBand explores, and how large an estimate they allow."""

import functools
from typing import NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Indices, read_only
from graphbandits.learners.paths.pushing import Walk, basis_of, new_walk
from graphbandits.problems.route import Route

_GAIN = 1.01  # A swap must multiply the determinant by more, so every coefficient ends within it.


class Exploration(NamedTuple):
    routes: Indices
    """A row for each route of the spanner, or none for uniform exploration."""
    turns: Floats
    """The chance of each turn under uniform exploration."""
    moments: Floats
    """M, the mean of v vᵀ over the routes v explored, on the roads of the basis."""
    bound: float
    """No route has a larger vᵀ M⁻¹ v."""


@functools.lru_cache(maxsize=2)
def exploration_for(problem: Route, uniform: bool) -> Exploration:
    walk, search = new_walk(problem.junctions), _Search(problem)
    size = len(walk.basis)
    if uniform:
        routes, lower = np.zeros((0, problem.parts), np.int32), np.zeros((size, size))
        Call(_uniform_moments, walk, np.zeros(len(problem.roads)), lower)()
        moments = lower + np.tril(lower, -1).T
        eigenvalues, axes = np.linalg.eigh(moments)
        if eigenvalues[0] < 1e-12 * eigenvalues[-1]:
            raise ValueError(
                "uniform exploration all but never takes some of these roads; use 'spanner'"
            )
        whitening = (axes / np.sqrt(eigenvalues)).T
    else:
        routes, inverse = _spanner(search)
        vectors = np.array([search.vector(route) for route in routes])
        moments, whitening = vectors.T @ vectors / size, np.sqrt(size) * inverse
    # With M⁻¹ = WᵀW, bound each entry of Wv, or else each entry of M⁻¹v.
    by_entry = sum((row @ search.furthest(row)[1]) ** 2 for row in whitening)
    by_road = np.array([row @ search.highest(row)[1] for row in whitening.T @ whitening])
    bound = float(min(by_entry, by_road @ search.highest(by_road)[1]))
    return Exploration(read_only(routes), read_only(walk.turns), read_only(moments), bound)


def _uniform_moments(walk: Walk, no_losses: Floats, out: Floats) -> int:
    walk.push(no_losses, 0.0)
    walk.moments(out)
    return DONE


class _Search:
    """Routes as vectors on the roads of the basis."""

    def __init__(self, problem: Route) -> None:
        self.problem, self.basis = problem, basis_of(problem.junctions)

    def vector(self, route: Indices) -> Floats:
        used = np.zeros(len(self.problem.roads))
        used[route[route >= 0]] = 1
        return used[self.basis]

    def highest(self, direction: Floats) -> tuple[Indices, Floats]:
        weights = np.zeros(len(self.problem.roads))
        weights[self.basis] = -direction
        route = self.problem.cheapest(weights)
        return route, self.vector(route)

    def furthest(self, direction: Floats) -> tuple[Indices, Floats]:
        ends = self.highest(direction), self.highest(-direction)
        return max(ends, key=lambda end: abs(direction @ end[1]))


def _spanner(search: _Search) -> tuple[Indices, Floats]:
    """A barycentric spanner (Awerbuch and Kleinberg 2004), and the inverse of its matrix.

    Row i of the inverse gives a route's coefficient on member i, which is also the factor by which
    swapping the two multiplies the determinant.
    """
    size = len(search.basis)
    routes, inverse = np.full((size, search.problem.parts), -1, np.int32), np.eye(size)
    member = unchanged = 0
    while unchanged < size:
        route, vector = search.furthest(inverse[member])
        unchanged += 1
        if routes[member, 0] < 0 or abs(inverse[member] @ vector) > _GAIN:
            coefficients = inverse @ vector
            row = inverse[member] / coefficients[member]
            inverse -= np.outer(coefficients, row)
            inverse[member], routes[member], unchanged = row, -1, 0
            routes[member, : len(route)] = route
        member = (member + 1) % size
    return routes, inverse
