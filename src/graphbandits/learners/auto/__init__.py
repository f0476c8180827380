"""The default learner, and the named learner that it resolves to in each kind of setting."""

from graphbandits.learners.base import Learner, Needs, Setting

MOST_FEATURES = 2_000
"""On a problem."""


class AutoLearner(Learner):
    """What `Auto` and the learners that it resolves to have in common."""

    needs = Needs(
        loss_range=False,
        weights=("probability", "signal", "precision"),
        network_rules=True,
        sets=True,
    )

    def reads_losses(self, setting: Setting) -> bool:
        return False
