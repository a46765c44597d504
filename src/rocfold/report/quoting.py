"""A command as it must be typed: for a POSIX shell, or on Windows for both cmd and PowerShell."""

import re
import shlex
import sys
from collections.abc import Sequence

_PLAIN_ON_WINDOWS = re.compile(r"(--)?[\w.\\/][\w.\\/:=+-]*")
# Between double quotes, one of the two shells still acts on these. PowerShell takes a curly
# quotation mark for a straight one.
_UNQUOTABLE_ON_WINDOWS = re.compile(r'["“”„$`\r\n]|%.+%')


def as_typed(phrases: Sequence[Sequence[str]], width: int) -> str | None:
    """Return the words as a command for this system, or None if its shells cannot take one of them.

    A line that would be longer than `width` is broken between two phrases.
    """
    if sys.platform == "win32":
        return _for_windows([word for phrase in phrases for word in phrase])
    first, *others = map(shlex.join, phrases)
    lines = [first]
    for phrase in others:
        if len(lines[-1]) + len(phrase) > width:
            lines.append(" ")
        lines[-1] += f" {phrase}"
    return " \\\n".join(lines)


def _for_windows(words: Sequence[str]) -> str | None:
    """Return a single line, since the two shells continue a line in different ways."""
    if any(map(_UNQUOTABLE_ON_WINDOWS.search, words)):
        return None
    return " ".join(map(_quoted_for_windows, words))


def _quoted_for_windows(word: str) -> str:
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # Backslashes before the closing quotation mark would escape it, unless they are doubled.
    final_backslashes = word[len(word.rstrip("\\")) :]
    return f'"{word}{final_backslashes}"'
