"""The policy that keeps a detector's marks, or the fusion of several, by a threshold per class."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.labels import Label
from rocfold.core.marks import BOX, Marks
from rocfold.core.outline import MOST_ROWS, Outline, RuleTable, remainder
from rocfold.detectors import standalone
from rocfold.detectors.fusion import DetectorFusion
from rocfold.detectors.thresholds import is_kept
from rocfold.marks.class_names import Classes
from rocfold.policies.base import LoadPolicy, Publish, SavedPolicy, show_number
from rocfold.storage.json_fields import Document, Fields, write_cut

_SHAPES = {2: "points", 3: "points-3d", BOX: "boxes"}
_MOST_CLASSES_NAMED = 8


@dataclass(frozen=True, eq=False, repr=False)
class MarkPolicy(SavedPolicy):
    """Keeps the marks that reach their class's threshold. Its `decisions` are the classes.

    `detectors` are those that it reads, each with the numbers that its files give the classes.
    Several are first fused. `place_size` is the number of values in a box or a point.
    """

    detectors: Mapping[str, Classes]
    place_size: int
    thresholds: Floats
    fusion: DetectorFusion | None = None

    kind = "detections"

    def scored(self, marks: Mapping[str, Marks]) -> Marks:
        """Return the marks that the thresholds are for, from each detector's by its name."""
        read = [marks[name] for name in self.detectors]
        return read[0] if self.fusion is None else self.fusion(read)

    def kept(self, marks: Mapping[str, Marks]) -> Marks:
        """Return the marks that it keeps."""
        scored = self.scored(marks)
        return scored.take(is_kept(scored, self.thresholds))

    def __str__(self) -> str:
        rule = self._words_before_threshold
        if len(np.unique(self.thresholds)) == 1:
            threshold = self.thresholds[0]
            return "keep no mark" if math.isnan(threshold) else f"{rule} ≥ {show_number(threshold)}"
        named = [" ".join(row) for row in self._thresholds_in_words(_MOST_CLASSES_NAMED)]
        if len(self.decisions) > len(named):
            named.append(f"and {len(self.decisions) - len(named)} more")
        return f"{rule} is at least its class's threshold: {', '.join(named)}"

    def outline(self) -> Outline:
        if len(np.unique(self.thresholds)) == 1:
            return [str(self)]
        return [
            f"{self._words_before_threshold} is at least its class's threshold:",
            RuleTable(["class", "threshold"], self._thresholds_in_words(MOST_ROWS)),
            *remainder(len(self.decisions)),
        ]

    @property
    def _words_before_threshold(self) -> str:
        *others, last = self.detectors
        if not others:
            return f"keep a mark of {last} if its score"
        return (
            f"fuse the marks of {', '.join(others)} and {last};\n"
            "then keep a fused mark if its probability"
        )

    def _thresholds_in_words(self, most: int) -> list[tuple[str, str]]:
        return [
            (str(label), "none kept" if math.isnan(threshold) else show_number(threshold))
            for label, threshold in zip(self.decisions[:most], self.thresholds)
        ]

    def attributes(self, publish: Publish) -> dict[str, object]:
        thresholds = np.where(np.isnan(self.thresholds), np.inf, self.thresholds).tolist()
        return {
            "systems": tuple(self.detectors),
            "thresholds": dict(zip(self.decisions, thresholds)),
        }

    @property
    def names_read(self) -> list[str]:
        return list(self.detectors)

    @property
    def exported_predict(self) -> Callable[..., object]:
        return standalone.predict

    def parameters(self) -> Document:
        return {
            "shape": _SHAPES[self.place_size],
            "detectors": [
                {"name": name, **classes_document(classes)}
                for name, classes in self.detectors.items()
            ],
            "thresholds": list(map(write_cut, self.thresholds.tolist())),
            "fusion": None if self.fusion is None else self.fusion.document(),
        }

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        labels = fields.labels("decisions", least=1)
        entries = list(map(Fields, fields.get("detectors", list)))
        detectors = {entry.get("name", str): load_classes(entry, labels) for entry in entries}
        thresholds = fields.cuts("thresholds")
        if len(thresholds) != len(labels):
            raise fields.wrong("thresholds", "one for each class")
        fusion = None
        if fields.optional("fusion", dict) is not None:
            fusion = DetectorFusion.load(fields.part("fusion"), len(entries), len(labels))
        is_right_number = len(entries) == 1 if fusion is None else len(entries) > 1
        if len(detectors) < len(entries) or not is_right_number:
            raise fields.wrong("detectors", "one, or for a fusion several of different names")
        place_size = list(_SHAPES)[fields.code("shape", tuple(_SHAPES.values()))]
        return cls(labels, detectors, place_size, thresholds, fusion)


def classes_document(classes: Classes) -> Document:
    """Return how some files number the classes, as JSON holds it."""
    return {"numbering": classes.numbering, "numbers": list(map(list, classes.numbers.items()))}


def load_classes(fields: Fields, labels: tuple[Label, ...]) -> Classes:
    """Return the numbers that `classes_document` wrote."""
    numbers = dict(fields.class_of("numbers", labels))
    return Classes(labels, numbers, fields.optional("numbering", str))
