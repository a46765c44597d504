"""A family's error set: all of it where the family can be enumerated, otherwise a sample."""

from typing import Any

import numpy as np

from rocfold.core.arguments import read_seed, whole_number
from rocfold.core.arrays import Floats, rates_of
from rocfold.core.errors import InputError
from rocfold.manifold.frontier import non_dominated
from rocfold.manifold.manifold import Manifold
from rocfold.runtime.threads import run_each
from rocfold.search.family import AnyFamily
from rocfold.search.results import Points

# Points × classes × decisions.
MAX_CELLS = 20_000_000
_ENUMERATED_POINTS = 100_000
_DIRECTION_WORK = 20_000_000
_FEWEST_DIRECTIONS = 16
_SAMPLING_ROUNDS = 4


def build_manifold(family: AnyFamily, size: int, exact: bool | None, rng: Any) -> Manifold:
    size, axes = whole_number("`size=`", size, 2), family.events.axes
    if (family.events.totals == 0).any():
        empty = axes.labels[int(family.events.totals.argmin())]
        raise InputError(f"Class {empty!r} has no events, so its errors are unknown. Leave it out.")
    most = MAX_CELLS // axes.wrong.size
    if exact is not False and (found := affordable_manifold(family)) is not None:
        if exact and not found.exact:
            raise InputError(
                "These curves have too many points to fuse exactly. Leave out `exact=`."
            )
        return found
    if exact:
        if (count := family.size()) is not None and count <= most:
            return Manifold(family, family.enumerate(), exact=True)
        many = "cannot be enumerated here" if count is None else f"has up to {count:.3g} policies"
        raise InputError(
            f"The {family.kind} family {many}; the limit for an exact manifold of "
            f"{len(axes.labels)} classes is {most:,} points. Leave out `exact=` for a sample."
        )
    if size > most:
        raise InputError(
            f"A manifold of {size:,} points with {len(axes.labels)} classes is too large: the "
            f"limit is {MAX_CELLS:,} rates, or {most:,} points. Ask for a smaller `size=`."
        )
    points = _sample(family, size, np.random.default_rng(read_seed(rng)))
    return Manifold(family, points, exact=False, most=size)


def affordable_manifold(family: AnyFamily) -> Manifold | None:
    """The manifold, if it can be had quickly without sampling."""
    axes, count = family.events.axes, family.size()
    most = MAX_CELLS // axes.wrong.size
    few = count is not None and count <= min(most, _ENUMERATED_POINTS)
    if not few and (frontier := family.frontier()) is not None:
        return Manifold(family, frontier, exact=frontier.exact)
    is_linear = axes.shape == (2, 2) or family.is_listed
    if few or (is_linear and count is not None and count <= most):
        return Manifold(family, family.enumerate(), exact=True)
    return None


def cost_directions(wrong: Any, count: int, rng: np.random.Generator) -> Floats:
    """Cost matrices on the rates that sum to 1: even costs first, then ever more uneven ones."""
    classes, width = wrong.shape
    spread = np.linspace(0, 2.5, count)[:, None, None]
    logs = rng.normal(size=(count, classes, 1)) + rng.normal(size=(count, classes, width))
    costs = np.exp(spread * logs) * wrong
    return np.asarray(costs / costs.sum(axis=(1, 2), keepdims=True))


def cheapest_policies(
    family: AnyFamily, most: int, rng: np.random.Generator, start: Any = None
) -> list[Any]:
    """The best policies for many costs, which lie on the hull."""
    wrong = family.events.axes.wrong
    affordable = _DIRECTION_WORK // (len(family.events) * wrong.shape[1])
    directions = cost_directions(wrong, min(max(affordable, _FEWEST_DIRECTIONS), most), rng)
    first = family.cheapest(directions[0], start, effort=0).policy
    others = run_each(
        lambda costs: family.cheapest(costs, first).policy, list(directions[1:]), "Sampling costs"
    )
    return [first, *others]


def _sample(family: AnyFamily, size: int, rng: np.random.Generator) -> Points[Any]:
    """The best policies for many costs, and random policies between them."""
    wrong, best = family.events.axes.wrong, cheapest_policies(family, -(-size // 8), rng)
    points = family.applied(best)
    for _ in range(_SAMPLING_ROUNDS):
        found = len(non_dominated(rates_of(points.counts)[:, wrong]))
        if found >= size:
            break
        wanted = min(size, (size - found) * len(points.counts) // found + size // 20)
        points = points.joined(family.sample(best, wanted, rng))
    return points
