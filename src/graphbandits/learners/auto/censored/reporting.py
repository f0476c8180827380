"""A forecast of a hidden value, from the chances of its cells, as a report's numbers."""

import math

from graphbandits._jit.compile import large_kernel
from graphbandits.core.arrays import Floats
from graphbandits.core.exp import logistic
from graphbandits.learners.auto.censored.belief import Belief
from graphbandits.learners.auto.censored.forecast import ECHOES
from graphbandits.learners.censored.planner import ValueCells
from graphbandits.learners.forecast import CHANCES, Reported


@large_kernel
def write_distribution(
    below: Floats, cells: ValueCells, are_classes: bool, numbers: Floats
) -> None:
    """Within a cell the value is taken to be even, except in the two that are open."""
    typical, cuts, mean, place = cells.typical[0], cells.cuts, 0.0, 0
    for cell in range(len(typical)):
        chance = below[cell + 1] - below[cell]
        mean += chance * typical[cell]
        while place < len(CHANCES) and (CHANCES[place] <= below[cell + 1] or cell == len(cuts)):
            value = typical[cell]
            if 0 < cell < len(cuts) and not are_classes and value != math.floor(value):
                share = (CHANCES[place] - below[cell]) / chance
                value = cuts[cell - 1] + share * (cuts[cell] - cuts[cell - 1])
            numbers[Reported.QUANTILES.value + place] = value
            place += 1
    numbers[Reported.MEAN.value] = mean
    numbers[Reported.ROUNDING.value] = are_classes


@large_kernel
def write_effects(belief: Belief, cells: ValueCells, effects: Floats) -> None:
    """What the recent errors, and then each column, add to the mean. A pair's is split evenly."""
    regression, selector, now = belief.forecast.regression, belief.forecast.selector, belief.now
    for column in range(len(effects)):
        effects[column] = 0.0
    for one in range(1, regression.counts.active[0]):
        slot = regression.active[one]
        effect = regression.mean[slot] * regression.inputs[one]
        if slot < regression.fixed:
            effects[max(slot - ECHOES, 0)] += effect
        else:
            for side in range(2):
                effects[1 + selector.columns[regression.family[slot] - 2, side]] += 0.5 * effect
    # The slope of the mean in the centre, by the smooth distribution.
    edges, typical, slope = belief.shape.edges, cells.typical[0], 0.0
    for edge in range(1, len(typical)):
        under = logistic((edges[edge] - now.location[0]) / now.scale[0])
        slope += (typical[edge] - typical[edge - 1]) * under * (1.0 - under) / now.scale[0]
    for column in range(len(effects)):
        effects[column] *= slope * belief.members.weights[0]
