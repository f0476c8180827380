"""A feedback graph as kernels see it."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import checked
from graphbandits.core.arrays import Bools, Floats, Indices, Ints, read_only
from graphbandits.core.validation import MOST_EDGES


class Edges(NamedTuple):
    """Playing arm i reveals `targets[out_start[i]:out_stop[i]]`; `sources` is the reverse.

    Slices may overlap. That is how an ordered, complete or clique graph fits in O(K) memory.
    """

    out_start: Ints
    out_stop: Ints
    targets: Indices
    in_start: Ints
    in_stop: Ints
    sources: Indices
    loops: Bools
    target_weights: Floats
    """The weight of the edge at each place in `targets`. Empty if the graph has no weights."""
    source_weights: Floats

    def shown(self) -> bool:
        """False where the protocol does not show the graph at this point of the round."""
        return len(self.loops) > 0

    @checked
    def reveals(self, arm: int) -> Indices:
        """The positions of the arms that playing this one reveals."""
        return self.targets[self.out_start[arm] : self.out_stop[arm]]

    @checked
    def revealed_by(self, arm: int) -> Indices:
        """The positions of the arms that reveal this one."""
        return self.sources[self.in_start[arm] : self.in_stop[arm]]

    def mass_revealing(self, mass: Floats, total: float, arms: Indices, out: Floats) -> None:
        """Set `out[n]` to the sum of `mass` over the arms that reveal `arms[n]`.

        With a play distribution as `mass` and 1 as its `total`, that is the probability of
        being observed. It costs the in-degree of each arm at most, and O(K) in all on ordered,
        complete and clique graphs.
        """
        everyone = len(self.loops)
        summed_from, summed_to, running = 0, 0, 0.0
        for n in range(len(arms) - 1, -1, -1):
            arm = arms[n]
            start, stop = self.in_start[arm], self.in_stop[arm]
            if stop - start == everyone:
                out[n] = total
            elif stop - start == everyone - 1 and not self.loops[arm] and mass[arm] < 0.5 * total:
                out[n] = total - mass[arm]  # For a heavier arm this would cancel.
            else:
                if stop != summed_to or start > summed_from:
                    summed_from, summed_to, running = stop, stop, 0.0
                for place in range(start, summed_from):
                    running += mass[self.sources[place]]
                summed_from = start
                out[n] = running


def frozen(edges: Edges) -> Edges:
    """The same edges, which whoever is handed them cannot change."""
    return Edges(*[read_only(array) for array in edges])  # type: ignore[arg-type]


def places_in(starts: Ints, stops: Ints) -> tuple[Ints | slice, Indices]:
    """The places in some slices, one slice after another, and the ends of the slices among them."""
    count = int((stops - starts).sum())
    if count > MOST_EDGES:
        raise ValueError(f"{count:,} edges are above the limit of {MOST_EDGES:,} for a matrix")
    ends = np.concatenate([[0], np.cumsum(stops - starts)]).astype(np.int32)
    if (starts == ends[:-1]).all():
        return slice(count), ends
    return np.arange(count) + np.repeat(starts - ends[:-1], stops - starts), ends


def blank_edges(arms: int, capacity: int) -> Edges:
    """Room for an unweighted graph of up to `capacity` edges."""
    out_start, out_stop, in_start, in_stop = np.zeros((4, arms), np.int64)
    targets, sources = np.zeros((2, capacity), np.int32)
    loops, no_weights = np.zeros(arms, np.bool_), np.zeros(0)
    return Edges(
        out_start, out_stop, targets, in_start, in_stop, sources, loops, no_weights, no_weights
    )


NOT_SHOWN = frozen(blank_edges(0, 0))
