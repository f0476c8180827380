"""`graphbandits agent`: a store that is run from files."""

import argparse
import json
import sys
import warnings
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbandits.cli.options import add_auto_options, add_table_options, remark, say
from graphbandits.cli.problem_options import Kinds, add_problem_options, names, problem_arguments
from graphbandits.core.text import printable

if TYPE_CHECKING:
    import pandas as pd

    from graphbandits.cli.nightly.job import BatchJob
    from graphbandits.cli.nightly.rows import RowSource

_METHODS = ("ips", "snips", "dr", "revealed", "bounds")


def add_commands(commands: Any, kinds: Kinds) -> None:
    agent = commands.add_parser("agent", help="run a learner live, from files and a store")
    actions = agent.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(name: str, purpose: str, run: Callable[["BatchJob", Any], None] | None) -> Any:
        parser = actions.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")
        parser.add_argument("store", type=Path, metavar="STORE", help="such as shop.db")
        if run:
            parser.add_argument("--json", action="store_true", help="print JSON")
        parser.set_defaults(run=_run_on_store if run else _run_new, action=run)
        return parser

    _add_new(action("new", "create a store", None), kinds)

    choose = action("choose", "decide each row; a row that was decided before stays so", _choose)
    _add_rows(choose)
    choose.add_argument(
        "--all",
        action="store_true",
        help="for every series that fits the cells, as in date=tomorrow",
    )
    choose.add_argument(
        "--out",
        type=_table_file,
        metavar="FILE",
        help="for the orders (default: print them as CSV)",
    )

    update = action("update", "report outcomes; a row that was reported before is skipped", _update)
    _add_rows(update)
    either = update.add_mutually_exclusive_group().add_argument
    either("--history", action="store_true", help="the rows were decided without the agent")
    either("--skip-unknown", action="store_true", help="leave out rows that match no decision")
    update.add_argument(
        "--skip-changed",
        action="store_true",
        help="leave out rows that contradict an earlier report, which stands",
    )
    update.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="the outcome for which the file writes no row, such as sold=0",
    )

    backup = action("backup", "copy a store to one file, even while it is in use", None)
    backup.add_argument("copy", type=Path, metavar="BACKUP", help="such as shop-monday.db")
    backup.set_defaults(run=_run_backup)
    restore = action("restore", "put a backup in a store's place, and keep the old store", None)
    restore.add_argument("copy", type=Path, metavar="BACKUP", help="what `agent backup` wrote")
    restore.set_defaults(run=_run_restore)
    show = action("show", "show what has been learnt", _show)
    show.add_argument("--export", type=_table_file, metavar="FILE", help="write the log there")

    evaluate = action("evaluate", "estimate what each fixed action would have earned", _evaluate)
    add = evaluate.add_argument
    add("--arms", "--arm", type=names, help="such as 20,30 (default: all)")
    add("--method", choices=_METHODS, help="default: the best that the log allows")
    add("--confidence", type=float, default=0.95, help="default: 0.95")
    add("--last", type=int, metavar="N", help="only the last N decisions of a series")
    for parser in (show, evaluate):
        parser.add_argument("--series", type=names, help="one series, such as north,bun")


def _add_new(new: argparse.ArgumentParser, kinds: Kinds) -> None:
    problems = new.add_subparsers(
        title="problems", metavar="PROBLEM", dest="problem", required=True
    )
    for name, (kind, spec) in kinds.items():
        parser = problems.add_parser(name, help=spec.question)
        parser.set_defaults(kind=kind)
        add_problem_options(parser, spec, is_live=True)
        add = parser.add_argument_group("the columns of your files").add_argument
        add(
            "--by",
            "--series",
            type=names,
            default=[],
            help="a series for each, as in store,product",
        )
        add("--key", type=names, default=[], help="what names a decision (default: the date)")
        add("--date", help="the order and the calendar (default: a key column named date)")
        add("--features", type=names, default=[], help="what is known before each decision")
        add("--day-first", action="store_const", const=True, help="01/02 is always 1 February")
        add("--month-first", action="store_const", const=False, dest="day_first", help="2 January")
        add_auto_options(parser.add_argument)
        parser.add_argument("--seed", type=int, help="default: a fresh one")
        parser.add_argument(
            "--max-pending", type=int, default=100_000, metavar="N", help="in each series"
        )


def _add_rows(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rows", nargs="*", metavar="FILE | NAME=VALUE", help="a table, or the cells of one row")
    add(
        "--column",
        action="append",
        default=[],
        metavar="NAME=HEADER",
        help="where the file calls a column something else, as in sold=Quantity; may be repeated",
    )
    add("--where", action="append", default=[], metavar="FILTER", help="such as store!=3")
    add_table_options(parser)


def _table_file(text: str) -> Path:
    path = Path(text)
    if not path.name.lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise argparse.ArgumentTypeError(f"{text} must end in .csv, .csv.gz or .parquet")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    return path


def _run_new(options: argparse.Namespace) -> None:
    from graphbandits.cli.nightly.job import create
    from graphbandits.cli.nightly.rows import ColumnLayout
    from graphbandits.learners.auto.auto import Auto

    arguments = problem_arguments(options, options.kind.spec)
    terms = {n: arguments[n] for n in options.kind.spec.terms if isinstance(arguments[n], str)}
    problem = options.kind(**(arguments | dict.fromkeys(terms)))
    date = options.date or next((name for name in options.key if name.lower() == "date"), None)
    key = [name for name in options.key if name not in options.by] or [date] * bool(date)
    if options.key and not key:
        raise ValueError("--key needs a column that is not among --by, such as the date")
    layout = ColumnLayout(options.by, key, date, terms, options.day_first)
    learner = Auto(explore=options.explore, pool=options.pool)
    create(
        options.store, problem, learner, layout, options.features, options.seed, options.max_pending
    )
    remark(f"Created {options.store} for {problem}.")
    if not key:
        remark("It has no --date or --key, so each `choose` decides afresh.")


def _run_backup(options: argparse.Namespace) -> None:
    from graphbandits.live.store.backup import back_up

    back_up(options.store, options.copy)
    remark(f"Copied {options.store} to {options.copy}.")


def _run_restore(options: argparse.Namespace) -> None:
    from graphbandits.live.store.backup import restore

    kept = restore(options.store, options.copy)
    remark(f"Restored {options.store} from {options.copy}.")
    if kept:
        remark(f"The store that was there is now {kept.name}.")


def _run_on_store(options: argparse.Namespace) -> None:
    from graphbandits.cli.nightly.job import BatchJob
    from graphbandits.live.records import AgentWarning

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AgentWarning)
        # pandas 2 announces a change that makes no difference to these tables.
        warnings.filterwarnings("ignore", "The behavior of DataFrame concatenation")
        try:
            with closing((job := BatchJob(options.store)).store):
                options.action(job, options)
            for each in job.remarks:
                remark(each)
        finally:
            for warning in caught:
                remark(f"graphbandits: {warning.message}")


def _source(options: argparse.Namespace) -> "RowSource":
    from graphbandits.cli.nightly.rows import RowSource

    given = options.rows
    is_file = len(given) == 1 and ("=" not in given[0] or Path(given[0]).is_file())
    if options.column and not is_file:
        raise ValueError("--column is for a file")
    path, cells = (Path(given[0]), {}) if is_file else (None, _pairs(given, "NAME=VALUE"))
    headers = _pairs(options.column, "NAME=HEADER")
    return RowSource(
        path, cells, headers, options.where, options.decimal, options.sheet, options.day_first
    )


def _pairs(texts: list[str], form: str) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals or name in pairs:
            raise ValueError(f"{text!r} must be like {form}, with each name once")
        pairs[name] = value
    return pairs


def _require_apart(target: Path | None, *others: Path | None) -> None:
    for other in filter(None, others):
        if target and target.exists() and other.exists() and target.samefile(other):
            raise ValueError(f"writing {target} would overwrite {other}; choose another name")


def _choose(job: "BatchJob", options: argparse.Namespace) -> None:
    from graphbandits.files.tables.writing import csv_text, write_table

    source = _source(options)
    _require_apart(options.out, options.store, source.path)
    orders = job.choose(job.for_every_series(source) if options.all else source)
    cells = {name: list(map(_cell, column)) for name, column in orders.items()}
    if options.out:
        write_table(options.out, cells)
        job.remarks.append(f"Wrote {len(orders['id']):,} decisions to {options.out}.")
    if options.json:
        say(json.dumps([dict(zip(orders, row)) for row in zip(*orders.values())], default=str))
    elif not options.out:
        text = csv_text(cells)  # Another program needs the labels as they are.
        sys.stdout.write(printable(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text)


def _cell(value: Any) -> Any:
    """A route or a set of arms goes into one cell."""
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, tuple) else value


def _update(job: "BatchJob", options: argparse.Namespace) -> None:
    source = _source(options)
    if options.history and (options.skip_changed or options.missing):
        raise ValueError("--skip-changed and --missing are not for --history")
    rules = options.skip_unknown, options.skip_changed, _pairs(options.missing, "NAME=VALUE")
    counts = job.learn(source) if options.history else job.update(source, *rules)
    words = {
        "repeated": "known already",
        "unknown": "with no decision, left out",
        "changed": "changed since the first report, left out",
        "missing": "missing, filled in",
    }
    parts = [f"{n:,} {words.get(kind, kind)}" for kind, n in counts.items() if n or kind == "new"]
    say(json.dumps(counts) if options.json else f"Rows: {', '.join(parts)}.")


def _show(job: "BatchJob", options: argparse.Namespace) -> None:
    from graphbandits.cli.nightly.tables import overview, whole_log
    from graphbandits.live.export import write_log

    series = job.names(options.series)
    if options.export:
        write_log(options.export, whole_log(job, series), job.store)
        job.remarks.append(f"The log is in {options.export}.")
    tables = {"series": overview(job, series)}
    facts = {"agent": repr(job.agent.problem or job.agent.graph)}
    if len(series) == 1:
        agent = job.series(series[0])
        estimates = agent.estimates()
        tables["estimates"] = estimates if options.json else estimates[estimates.observations > 0]
        facts["explanation"] = agent.explain()
        if rounds := estimates.attrs.get("rounds"):
            facts["note"] = (
                f"Each estimate is what that action is sure to have earned a round, over the same "
                f"last {rounds:,}. Where outcomes hid the rest, it may have earned up to `high`."
            )
        elif job.has_features:
            tables["estimates"] = tables["estimates"][["arm", "plays", "observations"]]
            facts["note"] = "To compare arms, use `graphbandits agent evaluate`."
    _print(facts, tables, options.json)


def _evaluate(job: "BatchJob", options: argparse.Namespace) -> None:
    from graphbandits.cli.nightly.tables import evaluations

    given = {name: getattr(options, name) for name in ("method", "confidence", "last")}
    table = evaluations(job, job.names(options.series), options.arms, **given)
    unit = table.attrs["unit"]
    heading = f"Mean {unit} a round, with {100 * options.confidence:.10g}% intervals."
    _print({"unit": unit if options.json else heading}, {"policies": table}, options.json)


def _print(facts: dict[str, str], tables: dict[str, "pd.DataFrame"], as_json: bool) -> None:
    if as_json:
        records = {
            n: json.loads(t.to_json(orient="records", double_precision=15))
            for n, t in tables.items()
        }
        say(json.dumps(facts | records, indent=2))
        return
    texts = [
        table.to_string(index=False, na_rep="", float_format="{:,.5g}".format)
        for table in tables.values()
        if len(table)
    ]
    say("\n\n".join([*facts.values(), *texts]))
