"""The sections of a page that show the advised policy among all those of its family."""

import functools

from rocfold.families.public import bare_family
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.manifold_curve import curve_of
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import figures, manifold_figures
from rocfold.report.answer import Answer
from rocfold.report.drawing import as_svg
from rocfold.report.explorer.section import TITLE, explored
from rocfold.report.layout.blocks import Abreast, Block, Note, Picture, Section
from rocfold.report.layout.isolation import Isolator
from rocfold.report.page_manifold import manifold_for_page
from rocfold.report.text_table import MOST_CLASSES_IN_A_GRID
from rocfold.report.words import Wording
from rocfold.results.base import Result, origin_of
from rocfold.results.deployment import family_of_best
from rocfold.results.fusion import Fusion
from rocfold.results.recommendation import Recommendation

_MOST_TRADE_OFFS = 3
# Widths and heights in inches.
_CURVES_SIZE = (5, 4.4)
_SURFACE_SIZE = (4.6, 3.9)
_TRADE_OFF_SIZE = (3.6, 3.9)
_MARKS = "The star is the policy on these events, and the diamond is its held-out result."


def pictured_sections(
    result: Result, answer: Answer, words: Wording, shown: Isolator
) -> list[Section]:
    """Return the curves or the trade-offs, and then the explorer."""
    origin = origin_of(result)
    # Only the fusion from `fuse` is not among these families.
    family = bare_family(origin.families.get(answer.name) or family_of_best(result))
    if len(family.labels) > MOST_CLASSES_IN_A_GRID or not family.events.totals.all():
        note = (
            "The trade-offs and the explorer need events of every class, and at most "
            f"{MOST_CLASSES_IN_A_GRID} classes."
        )
        return [Section("explorer", TITLE, [Note(note)])]
    explorer, manifold = explored(result, answer, family, words, shown)
    if figures.has_curves(result):
        return [_curves(result, answer.point, manifold), explorer]
    return [_surfaces(manifold, answer.point), _trade_offs(manifold, answer), explorer]


def _curves(result: Result, chosen: OperatingPoint, manifold: BareManifold) -> Section:
    bold = _bold_curve(result, manifold)
    draw = functools.partial(figures.plot_curves, result, chosen=chosen, bold=bold)
    svg = as_svg(draw, _CURVES_SIZE)
    sentences = [
        "Each ROC curve holds all the settings of one system, on these events; the top left is "
        "perfect. A system's true curve lies within its shaded band with 95% confidence."
    ]
    if isinstance(result, Fusion):
        sentences.append("The fused curve is tuned on these events, so it flatters.")
    elif isinstance(result, Recommendation):
        sentences.append(
            "A fused or recalibrated curve is fitted to these events, so it flatters and has no "
            "band."
        )
    if chosen.held_out is not None:
        sentences.append(f"{_MARKS} The bars are its 95% intervals.")
    if figures.EQUAL_COST in svg:
        sentences.append(
            "Points on the line of equal cost are as good as the star, and those above are better."
        )
    blocks: list[Block] = [Note(" ".join(sentences)), Picture(svg, "ROC curves")]
    return Section("curves", "Detections against false alarms", blocks)


def _bold_curve(result: Result, explored: BareManifold) -> BareCurve | None:
    """Return the curve to draw over the systems', from the `explored` manifold if that has it."""
    if figures.bold_curve_name(result) is None:
        return None
    family = family_of_best(result)
    if bare_family(family) is explored.family:
        return figures.fitted_curve(family) or curve_of(explored)
    return curve_of(manifold_for_page(bare_family(family), result.best, origin_of(result).goal))


def _marks_note(chosen: OperatingPoint) -> str:
    return "The star is the policy." if chosen.held_out is None else _MARKS


def _surfaces(manifold: BareManifold, chosen: OperatingPoint) -> Section:
    """Return the surface of three classes, in relief and flat."""
    blocks: list[Block] = []
    if manifold_figures.has_surface(manifold.axes):
        draw = functools.partial(manifold_figures.plot_surface, manifold, chosen=chosen)
        pictures = [
            Picture(as_svg(draw, _SURFACE_SIZE, in_relief), "The surface of right decisions")
            for in_relief in (True, False)
        ]
        note = (
            "The surface shows how much of the third class can be decided rightly while keeping so "
            f"much of the other two. A perfect system fills the cube. {_marks_note(chosen)}"
        )
        blocks = [Note(note), Abreast(pictures)]
    return Section("surface", "All three classes at once", blocks)


def _trade_offs(manifold: BareManifold, answer: Answer) -> Section:
    """Return the trade-offs between the pairs of errors that matter most."""
    chosen = answer.point
    draw = functools.partial(manifold_figures.plot_trade_off, manifold, chosen=chosen)
    pairs = manifold_figures.contested(chosen.confusion.errors, manifold.axes)[:_MOST_TRADE_OFFS]
    pictures = [
        Picture(as_svg(functools.partial(draw, cells=cells), _TRADE_OFF_SIZE), "Two errors")
        for cells in pairs
    ]
    others = "no other" if manifold.exact else "no other in a sample"
    note = (
        f"Each dot is a policy for {answer.name} that {others} beats on every error at once, on "
        "these events. Together they are the ROC manifold. These are the pairs of errors that "
        f"matter most, and the blue dots have the fewest other errors. {_marks_note(chosen)}"
    )
    return Section("trade-offs", "What each error costs in others", [Note(note), Abreast(pictures)])
