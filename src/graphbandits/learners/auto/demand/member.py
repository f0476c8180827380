"""One series in a pool: what it borrows before a decision, and gives after an outcome."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats
from graphbandits.core.features import days_in, is_a_date
from graphbandits.learners.auto.demand.inputs import Effect
from graphbandits.learners.auto.demand.learner import DemandAutoState
from graphbandits.learners.auto.demand.pool import WEIGHT, Pool, PoolRow
from graphbandits.learners.forecast import Reported

_MOST_NAME_PARTS = 4
_PERIODS_BETWEEN_WEIGHTS = 16


class PoolMember:
    """Its groups are the parts of its name, and any features that have never changed."""

    def __init__(self, state: DemandAutoState, series: str, parts: Sequence[str]) -> None:
        self._state, self._series = state, series
        self._parts = (*parts[:_MOST_NAME_PARTS],)

    def borrow(self, pool: Pool, context: Floats) -> None:
        """Fill the state's loan. Without a date, nothing could tell the past from the future."""
        forecaster, loan, cells = self._state.forecaster, self._state.loan, context.tolist()
        time = next((days_in(cell) for cell in cells if is_a_date(cell)), None)
        length = forecaster.inputs.now.length.item() if forecaster.inputs.gaps.item(0) else None
        outlook = None if time is None else pool.outlook(self._series, time, length)
        if outlook is None:
            self.repeat(None)
            return
        descriptions = self._descriptions(None if self._state.outcomes.item() else cells)
        loan.now.shift[0] = outlook.shift(descriptions)
        loan.now.per_season[0] = outlook.per_season
        if not forecaster.now.has_started.item():  # Rounded as a report keeps them.
            start, variance = np.array(outlook.start(descriptions), np.float32)
            loan.now.start[0], loan.now.start_variance[0] = start, variance
        keys, weights = outlook.weights
        loan.size[0] = size = min(len(keys), len(loan.keys))
        loan.keys[:size], loan.weights[:size] = keys[:size], weights[:size]

    def repeat(self, report: Floats | None) -> None:
        """Lend what a report says was lent to that forecast, or else nothing."""
        loan = self._state.loan
        lent = (0.0, 0.0, 0.0) if report is None else report[Reported.POOLED : Reported.QUANTILES]
        loan.now.shift[0], loan.now.start[0], loan.now.start_variance[0] = lent
        loan.now.per_season[0] = loan.size[0] = 0

    def row(self, decision: int) -> PoolRow | None:
        """Of the outcome that has just been learnt, if it says anything."""
        forecaster = self._state.forecaster
        period, precision = forecaster.inputs.now, forecaster.residual.precision.item()
        if not (precision and period.is_dated.item()):
            return None
        is_due = self._state.outcomes.item() % _PERIODS_BETWEEN_WEIGHTS == 0
        return PoolRow(
            self._series,
            decision,
            period.time.item(),
            period.length.item(),
            forecaster.residual.error.item(),
            precision,
            forecaster.now.usual.item(),
            forecaster.residual.season.item(),
            self._descriptions(),
            self._weights() if is_due else None,
        )

    def _descriptions(self, context: list[float] | None = None) -> tuple[Any, ...]:
        """Before any outcome, every feature of the `context` may describe it."""
        cells = self._state.unchanged.tolist()
        cells = cells if context is None else context[: len(cells)]
        kept = [None if not cell or math.isnan(cell) or is_a_date(cell) else cell for cell in cells]
        return (*kept, *self._parts)

    def _weights(self) -> bytes:
        forecaster = self._state.forecaster
        slots = slice(Effect.WEEKDAY, forecaster.inputs.slots.size.item())
        shares = [forecaster.filter_share(n) for n in range(len(forecaster.filters))]
        keys = forecaster.inputs.slots.keys[slots]
        records = np.zeros(len(keys), WEIGHT)
        records["key"] = keys
        records["weight"] = np.dot(shares, [each.weights[slots] for each in forecaster.filters])
        records["count"] = min(self._state.outcomes.item(), 100)
        return records.tobytes()
