"""What each call of an agent does: check, and apply to the runner. The log commits.

Every function here runs inside `DecisionLog.write` or `read`, and may raise at any point.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from graphbandits.core.arrays import Bools
from graphbandits.core.features import days_in, is_a_date
from graphbandits.graphs.base import Arm, FeedbackGraph
from graphbandits.live import batches
from graphbandits.live.arms import checked_change
from graphbandits.live.columns import DecisionColumns, outcome_columns
from graphbandits.live.explanation import decision_in_words
from graphbandits.live.log import DecisionLog
from graphbandits.live.records import (
    Decision,
    Decisions,
    Dropped,
    Outcome,
    PendingDecision,
    Prediction,
    Record,
    decision_in,
)
from graphbandits.live.spec import AgentSpec, Request
from graphbandits.live.steps import PLAYED, PROBABILITY
from graphbandits.live.validation import checked_outcome, checked_request
from graphbandits.problems.base import Problem
from graphbandits.problems.networks import NoItemsLeftError


def choose(log: DecisionLog, arguments: tuple[Any, ...]) -> Decision:
    context, available, graph, key, terms = arguments
    runner = log.runner
    request = runner.spec.empty_request
    if request is None or terms or not (context is available is graph is key is None):
        request = checked_request(runner.spec, context, available, graph, key, terms)
        if earlier := _decided_already(log, request):
            return earlier
    decision = runner.choose(request)
    if len(runner.places) > runner.stepper.limit:
        _expire(log)
    return decision.for_user()


def predict(log: DecisionLog, arguments: tuple[Any, ...]) -> Prediction:
    context, available, graph, terms = arguments
    runner = log.runner
    return runner.predict(checked_request(runner.spec, context, available, graph, None, terms))


def explain(log: DecisionLog, decision: Any) -> str:
    if decision is None:
        spec = log.runner.spec
        return spec.learner.explain(spec.setting, log.runner.stepper.state)
    return decision_in_words(decision_in(_record_of(log, decision)))


def update(log: DecisionLog, arguments: tuple[Any, ...]) -> None:
    decision, keywords, graph, played = arguments
    runner = log.runner
    record: Any = runner.pending.get(decision.id) if type(decision) is Decision else None
    if type(record) is not PendingDecision or record.arm != decision.arm:
        record = _record_of(log, decision)
    if type(record) is PendingDecision:
        runner.update(checked_outcome(record, keywords, graph, played))
    else:
        _require_repeat(record, checked_outcome(decision_in(record), keywords, graph, played))


def cancel(log: DecisionLog, decision: Any) -> None:
    record = _record_of(log, decision)
    if isinstance(record, Outcome):
        number = record.decision.id
        raise ValueError(f"decision {number} was already reported, so it cannot be cancelled")
    if isinstance(record, PendingDecision):
        log.runner.drop(Dropped(record, "cancelled"))


def find(log: DecisionLog, key: str) -> Decision:
    record = _record_with(log, key)
    if record is None:
        raise ValueError(f"this agent has no decision with the key {key}")
    return decision_in(record).for_user()


def change_arms(log: DecisionLog, change: Callable[[AgentSpec], FeedbackGraph | Problem]) -> None:
    spec = log.runner.spec
    log.runner.change_arms(checked_change(spec, change(spec)), log.latest_outcomes)
    log.add_arms()


def choose_many(log: DecisionLog, arguments: tuple[Any, ...]) -> Decisions:
    """The `arguments` are those of `batches.requests_of` after the first."""
    runner = log.runner
    requests = batches.requests_of(runner.spec, *arguments)
    issued = runner.issued
    try:
        if _takes_columns(log) and requests and _fits_columns(requests[0]):
            columns = runner.choose_columns(requests[0], len(requests))
            _expire(log)
            return columns.for_user()
        return Decisions.of(list(_choose_each(log, requests)))
    except NoItemsLeftError:
        left = runner.issued - issued
        raise ValueError(
            f"{len(requests):,} items were asked for, and repeat=False leaves {left:,}"
        ) from None


def update_many(log: DecisionLog, arguments: tuple[Any, ...]) -> int:
    decisions, outcomes, columns = arguments
    if outcomes is None and _takes_columns(log) and _update_columns(log, decisions, columns):
        return len(decisions)
    rows = batches.outcomes_of(outcomes, columns, len(decisions))
    new: dict[int, Outcome] = {}
    with batches.naming_rows() as at:
        for at[0], (decision, row) in enumerate(zip(decisions, rows)):
            record = _record_of(log, decision)
            made, played = decision_in(record), row.pop("played", None)
            if played is None and made.request.is_history and isinstance(record, Outcome):
                played = record.instead
            outcome = batches.outcome_of_row(made, row, played)
            if isinstance(record, PendingDecision) and made.id not in new:
                new[made.id] = outcome
            else:
                _require_repeat(new.get(made.id, record), outcome)
    for outcome in new.values():
        log.runner.update(outcome)
    return len(new)


def learn(log: DecisionLog, arguments: tuple[Any, ...]) -> int:
    actions, contexts, keys, columns = arguments
    runner = log.runner
    terms = {name: columns.pop(name) for name in runner.spec.terms if name in columns}
    requests = batches.requests_of(runner.spec, len(actions), contexts, None, None, keys, terms)
    rows = batches.rows_of(columns, len(actions))
    new: list[Outcome] = []
    keyed: dict[str | None, Outcome] = {}
    with batches.naming_rows() as at:
        for at[0] in _in_date_order(requests):
            request, action, row = requests[at[0]], actions[at[0]], rows[at[0]]
            outcome = batches.outcome_of_history(runner.issued + len(new) + 1, request, action, row)
            key = request.key
            earlier = None if key is None else keyed.get(key) or _record_with(log, key)
            if earlier is None:
                new.append(outcome)
                keyed[key] = outcome
            elif isinstance(earlier, PendingDecision):
                raise ValueError(f"the key {key} is a pending decision's; report it with update")
            else:
                _require_repeat(earlier, batches.outcome_of_row(earlier.decision, row, action))
    for outcome in new:
        runner.impose(outcome.decision)
        runner.update(outcome)
    return len(new)


def _in_date_order(requests: list[Request]) -> Sequence[int]:
    """For a problem with one round a date, if every row has its date. Otherwise as given."""
    problem = requests[0].spec.censored_problem if requests else None
    if problem and problem.spec and problem.spec.has_one_round_a_date:
        rows = np.array([request.row for request in requests if request.row is not None], ndmin=2)
        for column in rows.T:
            if is_a_date(column.max()):
                order: list[int] = np.argsort(days_in(column), kind="stable").tolist()
                return order
    return range(len(requests))


def _choose_each(log: DecisionLog, requests: list[Request]) -> Iterator[Decision]:
    keyed: dict[str | None, Decision] = {}
    for request in requests:
        decision = keyed.get(request.key) or _decided_already(log, request)
        if decision is None:
            decision = log.runner.choose(request).for_user()
            _expire(log)
            log.flush()
        if request.key is not None:
            keyed[request.key] = decision
        yield decision


def _decided_already(log: DecisionLog, request: Request) -> Decision | None:
    record = None if request.key is None else _record_with(log, request.key)
    if record is None:
        return None
    earlier = decision_in(record)
    if earlier.request.is_history:
        raise ValueError(f"the key {request.key} belongs to a row of history")
    if request.allowed is not None and earlier.arm not in request.spec.labels.at(request.allowed):
        raise ValueError(
            f"the key {request.key} was decided as {earlier.arm!r}, which is not available now; "
            "cancel that decision and use another key"
        )
    return earlier.for_user()


def _expire(log: DecisionLog) -> None:
    runner = log.runner
    while len(runner.places) > runner.stepper.limit:
        oldest = log.recall(runner.oldest())
        assert isinstance(oldest, PendingDecision)
        log.runner.drop(Dropped(oldest, "expired"))


def _record_of(log: DecisionLog, decision: Any) -> Record:
    """From a user's `Decision`, or its id."""
    is_id = type(decision) is not Decision
    number = decision if is_id else decision.id
    if type(number) is not int:
        if isinstance(number, bool) or not isinstance(number, Integral):
            raise TypeError(f"expected a decision or its id, not {decision!r}; for a key, use find")
        number = int(number)
    record = log.recall(number)
    if record is None:
        if not 1 <= number <= log.runner.issued:
            raise ValueError(f"this agent has made no decision {number}")
        raise ValueError(
            f"decision {number} was already reported, cancelled or expired, too long ago to compare"
        )
    arm = decision_in(record).arm
    if not is_id and decision.arm != arm:
        raise ValueError(f"this agent's decision {number} was {arm!r}, not {decision.arm!r}")
    return record


def _record_with(log: DecisionLog, key: str) -> Record | None:
    number = log.id_of(key)
    return None if number is None else _record_of(log, number)


def _require_repeat(earlier: Record, outcome: Outcome) -> None:
    number = outcome.decision.id
    if isinstance(earlier, Dropped) and earlier.reason == "expired":
        raise ValueError(f"decision {number} has expired, as too many were pending (max_pending)")
    if not isinstance(earlier, Outcome):
        raise ValueError(f"decision {number} was cancelled")
    if earlier.meaning() != outcome.meaning():
        keywords = earlier.keywords()
        if earlier.instead is not None:
            keywords = {"played": earlier.instead, **keywords}
        told = ", ".join(f"{name}={value!r}" for name, value in keywords.items())[:200]
        raise ValueError(f"decision {number} was already reported, and differently: {told}")


def _takes_columns(log: DecisionLog) -> bool:
    """Columns have no room for forecasts."""
    return log.takes_columns and log.runner.stepper.report is None


def _fits_columns(request: Request) -> bool:
    """Whether decisions with this request differ in nothing but their arm and its probability."""
    spec = request.spec
    return request is spec.empty_request and spec.actions_are_arms and request.graph is not None


def _update_columns(log: DecisionLog, decisions: Sequence[Any], columns: dict[str, Any]) -> bool:
    """False, with nothing changed, if the rows have to be checked one by one."""
    runner = log.runner
    request = runner.spec.empty_request
    ids, arms = _ids_and_arms(decisions)
    if not (ids and request and _fits_columns(request)):
        return False
    places = runner.drawn_places(ids)
    if places is None or not _share_request(runner.pending, ids, request):
        return False
    cells = runner.stepper.pending_buffer.cells
    positions = cells[places + PLAYED].astype(np.int64)
    if arms is not None and tuple(arms) != runner.spec.labels.at(positions):
        return False
    made = DecisionColumns(request, ids, positions, cells[places + PROBABILITY])
    if runner.stepper.leader is not None:
        made.explored = _marks(runner.pending, ids)
    outcomes = outcome_columns(made, columns)
    if outcomes is None:
        return False
    runner.update_columns(outcomes, places)
    return True


def _marks(pending: dict[int, Any], ids: Sequence[int]) -> Bools:
    """Whether each decision explored."""
    first = pending[ids[0]]
    if isinstance(first, DecisionColumns) and first.ids == ids:
        return np.asarray(first.explored)
    made = map(pending.__getitem__, ids)
    records = (e.record(n) if isinstance(e, DecisionColumns) else e for n, e in zip(ids, made))
    return np.array([record.explored for record in records])


def _ids_and_arms(decisions: Any) -> tuple[Sequence[int], Iterable[Arm] | None]:
    """No ids unless they are plain, and all differ."""
    ids, arms = decisions, None
    if isinstance(decisions, Decisions):
        ids, arms = decisions.ids, decisions.arms
    elif set(map(type, decisions)) == {Decision}:
        ids, arms = [each.id for each in decisions], [each.arm for each in decisions]
    if isinstance(ids, range):
        return ids, arms
    are_plain = set(map(type, ids)) == {int} and len(set(ids)) == len(ids)
    return (list(ids) if are_plain else []), arms


def _share_request(pending: dict[int, Any], ids: Sequence[int], request: Request) -> bool:
    first = pending[ids[0]]
    if isinstance(first, DecisionColumns) and first.ids == ids:
        return first.request is request
    return all(each.request is request for each in set(map(pending.__getitem__, ids)))
