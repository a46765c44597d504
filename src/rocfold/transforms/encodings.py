"""How each form of output becomes the features that a fusion of scores weighs.

The constants here are part of the policy format: `standalone` repeats them, and saved weights
rely on them.
"""

import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from rocfold.core.arrays import Cells, Floats
from rocfold.core.errors import InputError, warn
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, Source
from rocfold.storage.json_fields import Document, Fields

# Infinite scores are held to this, so that their differences are defined.
LARGEST_SCORE = 1e150
# A probability may be this far outside 0 to 1 by rounding.
ROUNDING = 1e-3
# One score that was taken for a probability is on another scale if it strays this far outside.
_STRAY = 0.5
# A system of two classes is only one number, with no other classes' scores to correct it by. So it
# also gets ramps between these probabilities, with which its calibration can bend.
_PROBABILITY_BENDS = (0.01, 0.03, 0.08, 0.18, 0.3, 0.5)


@dataclass(frozen=True, eq=False)
class Features:
    """One system's features, with the events along the last axis.

    A `pooled` feature has a value for each class, and one weight that all the classes share. The
    others have one value, and a weight for each class. The `basic` ones are needed to make any use
    of the system. The `extra` ones refine it, and are left out where they would be too many.
    """

    pooled: Floats
    basic: Floats
    extra: Floats


@dataclass(frozen=True, eq=False)
class Encoding(ABC):
    """The way in which one system's outputs become features, for a fusion with these `classes`."""

    source: Source
    classes: tuple[Label, ...]

    kind: ClassVar[str]
    # The forms of output that it reads.
    forms: ClassVar[tuple[str, ...]]

    @abstractmethod
    def features(self, values: Cells, with_extra: bool) -> Features:
        """Return the features of outputs of which none is missing."""

    @abstractmethod
    def parameters(self) -> Document:
        """Return the fields of its saved form, besides its kind."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: Fields, source: Source, classes: tuple[Label, ...]) -> Self:
        """Return the encoding whose `parameters` are in `fields`."""

    def check(self, values: Cells) -> None:  # noqa: B027
        """Raise an error, or warn, if a user's new outputs are not on the scale that it reads."""

    @abstractmethod
    def joints(self) -> Floats:
        """Return rising values of one score or label, beyond whose ends its features are level.

        Between two neighbours, each feature is as good as a polynomial of the fifth degree.
        """

    def usual_weights(self) -> list[float]:
        """Return the weights of its pooled features that would take the system at its word."""
        return []

    def empty_features(self, with_extra: bool) -> Features:
        """Return the features of no events, whose shapes say how many there are."""
        source = self.source
        shape = (0, len(source.classes)) if source.form == CLASS_SCORES else (0,)
        dtype = np.int64 if source.form == LABELS else np.float64
        return self.features(np.empty(shape, dtype), with_extra)


@dataclass(frozen=True, eq=False)
class ProbabilityEncoding(Encoding):
    """Probabilities of the classes `of`. One score is that of the second of two."""

    of: tuple[Label, ...]

    kind = "probabilities"
    forms: ClassVar[tuple[str, ...]] = (CLASS_SCORES, SCORE)

    def features(self, values: Cells, with_extra: bool) -> Features:
        probabilities = self.probabilities(values)
        size = probabilities.shape[1]
        places = places_of(self.classes, self.of)
        columns = np.empty((0, size))
        if with_extra or places is None:
            columns = _columns_of(probabilities)
        if places is None:
            return Features(np.empty((0, len(self.classes), size)), columns, columns[:0])
        # A class that the system does not know, such as a confuser, gets an even share.
        even_share = np.full((1, size), 1 / len(self.of))
        by_class = np.vstack([probabilities, even_share])[places]
        # The first trusts the smallest probabilities, the second does not, and the third looks
        # mostly at the large ones.
        pooled = [np.log(by_class + 1e-6) / 4, np.log(by_class + 1e-2), 3 * np.sqrt(by_class)]
        return Features(np.array(pooled), columns[:0], columns)

    def probabilities(self, values: Cells) -> Floats:
        """Return a row for each of the classes `of`, with a column for each event."""
        if self.source.form == SCORE:
            second = np.clip(values, 0, 1)
            return np.array([1 - second, second])
        return np.clip(values.T, 0, 1, order="C")

    def check(self, values: Cells) -> None:
        # Nothing but its range marked one score as a probability, so it may yet leave that.
        is_one_score = self.source.form == SCORE
        slack = _STRAY if is_one_score else ROUNDING
        outside = values[(values < -slack) | (values > 1 + slack)]
        if not len(outside):
            return
        found = f"{self.source.name!r} has the score {outside[0]:g}, but the policy was tuned on"
        if not is_one_score:
            raise InputError(
                f"System {found} its probabilities. Give it probabilities, or tune it again."
            )
        warn(f"system {found} scores from 0 to 1. If its scale has changed, tune again.")

    def joints(self) -> Floats:
        # Logarithms and roots need ever shorter spans towards both ends.
        small = np.outer(2.0 ** np.arange(-70, -1), 1 + np.arange(16) / 16).ravel()
        # Near 1, each span must still hold eight floats.
        large = 1 - np.round(small * 2**50) / 2**50
        bends = np.array(_PROBABILITY_BENDS)
        return np.unique(np.r_[0, small, bends, 1 - bends, large])

    def usual_weights(self) -> list[float]:
        return [] if places_of(self.classes, self.of) is None else [0.0, 1.0, 0.0]

    def parameters(self) -> Document:
        return {"of": list(self.of)}

    @classmethod
    def from_fields(cls, fields: Fields, source: Source, classes: tuple[Label, ...]) -> Self:
        return cls(source, classes, _scored_classes(fields, source))


@dataclass(frozen=True, eq=False)
class LogitEncoding(ProbabilityEncoding):
    """A score for each class, whose probabilities are in proportion to exp(sharpness × score).

    The scores' own level is a feature too, measured from `centre` in units of `spread`: scores that
    are all low often mark an event that is hard, or a confuser.
    """

    sharpness: float
    centre: float
    spread: float

    kind = "logits"
    forms = (CLASS_SCORES,)

    def features(self, values: Cells, with_extra: bool) -> Features:
        features = super().features(values, with_extra)
        if not with_extra:
            return features
        scores = np.clip(values.T, -LARGEST_SCORE, LARGEST_SCORE)
        with np.errstate(over="ignore"):
            distances = np.clip((scores - self.centre) / self.spread, -1e3, 1e3)
        extra = np.vstack([features.extra, np.arcsinh(distances) / 2])
        return Features(features.pooled, features.basic, extra)

    def probabilities(self, values: Cells) -> Floats:
        scores = np.clip(values.T, -LARGEST_SCORE, LARGEST_SCORE, order="C")
        with np.errstate(over="ignore", under="ignore"):
            odds = np.exp(self.sharpness * (scores - scores.max(axis=0)))
        return np.asarray(odds / odds.sum(axis=0))

    def check(self, values: Cells) -> None:
        """Logits may have any value."""

    def parameters(self) -> Document:
        scale = {"sharpness": self.sharpness, "centre": self.centre, "spread": self.spread}
        return super().parameters() | scale

    @classmethod
    def from_fields(cls, fields: Fields, source: Source, classes: tuple[Label, ...]) -> Self:
        for name in ("sharpness", "spread"):
            if fields.number(name) <= 0:
                raise fields.wrong(name, "above zero")
        return cls(
            source,
            classes,
            of=_scored_classes(fields, source),
            sharpness=fields.number("sharpness"),
            centre=fields.number("centre"),
            spread=fields.number("spread"),
        )


@dataclass(frozen=True, eq=False)
class CurveEncoding(Encoding):
    """One score on any scale, put through a rising curve that is straight between its `knots`.

    The curve is level beyond the end knots. The extra features are ramps, each of which rises
    from 0 to 1 between two neighbouring `bends` of the curve's height.
    """

    knots: Floats
    heights: Floats
    bends: Floats

    kind = "curve"
    forms = (SCORE,)

    def features(self, values: Cells, with_extra: bool) -> Features:
        heights = self._height_at(values)
        bends = self.bends if with_extra else self.bends[:0]
        ramps = np.clip((heights - bends[:-1, None]) / np.diff(bends)[:, None], 0, 1)
        return Features(np.empty((0, len(self.classes), len(values))), heights[None], ramps)

    def joints(self) -> Floats:
        return np.union1d(self.knots, np.interp(self.bends, self.heights, self.knots))

    def _height_at(self, scores: Floats) -> Floats:
        # `np.interp` takes slopes, which overflow between the knots of a saturated score.
        knots = self.knots
        scores = np.clip(scores, knots[0], knots[-1])
        above = np.clip(np.searchsorted(knots, scores), 1, len(knots) - 1)
        share = (scores - knots[above - 1]) / np.diff(knots)[above - 1]
        return np.asarray(self.heights[above - 1] + share * np.diff(self.heights)[above - 1])

    def parameters(self) -> Document:
        return {
            "knots": self.knots.tolist(),
            "heights": self.heights.tolist(),
            "bends": self.bends.tolist(),
        }

    @classmethod
    def from_fields(cls, fields: Fields, source: Source, classes: tuple[Label, ...]) -> Self:
        knots = _rising(fields, "knots")
        heights = fields.array("heights", knots.shape)
        return cls(source, classes, knots, heights, _rising(fields, "bends"))


@dataclass(frozen=True, eq=False)
class LabelEncoding(Encoding):
    """A hard label, as an indicator of each label that the system may give."""

    kind = "labels"
    forms = (LABELS,)

    def features(self, values: Cells, with_extra: bool) -> Features:
        labels = self.source.classes
        places = places_of(self.classes, labels)
        indicators = np.empty((0, len(values)))
        if with_extra or places is None:
            indicators = (np.arange(len(labels))[:, None] == values).astype(np.float64)
        if places is None:
            nothing_pooled = np.empty((0, len(self.classes), len(values)))
            return Features(nothing_pooled, 3 * indicators, indicators[:0])
        says_class = np.array(places)[:, None] == values
        return Features(3.0 * says_class[None], indicators[:0], indicators)

    def joints(self) -> Floats:
        # No label lies between two codes.
        return np.arange(len(self.source.classes), dtype=np.float64)

    def usual_weights(self) -> list[float]:
        return [] if places_of(self.classes, self.source.classes) is None else [1.0]

    def parameters(self) -> Document:
        return {"of": list(self.source.classes)}

    @classmethod
    def from_fields(cls, fields: Fields, source: Source, classes: tuple[Label, ...]) -> Self:
        _scored_classes(fields, source)
        return cls(source, classes)


ENCODINGS: dict[str, type[Encoding]] = {
    encoding.kind: encoding
    for encoding in (ProbabilityEncoding, LogitEncoding, CurveEncoding, LabelEncoding)
}


def places_of(classes: tuple[Label, ...], labels: tuple[Label, ...]) -> list[int] | None:
    """Return each class's index among a system's labels, or −1 where it is not among them.

    It is None if the system has labels of its own, of which fewer than two are classes.
    """
    index = {label: place for place, label in enumerate(labels)}
    places = [index.get(label, -1) for label in classes]
    return places if sum(place >= 0 for place in places) >= 2 else None


def _columns_of(probabilities: Floats) -> Floats:
    """Return the features of a system's probabilities that every class may weigh."""
    # Even the least probabilities say which other classes an event resembles.
    logs = [np.log1p(probabilities * 1e4) / 8, np.log1p(probabilities * 1e12) / 24]
    ramps = []
    if len(probabilities) == 2:
        for low, high in itertools.pairwise(_PROBABILITY_BENDS):
            ramps.append(0.5 * np.clip((probabilities - low) / (high - low), 0, 1))
    return np.vstack([np.sqrt(probabilities), *logs, *ramps])


def _scored_classes(fields: Fields, source: Source) -> tuple[Label, ...]:
    labels = fields.labels("of")
    fits = len(labels) == 2 if source.form == SCORE else labels == source.classes
    if not fits:
        raise fields.wrong("of", "the classes of its system")
    return labels


def _rising(fields: Fields, key: str) -> Floats:
    numbers = fields.array(key, (len(fields.get(key, list)),))
    is_usable = len(numbers) >= 2 and np.abs(numbers).max() <= 4 * LARGEST_SCORE
    if not is_usable or (np.diff(numbers) <= 0).any():
        raise fields.wrong(key, "two or more rising numbers")
    return numbers
