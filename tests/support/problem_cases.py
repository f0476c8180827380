"""Each problem beside a plain statement of it: its payoff, and what a user would report."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphbandits import problems

GRID = [0, 2, 5, 9]
VALUES = [0, 1, 2, 3, 4.5, 5, 7, 9, 30]
PAIRS = [(top, second) for top in VALUES for second in VALUES if second <= top]
DOSES = ["small", "medium", "large", "huge"]


class Case(NamedTuple):
    problem: problems.Problem
    values: list
    payoff: Callable
    outcome: Callable

    def history(self, rounds, seed=0):
        places = np.random.default_rng(seed).integers(len(self.values), size=rounds)
        return [self.values[place] for place in places]


def bid_case(shown):
    def outcome(bid, rival):
        won = bid >= rival
        is_shown = shown == "always" or (shown == "winning_bid" and not won)
        return {"won": won, "rival": rival} if is_shown else {"won": won}

    problem = problems.Bid(GRID, value=7, shown=shown)
    return Case(problem, VALUES, lambda bid, rival: (7 - bid) * (bid >= rival), outcome)


def response(dose, right):
    step = DOSES.index(right) - DOSES.index(dose)
    return {"response": "right" if not step else "low" if step > 0 else "high"}


def served(servers, load):
    return min(load, 4 * servers) - servers**2 / 2


def load_seen(servers, load):
    return (load, load) if load <= 4 * servers else (4 * servers, math.inf)


CASES = {
    "stock": Case(
        problems.Stock(GRID, price=5, cost=3, salvage=1),
        VALUES,
        lambda level, demand: 5 * min(level, demand) + max(level - demand, 0) - 3 * level,
        lambda level, demand: {"sold": min(level, demand)},
    ),
    **{f"bid, shown {shown}": bid_case(shown) for shown in ("winning_bid", "always", "never")},
    "reserve": Case(
        problems.Reserve(GRID),
        PAIRS,
        lambda reserve, bids: max(reserve, bids[1]) * (bids[0] >= reserve),
        lambda reserve, bids: {"bids": [bid for bid in bids if bid >= reserve]},
    ),
    "price": Case(
        problems.Price(GRID, cost=1),
        VALUES,
        lambda price, worth: (price - 1) * (worth >= price),
        lambda price, worth: {"bought": worth >= price},
    ),
    "timeout": Case(
        problems.Timeout(GRID, penalty=10),
        [*VALUES, math.inf],
        lambda limit, time: -min(limit, time) - 10 * (time > limit),
        lambda limit, time: {"elapsed": min(limit, time), "finished": time <= limit},
    ),
    "approve": Case(
        problems.Approve(gain=1, loss=3),
        [True, False],
        lambda approved, good: approved * (1 if good else -3),
        lambda approved, good: {"good": good} if approved else {},
    ),
    "dose": Case(problems.Dose(DOSES), DOSES, lambda dose, right: dose == right, response),
    "custom": Case(
        problems.Custom([1, 2, 3, 5], served, load_seen, values=range(31)),
        [*VALUES, 4, 8, 12.5, 20],
        served,
        lambda servers, load: {"seen": load_seen(servers, load)},
    ),
}


def play(agent, case, values):
    actions = []
    for value in values:
        decision = agent.choose()
        agent.update(decision, **case.outcome(decision.arm, value))
        actions.append(decision.arm)
    return actions
