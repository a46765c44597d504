"""Plots of the DET curve, the decision curve and the calibration curve.

Each `plot_` function draws on Matplotlib axes, or on new ones for None, and returns them.
"""

import itertools

import numpy as np

from rocfold.core.aliases import PlotAxes
from rocfold.core.arrays import Floats
from rocfold.points.curves import CalibrationCurve, DecisionCurve, DetCurve
from rocfold.report.drawing import GREY, INK, axes_or_new, in_percent, line_styles, plain

# Marks the lines of the curves, as against the guides, so that several can share axes.
_CURVE = "rocfold-curve"
_MOST_DET_POINTS = 2000
# A rate of 0 or 1 has no deviate, so it is drawn this near to it, far outside the axes.
_NEAREST_TO_AN_END = 1e-15
_DET_TICKS = (1e-8, 1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)
# Net benefit is shown down to this share of its highest possible value below zero.
_BELOW_ZERO = 0.15
# Below this highest probability, a calibration plot shows only the corner that is used.
_RARE = 0.5


def _next_style(ax: PlotAxes) -> dict[str, str]:
    drawn = sum((line.get_gid() or "").startswith(_CURVE) for line in ax.lines)
    return next(itertools.islice(line_styles(), drawn, None)) | {"gid": f"{_CURVE}-{drawn}"}


def _is_first(ax: PlotAxes) -> bool:
    return not any((line.get_gid() or "").startswith(_CURVE) for line in ax.lines)


def plot_det(curve: DetCurve, ax: PlotAxes | None, *, label: str | None) -> PlotAxes:
    """Draw misses against false alarms, on axes of normal deviates."""
    from scipy.special import ndtr

    ax = axes_or_new(ax)
    fpr, fnr = _drawn_points(curve)
    low = max(min(_least_above_zero(fpr), _least_above_zero(fnr), 0.02) / 2, _DET_TICKS[0])
    # A poor score's curve lies beyond the usual corner.
    equal_rate = float(np.maximum(fpr, fnr).min())
    high = float(np.clip(ndtr(_deviates(np.array(equal_rate)) + 1.5), 0.6, 0.995))
    if _is_first(ax):
        ax.set_xscale("function", functions=(_deviates, ndtr))
        ax.set_yscale("function", functions=(_deviates, ndtr))
        ends = [_DET_TICKS[0], 1 - _DET_TICKS[0]]
        ax.plot(ends, ends, color=GREY, linewidth=0.8, linestyle=":", label="equal errors")
    else:
        low = min(low, ax.get_xlim()[0])
        high = max(high, ax.get_xlim()[1])
    ax.plot(fpr, fnr, label=None if label is None else plain(label), **_next_style(ax))
    ticks = _spaced_ticks(low, high)
    ax.set(xticks=ticks, yticks=ticks, xlabel="false alarms (FMR)", ylabel="misses (FNMR)")
    ax.set(xlim=(low, high), ylim=(low, high))
    in_percent(ax.xaxis, ax.yaxis)
    ax.grid(color=GREY, alpha=0.2, linewidth=0.6)
    ax.legend(loc="best", fontsize="small")
    return ax


def _deviates(rates: Floats) -> Floats:
    from scipy.special import ndtri

    return np.asarray(ndtri(np.clip(rates, _NEAREST_TO_AN_END, 1 - _NEAREST_TO_AN_END)))


def _least_above_zero(rates: Floats) -> float:
    return float(rates[rates > 0].min())


def _spaced_ticks(low: float, high: float) -> list[float]:
    """Return the usual ticks within the range, without any whose labels would touch."""
    least_gap = np.ptp(_deviates(np.array([low, high]))) / 8
    ticks: list[float] = []
    for tick in reversed(_DET_TICKS):
        is_clear = not ticks or np.ptp(_deviates(np.array([tick, ticks[-1]]))) >= least_gap
        if low <= tick <= high and is_clear:
            ticks.append(tick)
    return ticks[::-1]


def _drawn_points(curve: DetCurve) -> tuple[Floats, Floats]:
    """Return the points to join. A tie is straight in the rates, and so is bent on these axes."""
    fpr, fnr = curve.fpr, curve.fnr
    if len(fpr) > _MOST_DET_POINTS:
        travelled = _deviates(fpr) - _deviates(fnr)
        reached = np.searchsorted(travelled, np.linspace(-12, 12, _MOST_DET_POINTS // 2))
        kept = np.unique(np.clip(np.r_[0, reached - 1, reached, len(fpr)], 0, len(fpr) - 1))
        fpr, fnr = fpr[kept], fnr[kept]
    places = np.arange(len(fpr), dtype=np.float64)
    is_long = np.minimum(np.diff(_deviates(fpr)), -np.diff(_deviates(fnr))) > 0.1
    between = np.flatnonzero(is_long)[:, None] + np.linspace(0, 1, 21)[1:-1]
    along = np.union1d(places, between.ravel())
    return np.interp(along, places, fpr), np.interp(along, places, fnr)


def plot_decision_curve(
    curve: DecisionCurve, ax: PlotAxes | None, *, label: str | None
) -> PlotAxes:
    """Draw net benefit against the risk threshold, with treating all and treating none."""
    ax = axes_or_new(ax)
    order = np.argsort(curve.thresholds)
    thresholds = curve.thresholds[order]
    if _is_first(ax):
        ax.plot(thresholds, curve.treat_all[order], color=GREY, linestyle="--", label="treat all")
        ax.axhline(0, color=INK, linewidth=0.8, label="treat none")
    name = "treat by the score" if label is None else plain(label)
    ax.plot(thresholds, curve.net_benefit[order], label=name, **_next_style(ax))
    ax.set(xlabel="risk threshold", ylabel="net benefit")
    ax.set_xlim(left=0)
    ax.set_ylim(-_BELOW_ZERO * curve.prevalence, 1.05 * curve.prevalence)
    in_percent(ax.xaxis)
    ax.legend(loc="best", fontsize="small")
    return ax


def plot_calibration(curve: CalibrationCurve, ax: PlotAxes | None) -> PlotAxes:
    """Draw each class's observed shares against its probabilities, beside the diagonal."""
    ax = axes_or_new(ax)
    labels = list(dict.fromkeys(curve.labels))
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":", label="perfect")
    for label in labels:
        rows = np.array([own == label for own in curve.labels])
        predicted = curve.predicted[rows]
        name = "most probable class" if label is None else plain(label)
        style = _next_style(ax)
        ax.plot(predicted, curve.observed[rows], marker="o", markersize=4, label=name, **style)
        # Many classes' intervals would hide their lines.
        alpha = 0.6 if len(labels) == 1 else 0.25
        ax.vlines(predicted, curve.low[rows], curve.high[rows], color=style["color"], alpha=alpha)
    highest = float(max(curve.predicted.max(), curve.high.max()))
    top = 1.0 if highest > _RARE else 1.1 * highest
    limits = (-0.01 * top, 1.01 * top)
    ax.set(xlim=limits, ylim=limits, xlabel="predicted probability", ylabel="observed share")
    in_percent(ax.xaxis, ax.yaxis)
    ax.legend(loc="upper left", fontsize="small")
    return ax
