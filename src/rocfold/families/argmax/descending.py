"""The local search over offsets for a sum of losses, by exact line steps."""

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.families.argmax.space import OffsetSpace
from rocfold.families.argmax.walk import Walk
from rocfold.goals.losses import Losses
from rocfold.goals.ties import TIE, improves

# A descent with more than one list of moves may do this many times the work of any other.
_THOROUGH_FACTOR = 8

_RESTART_WORK = 20_000_000
_MOST_RESTARTS = 12
# What a restart is taken to cost.
_SWEEPS_PER_RESTART = 10
# With so few decisions, the proof that follows is quicker than many restarts.
_QUICKLY_PROVEN_UP_TO = 5
_RESTART_WORK_BEFORE_PROOF = 1_000_000
# The kick before a restart is a typical lead times a power of 2 in this range.
_KICK_EXPONENTS = (-4, 2)


def search(space: OffsetSpace, losses: Losses) -> tuple[Floats, float]:
    """Return the best offsets found, and their loss.

    It descends from no offsets, and then again from seeded kicks to the best so far.
    """
    move_lists = [space.single_moves, space.group_moves]
    best_offsets, best_loss = descend(space, losses, np.zeros(space.width), move_lists)
    rng = np.random.default_rng(0)
    work = _RESTART_WORK if space.width > _QUICKLY_PROVEN_UP_TO else _RESTART_WORK_BEFORE_PROOF
    restarts = min(_MOST_RESTARTS, work // (_SWEEPS_PER_RESTART * space.by_event.size))
    for _ in range(restarts):
        if best_loss == 0:
            break
        kick = rng.normal(size=space.width) * space.scale * 2 ** rng.uniform(*_KICK_EXPONENTS)
        offsets, loss = descend(space, losses, best_offsets + kick, move_lists)
        if improves(loss, best_loss):
            best_offsets = offsets
            best_loss = loss
    return best_offsets, best_loss


def descend(
    space: OffsetSpace, losses: Losses, start: Floats, move_lists: list[list[Ints]]
) -> tuple[Floats, float]:
    """Return the offsets reached by stepping from `start` until no move gains, and their loss.

    Each list of moves is tried only when those before it fail.
    """
    walk = Walk(space, start, _stakes(losses) if space.has_many_decisions else np.ones(space.width))
    least_gain = TIE * losses.total(walk.leaders)
    thoroughness = 1 if len(move_lists) == 1 else _THOROUGH_FACTOR
    for _ in walk.stages():
        for _round in range(1 + len(move_lists) + walk.sweeps_afforded(thoroughness)):
            if not any(sweep(walk, losses, moves, least_gain) for moves in move_lists):
                break
    return walk.offsets, losses.total(walk.leaders)


def sweep(walk: Walk, losses: Losses, moves: list[Ints], least_gain: float) -> float:
    """Take the best step along each move, if it gains over `least_gain`. Return the whole gain."""
    return sum(
        kernels.descent.descend(*batch, losses.rows, losses.table, losses.weights, least_gain)
        for batch in walk.batches(moves)
    )


def _stakes(losses: Losses) -> Floats:
    """Return what each decision would save, were it given every event in place of the worst."""
    row_weights = np.bincount(losses.rows, losses.weights, len(losses.table))
    savings = losses.table.max(axis=1, keepdims=True) - losses.table
    return np.asarray(np.einsum("r,rd->d", row_weights, savings))
