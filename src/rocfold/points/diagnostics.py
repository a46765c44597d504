"""A policy's figures in the terms of clinical and biometric papers."""

import enum
from dataclasses import dataclass, field
from pathlib import Path

from rocfold.core.axes import Axes
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.points.curves import CalibrationCurve, DecisionCurve, DetCurve
from rocfold.points.figures import CLASS_FIGURES, ClassFigures, counts_behind
from rocfold.storage.json_fields import Document, finite_or_none

SINGLE_FIGURES = (
    "risk_threshold",
    "net_benefit",
    "detection_cost",
    "min_detection_cost",
    "equal_error_rate",
    "cllr",
    "min_cllr",
)
# A result's own table has columns for so many classes at most.
_MOST_CLASSES_IN_A_ROW = 10


class Basis(enum.Enum):
    """The events that a figure rests on. The value names them in a table."""

    TUNING = "tuned"
    FOLDS = "held out"
    TEST = "test"


@dataclass(frozen=True, kw_only=True)
class Footing:
    """What the figures rest on: what their notes need, and users do not."""

    axes: Axes
    # The events behind the figures of the policy's decisions, and of its scores if it has any.
    decisions: Basis
    scores: Basis | None = None
    has_stated_priors: bool
    # Whether the events have neither weights nor groups.
    is_plain: bool
    # The costs of a miss and of a false alarm, or None if the two error rates count equally.
    costs: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Diagnostics(Tabular):
    """Sensitivity, specificity, predictive values, net benefit, detection cost and their kin.

    It is the `diagnostics` of an operating point from `recommend`, `evaluate` or `fuse`, and of a
    `check`. Print it for the tables, or take them with `to_frame` or `to_csv`. The figures hold at
    the `prevalence` or `priors` of the call, or else at the sample's own. One that does not apply
    is None. Those from `risk_threshold` to `min_cllr` need two classes.

    Attributes
    ----------
    tuned
        This very policy's figures on the events that tuned it, which are optimistic. They are by
        class, each against the rest. Of two classes only the positive one is there, unless none is
        named or the policy may reject. None for a `check`.
    held_out
        The same on new events: those of the folds, or the test events. None without either.
    risk_threshold
        The risk at which both decisions cost the same, by the goal's costs. Without costs it is ½,
        or the prevalence if the goal is one of the rates alone, such as Youden's index.
    net_benefit
        The net benefit of the policy's decisions at that threshold, held out where possible.
    detection_cost
        The expected cost of those decisions, divided by that of the better constant decision.
    min_detection_cost
        The least such cost of any threshold on the policy's score, chosen with hindsight.
    equal_error_rate
        The rate at which that score's false positive and false negative rates are equal.
    cllr
        The cost, in bits, of the likelihood ratios that the policy's held-out probabilities imply.
    min_cllr
        The Cllr of the score after the best monotone recalibration, chosen with hindsight.
    decision_curve
        That of the held-out probabilities, or of the decisions if the policy has no probabilities.
    calibration
        That of the held-out probabilities, for any number of classes.
    det
        The score's DET curve, thinned for drawing and without its thresholds.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = [0, 0, 0, 1, 0, 1, 1, 1, 0, 1]
    >>> result = rf.evaluate(truth, range(10), "youden", prevalence=0.05, folds=0)
    >>> figures = result.best.diagnostics.tuned[1]
    >>> round(figures.specificity.value, 2), round(figures.ppv.value, 3)
    (0.8, 0.174)
    """

    tuned: dict[Label, ClassFigures] | None
    held_out: dict[Label, ClassFigures] | None
    risk_threshold: float | None = None
    net_benefit: float | None = None
    detection_cost: float | None = None
    min_detection_cost: float | None = None
    equal_error_rate: float | None = None
    cllr: float | None = None
    min_cllr: float | None = None
    decision_curve: DecisionCurve | None = None
    calibration: CalibrationCurve | None = None
    det: DetCurve | None = None
    _footing: Footing = field(repr=False)

    def to_dict(self) -> Document:
        """Return the figures, without the curves, as JSON holds them."""
        return {
            "tuned": _document(self.tuned),
            "held_out": _document(self.held_out),
            **{name: finite_or_none(getattr(self, name)) for name in SINGLE_FIGURES},
        }

    def _table(self) -> Columns:
        footing = self._footing
        rows: list[dict[str, object]] = []
        for basis, by_class in by_basis(self).items():
            for label, figures in by_class.items():
                place = {"class": str(label), "events": basis.value}
                counts = counts_behind(figures, footing.axes, footing.has_stated_priors)
                rows.append({"figure": "prevalence", **place, "value": figures.prevalence})
                for name in CLASS_FIGURES:
                    estimate = getattr(figures, name)
                    row: dict[str, object] = {"figure": name, **place, "value": estimate.value}
                    row["low"], row["high"] = estimate.interval
                    row["count"], row["out_of"] = counts.get(name, (None, None))
                    rows.append(row)
        for name, value in _single_figures(self).items():
            is_of_decisions = name in ("risk_threshold", "net_benefit", "detection_cost")
            behind = footing.decisions if is_of_decisions else footing.scores
            assert behind is not None
            rows.append({"figure": name, "events": behind.value, "value": value})
        return columns_of(rows)

    def _input_files(self) -> tuple[Path, ...]:
        return self._footing.axes.input_files

    def _repr_html_(self) -> str:
        from rocfold.report.notebook import diagnostics_html

        return diagnostics_html(self)

    def __repr__(self) -> str:
        from rocfold.report.summary import diagnostics_text

        return diagnostics_text(self)


def footing_of(diagnostics: Diagnostics) -> Footing:
    """Return what the figures rest on, which is not part of the public interface."""
    return diagnostics._footing  # noqa: SLF001


def by_basis(diagnostics: Diagnostics) -> dict[Basis, dict[Label, ClassFigures]]:
    """Return the classes' figures by the events that they rest on. Those to expect come last."""
    tables = {}
    if diagnostics.tuned is not None:
        tables[Basis.TUNING] = diagnostics.tuned
    if diagnostics.held_out is not None:
        tables[footing_of(diagnostics).decisions] = diagnostics.held_out
    return tables


def diagnostic_cells(diagnostics: Diagnostics | None) -> dict[str, object]:
    """Return the figures as cells of one row in a result's table."""
    if diagnostics is None:
        return {}
    cells: dict[str, object] = {}
    for prefix, by_class in (("", diagnostics.tuned), ("held_out_", diagnostics.held_out)):
        if by_class is None or len(by_class) > _MOST_CLASSES_IN_A_ROW:
            continue
        for label, figures in by_class.items():
            suffix = f" of {label}" if len(by_class) > 1 else ""
            for name in CLASS_FIGURES:
                estimate = getattr(figures, name)
                low, high = estimate.interval
                cells[f"{prefix}{name}{suffix}"] = estimate.value
                cells[f"{prefix}{name}_low{suffix}"] = low
                cells[f"{prefix}{name}_high{suffix}"] = high
    return cells | _single_figures(diagnostics)


def _single_figures(diagnostics: Diagnostics) -> dict[str, float]:
    values = {name: getattr(diagnostics, name) for name in SINGLE_FIGURES}
    return {name: value for name, value in values.items() if value is not None}


def _document(by_class: dict[Label, ClassFigures] | None) -> Document | None:
    if by_class is None:
        return None
    return {str(label): figures.to_dict() for label, figures in by_class.items()}
