"""The rules for keys, repeats and batches. Whatever is refused is refused before anything moves."""

import math
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

from graphbandits.graphs.arms import Arm, plain
from graphbandits.live.batches import outcome_for
from graphbandits.live.decision import Decision
from graphbandits.live.entries import Asked, Choice, Ending, Entry, Report
from graphbandits.live.ledger import Ledger
from graphbandits.live.networks import require_items
from graphbandits.live.rows import naming_rows


def entry_for(ledger: Ledger, decision: Decision | int) -> Entry:
    is_record = type(decision) is Decision
    number: Any = decision.id if is_record else decision  # type: ignore[union-attr]
    if type(number) is not int:
        if isinstance(number, bool) or not isinstance(number, Integral):
            raise TypeError(f"expected a decision or its id, not {decision!r}; for a key, use find")
        number = int(number)
    entry = ledger.recall(number)
    if entry is None:
        if not 1 <= number <= ledger.run.issued:
            raise ValueError(f"this agent has made no decision {number}")
        raise ValueError(
            f"decision {number} was already reported, cancelled or expired, too long ago to compare"
        )
    choice = entry[0]
    if is_record and decision.arm != (chosen := choice[3].domain.action(choice)):  # type: ignore[union-attr]
        raise ValueError(f"this agent's decision {number} was {chosen!r}, not {decision.arm!r}")  # type: ignore[union-attr]
    return entry


def entry_with(ledger: Ledger, key: str) -> Entry:
    number = ledger.number_of(key)
    if number is None:
        raise ValueError(f"this agent has no decision with the key {key}")
    return entry_for(ledger, number)


def made_already(ledger: Ledger, asked: Asked) -> Decision | None:
    if asked.key is None or ledger.number_of(asked.key) is None:
        return None
    choice = entry_with(ledger, asked.key)[0]
    if choice[3].is_history:
        raise ValueError(f"the key {asked.key} belongs to a row of history")
    decision, domain = choice[3].domain.decision(choice), asked.domain
    if asked.allowed is not None and decision.arm not in domain.labels.at(asked.allowed):
        raise ValueError(
            f"the key {asked.key} was decided as {decision.arm!r}, which is not available now; "
            "cancel that decision and use another key"
        )
    return decision


def require_repeat(choice: Choice, ending: Ending, report: Report) -> None:
    if ending == "expired":
        raise ValueError(
            f"decision {choice[0]} has expired, as too many were pending (max_pending)"
        )
    if not isinstance(ending, Report):
        raise ValueError(f"decision {choice[0]} was cancelled")
    if ending.says() != report.says():
        outcome = choice[3].domain.outcome_in(ending)
        if ending.instead is not None:
            outcome = {"played": ending.instead, **outcome}
        told = ", ".join(f"{name}={value!r}" for name, value in outcome.items())[:200]
        raise ValueError(f"decision {choice[0]} was already reported, and differently: {told}")


def cancel(ledger: Ledger, decision: Decision | int) -> None:
    choice, ending = entry_for(ledger, decision)
    if isinstance(ending, Report):
        raise ValueError(f"decision {choice[0]} was already reported, so it cannot be cancelled")
    if ending is None:
        ledger.run.drop(choice[0], "cancelled")
        ledger.ended(choice, "cancelled")


def choose_all(ledger: Ledger, requests: list[Asked]) -> list[Decision]:
    found = {asked.key: made_already(ledger, asked) for asked in requests if asked.key is not None}
    new = sum(asked.key is None for asked in requests) + list(found.values()).count(None)
    require_items(ledger.run.seat.state, new, requests[0].allowed if requests else None)
    decisions = []
    for asked in requests:
        decision = found.get(asked.key)  # type: ignore[arg-type]
        if decision is None:
            choice = ledger.run.choose(asked)
            ledger.chose(choice)
            decision = asked.domain.decision(choice)
            if asked.key is not None:
                found[asked.key] = decision
        decisions.append(decision)
    return decisions


def update_all(
    ledger: Ledger, decisions: Iterable[Decision | int], outcomes: list[dict[str, Any]]
) -> int:
    new: dict[int, tuple[Choice, Report]] = {}
    with naming_rows() as at:
        for at[0], (decision, outcome) in enumerate(zip(decisions, outcomes)):
            choice, ending = entry_for(ledger, decision)
            played = outcome.pop("played", None)
            if played is None and choice[3].is_history and isinstance(ending, Report):
                played = ending.instead
            report = _report(choice, outcome, played)
            ending = new[choice[0]][1] if choice[0] in new else ending
            if ending is None:
                new[choice[0]] = choice, report
            else:
                require_repeat(choice, ending, report)
    for choice, report in new.values():
        ledger.run.update(choice, report)
        ledger.ended(choice, report)
    return len(new)


def learn_all(
    ledger: Ledger, requests: list[Asked], actions: list[Arm], outcomes: list[dict[str, Any]]
) -> int:
    new: list[tuple[Choice, Report]] = []
    keyed: dict[str, Entry] = {}
    with naming_rows() as at:
        for at[0], (asked, action, outcome) in enumerate(zip(requests, actions, outcomes)):
            choice, report = past_entry(ledger.run.issued + len(new) + 1, asked, action, outcome)
            key = asked.key
            if key is not None and key not in keyed and ledger.number_of(key) is not None:
                keyed[key] = entry_with(ledger, key)
            if key in keyed:
                earlier, ending = keyed[key]
                if ending is None:
                    raise ValueError(
                        f"the key {key} is a pending decision's; report it with update"
                    )
                require_repeat(earlier, ending, _report(earlier, outcome, action))
                continue
            new.append((choice, report))
            if key is not None:
                keyed[key] = choice, report
    for choice, report in new:
        ledger.chose(ledger.run.impose(choice))
        ledger.run.update(choice, report)
        ledger.ended(choice, report)
    return len(new)


def past_entry(
    number: int, asked: Asked, action: Arm, outcome: dict[str, Any], probability: float = math.nan
) -> tuple[Choice, Report]:
    if action is None:
        raise ValueError("what was played is missing")
    played = max(asked.domain.position_for(plain(action)), 0)
    choice = number, played, probability, replace(asked, is_history=True)
    return choice, _report(choice, outcome, action)


def _report(choice: Choice, outcome: dict[str, Any], played: Arm) -> Report:
    asked, outcome = choice[3], dict(outcome)
    domain, graph = asked.domain, outcome.pop("graph", None)
    played = None if played != played else played
    arm = domain.action(choice) if played is None else played
    return domain.report(
        choice, outcome_for(domain, arm, graph or asked.graph, outcome), graph, played
    )
