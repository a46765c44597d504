"""The calibration curve: how often a class is the true one, at each probability given to it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocfold.core.arguments import whole_number
from rocfold.core.arrays import Floats, Ints, Mask, frozen
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.inference.part_tallies import tallies_by_part
from rocfold.inference.sizes import heavy_weight
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.curve_scores import probabilities_in
from rocfold.points.curves import CalibrationCurve

BINS = 10
# A bin of fewer events would say little, and its mean would come near to showing one's score.
_FEWEST_EVENTS = 10
# Bins are runs of cells, which are evenly spaced in log odds within these bounds. That spares a
# sort, and keeps equal probabilities together.
_CELLS = 4000
_FARTHEST_LOG_ODDS = 20.0
# What a certain event counts for in the spacing of the bins, where an even chance counts for ¼.
_LEAST_DOUBT = 1e-9
_TAIL = 0.025


def calibration_of_curve(curve: BareCurve, bins: object) -> CalibrationCurve:
    """Return the calibration of the probabilities that a user's curve was made from."""
    count = whole_number("`bins=`", bins, 1)
    events, is_positive, chances = probabilities_in(curve, "A calibration curve")
    return calibration(events, [curve.sides[1]], chances[:, None], is_positive[:, None], count)


def calibration(
    events: Events,
    labels: Sequence[Label | None],
    chances: Floats,
    came_true: Mask,
    bins: int = BINS,
) -> CalibrationCurve:
    """Return the curve of each label's column of `chances`, each in at most so many `bins`."""
    present = np.flatnonzero(events.totals).tolist()
    heavy = max(heavy_weight(events, events.is_of(code)) for code in present)
    by_label = [
        _binned(events, chances[:, column], came_true[:, column], bins, heavy)
        for column in range(len(labels))
    ]
    predicted, observed, low, high, sizes = map(frozen, np.concatenate(by_label, axis=1))
    return CalibrationCurve(
        labels=tuple(label for label, table in zip(labels, by_label) for _ in table.T),
        predicted=predicted,
        observed=observed,
        low=low,
        high=high,
        events=frozen(sizes.astype(np.int64)),
        _files=events.axes.input_files,
    )


def _binned(events: Events, chances: Floats, came_true: Mask, bins: int, heavy: float) -> Floats:
    """Return rows of the bins' mean chances, observed shares, their two bounds, and their sizes."""
    weights = events.weights_or_ones
    bin_of = _bins(chances, weights, bins)
    count = int(bin_of.max()) + 1
    # An event that is no case names a further part, which has no events.
    tally, _ = tallies_by_part(events, bin_of, np.where(came_true, bin_of, count), count + 1)
    tally = replace(tally, heavy=heavy)
    totals = tally.total[:count]
    observed = tally.cases[:count] / totals
    return np.array(
        [
            np.bincount(bin_of, weights * chances) / totals,
            observed,
            np.minimum(tally.lower_bound(_TAIL)[:count], observed),
            np.maximum(tally.upper_bound(_TAIL)[:count], observed),
            np.bincount(bin_of),
        ]
    )


def _bins(chances: Floats, weights: Floats, most: int) -> Ints:
    """Return each event's bin, from the lowest chances up.

    The bins have equal shares of the doubt, p(1 − p). Equal shares of the events would put nearly
    every bin at 0 when a class is rare, and equal widths would put every event in the first.
    """
    with np.errstate(divide="ignore"):
        log_odds = np.log(chances) - np.log1p(-chances)
    places = np.clip(log_odds / _FARTHEST_LOG_ODDS, -1, 1)
    cell_of = np.rint((places + 1) * (_CELLS / 2)).astype(np.intp)
    doubts = np.bincount(cell_of, weights * (chances * (1 - chances) + _LEAST_DOUBT))
    middles = (np.cumsum(doubts) - doubts / 2) / doubts.sum()
    wanted = min(most, _CELLS)
    bin_of_cell = np.minimum((middles * wanted).astype(np.intp), wanted - 1)
    sizes = np.bincount(bin_of_cell, np.bincount(cell_of)).astype(np.int64)
    return np.asarray(_merged(sizes)[bin_of_cell][cell_of])


def _merged(sizes: Ints) -> Ints:
    """Return a new number for each bin, after those with too few events have joined a neighbour."""
    numbers = np.empty(len(sizes), dtype=np.intp)
    full_bins = 0
    gathered = 0
    for index, size in enumerate(sizes.tolist()):
        numbers[index] = full_bins
        gathered += size
        if gathered >= _FEWEST_EVENTS:
            full_bins += 1
            gathered = 0
    return np.asarray(np.minimum(numbers, max(full_bins - 1, 0)))
