"""Wildcards in the names of files, which the shells of Windows leave to the program.

Typer can expand them, but does so in every argument, along with `$NAME` and `%NAME%`. That would
change a class or a column that is so named.
"""

import glob
import sys
from collections.abc import Iterable


def expand_wildcards(names: Iterable[str]) -> list[str]:
    """Return the names, each replaced on Windows by the files that it matches, if there are any."""
    if sys.platform != "win32":
        return list(names)
    return [path for name in names for path in _matches(name) or [name]]


def _matches(pattern: str) -> list[str]:
    if "*" not in pattern and "?" not in pattern:
        return []
    # On Windows a bracket is an ordinary character.
    return sorted(glob.glob(pattern.replace("[", "[[]")))  # noqa: PTH207
