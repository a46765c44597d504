"""A Bayesian bootstrap of the values of policies that have decided the same events.

Events that share a truth and decisions form a pool, whose total weight is drawn at once from the
gamma law with its mean and its variance. So the cost does not grow with the events.
"""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.functionals.base import Measure
from rocfold.inference.sizes import heavy_weight
from rocfold.ordering.row_groups import group_rows
from rocfold.runtime.threads import checkpoint

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_DRAWS = 4000
_FEWEST_DRAWS = 200
# Between those two, the draws are as many as fill this many cells, which bounds the time.
_CELLS_IN_ALL = 40_000_000
# They are made in batches of this many cells, which bounds the memory.
_CELLS_AT_ONCE = 2_000_000
_FEW_GROUPS = 256
_STOCK_SIZE = 1 << 16
_UNSEEN_EVENTS = 2
# The ends of a 95% interval.
_QUANTILES = (0.025, 0.975)


@dataclass(frozen=True, eq=False)
class _Pools:
    """The sets of events that share a truth and every policy's decision.

    A draw multiplies each unit's weight by a gamma variable with the mean 1. A unit is a pool, or
    a whole group if the events are in groups.
    """

    # For each pool: the row of one of its events, its true class and its weight.
    examples: Ints
    truth: Ints
    weights: Floats
    # Each pool's (down) weight in each group (across), if there are groups.
    in_groups: "csr_array | None"
    # For each unit: the shape of its gamma law.
    gamma_shapes: Floats
    # For each class: the weight of one of its independent events, averaged by weight, or that of
    # a heavy event if it is more.
    typical_weights: Floats

    @property
    def size(self) -> int:
        """How many weights a draw adds up."""
        return len(self.weights) if self.in_groups is None else int(self.in_groups.nnz)

    def draw_weights(self, draws: int, rng: np.random.Generator) -> Floats:
        """Return a row of the pools' weights for each draw."""
        shapes = self.gamma_shapes
        if self.in_groups is None:
            return rng.gamma(shapes, 1 / shapes, (draws, len(shapes))) * self.weights
        start = json.dumps(rng.bit_generator.state)
        factors, end = _factors_of_groups(float(shapes[0]), len(shapes), draws, start)
        rng.bit_generator.state = end
        return np.asarray((self.in_groups @ factors).T)

    def confusions(self, weights: Floats, decided: Ints, shape: tuple[int, int]) -> Floats:
        """Return one policy's confusion, of this shape, for each row of the pools' weights."""
        classes, decisions = shape
        draws = len(weights)
        first_cells = np.arange(draws)[:, None] * (classes * decisions)
        cells = first_cells + self.truth * decisions + decided[self.examples]
        counts = np.bincount(cells.ravel(), weights.ravel(), draws * classes * decisions)
        return counts.astype(np.float64).reshape(draws, classes, decisions)


@functools.lru_cache(maxsize=2)
def _factors_of_groups(
    shape: float, groups: int, draws: int, start: str
) -> tuple[Floats, Mapping[str, Any]]:
    """Return each group's (down) factor in each draw (across), and the generator's next state.

    `start` is its state, as JSON. Each figure of an analysis starts from the same one, and drawing
    is most of an interval's cost, so the latest factors are kept.
    """
    rng = np.random.default_rng()
    rng.bit_generator.state = json.loads(start)
    if groups <= _FEW_GROUPS:
        factors = np.ascontiguousarray(rng.gamma(shape, 1 / shape, (draws, groups)).T)
    else:
        # Groups all have one law, and picking from a stock of its values is ten times as quick.
        stock = rng.gamma(shape, size=_STOCK_SIZE)
        picks = rng.integers(_STOCK_SIZE, size=(groups, draws), dtype=np.uint16)
        factors = (stock / stock.mean()).take(picks)
    return factors, rng.bit_generator.state


def plausible_values(
    events: Events,
    decided: Sequence[Ints],
    measures: Sequence[Measure],
    seed: int,
    widening: float,
    *,
    stretch: float = 1.0,
    most_draws: int = _MOST_DRAWS,
) -> Floats:
    """Return draws of each policy's values, indexed by policy, measure and draw.

    `decided` has each policy's decisions. A draw has the same weights for all the policies, so
    their differences are paired. The weights vary `widening` times as much as those of
    independent events would. A `stretch` widens them further, and the errors that were never seen
    with them, as if there were that many fewer events.
    """
    rng = np.random.default_rng([seed, 1])
    pools = _pooled(events, decided, widening * stretch)
    classes, decisions = events.axes.shape
    cells_per_draw = max(classes * decisions, pools.size)
    draws = min(most_draws, max(_FEWEST_DRAWS, _CELLS_IN_ALL // cells_per_draw))
    draws_at_once = max(1, _CELLS_AT_ONCE // cells_per_draw)
    values = np.empty((len(decided), len(measures), draws))
    for first in range(0, draws, draws_at_once):
        checkpoint()
        end = min(first + draws_at_once, draws)
        weights = pools.draw_weights(end - first, rng)
        for policy, policy_decided in enumerate(decided):
            counts = pools.confusions(weights, policy_decided, events.axes.shape)
            _add_unseen_events(counts, events, pools.typical_weights * stretch**2, rng)
            values[policy, :, first:end] = [measure.values(counts) for measure in measures]
    return values


def central_interval(draws: Floats, value: float) -> tuple[float, float]:
    """Return the central 95% of the finite draws, stretched if need be to hold the value."""
    draws = draws[np.isfinite(draws)]
    if not len(draws) or not np.isfinite(value):
        return np.nan, np.nan
    low, high = np.quantile(draws, _QUANTILES).tolist()
    # Adding zero turns −0.0 into 0.0.
    return min(low, value) + 0.0, max(high, value) + 0.0


def _pooled(events: Events, decided: Sequence[Ints], widening: float) -> _Pools:
    """Return the events in pools, with the laws of their weights."""
    pool_of, examples = group_rows(np.array([events.codes, *decided]).T)
    weights = np.bincount(pool_of, events.weights).astype(np.float64)
    truth = events.codes[examples].astype(np.int64)
    in_groups = None
    if events.groups is None:
        squares = weights
        if events.weights is not None:
            squares = np.asarray(
                np.bincount(pool_of, events.weights * events.single_weights), float
            )
        # The shape is the number of independent events that the pool is worth.
        gamma_shapes = weights**2 / squares / widening**2
    else:
        # All the events of a subject or scene rise and fall together.
        from scipy.sparse import csr_array

        in_groups = csr_array((events.weights_or_ones, (pool_of, events.group_codes)))
        gamma_shapes = np.full(in_groups.shape[1], 1 / widening**2)
        # So a group's events of one class count as a single heavy event.
        alike = group_rows(np.column_stack([events.group_codes, events.codes]))[0]
        heavy_weights = np.bincount(alike, events.weights).astype(np.float64)[alike]
        if events.worth is not None:
            heavy_weights = heavy_weights / events.worth.groups
        squares = np.asarray(np.bincount(pool_of, events.weights_or_ones * heavy_weights), float)
    class_squares = np.bincount(truth, squares, events.axes.shape[0])
    typical_weights = class_squares / np.where(events.totals > 0, events.totals, 1)
    if events.weights is not None:
        heavy = [heavy_weight(events, events.is_of(code)) for code in range(len(events.totals))]
        typical_weights = np.maximum(typical_weights, heavy)
    return _Pools(
        examples=examples,
        truth=truth,
        weights=weights,
        in_groups=in_groups,
        gamma_shapes=gamma_shapes,
        typical_weights=typical_weights,
    )


def _add_unseen_events(
    counts: Floats, events: Events, typical_weights: Floats, rng: np.random.Generator
) -> None:
    """Add to each drawn confusion, in place, a few events that are as likely wrong as right.

    Without them, an error that was never seen would be taken for one that cannot happen.
    """
    draws = len(counts)
    decisions = counts.shape[-1]
    present = np.flatnonzero(events.totals)
    chances = _chances_of_unseen(events.totals[present] / typical_weights[present])
    for _ in range(_UNSEEN_EVENTS):
        truth = rng.choice(present, draws, p=chances)
        steps_from_right = rng.integers(1, decisions, draws)
        is_wrong = rng.integers(0, 2, draws)
        decision = (events.axes.right[truth] + steps_from_right * is_wrong) % decisions
        counts[np.arange(draws), truth, decision] += rng.exponential(typical_weights[truth])


def _chances_of_unseen(sizes: Floats) -> Floats | None:
    """Return each class's chance of having an unseen event, or None if they are all the same.

    Among many classes, one that is far the smallest keeps about the chance that it has among two.
    """
    by_rarity = 1 / sizes / (1 / sizes).sum()
    even = 1 / len(sizes)
    if by_rarity.max() / 2 <= even:
        return None
    chances = np.maximum(by_rarity / 2, even)
    return np.asarray(chances / chances.sum())
