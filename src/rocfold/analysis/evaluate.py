"""Each system alone: its best operating point, and how that does on held-out events."""

from typing import Any, Unpack

from rocfold.analysis.assembly import deliver, shared_fields, system_result
from rocfold.analysis.fits import Fit
from rocfold.functionals.public import Functional
from rocfold.inference.guarantee import require_enough_events
from rocfold.inference.splits import Splits
from rocfold.results.evaluation import Evaluation
from rocfold.runtime.threads import run_each
from rocfold.search.results import least_bound
from rocfold.study.preparation import Options, prepare
from rocfold.study.study import part_of


def evaluate(
    truth: Any, systems: Any, functional: Functional | str | None = None, **options: Unpack[Options]
) -> Evaluation:
    """Find each system's best operating point, and check it on held-out events.

    `systems` is a dict of scores or families by name, one system's scores, or a score table: a
    frame, the path of a file, a list of files to join, or a dict of files by class. With a table,
    `truth` and `weights` may be column names.
    `functional` is what "best" means; by default, Bayes cost with every error costing 1.

    Options:
        costs: a cost matrix for Bayes cost, or the path of a cost file.
        priors: "equal", or a share for each class. By default the sample's weighted shares.
        labels: the classes, in the order that bare arrays follow. By default, sorted.
        positive: the class that high scores point to, where there are two.
        order: the classes from low score to high, for one score and more classes.
        weights: each event's weight: a sampling weight, or a count of events if `repeats`.
        group: each event's subject or scene. A group stays together in folds and resamples.
        system: the systems to use: names, or {name: {class: column}}.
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
        effort: the most work to spend on each proof, in scores visited.
        drop_missing: leave out rows with a missing value, for each system separately.
        missing_value: a value that marks a missing cell; its rows are left out.
        rank_by: a ROC functional, such as "auc", to rank the systems by in place of their values.
        folds: stratified folds for the held-out figures (default 5); 0 for none.
        test: in place of folds: a table with the same columns, or a pair (truth, systems).
        rng: the seed (default 0), or a NumPy generator.
        on: the key column, or columns, on which a list of files is joined.
        sheet: the sheet of a workbook, if several hold a score table.
        encoding: that of the text files, if it is not UTF-8.
        report: a path for the HTML report.
        summary: a path for the summary as a CSV table.
        save: a path for the best policy.
        manifold: a path for a CSV table of each system's manifold.
    """
    study = prepare(truth, systems, functional, options, "evaluate")
    families = [study.singles([own], study.team([own]))[0] for own in study.systems]
    study.check_effort(families)
    goal = study.goal.shared_among(len(families))
    for family in families if goal.risk else ():
        require_enough_events(family, goal)
    splits: list[Splits] = []
    for family in families:
        same_rows = splits and family.events is families[0].events
        splits.append(splits[0] if same_rows else Splits.of(family.events, study.folds, study.seed))

    def tune(task: tuple[int, int | None]) -> Fit:
        index, fold = task
        if fold is None:
            return Fit.of(families[index], goal)
        return Fit.without(splits[index].held(fold), families[index], goal)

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
    events, _ = study.events.counted(study.events.usable(), study.repeats)
    bound = least_bound([fits[index, None].found.bound for index in range(len(families))])
    result = Evaluation(**shared_fields(study, events, families, results, splits, bound))
    deliver(result, {part_of(own).source.name: own for own in families}, options, study.seed)
    return result
