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

    Whatever needs held-out events is None without them.

    Attributes
    ----------
    name
        The name of the recommended candidate.
    candidates
        The operating points by name: first the recommended one, and then the others from best to
        worst.
    rival
        The name of the best candidate that reads one system, or None if there is only one system.
        Its held-out figures, like those of the recommended one, repeat in each fold the choice that
        led to it.
    gain
        The held-out improvement on the rival, or None if there is none to compare with.
    verdict
        "better", "not-shown" or "worse", by that gain. None with one system.
    simplest
        The name of the simplest candidate that is not shown to be worse than the recommended one.
    contributions
        What the fusion of scores gains from each system.
    cost_of_labels
        What the fusion of scores gains on that of labels. None if the better of the two goes
        further beyond a limit.
    columns
        The columns that were read for each system.
    dropped
        The number of rows left out, by class. The key None is a missing truth.
    notes
        Sentences on what was not tried, and why.
    condition_gain
        With `by`, the held-out improvement of a policy by condition on the shared one.
    condition_verdict
        With `by`, the verdict that rests on that gain.
    price_curve
        With prices, the cascade's held-out value at several mean prices. If the prices add to the
        costs, `gain` counts them too.
    by_looks
        With `looks`, the held-out value with at most so many of each object's looks.

    Examples
    --------
    >>> import rocfold as rf
    >>> result = rf.recommend(*rf.GaussianModel([0, 2]).draw(200), folds=2)
    >>> list(result.candidates)
    ['scores recalibrated', 'scores']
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
        """Return the trade-offs among the errors that the recommended candidate can make.

        Parameters
        ----------
        size
            The most policies to sample, if the manifold is not exact.
        exact
            True to insist on every best trade-off, and False to sample. By default it is exact
            where that is affordable.
        rng
            The seed of the sample, or a NumPy generator.

        Returns
        -------
        Manifold
            The policies that no other beats in every error, with their rates.
        """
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
