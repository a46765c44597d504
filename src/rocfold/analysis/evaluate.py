"""Each system alone: its best operating point, and how that does on held-out events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from rocfold.analysis import checks
from rocfold.analysis.results import Baseline, Evaluation, SystemResult
from rocfold.analysis.study import Options, Study, prepare
from rocfold.core.arrays import Ints
from rocfold.core.confusion import Confusion
from rocfold.core.errors import warn
from rocfold.core.events import Events
from rocfold.core.functionals.base import Functional
from rocfold.core.functionals.costs import BayesCost
from rocfold.core.labels import Label
from rocfold.core.objective import Objective, near_best, ranked
from rocfold.core.systems import LABELS
from rocfold.core.work import run_each
from rocfold.families.base import Family, Found, SystemFamily
from rocfold.families.contrast import Contrast, LineFamily
from rocfold.families.point import OperatingPoint
from rocfold.families.threshold import ThresholdFamily
from rocfold.inference.held_out import held_out
from rocfold.inference.splits import Splits
from rocfold.io.manifold_files import save_manifolds
from rocfold.manifold.roc import threshold_auc
from rocfold.manifold.summaries import PairAreas, Summary, auc_mu, volume

# AUC-μ sorts every pair of classes.
_MOST_CLASSES_FOR_AUC_MU = 50


def evaluate(
    truth: Any, systems: Any, functional: Functional | str | None = None, **options: Unpack[Options]
) -> Evaluation:
    """Find each system's best operating point, and check it on held-out events.

    `systems` is a dict of scores or families by name, one system's scores, or a score table: a
    frame or the path of a file. With a table, `truth` and `weights` may be column names.
    `functional` is what "best" means; by default, Bayes cost with every error costing 1.

    Options:
        costs: a cost matrix for Bayes cost, or the path of a cost file.
        priors: "equal", or a share for each class. By default the sample's weighted shares.
        labels: the classes, in the order that bare arrays follow. By default, sorted.
        positive: the class that high scores point to, where there are two.
        order: the classes from low score to high, for one score and more classes.
        weights: each event's weight.
        system: the systems to use: names, or {name: {class: column}}.
        lower: the systems whose scores run the other way; True for all.
        family: the kind of policy, or "auto".
        drop_missing: leave out rows with a missing value, for each system separately.
        missing_value: a value that marks a missing cell; its rows are left out.
        rank_by: a ROC functional, such as "auc", to rank the systems by in place of their values.
        folds: stratified folds for the held-out figures (default 5); 0 for none.
        rng: the seed (default 0), or a NumPy generator.
        save: a path for the best policy.
        manifold: a path for a CSV table of each system's manifold.
    """
    study = prepare(truth, systems, functional, options, "evaluate")
    families = [study.families([system])[0] for system in study.systems]
    splits: list[Splits] = []
    for family in families:
        same_rows = splits and family._events is families[0]._events
        splits.append(
            splits[0] if same_rows else Splits.of(family._events, study.folds, study.seed)
        )

    def tune(task: tuple[int, int | None]) -> Fit:
        index, fold = task
        family, split = families[index], splits[index]
        if fold is None:
            return Fit.of(family, study.functional)
        held = split.held(fold)
        return Fit.of(family._take(~held), study.functional).applied_to(family._take(held))

    tasks = [(index, run) for index, split in enumerate(splits) for run in split.runs]
    fits = dict(zip(tasks, run_each(tune, tasks, "Tuning")))
    results = [
        system_result(
            study,
            family,
            [fits[index, run] for run in splits[index].runs],
            splits[index],
            study.dropped([study.systems[index]]),
        )
        for index, family in enumerate(families)
    ]
    events = study.events.take(study.events.usable())
    result = Evaluation(**shared_fields(study, events, families, results, splits))
    write_outputs(result, {own._source.name: own for own in families}, options, study.seed)
    return result


def write_outputs(
    result: Evaluation, families: Mapping[str, Family[Any]], options: Options, seed: int
) -> None:
    if (path := options.get("manifold")) is not None:
        save_manifolds({name: own.manifold(rng=seed) for name, own in families.items()}, path)
    if (path := options.get("save")) is not None:
        result.best.policy.save(path)


@dataclass(frozen=True)
class Fit:
    """A search's answer on some events, and its decisions on the events held out from them."""

    found: Found[Any]
    merit: float
    decided: Ints | None = None

    @staticmethod
    def of(family: Family[Any], functional: Functional) -> "Fit":
        objective = Objective(functional, family._events)
        found = family._search(objective)
        return Fit(found, objective.merit(family._counts(found.policy)))

    def applied_to(self, held: Family[Any]) -> "Fit":
        return Fit(self.found, self.merit, held._decide(self.found.policy))


def best_of(fits: Sequence[Fit]) -> int:
    """The first of the equally good."""
    return int(near_best(np.array([fit.merit for fit in fits]))[0])


def pooled(fits: Sequence[Fit], splits: Splits) -> Ints:
    return splits.pool([fit.decided for fit in fits if fit.decided is not None])


def operating_point(
    study: Study, family: Family[Any], fits: Sequence[Fit], splits: Splits
) -> OperatingPoint:
    """`fits` are the search on all the events, and then on each fold's training events."""
    objective, unseen = Objective(study.functional, family._events), None
    if splits.count:
        unseen = held_out(family._events, pooled(fits, splits), objective.measure, study.seed)
    return family._point(fits[0].found, objective)._recorded(objective, unseen)


def system_result(
    study: Study,
    family: SystemFamily[Any],
    fits: Sequence[Fit],
    splits: Splits,
    dropped: dict[Label | None, int],
) -> SystemResult:
    events, untuned = family._events, None
    if family.kind != "labels" and (plain := family._untuned()) is not None:
        confusion = Confusion(family._counts(plain), events.axes)
        untuned = Baseline("argmax", study.functional(confusion), confusion)
    return SystemResult(
        **vars(operating_point(study, family, fits, splits)),
        family=family.kind,
        columns=family._source.columns,
        events=len(events),
        dropped=dropped,
        untuned=untuned,
        rank_value=None if study.rank_by is None else study.rank_by(family),
        _family=family,
        **_summaries(family),
    )


def _summaries(family: SystemFamily[Any]) -> dict[str, Any]:
    events, system = family._events, family._system
    library = events.axes.library
    if isinstance(family, ThresholdFamily):
        return {"auc": Summary(threshold_auc(family), chance=0.5, parts={})}
    if system.source.form == LABELS:
        return {}
    if len(library) == 2:
        line = Contrast.of(system, events.axes).line(system.values)
        return {"auc": volume(events, line, events.axes.sides_or_order("The AUC"))}
    if isinstance(family, LineFamily):
        return {"vus": volume(events, family._line, events.axes.ordered("The VUS"))}
    areas = PairAreas(events, system.values)
    found = {"hand_till": areas.hand_till(), "auc_one_vs_rest": areas.one_vs_rest()}
    if len(library) <= _MOST_CLASSES_FOR_AUC_MU:
        found["auc_mu"] = auc_mu(events, system.values)
    return found


def shared_fields(
    study: Study,
    events: Events,
    families: Sequence[SystemFamily[Any]],
    results: Sequence[SystemResult],
    splits: Sequence[Splits],
    more_notes: Sequence[str | None] = (),
) -> dict[str, Any]:
    """The fields of an `Evaluation`. Its warnings are also raised here."""
    names = [family._source.name for family in families]
    judge = study.rank_by or study.functional
    values = [own.value if own.rank_value is None else own.rank_value for own in results]
    notes = [checks.cost_note(study.functional, events), *(split.shortfall for split in splits)]
    for name, family, result in zip(names, families, results):
        notes += [
            checks.numbered_columns_note(family._system),
            checks.column_order_note(family._events, family._system),
            checks.direction_note(
                name, result.vus if result.auc is None else result.auc, family._source.lower
            ),
            checks.abandoned_note(name, result.confusion),
        ]
    warnings = tuple(dict.fromkeys(note for note in (*notes, *more_notes) if note))
    for note in warnings:
        warn(note)
    return {
        "events": len(events),
        "labels": events.axes.labels,
        "functional": study.functional,
        "systems": dict(zip(names, results)),
        "ranking": tuple(ranked(dict(zip(names, values)), judge.direction)),
        "ranked_by": judge.name,
        "constant": _best_constant(study.functional, events),
        "costliest_error": _costliest_error(study.functional, events),
        "left": study.left,
        "folds": max(split.count for split in splits),
        "warnings": warnings,
    }


def _best_constant(functional: Functional, events: Events) -> Baseline:
    objective, decisions = Objective(functional, events), events.axes.decisions

    def always(decision: int) -> Confusion:
        return Confusion(
            np.outer(events.totals, np.arange(len(decisions)) == decision), events.axes
        )

    if objective.linear is not None:
        merits = events.totals @ objective.linear
    else:
        merits = np.array([objective.merit(always(code).counts) for code in range(len(decisions))])
    best = int(near_best(merits)[0])
    return Baseline(f"always {decisions[best]}", functional(always(best)), always(best))


def _costliest_error(functional: Functional, events: Events) -> str | None:
    """In words, so that a transposed cost matrix shows."""
    if not isinstance(functional, BayesCost) or functional._costs is None:
        return None
    axes = events.axes
    costs = np.where(axes.wrong, functional._matrix(axes), -np.inf)
    truth, decision = np.unravel_index(costs.argmax(), costs.shape)
    return (
        f"deciding {axes.decisions[decision]} when the truth is {axes.labels[truth]} "
        f"costs {costs[truth, decision]:g}"
    )
