"""Figures and findings in plain words."""

import math
import re

from rocfold.functionals.public import bare_functional
from rocfold.points.figures import Estimate
from rocfold.points.operating_point import OperatingPoint
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion
from rocfold.study.options import flag_of


def with_flags(message: str) -> str:
    """A message with its Python keywords written as the command's options."""
    return re.sub(r"`(\w+)=`", lambda found: flag_of(found[1]), message)


class Wording:
    """How one result's values are named and written."""

    def __init__(self, result: Evaluation) -> None:
        functional = bare_functional(result.functional)
        self.is_error_rate = functional.is_error_rate
        self.measure = "error" if self.is_error_rate else functional.name
        if functional.takes_costs and not self.is_error_rate:
            self.measure = "cost per event"
        self.unit = ", in percentage points" * self.is_error_rate
        way = "lower" if functional.direction == "min" else "higher"
        missed = "not decided rightly" if result.best.declarations else "decided wrongly"
        meaning = f", the share of events {missed}" if self.is_error_rate else ""
        priors = "" if functional.priors is None else f", at {_priors(result)}"
        self.goal = f"{functional.name}{meaning}{priors}; {way} is better"
        if result.best.limits:
            self.goal += "; with " + " and ".join(map(str, result.best.limits))

    def value(self, value: float) -> str:
        if math.isnan(value):
            return "undefined"
        if self.is_error_rate:
            return (
                f"{100 * value:.2f}%" if abs(value) >= 1e-3 or not value else f"{100 * value:.2g}%"
            )
        return f"{value:.4g}"

    def change(self, value: float) -> str:
        """A difference of error rates is in percentage points, without the sign for them."""
        return self.value(value).removesuffix("%")

    def interval(self, estimate: Estimate) -> str:
        return " to ".join(map(self.value, estimate.interval))

    def search(self, point: OperatingPoint) -> str:
        if not point.feasible:
            return "breaks limits"
        if point.optimal:
            return "proven best"
        if point.bound is None:
            return "best found"
        return f"none beats {self.value(point.bound)}"

    def verdict(self, result: Fusion) -> str:
        if result.gain is None:
            return "whether fusion helps is not shown, because there are no held-out figures."
        gain, name = result.gain, self.measure
        if math.isnan(gain.value):
            return f"whether fusion helps is not shown, because the held-out {name} is undefined."
        unit = " percentage points" * self.is_error_rate
        low, high = map(self.change, gain.interval)
        amount = f"{self.change(gain.value)}{unit} (95% interval {low} to {high})"
        if result.verdict == "better":
            return (
                f"fusion helps, improving on the best single system's held-out {name} by {amount}."
            )
        if gain.interval[0] > 0:
            return f"fusion gains {amount} in held-out {name}, but by breaking a limit."
        if not result.systems[result.ranking[0]].feasible:
            return (
                f"no single system meets the limits, and the held-out gain in {name} is {amount}."
            )
        finding = "fusion hurts" if result.verdict == "worse" else "fusion is not shown to help"
        return (
            f"{finding}, with a held-out gain in {name} of {amount}, "
            f"so keep {result.ranking[0]} alone."
        )


def _priors(result: Evaluation) -> str:
    priors = bare_functional(result.functional).priors
    if priors is None or priors.shares is None:
        return "equal priors"
    shares = priors.resolve(result.labels)
    return "priors " + ", ".join(
        f"{label} {share:g}" for label, share in zip(result.labels, shares)
    )
