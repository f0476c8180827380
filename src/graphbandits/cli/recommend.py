"""`graphbandits replay recommend`."""

import argparse
from pathlib import Path
from typing import Any

from graphbandits.cli.graph import FLAGS, add_format_options
from graphbandits.cli.network_replays import add_run_options, show
from graphbandits.core.unclear import UnclearError


def add_command(problems: Any) -> None:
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
    add_run_options(parser, "users drawn for each learner")
    group = parser.add_argument_group("the similarity")
    add, add_one = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--neighbours", type=int, default=10, help="joined to each item (default: 10)")
    add_one("--features", type=Path, metavar="FILE", help="a table with a row for each item")
    add("--feature", action="append", default=[], help="a column of it to use; may be repeated")
    add_one("--similarity", type=Path, metavar="FILE", help="an edge list, or any graph file")
    add_format_options(add)
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    if bool(options.features) != bool(options.feature):
        raise ValueError("--features FILE and --feature COLUMN go together")

    from graphbandits.files.ratings import read_item_features, read_ratings
    from graphbandits.simulate.recommend import model_ratings, replay_recommend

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
    show(*replay_recommend(modelled, **{name: getattr(options, name) for name in names}), options)


def _similarity_in(options: argparse.Namespace) -> Any:
    from graphbandits.graphs.networks import ANY_WEIGHTS
    from graphbandits.graphs.reading import read_graph

    names = ("format", "header", "columns", "exact_labels")
    reading = {name: getattr(options, name) for name in names}
    try:
        return read_graph(options.similarity, None, False, False, ANY_WEIGHTS, **reading)
    except UnclearError as error:
        raise ValueError(error.worded(FLAGS)) from None
