"""Rates written as truth:decision: the share of some classes' events that get some decisions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rocfold.core.axes import REJECT, Axes
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, NameIndex
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.ratios import CORRECT_GIVEN_DECLARED, RatioMeasure
from rocfold.storage.json_fields import Document

# The ways to write every class as a rate's truth. A class that is itself so named comes first.
_EVERY_CLASS = ("any", "*")
# What users call a decision that declares no class.
WORDS_FOR_REJECTING = (REJECT, "review", "abstain")
_LIMITS = "`limits=`"


@dataclass(frozen=True, kw_only=True, eq=False)
class Rate(BareFunctional):
    """The share of the events of `truths` that get one of `decisions`, pooled by the priors."""

    truths: tuple[Label, ...]
    decisions: tuple[Label, ...]
    # Whether it is a share of all the events. That is a workload, so less is always better.
    is_of_all: bool = False

    def bind(self, axes: Axes) -> RatioMeasure:
        rows = [axes.labels.index(label) for label in self.truths]
        columns = [axes.decisions.index(label) for label in self.decisions]
        counted = np.zeros(axes.shape)
        counted[np.ix_(rows, columns)] = 1
        among = np.zeros(axes.shape)
        among[rows] = 1
        return RatioMeasure(self, axes, counted, among)

    @property
    def meaning(self) -> str:
        whose = "all" if self.is_of_all else " and ".join(map(str, self.truths))
        return f"the share of {whose} events decided {' or '.join(map(str, self.decisions))}"

    def saved_settings(self, axes: Axes) -> Document:
        labels = (*axes.labels, *axes.decisions)
        if not any(mark in str(label) for label in labels for mark in "+:"):
            return {}
        # With such labels, the name could be read back as another rate.
        truths = [every_class_word(axes)] if self.is_of_all else list(self.truths)
        return {"truths": truths, "decisions": list(self.decisions)}


@dataclass(frozen=True, kw_only=True, eq=False)
class WrittenRate(BareFunctional):
    """A rate that was named before the classes were known. `for_classes` makes it a `Rate`.

    Until then its direction goes by the names alone, which do not show what is a confuser.
    """

    # The truths and the decisions, if they were given apart and not as one name.
    sides: tuple[object, object] | None = None

    def for_classes(self, axes: Axes) -> Rate:
        if self.sides is None:
            rate = rate_named(self.name, axes, "`functional=`")
        else:
            rate = rate_between(*self.sides, axes, "`functional=`")
        return rate if self.priors is None else rate.with_priors(self.priors)

    def bind(self, axes: Axes) -> RatioMeasure:
        return self.for_classes(axes).bind(axes)


def written_rate(what: object) -> WrittenRate | None:
    """Return the rate in a name such as "a+b:c" or a pair (truths, decisions), if it is either."""
    if isinstance(what, tuple) and len(what) == 2:
        truths, decisions = ("+".join(map(str, _as_list(side))) for side in what)
        sides = (what[0], what[1])
    elif isinstance(what, str) and ":" in what:
        truths, _, decisions = what.strip().partition(":")
        sides = None
    else:
        return None
    in_decisions = NameIndex(decisions.split("+"))
    is_right = all(in_decisions.find(truth) is not None for truth in truths.split("+"))
    direction = "max" if is_right else "min"
    return WrittenRate(name=f"{truths}:{decisions}", direction=direction, sides=sides)


def rate_named(name: str, axes: Axes, option: str = _LIMITS) -> Rate:
    """Return the rate of a name such as "friend:hostile", "a+b:c" or "any:reject"."""
    truths = NameIndex(axes.labels)
    decisions = NameIndex(axes.decisions)
    # A class's own name may hold a colon, so each colon is tried.
    splits = [(name[:place], name[place + 1 :]) for place, mark in enumerate(name) if mark == ":"]
    for truth, decision in splits:
        if truths.find(truth) is not None and decisions.find(decision) is not None:
            return rate_between(truth, decision, axes, option)
    return rate_between(*splits[0], axes, option)


def rate_between(truths: object, decisions: object, axes: Axes, option: str = _LIMITS) -> Rate:
    """Return the rate between two sides, each a label, a list of labels, or labels joined by +."""
    if _means_every_class(truths, axes):
        return _rate_of_all(_decision_codes(decisions, axes, option), axes)
    rows = _truth_codes(truths, axes, option)
    columns = _decision_codes(decisions, axes, option)
    truth_labels = tuple(axes.labels[row] for row in rows)
    decision_labels = tuple(axes.decisions[column] for column in columns)
    name = f"{_joined(truth_labels)}:{_joined(decision_labels)}"
    is_right = np.isin(axes.right[rows], columns)
    if is_right.any() != is_right.all():
        raise InputError(
            f"The rate {name} is a right decision for some of its classes and an error for others, "
            "so its limit could be a floor or a ceiling. Give those classes separate limits. For "
            f"a ceiling on the share of all events, write {name_over_all(decision_labels, axes)}."
        )
    return Rate(
        name=name,
        direction="max" if is_right.all() else "min",
        on_rates=len(rows) == 1,
        truths=truth_labels,
        decisions=decision_labels,
    )


def every_class_word(axes: Axes) -> str:
    """Return the word for every class that is no class's own name."""
    classes = NameIndex(axes.labels)
    return next((word for word in _EVERY_CLASS if classes.find(word) is None), _EVERY_CLASS[0])


def name_over_all(decisions: Iterable[Label], axes: Axes) -> str:
    """Return the name of the share of all events that get one of these decisions."""
    return f"{every_class_word(axes)}:{_joined(decisions)}"


def _rate_of_all(columns: list[int], axes: Axes) -> Rate:
    decisions = tuple(axes.decisions[column] for column in columns)
    return Rate(
        name=name_over_all(decisions, axes),
        direction="min",
        # If right decisions count too, mending an error may use up more of the budget.
        monotone=not np.isin(axes.right, columns).any(),
        usual_goal=_goal_within_budget(decisions, axes),
        truths=axes.labels,
        decisions=decisions,
        is_of_all=True,
    )


def _goal_within_budget(decisions: tuple[Label, ...], axes: Axes) -> str | None:
    """Return what a budget for these decisions is usually spent on, if not the fewest errors."""
    if decisions == (axes.positive,):
        return "tpr"
    # Without costs a rejection counts as an error, so the fewest errors would spend nothing.
    if decisions == axes.extra and axes.in_library.all():
        return CORRECT_GIVEN_DECLARED.name
    return None


def _means_every_class(side: object, axes: Axes) -> bool:
    names = _as_list(side)
    if len(names) != 1 or NameIndex(axes.labels).find(names[0]) is not None:
        return False
    return str(names[0]).strip().lower() in _EVERY_CLASS


def _truth_codes(side: object, axes: Axes, option: str) -> list[int]:
    try:
        return _codes(side, axes.labels, option, "classes")
    except InputError as error:
        raise InputError(f"{error} For every class, write {every_class_word(axes)}.") from None


def _decision_codes(side: object, axes: Axes, option: str) -> list[int]:
    try:
        return _codes(side, axes.decisions, option, "decisions")
    except InputError as error:
        if axes.extra or str(side).strip().lower() not in WORDS_FOR_REJECTING:
            raise
        raise InputError(f"{error} Add `reject=` for a decision named {REJECT}.") from None


def _codes(side: object, labels: tuple[Label, ...], option: str, among: str) -> list[int]:
    index = NameIndex(labels)
    names = _as_list(side)
    if isinstance(side, str) and index.find(side) is None:
        names = list(side.split("+"))
    return sorted({index.require(name, option, among) for name in names})


def _as_list(side: object) -> list[object]:
    return list(side) if isinstance(side, tuple | list | frozenset) else [side]


def _joined(labels: Iterable[Label]) -> str:
    return "+".join(map(str, labels))
