"""Systems that are given as functions, which are called only if a policy asks them."""

import inspect
from collections.abc import Callable, Mapping

from rocfold.core.arrays import Ints
from rocfold.core.labels import NameIndex
from rocfold.core.systems import Source

SystemFunction = Callable[..., object]


def function_for(source: Source, data: object) -> SystemFunction | None:
    """Return the function that a dict has under the system's name, if that is what it has."""
    if not isinstance(data, Mapping):
        return None
    functions = {str(name): entry for name, entry in data.items() if callable(entry)}
    place = NameIndex(list(functions)).find(source.name)
    return None if place is None else list(functions.values())[place]


def answer_of(function: SystemFunction, rows: Ints | None = None) -> tuple[object, bool]:
    """Return a function's outputs, and whether they are only those of the `rows` asked about.

    One that needs an argument is given the rows, or for all the events `slice(None)`.
    """
    try:
        inspect.signature(function).bind()
    except TypeError:
        return function(slice(None) if rows is None else rows), True
    return function(), False
