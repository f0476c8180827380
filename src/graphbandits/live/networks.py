"""What an agent does differently when it recommends, seeks influence or plays sets of arms."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from graphbandits.core.arrays import Bools, Indices
from graphbandits.graphs.arms import Arm
from graphbandits.learners.spectral.tally import Shelf
from graphbandits.live.domain import Domain
from graphbandits.live.entries import Asked, Report
from graphbandits.problems import Route
from graphbandits.problems.sets import SetProblem

if TYPE_CHECKING:
    import pandas as pd


def require_items(state: Any, count: int, allowed: Indices | None = None) -> None:
    """A batch that ran out of items halfway would use up those that were left."""
    shelf = _shelf_in(state)
    if shelf is None or count < 2 or (allowed is not None and len(allowed) == 1):
        return
    left = np.count_nonzero(~(shelf.is_gone if allowed is None else shelf.is_gone[allowed]))
    if count > left:
        raise ValueError(f"{count:,} items were asked for, and repeat=False leaves {left:,}")


def keep_offers(old: Any, new: Any, is_kept: Bools, places: list[int]) -> None:
    """An item that was offered stays so when the items change, even if no rating came."""
    before, after = _shelf_in(old), _shelf_in(new)
    if before is not None and after is not None:
        after.is_gone[is_kept] = before.is_gone[places]


def _shelf_in(state: Any) -> Shelf | None:
    shelf = getattr(state, "shelf", None)
    return shelf if isinstance(shelf, Shelf) and not shelf.repeat else None


def reach_among(asked: Asked, node: Arm, old: Domain, told: Report) -> tuple[Asked, Report] | None:
    """An attempt to influence, counting only the nodes that are left."""
    new = asked.domain
    if not new.has(node):
        return None
    reached = list(filter(new.has, (old.labels[place] for place in told.arms[1:])))
    choice = 0, new.labels.position(node), math.nan, asked
    return asked, new.report(choice, {"reached": reached}, None, None)


def for_sets(table: "pd.DataFrame", problem: SetProblem) -> "pd.DataFrame":
    """Estimates as times or losses, where the best is the cheapest set of the arms seen."""
    is_route = isinstance(problem, Route)
    losses, low = 0.0 - table["estimate"].to_numpy(), -table["high"]
    table = table.assign(
        estimate=losses, low=low.clip(lower=0) if is_route else low, high=-table["low"], best=False
    )
    table.attrs["unit"] = "time" if is_route else "loss"
    if not problem.only_total and not np.isnan(losses).all():
        prohibitive = 2 * np.nansum(np.abs(losses)) + 1
        parts = problem.cheapest(np.nan_to_num(losses, nan=prohibitive))
        table["best"] = np.isin(np.arange(len(table)), parts)
        action = problem.action(int(parts[0]), parts)
        table.attrs["best"] = {"arm": action, "estimate": float(losses[parts].sum())}
    return table
