"""The exact choice of one item from each class, of greatest total gain within a total size."""

from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.runtime.threads import checkpoint

# Sums of gains are trusted to this share of their size.
_ROUNDING = 1e-11
# The allowance starts at this share of the distance between the bounds, and grows by the factor.
_FIRST_ALLOWANCE = 1 / 16
_GROWTH = 4


@dataclass(frozen=True, eq=False)
class Items:
    """Items in order of their class and then of their size. Each class's first has the size 0."""

    classes: Ints
    sizes: Ints
    gains: Floats

    @property
    def starts(self) -> Ints:
        """The first item of each class."""
        return np.flatnonzero(np.diff(self.classes, prepend=-1))

    def shortfalls(self, price: float) -> Floats:
        """Return how far each item is below its class's best, if each unit of size has a price."""
        worths = self.gains - price * self.sizes
        return np.asarray(np.maximum.reduceat(worths, self.starts)[self.classes] - worths)

    def best_at(self, price: float) -> Ints:
        """Return the smallest of each class's best items at this price."""
        best = np.flatnonzero(self.shortfalls(price) <= 0)
        return best[np.diff(self.classes[best], prepend=-1) > 0]


def best_packing(items: Items, capacity: int) -> Ints:
    """Return the best item of each class. Of equally good packings, it takes a smallest.

    At any price for size, a packing's gain is below the Lagrangian bound by at least the sum of its
    items' shortfalls. So only items with small shortfalls can be in the best one, and the dynamic
    programme runs over those alone.
    """
    unlimited = items.best_at(0.0)
    if items.sizes[unlimited].sum() <= capacity:
        return unlimited
    price, best = _clearing_price(items, capacity, unlimited)
    shortfalls = items.shortfalls(price)
    rounding = _ROUNDING * (np.abs(items.gains[unlimited]).sum() + price * capacity)
    spare = capacity - items.sizes[best].sum()
    bound = items.gains[best].sum() + price * spare + shortfalls[best].sum()
    allowance = (bound - items.gains[best].sum()) * _FIRST_ALLOWANCE
    while True:
        is_hopeful = shortfalls <= allowance + rounding
        is_hopeful[best] = True
        best = _programme(items, np.flatnonzero(is_hopeful), capacity, rounding)
        gap = bound - items.gains[best].sum()
        if gap <= allowance + rounding:
            return best
        allowance = min(gap, allowance * _GROWTH + rounding)


def _clearing_price(items: Items, capacity: int, too_large: Ints) -> tuple[float, Ints]:
    """Return the price of the tightest bound, and a packing that fits and is best at that price."""
    fitting = items.starts
    while True:
        smaller, larger = (items.sizes[each].sum() for each in (fitting, too_large))
        price = (items.gains[too_large].sum() - items.gains[fitting].sum()) / (larger - smaller)
        between = items.best_at(price)
        size = items.sizes[between].sum()
        if size <= capacity and size > smaller:
            fitting = between
        elif capacity < size < larger:
            too_large = between
        else:
            return float(price), between if size <= capacity else fitting


def _programme(items: Items, hopeful: Ints, capacity: int, rounding: float) -> Ints:
    """Return the best packing of the hopeful items. Sizes count from each class's smallest."""
    by_class = np.split(hopeful, np.flatnonzero(np.diff(items.classes[hopeful])) + 1)
    packing = np.array([choices[0] for choices in by_class])
    room = capacity - items.sizes[packing].sum()
    gains = np.zeros(1)
    steps = []
    for place, choices in enumerate(by_class):
        if len(choices) > 1:
            checkpoint()
            sizes = items.sizes[choices] - items.sizes[choices[0]]
            after = np.full(min(len(gains) + sizes[-1], room + 1), -np.inf)
            chosen = np.zeros(len(after), np.int32)
            kernels.knapsack.add_choices(gains, sizes, items.gains[choices], after, chosen)
            steps.append((place, sizes, chosen))
            gains = after
    used = int(np.argmax(gains >= gains.max() - rounding))
    for place, sizes, chosen in reversed(steps):
        packing[place] = by_class[place][chosen[used]]
        used -= sizes[chosen[used]]
    return packing
