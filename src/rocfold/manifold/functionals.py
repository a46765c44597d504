"""ROC functionals (Oxley's Definition 9), and the functionals of families that they induce."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rocfold.core.arguments import float_or_none, one_of
from rocfold.core.errors import InputError
from rocfold.families.public import Family, bare_family
from rocfold.functionals.public import bare_functional, public_functional
from rocfold.goals.ties import ranked


@dataclass(frozen=True)
class RocFunctional:
    """φ, a function of a curve or manifold. On a family it is the conjugate map's φ ∘ F."""

    name: str
    direction: str
    _function: Callable[[Any], Any]
    _of: str | None = None

    def __call__(self, subject: Any) -> float:
        if isinstance(subject, Family):
            two_class = bare_family(subject).events.axes.shape == (2, 2)
            of_curve = two_class if self._of is None else self._of == "curve"
            subject = subject.roc() if of_curve else subject.manifold()
        answer = self._function(subject)
        if (value := float_or_none(answer)) is None:
            raise InputError(f"{self.name} must return one number; got {answer!r}.")
        return value


ROC_FUNCTIONALS = {
    entry.name: entry
    for entry in (
        RocFunctional("auc", "max", lambda curve: curve.auc(), "curve"),
        RocFunctional("average-precision", "max", lambda curve: curve.average_precision(), "curve"),
        RocFunctional("equal-error-rate", "min", lambda curve: curve.equal_error_rate(), "curve"),
    )
}


def roc_functional(
    what: Any, *, direction: str | None = None, of: str | None = None, name: str | None = None
) -> RocFunctional:
    """Turn a function of a ROC curve or manifold into a functional of families.

    The function gets a `RocCurve` for two classes and a `Manifold` for more, unless `of` says
    "curve" or "manifold". By name: "auc", "average-precision", "equal-error-rate", and
    "partial-auc=0.1" for the area up to that false positive rate.
    """
    if callable(what) and not isinstance(what, RocFunctional):
        return RocFunctional(
            name or getattr(what, "__name__", "custom").replace("<lambda>", "custom"),
            one_of("`direction=`", direction, ("min", "max")),
            what,
            None if of is None else one_of("`of=`", of, ("curve", "manifold")),
        )
    if (direction, of, name) != (None, None, None):
        raise InputError(
            f"`direction=`, `of=` and `name=` apply to your own function, not {what!r}."
        )
    if isinstance(what, RocFunctional):
        return what
    base, _, limit = str(what).strip().lower().partition("=")
    if base == "partial-auc" and (fpr := float_or_none(limit)) is not None and 0 < fpr <= 1:
        return RocFunctional(
            f"{base}={fpr:g}", "max", lambda own: own.partial_auc(fpr=(0, fpr)), "curve"
        )
    choices = [*ROC_FUNCTIONALS, "partial-auc=0.1"]
    return ROC_FUNCTIONALS[one_of("A ROC functional", what, choices)]


def is_roc_functional(what: object) -> bool:
    name = what.strip().lower().partition("=")[0] if isinstance(what, str) else None
    return isinstance(what, RocFunctional) or name in (*ROC_FUNCTIONALS, "partial-auc")


def rank(families: Mapping[str, Family], functional: Any = None) -> dict[str, float]:
    """Each family's value, best first: its best by a functional, or its ROC functional."""
    if not isinstance(families, Mapping) or not all(
        isinstance(own, Family) for own in families.values()
    ):
        raise InputError("rank takes a dict of families by name. Make each with rf.family.")
    if is_roc_functional(functional):
        of_family = roc_functional(functional)
        values = {name: of_family(family) for name, family in families.items()}
        return ranked(values, of_family.direction)
    of_point = public_functional(bare_functional(functional))
    values = {name: family.best(of_point).value for name, family in families.items()}
    return ranked(values, of_point.direction)
