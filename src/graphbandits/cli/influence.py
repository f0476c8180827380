"""`graphbandits replay influence`."""

import argparse
from pathlib import Path
from typing import Any

from graphbandits.cli.graph import FLAGS, add_format_options
from graphbandits.cli.network_replays import add_run_options, show
from graphbandits.core.unclear import UnclearError

_FLAGS = {
    **FLAGS,
    "directed": "--directed (a row `a b` means only that a reaches b) or --undirected",
}


def add_command(problems: Any) -> None:
    parser = problems.add_parser(
        "influence",
        help="which node of a network reaches the most others",
        description="Each round a learner picks a node, and each of that node's followers reacts "
        "with some probability. The learner sees who reacted, and never the network.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="an edge list, or any graph file")
    add("--p", type=float, help="the chance of a reaction, times any weight in the file")
    add("--rounds", type=int, help="default: the number of nodes, and at least 1,000")
    add_run_options(parser, "runs of each learner")
    add = parser.add_argument_group("how to read it").add_argument
    add("--directed", action="store_true", default=None, help="`a b` means only that a reaches b")
    add("--undirected", dest="directed", action="store_false", help="b reaches a too")
    add("--ignore-weights", action="store_true", help="give every edge the chance --p")
    add_format_options(add)
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    from graphbandits.graphs.networks import ANY_WEIGHTS
    from graphbandits.graphs.reading import read_graph
    from graphbandits.simulate.influence import replay_influence

    names = ("directed", "format", "header", "columns", "exact_labels")
    reading = {name: getattr(options, name) for name in names}
    weights = "ignore" if options.ignore_weights else ANY_WEIGHTS
    try:
        network = read_graph(options.file, self_loops=False, weights=weights, **reading)
    except UnclearError as error:
        raise ValueError(error.worded(_FLAGS)) from None
    show(*replay_influence(network, options.p, options.rounds, options.runs, options.seed), options)
