"""From predicted losses to SquareCB.G's distribution, by a closed form or by the program."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, large_kernel
from graphbandits.core.arrays import Bools, Floats, Ints, zeros
from graphbandits.core.edges import Edges
from graphbandits.core.protocol import Turn
from graphbandits.graphs.graph import Graph
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.program import Program, minimise, new_program


@kernel
def draw_from(chances: Floats, turn: Turn) -> int:
    """Draw an arm and report the probabilities."""
    arm, rest = 0, turn.rng.uniform()
    for other in range(len(chances)):
        if rest >= 0.0 and chances[other] > 0.0:
            arm, rest = other, rest - chances[other]
    turn.report(chances[arm])
    for other in range(len(turn.chances)):
        turn.chances[other] = chances[other]
    return arm


MOST_ARMS_SOLVED = 300


class _Form(IntEnum):
    """The shape of a graph. Most have a closed form for the distribution."""

    UNKNOWN = 0
    COMPLETE = 1
    LOOPLESS = 2
    APPLES = 3
    DOWNWARD = 4
    UPWARD = 5
    UNDIRECTED = 6
    GENERAL = 7


class ActionSolver(NamedTuple):
    """Finds the distribution over arms for one round's predictions."""

    gaps: Floats
    chances: Floats
    allowed: Bools
    order: Ints
    shares: Floats
    form: Ints
    program: Program
    fixed: bool
    closed_forms: bool

    def play(self, turn: Turn, losses: Floats, gamma: float) -> int:
        for arm in range(len(losses)):
            self.allowed[arm] = turn.available.allows(arm)
        self.spread(turn.graph, losses, gamma)
        return draw_from(self.chances, turn)

    def spread(self, graph: Edges, losses: Floats, gamma: float) -> None:
        """Set `chances`."""
        gaps, chances, program = self.gaps, self.chances, self.program
        count = _set_gaps(losses, gamma, self.allowed, gaps, chances, self.order)
        order = self.order[:count]
        if self.closed_forms and not (self.fixed and self.form[0]):
            self.form[0] = _form_of(graph)
        form = self.form[0] if self.closed_forms else _Form.GENERAL
        if form == _Form.COMPLETE or count == 1:
            chances[order[0]] = 1.0
        elif form == _Form.LOOPLESS:
            chances[order[1]] = 1.0 / (2.0 + gaps[order[1]])
            chances[order[0]] = 1.0 - chances[order[1]]
        elif form == _Form.APPLES:
            taste = int(graph.loops[1])
            chances[taste] = 2.0 / (4.0 + gaps[taste]) if gaps[taste] else 1.0
            chances[1 - taste] = 1.0 - chances[taste]
        elif form in (_Form.DOWNWARD, _Form.UPWARD):
            _ordered(gaps, form == _Form.UPWARD, chances)
        elif form == _Form.UNDIRECTED or count > len(program.gaps):
            _greedy(graph, gaps, order, self.shares, chances)
        else:
            _pose(graph, gaps, order, self.shares, program.revealers, program.gaps)
            answer = program.chances
            minimise(program.revealers, program.gaps, answer, program.work, program.hessian, count)
            total = answer[:count].sum()  # Rounding in the solver's steps moves it off 1.
            for place in range(count):
                chances[order[place]] = answer[place] / total


def new_action_solver(setting: Setting, closed_forms: bool) -> ActionSolver:
    arms = setting.arms
    allowed = zeros(arms, np.bool_)
    allowed.fill(True)
    return ActionSolver(
        gaps=zeros(arms),
        chances=zeros(arms),
        allowed=allowed,
        order=zeros(arms, np.int64),
        shares=zeros(arms),
        form=zeros(1, np.int64),
        program=new_program(min(arms, MOST_ARMS_SOLVED)),
        fixed=isinstance(setting.graph, Graph) and not setting.live,
        closed_forms=closed_forms,
    )


@large_kernel
def _set_gaps(
    losses: Floats, gamma: float, allowed: Bools, gaps: Floats, chances: Floats, order: Ints
) -> int:
    """Returns how many arms are allowed. `order` lists them, the leader and runner-up first.

    The others' gaps are infinite.
    """
    count = 0
    for arm in range(len(losses)):
        if allowed[arm]:
            order[count] = arm
            for place in range(min(count, 2) - 1, -1, -1):
                later = count if place == 1 else 1
                if losses[order[later]] < losses[order[place]]:
                    order[place], order[later] = order[later], order[place]
            count += 1
    for arm in range(len(losses)):
        chances[arm] = 0.0
        gaps[arm] = gamma * (losses[arm] - losses[order[0]]) if allowed[arm] else math.inf
    return count


@large_kernel
def _form_of(graph: Edges) -> int:
    """Degrees settle all but symmetry: only one graph has an ordered graph's degrees."""
    arms, loops, edges, downward, upward = len(graph.loops), 0, 0, True, True
    if len(graph.source_weights):
        return _Form.GENERAL
    for arm in range(arms):
        out = graph.out_stop[arm] - graph.out_start[arm]
        into = graph.in_stop[arm] - graph.in_start[arm]
        loops, edges = loops + graph.loops[arm], edges + out
        downward &= out == arm + 1 and into == arms - arm
        upward &= into == arm + 1 and out == arms - arm
    if edges == arms * arms:
        return _Form.COMPLETE
    if not loops and edges == arms * (arms - 1):
        return _Form.LOOPLESS
    if arms == edges == 2 and loops == 1 and (graph.out_stop[0] - graph.out_start[0]) != 1:
        return _Form.APPLES
    if downward or upward:
        return _Form.DOWNWARD if downward else _Form.UPWARD
    for arm in range(arms if loops == arms else 0):
        balance = np.uint64(0)
        for place in range(graph.out_start[arm], graph.out_stop[arm]):
            balance ^= _token(graph.targets[place])
        for place in range(graph.in_start[arm], graph.in_stop[arm]):
            balance ^= _token(graph.sources[place])
        if balance:
            return _Form.GENERAL
    return _Form.UNDIRECTED if loops == arms else _Form.GENERAL


@large_kernel
def _token(arm: int) -> np.uint64:
    word = np.uint64(arm + 1) * np.uint64(0x9E3779B97F4A7C15)
    return (word ^ (word >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)


@large_kernel
def _ordered(gaps: Floats, upward: bool, chances: Floats) -> None:
    """The chance of seeing an arm is the largest 1/(1 + gap) among the arms that reveal it."""
    seen = 0.0
    for step in range(len(gaps)):
        arm = step if upward else len(gaps) - 1 - step
        chances[arm] = max(1.0 / (1.0 + gaps[arm]) - seen, 0.0)
        seen += chances[arm]


@large_kernel
def _greedy(graph: Edges, gaps: Floats, order: Ints, shares: Floats, chances: Floats) -> None:
    """From the best arm on, each that is still unrevealed is looked at, by itself if it can be."""
    leader, count, unseen = order[0], 0, -1.0
    for arm in range(len(gaps)):
        shares[arm] = unseen
    for start in range(len(order) // 2 - 1, -1, -1):
        _sift(gaps, order, start, len(order))
    for left in range(len(order) - 1, -1, -1):  # Those taken gather at the end of `order`.
        target = order[0]
        order[0] = order[left]
        _sift(gaps, order, 0, left)
        if shares[target] != unseen:
            continue
        arm = target if graph.loops[target] else _best_revealer(graph, gaps, target)
        for place in range(graph.out_start[arm], graph.out_stop[arm]):
            shares[graph.targets[place]] = 0.0
        # A look through another arm is worth its price only at the order of 1/√gap.
        chances[arm] = gaps[arm] if arm == target else max(gaps[target], math.sqrt(gaps[arm]))
        count += 1
        order[len(order) - count] = arm
    rest = 1.0
    for arm in order[len(order) - count :]:
        if shares[arm] <= 0.0:
            shares[arm] = 1.0
            chances[arm] = 1.0 / (count + chances[arm])
            rest -= chances[arm]
    chances[leader] += max(rest, 0.0)


@large_kernel
def _best_revealer(graph: Edges, gaps: Floats, target: int) -> int:
    best, least = target, math.inf
    for place in range(graph.in_start[target], graph.in_stop[target]):
        if gaps[graph.sources[place]] < least:
            best, least = graph.sources[place], gaps[graph.sources[place]]
    return best


@large_kernel
def _sift(gaps: Floats, heap: Ints, place: int, size: int) -> None:
    """In a heap with the lowest gap on top, ties in order. Numba's own sorts allocate."""
    arm = heap[place]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _precedes(gaps, heap[child + 1], heap[child]):
            child += 1
        if _precedes(gaps, arm, heap[child]):
            break
        heap[place], place = heap[child], child
    heap[place] = arm


@large_kernel
def _precedes(gaps: Floats, one: int, other: int) -> bool:
    return bool(gaps[one] < gaps[other] or (gaps[one] == gaps[other] and one < other))


@large_kernel
def _pose(
    graph: Edges, gaps: Floats, order: Ints, spare: Floats, revealers: Floats, own_gaps: Floats
) -> None:
    """The program among the arms in `order`. One that none of them reveals counts as self-loop."""
    for row in range(len(order)):
        target, total = order[row], 0.0
        for arm in order:
            spare[arm] = 0.0
        for place in range(graph.in_start[target], graph.in_stop[target]):
            weighted = len(graph.source_weights) > 0
            spare[graph.sources[place]] = graph.source_weights[place] if weighted else 1.0
        for column in range(len(order)):
            revealers[row, column] = spare[order[column]]
            total += revealers[row, column]
        own_gaps[row] = gaps[target]
        if not total:
            revealers[row, row] = 1.0
