"""How a system with one score, or with two per-class scores, puts its events on a line."""

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.systems import SCORE, Source, System, are_probabilities, refuse_negative
from rocfold.families.system import SystemFamily, SystemMember
from rocfold.ordering.lines import ROUNDING, Line
from rocfold.policies.base import show_number
from rocfold.runtime.caching import cached_property
from rocfold.storage.json_fields import Document, Fields

_LOG_RATIO = "log-ratio"
_DIFFERENCE = "difference"
_METHODS = (_LOG_RATIO, _DIFFERENCE)

# The conditions of a cut that lies beyond every possible score.
ALWAYS = "always"
NEVER = "never"

CutOrCuts = TypeVar("CutOrCuts", float, Floats)


@dataclass(frozen=True)
class Contrast:
    """The way in which a system's outputs become one score for each event.

    `method` is "score" if the system has only one. Otherwise it says how the column `high` is set
    against the other one: by the logarithm of their ratio, or by their difference.

    Values and cuts are held with high meaning positive. Users see them in their own direction.
    """

    source: Source
    method: str = SCORE
    high: int = 1

    @staticmethod
    def of(system: System, axes: Axes) -> "Contrast":
        """Return the contrast that suits the system, and rises with the positive class."""
        source = system.source
        if source.form == SCORE:
            return Contrast(source)
        _, positive = axes.sides_or_order(f"A threshold on {source.name!r}")
        high = source.classes.index(positive)
        # A difference of probabilities would swallow the small one.
        method = _LOG_RATIO if are_probabilities(system.values) else _DIFFERENCE
        return Contrast(source, method, high)

    def scores(self, values: Floats) -> Floats:
        """Return each event's one score, from the system's outputs."""
        if self.method == SCORE:
            return values
        high, low = self._sides(values)
        with np.errstate(invalid="ignore", over="ignore"):
            # Equal infinities are a tie, although their difference is NaN.
            return np.where(high == low, 0.0, high - low)

    def line(self, values: Floats) -> Line:
        """Return the events on a line, where scores that differ only by rounding are one level."""
        if self.method == SCORE:
            return Line(values)
        high, low = self._sides(values)
        slack = ROUNDING * np.abs(high) + ROUNDING * np.abs(low)
        if self.method == _LOG_RATIO:
            # A logarithm's rounding error does not shrink as it nears zero.
            slack += ROUNDING
        return Line(self.scores(values), np.where(np.isfinite(slack), slack, 0.0))

    def _sides(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the high and the low column, on the scale where they are subtracted."""
        if self.method == _LOG_RATIO:
            refuse_negative(values, self.source)
            with np.errstate(divide="ignore"):
                values = np.log(values)
        return values[:, self.high], values[:, 1 - self.high]

    def shown(self, cuts: CutOrCuts) -> CutOrCuts:
        """Return cuts in the user's direction. It is its own inverse, so it turns them back too."""
        # Subtracting from zero never gives −0.0, as negating would.
        return 0.0 - cuts if self.source.lower else cuts

    def condition(self, cut: float, passes: bool = True) -> str:
        """Return, in words, that a score passes the cut, or that it fails to."""
        if cut == -math.inf:
            return ALWAYS if passes else NEVER
        if math.isnan(cut):
            return NEVER if passes else ALWAYS
        passing_sign, failing_sign = ("≤", ">") if self.source.lower else ("≥", "<")
        sign = passing_sign if passes else failing_sign
        return f"{self._formula()} {sign} {show_number(self.shown(cut))}"

    def _formula(self) -> str:
        """Return the score as it is written in a condition."""
        source = self.source
        if self.method == SCORE:
            return source.name
        names = source.class_column_names
        if not names:
            names = tuple(f"{source.name}[{label}]" for label in source.classes)
        high = names[self.high]
        low = names[1 - self.high]
        return f"log({high} / {low})" if self.method == _LOG_RATIO else f"{high} − {low}"

    def to_dict(self) -> Document:
        """Return the fields that it adds to a saved policy. One score needs none."""
        if self.method == SCORE:
            return {}
        return {"contrast": {"method": self.method, "high": self.source.classes[self.high]}}

    @staticmethod
    def from_fields(fields: Fields, source: Source) -> "Contrast":
        """Return the contrast in a saved policy that reads this system."""
        if source.form == SCORE:
            return Contrast(source)
        if len(source.classes) != 2:
            raise fields.wrong("system", "one score, or two per-class scores")
        saved = fields.part("contrast")
        method = _METHODS[saved.code("method", _METHODS)]
        return Contrast(source, method, saved.code("high", source.classes))


class LineFamily(SystemFamily[SystemMember]):
    """A family of cuts on one score."""

    cuts_one_score = True
    minimises_exactly = True

    def sorted_line(self) -> Line:
        return self.line

    @cached_property
    def contrast(self) -> Contrast:
        """How the system's outputs become the one score."""
        return Contrast.of(self.system, self.events.axes)

    @cached_property
    def line(self) -> Line:
        """The events' scores."""
        return self.contrast.line(self.outputs)
