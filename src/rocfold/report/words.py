"""Figures and findings in plain words."""

import math
import re
from collections.abc import Sequence

from rocfold.core.labels import Label
from rocfold.core.priors import Priors
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.public import bare_functional
from rocfold.inference.held_out import keeps_limits
from rocfold.points.figures import Estimate
from rocfold.points.operating_point import OperatingPoint
from rocfold.results.base import Result, origin_of
from rocfold.results.deployment import mixture_does_better
from rocfold.results.fusion import Fusion
from rocfold.study.options import flag_of

# As a share of the way from a value to the nearer end of its range. The dents that chance leaves
# in a curve often give a mixture half as much.
_NOTABLE_GAIN = 0.1


def with_flags(message: str) -> str:
    """Return a message with its Python keywords written as the command's flags."""
    return re.sub(r"`(\w+)=`", lambda keyword: flag_of(keyword[1]), message)


def few(names: Sequence[object], most: int = 12) -> str:
    """Return the names with commas between, cutting a long list short."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


class Wording:
    """How one result's values are named and written.

    `measure` is what a value is called, and `goal` says what was optimised.
    """

    def __init__(self, result: Result) -> None:
        functional = bare_functional(result.functional)
        self.is_error_rate = functional.is_error_rate
        self.measure = _measure_name(functional)
        self.goal = _goal_text(functional, result)
        self.wants_mixture = origin_of(result).wants_mixture
        self._functional = functional

    def value(self, value: float) -> str:
        """Return a value of the functional. An error rate is a percentage."""
        if math.isnan(value):
            return "undefined"
        if not self.is_error_rate:
            return f"{value:.4g}"
        is_tiny = 0 < abs(value) < 1e-3
        return f"{100 * value:.2g}%" if is_tiny else f"{100 * value:.2f}%"

    def change(self, value: float) -> str:
        """Return a difference of values. One of error rates is in points, without a % sign."""
        return self.value(value).removesuffix("%")

    def amount(self, gain: Estimate) -> str:
        """Return a difference of values with its interval."""
        low, high = map(self.change, gain.interval)
        unit = " points" if self.is_error_rate else ""
        return f"{self.change(gain.value)}{unit} ({low} to {high})"

    def interval(self, estimate: Estimate) -> str:
        """Return the two ends of an estimate's interval."""
        return " to ".join(map(self.value, estimate.interval))

    def search(self, point: OperatingPoint) -> str:
        """Return how the search for the point ended."""
        if not point.feasible:
            return "breaks limits"
        if point.optimal:
            return "proven best"
        if point.bound is None:
            return "best found"
        return f"none beats {self.value(point.bound)}"

    def shows_mixture(self, point: OperatingPoint) -> bool:
        """Return whether the point's random mixture does better by enough to be worth reading.

        Any gain is enough if the user asked for the mixture, since that is then the answer.
        """
        if self.wants_mixture:
            return mixture_does_better(point, self._functional.sign)
        # A point of sensitivity counts for more at 99%, or at 5%, than at 50%.
        room = min(abs(point.value - end) for end in self._functional.value_range)
        room = room if math.isfinite(room) else abs(point.value)
        return mixture_does_better(point, self._functional.sign, by=_NOTABLE_GAIN * room)

    def verdict(self, result: Fusion) -> str:
        """Return whether fusion helps, as a sentence without its capital letter."""
        gain = result.gain
        name = self.measure
        if gain is None:
            return "whether fusion helps is not shown, because there are no held-out figures."
        if math.isnan(gain.value):
            return f"whether fusion helps is not shown, because the held-out {name} is undefined."
        unit = " percentage points" if self.is_error_rate else ""
        low, high = map(self.change, gain.interval)
        amount = f"{self.change(gain.value)}{unit} (95% interval {low} to {high})"
        if result.verdict == "better":
            return (
                f"fusion helps, improving on the best single system's held-out {name} by {amount}."
            )
        if origin_of(result).gains_by_smoothing:
            return (
                f"the fused policy gains {amount} in held-out {name}, but the best system alone "
                "may do as well when it is fitted as smoothly; rocfold recommend compares them."
            )
        if gain.interval[0] > 0:
            return f"fusion gains {amount} in held-out {name}, but by breaking a limit."
        if not result.systems[result.ranking[0]].feasible:
            return (
                f"no single system meets the limits, and the held-out gain in {name} is {amount}."
            )
        finding = "fusion hurts" if result.verdict == "worse" else "fusion is not shown to help"
        rival = result.ranking[0]
        finding = f"{finding}, with a held-out gain on {rival} in {name} of {amount}"
        luckier = _best_held_out(result)
        if luckier == rival:
            return f"{finding}, so keep {rival} alone."
        return (
            f"{finding}, so keep one system alone: {rival} is the best as tuned, although "
            f"{luckier} did better held out, which may be luck."
        )


def _best_held_out(result: Fusion) -> str:
    """Return the system with the best held-out value within the limits; of equals, the first."""
    sign = bare_functional(result.functional).sign
    best = result.ranking[0]
    for name in result.ranking[1:]:
        system = result.systems[name]
        leader = result.systems[best].held_out
        if leader is None or system.held_out is None or not keeps_limits(system):
            continue
        if sign * system.held_out.value < sign * leader.value:
            best = name
    return best


def _measure_name(functional: BareFunctional) -> str:
    if functional.is_error_rate:
        return "error"
    return "cost per event" if functional.takes_costs else functional.name


def _goal_text(functional: BareFunctional, result: Result) -> str:
    text = functional.name
    if functional.is_error_rate:
        missed = "not decided rightly" if result.best.declarations else "decided wrongly"
        text += f", the share of events {missed}"
    if functional.meaning:
        text += f", {functional.meaning}"
    if functional.priors is not None:
        text += f", at {_priors_text(functional.priors, result.labels)}"
    text += "; lower is better" if functional.direction == "min" else "; higher is better"
    if result.best.limits:
        text += "; with " + " and ".join(map(str, result.best.limits))
    return text


def _priors_text(priors: Priors, labels: tuple[Label, ...]) -> str:
    if priors.shares is None:
        return "equal priors"
    shares = [f"{label} {share:g}" for label, share in zip(labels, priors.resolve(labels))]
    return "priors " + ", ".join(shares)
