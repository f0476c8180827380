"""An experiment's results: one Parquet table with a row a run, and its header as JSON.

docs/experiments.md has the format.
"""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from graphbandits.core.arrays import Floats, Ints
from graphbandits.files.results import newer_format, refusing_damage

FORMAT = 1
_KEY = b"graphbandits.sweep"
_KIND = "an experiment's results file"
_CURVES = ["regret_curve", "loss_curve"]
_NUMBERS_IN_A_GROUP = 250_000

Header = dict[str, Any]


def header_text(header: Header) -> str:
    """JSON with a line for each key and each cell."""
    keys = [f"{json.dumps(key)}: {json.dumps(header[key])}" for key in header if key != "cells"]
    cells = ",\n".join(map(json.dumps, header["cells"]))
    return "{\n" + ",\n".join([*keys, f'"cells": [\n{cells}\n]']) + "\n}\n"


def cell_columns(header: Header) -> dict[str, list[Any]]:
    """What tells cells apart. A variable that a cell does not use is None there."""
    cells = header["cells"]
    columns = {"env": [cell["env_name"] for cell in cells]}
    for name, values in header["variables"].items():
        kinds = set(map(type, values))
        as_it_is = kinds <= {int, float} or len(kinds) == 1
        column = [cell["values"].get(name) for cell in cells]
        columns[name] = [each if as_it_is or each is None else str(each) for each in column]
    return {**columns, "learner": [cell["learner"] for cell in cells]}


def write_sweep(file: BinaryIO, header: Header, text: str, totals: Iterable[Floats]) -> None:
    """`totals` go through the cells in order, each with the shape (2, some runs, checkpoints)."""
    labels = pa.table(cell_columns(header))
    whole, curve = pa.int64(), pa.list_(pa.field("element", pa.float64(), False))
    fields = [("cell", whole), *labels.schema, ("seed", whole), ("run", whole)]
    fields += [("regret", pa.float64()), ("loss", pa.float64())]
    fields += [pa.field(name, curve, False) for name in _CURVES]
    schema = pa.schema(fields, {_KEY: text})
    light = schema.names[: -len(_CURVES)]
    options: dict[str, Any] = {"use_dictionary": labels.schema.names, "write_statistics": light}
    options["write_batch_size"] = 2**16
    packing = dict.fromkeys(light, "snappy")  # Curves would shrink little, and slowly.
    with pq.ParquetWriter(
        file, schema, write_page_checksum=True, compression=packing, **options
    ) as writer:
        written = 0
        for group in _grouped(totals):
            widths = np.repeat([each.shape[2] for each in group], [each.shape[1] for each in group])
            ends = np.concatenate([[0], np.cumsum(widths)]).astype(np.int32)
            flat = np.concatenate([each.reshape(2, -1) for each in group], axis=1)
            cell, run = np.divmod(written + np.arange(len(widths)), header["runs"])
            columns = [cell, *labels.take(cell).columns, np.full(len(run), header["seed"]), run]
            columns += [*flat[:, ends[1:] - 1]]
            columns += [pa.ListArray.from_arrays(ends, each, curve) for each in flat]
            writer.write_table(pa.table(columns, schema=schema))
            written += len(widths)


def _grouped(totals: Iterable[Floats]) -> Iterator[list[Floats]]:
    group, size = [], 0
    for each in totals:
        group.append(each)
        if (size := size + each.size) >= _NUMBERS_IN_A_GROUP:
            yield group
            group, size = [], 0
    if group:
        yield group


class SweepFile:
    """It keeps the file open, so it reads the same results after a later run replaces them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.open("rb").close()  # For the usual error where it cannot be opened.
        with refusing_damage(path, _KIND):
            self._parquet = pq.ParquetFile(
                pa.OSFile(str(path)), page_checksum_verification=True, pre_buffer=False
            )
            about = self._parquet.metadata
            self.text: str = about.metadata[_KEY].decode()
            self.header: Header = json.loads(self.text)
            is_known = self.header["format"] <= FORMAT
            if is_known and about.num_rows != len(self.header["cells"]) * self.header["runs"]:
                raise ValueError("its rows do not match its header")
        if not is_known:
            raise newer_format(path, self.header["format"], FORMAT)
        sizes = [about.row_group(group).num_rows for group in range(about.num_row_groups)]
        self._starts: Ints = np.cumsum([0, *sizes])
        self._last_read: tuple[int, Any] = (-1, None)

    def finals(self) -> Floats:
        """Regret and loss at the horizon, in the shape (2, cells, runs)."""
        finals = np.empty((2, self._starts[-1]))
        with refusing_damage(self.path, _KIND):
            for group, (start, end) in enumerate(itertools.pairwise(self._starts)):
                table = self._parquet.read_row_group(group, ["regret", "loss"], use_threads=False)
                finals[:, start:end] = table.columns
        return finals.reshape(2, -1, self.header["runs"])

    def totals(self, cell: int, runs: range) -> Iterator[Floats]:
        """Some runs of a cell, in order, a few at a time."""
        row, end = (cell * self.header["runs"] + run for run in (runs.start, runs.stop))
        while row < end:
            group = int(np.searchsorted(self._starts, row, "right")) - 1
            with refusing_damage(self.path, _KIND):
                rows = self._curves_in(group).slice(row - self._starts[group], end - row)
                flat = np.array([each.combine_chunks().flatten() for each in rows.columns])
                totals = flat.reshape(2, len(rows), self.header["cells"][cell]["checkpoints"])
            yield totals
            row += len(rows)

    def _curves_in(self, group: int) -> Any:
        number, table = self._last_read
        if number != group:
            table = self._parquet.read_row_group(group, _CURVES, use_threads=False)
            self._last_read = group, table
        return table
