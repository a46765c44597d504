"""Each system alone: its best operating point, and how that does on held-out events."""

from collections.abc import Mapping
from typing import Unpack

import numpy as np

from rocfold.analysis.judging import choice_among, system_findings
from rocfold.core.aliases import ColumnLike, SystemsLike
from rocfold.core.events import Events
from rocfold.core.systems import System
from rocfold.functionals.public import FunctionalLike
from rocfold.inference.guarantee import require_enough_events
from rocfold.inference.splits import Splits
from rocfold.learning.best_of import BestOf
from rocfold.learning.cross_validation import cross_validate
from rocfold.learning.dataset import Dataset, moved
from rocfold.learning.one_system import SystemLearner
from rocfold.learning.second_opinion import SecondOpinion
from rocfold.results.building import build_evaluation
from rocfold.results.deployment import check_deliverable, deliver
from rocfold.results.evaluation import Evaluation
from rocfold.results.findings import Findings
from rocfold.study.options import Options
from rocfold.study.preparation import prepare
from rocfold.study.settings import read_settings
from rocfold.study.study import Study


def evaluate(
    truth: ColumnLike,
    systems: SystemsLike,
    functional: FunctionalLike = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Find each system's best operating point, and check it on held-out events.

    `systems` is a dict of scores or families by name, one system's scores, or a score table: a
    frame, the path of a file, a list of files to join, or a dict of files by class. With a table,
    `truth` and `weights` may be column names. The truth may also be a flag for each class.
    `functional` is what "best" means; by default, Bayes cost with every error costing 1.

    Options:
        costs: a cost matrix for Bayes cost, or the path of a cost file.
        priors: "equal", or a share for each class. By default the sample's weighted shares.
        labels: the classes, in the order that bare arrays follow. By default, sorted.
        classes: {name: labels}, to make one class of several labels, or to rename one.
        positive: the class that high scores point to. Among more than two, it may be a list, and
            is set against the rest.
        order: the classes from low score to high, for one score and more classes.
        weights: each event's weight, by default a sampling weight.
        repeats: the weights are counts of events, which folds may split.
        group: each event's subject or scene. A group stays together in folds and resamples.
        system: the systems to use: names, {name: {class: column}}, or "label+confidence".
        system_labels: {name: labels} for systems whose labels are not the classes. For one
            score they name its bands, from low to high.
        lower: the systems whose scores run the other way; True for all.
        family: the kind of policy, or "auto".
        limits: the worst values allowed, as {"fpr": 0.01} or {"friend:hostile": 0.01}. If no
            system meets them, `InfeasibleError` is raised, and its `nearest` is the result.
        guarantee: the confidence with which the limits must hold on new events.
        mixture: under limits, save the best random mixture in place of the best single policy.
        reject: allow the decision "reject", which declares no class.
        confusers: classes outside the library, whose right decision is "reject".
        renormalise: with confusers, whether the other classes' scores are made to add up to 1
            again: "always", "never", or "auto" where they are shown to be probabilities.
        effort: the most work to spend on each proof, in scores visited.
        drop_missing: leave out rows with a missing value, for each system separately.
        missing_value: a value that marks a missing cell; its rows are left out.
        rank_by: a ROC functional, such as "auc", to rank the systems by in place of their values.
        by: the conditions to report apart: a column, its name, or several to cross. A name such
            as "range=5,10" cuts numbers into bands.
        limits_in_each: the limits must hold in every condition.
        looks: each row's object. An object's rows are combined, and get one decision.
        prices: for `recommend` only, {name: price} of asking each system about one event.
        budget: for `recommend` only, the most that the mean price may be. Without it, the prices
            add to the costs.
        folds: stratified folds for the held-out figures (default 5); 0 for none.
        test: in place of folds: a table with the same columns, or a pair (truth, systems).
        rng: the seed (default 0), or a NumPy generator.
        on: the key column, or columns, on which a list of files is joined; "row" for their order.
        long: the column, or columns, that name each row's system in a long table; or "none".
        columns: the names of the columns of a file without a header, or {file: names}.
        sheet: the sheet of a workbook, if several hold a score table; "A,B" for one per class.
        encoding: that of the text files, if it is not UTF-8.
        report: a path for the HTML report.
        summary: a path for the summary as a CSV table.
        save: a path for the best policy.
        manifold: a path for a CSV table of each system's manifold.
    """
    study = prepare("evaluate", truth, systems, functional, read_settings(options, "evaluate"))
    datasets = {system.source.name: study.dataset([system]) for system in study.systems}
    learners = {name: study.learner_alone(name, data) for name, data in datasets.items()}
    families = [data.families[name] for name, data in datasets.items()]
    study.require_effort_is_used(families, study.events)
    check_deliverable(datasets.values(), study.settings.outputs)
    needs_split = any(family.as_thresholds() is None for family in families)
    study = study.choosing_among(len(learners), needs_split=needs_split)
    if study.goal.risk is not None:
        for name, data in datasets.items():
            require_enough_events(
                learners[name].family_on(data), study.goal.shared_among(len(learners))
            )
    first, *others = study.systems
    if all(np.array_equal(system.missing, first.missing) for system in others):
        findings = _on_shared_rows(study, datasets, learners)
    else:
        findings = _on_own_rows(study, datasets, learners)
    result = build_evaluation(study, findings)
    deliver(result, study.settings.outputs)
    return result


def _on_shared_rows(
    study: Study, datasets: Mapping[str, Dataset], learners: Mapping[str, SystemLearner]
) -> Findings:
    """Return the findings for each system and for the choice, from one pass over the folds."""
    events = next(iter(datasets.values())).events
    data = Dataset(events, [alone.families[name] for name, alone in datasets.items()])
    splits = study.splits(events)
    best = cross_validate(_best_system(study, data, learners), data, study.goal, splits, refit=True)
    dropped = study.dropped(study.systems[:1])
    systems = {
        name: system_findings(study, learner, data, best.candidate(name), dict(dropped))
        for name, learner in learners.items()
    }
    usable, _ = study.shared_events([])
    return Findings(
        events=usable,
        size=len(usable),
        systems=systems,
        choice=choice_among(study, best, data, systems),
        splits=[splits],
        second_opinion=SecondOpinion.on([best], data, study.goal),
    )


def _on_own_rows(
    study: Study, datasets: Mapping[str, Dataset], learners: Mapping[str, SystemLearner]
) -> Findings:
    """Return the findings for systems that lack different rows.

    Each has folds of its own rows. The choice needs folds that they share, over all the rows.
    """
    events, rows = study.shared_events([])
    shared_splits = study.splits(events)
    share = study.goal.shared_among(len(learners))
    systems = {}
    splits = []
    rivals = []
    for system, (name, data) in zip(study.systems, datasets.items()):
        alone = cross_validate(learners[name], data, share, study.splits(data.events), refit=True)
        systems[name] = system_findings(study, learners[name], data, alone, study.dropped([system]))
        splits.append(alone.splits)
        outputs = system.take(rows)
        if alone.folds and _can_always_be_tuned(outputs, events, shared_splits):
            rivals.append(moved(data.families[name], events, outputs))
    choice = None
    if len(rivals) > 1:
        data = Dataset(events, rivals, has_gaps=True)
        learner = _best_system(study, data, learners)
        best = cross_validate(
            learner, data, study.goal, shared_splits, activity="Choosing a system"
        )
        choice = choice_among(study, best, data, systems)
    return Findings(events=events, size=len(events), systems=systems, choice=choice, splits=splits)


def _best_system(study: Study, data: Dataset, learners: Mapping[str, SystemLearner]) -> BestOf:
    """Return the learner that picks the best of the dataset's systems.

    A tie goes to the first candidate. They are put in an arbitrary order that their own outputs
    set, so that the held-out figures do not change when columns are reordered or renamed.
    """
    names = sorted(data.families, key=lambda name: data.families[name].outputs[:100].tobytes())
    return BestOf({name: learners[name] for name in names}, study.rank_by)


def _can_always_be_tuned(system: System, events: Events, splits: Splits) -> bool:
    """Return whether no fold holds all of the system's events of some class."""
    if not splits.count:
        return False
    folds = splits.fold_of[~system.missing]
    codes = events.codes[~system.missing]
    return all(np.ptp(folds[codes == code]) > 0 for code in np.unique(codes))
