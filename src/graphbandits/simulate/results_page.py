"""A comparison as a page, with the Python that plays it again."""

import math
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from graphbandits import learners as our_learners
from graphbandits.core.arrays import Floats
from graphbandits.core.sources import MOST_VALUES, Unwritten, source_of
from graphbandits.graphs.graph import Graph
from graphbandits.report.graph_sections import graph_sections
from graphbandits.report.labels import shortened
from graphbandits.report.page import Page
from graphbandits.report.regret import regret_lines, regret_name
from graphbandits.report.sections import Code, LineChart, Section
from graphbandits.report.standings import Standings, comparison_table, verdict
from graphbandits.simulate.measurements import Measurements, standings
from graphbandits.simulate.plays import USUAL_PERIODS, USUAL_RUNS, Origin
from graphbandits.theory.words import counted

if TYPE_CHECKING:
    from pandas import DataFrame


LONGEST_DESCRIPTION = 300
_WIDTH, _LONGEST_INLINE = 96, 40


def rerun_code(results: Measurements) -> str:
    """What cannot be written out, such as a large table, is left as `name = ...` to fill in."""
    config, origin, script = results.config, results.origin, _Script()
    script.assign("env", origin.plan.env if origin else Unwritten(config.env))
    kinds = {type(learner) for learner in origin.learners.values()} if origin else set()
    imports = [
        f"# Define {kind.__name__} here."
        if kind.__module__ == "__main__" or kind.__qualname__ != kind.__name__
        else f"from {kind.__module__} import {kind.__name__}"
        for kind in kinds
        if not hasattr(our_learners, kind.__name__)
    ]
    calls = [f"    {_learner(*each)}," for each in zip(config.descriptions, config.learners)]
    options = [f"horizon={config.horizon:_}", f"runs={config.runs}", f"seed={config.seed}"]
    options += [f"against={config.against!r}", f"checkpoints={len(results.rounds)}"]
    options += [f"delay={config.delay}"] * bool(config.delay)
    options += ["tell_horizon=False"] * (not config.tell_horizon)
    head = ["import graphbandits as gb", *sorted(imports), ""]
    last = f"results = gb.compare(learners, env, {', '.join(options)})"
    return "\n".join([*head, *script.lines, "learners = [", *calls, "]", last])


def _learner(description: str, name: str) -> str:
    kind, _, options = shortened(description, LONGEST_DESCRIPTION).partition("(")
    given = [options.removesuffix(")")] * bool(options) + [f"name={name!r}"] * (name != description)
    return f"{'gb.' * hasattr(our_learners, kind)}{kind}({', '.join(given)})"


class _Script:
    """Assignments, each after those that it reads."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names = {"gb", "learners", "results"}

    def assign(self, name: str, value: Any) -> str:
        while name in self._names:
            name += "_"
        self._names.add(name)
        if (text := _literal(value)) is None and (call := _call_of(value)):
            arguments = [f"{key}={self._argument(key, each)}" for key, each in call[1].items()]
            text = f"{call[0]}({', '.join(arguments)})"
        if text is None and type(value) in (list, tuple):
            parts = [self.assign(f"{name}_{place}", each) for place, each in enumerate(value)]
            text = f"[{', '.join(parts)}]"
        if text is None:
            about = value.description if isinstance(value, Unwritten) else repr(value)
            self.lines.append(f"{name} = ...  # Your {shortened(about, LONGEST_DESCRIPTION)}")
        elif "'" in text:  # A line may not break within a string.
            self.lines.append(f"{name} = {text}")
        else:
            wrapped = textwrap.wrap(
                text,
                _WIDTH,
                subsequent_indent="    ",
                break_long_words=False,
                break_on_hyphens=False,
            )
            self.lines.append(f"{name} = " + "\n".join(wrapped))
        return name

    def _argument(self, name: str, value: Any) -> str:
        text = _literal(value)
        return text if text and len(text) <= _LONGEST_INLINE else self.assign(name, value)


def _call_of(made: Any) -> tuple[str, dict[str, Any]] | None:
    source = source_of(made)
    arguments = source.by_name() if source else {}
    is_unseeded = source and "seed" in source.parameters and arguments.get("seed") is None
    if not isinstance(made, Graph):
        return (source.name, arguments) if source and not is_unseeded else None
    if source and not is_unseeded and _literal(arguments):
        return source.name, arguments
    if max(made.edge_count, len(made)) > MOST_VALUES:
        return None
    matrix, arms = made.to_matrix().tocoo(), made.arms
    edges = [
        (arms[played], arms[revealed], *[weight] * bool(made.weights))
        for played, revealed, weight in zip(matrix.row, matrix.col, matrix.data.tolist())
    ]
    options: dict[str, Any] = {"arms": list(arms), "directed": True, "self_loops": False}
    options |= {"weights": made.weights} if made.weights else {}
    return "gb.Graph.from_edges", {"edges": edges, **options}


def _literal(value: Any) -> str | None:
    if type(value) is float and not math.isfinite(value):
        return f'float("{value}")'
    if type(value) in (bool, int, float, str, range, type(None)):
        return repr(value)
    if type(value) not in (list, tuple, dict):
        return None
    items = [*value, *value.values()] if type(value) is dict else value
    parts = [text for text in map(_literal, items) if text is not None]
    if len(parts) < len(items):
        return None
    if type(value) is dict:
        return "{" + ", ".join(map("{}: {}".format, parts, parts[len(value) :])) + "}"
    joined = ", ".join(parts)
    return f"[{joined}]" if type(value) is list else f"({joined}{',' * (len(parts) == 1)})"


_BANDS = "Lines are means over runs, and bands are 95% intervals for those means."


def summary_page(results: Measurements) -> Page:
    """Only what needs no search and no further runs."""
    found = standings(results)
    return Page("", verdict(found), [comparison_table(found, {})], _setting(results))


def results_page(
    results: Measurements, title: str | None, rerun: str | None, seconds: float
) -> Page:
    found, config = standings(results), results.config
    sections = results_sections(results, found, regret_name(config.against, config.kind), seconds)
    note = f"These numbers are from graphbandits {config.version}."
    code = Code("How to rerun it", rerun_code(results) if rerun is None else rerun, note)
    title = (
        f"A comparison of {counted(len(config.learners), 'learner')}" if title is None else title
    )
    return Page(title, verdict(found), [*sections, code], _setting(results))


def results_sections(
    results: Measurements, found: Standings, y_label: str, seconds: float
) -> list[Section]:
    bounds = dict(results.guarantees.curves) if results.guarantees else {}
    table = comparison_table(found, {name: bound[-1] for name, bound in bounds.items()})
    runs, origin = results.config.runs, results.origin
    return [table, *course_sections(results.curves(), bounds, runs, origin, y_label, seconds)]


def course_sections(
    means: "DataFrame",
    bounds: Mapping[str, Floats],
    runs: int,
    origin: Origin | None,
    y_label: str,
    seconds: float,
) -> list[Section]:
    """How one setting went: regret over time, the bounds, what was played and the graph."""
    lines = regret_lines(means, bounds)
    curves, guides = lines[: len(lines) - len(bounds)], lines[len(lines) - len(bounds) :]
    sections: list[Section] = [
        LineChart("Regret over time", curves, "Round", y_label, _BANDS * (runs > 1))
    ]
    if guides:
        # A bound is often ten times the regret, which would flatten the curves on plain axes.
        bounded = [line for line in curves if line.name in bounds]
        paired = [line for pair in zip(bounded, guides) for line in pair]
        note = (
            "Thin lines are the proved bounds on expected regret, cut to the worst that is "
            "possible. Both axes are logarithmic, so regret of zero or less is not shown."
        )
        sections.append(LineChart("Proved bounds", paired, "Round", y_label, note, True, True))
    if origin:
        plays = origin.plays(min(runs, USUAL_RUNS), USUAL_PERIODS, None, seconds)
        sections += [plays.heat_map(), *graph_sections(origin.plan.env, origin.plan.horizon)]
    return sections


def size_text(results: Measurements) -> str:
    return f"{counted(results.config.runs, 'run')} of {counted(results.config.horizon, 'round')}"


def _setting(results: Measurements) -> str:
    config = results.config
    return (
        f"{size_text(results)} of {shortened(config.env, LONGEST_DESCRIPTION)}. "
        f"{regret_name(config.against, config.kind)}."
        + f" Feedback came {counted(config.delay, 'round')} late." * bool(config.delay)
        + " Saved results do not hold the graph or what was played." * (results.origin is None)
    )
