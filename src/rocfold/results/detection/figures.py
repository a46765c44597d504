"""What users get of some kept marks: counts, shares, and the points and figures that hold them."""

from dataclasses import dataclass, field

from rocfold.core.labels import Label
from rocfold.points.figures import Estimate, HeldOut
from rocfold.points.operating_point import OperatingPoint
from rocfold.storage.json_fields import Document


@dataclass(frozen=True)
class MarkCounts:
    """What became of the targets and of the kept marks, in one class or in all.

    On the images that tuned the policy the estimates have no intervals, and their ends are NaN.

    Attributes
    ----------
    hits : int
        The number of targets that a kept mark found.
    misses : int
        The number of targets that no kept mark found.
    false_alarms : int
        The number of kept marks that found no target.
    found : Estimate
        The share of the targets that were found, which is the recall.
    precision : Estimate
        The share of the kept marks that are hits.
    false_alarm_rate : Estimate
        The false alarms per image, or per unit of area.
    """

    hits: int
    misses: int
    false_alarms: int
    found: Estimate
    precision: Estimate
    false_alarm_rate: Estimate

    def to_dict(self) -> Document:
        """Return the figures as JSON holds them."""
        return {
            name: figure.to_dict() if isinstance(figure, Estimate) else figure
            for name, figure in vars(self).items()
        }


@dataclass(frozen=True, kw_only=True, repr=False)
class MarkHeldOut(HeldOut):
    """How a policy for marks did on images that it had not seen.

    The confusion has a last row and column for the background. A condition's `events` are images.

    Attributes
    ----------
    overall : MarkCounts
        The figures of all the classes together.
    by_class : dict of MarkCounts
        The figures of each class.
    """

    overall: MarkCounts
    by_class: dict[Label, MarkCounts] = field(hash=False)

    def to_dict(self) -> Document:
        document = super().to_dict() | _counts_document(self.overall, self.by_class)
        if self.conditions is not None:
            document["conditions"] = [figures.to_dict() for figures in self.conditions]
        return document


@dataclass(frozen=True, kw_only=True, repr=False)
class MarkPoint(OperatingPoint):
    """A policy for marks, with its figures on the images that it was chosen on.

    Attributes
    ----------
    bound : float or None
        A value that no thresholds for its detector beat on those images. A fusion has none.
    held_out : MarkHeldOut or None
        How it did on images that it had not seen. It is None without folds.
    overall : MarkCounts
        The figures of all the classes together.
    by_class : dict of MarkCounts
        The figures of each class.
    """

    held_out: MarkHeldOut | None = None
    overall: MarkCounts
    by_class: dict[Label, MarkCounts] = field(hash=False)

    def to_dict(self) -> Document:
        return super().to_dict() | _counts_document(self.overall, self.by_class)


def _counts_document(overall: MarkCounts, by_class: dict[Label, MarkCounts]) -> Document:
    return {
        "overall": overall.to_dict(),
        "by_class": {str(label): counts.to_dict() for label, counts in by_class.items()},
    }
