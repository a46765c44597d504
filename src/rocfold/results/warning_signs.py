"""Signs that a result is right for the input, but that the input is not what the user meant.

Each `_note` function returns a warning, or None if it has nothing to say.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rocfold.core.arrays import Floats, Ints, divide
from rocfold.core.axes import Axes
from rocfold.core.errors import listing
from rocfold.core.events import Events
from rocfold.core.labels import is_number
from rocfold.core.systems import CLASS_SCORES, LABELS, Source, System, are_probabilities
from rocfold.families.system import AnySystemFamily
from rocfold.functionals.base import BareFunctional
from rocfold.goals.goal import Goal
from rocfold.goals.limits import Limit
from rocfold.manifold.summaries import Summary

_MOST_NAMED = 8
# In mean recall: how much better another reading of the columns must fit.
_FAR_BETTER = 0.2


def about_goal(goal: Goal, events: Events) -> list[str]:
    """Return the warnings about the costs."""
    return _present(
        _cost_note(goal.functional, events.axes), _useless_reject_note(goal, events.axes)
    )


def about_columns(families: Mapping[str, AnySystemFamily], axes: Axes) -> list[str]:
    """Return the warnings that systems' columns may be misread, one for each kind."""
    systems = [family.system for family in families.values()]
    deciding = [family for family in families.values() if family.decisions == axes.decisions]
    return _present(
        merged({system.source.name: _numbered_columns_note(system) for system in systems}),
        merged({system.source.name: _leak_note(system) for system in systems}),
        merged(
            {
                family.source.name: column_order_note(family.events, family.system)
                for family in deciding
            }
        ),
    )


def about_directions(areas: Iterable[tuple[Source, Summary | None]]) -> list[str]:
    """Return the warnings of scores that do worse than guessing, as if they ran the other way.

    Each system comes with its AUC or VUS.
    """
    backwards: dict[tuple[float, bool], dict[str, Summary]] = {}
    for source, area in areas:
        if area is not None and source.form != LABELS and area < area.chance - 1e-9:
            backwards.setdefault((area.chance, source.lower), {})[source.name] = area
    return [
        _direction_note(by_name, chance, is_lower)
        for (chance, is_lower), by_name in backwards.items()
    ]


def merged(notes: Mapping[str, str | None]) -> str | None:
    """Return one warning for several of one kind, each of which begins with its system's name."""
    findings = {name: note.removeprefix(f"{name}: ") for name, note in notes.items() if note}
    if not findings:
        return None
    first, *others = findings
    if len(set(findings.values())) == 1:
        return f"{_few(list(findings))}: {findings[first]}"
    return f"{first}: {findings[first]} Likewise for {_few(others)}."


def _few(texts: Sequence[str]) -> str:
    rest = f" and {len(texts) - _MOST_NAMED} more" if len(texts) > _MOST_NAMED else ""
    return ", ".join(texts[:_MOST_NAMED]) + rest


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
    backwards_note = None
    backwards_fit = by_smallest.trace() / present
    if library > 2 and backwards_fit >= wanted and not are_probabilities(system.values):
        backwards_note = (
            f"{source.name}: the truth goes with the smallest score more often than with the "
            "largest. If the scores run that way, say so with `lower=`."
        )
        # Columns out of order also favour the smallest score, so the better reading is named.
        wanted = backwards_fit + _FAR_BETTER
    # No order beats each row's best column, or each column's best row. That spares loading SciPy.
    upper_bound = min(by_largest.max(axis=axis).sum() for axis in (0, 1)) / present
    if upper_bound < wanted:
        return backwards_note
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(by_largest, maximize=True)
    best_fit = by_largest[rows, columns].sum() / present
    if best_fit < wanted:
        return backwards_note
    reordered = [source.classes[row] for row in np.argsort(columns)]
    return (
        f"{source.name}: read as {listing(source.classes)}, the score columns get {fit:.0%} of "
        f"each class right on average; read as {listing(reordered)} "
        f"they would get {best_fit:.0%}. Check their order and names."
    )


def _direction_note(areas: Mapping[str, Summary], chance: float, is_lower: bool) -> str:
    is_auc = chance == 0.5
    # With many classes, even guessing has a VUS of a few thousandths.
    values = _few([f"{area:.3f}" if is_auc else f"{area:.2g}" for area in areas.values()])
    finding = f"the AUC is {values}, below guessing"
    if not is_auc:
        finding = f"the VUS is {values}, below guessing ({chance:.2g})"
    whose, them = ("its", "it") if len(areas) == 1 else ("their", "each")
    way_out = f"take {them} out of `lower=`" if is_lower else f"name {them} in `lower=`"
    if not is_auc:
        way_out += ", and check `order=`"
    return (
        f"{_few(list(areas))}: {finding}. "
        f"The direction is never guessed: if {whose} scores run the other way, {way_out}."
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
    if not has_even_costs or not axes.extra or not axes.in_library.all():
        return None
    # A budget for rejecting allows it, but gives no reason for it.
    if not all(_caps_only_rejections(limit, axes) for limit in goal.limits):
        return None
    return (
        "rejecting costs as much as an error here, so it never pays. Give it a lower cost in "
        "`costs=`, or set `limits=` such as correct-given-declared=0.99."
    )


def _caps_only_rejections(limit: Limit, axes: Axes) -> bool:
    cells = limit.functional.bind(axes).share_cells()
    if cells is None or limit.functional.direction != "min":
        return False
    counted, _ = cells
    return not counted[:, : len(axes.library)].any()
