"""Writing a file whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError

_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".parquet", ".pq", ".gz", ".zip", ".pdf", ".docx")

_in_use: set[Path] = set()


def as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file's path was expected; got {path!r}.")
    return Path(path)


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any long work, a path that cannot or must not be written."""
    target = as_path(path)
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder. Name a file.")
    if target.suffix.lower() in _OTHER_FORMATS:
        raise InputError(
            f"Cannot write {target}: rocfold writes plain text, not {target.suffix} files. Name a "
            ".csv for a table, .html for a report, .json for a policy or .py for an export."
        )
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {target}: it is not an ordinary file.")
    if target.exists() and any(Path(own).exists() and target.samefile(own) for own in inputs):
        raise InputError(f"{target} is an input, and would be overwritten. Choose another name.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path, which takes the place of `path` only if the block completes."""
    check_output(path)
    target = Path(path).resolve()
    try:
        with scratch(target.parent) as draft:
            draft.touch()
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A new name in the folder. The file or folder of that name is removed after the block."""
    _in_use.add(path := folder / f".rocfold-{uuid.uuid4().hex}.tmp")
    try:
        yield path
    finally:
        _remove(path)


def remove_all_scratch() -> None:
    """For a process that must end without unwinding."""
    for path in _in_use.copy():
        _remove(path)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
    _in_use.discard(path)
