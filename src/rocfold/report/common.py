"""What every page has: the warnings, the policy file, and how to get the result again."""

from collections.abc import Sequence
from importlib import metadata

from rocfold.core.errors import as_written
from rocfold.points.operating_point import OperatingPoint
from rocfold.policy_files.files import policy_text
from rocfold.report import reproduce
from rocfold.report.layout.blocks import Block, Code, Note, Section
from rocfold.report.words import with_flags
from rocfold.study.recipe import Recipe


def reproducing(recipe: Recipe, command: str | None, what_was_read: Sequence[str]) -> Section:
    """Return the section on the input, the command and the Python call."""
    version = metadata.version("rocfold")
    blocks: list[Block] = [
        *what_was_read,
        f"With rocfold {version}, the same input and seed give the same result.",
    ]
    if command is not None:
        blocks.append(Code("command", command))
    blocks.append(Code("call", reproduce.python_call(recipe)))
    for name, digest in reproduce.fingerprints(recipe).items():
        blocks.append(Note(f"{name} has the SHA-256 digest {digest}."))
    return Section("reproduce", "What was read, and how to repeat it", blocks)


def warnings_shown(warnings: Sequence[str], has_command: bool) -> list[str]:
    """Return the warnings, naming options as the command does if the page has one."""
    return [as_written(with_flags(text) if has_command else text) for text in warnings]


def policy_file_of(point: OperatingPoint) -> str | None:
    """Return the text that `save=` would write, or None if the point breaks its limits."""
    return policy_text(point.policy) if point.feasible else None
