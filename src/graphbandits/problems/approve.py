"""Whether to approve, when only an approval shows if it was good (apple tasting)."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, read_only
from graphbandits.graphs.families import ordered
from graphbandits.problems.base import Declared, Term, Terms, require_outcome
from graphbandits.problems.censored import CensoredProblem, yes_or_no
from graphbandits.problems.spec import AutoHints, ProblemSpec


class ApproveRules(NamedTuple):
    """What an action of `Approve` earns and shows, for compiled code."""

    gain: Term
    loss: Term

    def payoff(self, approved: float, good: float, context: Floats, place: int) -> float:
        return approved * (self.gain.at(context) if good > 0.5 else -self.loss.at(context))

    def bounds(self, approved: float, good: float) -> tuple[float, float]:
        return (good, good) if approved else (0.0, 1.0)


class Approve(CensoredProblem):
    """Approve (`True`) to earn `gain` if the case is good and lose `loss` if not, or decline for 0.

    The outcome of an approval is `good=`. Declining has none: call `update(decision)`. A history
    says of each case whether it was good.

    >>> Approve(gain=1, loss=5).graph.reveals(True)
    (False, True)
    """

    action_name, value_name, payoff_name = "answer", "goodness", "profit"
    outcome_names = ("good",)
    has_success = True
    spec = ProblemSpec(
        question="whether to approve each case",
        row="whether the case was good",
        actions=None,
        terms={"gain": "from approving a good case", "loss": "from approving a bad one"},
        values="yes or no",
        history_options=("good",),
        outcome_cells={"good": "yes or no"},
    )
    can_be_cut_off = False

    def __init__(self, gain: Declared, loss: Declared) -> None:
        terms = Terms(gain=gain, loss=loss)
        self.gain, self.loss = terms.declared.values()
        self.cuts, amounts = read_only(np.array([0.5])), read_only(np.arange(2.0))
        rules = ApproveRules(terms["gain"], terms["loss"])
        self._define(rules, amounts, ordered(2).with_arms((False, True)), terms)

    def arguments(self) -> dict[str, Any]:
        return dict(self._terms.declared)

    def checked_values(self, values: Any) -> Floats:
        good = super().checked_values(values)
        if len(others := good[~np.isin(good, (0, 1))]):
            raise ValueError(f"each case is good (1) or not (0), but one is {others[0]:g}")
        return good

    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        if not action:
            given = {name: each for name, each in outcome.items() if each is not None}
            require_outcome("declining", given, ())
            return (0.0,)
        require_outcome("an approval", outcome, ("good",))
        return (float(yes_or_no("good", outcome["good"])),)

    def success_ranges(self) -> Floats:
        return self._ranges(1.0, 1.0)

    def silent_ranges(self) -> Floats:
        """No news of an approval is good news."""
        return self._ranges(1.0, 1.0)

    def hints(self) -> AutoHints:
        return AutoHints(mean_optimism=-0.3, mean_noise_scale=0.15, value_power=0.0)

    def forecast_in_words(self, forecast: Any) -> str:
        return f"gave the case a chance of {forecast.probability:.1%} to be good"

    def __repr__(self) -> str:
        return f"Approve({', '.join(self._terms.described())})"
