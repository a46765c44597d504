"""A family's error set: all of it where the family can be enumerated, otherwise a sample."""

import math
from typing import Any

import numpy as np

from rocfold.core.aliases import SeedLike
from rocfold.core.arguments import read_seed, whole_number
from rocfold.core.arrays import Floats, Mask, rates_of
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.manifold.bare_manifold import POINTS_PER_SEARCH, BareManifold
from rocfold.manifold.frontier import non_dominated
from rocfold.manifold.manifold import Manifold
from rocfold.policies.base import BarePolicy
from rocfold.runtime.threads import run_each
from rocfold.search.family import AnyFamily
from rocfold.search.results import Points

# Points × classes × decisions.
MAX_CELLS = 20_000_000
# A family with no more policies than this is simply enumerated.
_ENUMERATED_POINTS = 100_000
# Cost directions × events × decisions.
_DIRECTION_WORK = 20_000_000
_FEWEST_DIRECTIONS = 16
# The scale of the random logarithms of the most uneven costs.
_WIDEST_SPREAD = 2.5
_SAMPLING_ROUNDS = 4
# Each round asks for one spare policy for every so many points of the manifold.
_POINTS_PER_SPARE = 20


def build_manifold(family: AnyFamily, size: int, exact: bool | None, rng: SeedLike) -> Manifold:
    """Return the family's manifold: exact if that is affordable, or else `size` sampled points.

    `exact=True` insists on every policy, and `exact=False` on a sample.
    """
    size = whole_number("`size=`", size, least=2)
    require_every_class(family.events)
    if exact:
        return Manifold(_exact_manifold(family))
    manifold = None if exact is False else affordable_manifold(family)
    if manifold is None:
        manifold = _sampled_manifold(family, size, rng)
    return Manifold(manifold)


def require_every_class(events: Events) -> None:
    """Raise an error if a class has no events, since a manifold needs the rates of each."""
    if (events.totals == 0).any():
        empty = events.axes.labels[int(events.totals.argmin())]
        raise InputError(f"Class {empty!r} has no events, so its errors are unknown. Leave it out.")


def affordable_manifold(family: AnyFamily) -> BareManifold | None:
    """Return the manifold, if it can be had quickly without sampling."""
    count = family.size()
    most = most_points(family)
    if count is not None and count <= min(most, _ENUMERATED_POINTS):
        return BareManifold(family, family.enumerate(), exact=True)
    frontier = family.frontier()
    if frontier is not None:
        return BareManifold(family, frontier, exact=frontier.exact)
    is_quick_to_sift = family.events.axes.shape == (2, 2) or family.is_listed
    if is_quick_to_sift and count is not None and count <= most:
        return BareManifold(family, family.enumerate(), exact=True)
    return None


def most_points(family: AnyFamily) -> int:
    """Return the most points that a manifold of this family may have."""
    return MAX_CELLS // family.events.axes.wrong.size


def _exact_manifold(family: AnyFamily) -> BareManifold:
    """Return the manifold of every policy, even if that is slow, or raise an `InputError`."""
    manifold = affordable_manifold(family)
    if manifold is not None:
        if not manifold.exact:
            raise InputError(
                "These curves have too many points to fuse exactly. Leave out `exact=`."
            )
        return manifold
    count = family.size()
    most = most_points(family)
    if count is not None and count <= most:
        return BareManifold(family, family.enumerate(), exact=True)
    problem = "cannot be enumerated here" if count is None else f"has up to {count:.3g} policies"
    raise InputError(
        f"The {family.kind} family {problem}; the limit for an exact manifold of "
        f"{len(family.labels)} classes is {most:,} points. Leave out `exact=` for a sample."
    )


def _sampled_manifold(family: AnyFamily, size: int, rng: SeedLike) -> BareManifold:
    most = most_points(family)
    if size > most:
        raise InputError(
            f"A manifold of {size:,} points with {len(family.labels)} classes is too large: the "
            f"limit is {MAX_CELLS:,} rates, or {most:,} points. Ask for a smaller `size=`."
        )
    points = _sample(family, size, np.random.default_rng(read_seed(rng)))
    return BareManifold(family, points, exact=False, most=size)


def cost_directions(wrong: Mask, count: int, rng: np.random.Generator) -> Floats:
    """Return `count` cost matrices on the rates, each of which sums to 1 over the `wrong` cells.

    The first has even costs, and the others are ever more uneven.
    """
    classes, decisions = wrong.shape
    spread = np.linspace(0, _WIDEST_SPREAD, count)[:, None, None]
    # Each logarithm has a part for its class, as a prior would give, and a part of its own.
    logs = rng.normal(size=(count, classes, 1)) + rng.normal(size=(count, classes, decisions))
    costs = np.exp(spread * logs) * wrong
    return np.asarray(costs / costs.sum(axis=(1, 2), keepdims=True))


def cheapest_policies(
    family: AnyFamily, most: int, rng: np.random.Generator, start: BarePolicy | None = None
) -> list[BarePolicy]:
    """Return the best policies for at most so many random costs. They lie on the hull."""
    wrong = family.events.axes.wrong
    affordable = _DIRECTION_WORK // (len(family.events) * wrong.shape[1])
    count = min(max(affordable, _FEWEST_DIRECTIONS), most)
    directions = cost_directions(wrong, count, rng)
    first = family.cheapest(directions[0], start, effort=0).policy
    others = run_each(
        lambda costs: family.cheapest(costs, first).policy, list(directions[1:]), "Sampling costs"
    )
    return [first, *others]


def _sample(family: AnyFamily, size: int, rng: np.random.Generator) -> Points[Any]:
    """Return the best policies for many costs, followed by random policies between them.

    More are drawn, for a few rounds, until `size` of them are non-dominated.
    """
    wrong = family.events.axes.wrong
    best = cheapest_policies(family, math.ceil(size / POINTS_PER_SEARCH), rng)
    points = family.applied(best)
    for earlier_rounds in range(_SAMPLING_ROUNDS):
        useful = len(non_dominated(rates_of(points.counts)[:, wrong]))
        if useful >= size:
            break
        # Expect the same share of new policies to be non-dominated as of those so far.
        needed = (size - useful) * len(points.counts) // useful
        wanted = min(size, needed + size // _POINTS_PER_SPARE)
        # A fusion's sample takes a search for each policy, which is worth it only once.
        draw = family.nearby if earlier_rounds else family.sample
        points = points.joined(draw(best, wanted, rng))
    return points
