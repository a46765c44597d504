"""A chart of values with their intervals, one to a row. The browser draws it, at any width."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rocfold.points.figures import Estimate

MOST_CHARTED = 24
_MOST_TICKS = 5
# The share of the scale that is left free at an end.
_MARGIN = 0.04


@dataclass(frozen=True, kw_only=True)
class ChartRow:
    """One name with its held-out `estimate` and its `tuned` value, of which it may lack either."""

    name: str
    estimate: Estimate | None
    tuned: float | None = None
    remark: str = ""
    # A further figure, in words.
    aside: str = ""
    is_chosen: bool = False


@dataclass(frozen=True, kw_only=True)
class IntervalChart:
    """Rows on one scale, which is named by `measure`. `write` gives a value in words."""

    measure: str
    rows: Sequence[ChartRow]
    write: Callable[[float], str]
    # Such a scale, as of errors or costs, starts at zero.
    lower_is_better: bool
    # A value to be set against, such as that over all the conditions, and its name.
    reference: tuple[float, str] | None = None

    @property
    def title(self) -> str:
        """The words under the scale."""
        return f"{self.measure} ({'lower' if self.lower_is_better else 'higher'} is better)"

    def scale(self) -> "Scale":
        """Return the scale that holds every finite figure."""
        figures = [0.0] if self.lower_is_better else []
        if self.reference is not None:
            figures.append(self.reference[0])
        for row in self.rows:
            if row.estimate is not None:
                figures += [row.estimate.value, *row.estimate.interval]
            if row.tuned is not None:
                figures.append(row.tuned)
        finite = list(filter(math.isfinite, figures)) or [0.0]
        low, high = min(finite), max(finite)
        margin = _MARGIN * ((high - low) or abs(high) or 1)
        return Scale(low if self.lower_is_better and low == 0 else low - margin, high + margin)

    def tick_text(self, value: float) -> str:
        """Return a round value without the zeros that `write` pads it with."""
        text = self.write(value)
        number = text.removesuffix("%")
        if "." in number and "e" not in number:
            return number.rstrip("0").rstrip(".") + text[len(number) :]
        return text


@dataclass(frozen=True)
class Scale:
    """The values at the left and the right of a chart."""

    low: float
    high: float

    def place(self, value: float) -> float | None:
        """Return how far across a value lies, in percent, or None if it is undefined."""
        if math.isnan(value):
            return None
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def ticks(self) -> list[float]:
        """Return a few round values."""
        least_step = (self.high - self.low) / _MOST_TICKS
        power = 10.0 ** math.floor(math.log10(least_step))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_step)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [multiple * step for multiple in multiples]
