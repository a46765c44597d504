"""The commands that use a saved policy: apply, export and check."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import typer

from rocfold.analysis.apply import write_decisions
from rocfold.analysis.check import check
from rocfold.cli import options as opt
from rocfold.cli.terminal import show, talking
from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.inputs.files.score_files import named_files, paths_in
from rocfold.partitioned.apply import apply as apply_on_dask
from rocfold.policies.public import bare_policy
from rocfold.policy_files.export import exported_source
from rocfold.policy_files.files import load_policy
from rocfold.storage.atomic import check_output, replacing
from rocfold.study.systems import file_options


def apply_command(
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
    if opt.needs_dask(files, scheduler):
        if (
            output is None
            or any(own is not None for own in (on, sheet, encoding, seed))
            or verbatim
        ):
            raise InputError(
                "On Dask, apply needs a new folder in -o, and takes only `drop_missing=`."
            )
        with talking():
            apply_on_dask(loaded, files[0], output, drop_missing=drop_missing, scheduler=scheduler)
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


def export_command(policy: opt.PolicyFile, output: opt.Output = None) -> None:
    """The policy as a Python file that needs only the standard library."""
    source = exported_source(bare_policy(load_policy(policy)))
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


def check_command(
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
    show(result, as_json)
    if result.broken:
        raise typer.Exit(1)
