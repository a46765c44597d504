"""Writing a page as one HTML file that needs no network."""

import base64
import re
from typing import TYPE_CHECKING

from rocfold.core.aliases import PathLike
from rocfold.core.confusion import axes_of
from rocfold.core.errors import printable
from rocfold.report import drawing, text_table
from rocfold.report.layout.blocks import Page
from rocfold.report.layout.isolation import CLOSE, OPEN, Isolator
from rocfold.storage.atomic import replacing

if TYPE_CHECKING:
    from markupsafe import Markup

# In characters. A longer policy file is left off the page.
LONGEST_POLICY = 5_000_000
# The colours of a drawing that change with the reader's light or dark scheme.
_THEMED = {
    "#000000": "--ink",
    drawing.INK: "--ink",
    "#ffffff": "--paper",
    drawing.BLUE: "--blue",
    drawing.GREY: "--quiet",
}
_COLOUR_IN_STYLE = re.compile(rf"\b(fill|stroke): ({'|'.join(_THEMED)})")
_TEXT_IN_DRAWING = re.compile(r"(?<=>)[^<>]+(?=</text>)")


def write_page(page: Page, isolated: Isolator, path: PathLike) -> None:
    """Fill in the template, and write it."""
    import jinja2
    from markupsafe import Markup, escape

    def as_text(value: object) -> "Markup":
        # Elements are not copied along with a command, as the characters would be.
        html = str(escape(isolated(str(value))))
        return Markup(html.replace(OPEN, "<bdi>").replace(CLOSE, "</bdi>"))

    def as_drawing(svg: str) -> "Markup":
        themed = _COLOUR_IN_STYLE.sub(lambda found: f"{found[1]}: var({_THEMED[found[2]]})", svg)
        return Markup(_TEXT_IN_DRAWING.sub(lambda found: isolated(found[0]), themed))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rocfold.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "text": as_text,
        "drawing": as_drawing,
        "kind": lambda block: type(block).__name__,
        "percent": text_table.percent,
        "count": text_table.count_text,
        "as_rows": text_table.confusion_table,
        "axes": axes_of,
        "base64": lambda text: base64.b64encode(text.encode()).decode(),
    }
    environment.globals["most_classes"] = text_table.MOST_CLASSES_IN_A_GRID
    environment.globals["longest_policy"] = LONGEST_POLICY
    html = environment.get_template("page.html").render(page=page)
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8")
