"""The commands that tune on truthed scores: evaluate, fuse and compare."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rocfold.analysis.compare import Comparison, compare
from rocfold.analysis.evaluate import evaluate
from rocfold.analysis.fuse import fuse
from rocfold.cli import options as opt
from rocfold.cli.terminal import show, talking, tell
from rocfold.core.errors import InfeasibleError
from rocfold.partitioned.evaluate import evaluate as evaluate_on_dask
from rocfold.partitioned.fuse import fuse as fuse_on_dask
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion

Command = Callable[..., None]
Analysis = Callable[..., Evaluation | Comparison]


def _analyse(
    analysis: Analysis,
    files: opt.ScoreFiles,
    truth: opt.Truth = "truth",
    on: opt.On = None,
    sheet: opt.Sheet = None,
    encoding: opt.Encoding = None,
    system: opt.Systems = None,
    positive: opt.Positive = None,
    order: opt.Order = None,
    labels: opt.Labels = None,
    system_labels: opt.SystemLabels = None,
    lower: opt.Lower = None,
    weights: opt.Weights = None,
    repeats: opt.Repeats = False,
    group: opt.Group = None,
    drop_missing: opt.DropMissing = False,
    missing_value: opt.MissingValue = None,
    functional: opt.FunctionalName = None,
    costs: opt.Costs = None,
    priors: opt.Priors = None,
    family: opt.FamilyKind = "auto",
    limits: opt.Limits = None,
    guarantee: opt.Guarantee = None,
    reject: opt.Reject = False,
    confusers: opt.Confusers = None,
    effort: opt.Effort = None,
    rank_by: opt.RankBy = None,
    folds: opt.Folds = None,
    test: opt.TestFile = None,
    seed: opt.Seed = 0,
    as_json: opt.Json = False,
    save: opt.Save = None,
    mixture: opt.Mixture = False,
    manifold: opt.ManifoldFile = None,
    report: opt.Report = None,
    summary: opt.Summary = None,
    **own: Any,
) -> None:
    with talking(), _showing_nearest_miss(as_json):
        result = analysis(
            truth,
            files,
            functional,
            on=on,
            sheet=sheet,
            encoding=encoding,
            system=system,
            positive=positive,
            labels=opt.split_list(labels),
            system_labels=opt.parse_system_labels(system_labels),
            lower=lower,
            weights=weights,
            repeats=repeats,
            group=group,
            guarantee=guarantee,
            test=test,
            drop_missing=drop_missing,
            missing_value=missing_value,
            costs=costs,
            priors=opt.parse_priors(priors),
            family=family,
            folds=folds,
            rng=seed,
            order=opt.split_list(order),
            rank_by=rank_by,
            limits=limits,
            reject=reject,
            confusers=confusers,
            effort=effort,
            mixture=mixture,
            save=save,
            manifold=manifold,
            report=report,
            summary=summary,
            **own,
        )
    written = {"policy": save, "manifolds": manifold, "report": report, "summary": summary}
    for what, path in written.items():
        if path is not None:
            tell(f"Saved the {what} to {path}.")
    if save is not None and isinstance(result, Fusion) and result.verdict != "better":
        tell("That is the fused policy. For the best single system's, use evaluate --save.")
    show(result, as_json)


@contextmanager
def _showing_nearest_miss(as_json: bool) -> Iterator[None]:
    try:
        yield
    except InfeasibleError as error:
        if error.nearest is not None:
            show(error.nearest, as_json)
        raise


def _with_shared_options(but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command the options of `_analyse`, which it receives as keywords, beside its own."""

    def extend(command: Command) -> Command:
        shared = list(inspect.signature(_analyse).parameters.values())[1:-1]
        own = list(inspect.signature(command).parameters.values())[:-1]
        options = [option for option in shared + own if option.name not in but]
        command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
        command.__annotations__ = {option.name: option.annotation for option in options}
        return command

    return extend


def _where(
    in_memory: Analysis, on_cluster: Analysis, files: list[str], scheduler: str | None
) -> Analysis:
    if not opt.needs_dask(files, scheduler):
        return in_memory
    return lambda truth, _, *rest, **options: on_cluster(
        truth, files[0], *rest, scheduler=scheduler, **options
    )


@_with_shared_options()
def evaluate_command(scheduler: opt.Scheduler = None, **shared: Any) -> None:
    """Each system alone: its best operating point and summaries."""
    _analyse(_where(evaluate, evaluate_on_dask, shared["files"], scheduler), **shared)


@_with_shared_options()
def fuse_command(rules: opt.Rules = None, scheduler: opt.Scheduler = None, **shared: Any) -> None:
    """Each system alone, then the best fusion and whether it helps."""
    _analyse(_where(fuse, fuse_on_dask, shared["files"], scheduler), rules=rules, **shared)


@_with_shared_options(but=("rank_by", "save", "mixture", "manifold", "report", "guarantee", "test"))
def compare_command(measure: opt.MeasureName = None, **shared: Any) -> None:
    """Paired tests between the systems."""
    _analyse(compare, measure=measure, **shared)
