"""What `recommend` returns."""

from dataclasses import dataclass, field

from rocfold.core.aliases import SeedLike
from rocfold.core.labels import Label
from rocfold.manifold.manifold import Manifold
from rocfold.points.figures import Estimate, PricedEstimate
from rocfold.points.operating_point import OperatingPoint, point_row
from rocfold.results.base import Result, origin_of
from rocfold.results.condition_rows import rows_under
from rocfold.storage.json_fields import Document


@dataclass(frozen=True, kw_only=True, repr=False)
class Recommendation(Result):
    """What to deploy, and the evidence for it. `print(result)` gives the command's summary.

    `candidates` are operating points by name: first the one that is recommended, whose `name` this
    is, and then the others from best to worst. `rival` names the best candidate that reads one
    system. The held-out figures of those two repeat, in each fold, the choice that led to them.

    `gain` is the held-out improvement on the rival, and the `verdict` ("better", "not-shown" or
    "worse") rests on it; all three are None with one system. `simplest` names the simplest
    candidate that is not shown to be worse than the recommended one. `contributions` is what the
    fusion of scores gains from each system, and `cost_of_labels` what it gains on the fusion of
    labels, unless the better of the two goes further beyond a limit. Whatever needs held-out events
    is None without them.

    `columns` are those read for each system, and `dropped` counts the rows left out, by class; its
    key None is a missing truth. `notes` say what was not tried, and why.

    With `by`, `condition_gain` is the held-out improvement of a policy by condition on the shared
    one, and `condition_verdict` rests on it. With prices, `price_curve` has the cascade's held-out
    value at several mean prices; if they add to the costs, `gain` counts them too. With `looks`,
    `by_looks` has the held-out value with at most so many of each object's looks.
    """

    name: str
    candidates: dict[str, OperatingPoint] = field(repr=False)
    rival: str | None
    gain: Estimate | None
    verdict: str | None
    simplest: str | None
    contributions: dict[str, Estimate] | None
    cost_of_labels: Estimate | None
    columns: dict[str, tuple[str, ...]]
    dropped: dict[Label | None, int]
    notes: tuple[str, ...]
    condition_gain: Estimate | None = None
    condition_verdict: str | None = None
    price_curve: list[PricedEstimate] | None = None
    by_looks: dict[int, Estimate] | None = None

    @property
    def best(self) -> OperatingPoint:
        """The operating point to deploy."""
        return self.candidates[self.name]

    def manifold(
        self, size: int = 2000, *, exact: bool | None = None, rng: SeedLike = 0
    ) -> Manifold:
        """Return the trade-offs among the errors that the recommended candidate can make."""
        return origin_of(self).families[self.name].manifold(size, exact=exact, rng=rng)

    def details(self) -> str:
        """Return what `--details` prints: the summary, every candidate, the policy, its errors."""
        from rocfold.report.recommendation import recommendation_text

        return recommendation_text(self, with_details=True)

    def to_dict(self) -> Document:
        contributions = None
        if self.contributions is not None:
            contributions = {name: added.to_dict() for name, added in self.contributions.items()}
        candidates = {name: point.to_dict() for name, point in self.candidates.items()}
        cost_of_labels = None if self.cost_of_labels is None else self.cost_of_labels.to_dict()
        return {
            "format": 1,
            "events": self.events,
            "labels": list(self.labels),
            "functional": self.functional.name,
            "direction": self.functional.direction,
            "best": {"name": self.name, **candidates[self.name]},
            "candidates": candidates,
            "rival": self.rival,
            "gain": None if self.gain is None else self.gain.to_dict(),
            "verdict": self.verdict,
            "simplest": self.simplest,
            "contributions": contributions,
            "cost_of_labels": cost_of_labels,
            "constant": self.constant.to_dict(),
            "costliest_error": self.costliest_error,
            "columns": {name: list(columns) for name, columns in self.columns.items()},
            "left": self.left,
            "dropped": {
                "" if label is None else str(label): count for label, count in self.dropped.items()
            },
            "notes": list(self.notes),
            "warnings": list(self.warnings),
            **self._fields_of_use(),
        }

    def _fields_of_use(self) -> Document:
        """Return the JSON fields that only conditions, prices or looks give."""
        fields: Document = {}
        if self.condition_verdict is not None:
            gain = self.condition_gain
            fields["condition_gain"] = None if gain is None else gain.to_dict()
            fields["condition_verdict"] = self.condition_verdict
        if self.price_curve is not None:
            fields["price_curve"] = [point.to_dict() for point in self.price_curve]
        if self.by_looks is not None:
            fields["by_looks"] = {str(most): each.to_dict() for most, each in self.by_looks.items()}
        return fields

    def _points(self) -> list[OperatingPoint]:
        return list(self.candidates.values())

    def _rows(self) -> list[dict[str, object]]:
        rows = [{"candidate": name, **point_row(point)} for name, point in self.candidates.items()]
        if self.gain is not None:
            rows[0]["gain"] = self.gain.value
            rows[0]["gain_low"], rows[0]["gain_high"] = self.gain.interval
        if self.verdict is not None:
            rows[0]["verdict"] = self.verdict
        return rows + rows_under(self.name, "candidate", self.best)

    def _repr_html_(self) -> str:
        from rocfold.report.notebook import recommendation_html

        return recommendation_html(self)

    def __repr__(self) -> str:
        from rocfold.report.recommendation import recommendation_text

        return recommendation_text(self, with_details=False)
