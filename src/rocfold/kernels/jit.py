"""How every kernel is compiled."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from rocfold.kernels import compile_listeners
from rocfold.kernels.cache import KernelCache

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Return the function as a kernel, which Numba compiles when it is first called.

    The machine code is cached on disk, and releases the interpreter lock so that threads run side
    by side. Division by zero gives an infinity or NaN, as it does in NumPy.
    """
    return _compiled(function)


def inner_kernel(function: Function) -> Function:
    """Return the function as a kernel that only other kernels call, which is quicker to compile."""
    return _compiled(function, no_cpython_wrapper=True)


def inlined_kernel(function: Function) -> Function:
    """Return the function as a small part of other kernels, whose code is copied into theirs.

    A real call would count the references to each array that it is passed.
    """
    return _compiled(function, inline="always")


def _compiled(function: Function, **options: object) -> Function:
    """Wrap the function with these options of `numba.njit`, and cache it where possible."""
    if numba.config.DISABLE_JIT:
        # Compiled code overflows and divides by zero without a warning, and kernels rely on it.
        return np.errstate(all="ignore")(function)
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    dispatcher.get_call_template = functools.partial(_by_plain_types, dispatcher.get_call_template)
    # Numba keeps its cache beside the source or in the user's folder, and may have neither.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = KernelCache(function)  # noqa: SLF001
    return cast(Function, dispatcher)


def _by_plain_types(
    find_code: Callable[..., object], by_place: Sequence[object], by_name: Mapping[str, object]
) -> object:
    """Find a kernel's code for a call from another, with no regard to the values of constants.

    Numba would compile it once for a counter that is still known to be 0, and again for any other.
    """
    plain = numba.types.unliteral
    return find_code(tuple(map(plain, by_place)), {name: plain(by_name[name]) for name in by_name})


class _CompileAnnouncer(event.Listener):  # type: ignore[misc]
    """Calls each of `compile_listeners` when Numba starts to compile."""

    def on_start(self, _event: object) -> None:
        for listener in compile_listeners:
            listener()

    def on_end(self, _event: object) -> None:
        pass


event.register("numba:compile", _CompileAnnouncer())
