import math
from typing import Any, NamedTuple

import numpy as np

from graphbandits._jit.calls import DONE, Call
from graphbandits.core.arrays import Floats, Ints, read_only, zeros
from graphbandits.core.buffers import RoundBuffers
from graphbandits.core.rng import Rng
from graphbandits.core.scale import scale_for
from graphbandits.core.validation import require_few, true_or_false
from graphbandits.envs.base import Environment, Scoring, Steps
from graphbandits.envs.steps import EnvironmentBuffers, Total
from graphbandits.learners.censored.planner import best_of
from graphbandits.problems.censored import CensoredProblem, CompiledProblem


class History(NamedTuple):
    """What a log knows of each round's hidden values, and the payoffs that follow."""

    compiled: CompiledProblem
    lowest: Floats
    highest: Floats
    """Each round's hidden values lie between these."""
    contexts: Floats
    shown: int
    """This many rounds show all that is known of their values, whatever is played."""

    def payoff(self, t: int, action: float, best_case: bool) -> float:
        """Where the value is not known exactly, the least or the most that the action earned."""
        context, total = self.contexts[t - 1], 0.0
        for place in range(self.lowest.shape[1]):
            low, high = self.lowest[t - 1, place], self.highest[t - 1, place]
            earned = self.compiled.rules.payoff(action, low, context, place)
            if low < high:
                for value in (min(max(action, low), high), high):
                    other = self.compiled.rules.payoff(action, value, context, place)
                    earned = max(earned, other) if best_case else min(earned, other)
            total += earned
        return total

    def add_payoffs(self, t: int, totals: Floats) -> None:
        """The least that each action earned. The usual case has a loop that vectorises."""
        rules, amounts, context = self.compiled.rules, self.compiled.amounts, self.contexts[t - 1]
        if self.lowest[t - 1, 0] < self.highest[t - 1, 0]:
            for arm in range(len(totals)):
                totals[arm] += self.payoff(t, amounts[arm], False)
            return
        for place in range(self.lowest.shape[1]):
            value = self.lowest[t - 1, place]
            for arm in range(len(totals)):
                totals[arm] += rules.payoff(amounts[arm], value, context, place)

    def show_bounds(self, t: int, action: float, buffers: RoundBuffers) -> None:
        self.compiled.show_bounds(action, self.lowest[t - 1], self.highest[t - 1], buffers)
        for place in range(self.lowest.shape[1] * (t <= self.shown)):
            buffers.bounds[buffers.slot[0], 2 * place] = self.lowest[t - 1, place]
            buffers.bounds[buffers.slot[0], 2 * place + 1] = self.highest[t - 1, place]

    def loss(self, t: int, arm: int, rng: Rng) -> float:
        return -self.payoff(t, self.compiled.amounts[arm], False)


class Replay(Environment):
    """A problem played through a history of its hidden value, such as each day's true demand.

    A learner sees only what its own action would have shown of each value.

    Args:
        contexts: Each round's features: a frame, an array, or a list of dicts.
        cut_off: True for each round whose value is only known to be this or more, such as a day
            that sold out. Learners then see no more than the log does, and payoffs are the least
            that the log allows.
        show_all: Tell learners that read the hidden value all that the history knows of it,
            whatever they play. That shows what hiding it costs.
        terms: A column for each term that the problem leaves open, such as a bid's `value=`.
    """

    problem: CensoredProblem
    is_random = False

    def __init__(
        self,
        problem: CensoredProblem,
        values: Any,
        contexts: Any = None,
        *,
        cut_off: Any = None,
        show_all: bool = False,
        **terms: Any,
    ) -> None:
        if not isinstance(problem, CensoredProblem):
            raise TypeError(
                f"problem must be one with a hidden value, such as gb.problems.Stock(…), "
                f"not a {type(problem).__name__}"
            )
        super().__init__(problem.graph, problem.loss_range)
        self.problem, lowest = problem, problem.checked_values(values)
        self.length = rounds = len(lowest)
        self._set_contexts(contexts)
        columns = [np.zeros((rounds, 0)) if self.contexts is None else self.contexts]
        for name, term in zip(problem.terms, problem.checked_terms(terms)):
            if np.ndim(term) and len(term) != rounds:
                raise ValueError(f"{name} has {len(term)} rows for {rounds} rounds")
            columns.append(np.broadcast_to(term, rounds)[:, np.newaxis])
        table = read_only(np.ascontiguousarray(np.hstack(columns)))
        self.contexts = table if table.size else None
        lowest, highest = problem.censored_range(lowest, _checked_flags(cut_off, rounds))
        self.history = History(
            problem.compiled,
            read_only(lowest),
            read_only(highest),
            table,
            rounds * true_or_false("show_all", show_all),
        )

    def start(self, rng: np.random.Generator) -> History:
        return self.history

    def steps(
        self, losses: Any, env_buffers: EnvironmentBuffers, buffers: RoundBuffers, scoring: Scoring
    ) -> Steps:
        if buffers.arms.size and not self.answers_every_action:
            raise ValueError(
                "this log is cut off, so it lacks losses that a learner of losses would be shown; "
                "use gb.Auto(), gb.KaplanMeier(), gb.GradientRule() or gb.Fixed(…)"
            )
        score = self._score(losses, env_buffers._replace(scale=scale_for(None)), buffers, scoring)
        if score and scoring.against == "best_fixed":
            score = Call(
                _score_best_fixed, losses, env_buffers, buffers.t, zeros(buffers.arm_count)
            )
        return Steps(
            advance=None,
            show=self._show(buffers),
            respond=Call(_respond, losses, env_buffers, buffers),
            censor=None,
            score=score,
            react=None,
        )

    @property
    def answers_every_action(self) -> bool:
        history = self.history
        return not np.any(
            (history.lowest < history.highest) & (history.lowest < self.problem.cuts[-1])
        )


def _checked_flags(cut_off: Any, rounds: int) -> Any:
    require_few("cut_off", cut_off)
    flags = np.zeros(rounds, np.bool_) if cut_off is None else np.asarray(cut_off)
    if flags.shape != (rounds,) or not np.isin(flags, (0, 1)).all():
        raise ValueError(f"cut_off must be True or False for each of the {rounds} rounds")
    return flags.astype(np.bool_)


def _score_best_fixed(
    history: History, env_buffers: EnvironmentBuffers, t: Ints, totals: Floats
) -> int:
    history.add_payoffs(t[0], totals)
    env_buffers.run_totals[Total.BEST] = -totals[best_of(totals, 0)]
    return DONE


def _respond(history: History, env_buffers: EnvironmentBuffers, buffers: RoundBuffers) -> int:
    t, compiled = buffers.t[0], history.compiled
    action = compiled.amounts[buffers.played[buffers.slot[0]]]
    earned = history.payoff(t, action, False)
    if not math.isfinite(earned):
        raise ValueError("the payoff is not a finite number")
    env_buffers.run_totals[Total.PAID] -= earned
    history.show_bounds(t, action, buffers)
    compiled.show_losses(history.lowest[t - 1], env_buffers.side_observations, buffers)
    return DONE
