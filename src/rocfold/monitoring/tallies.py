"""Shares of events, each with the number of independent events that it is worth."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, divide
from rocfold.core.events import Events


@dataclass(frozen=True, eq=False)
class Shares:
    """Shares with their effective sizes, in arrays of one shape. A size of 0 marks no share."""

    values: Floats
    sizes: Floats
    # How many times as large the variance is as the sum of the weights' squares suggests, where a
    # share's own events are the heavy ones. The sizes allow for it already.
    inflation: Floats | float = 1.0

    @staticmethod
    def by_class(values: Floats, class_sizes: Floats, inflation: Floats | float = 1.0) -> "Shares":
        """Return a row of shares for each class. An undefined one is NaN."""
        sizes = np.where(np.isnan(values), 0.0, class_sizes[:, None])
        return Shares(np.nan_to_num(values), sizes / inflation, inflation)

    def sizes_beside(self, other: "Shares") -> Floats:
        """Return the sizes, if it has as many heavy events in each share as the other shows."""
        return self.sizes * np.minimum(1, self.inflation / other.inflation)


@dataclass(frozen=True, eq=False)
class CategoryTally:
    """The weight of each class in some categories, and the part of its variance that lies there.

    A unit is an event, or all the events that one group has in a class. A unit of weight w adds w²
    to the `squares`, which its events share by their weights.
    """

    # Classes down, and categories across.
    weights: Floats
    squares: Floats
    # One column each.
    total_weights: Floats
    total_squares: Floats

    @staticmethod
    def of(events: Events, categories: Ints, count: int) -> "CategoryTally":
        """Return the tally of events that are each in one of `count` categories."""
        classes = len(events.axes.labels)
        cells = events.codes.astype(np.intp) * count + categories
        weights = np.bincount(cells, events.weights, classes * count)
        squares = weights
        if events.weights is not None or events.groups is not None:
            parts = events.weights_or_ones * _unit_weights(events)
            squares = np.bincount(cells, parts, classes * count)
        return CategoryTally.of_sums(
            weights.astype(np.float64).reshape(classes, count),
            squares.astype(np.float64).reshape(classes, count),
        )

    @staticmethod
    def of_sums(weights: Floats, squares: Floats) -> "CategoryTally":
        """Return the tally of categories that together hold every event once."""
        return CategoryTally(
            weights=weights,
            squares=squares,
            total_weights=weights.sum(axis=1, keepdims=True),
            total_squares=squares.sum(axis=1, keepdims=True),
        )

    @staticmethod
    def ignoring_classes(events: Events, categories: Ints, count: int) -> "CategoryTally":
        """Return the tally in one row, as if the events were all of one class."""
        tally = CategoryTally.of(as_one_class(events), categories, count)
        return CategoryTally.of_sums(tally.weights[:1], tally.squares[:1])

    @property
    def class_sizes(self) -> Floats:
        """How many independent, equal events each class is worth."""
        return np.nan_to_num(divide(self.total_weights**2, self.total_squares))[:, 0]

    def above_each_edge(self) -> "CategoryTally":
        """Return the tally above each edge between its categories, which are ordered bins."""

        def from_the_top(sums: Floats) -> Floats:
            return np.cumsum(sums[:, :0:-1], axis=1)[:, ::-1]

        weights = from_the_top(self.weights)
        return CategoryTally(
            weights, from_the_top(self.squares), self.total_weights, self.total_squares
        )

    def merged(self, chosen: Floats) -> "CategoryTally":
        """Return the tally of one category, made of those where `chosen` is 1 for the class."""
        weights = (self.weights * chosen).sum(axis=1, keepdims=True)
        squares = (self.squares * chosen).sum(axis=1, keepdims=True)
        return CategoryTally(weights, squares, self.total_weights, self.total_squares)

    def shares(self) -> Shares:
        """Return each category's share of each class."""
        values = np.nan_to_num(divide(self.weights, self.total_weights)).clip(0, 1)
        inside = divide(self.squares, self.total_squares)
        variance = (1 - values) ** 2 * inside + values**2 * (1 - inside)
        binomial = values * (1 - values)
        inflation = np.where(binomial > 0, divide(variance, binomial), 1.0)
        # No share is worth less than one event, which also bounds the effect of rounding near 1.
        inflation = inflation.clip(1, np.maximum(self.class_sizes, 1)[:, None])
        return Shares(values, self.class_sizes[:, None] / inflation, inflation)


def as_one_class(events: Events) -> Events:
    """Return the same weights and groups, with every event in the first class."""
    return Events(events.axes, np.zeros(len(events), np.int8), events.weights, events.groups)


@dataclass(frozen=True, eq=False)
class GroupUnits:
    """The events that one group has in one class, for each such pair that has any."""

    of_event: Ints
    groups: Ints
    classes: Ints
    weights: Floats

    @staticmethod
    def of(events: Events) -> "GroupUnits":
        """Return the units of events that are in groups."""
        assert events.groups is not None
        class_count = len(events.axes.labels)
        pairs = events.groups.astype(np.int64) * class_count + events.codes
        if pairs.max(initial=0) <= 4 * len(pairs):
            # Few enough possible pairs to count them without sorting.
            occurs = np.bincount(pairs) > 0
            distinct = np.flatnonzero(occurs)
            of_event = (np.cumsum(occurs) - 1)[pairs]
        else:
            distinct, of_event = np.unique(pairs, return_inverse=True)
        weights = np.bincount(of_event, events.weights).astype(np.float64)
        return GroupUnits(of_event, distinct // class_count, distinct % class_count, weights)


def _unit_weights(events: Events) -> Floats:
    """Return the weight of each event's unit."""
    if events.groups is None:
        return events.weights_or_ones
    units = GroupUnits.of(events)
    return units.weights[units.of_event]
