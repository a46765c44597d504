"""DeLong's variance for an AUC, and the same idea for the VUS and Hand–Till.

Each is a mean over one event per class. An event's placement is that mean with the event held
fixed, and the variance is the spread of the placements within each class.
"""

import math
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.inference.paired import critical_value
from rocfold.inference.rates import class_sizes
from rocfold.inference.spread import Spread
from rocfold.manifold.summaries import outscored, places_and_shares
from rocfold.ordering.lines import Line
from rocfold.runtime.threads import checkpoint, run_each

_DRAWS_PER_TASK = 50
# Placements that differ by less are equal but for rounding.
_DUST = 1e-10


@dataclass(frozen=True, eq=False)
class Area:
    """A summary, and each event's part in its error: the variance is the sum of their squares."""

    value: float
    influence: Floats
    # The independent events that the smallest class is worth.
    fewest: float
    freedom: int | None

    @staticmethod
    def of(events: Events, placements: Floats, value: float) -> "Area":
        """Placements need be right only up to a constant per class."""
        codes, totals = events.codes, np.maximum(events.totals, 1e-300)
        shares = events.weights_or_ones / totals.take(codes)
        centred = placements - np.bincount(codes, shares * placements, len(totals)).take(codes)
        centred[np.abs(centred) < _DUST] = 0
        if not centred.any() and abs(value - round(value)) < _DUST:
            value = float(round(value))
        fewest = float(class_sizes(events)[events.axes.in_library & (events.sizes > 0)].min())
        if events.groups is not None:
            # Obuchowski's variance: the groups, not the events, are independent.
            groups = events.group_codes
            count = int(groups.max()) + 1
            by_group = np.bincount(groups, centred * shares) * math.sqrt(count / max(count - 1, 1))
            return Area(
                value, np.asarray(by_group, dtype=np.float64), fewest, events.degrees_of_freedom
            )
        unbiased = np.sqrt(events.sizes / np.maximum(events.sizes - 1, 1))
        return Area(value, centred * shares * unbiased.take(codes), fewest, None)

    @property
    def variance(self) -> float:
        return float((self.influence**2).sum()) if self.fewest > 1 + 1e-9 else math.nan

    def interval(self, confidence: float = 0.95, logit: bool = True) -> tuple[float, float]:
        value, tail = self.value, (1 - confidence) / 2
        if value < _DUST or value > 1 - _DUST:
            # There is no variance here. But the events form this many separate sets of one per
            # class, and all of them came out the same way: Clopper and Pearson's bound for that.
            bound = tail ** (1 / self.fewest)
            return (bound, 1.0) if value > 0.5 else (0.0, 1 - bound)
        reach = critical_value(tail, self.freedom) * math.sqrt(self.variance)
        if math.isnan(reach):
            return math.nan, math.nan
        if not logit:
            return max(0.0, value - reach), min(1.0, value + reach)
        odds = math.exp(min(reach / (value * (1 - value)), 700))
        return value / (value + (1 - value) * odds), value / (value + (1 - value) / odds)


def ordered_area(events: Events, line: Line, order: tuple[Label, ...]) -> Area:
    """The AUC for two classes, and the VUS for more."""
    places, shares, classes = places_and_shares(events, line, order)
    in_order = kernels.ordered.placements(line.edges, places, shares, classes)
    placements = np.empty(len(events))
    placements[line.order] = in_order * (shares > 0)
    value = float((in_order * shares).sum()) / classes
    # A sum of shares may miss 1, or a half, in its last place.
    return Area.of(events, placements, min(1.0, round(value, 14)))


def swept_area(spread: Spread) -> Area:
    """The AUC of independent, unweighted events, with no need to know which event lies where."""
    return Area(spread.area, np.sqrt([spread.variance]), float(spread.totals.min()), None)


def hand_till_area(events: Events, scores: Floats) -> Area:
    axes = events.axes
    present = np.flatnonzero(axes.in_library & (events.totals > 0))
    counted = np.isin(events.codes, present)
    shares = events.weights_or_ones / events.totals[events.codes] * counted
    placements, value, pairs = np.zeros(len(events)), 0.0, len(present) * (len(present) - 1)
    for code in present:
        checkpoint()
        column, own = scores[:, axes.right[code]], events.codes == code
        rivals = counted & ~own
        beaten = outscored(column[own], shares[own], column[rivals])
        placements[rivals] += beaten
        placements[own] -= (len(present) - 1) * outscored(
            column[rivals], shares[rivals], column[own]
        )
        value += float((beaten * shares[rivals]).sum())
    return Area.of(events, placements / pairs, value / pairs)


def resampled_aucs(events: Events, line: Line, positive: int, resamples: int, seed: int) -> Floats:
    """A stratified bootstrap. The scores are ranked once, so a resample is one linear pass."""
    is_positive, scores = events.codes.take(line.order) == positive, line.scores.take(line.order)
    weights = events.weights_or_ones.take(line.order)
    classes = weights[~is_positive], weights[is_positive]
    below, through = (
        np.searchsorted(scores[~is_positive], scores[is_positive], side).astype(np.uint32)
        for side in ("left", "right")
    )
    seeds = np.random.default_rng(seed).integers(2**63, size=(resamples, 2))

    def some(first: int) -> list[float]:
        sums, areas = np.empty(len(classes[0]) + 1), []
        for own in seeds[first : first + _DRAWS_PER_TASK]:
            checkpoint()
            areas.append(kernels.resampling.area(*classes, below, through, own, sums))
        return areas

    return np.concatenate(run_each(some, range(0, resamples, _DRAWS_PER_TASK), "Resampling"))
