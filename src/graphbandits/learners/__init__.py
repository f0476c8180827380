"""The learners. Whatever is exported here is public, and is put through `gb.check_learner`."""

from typing import TYPE_CHECKING

from graphbandits.learners import (  # noqa: F401
    contextual,
    exponential,
    hidden,
    influence,
    paths,
    spectral,
    stochastic,
    tsallis,
)
from graphbandits.learners.auto.auto import Auto as Auto
from graphbandits.learners.base import Learner as Learner
from graphbandits.learners.base import Needs as Needs
from graphbandits.learners.baselines.fixed import Fixed as Fixed
from graphbandits.learners.baselines.uniform import Uniform as Uniform
from graphbandits.learners.contextual import *  # noqa: F403
from graphbandits.learners.exponential import *  # noqa: F403
from graphbandits.learners.hidden import *  # noqa: F403
from graphbandits.learners.influence import *  # noqa: F403
from graphbandits.learners.paths import *  # noqa: F403
from graphbandits.learners.spectral import *  # noqa: F403
from graphbandits.learners.stochastic import *  # noqa: F403
from graphbandits.learners.tsallis import *  # noqa: F403

if not TYPE_CHECKING:  # Type checkers cannot follow a computed list, but do follow the imports.
    __all__ = ["Auto", "Fixed", "Learner", "Needs", "Uniform"]
    __all__ += [*exponential.__all__, *hidden.__all__, *stochastic.__all__, *tsallis.__all__]
    __all__ += [*influence.__all__, *paths.__all__, *spectral.__all__, *contextual.__all__]
