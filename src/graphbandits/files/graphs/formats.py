"""Telling which format a graph file has, and reading DIMACS and Matrix Market."""

import io
import os
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbandits.core.arrays import Indices
from graphbandits.core.validation import listed, one_of, true_or_false
from graphbandits.files.graphs import adjacency, edge_list, graphml
from graphbandits.files.graphs.cells import TokenizedLines, separator_of, split_cells
from graphbandits.files.graphs.edge_list import Columns
from graphbandits.files.graphs.listing import Listing, require_sane_size
from graphbandits.files.text import line_at, text_of
from graphbandits.files.tokenizer import SPACES

_PROBLEM = re.compile(r"^[ \t]*p[ \t]+[a-z]+[ \t]+(\d{1,99})[ \t]+(\d{1,99})[ \t]*$", re.M | re.I)


def read_dimacs(text: str) -> Listing:
    problem = _PROBLEM.search(text)
    if problem is None:
        start = re.search(r"^[ \t]*[pP]\b", text, re.M)
        where = f"line {line_at(text, start.start())} is not" if start else "it has no line"
        raise ValueError(f"{where} like `p edge 5 4`, with the numbers of arms and edges")
    line, arms, declared = line_at(text, problem.start()), int(problem[1]), int(problem[2])
    require_sane_size(line, arms, declared)
    rows = split_cells(text, SPACES, comment="[cC#%]")
    rows = rows[rows.lines != line]
    two_way, one_way, about_arm = (
        np.isin(rows.column(0), [rows.code_of(kind), rows.code_of(kind.upper())]) for kind in "ean"
    )
    is_edge = one_way if one_way.sum() > two_way.sum() else two_way
    width = 4 if 2 * (rows.filled[is_edge] == 4).sum() > is_edge.sum() else 3
    for row in np.flatnonzero(~about_arm & ~(is_edge & (rows.filled == width)))[:1]:
        like = f"{'e' if is_edge is two_way else 'a'} 1 2{' 0.5' * (width == 4)}"
        raise ValueError(f"line {rows.lines[row]} is not like `{like}`: {listed(rows.row(row))}")
    rows = rows[is_edge]
    played, revealed = (_positions(rows, place, arms) for place in (1, 2))
    # Published files differ on whether an edge that is listed both ways counts twice.
    if len(rows) != declared and not (
        is_edge is two_way and _twice_over(played, revealed, declared)
    ):
        raise ValueError(f"line {line} declares {declared:,} edges, but the file has {len(rows):,}")
    weights = rows.weights(rows.column(3), rows.lines, "weight") if width == 4 else None
    remarks = ("The `n` lines were not read.",) if about_arm.any() else ()
    directed = is_edge is one_way
    return Listing(
        range(1, arms + 1), played, revealed, weights, rows.lines, directed, remarks=remarks
    )


def _twice_over(played: Indices, revealed: Indices, declared: int) -> bool:
    pairs = np.minimum(played, revealed).astype(np.int64) << 32 | np.maximum(played, revealed)
    return len(np.unique(pairs)) == declared


def _positions(rows: TokenizedLines, column: int, arms: int) -> Indices:
    distinct, places = rows.distinct(rows.column(column))
    texts = rows.spelled(distinct)
    numbers = [int(text) if text.isdecimal() and len(text) < 10 else 0 for text in texts]
    for place, number in enumerate(numbers):
        if not 1 <= number <= arms:
            raise ValueError(
                f"line {rows.lines[np.argmax(places == place)]} has {texts[place][:40]!r}, "
                f"but the arms are numbered 1 to {arms:,}"
            )
    return np.array(numbers, np.int32)[places] - 1


_BANNER = re.compile(r"\s*%%?MatrixMarket", re.I)
_HEAD = re.compile(r"\s*%%?MatrixMarket[ \t]+matrix[ \t]+(\w+)[ \t]+(\w+)[ \t]+([\w-]+)", re.I)
_FIRST_DATA = re.compile(r"^[ \t]*[^%\s].*", re.M)
_WHOLE = r"\+?\d{1,18}"
_REAL = r"\+?(?:\d+\.?\d*|\.\d+)(?:[eE](?:\+?0?\d{1,2}|-\d{1,3}))?"
_VALUES = {"pattern": "", "integer": _WHOLE, "real": _REAL}


def read_matrix_market(text: str) -> Listing:
    from scipy.io import mmread
    from scipy.sparse import coo_array

    head, sizes = _HEAD.match(text), _FIRST_DATA.search(text)
    if head is None or sizes is None:
        raise ValueError(
            "line 1 must be like `%%MatrixMarket matrix coordinate real general`, above the sizes"
        )
    layout, field, symmetry = (word.lower() for word in head.groups())
    for word, known in (
        (layout, ("coordinate", "array")),
        (field, _VALUES),
        (symmetry, ("general", "symmetric")),
    ):
        if word not in known:
            raise ValueError(f"line 1 has {word!r}, where a graph has {' or '.join(known)}")
    line, sparse = line_at(text, sizes.start()), layout == "coordinate"
    arms, declared = _sizes(sizes[0], line, sparse, symmetry == "symmetric")
    cells = [_WHOLE, _WHOLE] * sparse + [_VALUES[field]] * (field != "pattern")
    _require_entries(text[sizes.end() :], line, cells, declared)
    banner = f"%%MatrixMarket matrix {layout} {field} {symmetry}" + "\n" * (line - 1)
    content = banner + text[sizes.start() :].replace("+", "") + "\n"
    try:
        matrix = coo_array(mmread(io.BytesIO(content.encode()), spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise ValueError(str(error).replace("Line", "line", 1)) from None
    played, revealed = (np.asarray(places, np.int32) for places in matrix.coords)
    weights = None if field == "pattern" else matrix.data.astype(np.float64)
    return Listing(range(arms), played, revealed, weights, directed=True, is_matrix=True)


def _sizes(text: str, line: int, sparse: bool, symmetric: bool) -> tuple[int, int]:
    """The numbers of arms and of entries."""
    sizes = text.split()
    if len(sizes) != 2 + sparse or not all(size.isdecimal() and len(size) < 100 for size in sizes):
        wanted = "rows, columns and entries" if sparse else "rows and columns"
        raise ValueError(f"line {line} must have the numbers of {wanted}, not {text[:60]!r}")
    rows, columns, *entries = map(int, sizes)
    count = entries[0] if sparse else rows * (rows + 1) // 2 if symmetric else rows * columns
    require_sane_size(line, max(rows, columns), count)
    if rows != columns:
        raise ValueError(f"line {line} declares {rows:,}×{columns:,}, but it must be square")
    return rows, count


def _require_entries(body: str, line: int, cells: list[str], declared: int) -> None:
    """SciPy makes room for the declared count, and reads a number only as far as it makes sense."""
    entry = "[ \t]+".join(cells)
    row = rf"[ \t]*(?:{entry})?[ \t]*"
    # Arrow's engine passes a sound file ten times as fast. Python's can say where a fault lies.
    is_sound = pc.match_substring_regex(pa.scalar(body), rf"^(?:{row}\n)*{row}$").as_py()
    if not is_sound and (stray := re.search(rf"^(?!{row}$).+", body, re.M | re.A)):
        raise ValueError(
            f"line {line - 1 + line_at(body, stray.start())} has {stray[0][:60]!r}, where the "
            f"header calls for {len(cells)} numbers of its kind, none negative"
        )
    if declared > body.count("\n"):
        raise ValueError(f"line {line} declares {declared:,} entries, but the file has fewer")


FORMATS = {
    "edges": "an edge list",
    "table": "an adjacency table",
    "dimacs": "DIMACS",
    "mtx": "Matrix Market",
    "graphml": "GraphML",
}
_SUFFIXES = {
    ".clq": "dimacs",
    ".col": "dimacs",
    ".dimacs": "dimacs",
    ".mtx": "mtx",
    ".graphml": "graphml",
}
_SPREADSHEET_ERROR = re.compile(r"^#(DIV/0!|N/A|REF!|VALUE!|NAME\?|NUM!)", re.M)
_LATE_COMMENT = re.compile(r"^([ \t]*\S+[ \t]+\S.*?)[ \t]#.*", re.M)
_OTHER_FORMATS = re.compile(
    r"\s*(?:(?P<JSON>[\[{]\s*[{\"])|(?P<Python>\[\s*[\[(\d])|(?P<Pajek>\*(?:vertices|network))"
    r"|(?P<GML>(?:creator.*\s+(?:version.*\s+)?)?graph\s*\[)"
    r"|(?P<DOT>(?:strict )?(?:di)?graph\b[^,;\n]*\{))",
    re.I,
)


def read_listing(
    path: str | os.PathLike[str],
    format: str | None = None,
    header: bool | None = None,
    columns: Columns | None = None,
    exact_labels: bool = False,
) -> Listing:
    """The first remark names the format."""
    if format is not None:
        one_of("format", format, FORMATS)
    header = None if header is None else true_or_false("header", header)
    exact_labels = true_or_false("exact_labels", exact_labels)
    text = text_of(Path(path))
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    format = format or ("edges" if columns is not None else _stated_format(Path(path), text))
    if format == "dimacs":
        listing = read_dimacs(text)
    elif format == "mtx":
        listing = read_matrix_market(text)
    elif format == "graphml":
        listing = graphml.read_graphml(text, exact_labels)
    else:
        format, listing = _read_rows(text, format, header, columns, exact_labels)
    return listing._replace(remarks=(f"The file is {FORMATS[format]}.", *listing.remarks))


def _stated_format(path: Path, text: str) -> str | None:
    head = text[:100_000]
    if _BANNER.match(head):
        return "mtx"
    if re.match(r"\s*<(\?xml|graphml|!--)", head):
        return "graphml"
    if _PROBLEM.search(head) or re.search(r"^p (edge|col|sp) .*\s+[ea] \d", head, re.M):
        return "dimacs"
    if other := _OTHER_FORMATS.match(head):
        raise ValueError(f"it looks like {other.lastgroup}; save it as GraphML or an edge list")
    return _SUFFIXES.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _read_rows(
    text: str, format: str | None, header: bool | None, columns: Columns | None, exact_labels: bool
) -> tuple[str, Listing]:
    comment = "[#%]"
    if "#" in text:
        if error := _SPREADSHEET_ERROR.search(text):  # It would pass for a comment.
            raise ValueError(f"line {line_at(text, error.start())} has the error {error[0]}")
        if separator_of(_LATE_COMMENT.sub(r"\1", text[:1_000_000]), comment) == SPACES:
            text = _LATE_COMMENT.sub(r"\1", text) if re.search(r"[ \t]#", text) else text
        if re.search(r"^(?![#%]\s).*[,;|\t ]#\w", text[:100_000], re.M):
            comment = r"%|#(?:\W|$)"  # Arms are named like #this.
    text, attributes = edge_list.with_attributes_as_weights(text)
    cells = split_cells(text, separator_of(text, comment), comment)
    if not len(cells):
        raise ValueError("it has no edges")
    if format == "table" or (format is None and adjacency.is_table(cells)):
        return "table", adjacency.read_table(cells, bool(header), exact_labels)
    listing = edge_list.read_edge_list(cells, header, columns, exact_labels)
    if skipped := int(np.sum(np.diff(cells.lines) - 1)):
        remark = f"Blank lines and comments between the rows were skipped: {skipped:,}."
        listing = listing._replace(remarks=(*listing.remarks, remark))
    return "edges", listing._replace(unread=(*listing.unread, *attributes))
