"""Measurements as the manual's tables."""

import itertools
import math

MOST_PROMISES_ACROSS = 4


def tables(measurements):
    """Return a grid for the promises that are crossed with worlds, and a list for the others."""
    crossed = [one for one in measurements if one.promise.world is not None]
    worlds_of = {}
    for one in crossed:
        worlds_of.setdefault(one.promise.title, []).append(one.promise.world)
    parts = []
    # Promises share a grid if they were tried in the same worlds.
    for _, run in itertools.groupby(worlds_of, key=worlds_of.get):
        titles = list(run)
        for first in range(0, len(titles), MOST_PROMISES_ACROSS):
            parts.append(_grid(crossed, titles[first : first + MOST_PROMISES_ACROSS]))
    listed = [one for one in measurements if one.promise.world is None]
    if listed:
        parts.append(_list(listed))
    return "\n\n".join(parts)


def _grid(measurements, titles):
    cells = {
        (one.promise.world, one.promise.title): _cell(one)
        for one in measurements
        if one.promise.title in titles
    }
    worlds = dict.fromkeys(world for world, _ in cells)
    rows = [[world, *(cells.get((world, title), "") for title in titles)] for world in worlds]
    return _table(["world", *titles], rows)


def _list(measurements):
    rows = []
    for one in measurements:
        target = f"{one.promise.low:.0%}–{one.promise.high:.0%}"
        rows.append([one.promise.title, f"{one.trials:,}", _cell(one), target])
    return _table(["promise", "trials", "measured", "target"], rows)


def _cell(measurement):
    text = f"{measurement.share:.1%}" if measurement.judged else "no figure"
    if not math.isnan(measurement.median_size):
        text += f" ({measurement.median_size:.3f})"
    if 0 < measurement.judged < measurement.trials:
        text += f" of {measurement.judged:,}"
    return f"**{text}, missed**" if measurement.is_missed else text


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
