"""The site's navigation. It is kept here so that the pages stay plain Markdown.

A page that no pattern below takes fails the build.
"""

from pathlib import Path

from sphinx.application import Sphinx

# Under each caption, patterns of paths without their endings. A page goes where it first matches.
SECTIONS = {
    "Start here": ["docs/tutorial", "docs/choosing", "docs/files"],
    "Guides": [
        "docs/guides/machine-learning",
        "docs/guides/sensors",
        "docs/guides/biometrics",
        "docs/guides/clinical",
    ],
    "Finding a policy": [
        "docs/recommend",
        "docs/functionals",
        "docs/limits",
        "docs/families",
        "docs/fusion",
        "docs/conditions",
        "docs/cascades",
        "docs/detections",
        "docs/beyond-memory",
    ],
    "Reading the result": [
        "docs/reports",
        "docs/diagnostics",
        "docs/comparing",
        "docs/manifolds",
        "docs/approximation",
    ],
    "Using a policy": ["docs/deploying", "docs/monitoring", "docs/policy-files"],
    "Reference": ["docs/command", "docs/python", "docs/reference/index", "docs/glossary"],
    "Methods and evidence": ["docs/methods", "docs/papers", "docs/validation", "docs/speed"],
    "The project": ["README", "CHANGELOG", "examples/README", "docs/development"],
}
# For a page whose own heading would not tell it from the others.
TITLES = {"README": "Overview and installation"}


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    """Append the sections to the home page, as tables of contents that only the sidebar shows."""
    if page != app.config.root_doc:
        return
    unplaced = sorted(app.env.found_docs - {page})
    for caption, patterns in SECTIONS.items():
        lines = ["```{toctree}", ":hidden:", f":caption: {caption}", ""]
        for pattern in patterns:
            for name in [name for name in unplaced if _matches(name, pattern)]:
                unplaced.remove(name)
                lines.append(f"{TITLES[name]} </{name}>" if name in TITLES else f"/{name}")
        source[0] += "\n\n" + "\n".join([*lines, "```"])


def _matches(page: str, pattern: str) -> bool:
    return Path("/", page).match(f"/{pattern}")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", add_navigation)
    return {"parallel_read_safe": True}
