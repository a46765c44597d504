"""Exact line steps under the rule argmax(score + offset), for a goal with limits or not linear.

The goal and the limits are followed through a few running sums, so no confusion is ever built.
`kernels.crossings` explains the terms, and `kernels.margins` those of the margins.
"""

from typing import NamedTuple

import numpy as np

from rocfold.kernels.crossings import (
    LONGEST_STEP,
    Movers,
    Position,
    Scores,
    Shortlist,
    find,
    sort_by,
    squeezed,
    step_between,
    take_step,
)
from rocfold.kernels.jit import Floats, Ints, inlined_kernel, inner_kernel, kernel
from rocfold.kernels.margins import figures_along

# As in `goals.objective` and `goals.ties`.
_INFEASIBLE = 1e200
_UNDEFINED = 1e199
_TIE = 1e-12
# A bucket with more crossings than this is not left to the insertion sort.
_CROWDED = 32
# Within the limits, a step may pass this many events, plus this many even shares for each member.
_EVENTS_WITHIN_REACH = 256
_SHARES_WITHIN_REACH = 3
_HORIZON_BUCKETS = 128


class Ratios(NamedTuple):
    """Ratios of sums over a confusion's cells. The first is the goal, unless that has margins.

    `terms[cell, ratio]` has what a count adds to the numerator and to the denominator, and `sums`
    has the present totals. A total under its `floors` is only rounding error. A ratio times its
    sign is better when lower, and may not pass its `worst` if it is a limit.
    """

    terms: Floats
    sums: Floats
    floors: Floats
    signs: Floats
    worst: Floats


class Margins(NamedTuple):
    """A goal of the margins, with the present ones. `right` and `mass_per_count` are by class."""

    kind: int
    power: float
    hits: Floats
    made: Floats
    due: Floats
    right: Ints
    mass_per_count: Floats


class _Path(NamedTuple):
    """In order, each event leaves one cell of the flattened confusion and enters another."""

    leaving: Ints
    entering: Ints
    weights: Floats


@inner_kernel
def _horizon_within(crossing: Floats, count: int, reach: int, scale: float) -> float:
    """Return a shift that passes `reach` crossings or a few more, or infinity if it passes all."""
    in_bucket = np.zeros(_HORIZON_BUCKETS + 1, dtype=np.int64)
    for place in range(count):
        in_bucket[int(squeezed(crossing[place], scale) * _HORIZON_BUCKETS)] += 1
    passed = 0
    for bucket in range(_HORIZON_BUCKETS // 2, _HORIZON_BUCKETS - 1):
        passed += in_bucket[bucket]
        if passed > reach:
            # The shift that is squeezed to the bucket's upper end.
            return scale / (2 - 2 * (bucket + 1) / _HORIZON_BUCKETS) - scale
    return np.inf


@inner_kernel
def _in_order(crossing: Floats, places: Ints, scale: float) -> Ints:
    """Return the places by ascending crossing. A counting sort leaves each near its place."""
    count = len(places)
    buckets = np.empty(count, dtype=np.int64)
    ends = np.zeros(count + 1, dtype=np.int64)
    for index in range(count):
        buckets[index] = min(int(squeezed(crossing[places[index]], scale) * count), count - 1)
        ends[buckets[index] + 1] += 1
    for bucket in range(count):
        ends[bucket + 1] += ends[bucket]
    order = np.empty(count, dtype=np.int64)
    for index in range(count):
        order[ends[buckets[index]]] = places[index]
        ends[buckets[index]] += 1
    start = 0
    for bucket in range(count):
        if ends[bucket] - start > _CROWDED:
            sort_by(crossing, order[start:], ends[bucket] - start)
        start = ends[bucket]
    for index in range(1, count):
        place = order[index]
        slot = index
        while slot > 0 and crossing[order[slot - 1]] > crossing[place]:
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot] = place
    return order


@inlined_kernel
def _value(ratios: Ratios, ratio: int, above: float, below: float) -> float:
    """Return a ratio's signed value at these totals, or NaN if it is undefined."""
    if abs(below) < ratios.floors[ratio, 1]:
        return np.nan
    if abs(above) < ratios.floors[ratio, 0]:
        return 0.0
    return float(ratios.signs[ratio] * above / below)


@inner_kernel
def _walk_ratios(
    ratios: Ratios, path: _Path, stops: Ints, first_limit: int, merits: Floats
) -> None:
    """Move the events in turn, updating the sums, and allow for the ratios in each stop's merit."""
    terms = ratios.terms
    leaving, entering, weights = path
    excess = np.zeros(len(stops))
    for ratio in range(len(ratios.signs)):
        above = ratios.sums[ratio, 0]
        below = ratios.sums[ratio, 1]
        event = 0
        for stop in range(len(stops)):
            while event < stops[stop]:
                source = np.uint64(leaving[event])
                target = np.uint64(entering[event])
                above += weights[event] * (terms[target, ratio, 0] - terms[source, ratio, 0])
                below += weights[event] * (terms[target, ratio, 1] - terms[source, ratio, 1])
                event += 1
            value = _value(ratios, ratio, above, below)
            if ratio < first_limit:
                merits[stop] = _UNDEFINED if np.isnan(value) else value
            else:
                excess[stop] += 1.0 if np.isnan(value) else max(value - ratios.worst[ratio], 0.0)
        ratios.sums[ratio, 0] = above
        ratios.sums[ratio, 1] = below
    for stop in range(len(stops)):
        if excess[stop] > 0:
            merits[stop] = _INFEASIBLE * (1 + excess[stop])


@inner_kernel
def _walk_margins(margins: Margins, path: _Path, stops: Ints, merits: Floats) -> None:
    """Move the events in turn, updating the margins, and give each stop the goal's merit."""
    kind, power, hits, made, due, right_by_class, mass_per_count = margins
    width = np.uint64(len(due))
    count = stops[-1]
    right = np.empty(count, dtype=np.int64)
    leaving = np.empty(count, dtype=np.int64)
    entering = np.empty(count, dtype=np.int64)
    masses = np.empty(count)
    for event in range(count):
        truth = np.uint64(path.leaving[event]) // width
        right[event] = right_by_class[truth]
        leaving[event] = np.uint64(path.leaving[event]) - truth * width
        entering[event] = np.uint64(path.entering[event]) - truth * width
        masses[event] = path.weights[event] * mass_per_count[truth]
    figures_along(kind, power, hits, made, due, right, leaving, entering, masses, stops, merits)
    for stop in range(len(stops)):
        merits[stop] = -merits[stop]


@inner_kernel
def _walk(ratios: Ratios, margins: Margins | None, path: _Path, stops: Ints) -> Floats:
    """Move the events in turn as far as the last stop, and return the merit at each stop."""
    merits = np.empty(len(stops))
    if margins is not None:
        _walk_margins(margins, path, stops, merits)
    _walk_ratios(ratios, path, stops, 1 if margins is None else 0, merits)
    return merits


@inner_kernel
def _jump(
    ratios: Ratios, margins: Margins | None, path: _Path, is_past: Ints, stop: int, back: _Path
) -> float:
    """Bring the sums to a stop on the path, from where `is_past` says the events are.

    It returns the merit there. `back` is scratch.
    """
    count = 0
    for event in range(len(is_past)):
        has_moved = is_past[event]
        back.leaving[count] = path.entering[event] if has_moved else path.leaving[event]
        back.entering[count] = path.leaving[event] if has_moved else path.entering[event]
        back.weights[count] = path.weights[event]
        is_past[event] = event < stop
        count += has_moved != is_past[event]
    return float(_walk(ratios, margins, back, np.full(1, count))[0])


@inner_kernel
def _copy_sums(source: Floats, target: Floats) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@kernel
def climb(
    scores: Scores,
    shortlist: Shortlist | None,
    position: Position,
    movers: Movers,
    members: Ints,
    edges: Ints,
    rows: Ints,
    cells: Ints,
    weights: Floats,
    ratios: Ratios,
    margins: Margins | None,
    all_sums: Floats,
) -> None:
    """Take the best step along each move in turn, and update the position and the sums.

    Move m shifts the decisions `members[edges[m]:edges[m + 1]]`. An event is counted in the cell
    `cells[rows[event], decision]`. The sums of the ratios and margins are views of `all_sums`.
    """
    events, crossing, rounding_error, below, above, _ = movers
    size = len(events)
    path = _Path(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))
    scratch = _Path(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))
    places = np.empty(size, dtype=np.int64)
    is_past = np.empty(size, dtype=np.int64)
    stops = np.empty(size + 1, dtype=np.int64)
    present_sums = np.empty(len(all_sums))
    merit = _jump(ratios, margins, path, is_past[:0], size, scratch)
    for move in range(len(edges) - 1):
        group = members[edges[move] : edges[move + 1]]
        mover_count, horizon = find(scores, shortlist, position, group, movers)
        share = size * len(group) // len(position.offsets)
        reach = _EVENTS_WITHIN_REACH + _SHARES_WITHIN_REACH * share
        if mover_count > reach and merit < _UNDEFINED:
            horizon = min(horizon, _horizon_within(crossing, mover_count, reach, scores.scale))
        count = 0
        for place in range(mover_count):
            row = rows[events[place]]
            changes = cells[row, below[place]] != cells[row, above[place]]
            is_near = (crossing[place] > -LONGEST_STEP) & (crossing[place] < LONGEST_STEP)
            places[count] = place
            count += changes & is_near & (crossing[place] < horizon)
        if count == 0:
            continue
        order = _in_order(crossing, places[:count], scores.scale)

        # A step can end before or after all the crossings, or in a gap beyond their rounding error.
        stop_count = 0
        previous = -np.inf
        for index in range(count):
            place = order[index]
            event = events[place]
            path.leaving[index] = cells[rows[event], below[place]]
            path.entering[index] = cells[rows[event], above[place]]
            path.weights[index] = weights[event]
            is_past[index] = position.leaders[event] == above[place]
            stops[stop_count] = index
            stop_count += crossing[place] - rounding_error[place] > previous
            previous = crossing[place] + rounding_error[place]
        stops[stop_count] = count
        stop_count += horizon > previous

        # The walk starts with every event below its crossing. It is then undone, so that its
        # rounding errors do not pile up.
        _copy_sums(all_sums, present_sums)
        _jump(ratios, margins, path, is_past[:count].copy(), stops[0], scratch)
        merits = _walk(ratios, margins, path, stops[:stop_count])
        _copy_sums(present_sums, all_sums)
        best = 0
        for stop in range(stop_count):
            best = stop if merits[stop] < merits[best] else best
        if merit - merits[best] <= _TIE * abs(merit):
            continue
        crossed = stops[best]
        lower = crossing[order[crossed - 1]] if crossed > 0 else -np.inf
        upper = crossing[order[crossed]] if crossed < count else horizon
        merit = _jump(ratios, margins, path, is_past[:count], crossed, scratch)
        step = step_between(lower, upper, scores.scale)
        take_step(shortlist, position, group, movers, mover_count, step)
