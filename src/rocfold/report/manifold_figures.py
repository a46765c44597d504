"""Figures of a manifold: two errors against each other, and the surface of three classes.

Each `plot_` function draws on Matplotlib axes, or on new ones for None, and returns them.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from rocfold.core.aliases import PlotAxes
from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.labels import NameIndex
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.frontier import non_dominated
from rocfold.points.operating_point import OperatingPoint
from rocfold.report.drawing import (
    AS_TUNED,
    BLUE,
    axes_or_new,
    in_percent,
    mark,
    mark_held_out,
    plain,
)

# The indices of a truth and a decision.
Cell = tuple[int, int]

_MOST_DOTS = 400
# The scales cover this share of the points, so that a few wild policies do not set them.
_SHARE_IN_SCALE = 0.9
_STEPS_IN_RELIEF = 20
_STEPS_IN_CONTOURS = 80
# The rates at which a surface's axes may start.
_LOWEST_RATES = (0.99, 0.95, 0.9, 0.8, 0.6)
# A rate that is on a level but for rounding reaches it.
_ROUNDING = 1e-9


def plot_manifold(manifold: BareManifold, ax: PlotAxes | None, errors: object) -> PlotAxes:
    """Draw a user's two `errors`; for None, the surface or else the most contested errors."""
    axes = manifold.axes
    if errors is not None:
        return plot_trade_off(manifold, ax, _read_cells(errors, axes))
    if has_surface(axes):
        return plot_surface(manifold, ax)
    return plot_trade_off(manifold, ax, contested(manifold.errors.mean(axis=0), axes)[0])


def has_surface(axes: Axes) -> bool:
    """Return whether there are three classes, all of which can be declared."""
    return len(axes.labels) == len(axes.library) == 3


def _read_cells(errors: object, axes: Axes) -> list[Cell]:
    """Return the cells that a user's two pairs (truth, decision) name."""
    pairs = list(errors) if isinstance(errors, list | tuple) else []
    are_pairs = all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs)
    if len(pairs) != 2 or not are_pairs:
        raise InputError(f"`errors=` must be two pairs (truth, decision); got {errors!r}.")
    truths = NameIndex(axes.labels)
    decisions = NameIndex(axes.decisions)
    cells = [
        (truths.require(truth, "`errors=`"), decisions.require(decision, "`errors=`", "decisions"))
        for truth, decision in pairs
    ]
    if not all(axes.wrong[cell] for cell in cells):
        raise InputError(f"`errors=` names a right decision: {errors!r}.")
    return cells


def contested(rates: Floats, axes: Axes) -> list[tuple[Cell, Cell]]:
    """Return the pairs of errors that pull against each other, with the largest `rates` first."""
    right = axes.right.tolist()
    pairs = [
        ((first, right[second]), (second, right[first]))
        for first, second in itertools.combinations(range(len(right)), 2)
        if right[first] != right[second]
    ]
    if axes.extra:
        # Rejecting more of a class relieves its commonest error.
        reject = len(axes.library)
        commonest = np.where(axes.wrong, rates, -1)[:, :reject].argmax(axis=1).tolist()
        for truth in np.flatnonzero(axes.in_library).tolist():
            pairs.append(((truth, reject), (truth, commonest[truth])))
    return sorted(pairs, key=lambda pair: -(rates[pair[0]] + rates[pair[1]]))


def plot_trade_off(
    manifold: BareManifold,
    ax: PlotAxes | None,
    cells: Sequence[Cell],
    chosen: OperatingPoint | None = None,
) -> PlotAxes:
    """Draw the errors in two cells against each other, and mark any `chosen` point."""
    ax = axes_or_new(ax)
    axes = manifold.axes
    points = np.column_stack([manifold.errors[:, truth, decision] for truth, decision in cells])
    if axes.shape == (2, 2):
        ax.step(*points[non_dominated(points)].T, where="post", color=BLUE)
    else:
        other_errors = (manifold.errors.sum(axis=(1, 2)) - points.sum(axis=1)) / len(axes.labels)
        _draw_dots(ax, points, other_errors)
    if chosen is not None:
        place = [chosen.confusion.rates[cell] for cell in cells]
        mark(ax, *place, label=AS_TUNED)
        unseen = [(chosen.held_out or chosen).confusion.rates[cell] for cell in cells]
        if chosen.held_out is not None:
            mark_held_out(ax, *unseen)
        farthest = np.nanmax([*place, *unseen])
        reach = min(1, max(np.quantile(points, _SHARE_IN_SCALE), 1.5 * farthest, 1e-6))
        limits = (-0.03 * reach, reach)
        ax.set(xlim=limits, ylim=limits)
    ax.locator_params(nbins=5)
    for axis, (truth, decision) in zip((ax.xaxis, ax.yaxis), cells):
        truth_name = plain(axes.labels[truth], longest=20)
        decision_name = plain(axes.decisions[decision], longest=20)
        axis.set_label_text(f"{truth_name}\ndecided as {decision_name}")
    in_percent(ax.xaxis, ax.yaxis)
    return ax


def _draw_dots(ax: PlotAxes, points: Floats, other_errors: Floats) -> None:
    """Draw an even selection of the points, each coloured by the errors that have no axis."""
    # The best policies are drawn last, and so on top.
    stride = 1 + len(points) // (_MOST_DOTS + 1)
    shown = np.argsort(-other_errors)[::stride]
    dots = ax.scatter(
        *points[shown].T,
        c=other_errors[shown],
        s=9,
        linewidths=0,
        cmap="cividis",
        vmin=other_errors.min(),
        vmax=np.quantile(other_errors, _SHARE_IN_SCALE) + _ROUNDING,
    )
    bar = ax.figure.colorbar(
        dots, ax=ax, location="top", label="other errors, per class", aspect=30
    )
    in_percent(bar.ax.xaxis)


def plot_surface(
    manifold: BareManifold, ax: PlotAxes | None, chosen: OperatingPoint | None = None
) -> PlotAxes:
    """Draw the most of the third class that can be right, with at least so much of the other two.

    The surface is in relief on 3D axes, and in contours on others.
    """
    ax = axes_or_new(ax)
    in_relief = ax.name == "3d"
    right_rates = manifold.rates().diagonal(axis1=1, axis2=2)
    low = _lowest_rate_shown(right_rates, chosen)
    steps = _STEPS_IN_RELIEF if in_relief else _STEPS_IN_CONTOURS
    levels = np.linspace(low, 1, steps + 1)
    heights = _surface_heights(right_rates, levels)
    first_name, second_name, third_name = (
        f"{plain(label, longest=22)} right" for label in manifold.axes.labels
    )
    if in_relief:
        _draw_relief(ax, levels, heights, third_name)
    else:
        _draw_contours(ax, levels, heights, third_name)
    ax.set(xlabel=first_name, ylabel=second_name, xlim=(low, 1), ylim=(low, 1))
    in_percent(ax.xaxis, ax.yaxis)
    if chosen is not None:
        dimensions = 3 if in_relief else 2
        mark(ax, *chosen.confusion.rates.diagonal()[:dimensions], label=AS_TUNED)
        if chosen.held_out is not None:
            mark_held_out(ax, *chosen.held_out.confusion.rates.diagonal()[:dimensions])
    return ax


def _lowest_rate_shown(right_rates: Floats, chosen: OperatingPoint | None) -> float:
    """Return where the axes start. A good system's surface bends only near the corner."""
    if chosen is None:
        worst_error = 1 - right_rates.min(axis=1).max()
    else:
        confusions = [chosen.confusion, (chosen.held_out or chosen).confusion]
        worst_error = 1 - np.nanmin([confusion.rates.diagonal() for confusion in confusions])
    return next((rate for rate in _LOWEST_RATES if 1 - rate >= 2 * worst_error), 0.0)


def _surface_heights(right_rates: Floats, levels: Floats) -> Floats:
    """Return the third class's best rate, by level of the second (down) and the first (across)."""
    heights = np.full((len(levels), len(levels)), levels[0])
    places = np.searchsorted(levels, right_rates[:, :2] + _ROUNDING) - 1
    inside = (places >= 0).all(axis=1)
    np.maximum.at(heights, (places[inside, 1], places[inside, 0]), right_rates[inside, 2])
    # A point that reaches two levels also reaches all lower ones.
    from_the_top = np.maximum.accumulate(heights[::-1, ::-1], axis=0)
    return np.maximum.accumulate(from_the_top, axis=1)[::-1, ::-1]


def _draw_relief(ax: PlotAxes, levels: Floats, heights: Floats, name: str) -> None:
    low = levels[0]
    x, y = np.meshgrid(levels, levels)
    # Otherwise the surface could hide the operating point.
    ax.computed_zorder = False
    ax.plot_surface(
        x, y, heights, cmap="cividis", vmin=low, vmax=1, edgecolor="white", linewidth=0.15
    )
    ax.set(zlabel=name, zlim=(low, 1))
    ax.view_init(elev=24, azim=38)
    ticks = np.linspace(low, 1, 3)
    # The last tick of x would collide with that of y.
    ax.xaxis.set_ticks(ticks[:2])
    ax.yaxis.set_ticks(ticks)
    ax.zaxis.set_ticks(ticks)
    ax.set_box_aspect(None, zoom=0.88)
    in_percent(ax.zaxis)


def _draw_contours(ax: PlotAxes, levels: Floats, heights: Floats, name: str) -> None:
    x, y = np.meshgrid(levels, levels)
    bands = ax.contourf(x, y, heights, np.linspace(levels[0], 1, 11), cmap="cividis")
    in_percent(ax.figure.colorbar(bands, ax=ax, label=f"most of {name}").ax.yaxis)
    ax.locator_params(nbins=5)
