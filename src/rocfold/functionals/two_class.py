"""The ratios of two classes: the rates of a ROC curve, the predictive values and F1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.ratios import RatioMeasure, Terms


class TwoClassCells:
    """Indicator matrices of the outcomes, of each class's events and of each decision."""

    def __init__(self, axes: Axes, negative: Label, positive: Label) -> None:
        is_positive = _indicator(axes.labels, positive)[:, None]
        is_negative = _indicator(axes.labels, negative)[:, None]
        says_positive = _indicator(axes.decisions, positive)
        says_negative = _indicator(axes.decisions, negative)
        everything = np.ones(axes.shape)
        self.true_positives = is_positive * says_positive
        self.false_negatives = is_positive * says_negative
        self.false_positives = is_negative * says_positive
        self.true_negatives = is_negative * says_negative
        self.positives = is_positive * everything
        self.negatives = is_negative * everything
        self.alarms = says_positive * everything
        self.passes = says_negative * everything


def _indicator(labels: tuple[Label, ...], wanted: Label) -> Floats:
    return np.array([float(label == wanted) for label in labels])


@dataclass(frozen=True, kw_only=True, eq=False)
class TwoClassRatio(BareFunctional):
    """A ratio of two classes. It is `symmetric` if it does not matter which is positive."""

    terms: Callable[[TwoClassCells], Terms]
    symmetric: bool = False
    # What takes its place with more classes. Two of them fill in {first} and {second}.
    with_more_classes: str = "name a rate, such as {first}:{first} or {first}:{second}"

    def bind(self, axes: Axes) -> RatioMeasure:
        if len(axes.library) > 2:
            first, second, *_ = axes.library
            raise InputError(
                f"{self.name} needs two classes, but there are {len(axes.library)}: "
                f"{listing(axes.library)}. Set one against the rest with `positive=`, or "
                f"{self.with_more_classes.format(first=first, second=second)}."
            )
        sides = axes.sides_or_order(self.name) if self.symmetric else axes.sides(self.name)
        return RatioMeasure(self, axes, *self.terms(TwoClassCells(axes, *sides)))


# These are named functions, not lambdas, so that results which hold them can be pickled.
def _tpr(cells: TwoClassCells) -> Terms:
    return cells.true_positives, cells.positives


def _tnr(cells: TwoClassCells) -> Terms:
    return cells.true_negatives, cells.negatives


def _fpr(cells: TwoClassCells) -> Terms:
    return cells.false_positives, cells.negatives


def _fnr(cells: TwoClassCells) -> Terms:
    return cells.false_negatives, cells.positives


def _specificity(cells: TwoClassCells) -> Terms:
    return cells.negatives - cells.false_positives, cells.negatives


def _youden(cells: TwoClassCells) -> Terms:
    return cells.true_positives - cells.false_positives, None


def _ppv(cells: TwoClassCells) -> Terms:
    return cells.true_positives, cells.alarms


def _npv(cells: TwoClassCells) -> Terms:
    return cells.true_negatives, cells.passes


def _fdr(cells: TwoClassCells) -> Terms:
    return cells.alarms - cells.true_positives, cells.alarms


def _f1(cells: TwoClassCells) -> Terms:
    return 2 * cells.true_positives, cells.alarms + cells.positives


_USE_MACRO_F1 = "use macro-f1, which weighs the precision and the recall of every class"

TWO_CLASS_RATIOS = (
    TwoClassRatio(
        name="tpr",
        direction="max",
        terms=_tpr,
        on_rates=True,
        roc_axis="y",
        with_more_classes=(
            "write {first}:{first} for the share of one class that is found, or balanced-accuracy "
            "for the mean over the classes"
        ),
    ),
    TwoClassRatio(name="tnr", direction="max", terms=_tnr, on_rates=True),
    # The paper maximises every functional; error rates are minimised here.
    TwoClassRatio(
        name="fpr", direction="min", terms=_fpr, on_rates=True, roc_axis="x", usual_goal="tpr"
    ),
    TwoClassRatio(name="fnr", direction="min", terms=_fnr, on_rates=True),
    TwoClassRatio(name="specificity", direction="max", terms=_specificity, on_rates=True),
    TwoClassRatio(
        name="youden",
        direction="max",
        terms=_youden,
        on_rates=True,
        symmetric=True,
        with_more_classes="use balanced-accuracy",
        value_range=(-1.0, 1.0),
    ),
    # Oxley's Examples 7–9 are these three with equal priors.
    TwoClassRatio(name="ppv", direction="max", terms=_ppv, with_more_classes=_USE_MACRO_F1),
    TwoClassRatio(name="npv", direction="max", terms=_npv, with_more_classes=_USE_MACRO_F1),
    TwoClassRatio(name="fdr", direction="min", terms=_fdr, with_more_classes=_USE_MACRO_F1),
    TwoClassRatio(name="f1", direction="max", terms=_f1, with_more_classes=_USE_MACRO_F1),
)
