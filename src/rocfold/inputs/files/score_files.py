"""From the files that a user names to one table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.core.labels import match_key
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.files.bare_scores import find_optional_header
from rocfold.inputs.files.class_files import stack_class_files
from rocfold.inputs.files.file_table import FileTable
from rocfold.inputs.files.formats import FileOptions, load_file, stem_of
from rocfold.inputs.files.headers import Header, find_header
from rocfold.inputs.files.joins import join_files
from rocfold.inputs.files.loaded import HeaderTest, Loaded, connect, reporting_read_errors

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# For each file, the class whose scores it holds, if the user named one, and its path.
Files = list[tuple[str | None, PathLike]]


def named_files(given: object) -> Files:
    """Return the files in a path, a list of paths or of CLASS=PATH, or a dict of paths by class.

    Anything else, such as scores in memory, names no files, and gives an empty list.
    """
    if isinstance(given, str | os.PathLike):
        return [(None, given)]
    if isinstance(given, Mapping) and _are_paths(given.values()):
        return [(str(label), path) for label, path in given.items()]
    if isinstance(given, list | tuple) and _are_paths(given):
        if len(given) == 1:
            return [(None, given[0])]
        return [_split_class(item) for item in given]
    return []


def paths_in(given: object) -> list[PathLike]:
    """Return the paths of `named_files`, without their classes."""
    return [path for _, path in named_files(given)]


def _are_paths(items: Iterable[object]) -> bool:
    return all(isinstance(item, str | os.PathLike) for item in items)


def _split_class(item: PathLike) -> tuple[str | None, PathLike]:
    """Return the class and the path in CLASS=PATH, unless a file has that very name."""
    label, equals, path = str(item).partition("=")
    # Unlike `Path.exists`, this never raises, even for a name that is too long.
    if equals and label and not os.path.exists(item):  # noqa: PTH110
        return label.strip(), path
    return None, item


def read_table(
    files: Files,
    options: FileOptions,
    *,
    truth: str | None = None,
    columns: Iterable[str] = (),
    shared: Sequence[str] = (),
    lenient: bool = False,
) -> FileTable:
    """Return the files as one table.

    Several files are joined on `options.on`, as `join_files` describes with `shared` and
    `lenient`. Without `on`, each holds one class's scores, and they are stacked. The header of a
    single file is the row that names the `truth`, or, without a truth, one of the `columns`.
    """
    database = connect()
    paths = [path for _, path in files]
    with reporting_read_errors(" + ".join(map(str, paths))):
        if len(files) > 1 and not options.on:
            if truth is None:
                raise InputError("To join several files, name their key column in `on=`.")
            stacked = stack_class_files(database, _paths_by_class(files), truth, options)
            return FileTable(database, stacked)
        if any(label is not None for label, _ in files):
            raise InputError("Give a file for each class, of at least two, and then no `on=`.")
        if len(files) == 1:
            headings = columns if truth is None else [truth]
            (loaded,) = _load_each(database, paths, options, headings)
            return FileTable(database, loaded)
        joined = join_files(
            database,
            _load_each(database, paths, options, headings=options.on),
            on=options.on,
            truth=truth,
            shared=[truth or "truth", *shared],
            lenient=lenient,
        )
        return FileTable(database, joined)


def _load_each(
    database: "DuckDBPyConnection",
    paths: list[PathLike],
    options: FileOptions,
    headings: Iterable[str],
) -> list[Loaded]:
    """Load each file under a distinct stem. Its header is the row with one of the `headings`."""
    keys = set(map(match_key, headings))
    finder = _find_header_or_bare if UNNAMED_SYSTEM in keys else find_header
    files = []
    for path, stem in zip(paths, _distinct_stems(paths)):
        file = load_file(database, path, _header_test(keys, stem), options, finder=finder)
        files.append(replace(file, fields=[replace(field, stem=stem) for field in file.fields]))
    return files


def _header_test(keys: set[str], stem: str) -> HeaderTest:
    """Return a test for a row that has one of the `keys`, either as COLUMN or as FILE.COLUMN."""

    def is_header(names: list[str]) -> bool:
        return any(match_key(name) in keys or match_key(f"{stem}.{name}") in keys for name in names)

    return is_header


def _find_header_or_bare(top: list[str], is_header: HeaderTest, separators: str) -> Header | None:
    """Return a file's header, or make one up if the file is a bare list of scores.

    A policy that was tuned on bare files of scores must decide such a file too.
    """
    header = find_header(top, is_header, separators)
    if header is None or is_header(header.names) or header.is_wide:
        return header
    return find_optional_header(top, is_header, separators)


def _distinct_stems(paths: list[PathLike]) -> list[str]:
    """Return a short name for each file. Files of one name go by their folders' names."""
    file_names = [stem_of(path) for path in paths]
    folder_names = [Path(path).resolve().parent.name for path in paths]
    for stems in (file_names, folder_names):
        if len(set(map(match_key, stems))) == len(stems):
            return stems
    raise InputError("Two of the files have one name, so their columns would too. Rename one.")


def _paths_by_class(files: Files) -> dict[str, PathLike]:
    """Return each class's path. A file whose class was not named is for the class of its stem."""
    by_class = {stem_of(path) if label is None else label: path for label, path in files}
    if len(by_class) < len(files):
        raise InputError(
            "Two files are for one class. Name each file's class, as CLASS=FILE; or, to join files "
            "that describe the same events, name their key column in `on=`."
        )
    return by_class
