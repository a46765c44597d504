"""Putting together, checking and writing out the result of `evaluate` or `fuse`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocfold.analysis.areas import area_in, measure_for
from rocfold.analysis.fits import Fit, operating_point, unseen_confusers
from rocfold.core.errors import InputError, warn
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS
from rocfold.families.public import Family
from rocfold.families.system import AnySystemFamily
from rocfold.functionals.public import public_functional
from rocfold.goals.ties import ranked
from rocfold.inference.splits import Splits
from rocfold.manifold.files import save_manifolds
from rocfold.manifold.summaries import PairAreas, Summary, auc_mu
from rocfold.points.misses import infeasible, total_miss
from rocfold.results import baselines, warning_signs
from rocfold.results.evaluation import Evaluation, Origin, origin_of
from rocfold.results.systems import SystemResult
from rocfold.search.event_family import AnyEventFamily
from rocfold.study.preparation import Options
from rocfold.study.study import Study, part_of

# AUC-μ sorts every pair of classes.
_MOST_CLASSES_FOR_AUC_MU = 50


def system_result(
    study: Study,
    family: AnyEventFamily,
    fits: Sequence[Fit],
    splits: Splits,
    dropped: dict[Label | None, int],
) -> SystemResult:
    events, goal, part = (
        family.events,
        study.goal.shared_among(len(study.systems)),
        part_of(family),
    )
    point = operating_point(family, goal, fits, splits, study.seed, study.test)
    unseen = unseen_confusers(events, goal, lambda held, own: Fit.without(held, family, own))
    return SystemResult(
        **vars(replace(point, unseen_confusers=unseen)),
        family=part.kind,
        columns=part.source.columns,
        events=len(events),
        dropped=dropped,
        untuned=baselines.plain_argmax(goal, events, part.system) if part is family else None,
        least_cost=baselines.least_cost(goal, events, part.system) if part is family else None,
        rank_value=None if study.rank_by is None else study.rank_by(Family(family)),
        _family=Family(family),
        **(_summaries(part) if part is family else {}),
    )


def _summaries(family: AnySystemFamily) -> dict[str, Any]:
    events, system = family.events, family.system
    library = events.axes.library
    measure = measure_for(events, system)
    if measure is None:
        return {}
    if measure != "hand-till":
        area = area_in(family)
        classes = int((events.totals[events.axes.in_library] > 0).sum())
        summary = Summary(area.value, chance=1 / math.factorial(classes), parts={})
        return {measure: summary, f"{measure}_interval": area.interval()} if classes > 1 else {}
    areas = PairAreas(events, system.values)
    found = {"hand_till": areas.hand_till(), "auc_one_vs_rest": areas.one_vs_rest()}
    if len(library) <= _MOST_CLASSES_FOR_AUC_MU:
        found["auc_mu"] = auc_mu(events, system.values)
    return found


def shared_fields(
    study: Study,
    events: Events,
    families: Sequence[AnyEventFamily],
    results: Sequence[SystemResult],
    splits: Sequence[Splits],
    bound: float | None,
    more_notes: Sequence[str | None] = (),
) -> dict[str, Any]:
    """The fields of an `Evaluation`. Its warnings are also raised here."""
    names = [part_of(family).source.name for family in families]
    functional = study.goal.functional
    judge = study.rank_by or functional
    values = {
        name: np.nan
        if not own.feasible
        else own.value
        if own.rank_value is None
        else own.rank_value
        for name, own in sorted(zip(names, results), key=lambda pair: total_miss(pair[1]))
    }
    notes = [
        warning_signs.cost_note(functional, events),
        warning_signs.idle_reject_note(study.goal, events),
        *(split.shortfall for split in splits),
    ]
    for name, family, result in zip(names, families, results):
        part = part_of(family)
        notes += [
            warning_signs.numbered_columns_note(part.system),
            warning_signs.leak_note(part.system),
            warning_signs.column_order_note(part.events, part.system) if part is family else None,
            warning_signs.direction_note(
                name, result.vus if result.auc is None else result.auc, part.source.lower
            )
            if part.source.form != LABELS
            else None,
            warning_signs.abandoned_note(name, result.confusion) if result.feasible else None,
            warning_signs.broken_limit_note(name, result),
        ]
    warnings = tuple(dict.fromkeys(note for note in (*notes, *more_notes) if note))
    for note in warnings:
        warn(note)
    return {
        "events": len(events),
        "labels": events.axes.labels,
        "functional": public_functional(functional),
        "systems": dict(zip(names, results)),
        "ranking": tuple(ranked(values, judge.direction)),
        "ranked_by": judge.name,
        "constant": baselines.best_constant(study.goal, events),
        "costliest_error": baselines.costliest_error(functional, events.axes),
        "left": study.left,
        "tested": study.test is not None,
        "folds": max(split.count for split in splits),
        "warnings": warnings,
        "_origin": Origin(
            study.goal,
            study.recipe,
            bound,
            {name: own._family for name, own in zip(names, results)},
            {name: type(part_of(own)) for name, own in zip(names, families)},
        ),
    }


def deliver(
    result: Evaluation, families: Mapping[str, AnyEventFamily], options: Options, seed: int
) -> None:
    """Write the files that were asked for. A policy that breaks its limits is never saved."""
    if (path := options.get("manifold")) is not None:
        save_manifolds(
            {name: Family(own).manifold(rng=seed) for name, own in families.items()}, path
        )
    if (path := options.get("report")) is not None:
        result.report(path)
    if (path := options.get("summary")) is not None:
        result.to_csv(path)
    point = result.best
    if options.get("mixture") and point.mixture is None and point.feasible:
        raise InputError(
            "There is no mixture for this goal: it and its limits must be linear in the confusion, "
            "or ratios of such. Leave out `mixture=`."
        )
    if options.get("mixture") and point.mixture is not None:
        point = point.mixture
    if not point.feasible:
        raise infeasible(point, result, origin_of(result).bound)
    if (path := options.get("save")) is not None:
        point.policy.save(path)
