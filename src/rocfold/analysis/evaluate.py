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

    Each system is tuned alone, in the family of policies that suits its scores. `recommend` also
    tries recalibrating and combining the systems.

    Parameters
    ----------
    truth
        Each event's true class, or a flag for each class. With a table, it may be a column's name.
    systems
        A dict of scores or families by name, one system's scores, or a score table. That is a
        frame, the path of a file, a list of files to join, or a dict of files by class.
    functional
        What "best" means: a name such as "youden", a `Functional`, or a function of a confusion. By
        default it is the Bayes cost, with every error costing 1 unless there are `costs`.
    **options
        Any of the keywords below, which `recommend` and `fuse` share.

    Returns
    -------
    Evaluation
        Each system's policy and figures, and their ranking. Print it for the summary.

    Other Parameters
    ----------------
    costs
        A cost matrix for the Bayes cost, with the truth down, or the path of a cost file.
    priors
        "equal", or each class's share in use. By default, the sample's weighted shares. A goal of
        the rates alone, such as "youden", ignores them, but the predictive values do not.
    prevalence
        The positive class's share in use, such as 0.05. It states the `priors` of two classes.
    labels
        The classes, in the order that bare arrays follow. By default they are sorted.
    classes
        {name: labels}, to make one class of several labels, or to rename one.
    positive
        The class that high scores point to. Among more than two, it may be a list, and is set
        against the rest.
    order
        The classes from low score to high, for one score and more than two classes.
    weights
        Each event's weight, or the name of their column. By default it is a sampling weight.
    repeats
        Whether the weights are counts of events, which folds may split.
    group
        Each event's subject or scene. A group stays together in folds and resamples.
    system
        The systems to use: names, {name: {class: column}}, or "label+confidence".
    system_labels
        {name: labels}, for systems whose labels are not the classes. For one score they name its
        bands, from low to high.
    lower
        The systems whose scores run the other way, or True for all.
    family
        The kind of policy, or "auto".
    limits
        The worst values allowed, as {"fpr": 0.01} or {"friend:hostile": 0.01}.
    guarantee
        The confidence with which the limits must hold on new events.
    mixture
        Under limits, whether to save the best random mixture in place of the best single policy.
    reject
        Whether to allow the decision "reject", which declares no class.
    confusers
        The classes that cannot be declared, whose right decision is "reject".
    renormalise
        With confusers, whether the other classes' scores are made to add up to 1 again: "always",
        "never", or "auto" where they are shown to be probabilities.
    effort
        The most work to spend on each proof, in scores visited.
    drop_missing
        Whether to leave out rows with a missing value, for each system separately.
    missing_value
        A value that marks a missing cell. Its rows are left out.
    rank_by
        A ROC functional, such as "auc", to rank the systems by in place of their values.
    by
        The conditions to report apart: a column, its name, or several to cross. A name such as
        "range=5,10" cuts numbers into bands.
    limits_in_each
        Whether the limits must hold in every condition.
    looks
        Each row's object. An object's rows are combined, and get one decision.
    prices
        For `recommend` only, {name: price} of asking each system about one event.
    budget
        For `recommend` only, the most that the mean price may be. Without it, the prices add to the
        costs.
    folds
        The number of stratified folds for the held-out figures: 5 by default, or 0 for none.
    test
        Events to judge on, in place of folds: a table with the same columns, or a pair (truth,
        systems).
    rng
        The seed, which is 0 by default, or a NumPy generator.
    on
        The key column, or columns, on which a list of files is joined, or "row" for their order.
    long
        The column, or columns, that name each row's system in a long table, or "none".
    columns
        The names of the columns of a file without a header, or {file: names}.
    sheet
        The sheet of a workbook, if several hold a score table, or "A,B" for one per class.
    encoding
        That of the text files, if it is not UTF-8.
    report
        A path for the HTML report.
    summary
        A path for the summary as a CSV table.
    save
        A path for the best policy.
    manifold
        A path for a CSV table of each system's manifold.

    Raises
    ------
    InputError
        If the data or an option cannot be used. The message says why, and what to do.
    InfeasibleError
        If no policy meets the limits. Its `nearest` is the result.

    Examples
    --------
    >>> import rocfold as rf
    >>> result = rf.evaluate("truth", "examples/sonar.csv", "youden", positive="mine")
    >>> result.ranking
    ('low', 'high', 'mid')
    >>> result.best.held_out
    <0.3817, 95% interval 0.229 to 0.5251>
    >>> result.best.diagnostics.held_out["mine"].sensitivity
    <0.7838, 95% interval 0.6737 to 0.899>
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
