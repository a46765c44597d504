"""The shape of the source: which module may import which, and who may ask for a kind."""

import ast
import graphlib
import re

import pytest

from rocfold.families.registry import FAMILIES
from rocfold.functionals.registry import FUNCTIONALS
from rocfold.fusion.registry import RULE_NAMES
from rocfold.fusion.rules.boolean import BOOLEAN_RULES
from rocfold.fusion.rules.kinds import RULE_KINDS
from rocfold.policy_files.kinds import policy_kinds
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
    "detectors",
    "cascades",
    "conditional",
    "fusion",
    "manifold",
    "families",
    "points",
    "monitoring",
    "search",
    "policies",
    "transforms",
    "goals",
    "functionals",
    "marks",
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


def defined_in(value):
    return value.__module__.removeprefix("rocfold.")


def test_nothing_asks_for_a_kind_by_its_type():
    """No other folder's `isinstance` names a kind of family, policy, rule or functional."""
    kinds = [*FAMILIES.values(), *policy_kinds().values(), *RULE_KINDS.values()]
    kinds += map(type, FUNCTIONALS.values())
    folders = {kind.__name__: defined_in(kind).split(".")[0] for kind in kinds}
    asked = [
        (module, name.id)
        for module, tree in MODULES.items()
        for call in ast.walk(tree)
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("isinstance", "issubclass")
        for name in ast.walk(call.args[1])
        if isinstance(name, ast.Name) and not module.startswith(folders.get(name.id, module))
    ]
    assert asked == []


def test_nothing_asks_for_a_kind_by_its_name():
    """Exports are excused: they hold saved forms, in which a name is all there is."""
    names = {*FAMILIES, *policy_kinds(), *FUNCTIONALS, *RULE_NAMES}
    # A rule's own module may know its names.
    own_names = {"fusion.boolean": set(BOOLEAN_RULES)}
    asked = [
        (module, ast.unparse(comparison))
        for module, tree in MODULES.items()
        for comparison in ast.walk(tree)
        if isinstance(comparison, ast.Compare) and module != "policies.standalone"
        if re.search(r"\b(kind|name|family|rule|functional)\b", ast.unparse(comparison))
        if any(
            part.value in names - own_names.get(module, set()) for part in constants_in(comparison)
        )
    ]
    assert asked == []


def constants_in(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Constant)]
