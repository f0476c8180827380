"""An edge list: any titles and header, then the arm played, the arm revealed and a weight."""

import re
from collections.abc import Sequence, Sized
from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.text import UnclearError
from graphbandits.core.validation import listed, whole_number
from graphbandits.files.graphs.cells import TokenizedLines
from graphbandits.files.graphs.labels import labels_of, refuse_slips
from graphbandits.files.graphs.listing import Listing
from graphbandits.files.numbers import is_number
from graphbandits.files.text import folded

MOST_ROWS_ABOVE = 20
_NODE = r"( ?(node|vertex|arm|id|name|action|user|item|level|account|person))*"
_ROLES = (
    re.compile(rf"(source|src|from|played|origin|sender){_NODE}|(node|vertex|arm|id) ?[1a]"),
    re.compile(
        rf"(target|dst|dest|destination|to|reveal(s|ed)|recipient|receiver){_NODE}"
        r"|(node|vertex|arm|id) ?[2b]"
    ),
    re.compile(r"(edge )?weight|w|value|p|prob(ability)?|signal|precision|strength"),
)
_LETTER_PAIRS = (["u", "v"], ["i", "j"], ["x", "y"])
_INDEX_NAMES = ("", "id", "index", "no", "row")

Columns = Sequence[str | int]


class Heading(NamedTuple):
    """The titles and the header above the first edge."""

    rows: int
    """How many rows come before the first edge."""
    names: list[str]
    ambiguity: UnclearError | None = None


def find_heading(cells: TokenizedLines, header: bool | None, columns: Columns | None) -> Heading:
    """An ambiguity comes with the likelier reading."""
    if columns is not None and (
        isinstance(columns, str) or not isinstance(columns, Sized) or len(columns) not in (2, 3)
    ):
        raise ValueError(f"columns must list two or three names or numbers, not {columns!r}")
    top = [cells.row(place) for place in range(min(len(cells), 2 * MOST_ROWS_ABOVE))]
    wanted = {folded(name) for name in columns or () if isinstance(name, str)}
    if header is not False:
        for place, row in enumerate(top[:MOST_ROWS_ABOVE]):
            names_all = wanted and wanted <= set(map(folded, row))
            if (names_all or names_both_ends(row)) and (header or not _recurs(cells, place)):
                return Heading(place + 1, row)
    titles = _count_titles(cells, top)
    if header is not None or titles >= len(top) - 1:
        return Heading(titles + 1, top[titles]) if header else Heading(titles, [])
    first, later = top[titles], top[titles + 1 :]
    unnamed = [cell for cell in first if cell] in (["0", "1"], ["0", "1", "2"])  # By pandas.
    if unnamed and (first[0] == "" or all(_is_wordy(row[:2]) for row in later)):
        return Heading(titles + 1, first)
    if _is_wordy(first) and not _recurs(cells, titles):
        has_numbers = 2 * sum(not _is_wordy(row) for row in later) > len(later)
        if has_numbers or first[0] == "" or list(map(folded, first)) in _LETTER_PAIRS:
            return Heading(titles + 1, first)
        if any(len(cell) > 1 for row in top[titles:] for cell in row[:2]):
            return _ambiguous(cells, titles, "a header")
    if _may_be_counts(cells[titles:]):
        return _ambiguous(cells, titles, "the numbers of arms and edges")
    return Heading(titles, [])


def names_both_ends(row: list[str]) -> bool:
    return all(len(_places_of(role, row)) == 1 for role in _ROLES[:2])


def is_weight(name: str) -> bool:
    return _ROLES[2].fullmatch(folded(name)) is not None


def column_places(names: list[str], width: int, columns: Columns | None) -> list[int]:
    """Of the played arm, the revealed arm and, if there is one, the weight."""
    if columns is not None:
        places = [_place_of(column, names, width) for column in columns]
        if len(set(places)) < len(places):
            raise ValueError(f"columns names one column twice: {listed(columns)}")
        return places
    others = list(range(len(names) > 2 and folded(names[0]) in _INDEX_NAMES, width))
    ends = others[:2]
    if names_both_ends(names):
        ends = [_places_of(role, names)[0] for role in _ROLES[:2]]
        if len(weight := _places_of(_ROLES[2], names)) == 1:
            return ends + weight
    elif "weight" in [folded(names[place]) for place in ends if place < len(names)]:
        raise UnclearError(f"the header {listed(names)} does not start with two arms", "columns")
    others = [place for place in others if place not in ends]
    if len(others) > 1 and not names_both_ends(names):
        raise UnclearError(f"it has {width} columns, and an edge needs two or three", "columns")
    return ends + others


def _place_of(column: str | int, names: list[str], width: int) -> int:
    if not isinstance(column, str):
        return whole_number("a column's number", column, 1, width) - 1
    places = [place for place, name in enumerate(names) if folded(name) == folded(column)]
    if len(places) != 1:
        has = f"the columns are {listed(names, 60)}" if names else "there is no header"
        raise ValueError(f"{len(places) or 'no'} columns are named {column!r}; {has}")
    return places[0]


def _places_of(role: re.Pattern[str], names: list[str]) -> list[int]:
    return [place for place, name in enumerate(names) if role.fullmatch(folded(name))]


def _is_wordy(row: list[str]) -> bool:
    return not any(map(is_number, row))


def _count_titles(cells: TokenizedLines, top: list[list[str]]) -> int:
    """Rows of words that are not as wide as the edges, or that come before a header of words."""
    later = top[len(top) // 2 :]
    widths = {len(row) for row in later}
    numeric = all(is_number(cell) for row in later for cell in row[:2])
    titles = 0
    while titles < len(top) - 1 and not is_number(top[titles][0]):
        row, below = top[titles], top[titles + 1]
        is_odd = len(row) not in widths and (numeric or not 2 <= len(row) <= 3)
        if not (is_odd or (numeric and _is_wordy(below) and not _recurs(cells, titles))):
            break
        if len(row) == 1 and row[0].isalnum() and not numeric:
            raise ValueError(
                f"line {cells.lines[titles]} has only {row[0]!r}; put # before a title, and give "
                "an arm with no other edge a self-loop, or an edge of weight 0"
            )
        titles += 1
    return titles


def _recurs(cells: TokenizedLines, place: int) -> bool:
    """Whether one of a row's first two cells is also an arm of some different row."""
    first, second = cells.column(0), cells.column(1)
    own = [code for code in (first[place], second[place]) if code]
    differs = (first != first[place]) | (second != second[place])
    holds = np.isin(first[place:], own) | np.isin(second[place:], own)
    return bool((differs[place:] & holds).any())


def _may_be_counts(cells: TokenizedLines) -> bool:
    first = cells.row(0)
    if len(first) != 2 or not all(cell.isdecimal() for cell in first) or len(cells) < 2:
        return False
    arms, edges = map(int, first)
    if edges != len(cells) - 1:
        return False
    return arms >= len(np.union1d(cells[1:].column(0), cells[1:].column(1)))


def _ambiguous(cells: TokenizedLines, place: int, what: str) -> Heading:
    row = cells.row(place)
    cause = f"line {cells.lines[place]} ({listed(row)}) may be an edge or {what}"
    return Heading(place + 1, row, UnclearError(cause, "header"))


_ATTRIBUTES = re.compile(r"\{(?:'.*)?\}[ \t]*$", re.M)
_ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\()?([^,})]*)")


def with_attributes_as_weights(text: str) -> tuple[str, list[str]]:
    """networkx ends each edge with a dictionary, such as {'weight': 0.5}. Its other keys follow."""
    others: dict[str, str] = {}

    def weight(attributes: re.Match[str]) -> str:
        found = dict(_ATTRIBUTE.findall(attributes[0]))
        value: str = found.pop("weight", "1")
        others.update(found)
        return value

    return _ATTRIBUTES.sub(weight, text) if "{" in text else text, list(others)


def read_edge_list(
    cells: TokenizedLines, header: bool | None, columns: Columns | None, exact_labels: bool
) -> Listing:
    if cells.filled.max() < 2:
        raise ValueError(
            f"line {cells.lines[0]} does not name two arms; put a comma, tab or space between them"
        )
    above, names, ambiguity = find_heading(cells, header, columns)
    remarks = []
    if above:
        last = f"line {cells.lines[above - 1]} ({listed(cells.row(above - 1), 4)})"
        what = "The header is" if names else "Titles were skipped, down to"
        remarks.append(f"{what} {last}.")
    rows = _without_repeats_of(cells[above - 1 :]) if names else cells[above:]
    if not len(rows):
        raise ValueError("it has no edges")
    if len(names) + 1 == rows.filled.min() > 2 and _counts_rows(rows):
        rows = rows.without_first_column()  # R numbers the rows, and gives that column no name.
    width = max(
        len(names),
        int(np.bincount(rows.filled).argmax()),
        3 if rows.filled.max() == 3 and not names else 2,
    )
    places = column_places(names, width, columns)
    for place in np.flatnonzero(rows.filled > width)[:1]:
        raise ValueError(
            f"line {rows.lines[place]} has {rows.filled[place]} cells where {width} are expected: "
            + listed(rows.row(place))
        )
    if columns is None and len(places) > 2 and not any(map(is_weight, names[places[2] :][:1])):
        places = _without_wordy_columns(rows, places, named=bool(names))
    unread = tuple(name for place, name in enumerate(names) if name and place not in places)
    if max(places[:2]) < len(names):
        remarks.append(f"Each edge goes from column {names[places[0]]!r} to {names[places[1]]!r}.")
    ends = np.column_stack([rows.column(place) for place in places[:2]]).ravel()
    for place in np.flatnonzero(ends == 0)[:1] // 2:
        raise ValueError(
            f"line {rows.lines[place]} does not name two arms: {listed(rows.row(place))}"
        )
    weights = _weights(rows, places[2], names) if len(places) > 2 else None
    distinct, ends = rows.distinct(ends)
    texts = rows.texts.take(distinct)
    if not exact_labels:
        refuse_slips(texts, ends, rows.lines)
    arms, positions = labels_of(texts, exact_labels, sort=True)
    played, revealed = positions[ends[::2]], positions[ends[1::2]]
    return Listing(
        arms,
        played,
        revealed,
        weights,
        rows.lines,
        remarks=tuple(remarks),
        unread=unread,
        end_names=tuple(names[place] for place in places[:2] if place < len(names)),
        weight_name=names[places[2]] if len(places) > 2 and places[2] < len(names) else "",
        ambiguity=ambiguity,
    )


def _without_repeats_of(cells: TokenizedLines) -> TokenizedLines:
    """The rows below a header, without that header again, as where exports were joined."""
    first, second = cells.column(0), cells.column(1)
    return cells[(first != first[0]) | (second != second[0])]


def _counts_rows(rows: TokenizedLines) -> bool:
    first = rows[:100].spelled(rows[:100].column(0))
    return first == [str(number + 1) for number in range(len(first))]


def _without_wordy_columns(rows: TokenizedLines, places: list[int], named: bool) -> list[int]:
    sample = rows[:100]
    numeric = [p for p in places[2:] if any(map(is_number, sample.spelled(sample.column(p))))]
    if len(numeric) > 1:
        raise UnclearError("several columns may hold the weights", "columns")
    if not numeric and not named and len(sample) == sample.column(2).astype(np.bool_).sum():
        raise UnclearError(f"line {rows.lines[0]} has a third cell that is not a weight", "columns")
    return places[:2] + numeric if named else places


def _weights(rows: TokenizedLines, place: int, names: list[str]) -> Floats:
    name = names[place] if place < len(names) else "weight"
    codes = rows.column(place)
    for row in np.flatnonzero(codes == 0)[:1]:
        raise ValueError(
            f"line {rows.lines[row]} has no weight, and line {rows.lines[np.argmax(codes > 0)]} has"
        )
    return rows.weights(codes, rows.lines, name)
