"""Writes the Python reference, a page for each name, into docs/reference before Sphinx reads it.

Sphinx's autodoc would show each class of result under its private module, and would leave out the
attributes that a base class describes. So the pages are written here.
"""

import inspect
import re
import shutil
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

import public_names as api

FOLDER = "docs/reference"
# The page whose tables name functions and classes without "rf.".
INDEX_PAGE = "docs/python"
INTRODUCTION = (
    "Every public function and class has a page here, with the same text that `help` shows. The "
    "examples run from the root of a checkout, where the folder `examples` is. "
    "`docs/python.md` has the conventions that they all share, and lists the names by purpose."
)
# The sections of a docstring that are lists, and whether an entry without a name is a type.
LISTS = {
    "Parameters": False,
    "Other Parameters": False,
    "Returns": True,
    "Raises": True,
    "Warns": True,
}
# Each group has a folder, which also keeps `family` and `Family` apart where case does not count.
GROUPS = {
    "functions": ("Functions", "These are in the module `rocfold`, which is imported as `rf`."),
    "classes": ("Classes and errors", "These are in the module `rocfold`."),
    "results": (
        "Results",
        "Functions and methods return objects of these classes. Their attributes and methods are "
        "public, but the classes are not to be imported or called.",
    ),
    "sklearn": ("scikit-learn", "These are in `rocfold.sklearn`, which needs the extra `sklearn`."),
    "dask": ("Dask", "These are in `rocfold.dask`, which needs the extra `dask`."),
}


def write_reference(app: Sphinx) -> None:
    """Replace the folder of the reference with pages for the names that there are now."""
    folder = Path(app.srcdir, FOLDER)
    shutil.rmtree(folder, ignore_errors=True)
    for group, (title, introduction) in GROUPS.items():
        members = {
            name: value for name, value in api.documented().items() if _group(name, value) == group
        }
        (folder / group).mkdir(parents=True)
        for name, value in members.items():
            heading = name.removeprefix("rocfold.") if group == "dask" else _short(name)
            _write(folder / group / f"{_short(name)}.rst", heading, _entry(name, value))
        contents = _contents(list(map(_short, members)), ":hidden:")
        _write(folder / group / "index.rst", title, introduction, _summaries(members), contents)
    contents = _contents([f"{group}/index" for group in GROUPS], ":maxdepth: 1")
    _write(folder / "index.rst", "Python reference", _linked(INTRODUCTION), contents)


def _group(name: str, value: object) -> str:
    module = name.rpartition(".")[0]
    if module == "rocfold":
        return "classes" if inspect.isclass(value) else "functions"
    return _short(module) if module else "results"


def _short(name: str) -> str:
    return name.rpartition(".")[2]


def _write(path: Path, title: str, *parts: str) -> None:
    heading = f"{title}\n{'=' * len(title)}"
    path.write_text("\n\n".join([heading, *parts]) + "\n", encoding="utf-8")


def _directive(opening: str, *parts: str) -> str:
    return f".. {opening}\n\n" + textwrap.indent("\n\n".join(parts), "   ")


def _contents(pages: list[str], option: str) -> str:
    return _directive(f"toctree::\n   {option}", "\n".join(pages))


def _summaries(members: dict[str, Any]) -> str:
    """Return a table of the names, each with the first paragraph of its docstring."""
    rows = []
    for name, value in members.items():
        summary = " ".join(api.docstring(value).partition("\n\n")[0].split())
        rows.append(f"* - :py:obj:`~{name}`\n  - {summary}")
    return _directive("list-table::", "\n".join(rows))


def _entry(name: str, value: Any) -> str:
    """Return the description of a function, or of a class with its attributes and methods."""
    if not inspect.isclass(value):
        return _directive(f"py:function:: {name}{_signature(value)}", _described(value))
    attributes = api.attributes(value)
    methods = api.methods(value)
    parts = [_described(value, {*attributes, *methods})]
    base = value.__base__
    if name in api.returned_classes() and base in api.public_names().values():
        parts.append(_linked(f"Its other attributes and methods are those of `{base.__name__}`."))
        attributes = _without(attributes, api.attributes(base))
        methods = _without(methods, api.methods(base))
    if attributes:
        parts.append(".. rubric:: Attributes")
    for attribute, entry in attributes.items():
        kind = entry.kind or ", ".join(api.classes_held(value, attribute))
        described = [_linked(entry.description, {*attributes, *methods})]
        if kind:
            described.append(f":Type: {_linked_types(kind)}")
        parts.append(_directive(f"py:attribute:: {attribute}", *described))
    if methods:
        parts.append(".. rubric:: Methods")
    for method_name, method in methods.items():
        opening = f"py:method:: {method_name}{_signature(method)}"
        if isinstance(inspect.getattr_static(value, method_name), staticmethod | classmethod):
            opening += "\n   :staticmethod:"
        parts.append(_directive(opening, _described(method, {*attributes, *methods})))
    role = "exception" if issubclass(value, Exception) else "class"
    signature = _signature(value) if api.is_called_directly(value) else ""
    return _directive(f"py:{role}:: {name}{signature}", *parts)


def _without(members: dict[str, Any], inherited: dict[str, Any]) -> dict[str, Any]:
    return {name: member for name, member in members.items() if member != inherited.get(name)}


def _signature(function: Callable[..., object]) -> str:
    """Return the parameters without their annotations, whose names are private."""
    plain = [each.replace(annotation=each.empty) for each in api.parameters(function)]
    return str(inspect.Signature(plain))


def _described(value: Any, members: set[str] | None = None) -> str:
    """Return a docstring as reStructuredText, without the attributes, which are listed apart."""
    text = api.docstring(value)
    sections = api.sections(text)
    sections.pop("Attributes", None)
    parts = [sections.pop("")]
    for heading, body in sections.items():
        parts.append(f".. rubric:: {heading}")
        if heading in LISTS:
            parts += [_definition(entry, LISTS[heading]) for entry in api.entries(body)]
        else:
            parts.append(body)
    local_names = set(api.by_name(text, "Parameters")) | (members or set())
    return _linked("\n\n".join(parts), local_names)


def _definition(entry: api.Entry, is_of_types: bool) -> str:
    term = entry.term.replace("*", r"\*")
    if is_of_types and not entry.kind:
        term = _linked_types(term)
    if entry.kind:
        term += f" : {_linked_types(entry.kind)}"
    return f"{term}\n{textwrap.indent(entry.description, '   ')}"


def _linked_types(text: str) -> str:
    """Turn each of rocfold's classes in a type, such as "dict of RocCurve", into a link."""

    def link(match: re.Match[str]) -> str:
        target = _target(match[0])
        return match[0] if target is None else rf"\ :py:obj:`~{target}`\ "

    return re.sub(r"(?<![\w.`])[A-Z]\w+", link, text).removeprefix("\\ ").removesuffix("\\ ")


def _linked(text: str, local_names: set[str] | None = None) -> str:
    """Turn public names and the manual's pages, where they stand in backticks, into links.

    The `local_names` are those of parameters and members, which may also be those of functions.
    """

    def link(match: re.Match[str]) -> str:
        code = match[1]
        if code.startswith("docs/") and code.endswith(".md"):
            return f":doc:`/{code.removesuffix('.md')}`"
        target = None if code in (local_names or ()) else _target(code)
        return match[0] if target is None else f":py:obj:`{code} <{target}>`"

    return re.sub(r"(?<![:`\w])`([\w./-]+)`(?!`)", link, text)


def _target(code: str) -> str | None:
    """Return the full name of what `code` names, as `rf.roc`, `roc` or `Family.best` do."""
    documented = api.documented()
    written = re.sub(r"^rf\.", "rocfold.", code)
    for name in (written, f"rocfold.{written}", f"rocfold.sklearn.{written}"):
        owner, _, member = name.rpartition(".")
        kind = documented.get(owner)
        has_member = inspect.isclass(kind) and member in api.methods(kind) | api.attributes(kind)
        if name in documented or has_member:
            return name
    return None


def link_names_in_pages(app: Sphinx, tree: nodes.document) -> None:
    """Let code such as `rf.evaluate` in the manual's pages lead to its reference."""
    page = app.env.docname
    if page.startswith(FOLDER):
        return
    for literal in list(tree.findall(nodes.literal)):
        code = literal.astext()
        is_indexed = page == INDEX_PAGE and isinstance(literal.parent.parent, nodes.entry)
        target = _target(code) if is_indexed or code.startswith(("rf.", "rocfold.")) else None
        if target is not None and isinstance(literal.parent, nodes.paragraph):
            link = addnodes.pending_xref(refdomain="py", reftype="obj", reftarget=target)
            link += literal.deepcopy()
            literal.replace_self(link)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", write_reference)
    app.connect("doctree-read", link_names_in_pages)
    return {"parallel_read_safe": True}
