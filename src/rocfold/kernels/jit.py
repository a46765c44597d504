"""How every kernel is compiled."""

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
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def summing_kernel(function: Function) -> Function:
    """For sums that are exact in any order, which the compiler may then vectorise."""
    compile_it = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
    return cast(Function, compile_it(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        for listener in compile_listeners:
            listener()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
