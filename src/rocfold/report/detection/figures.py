"""Drawings of FROC curves."""

from collections.abc import Mapping

import numpy as np

from rocfold.core.aliases import PlotAxes
from rocfold.report import drawing
from rocfold.report.detection.words import MarkWording
from rocfold.results.detection.curve import FrocCurve
from rocfold.results.detection.result import Detections, asked_of

_RATES_DRAWN = 200


def plot_curve(curve: FrocCurve, ax: PlotAxes | None) -> PlotAxes:
    """Draw one curve with its band."""
    return plot_curves({"": curve}, "false alarms", ax)


def plot_result(result: Detections, ax: PlotAxes | None) -> PlotAxes:
    """Draw every curve, any limit, and where the recommended policy operates."""
    words = MarkWording(asked_of(result).goal)
    ax = plot_curves(result.curves, f"false alarms {words.per}", ax)
    if words.goal.limit:
        ax.axvline(words.goal.limit, color=drawing.VERMILION, linewidth=1, label="limit")
    # A logarithmic axis has no place for a rate of zero.
    least, most = ax.get_xlim()
    tuned = result.best.overall
    rate = max(tuned.false_alarm_rate.value, least)
    drawing.mark(ax, rate, tuned.found.value, label=drawing.AS_TUNED)
    if result.best.held_out is not None:
        unseen = result.best.held_out.overall
        alarms = unseen.false_alarm_rate
        rate, low, high = np.clip([alarms.value, *alarms.interval], least, most)
        intervals = [(low, high), unseen.found.interval]
        drawing.mark_held_out(ax, rate, unseen.found.value, intervals=intervals)
    ax.legend(loc="lower right", fontsize="small")
    return ax


def plot_named_curves(curves: Mapping[str, FrocCurve], across: str, ax: PlotAxes) -> PlotAxes:
    """Draw curves with a legend."""
    plot_curves(curves, across, ax).legend(loc="lower right", fontsize="small")
    return ax


def plot_curves(curves: Mapping[str, FrocCurve], across: str, ax: PlotAxes | None) -> PlotAxes:
    """Draw curves by name, each with its band, on a logarithmic axis of false alarms."""
    ax = drawing.axes_or_new(ax)
    reached = np.concatenate([curve.false_alarms for curve in curves.values()])
    reached = reached[reached > 0] if reached.any() else np.ones(1)
    rates = np.geomspace(reached.min() / 2, reached.max() * 2, _RATES_DRAWN)
    for (name, curve), style in zip(curves.items(), drawing.line_styles()):
        band = curve.band(rates=rates)
        ax.fill_between(rates, band.low, band.high, color=style["color"], alpha=0.1, linewidth=0)
        ax.plot(rates, curve(rates), drawstyle="steps-post", label=drawing.plain(name), **style)
    ax.set(xscale="log", xlim=rates[[0, -1]], ylim=(0, 1.01), ylabel="targets found")
    ax.set_xlabel(drawing.plain(across, longest=48))
    ax.xaxis.set_major_formatter("{x:g}")
    drawing.in_percent(ax.yaxis)
    return ax
