"""Writing the marks that a policy keeps, in the format in which they came."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from rocfold.core.errors import InputError
from rocfold.detectors.applying import kept_marks
from rocfold.marks.joining import Reading, paths_read
from rocfold.marks.mark_file import Format
from rocfold.marks.reading import by_detector
from rocfold.policies.public import Policy
from rocfold.storage.atomic import check_output, replacing, reporting_write_errors, scratch


def write_kept_marks(
    policy: Policy,
    policy_file: Path,
    files: list[str],
    reading: Reading,
    output: Path | None,
    verbatim: bool,
) -> None:
    """Write the kept or fused marks to `output`, which appears only when complete, or to stdout."""
    kept = kept_marks(policy, files, reading)
    inputs = paths_read(policy_file, by_detector(files), reading.images, reading.names)
    if kept.is_folder:
        _write_folder(kept, output, inputs)
    elif output is None:
        kept.write(Path(), lambda _: sys.stdout, verbatim)
    else:
        check_output(output, inputs)
        if output.suffix.lower() in {".json", ".jsonl", ".csv", ".tsv"} - {kept.suffix}:
            raise InputError(
                f"Cannot write {output}: marks keep their format. Name a {kept.suffix} file."
            )
        with replacing(output) as draft, ExitStack() as streams:
            kept.write(draft, lambda path: streams.enter_context(_open(path)), verbatim)


def _write_folder(kept: Format, output: Path | None, inputs: list[Path]) -> None:
    if output is None:
        raise InputError("YOLO's marks are a folder of files. Name a new folder in -o.")
    with reporting_write_errors(output):
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise InputError(f"Cannot write {output}: it is there already. Name a new folder.")
        target = output.resolve()
        if any(target.is_relative_to(path.resolve()) for path in inputs):
            raise InputError(f"Cannot write {output}: it is within an input. Name another folder.")
        with scratch(target.parent) as draft:
            draft.mkdir()
            kept.write(draft, _open, verbatim=True)
            if target.exists():
                target.rmdir()
            draft.rename(target)


def _open(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", newline="")
