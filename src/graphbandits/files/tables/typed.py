"""One row that was typed as NAME=VALUE, read as a file's would be."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from graphbandits.files.tables.column import Column, Grid
from graphbandits.files.tables.table import Table


def typed_row(cells: Mapping[str, str], decimal: str | None, day_first: bool | None) -> Table:
    lines = np.ones(1, np.int64)
    columns = [Column(name, pa.array([text], pa.string()), lines) for name, text in cells.items()]
    grid = Grid(columns or [Column("", pa.array([""]), lines)], decimal=decimal, laid_out=False)
    return Table("the arguments", [], grid, lines - 1, day_first)
