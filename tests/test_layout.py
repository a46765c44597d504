import ast

from samples import ROOT

LAYERS = [
    "cli",
    "report",
    "partitioned",
    "analysis",
    "results",
    "study",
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


def imported_layers(node):
    names = [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        names = [f"{node.module}.{name}" for name in names]
    return [name.split(".")[1] for name in names if name.startswith("rocfold.")]


def is_convenience(function):
    """A docstring at most, an import, and one call."""
    return len(function.body) - (ast.get_docstring(function) is not None) == 2


def test_imports_point_down():
    package, upward = ROOT / "src" / "rocfold", []
    assert {path.parent.name for path in package.glob("*/__init__.py")} == set(LAYERS)
    for path in package.glob("*/**/*.py"):
        level = LAYERS.index(path.relative_to(package).parts[0])
        tree = ast.parse(path.read_text())
        excused = {
            line
            for node in ast.walk(tree)
            if (isinstance(node, ast.FunctionDef) and is_convenience(node))
            or (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING")
            for line in node.body
        }
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom) and node not in excused:
                upward += [
                    (path.name, to)
                    for to in imported_layers(node)
                    if LAYERS.index(to) < level - (to == "points")
                ]
    assert upward == []
