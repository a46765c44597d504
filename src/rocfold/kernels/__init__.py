"""Numba kernels: plain arrays in, plain arrays out; no labels and no validation.

Each module loads when first used, so that applying a policy never imports Numba. A kernel calls
only kernels of its own module, because Numba's cache notices changes to that file alone.
"""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rocfold.kernels import argmax as argmax
    from rocfold.kernels import curves as curves
    from rocfold.kernels import decimals as decimals
    from rocfold.kernels import dominance as dominance
    from rocfold.kernels import margins as margins
    from rocfold.kernels import ordered as ordered
    from rocfold.kernels import proof as proof
    from rocfold.kernels import quadrants as quadrants
    from rocfold.kernels import ranges as ranges
    from rocfold.kernels import rank_plane as rank_plane
    from rocfold.kernels import resampling as resampling
    from rocfold.kernels import smooth as smooth
    from rocfold.kernels import sorting as sorting
    from rocfold.kernels import tallies as tallies

# Each is called whenever a kernel starts to compile.
compile_listeners: list[Callable[[], None]] = []


def __getattr__(name: str) -> ModuleType:
    if name.startswith("_"):
        raise AttributeError(name)
    return importlib.import_module(f"{__name__}.{name}")
