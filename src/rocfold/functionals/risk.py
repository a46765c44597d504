"""Vaughn's empirical risk, in each of the forms that his note gives."""

from rocfold.core.arguments import float_or_none, one_of
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.functionals.public import public_functional
from rocfold.functionals.ratios import RISK


def empirical_risk(
    confusion: Confusion | None = None,
    *,
    tpr: float | None = None,
    fpr: float | None = None,
    prevalence: float | None = None,
    equation: str = "2.3",
) -> float:
    """Return the share of events decided wrongly, from a confusion or a point of a ROC curve.

    This is Vaughn's empirical risk. It means little when the classes are unbalanced, so compare it
    with the share of the rarer classes, which always deciding the commonest one would get wrong.

    Parameters
    ----------
    confusion : Confusion, optional
        Counts of truth against decision. Give this, or else all of the next three.
    tpr, fpr : float, optional
        The true and the false positive rate of a point on a ROC curve, each from 0 to 1.
    prevalence : float, optional
        The share of events that are positive, from 0 to 1.
    equation : {"2.3", "2.6", "2.7"}, default "2.3"
        Which of Vaughn's forms to compute. "2.3" counts the errors. "2.6" and "2.7" are for two
        classes, and "2.7" holds only when half of the decisions are positive.

    Returns
    -------
    float
        The share of errors, from 0 to 1.

    Raises
    ------
    InputError
        If both a confusion and a point are given, or neither, or if the equation does not hold for
        the confusion.

    Examples
    --------
    >>> import rocfold as rf
    >>> rf.empirical_risk(rf.Confusion.from_counts([[90, 10], [5, 15]]))
    0.125
    >>> round(rf.empirical_risk(tpr=0.8, fpr=0.1, prevalence=0.3), 4)
    0.13
    """
    equation = one_of("`equation=`", str(equation), ("2.3", "2.6", "2.7"))
    given = [value is not None for value in (tpr, fpr, prevalence)]
    if confusion is None and all(given):
        confusion = _confusion_at(
            _fraction("tpr", tpr), _fraction("fpr", fpr), _fraction("prevalence", prevalence)
        )
    elif confusion is None or any(given):
        raise InputError("Give either a confusion, or all of `tpr=`, `fpr=` and `prevalence=`.")
    risk = public_functional(RISK)(confusion)
    if equation == "2.3":
        return risk
    if confusion.counts.shape != (2, 2):
        raise InputError(f"Equation {equation} needs two classes and two decisions.")
    # Both forms are symmetric in the two classes, so it does not matter which is positive.
    (tn, fp), (fn, tp) = (confusion.counts / confusion.counts.sum()).tolist()
    if equation == "2.7" and abs(tp + fp - 0.5) > 1e-9:
        raise InputError(
            "Equation 2.7 holds only when half of the decisions are positive; here the split is "
            f"{tp + fp:.4g} to {tn + fn:.4g}. Use equation 2.6, which always holds."
        )
    if tp == 0 or tn == 0:
        # The printed forms divide by TPF and 1 − FPF; their limit there is the risk itself.
        return risk
    false_odds = fp / tn  # FPF / (1 − FPF)
    miss_odds = fn / tp  # (1 − TPF) / TPF
    if equation == "2.6":
        return float(false_odds * tn + miss_odds * tp)
    # The note prints a factor 2, but 1/N is ½ over half of N.
    return float(0.5 * (tn / (tn + fn) * false_odds + tp / (tp + fp) * miss_odds))


def _confusion_at(tpr: float, fpr: float, prevalence: float) -> Confusion:
    negatives = [(1 - prevalence) * (1 - fpr), (1 - prevalence) * fpr]
    positives = [prevalence * (1 - tpr), prevalence * tpr]
    return Confusion.from_counts([negatives, positives])


def _fraction(name: str, value: object) -> float:
    number = float_or_none(value)
    if number is None or not 0 <= number <= 1:
        raise InputError(f"`{name}=` must be a number from 0 to 1; got {value!r}.")
    return number
