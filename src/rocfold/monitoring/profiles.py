"""A compact profile of a system's scores: the share of each class above a few round numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Cells, Floats, divide
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, SCORE, Source
from rocfold.monitoring.samples import are_shares, are_sizes, rounded
from rocfold.monitoring.tallies import CategoryTally, Shares
from rocfold.monitoring.thinning import MOST_ROWS, sampled_rows
from rocfold.policies.base import Values
from rocfold.storage.json_fields import Document, Fields

# The features, each of which is one number for an event: a system's one score; the largest of its
# per-class scores; and how far the true class's score is ahead of the best other one.
ONE_SCORE = "score"
LARGEST = "largest"
LEAD = "lead"
_FEATURES = {SCORE: (ONE_SCORE,), CLASS_SCORES: (LARGEST, LEAD)}

# The quantiles near which the edges lie. The first set is taken that keeps a policy's profiles
# within so many shares, or else the last.
_QUANTILE_SETS = ((0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95), (0.2, 0.5, 0.8), (0.5,))
_MOST_SHARES = 3000
# An edge may lie this far from its quantile, for the sake of being round.
_LEEWAY = 0.02
_SHARE_DECIMALS = 5

# The profiles are taken from fewer rows if each row has many scores.
_FEWEST_ROWS = 4000
_MOST_SCORES = 4_000_000


@dataclass(frozen=True, eq=False)
class Profile:
    """The share of each class whose `feature` of one system is above each of the `edges`."""

    source: Source
    feature: str
    edges: Floats
    # Classes down, and edges across.
    above: Floats
    # The effective size of each class, among the events that it was taken from.
    sizes: Floats

    @property
    def needs_truth(self) -> bool:
        """Whether the feature of an event depends on its class."""
        return self.feature == LEAD

    @property
    def shares(self) -> Shares:
        """The recorded shares with their sizes."""
        return Shares.by_class(self.above, self.sizes)

    def shares_in(self, events: Events, outputs: Cells, *, by_class: bool = True) -> Shares:
        """Return the same shares among other events: a row for each class, or else one for all."""
        numbers = _feature_of(self.feature, self.source, events, outputs)
        return _tally_above(self.edges, events, numbers, by_class).shares()

    def condition(self, edge_index: int) -> str:
        """Return, in words, what holds of the events above an edge."""
        edge = float(self.edges[edge_index])
        name = self.source.name
        if self.feature == LEAD:
            return f"the true class ahead by over {edge:.12g} in {name}"
        if self.source.lower:
            subject = name if self.feature == ONE_SCORE else f"the smallest of {name}"
            return f"{subject} below {0.0 - edge:.12g}"
        subject = name if self.feature == ONE_SCORE else f"the largest of {name}"
        return f"{subject} above {edge:.12g}"

    def document(self) -> Document:
        """Return its saved form."""
        return {
            "system": self.source.name,
            "feature": self.feature,
            "edges": self.edges.tolist(),
            "sizes": list(map(rounded, self.sizes)),
            "above": self.above.round(_SHARE_DECIMALS).tolist(),
        }

    @staticmethod
    def load(fields: Fields, source: Source, labels: tuple[Label, ...]) -> "Profile":
        """Return the profile that `document` wrote, or raise an `InputError` if it is damaged."""
        features = _FEATURES.get(source.form, ())
        feature = features[fields.code("feature", features)]
        edges = fields.array("edges", (len(fields.get("edges", list)),))
        if not len(edges) or (edges[1:] <= edges[:-1]).any():
            raise fields.wrong("edges", "rising numbers")
        above = fields.array("above", (len(labels), len(edges)))
        if not are_shares(above):
            raise fields.wrong("above", "shares from 0 to 1")
        sizes = fields.array("sizes", (len(labels),))
        if not are_sizes(sizes):
            raise fields.wrong("sizes", "numbers of events")
        return Profile(source, feature, edges, above, sizes)


def has_scores(sources: Sequence[Source]) -> bool:
    """Return whether any of these systems could have a profile."""
    return any(source.form in _FEATURES for source in sources)


def profiles_of(sources: Sequence[Source], events: Events, values: Values) -> list[Profile]:
    """Return the profiles of those of these systems that have scores."""
    scored = [source for source in sources if source.form in _FEATURES and source.name in values]
    if not scored:
        return []
    width = sum(max(1, len(source.classes)) for source in scored)
    rows = sampled_rows(events, min(MOST_ROWS, max(_FEWEST_ROWS, _MOST_SCORES // width)))
    sampled = events.take(rows)
    feature_count = sum(len(_FEATURES[source.form]) for source in scored)
    room = _MOST_SHARES // (feature_count * len(events.axes.labels))
    quantiles = next((each for each in _QUANTILE_SETS if len(each) <= room), _QUANTILE_SETS[-1])
    profiles = []
    for source in scored:
        outputs = values[source.name][rows]
        for feature in _FEATURES[source.form]:
            numbers = _feature_of(feature, source, sampled, outputs)
            edges = _round_edges(numbers, sampled, quantiles)
            if len(edges):
                tally = _tally_above(edges, sampled, numbers, by_class=True)
                above = tally.shares().values
                profiles.append(Profile(source, feature, edges, above, tally.class_sizes))
    return profiles


def _feature_of(feature: str, source: Source, events: Events, outputs: Cells) -> Floats:
    """Return each event's feature, or NaN where it has none."""
    if feature == ONE_SCORE:
        return np.asarray(outputs, dtype=np.float64)
    if feature == LARGEST:
        return np.asarray(outputs.max(axis=1), dtype=np.float64)
    column_of = {label: column for column, label in enumerate(source.classes)}
    own_columns = np.array([column_of.get(label, -1) for label in events.axes.labels])[events.codes]
    own_cells = np.arange(len(outputs)), own_columns
    others = np.array(outputs, dtype=np.float64)
    own_scores = others[own_cells]
    others[own_cells] = -np.inf
    # Two infinite scores have no difference, and two huge ones may have an infinite one.
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where(own_columns >= 0, own_scores - others.max(axis=1), np.nan)


def _tally_above(edges: Floats, events: Events, numbers: Floats, by_class: bool) -> CategoryTally:
    """Return the tally above each edge.

    A missing number is above none. To leave its event out would change the mix of the classes, and
    would hide a system that has begun to fail.
    """
    bins = np.where(np.isnan(numbers), 0, np.searchsorted(edges, numbers))
    tally_of = CategoryTally.of if by_class else CategoryTally.ignoring_classes
    return tally_of(events, bins, len(edges) + 1).above_each_edge()


def _round_edges(numbers: Floats, events: Events, quantiles: Sequence[float]) -> Floats:
    """Return round numbers near these quantiles, where each class has the same weight."""
    is_finite = np.isfinite(numbers)
    distinct, places = np.unique(numbers[is_finite], return_inverse=True)
    if len(distinct) < 2:
        return np.empty(0)
    codes = events.codes[is_finite]
    masses = np.bincount(places, divide(1, np.bincount(codes))[codes])
    # Rounded, so that the order of the rows cannot decide a tie with a quantile.
    reached = (np.cumsum(masses) / masses.sum()).round(9)
    edges = set()
    for quantile in quantiles:
        first = min(int(np.searchsorted(reached, quantile - _LEEWAY)), len(distinct) - 2)
        last = int(np.searchsorted(reached, quantile + _LEEWAY))
        edges.add(_round_number_among(distinct[first : max(last, first + 1) + 1]))
    return np.array(sorted(edge for edge in edges if edge is not None))


def _round_number_among(rising: Floats) -> float | None:
    """Return a number of few digits between the first and the last, and clear of them all.

    So it is no event's score, and tied scores stay on their side of it whatever their precision.
    """
    low, high = float(rising[0]), float(rising[-1])
    # An uneven split, since the middle of evenly spaced scores may be one of them.
    target = 0.5437 * low + 0.4563 * high
    clearance = 1e-5 * high - 1e-5 * low
    for digits in range(1, 16):
        candidate = rounded(target, digits)
        if low < candidate < high:
            place = int(rising.searchsorted(candidate))
            below, above = rising[place - 1 : place + 1].tolist()
            if below + clearance < candidate < above - clearance:
                return candidate
    return None
