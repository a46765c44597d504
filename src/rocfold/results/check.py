"""What `check` returns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.confusion import axes_of, by_name
from rocfold.core.tabular import Columns, Tabular
from rocfold.functionals.public import Functional
from rocfold.points.figures import BROKEN, HeldOut
from rocfold.storage.json_fields import Document, finite_or_none


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(HeldOut, Tabular):
    """A policy's value, confusion and limits on new events, beside what it was expected to give.

    `error_intervals` are (low, high) matrices that hold for all the errors at once. A limit whose
    status is "not-shown" has too few events to tell.
    """

    events: int
    functional: Functional
    error_intervals: tuple[Floats, Floats]
    expected_value: float | None
    expected_rates: Floats | None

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
        }

    def _table(self) -> Columns:
        axes = axes_of(self.confusion)
        low, high = self.error_intervals
        expected = self.expected_rates
        if expected is None:
            expected = np.full(axes.shape, np.nan)
        truths, decisions = np.nonzero(axes.wrong)
        return {
            "truth": [str(axes.labels[truth]) for truth in truths],
            "decision": [str(axes.decisions[decision]) for decision in decisions],
            "rate": self.confusion.rates[axes.wrong].tolist(),
            "low": low[axes.wrong].tolist(),
            "high": high[axes.wrong].tolist(),
            "expected": expected[axes.wrong].tolist(),
        }

    def _input_files(self) -> tuple[Path, ...]:
        return axes_of(self.confusion).input_files

    def __repr__(self) -> str:
        from rocfold.report.check import check_text

        return check_text(self)
