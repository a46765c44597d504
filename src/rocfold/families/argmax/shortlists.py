"""For many decisions: the few that each event could come to have, and the steps among only those.

One of many classes never gains by taking a large share of all the events, so each decision is
listed only for its nearest events, and its offset has a ceiling that keeps it from any other.
"""

from typing import TYPE_CHECKING

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from rocfold.kernels.crossings import Shortlist

# A decision may reach this many events that it does not lead, and a part of this many for each
# event that there is.
_LEAST_REACH = 256
_REACH_PER_EVENT = 8
# The ceilings are set on a sample of about so many events.
_SAMPLED_EVENTS = 1024


def reach_for(stakes: Floats, event_count: int) -> Floats:
    """Return how many events each decision may reach, given how much each could gain."""
    total = stakes.sum()
    shares = stakes / total if 0 < total < np.inf else np.full(len(stakes), 1 / len(stakes))
    return np.asarray(_LEAST_REACH + _REACH_PER_EVENT * event_count * shares)


def shortlist_around(by_event: Floats, offsets: Floats, reach: Floats) -> tuple["Shortlist", Ints]:
    """Return the shortlist for steps from these offsets, and each event's leader on it."""
    size, width = by_event.shape
    ceilings = offsets + _headroom(by_event, offsets, reach)
    event_edges = np.zeros(size + 1, dtype=np.int64)
    # Only the pages that the list fills are ever touched.
    room = np.empty(by_event.size + 1, dtype=np.uint16)
    kernels.argmax.shortlist(by_event, offsets, ceilings, event_edges, room)
    decisions = room[: event_edges[-1]]
    events = np.repeat(np.arange(size), np.diff(event_edges))
    scores = by_event.take(events * width + decisions)

    values = scores + offsets.take(decisions)
    is_best = values == np.maximum.reduceat(values, event_edges[:-1]).take(events)
    best_entries = np.flatnonzero(is_best)
    leading = best_entries[np.searchsorted(best_entries, event_edges[:-1])]
    by_decision = np.argsort(decisions, kind="stable")
    shortlist = kernels.crossings.Shortlist(
        event_edges=event_edges,
        decisions=decisions.astype(np.int64),
        scores_by_event=scores,
        decision_edges=np.append(0, np.cumsum(np.bincount(decisions, minlength=width))),
        events=events.take(by_decision),
        scores_by_decision=scores.take(by_decision),
        ceilings=ceilings,
        leading_scores=scores.take(leading),
        places=np.full(size, -1),
    )
    return shortlist, shortlist.decisions.take(leading)


def _headroom(by_event: Floats, offsets: Floats, reach: Floats) -> Floats:
    """Return how far each offset can rise before it takes more than about `reach` events."""
    size = len(by_event)
    sample = by_event[:: max(1, size // _SAMPLED_EVENTS)]
    with np.errstate(over="ignore", invalid="ignore"):
        values = sample + offsets
        gaps = np.sort(values.max(axis=1) - values.T.copy(), axis=1)
    ranks = (gaps == 0).sum(axis=1) + np.ceil(reach * len(sample) / size)
    furthest = gaps[np.arange(len(gaps)), np.minimum(ranks, len(sample) - 1).astype(np.int64)]
    # Events that tie with the furthest come along, so the ceiling is at the next gap.
    return np.asarray(gaps.min(axis=1, where=gaps > furthest[:, None], initial=np.inf))
