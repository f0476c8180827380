"""What `replay recommend`, `replay influence` and `replay route` share."""

import argparse
import json
from typing import Any

from graphbandits.cli.options import picture


def add_run_options(parser: argparse.ArgumentParser, runs: str) -> None:
    add = parser.add_argument
    add("--runs", type=int, default=20, help=f"{runs} (default: 20)")
    add("--seed", type=int, default=0, help="default: 0")
    add("--plot", type=picture, metavar="FILE", help="a .png, .svg or .pdf to write")
    add("--json", action="store_true", help="print JSON instead of a table")


def show(found: dict[str, Any], results: Any, options: argparse.Namespace) -> None:
    from graphbandits.report.standings import standings_figure, standings_text

    print(json.dumps(found, indent=2) if options.json else standings_text(found), flush=True)
    if options.plot:
        from graphbandits.report.curves import save_figure

        save_figure(standings_figure(found, results.curves()), options.plot)
        if not options.json:
            print(f"The plot is in {options.plot}.")
