"""One-number summaries of how well scores separate several classes, whatever the costs."""

import itertools
import math
from typing import Any

import numpy as np

from rocfold import kernels
from rocfold.core.annotated_float import AnnotatedFloat
from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import are_probabilities
from rocfold.ordering.lines import ROUNDING, Line
from rocfold.runtime.threads import checkpoint


class Summary(AnnotatedFloat):
    """A float with the `chance` level that guessing has, and the `parts` that it is a mean of."""

    chance: float
    parts: dict[Any, float]


def volume(
    events: Events, line: Line, order: tuple[Label, ...], ties_count: bool = True
) -> Summary:
    """The chance that one event of each class comes out in order: the VUS, or HUM."""
    places, shares, classes = places_and_shares(events, line, order)
    value = kernels.ordered.in_order(line.edges, places, shares, classes, ties_count)
    return Summary(min(value, 1.0), chance=1 / math.factorial(classes), parts={})


def places_and_shares(
    events: Events, line: Line, order: tuple[Label, ...]
) -> tuple[Ints, Floats, int]:
    """Along the line: each event's class by its place in the order, and its share of that class.

    Only the classes that have events are counted; an event of any other has no share.
    """
    labels = events.axes.labels
    present = [label for label in order if events.totals[labels.index(label)] > 0]
    place_of = np.array([present.index(label) if label in present else 0 for label in labels])
    share_of = np.array([label in present for label in labels]) / np.maximum(events.totals, 1e-300)
    codes = events.codes.take(line.order)
    shares = share_of.take(codes)
    if events.weights is not None:
        shares *= events.weights.take(line.order)
    return place_of.take(codes), shares, len(present)


def outscored(scores: Floats, weights: Floats, rivals: Floats) -> Floats:
    """For each rival, the share of the weighted scores that are above it, with a tie as half."""
    order = np.argsort(scores)
    ordered, above = scores[order], np.append(np.cumsum(weights[order][::-1])[::-1], 0.0)
    left, right = (np.searchsorted(ordered, rivals, side) for side in ("left", "right"))
    return np.asarray((above[left] + above[right]) / (2 * above[0]))


class PairAreas:
    """AUCs from a score per class: each class's own score, on its events against another's."""

    def __init__(self, events: Events, scores: Floats) -> None:
        axes, weights = events.axes, events.weights_or_ones
        self._present = np.flatnonzero(axes.in_library & (events.totals > 0))
        self._labels = [axes.labels[code] for code in self._present]
        self._totals = events.totals[self._present]
        areas = []
        for code in self._present:
            checkpoint()
            column, own = np.ascontiguousarray(scores[:, axes.right[code]]), events.codes == code
            beaten = outscored(column[own], weights[own], column) * weights
            areas.append(np.bincount(events.codes, beaten, len(axes.labels))[self._present])
        self._areas = np.array(areas) / self._totals

    def hand_till(self) -> Summary:
        both = (self._areas + self._areas.T) / 2
        pairs = itertools.combinations(enumerate(self._labels), 2)
        return _mean({(first, second): float(both[i, j]) for (i, first), (j, second) in pairs})

    def one_vs_rest(self) -> Summary:
        rest = self._totals * (1 - np.eye(len(self._totals)))
        areas = (self._areas * rest).sum(axis=1) / rest.sum(axis=1)
        return _mean(dict(zip(self._labels, areas.tolist())))


def auc_mu(events: Events, scores: Floats, costs: Floats | None = None) -> Summary:
    """Kleiman and Page's AUC-μ: for each pair, the AUC of what deciding one saves on the other."""
    axes, weights, parts = events.axes, events.weights_or_ones, {}
    present = np.flatnonzero(axes.in_library & (events.totals > 0))
    members = {code: np.flatnonzero(events.codes == code) for code in present}
    for first, second in itertools.combinations(present, 2):
        checkpoint()
        i, j = axes.right[[first, second]]
        rows, split = np.r_[members[first], members[second]], len(members[first])
        if costs is None and scores.shape[1] == 2 and are_probabilities(scores):
            # The same order as their difference, which would swallow a tiny one.
            with np.errstate(divide="ignore"):
                terms = np.log(scores[rows[:, None], [i, j]]) * [1, -1]
        elif costs is None:
            terms = scores[rows[:, None], [i, j]] * [1, -1]
        else:
            saving = (costs[:, j] - costs[:, i])[axes.in_library]
            terms = scores[rows][:, saving != 0] * saving[saving != 0]
        with np.errstate(invalid="ignore", over="ignore"):
            lead, slack = terms.sum(axis=1), (ROUNDING * np.abs(terms)).sum(axis=1)
        lead = Line(np.where(np.isnan(lead), 0, lead), np.where(slack < np.inf, slack, 0)).scores
        beaten = outscored(lead[:split], weights[rows[:split]], lead[split:])
        area = np.average(beaten, weights=weights[rows[split:]])
        parts[axes.labels[first], axes.labels[second]] = float(area)
    return _mean(parts)


def _mean(parts: dict[Any, float]) -> Summary:
    return Summary(
        math.fsum(parts.values()) / len(parts) if parts else math.nan, chance=0.5, parts=parts
    )
