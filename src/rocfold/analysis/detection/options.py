"""`apply` and `check` serve policies for events and for marks, which take different options."""

from collections.abc import Mapping

from rocfold.core.errors import InputError
from rocfold.marks.joining import Reading
from rocfold.study import parsers

_ONLY_FOR_MARKS = ("images", "names")


def refuse_options_for_marks(options: Mapping[str, object]) -> None:
    """Raise an error if a policy for events is given an option that is only for marks."""
    for name in _ONLY_FOR_MARKS:
        if options.get(name) is not None:
            raise InputError(f"`{name}=` is for a policy from detections, and this is not one.")


def for_events(options: Mapping[str, object]) -> dict[str, object]:
    """Return the options without those for marks, none of which may be given."""
    refuse_options_for_marks(options)
    return {name: value for name, value in options.items() if name not in _ONLY_FOR_MARKS}


def reading_for_marks(options: Mapping[str, object], also: tuple[str, ...] = ()) -> Reading:
    """Return how marks are read. Any other option, but those `also` allowed, is an error."""
    for name, value in options.items():
        is_given = value is not None and value is not False
        if is_given and name not in (*_ONLY_FOR_MARKS, "encoding", *also):
            raise InputError(f"This policy keeps a detector's marks, so `{name}=` does not apply.")
    encoding = parsers.text(options.get("encoding"))
    return Reading(options.get("images"), options.get("names"), encoding)
