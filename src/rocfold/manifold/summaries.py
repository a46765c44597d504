"""One-number summaries of how well scores separate several classes, whatever the costs."""

import itertools
import math
from typing import Any

import numpy as np

from rocfold import kernels
from rocfold.core.annotated_float import AnnotatedFloat
from rocfold.core.arrays import Floats, Ints
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import are_probabilities
from rocfold.ordering.lines import ROUNDING, Line
from rocfold.runtime.threads import checkpoint

# Stands in for the total of an empty class as a divisor.
_TINY = 1e-300


class Summary(AnnotatedFloat):
    """An area or a volume, as a float that also says what guessing would give.

    Attributes
    ----------
    chance : float
        The value that guessing gives.
    parts : dict
        The figures that it is the mean of, by class or by pair of classes. It is empty for a
        volume, and for the AUC of two classes.
    """

    chance: float
    # By class, or by pair of classes.
    parts: dict[Any, float]


def volume(
    events: Events, line: Line, order: tuple[Label, ...], ties_count: bool = True
) -> Summary:
    """Return the chance that one event of each class comes out in order: the VUS, or HUM."""
    places, shares, classes = places_and_shares(events, line, order)
    value = kernels.ordered.in_order(line.edges, places, shares, classes, ties_count)
    return Summary(min(value, 1.0), chance=1 / math.factorial(classes), parts={})


def places_and_shares(
    events: Events, line: Line, order: tuple[Label, ...]
) -> tuple[Ints, Floats, int]:
    """Return each event's place and share along the line, and the number of classes counted.

    The place is that of its class in the `order`, and the share is its part of that class. Only
    the classes of the order that have events are counted; an event of any other has no share.
    """
    labels = events.axes.labels
    present = [label for label in order if events.totals[labels.index(label)] > 0]
    place_of = np.array([present.index(label) if label in present else 0 for label in labels])
    share_of = np.array([label in present for label in labels]) / np.maximum(events.totals, _TINY)
    codes = events.codes.take(line.order)
    shares = share_of.take(codes)
    if events.weights is not None:
        shares *= events.weights.take(line.order)
    return place_of.take(codes), shares, len(present)


def outscored(scores: Floats, weights: Floats, rivals: Floats) -> Floats:
    """Return, for each rival, the share of the weighted scores above it, with a tie as half."""
    order = np.argsort(scores)
    ordered = scores[order]
    weight_from = np.append(np.cumsum(weights[order][::-1])[::-1], 0.0)
    first_tied = np.searchsorted(ordered, rivals, "left")
    first_above = np.searchsorted(ordered, rivals, "right")
    return np.asarray((weight_from[first_tied] + weight_from[first_above]) / (2 * weight_from[0]))


class PairAreas:
    """AUCs from a score per class: each class's own score, on its events against another's.

    `placements` has Hand and Till's mean with each event held fixed, up to a constant per class.
    """

    def __init__(self, events: Events, scores: Floats) -> None:
        axes = events.axes
        weights = events.weights_or_ones
        present = _present_classes(events)
        self._labels = [axes.labels[code] for code in present]
        self._totals = events.totals[present]
        is_counted = np.isin(events.codes, present)
        shares = is_counted * weights / np.maximum(events.totals, _TINY)[events.codes]
        placements = np.zeros(len(events))
        sums = []
        for code in present:
            checkpoint()
            column = np.ascontiguousarray(scores[:, axes.right[code]])
            members = np.flatnonzero(events.codes == code)
            members = members[np.argsort(column[members])]
            members_above, rivals_below = _crossed(column, members, shares)
            sums.append(
                np.bincount(events.codes, members_above * weights, len(axes.labels))[present]
            )
            # A member's placement is by its rivals, and not by the other members.
            members_above[members] = rivals_below
            placements += members_above
        pair_count = max(len(present) * (len(present) - 1), 1)
        self.placements = placements * is_counted / pair_count
        # The class whose score is used is down, and the class that it is set against is across.
        self._areas = np.array(sums) / self._totals

    def hand_till(self) -> Summary:
        """Return Hand and Till's M: the mean over pairs of classes of their two AUCs."""
        both_ways = (self._areas + self._areas.T) / 2
        areas = both_ways[np.triu_indices(len(both_ways), 1)].tolist()
        return _mean(dict(zip(itertools.combinations(self._labels, 2), areas)))

    def one_vs_rest(self) -> Summary:
        """Return the mean over classes of the AUC against all the other classes' events."""
        rest = self._totals * (1 - np.eye(len(self._totals)))
        areas = (self._areas * rest).sum(axis=1) / rest.sum(axis=1)
        return _mean(dict(zip(self._labels, areas.tolist())))


def _crossed(scores: Floats, members: Ints, shares: Floats) -> tuple[Floats, Floats]:
    """Return the share of the members above each event, and the rivals' shares below each member.

    `members` are rows, from the lowest score to the highest. A tie counts as half.
    """
    ordered = scores[members]
    first_tied = np.searchsorted(ordered, scores, "left")
    # Few events tie with a member, and only those need a second search.
    tied = np.flatnonzero(ordered.take(first_tied, mode="clip") == scores)
    first_above = first_tied.copy()
    first_above[tied] = np.searchsorted(ordered, scores[tied], "right")
    share_from = np.append(np.cumsum(shares[members][::-1])[::-1], 0.0)
    members_above = (share_from[first_tied] + share_from[first_above]) / (2 * share_from[0])
    rival_shares = shares.copy()
    rival_shares[members] = 0
    places = len(members) + 1
    passed = np.bincount(first_tied, rival_shares, places)
    passed += np.bincount(first_above, rival_shares, places)
    return members_above, np.cumsum(passed[:-1], dtype=np.float64) / 2


def auc_mu(events: Events, scores: Floats, costs: Floats | None = None) -> Summary:
    """Return Kleiman and Page's AUC-μ.

    It is the mean over pairs of classes of the AUC of what deciding one saves on the other.
    """
    axes = events.axes
    weights = events.weights_or_ones
    present = _present_classes(events)
    members = {code: np.flatnonzero(events.codes == code) for code in present}
    parts = {}
    for first, second in itertools.combinations(present, 2):
        checkpoint()
        rows = np.r_[members[first], members[second]]
        terms = _saving_terms(scores, rows, axes.right[[first, second]], costs, axes)
        savings = _sums_with_ties(terms)
        split = len(members[first])
        beaten = outscored(savings[:split], weights[members[first]], savings[split:])
        area = np.average(beaten, weights=weights[members[second]])
        parts[axes.labels[first], axes.labels[second]] = float(area)
    return _mean(parts)


def _saving_terms(
    scores: Floats, rows: Ints, decisions: Ints, costs: Floats | None, axes: Axes
) -> Floats:
    """Return, for each row, terms that sum to what the first decision saves on the second."""
    if costs is not None:
        first, second = decisions
        saving = (costs[:, second] - costs[:, first])[axes.in_library]
        return np.asarray(scores[rows][:, saving != 0] * saving[saving != 0])
    pair = scores[rows[:, None], decisions]
    if scores.shape[1] == 2 and are_probabilities(scores):
        # The log odds have the same order as the difference, which would swallow a tiny one.
        with np.errstate(divide="ignore"):
            pair = np.log(pair)
    return np.asarray(pair * [1, -1])


def _sums_with_ties(terms: Floats) -> Floats:
    """Return each row's sum, with those that differ only by rounding made equal. ∞ − ∞ is 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        sums = terms.sum(axis=1)
        rounding_error = (ROUNDING * np.abs(terms)).sum(axis=1)
    sums = np.where(np.isnan(sums), 0, sums)
    return Line(sums, np.where(rounding_error < np.inf, rounding_error, 0)).scores


def _present_classes(events: Events) -> Ints:
    """Return the codes of the classes that can be declared and have events."""
    return np.flatnonzero(events.axes.in_library & (events.totals > 0))


def _mean(parts: dict[Any, float]) -> Summary:
    mean = math.fsum(parts.values()) / len(parts) if parts else math.nan
    return Summary(mean, chance=0.5, parts=parts)
