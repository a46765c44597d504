"""ROC functionals (Oxley's Definition 9), and the functionals of families that they induce."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from rocfold.core.arguments import float_or_none, one_of
from rocfold.core.confusion import axes_of
from rocfold.core.errors import InputError
from rocfold.families.public import Family, bare_family
from rocfold.functionals.public import FunctionalLike, bare_functional, public_functional
from rocfold.goals.ties import ranked
from rocfold.manifold.manifold import Manifold
from rocfold.manifold.roc import RocCurve

_PARTIAL_AUC = "partial-auc"


@dataclass(frozen=True)
class RocFunctional:
    """A number that judges a whole ROC curve or manifold, as the AUC does.

    Make one with `roc_functional`. In Oxley's terms it is φ, and on a family it is the conjugate
    map φ ∘ F.

    Attributes
    ----------
    name : str
        What results call it.
    direction : str
        "max" if higher values are better, or "min" if lower ones are.
    """

    name: str
    direction: str
    _function: Callable[[Any], object]
    # "curve" or "manifold", or None for a curve wherever the family has one.
    _of: str | None = None

    def __call__(self, subject: Family | RocCurve | Manifold) -> float:
        """Return the value of a curve, a manifold or a family.

        Parameters
        ----------
        subject
            A `RocCurve`, a `Manifold`, or a `Family`, whose curve or manifold is taken.

        Returns
        -------
        float
            The value.

        Raises
        ------
        InputError
            If your function does not return one number.
        """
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
    """Return a way to rank systems by their whole ROC curves or manifolds.

    It serves in `rank`, in `Family.bootstrap`, and as the option `rank_by` of `evaluate`.

    Parameters
    ----------
    what
        Your own function of a curve or manifold, which returns one number. Or it is one of the
        names "auc", "average-precision", "equal-error-rate", and "partial-auc=0.1" for the area up
        to that false positive rate.
    direction
        For your own function, which needs it: "max" if higher is better, or "min" if lower is.
    of
        Whether your function takes a "curve" or a "manifold". By default it gets a `RocCurve` for
        two classes and a `Manifold` for more.
    name
        What results call your function. The default is its own name.

    Returns
    -------
    RocFunctional
        An object to call on a family, a curve or a manifold.

    Raises
    ------
    InputError
        If the name is unknown or comes with keywords, or your function comes without a `direction`.

    Examples
    --------
    >>> import rocfold as rf
    >>> tpr_without_false_alarms = rf.roc_functional(lambda curve: curve(0), direction="max")
    >>> tpr_without_false_alarms(rf.family([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.8]))
    0.5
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
    """Return the value of each of several families, from the best to the worst.

    The values are those on the families' own events. `evaluate` also gives held-out ones.

    Parameters
    ----------
    families
        A dict of families by name.
    functional
        A functional, as in `evaluate`, by which each family's best policy is judged. Or it is a
        `roc_functional` or the name of one, such as "auc", which judges the whole family.

    Returns
    -------
    dict
        Each family's value by its name, with the best first.

    Raises
    ------
    InputError
        If `families` is not a dict of families, or the functional is unknown.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = [0, 1, 0, 1]
    >>> radar = rf.family(truth, [0.1, 0.4, 0.6, 0.8])
    >>> camera = rf.family(truth, [0.2, 0.9, 0.3, 0.7])
    >>> rf.rank({"radar": radar, "camera": camera}, "auc")
    {'camera': 1.0, 'radar': 0.75}
    """
    if not isinstance(families, Mapping) or not all(
        isinstance(family, Family) for family in families.values()
    ):
        raise InputError("rank takes a dict of families by name. Make each with rf.family.")
    if is_roc_functional(functional):
        of_family = roc_functional(functional)
        values = {name: of_family(family) for name, family in families.items()}
        return ranked(values, of_family.direction)
    of_point = public_functional(bare_functional(functional))
    points = {name: family.best(of_point) for name, family in families.items()}
    bare = bare_functional(of_point)
    if points:
        # Only the classes show which way a rate of confusers is better.
        bare = bare.for_classes(axes_of(next(iter(points.values())).confusion))
    return ranked({name: point.value for name, point in points.items()}, bare.direction)
