"""`graphbandits replay route`."""

import argparse
from pathlib import Path
from typing import Any

from graphbandits.cli.graph import FLAGS, add_format_options
from graphbandits.cli.network_replays import add_run_options, show
from graphbandits.cli.options import add_table_options
from graphbandits.core.unclear import UnclearError

_FLAGS = {
    **FLAGS,
    "directed": "--directed (a row `a b` is a one-way road) or --undirected",
    "columns": "--columns FROM,TO,TIME, by name or number",
}
_LOG_COLUMNS = ("round", "from", "to", "time")


def add_command(problems: Any) -> None:
    parser = problems.add_parser(
        "route",
        help="which way to drive between two places",
        description="Each round a learner drives from the source to the sink. It knows the map's "
        "times, and learns the true ones from its trips.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="the map: TNTP, an edge list or any graph file")
    add("--source", required=True, metavar="NODE")
    add("--sink", required=True, metavar="NODE")
    add(
        "--feedback",
        choices=("roads", "side-streets", "total"),
        default="roads",
        help="the times that a trip shows (default: roads)",
    )
    add("--all-paths", action="store_true", help="allow routes that turn away from the sink")
    add("--rounds", type=int, help="default: all those of --times, or else 500")
    add_run_options(parser, "runs of each learner")
    group = parser.add_argument_group("the true times (default: simulated)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--times", type=Path, metavar="FILE", help="a table with a row for each road and round")
    add("--means", type=Path, metavar="FILE", help="each road's mean, in a file like the map's")
    group.add_argument("--noise", type=float, help="times vary by this share (default: 0.5)")
    for name in _LOG_COLUMNS:
        group.add_argument(
            f"--{name}-column", default=name, metavar="NAME", help=f"of --times (default: {name})"
        )
    add_table_options(parser)
    add = parser.add_argument_group("how to read the map").add_argument
    add("--directed", action="store_true", default=None, help="`a b` is a one-way road")
    add("--undirected", dest="directed", action="store_false", help="every road is two-way")
    add_format_options(add)
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    from graphbandits.files.road_log import read_road_log
    from graphbandits.graphs.routes.roads import road_network, true_times
    from graphbandits.simulate.route import replay_route

    if options.times and options.noise is not None:
        raise ValueError("--times are replayed as they are: leave out --noise")
    names = ("directed", "format", "header", "columns", "exact_labels")
    reading = {name: getattr(options, name) for name in names}
    try:
        network = road_network(options.file, **reading)
        means = road_network(options.means, **reading) if options.means else None
    except UnclearError as error:
        raise ValueError(error.worded(_FLAGS)) from None
    times: Any = means and true_times(means, str(options.means))
    remarks = [f"For --means: {' '.join(means.remarks)}"] if means else []
    if options.times:
        columns = [getattr(options, f"{name}_column") for name in _LOG_COLUMNS]
        unclear = {name: getattr(options, name) for name in ("decimal", "sheet", "day_first")}
        roads, table, remarks = read_road_log(
            options.times, list(network.times), columns, **unclear
        )
        times = dict(zip(roads, table.T))
    found, results = replay_route(
        network,
        (options.source, options.sink),
        times,
        options.rounds,
        options.runs,
        options.seed,
        feedback=options.feedback.replace("-", "_"),
        noise=options.noise,
        paths="all" if options.all_paths else "forward",
    )
    show({**found, "remarks": [*remarks, *found["remarks"]]}, results, options)
