"""Checks on what users pass in. Kernels check nothing, so every public entry calls these first."""

import math
import numbers
from collections.abc import Collection, Iterable
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np

from graphbandits.core.arrays import Floats, read_only

LARGEST_NUMBER = 1e100  # Sums of squares stay finite.
MOST_ARMS = 50_000_000
MOST_EDGES = 500_000_000
MOST_ROUNDS = 10**12
MOST_NUMBERS = 2_000_000_000


def whole_number(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not isinstance(value, numbers.Integral) and not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    whole = int(value if isinstance(value, numbers.Integral) else float(value))
    if whole < least:
        raise ValueError(f"{name} must be at least {least}, not {whole}")
    if whole > most:
        raise ValueError(f"{name} is {whole:,}, above the limit of {most:,.0f}")
    return whole


def number(
    name: str, value: Any, least: float = -LARGEST_NUMBER, most: float = LARGEST_NUMBER
) -> float:
    if type(value) in (float, int) and least <= value <= most and abs(value) <= LARGEST_NUMBER:
        return float(value)
    if not isinstance(value, int | float | numbers.Real | np.bool_ | Decimal):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if value.is_nan() if isinstance(value, Decimal) else value != value:
        raise ValueError(f"{name} is NaN")
    exact: Any = value.item() if isinstance(value, np.generic) else value
    if not -LARGEST_NUMBER <= exact <= LARGEST_NUMBER:
        raise ValueError(f"{name} must be finite and at most {LARGEST_NUMBER:g} in size")
    if not least <= exact <= most:
        allowed = (
            f"between {least:g} and {most:g}" if most < LARGEST_NUMBER else f"{least:g} or more"
        )
        raise ValueError(f"{name} must be {allowed}, not {exact}")
    return float(exact)


def positive_number(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be greater than zero, not {value}")
    return float(value)


def require_few(name: str, values: Any, most: int = MOST_NUMBERS) -> None:
    """Before copying them, since a range or a view of an array may stand for any number."""
    if isinstance(values, range) and values[most:]:
        raise ValueError(f"{name} has more entries than the limit of {most:,}")
    if isinstance(values, np.ndarray | list | tuple):
        size = values.size if isinstance(values, np.ndarray) else len(values)
        whole_number(f"the size of {name}", size, 0, most)


def number_array(
    name: str,
    values: Any,
    dimensions: int,
    least: float = -LARGEST_NUMBER,
    most: float = LARGEST_NUMBER,
) -> Floats:
    """A read-only copy, so that later changes to the user's array reach no kernel."""
    require_few(name, values)
    try:
        if np.iscomplexobj(values):
            raise TypeError("complex numbers have no order")
        array = np.array(values, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries")
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if array.ndim != dimensions:
        wanted = "a flat list of numbers" if dimensions == 1 else "a table with rows and columns"
        raise ValueError(f"{name} must be {wanted}, but its shape is {array.shape}")
    if not (array.min() >= least and array.max() <= most):
        place = np.argwhere(~((array >= least) & (array <= most)))[0].tolist()
        number(f"{name}{place}", array[tuple(place)], least, most)
    return read_only(array)


def one_of(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {listed(choices)}, not {value!r}")


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def require_axes(ax: Any) -> None:
    if ax is not None and not hasattr(ax, "set_xlim"):
        raise TypeError(f"ax must be one of Matplotlib's Axes, not a {type(ax).__name__}")


def require_label(name: str, value: Any) -> None:
    try:
        hash(value)
    except TypeError:
        raise TypeError(
            f"{name} must be a label, such as text or a number, not {value!r}"
        ) from None


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    first = [repr(item) for item in islice(items, most + 1)]
    return ", ".join(first if len(first) <= most else [*first[:most], "…"])
