"""Figures of curves, confusions and results.

Each `plot_` function draws on Matplotlib axes, or on new ones for None, and returns them.
"""

import numpy as np

from rocfold.core.aliases import PlotAxes
from rocfold.core.arrays import Floats, Ints
from rocfold.core.confusion import Confusion, axes_of
from rocfold.families.fitted.family import FittedFamily
from rocfold.families.public import Family, bare_family
from rocfold.goals.objective import Objective
from rocfold.inference.bands import band_of
from rocfold.inference.held_out import keeps_limits
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.roc import bare_curve
from rocfold.points.operating_point import OperatingPoint, is_affordable
from rocfold.policies.public import bare_policy
from rocfold.report import drawing
from rocfold.report.drawing import BLUE, GREY, INK, VERMILION, axes_or_new, in_percent, plain
from rocfold.report.text_table import MOST_CLASSES_IN_A_GRID, count_text, percent
from rocfold.report.words import Wording
from rocfold.results.base import Result, origin_of
from rocfold.results.deployment import family_of_best, leading_points
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion, fusion_name
from rocfold.results.recommendation import Recommendation

MOST_CURVES = 5
EQUAL_COST = "equal cost"
MOST_RANKED = 20
_LONGEST_ROW_NAME = 26
_STEPS_DRAWN = 600
_BAND_CONFIDENCE = 0.95
# From 0 to 1, with a margin so that a line along an edge can be seen.
_RATE_LIMITS = (-0.01, 1.01)
# Below this false positive rate, an operating point is shown on a logarithmic axis.
_RARE_ALARMS = 0.01
# An axis names both classes only if, together, they have fewer characters than this.
_ROOM_FOR_NAMES = 25
_MOST_CLASSES_NAMED = 3 * MOST_CLASSES_IN_A_GRID
_MOST_CLASSES_WITH_PERCENT = 6
# A cell with a higher rate is so dark that its text must be white.
_DARK_RATE = 0.55


def plot_curve(
    curve: BareCurve, ax: PlotAxes | None, *, band: bool, label: str | None, **style: object
) -> PlotAxes:
    """Draw one ROC curve in this line `style`, with its AUC in the legend."""
    ax = axes_or_new(ax)
    drawn = _visible(curve.fpr, curve.tpr)
    name = f"AUC {curve.area():.3f}"
    if label is not None:
        name = f"{plain(label)} ({name})"
    (line,) = ax.plot(curve.fpr[drawn], curve.tpr[drawn], label=name, **style)
    if band:
        rates = np.union1d(np.linspace(0, 1, 101), np.geomspace(1e-6, 0.1, 100))
        bounds = band_of(curve, _BAND_CONFIDENCE, rates)
        ax.fill_between(
            rates, bounds.low, bounds.high, color=line.get_color(), alpha=0.12, linewidth=0
        )
    negative, positive = map(plain, curve.sides)
    if len(negative + positive) < _ROOM_FOR_NAMES:
        ax.set_xlabel(f"false alarms: {negative} decided as {positive}")
    else:
        ax.set_xlabel("false alarms")
    ax.set_ylabel(f"detections of {positive}")
    ax.set(xlim=_RATE_LIMITS, ylim=_RATE_LIMITS)
    in_percent(ax.xaxis, ax.yaxis)
    ax.legend(loc="lower right", fontsize="small")
    return ax


def _visible(fpr: Floats, tpr: Floats) -> Ints | slice:
    """Return the points that a figure can tell apart, on a linear or a logarithmic axis."""
    if len(fpr) <= 2 * _STEPS_DRAWN:
        return slice(None)
    linear = np.linspace(0, 1, _STEPS_DRAWN)
    logarithmic = np.geomspace(1e-9, 1, _STEPS_DRAWN)
    reached = np.r_[np.searchsorted(fpr, np.r_[linear, logarithmic]), np.searchsorted(tpr, linear)]
    # The points on both sides of each step are kept, and so is the last.
    points: Ints = np.unique(np.clip(np.r_[reached - 1, reached, len(fpr)], 0, len(fpr) - 1))
    return points


def plot_confusion(confusion: Confusion, ax: PlotAxes | None) -> PlotAxes:
    """Draw the rates as shaded cells, with as many names and figures as there is room for."""
    ax = axes_or_new(ax)
    classes = len(confusion.labels)
    image = ax.imshow(confusion.rates, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set(xlabel="decision", ylabel="truth")
    if classes > _MOST_CLASSES_NAMED:
        in_percent(ax.figure.colorbar(image, ax=ax).ax.yaxis)
        return ax
    ax.set_xticks(
        range(len(confusion.decisions)),
        list(map(plain, confusion.decisions)),
        rotation=40,
        ha="right",
        rotation_mode="anchor",
    )
    ax.set_yticks(range(classes), list(map(plain, confusion.labels)))
    if classes <= MOST_CLASSES_IN_A_GRID:
        _write_counts(confusion, ax)
    return ax


def _write_counts(confusion: Confusion, ax: PlotAxes) -> None:
    """Write each cell's count in it, and also its rate if the classes are few."""
    has_room = len(confusion.labels) <= _MOST_CLASSES_WITH_PERCENT
    for (truth, decision), rate in np.ndenumerate(confusion.rates):
        text = count_text(float(confusion.counts[truth, decision]))
        if has_room and not np.isnan(rate):
            text += f"\n{percent(rate)}"
        colour = "white" if rate > _DARK_RATE else INK
        ax.text(decision, truth, text, ha="center", va="center", color=colour, fontsize="small")


def plot_result(result: Result, ax: PlotAxes | None) -> PlotAxes:
    """Draw the result's ROC curves if it has any, and otherwise its ranking."""
    if not has_curves(result):
        return plot_ranking(result, ax)
    bold = None if bold_curve_name(result) is None else _curve_of(family_of_best(result))
    return plot_curves(result, ax, result.best, bold)


def bold_curve_name(result: Result) -> str | None:
    """Return the name of the curve that is drawn over those of the systems, if there is one.

    That is a fusion, or a recommended candidate that is not already drawn as a system.
    """
    if isinstance(result, Recommendation):
        return None if result.name in _systems_drawn(result) else result.name
    return fusion_name(result) if isinstance(result, Fusion) else None


def _curve_of(family: Family) -> BareCurve:
    return fitted_curve(family) or bare_curve(family.roc())


def fitted_curve(family: Family) -> BareCurve | None:
    """Return the curve of every threshold on a family's fitted probabilities, if it has those.

    The family's own curve joins only the non-dominated points, so its area would be larger than a
    system's for the very same order of the events.
    """
    bare = bare_family(family)
    return bare_curve(Family(bare.rules).roc()) if isinstance(bare, FittedFamily) else None


def has_curves(result: Result) -> bool:
    """Return whether the result has two classes and two decisions, as a ROC curve needs."""
    return bare_family(family_of_best(result)).events.axes.shape == (2, 2)


def plot_curves(
    result: Result, ax: PlotAxes | None, chosen: OperatingPoint, bold: BareCurve | None
) -> PlotAxes:
    """Draw the best systems' curves and the `bold` one, with the chosen point and its goal."""
    ax = axes_or_new(ax)
    axes = axes_of(chosen.confusion)
    positive = axes.labels.index(axes.sides_or_order("A ROC curve")[1])
    _draw_systems(result, ax, positive)
    if bold is not None:
        plot_curve(bold, ax, band=False, label=bold_curve_name(result), color=INK, linewidth=2)
    fpr, tpr = _roc_point(chosen.confusion, positive)
    # A straight line needs many points, since it bends on a logarithmic axis.
    across = np.union1d(np.linspace(0, 1, 50), np.geomspace(1e-9, 1, 300))
    slope = _equal_cost_slope(result, positive)
    if slope is not None:
        heights = tpr + slope * (across - fpr)
        ax.plot(across, heights, color=VERMILION, linewidth=1, label=EQUAL_COST)
    _draw_limits(result, ax, chosen)
    ax.plot(across, across, color=GREY, linewidth=0.5, zorder=0)
    drawing.mark(ax, fpr, tpr, label=drawing.AS_TUNED)
    if chosen.held_out is not None:
        unseen = _roc_point(chosen.held_out.confusion, positive)
        drawing.mark_held_out(ax, *unseen, intervals=_held_out_intervals(result, chosen))
    ax.set(xlim=_RATE_LIMITS, ylim=_RATE_LIMITS)
    # The axes have no labels yet if every system was a single point.
    if not ax.get_xlabel():
        ax.set_xlabel("false alarms")
    if not ax.get_ylabel():
        ax.set_ylabel("detections")
    if 0 < fpr < _RARE_ALARMS:
        ax.set(xlim=(10 ** np.floor(np.log10(fpr / 5)), 1), xscale="log")
    in_percent(ax.xaxis, ax.yaxis)
    ax.legend(loc="lower right", fontsize="small")
    return ax


def _held_out_intervals(result: Result, point: OperatingPoint) -> list[tuple[float, float]] | None:
    """Return the intervals of the held-out false alarms and detections, if they are known."""
    if point.held_out is None or point.diagnostics is None or point.diagnostics.held_out is None:
        return None
    positive = axes_of(point.confusion).sides_or_order("A ROC curve")[1]
    figures = point.diagnostics.held_out[positive]
    least, most = figures.specificity.interval
    by_axis = {"x": (1 - most, 1 - least), "y": figures.sensitivity.interval}
    # A limit has an interval of its own, which the page gives elsewhere too.
    for limit, outcome in zip(origin_of(result).goal.limits, point.held_out.limits):
        axis = limit.functional.roc_axis
        if axis is not None and outcome.interval is not None and outcome.condition is None:
            by_axis[axis] = outcome.interval
    return list(by_axis.values())


def _roc_point(confusion: Confusion, positive: int) -> tuple[float, float]:
    fpr, tpr = confusion.rates[[1 - positive, positive], positive]
    return fpr, tpr


def _draw_systems(result: Result, ax: PlotAxes, positive: int) -> None:
    """Draw the best systems: each as its curve, or as a square if it has only one policy."""
    origin = origin_of(result)
    for (name, point), style in zip(_systems_drawn(result).items(), drawing.line_styles()):
        # A candidate that is no system itself was fitted to these events, so no band holds for it.
        is_system = name in origin.family_types
        if is_system and origin.family_types[name].is_fixed:
            fpr, tpr = _roc_point(point.confusion, positive)
            ax.plot(fpr, tpr, "s", color=style["color"], label=plain(name))
        else:
            curve = _curve_of(origin.families[name])
            has_band = is_system and curve.family is not None
            plot_curve(curve, ax, band=has_band, label=name, linewidth=1.5, **style)


def _systems_drawn(result: Result) -> dict[str, OperatingPoint]:
    """Return the best systems by name. In a recommendation, one with gaps is recalibrated."""
    if isinstance(result, Evaluation):
        return {name: result.systems[name] for name in result.ranking[:MOST_CURVES]}
    assert isinstance(result, Recommendation)
    with_gaps = result.columns.keys() - result.candidates.keys()
    systems = []
    for name, point in result.candidates.items():
        read = [source.name for source in bare_policy(point.policy).inputs]
        if name in result.columns or (len(read) == 1 and read[0] in with_gaps):
            systems.append((name, point))
    return dict(systems[:MOST_CURVES])


def _draw_limits(result: Result, ax: PlotAxes, chosen: OperatingPoint) -> None:
    """Draw a dotted line for each limit on one of the curve's two coordinates."""
    for limit, outcome in zip(origin_of(result).goal.limits, chosen.limits):
        roc_axis = limit.functional.roc_axis
        if roc_axis is not None:
            draw = ax.axvline if roc_axis == "x" else ax.axhline
            draw(outcome.limit, color=VERMILION, linestyle=":", linewidth=1, label=str(outcome))


def _equal_cost_slope(result: Result, positive: int) -> float | None:
    """Return the slope of the lines of equal cost, if the goal is linear and both errors cost."""
    events = bare_family(family_of_best(result)).events
    objective = Objective(origin_of(result).goal, events)
    if objective.linear is None:
        return None
    # What it would add to the cost to decide all of a class wrongly.
    regrets = (objective.linear[[0, 1], [1, 0]] - objective.linear.diagonal()) * objective.totals
    if not (regrets > 0).all():
        return None
    return float(regrets[1 - positive] / regrets[positive])


def caveat_of(point: OperatingPoint) -> str:
    """Return why a point's value is not to be taken as it stands, or nothing."""
    if not is_affordable(point):
        return "over budget"
    return "" if keeps_limits(point) else "breaks a limit"


def _row_name(name: str, point: OperatingPoint) -> str:
    caveat = caveat_of(point)
    return plain(name, _LONGEST_ROW_NAME) + (f" ({caveat})" if caveat else "")


def plot_ranking(result: Result, ax: PlotAxes | None) -> PlotAxes:
    """Draw a row for each leading system, fusion or candidate, with tuned and held-out value."""
    ax = axes_or_new(ax)
    words = Wording(result)
    points = leading_points(result, MOST_RANKED)
    rows = np.arange(len(points))
    estimates = [point.held_out for point in points.values() if point.held_out is not None]
    if len(estimates) == len(points):
        low, high = np.array([estimate.interval for estimate in estimates]).T
        values = [estimate.value for estimate in estimates]
        ax.hlines(rows, low, high, color=BLUE)
        ax.plot(values, rows, "o", color=BLUE, label="held out, with its 95% interval")
    tuned = [point.value for point in points.values()]
    ax.plot(tuned, rows, "x", color=INK, label="on the events used for tuning")
    ax.set_yticks(rows, [_row_name(name, point) for name, point in points.items()])
    better = "lower" if result.functional.direction == "min" else "higher"
    ax.set(ylim=(len(points) - 0.5, -0.5), xlabel=f"{plain(words.measure)} ({better} is better)")
    if words.is_error_rate:
        ax.set_xlim(left=0)
        in_percent(ax.xaxis)
    ax.grid(axis="x", alpha=0.3)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)
    return ax
