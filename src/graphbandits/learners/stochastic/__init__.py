"""Learners for losses drawn independently from fixed distributions."""

from graphbandits.learners.stochastic.alpha_sample import AlphaSample
from graphbandits.learners.stochastic.thompson import Thompson, ThompsonN
from graphbandits.learners.stochastic.ucb import UCB, UCBN, UCBMaxN
from graphbandits.learners.stochastic.ucb_lp import UCBLP

__all__ = ["UCB", "UCBLP", "UCBN", "AlphaSample", "Thompson", "ThompsonN", "UCBMaxN"]
