"""What the results of `recommend`, `evaluate` and `fuse` have in common."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from rocfold.core.aliases import PathLike, PlotAxes
from rocfold.core.confusion import axes_of
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.families.public import Family
from rocfold.families.system import AnySystemFamily
from rocfold.functionals.public import Functional
from rocfold.goals.goal import Goal
from rocfold.learning.second_opinion import SecondOpinion
from rocfold.points.diagnostics import diagnostic_cells
from rocfold.points.operating_point import OperatingPoint
from rocfold.results.systems import Baseline
from rocfold.storage.json_fields import Document
from rocfold.study.recipe import Recipe


@dataclass(frozen=True)
class Origin:
    """How a result came about: what its report, its files and its errors need, and users do not."""

    goal: Goal
    recipe: Recipe
    # A merit that no policy goes below, if one is known.
    bound: float | None
    # The family in which each system or candidate was judged, and the type that reads each system.
    families: dict[str, Family]
    family_types: dict[str, type[AnySystemFamily]]
    # Whether the user asked for the best random mixture in place of the best single policy.
    wants_mixture: bool = False
    # The best system, if it had close rivals, which its held-out figures allow for.
    close_winner: str | None = None
    # Whether `recommend` is likely to do better than this answer of `evaluate` or `fuse`.
    second_opinion: SecondOpinion | None = None
    # Whether the fusion beats the best system as tuned, but perhaps only by its smooth fit.
    gains_by_smoothing: bool = False
    # The candidates to set a cascade against: each system alone, and then the fusion of them all.
    landmarks: tuple[str, ...] = ()
    # The candidate by condition that is judged, and the shared one that it is set against.
    condition_pair: tuple[str, str] | None = None
    # Whether the recommended candidate is by condition, and those clearly matter.
    conditions_matter: bool = False
    # Whether the candidates' tuned values alone settled which is recommended, as on Dask.
    goes_by_tuned_value: bool = False


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Tabular):
    """A question about truthed scores, and its answer. `print(result)` gives the summary.

    Attributes
    ----------
    events
        The number of events that were used.
    labels
        The classes.
    functional
        What was optimised, with its costs and priors.
    constant
        The best single decision for every event, which any useful policy must beat.
    costliest_error
        With costs, the error that costs the most, in words.
    left
        Why each column that is no system was left unused, by its name.
    folds
        The number of folds behind the held-out figures, or 0.
    tested
        Whether the held-out figures are from test events.
    warnings
        The messages that were raised as warnings.
    """

    events: int
    labels: tuple[Label, ...]
    functional: Functional
    constant: Baseline
    costliest_error: str | None
    left: dict[str, str]
    folds: int
    tested: bool
    warnings: tuple[str, ...]
    _origin: Origin = field(compare=False)

    _indexed = True

    @property
    @abstractmethod
    def best(self) -> OperatingPoint:
        """The operating point to deploy."""

    @abstractmethod
    def to_dict(self) -> Document:
        """Return what `--json` prints."""

    @abstractmethod
    def _rows(self) -> list[dict[str, object]]:
        """Return the rows of its table."""

    @abstractmethod
    def _points(self) -> list[OperatingPoint]:
        """Return the operating points that the first rows of its table are of."""

    def report(self, path: PathLike) -> None:
        """Write one HTML page that explains the result, and that works offline.

        Parameters
        ----------
        path
            Where to write it. A file that the result was read from is refused.
        """
        from rocfold.report.page import save_report

        save_report(self, path)

    def plot(self, ax: PlotAxes | None = None) -> PlotAxes:
        """Draw two classes' ROC curves, or else each row's value.

        Parameters
        ----------
        ax
            The Matplotlib axes to draw on. By default, those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes.
        """
        from rocfold.report.figures import plot_result

        return plot_result(self, ax)

    def _table(self) -> Columns:
        rows = self._rows()
        cells = [diagnostic_cells(point.diagnostics) for point in self._points()]
        cells += [{}] * (len(rows) - len(cells))
        # The diagnostics come last, so that the other columns have the same places with or without.
        return columns_of(rows) | columns_of(cells)

    def _input_files(self) -> tuple[Path, ...]:
        return axes_of(self.constant.confusion).input_files


def origin_of(result: Result) -> Origin:
    """Return how the result came about, which is not part of the public interface."""
    return result._origin  # noqa: SLF001
