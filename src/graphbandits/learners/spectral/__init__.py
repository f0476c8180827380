"""Learners for rewards that are smooth on a similarity network."""

from graphbandits.learners.spectral.eliminator import SpectralEliminator
from graphbandits.learners.spectral.thompson import SpectralTS
from graphbandits.learners.spectral.ucb import SpectralUCB

__all__ = ["SpectralEliminator", "SpectralTS", "SpectralUCB"]
