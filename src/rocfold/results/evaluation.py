"""What `evaluate` returns."""

from dataclasses import dataclass

from rocfold.points.operating_point import OperatingPoint
from rocfold.results.base import Result
from rocfold.results.condition_rows import rows_under
from rocfold.results.systems import SystemResult, system_row
from rocfold.storage.json_fields import Document


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Result):
    """Each system alone. `print(result)` gives the command's summary.

    The held-out figures of the first-ranked system repeat the choice among the systems in each
    fold, since the best of several is partly the luckiest. Those of the others are their own.

    Attributes
    ----------
    systems
        Each system's best operating point and summaries, by its name.
    ranking
        The systems' names from best to worst.
    ranked_by
        The name of the functional by which they are ranked.

    Examples
    --------
    >>> import rocfold as rf
    >>> result = rf.evaluate("truth", "examples/sonar.csv", positive="mine", folds=0)
    >>> round(result.systems["low"].auc, 3)
    0.802
    """

    systems: dict[str, SystemResult]
    ranking: tuple[str, ...]
    ranked_by: str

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

    def _points(self) -> list[OperatingPoint]:
        return [self.systems[name] for name in self.ranking]

    def _rows(self) -> list[dict[str, object]]:
        rows = [{"system": name, **system_row(self.systems[name])} for name in self.ranking]
        for name in self.ranking:
            rows += rows_under(name, "system", self.systems[name])
        return rows

    def _repr_html_(self) -> str:
        from rocfold.report.notebook import evaluation_html

        return evaluation_html(self)

    def __repr__(self) -> str:
        from rocfold.report.summary import summary_text

        return summary_text(self)
