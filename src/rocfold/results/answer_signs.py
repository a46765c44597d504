"""Signs that the policy which a result advises is not the one that the user would want."""

import numpy as np

from rocfold.core.arrays import Floats, Mask, divide
from rocfold.core.axes import Axes
from rocfold.core.confusion import axes_of
from rocfold.core.errors import listing
from rocfold.core.labels import Label
from rocfold.goals.goal import Goal
from rocfold.inference.rates import upper_bound
from rocfold.points.figures import breaches
from rocfold.points.operating_point import OperatingPoint
from rocfold.results.base import Result, origin_of

# A class is abandoned if under this share of it is decided rightly...
_ABANDONED_BELOW = 0.2
# ...and the other classes' shares are on average so many times as high.
_OTHERS_AHEAD_BY = 3
# Held-out figures alone must show, at this risk, that most of the class is lost.
_RISK = 0.05
_MOST_CLASSES_NAMED = 5


def about_answer(
    result: Result, name: str, point: OperatingPoint, single: OperatingPoint
) -> list[str]:
    """Return the warnings about the advised point. `single` is the same, unless it is a mixture."""
    if not point.feasible:
        return []
    notes = [
        _trivial_goal_note(result) or _abandoned_note(result, name, point),
        _broken_limit_note(name, single, origin_of(result).goal),
    ]
    return [note for note in notes if note is not None]


def lag_far_behind(recalls: Floats) -> Mask:
    """Return which classes are seldom got right, and far less often than the rest. NaN is none."""
    is_known = ~np.isnan(recalls)
    of_others = (np.nansum(recalls) - recalls) / max(int(is_known.sum()) - 1, 1)
    return np.asarray((recalls < _ABANDONED_BELOW) & (_OTHERS_AHEAD_BY * recalls <= of_others))


def span_of(shares: Floats) -> str:
    """Return the least and the greatest of some shares, as percentages."""
    return " to ".join(dict.fromkeys(f"{end:.0%}" for end in (shares.min(), shares.max())))


def _trivial_goal_note(result: Result) -> str | None:
    """Warn if one decision for every event makes the goal perfect, as it does tpr alone."""
    functional = origin_of(result).goal.functional
    constant = result.constant
    perfect = functional.value_range[functional.direction == "max"]
    if functional.takes_costs or not constant.feasible or abs(constant.value - perfect) > 1e-12:
        return None
    axes = axes_of(constant.confusion)
    decision = axes.decisions[int(constant.confusion.counts.sum(axis=0).argmax())]
    return (
        f"{functional.name} is perfect if every event is decided {decision!r}, which all but "
        "abandons the rest. Say what else matters in `limits=`, such as "
        f"{_limit_against(decision, result, axes)}."
    )


def _limit_against(decision: Label, result: Result, axes: Axes) -> str:
    """Return a limit that always making this decision would break."""
    if axes.positive is not None:
        return "fpr=0.1" if decision == axes.positive else "tpr=0.9"
    # A class that the goal already rewards for this decision would make a poor example.
    totals = result.constant.confusion.counts.sum(axis=1)
    coefficients = origin_of(result).goal.functional.bind(axes).coefficients(totals)
    others = [label for label in axes.library if label != decision]
    if coefficients is not None:
        others.sort(key=lambda label: bool(coefficients[axes.labels.index(label)].any()))
    return f"{others[0]}:{others[0]}=0.9"


def _broken_limit_note(name: str, point: OperatingPoint, goal: Goal) -> str | None:
    """Warn if a limit that is met on the tuning events is broken on the held-out ones."""
    if point.held_out is None or not point.feasible:
        return None
    broken = breaches(point.held_out.limits)
    if not broken:
        return None
    way_out = "Tighten the limit"
    if goal.risk is None and goal.limits:
        way_out += ", or keep a margin with `guarantee=`"
    return f"{name}: on held-out events the policy breaks {broken}. {way_out}."


def _abandoned_note(result: Result, name: str, point: OperatingPoint) -> str | None:
    """Warn if the policy seldom decides some class rightly, by any held-out figures."""
    goal = origin_of(result).goal
    axes = axes_of(point.confusion)
    totals = point.confusion.counts.sum(axis=1)
    recalls = _recalls((point.held_out or point).confusion.rates, axes)
    # A few held-out events may all be missed by chance, although the policy serves their class.
    sizes = np.maximum(result.events * divide(totals, totals.sum()), 1)
    is_shown = upper_bound(np.nan_to_num(recalls), sizes, _RISK) < 0.5
    is_certain = is_shown | (_recalls(point.confusion.rates, axes) < _ABANDONED_BELOW)
    is_lost = lag_far_behind(recalls) & is_certain & _may_surprise(goal, axes, totals)
    if not is_lost.any():
        return None
    codes = sorted(np.flatnonzero(is_lost).tolist(), key=lambda code: recalls[code])
    lost = [axes.labels[code] for code in codes]
    where = "these" if point.held_out is None else "held-out"
    floor = f"{lost[0]}:{axes.decisions[axes.right[codes[0]]]}=0.5"
    way_out = f"set a floor in `limits=`, such as {floor}"
    if goal.functional.takes_costs:
        way_out = f"give those errors more weight in `costs=`, or {way_out}"
    return (
        f"{name}: the policy all but abandons {listing(lost, _MOST_CLASSES_NAMED)}, with "
        f"{span_of(recalls[is_lost])} decided rightly on {where} events. "
        f"If that matters, {way_out}."
    )


def _recalls(rates: Floats, axes: Axes) -> Floats:
    return np.asarray(rates[np.arange(len(axes.labels)), axes.right])


def _may_surprise(goal: Goal, axes: Axes, totals: Floats) -> Mask:
    """Return the classes whose loss the user has neither asked for nor is told as the answer."""
    matters = goal.shares(axes, totals) > 0
    cells = goal.functional.bind(axes).share_cells()
    if cells is None:
        return matters
    # With the most found within a limit, the share of that class is the headline itself.
    counted, among = cells
    is_of_one_class = among.all(axis=1) & (among.any(axis=1).sum() == 1)
    counts_its_errors = (counted == axes.wrong).all(axis=1)
    counts_its_hits = (counted != axes.wrong).all(axis=1)
    is_headline = is_of_one_class & (counts_its_errors | counts_its_hits)
    return np.asarray(matters & ~is_headline)
