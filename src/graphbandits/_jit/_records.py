"""How compiled code reads the words of a record, and calls a `NamedTuple`'s methods."""

import functools
import hashlib
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler import Compiler
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model

from graphbandits._jit._fragments import fragment_for
from graphbandits._jit.options import SWITCHED_OFF, Shape, is_ours, methods_of

WORD = ir.IntType(64)


class InPlace(types.Type):  # type: ignore[misc]
    """A record that is passed as a pointer to its words, each field being read where it is used.

    Numba passes a tuple field by field, seven words to an array. For the large records in the inner
    loop, that takes longer than the round itself, and doubles the time to compile.
    """

    def __init__(self, record_class: Any, field_types: tuple[Any, ...]) -> None:
        self.instance_class, self.field_types = record_class, field_types
        digest = hashlib.sha256(repr((record_class, field_types)).encode()).hexdigest()
        super().__init__(f"{record_class.__name__}_{digest[:12]}")

    @property
    def key(self) -> Any:
        return self.instance_class, self.field_types


@register_model(InPlace)
class _InPlaceModel(models.PrimitiveModel):  # type: ignore[misc]
    """How an `InPlace` record is held: as the address of its words."""

    def __init__(self, manager: Any, kind: InPlace) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


def _words_in(kind: Any) -> int:
    if isinstance(kind, InPlace | types.BaseTuple):
        return sum(map(_words_in, kind.field_types if isinstance(kind, InPlace) else kind))
    return int(1 + kind.ndim if isinstance(kind, types.Array) else 1)


def _read_field(context: Any, builder: Any, fields: Any, place: int, start: Any) -> Any:
    offset = sum(map(_words_in, list(fields)[:place]))
    return _read(context, builder, fields[place], builder.gep(start, [WORD(offset)]))


def _read(context: Any, builder: Any, kind: Any, start: Any) -> Any:
    def word(position: int) -> Any:
        loaded = builder.load(builder.gep(start, [WORD(position)]))
        # The words never change, so LLVM may move this out of loops.
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    if isinstance(kind, InPlace):
        return start
    if isinstance(kind, types.BaseTuple):
        fields = [_read_field(context, builder, kind, place, start) for place in range(len(kind))]
        return context.make_tuple(builder, kind, fields)
    if not isinstance(kind, types.Array):
        return builder.bitcast(word(0), context.get_value_type(kind))
    element = context.get_data_type(kind.dtype)
    shape = [word(1 + axis) for axis in range(kind.ndim)]
    itemsize = WORD(context.get_abi_sizeof(element))
    strides = [functools.reduce(builder.mul, shape[n + 1 :], itemsize) for n in range(kind.ndim)]
    members = {
        "nitems": functools.reduce(builder.mul, shape, WORD(1)),
        "itemsize": itemsize,
        "data": builder.inttoptr(word(0), element.as_pointer()),
        "shape": cgutils.pack_array(builder, shape, WORD),
        "strides": cgutils.pack_array(builder, strides, WORD),
    }
    model = context.data_model_manager[kind]
    array = model.get_value_type()(None)
    for name, member in members.items():
        array = model.set(builder, array, member, name)
    return array


def _lower_field(context: Any, builder: Any, kind: InPlace, start: Any, name: str) -> Any:
    place = kind.instance_class._fields.index(name)
    return _read_field(context, builder, kind.field_types, place, start)


lower_getattr_generic(InPlace)(_lower_field)


def reader_of(kind: Any) -> Any:
    """For compiled code: a function from an address to the record of this type that lies there."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _read(context, builder, kind, builder.inttoptr(arguments[0], WORD.as_pointer()))

    return intrinsic(lambda _, address: (kind(types.int64), generate))


@functools.cache
def numba_type(shape: Shape) -> Any:
    kind = shape[0]
    if kind is int:
        return numba.int64
    if kind is float:
        return numba.float64
    if kind is np.ndarray:
        _, dtype, dimensions, writeable = shape
        return numba.types.Array(numba.from_dtype(dtype), dimensions, "C", readonly=not writeable)
    fields = tuple(numba_type(field) for field in shape[1])
    if shape[2] is not None:
        # A class for this shape alone keeps Numba from reusing code with old constants in it.
        kind = type(kind.__name__, (kind,), {"__module__": kind.__module__})
    # Numba takes an empty tuple for no receiver at all, and would call its methods without it.
    is_in_place = shape[2] is None and "records" not in SWITCHED_OFF
    if kind is not tuple and (is_in_place or not fields):
        return InPlace(kind, fields)
    return numba.types.BaseTuple.from_types(fields, kind)


_is_our_compilation = ContextVar("is_our_compilation", default=False)


class _WithMethods(Compiler):  # type: ignore[misc]
    """Numba's pipeline, during which any `NamedTuple`'s methods can be called."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        token = _is_our_compilation.set(True)
        try:
            return super().compile_extra(function)
        finally:
            _is_our_compilation.reset(token)


def with_methods(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Like `numba.njit`, for a function that may call records' methods."""
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # Compiled arithmetic wraps in silence.
    return numba.njit(pipeline_class=_WithMethods, **options)(function)


@functools.cache
def _template_for(method: Callable[..., Any]) -> type:
    return fragment_for(method).template


def _resolve(_: Any, record: Any, name: str) -> Any:
    if isinstance(record, InPlace) and name in record.instance_class._fields:
        return record.field_types[record.instance_class._fields.index(name)]
    if not (_is_our_compilation.get() or is_ours(record.instance_class)):
        return None  # Another library's tuple, in another library's code.
    method = methods_of(record.instance_class).get(name)
    return method and types.BoundFunction(_template_for(method), record)


for _kind in (InPlace, types.BaseNamedTuple):
    infer_getattr(
        type("Members", (AttributeTemplate,), {"key": _kind, "generic_resolve": _resolve})
    )
