"""Sphinx's settings for `make docs`.

The source folder is the whole checkout, so that a page's relative link to the README or the
changelog leads to the same place on the site as among the files.
"""

import sys
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(HERE))

project = "rocfold"
release = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]

extensions = ["myst_parser", "navigation", "reference"]
root_doc = "docs/index"
include_patterns = ["docs/**", "README.md", "CHANGELOG.md", "examples/README.md"]
exclude_patterns = [".*", "build"]

# Headings get GitHub's anchors.
myst_heading_anchors = 6
# Quotes and dashes stay as they were typed, so that a flag keeps its two hyphens.
smartquotes = False
# A docstring puts code between single backticks, as Markdown does.
default_role = "code"
toc_object_entries_show_parents = "hide"
maximum_signature_line_length = 88

html_theme = "furo"
html_title = f"rocfold {release}"
html_show_copyright = False
html_copy_source = False
html_domain_indices = False
html_static_path = ["static"]
html_css_files = ["manual.css"]
# The site's own front door, which leads to the home page.
html_extra_path = ["index.html"]
