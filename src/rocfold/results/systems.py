"""One system's result, and the untuned policies that it is read against."""

from dataclasses import dataclass, field

from rocfold.core.aliases import SeedLike
from rocfold.core.confusion import Confusion
from rocfold.core.labels import Label
from rocfold.families.public import Family
from rocfold.manifold.manifold import Manifold
from rocfold.manifold.summaries import Summary
from rocfold.points.operating_point import OperatingPoint, point_row
from rocfold.storage.json_fields import Document, finite_or_none


@dataclass(frozen=True)
class Baseline:
    """A policy that needs no tuning, to show what tuning bought.

    Attributes
    ----------
    name : str
        What the policy does, in a few words.
    value : float
        Its value by the functional.
    feasible : bool
        Whether it meets the limits.
    confusion : Confusion
        Its confusion on the same events as the tuned policy's.
    """

    name: str
    value: float
    feasible: bool
    confusion: Confusion

    def to_dict(self) -> Document:
        """Return the fields as JSON holds them."""
        return {
            "name": self.name,
            "feasible": self.feasible,
            "value": finite_or_none(self.value),
            "confusion": self.confusion.to_dict(),
        }


@dataclass(frozen=True, kw_only=True, repr=False)
class SystemResult(OperatingPoint):
    """One system's best operating point, with the areas that summarise its scores.

    An area that does not suit the system's scores is None, and so is its interval.

    Attributes
    ----------
    family : str
        The kind of policy that was searched, such as "threshold".
    columns : tuple of str
        The columns that the system was read from.
    events : int
        The number of events that the system was judged on.
    dropped : dict
        The number of rows that were lost to missing values, by class. The key None counts those
        whose truth is missing.
    untuned : Baseline or None
        With a score for each class, the policy that simply takes the largest.
    least_cost : Baseline or None
        The policy that takes the system's probabilities to be true, and decides what then costs
        least. It is None without costs or probabilities, or where it is the same as `untuned`.
    auc : Summary or None
        With two classes, the area under the ROC curve.
    vus : Summary or None
        With one score for more classes, the volume that `rf.vus` gives.
    hand_till, auc_one_vs_rest, auc_mu : Summary or None
        With a score for each of more than two classes, the area that the function of the same name
        gives. `auc_mu` is None above 50 classes.
    auc_interval, vus_interval, hand_till_interval : tuple of float, or None
        The 95% confidence interval of that area.
    rank_value : float or None
        With the option `rank_by`, the value by which the system was ranked.
    """

    family: str
    columns: tuple[str, ...]
    events: int
    dropped: dict[Label | None, int]
    untuned: Baseline | None
    least_cost: Baseline | None
    auc: Summary | None = None
    vus: Summary | None = None
    hand_till: Summary | None = None
    auc_one_vs_rest: Summary | None = None
    auc_mu: Summary | None = None
    auc_interval: tuple[float, float] | None = None
    vus_interval: tuple[float, float] | None = None
    hand_till_interval: tuple[float, float] | None = None
    rank_value: float | None = None
    _family: Family = field(repr=False, compare=False)

    def manifold(
        self, size: int = 2000, *, exact: bool | None = None, rng: SeedLike = 0
    ) -> Manifold:
        """Return the manifold of this system's family.

        Parameters
        ----------
        size, exact, rng
            As in `Family.manifold`.

        Returns
        -------
        Manifold
            The error matrices of the policies that no other beats on every error.
        """
        return self._family.manifold(size, exact=exact, rng=rng)

    def to_dict(self) -> Document:
        summaries = _summaries(self)
        document = super().to_dict() | {
            "family": self.family,
            "columns": list(self.columns),
            "events": self.events,
            "dropped": {
                "" if label is None else str(label): count for label, count in self.dropped.items()
            },
            "untuned": None if self.untuned is None else self.untuned.to_dict(),
            "least_cost": None if self.least_cost is None else self.least_cost.to_dict(),
        }
        document |= {name: finite_or_none(summary) for name, summary in summaries.items()}
        for name, interval in _intervals(self).items():
            document[f"{name}_interval"] = list(map(finite_or_none, interval))
        document["chance"] = {name: summary.chance for name, summary in summaries.items()}
        if self.rank_value is not None:
            document["rank_value"] = finite_or_none(self.rank_value)
        return document


def system_row(system: SystemResult) -> dict[str, object]:
    """Return the system's cells in a table of results."""
    row = {"family": system.family, "events": system.events, **point_row(system)}
    intervals = _intervals(system)
    for name, summary in _summaries(system).items():
        row[name] = float(summary)
        if name in intervals:
            row[f"{name}_low"], row[f"{name}_high"] = intervals[name]
    return row


def _summaries(system: SystemResult) -> dict[str, Summary]:
    return {name: value for name, value in vars(system).items() if isinstance(value, Summary)}


def _intervals(system: SystemResult) -> dict[str, tuple[float, float]]:
    intervals = {
        "auc": system.auc_interval,
        "vus": system.vus_interval,
        "hand_till": system.hand_till_interval,
    }
    return {name: interval for name, interval in intervals.items() if interval is not None}
