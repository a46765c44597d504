"""One file of scores for each class, stacked into a table with a truth column."""

import bisect
import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.labels import match_key
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.columns import looks_missing
from rocfold.inputs.files.delimited import Header, find_header
from rocfold.inputs.files.formats import FileOptions, load_file
from rocfold.inputs.files.loaded import Field, HeaderTest, Loaded, new_name

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_STARTS_AS_A_SCORE = re.compile(r"[<>≤≥~=]*\s*[+−-]?([.,]?\d|inf(inity)?\b)", re.IGNORECASE)
_TWO_WHOLE_NUMBERS = re.compile(r"(\d{1,9}),-?\d+")
_DECIMAL_COMMA = re.compile(r"[+−-]?\d*(,\d+)?([eE][+-]?\d+)?")


def stack_class_files(
    database: "DuckDBPyConnection", paths: Mapping[str, PathLike], truth: str, options: FileOptions
) -> Loaded:
    files = [
        load_file(database, path, lambda names: True, options, finder=header_or_none)
        for path in paths.values()
    ]
    _refuse_numbered_headings(database, files)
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


def header_or_none(top: list[str], is_header: HeaderTest, separators: str) -> Header | None:
    """Text above the first score is a header if it names several columns, and else a title."""
    header = find_header(top, is_header, separators)
    if header is None or _names_columns(header, top):
        return header
    titles = list(itertools.takewhile(_is_title, top))
    body = [line.strip() for line in top[len(titles) :] if line.strip()]
    wholes = [int(own[1]) for own in map(_TWO_WHOLE_NUMBERS.fullmatch, body) if own]
    if (
        len(body) > 2
        and wholes[:1] in ([0], [1])
        and wholes == [*range(wholes[0], wholes[0] + len(body))]
    ):
        raise InputError(
            f"The lines {listing(body[:3])} could be scores, or row numbers and scores. Give the "
            "file a header, with semicolons between its columns."
        )
    if skipped := [line.strip() for line in titles if line.strip()]:
        warn(f"above a class's first score, {listing(skipped, 3)} was taken for a title.")
    return Header([UNNAMED_SYSTEM], "\t", len(titles), len(titles))


def _is_title(line: str) -> bool:
    text = line.strip().strip('"')
    return not text or not (looks_missing(text) or _STARTS_AS_A_SCORE.match(text))


def _names_columns(header: Header, top: list[str]) -> bool:
    below, heading = (
        [own.strip() for own in top[header.lines :] if own.strip()],
        top[header.row - 1],
    )
    if len(header.names) < 2 or not any(header.separator in line for line in below):
        return False
    if header.separator != "," or not all(map(_DECIMAL_COMMA.fullmatch, below)):
        return not header.names[0] or _is_title(heading)
    if _is_title(heading):
        raise InputError(
            f"Under the heading {heading.strip()!r}, {below[0]!r} could be one score or two. "
            "Remove the heading if it is a title, or separate the columns with semicolons."
        )
    return False


def _refuse_numbered_headings(database: "DuckDBPyConnection", files: list[Loaded]) -> None:
    """pandas writes the heading 0 above a column that has no name."""
    tops = [
        [
            str(cell)
            for (cell,) in database.execute(f"SELECT c0 FROM {own.relation} LIMIT 3").fetchall()
        ]
        for own in files
        if own.names == [UNNAMED_SYSTEM]
    ]
    if len(tops) == len(files) and all(own[:1] == ["0"] and "." in "".join(own) for own in tops):
        raise InputError(
            "Each file starts with 0, which may be a heading or a score. Remove it, or write 0.0."
        )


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
