"""`graphbandits reproduce`."""

import argparse
import difflib
import json
import time
from pathlib import Path
from typing import Any

from graphbandits.cli.graph import FLAGS, add_format_options
from graphbandits.cli.options import remark, say
from graphbandits.core.text import UnclearError
from graphbandits.reproductions.catalogue import CATALOGUE, reproduce

_FLAGS = {**FLAGS, "directed": "--undirected, or --directed (`a b` means only that a reaches b)"}


def add_commands(commands: Any) -> None:
    names = "\n".join(f"  {name:22}{entry.title}" for name, entry in CATALOGUE.items())
    parser = commands.add_parser(
        "reproduce",
        help="measure a published result again, with a figure and a verdict",
        description="Each reproduction prints its claim, its setup, what it measured with 95%\n"
        "intervals and a verdict, and draws a figure. With no name, this lists them.",
        epilog=f"names:\n{names}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", type=_name, metavar="NAME", help="one or more of those below, or all")
    add("--quick", action="store_true", help="a small size, to try it out")
    add("--seed", type=int, default=0, help="default: 0")
    add("--workers", type=int, help="threads (default: one for each core)")
    add("--json", action="store_true", help="print JSON instead of words")
    add_one = parser.add_mutually_exclusive_group().add_argument
    add_one("--figures", type=Path, default=Path(), metavar="FOLDER", help="default: this one")
    add_one("--gallery", type=_page, metavar="PAGE", help="write a .md page, with its pictures")
    add("--figure-format", choices=("png", "svg", "pdf"), default="png", help="default: png")
    group = parser.add_argument_group("your own data")
    add, add_one = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add_one("--network", type=Path, metavar="FILE", help=f"a graph file, for {_taking('network')}")
    add_one("--ratings", type=Path, metavar="FILE", help=f"a table, for {_taking('ratings')}")
    add("--directed", action="store_true", default=None, help="`a b` means only that a reaches b")
    add("--undirected", dest="directed", action="store_false", help="b reaches a too")
    add_format_options(add)
    for column in ("user", "item", "rating"):
        add(f"--{column}", default=column, help=f"the header of that column (default: {column})")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the ratings' decimal mark")
    add("--sheet", help="the sheet of the ratings, in a workbook with several")
    parser.set_defaults(run=_run)


def _name(text: str) -> str:
    if text != "all" and text not in CATALOGUE:
        near = difflib.get_close_matches(text.lower(), CATALOGUE, 1)
        hint = f"did you mean {near[0]}?" if near else f"choose from {', '.join(CATALOGUE)} or all"
        raise argparse.ArgumentTypeError(f"there is no reproduction {text!r}; {hint}")
    return text


def _page(text: str) -> Path:
    if Path(text).suffix.lower() != ".md":
        raise argparse.ArgumentTypeError(f"{text} must end in .md")
    return Path(text)


def _taking(file: str) -> str:
    return ", ".join(name for name, entry in CATALOGUE.items() if file in entry.files)


def _run(options: argparse.Namespace) -> None:
    if not options.names:
        titles = {name: entry.title for name, entry in CATALOGUE.items()}
        lines = "\n".join(f"{name:22}{title}" for name, title in titles.items())
        say(json.dumps(titles, indent=2) if options.json else lines)
        return
    names = list(CATALOGUE if "all" in options.names else dict.fromkeys(options.names))
    for file in ("network", "ratings"):
        if getattr(options, file) and any(file not in CATALOGUE[name].files for name in names):
            raise ValueError(f"--{file} goes only with {_taking(file)}")
    folder = options.gallery.parent if options.gallery else options.figures
    if not folder.is_dir():
        raise ValueError(f"there is no folder {folder}")

    from graphbandits.cli.gallery import write_gallery
    from graphbandits.report.figures import save_figure
    from graphbandits.reproductions import words
    from graphbandits.reproductions.words import figure_of

    job, findings, reports = _job(options, names), {}, []
    for place, name in enumerate(names, 1):
        remark(f"Running {name} ({place} of {len(names)})")
        began = time.process_time()
        findings[name] = finding = reproduce(name, job)
        seconds, figure = time.process_time() - began, None
        if not options.gallery:
            figure = folder / f"graphbandits-{name}.{options.figure_format}"
            save_figure(figure_of(finding), figure)
        made = {"seed": job.seed, "cpu_seconds": seconds, "figure": figure and str(figure)}
        reports.append(words.as_data(name, finding, job.quick) | made)
        if not options.json:
            drawn = f" The figure is in {figure}." * bool(figure)
            text = words.as_text(name, finding, job.quick)
            say(f"{text}\n\nIt took {seconds:.0f} s of CPU.{drawn}\n")
    if options.gallery:
        write_gallery(options.gallery, findings, job)
        remark(f"The page is in {options.gallery}.")
    if options.json:
        say(json.dumps(reports, indent=2))
    elif len(names) > 1:
        say("\n".join(f"{name:22}{finding.verdict}" for name, finding in findings.items()))


def _job(options: argparse.Namespace, names: list[str]) -> Any:
    from graphbandits.files.ratings import read_ratings
    from graphbandits.graphs.graph import ANY_WEIGHTS
    from graphbandits.graphs.reading import read_graph
    from graphbandits.replay.networks import model_ratings
    from graphbandits.reproductions.job import ReproductionJob
    from graphbandits.reproductions.networks import require_similarity

    job = ReproductionJob(options.quick, options.seed, options.workers)
    is_similarity = any("ratings" in CATALOGUE[name].files for name in names)
    if options.network:
        keys = ("directed", "format", "header", "columns", "exact_labels")
        reading = {key: getattr(options, key) for key in keys}
        weights = ANY_WEIGHTS if is_similarity else "ignore"
        try:
            network = read_graph(options.network, self_loops=False, weights=weights, **reading)
        except UnclearError as error:
            raise ValueError(error.worded(_FLAGS)) from None
        job = job.on(network)
    if options.ratings:
        columns = (options.user, options.item, options.rating)
        log = read_ratings(options.ratings, *columns, options.decimal, options.sheet)
        modelled = model_ratings(log, seed=job.seed)
        remark("\n".join(modelled.remarks))
        job = job.on(modelled.similarity, modelled.ratings)
    if job.network is not None and is_similarity:
        require_similarity(job.network)
    return job
