"""The learners. Whatever is exported here is public, and is put through `gb.check_learner`."""

from typing import TYPE_CHECKING

from graphbandits.learners.auto.auto import Auto as Auto
from graphbandits.learners.base import Learner as Learner
from graphbandits.learners.base import Needs as Needs
from graphbandits.learners.baselines import Fixed as Fixed
from graphbandits.learners.baselines import Uniform as Uniform
from graphbandits.learners.censored import *  # noqa: F403
from graphbandits.learners.contextual import *  # noqa: F403
from graphbandits.learners.exponential import *  # noqa: F403
from graphbandits.learners.influence import *  # noqa: F403
from graphbandits.learners.paths import *  # noqa: F403
from graphbandits.learners.spectral import *  # noqa: F403
from graphbandits.learners.stochastic import *  # noqa: F403
from graphbandits.learners.tsallis import TsallisFTRL as TsallisFTRL
from graphbandits.learners.tsallis import TsallisINF as TsallisINF

if not TYPE_CHECKING:  # Type checkers cannot follow a computed list, but do follow the imports.
    __all__ = [name for name in dir() if name[0].isupper() and name != "TYPE_CHECKING"]
