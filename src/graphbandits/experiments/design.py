"""From learners, environments and a grid of variables to cells: one learner in one plan each."""

import inspect
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.validation import whole_number
from graphbandits.experiments.mistakes import located, suggestion
from graphbandits.learners.base import Learner, checked_learner
from graphbandits.simulate.compare import distinct_names
from graphbandits.simulate.plan import Plan, make_plan

MOST_CELLS = 100_000
_COLUMNS = (
    *("against", "cell", "env", "exponent", "factor", "high", "kind", "learner", "loss"),
    *("loss_curve", "low", "regret", "regret_curve", "round", "run"),
)
_SETTINGS = ("checkpoints", "runs", "seed")

Label = bool | int | float | str
"""A variable's value as tables show it."""
Point = dict[str, Label]


class Maker:
    """Something that depends on variables, such as an environment on a number of arms."""

    def __init__(self, where: str, variables: Iterable[str], make: Callable[..., Any]) -> None:
        self.where, self.variables, self.make = where, tuple(variables), make


def maker_for(where: str, given: Any, variables: Iterable[str]) -> Maker:
    """A function takes the variables that its arguments name. Anything else is constant."""
    if isinstance(given, Maker):
        return given
    if not callable(given) or isinstance(given, type):
        return Maker(where, (), lambda: given)
    known, taken = list(variables), []
    for name, parameter in inspect.signature(given).parameters.items():
        if parameter.kind == parameter.VAR_KEYWORD:
            return Maker(where, known, given)
        if name in known:
            taken.append(name)
        elif parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL:
            raise ValueError(f"{where}: {name!r} is not in the sweep; {suggestion(name, known)}")
    return Maker(where, taken, given)


class ParameterGrid:
    """A sweep's variables, each with its values and their labels."""

    def __init__(self, sweep: Mapping[str, Any] | None) -> None:
        if not isinstance(sweep, Mapping | None):
            raise TypeError(f'sweep must be a dict, such as {{"k": [8, 16]}}, not {sweep!r}')
        self.values: dict[str, dict[str, Any]] = {}
        """Each variable's values, by their labels' JSON, which tells 1 from true."""
        self.labels: dict[str, list[Label]] = {}
        for name, given in (sweep or {}).items():
            with located(f"sweep.{name}"):
                _require_usable(name)
                self.labels[name], values = _labelled(given)
                self.values[name] = dict(zip(map(repr, self.labels[name]), values))

    def size(self, variables: Iterable[str]) -> int:
        return math.prod(len(self.labels[name]) for name in variables)

    def points(self, variables: Iterable[str]) -> Iterator[Point]:
        """Every combination, in the order of the sweep."""
        axes = {name: labels for name, labels in self.labels.items() if name in variables}
        return (dict(zip(axes, each)) for each in itertools.product(*axes.values()))

    def at(self, point: Point) -> dict[str, Any]:
        return {name: self.values[name][repr(label)] for name, label in point.items()}


def _require_usable(name: Any) -> None:
    if not (isinstance(name, str) and name.isidentifier()):
        raise ValueError("a variable's name must be letters, digits and _, and start with a letter")
    if name in _SETTINGS:
        raise ValueError(
            f"{name} cannot be swept. Set it once, outside the sweep (in a file, above the first "
            "table), or give the variable another name"
        )
    if name in _COLUMNS:
        raise ValueError(f"results have a column of that name; call the variable '{name}_'")


def _labelled(given: Any) -> tuple[list[Label], list[Any]]:
    if isinstance(given, set | frozenset):
        raise TypeError("a set has no order; pass a list")
    several = isinstance(given, Iterable) and not isinstance(given, str)
    shown = list(itertools.islice(given, MOST_CELLS + 1)) if several else [given]
    shown = [each.tolist() if isinstance(each, np.generic | np.ndarray) else each for each in shown]
    if not 0 < len(shown) <= MOST_CELLS:
        raise ValueError(f"it needs from 1 to {MOST_CELLS:,} values")
    labels = list(map(_label, shown))
    if len(set(labels)) < len(labels):
        repeated = next(a for a, b in itertools.pairwise(sorted(labels, key=_order)) if a == b)
        raise ValueError(f"{repeated!r} is listed twice")
    return labels, list(given.values()) if isinstance(given, Mapping) else shown


def _order(label: Label) -> tuple[bool, Label]:
    return isinstance(label, str), label


def _label(value: Any) -> Label:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, int) and abs(value) > 2**53:
        return str(value)
    if isinstance(value, bool | int | float | str):
        return value
    try:
        return "None" if value is None else json.dumps(value)
    except TypeError:
        raise TypeError(
            f"a {type(value).__name__} cannot label a table's row; give each value a name, "
            'as in {"small": …, "large": …}'
        ) from None


_TIMING = ("horizon", "delay")


class ExperimentCell(NamedTuple):
    """One learner in one plan, at one point of the sweep."""

    env_name: str
    label: str
    point: Point
    """The variables that it depends on."""
    own: tuple[str, ...]
    """Those among them that only the learner depends on."""
    plan: Plan
    learner: Learner


class Design:
    """`timing` has the horizon and the delay, which the others may use like variables."""

    def __init__(
        self, learners: Any, env: Any, grid: ParameterGrid, timing: dict[str, Any]
    ) -> None:
        self._grid, self._made = grid, dict[tuple[int, str], Any]()
        self._timing = {name: self._timing_maker(name, timing[name]) for name in _TIMING}
        names = list(dict.fromkeys([*grid.labels, *_TIMING]))
        self._learners = [maker_for(*each, names) for each in _listed("learners", learners)]
        self._envs = [maker_for(*each, names) for each in _listed("env", env)]
        self._env_names = list(env) if isinstance(env, Mapping) else [None] * len(self._envs)
        makers = [*self._timing.values(), *self._learners, *self._envs]
        for name in grid.labels.keys() - {name for each in makers for name in each.variables}:
            raise ValueError(
                f'sweep.{name}: nothing uses it. Write "${name}" as a value in a file, or take '
                f"{name} as a function's argument in Python"
            )
        size = sum(
            grid.size(self._swept(env, learner)) for env in self._envs for learner in self._learners
        )
        whole_number("learners × environments × the sweep's values", size, most=MOST_CELLS)

    def _timing_maker(self, name: str, given: Any) -> Maker:
        if name not in self._grid.labels:
            if isinstance(given, list | tuple | range):
                raise TypeError(f"{name}: to try several, put the list in the sweep")
            return maker_for(
                name, 0 if given is None and name == "delay" else given, self._grid.labels
            )
        if given is not None and getattr(given, "variables", None) != (name,):
            raise ValueError(f"{name} is given both in the sweep and outside it; keep one")
        return Maker(name, (name,), lambda **values: values[name])

    def _swept(self, *makers: Maker) -> set[str]:
        used = {name for each in (*makers, *self._timing.values()) for name in each.variables}
        return used & self._grid.labels.keys()

    def _make(self, maker: Maker, point: Point, timing: dict[str, Any]) -> Any:
        """Once for each combination of what it uses."""
        known = {**point, **timing}
        shown = {name: known[name] for name in maker.variables}
        key = id(maker), repr(shown)
        if key not in self._made:
            values = {**self._grid.at(point), **timing}
            with located(maker.where, shown):
                self._made[key] = maker.make(**{name: values[name] for name in shown})
        return self._made[key]

    def cells(self, check: bool, **options: Any) -> list[ExperimentCell]:
        """All of them, checked. Those of one plan are next to each other."""
        found = list(self._cells(check, options))
        envs = distinct_names(self._names_of_envs(found))
        labels = _labels([(entry, cell.learner) for _, entry, cell in found])
        return [
            cell._replace(env_name=envs[env], label=label)
            for (env, _, cell), label in zip(found, labels)
        ]

    def _cells(
        self, check: bool, options: dict[str, Any]
    ) -> Iterator[tuple[int, int, ExperimentCell]]:
        for number, env in enumerate(self._envs):
            for shared in self._grid.points(self._swept(env)):
                timing = {name: self._make(each, shared, {}) for name, each in self._timing.items()}
                made = self._make(env, shared, timing)
                with located(env.where, shared):
                    plan = make_plan(made, **timing, **options)
                timing["horizon"] = plan.horizon
                for entry, maker in enumerate(self._learners):
                    for own in self._grid.points(self._swept(maker) - shared.keys()):
                        point = {**shared, **own}
                        learner = self._make(maker, point, timing)
                        with located(f"{maker.where} in {env.where}", point):
                            plan.admit(checked_learner(learner), check)
                        yield (
                            number,
                            entry,
                            ExperimentCell("", "", point, tuple(own), plan, learner),
                        )

    def _names_of_envs(self, found: list[tuple[int, int, ExperimentCell]]) -> list[str]:
        kinds = {env: type(cell.plan.env).__name__ for env, _, cell in reversed(found)}
        return [
            kinds[env] if name is None else str(name) for env, name in enumerate(self._env_names)
        ]


def _listed(where: str, given: Any) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping) and where == "env":
        items = [(f"env[{name!r}]", each) for name, each in given.items()]
    elif isinstance(given, list | tuple | Iterator):
        items = [(f"{where}[{place}]", each) for place, each in enumerate(given)]
    else:
        items = [(where, given)]
    if not items:
        raise ValueError(f"{where} is empty")
    return items


def _labels(learners: list[tuple[int, Learner]]) -> list[str]:
    """A learner keeps one label across the sweep, so it shows only the options that stay."""
    families: dict[tuple[int, type, str | None], dict[int, Learner]] = {}
    for entry, each in learners:
        families.setdefault((entry, type(each), each.name), {})[id(each)] = each
    common = [_common_label(list(family.values())) for family in families.values()]
    labels = dict(zip(families, distinct_names(common)))
    return [labels[entry, type(each), each.name] for entry, each in learners]


def _common_label(family: list[Learner]) -> str:
    labels = {each.label for each in family}
    if len(labels) == 1:
        return labels.pop()
    options = (f"{each.name}={getattr(family[0], each.name)!r}" for each in fields(family[0]))
    kept = [
        option
        for option in options
        if all(f"{option}," in label or f"{option})" in label for label in labels)
    ]
    return type(family[0]).__name__ + (f"({', '.join(kept)})" if kept else "")
