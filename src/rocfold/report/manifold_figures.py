"""Figures of a manifold: two errors against each other, and the surface of three classes."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, rates_of
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.core.labels import NameIndex
from rocfold.manifold.frontier import non_dominated
from rocfold.manifold.manifold import Manifold
from rocfold.report.drawing import BLUE, axes_or_new, in_percent, mark, plain

Cell = tuple[int, int]
_MOST_DOTS = 400


def plot_manifold(manifold: Manifold, ax: Any, errors: Any) -> Any:
    if errors is not None:
        return plot_trade_off(manifold, ax, _read_cells(errors, manifold._axes))
    if has_surface(manifold._axes):
        return plot_surface(manifold, ax)
    return plot_trade_off(manifold, ax, contested(manifold.errors.mean(axis=0), manifold._axes)[0])


def has_surface(axes: Axes) -> bool:
    return len(axes.labels) == len(axes.library) == 3


def _read_cells(errors: Any, axes: Axes) -> list[Cell]:
    pairs = list(errors) if isinstance(errors, list | tuple) else []
    if len(pairs) != 2 or not all(isinstance(own, list | tuple) and len(own) == 2 for own in pairs):
        raise InputError(f"`errors=` must be two pairs (truth, decision); got {errors!r}.")
    truths, decisions = NameIndex(axes.labels), NameIndex(axes.decisions)
    cells = [
        (truths.require(truth, "`errors=`"), decisions.require(decision, "`errors=`", "decisions"))
        for truth, decision in pairs
    ]
    if not all(axes.wrong[cell] for cell in cells):
        raise InputError(f"`errors=` names a right decision: {errors!r}.")
    return cells


def contested(rates: Floats, axes: Axes) -> list[tuple[Cell, Cell]]:
    """Pairs of errors that pull against each other, the largest first."""
    right = axes.right.tolist()
    pairs = [
        ((first, right[second]), (second, right[first]))
        for first, second in itertools.combinations(range(len(right)), 2)
        if right[first] != right[second]
    ]
    if axes.extra:
        # Rejecting more of a class relieves its commonest error.
        library = len(axes.library)
        worst = np.where(axes.wrong, rates, -1)[:, :library].argmax(axis=1).tolist()
        pairs += [
            ((own, library), (own, worst[own])) for own in np.flatnonzero(axes.in_library).tolist()
        ]
    return sorted(pairs, key=lambda pair: -(rates[pair[0]] + rates[pair[1]]))


def plot_trade_off(
    manifold: Manifold, ax: Any, cells: Sequence[Cell], chosen: Confusion | None = None
) -> Any:
    ax = axes_or_new(ax)
    points = np.column_stack([manifold.errors[:, truth, decision] for truth, decision in cells])
    if manifold._axes.shape == (2, 2):
        ax.step(*points[non_dominated(points)].T, where="post", color=BLUE)
    else:
        rest = (manifold.errors.sum(axis=(1, 2)) - points.sum(axis=1)) / len(manifold.labels)
        # The best policies are drawn last, and the few wild ones do not set the scale.
        shown = np.argsort(-rest)[:: 1 + len(points) // (_MOST_DOTS + 1)]
        scale = {"cmap": "cividis", "vmin": rest.min(), "vmax": np.quantile(rest, 0.9) + 1e-9}
        dots = ax.scatter(*points[shown].T, c=rest[shown], s=9, linewidths=0, **scale)
        bar = ax.figure.colorbar(
            dots, ax=ax, location="top", label="other errors, per class", aspect=30
        )
        in_percent(bar.ax.xaxis)
    if chosen is not None:
        place = np.array([chosen.rates[cell] for cell in cells])
        mark(ax, *place, label="operating point")
        reach = min(1, max(np.quantile(points, 0.9), 1.5 * place.max(), 1e-6))
        ax.set(xlim=(-0.03 * reach, reach), ylim=(-0.03 * reach, reach))
    ax.locator_params(nbins=5)
    for axis, (truth, decision) in zip((ax.xaxis, ax.yaxis), cells):
        names = plain(manifold.labels[truth], 20), plain(manifold.decisions[decision], 20)
        axis.set_label_text("{}\ndecided as {}".format(*names))
    in_percent(ax.xaxis, ax.yaxis)
    return ax


def plot_surface(manifold: Manifold, ax: Any, chosen: Confusion | None = None) -> Any:
    """The most of the third class that can be right, with at least so much of the other two."""
    ax = axes_or_new(ax)
    in_relief = ax.name == "3d"
    steps, right = 20 if in_relief else 80, _right_rates(manifold)
    # A good system's surface bends only near the corner, so that is the part shown.
    worst = 1 - (right.min(axis=1).max() if chosen is None else chosen.rates.diagonal().min())
    low = next((own for own in (0.99, 0.95, 0.9, 0.8, 0.6) if 1 - own >= 2 * worst), 0.0)
    levels, heights = np.linspace(low, 1, steps + 1), np.full((steps + 1, steps + 1), low)
    places = np.searchsorted(levels, right[:, :2] + 1e-9) - 1
    inside = (places >= 0).all(axis=1)
    np.maximum.at(heights, (places[inside, 1], places[inside, 0]), right[inside, 2])
    heights = np.maximum.accumulate(np.maximum.accumulate(heights[::-1, ::-1]), axis=1)[::-1, ::-1]
    x, y = np.meshgrid(levels, levels)
    names = [f"{plain(label, 22)} right" for label in manifold.labels]
    if in_relief:
        ax.computed_zorder = False
        shading = {
            "cmap": "cividis",
            "vmin": low,
            "vmax": 1,
            "edgecolor": "white",
            "linewidth": 0.15,
        }
        ax.plot_surface(x, y, heights, **shading)
        ax.set(zlabel=names[2], zlim=(low, 1))
        ax.view_init(24, 38)
        for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
            axis.set_ticks(np.linspace(low, 1, 3)[: 2 if axis is ax.xaxis else 3])
        ax.set_box_aspect(None, zoom=0.88)
        in_percent(ax.zaxis)
    else:
        bands = ax.contourf(x, y, heights, np.linspace(low, 1, 11), cmap="cividis")
        in_percent(ax.figure.colorbar(bands, ax=ax, label=f"most of {names[2]}").ax.yaxis)
        ax.locator_params(nbins=5)
    ax.set(xlabel=names[0], ylabel=names[1], xlim=(low, 1), ylim=(low, 1))
    in_percent(ax.xaxis, ax.yaxis)
    if chosen is not None:
        mark(ax, *chosen.rates.diagonal()[: 2 + in_relief], label="operating point")
    return ax


def _right_rates(manifold: Manifold) -> Floats:
    return np.asarray(rates_of(manifold._points.counts[manifold._kept]).diagonal(axis1=1, axis2=2))
