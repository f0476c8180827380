"""How an agent was created, as plain data. Code is never stored: it is passed again."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from graphbandits import learners, problems
from graphbandits._jit.options import is_ours
from graphbandits.core.edges import Edges
from graphbandits.core.features import Features
from graphbandits.core.rng import keys_for
from graphbandits.core.validation import listed
from graphbandits.core.version import __version__
from graphbandits.graphs import varying
from graphbandits.graphs.base import FeedbackGraph, Labels
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.measures.measure import KnownMeasures
from graphbandits.learners.base import Learner, checked_learner
from graphbandits.live.spec import AgentSpec, Units
from graphbandits.live.stepper import RunnerState, fresh_state
from graphbandits.live.store.plain import NotPlainError, dumps, from_plain, loads, to_plain, to_text
from graphbandits.problems.base import Problem

_CODE = {"$code": None}
_KINDS: dict[str, tuple[type, tuple[str, ...]]] = {
    "erdos_renyi": (varying.ChangingErdosRenyi, ("labels", "chances", "shown")),
    "sequence": (varying.GraphSequence, ("graphs", "shown")),
    "supplied": (varying.SuppliedGraph, ("labels", "shown", "has_self_loops", "weights")),
    "hidden": (varying.HiddenGraph, ("_graph",)),
}


@dataclass(frozen=True)
class Definition:
    """The arguments that an agent was created with."""

    subject: FeedbackGraph | Problem
    learner: Learner
    seed: int
    loss_range: tuple[float, float] | None
    reward_range: tuple[float, float] | None
    horizon: int | None
    features: Any
    clip: bool
    max_pending: int
    check: bool
    remarks: dict[str, Any] = field(default_factory=dict)
    """Whatever else its maker wants to find there, such as the columns of a command's files."""

    def spec(self) -> AgentSpec:
        units = Units(self.loss_range, self.reward_range, self.learner.needs.loss_range, self.clip)
        features = Features(self.features)
        return AgentSpec(self.subject, self.learner, units, features, self.horizon, self.check)

    def fresh_state(self, spec: AgentSpec, series: str = "") -> RunnerState:
        """Each series has its own random stream."""
        run = int.from_bytes(hashlib.sha256(series.encode()).digest()[:8]) if series else 0
        return fresh_state(spec, keys_for(self.seed, run).learner, self.max_pending)

    def version(self) -> str:
        """A snapshot serves only the version that wrote it."""
        options = hashlib.sha256(to_text(encoded(self.learner)).encode()).hexdigest()[:8]
        return f"{type(self.learner).__name__} {self.learner.version} ({options}), {__version__}"

    def to_text(self) -> str:
        return to_text(encoded({each.name: getattr(self, each.name) for each in fields(self)}))


def read_definition(
    text: str, learner: Learner | None, subject: FeedbackGraph | Problem | None
) -> Definition:
    plain = json.loads(text)
    stored = plain.pop("learner")
    if learner is None:
        learner = decoded(stored, "learner")
    else:
        _require_same(stored, checked_learner(learner), "learner")
    if subject is not None and "$code" not in to_text(plain["subject"]):
        _require_same(plain["subject"], subject, "problem")
    subject = decoded(plain.pop("subject"), "problem", subject)
    return Definition(subject=subject, learner=learner, **from_plain(plain))


def _require_same(stored: Any, given: Any, what: str) -> None:
    """Where code is passed again, its options may change. The state is then rebuilt."""
    now = json.loads(to_text(encoded(given)))
    if now != stored and "$code" not in to_text(stored):
        # Options that were added since have their defaults.
        stored = json.loads(to_text(encoded(decoded(stored, what))))
    was, name = (next(iter(each.values()))[0] for each in (stored, now))
    if now != stored and (was != name or "$code" not in to_text(stored)):
        differs = f"a {was}, not a {name}" if was != name else f"a {was} with other options"
        raise ValueError(f"its {what} is {differs}")


def encoded(value: Any) -> Any:
    return to_plain(value, _ours)


def _ours(value: Any) -> Any:
    if isinstance(value, Labels):
        is_count = value.all == tuple(range(len(value))) and type(value[0]) is int
        if not is_count and loads(dumps(value.all)) != value.all:
            raise NotPlainError("a store's arms must be text, numbers, dates or tuples of them")
        return {"$labels": len(value) if is_count else to_plain(list(value.all))}
    if isinstance(value, Graph):
        known = value.known and value.known._asdict()
        named = {"arms": value.labels, "edges": value.edges._asdict(), "weights": value.weights}
        return {"$graph": ["Graph", encoded({**named, "known": known})]}
    for name, (kind, parts) in _KINDS.items():
        if type(value) is kind:
            return {"$changing": encoded([name, *(getattr(value, part) for part in parts)])}
    if isinstance(value, Learner):
        options = {each.name: getattr(value, each.name) for each in fields(value) if each.init}
        return {"$learner": _made(value, options, learners)}
    if isinstance(value, Problem):
        return {"$problem": _made(value, value.arguments(), problems)}
    if isinstance(value, FeedbackGraph):
        raise NotPlainError(f"a store cannot hold a graph of the kind {type(value).__name__}")
    return _CODE


def _made(value: Any, options: dict[str, Any], home: Any) -> list[Any]:
    name = type(value).__name__
    is_public = is_ours(type(value)) and getattr(home, name, None) is type(value)
    return [name, encoded(options), *([] if is_public else [_CODE])]


class _CodePlaceholder:
    """Stands where a function, or another object that is not data, was."""


def decoded(plain: Any, what: str = "graph", given: Any = None) -> Any:
    """`given` is a problem that supplies the code which this one lacks."""

    def made(parts: list[Any], home: Any) -> Any:
        name, options, *foreign = parts
        code = [key for key, each in options.items() if _holds_code(each)]
        if (foreign or code) and type(given).__name__ != name:
            own = f"the {listed(code)} of its {name}" if not foreign else f"its {what}, a {name},"
            raise ValueError(
                f"{own} is your own code, which a store does not hold; "
                f"pass it again, as in gb.Agent.open(path, {what}=…)"
            )
        if not (foreign or name in home.__all__):
            raise ValueError(f"its {what} is a {name}, which this graphbandits does not have")
        kind = type(given) if foreign else getattr(home, name)
        try:
            return kind(**{**options, **{key: given.arguments()[key] for key in code}})
        except TypeError as error:
            raise ValueError(f"its {what} does not fit this graphbandits ({error})") from None

    readers: dict[str, Callable[[Any], Any]] = {
        "$code": lambda _: _CodePlaceholder,
        "$labels": Labels,
        "$graph": _graph,
        "$changing": lambda parts: _KINDS[parts[0]][0](*parts[1:]),
        "$learner": lambda parts: made(parts, learners),
        "$problem": lambda parts: made(parts, problems),
    }
    return from_plain(plain, readers)


def _holds_code(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return value is _CodePlaceholder or (
        isinstance(value, dict | list | tuple) and any(map(_holds_code, items))
    )


def _graph(parts: list[Any]) -> Graph:
    labels, weights, known = (parts[1][name] for name in ("arms", "weights", "known"))
    edges, arms = Edges(**parts[1]["edges"]), len(labels)
    for starts, stops, others in (  # Kernels check no bounds.
        (edges.out_start, edges.out_stop, edges.targets),
        (edges.in_start, edges.in_stop, edges.sources),
    ):
        fits = len(starts) == len(stops) == len(edges.loops) == arms
        fits = fits and bool(((starts >= 0) & (starts <= stops) & (stops <= len(others))).all())
        if not (fits and ((others >= 0) & (others < arms)).all()):
            raise ValueError("its graph is damaged")
    graph = Graph.assemble(labels, edges, weights)
    graph.known = known and KnownMeasures(**known)
    return graph
