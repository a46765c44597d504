"""Rates written as truth:decision: the share of some classes' events that get some decisions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.labels import Label, NameIndex
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.ratios import RatioMeasure
from rocfold.storage.json_fields import Document


@dataclass(frozen=True, kw_only=True, eq=False)
class Rate(BareFunctional):
    """The share of the events of `truths` that get one of `decisions`, pooled by the priors."""

    truths: tuple[Label, ...]
    decisions: tuple[Label, ...]

    def bind(self, axes: Axes) -> RatioMeasure:
        rows = [axes.labels.index(label) for label in self.truths]
        columns = [axes.decisions.index(label) for label in self.decisions]
        counted = np.zeros(axes.shape)
        counted[np.ix_(rows, columns)] = 1
        among = np.zeros(axes.shape)
        among[rows] = 1
        return RatioMeasure(self, axes, counted, among)

    def saved_settings(self, axes: Axes) -> Document:
        labels = (*axes.labels, *axes.decisions)
        if not any(mark in str(label) for label in labels for mark in "+:"):
            return {}
        # With such labels, the name could be read back as another rate.
        return {"truths": list(self.truths), "decisions": list(self.decisions)}


def rate_named(name: str, axes: Axes) -> Rate:
    """Return the rate of a name such as "friend:hostile" or "a+b:c"."""
    truths = NameIndex(axes.labels)
    decisions = NameIndex(axes.decisions)
    # A class's own name may hold a colon, so each colon is tried.
    splits = [(name[:place], name[place + 1 :]) for place, mark in enumerate(name) if mark == ":"]
    for truth, decision in splits:
        if truths.find(truth) is not None and decisions.find(decision) is not None:
            return rate_between(truth, decision, axes)
    return rate_between(*splits[0], axes)


def rate_between(truths: object, decisions: object, axes: Axes) -> Rate:
    """Return the rate between two sides, each a label, a list of labels, or labels joined by +."""
    rows = _codes(truths, axes.labels, "classes")
    columns = _codes(decisions, axes.decisions, "decisions")
    truth_labels = tuple(axes.labels[row] for row in rows)
    decision_labels = tuple(axes.decisions[column] for column in columns)
    name = f"{'+'.join(map(str, truth_labels))}:{'+'.join(map(str, decision_labels))}"
    is_right = np.isin(axes.right[rows], columns)
    if is_right.any() != is_right.all():
        raise InputError(
            f"The rate {name} is a right decision for some of its classes and an error for others, "
            "so its limit could be a floor or a ceiling. Give those classes separate limits."
        )
    return Rate(
        name=name,
        direction="max" if is_right.all() else "min",
        on_rates=len(rows) == 1,
        truths=truth_labels,
        decisions=decision_labels,
    )


def _codes(side: object, labels: tuple[Label, ...], among: str) -> list[int]:
    index = NameIndex(labels)
    names: Iterable[object] = [side]
    if isinstance(side, tuple | list | frozenset):
        names = side
    elif isinstance(side, str) and index.find(side) is None:
        names = side.split("+")
    return sorted({index.require(name, "`limits=`", among) for name in names})
