"""Every command, with each option made wrong in turn and with wrong files."""

import argparse
import contextlib
import io
import shlex
import zlib
from pathlib import Path
from unittest import mock

from capped import starting
from helpers import EFFORT
from sample_files import write_samples

from graphbandits.cli.main import main

_SHOP, _FEW = "shop.csv --column sold", "--runs 1 --learners Uniform"
_TERMS = {
    "stock": "--price 5 --cost 3 --levels 0:5",
    "bid": "--value 5 --bids 0:5",
    "reserve": "--reserves 0:5",
    "price": "--prices 1:5",
    "timeout": "--penalty 5 --limits 1:5",
    "approve": "--gain 1 --loss 2",
    "dose": "--doses 1,4 --bands 3",
}
_COLUMNS = {"reserve": f"{_SHOP} --second sold", "approve": "shop.csv --column open"}
RIGHT = {
    **{f"replay {n}": f"{_COLUMNS.get(n, _SHOP)} {terms} {_FEW}" for n, terms in _TERMS.items()},
    **{f"agent new new.db {n}": f"{terms} --date date" for n, terms in _TERMS.items()},
    "demo": f"{_FEW} --levels 0:5",
    "replay recommend": "ratings.csv --min-ratings 1 --rounds 3 --runs 1 --rank 2",
    "replay influence": "edges.txt --directed --p 0.5 --rounds 5 --runs 1",
    "replay route": "net.tntp --source 1 --sink 3 --rounds 5 --runs 1",
    "agent choose": "shop.db shop.csv",
    "agent update": "shop.db date=2024-01-10 sold=0",
    "agent backup": "shop.db copy.db",
    "agent restore": "restored.db shop.db",
    "agent show": "shop.db",
    "agent evaluate": "shop.db",
    "graph": "edges.txt --directed --self-loops",
    "run": "arms.toml",
    "reproduce": "--json",
}
WORDS = ["", " ", "0", "-1", "0.5", "nan", "inf", "1e308", "1e-320", "9" * 30, "9" * 400, "1,5"]
WORDS += ["x", "\udcff", "a=b", "=", ",", "0:1e999999", "1,nan", "1,1", "date", "store", "sold"]
WORDS += ["Fixed", "Learner", "SpectralUCB", "folder.png", "folder.html", "folder.csv", "x" * 300]
FILES = ["missing.csv", "folder.csv", "empty.csv", "noise.csv", "noise.csv.gz", "shop.xlsx"]
FILES += ["shop.csv", "edges.csv", "graph.graphml", "net.tntp", "arms.toml", "shop.db"]
FILES += ["", "\udcff"]
NOT_TRIED = ("--cluster", "--help")  # No test may dial an address that it made up.


def parsers():
    """Each command's words, and its parser."""
    with mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True) as parse:
        parse.side_effect = SystemExit
        with contextlib.suppress(SystemExit):
            main([])
    waiting = [("", parse.call_args.args[0])]
    for words, parser in waiting:
        inner = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
        store = " new.db" if words == "agent new" else ""
        waiting += [(f"{words}{store} {n}".strip(), p) for a in inner for n, p in a.choices.items()]
        if not inner:
            yield words, parser


def _wrong_lines(right, parser):
    for action in parser._actions:
        if not action.option_strings:
            yield from ([name, *right[1:]] for name in FILES)
            yield from ([right[0], word] for word in WORDS)
        elif set(action.option_strings) & set(NOT_TRIED):
            continue
        elif action.nargs == 0:
            yield from ([*right, flag] for flag in action.option_strings)
        else:
            values = action.choices or (FILES if action.type is Path else WORDS)
            yield from ([*right, f"{action.option_strings[0]}={value}"] for value in values)


def _run(arguments):
    """Its status, and what it said on standard error."""
    Path("new.db").unlink(missing_ok=True)
    said = io.StringIO()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(said):
        try:
            return main(arguments), said.getvalue()
        except SystemExit as stop:
            return stop.code, said.getvalue()


def faults():
    one_in = max(40 // EFFORT, 1)
    write_samples()
    for suffix in ("csv", "png", "html"):
        Path(f"folder.{suffix}").mkdir()
    Path("empty.csv").touch()
    for name in ("noise.csv", "noise.csv.gz"):
        Path(name).write_bytes(bytes(range(256)))
    _run(shlex.split(f"agent new shop.db stock {_TERMS['stock']} --date date"))
    for words, parser in parsers():
        command, right = words.split(), RIGHT[words].split()
        starting(words)
        status, said = _run(command + right)
        assert status == 0, said
        for line in _wrong_lines(right, parser):
            label = shlex.join(command + line)
            if zlib.crc32(ascii(label).encode()) % (one_in * (10 if words == "demo" else 1)):
                continue
            starting(label)
            try:
                status, said = _run(command + line)
                assert status == 0 or (status == 2 and "error: " in said), said
                assert "out of memory" not in said
            except Exception as error:
                yield label[:200], error
