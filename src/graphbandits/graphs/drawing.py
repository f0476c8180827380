"""A picture of a small graph."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import networkx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from graphbandits.core.arrays import Floats
from graphbandits.core.text import printable
from graphbandits.core.validation import require_axes
from graphbandits.graphs.base import FeedbackGraph, per_arm
from graphbandits.graphs.measures.measure import Measure

MOST_ARMS_DRAWN = 300
_MOST_ARROWS = 1500
_MOST_ARMS_NAMED = 60
_RINGS = (
    ("#0072B2", "solid"),
    ("#D55E00", "dashed"),
    ("#009E73", "dotted"),
    ("#CC79A7", "dashdot"),
)


def require_drawable(graph: FeedbackGraph) -> None:
    if len(graph) > MOST_ARMS_DRAWN:
        raise ValueError(
            f"{len(graph):,} arms are too many to draw; the limit is {MOST_ARMS_DRAWN}"
        )


def standard_marks(alpha: Measure, delta: Measure) -> dict[str, Measure]:
    marks = {f"No edge between them (α = {alpha})": alpha}
    return marks | ({f"Reveal the weak arms (δ = {delta})": delta} if delta.upper else {})


def draw_graph(
    graph: FeedbackGraph, matrix: Floats, marked: Any, values: Any, ax: Axes | None
) -> Axes:
    if isinstance(marked, Measure) and values is None and (shades := _shades(graph, marked)):
        marked, values = None, shades
    if not isinstance(marked, Mapping):
        marked = {} if marked is None else {"": marked}
    rings = {printable(str(name)): _positions(graph, arms) for name, arms in marked.items()}
    colours = None if values is None else per_arm(graph, "values", values, 1)
    require_axes(ax)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    points, area = layout(matrix), min(600, 9000 / len(graph))
    _draw_edges(matrix, points, area, ax)
    fill: dict[str, Any] = {"c": "white"} if colours is None else {"c": colours, "cmap": "YlOrBr"}
    arms = ax.scatter(points[:, 0], points[:, 1], area, edgecolors="0.3", zorder=3, **fill)
    if colours is not None:
        ax.figure.colorbar(arms, ax=ax, shrink=0.7)
    if len(graph) <= _MOST_ARMS_NAMED:
        box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "boxstyle": "round,pad=0.1"}
        for arm, (x, y) in zip(graph.arms, points):
            ax.text(
                x,
                y,
                printable(str(arm))[:30],
                ha="center",
                va="center",
                size=8,
                bbox=box,
                zorder=5,
                parse_math=False,
            )
    _draw_rings(rings, points, area, ax)
    ax.margins(0.1)
    ax.set_axis_off()
    return ax


def _shades(graph: FeedbackGraph, measure: Measure) -> dict[Any, float] | None:
    """The witnesses that are not sets of arms: masses on arms, and cliques."""
    witness = measure.witness
    if isinstance(witness, dict):
        return dict.fromkeys(graph.arms, 0.0) | witness
    if witness and not set(witness) <= set(graph.arms) and isinstance(witness[0], tuple):
        return {arm: number for number, clique in enumerate(witness) for arm in clique}
    return None


def _positions(graph: FeedbackGraph, arms: Any) -> list[int]:
    if isinstance(arms, str) or not isinstance(arms, Iterable | Measure):
        raise TypeError(f"marked must list arms, such as [{arms!r}]")
    return [
        graph.labels.position(arm) for arm in (arms.witness if isinstance(arms, Measure) else arms)
    ]


def layout(matrix: Floats) -> Floats:
    """For each arm, x and y from −1 to 1."""
    links = networkx.from_numpy_array(
        (matrix + matrix.T > 0) & ~np.eye(len(matrix), dtype=np.bool_)
    )
    if len(matrix) <= 3 or networkx.density(links) > 0.7:
        return np.array(list(networkx.circular_layout(links).values()))
    # Separate components are held about as far apart as the furthest linked arms.
    steps = networkx.floyd_warshall_numpy(links, weight=None)
    steps[np.isinf(steps)] = 0.7 * steps[np.isfinite(steps)].max() + 1
    distances = {arm: dict(enumerate(row)) for arm, row in enumerate(steps)}
    return np.array(list(networkx.kamada_kawai_layout(links, dist=distances).values()))


def _draw_edges(matrix: Floats, points: Floats, area: float, ax: Axes) -> None:
    """An arrow goes from the arm played to the arm revealed. A two-way edge is a plain line."""
    network: networkx.DiGraph[int] = networkx.DiGraph()
    network.add_nodes_from(range(len(matrix)))
    present = (matrix > 0) & ~np.eye(len(matrix), dtype=np.bool_)
    two_way = present & (matrix == matrix.T)
    for edges, arrows in ((np.triu(two_way), False), (present & ~two_way, True)):
        if edges.any():
            networkx.draw_networkx_edges(  # type: ignore[call-overload]
                network,
                dict(enumerate(points)),
                list(map(tuple, np.argwhere(edges).tolist())),
                width=(0.2 + matrix[edges] / matrix.max()).tolist(),
                edge_color="0.45",
                arrows=arrows and bool(edges.sum() <= _MOST_ARROWS),
                node_size=int(1.6 * area),
                ax=ax,
            )
    # A self-loop is a small circle that peeps from behind its arm, the same at any zoom.
    angles = np.linspace(0, 2 * np.pi, 25)
    loop: Any = np.column_stack([0.6 + 0.4 * np.cos(angles), 0.6 + 0.4 * np.sin(angles)])
    looped = points[matrix.diagonal() > 0]
    ax.scatter(
        looped[:, 0], looped[:, 1], 2.2 * area, marker=loop, facecolors="none", edgecolors="0.45"
    )


def _draw_rings(rings: dict[str, list[int]], points: Floats, area: float, ax: Axes) -> None:
    handles, names = [], []
    for n, ((name, arms), (colour, dash)) in enumerate(zip(rings.items(), itertools.cycle(_RINGS))):
        size = (np.sqrt(area) * (1.2 + 0.25 * n)) ** 2
        style: dict[str, Any] = {"linestyle": dash, "linewidth": 2 if area > 150 else 1}
        ax.scatter(
            points[arms, 0], points[arms, 1], size, "none", edgecolors=colour, zorder=4, **style
        )
        if name:
            handles.append(Line2D([], [], color=colour, **style))
            names.append(name)
    if names:
        legend = ax.legend(
            handles, names, frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0)
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
