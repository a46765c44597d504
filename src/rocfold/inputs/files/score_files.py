"""From the files that a user names to one table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.core.labels import match_key
from rocfold.inputs.files.class_files import JOIN_ADVICE, load_class_file, stack_class_files
from rocfold.inputs.files.class_sheets import stacked_sheets
from rocfold.inputs.files.file_options import FileOptions, stem_of
from rocfold.inputs.files.file_table import FileTable
from rocfold.inputs.files.joins import join_files
from rocfold.inputs.files.loaded import Loaded, connect, reporting_read_errors
from rocfold.inputs.files.requests import Request
from rocfold.inputs.files.side_by_side import ROW, beside_their_truth, joined_on_row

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
    if equals and label and "://" not in label and not os.path.exists(item):  # noqa: PTH110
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

    Several files are joined on `options.on`, as `join_files` describes. Without `on`, each holds
    one class's scores, unless one is the truth of the others' rows. The header of a single file is
    the row that names the `truth`, or, without a truth, one of the `columns`.
    """
    headings = list(columns) if truth is None else [truth]
    request = Request(connect(), options, truth, headings, shared, lenient)
    with reporting_read_errors(" + ".join(str(path) for _, path in files)):
        return FileTable(request.database, _as_one(request, files))


def _as_one(request: Request, files: Files) -> Loaded:
    paths = [path for _, path in files]
    has_classes = any(label is not None for label, _ in files)
    on = request.options.on
    if len(files) > 1 and not on:
        beside_truth = None if has_classes else beside_their_truth(request, paths)
        return beside_truth or _stacked(request, files)
    if has_classes:
        raise InputError("Give a file for each class, of at least two, and then no `on=`.")
    if len(files) == 1:
        return stacked_sheets(request, paths[0]) or request.load_each(paths)[0]
    if list(map(match_key, on)) == [ROW]:
        return joined_on_row(request, paths)
    return join_files(request, replace(request, headings=on).load_each(paths), on)


def _stacked(request: Request, files: Files) -> Loaded:
    """Return files of one class each. One whose class was not named is for that of its stem."""
    if request.truth is None:
        raise InputError(JOIN_ADVICE)
    paths = {stem_of(path) if label is None else label: path for label, path in files}
    if len(paths) < len(files):
        raise InputError(
            f"Two files are for one class. Name each file's class, as CLASS=FILE. {JOIN_ADVICE}"
        )
    by_class = {
        label: load_class_file(request.database, path, request.options)
        for label, path in paths.items()
    }
    return stack_class_files(request.database, by_class, request.truth)
