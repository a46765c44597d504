"""What rocfold raises and warns. Messages write an option as `name=`; the command shows --name."""

import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_PACKAGE_FOLDER = str(Path(__file__).parents[1]) + os.sep
# Controls but the newline; line separators; what reorders the text after it; half characters.
_CONTROL = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# An escaped backslash is matched too, so that what follows it is not taken for an escape.
_ESCAPE = re.compile(r"\\\\|\\(x[0-9a-f]{2}|u[0-9a-f]{4})")

# The kind of result that the failed call would have returned, or None. Higher layers define those.
_NearestResult = Any


class InputError(ValueError):
    """The data or an option cannot be used.

    It is a `ValueError`. Its message says where the trouble is, why, and what to do about it.

    Examples
    --------
    >>> import rocfold as rf
    >>> try:
    ...     rf.auc([0, 1, 1], [0.2, 0.7])
    ... except rf.InputError as error:
    ...     print(error)
    scores has 2 rows, but the truth has 3. Give one row per event, in the same order.
    """


class InfeasibleError(ValueError):
    r"""No policy was found that meets the limits.

    It is a `ValueError`, but not an `InputError`.

    Attributes
    ----------
    nearest : result or None
        What the call would have returned, with the policy that came nearest to meeting the limits.

    Examples
    --------
    >>> import rocfold as rf
    >>> family = rf.family([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.8])
    >>> try:
    ...     family.best(limits={"fpr": 0.1, "fnr": 0.1})
    ... except rf.InfeasibleError as error:
    ...     print(error.nearest.confusion)
    truth \ decision  0  1
    0                 2  0
    1                 1  1
    """

    def __init__(self, message: str, nearest: _NearestResult = None) -> None:
        super().__init__(message)
        self.nearest = nearest


class RocfoldWarning(UserWarning):
    """The result stands, but something about it deserves a look.

    It is a `UserWarning`, so Python's `warnings` filters can silence it or make it an error.
    """


def warn(message: str) -> None:
    """Issue a `RocfoldWarning` at the line of the user's code that called rocfold."""
    import inspect

    frame = inspect.currentframe()
    depth = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame = frame.f_back
        depth += 1
    warnings.warn(message, RocfoldWarning, stacklevel=depth)


def listing(items: Iterable[object], most: int = 12) -> str:
    """Return the items quoted for a message. Those after the first `most` are only counted."""
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def printable(text: str) -> str:
    """Return the text with every control character, except the newline, written as an escape.

    In a user's names they must not act on a terminal, or end a comment. Wide spaces and the
    joiners of Persian or Hindi are part of ordinary writing, and stay.
    """
    return _CONTROL.sub(lambda control: repr(control[0])[1:-1], text)


def as_written(text: str) -> str:
    """Return text that quotes names by `repr`, without the escapes that `printable` would spare."""

    def restored(escape: re.Match[str]) -> str:
        if escape[1] is None:
            return escape[0]
        return printable(chr(int(escape[1][1:], 16)))

    return _ESCAPE.sub(restored, text)
