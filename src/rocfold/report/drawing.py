"""What all the figures share: axes, colours, and users' names as plain text."""

import io
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from rocfold.core.errors import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart; in print, the dashes do.
BLUE, VERMILION, INK, GREY = "#0072b2", "#d55e00", "#1b1f24", "#6b7480"
_COLOURS = (BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", GREY)
_DASHES = ("-", "--", "-.", ":")
_PAGE_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rocfold",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def axes_or_new(ax: Any) -> Any:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def line_styles() -> Iterator[dict[str, str]]:
    for colour, dashes in zip(itertools.cycle(_COLOURS), itertools.cycle(_DASHES)):
        yield {"color": colour, "linestyle": dashes}


def plain(name: object, longest: int = 24) -> str:
    """Shortened in the middle, since names often differ at the end, and never read as maths."""
    text = " ".join(printable(str(name)).split())
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"
    # A legend hides a label that starts with an underscore.
    return ("\u200b" * text.startswith("_") + text).replace("$", r"\$")


def in_percent(*axes: Any) -> None:
    from matplotlib.ticker import FuncFormatter

    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.6g}%"))


def mark(ax: Any, *place: float, label: str) -> None:
    style = {"marker": "*", "markersize": 15, "color": VERMILION, "markeredgecolor": "white"}
    ax.plot(*([own] for own in place), linestyle="", label=label, zorder=9, clip_on=False, **style)


def as_svg(draw: Callable[[Any], object], size: tuple[float, float], relief: bool = False) -> str:
    """A figure as markup for a page, whatever Matplotlib settings the user has."""
    import matplotlib.style
    from matplotlib.figure import Figure

    stream = io.StringIO()
    with matplotlib.style.context(["default", _PAGE_STYLE]), warnings.catch_warnings():
        # The browser sets the text, and has fonts for every script.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout=None if relief else "constrained")
        draw(
            figure.add_axes((0, 0.06, 0.92, 0.94), projection="3d")
            if relief
            else figure.add_subplot()
        )
        figure.savefig(
            stream, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return "<svg" + stream.getvalue().partition("<svg")[2]
