"""What a problem says of itself to the commands and to `Auto`, which know no problem by name."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Floats

OPENING = 28
GROWTH = 50
"""A grid reaches this many times the opening's largest value."""
_FINEST_SHARE = 0.02
_TIME_LIMITS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


class ActionGrid(NamedTuple):
    """A wide grid of actions, and a narrow one for learners that try them all."""

    wide: list[float]
    near: list[float]
    """Up to twice the opening's largest value, for learners that have to try every action."""
    top: float
    """The most to expect, for now."""


def opening_length(values: Floats) -> int:
    """It holds at least three values above zero. That may take the whole series."""
    positive = np.flatnonzero(values > 0)
    return max(
        min(OPENING, len(values) // 5), positive[2] + 1 if len(positive) > 2 else len(values)
    )


def amounts_grid(opening: Floats, most: float = math.inf) -> ActionGrid:
    """Round steps that grow with the amount, whole where the values are."""
    # An outlier would make the steps coarse.
    top = min(
        float(opening.max()), 4 * float(np.quantile(opening[opening > 0], 0.75)), most or math.inf
    )
    least_step = max(_FINEST_SHARE * top / 2, float(np.all(opening % 1 == 0)))
    amounts = [0.0]
    while amounts[-1] < min(GROWTH * top, most):
        step = _round_step(max(least_step, _FINEST_SHARE * amounts[-1]))
        amounts.append(float(f"{(math.floor(amounts[-1] / step + 1e-9) + 1) * step:.12g}"))
    return _grid(amounts, top, most)


def limits_grid(opening: Floats, cut_off: Bools, most: float = math.inf) -> ActionGrid:
    """Ten limits to each power of ten. None lies beyond where the log's own limit stopped jobs."""
    top, finished = float(opening.max()), opening[~cut_off]
    if cut_off.any() and not np.any(finished > opening[cut_off].max()):
        most = min(most, top)
    shortest = min(float(opening[opening > 0].min()) / 2, top / 100)
    powers = range(
        math.floor(math.log10(max(shortest, top / 1e6))), math.ceil(math.log10(GROWTH * top))
    )
    limits = [float(f"{digit}e{power}") for power in powers for digit in _TIME_LIMITS]
    return _grid(limits, top, most)


def _grid(amounts: list[float], top: float, most: float) -> ActionGrid:
    capped = sorted({min(amount, most) for amount in amounts})
    wide = [int(amount) if float(amount).is_integer() else amount for amount in capped]
    return ActionGrid(wide, wide[: max(int(np.searchsorted(wide, 2 * top)) + 1, 2)], 1.5 * top)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least * (1 - 1e-9))


CellKind = Literal["amounts", "yes or no", "names"]


class Choice(NamedTuple):
    """An argument of a problem that is neither its actions nor a term."""

    meaning: str
    among: tuple[str, ...] = ()
    """The first is the default. Without any, it is an optional list of amounts."""


@dataclass(frozen=True)
class ProblemSpec:
    """How a problem is stated in `graphbandits replay` and `agent`, and read from their tables."""

    question: str
    row: str
    """What a row of its history holds."""
    actions: str | None
    """The name of the argument that lists them."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """What each price or cost is for."""
    zero_by_default: tuple[str, ...] = ()
    may_be_negative: tuple[str, ...] = ()
    choices: Mapping[str, Choice] = field(default_factory=dict)
    values: CellKind = "amounts"
    """What its history and its actions are written as. "names" may be amounts too."""
    history_options: tuple[Literal["stocked", "finished", "second", "good"], ...] = ()
    """The fields of a `ReplayRequest` that apply to it, beyond those that always do."""
    outcome_cells: Mapping[str, CellKind] = field(default_factory=dict)
    """The columns of an outcome, if they are not just `outcome_names` as amounts."""
    has_one_round_a_date: bool = False
    limit_penalty: str | None = None
    """If its actions are limits on a wait: the term without which they can only be listed."""


class AutoHints(NamedTuple):
    """How `Auto` starts and explores on a problem. Optimism and noise multiply its uncertainty.

    Optimism above 0 expects lower values. It should favour the actions that show more, or else
    the hope of a better payoff.
    """

    mean_optimism: float = 0.0
    mean_noise_scale: float = 0.2
    shape_optimism: float = 0.0
    shape_noise_scale: float = 0.0
    optimism_growth: float = 0.0
    """The shape's optimism grows as this power of t: a longer run repays more exploring."""
    probes: bool = False
    """Whether a better action may hide far off, among those that show more."""
    alarm: float = 3.5
    """The log likelihood ratio that shows a jump, before an allowance for the run's length."""
    hidden_side: int = 0
    """The side of the action on which a jump may hide."""
    mean_prior: float = 4.0
    shape_prior: float = 0.1
    kind_prior: float = 0.12
    plan_life: float = 3e-3
    """A plan that is reused repeats its noise, so a longer life is faster but explores less."""
    value_power: float = 0.5
    """The value to this power is roughly logistic. 0 stands for classes, taken as they are."""


YES_OR_NO_HINTS = AutoHints(
    mean_noise_scale=0.6,
    shape_noise_scale=1.0,
    alarm=15.0,
    mean_prior=1.0,
    shape_prior=1.5,
    kind_prior=0.4,
)
"""For outcomes that only say on which side of the action the value lies."""
