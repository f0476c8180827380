"""Noticing a log that was cut off, when the user has not said so."""

import math

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.simulate.replay.request import Request

_BANDS_COMPARED = 4
_MOST_STRAYS = 10
_OPTIONS = {"stock": "--stocked COLUMN or ", "timeout": "--finished COLUMN or "}


def refuse_a_pile(request: Request, column: str, key: tuple[str, ...], values: Floats) -> None:
    count, top = pile_at_maximum(values)
    if count:
        series = f" for {', '.join(key)}" if key else ""
        raise ValueError(
            f"{request.file}: {count:,} of the {len(values):,} values of {column!r}{series} pile "
            f"up at the top, at {top:g}, so the log may be cut off there. If it is, pass "
            f"{_OPTIONS.get(request.problem, '')}--cut-at N. If they are real, pass --uncut."
        )


def pile_at_maximum(values: Floats) -> tuple[int, float]:
    """How many lie in the top band, if that is clearly more than in the next few; and where.

    A band is 1% of the range, since a timer overshoots, or the values' own step if that is more.
    A few strays may lie above a pile, if it is far larger.
    """
    distinct, counts = np.unique(values, return_counts=True)
    step = float(np.diff(distinct).min()) if len(distinct) > 1 else float(distinct[0])
    above = np.cumsum(counts[::-1]) - counts[::-1]
    for top, strays in zip(distinct[::-1][:_MOST_STRAYS].tolist(), above.tolist()):
        if not top or strays > 0.02 * len(values):
            break
        width = max(0.01 * (top - distinct[0]), step)
        bands = np.floor((top - distinct[distinct <= top]) / width + 1e-9).astype(np.int64)
        sizes = np.bincount(bands, counts[distinct <= top], _BANDS_COMPARED + 1)
        usual = max(sizes[1 : 1 + min(_BANDS_COMPARED, max(round(top / width), 1))].mean(), 1.0)
        factor = 3.0 if strays else 1.5
        if sizes[0] > max(factor * usual + 3 * math.sqrt(usual), 10 * strays):
            return int(sizes[0]), top
    return 0, 0.0
