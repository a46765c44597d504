"""Signs that a result is right for the input, but that the input is not what the user meant.

Each `_note` function returns a warning, or None if it has nothing to say.
"""

from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Floats, Ints, divide
from rocfold.core.axes import Axes
from rocfold.core.confusion import axes_of
from rocfold.core.errors import listing
from rocfold.core.events import Events
from rocfold.core.labels import is_number
from rocfold.core.systems import CLASS_SCORES, LABELS, Source, System, are_probabilities
from rocfold.families.system import AnySystemFamily
from rocfold.functionals.base import BareFunctional
from rocfold.goals.goal import Goal
from rocfold.manifold.summaries import Summary
from rocfold.points.figures import breaches
from rocfold.points.operating_point import OperatingPoint
from rocfold.results.systems import SystemResult

_ABANDONED_BELOW = 0.05
# In mean recall: how much better another reading of the columns must fit.
_FAR_BETTER = 0.2


def about_goal(goal: Goal, events: Events) -> list[str]:
    """Return the warnings about the costs."""
    return _present(
        _cost_note(goal.functional, events.axes), _useless_reject_note(goal, events.axes)
    )


def about_system(family: AnySystemFamily, result: SystemResult) -> list[str]:
    """Return the warnings about one system's columns, and about its best policy."""
    name = family.source.name
    area = result.vus if result.auc is None else result.auc
    notes = about_columns(family, axes_of(result.confusion), area)
    return notes + _present(_abandoned_note(name, result), _broken_limit_note(name, result))


def about_columns(family: AnySystemFamily, axes: Axes, area: Summary | None) -> list[str]:
    """Return the warnings that one system's columns may be misread. `area` is its AUC or VUS."""
    system = family.system
    source = system.source
    gives_decisions = family.decisions == axes.decisions
    return _present(
        _numbered_columns_note(system),
        _leak_note(system),
        column_order_note(family.events, system) if gives_decisions else None,
        direction_note(source, area) if source.form != LABELS else None,
    )


def about_gaps(systems: Sequence[System], events: Events) -> list[str]:
    """Return the warnings about scores that are missing, and are not left out."""
    counts = [
        f"{system.source.name} in {system.missing.sum():,}"
        for system in systems
        if system.missing.any()
    ]
    if not counts:
        return []
    return [
        f"scores are missing: {', '.join(counts)} of the {len(events):,} rows. Those are "
        "decided from what they have. Frequent gaps count as evidence, so they must arise in the "
        "same way on new events. To leave such rows out, add `drop_missing=`."
    ]


def about_point(name: str, point: OperatingPoint) -> list[str]:
    """Return the warnings about a fused or recommended policy."""
    return _present(_broken_limit_note(name, point), _abandoned_note(name, point))


def _present(*notes: str | None) -> list[str]:
    return [note for note in notes if note is not None]


def column_order_note(events: Events, system: System) -> str | None:
    """Warn if another order of the score columns, or the other direction, fits far better."""
    source = system.source
    if source.form != CLASS_SCORES:
        return None
    axes = events.axes
    library = len(axes.library)
    present = (events.totals[axes.in_library] > 0).sum()

    def rates_of_library(decided: Ints) -> Floats:
        rates = np.nan_to_num(divide(events.count(decided), events.totals[:, None]))
        return rates[axes.in_library, :library]

    by_largest = rates_of_library(system.values.argmax(axis=1))
    by_smallest = rates_of_library(system.values.argmin(axis=1))
    fit = by_largest.trace() / present
    # With few events, some order will fit better by chance.
    wanted = fit + max(_FAR_BETTER, 1.5 * np.sqrt(np.log(library + 1) / len(events)))
    runs_backwards = library > 2 and by_smallest.trace() / present >= wanted
    if runs_backwards and not are_probabilities(system.values):
        return (
            f"{source.name}: the truth goes with the smallest score more often than with the "
            "largest. If the scores run that way, say so with `lower=`."
        )
    # No order beats each row's best column, or each column's best row. That spares loading SciPy.
    upper_bound = min(by_largest.max(axis=axis).sum() for axis in (0, 1)) / present
    if upper_bound < wanted:
        return None
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(by_largest, maximize=True)
    best_fit = by_largest[rows, columns].sum() / present
    if best_fit < wanted:
        return None
    reordered = [source.classes[row] for row in np.argsort(columns)]
    return (
        f"{source.name}: read as {listing(source.classes)}, the score columns get {fit:.0%} of "
        f"each class right on average; read as {listing(reordered)} "
        f"they would get {best_fit:.0%}. Check their order and names."
    )


def direction_note(source: Source, area: Summary | None) -> str | None:
    """Warn if a score does worse than guessing, as one that runs the other way would."""
    if area is None or area >= area.chance - 1e-9:
        return None
    measure = "AUC" if area.chance == 0.5 else "VUS"
    way_out = "take it out of `lower=`" if source.lower else "name it in `lower=`"
    return (
        f"{source.name}: the {measure} is {area:.3f}, below guessing. "
        f"The direction is never guessed: if its scores run the other way, {way_out}."
    )


def _numbered_columns_note(system: System) -> str | None:
    """Warn that columns such as m1 and m2 may be two systems, whose numbers match the classes."""
    source = system.source
    if source.form != CLASS_SCORES or not source.class_column_names or len(source.classes) != 2:
        return None
    are_terse = all(is_number(label) or len(str(label)) == 1 for label in source.classes)
    if not are_terse or are_probabilities(system.values):
        return None
    return (
        f"{source.name}: {listing(source.columns)} were read as one system with a score per "
        "class. If they are two systems, name each in `system=`."
    )


def _leak_note(system: System) -> str | None:
    """Warn that the confusers' own scores may show through those that were kept."""
    source = system.source
    if not source.all_classes or source.renormalise:
        return None
    if system.values.min() < 0 < system.values.max():
        return None
    return (
        f"{source.name}: the scores were not renormalised. If each row had a fixed total, as "
        "probabilities do, what is left of it gives away the confusers' own score; then set "
        "`renormalise=` to always."
    )


def _cost_note(functional: BareFunctional, axes: Axes) -> str | None:
    """Warn if an error looks cheap, as in a matrix of gains or with columns out of place."""
    if not functional.takes_costs:
        return None
    costs = functional.cost_matrix(axes)
    when_right = costs[np.arange(len(costs)), axes.right]
    cheaper = np.argwhere(costs < when_right[:, None])
    if not len(cheaper):
        return None
    truth, decision = cheaper[0]
    return (
        f"for class {axes.labels[truth]!r}, deciding {axes.decisions[decision]!r} costs less than "
        "deciding rightly. Check that `costs=` holds costs, not gains."
    )


def _useless_reject_note(goal: Goal, axes: Axes) -> str | None:
    """Warn if rejecting is allowed, but nothing in the goal could ever favour it."""
    has_even_costs = goal.functional.takes_costs and goal.functional.costs is None
    if not has_even_costs or not axes.extra or not axes.in_library.all() or goal.limits:
        return None
    return (
        "rejecting costs as much as an error here, so it never pays. Give it a lower cost in "
        "`costs=`, or set `limits=` such as correct-given-declared=0.99."
    )


def _broken_limit_note(name: str, point: OperatingPoint) -> str | None:
    """Warn if a limit that is met on the tuning events is broken on the held-out ones."""
    if point.held_out is None or not point.feasible:
        return None
    broken = breaches(point.held_out.limits)
    if not broken:
        return None
    return f"{name}: on held-out events the policy breaks {broken}. Tighten the limit."


def _abandoned_note(name: str, point: OperatingPoint) -> str | None:
    """Warn if a feasible policy hardly ever decides some class rightly."""
    axes = axes_of(point.confusion)
    recalls = point.confusion.rates[np.arange(len(axes.labels)), axes.right]
    lost = [axes.labels[code] for code in np.flatnonzero(recalls < _ABANDONED_BELOW)]
    if not lost or not point.feasible:
        return None
    return (
        f"{name}: the best policy all but abandons {listing(lost)}, "
        f"with under {_ABANDONED_BELOW:.0%} decided rightly. If that matters, give those errors "
        "more weight in `costs=` or `priors=`."
    )
