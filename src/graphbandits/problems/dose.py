"""Which dose to give, when the response says whether it was too low, right or too high."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, read_only
from graphbandits.core.validation import number_array, one_of, require_few
from graphbandits.graphs.base import Arm, Labels
from graphbandits.graphs.families import bandit
from graphbandits.problems.base import Terms, require_outcome
from graphbandits.problems.censored import CensoredProblem, rising_actions
from graphbandits.problems.spec import YES_OR_NO_HINTS, AutoHints, Choice, ProblemSpec

_STEP_TO_RIGHT_DOSE = {"low": 1, "right": 0, "high": -1}


class DoseRules(NamedTuple):
    """Doses and values are positions in the list of doses."""

    def payoff(self, dose: float, right: float, context: Floats, place: int) -> float:
        return 1.0 if abs(dose - right) < 0.5 else 0.0

    def bounds(self, dose: float, right: float) -> tuple[float, float]:
        if right == dose:
            return right, right
        return (dose + 1.0, math.inf) if right > dose else (-math.inf, dose - 1.0)


class Dose(CensoredProblem):
    """Give one of the doses, and earn 1 if it is the right one. Not for clinical use.

    Doses are amounts, or names from the lowest to the highest. The outcome is `response=`: "low" if
    the dose was too low, "right" or "high". A history lists each patient's right dose. An amount
    counts as the nearest dose, unless `bands` gives the amount from which each dose after the first
    is the right one.

    >>> Dose(["low", "medium", "high"]).graph.reveals("medium")
    ('medium',)
    """

    action_name, value_name, payoff_name = "dose", "right dose", "successes"
    outcome_names = ("response",)
    has_success = True
    spec = ProblemSpec(
        question="which dose to give",
        row="the right dose",
        actions="doses",
        choices={"bands": Choice("the amount from which each later dose is right")},
        values="names",
        outcome_cells={"response": "names"},
    )
    shows_values = can_be_cut_off = False

    def __init__(self, doses: Iterable[Arm], bands: Iterable[float] | None = None) -> None:
        require_few("doses", doses)
        require_few("bands", bands)
        doses = list(doses) if isinstance(doses, Iterable) and not isinstance(doses, str) else doses
        self._are_named = isinstance(doses, list) and all(isinstance(dose, str) for dose in doses)
        self.doses = (
            Labels(doses, "doses").all if self._are_named else rising_actions("doses", doses)[0]
        )
        k = len(self.doses)
        if k < 2:
            raise ValueError("there must be at least two doses")
        bands = list(bands) if isinstance(bands, Iterable) else bands
        self.bands = None if bands is None else number_array("bands", bands, 1)
        if self.bands is not None and (
            len(self.bands) != k - 1 or np.any(np.diff(self.bands) <= 0)
        ):
            raise ValueError(f"bands must be {k - 1} rising amounts, one between each two doses")
        self.cuts = read_only(np.arange(0.5, k - 1, dtype=np.float64))
        positions = read_only(np.arange(k, dtype=np.float64))
        self._define(DoseRules(), positions, bandit(k).with_arms(self.doses), Terms())

    def arguments(self) -> dict[str, Any]:
        bands = None if self.bands is None else self.bands.tolist()
        return {"doses": list(self.doses), "bands": bands}

    def checked_values(self, values: Any) -> Floats:
        if self._are_named and (self.bands is None or np.asarray(values).dtype.kind in "UO"):
            return super().checked_values([self.graph.labels.position(name) for name in values])
        amounts = number_array(self.value_name, values, 1, least=0)
        bands = self.bands
        if bands is None:
            bands = np.convolve(np.array(self.doses, np.float64), [0.5, 0.5], "valid")
        return super().checked_values(np.searchsorted(bands, amounts, "right"))

    def values_behind(self, action: float, outcome: Mapping[str, Any]) -> Sequence[float]:
        require_outcome("a dose", outcome, ("response",))
        one_of("response", outcome["response"], _STEP_TO_RIGHT_DOSE)
        return (action + _STEP_TO_RIGHT_DOSE[outcome["response"]],)

    def success_ranges(self) -> Floats:
        return self._ranges(self.amounts, self.amounts)

    def hints(self) -> AutoHints:
        return YES_OR_NO_HINTS._replace(
            mean_noise_scale=0.2, shape_noise_scale=0.2, value_power=0.0
        )

    def forecast_in_words(self, forecast: Any) -> str:
        return f"gave that dose a chance of {forecast.probability:.0%} to be right"

    def amounts_of(self, actions: Any) -> Floats:
        if isinstance(actions[0], str) or set(actions) <= set(self.doses):
            return np.array([self.graph.labels.position(each) for each in actions], np.float64)
        return self.checked_values(actions)[:, 0]

    def outcome_in(self, cells: dict[str, Any]) -> dict[str, Any]:
        return {"response": cells["response"] and cells["response"].lower()}
