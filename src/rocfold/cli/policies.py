"""The commands that use a saved policy: apply, export and check.

Each imports what only it needs, so that every command starts quickly.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from rocfold.cli.detections import Images, Names, names_by_file
from rocfold.cli.options import (
    Draws,
    Json,
    Output,
    PolicyFile,
    ScoreFiles,
    Verbatim,
    as_keywords,
    needs_dask,
    with_flags_for,
)
from rocfold.cli.terminal import Style, reporting_to_stderr, show
from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.inputs.files.score_files import named_files, paths_in
from rocfold.policies.public import saved_policy
from rocfold.report.words import with_flags
from rocfold.storage.atomic import check_output, replacing
from rocfold.study.settings import read_settings

_FILE_FLAGS = ("on", "sheet", "columns", "long", "encoding")

Confidence = Annotated[
    float,
    typer.Option(
        "--confidence", metavar="LEVEL", help="Of the verdict on drift, and the errors' intervals."
    ),
]


@with_flags_for(*_FILE_FLAGS, "drop_missing", "scheduler")
def apply_command(
    policy: PolicyFile,
    files: ScoreFiles,
    output: Output = None,
    verbatim: Verbatim = False,
    seed: Draws = None,
    images: Images = None,
    names: Names = None,
    **flags: Any,
) -> None:
    """The rows of FILE with the policy's decision added, as CSV; for a folder, as Parquet.

    A policy from detections writes the kept or fused marks, in the format of the first detector's.
    """
    from rocfold.analysis.apply import write_decisions
    from rocfold.analysis.detection.applying import write_kept_marks
    from rocfold.analysis.detection.options import reading_for_marks, refuse_options_for_marks
    from rocfold.detectors.applying import mark_policy
    from rocfold.policy_files.files import load_policy

    loaded = load_policy(policy)
    flags |= {"images": images, "names": names_by_file(names)}
    if mark_policy(loaded) is not None:
        destination = None if str(output) == "-" else output
        with reporting_to_stderr(prints_rows=destination is None):
            write_kept_marks(loaded, policy, files, reading_for_marks(flags), destination, verbatim)
        return
    refuse_options_for_marks(flags)
    drop_missing = flags["drop_missing"]
    scheduler = flags["scheduler"]
    if needs_dask(files, scheduler):
        from rocfold.partitioned.apply import apply as apply_on_dask

        reads_text = any(flags[name] is not None for name in _FILE_FLAGS)
        if output is None or reads_text or seed is not None or verbatim:
            raise InputError(
                "On Dask, apply needs a new folder in -o, and takes only `drop_missing=`."
            )
        with reporting_to_stderr():
            apply_on_dask(loaded, files[0], output, drop_missing=drop_missing, scheduler=scheduler)
        return
    reporting = reporting_to_stderr(prints_rows=output is None or str(output) == "-")
    with reporting, _writing(output, [policy, *paths_in(files)]) as stream:
        write_decisions(
            loaded,
            named_files(files),
            read_settings({name: flags[name] for name in (*_FILE_FLAGS, "drop_missing")}, "apply"),
            stream,
            seed=seed,
            verbatim=verbatim,
        )


def export_command(policy: PolicyFile, output: Output = None) -> None:
    """The policy as a Python file that needs only the standard library."""
    from rocfold.policy_files.export import exported_source
    from rocfold.policy_files.files import load_policy

    source = exported_source(saved_policy(load_policy(policy)))
    with _writing(output, [policy]) as stream:
        stream.write(source)


@contextmanager
def _writing(output: Path | None, inputs: list[PathLike]) -> Iterator[TextIO]:
    """Yield the stream to write to: standard output, or a file that appears only when complete."""
    if output is None or str(output) == "-":
        yield sys.stdout
        sys.stdout.flush()
        return
    check_output(output, inputs)
    with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream


@with_flags_for("truth", *_FILE_FLAGS, "weights", "repeats", "group", "by", "drop_missing")
def check_command(
    context: typer.Context,
    policy: PolicyFile,
    files: ScoreFiles,
    confidence: Confidence = 0.95,
    seed: Draws = None,
    as_json: Json = False,
    images: Images = None,
    names: Names = None,
    **flags: Any,
) -> None:
    """A saved policy on new events, with or without their truth: has anything drifted?

    For a policy from detections, the files are any truth and then each detector's marks.
    """
    from rocfold.analysis.check import checked
    from rocfold.detectors.applying import mark_policy, truth_and_marks
    from rocfold.policy_files.files import load_policy

    options = as_keywords(flags) | {"images": images, "names": names_by_file(names)}
    truth = options.pop("truth")
    # A column that the user has named must be there.
    source = context.get_parameter_source("truth")
    is_named = source is not None and source.name != "DEFAULT"
    loaded = load_policy(policy)
    if mark_policy(loaded) is not None and not is_named:
        truth, files = truth_and_marks(loaded, files)
    with reporting_to_stderr():
        result = checked(
            loaded,
            truth,
            files,
            options,
            confidence=confidence,
            rng=seed or 0,
            may_lack_truth=not is_named,
        )
    show(replace(result, notes=tuple(map(with_flags, result.notes))), Style(as_json))
    if result.broken:
        raise typer.Exit(1)
