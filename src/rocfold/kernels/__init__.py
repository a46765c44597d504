"""Numba kernels: plain arrays in, plain arrays out; no labels and no validation.

Each module loads when first used, so that applying a policy never imports Numba.

The code follows a few habits that keep it quick to compile and to run:

- It has scalar loops only, because array expressions compile slowly.
- The caller often provides the output arrays, so that it can reuse them or share them out among
  threads.
- An index is cast to `np.uint64` in the hottest loops. Numba then leaves out its test for a
  negative index.
- Where the outcome of a test is hard to predict, a Boolean is added or multiplied in place of a
  branch. Thus `count += keep` after a write at `count` keeps the entry or lets the next replace it.
"""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rocfold.kernels import argmax as argmax
    from rocfold.kernels import bands as bands
    from rocfold.kernels import climbing as climbing
    from rocfold.kernels import crossings as crossings
    from rocfold.kernels import curves as curves
    from rocfold.kernels import decimals as decimals
    from rocfold.kernels import descent as descent
    from rocfold.kernels import dominance as dominance
    from rocfold.kernels import knapsack as knapsack
    from rocfold.kernels import label_fusion as label_fusion
    from rocfold.kernels import margins as margins
    from rocfold.kernels import marks as marks
    from rocfold.kernels import ordered as ordered
    from rocfold.kernels import proof as proof
    from rocfold.kernels import quadrants as quadrants
    from rocfold.kernels import ranges as ranges
    from rocfold.kernels import rank_plane as rank_plane
    from rocfold.kernels import resampling as resampling
    from rocfold.kernels import smooth as smooth
    from rocfold.kernels import sorting as sorting
    from rocfold.kernels import strips as strips
    from rocfold.kernels import tallies as tallies

# Each is called whenever a kernel starts to compile.
compile_listeners: list[Callable[[], None]] = []


def __getattr__(name: str) -> ModuleType:
    """Import and return the module of kernels with this name."""
    if name.startswith("_"):
        raise AttributeError(name)
    return importlib.import_module(f"{__name__}.{name}")
