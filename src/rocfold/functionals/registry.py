"""Functionals by name."""

from collections.abc import Callable
from typing import Any

from rocfold.core.arguments import one_of
from rocfold.core.errors import InputError
from rocfold.functionals.base import Functional
from rocfold.functionals.costs import BayesCost
from rocfold.functionals.custom import CustomFunctional
from rocfold.functionals.margins import MARGIN_FUNCTIONALS
from rocfold.functionals.ratios import RATIOS

FUNCTIONALS: dict[str, Functional] = {
    entry.name: entry for entry in (BayesCost(), *RATIOS, *MARGIN_FUNCTIONALS)
}


def functional(
    what: str | Callable[..., Any],
    *,
    priors: Any = None,
    direction: str | None = None,
    name: str | None = None,
    monotone: bool = False,
) -> Functional:
    """A functional by name, or from your own function.

    A function of two arguments is called as g(fpr, tpr); a function of one, on a `Confusion`.
    It needs a `direction`, "min" or "max". Where it is undefined it returns NaN or None, or
    divides by zero. `monotone` is your promise that it never worsens as TPR rises or FPR falls,
    which lets a fusion of two scores be proven best.
    """
    if callable(what) and not isinstance(what, Functional):
        chosen: Functional = CustomFunctional(
            what,
            one_of("`direction=`", direction, ("min", "max")),
            name or getattr(what, "__name__", "custom").replace("<lambda>", "custom"),
            monotone,
        )
    elif direction is not None or name is not None or monotone:
        raise InputError(
            f"`direction=`, `name=` and `monotone=` apply to your own function, not to {what!r}."
        )
    else:
        chosen = as_functional(what)
    return chosen if priors is None else chosen._with_priors(priors)


def as_functional(what: object) -> Functional:
    if what is None:
        return FUNCTIONALS["bayes-cost"]
    if isinstance(what, Functional):
        return what
    if callable(what):
        raise InputError(
            "A function needs a direction before it can be optimised: "
            "wrap it as rf.functional(function, direction='max') or 'min'."
        )
    return FUNCTIONALS[one_of("`functional=`", what, FUNCTIONALS)]
