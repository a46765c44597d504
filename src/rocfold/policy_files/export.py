"""A policy as one Python file that needs only the standard library."""

import ast
import inspect
from collections.abc import Iterator
from typing import Any

from rocfold.core.aliases import PathLike
from rocfold.core.errors import printable
from rocfold.policies import standalone
from rocfold.policies.base import Policy
from rocfold.storage.atomic import replacing

_WIDTH = 100
_HEADING = '"""A decision policy, exported by rocfold. Call predict(event) for each event."""'


def export_policy(policy: Policy, path: PathLike) -> None:
    with replacing(path) as draft:
        draft.write_text(exported_source(policy), encoding="utf-8")


def exported_source(policy: Policy) -> str:
    """A user's names appear only in comments and as the reprs of strings."""
    document, source = policy._document(), inspect.getsource(standalone)
    tables = _tables(document)
    nodes = ast.parse(source).body
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    needed = _reachable(
        functions, {"predict", *(own for each in tables.values() for own in each.values())}
    )
    imports = [
        ast.unparse(node).replace("Callable, ", "")
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        and any(alias.name in needed for alias in node.names)
    ]
    words = f"Decides: {policy}\nReads: {', '.join(dict.fromkeys(_columns(document)))}"
    sections = [
        "\n\n".join(
            [
                _HEADING,
                "\n".join(f"# {line}" for line in printable(words).split("\n")),
                "\n".join(imports),
                f"POLICY = {_literal(document)}\nMISSING = {standalone.MISSING!r}",
            ]
        ),
        *(
            str(ast.get_source_segment(source, own))
            for name, own in functions.items()
            if name in needed
        ),
        "\n".join(
            f"{table} = {{{', '.join(f'{kind!r}: {name}' for kind, name in entries.items())}}}"
            for table, entries in tables.items()
            if table in needed
        ),
    ]
    return "\n\n\n".join(sections) + "\n"


def _policies(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield document
    alone = document.get("missing", {}).get("alone", [])
    for part in (*document.get("policies", []), *document.get("systems", []), *alone):
        if part is not None:
            yield from _policies(part)


def _columns(document: dict[str, Any]) -> Iterator[str]:
    for policy in _policies(document):
        if "system" in policy:
            yield from policy["system"]["columns"] or [policy["system"]["name"]]


def _tables(document: dict[str, Any]) -> dict[str, dict[str, str]]:
    """For each table of functions, the entries that this policy looks up."""
    policies = list(_policies(document))
    kinds = {
        ("DECIDERS", "decide"): [own["kind"] for own in policies],
        ("RULES", "rule"): [own.get("rule", {}).get("kind") for own in policies],
        ("RENORMALISERS", "renormalise"): [
            own.get("system", {}).get("renormalise") for own in policies
        ],
    }
    return {
        table: {kind: f"{prefix}_{kind}".replace("-", "_") for kind in each if kind}
        for (table, prefix), each in kinds.items()
    }


def _reachable(functions: dict[str, ast.FunctionDef], names: set[str]) -> set[str]:
    while True:
        used = {
            node.id
            for name in names & functions.keys()
            for node in ast.walk(functions[name])
            if isinstance(node, ast.Name)
        }
        if used <= names:
            return names
        names = names | used


def _literal(value: Any, depth: int = 0) -> str:
    """On one line if it fits, and otherwise an item to a line."""
    if not isinstance(value, dict | list) or len(repr(value)) + 4 * depth + 16 <= _WIDTH:
        return repr(value)
    if isinstance(value, dict):
        items, ends = [f"{key!r}: {_literal(own, depth + 1)}" for key, own in value.items()], "{}"
    else:
        items, ends = [_literal(own, depth + 1) for own in value], "[]"
    indent = "    " * depth
    return ends[0] + "".join(f"\n{indent}    {item}," for item in items) + f"\n{indent}{ends[1]}"
