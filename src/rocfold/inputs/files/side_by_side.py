"""Files whose rows are the same events in the same order, and which have no key."""

from dataclasses import replace

from rocfold.core.aliases import PathLike
from rocfold.core.errors import InputError
from rocfold.core.labels import is_number, match_key
from rocfold.core.systems import UNNAMED_SYSTEM
from rocfold.inputs.files.file_options import STANDARD_INPUT, names_of, stem_of
from rocfold.inputs.files.joins import join_files
from rocfold.inputs.files.loaded import Field, Loaded, new_sql_name
from rocfold.inputs.files.requests import Request
from rocfold.inputs.name_hints import names_truth_alone, suggests_output, suggests_truth
from rocfold.inputs.truth import MAX_CLASSES

# In `on=`, this stands for each row's place, unless a file has a column of the name.
ROW = "row"


def joined_on_row(request: Request, paths: list[PathLike]) -> Loaded:
    """Return the files side by side, as `on=` row asks."""
    files = replace(request, headings=[ROW, *request.headings]).load_each(paths, may_be_bare=True)
    if any(ROW in map(match_key, file.names) for file in files):
        return join_files(request, files, [ROW])
    return _by_place(request, files, _truth_file(request, paths, files))


def beside_their_truth(request: Request, paths: list[PathLike]) -> Loaded | None:
    """Return the files side by side if one is plainly the truth alone, and otherwise None.

    Such a file has no key, so the order of the rows is all that can join it.
    """
    if STANDARD_INPUT in map(str, paths) or _likely_truth(request, paths) is None:
        return None
    files = request.load_each(paths, may_be_bare=True)
    index = _truth_file(request, paths, files)
    return None if index is None else _by_place(request, files, index)


def _likely_truth(request: Request, paths: list[PathLike]) -> int | None:
    """Return the index of the file that `truth=` names, or else of one named like a truth."""
    stems = [stem_of(path) for path in paths]
    named = [request.truth in names_of(path) for path in paths]
    if not any(named):
        # Beside "impostors", a file "targets" holds one class's scores; beside "logits", a truth.
        has_outputs = sum(map(suggests_output, stems)) == len(stems) - 1
        named = [
            names_truth_alone(stem) or (has_outputs and suggests_truth(stem)) for stem in stems
        ]
    return named.index(True) if named.count(True) == 1 else None


def _truth_file(request: Request, paths: list[PathLike], files: list[Loaded]) -> int | None:
    """Return the index of the file that holds the truth and nothing else, if there is one."""
    index = _likely_truth(request, paths)
    if index is None or not (files[index].is_bare or len(files[index].fields) == 1):
        return None
    query = f"SELECT DISTINCT c0 FROM {files[index].relation} LIMIT {MAX_CLASSES + 1}"
    labels = [str(cell).replace(",", ".") for (cell,) in request.database.execute(query).fetchall()]
    has_fractions = any(is_number(label) and not float(label).is_integer() for label in labels)
    return None if has_fractions or len(labels) > MAX_CLASSES else index


def _by_place(request: Request, files: list[Loaded], truth_index: int | None) -> Loaded:
    """Return the files joined on the places of their rows, of which they must have as many."""
    sizes = [file.count_rows(request.database) for file in files]
    for file, size in zip(files, sizes):
        if size != sizes[0]:
            raise InputError(
                f"{files[0].where} has {sizes[0]:,} rows, but {file.where} has {size:,}, so they "
                "cannot be joined by row. Give both the same events, or a key column for `on=`."
            )
    if truth_index is not None:
        files = _with_truth_named(files, truth_index, request.truth or "truth")
    joined = join_files(request, [_numbered(request, file) for file in files], [ROW])
    # The numbers have served, and are not the user's.
    kept = [index for index, name in enumerate(joined.names) if name != ROW]
    selected = ", ".join(f"c{index} AS c{place}" for place, index in enumerate(kept))
    view = new_sql_name()
    request.database.execute(f"CREATE VIEW {view} AS SELECT {selected} FROM {joined.relation}")
    return Loaded(joined.where, view, [joined.fields[index] for index in kept])


def _with_truth_named(files: list[Loaded], truth_index: int, truth: str) -> list[Loaded]:
    """Return the files with the truth's column so named, and a lone system as if it came alone."""
    named = list(files)
    if len(files) == 2:
        named[1 - truth_index] = files[1 - truth_index].with_bare_columns_as(UNNAMED_SYSTEM)
    file = files[truth_index]
    named[truth_index] = file.with_bare_columns_as(truth) if file.is_bare else file.named([truth])
    return named


def _numbered(request: Request, file: Loaded) -> Loaded:
    """Return the file with a last column that counts its rows from 1."""
    view = new_sql_name()
    request.database.execute(
        f"""CREATE VIEW {view} AS
            SELECT *, row_number() OVER () AS c{len(file.fields)} FROM {file.relation}"""
    )
    first = file.fields[0]
    numbers = Field(ROW, file.where, first.row_name, first.stem, is_numeric=True)
    return replace(file, relation=view, fields=[*file.fields, numbers])
