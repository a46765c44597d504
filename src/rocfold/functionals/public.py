"""The functionals that users hold, and the way between them and the bare ones."""

from collections.abc import Callable

from rocfold.core.aliases import MatrixLike, PriorsLike
from rocfold.core.arguments import one_of
from rocfold.core.confusion import Confusion, axes_of
from rocfold.core.errors import InputError, listing
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.costs import BAYES_COST
from rocfold.functionals.custom import custom_functional
from rocfold.functionals.rates import written_rate
from rocfold.functionals.registry import FUNCTIONALS, SYNONYMS, functional_named
from rocfold.inputs.matrices import read_matrix


class Functional:
    """A number from a confusion. `direction` is "min" or "max": the way in which it is better.

    It is computed from the mass `prior[truth] × rate[truth, decision]`. Without stated priors
    the counts themselves are that mass, up to a factor. Make one with `rf.functional`.
    """

    def __init__(self, bare: BareFunctional) -> None:
        self._bare = bare
        self.name = bare.name
        self.direction = bare.direction

    def __call__(self, confusion: Confusion) -> float:
        """Return the confusion's value, or NaN where it is undefined."""
        if not isinstance(confusion, Confusion):
            raise InputError(
                f"{self.name} is called on a confusion; got {type(confusion).__name__}. "
                "Make one with rf.confusion or rf.Confusion.from_counts."
            )
        return self._bare.value(confusion.counts, axes_of(confusion))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Functional) and self._bare is bare_functional(other)

    def __hash__(self) -> int:
        return hash(self._bare)

    def __repr__(self) -> str:
        return f"<functional {self.name}, {self.direction}imised>"


class BayesCost(Functional):
    """The expected cost of one event: Σ prior[t] × rate[t, d] × costs[t, d]. Minimised.

    `costs[truth, decision]` is an array, a nested dict or a frame; by default every error costs 1.
    `priors` is "equal", a list or a dict; by default the sample's weighted shares.

    Oxley's Example 13 maximises this and its matrix form weights the decision. Here it is
    minimised, with the priors on the truth, as the example's double sum has them.
    """

    name = BAYES_COST.name
    direction = BAYES_COST.direction

    def __init__(self, costs: MatrixLike | None = None, priors: PriorsLike | None = None) -> None:
        matrix = None if costs is None else read_matrix(costs, "`costs=`")
        super().__init__(BAYES_COST.with_costs(matrix).with_priors(priors))


# A functional, its name, a rate as a pair (truths, decisions), or None for the default.
FunctionalLike = Functional | str | tuple[object, object] | None


def functional(
    what: str | tuple[object, object] | Callable[..., object],
    *,
    priors: PriorsLike | None = None,
    direction: str | None = None,
    name: str | None = None,
    monotone: bool = False,
) -> Functional:
    """Return a functional by name, or from your own function.

    A function of two arguments is called as g(fpr, tpr); a function of one, on a `Confusion`.
    It needs a `direction`, "min" or "max". Where it is undefined it returns NaN or None, or
    divides by zero. `monotone` is your promise that it never worsens as TPR rises or FPR falls,
    which lets a fusion of two scores be proven best.
    """
    bare: BareFunctional
    if callable(what) and not isinstance(what, Functional):
        direction = one_of("`direction=`", direction, ("min", "max"))
        name = name or getattr(what, "__name__", "custom").replace("<lambda>", "custom")
        bare = custom_functional(what, direction, name, monotone)
    elif direction is not None or name is not None or monotone:
        raise InputError(
            f"`direction=`, `name=` and `monotone=` apply to your own function, not to {what!r}."
        )
    else:
        bare = bare_functional(what)
    if priors is not None:
        bare = bare.with_priors(priors)
    return public_functional(bare)


def bare_functional(what: object) -> BareFunctional:
    """Return the bare functional for a user's functional, for its name, or for None."""
    if what is None:
        return BAYES_COST
    if isinstance(what, Functional):
        return what._bare  # noqa: SLF001
    if callable(what):
        raise InputError(
            "A function needs a direction before it can be optimised: "
            "wrap it as rf.functional(function, direction='max') or 'min'."
        )
    found = functional_named(what) or written_rate(what)
    if found is None:
        raise InputError(
            f"`functional=` must be one of {listing([*FUNCTIONALS, *SYNONYMS], most=40)}, or a "
            f"rate written as truth:decision; got {what!r}."
        )
    return found


def public_functional(bare: BareFunctional) -> Functional:
    """Return the functional as users hold it. One that takes costs is a `BayesCost`."""
    # `BayesCost` is built from a user's costs, which have been read already.
    public = object.__new__(BayesCost if bare.takes_costs else Functional)
    Functional.__init__(public, bare)
    return public
