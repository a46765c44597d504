"""The folds of some events, and the pooling of the decisions made on each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Ints, Mask
from rocfold.core.events import Events
from rocfold.inference.folds import assign_folds, fold_shortfall


@dataclass(frozen=True, eq=False)
class Splits:
    """Each event's fold, out of `count`.

    There are no folds if none were asked for, or if `shortfall` says why the events cannot fill
    them.
    """

    count: int
    fold_of: Ints
    shortfall: str | None = None

    @staticmethod
    def of(events: Events, folds: int, seed: int) -> "Splits":
        """Return this many stratified folds of the events, if they can fill them."""
        shortfall = fold_shortfall(events, folds) if folds else None
        if not folds or shortfall:
            return Splits(0, np.empty(0, dtype=np.int32), shortfall)
        return Splits(folds, assign_folds(events, folds, seed))

    def held(self, fold: int) -> Mask:
        """Return which events are held out in this fold."""
        return np.asarray(self.fold_of == fold)

    def pool(self, decided: Sequence[Ints]) -> Ints:
        """Return each fold's decisions on its own events, put back in the order of the events."""
        pooled = np.empty(len(self.fold_of), dtype=np.int16)
        for fold, decisions in enumerate(decided):
            pooled[np.flatnonzero(self.held(fold))] = decisions
        return pooled
