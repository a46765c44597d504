"""From the arguments of `recommend`, `evaluate`, `fuse` or `compare` to a study."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rocfold.core.aliases import PathLike
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label, NameIndex
from rocfold.core.systems import System
from rocfold.families.system import AnySystemFamily
from rocfold.functionals.base import BareFunctional
from rocfold.functionals.public import FunctionalLike, bare_functional
from rocfold.goals.goal import Goal
from rocfold.goals.limits import read_limits
from rocfold.goals.reading import read_goal
from rocfold.goals.reading_prices import read_prices
from rocfold.inputs.alignment import other_order_note, warn_of_reordered_rows
from rocfold.inputs.disguised_truth import check_not_the_truth
from rocfold.inputs.files.cost_files import read_cost_file
from rocfold.inputs.files.score_files import paths_in
from rocfold.inputs.looks import Looks
from rocfold.inputs.matrices import named_decisions
from rocfold.inputs.truth import DROP_ADVICE, read_events
from rocfold.manifold.functionals import is_roc_functional
from rocfold.runtime.threads import activity
from rocfold.storage.atomic import check_outputs
from rocfold.study.circumstances import as_objects, with_conditions, without_circumstances
from rocfold.study.data import Data, read_data
from rocfold.study.new_events import NewEvents, read_new_events
from rocfold.study.options import OPTIONS
from rocfold.study.prototypes import prototypes_in, with_direction_of
from rocfold.study.reading_systems import read_systems, with_default_order
from rocfold.study.recipe import recipe_of
from rocfold.study.settings import Settings
from rocfold.study.stated_priors import carrying, is_of_rates_alone, stated_priors
from rocfold.study.study import Study


@activity("Reading")
def prepare(
    caller: str,
    truth: object,
    systems: object,
    functional: FunctionalLike,
    settings: Settings,
    *,
    keeps_gaps: bool = False,
    **arguments: object,
) -> Study:
    """Check a call's data against its settings, and return the question that they ask.

    `arguments` are the caller's own, such as `rules`, and are only recorded. If it `keeps_gaps`,
    one of several systems may lack an output without that row being refused.
    """
    optimised = _read_functional(functional)
    files = _checked_files(truth, systems, settings)
    options = settings.events
    circumstances = [named.cells for named in (*options.by, options.looks) if named is not None]
    warn_of_reordered_rows(truth, systems, options.weights, options.group, *circumstances)
    data = read_data(systems, truth, settings)
    taken = _columns_taken(data, truth, settings)
    prototypes = prototypes_in(data, settings.systems.family)
    events = _read_truth(data, truth, settings, prototypes)
    axes = replace(events.axes, input_files=tuple(Path(path).absolute() for path in files))
    goal, axes = _read_goal(optimised, settings, axes, caller)
    scores = data.scores
    events = with_conditions(replace(events, axes=axes), scores, options)
    data = replace(data, by_name=without_circumstances(data.by_name, options))
    truth_name = truth if isinstance(truth, str) else getattr(truth, "name", None)
    found, selection = read_systems(
        data, events, settings, taken=taken, truth_name=truth_name, keeps_gaps=keeps_gaps
    )
    orders = [other_order_note(truth, events, system) for system in found]
    doubts = [*data.doubts, *selection.doubts, *filter(None, orders)]
    looks = None
    if options.looks is not None:
        events, objects = as_objects(events, scores, options.looks)
        # A guarantee must be tested on events that have had no say in any choice.
        looks = Looks(options.looks.text, objects, found, offers_a_choice=goal.risk is None)
        allows_missing = options.drops_rows or (keeps_gaps and len(found) > 1)
        found = _combined(looks, allows_missing)
    if events.conditions is not None:
        doubts += check_not_the_truth(events)
    if goal.risk is not None:
        goal = replace(goal, guarantees_groups=events.groups is not None)
    names = [system.source.name for system in found]
    prices = read_prices(settings.goal.prices, settings.goal.budget, names, goal.functional)
    goal = replace(goal, prices=prices)
    recorded = {"functional": functional, **settings.given, **arguments}
    return Study(
        settings=settings,
        events=events,
        systems=found,
        looks=looks,
        left=selection.left,
        doubts=tuple(doubts),
        goal=goal,
        prototypes=prototypes,
        system_labels=_by_exact_name(settings.systems.system_labels, found),
        test=_read_test(truth, axes, settings, found),
        recipe=recipe_of(caller, truth, systems, recorded, files),
    )


def _combined(looks: Looks, allows_missing: bool) -> list[System]:
    systems = looks.combined()
    for system in systems:
        if system.missing.any() and not allows_missing:
            raise InputError(
                f"System {system.source.name!r} has no output in any look at "
                f"{system.missing.sum():,} of the objects. {DROP_ADVICE}"
            )
    return systems


def _read_functional(functional: FunctionalLike) -> BareFunctional | None:
    if is_roc_functional(functional):
        raise InputError(
            "A functional of a whole curve picks no operating point. Give it in `rank_by=`."
        )
    return None if functional is None else bare_functional(functional)


def _checked_files(truth: object, systems: object, settings: Settings) -> list[PathLike]:
    """Return the files that the call reads, after checking the options and outputs against them."""
    tables = paths_in(systems) if isinstance(truth, str) else []
    others: list[PathLike] = []
    if isinstance(settings.goal.costs, str | os.PathLike):
        others.append(settings.goal.costs)
    test_truth, test = truth_and_systems_of_test(truth, settings)
    if isinstance(test_truth, str):
        others += paths_in(test)
    settings.files.refuse_unused(tables, others)
    outputs = {name: value for name, value in settings.given.items() if OPTIONS[name].writes}
    check_outputs(outputs, tables + others)
    return tables + others


def _columns_taken(data: Data, truth: object, settings: Settings) -> list[str]:
    uses = [
        ("truth", truth),
        ("weights", settings.events.weights),
        ("group", settings.events.group),
    ]
    if data.table is not None:
        uses += [("on", key) for key in settings.files.on if data.table.find(key) is not None]
    taken = [name for option, given in uses for name in data.columns_taken_by(given, option)]
    if data.table is not None:
        taken += filter(None, map(data.table.find, settings.events.circumstance_names))
    return taken


def _read_truth(
    data: Data, truth: object, settings: Settings, prototypes: Mapping[str, AnySystemFamily]
) -> Events:
    options = settings.events
    events = read_events(
        data.column(truth, "truth"),
        labels=options.labels,
        classes=options.classes,
        positive=options.positive,
        order=options.order,
        reject=options.reject,
        confusers=options.confusers,
        weights=data.column(options.weights, "weights"),
        repeats=options.repeats,
        group=data.column(options.group, "group"),
        drop_missing=options.drops_rows,
        missing_value=options.missing_value,
    )
    for name, family in prototypes.items():
        events = replace(events, axes=with_direction_of(family, name, events.axes))
    family_type = settings.systems.family
    if family_type is not None and family_type.implies_order:
        return with_default_order(events, options.labels)
    return events


def _read_goal(
    functional: BareFunctional | None, settings: Settings, axes: Axes, caller: str
) -> tuple[Goal, Axes]:
    """Return the goal, and the axes with any further decisions that its costs name."""
    options = settings.goal
    costs = options.costs
    if isinstance(costs, str | os.PathLike):
        costs = read_cost_file(costs, axes.labels, settings.files.encoding)
    in_functional = None if functional is None else functional.costs
    axes = axes.with_extra(named_decisions(costs or in_functional, axes))
    limits = read_limits(options.limits, axes)
    _check_needs_limits(settings, has_limits=bool(limits))
    priors = stated_priors(options, axes)
    goal = read_goal(functional, limits, costs=costs, effort=options.effort)
    # A comparison has no predictive values, so it refuses priors that would change nothing.
    if priors is not None and is_of_rates_alone(goal) and caller != "compare":
        priors.resolve(axes.labels)
        goal = carrying(goal, priors)
    elif priors is not None:
        goal = read_goal(functional, limits, costs=costs, priors=priors, effort=options.effort)
    goal = replace(goal, seed=settings.held_out.rng)
    if options.limits_in_each:
        goal = goal.with_limits_in_each(str(named.as_condition) for named in settings.events.by)
    if options.guarantee is not None:
        goal = replace(goal, risk=1 - options.guarantee, confidence=options.guarantee)
    # Binding shows whether each fits the classes. The limits go first: the user named them,
    # while the functional may only be their default.
    for member in reversed(goal.functionals):
        member.bind(axes)
    return goal, axes


def _check_needs_limits(settings: Settings, has_limits: bool) -> None:
    outputs = settings.outputs
    if settings.goal.limits_in_each and not (has_limits and settings.events.by):
        raise InputError("`limits_in_each=` needs `limits=`, and the conditions in `by=`.")
    if outputs.mixture and (settings.goal.limits_in_each or settings.goal.prices):
        raise InputError("`mixture=` cannot be used with `limits_in_each=` or `prices=`.")
    if outputs.mixture and not has_limits:
        raise InputError("`mixture=` applies under `limits=`; without them no mixture does better.")
    if outputs.mixture and outputs.save is None:
        raise InputError("`mixture=` says which policy `save=` writes, so it needs `save=`.")
    if settings.goal.guarantee is not None and (outputs.mixture or not has_limits):
        raise InputError(
            "`guarantee=` needs `limits=`, and is for single policies, not `mixture=`."
        )


def _by_exact_name(
    system_labels: dict[str, tuple[Label, ...]], systems: list[System]
) -> dict[str, tuple[Label, ...]]:
    names = [system.source.name for system in systems]
    index = NameIndex(names)
    return {
        names[index.require(name, "`system_labels=`", "systems")]: labels
        for name, labels in system_labels.items()
    }


def truth_and_systems_of_test(truth: object, settings: Settings) -> tuple[object, object]:
    """Return the test events' truth, or None if it is unknown, and their systems."""
    test: object = settings.held_out.test
    if isinstance(test, tuple) and len(test) == 2:
        return test[0], test[1]
    # A test table has its truth in a column of the same name.
    return truth if isinstance(truth, str) else None, test


def _read_test(
    truth: object, axes: Axes, settings: Settings, systems: list[System]
) -> NewEvents | None:
    if settings.held_out.test is None:
        return None
    truth, test = truth_and_systems_of_test(truth, settings)
    if truth is None:
        raise InputError(
            "`test=` must be a pair (truth, systems), unless the truth is a column's name."
        )
    for role in (settings.events.weights, settings.events.group):
        is_column_name = isinstance(role, str) and isinstance(truth, str)
        if role is not None and not is_column_name:
            raise InputError(
                "With `test=`, give `weights=` and `group=` as columns that both tables have."
            )
    if settings.events.has_circumstances_by_value:
        raise InputError("With `test=`, give `by=` and `looks=` as columns that both tables have.")
    needed = [column for system in systems for column in system.source.columns]
    return read_new_events(axes, truth, test, settings, needed)
