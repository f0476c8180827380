"""Values that nobody should pass, and twisted forms of a value that is right."""

import decimal
import fractions

import numpy as np
import pandas as pd
import scipy.sparse

ANYWHERE = {
    "None": lambda: None,
    "True": lambda: True,
    "zero": lambda: 0,
    "one": lambda: 1,
    "minus one": lambda: -1,
    "a half": lambda: 0.5,
    "NaN": lambda: np.nan,
    "infinity": lambda: np.inf,
    "minus infinity": lambda: -np.inf,
    "the least float": lambda: 5e-324,
    "1e100": lambda: 1e100,
    "1e308": lambda: 1e308,
    "2**63": lambda: 2**63,
    "10**400": lambda: 10**400,
    "-10**400": lambda: -(10**400),
    "a byte": lambda: np.uint8(3),
    "a half float": lambda: np.float16(0.5),
    "a fraction": lambda: fractions.Fraction(1, 3),
    "a decimal": lambda: decimal.Decimal("0.5"),
    "a decimal NaN": lambda: decimal.Decimal("NaN"),
    "complex": lambda: 1j,
    "NA": lambda: pd.NA,
    "NaT": lambda: pd.NaT,
    "masked": lambda: np.ma.masked,
    "no text": lambda: "",
    "text": lambda: "0.5",
    "a lone surrogate": lambda: "\ud800",
    "bytes": lambda: b"\0",
    "an object": object,
    "a class": lambda: int,
    "an empty list": list,
    "an empty dict": dict,
    "a dict": lambda: {"x": None},
    "a set": lambda: {1, 2},
    "a list of None": lambda: [None, None, None],
    "a ragged list": lambda: [[1, 2], [3], 4],
    "a vast range": lambda: range(10**15),
    "an array of no axes": lambda: np.array(2),
    "an empty array": lambda: np.zeros((0, 3)),
    "a cube": lambda: np.ones((3, 3, 3)),
    "an empty frame": pd.DataFrame,
}


def _with_last(value):
    def twist(array):
        twisted = array.astype(object if isinstance(value, str) else float)
        twisted.flat[-1] = value
        return twisted

    return twist


def _read_only(array):
    array.flags.writeable = False
    return array


OF_AN_ARRAY = {
    **{f"ending in {v!r}": _with_last(v) for v in (np.nan, np.inf, -1, 1e100, 1e308, 5e-324, "x")},
    "as an array": lambda array: array,
    "read-only": _read_only,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1],
    "in Fortran order": np.asfortranarray,
    "big-endian": lambda array: array.astype(">f8"),
    "single precision": lambda array: array.astype(np.float32),
    "as flags": lambda array: array.astype(bool),
    "as objects": lambda array: array.astype(object),
    "as text": lambda array: array.astype(str),
    "complex": lambda array: array + 1j,
    "partly masked": lambda array: np.ma.masked_array(array, array == array.max()),
    "all zero": np.zeros_like,
    "too short": lambda array: array[..., :-1],
    "too long": lambda array: np.concatenate([array, array + 1], axis=-1),
    "with another axis": lambda array: array[None],
    "as an iterator": iter,
    "in pandas": lambda array: (pd.Series if array.ndim == 1 else pd.DataFrame)(array),
    "sparse": lambda array: scipy.sparse.coo_array(np.atleast_2d(array)),
}


def awkward_values(right):
    """Each value's name, and a function that makes it."""
    yield from ANYWHERE.items()
    if isinstance(right, list | tuple | np.ndarray) and _is_numeric(right):
        for name, twist in OF_AN_ARRAY.items():
            yield name, lambda twist=twist: twist(np.array(right))
    elif isinstance(right, list | dict) and right:
        last = -1 if isinstance(right, list) else list(right)[-1]
        for name, make in ANYWHERE.items():
            yield f"holding {name}", lambda make=make: _replaced(right, last, make())


def _is_numeric(values):
    cells = np.array(values, object)
    return cells.size and all(isinstance(each, int | float) for each in cells.flat)


def _replaced(container, place, value):
    container = container.copy()
    container[place] = value
    return container
