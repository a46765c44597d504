"""From the arguments of `evaluate`, `fuse` or `compare` to a study."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from rocfold.core.aliases import PathLike
from rocfold.core.arguments import confidence_level, read_seed
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label, NameIndex, as_labels, plain_label
from rocfold.families.cuts.contrast import LineFamily
from rocfold.families.public import Family, bare_family
from rocfold.families.registry import read_family_type
from rocfold.families.system import AnySystemFamily, SystemFamily
from rocfold.functionals.public import bare_functional
from rocfold.goals.goal import Goal
from rocfold.goals.limits import read_limits
from rocfold.goals.reading import read_effort, read_goal
from rocfold.inference.folds import read_folds
from rocfold.inputs.files.cost_files import read_cost_file
from rocfold.inputs.files.formats import FileOptions
from rocfold.inputs.files.score_files import paths_in
from rocfold.inputs.matrices import named_decisions, read_matrix
from rocfold.inputs.system_forms import Reading
from rocfold.inputs.truth import read_events
from rocfold.manifold.functionals import is_roc_functional, roc_functional
from rocfold.storage.atomic import check_output
from rocfold.study.new_events import NewEvents
from rocfold.study.recipe import OUTPUTS, Recipe
from rocfold.study.study import Study
from rocfold.study.systems import (
    Data,
    file_options,
    read_systems,
    refuse_unused_order,
    with_default_order,
)


class Options(TypedDict, total=False):
    """The keywords that `evaluate` and `fuse` share. `evaluate` documents them."""

    costs: Any
    priors: Any
    labels: Any
    positive: object
    order: Any
    weights: Any
    repeats: bool
    group: Any
    test: Any
    guarantee: float | None
    system: Any
    system_labels: Any
    lower: Any
    family: str
    drop_missing: bool
    missing_value: Label | None
    limits: Any
    mixture: bool
    reject: bool
    confusers: Any
    effort: int | float | None
    rank_by: Any
    folds: int | None
    rng: Any
    save: PathLike | None
    manifold: PathLike | None
    report: PathLike | None
    summary: PathLike | None
    on: Any
    sheet: str | None
    encoding: str | None


def prepare(truth: Any, systems: Any, functional: Any, options: Options, caller: str) -> Study:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}")
    kind = read_family_type(options.get("family", "auto"))
    folds, seed = (
        read_folds(5 if options.get("folds") is None else options["folds"]),
        read_seed(options.get("rng", 0)),
    )
    if is_roc_functional(functional):
        raise InputError(
            "A functional of a whole curve picks no operating point. Give it in `rank_by=`."
        )
    bare_functional(functional)
    rank_by = None if options.get("rank_by") is None else roc_functional(options["rank_by"])
    files = file_options(options.get("encoding"), options.get("sheet"), options.get("on"))
    tables = paths_in(systems) if isinstance(truth, str) else []
    others = [options["costs"]] if isinstance(options.get("costs"), str | os.PathLike) else []
    others += paths_in(options.get("test")) if isinstance(truth, str) else []
    files.refuse_unused(tables, others)
    _check_outputs(options, tables + others)
    recipe = Recipe.of(caller, truth, systems, functional, options, tables + others)
    marker = options.get("missing_value")
    marker = None if marker is None else plain_label(marker)
    drop_missing = options.get("drop_missing", False) or marker is not None

    data, truth_name = (
        Data.of(systems, truth, files, drop_missing, options.get("weights"), options.get("group")),
        truth,
    )
    truth, truth_columns = data.column(truth, "truth")
    weights, weight_columns = data.column(options.get("weights"), "weights")
    group, group_columns = data.column(options.get("group"), "group")
    key_columns = [data.column(name, "on")[1][0] for name in files.on]
    events = read_events(
        truth,
        labels=options.get("labels"),
        positive=options.get("positive"),
        order=options.get("order"),
        weights=weights,
        repeats=options.get("repeats", False),
        group=group,
        reject=options.get("reject", False),
        confusers=options.get("confusers"),
        drop_missing=drop_missing,
        missing_value=marker,
    )
    prototypes = {
        name: bare
        for name, own in data.by_name.items()
        if isinstance(own, Family) and isinstance(bare := bare_family(own), SystemFamily)
    }
    for name, own in prototypes.items():
        if kind is not None and kind.kind != own.kind:
            raise InputError(
                f"`family=` is {kind.kind}, but {name!r} is already a {own.kind} family."
            )
        events = _with_direction_of(own, name, events)
    if kind is not None and kind.implies_order:
        events = with_default_order(events, options.get("labels"))
    goal, events = _goal(functional, options, events)
    goal = replace(goal, seed=seed)
    own_labels = _read_own_labels(options.get("system_labels"))
    found, left = read_systems(
        data,
        events,
        Reading(
            events.axes,
            marker,
            (kind is not None and kind.cuts_one_score) or options.get("order") is not None,
            kind is not None and kind.is_fixed,
            own_labels,
        ),
        taken=truth_columns + weight_columns + group_columns + key_columns,
        wanted=options.get("system"),
        lower=options.get("lower"),
        drop_missing=drop_missing,
    )
    refuse_unused_order(options.get("order"), found)
    known = NameIndex([own.source.name for own in found])
    own_labels = {
        str(known.names[known.require(name, "`system_labels=`", "systems")]): labels
        for name, labels in own_labels.items()
    }
    test, repeats = (
        _test_events(options, truth_name, events.axes, drop_missing, files),
        options.get("repeats", False),
    )
    folds = folds if test is None else 0
    return Study(
        events,
        found,
        left,
        goal,
        rank_by,
        kind,
        prototypes,
        own_labels,
        folds,
        seed,
        repeats,
        test,
        recipe,
    )


def _test_events(
    options: Options, truth: Any, axes: Axes, drop_missing: bool, files: FileOptions
) -> NewEvents | None:
    if (test := options.get("test")) is None:
        return None
    if options.get("folds"):
        raise InputError("`test=` takes the place of `folds=`. Give one of the two.")
    weights, group = options.get("weights"), options.get("group")
    if isinstance(test, tuple) and len(test) == 2:
        truth, test = test
    elif not isinstance(truth, str):
        raise InputError(
            "`test=` must be a pair (truth, systems), unless the truth is a column's name."
        )
    if any(
        own is not None and not (isinstance(own, str) and isinstance(truth, str))
        for own in (weights, group)
    ):
        raise InputError(
            "With `test=`, give `weights=` and `group=` as columns that both tables have."
        )
    repeats = options.get("repeats", False)
    return NewEvents.read(
        axes,
        truth,
        test,
        weights=weights,
        repeats=repeats,
        group=group,
        drop_missing=drop_missing,
        files=files,
        missing_value=options.get("missing_value"),
    )


def _read_own_labels(given: Any) -> dict[str, tuple[Label, ...]]:
    if given is not None and not isinstance(given, Mapping):
        raise InputError("`system_labels=` must be a dict of each system's labels by its name.")
    own = {
        str(name): as_labels(labels, "`system_labels=`") for name, labels in (given or {}).items()
    }
    if any(len(labels) < 2 for labels in own.values()):
        raise InputError("`system_labels=` must give each system at least two labels, as NAME=a,b.")
    return own


def _with_direction_of(family: AnySystemFamily, name: str, events: Events) -> Events:
    """A family of cuts was built with a positive class or an order, which must still hold."""
    if not isinstance(family, LineFamily):
        return events
    axes, known = events.axes, {}
    for option in ("positive", "order"):
        ours, theirs = getattr(axes, option), getattr(family.events.axes, option)
        if None not in (ours, theirs) and ours != theirs:
            raise InputError(f"The family {name!r} was built with another `{option}=`.")
        known[option] = theirs if ours is None else ours
    return replace(events, axes=replace(axes, **known))


def _check_outputs(options: Mapping[str, Any], inputs: list[PathLike]) -> None:
    claimed: dict[Path, str] = {}
    for name in OUTPUTS:
        if (path := options.get(name)) is not None:
            check_output(path, inputs)
            if (first := claimed.setdefault(Path(path).resolve(), name)) != name:
                raise InputError(f"`{first}=` and `{name}=` name the same file. Give each its own.")


def _goal(functional: Any, options: Options, events: Events) -> tuple[Goal, Events]:
    """The goal, and the events with any further decisions that its costs name."""
    costs, axes = options.get("costs"), events.axes
    if isinstance(costs, str | os.PathLike):
        costs = read_cost_file(costs, axes.labels, options.get("encoding"))
    costs = None if costs is None else read_matrix(costs, "`costs=`")
    extra = named_decisions(costs or bare_functional(functional).costs, axes)
    axes = replace(axes, decisions=axes.decisions + extra)
    limits = read_limits(options.get("limits"), axes)
    if options.get("mixture") and not limits:
        raise InputError("`mixture=` applies under `limits=`; without them no mixture does better.")
    if options.get("mixture") and options.get("save") is None:
        raise InputError("`mixture=` says which policy `save=` writes, so it needs `save=`.")
    goal = read_goal(
        None if functional is None else bare_functional(functional),
        limits,
        effort=read_effort(options.get("effort")),
        costs=costs,
        priors=options.get("priors"),
    )
    if (level := options.get("guarantee")) is not None:
        if not limits or options.get("mixture"):
            raise InputError(
                "`guarantee=` needs `limits=`, and is for single policies, not `mixture=`."
            )
        if (level := confidence_level(level, "`guarantee=`")) < 0.5:
            raise InputError(
                f"`guarantee=` is a confidence, such as 0.95, not a risk; got {level:g}."
            )
        goal = replace(goal, risk=1 - level, confidence=level)
    for own in goal.functionals[::-1]:
        own.bind(axes)
    return goal, replace(events, axes=axes)
