"""The shape of the source: which module may import which, and who may ask for a kind."""

import ast
import graphlib
import re

import pytest

from samples import ROOT

PACKAGE = ROOT / "src" / "rocfold"
# From the top down. A module imports only from its own folder and from those after it.
LAYERS = [
    "cli",
    "report",
    "partitioned",
    "analysis",
    "results",
    "study",
    "learning",
    "inference",
    "policy_files",
    "fusion",
    "manifold",
    "families",
    "points",
    "search",
    "policies",
    "goals",
    "functionals",
    "inputs",
    "storage",
    "ordering",
    "core",
    "runtime",
    "kernels",
]
# By dotted name within the package. The modules at the top only list the public names.
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_text())
    for path in PACKAGE.glob("*/**/*.py")
    if path.name != "__init__.py"
}


def is_convenience(node):
    """A method that is a docstring at most, one import, and one call."""
    if not isinstance(node, ast.FunctionDef):
        return False
    body = node.body[1:] if ast.get_docstring(node) else node.body
    return (
        len(body) == 2
        and isinstance(body[0], ast.ImportFrom)
        and isinstance(body[1], ast.Return | ast.Expr)
        and isinstance(body[1].value, ast.Call)
    )


def conveniences(tree):
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    return [method for node in classes for method in node.body if is_convenience(method)]


def imported_modules(node):
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return set()
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        names = [node.module, *(f"{node.module}.{name}" for name in names)]
    return {name.removeprefix("rocfold.") for name in names if name.startswith("rocfold.")}


def dependencies(tree):
    """Every module that is imported anywhere, but for the conveniences and their annotations."""
    excused = {node for method in conveniences(tree) for node in ast.walk(method)}
    others = [node for node in ast.walk(tree) if node not in excused]
    texts = [node.value for node in others if isinstance(node, ast.Constant)]
    used = {node.id for node in others if isinstance(node, ast.Name)}
    used |= {word for text in texts if is_annotation(text) for word in re.findall(r"\w+", text)}
    for node in tree.body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            excused |= {line for line in node.body if used.isdisjoint(bound_names(line))}
    imports = [imported_modules(node) for node in others if node not in excused]
    return set().union(*imports) & MODULES.keys()


def is_annotation(text):
    return isinstance(text, str) and re.fullmatch(r"[\w\[\], |]+", text)


def bound_names(statement):
    return [alias.asname or alias.name for alias in getattr(statement, "names", [])]


def layer(module):
    return LAYERS.index(module.split(".")[0])


def test_every_folder_has_its_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


def test_imports_point_down():
    upward = [
        (module, imported)
        for module, tree in MODULES.items()
        for imported in dependencies(tree)
        if layer(imported) < layer(module)
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {module: dependencies(tree) for module, tree in MODULES.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))
