"""One file of scores for each class, stacked into a table with a truth column."""

import bisect
import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import is_number, match_key
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.columns import RowNamer
from rocfold.inputs.files.bare_scores import find_optional_header
from rocfold.inputs.files.file_options import FileOptions
from rocfold.inputs.files.formats import load_file, where_of
from rocfold.inputs.files.headers import Header
from rocfold.inputs.files.loaded import Field, HeaderTest, Loaded, new_sql_name
from rocfold.inputs.files.missing_headers import is_row_of_data, missing_header_error
from rocfold.inputs.name_hints import words_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

JOIN_ADVICE = (
    "To join files that describe the same events, name their key column in `on=`; if their rows "
    "are in the same order, give `on=` row"
)


def load_class_file(database: "DuckDBPyConnection", path: PathLike, options: FileOptions) -> Loaded:
    """Load one class's scores: a table, or a bare list of them."""

    def header_in(top: list[str], is_header: HeaderTest, separators: str) -> Header | None:
        header = find_optional_header(top, is_header, separators)
        if header is not None and header.is_wide and is_row_of_data(header, top):
            raise missing_header_error(header, top, where_of(path), "truth", Path(path).name)
        return header

    file = load_file(database, path, lambda names: True, options, finder=header_in)
    return file.with_bare_columns_as(UNNAMED_SYSTEM)


def stack_class_files(
    database: "DuckDBPyConnection", by_class: Mapping[str, Loaded], truth: str
) -> Loaded:
    """Return the rows of all the classes' files as one table.

    Its first column is named `truth`, and holds the class of the file that the row came from.
    """
    files = list(by_class.values())
    _refuse_numbered_headings(database, files)
    files = _with_common_names(by_class)
    indices_by_file = [_column_indices(file, files[0], truth) for file in files]
    sizes = [file.count_rows(database) for file in files]
    if 0 in sizes:
        raise InputError(f"{files[sizes.index(0)].where} holds no scores.")
    starts = [0, *itertools.accumulate(sizes)]

    score_fields = []
    for indices in zip(*indices_by_file):
        parts = [file.fields[index] for file, index in zip(files, indices)]
        score_fields.append(_stacked_field(parts, _row_namer(files, parts, starts)))
    truth_field = Field(
        truth, where="The files' classes", row_name=score_fields[0].row_name, stem=""
    )

    # A class's name is the user's text, so it is passed as the parameter $1, $2, …
    selects = [
        f"SELECT ${number} AS c0, {_select_list(indices, score_fields)} FROM {file.relation}"
        for number, (file, indices) in enumerate(zip(files, indices_by_file), 1)
    ]
    relation = new_sql_name()
    database.execute(f"CREATE TABLE {relation} AS {' UNION ALL '.join(selects)}", list(by_class))
    return Loaded(" + ".join(file.where for file in files), relation, [truth_field, *score_fields])


def column_key(name: str, label: str) -> str:
    """Return the name of a column of one class's file, without that class: TP_Rating is rating."""
    if is_number(name) and not name.isdigit():
        # This is the first score of a bare list.
        return UNNAMED_SYSTEM
    label_words = words_of(label)
    return " ".join(word for word in words_of(name) if word not in label_words)


def _with_common_names(by_class: Mapping[str, Loaded]) -> list[Loaded]:
    """Return the files, with their classes taken out of any names that differ only by those."""
    files = list(by_class.values())
    common = set.intersection(*(set(map(match_key, file.names)) for file in files))

    def common_name(field: Field, label: str) -> str:
        if not field.name or match_key(field.name) in common:
            return field.name
        return column_key(field.name, f"{label} {field.stem}") or UNNAMED_SYSTEM

    renamed = [
        [common_name(field, label) for field in file.fields] for label, file in by_class.items()
    ]
    if len(files[0].names) == 1 or any(set(names) != set(renamed[0]) for names in renamed):
        return files
    return [file.named(names) for file, names in zip(files, renamed)]


def _stacked_field(parts: list[Field], row_name: RowNamer) -> Field:
    """Return the field of a stacked column, given its part in each file."""
    names_agree = len({match_key(part.name) for part in parts}) == 1
    name = parts[0].name if names_agree else UNNAMED_SYSTEM
    return replace(
        parts[0],
        name=name,
        where=f"Column {name!r}",
        row_name=row_name,
        stem="",
        is_numeric=all(part.is_numeric for part in parts),
    )


def _row_namer(files: list[Loaded], parts: list[Field], starts: list[int]) -> RowNamer:
    """Return a function that names the file and row of an event. Files begin at the `starts`."""

    def row_name(event: int) -> str:
        position = bisect.bisect_right(starts, event) - 1
        return f"{files[position].where}, {parts[position].row_name(event - starts[position])}"

    return row_name


def _select_list(indices: list[int], score_fields: list[Field]) -> str:
    """Return SQL that renames one file's columns to c1, c2, …, as text where any file has text."""
    selected = []
    for position, (index, field) in enumerate(zip(indices, score_fields), 1):
        cast = "" if field.is_numeric else "::VARCHAR"
        selected.append(f"c{index}{cast} AS c{position}")
    return ", ".join(selected)


def _refuse_numbered_headings(database: "DuckDBPyConnection", files: list[Loaded]) -> None:
    """Raise an error if every file is a bare list of decimals that starts with a plain 0.

    pandas writes the heading 0 above a column that has no name.
    """
    tops = [_first_cells(database, file) for file in files if file.names == [UNNAMED_SYSTEM]]
    if len(tops) == len(files) and all(top[:1] == ["0"] and "." in "".join(top) for top in tops):
        raise InputError(
            "Each file starts with 0, which may be a heading or a score. Remove it, or write 0.0."
        )


def _first_cells(database: "DuckDBPyConnection", file: Loaded) -> list[str]:
    rows = database.execute(f"SELECT c0 FROM {file.relation} LIMIT 3").fetchall()
    return [str(cell) for (cell,) in rows]


def _column_indices(file: Loaded, first_file: Loaded, truth: str) -> list[int]:
    """Return the indices of the file's named columns, in the order of the first file's.

    Files of one column each may call it what they like.
    """
    in_file = _index_by_key(file)
    in_first_file = _index_by_key(first_file)
    if match_key(truth) in in_file:
        raise InputError(
            f"{file.where} has a column {truth!r}, so it is not one class's scores. {JOIN_ADVICE}"
        )
    if len(in_file) < sum(map(bool, file.names)):
        raise InputError(f"{file.where} has two columns of one name. Rename one.")
    if len(in_file) == len(in_first_file) == 1:
        return list(in_file.values())
    if in_file.keys() != in_first_file.keys() or not in_file:
        raise InputError(
            f"{file.where} has the columns {listing(file.names)}, but {first_file.where} has "
            f"{listing(first_file.names)}. The files of the classes need the same ones. "
            f"{JOIN_ADVICE}"
        )
    return [in_file[key] for key in in_first_file]


def _index_by_key(file: Loaded) -> dict[str, int]:
    return {match_key(name): index for index, name in enumerate(file.names) if name}
