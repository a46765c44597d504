"""The picture of held-out value against price."""

from rocfold.core.aliases import PlotAxes
from rocfold.report.drawing import plain
from rocfold.report.words import Wording
from rocfold.results.base import origin_of
from rocfold.results.recommendation import Recommendation

_MOST_NAMED = 8


def plot_prices(result: Recommendation, ax: PlotAxes) -> PlotAxes:
    """Draw the cascade's curve, with each system alone and the fusion of them all on it."""
    words = Wording(result)
    scale = 100 if words.is_error_rate else 1
    curve = result.price_curve or []
    prices = [point.price for point in curve]
    ends = [[scale * point.interval[end] for point in curve] for end in (0, 1)]
    (line,) = ax.plot(prices, [scale * point.value for point in curve], ".-", label="cascade")
    ax.fill_between(prices, *ends, color=line.get_color(), alpha=0.15, linewidth=0)
    for name in origin_of(result).landmarks[-_MOST_NAMED:]:
        figures = result.candidates[name].held_out
        if figures is not None and name != result.name:
            ax.plot(figures.price, scale * figures.value, "s", label=plain(name))
    best = result.best.held_out
    if best is not None:
        ax.plot(best.price, scale * best.value, "k*", markersize=12, label="recommended")
    ax.set_xlabel("mean price per event")
    ax.set_ylabel(f"held-out {plain(words.measure)}" + (" (%)" if words.is_error_rate else ""))
    ax.legend(frameon=False)
    return ax
