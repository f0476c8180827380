"""`graphbandits graph`."""

import argparse
import json
from pathlib import Path
from typing import Any

from graphbandits.cli.options import picture, say
from graphbandits.core.text import UnclearError

FLAGS = {
    "directed": "--directed (a row `a b` means only that a reveals b) or --undirected",
    "self_loops": "--self-loops (playing an arm shows its own loss) or --no-self-loops (take the "
    "file as written)",
    "weights": "--weights signal, probability, precision or ignore (there are entries other than 0 "
    "and 1)",
    "header": "--header (it is not an edge) or --no-header",
    "format": "--format edges or --format table",
    "columns": "--columns PLAYED,REVEALED[,WEIGHT], by name or number",
    "exact_labels": "--exact-labels if that is meant",
}


def add_commands(commands: Any) -> None:
    graph = commands.add_parser(
        "graph",
        help="say whether a feedback graph can be learnt, how fast and with what",
        description="An edge from a to b, or the entry in row a and column b, means that playing a "
        "reveals b. Nothing is guessed: if the file leaves something open, one error names the "
        "options to pass.",
    )
    graph.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="an edge list, adjacency table, DIMACS, Matrix Market or GraphML file, gzipped or not",
    )
    either = argparse.BooleanOptionalAction
    add = graph.add_argument_group("how to read it").add_argument
    add("--directed", action=either, help="whether an edge goes one way only")
    add("--undirected", dest="directed", action="store_false", default=None, help="--no-directed")
    add("--self-loops", action=either, help="add them all, or take the file as written")
    add(
        "--weights",
        choices=("signal", "probability", "precision", "ignore"),
        help="what entries other than 0 and 1 mean",
    )
    add_format_options(add)
    add("--complement", action="store_true", help="take the edges that the file lacks")
    add = graph.add_argument_group("what to report").add_argument
    add("--horizon", type=float, metavar="ROUNDS", help="the rounds to state regret bounds for")
    add("--seconds", type=float, help="for the measures (default: 2, and more on a large graph)")
    add("--plot", type=picture, metavar="FILE", help="draw it to a .png, .svg or .pdf")
    add("--json", action="store_true", help="print JSON instead of words")
    add("--witnesses", action="store_true", help="print JSON with the arms behind each measure")
    add = graph.add_argument_group("networks that are not feedback graphs").add_argument
    add(
        "--kind",
        choices=("feedback", "similarity", "influence"),
        default="feedback",
        help="similarity gives the effective dimension, and influence the detectable dimension",
    )
    add("--regularisation", type=float, default=0.01, help="for similarity (default: 0.01)")
    add("--p", type=float, default=1, help="for influence: multiplies each entry (default: 1)")
    graph.set_defaults(run=_run)


def add_format_options(add: Any) -> None:
    add("--format", choices=("edges", "table", "dimacs", "mtx", "graphml"), help="if unclear")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row is a header, if unclear",
    )
    add(
        "--columns", type=_columns, help="played, revealed and any weight, such as from,to or 1,2,4"
    )
    add("--exact-labels", action="store_true", help="take labels as text, exactly as written")


def _columns(text: str) -> list[str | int]:
    return [int(name) if name.strip().isdecimal() else name for name in text.split(",")]


def _run(options: argparse.Namespace) -> None:
    from graphbandits.graphs.graph import ANY_WEIGHTS
    from graphbandits.graphs.reading import read_graph

    names = ("directed", "self_loops", "weights", "format", "header", "columns", "exact_labels")
    reading = {name: getattr(options, name) for name in names}
    if options.kind != "feedback":
        if options.horizon is None:
            raise ValueError(f"--kind {options.kind} needs --horizon")
        reading["self_loops"] = bool(options.self_loops)
        reading["weights"] = "ignore" if options.weights == "ignore" else ANY_WEIGHTS
    if options.kind == "similarity" and options.directed is None:
        reading["directed"] = False
    try:
        graph = read_graph(options.file, **reading)
    except UnclearError as error:
        raise ValueError(error.worded(FLAGS)) from None
    _report(graph.complement() if options.complement else graph, options)


def _report(graph: Any, options: argparse.Namespace) -> None:
    from graphbandits.theory.assessment import assess, assess_network

    if options.plot:
        from graphbandits.graphs.drawing import require_drawable

        require_drawable(graph)
    found = (
        assess(graph, options.horizon, options.seconds)
        if options.kind == "feedback"
        else assess_network(
            graph, options.kind, options.horizon, options.seconds, options.regularisation, options.p
        )
    )
    as_json = options.json or options.witnesses
    say(json.dumps(found.to_dict(options.witnesses), indent=2) if as_json else str(found))
    if options.plot:
        from graphbandits.report.figures import graph_figure, save_figure

        save_figure(graph_figure(graph, found.measures), options.plot)
        if not as_json:
            say(f"\nThe drawing is in {options.plot}.")
