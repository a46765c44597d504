"""What `check` returns."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.confusion import axes_of, by_name
from rocfold.core.labels import Label
from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.functionals.public import Functional
from rocfold.monitoring.drift import Drift
from rocfold.points.diagnostics import Diagnostics
from rocfold.points.figures import BROKEN, Estimate, HeldOut, LimitResult, figures_by_name
from rocfold.results.condition_rows import condition_rows
from rocfold.results.detection.check import MarkCheck, MarkCheckWithoutTruth
from rocfold.storage.json_fields import Document, finite_or_none


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(HeldOut, Tabular):
    """A policy's value, confusion and limits on new events, beside what it was expected to give.

    A limit whose status is "not-shown" has too few events to tell. `to_frame` gives a row for each
    kind of error.

    Attributes
    ----------
    events
        The number of events that were judged.
    functional
        What the policy was tuned for, and is judged by.
    error_intervals
        The matrices (low, high) of bounds on the error rates, which hold for all the errors at
        once.
    expected_value
        The value that the tuning expected, if the policy records it.
    expected_rates
        The rates that it expected, with the truth down.
    drift
        The one verdict on whether anything has moved.
    notes
        Sentences on what the test for drift could not do.
    diagnostics
        Sensitivity, specificity, predictive values and their kin on these events, at any priors
        that the policy was tuned for.
    has_truth
        Always True.

    Examples
    --------
    >>> import rocfold as rf
    >>> model = rf.GaussianModel([0, 2])
    >>> policy = rf.evaluate(*model.draw(500, rng=0)).best.policy
    >>> rf.check(policy, *model.draw(500, rng=1)).diagnostics.held_out[1].specificity
    <0.862, 95% interval 0.8286 to 0.891>
    """

    events: int
    functional: Functional
    error_intervals: tuple[Floats, Floats]
    expected_value: float | None
    expected_rates: Floats | None
    drift: Drift
    notes: tuple[str, ...]
    diagnostics: Diagnostics = field(compare=False)
    has_truth: bool = field(default=True, init=False)

    @property
    def broken(self) -> bool:
        """Whether some limit is shown to be broken."""
        return any(limit.status == BROKEN for limit in self.limits)

    def to_dict(self) -> Document:
        """Return what `--json` prints."""
        axes = axes_of(self.confusion)
        low, high = self.error_intervals
        rates = None if self.expected_rates is None else by_name(self.expected_rates, axes)
        return {
            "format": 1,
            "events": self.events,
            "functional": self.functional.name,
            **super().to_dict(),
            "error_intervals": {"low": by_name(low, axes), "high": by_name(high, axes)},
            "expected_value": finite_or_none(self.expected_value),
            "expected_rates": rates,
            "has_truth": self.has_truth,
            "drift": self.drift.to_dict(),
            "diagnostics": self.diagnostics.to_dict(),
            "notes": list(self.notes),
        }

    def _table(self) -> Columns:
        axes = axes_of(self.confusion)
        low, high = self.error_intervals
        expected = self.expected_rates
        if expected is None:
            expected = np.full(axes.shape, np.nan)
        truths, decisions = np.nonzero(axes.wrong)
        errors = {
            "truth": [str(axes.labels[truth]) for truth in truths],
            "decision": [str(axes.decisions[decision]) for decision in decisions],
            "rate": self.confusion.rates[axes.wrong].tolist(),
            "low": low[axes.wrong].tolist(),
            "high": high[axes.wrong].tolist(),
            "expected": expected[axes.wrong].tolist(),
        }
        if self.conditions is None:
            return errors
        rows = [dict(zip(errors, cells)) for cells in zip(*errors.values())]
        return columns_of(rows + condition_rows(self.conditions, "value"))

    def _input_files(self) -> tuple[Path, ...]:
        return axes_of(self.confusion).input_files

    def _repr_html_(self) -> str:
        from rocfold.report.notebook import check_html

        return check_html(self)

    def __repr__(self) -> str:
        from rocfold.report.check import check_text

        return check_text(self)


@dataclass(frozen=True, kw_only=True, repr=False)
class CheckWithoutTruth(Tabular):
    """What a policy decided for new events whose truth is not known, and whether that has drifted.

    Attributes
    ----------
    events
        The number of events that were decided.
    drift
        The one verdict on whether anything has moved.
    decisions
        Each decision's share of the events.
    expected_decisions
        The shares that the tuning expected, if the policy records them.
    review_rate
        The share of the decisions that declare no class, if the policy has any such.
    limits
        How the limits that need no truth stand.
    limits_needing_truth
        The names of the others.
    class_mix
        An estimate of each class's share, or None.
    class_mix_note
        The assumption behind that estimate, or the reason why there is none.
    notes
        Sentences on what the test for drift could not do.
    has_truth
        Always False.
    price
        With prices, the mean per event.

    Examples
    --------
    >>> import rocfold as rf
    >>> model = rf.GaussianModel([0, 2])
    >>> policy = rf.evaluate(*model.draw(500, rng=0)).best.policy
    >>> _, scores = model.draw(500, rng=1)
    >>> rf.check(policy, scores=scores + 1).drift.detected
    True
    """

    events: int
    drift: Drift
    decisions: dict[Label, Estimate]
    expected_decisions: dict[Label, float] | None
    review_rate: Estimate | None
    limits: tuple[LimitResult, ...]
    limits_needing_truth: tuple[str, ...]
    class_mix: dict[Label, Estimate] | None
    class_mix_note: str
    notes: tuple[str, ...]
    has_truth: bool = field(default=False, init=False)
    price: float | None = None
    _axes: Axes

    @property
    def broken(self) -> bool:
        """Whether some limit is shown to be broken."""
        return any(limit.status == BROKEN for limit in self.limits)

    def to_dict(self) -> Document:
        """Return what `--json` prints."""
        expected = self.expected_decisions
        return {
            "format": 1,
            "events": self.events,
            "has_truth": self.has_truth,
            "drift": self.drift.to_dict(),
            "decisions": _estimates_by_name(self.decisions),
            "expected_decisions": None if expected is None else figures_by_name(expected),
            "review_rate": None if self.review_rate is None else self.review_rate.to_dict(),
            "limits": [limit.to_dict() for limit in self.limits],
            "limits_needing_truth": list(self.limits_needing_truth),
            "class_mix": None if self.class_mix is None else _estimates_by_name(self.class_mix),
            "class_mix_note": self.class_mix_note,
            **({} if self.price is None else {"price": self.price}),
            "notes": list(self.notes),
        }

    def _table(self) -> Columns:
        expected = self.expected_decisions or {}
        return {
            "decision": list(map(str, self.decisions)),
            "share": [share.value for share in self.decisions.values()],
            "low": [share.interval[0] for share in self.decisions.values()],
            "high": [share.interval[1] for share in self.decisions.values()],
            "expected": [expected.get(decision, np.nan) for decision in self.decisions],
        }

    def _input_files(self) -> tuple[Path, ...]:
        return self._axes.input_files

    def _repr_html_(self) -> str:
        from rocfold.report.notebook import check_html

        return check_html(self)

    def __repr__(self) -> str:
        from rocfold.report.check import text_without_truth

        return text_without_truth(self)


AnyCheck = Check | CheckWithoutTruth | MarkCheck | MarkCheckWithoutTruth


def _estimates_by_name(estimates: dict[Label, Estimate]) -> Document:
    return {str(label): estimate.to_dict() for label, estimate in estimates.items()}
