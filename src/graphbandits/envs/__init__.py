"""What happens each round. This is the only layer that knows a loss that was not revealed."""

from graphbandits.envs.base import Environment
from graphbandits.envs.congestion import Congestion
from graphbandits.envs.contextual import Contextual
from graphbandits.envs.custom import Custom
from graphbandits.envs.drifting import RandomWalk, Switching
from graphbandits.envs.independent import Bernoulli, Gaussian, SlotMachines
from graphbandits.envs.influence import Influence
from graphbandits.envs.lower_bounds import (
    HiddenGraphAdversary,
    StrongAdversary,
    UnobservableAdversary,
    WeakAdversary,
)
from graphbandits.envs.ratings import Ratings
from graphbandits.envs.replay import Replay
from graphbandits.envs.routing import Routing
from graphbandits.envs.sets import Sets
from graphbandits.envs.table import Table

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
