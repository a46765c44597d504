"""Tallies within each of many parts of the events, and outside each, from one pass."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.inference.rates import Tally

# A table of every group in every part is used while it has at most so many cells for each event.
_CELLS_PER_EVENT = 4
# A share of a total that is this small is zero but for rounding.
_ROUNDING = 1e-12


def tallies_by_part(events: Events, part: Ints, named: Ints, count: int) -> tuple[Tally, Tally]:
    """Return, for each of `count` parts, the tally of its own events and that of all the others.

    Each event is in one `part`, and is a case for the one part that it has `named`. With truths and
    decisions as those two, the tallies are of each class's hits and of its false alarms. They are
    what `Tally.of` gives for one part at a time, but the caller must say what a heavy event weighs.
    """
    weights = events.weights_or_ones
    is_own = part == named
    totals = _sums(part, weights, count)
    squares = weights * events.single_weights
    total_squares = _sums(part, squares, count)
    inside = Tally(
        cases=_sums(part, weights * is_own, count),
        case_squares=_sums(part, squares * is_own, count),
        total=totals,
        total_squares=total_squares,
        heavy=0.0,
    )
    outside = Tally(
        cases=_sums(named, weights * ~is_own, count),
        case_squares=_sums(named, squares * ~is_own, count),
        total=sums_of_others(totals),
        total_squares=sums_of_others(total_squares),
        heavy=0.0,
    )
    # The two sums were taken in different orders.
    has_only_cases = outside.cases > (1 - _ROUNDING) * outside.total
    outside = replace(outside, cases=np.where(has_only_cases, outside.total, outside.cases))
    if events.groups is None:
        return inside, outside
    return _in_groups(events, part, named, inside, outside)


def _in_groups(
    events: Events, part: Ints, named: Ints, inside: Tally, outside: Tally
) -> tuple[Tally, Tally]:
    """Return the tallies in which all of a group's events in a total are one independent unit."""
    count = len(inside.total)
    weights = events.weights_or_ones
    shares = weights if events.worth is None else weights / events.worth.groups
    groups = events.group_codes.astype(np.int64)
    is_own = part == named
    # A cell holds one group's events in one part.
    own_cell, named_cell, cells = _numbered(groups * count + part, groups * count + named)
    in_cell = _sums(own_cell, weights, cells)
    in_group = np.bincount(groups, weights)[groups]
    group_shares = np.bincount(groups, shares)[groups]
    squares = shares * in_cell[own_cell]
    case_squares = _sums(named, shares * (in_group - in_cell[named_cell]) * ~is_own, count)
    # What a part's events take from the squares of whole groups, when they are left out of them.
    taken = shares * in_group + weights * group_shares - squares
    total_squares = (shares * in_group).sum() - _sums(part, taken, count)
    # Rounding must not leave less than the cases or independent events have, or any for no events.
    least = np.maximum(case_squares, outside.total_squares if events.worth is None else 0.0)
    total_squares = np.where(outside.total > 0, np.maximum(total_squares, least), 0.0)
    return (
        replace(
            inside,
            case_squares=_sums(part, squares * is_own, count),
            total_squares=_sums(part, squares, count),
        ),
        replace(outside, case_squares=case_squares, total_squares=total_squares),
    )


def _numbered(first: Ints, second: Ints) -> tuple[Ints, Ints, int]:
    """Return two arrays of keys, renumbered alike if they are sparse, and a bound on the keys."""
    size = int(max(first.max(), second.max())) + 1
    if size <= _CELLS_PER_EVENT * len(first):
        return first, second, size
    keys, numbers = np.unique(np.concatenate([first, second]), return_inverse=True)
    return numbers[: len(first)], numbers[len(first) :], len(keys)


def sums_of_others(values: Floats) -> Floats:
    """Return, for each value, the sum of the others. Subtracting would lose the small ones."""
    before = np.cumsum(np.r_[0.0, values[:-1]])
    after = np.cumsum(np.r_[0.0, values[:0:-1]])[::-1]
    return np.asarray(before + after)


def _sums(codes: Ints, values: Floats, count: int) -> Floats:
    return np.asarray(np.bincount(codes, values, count), dtype=np.float64)
