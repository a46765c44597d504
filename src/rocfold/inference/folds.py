"""Splitting events into stratified folds."""

from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.runtime.threads import run_each

# Events are shuffled within blocks that fit the cache.
_EVENTS_PER_BLOCK = 1 << 17


def fold_shortfall(events: Events, folds: int) -> str | None:
    """Return why the events cannot fill the folds, or None if they can."""
    labels = events.axes.labels
    if events.groups is None:
        return shortfall_in(events.sizes, "event", labels, folds)
    sizes = _groups_per_class(events.groups, events.codes, len(labels))
    return shortfall_in(sizes, "group", labels, folds)


def shortfall_in(sizes: Ints, unit: str, labels: Sequence[Label], folds: int) -> str | None:
    """Return the same, given the number of events or groups that each class has."""
    # A class with no events at all need not be in any fold.
    sizes = np.where(sizes > 0, sizes, folds)
    fewest = int(sizes.min())
    if fewest >= folds:
        return None
    label = labels[int(sizes.argmin())]
    units = f"{unit}s" if fewest > 1 else unit
    advice = f"Set `folds=` to {fewest}, or add events." if fewest > 1 else "Add events of it."
    return (
        f"class {label!r} has {fewest} {units}, too few for {folds} folds, so "
        f"there are no held-out figures. {advice}"
    )


def _groups_per_class(groups: Ints, codes: Ints, class_count: int) -> Ints:
    """Return, for each class, the number of groups that have an event of it."""
    group_and_class = np.unique(groups * class_count + codes)
    return np.bincount(group_and_class % class_count, minlength=class_count)


def assign_folds(events: Events, folds: int, seed: int) -> Ints:
    """Return each event's fold. Every class is dealt round the folds in a random order."""
    if events.groups is not None:
        return _assign_groups(events, folds, seed)
    class_count = len(events.sizes)
    fold_of = np.empty(len(events), dtype=np.int32)
    blocks = [
        slice(first, first + _EVENTS_PER_BLOCK)
        for first in range(0, len(events), _EVENTS_PER_BLOCK)
    ]
    sizes = np.array([np.bincount(events.codes[rows], minlength=class_count) for rows in blocks])
    shifts = _turn_shifts(sizes)

    def deal(block: int) -> None:
        rows = blocks[block]
        codes = events.codes[rows]
        rng = np.random.default_rng(seed if block == 0 else [seed, block])
        shuffled = rng.permutation(len(codes))
        # On 16-bit integers, NumPy's stable sort takes linear time.
        by_class = shuffled[np.argsort(codes[shuffled].astype(np.int16), kind="stable")]
        turns = np.arange(len(codes)) + np.repeat(shifts[block], sizes[block])
        fold_of[rows][by_class] = turns % folds

    run_each(deal, range(len(blocks)))
    return fold_of


def _turn_shifts(sizes: Ints) -> Ints:
    """Return what to add to an event's place in its block, sorted by class, to get its turn.

    `sizes` and the result have a row for each block and a column for each class. The deal takes
    one class at a time, and goes on round the folds from where it stopped in the block before.
    """
    class_count = sizes.shape[1]
    in_dealing_order = sizes.T.ravel()
    first_turns = (np.cumsum(in_dealing_order) - in_dealing_order).reshape(class_count, -1).T
    first_places = np.cumsum(sizes, axis=1) - sizes
    return np.asarray(first_turns - first_places)


def _assign_groups(events: Events, folds: int, seed: int) -> Ints:
    """Return each event's fold, when the events of a group must stay together.

    Whole groups are dealt round the folds, by their rarest class and then largest first.
    """
    groups = events.group_codes
    sizes = np.bincount(groups)
    strata = group_strata(events)
    tie_breakers = np.random.default_rng(seed).random(len(sizes))
    # Sizes are rounded to a power of two, so that groups of like size come in a random order.
    dealing_order = np.lexsort((tie_breakers, -np.log2(sizes).round(), strata))
    fold_of = np.empty(len(sizes), dtype=np.int32)
    fold_of[dealing_order] = np.arange(len(sizes)) % folds
    return np.asarray(fold_of[groups])


def group_strata(events: Events) -> Ints:
    """Return, for each group, the place of its rarest class among the classes, rarest first."""
    groups = events.group_codes
    rarity_ranks = np.argsort(np.argsort(events.sizes, kind="stable"))
    strata = np.full(groups.max() + 1, len(events.sizes))
    np.minimum.at(strata, groups, rarity_ranks[events.codes])
    return strata
