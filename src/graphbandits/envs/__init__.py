"""What happens each round. This is the only layer that knows a loss that was not revealed."""

from graphbandits.envs.base import Environment
from graphbandits.envs.congestion import Congestion
from graphbandits.envs.lower_bounds import (
    HiddenGraphAdversary,
    StrongAdversary,
    UnobservableAdversary,
    WeakAdversary,
)
from graphbandits.envs.networks import Influence, Ratings
from graphbandits.envs.replay import Replay
from graphbandits.envs.sets import Routing, Sets
from graphbandits.envs.stochastic import (
    Bernoulli,
    Contextual,
    Gaussian,
    RandomWalk,
    SlotMachines,
    Switching,
)
from graphbandits.envs.tables import Custom, Table

__all__ = [
    "Bernoulli",
    "Congestion",
    "Contextual",
    "Custom",
    "Environment",
    "Gaussian",
    "HiddenGraphAdversary",
    "Influence",
    "RandomWalk",
    "Ratings",
    "Replay",
    "Routing",
    "Sets",
    "SlotMachines",
    "StrongAdversary",
    "Switching",
    "Table",
    "UnobservableAdversary",
    "WeakAdversary",
]
