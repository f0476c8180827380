"""The texts in a graph file as labels of arms, and the slips that they may hide."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphbandits.core.arrays import Bools, Indices
from graphbandits.core.text import UnclearError

_PLAIN_WHOLE = r"^(0|-?[1-9]\d{0,17})$"


_WHOLE_AS_FLOAT = r"^-?(0|[1-9]\d{0,14})(\.0*|(\.\d+)?[eE]\+\d\d)?$"


def are_whole(texts: Any) -> Bools:
    """Leading zeros, as in 007, make a name and not a number."""
    return np.asarray(pc.match_substring_regex(texts, f"{_PLAIN_WHOLE}|{_WHOLE_AS_FLOAT}"))


def labels_of(texts: Any, exact: bool, sort: bool) -> tuple[Sequence[Any], Indices]:
    """The labels, which are numbers if all are whole, and the place of each text among them."""
    texts = pa.array(texts, pa.string())
    numbers = None if exact else _whole_numbers(texts)
    if numbers is None:
        return list(texts.to_pylist()), np.arange(len(texts), dtype=np.int32)
    places = np.arange(len(numbers))
    if sort:
        numbers, places = np.unique(numbers, return_inverse=True)
    is_run = (np.diff(numbers) == 1).all()
    labels = range(int(numbers[0]), int(numbers[-1]) + 1) if is_run else numbers.tolist()
    return labels, places.astype(np.int32)


def _whole_numbers(texts: Any) -> Any:
    if pc.all(pc.match_substring_regex(texts, _PLAIN_WHOLE)).as_py():
        return np.asarray(pc.cast(texts, pa.int64()))
    if pc.all(pc.match_substring_regex(texts, _WHOLE_AS_FLOAT)).as_py():
        numbers = np.asarray(pc.cast(texts, pa.float64()))
        if (numbers % 1 == 0).all() and (abs(numbers) < 2**53).all():
            return numbers.astype(np.int64)
    return None


_BLANKS = {"na", "n/a", "nan", "null", "none", "#n/a"}


_GROUPED = r"^\d{1,3}([,.'\pZ]\d{3})+$"


_UNSEEN = r"[\pC\pZ]|\.$"


_PADDED = r"^(-?\d+\.\d*[1-9])0+$|^(-?\d+)\.0+$"


_MARKUP = r"^[(\[][^)\]]*$|^[^(\[]*[)\]]$|:$|^\w+: \w+$|^:?-{3,}:?$|\s#\s"


def refuse_slips(texts: Any, ends: Indices, lines: Indices) -> None:
    """A slip of the hand would otherwise make a new arm."""

    def where(label: int) -> str:
        return f"line {lines[np.argmax(ends == label) // 2]} has {texts[label].as_py()[:60]!r}"

    whole = are_whole(texts)
    if whole.all():
        return
    for label in np.flatnonzero(pc.match_substring_regex(texts, _MARKUP))[:1]:
        raise UnclearError(f"{where(label)}, which does not look like one arm", "exact_labels")
    words = np.flatnonzero(~whole)
    if len(words) <= 2 < whole.sum():
        rows_with_words = np.unique(np.flatnonzero(~whole[ends]) // 2)
        blank = all(texts[int(word)].as_py().lower() in _BLANKS for word in words)
        if blank or len(rows_with_words) == 1 < len(lines) - 1:
            raise UnclearError(f"{where(words[0])}, and the other arms are numbers", "exact_labels")
    if whole.any() and pc.all(pc.match_substring_regex(texts.take(words), _GROUPED)).as_py():
        raise UnclearError(
            f"{where(words[0])}, and the other arms are plain numbers", "exact_labels"
        )
    plain = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
    plain = pc.replace_substring_regex(plain, _UNSEEN, "")
    plain = pc.replace_substring_regex(plain, _PADDED, r"\1\2")
    kinds = np.asarray(plain.dictionary_encode().indices)
    for label in np.flatnonzero(kinds != np.arange(len(kinds)))[:1]:
        cause = (
            f"{where(kinds[label])} and {where(label)}, which look like one arm spelled two ways"
        )
        raise UnclearError(cause, "exact_labels")
