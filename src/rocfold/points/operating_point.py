"""The answer of every search."""

from dataclasses import dataclass, field

from rocfold.core.confusion import Confusion
from rocfold.core.labels import Label
from rocfold.points.diagnostics import Diagnostics
from rocfold.points.figures import (
    MET,
    PRICE,
    ConditionFigures,
    Declarations,
    HeldOut,
    LimitResult,
    figures_by_name,
    outcome_fields,
)
from rocfold.policies.public import Policy
from rocfold.storage.json_fields import Document, finite_or_none


@dataclass(frozen=True, repr=False)
class OperatingPoint:
    """A policy, with its confusion and value on the events that it was chosen on.

    No policy of the family that meets the limits does better than `bound`, which is None if no
    bound is known. `optimal` is true only when the value, as applied, reaches it. `mixture` is the
    best random mixture under the limits, with its expected confusion. `unseen_confusers` is each
    confuser's acceptance when the tuning is repeated without its events. Under a guarantee,
    `guaranteed` says whether the limits are shown to hold on new events.

    With `by`, `conditions` has the figures of each. With prices, `price` is the mean per event,
    which the value leaves out; a budget is the last of the `limits`.
    """

    value: float
    optimal: bool
    bound: float | None
    confusion: Confusion
    policy: Policy
    held_out: HeldOut | None = None
    limits: tuple[LimitResult, ...] = ()
    mixture: "OperatingPoint | None" = None
    declarations: Declarations | None = None
    unseen_confusers: dict[Label, float] | None = None
    guaranteed: bool | None = None
    conditions: list[ConditionFigures] | None = field(default=None, hash=False)
    price: float | None = None
    diagnostics: Diagnostics | None = field(default=None, compare=False)

    @property
    def feasible(self) -> bool:
        """Whether it meets every limit on these events. If not, it is the nearest miss."""
        return self.guaranteed is not False and all(limit.status == MET for limit in self.limits)

    def to_dict(self) -> Document:
        """Return the figures and the policy as JSON holds them."""
        document = {
            "value": finite_or_none(self.value),
            "optimal": self.optimal,
            "bound": finite_or_none(self.bound),
            "feasible": self.feasible,
            **outcome_fields(self.confusion, self.limits, self.declarations),
            "policy": self.policy.to_dict(),
            "held_out": None if self.held_out is None else self.held_out.to_dict(),
        }
        if self.limits:
            document["mixture"] = None if self.mixture is None else self.mixture.to_dict()
        if self.guaranteed is not None:
            document["guaranteed"] = self.guaranteed
        if self.unseen_confusers is not None:
            document["unseen_confusers"] = figures_by_name(self.unseen_confusers)
        if self.conditions is not None:
            document["conditions"] = [figures.to_dict() for figures in self.conditions]
        if self.price is not None:
            document["price"] = self.price
        if self.diagnostics is not None:
            document["diagnostics"] = self.diagnostics.to_dict()
        return document

    def __repr__(self) -> str:
        from rocfold.report.summary import point_text

        return point_text(self)


def has_budget(point: OperatingPoint) -> bool:
    """Return whether the last of the point's limits is a budget."""
    return point.price is not None and bool(point.limits) and point.limits[-1].name == PRICE


def is_affordable(point: OperatingPoint) -> bool:
    """Return whether the point is within any budget."""
    return not has_budget(point) or point.limits[-1].status == MET


def point_row(point: OperatingPoint) -> dict[str, object]:
    """Return the point's cells in a table of results."""
    row: dict[str, object] = {"value": point.value, "optimal": point.optimal, "bound": point.bound}
    if point.held_out is not None:
        row["held_out"] = point.held_out.value
        row["held_out_low"], row["held_out_high"] = point.held_out.interval
    if point.price is not None:
        row["price"] = (point.held_out or point).price
    if point.limits:
        row["feasible"] = point.feasible
        row |= {str(limit): limit.value for limit in (point.held_out or point).limits}
    row["policy"] = str(point.policy)
    return row
