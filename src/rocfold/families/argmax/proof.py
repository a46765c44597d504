"""Proving offsets best by branch and bound, within an effort that is a count of work."""

from typing import NamedTuple

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats
from rocfold.families.argmax.regions import interior, whole_space
from rocfold.families.argmax.space import OffsetSpace
from rocfold.goals.losses import Losses
from rocfold.runtime.threads import checkpoint

_MOST_DECISIONS = 32
# In scores visited. The kernel cannot be interrupted, so it returns after this much.
_WORK_PER_CALL = 5_000_000
_STACK_DEPTH = 2048


class Proof(NamedTuple):
    """Offsets that beat the start, if any were found, and a loss that no offsets go under."""

    offsets: Floats | None
    bound: float


def prove(
    space: OffsetSpace, losses: Losses, start: Floats, loss: float, effort: int | None
) -> Proof:
    """Return any offsets with less than `loss`, which is that of `start`, and a bound on the loss.

    If the effort suffices, the bound is the least loss itself.
    """
    width = space.width
    # No policy does better than to give each event its cheapest decision.
    unavoidable_loss = losses.total(losses.table.argmin(axis=1)[losses.rows])
    if width > _MOST_DECISIONS:
        return Proof(None, unavoidable_loss)
    work_left = _default_effort(space.size, width) if effort is None else effort

    # The kernel keeps a node's open events, whose loss is still undecided, at the front of
    # `events`, and notes in `pairs` the two decisions that contest each.
    events = np.arange(space.size)
    pairs = np.empty(space.size, dtype=np.int32)

    # The stack of nodes. Each has a region, a count of open events, the loss of the other events,
    # and a bound on its whole loss. At first it holds one node, for all offsets.
    regions = np.empty((_STACK_DEPTH, width, width))
    open_counts = np.empty(_STACK_DEPTH, dtype=np.int64)
    settled_losses = np.zeros(_STACK_DEPTH)
    bounds = np.zeros(_STACK_DEPTH)
    regions[0] = whole_space(width)
    open_counts[0] = space.size
    bounds[0] = unavoidable_loss
    depth = 1

    best_loss = loss
    best_region = whole_space(width)
    best_offsets = None
    while 0 < depth < _STACK_DEPTH and work_left > 0:
        checkpoint()
        loss_before = best_loss
        # The kernel aims its search by the best offsets so far.
        target = start if best_offsets is None else best_offsets
        depth, best_loss, work = kernels.proof.explore(
            space.by_event,
            losses.rows,
            losses.table,
            losses.weights,
            space.rounding_floor,
            space.scale,
            target,
            events,
            pairs,
            regions,
            open_counts,
            settled_losses,
            bounds,
            depth,
            best_loss,
            best_region,
            min(work_left, _WORK_PER_CALL),
        )
        work_left -= work
        if best_loss < loss_before:
            best_offsets = interior(best_region[None], space.scale)[0]
    # Anything better than the best so far lies in a node that is still on the stack.
    return Proof(best_offsets, float(bounds[:depth].min(initial=best_loss)))


def _default_effort(event_count: int, decision_count: int) -> int:
    """Return the work, in scores visited, to spend on a proof if the user names no effort.

    The problem is NP-hard in the decisions, so with many of them it aims only for a bound.
    """
    if decision_count <= 5:
        effort = 300_000_000
    elif decision_count <= 7:
        effort = 30_000_000
    else:
        effort = 3_000_000
    # One pass over all of the scores comes on top.
    return effort + event_count * decision_count
