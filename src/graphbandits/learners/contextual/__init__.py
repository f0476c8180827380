"""Learners that use each decision's features."""

from graphbandits.learners.contextual.exp4_g import Exp4G
from graphbandits.learners.contextual.linear import LinTS, LinUCB
from graphbandits.learners.contextual.square_cb import SquareCBG

__all__ = ["Exp4G", "LinTS", "LinUCB", "SquareCBG"]
