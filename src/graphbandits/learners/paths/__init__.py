"""Learners whose action is a route, or another set of arms."""

from graphbandits.learners.baselines import FollowMap
from graphbandits.learners.paths.comband import ComBand
from graphbandits.learners.paths.fpl_ix import FPLIX

__all__ = ["FPLIX", "ComBand", "FollowMap"]
