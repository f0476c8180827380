"""A feedback graph from a file."""

import os
import re
from collections.abc import Iterable, Sequence

import numpy as np

from graphbandits.core.validation import listed
from graphbandits.files.graphs.listing import Listing
from graphbandits.files.text import errors_naming, folded
from graphbandits.graphs import inputs
from graphbandits.graphs.base import Arm, Labels
from graphbandits.graphs.graph import Graph

_DISTANCE = re.compile(r"\b(dist|distances?|dissimilarity|length|cost|km|miles)\b")


def read_graph(
    path: str | os.PathLike[str],
    arms: Iterable[Arm] | None = None,
    directed: bool | None = None,
    self_loops: bool | None = None,
    weights: str | None = None,
    *,
    format: str | None = None,
    header: bool | None = None,
    columns: Sequence[str | int] | None = None,
    exact_labels: bool = False,
) -> Graph:
    """Read an edge list, an adjacency table, DIMACS, Matrix Market or GraphML, gzipped or not.

    The graph's `remarks` say how it was read. For `directed`, `self_loops` and `weights`, see
    `Graph` and `Graph.from_edges`.

    Args:
        arms: Every arm, in the order wanted. It may add arms that the file does not mention, or
            name the rows of a matrix that has no labels.
        format: "edges", "table", "dimacs", "mtx" or "graphml". By default the content decides.
        header: Whether an edge list's first row is a header, where that is unclear.
        columns: An edge list's played, revealed and perhaps weight columns, by name or counted
            from 1.
        exact_labels: Take labels as the texts that they are. Otherwise whole numbers become
            numbers, and a label that looks like a slip is refused.
    """
    from graphbandits.files.graphs.formats import read_listing

    with errors_naming(path):
        listing = read_listing(path, format, header, columns, exact_labels)
        unweighted = listing.weights is None or (listing.weights == 1).all()
        is_weighted = isinstance(weights, str) and weights != "ignore"
        if is_weighted and listing.unread and unweighted and columns is None:
            raise ValueError(
                f"it has no weights, unless in {listed(listing.unread)}; name them weight"
            )
        is_distance = _DISTANCE.search(folded(listing.weight_name))
        if is_weighted and is_distance and columns is None:
            raise ValueError(
                f"the column {listing.weight_name!r} looks like a distance, but a larger weight "
                "means a closer tie; give a column such as 1 / (1 + distance), named weight"
            )
        labels, listing = (Labels(listing.arms), listing) if arms is None else _among(listing, arms)
        directed = listing.directed if directed is None else directed
        graph = Graph.assemble(
            *inputs.settle_listing(listing, labels, directed, self_loops, weights)
        )
    remarks = list(listing.remarks)
    if listing.unread:
        remarks.append(f"These were not read: {listed(listing.unread)}.")
    if directed is not None and not directed:
        remarks.append("Each edge counts both ways.")
    elif listing.is_matrix:
        remarks.append("The entry in row i and column j means that playing i reveals j.")
    else:
        remarks.append("An edge from a to b means that playing a reveals b.")
    remarks.append(
        "Any missing self-loop was added." if self_loops else "Self-loops are as written."
    )
    graph.remarks = tuple(remarks)
    return graph


def _among(listing: Listing, arms: Iterable[Arm]) -> tuple[Labels, Listing]:
    labels = Labels(arms)
    by_text = {str(arm): position for position, arm in enumerate(labels.all)}
    unknown = any(str(arm) not in by_text for arm in listing.arms)
    if unknown and listing.is_matrix and listing.arms == range(len(listing.arms)):
        return inputs.labels_for(len(listing.arms), labels.all), listing
    positions = np.array(
        [
            by_text[str(arm)] if str(arm) in by_text else labels.position(arm)
            for arm in listing.arms
        ],
        np.int32,
    )
    played, revealed = positions[listing.played], positions[listing.revealed]
    return labels, listing._replace(played=played, revealed=revealed)
