"""How every kernel is compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from rocfold.kernels import compile_listeners

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Cached on disk, and free of the interpreter lock so that threads run side by side."""
    return _compiled(function, error_model="numpy")


def summing_kernel(function: Function) -> Function:
    """For sums that are exact in any order, which the compiler may then vectorise."""
    return _compiled(function, fastmath={"reassoc", "nsz"})


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, **options)(function)
    # Numba keeps its cache beside the source or in the user's folder, and may have neither.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        for listener in compile_listeners:
            listener()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
