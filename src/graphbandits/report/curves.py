"""Regret curves with confidence bands."""

import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from graphbandits.core.arrays import Floats
from graphbandits.files.atomic import replacing
from graphbandits.report.replay import Findings, reference_name

if TYPE_CHECKING:
    from pandas import DataFrame

# Okabe and Ito's colours, with dashes so that the curves also differ in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_RIVALS = {
    "best_mean": "the arm with the best mean",
    "best_fixed": "the best fixed arm in hindsight",
    "best_each_round": "each round's best arm",
}


def draw_regret(
    curves: "DataFrame", against: str, kind: str, ax: Axes | None, bounds: dict[str, Floats]
) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    draw_bands(curves, ax, bounds)
    ax.set_xlabel("Round")
    ax.set_ylabel(f"{'Pseudo-regret' if kind == 'pseudo' else 'Regret'} against {_RIVALS[against]}")
    return ax


def draw_bands(curves: "DataFrame", ax: Axes, bounds: dict[str, Floats] | None = None) -> None:
    """Each learner's `regret` by `round`, in a band from `low` to `high`, and thin `bounds`."""
    colours = {}
    lines = ax.get_legend_handles_labels()[0]
    styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_DASHES))
    unused = itertools.islice(styles, len(lines), None)
    for (learner, curve), (colour, dash) in zip(curves.groupby("learner", sort=False), unused):
        rounds = curve["round"]
        ax.fill_between(rounds, curve["low"], curve["high"], color=colour, alpha=0.2, linewidth=0)
        lines += ax.plot(rounds, curve["regret"], dash, color=colour, label=as_text(str(learner)))
        colours[str(learner)] = colour
    for name, bound in (bounds or {}).items():
        label = as_text(f"{name}, proved bound" if name in colours else name)
        lines += ax.plot(rounds, bound, color=colours.get(name, "0.4"), linewidth=0.7, label=label)
    ax.set_xlim(left=0)
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    ax.legend(lines, [str(line.get_label()) for line in lines], frameon=False)


def replay_figure(found: Findings, gains: dict[str, Floats]) -> Figure:
    """Each learner's running gain over the reference, at evenly spaced points."""
    from pandas import DataFrame, concat

    figure = Figure(figsize=(8, 4.8), layout="constrained")
    ax = figure.subplots()
    curves = []
    for name, gain in gains.items():
        rounds = found["rounds"] * np.arange(1, len(gain) + 1) / len(gain)
        ends = dict.fromkeys(("regret", "low", "high"), gain)
        curves.append(DataFrame({"learner": name, "round": rounds, **ends}))
    draw_bands(concat(curves), ax)
    ax.axhline(0, color="0.4", linewidth=0.7)
    ax.set_title(as_text(f"A replay of {found['column']} (higher is better)"))
    ax.set_xlabel("Round")
    ax.set_ylabel(f"Gain in {found['payoff_name']} over {reference_name(found)}")
    return figure


def as_text(label: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return label.replace("$", r"\$")


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=130)
