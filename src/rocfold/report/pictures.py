"""The page's pictures, and the data of its cost explorer."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rocfold.core.confusion import Confusion
from rocfold.families.public import bare_family
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.manifold_curve import curve_of
from rocfold.report import explorer, figures, manifold_figures
from rocfold.report.answer import Answer
from rocfold.report.drawing import as_svg
from rocfold.report.price_figure import plot_prices
from rocfold.report.words import Wording
from rocfold.results.base import Result, origin_of
from rocfold.results.deployment import family_of_best
from rocfold.results.evaluation import Evaluation
from rocfold.results.recommendation import Recommendation

_MOST_TRADE_OFFS = 3
# Widths and heights in inches.
_CURVES_SIZE = (5, 4.4)
_PRICES_SIZE = (5, 3.6)
_SURFACE_SIZE = (4.6, 3.9)
_TRADE_OFF_SIZE = (3.6, 3.9)


@dataclass(frozen=True)
class Picture:
    """An inline drawing, and what a screen reader says of it."""

    svg: str
    description: str


@dataclass(frozen=True)
class TradeOffs:
    """What the page shows of the recommended family. It is empty if there are too many classes."""

    explorer: Mapping[str, object] | None = None
    # Whether the pictures and the explorer hold every policy worth having, and not a sample.
    exact: bool = False
    curves: Picture | None = None
    surface: Sequence[Picture] = ()
    trade_offs: Sequence[Picture] = ()


def ranking_picture(result: Result, words: Wording) -> Picture:
    """Return the chart of each system's or candidate's value, which grows with their number."""
    if isinstance(result, Recommendation):
        rows = len(result.candidates)
        what = "candidate"
    else:
        assert isinstance(result, Evaluation)
        rows = len(result.systems) + 1
        what = "system"
    height = 1.4 + 0.3 * min(rows, figures.MOST_RANKED)
    svg = as_svg(functools.partial(figures.plot_ranking, result), (5, height))
    return Picture(svg, f"The {words.measure} of each {what}")


def price_picture(result: Recommendation, words: Wording) -> Picture | None:
    """Return the chart of held-out value against price, if there is a cascade to draw."""
    if not result.price_curve:
        return None
    svg = as_svg(functools.partial(plot_prices, result), _PRICES_SIZE)
    return Picture(svg, f"The {words.measure} against the mean price")


def trade_offs_of(result: Result, answer: Answer) -> TradeOffs:
    """Return the explorer and the pictures for the family of the recommended policy."""
    origin = origin_of(result)
    # Only the fusion from `fuse` is not among these families.
    family = bare_family(origin.families.get(answer.name) or family_of_best(result))
    if len(family.labels) > explorer.MOST_CLASSES or not family.events.totals.all():
        return TradeOffs()
    point = answer.single
    manifold = explorer.manifold_for_page(family, point, origin.goal.seed, origin.goal)
    shown = TradeOffs(explorer.explorer_data(manifold, point, origin.goal), manifold.exact)
    if not figures.has_curves(result):
        return replace(
            shown,
            surface=_surfaces(manifold, point.confusion),
            trade_offs=_pairs_of_errors(manifold, point.confusion),
        )
    bold = _bold_curve(result, manifold)
    draw = functools.partial(figures.plot_curves, result, chosen=point, bold=bold)
    return replace(shown, curves=Picture(as_svg(draw, _CURVES_SIZE), "ROC curves"))


def _bold_curve(result: Result, explored: BareManifold) -> BareCurve | None:
    """Return the curve to draw over the systems', from the `explored` manifold if that has it."""
    if figures.bold_curve_name(result) is None:
        return None
    family = family_of_best(result)
    if bare_family(family) is explored.family:
        return figures.fitted_curve(family) or curve_of(explored)
    seed = origin_of(result).goal.seed
    return curve_of(explorer.manifold_for_page(bare_family(family), result.best, seed))


def _surfaces(manifold: BareManifold, chosen: Confusion) -> list[Picture]:
    """Return the surface of three classes, in relief and flat."""
    if not manifold_figures.has_surface(manifold.axes):
        return []
    draw = functools.partial(manifold_figures.plot_surface, manifold, chosen=chosen)
    return [
        Picture(as_svg(draw, _SURFACE_SIZE, in_relief), "The surface of right decisions")
        for in_relief in (True, False)
    ]


def _pairs_of_errors(manifold: BareManifold, chosen: Confusion) -> list[Picture]:
    """Return the trade-offs between the pairs of errors that matter most."""
    draw = functools.partial(manifold_figures.plot_trade_off, manifold, chosen=chosen)
    return [
        Picture(as_svg(functools.partial(draw, cells=cells), _TRADE_OFF_SIZE), "Two errors")
        for cells in manifold_figures.contested(chosen.errors, manifold.axes)[:_MOST_TRADE_OFFS]
    ]
