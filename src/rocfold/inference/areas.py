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
from rocfold.inference.placements import PlacementSums
from rocfold.inference.rates import class_sizes
from rocfold.manifold.summaries import outscored, places_and_shares
from rocfold.ordering.lines import Line
from rocfold.runtime.threads import checkpoint, run_each

_DRAWS_PER_TASK = 50
# Placements that differ by less are equal but for rounding.
_ROUNDING_ERROR = 1e-10
# A sum of shares may miss 1, or a half, in its last place, so an area keeps only these decimals.
_AREA_DECIMALS = 14
# Stands in for the total weight of an empty class, so that it can be divided by.
_TINY_WEIGHT = 1e-300
# A variance needs more than one event in each class. The margin allows for rounding.
_ONE_EVENT = 1 + 1e-9
# The exponential of much more than this overflows.
_LARGEST_EXPONENT = 700


@dataclass(frozen=True, eq=False)
class Area:
    """An AUC, VUS or Hand–Till summary, with what is needed to judge its error.

    `influence` is each event's part in the error, or each group's if the events are in groups.
    The variance is the sum of their squares.
    """

    value: float
    influence: Floats
    # The number of independent events that the smallest class is worth.
    smallest_class_size: float
    # Student's degrees of freedom if the events are in groups, and None if they are independent.
    degrees_of_freedom: int | None = None

    @staticmethod
    def of(events: Events, placements: Floats, value: float) -> "Area":
        """Return the area with this value, given each event's placement.

        The placements need be right only up to a constant per class.
        """
        codes = events.codes
        totals = np.maximum(events.totals, _TINY_WEIGHT)
        shares = events.weights_or_ones / totals.take(codes)
        class_means = np.bincount(codes, shares * placements, len(totals))
        centred = placements - class_means.take(codes)
        centred[np.abs(centred) < _ROUNDING_ERROR] = 0
        if not centred.any() and abs(value - round(value)) < _ROUNDING_ERROR:
            # The classes are perfectly separated, so the area is exactly 0 or 1.
            value = float(round(value))
        is_counted = events.axes.in_library & (events.sizes > 0)
        fewest = float(class_sizes(events)[is_counted].min())
        if events.groups is None:
            bias_correction = np.sqrt(events.sizes / np.maximum(events.sizes - 1, 1))
            return Area(value, centred * shares * bias_correction.take(codes), fewest)

        # Obuchowski's variance: the groups, not the events, are independent.
        groups = events.group_codes
        group_count = int(groups.max()) + 1
        group_correction = math.sqrt(group_count / max(group_count - 1, 1))
        by_group = np.bincount(groups, centred * shares) * group_correction
        return Area(
            value=value,
            influence=np.asarray(by_group, dtype=np.float64),
            smallest_class_size=fewest,
            degrees_of_freedom=events.degrees_of_freedom,
        )

    @property
    def variance(self) -> float:
        """The variance of the value, or NaN if some class is worth only one event."""
        return (
            float((self.influence**2).sum()) if self.smallest_class_size > _ONE_EVENT else math.nan
        )

    def interval(self, confidence: float = 0.95, logit: bool = True) -> tuple[float, float]:
        """Return a confidence interval, symmetric on the logit scale or on the area's own."""
        value = self.value
        tail = (1 - confidence) / 2
        if value < _ROUNDING_ERROR or value > 1 - _ROUNDING_ERROR:
            # There is no variance here. But the events form this many separate sets of one per
            # class, and all of them came out the same way: Clopper and Pearson's bound for that.
            bound = tail ** (1 / self.smallest_class_size)
            return (bound, 1.0) if value > 0.5 else (0.0, 1 - bound)
        margin = critical_value(tail, self.degrees_of_freedom) * math.sqrt(self.variance)
        if math.isnan(margin):
            return math.nan, math.nan
        if not logit:
            return max(0.0, value - margin), min(1.0, value + margin)
        logit_margin = margin / (value * (1 - value))
        odds_ratio = math.exp(min(logit_margin, _LARGEST_EXPONENT))
        low = value / (value + (1 - value) * odds_ratio)
        high = value / (value + (1 - value) / odds_ratio)
        return low, high


def ordered_area(events: Events, line: Line, order: tuple[Label, ...]) -> Area:
    """Return the AUC for two classes, and the VUS for more, of classes expected in this order."""
    places, shares, class_count = places_and_shares(events, line, order)
    along_line = kernels.ordered.placements(line.edges, places, shares, class_count)
    placements = np.empty(len(events))
    placements[line.order] = along_line * (shares > 0)
    # Each class's mean placement is the area.
    value = float((along_line * shares).sum()) / class_count
    return Area.of(events, placements, min(1.0, round(value, _AREA_DECIMALS)))


def swept_area(spread: PlacementSums) -> Area:
    """Return the AUC of independent, unweighted events, from their spread alone.

    That does not say which event lies where, so the influence is one number for them all. It
    serves for an interval, but not for a paired test.
    """
    return Area(
        value=spread.area,
        influence=np.sqrt([spread.variance]),
        smallest_class_size=float(spread.totals.min()),
    )


def hand_till_area(events: Events, scores: Floats) -> Area:
    """Return Hand and Till's mean AUC over the ordered pairs of classes, from a score per class."""
    axes = events.axes
    present = np.flatnonzero(axes.in_library & (events.totals > 0))
    rival_count = len(present) - 1
    pair_count = len(present) * rival_count
    is_counted = np.isin(events.codes, present)
    shares = events.weights_or_ones / events.totals[events.codes] * is_counted
    placements = np.zeros(len(events))
    auc_sum = 0.0
    for code in present:
        checkpoint()
        class_scores = scores[:, axes.right[code]]
        is_member = events.codes == code
        is_rival = is_counted & ~is_member
        members_above = outscored(
            class_scores[is_member], shares[is_member], class_scores[is_rival]
        )
        placements[is_rival] += members_above
        # A member's placement is the share of rivals below it. But for a constant, that is minus
        # the share above it, once for each rival class.
        placements[is_member] -= rival_count * outscored(
            class_scores[is_rival], shares[is_rival], class_scores[is_member]
        )
        auc_sum += float((members_above * shares[is_rival]).sum())
    return Area.of(events, placements / pair_count, auc_sum / pair_count)


def resampled_aucs(events: Events, line: Line, positive: int, resamples: int, seed: int) -> Floats:
    """Return the AUC of each resample of a stratified bootstrap.

    The scores are ranked once, so a resample is one linear pass.
    """
    is_positive = events.codes.take(line.order) == positive
    scores = line.scores.take(line.order)
    weights = events.weights_or_ones.take(line.order)
    negative_weights = weights[~is_positive]
    positive_weights = weights[is_positive]
    # For each positive event, how many negatives score less, and how many score no more.
    below, through = (
        np.searchsorted(scores[~is_positive], scores[is_positive], side).astype(np.uint32)
        for side in ("left", "right")
    )
    # Each resample has a seed for each class, so the result does not depend on the threads.
    seeds = np.random.default_rng(seed).integers(2**63, size=(resamples, 2))

    def batch_from(first: int) -> list[float]:
        workspace = np.empty(len(negative_weights) + 1)
        aucs = []
        for class_seeds in seeds[first : first + _DRAWS_PER_TASK]:
            checkpoint()
            auc = kernels.resampling.area(
                negative_weights, positive_weights, below, through, class_seeds, workspace
            )
            aucs.append(auc)
        return aucs

    return np.concatenate(run_each(batch_from, range(0, resamples, _DRAWS_PER_TASK), "Resampling"))
