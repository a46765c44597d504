"""How a system with one score, or with two per-class scores, puts its events on a line."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.systems import SCORE, Source, System, are_probabilities, refuse_negative
from rocfold.families.system import SystemFamily, SystemMember
from rocfold.ordering.lines import ROUNDING, Line
from rocfold.policies.base import show_number
from rocfold.runtime.caching import cached_property
from rocfold.storage.json_fields import Fields

_LOG_RATIO, _DIFFERENCE = _METHODS = ("log-ratio", "difference")


@dataclass(frozen=True)
class Contrast:
    """`method` is "score", or how the column `high` is set against the other one.

    Values and cuts are held with high meaning positive. Users see them in their own direction.
    """

    source: Source
    method: str = SCORE
    high: int = 1

    @staticmethod
    def of(system: System, axes: Axes) -> "Contrast":
        source = system.source
        if source.form == SCORE:
            return Contrast(source)
        high = source.classes.index(axes.sides_or_order(f"A threshold on {source.name!r}")[1])
        # A difference of probabilities would swallow the small one.
        return Contrast(
            source, _LOG_RATIO if are_probabilities(system.values) else _DIFFERENCE, high
        )

    def scores(self, values: Floats) -> Floats:
        if self.method == SCORE:
            return values
        high, low = self._sides(values)
        with np.errstate(invalid="ignore", over="ignore"):
            return np.where(high == low, 0.0, high - low)

    def line(self, values: Floats) -> Line:
        if self.method == SCORE:
            return Line(values)
        high, low = self._sides(values)
        slack = ROUNDING * np.abs(high) + ROUNDING * np.abs(low)
        slack += ROUNDING * (self.method == _LOG_RATIO)
        return Line(self.scores(values), np.where(np.isfinite(slack), slack, 0.0))

    def _sides(self, values: Floats) -> tuple[Floats, Floats]:
        if self.method == _LOG_RATIO:
            refuse_negative(values, self.source)
            with np.errstate(divide="ignore"):
                values = np.log(values)
        return values[:, self.high], values[:, 1 - self.high]

    def shown(self, cuts: Any) -> Any:
        """Cuts in the user's direction; and, being its own inverse, back again."""
        return 0.0 - cuts if self.source.lower else cuts

    def condition(self, cut: float, passes: bool = True) -> str:
        """In words, that a score passes the cut, or that it fails to."""
        if math.isnan(cut) or cut == -math.inf:
            return "always" if (cut == -math.inf) == passes else "never"
        sign = ("≤" if passes else ">") if self.source.lower else ("≥" if passes else "<")
        return f"{self.term} {sign} {show_number(self.shown(cut))}"

    @property
    def term(self) -> str:
        source = self.source
        if self.method == SCORE:
            return source.name
        names = source.columns or [f"{source.name}[{label}]" for label in source.classes]
        high, low = names[self.high], names[1 - self.high]
        return f"log({high} / {low})" if self.method == _LOG_RATIO else f"{high} − {low}"

    def to_dict(self) -> dict[str, Any]:
        if self.method == SCORE:
            return {}
        return {"contrast": {"method": self.method, "high": self.source.classes[self.high]}}

    @staticmethod
    def from_fields(fields: Fields, source: Source) -> "Contrast":
        if source.form == SCORE:
            return Contrast(source)
        if len(source.classes) != 2:
            raise fields.wrong("system", "one score, or two per-class scores")
        own = fields.part("contrast")
        method = _METHODS[own.code("method", _METHODS)]
        return Contrast(source, method, own.code("high", source.classes))


class LineFamily(SystemFamily[SystemMember]):
    """A family of cuts on one score."""

    cuts_one_score = True
    minimises_exactly = True

    def sorted_line(self) -> Line:
        return self.line

    @cached_property
    def contrast(self) -> Contrast:
        return Contrast.of(self.system, self.events.axes)

    @cached_property
    def line(self) -> Line:
        return self.contrast.line(self.outputs)
