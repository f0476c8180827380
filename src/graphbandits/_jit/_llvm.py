"""The LLVM code of each `Intrinsic`, under the name of the Python function that it replaces."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

_WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), _WIDTH)
_INDEX = ir.IntType(32)
_WORD = ir.IntType(64)
_INTRINSICS: dict[str, Any] = {}


class _VectorType(numba.types.Type):  # type: ignore[misc]
    """Numba's type for eight floats in a register."""


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    """How a `_VectorType` is held."""

    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_VECTORS = _VectorType("Vector")
_FLOATS = numba.types.Array(numba.float64, 1, "C", readonly=True)


def type_of_intrinsic(name: str) -> Any:
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(_INTRINSICS[name])


def _emits(signature: Any) -> Callable[[Callable[..., Any]], None]:
    """The function takes Numba's context, an LLVM builder and the arguments' LLVM values."""

    def register(emit: Callable[..., Any]) -> None:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return emit(context, builder, *arguments)

        def typed(first: Any) -> Any:
            is_other_array = isinstance(first, numba.types.Array) and first.dtype != numba.float64
            return None if is_other_array else (signature, generate)

        by_arity = (lambda _, a: typed(a), lambda _, a, b: typed(a), lambda _, a, b, c: typed(a))
        _INTRINSICS[emit.__name__] = intrinsic(by_arity[len(signature.args) - 1])

    return register


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, _WIDTH)(order))


def _repeated(builder: Any, value: Any) -> Any:
    return _shuffled(builder, builder.insert_element(_VECTOR(None), value, _INDEX(0)), [0] * _WIDTH)


def _lower(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


@_emits(_VECTORS(_FLOATS, numba.int64))
def load(context: Any, builder: Any, values: Any, start: Any) -> Any:
    data = context.make_array(_FLOATS)(context, builder, values).data
    return builder.load(builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer()), align=8)


@_emits(_VECTORS(_VECTORS, _VECTORS))
def lower(_: Any, builder: Any, first: Any, second: Any) -> Any:
    return _lower(builder, first, second)


@_emits(numba.float64(_VECTORS, _VECTORS))
def least(_: Any, builder: Any, first: Any, second: Any) -> Any:
    vector = _lower(builder, first, second)
    for distance in (4, 2, 1):
        swapped = _shuffled(builder, vector, [n ^ distance for n in range(_WIDTH)])
        vector = _lower(builder, vector, swapped)
    return builder.extract_element(vector, _INDEX(0))


@_emits(_VECTORS(_VECTORS, numba.float64))
def at_least(_: Any, builder: Any, vector: Any, floor: Any) -> Any:
    is_kept = builder.fcmp_ordered(">=", vector, _repeated(builder, floor))
    return builder.select(is_kept, vector, _VECTOR([float("inf")] * _WIDTH))


@_emits(numba.int64(_VECTORS, numba.float64))
def equal(_: Any, builder: Any, vector: Any, value: Any) -> Any:
    matches = builder.fcmp_ordered("==", vector, _repeated(builder, value))
    return builder.zext(builder.bitcast(matches, ir.IntType(_WIDTH)), _WORD)


@_emits(numba.float64(numba.float64, numba.float64, numba.float64))
def multiply_add(_: Any, builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


@_emits(numba.int64(numba.uint64))
def lowest_bit(_: Any, builder: Any, word: Any) -> Any:
    return builder.cttz(word, cgutils.false_bit)


@_emits(numba.uint64(numba.int64))
def bit(_: Any, builder: Any, member: Any) -> Any:
    return builder.shl(_WORD(1), builder.and_(member, _WORD(63)))


@_emits(numba.void(numba.int64, numba.int64, numba.int64))
def copy_bytes(_: Any, builder: Any, target: Any, source: Any, size: Any) -> None:
    ends = [builder.inttoptr(end, cgutils.voidptr_t) for end in (target, source)]
    cgutils.raw_memcpy(builder, *ends, size, 1)


@_emits(numba.int64(numba.int64, numba.int64))
def call_pointer(context: Any, builder: Any, code: Any, data: Any) -> Any:
    """In Numba's own convention. Its C wrapper would print an exception and carry on."""
    convention, word = context.call_conv, numba.int64
    function = builder.inttoptr(code, convention.get_function_type(word, [word]).as_pointer())
    outcome, status = convention.call_function(builder, function, word, [word], [data])
    return builder.select(outcome.is_error, _WORD(0), status)  # 0 is `RAISED`.


@_emits(numba.void(numba.int64))
def call_back(_: Any, builder: Any, code: Any) -> None:
    builder.call(builder.inttoptr(code, ir.FunctionType(ir.VoidType(), []).as_pointer()), [])
