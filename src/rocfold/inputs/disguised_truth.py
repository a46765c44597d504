"""Recognising a condition that only restates the truth, and so cannot be known when deciding."""

import math

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError, listing
from rocfold.core.events import Events

# A match counts only if unrelated columns would give it less often than this.
_LOG_OF_CHANCE = math.log(1e-6)
# A condition is suspect if knowing it would spare this share of a blind guess's errors.
_SUSPECT_SHARE = 0.95
# It takes so many errors of a blind guess, for each condition, to show that.
_FEWEST_ERRORS = 10


def check_not_the_truth(events: Events) -> list[str]:
    """Raise an error if the conditions are the truth in disguise, or return any warning of them."""
    conditions = events.conditions
    assert conditions is not None
    table = conditions.table
    usable = events.codes >= 0
    codes = conditions.codes[usable]
    counts = _cross_table(codes, events.codes[usable])
    names = listing(column.name for column in table.columns)
    if _decides(counts):
        raise _disguise_error(names, "each of its values has events of just one class")
    for place, column in enumerate(table.columns):
        _, values = np.unique([str(row[place]) for row in table.rows], return_inverse=True)
        if _decides(_cross_table(events.codes[usable], values[codes])):
            raise _disguise_error(repr(column.name), "each class has just one of its values")
    if np.count_nonzero(counts.sum(axis=1) == 1) > max(len(codes) / 2, _FEWEST_ERRORS):
        return [
            f"most values of {names} have just one event, as an id's do, so their figures say "
            "nothing. For subjects or scenes, use `group=`."
        ]
    blind_errors = counts.sum() - counts.sum(axis=0).max()
    spared = 1 - (counts.sum() - counts.max(axis=1).sum()) / max(blind_errors, 1)
    if blind_errors >= _FEWEST_ERRORS * len(table) and spared >= _SUSPECT_SHARE:
        return [
            f"the condition {names} alone all but gives the truth away. Make sure that it is "
            "known when the decision is made."
        ]
    return []


def _cross_table(down: Ints, across: Ints) -> Floats:
    shape = (int(down.max(initial=0)) + 1, int(across.max(initial=0)) + 1)
    cells = np.ravel_multi_index((down, across), shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape).astype(np.float64)


def _decides(counts: Floats) -> bool:
    """Return whether each row has all its events in one column, and not by chance."""
    if not counts.any() or ((counts > 0).sum(axis=1) > 1).any():
        return False
    totals = counts.sum(axis=0)
    log_shares = np.log(totals[totals > 0] / totals.sum())
    sizes = counts.sum(axis=1)
    log_chances = np.logaddexp.reduce(np.outer(sizes[sizes > 0], log_shares), axis=1)
    return bool(log_chances.sum() < _LOG_OF_CHANCE)


def _disguise_error(names: str, reason: str) -> InputError:
    return InputError(
        f"`by=` {names} is the truth in disguise: {reason}. A condition must be known when the "
        "decision is made, as the weather is. The confusion already gives each class's errors."
    )
