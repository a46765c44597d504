"""How every kernel is compiled."""

import contextlib
from collections.abc import Callable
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
    return _compiled(function, error_model="numpy")


def inlined_kernel(function: Function) -> Function:
    """Return the function as a small part of other kernels, whose code is copied into theirs.

    A real call would count the references to each array that it is passed.
    """
    return _compiled(function, error_model="numpy", inline="always")


def _compiled(function: Function, **options: object) -> Function:
    """Wrap the function with these options of `numba.njit`, and cache it where possible."""
    if numba.config.DISABLE_JIT:
        # Compiled code overflows and divides by zero without a warning, and kernels rely on it.
        return np.errstate(all="ignore")(function)
    dispatcher = numba.njit(nogil=True, **options)(function)
    # Numba keeps its cache beside the source or in the user's folder, and may have neither.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = KernelCache(function)  # noqa: SLF001
    return cast(Function, dispatcher)


class _CompileAnnouncer(event.Listener):  # type: ignore[misc]
    """Calls each of `compile_listeners` when Numba starts to compile."""

    def on_start(self, _event: object) -> None:
        for listener in compile_listeners:
            listener()

    def on_end(self, _event: object) -> None:
        pass


event.register("numba:compile", _CompileAnnouncer())
