"""A sweep as charts, tables and words, for a page, a figure or a terminal."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.text import option
from graphbandits.report.labels import number_format, shortened
from graphbandits.report.regret import regret_name
from graphbandits.report.sections import Code, Facts, Line, LineChart, Section, TableSection
from graphbandits.report.standings import RegretInterval, Standing, Standings, is_tie, verdict
from graphbandits.report.standings_table import Estimate, TableRow, standings_table
from graphbandits.theory.words import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PANELS, MOST_LINES = 12, 24
ROUND = "round"


class Measured(NamedTuple):
    """One learner's mean final regret at one point of a sweep."""

    cell: int
    env: str
    learner: str
    shared: dict[str, Any]
    """The variables that the environment depends on."""
    own: dict[str, Any]
    against: str
    kind: str
    regret: float
    low: float
    high: float

    def setting(self, without: Iterable[str] = (), with_env: bool = True) -> str:
        return _joined(self.env if with_env else "", self.shared, without)

    def learner_label(self, without: Iterable[str] = ()) -> str:
        return _joined(self.learner, self.own, without)

    @property
    def values(self) -> dict[str, Any]:
        return {**self.shared, **self.own}


Curve = Callable[[int], tuple[Any, Floats, Floats, Floats]]
"""For a cell: its rounds, and the mean, low and high of its regret."""


def _joined(first: str, values: Mapping[str, Any], without: Iterable[str]) -> str:
    parts = [f"{name}={value}" for name, value in values.items() if name not in without]
    return ", ".join(filter(None, [first, *parts]))


def grouped(rows: Iterable[Measured], key: Callable[[Measured], Any]) -> dict[Any, list[Measured]]:
    groups: dict[Any, list[Measured]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


class Charts:
    """A panel for each setting of the other variables. A learner has one style throughout."""

    def __init__(
        self, rows: Sequence[Measured], x: str, values: Sequence[Any], log: bool, curve: Curve
    ) -> None:
        self._x, self._values, self._curve = x, values, curve
        self._is_numeric, self._log = all(map(is_number, values)), log
        panels = grouped(rows, lambda row: row.setting([x]))
        self._panels = {
            title: grouped(each, lambda row: row.learner_label([x]))
            for title, each in panels.items()
            if x == ROUND or any(x in row.values for row in each)
        }
        names = dict.fromkeys(name for lines in self._panels.values() for name in lines)
        self._styles = {name: style for style, name in enumerate(names)}
        self._rows = rows

    def panels(self) -> list[LineChart]:
        """Only the first few, of the first few lines each. `omissions` says so."""
        charts = []
        for title, panel in list(self._panels.items())[:MOST_PANELS]:
            names = list(panel)[:MOST_LINES]
            lines = [self._line(name, panel[name], self._styles[name]) for name in names]
            charts.append(self._chart(title, lines, panel[names[0]]))
        return charts

    def omissions(self) -> str:
        panels, lines = len(self._panels), max(map(len, self._panels.values()))
        parts = [f"{MOST_PANELS} of {panels:,} panels"] * (panels > MOST_PANELS)
        parts += [f"{MOST_LINES} of up to {lines:,} lines in each"] * (lines > MOST_LINES)
        return f"Shown: the first {' and '.join(parts)}." if parts else ""

    def merged(self) -> LineChart:
        """Every line in one chart."""
        if (count := sum(map(len, self._panels.values()))) > 2 * MOST_LINES:
            raise ValueError(
                f"{count:,} lines are too many for one plot; narrow it with select(…), "
                "or use figure(), which has panels"
            )
        with_env, alone = len({row.env for row in self._rows}) > 1, len(self._panels) == 1
        lines = []
        for panel in self._panels.values():
            for name, rows in panel.items():
                setting = "" if alone else rows[0].setting([self._x], with_env)
                lines.append(self._line(f"{name}, {setting}" if setting else name, rows, None))
        return self._chart("", lines, self._rows)

    def _line(self, name: str, rows: list[Measured], style: int | None) -> Line:
        if self._x == ROUND:
            return Line(name, *self._curve(rows[0].cell), style=style)
        places = {repr(value): place for place, value in enumerate(self._values)}
        across = np.array(self._values if self._is_numeric else range(len(places)), np.float64)
        if self._x in rows[0].values:
            across = across[[places[repr(row.values[self._x])] for row in rows]]
        else:  # It does not depend on x, so it is a level to compare with.
            across, rows = np.array([across.min(), across.max()]), rows * 2
        order = np.argsort(across, kind="stable")
        mean, low, high = np.array([(row.regret, row.low, row.high) for row in rows])[order].T
        return Line(name, across[order], mean, low, high, style)

    def _chart(self, title: str, lines: list[Line], rows: Sequence[Measured]) -> LineChart:
        kinds = {(row.against, row.kind) for row in rows}
        heights = np.concatenate([np.asarray(line.y, np.float64) for line in lines])
        is_positive = self._is_numeric and min(self._values, default=1) > 0
        return LineChart(
            title,
            lines,
            "Round" if self._x == ROUND else self._x,
            regret_name(*kinds.pop()) if len(kinds) == 1 else "Regret",
            # A log axis would hide a value of zero or less.
            log_x=self._log and is_positive,
            log_y=self._log and bool((heights.max if self._x == ROUND else heights.min)() > 0),
            markers=self._x != ROUND,
            x_names=() if self._is_numeric else [str(value) for value in self._values],
        )


def panels_figure(charts: Charts, title: str) -> "Figure":
    from matplotlib.figure import Figure

    from graphbandits.report.figures import as_text, chart_figure, draw_chart

    panels = charts.panels()
    if len(panels) == 1:
        figure = chart_figure(panels[0])
    else:
        columns = 2 if len(panels) in (2, 4) else 3
        rows = math.ceil(len(panels) / columns)
        figure = Figure(figsize=(4.4 * columns, 3.5 * rows + 1), layout="constrained")
        legend = {}
        for place, panel in enumerate(panels, 1):
            ax = draw_chart(panel._replace(y_label=""), figure.add_subplot(rows, columns, place))
            ax.title.set_fontsize("medium")
            legend.update({str(line.get_label()): line for line in ax.lines})
            if ax.legend_:
                ax.legend_.remove()
        names = {panel.y_label for panel in panels}
        figure.supylabel(names.pop() if len(names) == 1 else "Regret", fontsize="medium")
        figure.legend(
            legend.values(),
            legend,
            loc="outside lower center",
            ncols=2 * columns,
            frameon=False,
            handlelength=3.6,
        )
    if heading := "\n".join(map(as_text, filter(None, [title, charts.omissions()]))):
        figure.suptitle(heading)
    return figure


MOST_ROWS = 1000
_MOST_POINTS = 15_000
_LONGEST_LABEL, _LONGEST_FILE = 100, 50_000
_ONE_RUN = "A single run has no intervals."

Interval = tuple[float, float, float]
Difference = Callable[[int, int], Interval]
"""One cell's regret minus another's, paired by run."""


class SweepStandings:
    """In each setting of the environment, who had the least regret."""

    def __init__(self, rows: Sequence[Measured], difference: Difference, runs: int) -> None:
        self._settings = grouped(rows, Measured.setting)
        self._difference, self._count, self._runs = difference, len(rows), runs
        self._has_envs = len({row.env for row in rows}) > 1

    def finding(self) -> str:
        contests = [sorted(rows, key=lambda row: row.regret) for rows in self._settings.values()]
        if len({row.learner_label() for rows in contests for row in rows}) == 1:
            low, high = (pick(rows[0].regret for rows in contests) for pick in (min, max))
            ends = dict.fromkeys(f"{end:z{number_format(end)}}" for end in (low, high))
            name = _short(contests[0][0].learner_label())
            return f"{name} had a mean regret of {' to '.join(ends)}."
        if len(contests) == 1:
            return verdict(self._standings_of(contests[0]))
        won = [rows for rows in contests if not _is_tied(rows)]
        if not won:
            return f"In each of {len(contests):,} settings, there was a tie for the least regret."
        wins, ties = Counter(rows[0].learner_label() for rows in won), len(contests) - len(won)
        most = max(wins.values())
        leader, *level = (name for name, count in wins.items() if count == most)
        share = f"had the least regret in {most:,} of {len(contests):,} settings"
        tied = f" There was a tie in {ties:,}." * bool(ties)
        if level:
            others = counted(len(level), "other learner") if level[1:] else _short(level[0])
            return f"{_short(leader)} and {others} each {share}.{tied}"
        if self._runs == 1:
            return f"{_short(leader)} {share}, but one run cannot show a clear lead.{tied}"
        clear = sum(
            all(self._difference(row.cell, first.cell)[1] > 0 for row in others)
            for first, *others in won
            if first.learner_label() == leader
        )
        return f"{_short(leader)} {share}, and was clearly ahead of all others in {clear:,}.{tied}"

    def _standings_of(self, rows: list[Measured]) -> Standings:
        """Of one setting, with the best row first. Its verdict needs no rounds, seed or payoff."""
        learners = [
            Standing(
                row.learner_label(),
                math.nan,
                RegretInterval(row.regret, row.low, row.high),
                RegretInterval(*self._difference(row.cell, rows[0].cell)),
            )
            for row in rows
        ]
        return Standings(0, self._runs, 0, None, learners)

    def table(self, most: int = MOST_ROWS) -> TableSection:
        table: list[TableRow] = []
        for rows in self._settings.values():
            best = min(rows, key=lambda row: row.regret)
            form = number_format(abs(best.regret) or max(abs(row.regret) for row in rows))
            for row in rows[: most - len(table)]:
                setting = row.setting(with_env=self._has_envs or not row.shared)
                names = {"Setting": _short(setting), "Learner": _short(row.learner_label())}
                gap = None if row is best else Estimate(*self._difference(row.cell, best.cell))
                table.append(TableRow(names, Estimate(row.regret, row.low, row.high), gap, form))
        note = "The last column is paired by run, and its interval allows for no other comparison."
        if self._runs == 1:
            note = _ONE_RUN
        elif not any(row.difference for row in table):
            note = ""
        note = (_cut(len(table), self._count) + note).strip()
        title = "Regret at the horizon"
        return standings_table(title, table, "Regret", "Above the least", note, with_margins=True)


def exponents_table(
    x: str, series: Sequence[list[Measured]], fit: Callable[[list[Measured]], Interval], most: int
) -> TableSection:
    lines = []
    for rows in series[:most]:
        exponent, low, high = fit(rows)
        shown = "none" if math.isnan(exponent) else f"{exponent:z.2f}"
        names = map(_short, (rows[0].setting([x]), rows[0].learner_label([x])))
        lines.append([*names, shown, Estimate(exponent, low, high).interval(".2f")])
    note = (
        f"The slope of log regret against log {x}. The interval allows for chance, not for how "
        "well a line fits."
    )
    header = ["Setting", "Learner", "Exponent", "95% interval"]
    return TableSection(
        f"Exponents of {x}", header, lines, _cut(len(lines), len(series)) + note, words=2
    )


def chart_sections(charts: Charts) -> list[Section]:
    """Lines are thinned until the page is small."""
    panels = charts.panels()
    most = max(2, _MOST_POINTS // sum(len(panel.lines) for panel in panels))
    thinned = [_thinned(panel, most) for panel in panels]
    return [*thinned[:-1], thinned[-1]._replace(note=charts.omissions())]


def _thinned(chart: LineChart, most: int) -> LineChart:
    lines = []
    for line in chart.lines:
        columns = np.array([line.x, line.y, line.low, line.high], np.float64)
        kept = np.unique(np.linspace(0, columns.shape[1] - 1, most).round().astype(int))
        x, y, low, high = columns[:, kept]
        lines.append(line._replace(name=_short(line.name), x=x, y=y, low=low, high=high))
    return chart._replace(title=_short(chart.title), lines=lines)


def method_sections(config: Mapping[str, Any]) -> list[Section]:
    facts = {
        "Runs of each cell": f"{config['runs']:,}",
        "Seed": str(config["seed"]),
        "Version": config["version"],
        **{
            name: shortened(", ".join(map(str, values)), 200)
            for name, values in config["variables"].items()
        },
    }
    sections: list[Section] = [Facts("Settings", facts)]
    if file := config["file"]:
        note = (
            f"Save this as {file['name']}, beside any files that it names, and give it to "
            f"graphbandits run with {option('runs', str(config['runs']))}."
        )
        if len(file["text"]) > _LONGEST_FILE:
            note = "This is cut short. The whole file is in the results' configuration.json."
        sections.append(Code("How to rerun it", file["text"][:_LONGEST_FILE], note))
    else:
        note = "Add your own learners and environments, as the first experiment had them."
        sections.append(Code("How to rerun it", _python(config), note))
    return sections


def _python(config: Mapping[str, Any]) -> str:
    """A setting that differs between cells came from a function, or from the environments."""
    options = {"runs": config["runs"], "seed": config["seed"]}
    for name in ("horizon", "against", "delay", "tell_horizon"):
        first, *others = {cell[name] for cell in config["cells"]}
        options |= {} if others or name in config["variables"] else {name: first}
    options["checkpoints"] = max(cell["checkpoints"] for cell in config["cells"])
    arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return (
        "import graphbandits as gb\n\n"
        f"sweep = {shortened(repr(config['variables']), _LONGEST_FILE)}\n"
        f"gb.Experiment(learners, env, sweep=sweep, {arguments}).run()"
    )


def _is_tied(best_first: list[Measured]) -> bool:
    return len(best_first) > 1 and is_tie(best_first[0].regret, best_first[1].regret)


def _short(label: str) -> str:
    return shortened(label, _LONGEST_LABEL)


def _cut(shown: int, count: int) -> str:
    return f"These are the first {shown:,} of {count:,} rows. " if shown < count else ""
