"""Text files without a header: telling that they have none, and giving them the user's names."""

import itertools
import shlex
from collections.abc import Sequence
from dataclasses import replace

from rocfold.core.arguments import float_or_none
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.labels import is_number, match_key
from rocfold.inputs.columns import looks_missing
from rocfold.inputs.files.headers import Header, readings_of, rows_below
from rocfold.inputs.files.loaded import HeaderTest
from rocfold.inputs.name_hints import suggests_event, suggests_output, suggests_truth

# The names that are offered for a claimed identity and the real one.
_IDENTITIES = ("claimed_id", "real_id")
_MOST_IDENTITIES = 10


def is_row_of_data(header: Header, top: list[str]) -> bool:
    """Return whether the supposed header is the first event: it is made as the next row is."""
    below = rows_below(header, top)
    if not below or len(below[0]) != len(header.names):
        return False
    if any(
        suggests_event(name) or suggests_output(name) for name in header.names if name.isalpha()
    ):
        return False
    cells = zip(header.names, below[0])
    if any(_is_score(name) != _is_score(cell) for name, cell in cells if not looks_missing(cell)):
        return False
    numbers = [name for name in header.names if _is_score(name)]
    if _are_numbered(numbers):
        return False
    # A row of text alone is data if its cells come again below it.
    return bool(numbers) or any(row[-1:] == header.names[-1:] for row in below)


def is_label_in_data(header: Header, top: list[str], is_header: HeaderTest) -> bool:
    """Return whether a row was taken for the header only since a label is spelt as a column's name.

    That label then comes again below it, as "target" does among the trials of a speaker.
    """
    places = [place for place, name in enumerate(header.names) if is_header([name])]
    below = [row for row in rows_below(header, top) if row != header.names]
    comes_again = any(
        row[place : place + 1] == [header.names[place]] for row in below for place in places
    )
    return comes_again and is_row_of_data(header, top)


def missing_header_error(
    header: Header, top: list[str], where: str, truth: str | None, file: str | None
) -> InputError:
    """Return the error for a file without a header, with names that would suit it.

    `file` is its name, if there are several files.
    """
    rows = [
        row for row in (header.names, *rows_below(header, top)) if len(row) == len(header.names)
    ]
    names = _likely_names(list(zip(*rows)), truth, is_alone=file is None)
    spec = ",".join(names) if file is None else f"{file}={','.join(names)}"
    advice = f"`columns=` {shlex.quote(spec)}"
    if _IDENTITIES[0] in names:
        advice += f" `truth=` {'=='.join(_IDENTITIES)}"
    return InputError(
        f"{where} has no header: its first row is {listing(header.names, most=6)}. Name its "
        f"columns, for example with {advice}"
    )


def header_of_names(
    names: Sequence[str], top: list[str], separators: str, where: str
) -> Header | None:
    """Return a header with the user's names, above the first row that has as many cells.

    If that row is the file's own header, the names replace it.
    """
    readings = readings_of(top, separators)
    if not readings:
        return None
    fitting = [row for row in readings if _fits(row, names, top)]
    if not fitting:
        widths = [len(row.names) for row in readings if row.row == readings[-1].row]
        raise InputError(
            f"`columns=` has {len(names)} names, but {where} has {max(widths)} columns. "
            "Name every column; an empty name leaves one out."
        )
    first = fitting[0]
    skipped = [line.strip() for line in top[: first.row - 1] if line.strip()]
    lines = first.row - 1
    if list(map(match_key, first.names)) == list(map(match_key, names)):
        lines = first.lines
    elif _is_heading(first, top):
        skipped.append(top[first.row - 1].strip())
        lines = first.lines
    if skipped:
        warn(f"above the first event of {where}, {listing(skipped, most=3)} was taken for a title.")
    return replace(first, names=list(names), row=lines, lines=lines)


def _fits(row: Header, names: Sequence[str], top: list[str]) -> bool:
    """Return whether the row, and the next if there is one, have a cell for each name."""
    if len(row.names) != len(names) or (len(names) == 1 and row.separator != "\t"):
        return False
    return all(len(below) == len(names) for below in rows_below(row, top, most=1))


def _is_heading(row: Header, top: list[str]) -> bool:
    """Return whether the row has a word where the next has a number, and is no event otherwise."""
    numbers = [name for name in row.names if _is_score(name)]
    if numbers and not _are_numbered(numbers):
        return False
    if numbers and any(map(suggests_truth, row.names)):
        return not any(cells[:1] == row.names[:1] for cells in rows_below(row, top))
    return any(
        _is_score(cell) and not _is_score(name) and not looks_missing(name)
        for cells in rows_below(row, top, most=1)
        for name, cell in zip(row.names, cells)
    )


def _are_numbered(numbers: list[str]) -> bool:
    """Return whether these are 0, 1, 2, … or 1, 2, 3, …, as columns are named by their places."""
    counts = [[str(first + place) for place in range(len(numbers))] for first in (0, 1)]
    return len(numbers) > 1 and numbers in counts


def _is_score(cell: str) -> bool:
    return is_number(cell.replace(",", "."))


def _likely_names(columns: list[tuple[str, ...]], truth: str | None, is_alone: bool) -> list[str]:
    """Return a name for each column, from the cells of the first rows."""
    places = range(len(columns))
    scores = [index for index in places if any(map(_is_fraction, columns[index]))]
    if not scores and is_alone and len(columns) > 1:
        # Of the columns of whole numbers, a score is the last, unless that has only two values.
        numbers = [index for index in places if all(map(_is_score, columns[index]))]
        scores = [index for index in numbers if len(set(columns[index])) > 2][-1:]
    others = [index for index in places if index not in scores]
    repeating = [index for index in others if 2 * len(set(columns[index])) <= len(columns[index])]
    names = {}
    identities = _two_identities(columns, repeating)
    if identities:
        names = dict(zip(identities, _IDENTITIES))
    elif scores and not is_alone:
        # The truth may well be in another file, and a repeating column here one of its keys.
        repeating = [index for index in repeating if len(set(columns[index])) == 2]
    classes: list[str] = []
    if truth is not None and repeating and not identities:
        # One value may be all that the first rows of a sorted file show of the truth.
        place = min(reversed(repeating), key=lambda index: _labels_or_many(columns[index]))
        names[place] = truth
        classes = sorted(set(map(match_key, columns[place])))
    names |= dict(zip(scores, _score_names([columns[index][0] for index in scores], classes)))
    # The column that tells the rows apart gets the same name in every file, since it joins them.
    unique = [index for index in others if len(set(columns[index])) == len(columns[index])]
    for index in unique[:1]:
        names.setdefault(index, "id")
    unnamed = [index for index in places if index not in names]
    names |= {index: f"other{number}_id" for number, index in enumerate(unnamed, 1)}
    return [names[index] for index in places]


def _two_identities(columns: list[tuple[str, ...]], repeating: list[int]) -> tuple[int, ...]:
    """Return two columns of many labels that agree in some rows, as a claim and the fact do."""
    many = [index for index in repeating if len(set(columns[index])) > 2]
    for pair in itertools.combinations(many[:_MOST_IDENTITIES], 2):
        agree = [first == second for first, second in zip(*(columns[index] for index in pair))]
        if any(agree) and not all(agree) and len(repeating) == len(many):
            return pair
    return ()


def _score_names(first_row: list[str], classes: list[str]) -> list[str]:
    if len(first_row) == 1:
        return ["score"]
    if not _add_up_to_one(first_row):
        return [f"system{number}_score" for number in range(1, len(first_row) + 1)]
    has_each = len(classes) == len(first_row)
    return [f"p.{label}" for label in (classes if has_each else range(len(first_row)))]


def _labels_or_many(cells: tuple[str, ...]) -> int:
    """Return the number of distinct cells, but many if they are all one."""
    return len(set(cells)) if len(set(cells)) > 1 else len(cells)


def _is_fraction(cell: str) -> bool:
    return _is_score(cell) and not float(cell.replace(",", ".")).is_integer()


def _add_up_to_one(cells: list[str]) -> bool:
    return abs(sum(float_or_none(cell.replace(",", ".")) or 0 for cell in cells) - 1) < 0.02
