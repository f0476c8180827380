"""Functions as compiled callers see them, with two optimisations for our own.

"fragments": Numba optimises each function and emits its machine code, and then does both again in
every caller that it is copied into. That is nearly half of a first call's time. A fragment stays
as raw LLVM code until a whole step has been put together.

"indexing": Numba tests each signed index for being negative, which costs instructions and keeps
loops from vectorising. A pass makes such indices unsigned. A lone constant, as in `a[-1]`, and a
slice still count from the end. With bounds checks on, any other negative index is an `IndexError`.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompilerBase, DefaultPassBuilder, Flags, compile_extra
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NopythonRewrites
from numba.core.typing.templates import AbstractTemplate, fold_arguments
from numba.extending import lower_builtin

from graphbandits._jit.options import SWITCHED_OFF, is_ours, options_for


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(each) for each in index])
    return types.uintp if isinstance(index, types.Integer) else index


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):  # type: ignore[misc]
    """The compiler pass that makes array indices unsigned."""

    _name = "unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            indexes = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if indexes and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


class ForwardIndexing(CompilerBase):  # type: ignore[misc]
    """Numba's pipeline, with `_UnsignedIndices`."""

    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, NopythonRewrites)
        passes.finalize()
        return [passes]


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """A library of LLVM code that is neither optimised nor turned into machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _caller_is_checked() -> bool:
    """Whatever a user's code leads to checks its bounds too, since its arguments may be wrong."""
    flags = ConfigStack.top_or_none()
    return bool(flags and flags.boundscheck)


class Fragment:
    """A function for compiled callers. One of ours never needs Python's help, as printing does."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any], is_ours: bool):
        self._function, self._options, self._is_ours = function, options, is_ours
        self._built: dict[tuple[Any, ...], Any] = {}

    @functools.cached_property
    def template(self) -> type:
        """How Numba types a call, as a function or as a record's method."""

        def generic(template: Any, arguments: Any, keywords: Any) -> Any:
            if not hasattr(template, "this"):
                return self._signature(arguments, keywords)
            return self._signature((template.this, *arguments), keywords).as_method()

        lower_builtin(self, types.VarArg(types.Any))(self._lower)
        members = {"key": self, "generic": generic}
        return type(self._function.__qualname__, (AbstractTemplate,), members)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        return types.Function(self.template)

    def __repr__(self) -> str:
        return self._function.__qualname__

    def _signature(self, arguments: Any, keywords: Any) -> Any:
        parameters = inspect.signature(self._function)
        folded = fold_arguments(
            parameters,
            arguments,
            keywords,
            lambda _, __, given: types.unliteral(given),
            lambda _, __, default: types.Omitted(default),
            lambda _, __, rest: types.StarArgTuple(rest),
        )
        key = folded, _caller_is_checked()
        if key not in self._built:
            try:
                self._built[key] = self._compiled(*key)
            except NumbaError as error:  # Each caller tries again, and so do its callers.
                self._built[key] = error
        if isinstance(self._built[key], NumbaError):
            raise self._built[key]
        return self._built[key].signature.replace(pysig=parameters)

    def _compiled(self, arguments: tuple[Any, ...], is_checked: bool) -> Any:
        flags, library, target = Flags(), None, cpu_target.target_context
        options = {**self._options, "nopython": True, "no_cpython_wrapper": True}
        options |= {"boundscheck": True} if is_checked else {}
        cpu_target.options.parse_as_flags(flags, options)
        if self._is_ours and "fragments" not in SWITCHED_OFF:
            flags.no_compile, library = True, _Unfinished(target.codegen(), repr(self))
        contexts = cpu_target.typing_context, target
        pipeline = ForwardIndexing if self._is_ours and "indexing" not in SWITCHED_OFF else Compiler
        return compile_extra(
            *contexts, self._function, arguments, None, flags, {}, library, pipeline
        )

    def _lower(self, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        built = self._built[tuple(signature.args), _caller_is_checked()]
        context.add_linking_libs([built.library])
        return context.call_internal(builder, built.fndesc, signature, arguments)


def fragment_for(function: Callable[..., Any]) -> Fragment:
    return Fragment(function, options_for(function), is_ours(function))
