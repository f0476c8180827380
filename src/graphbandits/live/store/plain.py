"""Values as standard JSON, from which nothing but data is ever built.

What JSON lacks is an object with one key that starts with "$", such as {"$tuple": [1, 2]}.
"""

import base64
import datetime
import json
import math
import numbers
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

_NATIVE = frozenset({type(None), bool, int, str})
_ARRAY_KINDS = "biufcMmU"
_to_text = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class NotPlainError(TypeError):
    """The value holds more than data, such as a function."""


def _refuse(value: Any) -> Any:
    raise NotPlainError(f"a store holds only plain data, not the {type(value).__name__} {value!r}")


def to_plain(value: Any, other: Callable[[Any], Any] = _refuse) -> Any:
    """`other` is asked about any kind of value that is not known here."""
    kind = type(value)
    if kind in _NATIVE:
        return value
    if kind is float:
        return value if math.isfinite(value) else {"$float": repr(value)}
    if isinstance(value, Mapping):
        if all(type(name) is str and name[:1] != "$" for name in value):
            return {name: to_plain(each, other) for name, each in value.items()}
        return {"$dict": [[to_plain(k, other), to_plain(v, other)] for k, v in value.items()]}
    if isinstance(value, list | tuple | set | frozenset):
        items = [to_plain(each, other) for each in value]
        if isinstance(value, list):
            return items
        return {"$tuple" if isinstance(value, tuple) else "$set": items}
    return _rarer(value, other)


def _rarer(value: Any, other: Callable[[Any], Any]) -> Any:
    if isinstance(value, range):
        return {"$range": [value.start, value.stop, value.step]}
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in _ARRAY_KINDS:
            return to_plain(value.tolist(), other)
        return {"$array": [*array_header(value), base64.b64encode(value.tobytes()).decode()]}
    if isinstance(value, np.datetime64):
        return to_plain(value.astype("datetime64[us]").item())
    if isinstance(value, np.generic):
        return to_plain(value.item(), other)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.date):
        return {"$time" if isinstance(value, datetime.datetime) else "$date": value.isoformat()}
    if isinstance(value, Decimal):
        return {"$decimal": str(value)}
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, numbers.Real):
        return to_plain(int(value) if isinstance(value, numbers.Integral) else float(value))
    return _from_libraries(value, other)


def _from_libraries(value: Any, other: Callable[[Any], Any]) -> Any:
    library = type(value).__module__.partition(".")[0]
    if library == "scipy" and hasattr(value, "tocsr"):
        rows = value.tocsr()
        return {"$sparse": to_plain([rows.data, rows.indices, rows.indptr, list(rows.shape)])}
    if library == "pandas" and type(value).__name__ == "Series":
        return {"$series": to_plain([value.tolist(), value.index.tolist()], other)}
    if library == "pandas" and type(value).__name__ == "DataFrame":
        parts = [value.to_numpy(), value.index.tolist(), value.columns.tolist()]
        return {"$frame": to_plain(parts, other)}
    if library == "networkx" and hasattr(value, "is_multigraph") and not value.is_multigraph():
        parts = [value.is_directed(), list(value.nodes(data=True)), list(value.edges(data=True))]
        return {"$network": to_plain(parts, other)}
    return other(value)


def array_header(array: NDArray[Any]) -> tuple[str, list[int]]:
    if array.dtype.kind not in _ARRAY_KINDS:
        _refuse(array.dtype)
    return array.dtype.str, list(array.shape)


def array_from(dtype: str, shape: list[int], content: bytes | memoryview) -> NDArray[Any]:
    return np.frombuffer(content, dtype).reshape(shape).copy()


def _sparse(data: Any, indices: Any, ends: Any, shape: list[int]) -> Any:
    from scipy.sparse import csr_array

    matrix = csr_array((data, indices, ends), shape=(shape[0], shape[1]))
    matrix.check_format()
    return matrix


def _pandas(name: str, parts: list[Any]) -> Any:
    import pandas as pd

    return getattr(pd, name)(*parts)


def _network(directed: bool, nodes: list[Any], edges: list[Any]) -> Any:
    import networkx

    network: Any = networkx.DiGraph() if directed else networkx.Graph()
    network.update(edges, nodes)
    return network


_READERS: dict[str, Callable[[Any], Any]] = {
    "$float": float,
    "$dict": dict,
    "$tuple": tuple,
    "$set": frozenset,
    "$range": lambda parts: range(*parts),
    "$array": lambda parts: array_from(parts[0], parts[1], base64.b64decode(parts[2])),
    "$time": datetime.datetime.fromisoformat,
    "$date": datetime.date.fromisoformat,
    "$decimal": Decimal,
    "$sparse": lambda parts: _sparse(*parts),
    "$series": lambda parts: _pandas("Series", parts),
    "$frame": lambda parts: _pandas("DataFrame", parts),
    "$network": lambda parts: _network(*parts),
}


def from_plain(plain: Any, others: Mapping[str, Callable[[Any], Any]] = {}) -> Any:
    """`others` reads the tags that `to_plain`'s `other` wrote."""
    if type(plain) is list:
        return [from_plain(each, others) for each in plain]
    if type(plain) is not dict:
        return plain
    for tag in plain:
        if tag[:1] == "$":
            return (_READERS.get(tag) or others[tag])(from_plain(plain[tag], others))
    return {name: from_plain(each, others) for name, each in plain.items()}


def to_text(plain: Any) -> str:
    return _to_text(plain)


def dumps(value: Any) -> str:
    return _to_text(to_plain(value))


def loads(text: str) -> Any:
    plain = json.loads(text)
    return from_plain(plain) if '{"$' in text else plain
