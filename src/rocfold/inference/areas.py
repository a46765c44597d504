"""DeLong's variance for an AUC, and the same idea for the VUS and Hand–Till.

Each is a mean over one event per class. An event's placement is that mean with the event held
fixed, and the variance is the spread of the placements within each class.
"""

import math
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.inference.area_intervals import UnseenErrors, logit_interval, unanimous_interval
from rocfold.inference.paired import critical_value, expanded_tail
from rocfold.inference.placements import PlacementSums
from rocfold.inference.sizes import class_sizes, degrees_of_freedom, freedom_of_sizes
from rocfold.manifold.summaries import PairAreas, places_and_shares
from rocfold.ordering.lines import Line
from rocfold.runtime.threads import checkpoint, run_each

_DRAWS_PER_TASK = 50
# Placements that differ by less are equal but for rounding.
_ROUNDING_ERROR = 1e-10
# A sum of shares may miss 1, or a half, in its last place, so an area keeps only these decimals.
_AREA_DECIMALS = 14
# Stands in for a total that is zero, so that it can be divided by.
_TINY = 1e-300
# A variance needs more than one event in each class. The margin allows for rounding.
_ONE_EVENT = 1 + 1e-9
# The likeness of a group's events is half believed once so many groups have a part in showing it.
_GROUPS_FOR_HALF_TRUST = 5


@dataclass(frozen=True, eq=False)
class Area:
    """An AUC, VUS or Hand–Till summary, with what is needed to judge its error.

    `influence` is each event's part in the error, or each group's if the events are in groups.
    The variance is the sum of their squares, and has `freedom` degrees of freedom.
    """

    value: float
    influence: Floats
    unseen: UnseenErrors
    freedom: float
    is_grouped: bool = False

    @staticmethod
    def of(events: Events, placements: Floats, value: float, *, of_pairs: bool) -> "Area":
        """Return the area with this value, given each event's placement.

        The placements need be right only up to a constant per class. The area is a mean over pairs
        of classes if `of_pairs`, and otherwise compares all the classes at once.
        """
        codes = events.codes
        totals = np.maximum(events.totals, _TINY)
        shares = events.weights_or_ones / totals.take(codes)
        class_means = np.bincount(codes, shares * placements, len(totals))
        centred = placements - class_means.take(codes)
        centred[np.abs(centred) < _ROUNDING_ERROR] = 0
        if not centred.any() and abs(value - round(value)) < _ROUNDING_ERROR:
            # The classes are perfectly separated, so the area is exactly 0 or 1.
            value = float(round(value))
        influence = _without_bias(centred * shares, shares, codes)
        sizes = class_sizes(events)
        if events.groups is not None:
            influence, sizes = _by_group(events, centred * shares, shares, sizes)
        sizes = sizes[events.axes.in_library & (events.sizes > 0)]
        return Area(
            value=value,
            influence=influence,
            unseen=UnseenErrors(sizes, of_pairs),
            freedom=degrees_of_freedom(events),
            is_grouped=events.groups is not None,
        )

    @property
    def has_spread(self) -> bool:
        """Whether every class has the two independent events that a variance needs."""
        return bool(self.unseen.sizes.min() > _ONE_EVENT)

    @property
    def variance(self) -> float:
        """The variance of the value, or NaN if some class is worth only one event."""
        return float((self.influence**2).sum()) if self.has_spread else math.nan

    @property
    def _is_unanimous(self) -> bool:
        return not _ROUNDING_ERROR < self.value < 1 - _ROUNDING_ERROR

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval, or NaNs if some class is worth only one event."""
        tail = (1 - confidence) / 2
        if not self.has_spread:
            return math.nan, math.nan
        return self._extended(logit_interval(self.value, self._margin(tail)), tail)

    def resampled_interval(self, draws: Floats, confidence: float) -> tuple[float, float]:
        """Return an interval that holds the percentiles of the area's values in resamples."""
        tail = (1 - confidence) / 2
        resampled_tail = expanded_tail(tail, self.freedom)
        low, high = np.quantile(draws, [resampled_tail, 1 - resampled_tail]).tolist()
        # Near 0 or 1 the resamples crowd towards that end, and so fall short on the other side.
        margin = critical_value(tail, freedom=None) * float(draws.std())
        logit_low, logit_high = logit_interval(self.value, margin)
        return self._extended((min(low, logit_low), max(high, logit_high)), tail)

    def _extended(self, interval: tuple[float, float], tail: float) -> tuple[float, float]:
        return self.unseen.extended(interval, self.value, self._margin(tail), tail)

    def _margin(self, tail: float) -> float:
        return critical_value(tail, self.freedom) * math.sqrt(self.variance)

    def wald_interval(self, confidence: float) -> tuple[float, float]:
        """Return the value ± so many standard errors, as pROC does, or a bound at 0 or 1."""
        tail = (1 - confidence) / 2
        if self._is_unanimous:
            return unanimous_interval(self.value, self.unseen.sizes, tail)
        critical = critical_value(tail, self.freedom if self.is_grouped else None)
        margin = critical * math.sqrt(self.variance)
        if math.isnan(margin):
            return math.nan, math.nan
        return max(0.0, self.value - margin), min(1.0, self.value + margin)


def _without_bias(errors: Floats, shares: Floats, codes: Ints) -> Floats:
    """Return the units' parts in the error, enlarged for their own pull on their class's mean.

    Each unit has this share of the class with this code. For n equal units, the factor is the
    usual √(n / (n − 1)).
    """
    left = 1 - 2 * shares + np.bincount(codes, shares**2).take(codes)
    return np.asarray(errors / np.sqrt(np.maximum(left, _ROUNDING_ERROR)))


def _by_group(
    events: Events, errors: Floats, shares: Floats, fewest: Floats
) -> tuple[Floats, Floats]:
    """Return each group's part in the error, and how many independent events each class is worth.

    This is Obuchowski's variance, with a factor for each class. A class is worth at least the
    `fewest` that it would be if a group's events were all alike.
    """
    class_count = len(fewest)
    # A cell is one group's events of one class.
    cells, cell_of = np.unique(events.group_codes * class_count + events.codes, return_inverse=True)
    cell_groups, cell_codes = np.divmod(cells, class_count)
    cell_errors = _without_bias(
        np.asarray(np.bincount(cell_of, errors), dtype=np.float64),
        np.asarray(np.bincount(cell_of, shares), dtype=np.float64),
        cell_codes,
    )
    influence = np.asarray(np.bincount(cell_groups, cell_errors), dtype=np.float64)

    def class_sums(codes: Ints, terms: Floats) -> Floats:
        return np.maximum(np.bincount(codes, terms, class_count), _TINY)

    most = 1 / class_sums(events.codes, shares**2)
    variances = class_sums(cell_codes, cell_errors**2)
    shown = most * np.minimum(class_sums(events.codes, errors**2) / variances, 1)
    telling_groups = variances**2 / class_sums(cell_codes, cell_errors**4)
    # One group alone shows nothing of how groups differ.
    telling_groups = np.maximum(telling_groups - 1, 0)
    trust = telling_groups / (telling_groups + _GROUPS_FOR_HALF_TRUST)
    return influence, fewest + trust * np.maximum(shown - fewest, 0)


def ordered_area(events: Events, line: Line, order: tuple[Label, ...]) -> Area:
    """Return the AUC for two classes, and the VUS for more, of classes expected in this order."""
    places, shares, class_count = places_and_shares(events, line, order)
    along_line = kernels.ordered.placements(line.edges, places, shares, class_count)
    placements = np.empty(len(events))
    placements[line.order] = along_line * (shares > 0)
    # Each class's mean placement is the area.
    value = float((along_line * shares).sum()) / class_count
    value = min(1.0, round(value, _AREA_DECIMALS))
    return Area.of(events, placements, value, of_pairs=class_count == 2)


def swept_area(spread: PlacementSums) -> Area:
    """Return the AUC of independent, unweighted events, from their spread alone.

    That does not say which event lies where, so the influence is one number for them all. It
    serves for an interval, but not for a paired test.
    """
    return Area(
        value=spread.area,
        influence=np.sqrt([spread.variance]),
        unseen=UnseenErrors(spread.totals),
        freedom=freedom_of_sizes(spread.totals),
    )


def hand_till_area(events: Events, areas: PairAreas) -> Area:
    """Return Hand and Till's mean AUC over the ordered pairs of classes."""
    return Area.of(events, areas.placements, float(areas.hand_till()), of_pairs=True)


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
