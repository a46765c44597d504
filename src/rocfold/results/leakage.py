"""Systems that do so well that they may have seen the truth."""

import math
from collections.abc import Mapping

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, SCORE, System
from rocfold.manifold.summaries import Summary

# A shortfall is what a system lacks of a perfect AUC, VUS or mean recall.
_NONE = 1e-12
_SLIGHT = 0.01
# The rest are far behind if the best of them lacks this much, and so many times as much.
_CLEAR = 0.05
_CLEAR_FACTOR = 10
# Among very few events, guessing is perfect more often than this, and nothing is said.
_BY_CHANCE = 0.05
_MOST_NAMED = 5


def shortfall_of(events: Events, system: System, area: Summary | None) -> float | None:
    """Return what a system lacks of perfection, or None if that is not known.

    An AUC counts in either direction, since a recalibration learns that.
    """
    if area is not None:
        return min(area, 1 - area) if area.chance == 0.5 else 1 - area
    axes = events.axes
    source = system.source
    names_classes = source.classes in (axes.library, axes.decisions)
    is_many_settings = source.form == LABELS and system.values.ndim > 1
    if source.form == SCORE or not names_classes or is_many_settings:
        return None
    decided = system.values if source.form == LABELS else system.values.argmax(axis=1)
    rights = events.count(decided)[np.arange(len(axes.labels)), axes.right]
    counted = axes.in_library & (events.totals > 0)
    return 1 - float(np.mean(rights[counted] / events.totals[counted]))


def leakage_notes(shortfalls: Mapping[str, float | None], events: Events, size: int) -> list[str]:
    """Return warnings of systems that are perfect, or nearly so and far above the rest.

    `size` is the number of events, for which `events` may only stand in.
    """
    known = {name: lack for name, lack in shortfalls.items() if lack is not None and lack == lack}
    if _log_orders(size * events.totals / events.totals.sum()) < -math.log(_BY_CHANCE) - _NONE:
        return []
    perfect = [name for name, lack in known.items() if lack <= _NONE]
    leaders = [name for name, lack in known.items() if lack <= _SLIGHT]
    rest = [lack for lack in known.values() if lack > _SLIGHT]
    notes = []
    if perfect:
        notes.append(_note(perfect, "the classes are told apart perfectly"))
    nearly = [name for name in leaders if name not in perfect]
    if nearly and len(leaders) <= len(rest):
        wanted = max(_CLEAR, _CLEAR_FACTOR * max(known[name] for name in nearly))
        if min(rest) >= wanted:
            notes.append(_note(nearly, "nearly perfect, and far above the other systems"))
    return notes


def _log_orders(sizes: Floats) -> float:
    """Return the logarithm of the number of ways to deal events into classes of these sizes."""
    return math.lgamma(sizes.sum() + 1) - sum(math.lgamma(size + 1) for size in sizes)


def _note(names: list[str], finding: str) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return (
        f"{', '.join(names[:_MOST_NAMED])}{more}: {finding}. That may be leakage: check that the "
        "scores were made without the truth, by a model that was not trained on these events."
    )
