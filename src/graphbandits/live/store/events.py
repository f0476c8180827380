"""Decisions and outcomes as rows of a store's log, and back."""

import base64
import json
import math
import time
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats, Indices
from graphbandits.core.validation import number
from graphbandits.learners.forecast import Reported
from graphbandits.live.records import Dropped, Outcome, PendingDecision, StoredDecision
from graphbandits.live.spec import AgentSpec
from graphbandits.live.store.definition import decoded, encoded
from graphbandits.live.store.plain import dumps, loads, to_text
from graphbandits.live.store.queries import EventRow
from graphbandits.live.validation import checked_outcome

DECISIONS = ("decision", "history")
ENDINGS = ("outcome", "cancelled", "expired")
_LATEST = 9e9  # In seconds from 1970: the year 2255, near where pandas' times end.


def decision_row(step: int, decision: PendingDecision) -> EventRow:
    request, probabilities = decision.request, decision.probabilities
    facts = {"arm": decision.arm, "position": decision.position}
    if request.context is not None:
        facts["context"] = request.context
    if request.allowed is not None:
        facts["available"] = request.allowed.tolist()
    if decision.parts is not None:
        facts["parts"] = decision.parts.tolist()
    if request.graph is not request.spec.fixed_graph:
        facts["graph"] = request.graph
    if decision.report is not None:
        facts["forecast"] = base64.b64encode(decision.report.astype("<f4").tobytes()).decode()
    if decision.explored is not None:
        facts["explored"] = decision.explored
    if len(facts) == 2 and type(decision.arm) is int:  # This spares the encoder.
        text = f'{{"arm":{decision.arm},"position":{decision.position}}}'
    else:
        text = to_text(encoded(facts))
    return EventRow(
        step,
        time.time(),
        "history" if request.is_history else "decision",
        decision.id,
        request.key,
        text,
        None if math.isnan(decision.probability) else decision.probability,
        None if request.row is None else request.row.astype("<f8").tobytes(),
        None if probabilities is None else probabilities.astype("<f4").tobytes(),
    )


def ending_row(step: int, ending: Outcome | Dropped) -> EventRow:
    decision = ending.decision
    if isinstance(ending, Dropped):
        return EventRow(step, time.time(), ending.reason, decision.id)
    facts = {"outcome": ending.keywords()}
    if ending.instead is not None:
        facts["played"] = ending.instead
    text = dumps(facts)
    if ending.graph is not decision.request.graph:
        text = to_text(encoded({**facts, "graph": ending.graph}))
    return EventRow(step, time.time(), "outcome", decision.id, None, text)


def arms_row(step: int, spec: AgentSpec) -> EventRow:
    return EventRow(step, time.time(), "arms", json=to_text(encoded(spec.subject)))


def decision_from(row: EventRow, spec: AgentSpec, is_for_table: bool = False) -> PendingDecision:
    """For a table it is a `StoredDecision`."""
    facts, arms = _facts(row.json), len(spec.labels)
    request = spec.request_on(facts.get("graph", spec.fixed_graph))
    request.key = row.key
    request.context = facts.get("context")
    request.is_history = row.kind == "history"
    if row.features:
        request.row = np.frombuffer(row.features, "<f8")
    if "available" in facts:
        request.allowed = _positions(facts["available"], arms)
    parts = _positions(facts["parts"], arms) if "parts" in facts else None
    position = facts["position"]
    if type(position) is not int or not 0 <= position < arms:
        raise ValueError(f"decision {row.decision} has an arm that the agent lacks")
    probability = math.nan if row.probability is None else float(row.probability)
    fields = (row.decision, request, spec.action(position, parts), position, probability, parts)
    report, explored = _report(facts.get("forecast")), facts.get("explored")
    if not is_for_table:
        return PendingDecision(*fields, None, report, explored)
    probabilities = np.frombuffer(row.chances, "<f4") if row.chances else None
    made = number("the time", row.time, 0, _LATEST)
    return StoredDecision(*fields, probabilities, report, explored, made)


def ending_from(row: EventRow, decision: PendingDecision) -> Outcome | Dropped:
    if row.kind != "outcome":
        return Dropped(decision, "cancelled" if row.kind == "cancelled" else "expired")
    facts = _facts(row.json)
    return checked_outcome(decision, facts["outcome"], facts.get("graph"), facts.get("played"))


def _report(logged: str | None) -> Floats | None:
    if logged is None:
        return None
    report = np.frombuffer(base64.b64decode(logged), "<f4")
    if len(report) < Reported.EFFECTS or np.isnan(report).any():
        raise ValueError("its forecast is damaged")
    return report


def _positions(logged: list[int], arms: int) -> Indices:
    """They reach kernels, which check nothing."""
    if not 0 <= min(logged) <= max(logged) < arms:
        raise ValueError("it names an arm that the agent lacks")
    return np.array(logged, np.int32)


def _facts(text: str) -> Any:
    return decoded(json.loads(text)) if '{"$graph"' in text or '{"$code"' in text else loads(text)
