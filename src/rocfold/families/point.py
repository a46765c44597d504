"""The answer of every search."""

from dataclasses import dataclass, replace
from typing import Any

from rocfold.core.confusion import Confusion, by_name
from rocfold.core.document import finite_or_none
from rocfold.core.functionals.costs import BayesCost
from rocfold.core.objective import Objective
from rocfold.families.policy import Policy


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    interval: tuple[float, float]

    def __float__(self) -> float:
        return self.value

    def to_dict(self) -> dict[str, Any]:
        interval = [finite_or_none(end) for end in self.interval]
        return {"value": finite_or_none(self.value), "interval": interval}


@dataclass(frozen=True)
class HeldOut(Estimate):
    """How the whole choice of a policy did on events that it had not seen."""

    confusion: Confusion

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"confusion": self.confusion.to_dict(), "limits": []}


@dataclass(frozen=True)
class OperatingPoint:
    """A policy, with its confusion and value on the events that it was chosen on.

    No policy of the family does better than `bound`, which is None if no bound is known.
    `optimal` is true only when the value, as applied, reaches it.
    """

    value: float
    optimal: bool
    bound: float | None
    confusion: Confusion
    policy: Policy
    held_out: HeldOut | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "value": finite_or_none(self.value),
            "optimal": self.optimal,
            "bound": finite_or_none(self.bound),
            "confusion": self.confusion.to_dict(),
            "policy": self.policy.to_dict(),
            "held_out": None if self.held_out is None else self.held_out.to_dict(),
        }

    def _recorded(self, objective: Objective, held_out: HeldOut | None = None) -> "OperatingPoint":
        """This point, with what its policy was tuned for written into the policy."""
        measure, axes = objective.measure, objective.axes
        functional, expected = measure.functional, held_out or self
        priors = measure.priors(objective.totals).tolist()
        costs = functional._matrix(axes) if isinstance(functional, BayesCost) else None
        record = {
            "functional": functional.name,
            "direction": functional.direction,
            "labels": list(axes.labels),
            "positive": axes.positive,
            "costs": None if costs is None else by_name(costs, axes),
            "priors": dict(zip(map(str, axes.labels), priors)),
            "priors_stated": functional._priors is not None,
            "limits": [],
            "expected": {
                "held_out": held_out is not None,
                "value": finite_or_none(expected.value),
                "rates": by_name(expected.confusion.rates, axes),
            },
        }
        return replace(self, policy=replace(self.policy, tuned_for=record), held_out=held_out)
