"""Noticing a log that was cut off, when the user has not said so."""

import math

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.simulate.replay.request import Request

_BANDS_COMPARED = 4
_OPTIONS = {"stock": "--stocked COLUMN or ", "timeout": "--finished COLUMN or "}


def refuse_a_pile(request: Request, column: str, key: tuple[str, ...], values: Floats) -> None:
    count, top = pile_at_maximum(values), values.max()
    if count:
        series = f" for {', '.join(key)}" if key else ""
        raise ValueError(
            f"{request.file}: {count:,} of the {len(values):,} values of {column!r}{series} are at "
            f"the maximum, {top:g}, so the log may be cut off there. If it is, pass "
            f"{_OPTIONS.get(request.problem, '')}--cut-at N. If they are real, pass --uncut."
        )


def pile_at_maximum(values: Floats) -> int:
    """How many lie in the top band, if that is clearly more than in each of the next few.

    A band is 1% of the maximum, since a timer overshoots, or the values' own step if that is more.
    """
    distinct, top = np.unique(values), float(values.max())
    if not top:
        return 0
    width = max(0.01 * top, float(np.diff(distinct).min()) if len(distinct) > 1 else 0.0)
    bands = np.floor((top - values) / width + 1e-9).astype(np.int64)
    counts = np.bincount(bands, minlength=_BANDS_COMPARED + 1)
    usual = max(counts[1 : 1 + min(_BANDS_COMPARED, round(top / width))].mean(), 1.0)
    return int(counts[0]) if counts[0] > 1.5 * usual + 3 * math.sqrt(usual) else 0
