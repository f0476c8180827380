"""Each reader, and each parser of what users type, on randomly damaged input."""

import argparse
import contextlib
import gzip
import random
import re
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from capped import starting
from helpers import EFFORT, loss_table, play
from sample_files import rezipped, write_samples

import graphbandits as gb
from graphbandits.cli import problem_options
from graphbandits.files.ratings import read_item_features, read_ratings
from graphbandits.files.roads import read_road_log
from graphbandits.files.tables import parse_date, read_table

PIECES = [
    *[each.encode() for each in "\n\r\t ,;:.-+|'\"()[]{}<>=#%$~?/\\\0²٣€\ufeff\xa0\u2028"],
    *b"0 1 -1 7 00 0.5 1,5 1e999 1e-999 nan inf null true Total 24:00 2024-02-30 e [] {}".split(),
    *[b"", b"\xff", b"2147483648", b"9" * 19, b"9" * 5000, b"[" * 5000, b'""'],
]
_TOKEN = re.compile(rb'[\d.]+|"\w*"|\w+|.', re.S)


def damaged(content, rng):
    """With a few words, numbers or marks replaced, added, repeated or cut off."""
    for _ in range(rng.choice([1, 1, 2, 4])):
        tokens = _TOKEN.findall(content) or [b""]
        numbers = [place for place, token in enumerate(tokens) if token[:1].isdigit()]
        at = rng.choice(numbers if numbers and rng.random() < 0.4 else range(len(tokens)))
        later, piece = at + rng.randrange(30), rng.choice([*PIECES, *rng.choices(tokens, k=20)])
        start, rest = tokens[:at], tokens[at:]
        edits = [[piece, *rest[1:]]] * 5 + [[piece, *rest]] * 2
        content = b"".join(
            start + rng.choice([*edits, tokens[later:], tokens[at:later] + rest, []])
        )
    return content


def with_bytes_changed(content, rng):
    changed = bytearray(content)
    used = [place for place, byte in enumerate(content) if byte]
    for place in rng.choices(used, k=rng.choice([1, 2, 8])):
        changed[(place + rng.randrange(2)) % len(content)] = rng.choice(
            [0, 255, rng.randrange(256)]
        )
    return bytes(changed[: rng.choice([None] * 9 + [rng.randrange(len(content))])])


def _damage_file(sample, path, rng):
    content, goes_deep = sample.read_bytes(), rng.random() < 0.7
    if sample.suffix == ".db" and goes_deep:
        return _damage_a_cell(sample, path, rng)
    if sample.name == "results.parquet" and goes_deep:
        table = pq.read_table(sample)
        header = {key: damaged(text, rng) for key, text in table.schema.metadata.items()}
        return pq.write_table(table.replace_schema_metadata(header), path)
    if content.startswith(b"PK") and goes_deep:
        parts = ("content.xml", "xl/worksheets/sheet1.xml")
        content = rezipped(content, lambda n, part: damaged(part, rng) if n in parts else part)
    else:
        content = (with_bytes_changed if b"\0" in content else damaged)(content, rng)
    return path.write_bytes(content)


def _damage_a_cell(sample, path, rng):
    shutil.copy(sample, path)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as store:
        store.execute("PRAGMA synchronous=OFF")
        table = rng.choice(["definition", "definition", "events", "events", "snapshots"])
        rows = store.execute(f"SELECT * FROM {table}")
        column = rng.choice(rows.description)[0]
        old = rng.choice(store.execute(f"SELECT {column} FROM {table}").fetchall())[0]
        new = rng.choice([None, -1, 0.5, 2**40, "x", b"x"])
        if isinstance(old, str):
            new = damaged(old.encode(), rng).decode(errors="replace")
        elif old and isinstance(old, bytes):
            new = with_bytes_changed(old, rng)
        with contextlib.suppress(sqlite3.IntegrityError):
            store.execute(f"UPDATE {table} SET {column} = ? WHERE {column} IS ?", (new, old))


def _table(path):
    table = read_table(path, ["sold"])
    for read in (table.dates, table.labels, table.flags, table.feature, table.numbers):
        for column in ("date", "store", "open", "sold"):
            with contextlib.suppress(ValueError):
                found = read(column)
                assert read != table.numbers or np.isfinite(found).all()


def _graph(path):
    graph = gb.read_graph(path, directed=True, self_loops=True, weights="signal")
    assert len(graph) > 10_000 or 0 < graph.to_matrix().data.min() <= graph.to_matrix().max() <= 1


def _roads(path):
    assert all(0 <= t < np.inf for t in gb.graphs.road_network(path, directed=True).times.values())


def _store(path):
    with gb.Agent.open(path) as agent:
        agent.log(), agent.estimates(), agent.explain()
        if not agent._log.runner.spec.setting.features:  # Damage may leave another right store.
            agent.cancel(agent.choose())


def _results(path):
    results = gb.Results.load(path)
    results.summary(), results.curves(), repr(results)


READERS = {
    _table: "shop.csv till.csv dates.tsv shop.arff shop.csv.gz shop.parquet shop.xlsx shop.ods "
    "shop.xls",
    _graph: "edges.csv edges.txt attributes.txt adjacency.csv matrix.txt graph.col graph.mtx "
    "dense.mtx graph.graphml",
    _roads: "net.tntp map.csv",
    lambda path: read_road_log(path, [(1, 2), (2, 3), (1, 3)]): "times.csv",
    lambda path: read_ratings(path, "user", "item", "rating"): "ratings.csv",
    lambda path: read_item_features(path, "item", ["year", "genres"]): "items.csv",
    gb.Experiment.load: "arms.toml",
    _results: "results.parquet",
    _store: "graph.db stock.db",
}


def _write_our_own_files():
    Path("shop.csv.gz").write_bytes(gzip.compress(Path("shop.csv").read_bytes(), mtime=0))
    graph = gb.graphs.erdos_renyi(3, 0.5, seed=0)
    gb.compare(gb.Exp3(), gb.envs.Bernoulli([0, 0.5, 1], graph), 5, 2).save("results.parquet")
    with gb.Agent(graph, gb.Exp3IX(), seed=0, store="graph.db") as agent:
        play(agent, loss_table(3, 3))
        agent.choose(available=[0, 2], key="last")
    with gb.Agent(gb.problems.Stock(range(4), 5, 3), seed=0, store="stock.db") as agent:
        agent.update(agent.choose(), sold=0)
        agent.add_arms([7])
        agent._log.write(lambda log, _: log._save())
        agent.update(agent.choose(), sold=0)


def _typed_texts():
    table = read_table("shop.csv", ["sold"])
    conditions = ["sold>=2.5", "store!=north", "date<2024-01-15 08:00", "open=yes"]
    yield lambda text: table.where([text]), conditions
    yield parse_date, ["2024-01-15T08:00:00Z", "15/01/2024", "Jan 15, 2024 8:00 PM", "20240115"]
    yield problem_options.amounts, ["10,20.5,50", "0:80", "0.5:8e1:0.25"]
    yield problem_options.number_or_name, ["1.5", "price"]


def faults():
    write_samples()
    _write_our_own_files()
    for read, names in READERS.items():
        for sample in map(Path, names.split()):
            read(sample)
            for seed in range(30 * EFFORT):
                starting(label := f"{sample} with seed {seed}")
                path = Path(f"damaged-{seed}-{sample}")
                _damage_file(sample, path, random.Random(label))
                if error := _fault_in(read, path):
                    yield label, error
                path.unlink()
    for parse, texts in _typed_texts():
        for seed in range(200 * EFFORT):
            rng = random.Random(seed)
            starting(text := damaged(rng.choice(texts).encode(), rng).decode(errors="replace"))
            if error := _fault_in(parse, text):
                yield text[:80], error


def _fault_in(read, source):
    """A file must be read, or else refused by name and not in a library's words."""
    try:
        read(source)
    except (ValueError, argparse.ArgumentTypeError) as error:
        is_named = isinstance(source, str) or source.name in str(error)
        is_foreign = re.search("empty sequence|zero-size|literal for|broadcast", str(error))
        return error if is_foreign or not is_named else None
    except BaseException as error:  # A panic in a library that is written in Rust is no Exception.
        return error
