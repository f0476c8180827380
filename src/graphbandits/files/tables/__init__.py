"""Tables as people and spreadsheets save them: text, Excel, Parquet and ARFF."""

from graphbandits.files.tables.dates import parse_date
from graphbandits.files.tables.reading import read_table
from graphbandits.files.tables.table import Table, columns_in
from graphbandits.files.tables.writing import write_table

__all__ = ["Table", "columns_in", "parse_date", "read_table", "write_table"]
