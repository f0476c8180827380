"""Which code is ours, the options that each kind compiles with, and the switches for those."""

import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

OPTIMISATIONS = ("cache", "fragments", "indexing", "records", "uncounted", "vectors")
"""Each relies on Numba's internals, and `GRAPHBANDITS_JIT_OFF` lists those to do without."""
SWITCHED_OFF = tuple(sorted(os.environ.get("GRAPHBANDITS_JIT_OFF", "").replace(",", " ").split()))
if not set(SWITCHED_OFF) <= set(OPTIMISATIONS):
    raise ValueError(f"GRAPHBANDITS_JIT_OFF may list only {', '.join(OPTIMISATIONS)}")

# Our kernels never allocate, so they skip reference counting, which costs more than a round does.
FAST = {
    "_nrt": "uncounted" in SWITCHED_OFF,
    "error_model": "numpy",
    "fastmath": False,
    "forceinline": True,
    "no_cfunc_wrapper": True,
}
# A user's code may allocate, and gets an IndexError where ours would overwrite memory.
CHECKED = {**FAST, "_nrt": True, "boundscheck": True}


Shape = tuple[Any, ...]
"""A record's types without its values: `(int,)`, `(float,)`, `(ndarray, …)` or `(class, …)`."""


def options_for(function: Callable[..., Any]) -> dict[str, Any]:
    if "not_inlined" in vars(function):
        return {**FAST, "forceinline": False}
    return FAST if is_ours(function) and "checked" not in vars(function) else CHECKED


def is_ours(definition: Callable[..., Any]) -> bool:
    return (definition.__module__ or "").startswith("graphbandits.")


def is_jitted(value: Any) -> bool:
    """Whether it is a function that Numba has wrapped."""
    return "numba" in sys.modules and bool(sys.modules["numba"].extending.is_jitted(value))


def source_of_jitted(value: Any) -> list[Any] | None:
    """The Python function behind a compiled one, with any option that changes its results."""
    if is_jitted(value):
        return [value.py_func, value.targetoptions.get("fastmath")]
    callbacks = sys.modules.get("numba.core.ccallback")
    return [value.__wrapped__] if callbacks and isinstance(value, callbacks.CFunc) else None


def jitted_pickler() -> Any:
    """Numba's own copy of cloudpickle, which packs compiled functions."""
    import numba.cloudpickle

    return numba.cloudpickle


@functools.cache
def source_digest() -> str:
    """Of the whole package, since any file may hold code that is compiled into a step."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def methods_of(record_class: type) -> dict[str, Callable[..., Any]]:
    """The methods written in a `NamedTuple` class, without those that every such class has."""
    return {
        name: member
        for base in reversed(record_class.__mro__)
        for name, member in vars(base).items()
        if inspect.isfunction(member)
        and not name.startswith("__")
        and name not in ("_asdict", "_replace")
    }
