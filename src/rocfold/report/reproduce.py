"""The command and the call that give a result again."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from rocfold.core.errors import as_written, printable
from rocfold.inputs.files.score_files import named_files
from rocfold.report.quoting import as_typed
from rocfold.study.options import OPTIONS, Spelling, flag_of, option_named
from rocfold.study.recipe import Recipe

_POSITIONAL = ("truth", "systems")
_WIDTH = 88


class _NotOnCommandLine(Exception):
    """An argument is data, or something else that a command line cannot hold."""


def python_call(recipe: Recipe) -> str:
    """Return the Python code that repeats the call."""
    arguments = [
        repr(value) if name in _POSITIONAL else f"{name}={value!r}"
        for name, value in _repeated(recipe).items()
    ]
    line = f"result = rf.{recipe.caller}({', '.join(arguments)})"
    if len(line) > _WIDTH:
        line = f"result = rf.{recipe.caller}(\n    " + ",\n    ".join(arguments) + ",\n)"
    return f"import rocfold as rf\n\n{as_written(line)}"


def command(recipe: Recipe) -> str | None:
    """Return the shell command that repeats the call, or None if no command can."""
    arguments = _repeated(recipe)
    files = named_files(arguments.pop("systems"))
    if not files:
        return None
    try:
        flags = [flag for name, value in arguments.items() for flag in _flags(name, value)]
    except _NotOnCommandLine:
        return None
    paths = [str(path) if label is None else f"{label}={path}" for label, path in files]
    return _typed([["rocfold", recipe.caller, *paths], *flags])


def spelt(words: list[str], flags: Iterable[tuple[str, Spelling, object]]) -> str | None:
    """Return a command whose flags are not the table's, or None if it cannot hold some value."""
    try:
        uses = [[flag, text] for flag, spelling, value in flags for text in _texts(spelling, value)]
    except _NotOnCommandLine:
        return None
    return _typed([words, *uses])


def _typed(phrases: list[list[str]]) -> str | None:
    """Return the command, unless a page would have to show part of it as an escape."""
    text = as_typed(phrases, _WIDTH)
    return text if text is not None and printable(text) == text else None


def fingerprints(recipe: Recipe) -> dict[str, str]:
    """Return the SHA-256 of each input file as it is now."""
    digests = {}
    for path in filter(Path.is_file, map(Path, recipe.files)):
        with path.open("rb") as stream:
            digests[str(path)] = hashlib.file_digest(stream, "sha256").hexdigest()
    return digests


def _repeated(recipe: Recipe) -> dict[str, object]:
    """Return the arguments without the files that the call wrote."""
    outputs = {name for name, option in OPTIONS.items() if option.writes is not None}
    if "mixture" in recipe.arguments:
        # A mixture is only made to be saved.
        outputs.remove("save")
    return {name: value for name, value in recipe.arguments.items() if name not in outputs}


def _flags(name: str, value: object) -> list[list[str]]:
    """Return one argument as the command spells it: the words of each use of its flag."""
    option = option_named(name)
    if option is None:
        raise _NotOnCommandLine
    if not option.is_given(value):
        return []
    if option.spelling is Spelling.SWITCH and value is True:
        return [[flag_of(name)]]
    return [[flag_of(name), text] for text in _texts(option.spelling, value)]


def _texts(spelling: Spelling, value: object) -> list[str]:
    """Return the text that follows each use of the flag."""
    if isinstance(value, Mapping):
        pairs = [f"{_text(key)}={_comma_list(item)}" for key, item in value.items()]
        if spelling is Spelling.SHARES:
            return [_comma_list(pairs)]
        if spelling in (Spelling.REPEATED_VALUES, Spelling.REPEATED_LISTS):
            return pairs
    if isinstance(value, list | tuple):
        if spelling in (Spelling.COMMA_LIST, Spelling.TEXT):
            return [_comma_list(value)]
        if spelling in (Spelling.REPEATED, Spelling.REPEATED_VALUES):
            return list(map(_text, value))
    return [_text(value)]


def _comma_list(value: object) -> str:
    items = list(map(_text, value if isinstance(value, list | tuple) else [value]))
    if any("," in item for item in items):
        raise _NotOnCommandLine
    return ",".join(items)


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise _NotOnCommandLine
    return str(value)
