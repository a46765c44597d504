"""Weka's predictions, whose probabilities have one heading between them, and a star on the best."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from rocfold.inputs.files.loaded import Loaded, new_sql_name

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_HEADINGS = ("actual", "predicted", "distribution")
# Weka writes a class as its number and its name.
_NUMBERED_CLASS = re.compile(r"(\d+):.+")


def with_weka_distribution(database: "DuckDBPyConnection", file: Loaded) -> Loaded:
    """Return Weka's table with a column distribution.CLASS for each class, and any other as it is.

    A class that is neither true nor predicted in any row is known only by its number.
    """
    names = [name.lower() for name in file.names]
    if not set(_HEADINGS) <= set(names):
        return file
    actual, predicted, first = map(names.index, _HEADINGS)
    end = next((index for index in range(first + 1, len(names)) if names[index]), len(names))
    if end - first < 2:
        return file
    labels = database.execute(
        f"SELECT trim(c{actual}) FROM {file.relation} "
        f"UNION SELECT trim(c{predicted}) FROM {file.relation}"
    ).fetchall()
    matches = [_NUMBERED_CLASS.fullmatch(str(label)) for (label,) in labels]
    class_of = {match[1]: match[0] for match in matches if match is not None}
    new_names = list(file.names)
    selected = [f"c{index}" for index in range(len(names))]
    for number, index in enumerate(range(first, end), 1):
        new_names[index] = f"{file.names[first]}.{class_of.get(str(number), number)}"
        selected[index] = f"ltrim(c{index}, ' *') AS c{index}"
    view = new_sql_name()
    database.execute(f"CREATE VIEW {view} AS SELECT {', '.join(selected)} FROM {file.relation}")
    return replace(file.named(new_names), relation=view)
