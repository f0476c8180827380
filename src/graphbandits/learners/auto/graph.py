"""`Auto` on a graph: find the arm most worth observing, and the cheapest way to observe it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Ints, cells, zeros
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.learners.auto import AutoLearner
from graphbandits.learners.auto.cleaning import Cleaner, CleaningParams, new_cleaner
from graphbandits.learners.auto.monitor import (
    Fallback,
    MonitorParams,
    RegretMonitor,
    new_fallback,
    new_regret_monitor,
)
from graphbandits.learners.auto.posterior import ArmPosterior, PosteriorParams, new_arm_posterior
from graphbandits.learners.base import Setting


class LastChoice(NamedTuple):
    """The arm that looked best, the one to learn about, and the one played."""

    next_refresh: Ints
    leader: Ints
    target: Ints
    chosen: Ints
    has_tired: Ints


class GraphAutoParams(NamedTuple):
    """The constants of `GraphAuto`."""

    impatience: float = 2.0  # A round spent on a look costs this many times the hope behind it.
    # Looks that teach nothing of the arm played stop at (this × t × noise/cost)^(2/3).
    looks: float = 0.25
    least_wait: int = 8
    posterior: PosteriorParams = PosteriorParams()
    cleaning: CleaningParams = CleaningParams()
    monitor: MonitorParams = MonitorParams()


class GraphAutoState(NamedTuple):
    """A run of `GraphAuto`."""

    posterior: ArmPosterior
    cleaner: Cleaner
    monitor: RegretMonitor
    fallback: Fallback
    revealers: Ints
    """Where the graph is not shown first: the best arm that has revealed each, or −1."""
    plan: LastChoice
    self_loops: bool
    shown_first: bool
    params: GraphAutoParams

    def choose(self, turn: Turn) -> int:
        posterior, plan, rng = self.posterior, self.plan, turn.rng
        is_late = posterior.pending.start_turn(turn.t)
        if turn.t > plan.next_refresh[0]:
            posterior.refresh_all(rng)
            plan.next_refresh[0] = turn.t + min(turn.t // 8, self.longest_wait())
        if self.monitor.has_given_up():
            return self.fallback.choose(posterior.shared, turn)
        if posterior.fatigue.slope():
            posterior.charge_fatigue()
        plan.chosen[0] = arm = self.best_look(turn)
        graph, target = turn.graph, plan.target[0]
        posterior.pending.add(target)
        first, last = 0, 0
        if is_late and graph.shown() and not len(graph.target_weights):
            first, last = graph.out_start[arm], graph.out_stop[arm]
        for place in range(first - 1, last):
            expected = target if place < first else graph.targets[place]
            if expected != target:
                posterior.pending.add(expected)
            posterior.refresh(expected, rng)
        return arm

    def best_look(self, turn: Turn) -> int:
        posterior, plan, rng = self.posterior, self.plan, turn.rng
        plan.leader[0] = leader = turn.available.lowest(posterior.means, rng)[0]
        best, blind = posterior.means[leader], not self.sees_itself(leader, turn)
        if blind:  # Playing it will not settle its doubt, so any arm within that doubt is a rival.
            posterior.scores[leader] = best + posterior.widths[leader]
        plan.target[0] = target = turn.available.lowest(posterior.scores, rng)[0]
        hope = max(best - posterior.scores[target], 0.0) + 1e-3 * posterior.widths[target]
        if target == leader:
            return leader
        if blind and posterior.widths[leader] > posterior.widths[target]:
            posterior.refresh(target, rng)
            plan.target[0] = target = leader
        arm = self.revealer_of(target, best, hope, turn)
        if not self.sees_itself(target, turn):
            count, shared = (
                posterior.kalman.confidence(target, posterior.shared.now[0]),
                posterior.shared,
            )
            cost = count * math.sqrt(count) * (posterior.means[arm] - best)
            if cost > self.params.looks * shared.now[0] * math.sqrt(shared.noise[0]):
                posterior.scores[target] = posterior.means[target] + posterior.widths[target]
                plan.target[0] = arm = leader
        return arm

    def longest_wait(self) -> int:
        return self.params.least_wait + len(self.revealers) // 4

    def sees_itself(self, arm: int, turn: Turn) -> bool:
        return bool(self.self_loops or (turn.graph.shown() and turn.graph.loops[arm]))

    def revealer_of(self, target: int, best: float, hope: float, turn: Turn) -> int:
        """The arm with the least regret for all that it shows, among those that show the target."""
        graph, posterior, chosen, least = turn.graph, self.posterior, -1, math.inf
        if graph.shown():
            for place in range(graph.in_start[target], graph.in_stop[target]):
                arm = int(graph.sources[place])
                others = graph.out_stop[arm] - graph.out_start[arm] - 1
                shown = 1.5 * hope + others * posterior.shared.optimism[0]
                if len(graph.source_weights):
                    shown *= self.cleaner.precision_share(
                        graph.source_weights[place], posterior.shared
                    )
                price = (posterior.means[arm] - best + self.params.impatience * hope) / (
                    shown + 1e-300
                )
                if price < least and turn.available.allows(arm):
                    chosen, least = arm, price
        else:  # It is remembered again if it still reveals the target.
            chosen, self.revealers[target] = int(self.revealers[target]), -1
        if chosen < 0 or not turn.available.allows(chosen):
            return (
                target if self.self_loops else turn.available.draw(len(self.revealers), turn.rng)[0]
            )
        return chosen

    def update(self, feedback: Feedback) -> None:
        posterior, cleaner, means = self.posterior, self.cleaner, self.posterior.means
        shared, own_mean = posterior.shared, means[feedback.played]
        shared.now[0] += 1.0
        posterior.pending.answer(feedback.t, shared.now[0])
        cleaner.clean(feedback, posterior)
        if self.monitor.has_given_up():
            self.fallback.update(feedback, cleaner, shared)
        elif shared.varied[0] and feedback.was_free:  # It is not to blame for what it had to play.
            self.update_monitor(feedback, own_mean)
        alarm = False
        for n in range(len(feedback.arms)):
            arm = max(int(feedback.arms[n]), 0)  # This spares each look-up a test of its sign.
            if not self.shown_first and cleaner.precision_shares[n] > 0.5:
                known = self.revealers[arm]
                if known < 0 or own_mean < means[known]:
                    self.revealers[arm] = feedback.played
            alarm |= posterior.observe(arm, cleaner.losses[n], cleaner.precision_shares[n])
            # An arm that is known well enough will hardly have moved by the next survey.
            settled = posterior.kalman.confidence(arm, shared.now[0]) > 2 * self.longest_wait()
            if shared.varied[0] and (arm == self.plan.target[0] or not settled):
                posterior.refresh(arm, feedback.rng)
        posterior.fatigue.played_at[feedback.played] = shared.now[0]
        # Regret from before arms were known to tire is forgiven, but only once.
        forgiven = posterior.fatigue.slope() > 0.0 and not self.plan.has_tired[0]
        if forgiven or 0.0 < self.monitor.totals.until[0] <= shared.now[0]:
            self.plan.has_tired[0] |= forgiven
            self.monitor.start_afresh()
            alarm = True
        if alarm:
            posterior.restart()
        if alarm or not shared.varied[0] or shared.now[0] < self.params.least_wait:
            self.plan.next_refresh[0] = 0

    def update_monitor(self, feedback: Feedback, own_mean: float) -> None:
        cleaner, own_loss, seen = self.cleaner, own_mean, False
        for n in range(len(feedback.arms)):
            if feedback.arms[n] == feedback.played:
                own_loss, seen = cleaner.losses[n], True
        self.monitor.pay(feedback.played, own_loss, seen)
        for n in range(len(feedback.arms)):
            arm = max(int(feedback.arms[n]), 0)
            self.monitor.observe(
                arm, cleaner.losses[n], cleaner.precision_shares[n], self.posterior
            )
        if self.monitor.has_given_up():
            self.fallback.start_afresh(
                min(self.monitor.totals.lowest[0], self.posterior.shared.mean[0])
            )


def new_graph_state(setting: Setting, params: GraphAutoParams) -> GraphAutoState:
    arms, graph = setting.arms, setting.graph
    revealers = zeros(arms, np.int64)
    revealers.fill(-1)
    return GraphAutoState(
        new_arm_posterior(arms, setting.horizon, params.posterior),
        new_cleaner(graph.weights, setting.most_revealed, params.cleaning),
        new_regret_monitor(arms, params.monitor),
        new_fallback(arms, graph.has_self_loops, graph.observability == "strong", params.monitor),
        revealers,
        cells(LastChoice, np.int64),
        graph.has_self_loops,
        graph.shown == "before",
        params=params,
    )


def graph_explanation(state: GraphAutoState, setting: Setting) -> str:
    return " ".join(_sentences(state, setting.graph))


def _sentences(state: GraphAutoState, graph: FeedbackGraph) -> Iterator[str]:
    shared = state.posterior.shared
    leader, target, chosen = state.plan.leader[0], state.plan.target[0], state.plan.chosen[0]
    yield "Auto tracks each arm's mean, and looks at whichever may well be the best."
    if not graph.has_self_loops:
        yield "Some arms do not reveal themselves, so it plays others to see them."
    if graph.weights in ("signal", "precision"):
        yield "It weighs each observation by its edge's noise."
    if not shared.varied[0]:
        yield "It has seen no two losses differ yet, so it is trying arms at random."
        return
    outcomes, seen = shared.now[0], shared.seen[0]
    yield f"It has had {outcomes:,.0f} outcomes, worth {seen:,.0f} clear observations."
    if state.monitor.has_given_up():
        yield (
            "Its regret against a fixed arm grew too fast, as against an adversary, so it plays "
            f"exponential weights until outcome {state.monitor.totals.until[0]:,.0f}."
        )
        return
    if speed := state.posterior.kalman.speed():
        yield f"The means drift, so it remembers about {math.ceil(speed**-0.5):,} rounds."
    else:
        yield "The means show no drift."
    if state.posterior.fatigue.slope():
        yield "An arm does worse when it was played of late, so it lets arms rest."
    if shared.alarms[0]:
        yield f"Abrupt changes made it start again: {shared.alarms[0]:,.0f}."
    best, looked_at, played = (graph.labels[arm] for arm in (leader, target, chosen))
    if target == leader == chosen:
        yield f"It last chose {played!r}, which looked best, as no other was worth a look."
    else:
        about = "it" if chosen == target else repr(looked_at)
        yield f"It last chose {played!r} to learn about {about}, while {best!r} looked best."


@dataclass(frozen=True)
class GraphAuto(AutoLearner):
    """`Auto` on a graph without features."""

    params: GraphAutoParams = field(default_factory=GraphAutoParams)

    def start(self, setting: Setting) -> State:
        return new_graph_state(setting, self.params)

    def explain(self, setting: Setting, state: Any) -> str:
        return graph_explanation(state, setting)
