"""Which files a folder of Parquet files holds, in what order, and what its subfolders add to them.

Memory and Dask both go by this module, which needs only the standard library.
"""

import re
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from rocfold.core.errors import InputError, listing, warn
from rocfold.inputs.files.table_formats import refuse_logged_table

SUFFIXES = (".parquet", ".pq", ".parq")

# A file with no ending, or with a number or a compression as its ending, is known by its contents.
# Under any other ending it may be a copy or a draft of a part, whose rows must not count twice.
_NEUTRAL_SUFFIX = re.compile(r"|\.c?\d+|\.(gz|gzip|snappy|zst|zstd|lz4|brotli)")
_PARQUET_START = b"PAR1"
# Files that are no table, so that nobody expects them to be read.
_NOTES = re.compile(r"(readme|licen[cs]e).*|.*\.(md|rst|json|html|pdf|png|py|ya?ml|log|crc)")
# What Hive and DuckDB put in a subfolder's name for a missing value.
_MISSING_VALUES = ("__HIVE_DEFAULT_PARTITION__", "NULL")


@dataclass(frozen=True)
class Part:
    """One Parquet file, by its full path, and the text that its subfolders give it by column."""

    path: Path
    folder_cells: dict[str, str | None]

    def cells_beside(self, stored_names: Collection[str]) -> dict[str, str | None]:
        """Return its `folder_cells`, but none for a column that the file itself stores."""
        stored = {name.lower() for name in stored_names}
        cells = self.folder_cells.items()
        return {name: cell for name, cell in cells if name.lower() not in stored}


def parts_of(path: Path) -> list[Part]:
    """Return the parts of a folder in order, or the one part that a file is.

    Only subfolders below `path` give columns. A warning names what is passed over and may hold
    events.
    """
    root = path.resolve(strict=True)
    if not root.is_dir():
        return [Part(root, {})]
    files, passed_over = _contents(path)
    if passed_over:
        names = listing(map(str, passed_over), most=3)
        warn(f"only the Parquet files in {path} are read, and each once. That leaves out {names}.")
    spellings: dict[str, str] = {}
    return [Part(root / file, _folder_cells(file, path, spellings)) for file in files]


def files_in(folder: Path) -> list[Path]:
    """Return the Parquet files in the folder and its subfolders, in the order of their rows."""
    files, _ = _contents(folder)
    return [folder / file for file in files]


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the Parquet files, and what else may hold events, both as paths within the folder."""
    files = []
    try:
        _refuse_enclosing_table(folder.resolve())
        entries, passed_over = _walk(folder)
        for entry in entries:
            if _is_parquet(entry):
                files.append(entry)
            elif not _is_harmless(entry):
                passed_over.append(entry)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or folder}: {error.strerror}.") from None
    if not files:
        raise InputError(f"The folder {folder} holds no .parquet files.")
    return _in_order(files, folder), _in_order(passed_over, folder)


def _refuse_enclosing_table(folder: Path) -> None:
    """Raise an error if the folder is only a subfolder of rows in a table that has a log."""
    while "=" in folder.name or folder.name == "data":
        folder = folder.parent
        refuse_logged_table(folder)


def _walk(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return every file in and below the folder, and the links that were not followed.

    Links wait until the plain subfolders are read, so that a folder is read under its own name.
    """
    files = []
    unfollowed = []
    # A link to a folder above would lead back here, and to everything beside this folder.
    visited = set(folder.resolve().parents)
    waiting = deque([folder])
    while waiting:
        current = waiting.popleft()
        if current.resolve() in visited:
            unfollowed.append(current)
            continue
        visited.add(current.resolve())
        refuse_logged_table(current)
        for entry in sorted(current.iterdir()):
            if _is_hidden(entry):
                continue
            if not entry.is_dir():
                files.append(entry)
            elif entry.is_symlink():
                waiting.append(entry)
            else:
                waiting.appendleft(entry)
    # A link that would only have given the same rows under no new column loses nothing.
    return files, [link for link in unfollowed if "=" in link.name]


def _is_hidden(entry: Path) -> bool:
    """Return whether writers keep their own records under this name, as they do in _SUCCESS."""
    gives_a_column = "=" in entry.name and entry.is_dir()
    return entry.name.startswith(".") or (entry.name.startswith("_") and not gives_a_column)


def _is_parquet(file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix in SUFFIXES:
        # A link whose file is gone is an error, and not a part less.
        file.stat()
        return file.is_file()
    if not _NEUTRAL_SUFFIX.fullmatch(suffix) or not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(_PARQUET_START)) == _PARQUET_START


def _is_harmless(file: Path) -> bool:
    is_empty = file.is_file() and file.stat().st_size == 0
    return is_empty or _NOTES.fullmatch(file.name.lower()) is not None


def _in_order(paths: list[Path], folder: Path) -> list[Path]:
    """Return the paths from within the folder, sorted so that part.2 comes before part.10."""
    within = [path.relative_to(folder) for path in paths]
    return sorted(within, key=lambda path: [_natural_key(name) for name in path.parts])


def _natural_key(name: str) -> tuple[list[str | int], str]:
    # The runs of digits are at the odd places, so a number is only ever compared with a number.
    runs = re.split(r"([0-9]+)", name)
    return [int(run) if place % 2 else run for place, run in enumerate(runs)], name


def _folder_cells(file: Path, folder: Path, spellings: dict[str, str]) -> dict[str, str | None]:
    """Return what the subfolders named COLUMN=VALUE give a file. As text, 007 keeps its zeros.

    `spellings` gathers each column's first spelling, by its name in lower case.
    """
    cells: dict[str, str | None] = {}
    for subfolder in file.parts[:-1]:
        written_name, equals, value = subfolder.partition("=")
        if not equals or not written_name:
            continue
        name = unquote(written_name)
        name = spellings.setdefault(name.lower(), name)
        cell = None if value in _MISSING_VALUES else unquote(value)
        if cells.setdefault(name, cell) != cell:
            raise InputError(
                f"The subfolders of {folder / file} give the column {name!r} two values. "
                "Rename one of them."
            )
    return cells
