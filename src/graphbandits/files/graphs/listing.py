"""What a graph file holds, before its direction, self-loops and weights are settled."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from graphbandits.core.arrays import Floats, Indices
from graphbandits.core.text import UnclearError
from graphbandits.core.validation import MOST_EDGES

MOST_ARMS_DECLARED = 10_000_000


class Listing(NamedTuple):
    """The arms and edges that a file lists, and what it says about them."""

    arms: Sequence[Any]
    played: Indices
    revealed: Indices
    weights: Floats | None = None
    lines: Indices | None = None
    """The line of each edge."""
    directed: bool | None = None
    """What the format says, if anything."""
    is_matrix: bool = False
    remarks: tuple[str, ...] = ()
    """What was left out or taken for a header, to tell the user."""
    unread: tuple[str, ...] = ()
    """The columns or attributes of edges that were left out."""
    end_names: tuple[str, ...] = ()
    """What a header calls the columns of the two arms."""
    weight_name: str = ""
    ambiguity: UnclearError | None = None
    """It is raised later, so that one error can name every option that is missing."""


def require_sane_size(line: int, arms: int, edges: int) -> None:
    for count, what, most in ((arms, "arms", MOST_ARMS_DECLARED), (edges, "edges", MOST_EDGES)):
        if count > most:
            raise ValueError(f"line {line} declares {count:,} {what}, above the limit of {most:,}")
    if arms < 1:
        raise ValueError(f"line {line} declares no arms")


"""Half of a pair in brackets, an adjacency list, a table's rule, or a comment."""
