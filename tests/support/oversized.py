"""Input past each limit in docs/architecture.md, which must be refused with little memory."""

import gzip
import json
import struct
import zipfile
from argparse import ArgumentTypeError
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse
from capped import starting
from sample_files import rezipped, write_samples

import graphbandits as gb
from graphbandits import envs, graphs, problems
from graphbandits.cli.problem_options import amounts
from graphbandits.files.tables import read_table

GRAPH = graphs.bandit(2)
ENV, STOCK = envs.Bernoulli([0, 1], GRAPH), problems.Stock([1, 2], 5, 3)
VAST = np.broadcast_to(0.5, (10**7, 10**7))
MEBIBYTE = b"1" * 2**20


def _file(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def _graph(text):
    return gb.read_graph(_file("graph.txt", text), directed=True, self_loops=True)


def _table(content, name="table"):
    return read_table(_file(name, content), ["sold"])


def _edited(sample, *replacements):
    def change(_, part):
        for old, new in replacements:
            part = part.replace(old, new, 1)
        return part

    return _table(rezipped(Path(sample).read_bytes(), change))


def _zip_bomb():
    with (
        zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(1025):
            part.write(MEBIBYTE)
    return read_table("bomb.xlsx", ["sold"])


def _far_cell_in_xls():
    """A NUMBER record has a row and a column after its kind and its length, and so has an RK."""
    content = Path("shop.xls").read_bytes()
    start = content.index(struct.pack("<HHH", 0x27E, 10, 12)) + 4
    return _table(content[:start] + b"\xff" * 4 + content[start + 4 :])


def _repeated_text_in_parquet():
    cells = pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), [MEBIBYTE.decode()])
    pq.write_table(pa.table({"sold": cells}), "bomb.parquet", compression="zstd")
    return read_table("bomb.parquet", ["sold"])


def _results_that_claim(runs):
    gb.compare(gb.Exp3(), ENV, 5, runs=1).save("results.parquet")
    table = pq.read_table("results.parquet")
    header = json.loads(table.schema.metadata[b"graphbandits"])
    header["config"]["runs"] = runs
    table = table.replace_schema_metadata({"graphbandits": json.dumps(header)})
    pq.write_table(table, "results.parquet")
    return gb.Results.load("results.parquet")


_FAR = (b'<c r="D13"', b'<c r="XFD1048576"')
_ROW, _CELL = b"<table:table-row", b"<table:table-cell"
TOO_LARGE = {
    "arms": lambda: graphs.bandit(50_000_001),
    "arms of a grid": lambda: graphs.grid(10**5, 10**5),
    "arms in cliques": lambda: graphs.cliques([10**7] * 9),
    "arms of a sparse matrix": lambda: gb.Graph(scipy.sparse.coo_array((10**12, 10**12))),
    "a dense matrix": lambda: gb.Graph(VAST),
    "random edges": lambda: graphs.erdos_renyi(10**6, 0.5),
    "attached edges": lambda: graphs.barabasi_albert(10**6, 10**4),
    "edges of a complement": lambda: graphs.bandit(10**5).complement(),
    "edges of a family as a matrix": lambda: graphs.full(10**5).to_matrix(),
    "edges drawn each round": lambda: gb.compare(
        gb.Exp3(), envs.RandomWalk(graphs.changing_erdos_renyi(10**6, 0.5)), 5
    ),
    "roads": lambda: graphs.street_grid(10**5, 10**5),
    "arms to draw": lambda: graphs.bandit(10**5).draw(),
    "a table of losses": lambda: envs.Table(VAST, GRAPH),
    "a number": lambda: envs.Table([[0, 1e101]], GRAPH),
    "rounds": lambda: gb.compare(gb.Exp3(), ENV, 10**12 + 1),
    "runs": lambda: gb.compare(gb.Exp3(), ENV, 1000, runs=10**6),
    "a delay": lambda: gb.compare(gb.Exp3(), ENV, 10**11, delay=10**10),
    "a trace": lambda: gb.trace(gb.Exp3(), ENV, 10**11, rounds=10**11),
    "an experiment": lambda: gb.Experiment(gb.Exp3(), ENV, sweep={"horizon": range(1, 10**10)}),
    "actions": lambda: problems.Stock(range(10**6 + 1), 5, 3),
    "a problem's pairs": lambda: problems.Custom(range(10**4), min, min, range(10**4)),
    "features": lambda: gb.Agent(GRAPH, features=10_001),
    "features on a graph": lambda: gb.Agent(GRAPH, features=10_000),
    "features of a problem": lambda: gb.Agent(STOCK, features=10_000),
    "covariances": lambda: gb.Agent(graphs.bandit(10**5), gb.LinUCB(), features=400),
    "a batch": lambda: gb.Agent(GRAPH, gb.Exp3()).choose_many(10**8),
    "a key": lambda: gb.Agent(GRAPH, gb.Exp3()).choose(key="k" * 2001),
    "a game": lambda: gb.classify_game(np.zeros((65, 2)), np.zeros((65, 2))),
    "typed amounts": lambda: amounts("0:1e20"),
    "DIMACS arms": lambda: _graph("p edge 99999999999999999999999 1\ne 1 2\n"),
    "DIMACS edges": lambda: _graph("p edge 5 9000000000\ne 1 2\n"),
    "a sparse Matrix Market": lambda: _graph(
        "%%MatrixMarket matrix coordinate real general\n2000000000 2000000000 1\n1 2 1\n"
    ),
    "a dense Matrix Market": lambda: _graph(
        "%%MatrixMarket matrix array real general\n100000 100000\n1\n"
    ),
    "nested entities in GraphML": lambda: _graph(
        '<?xml version="1.0"?><!DOCTYPE graphml [<!ENTITY e0 "ha">'
        + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
        + ']><graphml><graph edgedefault="directed"><node id="&e12;"/></graph></graphml>'
    ),
    "columns": lambda: _table("sold," + ",".join(f"c{n}" for n in range(20_001)) + "\n1\n"),
    "short rows under a wide header": lambda: _table(
        "sold," + ",".join(f"c{n}" for n in range(19_000)) + "\n1" * 10**6
    ),
    "a gzip bomb": lambda: _table(gzip.compress(MEBIBYTE) * 8000, "table.csv.gz"),
    "a zip bomb": _zip_bomb,
    "a far cell that is declared": lambda: _edited("shop.xlsx", _FAR, (b":D13", b":XFD1048576")),
    "a far cell that is not": lambda: _edited(
        "shop.xlsx", _FAR, (b'<dimension ref="A1:D13"', b"<x")
    ),
    "a far cell in .xls": _far_cell_in_xls,
    "repeats in .ods": lambda: _edited(
        "shop.ods",
        (_ROW + b">", _ROW + b' table:number-rows-repeated="1000000">'),
        (_CELL, _CELL + b' table:number-columns-repeated="16000"'),
    ),
    "repeated text in Parquet": _repeated_text_in_parquet,
    "runs in a results file": lambda: _results_that_claim(10**12),
}


def faults():
    write_samples()
    for name, call in TOO_LARGE.items():
        starting(name)
        try:
            yield name, f"it gave {call()!r}"
        except (ValueError, ArgumentTypeError) as error:
            if not any(
                words in str(error)
                for words in (
                    "limit",
                    "at most",
                    "up to",
                    "1 to",
                    "one part to",
                    "damaged",
                    "workbook",
                )
            ):
                yield name, error
        except Exception as error:
            yield name, error
