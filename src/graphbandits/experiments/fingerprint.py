"""A digest of everything that a learner or an environment is made of.

It follows the objects in memory, not the files that they came from. So it covers a data file's
contents and a class from a notebook, and an edit elsewhere in a user's file changes nothing.
"""

import copyreg
import dis
import functools
import hashlib
import importlib
import importlib.util
import inspect
import random
import re
import site
import sys
import sysconfig
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from graphbandits._jit.options import is_ours, source_digest, source_of_jitted
from graphbandits.core.version import __version__
from graphbandits.envs.base import Environment
from graphbandits.learners.base import Learner

_PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes, range})
_BOOKKEEPING = frozenset(
    f"__{name}__"
    for name in (
        *("annotate_func", "annotations", "annotations_cache", "builtins", "cached", "dict", "doc"),
        *("dataclass_fields", "dataclass_params", "file", "firstlineno", "loader", "module"),
        *("name", "orig_bases", "package", "path", "slotnames", "spec", "warningregistry"),
        "weakref",
    )
) | {"_abc_impl"}
_DEFINED_IN_PYTHON = 1 << 9
_SHARED_GENERATORS = id(vars(random)["_inst"]), id(vars(np.random.mtrand)["_rand"])
"""Each process seeds them afresh, and every SciPy distribution holds one."""


def release() -> str:
    """The version, and the source too, since a checkout may be edited."""
    return f"{__version__} {source_digest()}"


def is_library_file(file: str) -> bool:
    return file.startswith("<frozen") or Path(file).resolve().as_posix().startswith(_libraries())


@functools.cache
def _libraries() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    paths = [*map(Path, folders), Path(__file__).parents[2]]
    return tuple(f"{each.resolve().as_posix()}/" for each in paths)


class Fingerprinter:
    """It remembers the objects that it has seen, so they must not change while it is in use."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        """The user's modules in which it found code."""
        self.imported_late: set[str] = set()
        """The user's packages that a function imports when it runs."""
        self._known: dict[int, tuple[Any, bytes]] = {}
        self._met: dict[int, tuple[int, Any]] = {}
        """What is under way or lies on a loop, numbered as it was met."""
        self._loops = 0
        self._is_users: dict[str, bool] = {}

    def __call__(self, *values: Any) -> str:
        self._met.clear()
        return hashlib.blake2b(b"".join(map(self._digest, values)), digest_size=16).hexdigest()

    def of_start(self, start: Callable[[], Any]) -> str | None:
        """Of a fresh state, which holds whatever `start` read. None if two starts differ."""
        states, remembered = (start(), start()), len(self._known)
        try:
            first, second = map(self, states)
        except RecursionError:
            return None
        finally:
            while len(self._known) > remembered:  # Or every cell's state would stay in memory.
                self._known.popitem()
        return first if first == second else None

    def _digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            return b"%r," % (value,)
        if id(value) in self._known:
            return self._known[id(value)][1]
        if id(value) in self._met:
            self._loops += 1
            return b"<again %d>" % self._met[id(value)][0]
        self._met[id(value)], loops = (len(self._met), value), self._loops
        hashed = hashlib.blake2b(digest_size=20)
        if (
            isinstance(value, np.ndarray)
            and type(value) is np.ndarray
            and value.dtype.kind in "biuf"
        ):
            hashed.update(f"{value.dtype.str}{value.shape}".encode())
            hashed.update(np.ascontiguousarray(value).data)
        else:
            hashed.update(b"".join(map(self._digest, self._parts(value))))
        digest = b"<%b>" % hashed.digest()
        if loops == self._loops:  # Within a loop, a digest leaves out what was met before it.
            self._known[id(value)] = self._met.pop(id(value))[1], digest
        return digest

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in (list, tuple) or (isinstance(value, tuple) and hasattr(kind, "_fields")):
            return [kind, repr(tuple(value))] if set(map(type, value)) <= _PLAIN else [kind, *value]
        if kind in (dict, MappingProxyType):
            return ["dict", *value.keys(), *value.values()]
        if isinstance(value, set | frozenset):
            # Members that share a loop are numbered as they are met, so their order must be fixed.
            members = sorted(value, key=lambda each: re.sub(r" at 0x\w+", "", repr(each)))
            return [kind, getattr(value, "__dict__", None), *sorted(map(self._digest, members))]
        if isinstance(value, ItemsView | KeysView | ValuesView):
            return [kind, list(value)]
        if isinstance(value, memoryview):
            return [kind, value.tobytes()]
        if id(value) in _SHARED_GENERATORS:
            return [kind]
        if isinstance(value, type):
            return self._class_parts(value)
        if isinstance(value, ModuleType):
            return self._module_parts(value)
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars, value.co_argcount
            return [value.co_code, value.co_exceptiontable, value.co_consts, *names]
        if source := source_of_jitted(value):
            return source
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, staticmethod | classmethod):
            return [kind, value.__func__]
        return self._object_parts(value)

    def _object_parts(self, value: Any) -> list[Any]:
        kind: type = type(value)
        if isinstance(value, Learner | Environment) and not is_ours(kind):
            self._is_users[kind.__module__.partition(".")[0]] = True  # Even if it is installed.
        wrapped = getattr(value, "__dict__", {}).get("__wrapped__")
        try:
            reduce = copyreg.dispatch_table.get(kind)  # As pickle does, for a regular expression.
            recipe: Any = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # A lock or an open file, which has nothing to compare.
            return [kind, getattr(value, "__dict__", None), wrapped]
        if isinstance(recipe, str):
            return [kind, recipe, wrapped]
        padded: list[Any] = [*recipe, None, None, None]
        make, arguments, state, items, pairs = padded[:5]
        if isinstance(state, dict):
            passing = _passing_attributes(kind)
            names = sorted((name for name in state if name not in passing), key=str)
            state = {name: state[name] for name in names}
        return [kind, make, *arguments, state, wrapped, *(items or ()), *(pairs or ())]

    def _class_parts(self, kind: type) -> list[Any]:
        is_homeless = kind.__module__ == "builtins" and kind.__flags__ & _DEFINED_IN_PYTHON
        if not (is_homeless or self._belongs_to_user(kind.__module__)):
            return [kind.__qualname__, *_library_of(kind.__module__)]
        return [kind.__qualname__, type(kind), *kind.__bases__, _members(kind)]

    def _module_parts(self, module: ModuleType) -> list[Any]:
        if self._belongs_to_user(module.__name__):
            return [_members(module)]
        return _library_of(module.__name__)

    def _function_parts(self, function: FunctionType) -> list[Any]:
        held = [function.__qualname__, function.__defaults__, function.__kwdefaults__]
        for variable in function.__closure__ or ():
            with suppress(ValueError):  # It has no value yet.
                held.append(variable.cell_contents)
        outer = function.__globals__
        home = outer.get("__name__", "__main__")
        if not self._belongs_to_user(home):
            return [*held, *_library_of(home)]
        steps = list(_instructions(function.__code__))
        read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        if read & {"eval", "exec", "globals"}:
            read = outer.keys() - _BOOKKEEPING
        variables = {name: outer[name] for name in sorted(read) if name in outer}
        imported = self._imported_by(steps, outer.get("__package__"))
        return [*held, function.__code__, vars(function), variables, *imported]

    def _imported_by(self, steps: list[dis.Instruction], package: str | None) -> Iterator[Any]:
        for place, step in enumerate(steps):
            if step.opname != "IMPORT_NAME":
                continue
            level, members = (each.argval for each in steps[place - 2 : place])
            with suppress(ImportError):  # It may be optional, or fail again when it runs.
                name = importlib.util.resolve_name("." * level + step.argval, package)
                top = name.partition(".")[0]
                if self._belongs_to_user(top):
                    importlib.__import__(name, fromlist=members or ())
                    self.imported_late.add(top)
                    yield sys.modules[top]

    def _belongs_to_user(self, module: str) -> bool:
        top = str(module).partition(".")[0]
        if top not in self._is_users:
            self._is_users[top] = _is_outside_libraries(top)
        if self._is_users[top]:
            self.modules.add(top)
        return self._is_users[top]


def _is_outside_libraries(package: str) -> bool:
    try:
        spec = None if package == "__main__" else importlib.util.find_spec(package)
    except ValueError:  # A module that was not imported from anywhere.
        spec = None
    is_standard = package in sys.stdlib_module_names and package != "__main__"
    if is_standard and not (spec and spec.has_location):  # A user's `statistics.py` has one.
        return False
    places = [*(spec.submodule_search_locations or ()), spec.origin] if spec else []
    return not any(place and is_library_file(place) for place in places)


def _library_of(module: str) -> list[Any]:
    package = sys.modules.get(module.partition(".")[0])
    return [module, str(vars(package).get("__version__")) if package else None]


def _members(holder: type | ModuleType) -> dict[str, Any]:
    return {name: each for name, each in sorted(vars(holder).items()) if name not in _BOOKKEEPING}


@functools.lru_cache(256)
def _passing_attributes(kind: type) -> frozenset[str]:
    """Those that do not change what an object does: caches, and a learner's name."""
    members = inspect.getmembers_static(kind)
    cached = {name for name, each in members if isinstance(each, functools.cached_property)}
    return frozenset(cached | {"name", "check"} if issubclass(kind, Learner) else cached)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
