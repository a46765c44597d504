"""Text files without a header: telling that they have none, and giving them the user's names."""

from collections.abc import Sequence
from dataclasses import replace

from rocfold.core.arguments import float_or_none
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.labels import is_number, match_key
from rocfold.inputs.columns import looks_missing
from rocfold.inputs.files.headers import Header, readings_of, rows_below
from rocfold.inputs.name_hints import suggests_event, suggests_output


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
    # Columns may be named 0, 1, 2 after their places or their classes.
    are_numbered = numbers in ([str(n + first) for n in range(len(numbers))] for first in (0, 1))
    if len(numbers) > 1 and are_numbered:
        return False
    # A row of text alone is data if its cells come again below it.
    return bool(numbers) or any(row[-1:] == header.names[-1:] for row in below)


def missing_header_error(
    header: Header, top: list[str], where: str, truth: str | None, file: str | None
) -> InputError:
    """Return the error for a file without a header, with names that would suit it.

    `file` is its name, if there are several files.
    """
    rows = [
        row for row in (header.names, *rows_below(header, top)) if len(row) == len(header.names)
    ]
    names = ",".join(_likely_names(list(zip(*rows)), truth, is_alone=file is None))
    return InputError(
        f"{where} has no header: its first row is {listing(header.names, most=6)}. Name its "
        f"columns, for example with `columns=` {names if file is None else f'{file}={names}'}"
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
    return all(len(below) == len(names) for below in rows_below(row, top)[:1])


def _is_heading(row: Header, top: list[str]) -> bool:
    """Return whether the row has words where the next one has numbers, and no numbers itself."""
    below = rows_below(row, top)[:1]
    return not any(map(_is_score, row.names)) and any(
        _is_score(cell) and not looks_missing(name)
        for cells in below
        for name, cell in zip(row.names, cells)
    )


def _is_score(cell: str) -> bool:
    return is_number(cell.replace(",", "."))


def _likely_names(columns: list[tuple[str, ...]], truth: str | None, is_alone: bool) -> list[str]:
    """Return a name for each column, from the cells of the first rows."""
    is_score = [any(map(_is_fraction, cells)) for cells in columns]
    others = [index for index in range(len(columns)) if not is_score[index]]
    repeating = [index for index in others if 2 * len(set(columns[index])) <= len(columns[index])]
    if any(is_score) and not is_alone:
        # The truth may well be in another file, and a repeating column here one of its keys.
        repeating = [index for index in repeating if len(set(columns[index])) == 2]
    names = [f"id_{index + 1}" for index in range(len(columns))]
    classes: list[str] = []
    if truth is not None and repeating:
        # One value may be all that the first rows of a sorted file show of the truth.
        place = min(reversed(repeating), key=lambda index: _labels_or_many(columns[index]))
        names[place] = truth
        classes = sorted(set(map(match_key, columns[place])))
    scores = [index for index in range(len(columns)) if is_score[index]]
    for number, index in enumerate(scores):
        if len(scores) == 1:
            names[index] = "score"
        elif _add_up_to_one([columns[index][0] for index in scores]):
            names[index] = f"p.{classes[number] if len(classes) == len(scores) else number}"
        else:
            names[index] = f"system{number + 1}_score"
    return names


def _labels_or_many(cells: tuple[str, ...]) -> int:
    """Return the number of distinct cells, but many if they are all one."""
    return len(set(cells)) if len(set(cells)) > 1 else len(cells)


def _is_fraction(cell: str) -> bool:
    return _is_score(cell) and not float(cell.replace(",", ".")).is_integer()


def _add_up_to_one(cells: list[str]) -> bool:
    return abs(sum(float_or_none(cell.replace(",", ".")) or 0 for cell in cells) - 1) < 0.02
