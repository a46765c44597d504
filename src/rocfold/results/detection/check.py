"""What `check` returns for a policy that keeps marks."""

from dataclasses import dataclass, field
from pathlib import Path

from rocfold.core.confusion import axes_of
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.detectors.goal import MarkGoal
from rocfold.monitoring.drift import Drift
from rocfold.points.figures import BROKEN, Estimate
from rocfold.results.detection.figures import MarkHeldOut
from rocfold.storage.json_fields import Document


@dataclass(frozen=True, kw_only=True, repr=False)
class MarkCheck(MarkHeldOut, Tabular):
    """How a policy for marks does on new images whose truth is known, as `check` returns it.

    Printing it gives the command's summary, and its table has a row for each class.

    Attributes
    ----------
    events : int
        The number of new images.
    functional : str
        The name of `value`: "f1", "found" or "cost".
    expected_value : float or None
        The value that was expected of the policy when it was tuned.
    drift : Drift
        Whether the new images differ from those that it was tuned on by more than chance.
    notes : tuple of str
        Remarks on what could not be checked, or deserves a look.
    has_truth : bool
        Always True, which tells it from a `MarkCheckWithoutTruth`.
    """

    events: int
    functional: str
    expected_value: float | None
    drift: Drift
    notes: tuple[str, ...]
    has_truth: bool = field(default=True, init=False)
    _goal: MarkGoal = field(compare=False)

    @property
    def broken(self) -> bool:
        """Whether the limit is shown to be broken."""
        return any(limit.status == BROKEN for limit in self.limits)

    def to_dict(self) -> Document:
        """Return what `--json` prints."""
        return {
            "format": 1,
            "events": self.events,
            "functional": self.functional,
            **super().to_dict(),
            "expected_value": self.expected_value,
            "has_truth": self.has_truth,
            "drift": self.drift.to_dict(),
            "notes": list(self.notes),
        }

    def _table(self) -> Columns:
        rows = [
            {"class": str(label), **{name: float(figure) for name, figure in vars(counts).items()}}
            for label, counts in self.by_class.items()
        ]
        return columns_of(rows)

    def _input_files(self) -> tuple[Path, ...]:
        return axes_of(self.confusion).input_files

    def _repr_html_(self) -> str:
        from rocfold.report.detection.check import check_html

        return check_html(self)

    def __repr__(self) -> str:
        from rocfold.report.detection.check import check_text

        return check_text(self)


def goal_of(check: MarkCheck) -> MarkGoal:
    """Return the goal that the policy was judged by, which is not part of the public interface."""
    return check._goal  # noqa: SLF001


@dataclass(frozen=True, kw_only=True, repr=False)
class MarkCheckWithoutTruth(Tabular):
    """What a policy for marks keeps on new images without their truth, as `check` returns it.

    Printing it gives the command's summary, and its table has a row for each class.

    Attributes
    ----------
    events : int
        The number of new images.
    kept : dict
        The number of marks that were kept, by class.
    kept_per_image : Estimate or None
        The mean number kept on an image. It is None if the images without any mark are not known.
    drift : Drift
        Whether the kept marks differ from those on the tuning images by more than chance.
    notes : tuple of str
        Remarks on what could not be checked, or deserves a look.
    has_truth : bool
        Always False, which tells it from a `MarkCheck`.
    broken : bool
        Always False, because a limit on false alarms cannot be checked without the truth.
    """

    events: int
    kept: dict[Label, int]
    kept_per_image: Estimate | None
    drift: Drift
    notes: tuple[str, ...]
    has_truth: bool = field(default=False, init=False)
    # A limit on false alarms needs the truth.
    broken: bool = field(default=False, init=False)
    _files: tuple[Path, ...]

    def to_dict(self) -> Document:
        """Return what `--json` prints."""
        rate = self.kept_per_image
        return {
            "format": 1,
            "events": self.events,
            "has_truth": self.has_truth,
            "drift": self.drift.to_dict(),
            "kept": {str(label): count for label, count in self.kept.items()},
            "kept_per_image": None if rate is None else rate.to_dict(),
            "notes": list(self.notes),
        }

    def _table(self) -> Columns:
        return {"class": list(map(str, self.kept)), "kept": list(self.kept.values())}

    def _input_files(self) -> tuple[Path, ...]:
        return self._files

    def _repr_html_(self) -> str:
        from rocfold.report.detection.check import check_html

        return check_html(self)

    def __repr__(self) -> str:
        from rocfold.report.detection.check import check_text

        return check_text(self)
