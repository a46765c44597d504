"""The options that say how a call's files are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.inputs.files import arrays, arrow, parquet_folders, records, workbooks

STANDARD_INPUT = "-"
# In `columns`, the key of the names that are for every file.
ANY_FILE = ""

Format = Literal["parquet", "workbook", "arrays", "records", "arrow", "text"]
_SUFFIXES: dict[Format, tuple[str, ...]] = {
    "parquet": parquet_folders.SUFFIXES,
    "workbook": workbooks.SUFFIXES,
    "arrays": arrays.SUFFIXES,
    "arrow": arrow.SUFFIXES,
}
# The formats whose columns may have no names.
_MAY_LACK_NAMES = ("text", "workbook", "arrays")


@dataclass(frozen=True)
class FileOptions:
    """How the tables of one call are read. Each field is the option of its name."""

    encoding: str | None = None
    sheet: str | None = None
    on: tuple[str, ...] = ()
    # The names of a file's columns, by its path or its stem.
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    long: tuple[str, ...] = ()

    def names_for(self, path: PathLike) -> tuple[str, ...] | None:
        """Return the names that the user gave to this file's columns, if any."""
        if format_of(path) not in _MAY_LACK_NAMES:
            return None
        keys = (*names_of(path), ANY_FILE)
        return next((self.columns[key] for key in keys if key in self.columns), None)

    def refuse_unused(self, tables: Sequence[PathLike], others: Sequence[PathLike] = ()) -> None:
        """Raise an error if an option applies to no file, or standard input is named twice.

        `tables` are the files of scores, and `others` any further files that the call reads.
        """
        paths = [*tables, *others]
        formats = list(map(format_of, paths))
        if self.encoding is not None and "text" not in formats:
            raise InputError("`encoding=` applies to text files, and none is read here.")
        if self.sheet is not None and "workbook" not in formats[: len(tables)]:
            raise InputError("`sheet=` applies to a workbook of scores, and none is read here.")
        if self.on and len(tables) < 2 and not self.long:
            raise InputError(
                "`on=` joins several files, or goes with `long=`. Name them all, or leave it out."
            )
        nameless = [path for path in paths if format_of(path) in _MAY_LACK_NAMES]
        known = {key for path in nameless for key in (*names_of(path), ANY_FILE)}
        for key in self.columns.keys() - known:
            file = f"{key!r} is not among those" if key else "none is"
            raise InputError(
                f"`columns=` applies to text files, sheets and arrays, and {file} read here."
            )
        if [str(path) for path in paths].count(STANDARD_INPUT) > 1:
            raise InputError("Standard input can be read only once. Name a file for the other.")


def format_of(path: PathLike) -> Format:
    """Return the format that the ending of a file's name stands for."""
    file = Path(path)
    if file.is_dir():
        return "parquet"
    if _unpacked(file).suffix.lower() in records.SUFFIXES:
        return "records"
    suffix = file.suffix.lower()
    return next((name for name, suffixes in _SUFFIXES.items() if suffix in suffixes), "text")


def stem_of(path: PathLike) -> str:
    """Return the file's name without its ending, or without both endings of a .gz file."""
    return _unpacked(Path(path)).stem


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def names_of(path: PathLike) -> tuple[str, ...]:
    """Return the ways in which an option may name a file: its path, its name and its stem."""
    return str(path), Path(path).name, stem_of(path)
