"""A policy as one Python file that needs only the standard library."""

from collections.abc import Iterable

from rocfold.core.aliases import PathLike
from rocfold.core.errors import printable
from rocfold.policies import standalone
from rocfold.policies.base import Exported, SavedPolicy, with_descendants
from rocfold.policies.public import Policy, saved_policy
from rocfold.policy_files.gathering import gather_code
from rocfold.policy_files.kinds import require_known_kinds
from rocfold.storage.atomic import check_output, replacing

_WIDTH = 100
# Room for a key before a value that is written on one line.
_KEY_WIDTH = 16
_HEADING = '"""A decision policy, exported by rocfold. Call predict: its docstring says how."""'
_TABLES = ("DECIDERS", "RULES", "TRANSFORMS", "PROBABILITIES", "RENORMALISERS", "CONVERTERS")


def export_policy(policy: Policy, path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Write the policy as a Python file, unless `path` is one of the `inputs`."""
    check_output(path, inputs)
    source = exported_source(saved_policy(policy))
    with replacing(path) as draft:
        draft.write_text(source, encoding="utf-8")


def exported_source(policy: SavedPolicy) -> str:
    """Return the text of the file. A user's names appear only in comments and as reprs."""
    require_known_kinds(policy)
    entries = [entry for member in with_descendants(policy) for entry in member.exported()]
    code = gather_code(
        [
            policy.exported_predict,
            *policy.further_exports(),
            *(entry.function for entry in entries),
        ],
        provided={"POLICY", "MISSING", "TAKES_LOOKS", *_TABLES},
    )
    opening = [
        _HEADING,
        _comment(policy),
        "\n".join(code.imports),
        f"POLICY = {_literal(policy.document())}\nMISSING = {standalone.MISSING!r}\n"
        f"TAKES_LOOKS = {policy.takes_looks}",
    ]
    tables = [_table_source(table, entries) for table in _TABLES if table in code.provided_used]
    parts = ["\n\n".join(opening), *code.definitions, "\n".join(tables)]
    return "\n\n\n".join(filter(None, parts)) + "\n"


def _comment(policy: SavedPolicy) -> str:
    words = f"Decides: {policy}\nReads: {', '.join(dict.fromkeys(policy.names_read))}"
    return "\n".join(f"# {line}" for line in printable(words).split("\n"))


def _table_source(table: str, entries: list[Exported]) -> str:
    functions = {entry.key: entry.function.__name__ for entry in entries if entry.table == table}
    items = ", ".join(f"{key!r}: {name}" for key, name in functions.items())
    return f"{table} = {{{items}}}"


def _literal(value: object, depth: int = 0) -> str:
    """Return a JSON value as Python: on one line if it fits, and otherwise an item to a line."""
    indent = "    " * depth
    if not isinstance(value, dict | list) or len(indent + repr(value)) + _KEY_WIDTH <= _WIDTH:
        return repr(value)
    if isinstance(value, dict):
        items = [f"{key!r}: {_literal(item, depth + 1)}" for key, item in value.items()]
        opening, closing = "{}"
    else:
        items = [_literal(item, depth + 1) for item in value]
        opening, closing = "[]"
    lines = "".join(f"\n{indent}    {item}," for item in items)
    return f"{opening}{lines}\n{indent}{closing}"
