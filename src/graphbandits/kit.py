"""The pieces that the built-in learners are made of, for writing your own."""

from graphbandits._jit.compile import compiled
from graphbandits.core.arrays import cell, zeros
from graphbandits.core.edges import Edges
from graphbandits.core.protocol import Feedback, Turn
from graphbandits.core.rng import Rng
from graphbandits.core.search import lowest
from graphbandits.core.sum_tree import SumTree, new_sum_tree
from graphbandits.learners.base import ArmChange, Setting
from graphbandits.learners.exponential.estimator import (
    Estimator,
    Weighing,
    new_estimator,
    notes_needed,
)
from graphbandits.learners.exponential.weights import (
    ExpWeights,
    Schedule,
    constant,
    falling,
    new_exp_weights,
)

__all__ = [
    "ArmChange",
    "Edges",
    "Estimator",
    "ExpWeights",
    "Feedback",
    "Rng",
    "Schedule",
    "Setting",
    "SumTree",
    "Turn",
    "Weighing",
    "cell",
    "compiled",
    "constant",
    "falling",
    "lowest",
    "new_estimator",
    "new_exp_weights",
    "new_sum_tree",
    "notes_needed",
    "zeros",
]
