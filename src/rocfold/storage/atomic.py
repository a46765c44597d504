"""Writing a file whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError

# Plain text under one of these endings would look like a damaged file to other programs.
_BINARY_SUFFIXES = (".xlsx", ".xls", ".ods", ".parquet", ".pq", ".gz", ".zip", ".pdf", ".docx")

_scratch_in_use: set[Path] = set()


def as_path(path: object) -> Path:
    """Return a user's text or path-like object as a `Path`. Anything else is an error."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file's path was expected; got {path!r}.")
    return Path(path)


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Raise an error if the path cannot be written, or is one of the `inputs`.

    Call it before any long work, so that the work is not lost.
    """
    target = as_path(path)
    with reporting_write_errors(target):
        _check_writable(target)
    # Unlike `Path.exists`, this never raises for an input, which its reader reports.
    present = filter(os.path.exists, inputs)
    if target.exists() and any(map(target.samefile, present)):
        raise InputError(f"{target} is an input, and would be overwritten. Choose another name.")


def check_outputs(outputs: Mapping[str, object], inputs: Sequence[PathLike]) -> None:
    """Do the same for the path of each option, by its name. No two may name one file."""
    claimed: dict[Path, str] = {}
    for name, value in outputs.items():
        path = as_path(value)
        check_output(path, inputs)
        first = claimed.setdefault(path.resolve(), name)
        if first != name:
            raise InputError(f"`{first}=` and `{name}=` name the same file. Give each its own.")


def _check_writable(target: Path) -> None:
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder. Name a file.")
    if target.suffix.lower() in _BINARY_SUFFIXES:
        raise InputError(
            f"Cannot write {target}: rocfold writes plain text, not {target.suffix} files. Name a "
            ".csv for a table, .html for a report, .json for a policy or .py for an export."
        )
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {target}: it is not an ordinary file.")


@contextmanager
def reporting_write_errors(path: PathLike) -> Iterator[None]:
    """Turn a failure to write within the block into an `InputError` that names this output."""
    try:
        yield
    except OSError as error:
        # A library's own wording may name the draft, which means nothing to the user.
        cause = os.strerror(error.errno) if error.errno else str(error).rstrip(".")
        raise InputError(f"Cannot write {path}: {cause}.") from None


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary file, which takes the place of `path` only if the block completes.

    A file that is replaced keeps its permissions.
    """
    check_output(path)
    target = Path(path).resolve()
    with reporting_write_errors(path), scratch(target.parent) as draft:
        draft.touch()
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """Yield a new path in the folder. The file or folder there is removed after the block."""
    path = folder / f".rocfold-{uuid.uuid4().hex}.tmp"
    _scratch_in_use.add(path)
    try:
        yield path
    finally:
        _remove(path)


def remove_all_scratch() -> None:
    """Remove every scratch path in use, for a process that must end without unwinding."""
    for path in _scratch_in_use.copy():
        _remove(path)


def _remove(path: Path) -> None:
    """Remove a scratch path, whether it is a folder, a file, or already gone."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
    # A worker that has not stopped yet may have added a file to the folder meanwhile.
    if not os.path.lexists(path):
        _scratch_in_use.discard(path)
