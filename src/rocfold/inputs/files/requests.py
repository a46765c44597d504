"""What a call wants of its files, and the loading of each one with its header found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.core.labels import is_number, match_key
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.files.bare_scores import header_of_bare_list, is_bare_list
from rocfold.inputs.files.file_options import FileOptions, stem_of
from rocfold.inputs.files.formats import load_file, where_of
from rocfold.inputs.files.headers import Header, find_header
from rocfold.inputs.files.loaded import Loaded
from rocfold.inputs.files.missing_headers import (
    is_label_in_data,
    is_row_of_data,
    missing_header_error,
)

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class Request:
    """What a call wants of its files, and the database that they are loaded into."""

    database: "DuckDBPyConnection"
    options: FileOptions
    truth: str | None
    # The header is the row that has one of these names.
    headings: Sequence[str]
    # The columns that joined files may all have, and must then agree on.
    shared: Sequence[str]
    # Whether a join may leave cells empty.
    lenient: bool

    def load_each(self, paths: list[PathLike], *, may_be_bare: bool = False) -> list[Loaded]:
        """Load each file under a distinct stem.

        If they `may_be_bare`, a list of values without a heading is named after its file. So is
        one that a policy which was tuned on such lists is to decide.
        """
        may_be_bare = may_be_bare or UNNAMED_SYSTEM in map(match_key, self.headings)
        return [
            self._load(path, stem, may_be_bare, is_alone=len(paths) == 1)
            for path, stem in zip(paths, _distinct_stems(paths))
        ]

    def _load(self, path: PathLike, stem: str, may_be_bare: bool, is_alone: bool) -> Loaded:
        keys = set(map(match_key, self.headings))

        def is_header(names: list[str]) -> bool:
            return any({match_key(name), match_key(f"{stem}.{name}")} & keys for name in names)

        def header_in(top: list[str], _: object, separators: str) -> Header | None:
            header = find_header(top, is_header, separators)
            # A row of data may hold the number or the word that a column is said to be named.
            if header is not None and is_header(
                [name for name in header.names if not is_number(name)]
            ):
                if not is_label_in_data(header, top, is_header):
                    return header
                header = find_header(top, lambda _: False, separators)
            if header is None:
                return None
            if may_be_bare and is_bare_list(header, top):
                return header_of_bare_list(top, stem)
            if is_row_of_data(header, top):
                file = None if is_alone else Path(path).name
                raise missing_header_error(header, top, where_of(path), self.truth, file)
            return header

        file = load_file(self.database, path, is_header, self.options, finder=header_in)
        if is_alone:
            file = file.with_bare_columns_as(UNNAMED_SYSTEM)
        return file.with_stem(stem)


def _distinct_stems(paths: list[PathLike]) -> list[str]:
    """Return a short name for each file. Files of one name go by their folders' names."""
    file_names = [stem_of(path) for path in paths]
    folder_names = [Path(path).resolve().parent.name for path in paths]
    for stems in (file_names, folder_names):
        if len(set(map(match_key, stems))) == len(stems):
            return stems
    raise InputError("Two of the files have one name, so their columns would too. Rename one.")
