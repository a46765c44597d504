"""A workbook with a sheet for each class."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rocfold.core.aliases import PathLike
from rocfold.core.errors import listing, warn
from rocfold.core.labels import NameIndex, is_number, match_key
from rocfold.inputs.files import workbooks
from rocfold.inputs.files.class_files import column_key, load_class_file, stack_class_files
from rocfold.inputs.files.file_options import format_of
from rocfold.inputs.files.loaded import Loaded
from rocfold.inputs.files.requests import Request
from rocfold.inputs.name_hints import suggests_output, suggests_truth, words_of

# Words in the name of a sheet that holds a part of the events, and not a class.
_PARTS = re.compile(r"sheet|table|tabelle|feuil|hoja|train\w*|test\w*|val\w*|dev|fold|run|split")
# A column with no more values than this may be a truth.
_FEW_NUMBERS = 3
_FEW_WORDS = 20


def stacked_sheets(request: Request, path: PathLike) -> Loaded | None:
    """Return the sheets as one table if the file is a workbook with one for each class, or None."""
    options = request.options
    if request.truth is None or format_of(path) != "workbook":
        return None
    sheets = _sheets_by_class(Path(path), options.sheet, request.truth)
    if not sheets:
        return None
    by_class = {label: _load_sheet(request, path, sheet) for label, sheet in sheets.items()}
    if options.sheet is None and any(
        _may_hold_truth(request, sheet) for sheet in by_class.values()
    ):
        return None
    others = [name for name in workbooks.sheet_names(Path(path)) if name not in sheets.values()]
    if others and options.sheet is None:
        warn(
            f"{path}: the sheets {listing(sheets)} were each read as one class, and "
            f"{listing(others)} left out. To choose the classes' sheets, list them in `sheet=`."
        )
    return stack_class_files(request.database, by_class, request.truth)


def _load_sheet(request: Request, path: PathLike, sheet: str) -> Loaded:
    options = replace(request.options, sheet=sheet)
    return load_class_file(request.database, path, options).with_stem(sheet)


def _may_hold_truth(request: Request, sheet: Loaded) -> bool:
    """Return whether one of several columns has two or three values, or a few that are text."""
    names = [name for name in sheet.names if name]
    for index, name in enumerate(sheet.names if len(names) > 1 else ()):
        query = f"SELECT count(DISTINCT c{index}), count(*), min(c{index}) FROM {sheet.relation}"
        distinct, rows, least = request.database.execute(query).fetchall()[0]
        most = _FEW_NUMBERS if is_number(str(least).replace(",", ".")) else _FEW_WORDS
        if 2 <= distinct <= min(most, rows // 2) and not suggests_output(name):
            return True
    return False


def _sheets_by_class(path: Path, wanted: str | None, truth: str) -> dict[str, str]:
    """Return each class's sheet, or nothing if the workbook is not laid out so.

    `wanted` may list the sheets, as A,B or as CLASS=A,CLASS=B.
    """
    if wanted is not None:
        if "," not in wanted or NameIndex(workbooks.sheet_names(path)).find(wanted) is not None:
            return {}
        pairs = [item.partition("=") for item in wanted.split(",")]
        return {label.strip(): (sheet or label).strip() for label, _, sheet in pairs}
    if match_key(truth) != "truth" or len(workbooks.sheet_names(path)) < 2:
        return {}
    headings = workbooks.headings(path, lambda names: "truth" in map(match_key, names))
    if any("truth" in map(match_key, names) for names in headings.values()):
        return {}
    return {name: name for name in _alike(headings)}


def _alike(headings: Mapping[str, list[str]]) -> list[str]:
    """Return the one set of sheets that have the same columns, none of which is like a truth."""
    by_columns: dict[frozenset[str], list[str]] = {}
    for sheet, names in headings.items():
        is_a_part = any(map(_PARTS.fullmatch, words_of(sheet)))
        keys = frozenset(column_key(name, sheet) for name in names if name)
        if not is_a_part and not any(map(suggests_truth, keys)):
            by_columns.setdefault(keys, []).append(sheet)
    sets = [sheets for sheets in by_columns.values() if len(sheets) > 1]
    return sets[0] if len(sets) == 1 else []
