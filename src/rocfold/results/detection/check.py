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
    """A policy's figures on new truthed images, which `events` counts, and whether they drifted."""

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
    """How many marks of each class a policy `kept` on new images, and whether that has drifted.

    `kept_per_image` is None if the images without any mark are not known.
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
