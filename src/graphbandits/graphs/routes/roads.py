"""A road network, and which of its roads a route from a source to a sink may use."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats, Indices, Ints, read_only
from graphbandits.core.text import UnclearError
from graphbandits.core.validation import listed, number, require_label, true_or_false, whole_number
from graphbandits.files.graphs.listing import Listing
from graphbandits.graphs.base import Arm, plain

MOST_ROADS = 2_000_000

_TIME_WORDS = r"times?|traveltime|duration|minutes|mins?|seconds|secs?|hours"
_MEASURE_WORDS = rf"{_TIME_WORDS}|cost|length|distance|km|miles"

Road = tuple[Arm, Arm]


@dataclass(frozen=True, repr=False)
class RoadNetwork:
    """One-way roads, as `road_network` and `street_grid` make them."""

    times: Mapping[Road, float]
    """The map's time for each road (from, to). It is 1 where there is no map."""
    zones: tuple[Arm, ...] = ()
    """Nodes where a trip may start or end, but which no route passes through."""
    remarks: tuple[str, ...] = ()
    is_timed: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.times, Mapping) or not isinstance(self.zones, tuple | list):
            raise TypeError("to make a road network from other data, use gb.graphs.road_network")
        times = {road: number("a road's time", time, 0) for road, time in self.times.items()}
        object.__setattr__(self, "times", times)

    @property
    def nodes(self) -> tuple[Arm, ...]:
        return tuple(dict.fromkeys(node for road in self.times for node in road))

    def __repr__(self) -> str:
        return f"RoadNetwork({len(self.nodes):,} nodes, {len(self.times):,} one-way roads)"


def road_network(
    source: Any, directed: bool | None = None, time: str | None = None, **reading: Any
) -> RoadNetwork:
    """Roads from a file, a networkx graph, `{(from, to): time}`, or pairs or triples.

    Of several roads between the same two nodes, the quickest is kept.

    Args:
        directed: False makes every road two-way. An edge list's file needs it, unless every road
            is listed both ways. Pairs and triples are one-way by default.
        time: A networkx graph's attribute for the time. The default is "weight".
        reading: `format`, `header`, `columns` and `exact_labels`, as in `read_graph`.

    >>> road_network([("home", "bridge", 4), ("bridge", "work", 7)], directed=False)
    RoadNetwork(3 nodes, 4 one-way roads)
    """
    two_way = directed is not None and not true_or_false("directed", directed)
    if time is not None and not hasattr(source, "is_directed"):
        raise TypeError("time= is for a networkx graph; for a file, pass columns=[from, to, time]")
    if isinstance(source, str | os.PathLike):
        return _read(source, directed, reading)
    if reading:
        raise TypeError(f"only a file takes {listed(reading)}")
    if isinstance(source, RoadNetwork):
        return replace(source, times=_both_ways(source.times)) if two_way else source
    if hasattr(source, "is_directed"):
        return _settled(_from_networkx(source, time), two_way or not source.is_directed())
    if isinstance(source, str | bytes) or not isinstance(source, Iterable):
        raise TypeError(
            "a road network is a file, a networkx graph or a list of roads, "
            f"not a {type(source).__name__}"
        )
    if hasattr(source, "itertuples"):
        return _settled(_from_frame(source), two_way)
    if hasattr(source, "ndim"):
        raise TypeError("an array may be a matrix or a list of roads; pass a list of triples")
    return _settled(_triples(source) if hasattr(source, "items") else source, two_way)


def as_road_network(source: Any) -> RoadNetwork:
    """For a caller that takes none of the options for reading a file."""
    try:
        return road_network(source)
    except UnclearError as error:
        options = ", ".join(f"{option}=…" for option in error.options)
        raise ValueError(f"{error.cause}; pass gb.graphs.road_network(file, {options})") from None


def true_times(network: RoadNetwork, name: str) -> Mapping[Road, float]:
    if not network.is_timed:
        raise ValueError(f"{name} lists roads, but gives them no times")
    return network.times


def street_grid(rows: int, columns: int) -> RoadNetwork:
    """Junctions (row, column), with one-way roads to the next row and to the next column."""
    rows, columns = whole_number("rows", rows), whole_number("columns", columns)
    whole_number("rows × columns", rows * columns, 2, MOST_ROADS // 2)
    nodes = [(row, column) for row in range(rows) for column in range(columns)]
    steps = [((r, c), end) for r, c in nodes for end in ((r, c + 1), (r + 1, c))]
    return RoadNetwork({(a, b): 1.0 for a, b in steps if b[0] < rows and b[1] < columns})


def _triples(times: Any) -> Iterable[Sequence[Any]]:
    for road, time in times.items():
        if not isinstance(road, tuple) or len(road) != 2:
            raise TypeError(f"each key must be a road (from, to), not {road!r}")
        yield *road, time


def _from_networkx(graph: Any, time: str | None) -> Iterable[Sequence[Any]]:
    roads = list(graph.edges(data=time or "weight"))
    untimed = [(a, b) for a, b, value in roads if value is None]
    if time is None and len(untimed) == len(roads):
        names = dict.fromkeys(name for *_, found in graph.edges(data=True) for name in found)
        if unread := _named(_MEASURE_WORDS, names):
            raise ValueError(
                f"the roads have no 'weight', but they have {listed(unread)}; "
                f"pass gb.graphs.road_network(graph, time={unread[0]!r})"
            )
        return untimed
    if untimed:
        raise ValueError(f"these roads have no {time or 'weight'!r}: {listed(untimed, 3)}")
    return roads


def _from_frame(frame: Any) -> Any:
    """By the columns' names where they tell the two ends, and otherwise in order."""
    from graphbandits.files.graphs.edge_list import column_places, names_both_ends

    names = list(map(str, frame.columns))
    ends = column_places(names, len(names), None)[:2] if names_both_ends(names) else [0, 1]
    if len(names) not in (2, 3) or _named(_MEASURE_WORDS, (names[place] for place in ends)):
        raise ValueError(f"the columns must be from, to and perhaps time, not {listed(names)}")
    order = [*ends, *(place for place in range(len(names)) if place not in ends)]
    return frame.iloc[:, order].itertuples(index=False, name=None)


def _named(words: str, names: Iterable[Any]) -> list[Any]:
    """Those with one of the words, as "travel_time" has."""
    return [name for name in names if re.search(rf"(?<![a-z])({words})(?![a-z])", str(name), re.I)]


def _settled(
    rows: Iterable[Any], two_way: bool, zones: Iterable[Arm] = (), remarks: Iterable[str] = ()
) -> RoadNetwork:
    times: dict[Road, float] = {}
    doubled, widths = 0, set()
    for row in rows:
        if not isinstance(row, tuple | list) or len(row) not in (2, 3):
            raise TypeError(f"a road is (from, to) or (from, to, time), not {row!r:.80}")
        road = tail, head = plain(row[0]), plain(row[1])
        require_label("each end of a road", road)
        if tail != tail or head != head or tail is None or head is None:
            raise ValueError(f"the road {road!r} lacks an end")
        time = number(f"the time of {road!r}", row[2], 0) if len(row) == 3 else 1.0
        doubled += times.get(road, time) != time
        times[road] = min(time, times.get(road, time))
        widths.add(len(row))
        if len(times) > MOST_ROADS:
            raise ValueError(f"there are more roads than the limit of {MOST_ROADS:,}")
    if len(widths) != 1:
        raise ValueError("only some roads have a time" if widths else "there are no roads")
    times = _both_ways(times) if two_way else times
    doubles = [f"Roads left out for a quicker one with the same ends: {doubled:,}."] * bool(doubled)
    return RoadNetwork(times, tuple(zones), (*remarks, *doubles), widths == {3})


def _both_ways(times: Mapping[Road, float]) -> dict[Road, float]:
    """A road that is listed both ways keeps each way's time."""
    return {**times, **{(b, a): time for (a, b), time in times.items() if (b, a) not in times}}


def _read(
    path: str | os.PathLike[str], directed: bool | None, reading: dict[str, Any]
) -> RoadNetwork:
    from graphbandits.files.roads import is_tntp, read_tntp
    from graphbandits.files.text import errors_naming, text_of

    with errors_naming(path):
        if not is_tntp(Path(path).name, text := text_of(Path(path))):
            return _read_graph_file(path, directed, reading)
        roads, first, column = read_tntp(text)
        zones = sorted({node for road in roads for node in road[:2] if node < first})
        remarks = [f"The file is TNTP, and each road's time is its {column}."]
        remarks += [f"No route passes through a node below {first}."] * bool(zones)
        return _settled(roads, directed is not None and not directed, zones, remarks)


def _read_graph_file(
    path: str | os.PathLike[str], directed: bool | None, reading: dict[str, Any]
) -> RoadNetwork:
    from graphbandits.files.graphs.formats import read_listing

    listing = read_listing(path, **reading)
    if listing.ambiguity:
        raise listing.ambiguity
    if reading.get("columns") is None:
        _require_times_read(listing)
    ends = [[listing.arms[n] for n in each.tolist()] for each in (listing.played, listing.revealed)]
    directed = listing.directed if directed is None else directed
    if directed is None and set(zip(*ends)) != set(zip(*ends[::-1])):
        raise UnclearError("not every road is listed both ways", "directed")
    remarks = list(listing.remarks)
    if listing.unread:
        remarks.append(f"These were not read: {listed(listing.unread)}.")
    if listing.weights is None:
        remarks.append("It gives no times, so every road counts as 1.")
    times = [] if listing.weights is None else [listing.weights.tolist()]
    return _settled(zip(*ends, *times), directed is not None and not directed, (), remarks)


def _require_times_read(listing: Listing) -> None:
    """Times that were taken for nodes, or passed over, would give another map."""
    if misread := _named(_MEASURE_WORDS, listing.end_names):
        cause = f"a road needs two ends, and the column {misread[0]!r} does not look like one"
        raise UnclearError(cause, "columns")
    if listing.weights is None or (listing.weights == 1).all():
        if unread := _named(_MEASURE_WORDS, listing.unread):
            raise ValueError(
                f"no times could be read from {listed(unread)}; a column must hold plain numbers "
                "such as 4.5, and an attribute must be named weight"
            )
    elif (unread := _named(_TIME_WORDS, listing.unread)) and listing.end_names:
        raise UnclearError(f"the times may be in {listed(unread)} or another column", "columns")


class Junctions(NamedTuple):
    """Node 0 is the source and the last is the sink. Without cycles, roads lead to higher nodes."""

    starts: Ints
    """The roads out of node n run from `starts[n]` to `starts[n + 1]`."""
    tails: Indices
    heads: Indices


class Selection(NamedTuple):
    """The junctions and roads that routes may use."""

    junctions: Junctions
    roads: list[Road]
    is_acyclic: bool
    left_out: int
    """The roads that were dropped to break cycles."""


def select_roads(
    network: RoadNetwork, source: Arm, sink: Arm, avoid: Collection[Arm], forward: bool
) -> Selection:
    places = {node: place for place, node in enumerate(network.nodes)}
    named = [("source", source), ("sink", sink), *(("node to avoid", node) for node in avoid)]
    for name, node in named:
        require_label(f"the {name}", node)
        if node not in places:
            raise ValueError(f"the {name} {node!r} is on no road; the nodes are {listed(places)}")
    if source == sink:
        raise ValueError(f"the source and the sink are both {source!r}")
    roads = list(network.times)
    tails, heads = np.array([(places[a], places[b]) for a, b in roads]).T
    trip = _Trip(tails, heads, len(places), places[source], places[sink])
    barred = np.isin(tails, [places[node] for node in (*avoid, sink) if node != source])
    kept = useful = trip.useful(~barred & (heads != trip.source) & (heads != tails))
    if not kept.any():
        reason = " that keeps out of the nodes to avoid" * bool(trip.useful(tails != heads).any())
        raise ValueError(f"there is no route from {source!r} to {sink!r}{reason}")
    on_cycles = trip.on_cycles(kept)
    if forward and on_cycles.any():
        rank = trip.progress_rank(kept, np.array(list(network.times.values())))
        kept = trip.useful(kept & ~(on_cycles & (rank[tails] > rank[heads])))
    is_acyclic = forward or not on_cycles.any()
    junctions, chosen = trip.renumbered(kept, is_acyclic)
    left_out = int(useful.sum() - kept.sum())
    return Selection(junctions, [roads[road] for road in chosen], is_acyclic, left_out)


def count_routes(junctions: Junctions) -> int:
    """Where there are no cycles."""
    counts = [1] + [0] * (len(junctions.starts) - 2)
    for tail, head in zip(junctions.tails.tolist(), junctions.heads.tolist()):
        counts[head] += counts[tail]
    return counts[-1]


def most_roads(junctions: Junctions) -> int:
    """On one route, where there are no cycles."""
    depths = [0] * (len(junctions.starts) - 1)
    for tail, head in zip(junctions.tails.tolist(), junctions.heads.tolist()):
        depths[head] = max(depths[head], depths[tail] + 1)
    return depths[-1]


class _Trip(NamedTuple):
    """A road network, seen from one source and one sink."""

    tails: Ints
    heads: Ints
    nodes: int
    source: int
    sink: int

    def useful(self, kept: Bools) -> Bools:
        """Those that the source reaches and that reach the sink."""
        behind, ahead = self._distances(kept, np.ones(len(kept)))
        return np.asarray(kept & np.isfinite(behind[self.tails] + ahead[self.heads]))

    def on_cycles(self, kept: Bools) -> Bools:
        from scipy.sparse.csgraph import connected_components

        parts = connected_components(self._matrix(kept, np.ones(len(kept))), connection="strong")[1]
        return np.asarray(kept & (parts[self.tails] == parts[self.heads]))

    def progress_rank(self, kept: Bools, times: Floats) -> Ints:
        """By the share of the trip that lies behind, which rises along every quickest route."""
        # A road that takes no time must still count as progress.
        behind, ahead = self._distances(kept, times + 1e-9 * (times[kept].max() or 1))
        with np.errstate(invalid="ignore"):
            return np.argsort(np.argsort(behind / (behind + ahead), kind="stable"))

    def renumbered(self, kept: Bools, is_acyclic: bool) -> tuple[Junctions, list[int]]:
        tails, heads = self.tails[kept], self.heads[kept]
        order = [self.source, *np.setdiff1d(heads, self.sink).tolist(), self.sink]
        if is_acyclic:
            sorter: TopologicalSorter[int] = TopologicalSorter()
            for tail, head in zip(tails.tolist(), heads.tolist()):
                sorter.add(head, tail)
            order = list(sorter.static_order())
        numbers = np.zeros(self.nodes, np.int32)
        numbers[order] = np.arange(len(order))
        by_tail = np.argsort(numbers[tails], kind="stable")
        froms, tos = numbers[tails[by_tail]], numbers[heads[by_tail]]
        starts = np.searchsorted(froms, np.arange(len(order) + 1)).astype(np.int64)
        junctions = Junctions(read_only(starts), read_only(froms), read_only(tos))
        return junctions, np.flatnonzero(kept)[by_tail].tolist()

    def _distances(self, kept: Bools, times: Floats) -> tuple[Floats, Floats]:
        from scipy.sparse.csgraph import dijkstra

        matrix = self._matrix(kept, times)
        return dijkstra(matrix, indices=[self.source])[0], dijkstra(matrix.T, indices=[self.sink])[
            0
        ]

    def _matrix(self, kept: Bools, times: Floats) -> Any:
        from scipy.sparse import csr_array

        ends = self.tails[kept].astype(np.int32), self.heads[kept].astype(np.int32)
        return csr_array((times[kept], ends), shape=(self.nodes, self.nodes))
