from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from graphbandits.core.arrays import Indices, read_only
from graphbandits.core.validation import one_of, positive_number, require_few, whole_number
from graphbandits.graphs.base import Arm, Labels, plain
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.routes import oracle as oracles
from graphbandits.graphs.routes.roads import (
    Junctions,
    as_road_network,
    count_routes,
    most_roads,
    select_roads,
)
from graphbandits.problems.sets import TOTAL, SetProblem, unlinked

FEEDBACK = ("roads", "side_streets", TOTAL)
_MOST_MEETINGS = 100_000_000


class Route(SetProblem):
    """Drive from `source` to `sink` again and again, in the least time.

    A decision's `arm` is the route, as a tuple of nodes. The arms are the roads (from, to).

    Args:
        network: Anything that `gb.graphs.road_network` takes.
        feedback: With "roads", the outcome is `times={road: time}` for the roads driven. With
            "side_streets", it also has the roads into and out of each junction on the route:
            `reveals(route)` lists them. Other entries are not read. With "total", it is `total=`.
        paths: With "forward", a road that lies on a cycle is used only if it raises the share of
            the trip that lies behind, by the map's times. That keeps the map's quickest route,
            and every route of a network without cycles. "all" allows every route that passes no
            node twice, which only `Auto` can play.
        max_time: The most that a reported time can be: a road's, or else the total. `FPLIX` and
            `ComBand` need it.
        avoid: Nodes that no route passes through.

    >>> import graphbandits as gb
    >>> problem = gb.problems.Route([("a", "b", 4), ("b", "c", 5), ("a", "c", 12)], "a", "c")
    >>> agent = gb.Agent(problem, seed=0)
    >>> decision = agent.choose()
    >>> agent.update(decision, times={road: 6.5 for road in problem.reveals(decision.arm)})
    """

    action_name = "road"
    loss_name = "time"
    _each = "times"
    least_loss = 0.0

    def __init__(
        self,
        network: Any,
        source: Arm,
        sink: Arm,
        feedback: str = "roads",
        *,
        paths: str = "forward",
        max_time: float | None = None,
        avoid: Iterable[Arm] = (),
    ) -> None:
        one_of("feedback", feedback, FEEDBACK)
        one_of("paths", paths, ("forward", "all"))
        if isinstance(avoid, str) or not isinstance(avoid, Iterable):
            raise TypeError(f"avoid must be a list of nodes, not {avoid!r}")
        require_few("avoid", avoid)
        self.network = network = as_road_network(network)
        self.source, self.sink = plain(source), plain(sink)
        self.feedback, self.paths, self.avoid = feedback, paths, (*network.zones, *avoid)
        self.junctions, roads, is_acyclic, self.left_out = select_roads(
            network, self.source, self.sink, self.avoid, paths == "forward"
        )
        self.roads = tuple(roads)
        """Those that a route may use. `left_out` more were dropped to break cycles."""
        self.kind = oracles.SetKind.ACYCLIC if is_acyclic else oracles.SetKind.CYCLIC
        self.parts = most_roads(self.junctions) if is_acyclic else len(self.junctions.starts) - 2
        self.usual = read_only(np.array([network.times[road] for road in roads]))
        labels, sees_more = Labels(roads), feedback == "side_streets"
        graph = _meetings(self.junctions, labels) if sees_more else unlinked(labels)
        most = None if max_time is None else positive_number("max_time", max_time)
        self._set_up(graph, feedback == TOTAL, most)

    @property
    def route_count(self) -> int | None:
        """None where there are cycles, since counting is then intractable."""
        return count_routes(self.junctions) if self.kind == oracles.SetKind.ACYCLIC else None

    def arguments(self) -> dict[str, Any]:
        return {
            "network": [(*road, time) for road, time in self.network.times.items()],
            "source": self.source,
            "sink": self.sink,
            "feedback": self.feedback,
            "paths": self.paths,
            "max_time": self.most,
            "avoid": list(self.avoid),
        }

    def action(self, played: int, parts: Indices) -> Any:
        return self.source, *[self.roads[road][1] for road in parts.tolist()]

    def positions(self, action: Iterable[Arm]) -> list[int]:
        return super().positions(pairwise(action))

    def __repr__(self) -> str:
        return f"Route({self.source!r} to {self.sink!r}, {len(self.roads):,} roads)"


def _meetings(junctions: Junctions, labels: Labels) -> Graph:
    """Each road reveals those that share a junction with it."""
    from scipy.sparse import csr_array

    ends = np.concatenate([junctions.tails, junctions.heads])
    meetings = int((np.bincount(ends) ** 2).sum())
    whole_number("the number of pairs of roads that meet", meetings, most=_MOST_MEETINGS)
    touches = csr_array((np.ones(len(ends)), (np.tile(np.arange(len(labels)), 2), ends)))
    return Graph((touches @ touches.T).astype(np.bool_), labels.all, self_loops=True)
