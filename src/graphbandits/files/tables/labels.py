"""A column as labels or as yes and no, and labels that stay text in a spreadsheet."""

import re
import unicodedata

import numpy as np
import pyarrow.compute as pc

from graphbandits.core.arrays import Bools, Ints
from graphbandits.core.validation import listed
from graphbandits.files.strings import distinct, joined, matching
from graphbandits.files.tables.column import Column
from graphbandits.files.tables.dates import MONTHS
from graphbandits.files.tables.tidying import SUMMARY

_HARMLESS = re.compile(r"0|[1-9][0-9]{0,10}|[^\W\d_].*", re.S)
_CONVERTED = re.compile(rf"(?:true|false|(?:{'|'.join(MONTHS)})[-./ ]*\d.*)$|sep=", re.I | re.S)
# A spreadsheet set to another separator cuts the cell there, whatever the quotation marks.
_INNER_FORMULA = re.compile(r"([;\t\r\n][ \"]*)('*[-=+@])")
_INNER_GUARD = re.compile(r"([;\t\r\n][ \"]*)'('*[-=+@])")
_SUMMARY = re.compile(SUMMARY, re.ASCII)


def guarded(label: str, header: str | None = None) -> str:
    """With an apostrophe in front if a spreadsheet, or our reader, would take it for more."""
    text = _INNER_FORMULA.sub(r"\1'\2", label)
    if label[-1:].isspace() or label.endswith("'"):
        return f"'{text}'"
    is_special = _CONVERTED.match(label) or (header is not None and _SUMMARY.search(label))
    is_plain = _HARMLESS.fullmatch(label) and not is_special and text == _evened(label) != header
    return label if is_plain else f"'{text}"


def unguarded(text: str, header: str | None = None) -> str:
    """Undoes `guarded` and nothing else, so 's-Hertogenbosch keeps its apostrophe."""
    if not text.startswith("'"):
        return text if text.isascii() else _evened(text)
    label = _INNER_GUARD.sub(r"\1\2", text[1:].removesuffix("'"))
    return label if guarded(label, header) == text else text


def _evened(text: str) -> str:
    """One spelling for labels that look the same."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def read_labels(column: Column, rows: Ints) -> tuple[Ints, tuple[str, ...]]:
    codes, spellings = distinct(column.at(rows))
    if b".0" in joined(spellings) and matching(spellings, r"^(-?\d+(\.0)?)?$").all():
        # Data frames write whole numbers so, once a column has had a gap.
        spellings = pc.replace_substring(spellings, ".0", "")
    texts, content = spellings.to_pylist(), joined(spellings)
    if content.isascii() and b"'" not in content and len(set(texts)) == len(texts):
        return np.asarray(codes, np.int64), tuple(texts)
    places: dict[str, int] = {}
    merged = [places.setdefault(unguarded(text, column.name), len(places)) for text in texts]
    return np.array(merged, np.int64)[codes], tuple(places)


_YES = (
    "1 true t yes y ja wahr oui vrai si sí ok finished done success succeeded successful solved "
    "complete completed passed pass won win good"
)
_NO = (
    "0 false f no n nein falsch non faux timeout timedout memout outofmemory oom crash crashed "
    "notapplicable other error fail failed failure killed aborted cancelled canceled unfinished "
    "unsolved lost loss lose bad"
)
_MEANINGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def flag_of(text: str) -> bool | None:
    return _MEANINGS.get(re.sub(r"(?<=^[01])[.,]0{1,2}$|(?<=[a-z])[-_ ]", "", text.casefold()))


def read_flags(column: Column, rows: Ints) -> Bools:
    codes, spellings = distinct(column.at(rows))
    met = spellings.to_pylist()
    meanings = []
    for code, text in enumerate(met):
        meanings.append(flag_of(text))
        if meanings[-1] is None:
            raise ValueError(
                f"{column.quoted(rows[np.argmax(codes == code)])}, where a yes or no is needed, "
                f"such as 1/0, true/false, ok/timeout or won/lost; the column holds {listed(met)}"
            )
    return np.array(meanings, np.bool_)[codes]
