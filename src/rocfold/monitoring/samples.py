"""How much a set of truthed events is worth: its class mix and its effective sizes."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, divide
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.monitoring.tallies import CategoryTally, GroupUnits, Shares
from rocfold.storage.json_fields import Document, Fields

_SAVED_DIGITS = 8
# No sample is larger, and the tests' arithmetic would lose its digits on one that was.
LARGEST_SIZE = 1e10


@dataclass(frozen=True, eq=False)
class Sample:
    """Each class's share of some events, and how many independent, equal events it is worth."""

    shares: Floats
    sizes: Floats
    # The worth of all the events together.
    size: float
    # The factor on the worth of a figure that is pooled over the classes. It is below 1 where a
    # group has events in several of them.
    independence: float = 1.0
    is_weighted: bool = False
    is_grouped: bool = False

    @staticmethod
    def of_counts(counts: Floats) -> "Sample":
        """Return the sample that has this many independent, equal events in each class."""
        return Sample(counts / counts.sum(), counts, float(counts.sum()))

    @staticmethod
    def of(events: Events) -> "Sample":
        """Return the sample of these events. A group counts as one event."""
        totals = events.totals
        if events.groups is not None:
            return _of_groups(events)
        if events.weights is None:
            return Sample.of_counts(totals)
        squares = np.bincount(events.codes, events.weights**2, len(totals))
        return Sample(
            shares=totals / totals.sum(),
            sizes=np.nan_to_num(divide(totals**2, squares)),
            size=float(totals.sum() ** 2 / squares.sum()),
            is_weighted=True,
        )

    def class_mix(self) -> Shares:
        """Return the classes' shares in one row, each with the size that its variance implies."""
        squares = np.where(self.sizes > 0, divide(self.shares**2, self.sizes), 0.0)
        mix = CategoryTally.of_sums(self.shares[None], squares[None]).shares()
        return Shares(mix.values, np.minimum(mix.sizes, self.size))

    def document(self, labels: tuple[Label, ...]) -> Document:
        """Return its saved form."""
        names = list(map(str, labels))
        return {
            "shares": dict(zip(names, map(rounded, self.shares))),
            "sizes": dict(zip(names, map(rounded, self.sizes))),
            "size": rounded(self.size),
            "independence": rounded(self.independence),
            "weighted": self.is_weighted,
            "grouped": self.is_grouped,
        }

    @staticmethod
    def load(fields: Fields, labels: tuple[Label, ...]) -> "Sample":
        """Return the sample that `document` wrote, or raise an `InputError` if it is damaged."""
        shares = fields.by_label("shares", labels)
        if not are_shares(shares) or abs(shares.sum() - 1) > 1e-4:
            raise fields.wrong("shares", "shares that add up to 1")
        sizes = fields.by_label("sizes", labels)
        if not are_sizes(sizes) or ((sizes == 0) & (shares > 0)).any():
            raise fields.wrong("sizes", "numbers of events, above 0 for a class that has a share")
        size = fields.number("size")
        if not size or not are_sizes(np.array(size)):
            raise fields.wrong("size", "a number of events")
        independence = fields.number("independence")
        if not 1e-6 <= independence <= 1:
            raise fields.wrong("independence", "above 0, and at most 1")
        return Sample(
            shares=shares,
            sizes=sizes,
            size=size,
            independence=independence,
            is_weighted=fields.get("weighted", bool),
            is_grouped=fields.get("grouped", bool),
        )


def _of_groups(events: Events) -> Sample:
    totals = events.totals
    units = GroupUnits.of(events)
    squares = np.bincount(units.classes, units.weights**2, len(totals))
    sizes = np.nan_to_num(divide(totals**2, squares))
    group_weights = np.bincount(units.groups, units.weights)
    # A pooled figure weighs each class by its size, and a group's classes may rise together.
    influences = units.weights / totals[units.classes] * sizes[units.classes]
    group_influences = np.bincount(units.groups, influences)
    return Sample(
        shares=totals / totals.sum(),
        sizes=sizes,
        size=float(totals.sum() ** 2 / (group_weights**2).sum()),
        independence=min(1.0, float((influences**2).sum() / (group_influences**2).sum())),
        is_weighted=events.weights is not None,
        is_grouped=True,
    )


def rounded(number: float, digits: int = _SAVED_DIGITS) -> float:
    """Return the number without the last digits, which depend on the order of a sum."""
    return float(f"{number:.{digits}g}")


def are_shares(numbers: Floats) -> bool:
    """Return whether every number is from 0 to 1."""
    return bool(((numbers >= 0) & (numbers <= 1)).all())


def are_sizes(numbers: Floats) -> bool:
    """Return whether every number can be an effective size: 0, or about 1 and upwards."""
    return bool(((numbers == 0) | ((numbers > 0.5) & (numbers <= LARGEST_SIZE))).all())
