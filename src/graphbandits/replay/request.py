"""What a replay is asked to do."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.spec import ProblemSpec


class ReplayRequest(NamedTuple):
    """The options of `graphbandits replay`, which docs/replay.md explains."""

    kind: type[CensoredProblem]
    file: str | os.PathLike[str]
    arguments: Mapping[str, Any]
    """The problem's. Its actions may be None, and a term may be the name of a column."""
    column: str | None = None
    second: str | None = None
    good: str | None = None
    by: Sequence[str] = ()
    date: Sequence[str] | None = None
    where: Sequence[str] = ()
    features: Sequence[str] = ()
    past: str | None = None
    fixed: float | str | None = None
    shuffle: bool = False
    stocked: str | None = None
    finished: str | None = None
    cut_at: float | None = None
    uncut: bool = False
    decimal: str | None = None
    sheet: str | None = None
    day_first: bool | None = None
    learners: Sequence[str] | None = None
    runs: int | None = None
    seed: int = 0
    delay: int = 0
    pool: bool = True
    explore: bool = True

    @property
    def spec(self) -> ProblemSpec:
        assert self.kind.spec
        return self.kind.spec

    @property
    def term_columns(self) -> dict[str, str]:
        given = {name: self.arguments[name] for name in self.spec.terms}
        return {name: each for name, each in given.items() if isinstance(each, str)}

    @property
    def actions_name(self) -> str:
        return self.spec.actions or "actions"
