"""Folds that every worker can deal alone, by a hash of each row's number or of its group.

A row's own cells would not do: equal rows, as labels or rounded scores give, would share a fold.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rocfold import kernels
from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.labels import composed
from rocfold.inputs.columns import Column
from rocfold.partitioned.partitions import PartitionColumn

# Whole groups are put together in this many bundles, which the intervals take as their units.
BUNDLES = 4096
# Each purpose has a hash of its own, which says nothing of the others.
_FOLDS, _BUNDLES, _CHANCES = range(3)

Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class Dealer:
    """Deals events into `count` folds. Without folds the count is 0, and all are in the first."""

    count: int = 0
    seed: int = 0

    @property
    def hands(self) -> int:
        """The number of values that an event's fold may have."""
        return max(self.count, 1)

    def folds(self, keys: Keys) -> Ints:
        """Return the fold of each row number or group key."""
        return self._picks(keys, _FOLDS, self.hands, np.int8)

    def bundles(self, group_keys: Keys) -> Ints:
        """Return the bundle of each group key."""
        return self._picks(group_keys, _BUNDLES, BUNDLES, np.int16)

    def chances(self, row_numbers: Keys) -> Floats:
        """Return a number from 0 to 1 for each row, by which it may be drawn into a sample."""
        return np.asarray(self._hashes(row_numbers, _CHANCES) / 2.0**64)

    def _picks(self, keys: Keys, purpose: int, count: int, dtype: type[np.signedinteger]) -> Ints:
        picks = np.zeros(len(keys), dtype)
        if count > 1:
            kernels.strips.pick_by_hash(self._hashes(keys, purpose), count, picks)
        return picks

    def _hashes(self, keys: Keys, purpose: int) -> Keys:
        (salt,) = np.random.SeedSequence([self.seed, purpose]).generate_state(1, np.uint64)
        hashes = keys.copy()
        kernels.strips.scramble(hashes, salt)
        return hashes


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
