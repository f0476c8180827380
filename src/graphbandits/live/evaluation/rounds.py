"""A log as tables with a row for each round and a column for each arm."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Ints, read_only
from graphbandits.core.validation import LARGEST_NUMBER
from graphbandits.graphs.graph import Graph
from graphbandits.live.arms import translated
from graphbandits.live.records import Outcome, Record
from graphbandits.live.spec import AgentSpec, Request, revealed_by_any
from graphbandits.problems.censored import CensoredProblem, CompiledProblem


def payoff_bounds(problem: CensoredProblem, shown: Floats) -> tuple[Floats, Floats]:
    """The least and the most, by round and arm.

    Each row of `shown` has an amount played, hidden values that fit its outcome, and the terms.
    An amount of NaN showed nothing.
    """
    distinct, places = np.unique(shown, axis=0, return_inverse=True)
    tried = problem.values
    ends = (
        (tried[0], tried[-1])
        if len(tried)
        else (0.0, min(problem.compiled.ceiling, LARGEST_NUMBER))
    )
    bounds = np.zeros((2, len(distinct), len(problem.amounts)))
    rows = np.ascontiguousarray(distinct)
    Call(_fill, problem.compiled, rows, problem.depth, read_only(tried), np.array(ends), bounds)()
    return bounds[0][places.ravel()], bounds[1][places.ravel()]


def _fill(
    compiled: CompiledProblem, rows: Floats, depth: int, tried: Floats, ends: Floats, out: Floats
) -> int:
    """Our payoffs are linear on either side of the action. A user's is tried at all its values."""
    for row in range(len(rows)):
        terms = rows[row][1 + depth :]
        for place in range(depth):
            low, high = ends[0], ends[1]
            if not math.isnan(rows[row, 0]):
                low, high = compiled.rules.bounds(rows[row, 0], rows[row, 1 + place])
            if low != high:
                high = min(high, max(ends[1], low))
                low = min(max(low, ends[0]), high)
            for arm in range(len(compiled.amounts)):
                action, least, most = compiled.amounts[arm], math.inf, -math.inf
                for n in range(5 + (len(tried) if low != high else 0)):
                    if n < 2:
                        value = high if n else low
                    elif n < 5:
                        value = np.nextafter(action, action + (n - 3) * LARGEST_NUMBER)
                    else:
                        value = tried[n - 5]
                    if low <= value <= high:
                        payoff = compiled.rules.payoff(action, value, terms, place)
                        least, most = min(least, payoff), max(most, payoff)
                out[0, row, arm] += least
                out[1, row, arm] += most
    return DONE


MOST_CELLS = 50_000_000
_FALSE_ALARMS = 0.001
FEW_MASKS = 0.01  # Of the rounds. More may follow a context.


@dataclass
class Rounds:
    """The logged rounds that have outcomes."""

    spec: AgentSpec
    unit: str
    seen: Floats
    """In the user's units, and NaN off the graph's edges."""
    chances: Floats
    """Of being observed. NaN where that is not known."""
    contexts: list[Any]
    without_outcome: int = 0
    bounds: tuple[Floats, Floats] | None = None
    """For a hidden-value problem: the least and the most that each arm may have earned."""
    is_steered: bool = False
    """Whether the choices may have followed something that the values follow too."""
    floors: Floats = field(init=False)
    tops: Floats = field(init=False)
    is_range_known: bool = field(init=False)

    @cached_property
    def drifts(self) -> bool:
        """Whether any arm's running total strays further from a line than chance allows.

        Without drift it is about a Brownian bridge, which passes x with probability 2 exp(−2x²).
        """
        limit = math.sqrt(math.log(2 * self.seen.shape[1] / _FALSE_ALARMS) / 2)
        for column, width in zip(self.seen.T, self.tops - self.floors):
            values = column[~np.isnan(column)]
            if len(values) and (spread := values.std()) > 1e-9 * width > 0:
                strayed = np.abs((values - values.mean()).cumsum()).max()
                if strayed > limit * spread * math.sqrt(len(values)):
                    return True
        return False

    def settle_range(self, floors: Any, tops: Any) -> "Rounds":
        """Each arm's. Where none is known, or the log goes beyond it, the log's own has to do."""
        arms = self.seen.shape[1]
        lowest = np.fmin.reduce(self.seen, axis=0, initial=math.inf)
        highest = np.fmax.reduce(self.seen, axis=0, initial=-math.inf)
        if floors is None:
            floors, tops = (lowest.min(), highest.max()) if lowest.min() < math.inf else (0.0, 0.0)
            self.is_range_known = False
        else:
            slack = 1e-9 * (tops - floors)
            self.is_range_known = bool(
                ((lowest >= floors - slack) & (highest <= tops + slack)).all()
            )
        self.floors = np.minimum(np.broadcast_to(floors, arms), lowest)
        self.tops = np.maximum(np.broadcast_to(tops, arms), highest)
        return self


def blank_table(rounds: int, arms: int) -> Floats:
    if rounds * arms > MOST_CELLS:
        raise ValueError(
            f"{rounds:,} rounds of {arms:,} arms are above the limit of {MOST_CELLS:,} for an "
            f"evaluation; take the last {MOST_CELLS // arms:,} or fewer"
        )
    return np.full((rounds, arms), math.nan)


def own_chances(graph: Graph | None, played: Ints, probabilities: Floats, arms: int) -> Floats:
    """All that follows from the played arm's probability: only it counts, unless it was sure."""
    chances = blank_table(len(played), arms)
    rows = np.flatnonzero(~np.isnan(probabilities))
    chances[rows, played[rows]] = probabilities[rows]
    if graph is None:
        return chances
    if graph.weights == "probability" or not graph.has_self_loops:
        loops = (
            graph.to_matrix().diagonal() if graph.weights == "probability" else graph.edges.loops
        )
        chances[rows, played[rows]] *= loops[played[rows]]
    sure = rows[probabilities[rows] == 1]
    for arm in np.unique(played[sure]):
        chances[sure[played[sure] == arm]] = observed_with(
            graph, np.arange(arms)[np.newaxis] == arm
        )
    return chances


def observed_with(graph: Graph, distributions: Any, has_sides: bool = True) -> Floats:
    """From a row of each arm's probability of being played. A log may lack side observations."""
    matrix = graph.to_matrix()
    if graph.weights != "probability":
        matrix.data[:] = 1.0
    played = np.asarray(distributions, np.float64)
    chances = np.asarray(played @ matrix if has_sides else played * matrix.diagonal())
    chances[chances > 1] = 1.0
    return chances


class _Answered(NamedTuple):
    """A decision that has an outcome, among the arms as they are now."""

    request: Request
    outcome: Outcome
    probability: float
    """Of the action that was really taken, or NaN."""
    probabilities: Floats | None


def _answered(outcome: Outcome) -> _Answered:
    decision = outcome.decision
    probability = decision.probability if outcome.instead is None else math.nan
    return _Answered(decision.request, outcome, probability, decision.probabilities)


def rounds_from(spec: AgentSpec, records: Iterable[Record]) -> Rounds:
    arms = len(spec.labels)
    kept: list[_Answered] = []
    without_outcome = 0
    for record in records:
        if not isinstance(record, Outcome):
            without_outcome += 1
        elif (
            outcome := record if record.decision.request.spec is spec else translated(record, spec)
        ):
            kept.append(_answered(outcome))
        if len(kept) * arms > MOST_CELLS:
            break
    seen = blank_table(len(kept), arms)
    contexts = [_context_of(request) for request, *_ in kept]
    problem, are_rewards = spec.problem, bool(kept) and kept[-1].outcome.are_rewards
    unit = problem.payoff_name if problem else "reward" if are_rewards else "loss"
    rounds = Rounds(spec, unit, seen, _chances_in(spec, kept), contexts, without_outcome)
    masks = sum(request.allowed is not None for request, *_ in kept)
    rounds.is_steered = masks > FEW_MASKS * len(kept)
    if isinstance(problem, CensoredProblem):
        return _with_payoffs(rounds, problem, kept)
    for row, (_, outcome, *_) in zip(seen, kept):
        values = np.array(outcome.values, np.float64)
        if spec.graph.weights == "signal" and outcome.weights:
            values /= outcome.weights
        is_alike = outcome.are_rewards == are_rewards
        row[list(outcome.arms)] = values if is_alike else spec.scale.top - values
    if problem:
        np.negative(seen, out=seen)
    is_noisy = spec.graph.weights in ("signal", "precision")
    known = problem.payoff_range if problem else None if is_noisy else spec.units.bounds
    return rounds.settle_range(*(known or (None, None)))


def _chances_in(spec: AgentSpec, kept: list[_Answered]) -> Floats:
    arms = len(spec.labels)
    chances = blank_table(len(kept), arms)
    played = np.array([outcome.played for _, outcome, *_ in kept], np.int64)
    probabilities = np.array([probability for _, _, probability, _ in kept], np.float64)
    by_graph: dict[Graph | None, list[int]] = {}
    for row, (_, outcome, probability, _) in enumerate(kept):
        if not math.isnan(probability):
            by_graph.setdefault(outcome.graph, []).append(row)
    for graph, rows in by_graph.items():
        chances[rows] = own_chances(graph, played[rows], probabilities[rows], arms)
        whole = [row for row in rows if kept[row].probabilities is not None]
        if whole:
            distributions = np.array([kept[row].probabilities for row in whole])
            if graph is None:  # Only the played arm counts, and its chance is that of being played.
                chances[whole] = np.where(distributions > 0, chances[whole], 0.0)
            else:
                chances[whole] = observed_with(graph, distributions)
        for row in rows:
            allowed = kept[row].request.allowed
            if allowed is not None and np.isnan(chances[row]).any():
                chances[row, np.setdiff1d(np.arange(arms), allowed)] = 0.0
    return chances


def _with_payoffs(rounds: Rounds, problem: CensoredProblem, kept: list[_Answered]) -> Rounds:
    terms = len(problem.terms)
    shown = np.zeros((len(kept), 1 + problem.depth + terms))
    for row, (request, outcome, *_) in zip(shown, kept):
        row[: 1 + problem.depth] = outcome.hidden
        if terms and request.row is not None:
            row[-terms:] = request.row[-terms:]
    rounds.bounds = least, most = payoff_bounds(problem, shown)
    played = np.array([outcome.played for _, outcome, *_ in kept], np.int32)
    for arm in np.unique(played[played >= 0]):
        cells = np.ix_(played == arm, revealed_by_any(problem.graph, np.array([arm])))
        rounds.seen[cells] = (least[cells] + most[cells]) / 2
    shown[:, 1 : 1 + problem.depth] = 0.0
    blind = np.unique(shown[:, 1:], axis=0)
    floors, tops = payoff_bounds(problem, np.insert(blind, 0, math.nan, axis=1))
    floors = np.minimum(floors.min(0, initial=math.inf), least.min(0, initial=math.inf))
    rounds.settle_range(*((floors, tops.max(0)) if kept else (0, 0)))
    rounds.tops = np.maximum(rounds.tops, most.max(0, initial=-math.inf))
    return rounds


def _context_of(request: Request) -> Any:
    """What a policy is shown: a dict of features and terms, or a list of unnamed features."""
    spec = request.spec
    if request.row is None:
        return {}
    if not (spec.features.are_named or spec.terms):
        return request.context
    terms = request.row[len(spec.features) :].tolist()
    return dict(zip([*spec.features.names, *spec.terms], [*(request.context or ()), *terms]))
