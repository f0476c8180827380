"""`graphbandits run`."""

import argparse
import json
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbandits.cli.options import picture, remark, say, web_page

if TYPE_CHECKING:
    from graphbandits.experiments.sweep import Sweep


def add_commands(commands: Any) -> None:
    run = commands.add_parser(
        "run",
        help="play an experiment: learners × environments × parameters × seeds",
        description="Runs are kept as they finish, so the same command resumes after Ctrl-C or a "
        "kill, and plays only what is new after an edit. It imports any Python files that the "
        "experiment names.",
    )
    run.add_argument("file", type=Path, metavar="EXPERIMENT.toml")
    add = run.add_argument_group("how to run it").add_argument
    add("--output", type=Path, metavar="FOLDER", help="default: NAME-results, beside the file")
    add("--runs", type=int, metavar="N", help="in place of the file's")
    add("--workers", type=int, metavar="N", help="threads (default: one for each core)")
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler, such as tcp://127.0.0.1:8786")
    add("--check", action="store_true", help="check the file and state its size, but play nothing")
    add = run.add_argument_group("what to report").add_argument
    add("--report", type=web_page, metavar="FILE", help="write a self-contained .html page")
    add("--plot", type=picture, metavar="FILE", help="draw it to a .png, .svg or .pdf")
    add("--x", metavar="VARIABLE", help="what to plot regret against, or round for its curves")
    add("--log", action=argparse.BooleanOptionalAction, help="use log axes")
    add("--json", action="store_true", help="print JSON, with every row, instead of words")
    run.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    from graphbandits.experiments.experiment import Experiment

    with _errors_in_one_line(), redirect_stdout(sys.stderr):  # A user's code may print.
        experiment = Experiment.load(options.file, options.runs)
        experiment.check(options.x, start=options.check)
        output = options.output or experiment.output
        if not options.check:
            try:
                sweep = experiment.run(output, workers=options.workers, cluster=options.cluster)
            except KeyboardInterrupt:
                say("The finished runs are kept. Give the same command to resume.")
                raise
    if options.check:
        size = {"cells": len(experiment), "runs": experiment.runs, "rounds": experiment.rounds}
        say(json.dumps(size) if options.json else f"It is in order: {experiment}.")
        return
    reused = len(sweep) * experiment.runs - sweep.played
    remark(f"Played {sweep.played:,} runs and reused {reused:,}. Results: {output}")
    if sweep.earlier:
        remark(
            f"The earlier results came from other code or settings, and are now in {sweep.earlier}"
        )
    if options.report:
        sweep.report(options.report, options.x, options.log)
    if options.plot:
        sweep.save_plot(options.plot, options.x, options.log)
    say(_as_json(sweep, output, options.x) if options.json else sweep.text(options.x))


def _as_json(sweep: "Sweep", output: Any, x: str | None) -> str:
    found = {
        "output": str(output),
        "played": sweep.played,
        "earlier": sweep.earlier and str(sweep.earlier),
        **sweep.as_data(x),
    }
    return json.dumps(found, indent=2, allow_nan=False)


@contextmanager
def _errors_in_one_line() -> Iterator[None]:
    """A failure in a user's code is given with its file and line, in place of a traceback."""
    from graphbandits.experiments.fingerprint import is_library_file

    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if f.filename.endswith(".py") and not is_library_file(f.filename)]
        notes = " ".join(getattr(error, "__notes__", ()))
        if isinstance(error, SyntaxError):
            raise ValueError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
        if own:
            cause = f"{own[-1].filename}, line {own[-1].lineno}: {type(error).__name__}: {error}"
        elif isinstance(error, TypeError | ValueError):
            cause = str(error)
        else:
            raise
        raise ValueError(f"{cause.rstrip('.')}. {notes}" if notes else cause) from None
