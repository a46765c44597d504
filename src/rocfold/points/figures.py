"""The figures that go with an operating point: estimates, limits and declarations."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.conditions import in_words
from rocfold.core.confusion import Confusion, axes_of
from rocfold.core.labels import Label
from rocfold.core.priors import Priors
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.ratios import CORRECT_GIVEN_DECLARED, DECLARATION_RATE
from rocfold.goals.limits import Limit
from rocfold.goals.prices import Prices
from rocfold.storage.json_fields import Document, finite_or_none

MET = "met"
BROKEN = "broken"
NOT_SHOWN = "not-shown"
# The name of a budget among the limits.
PRICE = "price"
# The fields of `ClassFigures` that have intervals.
CLASS_FIGURES = ("sensitivity", "specificity", "ppv", "npv", "lr_positive", "lr_negative")


@dataclass(frozen=True, repr=False)
class Estimate:
    """A figure with its 95% interval. `float(estimate)` is its value.

    Attributes
    ----------
    value
        The figure, or NaN if it is undefined.
    interval
        The ends (low, high) of the interval, which are NaN if there is none.
    """

    value: float
    interval: tuple[float, float]

    def __repr__(self) -> str:
        return f"<{self.value:.4g}, 95% interval {self.interval[0]:.4g} to {self.interval[1]:.4g}>"

    def __float__(self) -> float:
        return self.value

    def to_dict(self) -> Document:
        """Return the figures as JSON holds them, with None for any that is undefined."""
        interval = [finite_or_none(end) for end in self.interval]
        return {"value": finite_or_none(self.value), "interval": interval}


@dataclass(frozen=True, repr=False)
class PricedEstimate(Estimate):
    """A figure with its 95% interval, and the price at which it is reached.

    Attributes
    ----------
    price
        The mean price per event.
    """

    price: float

    def __repr__(self) -> str:
        return f"<at price {self.price:.4g}: {super().__repr__()[1:]}"

    def to_dict(self) -> Document:
        return {"price": self.price, **super().to_dict()}


@dataclass(frozen=True)
class LimitResult:
    """The value that a policy has for one limit, and whether the limit is met.

    Attributes
    ----------
    name
        The name of what is limited.
    direction
        "min" if the limit is a ceiling, and "max" if it is a floor.
    limit
        The worst value allowed.
    value
        The policy's value.
    status
        "met" or "broken". On held-out events it is "not-shown" if the interval holds both.
    interval
        The value's 95% interval on held-out events, and otherwise None.
    condition
        For a limit that must hold in each condition, the worst one, whose value this is.
    """

    name: str
    direction: str
    limit: float
    value: float
    status: str
    interval: tuple[float, float] | None = None
    # For a limit that must hold in each condition: the one whose value this is, the worst.
    condition: dict[str, Label] | None = field(default=None, hash=False)

    def __str__(self) -> str:
        text = f"{self.name} {'≤' if self.direction == 'min' else '≥'} {self.limit:g}"
        return text if self.condition is None else f"{text} in each condition"

    def to_dict(self) -> Document:
        """Return the fields as JSON holds them."""
        interval = None if self.interval is None else list(map(finite_or_none, self.interval))
        document = vars(self) | {"value": finite_or_none(self.value), "interval": interval}
        if self.condition is None:
            del document["condition"]
        return document


def limit_result(
    limit: Limit, value: float, status: str, interval: tuple[float, float] | None = None
) -> LimitResult:
    """Return a limit together with a policy's value for it."""
    functional = limit.functional
    return LimitResult(functional.name, functional.direction, limit.worst, value, status, interval)


def budget_result(
    prices: Prices, price: float, interval: tuple[float, float] | None = None
) -> LimitResult:
    """Return the budget as a limit, together with a policy's mean price."""
    assert prices.budget is not None
    status = status_under(prices.most, interval or (price, price))
    return LimitResult(PRICE, "min", prices.budget, price, status, interval)


def status_under(most: float, interval: tuple[float, float]) -> str:
    """Return the status of a figure with this interval, which may be no more than `most`."""
    low, high = interval
    return BROKEN if low > most else MET if high <= most else NOT_SHOWN


def status_within(limit: Limit, value: float, interval: tuple[float, float]) -> str:
    """Return "met" or "broken" if the whole interval is on one side of the limit."""
    low_breaks, high_breaks = limit.excess(np.array(interval)) > 0
    if np.isnan(value) or low_breaks != high_breaks:
        return NOT_SHOWN
    return BROKEN if low_breaks else MET


def breaches(limits: Iterable[LimitResult]) -> str:
    """Return the limits that are broken, each with its value, or nothing if none is."""
    broken = [limit for limit in limits if limit.status == BROKEN]
    return " and ".join(f"{limit} ({limit.value:.3g})" for limit in broken)


@dataclass(frozen=True)
class Declarations:
    """What a policy that may reject does declare. The two rates leave out any confusers' events.

    Attributes
    ----------
    declaration_rate
        The share of events for which it declares a class.
    correct_given_declared
        The share of those declarations that are right.
    confuser_acceptance
        The share of each confuser's events that are declared to be some class.
    """

    declaration_rate: float
    correct_given_declared: float
    confuser_acceptance: dict[Label, float]

    def to_dict(self) -> Document:
        """Return the rates as JSON holds them."""
        return {
            "declaration_rate": finite_or_none(self.declaration_rate),
            "correct_given_declared": finite_or_none(self.correct_given_declared),
            "confuser_acceptance": figures_by_name(self.confuser_acceptance),
        }


def declarations_of(confusion: Confusion, priors: Priors | None) -> Declarations | None:
    """Return what a confusion declares, or None if every decision is a class."""
    axes = axes_of(confusion)
    if not axes.extra:
        return None

    def value_of(functional: BareFunctional) -> float:
        return float(functional.with_priors(priors).bind(axes).values(confusion.counts))

    accepted = confusion.rates[:, : len(axes.library)].sum(axis=1)
    confusers = np.flatnonzero(~axes.in_library)
    return Declarations(
        declaration_rate=value_of(DECLARATION_RATE),
        correct_given_declared=value_of(CORRECT_GIVEN_DECLARED),
        confuser_acceptance={axes.labels[code]: float(accepted[code]) for code in confusers},
    )


@dataclass(frozen=True)
class ClassFigures:
    """The diagnostic accuracy of a policy for one class, against all the rest.

    A result is positive if the policy decides this class. Each of the six figures is an `Estimate`,
    with a `value` and a 95% `interval`. It is NaN where it is undefined, as is the PPV of a class
    that is never decided. JSON has null for that, and for an infinite ratio.

    Attributes
    ----------
    prevalence
        The class's share at which `ppv` and `npv` hold: the stated one, or else the sample's.
    sensitivity
        The share of the class's events whose result is positive.
    specificity
        The share of the other events whose result is negative.
    ppv, npv
        The predictive values: the chance that a positive result is right, and that a negative is.
    lr_positive, lr_negative
        The likelihood ratios: the factors by which each result multiplies the odds of the class.
    true_positives, false_negatives, false_positives, true_negatives
        The counts in the sample, or the sums of its weights.
    """

    prevalence: float
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    lr_positive: Estimate
    lr_negative: Estimate
    true_positives: float
    false_negatives: float
    false_positives: float
    true_negatives: float

    def to_dict(self) -> Document:
        """Return the figures as JSON holds them."""
        return {
            name: figure.to_dict() if isinstance(figure, Estimate) else finite_or_none(figure)
            for name, figure in vars(self).items()
        }


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Each class's figures, and what one independent unit of each true class weighed in them."""

    by_class: dict[Label, ClassFigures]
    unit_weights: Floats


def counts_behind(
    figures: ClassFigures, axes: Axes, has_stated_priors: bool
) -> dict[str, tuple[float, float]]:
    """Return the cases, and the total that they are out of, for each figure that is their ratio."""
    hits = figures.true_positives
    passes = figures.true_negatives
    counts = {"sensitivity": (hits, hits + figures.false_negatives)}
    if not has_stated_priors or len(axes.labels) == 2:
        counts["specificity"] = (passes, passes + figures.false_positives)
    if not has_stated_priors:
        counts["ppv"] = (hits, hits + figures.false_positives)
        counts["npv"] = (passes, passes + figures.false_negatives)
    return counts


@dataclass(frozen=True, repr=False)
class ConditionFigures(Estimate):
    """How a policy did in one condition.

    The intervals of one figure hold for all the conditions at once, with 95% confidence. On the
    events that tuned the policy there are none, and their ends are NaN.

    Attributes
    ----------
    condition
        The condition's value in each column of `by`.
    events
        The number of its events.
    confusion
        The policy's counts on them.
    limits
        How each limit stands on them.
    """

    condition: dict[str, Label]
    events: int
    confusion: Confusion
    limits: tuple[LimitResult, ...]

    def __repr__(self) -> str:
        return f"<{in_words(self.condition)}: {super().__repr__()[1:]}"

    def to_dict(self) -> Document:
        return {
            "condition": self.condition,
            "events": self.events,
            **super().to_dict(),
            **outcome_fields(self.confusion, self.limits, None),
        }


@dataclass(frozen=True)
class Difference:
    """Whether the conditions are shown to differ, by one test of all the figures together.

    Attributes
    ----------
    detected
        Whether they are.
    p
        The test's p-value, or None if nothing can be tested, as with one condition.
    figures
        The names of the figures in which they differ: the functional, and any that are limited.
    worst
        For each figure, the condition that is likely to be the worst.
    """

    detected: bool
    p: float | None
    figures: tuple[str, ...]
    worst: dict[str, dict[str, Label]]

    def to_dict(self) -> Document:
        """Return the fields as JSON holds them."""
        return vars(self) | {"figures": list(self.figures)}


@dataclass(frozen=True, repr=False)
class HeldOut(Estimate):
    """How the whole choice of a policy did on events that it had not seen.

    Attributes
    ----------
    confusion
        The counts on those events. With folds, it pools the policies that they tuned.
    limits
        How each limit stands there, with its interval.
    declarations
        For a policy that may reject, how much it declares and how rightly.
    conditions
        With `by`, the figures in each condition.
    worst_condition
        The one of those whose value is likely to be the worst.
    difference
        Whether the conditions really differ.
    price
        With prices, the mean per event.
    """

    confusion: Confusion
    limits: tuple[LimitResult, ...] = ()
    declarations: Declarations | None = None
    conditions: list[ConditionFigures] | None = field(default=None, hash=False)
    worst_condition: ConditionFigures | None = field(default=None, hash=False)
    difference: Difference | None = field(default=None, hash=False)
    price: float | None = None
    # Users find its figures in the point's `diagnostics`, beside the tuned ones.
    _accuracy: Accuracy | None = field(default=None, compare=False)

    def to_dict(self) -> Document:
        document = super().to_dict()
        document |= outcome_fields(self.confusion, self.limits, self.declarations)
        if self.conditions is not None and self.difference is not None:
            worst = self.worst_condition
            document["conditions"] = [figures.to_dict() for figures in self.conditions]
            document["worst_condition"] = None if worst is None else worst.condition
            document["difference"] = self.difference.to_dict()
        if self.price is not None:
            document["price"] = self.price
        return document


def accuracy_of(held_out: HeldOut) -> Accuracy:
    """Return each class's held-out figures, which users find elsewhere."""
    accuracy = held_out._accuracy  # noqa: SLF001
    assert accuracy is not None, "marks have no true negatives"
    return accuracy


def outcome_fields(
    confusion: Confusion, limits: tuple[LimitResult, ...], declarations: Declarations | None
) -> Document:
    """Return the JSON fields that tuned and held-out figures share."""
    fields: Document = {
        "confusion": confusion.to_dict(),
        "limits": [limit.to_dict() for limit in limits],
    }
    if declarations is not None:
        fields["declarations"] = declarations.to_dict()
    return fields


def figures_by_name(figures: dict[Label, float]) -> dict[str, float | None]:
    """Return figures by class as JSON holds them."""
    return {str(label): finite_or_none(value) for label, value in figures.items()}
