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
    """A goal: a number that is computed from a confusion, and the way in which it is better.

    Make one with `rf.functional` or `rf.BayesCost`, and not directly. Pass it wherever a
    functional's name is taken, or call it on a `Confusion`.

    The value is computed from the mass `prior[truth] × rate[truth, decision]`. Without stated
    priors, the counts themselves are that mass, up to a factor.

    Attributes
    ----------
    name : str
        What results call it.
    direction : str
        "min" if a lower value is better, and "max" if a higher one is.

    Examples
    --------
    >>> import rocfold as rf
    >>> sensitivity = rf.functional("sensitivity")
    >>> sensitivity.name, sensitivity.direction
    ('sensitivity', 'max')
    >>> sensitivity(rf.Confusion.from_counts([[90, 10], [5, 15]]))
    0.75
    """

    def __init__(self, bare: BareFunctional) -> None:
        self._bare = bare
        self.name = bare.name
        self.direction = bare.direction

    def __call__(self, confusion: Confusion) -> float:
        """Return the value of a confusion.

        Parameters
        ----------
        confusion : Confusion
            Counts of truth against decision.

        Returns
        -------
        float
            The value, or NaN where it is undefined, as precision is without any alarm.

        Raises
        ------
        InputError
            If the functional does not fit the confusion's classes, or its priors give weight to a
            class that has no events.
        """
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
    """The expected cost of one event, from a cost matrix and the classes' shares in use.

    The value is Σ prior[t] × rate[t, d] × costs[t, d] over true classes t and decisions d, and
    lower is better.

    Parameters
    ----------
    costs : array, nested dict or frame, optional
        The cost of each outcome, with the truth down and the decisions across. In a dict, a right
        decision may be left out, and then costs nothing. A column that is no class, such as
        "review", adds that decision. By default every error costs 1.
    priors : "equal", list or dict, optional
        Each class's share in use. By default they are the sample's weighted shares.

    Attributes
    ----------
    name : str
        "bayes-cost".
    direction : str
        "min".

    Raises
    ------
    InputError
        If a cost is negative or not a number, or the priors do not add up to 1.

    Notes
    -----
    Oxley's Example 13 maximises this and its matrix form weights the decision. Here it is
    minimised, with the priors on the truth, as the example's double sum has them.

    Examples
    --------
    A miss costs ten times as much as a false alarm, and 1% of the events in use are positive.

    >>> import rocfold as rf
    >>> cost = rf.BayesCost([[0, 1], [10, 0]], priors=[0.99, 0.01])
    >>> round(cost(rf.Confusion.from_counts([[90, 10], [5, 15]])), 4)
    0.124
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
    """Return a goal by its name, as a rate, or from your own function.

    Parameters
    ----------
    what : str, tuple or callable
        A name such as "f1", "sensitivity" or "fmr", in any letter case. Or a rate, written as
        "truth:decision" with + between several, as "any:decision" for a share of all events, or as
        a pair (truths, decisions). Or your own function: one of two arguments is called as
        g(fpr, tpr), and one of one argument is called on a `Confusion`. Where yours is undefined it
        returns NaN or None, or divides by zero.
    priors : "equal", list or dict, optional
        Each class's share in use. By default they are the sample's weighted shares.
    direction : {"min", "max"}, optional
        The way in which your own function is better. It is required for one.
    name : str, optional
        What results call your own function. By default that is the function's name.
    monotone : bool, default False
        Your promise that your function never worsens as TPR rises or FPR falls, which lets a
        fusion of two scores be proven best.

    Returns
    -------
    Functional
        The goal. A rate is maximised if it counts right decisions, and minimised otherwise. Its
        `direction` here goes by the names alone; once the classes are known, the rate at which a
        confuser is rejected counts as a right one too.

    Raises
    ------
    InputError
        If the name is unknown, if your own function lacks a direction, or if priors are given for
        a functional that they cannot change, such as "tpr".

    Examples
    --------
    >>> import rocfold as rf
    >>> confusion = rf.Confusion.from_counts([[90, 10], [5, 15]])
    >>> rf.functional("precision")(confusion)
    0.6
    >>> round(rf.functional("precision", priors=[0.99, 0.01])(confusion), 3)
    0.07

    A rate may pool classes. This one is the share of targets that are taken for some target.

    >>> counts = [[8, 1, 1], [2, 5, 3], [0, 4, 6]]
    >>> vehicles = rf.Confusion.from_counts(counts, labels=["car", "bmp", "t72"])
    >>> rf.functional("t72+bmp:t72+bmp")(vehicles)
    0.9

    Your own function needs a direction.

    >>> corner = rf.functional(lambda fpr, tpr: fpr**2 + (1 - tpr) ** 2, direction="min")
    >>> round(corner(confusion), 4)
    0.0725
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
