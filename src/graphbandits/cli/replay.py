"""`graphbandits replay`, and `graphbandits demo`, which is a replay of bundled data."""

import argparse
import json
from pathlib import Path
from typing import Any

from graphbandits import datasets
from graphbandits.cli import network_replays
from graphbandits.cli.options import (
    add_auto_options,
    add_output_options,
    add_table_options,
    deliver,
    say,
)
from graphbandits.cli.problem_options import (
    Kinds,
    add_problem_options,
    amounts,
    names,
    number_or_name,
    problem_arguments,
)

_INGREDIENTS = ("calamari", "fish", "shrimp", "chicken", "koefte", "lamb", "steak")


def add_commands(commands: Any, kinds: Kinds) -> None:
    _add_demo(commands)
    replay = commands.add_parser(
        "replay", help="show what each learner would have earned on your file"
    )
    problems = replay.add_subparsers(title="problems", metavar="PROBLEM", required=True)
    for name, (kind, spec) in kinds.items():
        parser = problems.add_parser(
            name,
            help=spec.question,
            description=f"Each row is one round, and holds {spec.row}. Each learner sees only "
            "what its own choice would have shown of that.",
        )
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="a text, Excel or Parquet table"
        )
        parser.add_argument("--column", help=f"the column with {spec.row}, unless it is alone")
        add_problem_options(parser, spec, is_live=False)
        _add_log_options(parser, spec.history_options, kind.can_be_cut_off)
        add_table_options(parser)
        _add_run_options(parser, stem=None)
        parser.set_defaults(run=_run_replay, kind=kind)
    network_replays.add_commands(problems)


def _add_demo(commands: Any) -> None:
    demo = commands.add_parser(
        "demo",
        help="replay a real restaurant's daily demand",
        description="Replay 765 days of demand at the YAZ restaurant. Each learner picks a stock "
        "level and sees only its sales. The demand is real; the price and cost are made up.",
    )
    add = demo.add_argument
    add("--column", default="steak", choices=_INGREDIENTS, help="default: steak")
    add("--price", type=float, default=5.0, help="for each unit sold (default: 5)")
    add("--cost", type=float, default=3.0, help="for each unit stocked (default: 3)")
    add("--salvage", type=float, default=0.0, help="for each unit left over (default: 0)")
    add("--levels", type=amounts, default=list(range(101)), help="default: 0:100")
    _add_run_options(demo, stem="graphbandits-demo")
    demo.set_defaults(run=_run_demo, file=datasets.DEMAND)


def _add_log_options(
    parser: argparse.ArgumentParser, own: tuple[str, ...], is_censored: bool
) -> None:
    add = parser.add_argument_group("the log").add_argument
    add("--by", type=names, default=[], metavar="A,B", help="the columns that name each series")
    add(
        "--date",
        type=names,
        metavar="DATE[,HOUR]",
        help="the order and the calendar (default: a column named date; 'none' for no column)",
    )
    add("--where", action="append", default=[], metavar="FILTER", help="such as is_closed=0")
    add("--features", type=names, default=[], metavar="A,B", help="columns known before deciding")
    add("--past", metavar="COLUMN", help="your own choices, to compare with")
    add("--fixed", type=number_or_name, metavar="CHOICE", help="one choice to compare with")
    add("--shuffle", action="store_true", help="for rows that are not in order of time")
    if "stocked" in own:
        add("--stocked", metavar="COLUMN", help="what was stocked, if --column holds sales")
    if "finished" in own:
        add("--finished", metavar="COLUMN", help="whether each job finished")
    if is_censored:
        add("--cut-at", type=float, metavar="N", help="a value of N or more was cut off at N")
        add("--uncut", action="store_true", help="values that pile up at the maximum are real")
    if "second" in own:
        add("--second", required=True, metavar="COLUMN", help="the second bid; empty for none")
    if "good" in own:
        add(
            "--good", metavar="CELL", help="what --column holds for a good case (default: yes or 1)"
        )


def _add_run_options(parser: argparse.ArgumentParser, stem: str | None) -> None:
    add = parser.add_argument_group("the replay").add_argument
    add(
        "--learners",
        type=names,
        metavar="A,B",
        help="such as Auto,Exp3IX,mine.py:Name (default: several)",
    )
    add("--runs", type=int, help="of each learner (default: 20, and fewer for a long file)")
    add("--seed", type=int, default=0, help="default: 0")
    add("--delay", type=int, default=0, metavar="N", help="each outcome comes N rows late")
    add_auto_options(add)
    add_output_options(add, stem)


def _run_demo(options: argparse.Namespace) -> None:
    from graphbandits.problems import Stock

    options.kind = Stock
    credit = f"Daily demand at the YAZ restaurant, Stuttgart ({datasets.CREDIT})."
    if not options.json:
        say(credit)
    _run_replay(options, f"{credit} The price and cost are made up.")


def _run_replay(options: argparse.Namespace, credit: str = "") -> None:
    from graphbandits.replay.findings import limits_alone, replay
    from graphbandits.replay.page import LogReplay
    from graphbandits.replay.request import ReplayRequest
    from graphbandits.report.replay import limits_text

    spec = options.kind.spec
    given = {
        name: getattr(options, name) for name in ReplayRequest._fields if hasattr(options, name)
    }
    request = ReplayRequest(arguments=problem_arguments(options, spec), **given)
    if spec.limit_penalty and request.arguments[spec.limit_penalty] is None:
        for name in ("learners", "past", "fixed", "plot", "report"):
            if getattr(options, name) is not None:
                raise ValueError(
                    f"--{name} needs --{spec.limit_penalty}, "
                    "since no choice has a payoff without it"
                )
        found = limits_alone(request)
        say(json.dumps(found.as_data(), indent=2) if options.json else limits_text(found))
        return
    deliver(LogReplay(replay(request), credit), options)
