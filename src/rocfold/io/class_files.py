"""One file of scores for each class, stacked into a table with a truth column."""

import bisect
import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from rocfold.core.class_columns import UNNAMED_SYSTEM
from rocfold.core.column import looks_missing
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import match_key
from rocfold.io.atomic import PathLike
from rocfold.io.delimited import Header, find_header
from rocfold.io.formats import FileOptions, load_file
from rocfold.io.loaded import Field, HeaderTest, Loaded, new_name

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_STARTS_AS_A_SCORE = re.compile(r"""["\s]*[+−-]?([.,]?\d|inf(inity)?\b)""", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[+−-]?\d*(,\d+)?([eE][+-]?\d+)?")


def stack_class_files(
    database: "DuckDBPyConnection", paths: Mapping[str, PathLike], truth: str, options: FileOptions
) -> Loaded:
    files = [
        load_file(database, path, lambda names: True, options, finder=_header_or_none)
        for path in paths.values()
    ]
    columns = [_columns(own, files[0], truth) for own in files]
    sizes = [
        database.execute(f"SELECT count(*) FROM {own.relation}").fetchall()[0][0] for own in files
    ]
    if 0 in sizes:
        raise InputError(f"{files[sizes.index(0)].where} holds no scores.")
    starts = [0, *itertools.accumulate(sizes)]

    def row_namer(column: int) -> Callable[[int], str]:
        def row_name(event: int) -> str:
            file = bisect.bisect_right(starts, event) - 1
            field = files[file].fields[columns[file][column]]
            return f"{files[file].where}, {field.row_name(event - starts[file])}"

        return row_name

    fields = [Field(truth, "The files' classes", row_namer(0), "")]
    for column, index in enumerate(columns[0]):
        each = [own.fields[indices[column]] for own, indices in zip(files, columns)]
        agreed = len({match_key(own.name) for own in each}) == 1
        name = files[0].names[index] if agreed else UNNAMED_SYSTEM
        typed = all(own.typed for own in each)
        fields.append(
            replace(
                each[0],
                name=name,
                where=f"Column {name!r}",
                stem="",
                typed=typed,
                row_name=row_namer(column),
            )
        )
    relation = new_name()
    parts = [
        f"SELECT ${file + 1} AS c0, "
        + ", ".join(
            f"c{index}{'' if fields[place].typed else '::VARCHAR'} AS c{place}"
            for place, index in enumerate(columns[file], 1)
        )
        + f" FROM {own.relation}"
        for file, own in enumerate(files)
    ]
    database.execute(f"CREATE TABLE {relation} AS {' UNION ALL '.join(parts)}", list(paths))
    return Loaded(" + ".join(own.where for own in files), relation, fields)


def _header_or_none(top: list[str], is_header: HeaderTest, separators: str) -> Header | None:
    """Text above the first score is a header if it names several columns, and else a title."""
    header = find_header(top, is_header, separators)
    if header is None or (header.is_wide and _is_text(top[header.row - 1]) and _fits(header, top)):
        return header
    titles = len(list(itertools.takewhile(_is_text, top)))
    return Header([UNNAMED_SYSTEM], "\t", titles, titles)


def _is_text(line: str) -> bool:
    return not _STARTS_AS_A_SCORE.match(line) and (not line.strip() or not looks_missing(line))


def _fits(header: Header, top: list[str]) -> bool:
    below = [line.strip() for line in top[header.lines :] if line.strip()]
    split = any(header.separator in line for line in below)
    if split and header.separator == "," and all(map(_DECIMAL_COMMA.fullmatch, below)):
        raise InputError(
            f"Under the heading {top[header.row - 1].strip()!r}, {below[0]!r} could be one score or "
            "two. Remove the heading if it is a title, or separate the columns with semicolons."
        )
    return split


def _columns(file: Loaded, first: Loaded, truth: str) -> list[int]:
    """The file's named columns, in the order of the first file's."""
    ours, theirs = (
        {match_key(name): index for index, name in enumerate(own.names) if name}
        for own in (file, first)
    )
    if match_key(truth) in ours:
        raise InputError(
            f"{file.where} has a column {truth!r}, so it is not one class's scores. To join files "
            "that describe the same events, name their key column in `on=`."
        )
    if len(ours) < sum(map(bool, file.names)):
        raise InputError(f"{file.where} has two columns of one name. Rename one.")
    if len(ours) == len(theirs) == 1:
        return list(ours.values())
    if ours.keys() != theirs.keys() or not ours:
        raise InputError(
            f"{file.where} has the columns {listing(file.names)}, but {first.where} has "
            f"{listing(first.names)}. The files of the classes need the same ones; to join files "
            "that describe the same events, name their key column in `on=`."
        )
    return [ours[name] for name in theirs]
