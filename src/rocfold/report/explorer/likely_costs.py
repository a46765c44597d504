"""The costs and priors that a reader is likely to try, as prices on the rates of a confusion."""

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.goals.goal import Goal

# The shares of the edits that change: only the priors; one class's prior by far; a few costs; every
# cost from its present value; and every cost afresh.
_SHARES_OF_EDITS = (0.12, 0.13, 0.22, 0.35, 0.18)
_FARTHEST_FACTOR = 1000
_FEW_COSTS = 2.5
# Deviations of the logarithms of the factors: for a change on its own, and the range for many.
_SPREAD_OF_PRIORS = 1.5
_SPREAD_OF_FEW_COSTS = 1.8
_SPREADS_OF_ALL = (0.3, 1.6)


def first_costs(goal: Goal, axes: Axes) -> Floats:
    """Return the costs that the explorer starts from."""
    costs = goal.cost_matrix(axes)
    return axes.zero_one if costs is None else costs


def likely_prices(
    goal: Goal, axes: Axes, totals: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Return `count` matrices of prior × cost: the explorer's first, and then random edits."""
    shares = goal.shares(axes, totals)[:, None]
    costs = first_costs(goal, axes)
    first = costs * shares
    # A reader may give weight to a class, or a cost to an error, that now has none.
    shares = np.where(shares > 0, shares, (totals / totals.sum())[:, None])
    regrets = costs - costs.min(axis=1, keepdims=True)
    usual_regret = regrets[regrets > 0].mean() if regrets.any() else 1.0
    even = axes.zero_one * usual_regret * shares

    by_class = rng.normal(size=(count, len(totals), 1))
    by_cell = rng.normal(size=(count, *axes.shape))
    is_among_few = rng.random(by_cell.shape) < _FEW_COSTS / axes.wrong.sum()
    class_spreads, cell_spreads = rng.uniform(*_SPREADS_OF_ALL, size=(2, count, 1, 1))
    all_factors = np.exp(class_spreads * by_class + cell_spreads * by_cell)
    is_the_one = np.arange(len(totals))[:, None] == rng.integers(len(totals), size=(count, 1, 1))
    far_factors = _FARTHEST_FACTOR ** (rng.uniform(-1, 1, size=(count, 1, 1)) * is_the_one)
    slight_factors = np.exp(rng.random((count, 1, 1)) * by_cell)
    present = regrets * shares
    edits = [
        present * np.exp(_SPREAD_OF_PRIORS * by_class),
        present * far_factors * slight_factors,
        present * np.exp(_SPREAD_OF_FEW_COSTS * by_cell * is_among_few),
        present * all_factors,
        even * all_factors,
    ]
    kinds = rng.choice(len(edits), size=(count, 1, 1), p=_SHARES_OF_EDITS)
    prices: Floats = np.choose(kinds, edits)
    prices[0] = first
    return prices


def prices_for_constants(axes: Axes) -> Floats:
    """Return, for each decision, the prices at which it is best for every event."""
    classes, decisions = axes.shape
    return np.repeat(1 - np.eye(decisions)[:, None], classes, axis=1)
