"""One learner at work on real decisions."""

import copy
import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

from graphbandits.core.features import Features
from graphbandits.core.rng import settled_seed
from graphbandits.core.scale import checked_range
from graphbandits.core.validation import MOST_ROUNDS, listed, true_or_false, whole_number
from graphbandits.graphs.base import Arm, FeedbackGraph, plain
from graphbandits.graphs.graph import Graph
from graphbandits.learners.auto.auto import Auto
from graphbandits.learners.base import Learner, checked_learner
from graphbandits.live import batches, operations
from graphbandits.live.arms import subject_with
from graphbandits.live.estimates import estimates_table, for_sets
from graphbandits.live.log import DecisionLog, InMemoryLog
from graphbandits.live.records import (
    AgentWarning,
    Decision,
    Decisions,
    Prediction,
    name_of,
    parts_of,
)
from graphbandits.live.runner import Runner
from graphbandits.live.spec import AgentSpec
from graphbandits.live.store import queries
from graphbandits.live.store.database import Store
from graphbandits.live.store.definition import Definition, read_definition
from graphbandits.live.store.errors import StoreError, damage_named
from graphbandits.live.store.log import SqliteLog
from graphbandits.problems.base import Problem
from graphbandits.problems.sets import SetProblem

if TYPE_CHECKING:
    import pandas as pd


class Agent:
    """Makes decisions and learns from their outcomes, which may come late, twice or never.

    Creating it compiles the learner, so the first decision is as quick as any. Threads may share
    it. Each call happens whole or not at all. Without a store it pickles and copies, and the copy
    goes on exactly as the original would.

    Args:
        graph_or_problem: A feedback graph, or a problem such as `gb.problems.Stock`.
        learner: `Auto` by default.
        seed: None draws a fresh one.
        loss_range: The lowest and highest loss. Published learners assume (0, 1) unless told.
        reward_range: The same, for outcomes reported as rewards.
        horizon: The number of decisions to tune for. The agent goes on past it.
        features: The count or the names of the numbers in each decision's context.
        store: A new file that keeps every call before it returns. `Agent.open` resumes it.
        clip: Move values outside the range to its ends, and count them in `clipped`.
        max_pending: Beyond this many unanswered decisions, or a gigabyte of them, the oldest are
            dropped and counted in `expired`.
        check: False runs a learner whose needs are not met.

    >>> import graphbandits as gb
    >>> agent = gb.Agent(gb.problems.Stock(levels=range(81), price=5, cost=3), seed=0)
    >>> decision = agent.choose()
    >>> agent.update(decision, sold=min(17, decision.arm))
    """

    _log: DecisionLog
    _has_warned = False

    def __init__(
        self,
        graph_or_problem: FeedbackGraph | Problem,
        learner: Learner | None = None,
        *,
        seed: int | None = None,
        loss_range: tuple[float, float] | None = None,
        reward_range: tuple[float, float] | None = None,
        horizon: int | None = None,
        features: int | Sequence[str] | None = None,
        store: str | os.PathLike[str] | None = None,
        clip: bool = False,
        max_pending: int = 100_000,
        check: bool = True,
    ) -> None:
        if isinstance(graph_or_problem, Problem) and (loss_range or reward_range or clip):
            raise ValueError("a problem knows its own range: leave out the range and clip")
        named = Features(0 if features is None else features)
        definition = Definition(
            graph_or_problem,
            Auto() if learner is None else checked_learner(learner),
            settled_seed(seed),
            None if loss_range is None else checked_range("loss_range", loss_range),
            None if reward_range is None else checked_range("reward_range", reward_range),
            None if horizon is None else whole_number("horizon", horizon, most=MOST_ROUNDS),
            list(named.names) if named.are_named else len(named),
            true_or_false("clip", clip),
            whole_number("max_pending", max_pending),
            true_or_false("check", check),
        )
        spec = definition.spec()
        state = definition.fresh_state(spec)
        if store is None:
            self._log = InMemoryLog(state)
        else:
            Runner(state)  # A learner that fails leaves no file.
            self._log = SqliteLog(Store.create(store, definition.to_text()), definition, spec, "")

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        learner: Learner | None = None,
        *,
        problem: Problem | None = None,
        series: Any = None,
    ) -> Self:
        """Resume a store, or a `series` that it has. Other processes may have it open too.

        A store holds no code, so pass again any `learner` or `problem` that has code of your own.
        """
        if problem is not None and not isinstance(problem, Problem):
            raise TypeError(f"problem must be one such as gb.problems.Stock(…), not {problem!r}")
        learner = None if learner is None else checked_learner(learner)
        name = "" if series is None else name_of("a series", series)
        store = Store(path)
        with damage_named(store.name, "its definition is damaged"):
            try:
                definition = read_definition(store.definition, learner, problem)
                spec = definition.spec()
            except json.JSONDecodeError:
                raise
            except ValueError as error:
                raise StoreError(f"{store.name}: {error}") from None
        agent = cls._with(SqliteLog(store, definition, spec, name))
        if name and not agent.counts["decisions"]:
            others = listed(agent.series_names) or "none"
            agent.close()
            raise StoreError(
                f"{store.name} has no series {parts_of(name)!r} (it has {others}); to start one, "
                "use Agent.open(path).series(name)"
            )
        return agent

    def series(self, *name: Any) -> Self:
        """An agent of the same kind, with decisions of its own in the same store, as for a product.

        With `Auto` on `Stock` and a date among the features, the series learn from one another.
        """
        log = self._stored("series")
        which = name_of("a series", name[0] if len(name) == 1 else name)
        return self._with(SqliteLog(log.store, log.definition, log.first_spec, which))

    def choose(
        self,
        context: Any = None,
        available: Iterable[Arm] | None = None,
        *,
        graph: Graph | None = None,
        key: Any = None,
        **terms: Any,
    ) -> Decision:
        """Pick one of the arms `available`. `graph` is this round's, where it is known first.

        `key` is your own name for the decision. The same key gives the same decision again.
        """
        return self._log.write(operations.choose, (context, available, graph, key, terms))

    def predict(
        self,
        context: Any = None,
        available: Iterable[Arm] | None = None,
        *,
        graph: Graph | None = None,
        **terms: Any,
    ) -> Prediction:
        """The action that looks best, and the forecast. It decides nothing and changes nothing.

        A learner that does not say what looks best gives the action that it would choose now.
        """
        return self._log.read(operations.predict, (context, available, graph, terms))

    def update(
        self,
        decision: Decision | int,
        *,
        graph: Graph | None = None,
        played: Arm = None,
        **outcome: Any,
    ) -> None:
        """Report what came of a decision. The same report again changes nothing.

        On a graph, the outcome is `losses={arm: value}` or `rewards={arm: value}`, for exactly the
        arms revealed. A problem names its own, such as `sold=`. `graph` is that round's, where it
        is shown after acting. `played` is what was really done, if it differed.
        """
        log = self._log
        log.write(operations.update, (decision, outcome, graph, played))
        if log.runner.counts.withheld:
            self._warn_of_withholding()

    def cancel(self, decision: Decision | int) -> None:
        """Drop a decision that will have no outcome, as when the shop stayed closed."""
        self._log.write(operations.cancel, decision)

    def find(self, key: Any) -> Decision:
        """The decision that was made with this key."""
        return self._log.read(operations.find, name_of("a key", key))

    def choose_many(
        self,
        count: Any = None,
        available: Iterable[Arm] | None = None,
        *,
        contexts: Any = None,
        keys: Any = None,
        graph: Graph | None = None,
        **terms: Any,
    ) -> Decisions:
        """As many calls of `choose`, all or none: a `count`, or one for each context or key.

        A term is one number or a column. `available` and `graph` hold for them all.
        """
        if count is not None and not isinstance(count, Integral | float) and contexts is None:
            count, contexts = None, count
        if count is not None:
            count = whole_number("count", count, 0, batches.LARGEST_BATCH)
        return self._log.write(
            operations.choose_many, (count, contexts, available, graph, keys, terms)
        )

    def update_many(
        self,
        decisions: Iterable[Decision | int],
        outcomes: Iterable[Mapping[str, Any]] | None = None,
        **columns: Any,
    ) -> int:
        """As many calls of `update`, all or none. Returns how many outcomes were new.

        Give each keyword of `update` as a column, such as `sold=[3, 5]`, or else `outcomes`, a dict
        of keywords for each decision. On a graph, each of `losses` or `rewards` is a dict by arm, a
        number for the arm played, or a row for all arms of which only those revealed are read.
        """
        if not isinstance(decisions, Decisions):
            decisions = batches.column_of("decisions", decisions)
        new = self._log.write(operations.update_many, (decisions, outcomes, columns))
        self._warn_of_withholding()
        return new

    def learn(
        self, played: Iterable[Arm], *, contexts: Any = None, keys: Any = None, **columns: Any
    ) -> int:
        """Learn from decisions that were made without the agent, oldest first, all or none.

        The columns are those of `update_many`, and any terms. An amount need not be one of the
        arms. With `keys`, a row that was learnt before is skipped. Returns how many were new.
        """
        actions = batches.column_of("played", played)
        new = self._log.write(operations.learn, (actions, contexts, keys, columns))
        self._warn_of_withholding()
        return new

    def add_arms(self, arms: Iterable[Arm]) -> None:
        """Where the edges follow from the arms: on a problem, or a bandit, full or hidden graph."""
        added = [plain(arm) for arm in batches.column_of("arms", arms)]
        self._log.write(operations.change_arms, lambda spec: subject_with(spec, added, ()))

    def retire_arms(self, arms: Iterable[Arm]) -> None:
        """Pending decisions are still reported as they were made."""
        retired = batches.column_of("arms", arms)
        self._log.write(operations.change_arms, lambda spec: subject_with(spec, (), retired))

    def change_arms(self, graph_or_problem: FeedbackGraph | Problem) -> None:
        """Go on with another graph or problem. What was learnt stays with the arms' labels."""
        self._log.write(operations.change_arms, lambda _: graph_or_problem)

    def estimates(self) -> "pd.DataFrame":
        """For each arm: its mean with a 95% interval, its plays and observations, and the best."""
        from graphbandits.live.evaluation.same_rounds import on_the_same_rounds

        def table_of(log: DecisionLog, _: None) -> "pd.DataFrame":
            spec = log.runner.spec
            table = estimates_table(log.runner.stepper.stats, spec)
            if isinstance(spec.problem, SetProblem):
                return for_sets(table, spec.problem)
            return on_the_same_rounds(table, spec, log.records) if spec.censored_problem else table

        return self._log.read(table_of)

    def explain(self, decision: Decision | int | None = None) -> str:
        """In words: what raised or lowered a decision's forecast, and by how much.

        Without a decision: what the learner has settled on, and why it made its last choice.
        """
        return self._log.read(operations.explain, decision)

    def log(self, last: int | None = None) -> "pd.DataFrame":
        """A row for each decision, or for the `last` ones. Only a store keeps them all."""
        from graphbandits.live.export import log_table

        last = None if last is None else whole_number("last", last)
        return self._log.read(lambda log, _: log_table(log.records(last)))

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the log as .csv, .csv.gz or .parquet."""
        from graphbandits.live.export import write_log

        write_log(path, self.log(), self._log.store if isinstance(self._log, SqliteLog) else None)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the whole store, with all its series, to one file. Other processes may go on.

        It replaces an earlier backup of this store, and no other file.
        """
        from graphbandits.live.store.backup import back_up

        back_up(self._stored("backups").store.path, path)

    def evaluate(
        self,
        policy: Any = None,
        *,
        method: str | Sequence[str] | None = None,
        confidence: float = 0.95,
        last: int | None = None,
    ) -> "pd.DataFrame":
        """What a policy would have earned on the logged decisions. See `gb.evaluate`."""
        from graphbandits.live.evaluation.evaluate import evaluated
        from graphbandits.live.evaluation.rounds import rounds_from

        last = None if last is None else whole_number("last", last)
        rounds = self._log.read(lambda log, _: rounds_from(log.runner.spec, log.records(last)))
        return evaluated(rounds, policy, method, confidence)

    def close(self) -> None:
        """Let go of the store, which leaves it as one file. A later call opens it again."""
        if isinstance(self._log, SqliteLog):
            self._log.store.close()

    @property
    def graph(self) -> FeedbackGraph:
        """The graph as it is now, after any change of arms."""
        return self._log.read(_spec_of).graph

    @property
    def problem(self) -> Problem | None:
        """Likewise the problem, or None for an agent on a graph."""
        return self._log.read(_spec_of).problem

    @property
    def learner(self) -> Learner:
        """The learner that it runs."""
        return self._log.runner.spec.learner

    @property
    def pending(self) -> tuple[int, ...]:
        """The ids of the decisions that await an outcome."""
        return self._log.read(lambda log, _: tuple(log.runner.places))

    @property
    def counts(self) -> dict[str, int]:
        """How many decisions there were, and what became of them."""

        def counted(log: DecisionLog, _: None) -> dict[str, int]:
            runner = log.runner
            return {
                "decisions": runner.issued,
                "pending": len(runner.places),
                **asdict(runner.counts),
            }

        return self._log.read(counted)

    @property
    def expired(self) -> int:
        return self.counts["expired"]

    @property
    def clipped(self) -> int:
        return self.counts["clipped"]

    @property
    def series_names(self) -> tuple[Any, ...]:
        """The series that have a decision, other than the store's own. Each part is text."""
        store = self._stored("series").store
        return tuple(map(parts_of, store.transaction(False, queries.series_names, store)))

    @classmethod
    def _with(cls, log: DecisionLog) -> Self:
        agent = cls.__new__(cls)
        agent._log = log
        return agent

    def _warn_of_withholding(self) -> None:
        if self._log.runner.counts.withheld and not self._has_warned:
            self._has_warned = True
            message = (
                f"{self.learner.label} could not be told some outcomes of actions that it did not "
                "draw itself; they are in the log, and counts['withheld'] says how many"
            )
            warnings.warn(message, AgentWarning, stacklevel=3)

    def _stored(self, purpose: str) -> SqliteLog:
        if not isinstance(self._log, SqliteLog):
            raise ValueError(f"only an agent with a store has {purpose}")
        return self._log

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __copy__(self) -> Self:
        return self._with(copy.copy(self._log))

    def __deepcopy__(self, _: object) -> Self:
        return copy.copy(self)

    def __repr__(self) -> str:
        log = self._log
        where = f", store={log.store.name!r}" if isinstance(log, SqliteLog) else ""
        return f"Agent({log.runner.spec.subject!r}, {self.learner.label}{where})"


def _spec_of(log: DecisionLog, _: None) -> AgentSpec:
    return log.runner.spec
