"""The quick way through an agent in memory, for decisions with no mask, key or graph of their own.

It does what the full way does, in one Python frame, and a bare decision leaves no object for the
garbage collector to visit. Whatever is unusual it hands back untouched, for the full way.
"""

from typing import Any

import numpy as np

from graphbandits._jit.calls import DONE
from graphbandits.live.decision import Decision
from graphbandits.live.ledger import SIZE_OF_ONE, Memory
from graphbandits.live.shelf import PLAYED, PROBABILITY
from graphbandits.live.steps import REWARDS

_NUMBERS = frozenset({float, int, bool, np.float64, np.int64})
_SCALARS = _NUMBERS | {str, np.bool_}


def choose(memory: Memory, context: Any, terms: dict[str, Any]) -> Decision | None:
    lock = memory.writing
    lock.acquire()  # Twice as quick as `with`.
    try:
        run = memory.run
        domain, seat, waiting = run.domain, run.seat, run.waiting
        if not domain.plays_arms or seat.graph is not domain.fixed_graph:
            return None
        asked = None
        if context is not None or terms or not domain.is_plain:
            if not seat.has_room():  # Handing back would read a context twice, which may drain it.
                return None
            asked = domain.asked(context, None, None, None, terms)
            seat.context[:] = asked.row
        seat.ids[0] = number = run.issued + 1
        if seat.run_choice():
            raise seat.choose_rows.error()
        if seat.choice_status[0] != DONE:
            seat.raise_unless_full(seat.choice_status[0])
            return None
        run.issued, waiting[number] = number, seat.places[0]
        if asked:
            run.asked[number] = asked
        played, probability = seat.played[0], seat.probability[0]
        if len(waiting) > run.limit:
            memory.expire()
    finally:
        lock.release()
    arm, reveals, _, _ = domain.known.get(played) or domain.look_up(played)
    if probability != probability:
        return Decision(number, arm, reveals, None, "unknown")
    return Decision(number, arm, reveals, probability, "exact")


def update(memory: Memory, decision: Any, outcome: dict[str, Any]) -> bool:
    is_record = type(decision) is Decision
    number = decision.id if is_record else decision
    if type(number) is not int:
        return False
    lock = memory.writing
    lock.acquire()
    try:
        run = memory.run
        domain, seat, place = run.domain, run.seat, run.waiting.get(number)
        if place is None or place < 0 or seat.graph is not domain.fixed_graph:
            return False
        asked = run.asked.get(number)
        if asked and (asked.allowed is not None or asked.graph is not domain.fixed_graph):
            return False
        played, probability = int(seat.cells[place + PLAYED]), seat.cells[place + PROBABILITY]
        known = domain.known.get(played)
        if known is None or not domain.plays_arms or (is_record and decision.arm != known[0]):
            return False
        if domain.is_simple:
            seat.control[REWARDS] = are_rewards = "rewards" in outcome
            kind = "rewards" if are_rewards else "losses"
            values, size = outcome.get(kind), len(known[2])
            if type(values) is not dict or len(values) != size or len(outcome) != 1:
                return False
            flat: Any = [asked, played, probability, kind]
            for n, arm, position in known[2]:
                value: Any = values.get(arm)
                if type(value) not in _NUMBERS or not domain.low <= value <= domain.high:
                    return False
                seat.arms[n], seat.values[n] = position, value
                flat.append(value)
            if kind not in domain.kinds:
                return False
            seat.ends[0] = size
        elif domain.hidden_problem and _SCALARS.issuperset(map(type, outcome.values())):
            seat.hidden[0] = amount = domain.amounts[played]
            for size, value in enumerate(domain.hidden_problem.values_behind(amount, outcome), 1):
                seat.hidden[size] = value
            flat = [asked, played, probability, *outcome, *outcome.values()]
        else:
            return False
        seat.ids[0], seat.places[0] = number, place
        if seat.run_update():
            raise seat.update_rows.error()
        if seat.update_status[0] != DONE:
            raise seat.update_error(seat.update_status[0])
        del run.waiting[number]
        run.counts.outcomes += 1
        memory.recent[number] = tuple(flat)
        memory.room -= SIZE_OF_ONE + size
        if asked:
            del run.asked[number]
            memory.room -= domain.setting.features
        if memory.room < 0:
            memory.forget_older()
    finally:
        lock.release()
    return True
