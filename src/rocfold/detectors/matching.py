"""From marks to hits and false alarms, by COCO's rule for boxes and LUNA16's for points."""

from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.marks import BOX, Marks, Scenes, Targets
from rocfold.runtime.threads import checkpoint

# A kernel returns after about this many pairs of a mark and a target.
_PAIRS_AT_ONCE = 50_000_000
# Equal boxes may overlap by a little less than 1, through rounding.
_HIGHEST_IOU = 1 - 1e-10


@dataclass(frozen=True, eq=False)
class Matching:
    """Which mark found each target, or −1, and which marks are false alarms.

    Any other mark is not counted: it lies on an ignored target, or on a point that has a better
    mark. `turns` are the marks by class, and then by falling score.
    """

    finders: Ints
    is_false_alarm: Mask
    turns: Ints


@dataclass(frozen=True, eq=False)
class Matched:
    """Hits and false alarms, by class and then by falling score. `marks` has the mark of each.

    A mark takes no notice of weaker ones, so this one matching serves every threshold.
    """

    marks: Ints
    images: Ints
    classes: Ints
    scores: Floats
    is_hit: Mask

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, rows: Ints | Mask) -> "Matched":
        """Return these rows."""
        indices = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return Matched(*(cells.take(indices) for cells in vars(self).values()))

    def on(self, chosen: Mask) -> "Matched":
        """Return those on the `chosen` images."""
        return self.take(chosen.take(self.images))

    def of_class(self, code: int) -> "Matched":
        """Return those of one class."""
        return self.take(np.arange(*np.searchsorted(self.classes, [code, code + 1])))

    def by_score(self) -> "Matched":
        """Return them by falling score alone, with their classes mixed."""
        return self.take(np.argsort(-self.scores, kind="stable"))


def match(targets: Targets, marks: Marks, iou: float) -> Matching:
    """Return the matching of these marks to targets that are in order of their images."""
    by_score = np.argsort(-marks.scores, kind="stable")
    # On 16-bit integers, NumPy's stable sort takes linear time.
    turns = by_score[np.argsort(marks.classes[by_score].astype(np.int16), kind="stable")]
    image_count = max(marks.images.max(initial=0), targets.images.max(initial=0)) + 1
    first_targets = np.searchsorted(targets.images, np.arange(image_count + 1))
    finders = np.full(len(targets), -1)
    is_on_target = np.zeros(len(marks), dtype=np.bool_)
    # Each image's marks are matched together, which keeps its targets in the processor's cache.
    by_image = turns[np.argsort(marks.images[turns], kind="stable")]
    step = max(1, _PAIRS_AT_ONCE // max(int(np.diff(first_targets).max()), 1))
    for start in range(0, len(marks), step):
        checkpoint()
        of_marks = (by_image[start : start + step], marks.images, marks.classes, marks.places)
        of_targets = (first_targets, targets.classes, targets.places, targets.is_ignored)
        if marks.places.shape[1] == BOX:
            least = min(iou, _HIGHEST_IOU)
            kernels.marks.match_boxes(*of_marks, *of_targets, least, finders, is_on_target)
        else:
            kernels.marks.match_points(*of_marks, *of_targets, targets.radii, finders, is_on_target)
    return Matching(finders, ~is_on_target, turns)


def matched(scenes: Scenes, marks: Marks) -> Matched:
    """Return the hits and false alarms of these marks."""
    return counted(marks, match(scenes.targets, marks, scenes.iou))


def counted(marks: Marks, matching: Matching) -> Matched:
    """Return a matching's hits and false alarms. A point that finds two targets is two hits."""
    hits = np.bincount(matching.finders[matching.finders >= 0], minlength=len(marks))
    rows = np.repeat(matching.turns, (hits + matching.is_false_alarm)[matching.turns])
    return Matched(
        marks=rows,
        images=marks.images[rows],
        classes=marks.classes[rows],
        scores=marks.scores[rows],
        is_hit=~matching.is_false_alarm[rows],
    )


def confusion_counts(scenes: Scenes, marks: Marks, matching: Matching) -> Floats:
    """Return targets by true class down and by marked class across, with background last in both.

    The diagonal has the hits. Then the false alarms are matched to the missed targets whatever
    their classes, one to one, and each such pair is a confusion between two classes.
    """
    targets = scenes.targets
    background = len(scenes.labels)
    missed = targets.take((matching.finders < 0) & ~targets.is_ignored)
    alarms = marks.take(matching.is_false_alarm)
    finders = match(missed.as_one_class(), alarms.as_one_class(), scenes.iou).finders
    paired_alarms, paired_targets = np.unique(finders, return_index=True)
    paired_targets = paired_targets[paired_alarms >= 0]
    paired_alarms = paired_alarms[paired_alarms >= 0]
    decisions = np.full(len(missed), background)
    decisions[paired_targets] = alarms.classes[paired_alarms]
    found = targets.classes[matching.finders >= 0]
    counts = np.zeros((background + 1, background + 1))
    np.add.at(counts, (found, found), 1)
    np.add.at(counts, (missed.classes, decisions), 1)
    np.add.at(counts[background], (np.delete(alarms.classes, paired_alarms)), 1)
    return counts
