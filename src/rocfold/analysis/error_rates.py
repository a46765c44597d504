"""Intervals for all the errors of a fixed policy."""

from dataclasses import replace

from rocfold.core.aliases import ColumnLike, LabelsLike
from rocfold.core.arguments import confidence_level
from rocfold.core.arrays import Floats
from rocfold.inference.rates import error_bounds
from rocfold.inputs.decisions import read_decisions
from rocfold.inputs.truth import read_events


def error_intervals(
    truth: ColumnLike,
    decisions: ColumnLike,
    *,
    confidence: float = 0.95,
    labels: LabelsLike | None = None,
    weights: ColumnLike | None = None,
    repeats: bool = False,
    group: ColumnLike | None = None,
) -> tuple[Floats, Floats]:
    """Return confidence intervals for all the error rates of a fixed policy at once.

    They are Clopper and Pearson's for equal, independent events, and approximate with weights or
    groups. The policy must not have been tuned on these events.

    Parameters
    ----------
    truth, decisions
        As in `confusion`.
    confidence
        The chance that every interval holds its true rate.
    labels, weights, repeats, group
        As in `evaluate`.

    Returns
    -------
    tuple of numpy.ndarray
        The matrix of the low ends and that of the high ends. Like `Confusion.errors`, they have
        truth down and decisions across, and zeros for the right decisions.

    Raises
    ------
    InputError
        If a value is missing, the lengths differ, or the decisions look like scores.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = [0] * 50 + [1] * 50
    >>> decisions = [0] * 45 + [1] * 55
    >>> low, high = rf.error_intervals(truth, decisions)
    >>> low.round(3)
    array([[0.   , 0.028],
           [0.   , 0.   ]])
    >>> high.round(3)
    array([[0.   , 0.236],
           [0.084, 0.   ]])
    """
    seen, decided = read_decisions(truth, decisions, labels=labels, weights=weights)
    axes = seen.axes
    events = read_events(truth, labels=axes.labels, weights=weights, repeats=repeats, group=group)
    events, rows = replace(events, axes=axes).counted(events.usable(), repeats)
    return error_bounds(events, decided[rows], confidence_level(confidence))
