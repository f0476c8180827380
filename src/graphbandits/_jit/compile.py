"""The decorators that mark code for compiling."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from graphbandits._jit.options import CHECKED, FAST, is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel:
    """One of our functions, which Python can call as well as compiled code."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function = function
        self._options = {**FAST, **options}
        functools.update_wrapper(self, function)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        from graphbandits._jit._fragments import Fragment

        return Fragment(self._function, self._options, is_ours=True)._numba_type_

    @functools.cached_property
    def _for_python(self) -> Any:
        from graphbandits._jit._records import with_methods

        return with_methods(self._function, {**self._options, "boundscheck": True})

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self._for_python(*arguments, **keywords)
        except sys.modules["numba"].TypingError as error:
            wanted = inspect.signature(self._function).parameters
            message = f"{self!r}({', '.join(wanted)}) cannot take values of these types"
            raise TypeError(message) from error

    def __repr__(self) -> str:
        return self._function.__qualname__


class Intrinsic:
    """A Python function for which compiled code has the LLVM code of the same name in `_llvm`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        functools.update_wrapper(self, function)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        from graphbandits._jit._llvm import type_of_intrinsic

        return type_of_intrinsic(self._function.__name__)

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that does not allocate. Python and compiled code can both call it."""
    return cast(Function, Kernel(function))


def large_kernel(function: Function) -> Function:
    """A `kernel` whose body is too long, or too seldom run, to copy into each caller."""
    return cast(Function, Kernel(function, forceinline=False))


def reduction(function: Function) -> Function:
    """A `kernel` that adds finite numbers in any order, so that its loop vectorises."""
    return cast(Function, Kernel(function, fastmath={"reassoc"}))


def intrinsic(function: Function) -> Function:
    return cast(Function, Intrinsic(function))


def compiled(function: Function) -> Function:
    """Compile a helper that a learner's or an environment's methods call."""
    from graphbandits._jit._records import with_methods

    return cast(Function, with_methods(function, CHECKED))


def compilable(function: Function) -> Function:
    """A user's function, which compiled code may then call and Python still runs as it is."""
    from numba.extending import register_jitable

    return function if is_jitted(function) else cast(Function, register_jitable(function))


def checked(function: Function) -> Function:
    """Mark our own method or step that returns or allocates an array, to compile as a user's."""
    vars(function)["checked"] = True
    return function


def not_inlined(method: Function) -> Function:
    """Mark our own method as too long to copy into its callers, which would be slow to compile."""
    vars(method)["not_inlined"] = True
    return method
