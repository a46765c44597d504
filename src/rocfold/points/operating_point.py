"""The answer of every search."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.confusion import Confusion, by_name
from rocfold.core.labels import Label
from rocfold.functionals.registry import FUNCTIONALS
from rocfold.goals.objective import Objective
from rocfold.policies.base import Policy
from rocfold.storage.json_fields import finite_or_none

MET, BROKEN, NOT_SHOWN = "met", "broken", "not-shown"


@dataclass(frozen=True, repr=False)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    interval: tuple[float, float]

    def __repr__(self) -> str:
        return f"<{self.value:.4g}, 95% interval {self.interval[0]:.4g} to {self.interval[1]:.4g}>"

    def __float__(self) -> float:
        return self.value

    def to_dict(self) -> dict[str, Any]:
        interval = [finite_or_none(end) for end in self.interval]
        return {"value": finite_or_none(self.value), "interval": interval}


@dataclass(frozen=True)
class LimitResult:
    """The value that a policy has for one limit, and the `status` of the limit.

    That is "met" or "broken". On held-out events it is "not-shown" if the interval holds both.
    """

    name: str
    direction: str
    limit: float
    value: float
    status: str
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        return f"{self.name} {'≤' if self.direction == 'min' else '≥'} {self.limit:g}"

    def to_dict(self) -> dict[str, Any]:
        interval = None if self.interval is None else list(map(finite_or_none, self.interval))
        return vars(self) | {"value": finite_or_none(self.value), "interval": interval}


@dataclass(frozen=True)
class Declarations:
    """What a policy that may reject does declare.

    The two rates are over library events only. `confuser_acceptance` is the share of each
    confuser's events that are declared to be some library class.
    """

    declaration_rate: float
    correct_given_declared: float
    confuser_acceptance: dict[Label, float]

    @staticmethod
    def _of(confusion: Confusion, objective: Objective) -> "Declarations | None":
        axes = confusion._axes
        if not axes.extra:
            return None
        declared, right = (
            float(
                FUNCTIONALS[name]
                ._with_priors(objective.goal.priors)
                ._bind(axes)
                .values(confusion.counts)
            )
            for name in ("declaration-rate", "correct-given-declared")
        )
        accepted = confusion.rates[:, : len(axes.library)].sum(axis=1)
        confusers = np.flatnonzero(~axes.in_library)
        return Declarations(
            declared, right, {axes.labels[c]: float(accepted[c]) for c in confusers}
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "declaration_rate": finite_or_none(self.declaration_rate),
            "correct_given_declared": finite_or_none(self.correct_given_declared),
            "confuser_acceptance": figures_by_name(self.confuser_acceptance),
        }


def figures_by_name(figures: dict[Label, float]) -> dict[str, float | None]:
    return {str(label): finite_or_none(value) for label, value in figures.items()}


def _outcome_fields(own: "HeldOut | OperatingPoint") -> dict[str, Any]:
    fields = {
        "confusion": own.confusion.to_dict(),
        "limits": [each.to_dict() for each in own.limits],
    }
    if own.declarations is None:
        return fields
    return fields | {"declarations": own.declarations.to_dict()}


@dataclass(frozen=True, repr=False)
class HeldOut(Estimate):
    """How the whole choice of a policy did on events that it had not seen."""

    confusion: Confusion
    limits: tuple[LimitResult, ...] = ()
    declarations: Declarations | None = None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | _outcome_fields(self)


@dataclass(frozen=True, repr=False)
class OperatingPoint:
    """A policy, with its confusion and value on the events that it was chosen on.

    No policy of the family that meets the limits does better than `bound`, which is None if no
    bound is known. `optimal` is true only when the value, as applied, reaches it. `mixture` is the
    best random mixture under the limits, with its expected confusion. `unseen_confusers` is each
    confuser's acceptance when the tuning is repeated without its events. Under a guarantee,
    `guaranteed` says whether the limits are shown to hold on new events.
    """

    value: float
    optimal: bool
    bound: float | None
    confusion: Confusion
    policy: Policy
    held_out: HeldOut | None = None
    limits: tuple[LimitResult, ...] = ()
    mixture: "OperatingPoint | None" = None
    declarations: Declarations | None = None
    unseen_confusers: dict[Label, float] | None = None
    guaranteed: bool | None = None

    @property
    def feasible(self) -> bool:
        """Whether it meets every limit on these events. If not, it is the nearest miss."""
        return self.guaranteed is not False and all(own.status == MET for own in self.limits)

    def to_dict(self) -> dict[str, Any]:
        document = {
            "value": finite_or_none(self.value),
            "optimal": self.optimal,
            "bound": finite_or_none(self.bound),
            "feasible": self.feasible,
            **_outcome_fields(self),
            "policy": self.policy.to_dict(),
            "held_out": None if self.held_out is None else self.held_out.to_dict(),
        }
        if self.limits:
            document["mixture"] = None if self.mixture is None else self.mixture.to_dict()
        if self.guaranteed is not None:
            document["guaranteed"] = self.guaranteed
        if self.unseen_confusers is not None:
            document["unseen_confusers"] = figures_by_name(self.unseen_confusers)
        return document

    def __repr__(self) -> str:
        from rocfold.report.summary import point_text

        return point_text(self)

    def _row(self) -> dict[str, Any]:
        row = {"value": self.value, "optimal": self.optimal, "bound": self.bound}
        if (unseen := self.held_out) is not None:
            names = "held_out", "held_out_low", "held_out_high"
            row |= dict(zip(names, (unseen.value, *unseen.interval)))
        if self.limits:
            row |= {"feasible": self.feasible}
            row |= {str(own): own.value for own in (unseen or self).limits}
        return row | {"policy": str(self.policy)}

    @staticmethod
    def _of(
        policy: Policy, counts: Floats, objective: Objective, slack: float = 0.0
    ) -> "OperatingPoint":
        """With no claim about the search. `slack` is a solver's relative tolerance."""
        limits = []
        for limit, measure in objective.limits:
            value = float(measure.values(counts))
            status = BROKEN if limit.excess(value) > 10 * slack * abs(limit.worst) else MET
            functional = limit.functional
            limits.append(
                LimitResult(functional.name, functional.direction, limit.worst, value, status)
            )
        confusion = Confusion(counts, objective.axes)
        return OperatingPoint(
            float(objective.measure.values(counts)),
            False,
            None,
            confusion,
            policy,
            limits=tuple(limits),
            declarations=Declarations._of(confusion, objective),
        )

    def _recorded(self, objective: Objective, held_out: HeldOut | None = None) -> "OperatingPoint":
        """This point, with what its policy was tuned for written into the policy."""
        goal, axes, expected = objective.goal, objective.axes, held_out or self
        costed, priors = goal.cost, goal.shares(axes, objective.totals)
        record = {
            "functional": goal.functional.name,
            "direction": goal.functional.direction,
            "labels": list(axes.labels),
            "positive": axes.positive,
            "costs": None if costed is None else by_name(costed._matrix(axes), axes),
            "priors": dict(zip(map(str, axes.labels), priors.tolist())),
            "priors_stated": goal.priors is not None,
            "limits": [
                {"name": own.name, "direction": own.direction, "limit": own.limit}
                for own in self.limits
            ],
            "guarantee": goal.confidence if self.guaranteed else None,
            "expected": {
                "held_out": held_out is not None,
                "value": finite_or_none(expected.value),
                "rates": by_name(expected.confusion.rates, axes),
            },
        }
        return replace(
            self,
            policy=replace(self.policy, tuned_for=record),
            held_out=held_out,
            mixture=None if self.mixture is None else self.mixture._recorded(objective),
        )

    def _excess(self) -> float:
        misses = [abs(own.value - own.limit) for own in self.limits if own.status == BROKEN]
        return float(np.nan_to_num(misses, nan=1.0).sum())

    def _misses(self) -> str:
        broken = [own for own in self.limits if own.status == BROKEN]
        return " and ".join(f"{own.name} {own.value:.4g} against {own.limit:g}" for own in broken)
