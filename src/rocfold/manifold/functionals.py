"""ROC functionals (Oxley's Definition 9), and the functionals of families that they induce."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rocfold.core.arguments import float_or_none, one_of
from rocfold.core.errors import InputError
from rocfold.families.public import Family, bare_family
from rocfold.functionals.public import FunctionalLike, bare_functional, public_functional
from rocfold.goals.ties import ranked
from rocfold.manifold.manifold import Manifold
from rocfold.manifold.roc import RocCurve

_PARTIAL_AUC = "partial-auc"


@dataclass(frozen=True)
class RocFunctional:
    """φ, a function of a curve or manifold. On a family it is the conjugate map's φ ∘ F."""

    name: str
    direction: str
    _function: Callable[[Any], object]
    # "curve" or "manifold", or None for a curve wherever the family has one.
    _of: str | None = None

    def __call__(self, subject: Family | RocCurve | Manifold) -> float:
        """Return the value of a curve or manifold, or of the one that a family gives."""
        if isinstance(subject, Family):
            subject = subject.roc() if self._takes_curve_of(subject) else subject.manifold()
        answer = self._function(subject)
        value = float_or_none(answer)
        if value is None:
            raise InputError(f"{self.name} must return one number; got {answer!r}.")
        return value

    def _takes_curve_of(self, family: Family) -> bool:
        if self._of is None:
            return bare_family(family).events.axes.shape == (2, 2)
        return self._of == "curve"


@dataclass(frozen=True)
class _AreaUpTo:
    """The area under a curve, from 0 to this false positive rate."""

    fpr: float

    def __call__(self, curve: RocCurve) -> float:
        return curve.partial_auc(fpr=(0, self.fpr))


def _auc(curve: RocCurve) -> float:
    return curve.auc()


def _average_precision(curve: RocCurve) -> float:
    return curve.average_precision()


def _equal_error_rate(curve: RocCurve) -> float:
    return curve.equal_error_rate()


ROC_FUNCTIONALS = {
    functional.name: functional
    for functional in (
        RocFunctional("auc", "max", _auc, "curve"),
        RocFunctional("average-precision", "max", _average_precision, "curve"),
        RocFunctional("equal-error-rate", "min", _equal_error_rate, "curve"),
    )
}


def roc_functional(
    what: object, *, direction: str | None = None, of: str | None = None, name: str | None = None
) -> RocFunctional:
    """Turn a function of a ROC curve or manifold into a functional of families.

    The function gets a `RocCurve` for two classes and a `Manifold` for more, unless `of` says
    "curve" or "manifold". By name: "auc", "average-precision", "equal-error-rate", and
    "partial-auc=0.1" for the area up to that false positive rate.
    """
    if callable(what) and not isinstance(what, RocFunctional):
        if not name:
            name = str(getattr(what, "__name__", "custom")).replace("<lambda>", "custom")
        direction = one_of("`direction=`", direction, ("min", "max"))
        if of is not None:
            of = one_of("`of=`", of, ("curve", "manifold"))
        return RocFunctional(name, direction, what, of)
    if (direction, of, name) != (None, None, None):
        raise InputError(
            f"`direction=`, `of=` and `name=` apply to your own function, not {what!r}."
        )
    return what if isinstance(what, RocFunctional) else _named(what)


def _named(what: object) -> RocFunctional:
    """Return the ROC functional of this name, or raise an `InputError` that lists the names."""
    name, limit = _name_and_limit(str(what))
    fpr = float_or_none(limit)
    if name == _PARTIAL_AUC and fpr is not None and 0 < fpr <= 1:
        return RocFunctional(f"{name}={fpr:g}", "max", _AreaUpTo(fpr), "curve")
    choices = [*ROC_FUNCTIONALS, f"{_PARTIAL_AUC}=0.1"]
    return ROC_FUNCTIONALS[one_of("A ROC functional", what, choices)]


def _name_and_limit(text: str) -> tuple[str, str]:
    name, _, limit = text.strip().lower().partition("=")
    return name, limit


def is_roc_functional(what: object) -> bool:
    """Return whether `what` is a ROC functional, or text that starts with the name of one."""
    if isinstance(what, str):
        name, _ = _name_and_limit(what)
        return name in ROC_FUNCTIONALS or name == _PARTIAL_AUC
    return isinstance(what, RocFunctional)


def rank(
    families: Mapping[str, Family], functional: FunctionalLike | RocFunctional = None
) -> dict[str, float]:
    """Return each family's value, best first: its best by a functional, or its ROC functional."""
    if not isinstance(families, Mapping) or not all(
        isinstance(family, Family) for family in families.values()
    ):
        raise InputError("rank takes a dict of families by name. Make each with rf.family.")
    if is_roc_functional(functional):
        of_family = roc_functional(functional)
        values = {name: of_family(family) for name, family in families.items()}
        return ranked(values, of_family.direction)
    of_point = public_functional(bare_functional(functional))
    values = {name: family.best(of_point).value for name, family in families.items()}
    return ranked(values, of_point.direction)
