"""What `detections` returns."""

from dataclasses import dataclass, field
from pathlib import Path

from rocfold.core.aliases import PathLike, PlotAxes
from rocfold.core.confusion import axes_of
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.detectors.goal import MarkGoal
from rocfold.points.figures import Estimate
from rocfold.points.operating_point import point_row
from rocfold.results.detection.curve import FrocCurve
from rocfold.results.detection.figures import MarkPoint
from rocfold.storage.json_fields import Document
from rocfold.study.recipe import Recipe


@dataclass(frozen=True)
class Asked:
    """The question behind a result, which its summary and its page repeat."""

    goal: MarkGoal
    recipe: Recipe
    # None for points.
    iou: float | None
    group: str | None
    unit_count: int
    ignored_targets: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Detections(Tabular):
    """Which marks to keep and the evidence for it, as `detections` returns them.

    Printing it gives the command's summary, and its table has a row for each candidate. The
    held-out figures of the recommended candidate and of the rival repeat, in each fold, the choice
    that led to them.

    Attributes
    ----------
    name : str
        The name of the recommended candidate.
    candidates : dict of MarkPoint
        Every candidate's operating point by its name, with the recommended one first.
    curves : dict of FrocCurve
        Each detector's FROC curve by its name, and under "fusion" the fusion's, from held-out
        scores.
    rival : str or None
        The name of the best candidate that reads only one detector. It is None with one detector.
    gain : Estimate or None
        The held-out improvement on the rival. It is None with one detector.
    verdict : str or None
        "better" or "worse" if the interval of the gain is clear of zero, and otherwise "not-shown".
        It is None with one detector.
    contributions : dict of Estimate, or None
        What the fusion gains from each detector, by its name.
    events : int
        The number of images.
    targets : int
        The number of targets.
    labels : tuple
        The classes.
    functional : str
        The name of the candidates' values: "f1", "found" or "cost".
    folds : int
        The number of folds behind the held-out figures.
    warnings : tuple of str
        The warnings that the call gave.
    """

    events: int
    targets: int
    labels: tuple[Label, ...]
    functional: str
    folds: int
    name: str
    candidates: dict[str, MarkPoint]
    curves: dict[str, FrocCurve] = field(compare=False)
    rival: str | None
    gain: Estimate | None
    verdict: str | None
    contributions: dict[str, Estimate] | None
    warnings: tuple[str, ...]
    _asked: Asked = field(compare=False)

    _indexed = True

    @property
    def best(self) -> MarkPoint:
        """The operating point to deploy."""
        return self.candidates[self.name]

    def report(self, path: PathLike) -> None:
        """Write one HTML page that explains the result, and that works offline.

        Parameters
        ----------
        path
            The file to write.

        Raises
        ------
        InputError
            If the file cannot be written, or is one that the result was read from.
        """
        from rocfold.report.detection.page import save_report

        save_report(self, path)

    def plot(self, ax: PlotAxes | None = None) -> PlotAxes:
        """Draw the FROC curves with their bands, and the operating point.

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from rocfold.report.detection.figures import plot_result

        return plot_result(self, ax)

    def to_dict(self) -> Document:
        """Return what `--json` prints."""
        contributions = None
        if self.contributions is not None:
            contributions = {name: added.to_dict() for name, added in self.contributions.items()}
        candidates = {name: point.to_dict() for name, point in self.candidates.items()}
        return {
            "format": 1,
            "events": self.events,
            "targets": self.targets,
            "labels": list(self.labels),
            "functional": self.functional,
            "direction": self._asked.goal.direction,
            "best": {"name": self.name, **candidates[self.name]},
            "candidates": candidates,
            "curves": {name: curve.to_dict() for name, curve in self.curves.items()},
            "rival": self.rival,
            "gain": None if self.gain is None else self.gain.to_dict(),
            "verdict": self.verdict,
            "contributions": contributions,
            "warnings": list(self.warnings),
        }

    def _table(self) -> Columns:
        return columns_of(
            [{"candidate": name, **point_row(point)} for name, point in self.candidates.items()]
        )

    def _input_files(self) -> tuple[Path, ...]:
        return axes_of(self.best.confusion).input_files

    def _repr_html_(self) -> str:
        from rocfold.report.detection.summary import summary_html

        return summary_html(self)

    def __repr__(self) -> str:
        from rocfold.report.detection.summary import summary_text

        return summary_text(self)


def asked_of(result: Detections) -> Asked:
    """Return the question behind the result, which is not part of the public interface."""
    return result._asked  # noqa: SLF001
