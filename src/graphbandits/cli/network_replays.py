"""`graphbandits replay recommend`, `replay influence` and `replay route`."""

import argparse
from pathlib import Path
from typing import Any

from graphbandits.cli.graph import FLAGS, add_format_options
from graphbandits.cli.options import add_output_options, add_table_options, deliver
from graphbandits.core.text import UnclearError


def _add_run_options(parser: argparse.ArgumentParser, runs: str) -> None:
    add = parser.add_argument
    add("--runs", type=int, default=20, help=f"{runs} (default: 20)")
    add("--seed", type=int, default=0, help="default: 0")
    add_output_options(add)


def add_commands(problems: Any) -> None:
    _add_recommend(problems)
    _add_influence(problems)
    _add_route(problems)


def _add_recommend(problems: Any) -> None:
    parser = problems.add_parser(
        "recommend",
        help="which items to offer a new user",
        description="Each row is one user's rating of one item. A low-rank model fills in the "
        "missing ratings, and each learner recommends to modelled users, one item a round. The "
        "similarity comes from other users' ratings, from item features, or from a file.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a table of ratings")
    for column in ("user", "item", "rating"):
        add(f"--{column}", default=column, help=f"the header of that column (default: {column})")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, if unclear")
    add("--sheet", help="the sheet of the ratings, in a workbook with several")
    add("--rounds", type=int, help="recommendations to each user (default: 100)")
    add("--repeat", action=argparse.BooleanOptionalAction, default=True, help="default: allowed")
    add("--sd", type=float, default=0, help="noise added to each modelled rating (default: 0)")
    add("--rank", type=int, default=10, help="of the model (default: 10)")
    add("--min-ratings", type=int, default=10, help="leave out items with fewer (default: 10)")
    _add_run_options(parser, "users drawn for each learner")
    group = parser.add_argument_group("the similarity")
    add, add_one = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--neighbours", type=int, default=10, help="joined to each item (default: 10)")
    add_one("--features", type=Path, metavar="FILE", help="a table with a row for each item")
    add("--feature", action="append", default=[], help="a column of it to use; may be repeated")
    add_one("--similarity", type=Path, metavar="FILE", help="an edge list, or any graph file")
    add_format_options(add)
    parser.set_defaults(run=_run_recommend)


def _run_recommend(options: argparse.Namespace) -> None:
    if bool(options.features) != bool(options.feature):
        raise ValueError("--features FILE and --feature COLUMN go together")

    from graphbandits.files.ratings import read_item_features, read_ratings
    from graphbandits.replay.networks import model_ratings, replay_recommend

    columns = (options.user, options.item, options.rating)
    log = read_ratings(options.file, *columns, decimal=options.decimal, sheet=options.sheet)
    source = _similarity_in(options) if options.similarity else None
    if options.features:
        source = read_item_features(
            options.features, options.item, options.feature, options.decimal
        )
    modelled = model_ratings(
        log, source, options.neighbours, options.rank, options.min_ratings, options.seed
    )
    names = ("rounds", "repeat", "sd", "runs", "seed")
    deliver(replay_recommend(modelled, **{name: getattr(options, name) for name in names}), options)


def _similarity_in(options: argparse.Namespace) -> Any:
    from graphbandits.graphs.graph import ANY_WEIGHTS
    from graphbandits.graphs.reading import read_graph

    names = ("format", "header", "columns", "exact_labels")
    reading = {name: getattr(options, name) for name in names}
    try:
        return read_graph(options.similarity, None, False, False, ANY_WEIGHTS, **reading)
    except UnclearError as error:
        raise ValueError(error.worded(FLAGS)) from None


_INFLUENCE_FLAGS = {
    **FLAGS,
    "directed": "--directed (a row `a b` means only that a reaches b) or --undirected",
}


def _add_influence(problems: Any) -> None:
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
    _add_run_options(parser, "runs of each learner")
    add = parser.add_argument_group("how to read it").add_argument
    add("--directed", action="store_true", default=None, help="`a b` means only that a reaches b")
    add("--undirected", dest="directed", action="store_false", help="b reaches a too")
    add("--ignore-weights", action="store_true", help="give every edge the chance --p")
    add_format_options(add)
    parser.set_defaults(run=_run_influence)


def _run_influence(options: argparse.Namespace) -> None:
    from graphbandits.graphs.graph import ANY_WEIGHTS
    from graphbandits.graphs.reading import read_graph
    from graphbandits.replay.networks import replay_influence

    names = ("directed", "format", "header", "columns", "exact_labels")
    reading = {name: getattr(options, name) for name in names}
    weights = "ignore" if options.ignore_weights else ANY_WEIGHTS
    try:
        network = read_graph(options.file, self_loops=False, weights=weights, **reading)
    except UnclearError as error:
        raise ValueError(error.worded(_INFLUENCE_FLAGS)) from None
    deliver(
        replay_influence(network, options.p, options.rounds, options.runs, options.seed), options
    )


_ROUTE_FLAGS = {
    **FLAGS,
    "directed": "--directed (a row `a b` is a one-way road) or --undirected",
    "columns": "--columns FROM,TO,TIME, by name or number",
}
_LOG_COLUMNS = ("round", "from", "to", "time")


def _add_route(problems: Any) -> None:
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
    _add_run_options(parser, "runs of each learner")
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
    parser.set_defaults(run=_run_route)


def _run_route(options: argparse.Namespace) -> None:
    from graphbandits.files.roads import read_road_log
    from graphbandits.graphs.routes.roads import road_network, true_times
    from graphbandits.replay.networks import replay_route

    if options.times and options.noise is not None:
        raise ValueError("--times are replayed as they are: leave out --noise")
    names = ("directed", "format", "header", "columns", "exact_labels")
    reading = {name: getattr(options, name) for name in names}
    try:
        network = road_network(options.file, **reading)
        means = road_network(options.means, **reading) if options.means else None
    except UnclearError as error:
        raise ValueError(error.worded(_ROUTE_FLAGS)) from None
    times: Any = means and true_times(means, str(options.means))
    remarks = [f"For --means: {' '.join(means.remarks)}"] if means else []
    if options.times:
        columns = [getattr(options, f"{name}_column") for name in _LOG_COLUMNS]
        unclear = {name: getattr(options, name) for name in ("decimal", "sheet", "day_first")}
        roads, table, remarks = read_road_log(
            options.times, list(network.times), columns, **unclear
        )
        times = dict(zip(roads, table.T))
    result = replay_route(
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
    result.remarks[:0] = remarks
    deliver(result, options)
