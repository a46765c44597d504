"""Proving offsets best, within an effort that is a count of work."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats
from rocfold.families.argmax.regions import interior, whole_space
from rocfold.families.argmax.space import OffsetSpace
from rocfold.goals.losses import Losses
from rocfold.runtime.threads import checkpoint

MOST_DECISIONS = 32
_WORK_PER_CALL = 5_000_000
_STACK_DEPTH = 2048


def default_effort(events: int, decisions: int) -> int:
    """In scores visited. The problem is NP-hard in the decisions, so many get only a bound."""
    effort = 300_000_000 if decisions <= 5 else 30_000_000 if decisions <= 7 else 3_000_000
    return effort + events * decisions


def prove(
    space: OffsetSpace, losses: Losses, start: Floats, loss: float, effort: int | None
) -> tuple[Floats | None, float]:
    """Offsets with less than `loss`, if any were found, and a loss that none goes under."""
    width, floor = space.width, losses.total(losses.table.argmin(axis=1)[losses.rows])
    if width > MOST_DECISIONS:
        return None, floor
    left = default_effort(space.size, width) if effort is None else effort
    events, pairs = np.arange(space.size), np.empty(space.size, dtype=np.int32)
    regions, counts = np.empty((_STACK_DEPTH, width, width)), np.empty(_STACK_DEPTH, dtype=np.int64)
    settled, bounds = np.zeros((2, _STACK_DEPTH))
    regions[0], counts[0], bounds[0] = whole_space(width), space.size, floor
    depth, best, best_region, offsets = 1, loss, whole_space(width), None
    while 0 < depth < _STACK_DEPTH and left > 0:
        checkpoint()
        before = best
        depth, best, work = kernels.proof.explore(
            space.by_event, losses.rows, losses.table, losses.weights, space.floor, space.scale,
            start, events, pairs, regions, counts, settled, bounds,
            depth, best, best_region, min(left, _WORK_PER_CALL),
        )  # fmt: skip
        left -= work
        if best < before:
            start = offsets = interior(best_region[None], space.scale)[0]
    return offsets, float(bounds[:depth].min(initial=best))
