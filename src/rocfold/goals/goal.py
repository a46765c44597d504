"""The goal."""

from dataclasses import dataclass, replace
from typing import Any

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.priors import Priors
from rocfold.functionals.base import Functional
from rocfold.functionals.costs import BayesCost
from rocfold.functionals.registry import as_functional
from rocfold.goals.limits import Limit


@dataclass(frozen=True)
class Goal:
    """What "best" means: a functional, any limits, and the effort to spend on a proof."""

    functional: Functional
    limits: tuple[Limit, ...] = ()
    effort: int | None = None
    # Under a guarantee, the chance allowed that this search's policy breaks a limit on new events.
    risk: float | None = None
    confidence: float | None = None
    seed: int = 0

    def shared_among(self, rivals: int) -> "Goal":
        """The best of several searches is taken, so each may run only its part of the risk."""
        return self if self.risk is None else replace(self, risk=self.risk / rivals)

    @property
    def functionals(self) -> list[Functional]:
        return [self.functional, *(limit.functional for limit in self.limits)]

    @property
    def priors(self) -> Priors | None:
        """The stated priors, if any."""
        return next((own._priors for own in self.functionals if own._priors is not None), None)

    @property
    def cost(self) -> BayesCost | None:
        """The Bayes cost that is optimised or limited, if any."""
        return next((own for own in self.functionals if isinstance(own, BayesCost)), None)

    def shares(self, axes: Axes, totals: Floats) -> Floats:
        """The priors in use: the stated ones, or else those of these class totals."""
        return BayesCost(priors=self.priors)._bind(axes).priors(totals)

    @staticmethod
    def of(
        functional: Any,
        limits: tuple[Limit, ...],
        effort: Any,
        costs: Any = None,
        priors: Any = None,
    ) -> "Goal":
        """Costs and priors, wherever they were given, hold for every functional that takes them."""
        if (
            functional is None
            and costs is None
            and [own.functional.name for own in limits] == ["fpr"]
        ):
            functional = "tpr"
        each = [as_functional(functional), *(limit.functional for limit in limits)]
        if costs is not None:
            takers = [own for own in each if isinstance(own, BayesCost)]
            if not takers:
                raise InputError(
                    f"`costs=` applies to bayes-cost, not to {each[0].name}. "
                    "Leave out one of the two."
                )
            if any(own._costs is not None for own in takers):
                raise InputError("The functional already has costs. Give `costs=` in one place.")
        costs = getattr(each[0], "_costs", None) if costs is None else costs
        if priors is not None and (
            each[0]._priors is not None or all(own._on_rates for own in each)
        ):
            each[0]._refuse_priors()
        priors = each[0]._priors if priors is None else priors
        for index, own in enumerate(each):
            if isinstance(own, BayesCost) and own._costs is None:
                own = BayesCost(costs, own._priors)
            takes_priors = priors is not None and own._priors is None and not own._on_rates
            each[index] = own._with_priors(priors) if takes_priors else own
        return Goal(
            each[0],
            tuple(Limit(own, limit.worst) for own, limit in zip(each[1:], limits)),
            _read_effort(effort),
        )


def _read_effort(effort: Any) -> int | None:
    if effort is None:
        return None
    value = None if isinstance(effort, bool) else float_or_none(effort)
    if value is None or not 0 <= value <= 1e18 or not value.is_integer():
        raise InputError(
            f"`effort=` must be a whole number, 0 or more, such as 1e9; got {effort!r}."
        )
    return int(value)
