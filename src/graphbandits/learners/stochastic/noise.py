"""Observations whose variances are known."""

from dataclasses import replace
from typing import NamedTuple

from graphbandits.core.protocol import Feedback
from graphbandits.core.validation import number
from graphbandits.learners.base import Needs, Setting


class Noise(NamedTuple):
    """An observation varies as its loss does, plus 1/w on an edge of precision w."""

    loss_variance: float
    edge_variance: float
    """That of an edge of precision 1, once losses are scaled. It is 0 if edges add no noise."""

    def precision(self, feedback: Feedback, n: int) -> float:
        """One over the variance of the n-th observation."""
        variance = self.loss_variance
        if self.edge_variance > 0.0 and feedback.weights[n] > 0.0:  # It is NaN on an exact edge.
            variance += self.edge_variance / feedback.weights[n]
        return 1.0 / min(max(variance, 1e-90), 1e90)  # So that weighted sums stay finite.


def known_noise(setting: Setting, loss_sd: float | None) -> Noise | None:
    """None unless the graph or the user states a variance."""
    noisy = setting.graph.weights == "precision"
    if not noisy and loss_sd is None:
        return None
    if noisy and setting.live and setting.graph.shown == "never":
        raise ValueError("an agent cannot weigh observations by the precisions of a hidden graph")
    sd = 0.5 if loss_sd is None else float(loss_sd) * setting.scale
    return Noise(sd * sd, setting.scale**2 if noisy else 0.0)


def with_known_noise(needs: Needs, loss_sd: float | None) -> Needs:
    """The needs of a learner that uses `known_noise`. A stated deviation stands for the range."""
    if loss_sd is not None:
        number("loss_sd", loss_sd, least=0)
    return replace(needs, loss_range=loss_sd is None, weights=(*needs.weights, "precision"))
