"""The command and the call that give a result again."""

import hashlib
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rocfold.inputs.files.score_files import named_files
from rocfold.report.words import flag
from rocfold.study.recipe import OUTPUTS, Recipe

_POSITIONAL = ("truth", "systems")
_COMMA_LISTS = ("labels", "order", "rules")
_WIDTH = 88


def _repeated(recipe: Recipe) -> dict[str, Any]:
    """Without the files that it wrote, but a mixture is only made to be saved."""
    kept = ("save",) if "mixture" in recipe.arguments else ()
    return {
        name: own for name, own in recipe.arguments.items() if name not in OUTPUTS or name in kept
    }


def python_call(recipe: Recipe) -> str:
    given = [
        repr(value) if name in _POSITIONAL else f"{name}={value!r}"
        for name, value in _repeated(recipe).items()
    ]
    line = f"result = rf.{recipe.caller}({', '.join(given)})"
    if len(line) > _WIDTH:
        line = f"result = rf.{recipe.caller}(\n    " + ",\n    ".join(given) + ",\n)"
    return f"import rocfold as rf\n\n{line}"


def command(recipe: Recipe) -> str | None:
    """None if an argument was data, or something else that a command line cannot hold."""
    arguments = _repeated(recipe)
    files = named_files(arguments.pop("systems"))
    words = [str(path) if label is None else f"{label}={path}" for label, path in files]
    try:
        options = [own for name, value in arguments.items() for own in _options(name, value)]
    except TypeError:
        return None
    lines = [shlex.join(["rocfold", recipe.caller, *words])]
    for option in options:
        if len(lines[-1]) + len(option) > _WIDTH:
            lines.append(" ")
        lines[-1] += f" {option}"
    return " \\\n".join(lines) if files else None


def _options(name: str, value: Any) -> Iterator[str]:
    if value is True and name != "lower":
        yield flag(name)
        return
    if (name, value) == ("truth", "truth"):
        return
    values = [value]
    if isinstance(value, Mapping) and name in ("priors", "limits", "system_labels"):
        values = [f"{_text(key)}={_joined(own)}" for key, own in value.items()]
        values = [",".join(values)] if name == "priors" else values
    elif isinstance(value, list | tuple) and name not in ("costs", "priors"):
        values = [_joined(value)] if name in _COMMA_LISTS else list(value)
    yield from (f"{flag(name)} {shlex.quote(_text(own))}" for own in values)


def _joined(value: Any) -> str:
    items = list(map(_text, value if isinstance(value, list | tuple) else [value]))
    if any("," in item for item in items):
        raise TypeError
    return ",".join(items)


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TypeError
    return str(value)


def fingerprints(recipe: Recipe) -> dict[str, str]:
    """The SHA-256 of each input file as it is now."""
    found = {}
    for path in filter(Path.is_file, map(Path, recipe.files)):
        with path.open("rb") as stream:
            found[str(path)] = hashlib.file_digest(stream, "sha256").hexdigest()
    return found
