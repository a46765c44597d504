"""The commands."""

import inspect
import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from rocfold import dask as on_dask
from rocfold.analysis.apply import write_decisions
from rocfold.analysis.check import Check, check
from rocfold.analysis.compare import Comparison, compare
from rocfold.analysis.evaluate import evaluate
from rocfold.analysis.fuse import fuse
from rocfold.analysis.inputs import file_options
from rocfold.analysis.results import Evaluation, Fusion
from rocfold.cli import options as opt
from rocfold.cli.terminal import talking, tell
from rocfold.core.errors import InfeasibleError, InputError
from rocfold.io.atomic import PathLike, check_output, replacing
from rocfold.io.export import exported_source
from rocfold.io.policy_files import load_policy
from rocfold.io.tables import named_files, paths_in
from rocfold.report.words import with_flags

Command = Callable[..., None]
Analysis = Callable[..., Evaluation | Comparison]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"rocfold {metadata.version('rocfold')}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Where to operate a classifier, which errors to expect, and whether fusion helps."""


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
    _show(result, as_json)


@contextmanager
def _showing_nearest_miss(as_json: bool) -> Iterator[None]:
    try:
        yield
    except InfeasibleError as error:
        if error.nearest is not None:
            _show(error.nearest, as_json)
        raise


def _show(result: Evaluation | Comparison | Check, as_json: bool) -> None:
    if isinstance(result, Evaluation):
        result = replace(result, warnings=tuple(map(with_flags, result.warnings)))
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)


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


def _needs_dask(files: list[str], scheduler: str | None) -> bool:
    if scheduler is not None and len(files) > 1 and scheduler != "none":
        raise InputError("`scheduler=` takes one folder of Parquet files, or one such file.")
    is_folder = len(files) == 1 and Path(files[0]).is_dir()
    return is_folder if scheduler is None else scheduler != "none"


def _where(
    in_memory: Analysis, on_cluster: Analysis, files: list[str], scheduler: str | None
) -> Analysis:
    if not _needs_dask(files, scheduler):
        return in_memory
    return lambda truth, _, *rest, **options: on_cluster(
        truth, files[0], *rest, scheduler=scheduler, **options
    )


@app.command("evaluate")
@_with_shared_options()
def _evaluate(scheduler: opt.Scheduler = None, **shared: Any) -> None:
    """Each system alone: its best operating point and summaries."""
    _analyse(_where(evaluate, on_dask.evaluate, shared["files"], scheduler), **shared)


@app.command("fuse")
@_with_shared_options()
def _fuse(rules: opt.Rules = None, scheduler: opt.Scheduler = None, **shared: Any) -> None:
    """Each system alone, then the best fusion and whether it helps."""
    _analyse(_where(fuse, on_dask.fuse, shared["files"], scheduler), rules=rules, **shared)


@app.command("compare")
@_with_shared_options(but=("rank_by", "save", "mixture", "manifold", "report", "guarantee", "test"))
def _compare(measure: opt.MeasureName = None, **shared: Any) -> None:
    """Paired tests between the systems."""
    _analyse(compare, measure=measure, **shared)


@app.command("apply")
def _apply(
    policy: opt.PolicyFile,
    files: opt.ScoreFiles,
    output: opt.Output = None,
    on: opt.On = None,
    sheet: opt.Sheet = None,
    encoding: opt.Encoding = None,
    verbatim: opt.Verbatim = False,
    drop_missing: opt.DropMissing = False,
    seed: opt.Draws = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """The rows of FILE with the policy's decision added, as CSV; for a folder, as Parquet."""
    loaded = load_policy(policy)
    if _needs_dask(files, scheduler):
        if (
            output is None
            or any(own is not None for own in (on, sheet, encoding, seed))
            or verbatim
        ):
            raise InputError(
                "On Dask, apply needs a new folder in -o, and takes only `drop_missing=`."
            )
        with talking():
            on_dask.apply(loaded, files[0], output, drop_missing=drop_missing, scheduler=scheduler)
        return
    with talking(), _writing(output, [policy, *paths_in(files)]) as stream:
        write_decisions(
            loaded,
            named_files(files),
            file_options(encoding, sheet, on),
            stream,
            seed=seed,
            drop_missing=drop_missing,
            verbatim=verbatim,
        )


@app.command("export")
def _export(policy: opt.PolicyFile, output: opt.Output = None) -> None:
    """The policy as a Python file that needs only the standard library."""
    source = exported_source(load_policy(policy))
    with _writing(output, [policy]) as stream:
        stream.write(source)


@contextmanager
def _writing(output: Path | None, inputs: list[PathLike]) -> Iterator[TextIO]:
    if output is None or str(output) == "-":
        yield sys.stdout
        sys.stdout.flush()
        return
    check_output(output, inputs)
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream


@app.command("check")
def _check(
    policy: opt.PolicyFile,
    files: opt.ScoreFiles,
    truth: opt.Truth = "truth",
    on: opt.On = None,
    sheet: opt.Sheet = None,
    encoding: opt.Encoding = None,
    weights: opt.Weights = None,
    repeats: opt.Repeats = False,
    group: opt.Group = None,
    drop_missing: opt.DropMissing = False,
    seed: opt.Draws = None,
    as_json: opt.Json = False,
) -> None:
    """A saved policy on new truthed events, without retuning."""
    with talking():
        result = check(
            policy,
            truth,
            files,
            on=on,
            sheet=sheet,
            encoding=encoding,
            weights=weights,
            repeats=repeats,
            group=group,
            drop_missing=drop_missing,
            rng=seed or 0,
        )
    _show(result, as_json)
    if result.broken:
        raise typer.Exit(1)


def run() -> None:
    if hasattr(signal, "SIGPIPE"):
        # A reader that has seen enough, such as head, is no error.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.exit(main(sys.argv[1:]))


def main(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    try:
        app(arguments, prog_name="rocfold")
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except InfeasibleError as error:
        tell(str(error))
        return 1
    except (InputError, OSError) as error:
        tell(f"Error: {error}")
        return 2
    return 0
