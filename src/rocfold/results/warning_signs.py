"""Signs that a result is right for the input, but that the input is not what the user meant."""

import numpy as np

from rocfold.core.arrays import divide
from rocfold.core.confusion import Confusion, axes_of
from rocfold.core.errors import listing
from rocfold.core.events import Events
from rocfold.core.labels import is_number
from rocfold.core.systems import CLASS_SCORES, System, are_probabilities
from rocfold.functionals.base import BareFunctional
from rocfold.goals.goal import Goal
from rocfold.manifold.summaries import Summary
from rocfold.points.figures import BROKEN
from rocfold.points.operating_point import OperatingPoint

_ABANDONED_BELOW = 0.05
_FAR_BETTER = 0.2


def column_order_note(events: Events, system: System) -> str | None:
    """Whether another order of the score columns, or the other direction, fits far better."""
    source, axes = system.source, events.axes
    if source.form != CLASS_SCORES:
        return None
    library, present = len(axes.library), events.totals[axes.in_library] > 0
    largest, smallest = (
        np.nan_to_num(divide(events.count(said), events.totals[:, None]))[axes.in_library, :library]
        for said in (system.values.argmax(axis=1), system.values.argmin(axis=1))
    )
    fit = largest.trace() / present.sum()
    # With few events, some order will fit better by chance.
    wanted = fit + max(_FAR_BETTER, 1.5 * np.sqrt(np.log(library + 1) / len(events)))
    if (
        library > 2
        and smallest.trace() / present.sum() >= wanted
        and not are_probabilities(system.values)
    ):
        return (
            f"{source.name}: the truth goes with the smallest score more often than with the "
            "largest. If the scores run that way, say so with `lower=`."
        )
    if min(largest.max(axis=axis).sum() for axis in (0, 1)) / present.sum() < wanted:
        return None
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(largest, maximize=True)
    other = largest[rows, columns].sum() / present.sum()
    if other < wanted:
        return None
    reordered = [source.classes[row] for row in np.argsort(columns)]
    return (
        f"{source.name}: read as {listing(source.classes)}, the score columns get {fit:.0%} of "
        f"each class right on average; read as {listing(reordered)} "
        f"they would get {other:.0%}. Check their order and names."
    )


def numbered_columns_note(system: System) -> str | None:
    """Columns such as m1 and m2 may be two systems whose numbers only happen to be the classes."""
    source = system.source
    if source.form != CLASS_SCORES or not source.columns or len(source.classes) != 2:
        return None
    terse = all(is_number(label) or len(str(label)) == 1 for label in source.classes)
    if not terse or are_probabilities(system.values):
        return None
    return (
        f"{source.name}: {listing(source.columns)} were read as one system with a score per "
        "class. If they are two systems, name each in `system=`."
    )


def leak_note(system: System) -> str | None:
    source, values = system.source, system.values
    if not source.all_classes or source.renormalise or values.min() < 0 < values.max():
        return None
    return (
        f"{source.name}: the scores were not recognised as probabilities or natural logarithms of "
        "them, so they were not renormalised. If each row had a fixed total, what is left of it "
        "gives away the confusers' own score."
    )


def cost_note(functional: BareFunctional, events: Events) -> str | None:
    """A matrix of gains, or one with its columns out of place, makes errors look cheap."""
    if not functional.takes_costs:
        return None
    axes, costs = events.axes, functional.cost_matrix(events.axes)
    cheaper = np.argwhere(costs < costs[np.arange(len(costs)), axes.right][:, None])
    if not len(cheaper):
        return None
    truth, decision = cheaper[0]
    return (
        f"for class {axes.labels[truth]!r}, deciding {axes.decisions[decision]!r} costs less than "
        "deciding rightly. Check that `costs=` holds costs, not gains."
    )


def idle_reject_note(goal: Goal, events: Events) -> str | None:
    axes, functional = events.axes, goal.functional
    plain = functional.takes_costs and functional.costs is None
    if not (plain and axes.extra and axes.in_library.all()) or goal.limits:
        return None
    return (
        "rejecting costs as much as an error here, so it never pays. Give it a lower cost in "
        "`costs=`, or set `limits=` such as correct-given-declared=0.99."
    )


def broken_limit_note(name: str, point: OperatingPoint) -> str | None:
    limits = () if point.held_out is None or not point.feasible else point.held_out.limits
    broken = [f"{own} ({own.value:.3g})" for own in limits if own.status == BROKEN]
    if not broken:
        return None
    return (
        f"{name}: on held-out events the policy breaks {' and '.join(broken)}. Tighten the limit."
    )


def direction_note(name: str, area: Summary | None, lower: bool) -> str | None:
    if area is None or area >= area.chance - 1e-9:
        return None
    way_out = "take it out of `lower=`" if lower else "name it in `lower=`"
    return (
        f"{name}: the {'AUC' if area.chance == 0.5 else 'VUS'} is {area:.3f}, below guessing. "
        f"The direction is never guessed: "
        f"if its scores run the other way, {way_out}."
    )


def abandoned_note(name: str, confusion: Confusion) -> str | None:
    axes = axes_of(confusion)
    right = confusion.rates[np.arange(len(axes.labels)), axes.right]
    lost = np.flatnonzero(right < _ABANDONED_BELOW)
    if not len(lost):
        return None
    return (
        f"{name}: the best policy all but abandons {listing(axes.labels[code] for code in lost)}, "
        f"with under {_ABANDONED_BELOW:.0%} decided rightly. If that matters, give those errors "
        "more weight in `costs=` or `priors=`."
    )
