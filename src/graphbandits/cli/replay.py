"""`graphbandits replay`, and `graphbandits demo`, which is a replay of bundled data."""

import argparse
import json
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from graphbandits.cli import influence, recommend
from graphbandits.cli.options import picture
from graphbandits.files import yaz

MOST_LEVELS = 100_000
_INGREDIENTS = ("calamari", "fish", "shrimp", "chicken", "koefte", "lamb", "steak")


def add_commands(commands: Any) -> None:
    demo = commands.add_parser(
        "demo",
        help="replay a real restaurant's daily demand",
        description="Replay 765 days of demand at the YAZ restaurant. Each learner picks a stock "
        "level and sees only its sales. The demand is real; the price and cost are made up.",
    )
    demo.add_argument("--column", default="steak", choices=_INGREDIENTS, help="default: steak")
    demo.add_argument("--price", type=float, default=5, help="for each unit sold (default: 5)")
    demo.add_argument("--cost", type=float, default=3, help="for each unit stocked (default: 3)")
    _add_shared_options(demo, plot=Path("graphbandits-demo.png"))
    demo.set_defaults(run=_run_demo, file=yaz.DEMAND, decimal=None)

    replay = commands.add_parser(
        "replay", help="show what each learner would have earned on your file"
    )
    problems = replay.add_subparsers(title="problems", metavar="PROBLEM", required=True)
    stock = problems.add_parser(
        "stock",
        help="how much perishable stock to hold",
        description="Each row is one round's true demand, in order of time. Each learner picks a "
        "stock level and sees only its sales. What is left over does not keep.",
    )
    stock.add_argument("file", type=Path, metavar="FILE", help="a CSV or other text table")
    stock.add_argument(
        "--column", help="the header of the demand column, unless it is the only one"
    )
    stock.add_argument("--price", type=float, required=True, help="for each unit sold")
    stock.add_argument("--cost", type=float, required=True, help="for each unit stocked")
    stock.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="the file's decimal mark, if unclear"
    )
    _add_shared_options(stock, plot=None)
    stock.set_defaults(run=_run_replay)
    recommend.add_command(problems)
    influence.add_command(problems)


def _add_shared_options(parser: argparse.ArgumentParser, plot: Path | None) -> None:
    add = parser.add_argument
    add("--salvage", type=float, default=0, help="for each unit left over (default: 0)")
    add(
        "--levels",
        type=_levels,
        help="such as 10,20,50 or 0:80 or 0:80:5 (default: 0 to the top demand)",
    )
    add("--runs", type=int, default=20, help="runs of each learner (default: 20)")
    add("--seed", type=int, default=0, help="default: 0")
    default = f" (default: {plot})" if plot else ""
    add(
        "--plot",
        type=picture,
        default=plot,
        metavar="FILE",
        help=f"a .png, .svg or .pdf to write{default}",
    )
    add("--json", action="store_true", help="print JSON instead of a table")


def _levels(text: str) -> list[float]:
    try:
        if ":" in text:
            first, last, step = map(
                Decimal, (text if text.count(":") > 1 else f"{text}:1").split(":")
            )
            count = int((last - first) // step) + 1 if step > 0 and last >= first else 0
            if not 0 < count <= MOST_LEVELS:
                raise argparse.ArgumentTypeError(
                    f"{text} must give 1 to {MOST_LEVELS:,} rising levels"
                )
            amounts = [float(first + place * step) for place in range(count)]
        else:
            amounts = [float(amount) for amount in text.split(",")]
    except (ValueError, InvalidOperation):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not like 10,20,50 or 0:80 or 0:80:5"
        ) from None
    return [int(amount) if amount.is_integer() else amount for amount in amounts]


def _run_demo(options: argparse.Namespace) -> None:
    if not options.json:
        print(f"Daily demand at the YAZ restaurant, Stuttgart ({yaz.CREDIT}).", flush=True)
    _run_replay(options)


def _run_replay(options: argparse.Namespace) -> None:
    from graphbandits.report.replay import replay_figure, replay_text
    from graphbandits.simulate.replay import replay_stock

    names = ("column", "price", "cost", "salvage", "levels", "decimal", "runs", "seed")
    found, results = replay_stock(options.file, **{name: getattr(options, name) for name in names})
    print(json.dumps(found, indent=2) if options.json else replay_text(found), flush=True)
    if options.plot:
        from graphbandits.report.curves import save_figure

        save_figure(replay_figure(found, results.curves()), options.plot)
        if not options.json:
            print(f"The plot is in {options.plot}.")
