"""What an experiment found."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.validation import listed, one_of, true_or_false
from graphbandits.experiments.design import ExperimentCell
from graphbandits.experiments.mistakes import require_variable
from graphbandits.report import sweeps
from graphbandits.report.labels import shortened
from graphbandits.report.regret import regret_name
from graphbandits.report.sections import Facts, Section, TableSection, table_text
from graphbandits.report.sweeps import ROUND, Charts, Measured, grouped, is_number, panels_figure
from graphbandits.simulate.compare import distinct_names
from graphbandits.simulate.measurements import (
    Config,
    Exponent,
    Guarantees,
    fit_exponent,
    mean_interval,
)
from graphbandits.simulate.plan import spread_over
from graphbandits.simulate.plays import USUAL_SECONDS, Origin
from graphbandits.simulate.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from graphbandits.experiments.results_file import SweepFile
    from graphbandits.report.page import Page

_PLAN_FACTS = ("env", "horizon", "seed", "against", "kind", "delay", "tell_horizon", "payoff")
_MOST_ROWS_PRINTED = 60
_MOST_FITS = 200  # In a table for reading, since each has a bootstrap.
_MOST_CLOSE_LOOKS, _MOST_CLOSE_LINES = 3, 15


class Sweep:
    """Results by cell: one learner in one environment at one point of the grid.

    They stay on disk, and each method reads what it needs. Every frame starts with the columns
    `env`, the variables and `learner`. A variable that a cell does not use is missing there.
    """

    def __init__(
        self,
        file: "SweepFile",
        cells: Sequence[int] | None = None,
        played: int = 0,
        earlier: Path | None = None,
        sources: Sequence[ExperimentCell] = (),
    ) -> None:
        self._file, self.config, self._sources = file, file.header, sources
        self._cells = list(range(len(self.config["cells"])) if cells is None else cells)
        self.played = played
        """How many runs the call that returned it had to play."""
        self.earlier = earlier
        """Where that call moved the folder's earlier results, if these do not include them."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From an output folder, or from one of its Parquet files."""
        from graphbandits.experiments.folder import results_in

        return cls(results_in(Path(path)))

    def __len__(self) -> int:
        return len(self._cells)

    @cached_property
    def variables(self) -> dict[str, list[Any]]:
        """Each variable's values."""
        found = {(name, repr(each)) for row in self._rows for name, each in row.values.items()}
        variables = {
            name: [each for each in values if (name, repr(each)) in found]
            for name, values in self.config["variables"].items()
        }
        return {name: values for name, values in variables.items() if values}

    def select(self, **values: Any) -> Self:
        """The cells with these values, or lists of values, of `env`, `learner` or variables.

        A cell that does not depend on a variable is kept.
        """
        rows = self._rows
        for name, given in values.items():
            self._require_variable(name, "env", "learner")
            found = [{"env": r.env, "learner": r.learner, **r.values}.get(name) for r in rows]
            wanted = list(given) if isinstance(given, list | tuple | range) else [given]
            for each in (each for each in wanted if each is None or each not in found):
                choices = dict.fromkeys(value for value in found if value is not None)
                raise ValueError(f"no cell has {name}={each!r}; there are {listed(choices, 30)}")
            rows = [row for row, each in zip(rows, found) if each is None or each in wanted]
        return type(self)(self._file, [row.cell for row in rows], sources=self._sources)

    def summary(self) -> "DataFrame":
        """One row for each cell: its final `regret`, from `low` to `high`, and its total `loss`."""
        losses = mean_interval(self._finals[1, self._cells])[0]
        names = ("regret", "low", "high", "against", "kind")
        columns = {name: [getattr(row, name) for row in self._rows] for name in names}
        return self._frame(self._cells, columns | self._outcome(losses))

    def runs(self) -> "DataFrame":
        """One row for each cell and run: its final regret and loss."""
        runs, (regret, loss) = self.config["runs"], self._finals[:, self._cells].reshape(2, -1)
        columns = {"run": np.tile(np.arange(runs), len(self)), "regret": regret}
        return self._frame(np.repeat(self._cells, runs), columns | self._outcome(loss))

    def curves(self) -> "DataFrame":
        """One row for each cell and checkpoint: the mean `regret`, from `low` to `high`."""
        curves = [self._curve(cell) for cell in self._cells]
        columns = dict(zip((ROUND, "regret", "low", "high"), map(np.concatenate, zip(*curves))))
        return self._frame(np.repeat(self._cells, [len(each[0]) for each in curves]), columns)

    def results(self, **values: Any) -> Results:
        """The learners in one setting, as `compare` gives them. `values` are as for `select`."""
        rows = self.select(**values)._rows
        if len(settings := grouped(rows, Measured.setting)) > 1:
            raise ValueError(f"pass values that leave one of these settings: {listed(settings)}")
        cells = [self.config["cells"][row.cell] for row in rows]
        config = Config(
            learners=distinct_names([row.learner_label() for row in rows]),
            descriptions=tuple(cell["description"] for cell in cells),
            runs=self.config["runs"],
            version=self.config["version"],
            **{name: cells[0][name] for name in _PLAN_FACTS},
        )
        regret, loss = np.stack([self._totals(row.cell) for row in rows], axis=1)
        origin = self._origin(rows, config.learners)
        guarantees = origin and Guarantees(*origin)
        return Results(config, self._rounds(rows[0].cell), regret, loss, guarantees, origin)

    def exponents(self, x: str | None = None, worst_over: str | None = None) -> "DataFrame":
        """Fit regret ≈ `factor` × x^`exponent`, for each learner and setting of the others.

        With `worst_over`, the worst mean over that variable is fitted. The `exponent` is NaN where
        a mean regret is not positive. For `low` and `high`, see `gb.fit_exponent`.
        """
        x = self._default_x() if x is None else x
        free = [x] if worst_over is None else [x, worst_over]
        for name in free:
            self._require_variable(name)
        if not self._has_exponents(x) or x == worst_over:
            raise ValueError(f"an exponent needs at least two values of {x}, all numbers above 0")
        series = self._series(*free)
        fits = zip(*(self._fit(x, each) for each in series))
        columns = dict(zip(("exponent", "low", "high", "factor"), fits))
        return self._frame([each[0].cell for each in series], columns).drop(columns=free)

    def plot(
        self, x: str | None = None, log: bool | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw final regret against a variable, or the curves with `x="round"`, in one chart.

        `log=True` gives log axes, except for an axis that would hide a value of zero or less.
        """
        from graphbandits.report.figures import draw_chart

        return draw_chart(self._charts(x, log).merged(), ax)

    def figure(self, x: str | None = None, log: bool | None = None) -> "Figure":
        """As `plot`, with a panel for each setting of the environment's other variables."""
        return panels_figure(self._charts(x, log), self.config["title"] or "")

    def save_plot(
        self, path: str | os.PathLike[str], x: str | None = None, log: bool | None = None
    ) -> None:
        """Write `figure` to a .pdf, .svg or .png file."""
        from graphbandits.report.figures import save_figure

        save_figure(self.figure(x, log), path)

    def report(
        self, path: str | os.PathLike[str], x: str | None = None, log: bool | None = None
    ) -> None:
        """Write one self-contained HTML page."""
        one_of("a report's suffix", Path(path).suffix.lower(), (".html", ".htm"))
        page = self._page(x, sweeps.MOST_ROWS)
        charts = sweeps.chart_sections(self._charts(x, log))
        method = sweeps.method_sections(self.config)
        sections = [*charts, *reversed(page.sections), *self._close_looks(), *method]
        page._replace(sections=sections).save(path)

    def text(self, x: str | None = None) -> str:
        """The first rows of the summary and of any exponents, and the finding."""
        tables = (
            f"{table.title}\n{table_text(table)}\n{table.note}"
            for table in self._tables(x, _MOST_ROWS_PRINTED)
        )
        return "\n\n".join([self._size(), *tables, self._standings.finding()])

    def as_data(self, x: str | None = None) -> dict[str, Any]:
        """What `text` says, with every row, for JSON."""
        x = self._chosen_x(x)
        return {
            **{key: self.config[key] for key in ("title", "runs", "seed", "version")},
            "variables": self.variables,
            "finding": self._standings.finding(),
            "summary": _records(self.summary()),
            "x": x,
            "exponents": _records(self.exponents(x)) if self._shows_exponents(x) else [],
        }

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self._page(None, _MOST_ROWS_PRINTED).notebook_html()

    def _page(self, x: str | None, most_rows: int) -> "Page":
        from graphbandits.report.page import Page

        title, finding = self.config["title"] or "An experiment", self._standings.finding()
        return Page(title, finding, self._tables(x, most_rows), self._size())

    def _close_looks(self) -> list[Section]:
        """At each environment's last setting, which tends to be its largest."""
        last = {rows[0].env: rows for rows in grouped(self._rows, Measured.setting).values()}
        chosen = list(last.values())[:_MOST_CLOSE_LOOKS]
        return [each for rows in chosen for each in self._close_look(rows, len(chosen))]

    def _close_look(self, everyone: list[Measured], sharing: int) -> list[Section]:
        from graphbandits.simulate.results_page import course_sections

        rows = sorted(sorted(everyone, key=lambda row: row.regret)[: _MOST_CLOSE_LINES // sharing])
        names, first = distinct_names([row.learner_label() for row in rows]), rows[0]
        origin, about = self._origin(rows, names), self.config["cells"][first.cell]
        means = type(self)(self._file, [row.cell for row in rows]).curves()
        means["learner"] = np.repeat(np.array(names, object), about["checkpoints"])
        facts = {"Environment": shortened(about["env"], 300), "Rounds": f"{about['horizon']:,}"}
        if len(rows) < len(everyone):
            facts["Learners"] = f"The {len(rows)} of {len(everyone):,} with the least regret"
        note = "" if origin else "Saved results do not hold the graph or what was played."
        course = course_sections(
            means,
            Guarantees(*origin).curves if origin else {},
            self.config["runs"],
            origin,
            regret_name(first.against, first.kind),
            USUAL_SECONDS / sharing,
        )
        return [Facts(f"A close look at {shortened(first.setting(), 100)}", facts, note), *course]

    def _origin(self, rows: list[Measured], names: Sequence[str]) -> Origin | None:
        if not self._sources:
            return None
        learners = (self._sources[row.cell].learner for row in rows)
        return Origin(dict(zip(names, learners)), self._sources[rows[0].cell].plan)

    def _size(self) -> str:
        return f"Cells: {len(self):,}. Runs of each: {self.config['runs']:,}."

    def _tables(self, x: str | None, most_rows: int) -> list[TableSection]:
        x, tables = self._chosen_x(x), [self._standings.table(most_rows)]
        if self._shows_exponents(x):
            series, fit = self._series(x), lambda each: self._fit(x, each)[:3]
            tables.append(sweeps.exponents_table(x, series, fit, min(most_rows, _MOST_FITS)))
        return tables

    @cached_property
    def _standings(self) -> sweeps.SweepStandings:
        def difference(cell: int, other: int) -> sweeps.Interval:
            mean, low, high = mean_interval(self._finals[0, [cell]] - self._finals[0, [other]])
            return float(mean[0]), float(low[0]), float(high[0])

        return sweeps.SweepStandings(self._rows, difference, self.config["runs"])

    def _charts(self, x: str | None, log: bool | None) -> Charts:
        x = self._chosen_x(x)
        log = self.config["plot"]["log"] if log is None else true_or_false("log", log)
        return Charts(self._rows, x, self.variables.get(x, []), log, self._curve)

    def _chosen_x(self, x: str | None) -> str:
        x = self._default_x() if x is None else x
        self._require_variable(x, ROUND)
        return x

    def _default_x(self) -> str:
        varying = [name for name, values in self.variables.items() if len(values) > 1]
        preferred = (self.config["plot"].get("x"), "horizon", *varying)
        return next((name for name in preferred if name in (*varying, ROUND)), ROUND)

    def _require_variable(self, name: str, *others: str) -> None:
        require_variable(name, [*self.variables, *others])

    def _has_exponents(self, x: str) -> bool:
        values = self.variables.get(x, [])
        return len(values) > 1 and all(is_number(each) and each > 0 for each in values)

    def _shows_exponents(self, x: str) -> bool:
        """A learner's own parameter has a best value, not an exponent."""
        return self._has_exponents(x) and any(x in row.shared for row in self._rows)

    def _series(self, x: str, *others: str) -> list[list[Measured]]:
        """The cells that differ only in these variables."""
        free, rows = (x, *others), (row for row in self._rows if x in row.values)
        return list(
            grouped(rows, lambda row: (row.setting(free), row.learner_label(free))).values()
        )

    def _fit(self, x: str, series: list[Measured]) -> Exponent:
        by_x = grouped(series, lambda row: row.values[x])
        cells = np.array([[row.cell for row in cases] for cases in by_x.values()])
        try:
            return fit_exponent(list(by_x), self._finals[0, cells])
        except ValueError:  # A mean is not positive.
            return Exponent(np.nan, np.nan, np.nan, np.nan)

    @cached_property
    def _finals(self) -> Floats:
        return self._file.finals()

    @cached_property
    def _rows(self) -> list[Measured]:
        rows, intervals = [], np.array(mean_interval(self._finals[0, self._cells])).T.tolist()
        for number, interval in zip(self._cells, intervals):
            cell = self.config["cells"][number]
            shared = dict(cell["values"])
            own = {name: shared.pop(name) for name in cell["own"]}
            names = cell["env_name"], cell["learner"], shared, own, cell["against"], cell["kind"]
            rows.append(Measured(number, *names, *interval))
        return rows

    def _outcome(self, loss: Floats) -> dict[str, Any]:
        """Where all cells share a payoff, such as profit, it is given beside the loss."""
        payoff, *others = {self.config["cells"][cell]["payoff"] for cell in self._cells}
        is_shown = payoff and not others and payoff not in self.config["variables"]
        return {"loss": loss, **({payoff: 0.0 - loss} if is_shown else {})}

    def _rounds(self, cell: int) -> Ints:
        about = self.config["cells"][cell]
        return spread_over(about["horizon"], about["checkpoints"])

    def _totals(self, cell: int) -> Floats:
        return np.concatenate(list(self._file.totals(cell, range(self.config["runs"]))), axis=1)

    def _curve(self, cell: int) -> tuple[Ints, Floats, Floats, Floats]:
        mean, low, high = mean_interval(self._totals(cell)[:1])
        return self._rounds(cell), mean[0], low[0], high[0]

    def _frame(self, cells: Any, columns: dict[str, Any]) -> "DataFrame":
        from pandas import DataFrame

        from graphbandits.experiments.results_file import cell_columns

        labels = DataFrame(cell_columns(self.config)).take(cells).reset_index(drop=True)
        return labels.assign(**columns)


def _records(frame: "DataFrame") -> list[dict[Any, Any]]:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")
