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

    Attributes
    ----------
    value
        The functional's value on those events, which is optimistic. It leaves out any price.
    optimal
        Whether the value, as applied, reaches the bound.
    bound
        A value that no policy of the family within the limits beats, or None if none is known.
    confusion
        The policy's counts on those events.
    policy
        The rule itself, ready to apply or save.
    held_out
        What to expect on new events, or None without folds or test events.
    limits
        How each limit stands on the tuning events. A budget is the last.
    mixture
        The best random mixture under the limits, with its expected confusion, or None.
    declarations
        For a policy that may reject, how much it declares and how rightly.
    unseen_confusers
        Each confuser's acceptance when the tuning is repeated without its events, if there are
        several.
    guaranteed
        Under a guarantee, whether the limits are shown to hold on new events. Otherwise None.
    conditions
        With `by`, the figures in each condition.
    price
        With prices, the mean per event.
    diagnostics
        Sensitivity, specificity, predictive values and their kin. None unless the point is from
        `recommend`, `evaluate` or `fuse`.

    Examples
    --------
    >>> import rocfold as rf
    >>> best = rf.evaluate([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6], folds=0).best
    >>> round(best.value, 3), best.optimal, best.policy.threshold
    (0.167, True, 4.5)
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
