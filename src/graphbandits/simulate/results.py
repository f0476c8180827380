"""What a comparison found."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from graphbandits.core.validation import number_array, positive_number, whole_number
from graphbandits.report.regret import regret_lines, regret_name
from graphbandits.report.sections import LineChart
from graphbandits.simulate.measurements import Config, Measurements
from graphbandits.simulate.plays import USUAL_PERIODS, USUAL_RUNS, USUAL_SECONDS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


Bounds: TypeAlias = "bool | Mapping[str, Any] | DataFrame"

_MOST_PLAY_CELLS = 10_000_000


class Results(Measurements):
    """Regret and total loss, in the environment's units, by learner, run and checkpoint.

    Every interval is Student's 95% interval for the mean over runs, and is NaN for a single run.
    Regret against a fixed arm can be negative.
    """

    def plays(
        self, runs: int = USUAL_RUNS, periods: int = USUAL_PERIODS, most_rows: int | None = None
    ) -> "DataFrame":
        """What was played over time, found by playing up to `runs` of the first runs again.

        There is a row for each learner, period and arm: `share` is how often that `arm` was played
        from `first_round` to `last_round`. Beyond `most_rows` arms, which is 20 by default and 50
        for amounts such as stock levels, `arm` may name a group, and `arms` says how many it has.
        """
        if self.origin is None:
            raise ValueError(
                "saved results do not hold the environment, so they cannot be played again; "
                "keep results.plays() when you save"
            )
        runs = min(whole_number("runs", runs), self.config.runs)
        periods = min(whole_number("periods", periods), self.config.horizon)
        rows = None if most_rows is None else whole_number("most_rows", most_rows, 2)
        cells = periods * min(rows or 1, len(self.origin.plan.env.graph))
        whole_number("periods × most_rows", cells, most=_MOST_PLAY_CELLS)
        return self.origin.plays(runs, periods, rows).frame()

    def report(
        self,
        path: str | os.PathLike[str],
        title: str | None = None,
        rerun: str | None = None,
        seconds: float = USUAL_SECONDS,
    ) -> None:
        """Write one self-contained HTML page, which docs/reports.md describes.

        Args:
            rerun: The command or code to show, in place of the call to `compare`.
            seconds: The time for playing runs again, to see what was played. It may be infinite.
        """
        from graphbandits.simulate.results_page import results_page

        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"{path} must end in .html; save_plot writes a PDF, SVG or PNG")
        seconds = seconds if seconds == np.inf else positive_number("seconds", seconds)
        results_page(self, title, rerun, seconds).save(path)

    def plot(self, ax: "Axes | None" = None, bounds: Bounds = False) -> "Axes":
        """Draw the regret curves with their bands, into `ax` or else a new figure.

        `bounds=True` adds each learner's proved bound, where it has one. It may also map names to
        curves of your own, with a value for each of `rounds`.
        """
        from graphbandits.report.figures import draw_chart

        return draw_chart(self._chart(bounds), ax)

    def save_plot(self, path: str | os.PathLike[str], bounds: Bounds = False) -> None:
        """Write what `plot` draws to a .pdf, .svg or .png file. It needs no window."""
        from graphbandits.report.figures import chart_figure, save_figure

        save_figure(chart_figure(self._chart(bounds)), path)

    def _chart(self, bounds: Bounds) -> LineChart:
        given = (self.bounds() if bounds else {}) if isinstance(bounds, bool) else bounds
        if not hasattr(given, "items"):
            raise TypeError(f"bounds must be True, False or curves by name, not {bounds!r:.80}")
        if bounds is True and not list(given):
            raise ValueError("no proved bound applies to these learners in this comparison")
        curves = {
            str(name): number_array(f"the bound {name!r}", each, 1) for name, each in given.items()
        }
        if any(len(each) != len(self.rounds) for each in curves.values()):
            raise ValueError(
                f"a bound needs a value for each of the {len(self.rounds)} checkpoints"
            )
        name = regret_name(self.config.against, self.config.kind)
        return LineChart("", regret_lines(self.curves(), curves), "Round", name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one Parquet file. A file already there is replaced whole or not at all."""
        from graphbandits.files.results import write_results

        write_results(path, asdict(self.config), self.rounds, self.regret, self.loss)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote."""
        from graphbandits.files.results import read_results

        config, rounds, regret, loss = read_results(path, Config)
        return cls(config, rounds, regret, loss)

    def __getstate__(self) -> dict[str, Any]:
        """The environment stays behind, since it may be large or hold a user's function."""
        return {**vars(self), "origin": None}

    def _repr_html_(self) -> str:
        from graphbandits.simulate.results_page import summary_page

        return summary_page(self).notebook_html()

    def __repr__(self) -> str:
        table = self.summary().to_string(index=False, float_format="{:,.6g}".format)
        return f"{self.config.runs:,} runs of {self.config.horizon:,} rounds\n{table}"
