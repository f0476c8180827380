"""The practitioner's rules for problems with a hidden value."""

from graphbandits.learners.censored.gradient_rule import GradientRule
from graphbandits.learners.censored.kaplan_meier import KaplanMeier

__all__ = ["GradientRule", "KaplanMeier"]
