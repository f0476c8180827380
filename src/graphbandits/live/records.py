"""Decisions as users get them, and the records that an agent keeps of each."""

import datetime
import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, overload

import numpy as np

from graphbandits.core.arrays import Floats, Indices
from graphbandits.core.validation import listed
from graphbandits.graphs.base import Arm, plain
from graphbandits.graphs.graph import Graph
from graphbandits.learners.auto.demand.pool import PoolRow
from graphbandits.learners.forecast import Forecast
from graphbandits.live.spec import Request

LONGEST_KEY = 2_000


class AgentWarning(UserWarning):
    """An agent went on, but not as it usually does."""


class _Remarks:
    """These are no fields of a `Decision`, so that its fields stay plain data for JSON."""

    __slots__ = ("explored", "forecast")
    forecast: Forecast | None
    """What `Auto` expected of a problem's hidden value. None on a graph, and for other learners."""
    explored: bool | None
    """True if this is not the action that looked best. None if the learner does not say."""


@dataclass(unsafe_hash=True, init=False)
class Decision(_Remarks):
    """One choice of an `Agent`. Its outcome may be reported later, by this record or its `id`."""

    __slots__ = ("arm", "id", "probability", "probability_kind", "reveals")
    id: int
    """1, 2, 3, … within its agent or series."""
    arm: Arm
    """The label of the action to take."""
    reveals: tuple[Arm, ...] | None
    """The arms revealed whatever the outcome, or None if the graph is not known yet."""
    probability: float | None
    """Of choosing `arm`. None if the learner cannot say, as in Thompson sampling."""
    probability_kind: Literal["exact", "estimated", "unknown"]

    def __init__(
        self,
        id: int,
        arm: Arm,
        reveals: tuple[Arm, ...] | None,
        probability: float | None,
        probability_kind: Literal["exact", "estimated", "unknown"],
        forecast: Forecast | None = None,
        explored: bool | None = None,
    ) -> None:
        self.id = id
        self.arm = arm
        self.reveals = reveals
        self.probability = probability
        self.probability_kind = probability_kind
        self.forecast = forecast
        self.explored = explored


@dataclass(frozen=True)
class Prediction:
    """What an `Agent` would do if it did not explore, and what it expects."""

    arm: Arm
    forecast: Forecast | None


class Decisions(Sequence[Decision]):
    """A batch of decisions. Each record is made when it is read, so `arms` is the quick way."""

    def __init__(
        self, ids: Sequence[int], arms: Sequence[Arm], record: Callable[[int], Decision]
    ) -> None:
        self.ids, self.arms, self._record = ids, arms, record

    @classmethod
    def of(cls, decisions: list[Decision]) -> "Decisions":
        ids, arms = [each.id for each in decisions], tuple(each.arm for each in decisions)
        return cls(ids, arms, decisions.__getitem__)

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, place: int) -> Decision: ...
    @overload
    def __getitem__(self, place: slice) -> list[Decision]: ...
    def __getitem__(self, place: int | slice) -> Decision | list[Decision]:
        places = range(len(self))[place]
        return (
            list(map(self._record, places)) if isinstance(places, range) else self._record(places)
        )

    def __iter__(self) -> Iterator[Decision]:
        return map(self._record, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return Decisions.of, (list(self),)

    def __repr__(self) -> str:
        return f"Decisions({len(self):,}: {listed(self.arms)})"


@dataclass(slots=True, eq=False)
class PendingDecision:
    """A decision as it was made. In a log it stands for one that awaits its outcome."""

    id: int
    request: Request
    arm: Arm
    """The action as the user knows it: a label, a set of labels or a route."""
    position: int
    probability: float
    """NaN if it is not known."""
    parts: Indices | None = None
    """The positions of a set's arms."""
    probabilities: Floats | None = None
    """Of every arm, if there is a store to log them and the learner gave them."""
    report: Floats | None = None
    """The numbers of the learner's forecast."""
    explored: bool | None = None

    @property
    def forecast(self) -> Forecast | None:
        return None if self.report is None else Forecast(self.report)

    def for_user(self) -> Decision:
        revealed, probability = self.request.revealed, self.probability
        reveals = (
            None if revealed is None or self.parts is not None else revealed[self.position].certain
        )
        forecast = self.forecast
        if probability != probability:
            return Decision(self.id, self.arm, reveals, None, "unknown", forecast, self.explored)
        return Decision(self.id, self.arm, reveals, probability, "exact", forecast, self.explored)


@dataclass(slots=True, eq=False)
class StoredDecision(PendingDecision):
    """A decision as a store's table shows it."""

    time: float | None = None


@dataclass(slots=True, eq=False)
class Outcome:
    """What came of a decision, once it has been checked. Values are in the user's units."""

    decision: PendingDecision
    played: int
    """The arm really played. Off the grid, one that reveals no more than the amount did, or −1."""
    graph: Graph | None
    arms: Sequence[int]
    values: Sequence[float]
    are_rewards: bool
    weights: Sequence[float] = ()
    instead: Arm = None
    """What was done, if not what was decided."""
    hidden: Sequence[float] = ()
    """For a censored problem, in place of `values`: the amount played, and then any hidden
    values that give this outcome."""
    raw: dict[str, Any] | None = None
    """The keywords as they were given, unless the fields above say it all."""
    clipped: int = 0
    pool_row: PoolRow | None = None
    """What it gives the other series, until a store has written that down."""

    def keywords(self) -> dict[str, Any]:
        """Those of `update` that give this outcome again."""
        if self.raw is not None:
            return self.raw
        labels = self.decision.request.spec.labels
        values = {labels[arm]: float(value) for arm, value in zip(self.arms, self.values)}
        return {"rewards" if self.are_rewards else "losses": values}

    def meaning(self) -> tuple[Any, ...]:
        """Equal for two reports of the same outcome."""
        known = [value if value == value else None for value in self.values]
        return self.instead, list(self.arms), self.are_rewards, known, list(self.hidden)


@dataclass(slots=True, eq=False)
class Dropped:
    """A decision that will have no outcome."""

    decision: PendingDecision
    reason: Literal["cancelled", "expired"]


Record = PendingDecision | Outcome | Dropped
"""The latest that a log knows of one decision."""


def forecast_cells(forecast: Forecast | None, explored: bool | None) -> dict[str, Any]:
    """A decision's columns in orders and exports, as far as it has them."""
    cells: dict[str, Any] = {}
    if forecast:
        low, high = forecast.band
        cells = {"forecast": forecast.mean, "forecast_low": low, "forecast_high": high}
        if forecast.probability is not None:
            cells["forecast_probability"] = forecast.probability
        cells = {name: float(f"{value:.6g}") for name, value in cells.items()}
    return cells if explored is None else {**cells, "explored": explored}


def decision_in(record: Record) -> PendingDecision:
    return record if isinstance(record, PendingDecision) else record.decision


def name_of(what: str, name: Any) -> str:
    """A key, or the name of a series, as text. So 7 is "7", and a date is its ISO form."""
    parts = [_part(what, each) for each in (name if isinstance(name, tuple | list) else [name])]
    text = parts[0] if len(parts) == 1 else json.dumps(parts, ensure_ascii=False)
    if not parts or len(text) > LONGEST_KEY:
        raise ValueError(f"{what} must have from one part to {LONGEST_KEY:,} characters")
    return text.encode(errors="backslashreplace").decode()


def parts_of(name: str) -> str | tuple[str, ...]:
    """Undoes `name_of`, as far as text can."""
    try:
        parts = json.loads(name) if name.startswith('["') else None
    except ValueError:
        return name
    return tuple(parts) if parts and name_of("a name", list(map(str, parts))) == name else name


def _part(what: str, part: Any) -> str:
    part = part.astype("datetime64[us]").item() if isinstance(part, np.datetime64) else plain(part)
    if part is None or (part != part) is True:
        raise ValueError(f"{what} has a part that is missing")
    if isinstance(part, datetime.date):
        return part.isoformat().removesuffix("T00:00:00")
    if isinstance(part, float) and part.is_integer():
        return str(int(part))
    if not isinstance(part, str | int | float | uuid.UUID):
        raise TypeError(f"{what} must be text, a number, a date or a tuple of them, not {part!r}")
    return str(part)
