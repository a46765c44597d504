"""From the files that a user names to one table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.core.labels import match_key
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.files.class_files import header_or_none, stack_class_files
from rocfold.inputs.files.delimited import Header, find_header
from rocfold.inputs.files.file_table import FileTable
from rocfold.inputs.files.formats import FileOptions, load_file, reading, stem_of
from rocfold.inputs.files.joins import join_files
from rocfold.inputs.files.loaded import HeaderTest, connect

# Each file, and the class whose scores it holds, if the user named one.
Files = list[tuple[str | None, PathLike]]


def named_files(given: Any) -> Files:
    """From a path, a list of paths or of CLASS=PATH, or a dict of paths by class; else nothing."""
    if isinstance(given, str | os.PathLike):
        return [(None, given)]
    items = list(given.values()) if isinstance(given, Mapping) else given
    if not isinstance(items, list | tuple) or not all(
        isinstance(item, str | os.PathLike) for item in items
    ):
        return []
    if isinstance(given, Mapping):
        return [(str(label), path) for label, path in given.items()]
    return [_with_class(item) if len(items) > 1 else (None, item) for item in items]


def paths_in(given: Any) -> list[PathLike]:
    return [path for _, path in named_files(given)]


def _with_class(item: PathLike) -> tuple[str | None, PathLike]:
    label, equals, path = str(item).partition("=")
    return (label.strip(), path) if equals and label and not os.path.exists(item) else (None, item)  # noqa: PTH110


def read_table(
    files: Files,
    options: FileOptions,
    *,
    truth: str | None = None,
    columns: Iterable[str] = (),
    shared: Sequence[str] = (),
    lenient: bool = False,
) -> FileTable:
    """The header of a file is the row that names the `truth`, or one of the `columns`."""
    database, paths = connect(), [path for _, path in files]
    with reading(" + ".join(map(str, paths))):
        if len(files) > 1 and not options.on:
            if truth is None:
                raise InputError("To join several files, name their key column in `on=`.")
            return FileTable(
                database, stack_class_files(database, _by_class(files), truth, options)
            )
        if any(label is not None for label, _ in files):
            raise InputError("Give a file for each class, of at least two, and then no `on=`.")
        wanted = options.on if len(files) > 1 else [truth] if truth is not None else columns
        keys = set(map(match_key, wanted))
        finder, loaded = _header_or_bare if UNNAMED_SYSTEM in keys else find_header, []
        for path, stem in zip(paths, _stems(paths)):

            def is_header(names: list[str], stem: str = stem) -> bool:
                return any({match_key(own), match_key(f"{stem}.{own}")} & keys for own in names)

            own = load_file(database, path, is_header, options, finder=finder)
            loaded.append(replace(own, fields=[replace(each, stem=stem) for each in own.fields]))
        if len(loaded) == 1:
            return FileTable(database, loaded[0])
        return FileTable(
            database,
            join_files(database, loaded, options.on, truth, [truth or "truth", *shared], lenient),
        )


def _header_or_bare(top: list[str], is_header: HeaderTest, separators: str) -> Header | None:
    """A policy that was tuned on bare files of scores decides such a file too."""
    header = find_header(top, is_header, separators)
    if header is None or is_header(header.names) or header.is_wide:
        return header
    return header_or_none(top, is_header, separators)


def _stems(paths: list[PathLike]) -> list[str]:
    """Files of one name in different folders go by their folders' names."""
    for stems in (
        [stem_of(own) for own in paths],
        [Path(own).resolve().parent.name for own in paths],
    ):
        if len(set(map(match_key, stems))) == len(stems):
            return stems
    raise InputError("Two of the files have one name, so their columns would too. Rename one.")


def _by_class(files: Files) -> dict[str, PathLike]:
    by_class = {stem_of(path) if label is None else label: path for label, path in files}
    if len(by_class) < len(files):
        raise InputError(
            "Two files are for one class. Name each file's class, as CLASS=FILE; or, to join files "
            "that describe the same events, name their key column in `on=`."
        )
    return by_class
