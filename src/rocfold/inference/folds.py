"""Splitting events into stratified folds."""

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.events import Events
from rocfold.runtime.threads import run_each

# Events are shuffled within blocks that fit the cache.
_BLOCK = 1 << 17


def fold_shortfall(events: Events, folds: int) -> str | None:
    """Why the events cannot fill the folds, or None if they can."""
    sizes, unit = events.sizes, "event"
    if events.groups is not None:
        pairs = np.unique(events.groups * len(sizes) + events.codes)
        sizes, unit = np.bincount(pairs % len(sizes), minlength=len(sizes)), "group"
    sizes = np.where(sizes > 0, sizes, folds)
    fewest = int(sizes.min())
    if fewest >= folds:
        return None
    label = events.axes.labels[int(sizes.argmin())]
    advice = f"Set `folds=` to {fewest}, or add events." if fewest > 1 else "Add events of it."
    return (
        f"class {label!r} has {fewest} {unit}{'s' * (fewest > 1)}, too few for {folds} folds, so "
        f"there are no held-out figures. {advice}"
    )


def assign_folds(events: Events, folds: int, seed: int) -> Ints:
    """Each event's fold. Every class is dealt round the folds in a random order."""
    if events.groups is not None:
        return _assign_groups(events, folds, seed)
    classes, fold_of = len(events.sizes), np.empty(len(events), dtype=np.int32)
    blocks = [slice(first, first + _BLOCK) for first in range(0, len(events), _BLOCK)]
    sizes = np.array([np.bincount(events.codes[rows], minlength=classes) for rows in blocks])
    # Each class goes on round the folds from where it stopped in the block before.
    turns = (np.cumsum(sizes.T) - sizes.T.ravel()).reshape(classes, -1).T
    shifts = turns - (np.cumsum(sizes, axis=1) - sizes)

    def deal(index: int) -> None:
        codes = events.codes[blocks[index]]
        shuffled = np.random.default_rng([seed, index] if index else seed).permutation(len(codes))
        dealt = shuffled[np.argsort(codes[shuffled].astype(np.int16), kind="stable")]
        places = np.arange(len(codes)) + np.repeat(shifts[index], sizes[index])
        fold_of[blocks[index]][dealt] = places % folds

    run_each(deal, range(len(blocks)))
    return fold_of


def _assign_groups(events: Events, folds: int, seed: int) -> Ints:
    """Whole groups are dealt round the folds, by their rarest class and then largest first."""
    groups = events.group_codes
    sizes, strata = np.bincount(groups), group_strata(events)
    dealt = np.lexsort(
        (np.random.default_rng(seed).random(len(sizes)), -np.log2(sizes).round(), strata)
    )
    fold_of = np.empty(len(sizes), dtype=np.int32)
    fold_of[dealt] = np.arange(len(sizes)) % folds
    return np.asarray(fold_of[groups])


def group_strata(events: Events) -> Ints:
    """For each group, the place of its rarest class among the classes, rarest first."""
    groups = events.group_codes
    strata = np.full(groups.max() + 1, len(events.sizes))
    np.minimum.at(strata, groups, np.argsort(np.argsort(events.sizes, kind="stable"))[events.codes])
    return strata
