"""Figures of curves, confusions and results."""

from typing import Any

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.confusion import Confusion, axes_of
from rocfold.families.public import bare_family
from rocfold.goals.objective import Objective
from rocfold.manifold.roc import RocCurve
from rocfold.points.operating_point import OperatingPoint
from rocfold.report import drawing
from rocfold.report.drawing import BLUE, GREY, INK, VERMILION, axes_or_new, in_percent, plain
from rocfold.report.text_table import MOST_CLASSES_IN_A_GRID, count_text, percent
from rocfold.report.words import Wording
from rocfold.results.evaluation import Evaluation, origin_of
from rocfold.results.fusion import Fusion, best_family, fusion_name
from rocfold.search.family import AnyFamily

MOST_CURVES, MOST_RANKED = 5, 20
_STEPS_DRAWN = 600
_RARE_ALARMS = 0.01


def plot_curve(curve: RocCurve, ax: Any, band: bool, label: str | None, **style: Any) -> Any:
    ax, drawn = axes_or_new(ax), _visible(curve.fpr, curve.tpr)
    name = f"AUC {curve.auc():.3f}" if label is None else f"{plain(label)} (AUC {curve.auc():.3f})"
    (line,) = ax.plot(curve.fpr[drawn], curve.tpr[drawn], label=name, **style)
    if band:
        rates = np.union1d(np.linspace(0, 1, 101), np.geomspace(1e-6, 0.1, 100))
        bounds = curve.band(fpr=rates)
        ax.fill_between(
            rates, bounds.low, bounds.high, color=line.get_color(), alpha=0.12, linewidth=0
        )
    negative, positive = map(plain, curve._sides)
    ax.set_xlabel(
        f"false alarms: {negative} decided as {positive}"
        if len(negative + positive) < 25
        else "false alarms"
    )
    ax.set_ylabel(f"detections of {positive}")
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    in_percent(ax.xaxis, ax.yaxis)
    ax.legend(loc="lower right", fontsize="small")
    return ax


def _visible(fpr: Floats, tpr: Floats) -> Any:
    """The points that a figure can tell apart, on a linear or a logarithmic axis."""
    if len(fpr) <= 2 * _STEPS_DRAWN:
        return slice(None)
    even, spread = np.linspace(0, 1, _STEPS_DRAWN), np.geomspace(1e-9, 1, _STEPS_DRAWN)
    reached = np.r_[np.searchsorted(fpr, np.r_[even, spread]), np.searchsorted(tpr, even)]
    return np.unique(np.clip(np.r_[reached - 1, reached, len(fpr)], 0, len(fpr) - 1))


def plot_confusion(confusion: Confusion, ax: Any) -> Any:
    ax, rates = axes_or_new(ax), confusion.rates
    image = ax.imshow(rates, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set(xlabel="decision", ylabel="truth")
    if len(confusion.labels) > 3 * MOST_CLASSES_IN_A_GRID:
        in_percent(ax.figure.colorbar(image, ax=ax).ax.yaxis)
        return ax
    ax.set_xticks(
        range(rates.shape[1]),
        list(map(plain, confusion.decisions)),
        rotation=40,
        ha="right",
        rotation_mode="anchor",
    )
    ax.set_yticks(range(len(rates)), list(map(plain, confusion.labels)))
    for (truth, decision), rate in np.ndenumerate(
        rates if len(rates) <= MOST_CLASSES_IN_A_GRID else []
    ):
        text = count_text(float(confusion.counts[truth, decision]))
        text += f"\n{percent(rate)}" * (len(rates) <= 6 and not np.isnan(rate))
        colour = "white" if rate > 0.55 else INK
        ax.text(decision, truth, text, ha="center", va="center", color=colour, fontsize="small")
    return ax


def plot_result(result: Evaluation, ax: Any) -> Any:
    if not has_curves(result):
        return plot_ranking(result, ax)
    fused = result.fused_family.roc() if isinstance(result, Fusion) else None
    return plot_curves(result, ax, result.best, fused)


def has_curves(result: Evaluation) -> bool:
    return bare_family(best_family(result)).events.axes.shape == (2, 2)


def plot_curves(result: Evaluation, ax: Any, chosen: OperatingPoint, fused: RocCurve | None) -> Any:
    ax, axes = axes_or_new(ax), axes_of(chosen.confusion)
    positive = axes.labels.index(axes.sides_or_order("A ROC curve")[1])
    for name, style in zip(result.ranking[:MOST_CURVES], drawing.line_styles()):
        system = result.systems[name]
        if origin_of(result).family_types[name].is_fixed:
            place = system.confusion.rates[[1 - positive, positive], positive]
            ax.plot(*place, "s", color=style["color"], label=plain(name))
        else:
            curve = origin_of(result).families[name].roc()
            plot_curve(curve, ax, curve._family is not None, name, linewidth=1.5, **style)
    if isinstance(result, Fusion) and fused is not None:
        plot_curve(fused, ax, False, fusion_name(result), color=INK, linewidth=2)
    fpr, tpr = chosen.confusion.rates[[1 - positive, positive], positive]
    across = np.union1d(np.linspace(0, 1, 50), np.geomspace(1e-9, 1, 300))
    if (slope := _equal_cost_slope(result, bare_family(best_family(result)), positive)) is not None:
        heights = tpr + slope * (across - fpr)
        ax.plot(across, heights, color=VERMILION, linewidth=1, label="equal cost")
    for limit in chosen.limits:
        if limit.name in ("fpr", "tpr"):
            draw = ax.axvline if limit.name == "fpr" else ax.axhline
            draw(limit.limit, color=VERMILION, linestyle=":", linewidth=1, label=str(limit))
    ax.plot(across, across, color=GREY, linewidth=0.5, zorder=0)
    drawing.mark(ax, fpr, tpr, label="operating point")
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    ax.set(xlabel=ax.get_xlabel() or "false alarms", ylabel=ax.get_ylabel() or "detections")
    if 0 < fpr < _RARE_ALARMS:
        ax.set(xlim=(10 ** np.floor(np.log10(fpr / 5)), 1), xscale="log")
    in_percent(ax.xaxis, ax.yaxis)
    ax.legend(loc="lower right", fontsize="small")
    return ax


def _equal_cost_slope(result: Evaluation, family: AnyFamily, positive: int) -> float | None:
    objective = Objective(origin_of(result).goal, family.events)
    if objective.linear is None:
        return None
    regrets = (objective.linear[[0, 1], [1, 0]] - objective.linear.diagonal()) * objective.totals
    return float(regrets[1 - positive] / regrets[positive]) if (regrets > 0).all() else None


def plot_ranking(result: Evaluation, ax: Any) -> Any:
    ax, words = axes_or_new(ax), Wording(result)
    points: dict[str, OperatingPoint] = (
        {fusion_name(result): result.best} if isinstance(result, Fusion) else {}
    )
    points |= {name: result.systems[name] for name in result.ranking[:MOST_RANKED]}
    rows = np.arange(len(points))
    if all(unseen := [own.held_out for own in points.values()]):
        values, low, high = np.array([(own.value, *own.interval) for own in unseen if own]).T
        ax.hlines(rows, low, high, color=BLUE)
        ax.plot(values, rows, "o", color=BLUE, label="held out, with its 95% interval")
    tuned = [own.value for own in points.values()]
    ax.plot(tuned, rows, "x", color=INK, label="on the events used for tuning")
    ax.set_yticks(rows, list(map(plain, points)))
    way = "lower" if result.functional.direction == "min" else "higher"
    ax.set(ylim=(len(points) - 0.5, -0.5), xlabel=f"{plain(words.measure)} ({way} is better)")
    if words.is_error_rate:
        ax.set_xlim(left=0)
        in_percent(ax.xaxis)
    ax.grid(axis="x", alpha=0.3)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)
    return ax
