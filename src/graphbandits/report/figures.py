"""Matplotlib figures: line charts, a graph's drawing, and a trace."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import (
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    StrMethodFormatter,
)

from graphbandits.core.arrays import Floats
from graphbandits.core.validation import one_of, require_axes
from graphbandits.files.text import replacing
from graphbandits.graphs.drawing import standard_marks
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.measures.measure import Measure
from graphbandits.report.labels import shortened
from graphbandits.report.regret import regret_lines
from graphbandits.report.sections import Line, LineChart, LineStyle, marked_points, style_of

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_NAMES_INSIDE = 6
_MOST_NAMES_IN_A_COLUMN = 24
_LONGEST_NAME = 40
_PLAIN = "{x:z,.10g}"


def chart_figure(chart: LineChart) -> Figure:
    """A figure that needs no window, for `save_figure`."""
    figure = Figure(figsize=_size(chart), layout="constrained")
    draw_chart(chart, figure.subplots())
    return figure


def draw_chart(chart: LineChart, ax: Axes | None = None) -> Axes:
    """Into `ax`, or else a new pyplot figure."""
    require_axes(ax)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=_size(chart), layout="constrained")[1]
    if chart.log_x:
        ax.set_xscale("log")
    if chart.log_y:
        ax.set_yscale("log")
    draw_lines(chart.lines, ax, chart.markers)
    for axis in (ax.xaxis, ax.yaxis):
        _label_short_log_axis(axis)
    if chart.x_names:
        ax.set_xticks(range(len(chart.x_names)), [as_text(name, 20) for name in chart.x_names])
    ax.set(xlabel=as_text(chart.x_label), ylabel=as_text(chart.y_label))
    if chart.title:
        ax.set_title(as_text(chart.title))
    return ax


def _label_short_log_axis(axis: Axis) -> None:
    """Matplotlib would label it with one power of ten, or with multiples that run together."""
    low, high = axis.get_view_interval()
    if axis.get_scale() == "log" and high < 100 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(StrMethodFormatter(_PLAIN))
        axis.set_minor_formatter(NullFormatter())


def draw_bands(curves: "DataFrame", ax: Axes, bounds: Mapping[str, Floats] | None = None) -> None:
    """Each learner's `regret` by `round`, in a band from `low` to `high`, and thin `bounds`."""
    draw_lines(regret_lines(curves, bounds or {}), ax)


def draw_lines(lines: Sequence[Line], ax: Axes, markers: bool = False) -> None:
    """Their styles follow on from those of any lines already there."""
    drawn = ax.get_legend_handles_labels()[0]
    earlier = len(drawn)
    for place, line in enumerate(lines):
        if line.style is not None:
            line = line._replace(style=line.style + earlier)
        style, x = style_of(line, place + earlier), np.asarray(line.x, np.float64)
        if line.low is not None and line.high is not None:
            ends: Any = (np.asarray(end, np.float64) for end in (line.low, line.high))
            ax.fill_between(x, *ends, color=style.colour, alpha=0.17, linewidth=0)
        positions = np.log(x.clip(1e-300)) if ax.get_xscale() == "log" else x
        marked = None if markers else marked_points(positions.tolist(), place, len(lines)).tolist()
        label = as_text(line.name, _LONGEST_NAME) or " "
        drawn += ax.plot(x, line.y, label=label, markevery=marked, **line_options(style))
    if ax.get_xscale() == "linear" and not markers:
        ax.set_xlim(left=0)
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "linear":
            axis.set_major_formatter(StrMethodFormatter(_PLAIN))
    _draw_legend(drawn, ax)


def line_options(style: LineStyle) -> dict[str, Any]:
    """Keywords for `Axes.plot`, such as `ax.plot(x, y, **line_options(line_style(3)))`."""
    options = {
        "color": style.colour,
        "linewidth": style.width,
        "linestyle": (0, [1.6 / style.width * n for n in style.dash]) if style.dash else "-",
    }
    if not style.marker:
        return options
    return options | {
        "marker": np.array(style.marker),
        "markersize": 7.5 * np.abs(style.marker).max(),
        "markerfacecolor": "white" if style.hollow else style.colour,
    }


def _size(chart: LineChart) -> tuple[float, float]:
    longest = max((len(shortened(line.name, _LONGEST_NAME)) for line in chart.lines), default=0)
    return 7 + _legend_columns(len(chart.lines)) * (0.7 + 0.07 * longest), 4.6


def _draw_legend(lines: list[Artist], ax: Axes) -> None:
    columns = _legend_columns(len(lines))
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": "small"}
    ax.legend(
        lines,
        [str(line.get_label()) for line in lines],
        frameon=False,
        handlelength=3.6,
        **({**beside, "ncols": columns, "labelspacing": 0.35} if columns else {}),
    )


def _legend_columns(names: int) -> int:
    """Beside the axes. A short legend goes inside them."""
    return 0 if names <= _MOST_NAMES_INSIDE else -(-names // _MOST_NAMES_IN_A_COLUMN)


def as_text(label: str, most: int = 80) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return shortened(label, most).replace("$", r"\$")


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    kind = Path(path).suffix.lower()
    one_of("a figure's suffix", kind, (".pdf", ".svg", ".png"))
    with replacing(path) as file:
        figure.savefig(file, format=kind[1:], dpi=150)


def graph_figure(graph: Graph, measures: dict[str, Measure]) -> Figure:
    marks = {}
    if "detectable_dimension" in measures:
        marks = {"Detectable": measures["detectable_dimension"]}
    if "independence_number" in measures:
        marks = standard_marks(measures["independence_number"], measures["weak_domination_number"])
    figure = Figure(figsize=(7.5, 6.5), layout="constrained")
    graph.draw(marks, ax=figure.subplots())
    return figure


_MOST_LINES = 6
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
_NOT_DRAWN = {"round", "arm", "probability", "loss", "revealed", "reached", "low", "high"}
_NOT_DRAWN_BY_ARM = {"played", "observed", "seen", "estimate"}


def draw_trace(
    title: str,
    rounds: "DataFrame",
    labels: Sequence[Any],
    by_arm: Mapping[str, Any],
    figure: Figure | None,
) -> Figure:
    """A few arms get a line each, and more a shaded row each."""
    # A quantity known for one arm a round at most would draw as specks.
    least = min(2, len(labels))
    tables = {
        name: table
        for name, table in by_arm.items()
        if name not in _NOT_DRAWN_BY_ARM and (np.isfinite(table).sum(axis=1) >= least).any()
    }
    numbers = [name for name in rounds if name not in _NOT_DRAWN]
    heights = [3] * (1 + len(tables)) + [2] * len(numbers)
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(8, 0.6 + 0.5 * sum(heights)), layout="constrained")
    axes = list(figure.subplots(len(heights), sharex=True, height_ratios=heights))
    names = [as_text(str(label)) for label in labels]
    figure.suptitle(as_text(title))
    codes = np.where(by_arm["played"], 2, by_arm["observed"])
    _shade(axes[0], codes, names, cmap=ListedColormap(["white", "0.75", "black"]), vmin=0, vmax=2)
    axes[0].set_title("Played (black) and observed (grey)", loc="left", fontsize="medium")
    for ax, (name, table) in zip(axes[1:], tables.items()):
        if len(names) > _MOST_LINES:
            figure.colorbar(_shade(ax, table, names, cmap="Blues"), ax=ax, aspect=8, pad=0.01)
        else:
            for column, dash in zip(table.T, _DASHES):
                ax.plot(rounds["round"], column, linestyle=dash, linewidth=1.2)
            if ax is axes[1]:
                figure.legend(
                    ax.lines, names, title="Arm", loc="outside right upper", frameon=False
                )
        _entitle(ax, name)
    for ax, number in zip(axes[1 + len(tables) :], numbers):
        ax.plot(rounds["round"], rounds[number], color="black", linewidth=1.2)
        _entitle(ax, str(number))
    axes[-1].set_xlabel("Round")
    axes[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _shade(ax: Axes, table: Any, names: list[str], **colours: Any) -> Any:
    extent = (0.5, len(table) + 0.5, len(names) - 0.5, -0.5)
    ax.yaxis.set_major_locator(MaxNLocator(_MOST_LINES + 1, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(
        FuncFormatter(lambda place, _: names[int(place)] if 0 <= place < len(names) else "")
    )
    return ax.imshow(table.T, aspect="auto", interpolation="nearest", extent=extent, **colours)


def _entitle(ax: Axes, name: str) -> None:
    ax.set_title(as_text(name.replace("_", " ").capitalize()), loc="left", fontsize="medium")
