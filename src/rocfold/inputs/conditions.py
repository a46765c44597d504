"""Reading each event's condition from a user's columns."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Ints
from rocfold.core.conditions import (
    ConditionColumn,
    Conditions,
    ConditionTable,
    condition_key,
    instant_in,
)
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, is_number, match_key, sort_labels
from rocfold.inputs.coding import Coded
from rocfold.inputs.column_types import TIMES
from rocfold.inputs.columns import UNLIKELY_CLASSES, Column, marks_missing

MAX_CONDITIONS = 1000
# A column with more distinct fractions than this is a measurement, and needs bands.
_MOST_FRACTIONS = 20


def column_named(text: str) -> ConditionColumn:
    """Return the column that a user names as NAME, or with the edges of bands as NAME=5,10."""
    name, equals, written = text.rpartition("=")
    if not equals:
        return ConditionColumn(text)
    given = [float_or_none(edge) for edge in written.split(",")]
    edges = tuple(edge + 0.0 for edge in given if edge is not None and math.isfinite(edge))
    if len(edges) < len(given) or any(low >= high for low, high in itertools.pairwise(edges)):
        raise InputError(
            f"`by=` {text!r} must be a column's name, or a name and the rising edges of its bands, "
            "as range=5,10."
        )
    return ConditionColumn(name.strip(), edges)


def read_conditions(
    columns: Sequence[tuple[ConditionColumn, Column]],
    missing_value: Label | None,
    advice: str | None,
) -> Conditions:
    """Return each row's condition: its values in these columns, crossed.

    A missing value is an error that ends with `advice`. If that is None, it gets the code −1.
    """
    coded = []
    for wanted, column in columns:
        coded.append(_values_in(wanted, column, missing_value))
        _refuse_measurements(wanted, column, coded[-1])
        if advice is not None:
            column.refuse_missing(coded[-1].codes < 0, advice)
    return crossed_conditions(list(zip((wanted for wanted, _ in columns), coded)))


def crossed_conditions(columns: Sequence[tuple[ConditionColumn, Coded]]) -> Conditions:
    """Return each row's condition, given its value in each of these columns."""
    rows, codes = _crossed([values for _, values in columns])
    if len(rows) > MAX_CONDITIONS:
        raise InputError(
            f"`by=` {listing(wanted.name for wanted, _ in columns)} gives {len(rows):,} "
            f"conditions; the limit is {MAX_CONDITIONS:,}. Cut numbers into bands, as range=5,10, "
            "or cross fewer columns. For subjects or scenes, use `group=`."
        )
    return Conditions(ConditionTable(tuple(wanted for wanted, _ in columns), rows), codes)


def codes_in(table: ConditionTable, columns: Sequence[Column], advice: str | None) -> Ints:
    """Return each row's index in a table of known conditions, or its length for an unseen one.

    A missing value is an error that ends with `advice`. If that is None, it gets the code −1.
    """
    coded = [_values_in(wanted, column, None) for wanted, column in zip(table.columns, columns)]
    if advice is not None:
        for column, values in zip(columns, coded):
            column.refuse_missing(values.codes < 0, advice)
    rows, codes = _crossed(coded)
    known = {tuple(map(condition_key, row)): code for code, row in enumerate(table.rows)}
    new_codes = [known.get(tuple(map(condition_key, row)), len(table)) for row in rows]
    return np.array([*new_codes, -1])[codes]


def _values_in(wanted: ConditionColumn, column: Column, missing_value: Label | None) -> Coded:
    """Return a column's distinct values in order, and each row's index among them."""
    if wanted.edges:
        numbers = column.numbers(missing_value)
        bands = np.searchsorted(wanted.edges, numbers, side="right")
        return Coded(wanted.bands, np.where(np.isnan(numbers), -1, bands))
    coded = _coded(column)
    # Fog and fog are one condition, which goes by its commonest spelling.
    spellings: dict[str, Label] = {}
    for code in np.argsort(-coded.label_counts(), kind="stable").tolist():
        label = coded.labels[code]
        if match_key(label) in ("", *UNLIKELY_CLASSES) or marks_missing(label, missing_value):
            continue
        first = spellings.setdefault(condition_key(label), label)
        if is_number(label) and str(label).strip() != str(first).strip():
            _refuse_measurements(wanted, column, coded)
            raise InputError(
                f"{column.where} holds both {first!r} and {label!r}, which read as one number. If "
                "they are one condition, spell it one way; if they are two, put a letter before "
                "each."
            )
    values = sort_labels(map(_tidied, spellings.values()))
    code_of = {condition_key(value): code for code, value in enumerate(values)}
    new_codes = [code_of.get(condition_key(label), -1) for label in coded.labels]
    return Coded(values, coded.recode(new_codes))


def _coded(column: Column) -> Coded:
    try:
        coded = column.coded
    except InputError as error:
        if column.where in str(error):
            raise
        raise InputError(
            f"{column.where} must hold text, numbers, Booleans or dates to be a condition. For "
            "bands, give the numbers themselves and the edges, as `by=` range=5,10"
        ) from None
    if column.why_no_system == TIMES and not all(instant_in(str(each)) for each in coded.labels):
        raise InputError(
            f"{column.where} holds durations or times of day, which each format spells in its own "
            "way. Convert them to numbers or to text."
        )
    return coded


def _tidied(label: Label) -> Label:
    """Return a value without the digits that only its format gave it."""
    if isinstance(label, float):
        return float(condition_key(label))
    return instant_in(str(label)) or label


def _crossed(coded: Sequence[Coded]) -> tuple[tuple[tuple[Label, ...], ...], Ints]:
    """Return the combinations of values that occur, and each row's index among them or −1."""
    if len({len(values.codes) for values in coded}) > 1:
        raise InputError("The columns of the conditions have different lengths.")
    is_complete = np.all([values.codes >= 0 for values in coded], axis=0)
    complete = np.flatnonzero(is_complete)
    combined = np.zeros(len(complete), np.int64)
    for values in coded:
        # Numbering them afresh after each column keeps the products small.
        keys = combined * len(values.labels) + values.codes[complete]
        _, examples, combined = np.unique(keys, return_index=True, return_inverse=True)
    codes = np.full(len(is_complete), -1)
    codes[complete] = combined
    rows = tuple(
        tuple(values.labels[values.codes[row]] for values in coded)
        for row in complete[examples].tolist()
    )
    return rows, codes


def _refuse_measurements(wanted: ConditionColumn, column: Column, values: Coded) -> None:
    # A file may write its decimals with commas.
    texts = [str(label).replace(",", ".") for label in values.labels[:MAX_CONDITIONS]]
    if sum(is_number(text) and not float(text).is_integer() for text in texts) > _MOST_FRACTIONS:
        raise InputError(
            f"{column.where} holds {len(values.labels):,} different numbers, which would each be "
            f"a condition. Cut them into bands at edges of your choice: `by=` {wanted.name}=5,10"
        )
