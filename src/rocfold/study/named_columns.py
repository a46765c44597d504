"""The columns that `by=` and `looks=` ask for, in any of the forms that users give them in."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass

from rocfold.core.conditions import ConditionColumn
from rocfold.core.errors import InputError
from rocfold.inputs.conditions import column_named
from rocfold.inputs.tables import frame_names, is_frame

# A longer list of texts, or one that repeats itself, is the conditions and not their columns.
_MOST_COLUMNS = 8
# A list that is shorter than this names columns, even if it names one twice.
_FEWEST_EVENTS = 4


@dataclass(frozen=True, eq=False)
class Named:
    """A column by the text that `by=` or `looks=` names it with, and its cells if given too."""

    text: str
    cells: object = None

    @property
    def as_condition(self) -> ConditionColumn:
        """The column's name, and the edges of any bands."""
        return column_named(self.text)


def read_by(value: object) -> tuple[Named, ...]:
    """Return the columns of `by=`: names, one column, a list of columns, a dict or a frame."""
    if value is None:
        return ()
    if isinstance(value, str):
        return read_by([value])
    if is_frame(value):
        frame: Mapping[object, object] = value  # type: ignore[assignment]
        value = {name: frame[name] for name in frame_names(value)}
    if isinstance(value, Mapping):
        columns = [Named(str(name), cells) for name, cells in value.items()]
    elif isinstance(value, list | tuple) and _lists_columns(value):
        columns = [
            _named(item, f"condition {place}" if len(value) > 1 else "condition")
            for place, item in enumerate(value, start=1)
        ]
    else:
        columns = [_named(value, "condition")]
    names = [column.as_condition.name for column in columns]
    if len(set(names)) < len(names):
        raise InputError("`by=` names one column twice. Give each once.")
    return tuple(columns)


def read_looks(value: object) -> Named | None:
    """Return the column of `looks=`, which is a name or the column itself."""
    return None if value is None else _named(value, "looks")


def _lists_columns(items: list[object] | tuple[object, ...]) -> bool:
    if len(items) > _MOST_COLUMNS or not all(isinstance(item, Sized) for item in items):
        return False
    names = [item for item in items if isinstance(item, str)]
    return len(set(names)) == len(names) or len(items) < _FEWEST_EVENTS


def _named(item: object, default: str) -> Named:
    if isinstance(item, str):
        return Named(item)
    name = getattr(item, "name", None)
    return Named(name if isinstance(name, str) and name else default, item)
