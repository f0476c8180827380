"""Which learners a replay plays."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from graphbandits.core.arrays import Floats
from graphbandits.core.text import option
from graphbandits.core.validation import listed
from graphbandits.experiments.recipes import LEARNERS, Recipes
from graphbandits.learners import Auto, GradientRule, KaplanMeier, Learner, Thompson, ThompsonN
from graphbandits.learners.base import Setting, checked_learner
from graphbandits.replay.request import ReplayRequest
from graphbandits.replay.series import Recording, ReplaySeries
from graphbandits.theory.fit import fits, require_fit

# Payoffs vary little against their range, so Thompson sampling does better with this posterior.
_USUAL = {
    "Auto": Auto(),
    "KaplanMeier": KaplanMeier(),
    "GradientRule": GradientRule(),
    "Seasonal": GradientRule(seasonal=True),
    "ThompsonN": ThompsonN("gaussian"),
    "Thompson": Thompson("gaussian"),
}


class Entrant(NamedTuple):
    name: str
    learner: Learner

    @property
    def is_random(self) -> bool:
        return not isinstance(self.learner, KaplanMeier | GradientRule)

    def tries_every_action(self, stage: ReplaySeries) -> bool:
        return self.learner.reads_losses(_setting(stage.env))

    def on(self, stage: ReplaySeries) -> tuple[Learner, Recording]:
        if isinstance(self.learner, GradientRule):
            return replace(self.learner, top=stage.top), stage.env
        return self.learner, stage.near_env if self.tries_every_action(stage) else stage.env

    def actions(self, stage: ReplaySeries, seed: int, run: int) -> Floats:
        """What is scored in each round of one run."""
        learner, env = self.on(stage)
        return stage.capped(env.play(learner, seed, run))


def entrants_for(request: ReplayRequest, stages: list[ReplaySeries]) -> list[Entrant]:
    setting, has_range = _setting(stages[0].env), stages[0].env.loss_range is not None
    if request.learners is not None:
        chosen = [_named(name) for name in dict.fromkeys(request.learners)]
        for entrant in chosen:
            require_fit(entrant.learner, setting, has_range)
        return chosen
    problem = stages[0].env.problem
    unfit = {
        "KaplanMeier": not problem.shows_values,
        "Seasonal": stages[0].next_date is None,
        "ThompsonN": problem.graph.edge_count == len(problem.graph),
    }
    is_whole = all(stage.near_env.answers_every_action for stage in stages)
    return [
        Entrant(name, learner)
        for name, learner in _USUAL.items()
        if not unfit.get(name)
        and fits(learner, setting, has_range)
        and (is_whole or not learner.reads_losses(setting))
    ]


def _named(name: str) -> Entrant:
    if name.rpartition(":")[0].endswith(".py"):
        make = Recipes(Path(), (), 0, ()).find(option("learners"), name, {})
        try:
            own = checked_learner(make())
        except TypeError as error:
            raise ValueError(f"{option('learners')}: {name}: {error}") from None
        return Entrant(own.label, own)
    known = [*_USUAL, *(each for each in sorted(LEARNERS) if each not in _USUAL)]
    for each in known:
        if each.casefold() == name.casefold().replace("-", ""):
            try:
                return Entrant(each, _USUAL.get(each) or checked_learner(LEARNERS[each]()))
            except TypeError:
                raise ValueError(f"{each} cannot be played from the command line") from None
    raise ValueError(
        f"no learner is named {name!r}; there are {listed(known, 60)}; yours is like mine.py:Name"
    )


def _setting(env: Recording) -> Setting:
    features = 0 if env.contexts is None else env.contexts.shape[1]
    return Setting(env.graph, env.length, env.problem, features, feature_names=env.feature_names)
