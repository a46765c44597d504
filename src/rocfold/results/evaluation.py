"""What `evaluate` returns."""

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
from rocfold.points.operating_point import OperatingPoint
from rocfold.results.systems import Baseline, SystemResult, system_row
from rocfold.storage.json_fields import Document
from rocfold.study.recipe import Recipe


@dataclass(frozen=True)
class Origin:
    """How a result came about: what its report, its files and its errors need, and users do not."""

    goal: Goal
    recipe: Recipe
    # A merit that no policy goes below, if one is known.
    bound: float | None
    # For each system, the family in which it was judged alone, and the type that reads its scores.
    families: dict[str, Family]
    family_types: dict[str, type[AnySystemFamily]]
    # Whether the user asked for the best random mixture in place of the best single policy.
    wants_mixture: bool = False
    # The best system, if it had close rivals, which its held-out figures allow for.
    close_winner: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Tabular):
    """Each system alone. `print(result)` gives the command's summary.

    `ranking` lists the systems from best to worst by `ranked_by`, `constant` is the best single
    decision for every event, and `left` says why each unused column was left.

    The held-out figures of the first-ranked system repeat the choice among the systems in each
    fold, since the best of several is partly the luckiest. Those of the others are their own.
    """

    events: int
    labels: tuple[Label, ...]
    functional: Functional
    systems: dict[str, SystemResult]
    ranking: tuple[str, ...]
    ranked_by: str
    constant: Baseline
    costliest_error: str | None
    left: dict[str, str]
    folds: int
    tested: bool
    warnings: tuple[str, ...]
    _origin: Origin = field(compare=False)

    _indexed = True

    @property
    def best(self) -> OperatingPoint:
        """The operating point to deploy."""
        return self.systems[self.ranking[0]]

    def to_dict(self) -> Document:
        """Return what `--json` prints."""
        return {
            "format": 1,
            "events": self.events,
            "labels": list(self.labels),
            "functional": self.functional.name,
            "direction": self.functional.direction,
            "systems": {name: system.to_dict() for name, system in self.systems.items()},
            "ranking": list(self.ranking),
            "ranked_by": self.ranked_by,
            "constant": self.constant.to_dict(),
            "costliest_error": self.costliest_error,
            "left": self.left,
            "warnings": list(self.warnings),
        }

    def report(self, path: PathLike) -> None:
        """Write one HTML page that explains the result, and that works offline."""
        from rocfold.report.page import save_report

        save_report(self, path)

    def plot(self, ax: PlotAxes | None = None) -> PlotAxes:
        """Draw two classes' ROC curves, or else each system's value, and return the axes."""
        from rocfold.report.figures import plot_result

        return plot_result(self, ax)

    def _rows(self) -> list[dict[str, object]]:
        return [{"system": name, **system_row(self.systems[name])} for name in self.ranking]

    def _table(self) -> Columns:
        return columns_of(self._rows())

    def _input_files(self) -> tuple[Path, ...]:
        return axes_of(self.constant.confusion).input_files

    def _repr_html_(self) -> str:
        from rocfold.report.notebook import evaluation_html

        return evaluation_html(self)

    def __repr__(self) -> str:
        from rocfold.report.summary import summary_text

        return summary_text(self)


def origin_of(result: Evaluation) -> Origin:
    """Return how the result came about, which is not part of the public interface."""
    return result._origin  # noqa: SLF001
