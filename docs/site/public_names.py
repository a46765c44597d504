"""Finds everything that the Python reference shows, and reads its NumPy-style docstrings.

The names come from each public module's `__all__`. The classes of results have no public name, so
they are found from the type annotations of what returns or holds them. Nothing here needs Sphinx,
so the tests use it too.
"""

import ast
import dataclasses
import functools
import importlib
import inspect
import re
import textwrap
import typing
from collections.abc import Callable, Iterator

PUBLIC_MODULES = ("rocfold", "rocfold.sklearn", "rocfold.dask")

_HEADING = re.compile(r"^(\S.*)\n-{3,}\n", re.MULTILINE)
# scikit-learn adds these to each estimator, and documents them itself.
_ROUTING_REQUEST = re.compile(r"set_\w+_request")


class Entry(typing.NamedTuple):
    """An item in a section of a docstring: `term : kind`, with the description indented below."""

    # One name, or several with commas. Under "Returns" and "Raises" it may be a type.
    term: str
    kind: str
    description: str


@functools.cache
def public_names() -> dict[str, typing.Any]:
    """Return every function and class that can be imported, by its full name."""
    modules = map(importlib.import_module, PUBLIC_MODULES)
    return {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in modules
        for name in module.__all__
    }


@functools.cache
def returned_classes() -> dict[str, type]:
    """Return the other classes whose objects a user can come to hold, by their bare names."""
    named = list(public_names().values())
    found = []
    waiting = list(named)
    while waiting:
        for kind in _classes_from(waiting.pop()):
            if kind not in named and kind not in found:
                found.append(kind)
                waiting.append(kind)
    classes = {kind.__name__: kind for kind in found}
    if len(classes) < len(found):
        raise ValueError(f"Two classes of results have the same name, among {found}.")
    return dict(sorted(classes.items()))


def documented() -> dict[str, typing.Any]:
    """Return everything that has a page in the reference, by the name that the page has."""
    return public_names() | returned_classes()


def methods(kind: type) -> dict[str, Callable[..., object]]:
    """Return a class's public methods, with any that it inherits from rocfold's classes."""
    return {
        name: getattr(kind, name) for name, member in _members(kind).items() if _is_method(member)
    }


def properties(kind: type) -> dict[str, Callable[..., object]]:
    """Return the function behind each public property of a class."""
    getters = {name: _getter(member) for name, member in _members(kind).items()}
    return {name: getter for name, getter in getters.items() if getter is not None}


def fields(kind: type) -> list[str]:
    """Return the public attributes that a class declares, other than its properties."""
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    else:
        names = [name for base in _own_bases(kind) for name in inspect.get_annotations(base)]
    return [name for name in names if not name.startswith("_")]


def attributes(kind: type) -> dict[str, Entry]:
    """Return the description of each attribute that has one, whether own or inherited."""
    described = {}
    for base in reversed(_own_bases(kind)):
        for name, member in vars(base).items():
            getter = _getter(member)
            if getter is not None and getter.__doc__ and not name.startswith("_"):
                described[name] = Entry(name, "", inspect.cleandoc(getter.__doc__))
        described |= by_name(inspect.cleandoc(base.__doc__ or ""), "Attributes")
    return described


def classes_held(kind: type, attribute: str) -> list[str]:
    """Return the names of rocfold's classes in the annotation of an attribute."""
    getter = properties(kind).get(attribute)
    annotation = _hints(kind).get(attribute) if getter is None else _hints(getter).get("return")
    return [held.__name__ for held in _classes_in(annotation)]


def is_called_directly(value: object) -> bool:
    """Return whether users call it. A class says so by describing its parameters."""
    return not inspect.isclass(value) or "Parameters" in sections(docstring(value))


def docstring(value: object) -> str:
    """Return the docstring, which a method may inherit."""
    return inspect.getdoc(value) or ""


def sections(text: str) -> dict[str, str]:
    """Return a docstring's sections by heading. What comes before the first is under ""."""
    opening, *rest = _HEADING.split(text)
    return {"": opening, **dict(zip(rest[::2], rest[1::2]))}


def entries(section: str) -> list[Entry]:
    """Return the entries of a section such as "Parameters", each of which starts at the margin."""
    found = []
    for entry in re.split(r"^(?=\S)", section, flags=re.MULTILINE):
        first_line, _, description = entry.partition("\n")
        term, _, kind = first_line.partition(" :")
        if term:
            found.append(Entry(term, kind.strip(), textwrap.dedent(description).strip()))
    return found


def by_name(text: str, heading: str) -> dict[str, Entry]:
    """Return the entry for each name in one section of a docstring."""
    listed = entries(sections(text).get(heading, ""))
    return {name: entry for entry in listed for name in re.findall(r"\w+", entry.term)}


def parameters(function: Callable[..., object]) -> list[inspect.Parameter]:
    """Return the parameters that a caller gives."""
    declared = inspect.signature(function).parameters.values()
    return [parameter for parameter in declared if parameter.name != "self"]


def _own_bases(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if _is_ours(base)]


def _is_ours(kind: object) -> bool:
    return inspect.isclass(kind) and kind.__module__.partition(".")[0] == "rocfold"


def _members(kind: type) -> dict[str, object]:
    names = dict.fromkeys(name for base in _own_bases(kind) for name in vars(base))
    return {
        name: inspect.getattr_static(kind, name)
        for name in names
        if (name == "__call__" or not name.startswith("_")) and not _ROUTING_REQUEST.fullmatch(name)
    }


def _getter(member: object) -> Callable[..., object] | None:
    """Return the function behind a property, a cached property of Python's, or one of rocfold's."""
    for attribute in ("fget", "func", "_compute"):
        if hasattr(member, attribute):
            return getattr(member, attribute)
    return None


def _is_method(member: object) -> bool:
    return inspect.isroutine(member) and _getter(member) is None


def _classes_from(value: typing.Any) -> Iterator[type]:
    """Yield the classes that a function returns, or that a class holds, returns or may be."""
    if not inspect.isclass(value):
        yield from _classes_in(_hints(value).get("return"))
        return
    hints = _hints(value)
    for name in fields(value):
        yield from _classes_in(hints[name])
    for function in (methods(value) | properties(value)).values():
        yield from _classes_from(function)
    # An error's subclasses only serve rocfold's own handlers.
    if not issubclass(value, Exception):
        yield from filter(_is_ours, value.__subclasses__())


def _classes_in(annotation: object) -> Iterator[type]:
    if _is_ours(annotation):
        yield typing.cast(type, annotation)
    for argument in typing.get_args(annotation):
        yield from _classes_in(argument)


def _hints(value: typing.Any) -> dict[str, object]:
    """Return the annotations, even of classes that a module imports only for the type checker."""
    imported = {}
    for owner in _own_bases(value) if inspect.isclass(value) else [value]:
        imported |= _imported_for_type_checker(owner.__module__)
    return typing.get_type_hints(value, localns=imported)


@functools.cache
def _imported_for_type_checker(module: str) -> dict[str, object]:
    tree = ast.parse(inspect.getsource(importlib.import_module(module)))
    imports = [
        statement
        for block in tree.body
        if isinstance(block, ast.If) and ast.unparse(block.test) == "TYPE_CHECKING"
        for statement in block.body
        if isinstance(statement, ast.Import | ast.ImportFrom)
    ]
    imported: dict[str, object] = {}
    exec(compile(ast.Module(imports, type_ignores=[]), module, "exec"), imported)
    return imported
