"""Choosing which systems a cascade asks, and in what order."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from rocfold.goals.prices import Prices

# The systems that each stage asks.
Order = tuple[tuple[str, ...], ...]

MOST_STAGES = 6
_MOST_TRIALS = 80
# A change of order must save this share of the cost, since an estimate of that is noisy.
_LEAST_SAVING = 0.02


def best_order(names: Sequence[str], prices: Prices, cost_of: Callable[[Order], float]) -> Order:
    """Return an order that no small change improves, starting from that of the prices.

    The free systems are all asked at once, and first. At least one system must have a price.
    """
    free = tuple(name for name in names if not prices.by_system[name])
    priced = sorted((name for name in names if name not in free), key=prices.by_system.__getitem__)
    opening = (free,) if free else ()
    room = MOST_STAGES - len(opening)

    def as_order(sequence: Sequence[str]) -> Order:
        return *opening, *((name,) for name in sequence)

    def is_possible(order: Order) -> bool:
        return 2 <= len(order) <= MOST_STAGES and prices.of(order[0]) <= prices.most

    # With too many, the start spreads from the cheapest to the dearest.
    steps = min(room, len(priced))
    best = [priced[step * (len(priced) - 1) // max(steps - 1, 1)] for step in range(steps)]
    costs: dict[Order, float] = {}

    def is_better(order: Order, than: Order) -> bool:
        for each in (than, order):
            if each not in costs and len(costs) < _MOST_TRIALS:
                costs[each] = cost_of(each)
        return order in costs and costs[order] < (1 - _LEAST_SAVING) * costs[than]

    while True:
        current = as_order(best)
        nearby = (each for each in _neighbours(best, priced) if is_possible(as_order(each)))
        better = [each for each in nearby if is_better(as_order(each), current)]
        if not better:
            return current
        best = min(better, key=lambda each: costs[as_order(each)])


def _neighbours(sequence: list[str], priced: Sequence[str]) -> Iterator[list[str]]:
    """Yield the sequence with one system left out, moved, added or replaced."""
    places = range(len(sequence))
    for place in places:
        yield sequence[:place] + sequence[place + 1 :]
    for old, new in itertools.permutations(places, 2):
        moved = list(sequence)
        moved.insert(new, moved.pop(old))
        yield moved
    for name in (name for name in priced if name not in sequence):
        rank = priced.index(name)
        place = sum(priced.index(other) < rank for other in sequence)
        yield [*sequence[:place], name, *sequence[place:]]
        yield [*sequence[:place], name, *sequence[place + 1 :]]
