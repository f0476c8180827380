"""How long to wait for a job before giving up."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats
from graphbandits.core.validation import number
from graphbandits.graphs.families import ordered
from graphbandits.problems.base import Declared, Term, Terms, require_outcome
from graphbandits.problems.censored import CensoredProblem, just_above, rising_actions, yes_or_no
from graphbandits.problems.spec import ActionGrid, AutoHints, ProblemSpec, limits_grid

_EARLIEST_CUT = 0.95  # Of the limit. Timers are not exact.


class TimeoutRules(NamedTuple):
    """What an action of `Timeout` earns and shows, for compiled code."""

    penalty: Term

    def payoff(self, limit: float, run_time: float, context: Floats, place: int) -> float:
        return -run_time if run_time <= limit else -limit - self.penalty.at(context)

    def bounds(self, limit: float, run_time: float) -> tuple[float, float]:
        if run_time <= limit:
            return run_time, run_time
        return np.nextafter(limit, math.inf), math.inf


class Timeout(CensoredProblem):
    """Set a time limit. The payoff is minus the wait, and minus `penalty` more if it is cut off.

    The outcome is `elapsed=` and `finished=`, which settle every shorter limit. In a history, a job
    that never finishes has a run time of infinity.

    >>> Timeout([1, 5, 30], penalty=60).graph.reveals(5)
    (1, 5)
    """

    action_name, value_name, payoff_name = "limit", "run time", "payoff"
    outcome_names = ("elapsed", "finished")
    has_success = True
    spec = ProblemSpec(
        question="how long to wait before giving up",
        row="the run time",
        actions="limits",
        terms={"penalty": "for a job that is cut off, in the run times' unit"},
        history_options=("finished",),
        outcome_cells={"elapsed": "amounts", "finished": "yes or no"},
        limit_penalty="penalty",
    )

    def __init__(self, limits: Iterable[float], penalty: Declared) -> None:
        self.limits, amounts = rising_actions("limits", limits)
        terms = Terms(penalty=penalty)
        self.penalty, self.cuts = terms.declared["penalty"], just_above(amounts)
        graph = ordered(len(amounts)).with_arms(self.limits)
        self._define(TimeoutRules(terms["penalty"]), amounts, graph, terms)

    def arguments(self) -> dict[str, Any]:
        return {"limits": list(self.limits), "penalty": self.penalty}

    def checked_values(self, values: Any) -> Floats:
        if np.asarray(values).dtype.kind == "f":
            values = np.where(np.isposinf(values), 2 * self.amounts[-1] + 1, values)
        return super().checked_values(values)

    def censored_range(self, values: Floats, flags: Bools) -> tuple[Floats, Floats]:
        """A job that was cut off had not finished by then."""
        return super().censored_range(
            np.where(flags[:, np.newaxis], just_above(values), values), flags
        )

    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        require_outcome("a time limit", {"elapsed": None, **outcome}, ("elapsed", "finished"))
        finished = yes_or_no("finished", outcome["finished"])
        if finished and "elapsed" not in outcome:
            raise TypeError("the outcome of a job that finished needs elapsed=…")
        elapsed = number("elapsed", outcome.get("elapsed", action), least=0)
        if finished and elapsed > action:
            raise ValueError(
                f"a job cannot have finished at {elapsed:g} with a limit of {action:g}"
            )
        if not finished and elapsed < _EARLIEST_CUT * action:
            raise ValueError(
                f"a job that stopped unfinished at {elapsed:g} was not cut off by the limit of "
                f"{action:g}; cancel the decision if it failed for another reason"
            )
        return (elapsed if finished else math.inf,)

    def success_ranges(self) -> Floats:
        return self._ranges(0.0, self.amounts)

    def silent_ranges(self) -> Floats:
        """A job that is cut off."""
        return self._ranges(just_above(self.amounts), math.inf)

    def hints(self) -> AutoHints:
        return AutoHints(shape_optimism=1.0, probes=True, alarm=8.0, value_power=0.05)

    @classmethod
    def grid_for(
        cls, opening: Floats, censored: Bools, most: float, arguments: Mapping[str, Any]
    ) -> ActionGrid:
        return limits_grid(opening, censored, most)
