"""Repeating a whole choice on each fold, and pooling the decisions that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.events import Events
from rocfold.inference.folds import assign_folds, fold_shortfall


@dataclass(frozen=True, eq=False)
class Splits:
    """No folds at all when none were asked for, or when `shortfall` says why there are none."""

    count: int
    fold_of: Ints
    shortfall: str | None = None

    @staticmethod
    def of(events: Events, folds: int, seed: int) -> "Splits":
        shortfall = fold_shortfall(events, folds) if folds else None
        if not folds or shortfall:
            return Splits(0, np.empty(0, dtype=np.int32), shortfall)
        return Splits(folds, assign_folds(events, folds, seed))

    @property
    def runs(self) -> list[int | None]:
        """None, which is all the events, and then each fold."""
        return [None, *range(self.count)]

    def held(self, fold: int) -> Mask:
        return np.asarray(self.fold_of == fold)

    def pool(self, decided: Sequence[Ints]) -> Ints:
        """Each fold's decisions on its own events, put back in the order of the events."""
        pooled = np.empty(len(self.fold_of), dtype=np.int16)
        for fold, own in enumerate(decided):
            pooled[np.flatnonzero(self.held(fold))] = own
        return pooled
