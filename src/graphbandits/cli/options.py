"""The options that several commands share, and the output that they ask for."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbandits.core.text import printable

if TYPE_CHECKING:
    from graphbandits.replay.result import ReplayResult


def say(text: str) -> None:
    print(printable(text), flush=True)


def remark(text: str) -> None:
    """On the standard error, apart from the result."""
    print(printable(text), file=sys.stderr, flush=True)


def as_flag(name: str, value: str) -> str:
    if (name, value) == ("day_first", "False"):
        return "--month-first"
    return f"--{name.replace('_', '-')} {'' if value == 'True' else value}".rstrip()


def picture(text: str) -> Path:
    return _file_to_write(text, (".png", ".svg", ".pdf"), ".png, .svg or .pdf")


def web_page(text: str) -> Path:
    return _file_to_write(text, (".html", ".htm"), ".html")


def _file_to_write(text: str, suffixes: tuple[str, ...], named: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in suffixes:
        raise argparse.ArgumentTypeError(f"{text} must end in {named}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    return path


def add_auto_options(add: Any) -> None:
    add(
        "--no-pool",
        action="store_false",
        dest="pool",
        help="the series learn nothing from one another",
    )
    add(
        "--no-explore",
        action="store_false",
        dest="explore",
        help="Auto always takes the action that looks best",
    )


def add_table_options(parser: argparse.ArgumentParser) -> None:
    """`decimal`, `sheet` and `day_first`, as `read_table` takes them."""
    add = parser.add_argument_group("if the file is unclear").add_argument
    add("--decimal", choices=(".", ","), metavar="MARK", help="its decimal mark")
    add("--sheet", help="the sheet of a workbook")
    add("--day-first", action="store_const", const=True, help="01/02 is 1 February")
    add("--month-first", action="store_const", const=False, dest="day_first", help="2 January")


def add_output_options(add: Any, stem: str | None = None) -> None:
    """With a `stem`, both files are written by default."""
    for flag, kind, suffix, what in (
        ("--plot", picture, ".png", "a .png, .svg or .pdf to write"),
        ("--report", web_page, ".html", "an .html page to write"),
    ):
        default = stem and stem + suffix
        hint = f" (default: {default})" if default else ""
        add(flag, type=kind, default=default, metavar="FILE", help=what + hint)
    add("--json", action="store_true", help="print JSON instead of a table")


def deliver(result: "ReplayResult", options: argparse.Namespace) -> None:
    say(json.dumps(result.as_data(), indent=2) if options.json else result.text())
    if options.plot:
        from graphbandits.report.figures import chart_figure, save_figure

        save_figure(chart_figure(result.chart()), options.plot)
        if not options.json:
            say(f"The plot is in {options.plot}.")
    if options.report:
        result.page(options.file.name, options.typed).save(options.report)
        if not options.json:
            say(f"The report is in {options.report}.")
