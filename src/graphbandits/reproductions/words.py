"""A finding as data, text and a figure. Every judgement is worked out from its numbers."""

import itertools
import json
import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from pandas import DataFrame

from graphbandits.report.figures import draw_bands
from graphbandits.report.sections import TableSection, table_text
from graphbandits.reproductions.catalogue import CATALOGUE
from graphbandits.reproductions.findings import BootstrapEstimate, Check, Finding, Panel, estimate

QUICK = (
    "This was the quick size, which tries the script out. Its verdict says nothing of the claim."
)
_WIDTH = 100
_MISSES = {
    "fails": "is outside its rule",
    "unclear": "is too near the edge of its rule for these runs to decide",
    "void": "meets its rule, but the control does not clearly fail it",
}


def conclusion(finding: Finding) -> str:
    outcomes = [check.outcome for check in finding.checks]
    controls = [check.control_outcome for check in finding.checks if check.control]
    counted = f"Checks that hold: {outcomes.count('holds')} of {len(outcomes)}."
    control = (
        f" The control, {finding.control}, fails {controls.count('fails')} of the "
        f"{len(controls)} put to it."
    )
    return counted + control * bool(controls)


def reasons(finding: Finding) -> list[str]:
    """A paragraph for each cause of a miss, and then the remarks."""
    misses: dict[str, list[str]] = {}
    for check in finding.checks:
        if check.outcome != "holds":
            miss = _MISSES[check.outcome]
            cause = check.why or "The cause is not known." * (check.outcome == "fails")
            if math.isnan(check.measured.low):
                miss = "has no interval, so it cannot be judged"
            misses.setdefault(cause, []).append(f"“{check.quantity}” {miss}.")
    return [*(" ".join([*each, cause]).strip() for cause, each in misses.items()), *finding.remarks]


def table_of(finding: Finding) -> list[tuple[str, ...]]:
    """With a header."""
    rows = [
        (check.quantity, _rule(check), written(check.measured), check.outcome, _control(check))
        for check in finding.checks
    ]
    return [("Quantity", "Rule", "Measured", "Outcome", "Control"), *rows]


def written(found: BootstrapEstimate) -> str:
    if math.isnan(found.value):
        return "undefined"
    value, low, high = map(_number, found)
    if math.isnan(found.low):
        return f"{value} (no interval)"
    return value if low == high == value else f"{value} ({low} to {high})"


def as_text(name: str, finding: Finding, quick: bool) -> str:
    header, *rows = table_of(finding)
    table = table_text(TableSection("", header, rows, words=len(header)))
    asides = [f"{quantity}: {written(found)}." for quantity, found in finding.asides.items()]
    closing = [
        *(f"Also measured. {' '.join(asides)}" for _ in asides[:1]),
        f"Verdict: {finding.verdict}. {conclusion(finding)}",
        *([QUICK] if quick else reasons(finding)),
    ]
    opening = [f"{name}: {CATALOGUE[name].title}", finding.claim, finding.setup]
    return "\n\n".join([*map(_wrapped, opening), table, *map(_wrapped, closing)])


def as_data(name: str, finding: Finding, quick: bool) -> dict[str, Any]:
    checks = [
        {
            "quantity": check.quantity,
            "least": check.least,
            "most": check.most,
            **check.measured._asdict(),
            "outcome": check.outcome,
            "control": check.control
            and {**check.control._asdict(), "outcome": check.control_outcome},
        }
        for check in finding.checks
    ]
    panels = [
        {
            "title": panel.title,
            "x": panel.x_label,
            "y": panel.y_label,
            "points": points_of(panel).to_dict("records"),
        }
        for panel in finding.panels
    ]
    found = {
        "name": name,
        "title": CATALOGUE[name].title,
        "claim": finding.claim,
        "setup": finding.setup,
        "quick": quick,
        "verdict": finding.verdict,
        "control": finding.control,
        "checks": checks,
        "why": [] if quick else reasons(finding),
        "asides": {quantity: each._asdict() for quantity, each in finding.asides.items()},
        "panels": panels,
    }
    # JSON has neither infinity nor NaN, so an open end or an undefined value becomes null.
    return dict(json.loads(json.dumps(found), parse_constant=lambda _: None))


def _rule(check: Check) -> str:
    if check.least == -math.inf:
        return f"≤ {check.most:.3g}"
    if check.most == math.inf:
        return f"≥ {check.least:.3g}"
    ends = dict.fromkeys(f"{end:.3g}" for end in (check.least, check.most))
    return " to ".join(ends)


def _control(check: Check) -> str:
    if check.control is None:
        return ""
    return f"{_number(check.control.value)}, {check.control_outcome}"


def _number(value: float) -> str:
    digits = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 3
    return f"{value:z,.{digits}f}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH)


_MARKERS = "os^Dvx+"
_GUIDES = ("-", (0, (6, 3)), (0, (1, 2)))
_MOST_IN_A_ROW = 3


def figure_of(finding: Finding) -> Figure:
    rows = math.ceil(len(finding.panels) / _MOST_IN_A_ROW)
    columns = math.ceil(len(finding.panels) / rows)
    figure = Figure(figsize=(max(3.8 * columns, 5.5), 4.2 * rows), layout="constrained")
    for place, panel in enumerate(finding.panels, 1):
        _draw(panel, figure.add_subplot(rows, columns, place))
    return figure


def points_of(panel: Panel) -> DataFrame:
    rows = [
        (name, float(x), *estimate(replicates))
        for name, series in panel.series.items()
        for x, replicates in zip(panel.x, series, strict=True)
    ]
    return DataFrame(rows, columns=["series", "x", "value", "low", "high"])


def _draw(panel: Panel, ax: Axes) -> None:
    names = {"series": "learner", "x": "round", "value": "regret"}
    points = points_of(panel)
    draw_bands(points.rename(columns=names), ax)
    for line, marker in zip(ax.lines, itertools.cycle(_MARKERS)):
        line.set(marker=marker, markersize=5.5, markerfacecolor="none", markevery=None)
    for (name, values), dash in zip(panel.guides.items(), itertools.cycle(_GUIDES)):
        heights = np.broadcast_to(values, len(panel.x))
        ax.plot(panel.x, heights, linestyle=dash, color="0.3", linewidth=0.8, label=name)
    ax.set(xlabel=panel.x_label, ylabel=panel.y_label)
    ax.set_title(panel.title, fontsize="medium")
    if "x" in panel.log:
        ax.set_xscale("log")
        ax.set_xticks(panel.x)
    if "y" in panel.log and points["low"].min() > 0:
        ax.set_yscale("log")
        decades = np.ptp(np.log10(ax.dataLim.intervaly))
        marks = (1,) if decades > 2.5 else (1, 2, 5) if decades > 1 else (1, 1.5, 2, 3, 5, 7)
        ax.yaxis.set_major_locator(LogLocator(subs=marks))
    ax.autoscale()
    if ax.get_yscale() == "linear":
        ax.set_ylim(bottom=min(0, points["low"].min()))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(FuncFormatter(_tick))
        axis.set_minor_formatter(NullFormatter())
    # Below the plot, where it hides no curve.
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncols": 2}
    ax.legend(frameon=False, fontsize="small", handlelength=3, columnspacing=1, **place)


def _tick(value: float, _: int) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
