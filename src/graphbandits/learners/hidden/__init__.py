"""The practitioner's rules for problems with a hidden value."""

from graphbandits.learners.hidden.gradient_rule import GradientRule
from graphbandits.learners.hidden.kaplan_meier import KaplanMeier

__all__ = ["GradientRule", "KaplanMeier"]
