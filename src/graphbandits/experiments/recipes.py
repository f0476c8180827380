"""An experiment file's tables as calls. Names are looked up, and no text is ever evaluated."""

import contextlib
import functools
import importlib.util
import inspect
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
)
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from graphbandits import envs, graphs, learners, problems
from graphbandits.core.arrays import Floats
from graphbandits.core.validation import MOST_ARMS, number, positive_number, whole_number
from graphbandits.experiments.design import Maker
from graphbandits.experiments.mistakes import located, require_variable, suggestion
from graphbandits.graphs.reading import read_graph

_folders: list[str] = []
"""Those that were put on `sys.path`. They stay there, since a method may import when it runs."""


class _FromSource(SourceFileLoader):
    """Cached bytecode misses an edit that keeps the file's size and falls in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


def forget_loaded_code() -> None:
    """So that edits are seen, and one folder's `helpers.py` never stands in for another's."""
    loaded = {
        name
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and _was_loaded_here(module)
    }
    for name in [name for name in sys.modules if name.partition(".")[0] in loaded]:
        del sys.modules[name]
    sys.path[:] = [folder for folder in sys.path if folder not in _folders]
    _folders.clear()


def _was_loaded_here(module: ModuleType) -> bool:
    spec = vars(module).get("__spec__")
    if spec is None or "." in spec.name:
        return False
    places = spec.submodule_search_locations or ()
    return isinstance(spec.loader, _FromSource) or any(
        str(Path(place).parent) in _folders for place in places
    )


def load_code(path: Path) -> ModuleType:
    """The module in a file, which may import the files beside it."""
    path = path.resolve()
    folder, name = str(path.parent), path.stem.replace(".", "_")
    if folder not in sys.path:
        sys.path.append(folder)  # Last, so that a user's `random.py` hides nothing.
        _folders.append(folder)
    loaders = (ExtensionFileLoader, EXTENSION_SUFFIXES), (_FromSource, [".py"])
    sys.path_importer_cache[folder] = FileFinder(folder, *loaders)
    while not _is_free(name, path):
        name += "_"
    if name not in sys.modules:
        loader = _FromSource(name, str(path))
        spec = importlib.util.spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _is_free(name: str, path: Path) -> bool:
    if name in sys.modules:
        loader = getattr(sys.modules[name], "__loader__", None)
        return isinstance(loader, _FromSource) and loader.path == str(path)
    spec = importlib.util.find_spec(name)
    return spec is None or spec.origin == str(path)


_MOST_STEPS = 1_000_000


def one_good_arm(k: int, gap: float, best: int = 0, others: float = 0.5) -> Floats:
    """Mean losses for `k` arms: `others` for all but the one at `best`, which is lower by `gap`.

    >>> one_good_arm(3, 0.25).tolist()
    [0.25, 0.5, 0.5]
    """
    means = np.full(whole_number("k", k, most=MOST_ARMS), number("others", others))
    means[whole_number("best", best, 0, len(means) - 1)] -= number("gap", gap, least=0)
    return means


def spaced(
    first: float,
    last: float,
    count: int | None = None,
    step: float | None = None,
    log: bool = False,
    whole: bool = False,
) -> list[float]:
    """Numbers from `first` to `last`, both included. With `log`, a step is a factor."""
    if (count is None) == (step is None):
        raise ValueError("give either count or step")
    check = positive_number if log else number
    ends = np.array([check("first", first), check("last", last)])
    low, high = np.log(ends) if log else ends
    if step is not None:
        stride = math.log(check("step", step)) if log else check("step", step)
        steps = (high - low) / stride if stride else -1
        if steps < 0:
            raise ValueError(f"a step of {step} does not lead from {first} to {last}")
        count = math.floor(min(steps + 1e-9, 1e18)) + 1
        high = low + (count - 1) * stride
    points = np.linspace(low, high, whole_number("count", count, most=_MOST_STEPS))
    # Rounding keeps a value the same when others are added, so that its runs are kept.
    values = [float(f"{each:.12g}") for each in (np.exp(points) if log else points.round(14))]
    if whole or all(each.is_integer() for each in values):
        return list(dict.fromkeys(map(round, values)))
    return values


def column(
    path: str | os.PathLike[str], name: str, decimal: str | None = None, sheet: str | None = None
) -> Any:
    """The numbers in one column of a table, in the file's order."""
    return columns(path, [name], decimal, sheet)[:, 0]


def columns(
    path: str | os.PathLike[str],
    names: Sequence[str],
    decimal: str | None = None,
    sheet: str | None = None,
) -> Floats:
    """The numbers in several columns, with a row for each of the file's."""
    from graphbandits.files.tables import read_table

    table = read_table(path, names, decimal=decimal, sheet=sheet)
    return np.column_stack([table.numbers(name) for name in names])


_REFERENCE = re.compile(r"\$([^\W\d]\w*)")
Catalogue = Mapping[str, Callable[..., Any]]


def _public(module: ModuleType) -> Catalogue:
    found = {name: getattr(module, name) for name in module.__all__ if name != "Needs"}
    return {name: each for name, each in found.items() if not inspect.isabstract(each)}


LEARNERS, ENVS = _public(learners), _public(envs)
PARTS: Catalogue = {
    **_public(graphs),
    **_public(problems),
    "from_edges": graphs.Graph.from_edges,
    **{each.__name__: each for each in (read_graph, one_good_arm, spaced, column, columns)},
}
_signature = functools.lru_cache(256)(inspect.signature)


class Recipes:
    """`settings` are the keys that belong at the top of the file."""

    def __init__(
        self, folder: Path, variables: Iterable[str], seed: int, settings: Iterable[str]
    ) -> None:
        self._folder, self._seed = folder, seed
        self._variables, self._settings = list(variables), set(settings)
        self._made: dict[tuple[str, tuple[int, ...]], tuple[Any, Any]] = {}
        self._used_by: dict[str, tuple[str, ...]] = {}

    def maker(self, where: str, given: Any, catalogue: Catalogue = PARTS) -> Maker:
        def make(**point: Any) -> Any:
            with contextlib.chdir(self._folder):  # Paths in a file start from its folder.
                return self._value(where, given, point, catalogue)

        return Maker(where, dict.fromkeys(self._references(where, given)), make)

    def _references(self, where: str, given: Any) -> Iterator[str]:
        if isinstance(given, dict):
            for key, each in given.items():
                if not _is_label(key, given):
                    yield from self._references(f"{where}.{key}", each)
        elif isinstance(given, list):
            for each in given:
                yield from self._references(where, each)
        elif isinstance(given, str) and (found := _REFERENCE.search(given)):
            if found[0] != given:
                if found[1] in self._variables:
                    raise ValueError(
                        f'{where}: "{found[0]}" must stand alone, since text is never evaluated. '
                        'For a formula, call your own function: { use = "mine.py:f", … }'
                    )
            else:
                with located(where):
                    require_variable(found[1], self._variables)
                yield found[1]

    def _value(self, where: str, given: Any, point: dict[str, Any], catalogue: Catalogue) -> Any:
        if isinstance(given, str) and _REFERENCE.fullmatch(given):
            return point[given[1:]]
        if isinstance(given, list):
            return [
                self._value(f"{where}[{place}]", each, point, PARTS)
                for place, each in enumerate(given)
            ]
        if not isinstance(given, dict):
            return given
        if given.keys() == {"function"}:
            return self.find(f"{where}.function", given["function"], {})
        if "use" not in given:
            return self._arguments(where, given, point)
        if where not in self._used_by:
            self._used_by[where] = tuple(dict.fromkeys(self._references(where, given)))
        used = {name: point[name] for name in self._used_by[where]}
        key = where, tuple(map(id, used.values()))
        if key not in self._made:  # A data file is read once, however many cells use it.
            self._made[key] = self._call(where, given, used, catalogue), used
        return self._made[key][0]

    def _arguments(self, where: str, table: dict[str, Any], point: dict[str, Any]) -> Any:
        return {
            key: each
            if _is_label(key, table)
            else self._value(f"{where}.{key}", each, point, PARTS)
            for key, each in table.items()
        }

    def _call(
        self, where: str, table: dict[str, Any], point: dict[str, Any], catalogue: Catalogue
    ) -> Any:
        name = self._value(f"{where}.use", table["use"], point, {})
        function = self.find(f"{where}.use", name, catalogue)
        parameters = _signature(function).parameters
        self._require_keys(where, name, [key for key in table if key != "use"], parameters)
        arguments = self._arguments(where, table, point)
        del arguments["use"]
        if "seed" in parameters and parameters["seed"].default is None:
            arguments.setdefault("seed", self._seed)  # Or else each start would draw another graph.
        with located(where, point):
            try:
                return function(**arguments)
            except (TypeError, ValueError) as error:
                self._explain(where, table, error)
                raise

    def _explain(self, where: str, table: dict[str, Any], error: Exception) -> None:
        """Name the key that a constructor complains of, and the usual cause."""
        for key, value in table.items():
            is_named = re.match(rf"{re.escape(key)}\b", str(error))
            if key == "use" or not (is_named or repr(value) in str(error)):
                continue
            if isinstance(value, str) and value in self._variables:
                error.args = (f'{error}. For the variable, write "${value}"',)
            elif isinstance(value, str) and value in PARTS:
                error.args = (f'{error}. Write {key} = {{ use = "{value}", … }}',)
            elif isinstance(value, dict) and "use" not in value:
                error.args = (f'{error}. The table {where}.{key} may lack use = "…"',)
            elif isinstance(value, list) and re.search(r"not \[", str(error)):
                error.args = (f'{error}. To try each, list them in [sweep] and write "${key}"',)

    def _require_keys(
        self, where: str, name: str, keys: list[str], parameters: Mapping[str, inspect.Parameter]
    ) -> None:
        named = {
            key: each
            for key, each in parameters.items()
            if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        }
        if not any(each.kind == each.VAR_KEYWORD for each in parameters.values()):
            for key in (key for key in keys if key not in named):
                misplaced = f"if it is for the whole experiment, move {key} above the first table"
                advice = misplaced if key in self._settings else suggestion(key, named)
                raise ValueError(f"{where}.{key}: {name} has no such argument; {advice}")
        lacking = [k for k, each in named.items() if each.default is each.empty and k not in keys]
        if lacking:
            raise ValueError(f"{where}: {name} needs {', '.join(f'{key} = …' for key in lacking)}")

    def find(self, where: str, name: Any, catalogue: Catalogue) -> Callable[..., Any]:
        if not isinstance(name, str):
            raise ValueError(f'{where}: write a name in quotes, such as "Exp3", not {name!r}')
        if name in catalogue:
            return catalogue[name]
        file, _, member = name.rpartition(":")
        if not file.endswith(".py"):
            own = file or name.endswith(".py") or not catalogue
            advice = 'write your own as "mine.py:Name"' if own else suggestion(name, catalogue)
            raise ValueError(f"{where}: there is no {name!r} to use here; {advice}")
        if not (self._folder / file).is_file():
            beside = (each.name for each in self._folder.glob("*.py"))
            raise ValueError(f"{where}: {self._folder} has no {file}; {suggestion(file, beside)}")
        with located(where):
            members = vars(load_code(self._folder / file))
        if not callable(members.get(member)):
            offered = (key for key, each in members.items() if callable(each) and key[0] != "_")
            raise ValueError(f"{where}: {file} has no {member!r}; {suggestion(member, offered)}")
        found: Callable[..., Any] = members[member]
        return found


def _is_label(key: str, table: dict[str, Any]) -> bool:
    """A name is text, even with a dollar sign in it. A column's name may be swept."""
    return key == "name" and table.get("use") != "column"
