"""Gathering the source of some functions, with the functions and imports that they use."""

import ast
import builtins
import functools
import inspect
import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

_FUNCTIONS_KEPT = 256


@dataclass(frozen=True)
class Code:
    """Import statements and definitions that run alone, once the provided names are defined."""

    imports: list[str]
    definitions: list[str]
    provided_used: set[str]


def gather_code(roots: Sequence[Callable[..., object]], provided: Collection[str]) -> Code:
    """Return the code that the `roots` need. The first root's module comes first.

    A function may use built-ins, the standard library, other such functions and the `provided`
    names. Anything else raises a `TypeError` here, since it would fail where the code is run.
    """
    functions: dict[str, Callable[..., object]] = {}
    imports: set[str] = set()
    provided_used: set[str] = set()
    waiting = list(roots)
    while waiting:
        function = waiting.pop()
        if functions.get(function.__name__) is function:
            continue
        if function.__name__ in functions:
            raise TypeError(f"Two exported functions are named {function.__name__!r}.")
        functions[function.__name__] = function
        for name in _global_names(function):
            value = function.__globals__.get(name)
            statement = _standard_imports(function.__module__).get(name)
            if name in provided:
                provided_used.add(name)
            elif statement is not None:
                imports.add(statement)
            elif inspect.isfunction(value) and value.__name__ == name:
                waiting.append(value)
            elif name in function.__globals__ or not hasattr(builtins, name):
                raise TypeError(
                    f"{function.__name__} cannot be exported: {name!r} is neither a plain function "
                    "nor an import from the standard library."
                )

    def place(function: Callable[..., object]) -> tuple[bool, str, int]:
        module = function.__module__
        return module != roots[0].__module__, module, function.__code__.co_firstlineno

    return Code(
        imports=sorted(imports, key=lambda line: (line.startswith("from "), line)),
        definitions=[_source(function) for function in sorted(functions.values(), key=place)],
        provided_used=provided_used,
    )


@functools.lru_cache(maxsize=_FUNCTIONS_KEPT)
def _source(function: Callable[..., object]) -> str:
    return inspect.getsource(function).rstrip("\n")


def _global_names(function: Callable[..., object]) -> set[str]:
    """Return the names that a function reads and does not bind itself, annotations included."""
    read = set()
    bound = set()
    for node in ast.walk(ast.parse(_source(function))):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            read.add(node.id)
        elif isinstance(node, ast.Name):
            bound.add(node.id)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.FunctionDef):
            bound.add(node.name)
    return read - bound


@functools.cache
def _standard_imports(module: str) -> dict[str, str]:
    """Return, for each name that a module imports from the standard library, its statement."""
    statements = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for alias in node.names:
            origin = alias.name
            statement = f"import {ast.unparse(alias)}"
            if isinstance(node, ast.ImportFrom):
                origin = node.module or ""
                statement = f"from {origin} {statement}"
            if origin.partition(".")[0] in sys.stdlib_module_names:
                statements[alias.asname or alias.name.partition(".")[0]] = statement
    return statements
