"""Exponential weights, for losses that may be adversarial."""

from graphbandits.learners.exponential.ada_hedge import AdaHedge
from graphbandits.learners.exponential.elp import ELP, ELPP
from graphbandits.learners.exponential.exp3 import Exp3
from graphbandits.learners.exponential.exp3_dom import Exp3DOM
from graphbandits.learners.exponential.exp3_g import Exp3G
from graphbandits.learners.exponential.exp3_ix import Exp3IX
from graphbandits.learners.exponential.exp3_res import Exp3Res
from graphbandits.learners.exponential.exp3_set import Exp3SET
from graphbandits.learners.exponential.hedge import Hedge
from graphbandits.learners.exponential.noisy import Exp3Basic, Exp3IXb, Exp3IXt, Exp3WIX

__all__ = [
    "ELP",
    "ELPP",
    "AdaHedge",
    "Exp3",
    "Exp3Basic",
    "Exp3DOM",
    "Exp3G",
    "Exp3IX",
    "Exp3IXb",
    "Exp3IXt",
    "Exp3Res",
    "Exp3SET",
    "Exp3WIX",
    "Hedge",
]
