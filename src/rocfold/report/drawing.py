"""What all the figures share: axes, colours, and users' names as plain text."""

import io
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rocfold.core.aliases import PlotAxes
from rocfold.core.errors import printable
from rocfold.report.backend import load_matplotlib

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart; in print, the dashes do.
BLUE = "#0072b2"
VERMILION = "#d55e00"
INK = "#1b1f24"
GREY = "#6b7480"
AS_TUNED = "the policy, as tuned"
_COLOURS = (BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", GREY)
_DASHES = ("-", "--", "-.", ":")
_PAGE_STYLE: dict[Any, object] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "rocfold",
    "font.size": 10,
    "figure.facecolor": "none",
    "axes.facecolor": "none",
    "legend.facecolor": "white",
    "legend.edgecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# Left, bottom, width and height, as shares of the figure. It leaves room for the axes' labels.
_RELIEF_BOX = (0, 0.06, 0.92, 0.94)
_POINTS_PER_INCH = 72
_ZERO_WIDTH_SPACE = "\u200b"


def axes_or_new(ax: PlotAxes | None) -> PlotAxes:
    """Return the user's axes, or for None those of a new pyplot figure."""
    if ax is not None:
        return ax
    load_matplotlib()
    from matplotlib import pyplot

    _, ax = pyplot.subplots(layout="constrained")
    return ax


def line_styles() -> Iterator[dict[str, str]]:
    """Yield, without end, keywords for lines that differ in both colour and dashes."""
    for colour, dashes in zip(itertools.cycle(_COLOURS), itertools.cycle(_DASHES)):
        yield {"color": colour, "linestyle": dashes}


def plain(name: object, longest: int = 24) -> str:
    """Return a user's name as one short line, which Matplotlib shows and never reads as maths.

    A long name is shortened in the middle, since names often differ at the end.
    """
    text = " ".join(printable(str(name)).split())
    if len(text) > longest:
        head = text[: longest // 2]
        tail = text[-((longest - 1) // 2) :]
        text = f"{head}…{tail}"
    if text.startswith("_"):
        # A legend hides a label that starts with an underscore.
        text = _ZERO_WIDTH_SPACE + text
    return text.replace("$", r"\$")


def in_percent(*axes: "Axis") -> None:
    """Label the ticks of each axis as percentages."""
    from matplotlib.ticker import FuncFormatter

    for axis in axes:
        axis.set_major_formatter(FuncFormatter(_percent_tick))


def _percent_tick(share: float, position: int | None) -> str:
    return f"{100 * share:.6g}%"


def mark(ax: PlotAxes, *place: float, label: str) -> None:
    """Draw a star, above everything else, at a place of two or three coordinates."""
    ax.plot(
        *([coordinate] for coordinate in place),
        linestyle="",
        label=label,
        zorder=9,
        clip_on=False,
        marker="*",
        markersize=15,
        color=VERMILION,
        markeredgecolor="white",
    )


def mark_held_out(
    ax: PlotAxes, *place: float, intervals: Sequence[tuple[float, float]] | None = None
) -> None:
    """Draw a diamond where a policy came out on new events, with each coordinate's interval."""
    if intervals is not None:
        x, y = place
        ax.plot(intervals[0], [y, y], color=VERMILION, linewidth=1.2, zorder=8)
        ax.plot([x, x], intervals[1], color=VERMILION, linewidth=1.2, zorder=8)
    ax.plot(
        *([coordinate] for coordinate in place),
        linestyle="",
        label="the policy, held out",
        zorder=10,
        clip_on=False,
        marker="D",
        markersize=5.5,
        markerfacecolor="white",
        markeredgecolor=VERMILION,
        markeredgewidth=1.6,
    )


def as_svg(
    draw: Callable[[PlotAxes], object], size: tuple[float, float], relief: bool = False
) -> str:
    """Return what `draw` puts on new axes as markup for a page, whatever the user's settings.

    `size` is in inches. With `relief`, the axes have three dimensions.
    """
    load_matplotlib()
    import matplotlib.style
    from matplotlib.figure import Figure

    stream = io.StringIO()
    with matplotlib.style.context(["default", _PAGE_STYLE]), warnings.catch_warnings():
        # The browser sets the text, and has fonts for every script.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=size, layout=None if relief else "constrained")
        if relief:
            draw(figure.add_axes(_RELIEF_BOX, projection="3d"))
        else:
            draw(figure.add_subplot())
            _settle_layout(figure)
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(stream, format="svg", metadata=no_metadata)
    # The XML prologue has no place inside a page.
    _, opening, rest = stream.getvalue().partition("<svg")
    return opening + rest


def _settle_layout(figure: "Figure") -> None:
    """Lay a figure out for SVG, and fix it so. Saving would draw it all twice to do the same."""
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    FigureCanvasSVG(figure)
    figure.set_dpi(_POINTS_PER_INCH)
    engine = figure.get_layout_engine()
    assert engine is not None
    engine.execute(figure)
    figure.set_layout_engine(None)
