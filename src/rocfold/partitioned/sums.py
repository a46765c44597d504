"""Sums over events by an integer key, kept only for the keys that occur."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.partitioned.buffers import reused_empty

# With at most so many possible keys for each entry, a table of them all is quicker than sorting.
_MOST_KEYS_PER_ENTRY = 2
_FEW_KEYS = 1 << 12


@dataclass(frozen=True, eq=False)
class Sums:
    """The `keys` that occur, ascending, and the number of events that have each.

    `totals` has the sum by key of each of the events' quantities, such as their weight.
    """

    keys: Ints
    sizes: Ints
    totals: tuple[Floats, ...]

    @staticmethod
    def of(keys: Ints, key_count: int, quantities: Sequence[Floats]) -> "Sums":
        """Return the sums of events whose keys are all under `key_count`."""
        if _suits_a_table(key_count, len(keys)):
            sizes = np.zeros(key_count, np.int64)
            kernels.strips.count(keys, sizes)
            present = np.flatnonzero(sizes)
            totals = tuple(_by_place(keys, each, key_count)[present] for each in quantities)
            return Sums(present, sizes[present], totals)
        if not quantities:
            distinct, sizes = np.unique(keys, return_counts=True)
            return Sums(distinct, sizes, ())
        distinct, places, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        totals = tuple(_by_place(places, each, len(distinct)) for each in quantities)
        return Sums(distinct, sizes, totals)

    @property
    def weights(self) -> Floats:
        """The first quantity's sums, or without any the sizes."""
        return self.totals[0] if self.totals else self.sizes.astype(np.float64)


def added_sums(*parts: Sums) -> Sums:
    """Return the sums of all the parts' events."""
    key_count = 1 + max(int(part.keys.max(initial=0)) for part in parts)
    places: list[Ints] = [part.keys for part in parts]
    distinct = None
    if not _suits_a_table(key_count, sum(map(len, places))):
        # A stable sort merges runs that are in order already.
        ordered = np.sort(np.concatenate(places), kind="stable")
        distinct = ordered[np.diff(ordered, prepend=-1) > 0]
        key_count = len(distinct)
        places = [np.searchsorted(distinct, keys) for keys in places]
    sizes = np.zeros(key_count, np.int64)
    totals = [np.zeros(key_count) for _ in parts[0].totals]
    for part, own_places in zip(parts, places):
        sizes[own_places] += part.sizes
        for total, own in zip(totals, part.totals):
            total[own_places] += own
    if distinct is not None:
        return Sums(distinct, sizes, tuple(totals))
    present = np.flatnonzero(sizes)
    return Sums(present, sizes[present], tuple(total[present] for total in totals))


def combined_keys(digits: Sequence[Ints], radices: Sequence[int]) -> Ints:
    """Return each event's index in an array of the shape `radices`, as narrowly as it fits."""
    fits_32_bits = np.prod(radices, dtype=np.float64) < 2**31
    keys: Ints = reused_empty(len(digits[0]), np.int32 if fits_32_bits else np.int64)
    keys[:] = digits[0]
    for digit, radix in zip(digits[1:], radices[1:]):
        if radix > 1:
            keys *= radix
            keys += digit
    return keys


def places_for(labels: Ints, count: int) -> Ints:
    """Return where the events of each label under `count` start once dealt, and then their end."""
    sizes = np.zeros(count, np.int64)
    kernels.strips.count(labels, sizes)
    return np.append(0, np.cumsum(sizes))


def _suits_a_table(key_count: int, entries: int) -> bool:
    return key_count <= _FEW_KEYS + _MOST_KEYS_PER_ENTRY * entries


def _by_place(places: Ints, quantity: Floats, size: int) -> Floats:
    return np.asarray(np.bincount(places, quantity, size), dtype=np.float64)
