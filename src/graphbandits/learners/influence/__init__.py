"""Learners that look for the most influential node of a network that they cannot see."""

from graphbandits.learners.influence.bare import BARE
from graphbandits.learners.influence.graph_moss import GraphMOSS

__all__ = ["BARE", "GraphMOSS"]
