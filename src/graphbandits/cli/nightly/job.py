"""What the `agent` commands do. A file is taken whole or not at all."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from graphbandits.cli.nightly.rows import (
    ColumnLayout,
    JobRows,
    RowSource,
    Spellings,
    outcome_columns,
    outcomes_in,
    typed,
)
from graphbandits.core.rng import settled_seed
from graphbandits.core.validation import listed, whole_number
from graphbandits.files.text import folded
from graphbandits.learners.base import Learner
from graphbandits.live.agent import Agent
from graphbandits.live.batches import RowError
from graphbandits.live.records import Decision, forecast_cells, name_of, parts_of
from graphbandits.live.runner import Runner
from graphbandits.live.store import queries
from graphbandits.live.store.database import Store
from graphbandits.live.store.definition import Definition
from graphbandits.live.store.errors import StoreError
from graphbandits.problems.base import Problem
from graphbandits.problems.censored import CensoredProblem

_LIMITS = ("at_least", "at_most")


def create(
    path: str | os.PathLike[str],
    problem: Problem,
    learner: Learner,
    layout: ColumnLayout,
    features: Sequence[str],
    seed: int | None,
    max_pending: int,
) -> None:
    """The date is always a feature, so that `Auto` can learn the calendar."""
    names = list(dict.fromkeys([*filter(None, [layout.date]), *features]))
    reserved = {"id", "played", "cancelled", *_LIMITS, *problem.outcome_names}
    if taken := reserved & {*layout.by, *layout.key, *names, *layout.terms.values()}:
        raise ValueError(
            f"the name {listed(sorted(taken))} has a meaning of its own; rename that column "
            "here, and match it to your files with --column NAME=HEADER"
        )
    most = whole_number("--max-pending", max_pending)
    remarks = {"layout": asdict(layout)}
    definition = Definition(
        problem,
        learner,
        settled_seed(seed),
        None,
        None,
        None,
        names or 0,
        False,
        most,
        True,
        remarks,
    )
    # Any mismatch shows now, and the night compiles nothing.
    Runner(definition.fresh_state(definition.spec()))
    Store.create(path, definition.to_text()).close()


class BatchJob:
    """A store with all its series."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.agent = Agent.open(path)
        log = self.agent._stored("series")
        self.store, self._spec = log.store, log.first_spec
        self.layout = ColumnLayout(**log.definition.remarks.get("layout", {}))
        self.has_features = bool(self._spec.setting.features)
        self.remarks: list[str] = []

    def series(self, name: str) -> Agent:
        return self.agent.series(name) if name else self.agent

    def names(self, wanted: Sequence[str] | None = None) -> list[str]:
        """Of every series, or of the one that is wanted."""
        names = self._series_names()
        if wanted is None:
            return [""] * (not names or bool(self.agent.counts["decisions"])) + names
        name = Spellings(names).of(name_of("a series", list(wanted)))
        if name not in names:
            known = listed(map(typed, names)) or "none"
            raise ValueError(f"there is no series {','.join(wanted)}; the series are {known}")
        return [name]

    def label(self, name: str) -> dict[str, str]:
        """A series' columns."""
        parts = parts_of(name) if len(self.layout.by) > 1 else (name,)
        if self.layout.by and isinstance(parts, tuple) and len(parts) == len(self.layout.by):
            return dict(zip(self.layout.by, parts))
        return {"series": name} if name else {}

    def for_every_series(self, source: RowSource) -> RowSource:
        """The typed cells, once for each series that agrees with them."""
        if source.path or not self.layout.by:
            raise ValueError(
                "--all is for typed cells, such as date=tomorrow, in a store with --by"
            )
        labels = [self.label(name) for name in self._series_names()]
        fitting = [
            label
            for label in labels
            if all(
                folded(source.cells.get(name, part)) == folded(part) for name, part in label.items()
            )
        ]
        if not fitting:
            known = listed(map(typed, self._series_names())) or "none yet; name them in a file"
            raise ValueError(f"--all found no series to choose for; the store has {known}")
        return replace(source, series=fitting)

    def choose(self, source: RowSource) -> dict[str, list[Any]]:
        """The orders, as columns, in the order of the rows."""
        layout = self.layout
        naming = [*layout.by, *layout.key]
        rows = self._read(source, [*naming, *self._context_columns()], _LIMITS)
        keys, (contexts, terms) = rows.names(layout.key), self._contexts(rows)
        limits = list(zip(*map(rows.optional, _LIMITS)))
        decisions: list[Any] = [None] * len(rows)

        def take_rows() -> None:
            for name, group in self._groups(rows, creates=True).items():
                agent = self.series(name)
                if layout.key:
                    rows.require_distinct(group, keys)
                for row in group:
                    with _naming(rows, [row]):
                        decisions[row] = agent.choose(
                            contexts and contexts[row],
                            _within(agent, *limits[row]),
                            key=keys[row] or None,
                            **{term: column[row] for term, column in terms.items()},
                        )
                self._remark_on_expiry(agent, name)

        self.store.batch(take_rows)
        problem = self._spec.problem
        action = problem.action_name if isinstance(problem, CensoredProblem) else "arm"
        return {
            **{name: rows.labels(name) for name in naming},
            "id": [each.id for each in decisions],
            action if action not in naming else "arm": [each.arm for each in decisions],
            **{name: cells for name, cells in _forecasts(decisions).items() if name not in naming},
        }

    def update(
        self, source: RowSource, skip_unknown: bool, skip_changed: bool, missing: dict[str, str]
    ) -> dict[str, int]:
        """`missing` has the cells of the outcome for which the file writes no row."""
        layout = self.layout
        counts = dict.fromkeys(("new", "repeated", "cancelled", "unknown", "changed"), 0)
        is_by_id = not layout.key or "id" in {*source.cells, *source.headers}
        naming = [*layout.by, *(["id"] if is_by_id else layout.key)]
        rows = self._read(source, naming, ["played", "cancelled", *outcome_columns(self._spec)])
        names: list[Any] = rows.numbers("id") if is_by_id else rows.names(layout.key)
        outcomes, is_cancelled = (
            outcomes_in(rows, self._spec),
            rows.optional("cancelled", "yes or no"),
        )
        if missing and (is_by_id or source.where or not rows.is_file):
            raise ValueError("--missing needs a whole file, without --where, that has the keys")
        left_waiting = 0

        def take_rows() -> None:
            nonlocal left_waiting
            groups = self._groups(rows, creates=False)
            for name, group in groups.items():
                rows.require_distinct(group, names)
                agent = self.series(name)
                log, issued = agent._stored("keys"), agent.counts["decisions"]
                for row in group:
                    number = names[row] if is_by_id else log.id_of(names[row])
                    if number is None or not 1 <= number <= issued:
                        if not skip_unknown:
                            which = {**self.label(name), "id" if is_by_id else "key": names[row]}
                            raise rows.error(row, _unknown(which))
                        counts["unknown"] += 1
                        continue
                    with _naming(rows, [row]):
                        outcome = None if is_cancelled[row] else outcomes[row]
                        counts[_reported(agent, number, outcome, skip_changed)] += 1
            if missing:
                covered = {
                    name: {names[row] for row in group if not is_cancelled[row]}
                    for name, group in groups.items()
                }
                counts["missing"] = self._fill(covered, missing)
            if not is_by_id:
                left_waiting = self._unanswered(set(names))

        self.store.batch(take_rows)
        if left_waiting:
            self.remarks.append(
                f"Decisions with the same {' and '.join(layout.key)} as these rows that still have "
                f"no outcome: {left_waiting:,}. If the file leaves out whatever came to nothing, "
                "give that outcome, as in --missing sold=0, or the agent will learn from the good "
                "days alone."
            )
        return counts

    def learn(self, source: RowSource) -> dict[str, int]:
        layout, new = self.layout, 0
        needed = [*layout.by, *layout.key, *self._context_columns()]
        rows = self._read(source, needed, ["played", "cancelled", *outcome_columns(self._spec)])
        rows.require("played")
        keys, (contexts, terms) = rows.names(layout.key), self._contexts(rows)
        outcomes, is_cancelled = (
            outcomes_in(rows, self._spec),
            rows.optional("cancelled", "yes or no"),
        )
        has_keys = bool(layout.key) or rows.is_file
        if not layout.key:  # What the file says stands in for keys, so a retried job counts once.
            said = repr((rows.names(layout.by), contexts, terms, outcomes)).encode()
            digest = hashlib.sha256(said).hexdigest()[:16]
            keys = [f"history {digest} {row}" for row in range(len(rows))]

        def take_rows() -> None:
            nonlocal new
            for name, group in self._groups(rows, creates=True).items():
                rows.require_distinct(group, keys)
                group = [row for row in group if not is_cancelled[row]]
                named = ["played", *dict.fromkeys(n for row in group for n in outcomes[row])]
                columns = {each: [outcomes[row].get(each) for row in group] for each in named}
                columns |= {term: [column[row] for row in group] for term, column in terms.items()}
                with _naming(rows, group):
                    new += self.series(name).learn(
                        contexts=contexts and [contexts[row] for row in group],
                        keys=[keys[row] for row in group] if has_keys else None,
                        **columns,
                    )

        self.store.batch(take_rows)
        cancelled = sum(map(bool, is_cancelled))
        return {"new": new, "repeated": len(rows) - new - cancelled, "cancelled": cancelled}

    def _series_names(self) -> list[str]:
        return [name_of("a series", each) for each in self.agent.series_names]

    def _groups(self, rows: JobRows, creates: bool) -> dict[str, list[int]]:
        names = self._series_names()
        spellings = Spellings(names)
        groups = rows.groups(spellings.of)
        if spellings.respelt:
            pairs = (f"{typed(name)} as {typed(ours)}" for name, ours in spellings.respelt.items())
            self.remarks.append(f"Series spelt another way: took {listed(pairs)}.")
        if creates and names and spellings.new:
            self.remarks.append(f"New series: {listed(map(typed, spellings.new))}.")
        return groups

    def _read(self, source: RowSource, needed: Sequence[str], optional: Sequence[str]) -> JobRows:
        rows = JobRows(source, self.layout, list(dict.fromkeys(needed)), optional)
        self.remarks += rows.table.remarks
        return rows

    def _context_columns(self) -> list[str]:
        terms = [self.layout.terms.get(term, term) for term in self._spec.terms]
        return [*map(str, self._spec.features.names), *terms]

    def _contexts(self, rows: JobRows) -> tuple[list[Any] | None, dict[str, list[Any]]]:
        features = [rows.feature(str(name)) for name in self._spec.features.names]
        terms = {term: rows.numbers(self.layout.terms.get(term, term)) for term in self._spec.terms}
        return [list(row) for row in zip(*features)] or None, terms

    def _fill(self, covered: dict[str, set[str]], cells: dict[str, str]) -> int:
        """A shop with no row at all for a day may have been closed, or may send its own file."""
        typed_in = JobRows(
            RowSource(cells=cells), self.layout, [], list(outcome_columns(self._spec))
        )
        (outcome,), keys, filled = outcomes_in(typed_in, self._spec), dict[Any, set[str]](), 0
        for name, own in covered.items():
            keys.setdefault(tuple(self.label(name).values())[:-1], set()).update(own)
        for name in self._series_names():
            if wanted := keys.get(tuple(self.label(name).values())[:-1]):
                agent = self.series(name)
                log, pending = agent._stored("keys"), set(agent.pending)
                ids = sorted(pending.intersection(map(log.id_of, wanted)))
                try:
                    filled += agent.update_many(ids, [outcome] * len(ids))
                except RowError as error:
                    raise ValueError(f"--missing, for {typed(name)}: {error.cause}") from None
        return filled

    def _unanswered(self, keys: set[str]) -> int:
        """How many decisions, in any series, have one of these keys and no outcome."""
        return sum(queries.count_unanswered(self.store, key) for key in sorted(keys)[-100:])

    def _remark_on_expiry(self, agent: Agent, name: str) -> None:
        counts = agent.counts
        if counts["expired"] and counts["pending"] >= agent._log.runner.stepper.limit:
            which = f" of {name}" if name else ""
            self.remarks.append(f"{counts['expired']:,} decisions{which} have expired unanswered.")


def _forecasts(decisions: list[Decision]) -> dict[str, list[Any]]:
    rows = [forecast_cells(each.forecast, each.explored) for each in decisions]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def _reported(agent: Agent, number: int, outcome: dict[str, Any] | None, skips: bool) -> str:
    """Without an outcome it is cancelled. Returns which count the row belongs to."""
    has_ended = number not in agent._log.runner.places
    try:
        if outcome is None:
            agent.cancel(number)
            return "repeated" if has_ended else "cancelled"
        return "new" if agent.update_many([number], [outcome]) else "repeated"
    except ValueError as error:
        if isinstance(error, StoreError) or not has_ended:
            raise
        if skips:
            return "changed"
        cause = error.cause if isinstance(error, RowError) else error
        raise ValueError(f"{cause}; --skip-changed leaves such rows out") from None


def _within(agent: Agent, least: float | None, most: float | None) -> list[Any] | None:
    if least is None and most is None:
        return None
    arms = agent.graph.arms
    if isinstance(arms[0], str):
        raise ValueError("at_least and at_most are for amounts, and these arms are names")
    allowed = [a for a in arms if (least is None or a >= least) and (most is None or a <= most)]
    if not allowed:
        raise ValueError(f"none of {listed(arms)} lies within at_least and at_most")
    return allowed


def _unknown(names: dict[str, str]) -> str:
    return (
        f"no decision was made for {', '.join(f'{name} {each}' for name, each in names.items())}; "
        "pass --skip-unknown to leave such rows out, or --history to learn from them"
    )


@contextmanager
def _naming(rows: JobRows, group: list[int]) -> Iterator[None]:
    try:
        yield
    except StoreError:
        raise
    except RowError as error:
        hint = ", and that cell is empty" if error.cause.endswith("=…") else ""
        if error.cause.endswith("played is missing"):
            hint = "; --where leaves out rows, such as those of closed days"
        raise rows.error(group[error.row], error.cause + hint) from None
    except (TypeError, ValueError) as error:
        raise rows.error(group[0], error) from None
