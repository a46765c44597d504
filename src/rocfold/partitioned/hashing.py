"""Folds that every worker can deal alone, by a hash of each row's number or of its group.

A row's own cells would not do: equal rows, as labels or rounded scores give, would share a fold.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rocfold import kernels
from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.labels import composed
from rocfold.inputs.columns import Column
from rocfold.partitioned.buffers import reused_empty
from rocfold.partitioned.partitions import PartitionColumn

# Whole groups are put together in this many bundles, which the intervals take as their units.
BUNDLES = 4096
# Each purpose has a hash of its own, which says nothing of the others.
_FOLDS, _BUNDLES, _LOTS = range(3)
_LOT_COUNT = 2**32

Keys = NDArray[np.uint64]
# Consecutive rows need no array.
RowNumbers = Keys | range


@dataclass(frozen=True)
class Dealer:
    """Deals events into `count` folds. Without folds the count is 0, and all are in the first."""

    count: int = 0
    seed: int = 0

    @property
    def hands(self) -> int:
        """The number of values that an event's fold may have."""
        return max(self.count, 1)

    def folds(self, keys: Keys | range) -> Ints:
        """Return the fold of each row number or group key."""
        return self._picks(keys, _FOLDS, self.hands, np.int8)

    def bundles(self, group_keys: Keys) -> Ints:
        """Return the bundle of each group key."""
        return self._picks(group_keys, _BUNDLES, BUNDLES, np.int16)

    def lots(self, row_numbers: RowNumbers) -> Ints:
        """Return each row's lot. A row is sampled if that is under the `lots_for` its chance."""
        return self._picks(row_numbers, _LOTS, _LOT_COUNT, np.uint32)

    def _picks(self, keys: Keys | range, purpose: int, count: int, dtype: DTypeLike) -> Ints:
        if count == 1:
            return np.zeros(len(keys), dtype)
        (salt,) = np.random.SeedSequence([self.seed, purpose]).generate_state(1, np.uint64)
        picks = reused_empty(len(keys), dtype)
        if isinstance(keys, range):
            kernels.strips.pick_for_run(keys.start, salt, count, picks)
        else:
            kernels.strips.pick_for_keys(keys, salt, count, picks)
        return picks


def lots_for(chances: Floats) -> Ints:
    """Return how many of the lots must win for a row to be drawn with each of these chances."""
    return np.asarray(np.ceil(np.minimum(chances, 1) * _LOT_COUNT), dtype=np.int64)


def group_keys(cells: PartitionColumn, column: Column) -> Keys:
    """Return a key for each row's group, which is the same in every partition and process.

    `column` is the same cells as a message names them.
    """
    import pandas

    series = pandas.Series(cells)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biu":
        return _keys_of_numbers(series.to_numpy())
    codes, distinct = series.factorize()
    # A partition may hold as objects or categories what another holds as plain numbers.
    labels = pandas.Series(np.asarray(distinct)).infer_objects().to_numpy()
    is_missing: Mask = codes < 0
    if labels.dtype.kind in "biufMm":
        keys = _keys_of_numbers(labels)
    else:
        texts = np.array([composed(str(label)) for label in labels], dtype=object)
        keys = pandas.util.hash_array(texts, categorize=False)
        is_missing |= np.append(texts == "", True)[codes]
    column.refuse_missing(is_missing, "Give every event a group.")
    return np.asarray(keys[codes])


def _keys_of_numbers(numbers: Cells) -> Keys:
    """Return keys that do not depend on the numbers' type, so that 7 and 7.0 are one group."""
    if numbers.dtype.kind in "Mm":
        numbers = numbers.astype(f"{numbers.dtype.kind}8[ns]")
    if numbers.dtype.kind != "f":
        return numbers.astype(np.int64).view(np.uint64)
    floats = numbers.astype(np.float64)
    is_whole = (floats == np.floor(floats)) & (np.abs(floats) < 2.0**63)
    wholes = np.where(is_whole, floats, 0).astype(np.int64)
    return np.where(is_whole, wholes, floats.view(np.int64)).view(np.uint64)
