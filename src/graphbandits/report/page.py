"""One self-contained HTML page, from plain data.

>>> from graphbandits.report.page import Page
>>> from graphbandits.report.sections import Code, Facts, HeatMap, Line, LineChart
>>> from graphbandits.report.sections import TableSection
>>> measured = Line("Exp3", x=[100, 1000], y=[20, 65], low=[18, 60], high=[22, 70])
>>> fitted = Line("Exp3, fitted", [100, 1000], [20, 63], style=0, guide=True)
>>> sections = [
...     TableSection("Exponents", ["Learner", "Exponent"], [["Exp3", "0.51"]], note="20 runs."),
...     LineChart("Regret", [measured, fitted], "T", "Regret", log_x=True, markers=True),
...     HeatMap("Tuning", {"Exp3": [[20, 65]]}, ["0.1"], ["100", "1,000"], "T", "Rate", "Regret"),
...     Facts("Settings", {"Seed": "0"}),
...     Code("How to rerun it", "graphbandits run sweep.toml"),
... ]
>>> page = Page("A sweep", "Regret grows as <√T>.", sections)
>>> "Regret grows as &lt;√T&gt;." in page.html()
True

`page.save("sweep.html")` writes it, and `chart_figure` in `report/figures.py` draws any `LineChart`
for a PDF, SVG or PNG file.
"""

import base64
import functools
import hashlib
import os
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

from graphbandits.core.text import printable
from graphbandits.core.version import __version__
from graphbandits.files.text import replacing
from graphbandits.report.sections import Section, line_style
from graphbandits.report.shapes import chart_shapes, heat_shapes, network_shapes

if TYPE_CHECKING:
    from jinja2 import Environment


class Page(NamedTuple):
    """A title, a finding and sections."""

    title: str
    finding: str
    """One sentence, set large."""
    sections: Sequence[Section]
    setting: str = ""
    """A paragraph below the finding."""

    def html(self) -> str:
        """The page's own policy lets it load nothing, and run no script but its own."""
        script, style = map(_asset, ("page.js", "page.css"))
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        template = _templates().get_template("page.html")
        return template.render(page=self, script=script, digest=digest, style=style)

    def save(self, path: str | os.PathLike[str]) -> None:
        """A file already there is replaced whole or not at all."""
        content = self.html().encode()
        with replacing(path) as file:
            file.write(content)

    def notebook_html(self) -> str:
        """The finding and the tables, with no script or style, so that they take the notebook's."""
        return _templates().get_template("notebook.html").render(page=self)


def _asset(name: str) -> str:
    return files("graphbandits.report").joinpath("templates", name).read_text("utf-8")


@functools.cache
def _templates() -> "Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    helpers = (chart_shapes, heat_shapes, network_shapes, line_style)
    templates.globals.update({each.__name__: each for each in helpers}, version=__version__)
    templates.filters["kind"] = lambda section: type(section).__name__
    return templates


def _shown(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.7g}"
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value
