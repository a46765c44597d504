"""Fitting a cascade's gates, and the bar at which they spend a budget."""

import math
from collections.abc import Sequence

import numpy as np

from rocfold.cascades.gates import SHARED_FEATURES, Gate, gate_features
from rocfold.core.arrays import Floats, Ints
from rocfold.ordering.cuts import cuts_between
from rocfold.transforms.ridge_path import rounded

_MOST_CLASSES_FOR_FEATURES = 100
# Without evidence, the gain is taken to be in proportion to what is at stake and to how close the
# call is. The strengths are those with which each weight is shrunk towards that.
_USUAL_WEIGHTS = (0.0, 1.0, 0.5, 0.0, 0.0)
_STRENGTHS = (1e-6, 4.0, 4.0, 1.0, 4.0)
_STRENGTH_BY_CLASS = 3.0
_MOST_STEPS = 25
_LARGEST_STEP = 2.0
_TOLERANCE = 1e-3
# The gain is never quite nothing, so that a budget is always spent where the stakes are highest.
_LEAST_GAIN = 1e-6
# The budget is spent to within this share, so that rounding cannot break it.
_ROUNDING = 1e-10


def fit_gates(
    stages: Sequence[Floats], prices: Sequence[float], costs: Floats, weights: Floats
) -> list[Gate]:
    """Return the gate after each stage but the last.

    `stages` has the events' probabilities at each stage, and `prices` what each stage adds. The
    gain is measured by the later probabilities, and not by the truth, which is far noisier. A
    worth of zero means a gain, in the unit of the `costs`, that just equals the price.
    """
    unit = float(costs.max()) or 1.0
    relative = np.array([[float(f"{cost:.5g}") for cost in row] for row in costs / unit])
    expected = [probabilities @ relative for probabilities in stages]
    by_class = len(costs) <= _MOST_CLASSES_FOR_FEATURES
    last = len(stages) - 1
    gates = []
    for stage in range(last):
        features = gate_features(stages[stage], relative, by_class)
        decided = expected[stage].argmin(axis=1)
        at_stake = expected[stage].min(axis=1)
        models = []
        # The next system may be of little use itself, and yet be the way to one that is.
        for end in sorted({stage + 1, min(stage + 2, last), last}):
            gains = _regrets(expected[end], decided) + _LEAST_GAIN * at_stake
            model = _log_linear(features, gains, weights)
            model[0] += math.log(unit) - math.log(sum(prices[stage + 1 : end + 1]))
            models.append(model)
        gates.append(Gate(relative, rounded(np.array(models))))
    return gates


def _regrets(expected: Floats, decided: Ints) -> Floats:
    return np.asarray(expected[np.arange(len(decided)), decided] - expected.min(axis=1))


def _log_linear(features: Floats, gains: Floats, weights: Floats) -> Floats:
    """Return the weights of the features whose exponential is the mean gain, as Poisson's law has.

    The gains are scaled to vary about as much as counts do, which gives the shrinkage its meaning.
    """
    further = features.shape[1] - SHARED_FEATURES
    usual: Floats = np.r_[_USUAL_WEIGHTS, np.zeros(further)]
    strengths = np.r_[_STRENGTHS, np.full(further, _STRENGTH_BY_CLASS)]
    total = float(weights @ gains)
    squares = float((weights * gains) @ (weights * gains))
    if not squares > 0:
        return usual
    weights = weights * total / squares
    usual[0] = math.log((weights @ gains) / (weights @ np.exp(features @ usual)))
    model = usual.copy()
    for _ in range(_MOST_STEPS):
        means = weights * np.exp(features @ model)
        slope = features.T @ (weights * gains - means) - strengths * (model - usual)
        curvature = (features.T * means) @ features + np.diag(strengths)
        step = np.linalg.solve(curvature, slope)
        if step @ slope < _TOLERANCE:
            break
        # An exponential overshoots, so no event's gain may rise by much in one step.
        model += step * _LARGEST_STEP / max(float((features @ step).max()), _LARGEST_STEP)
    return model


def reaches(gates: Sequence[Gate], stages: Sequence[Floats]) -> Floats:
    """Return, for each stage after the first, the highest bar at which each event reaches it."""
    worths = [gate.worths(probabilities) for gate, probabilities in zip(gates, stages)]
    return np.minimum.accumulate(np.array(worths), axis=0)


def bar_within(budget: float, reach: Floats, prices: Sequence[float], shares: Floats) -> float:
    """Return the lowest bar that keeps the mean price within the budget.

    `reach` is from `reaches`, and `shares` has each event's share of a mean.
    """
    worths = reach.ravel()
    order = np.argsort(-worths)
    spent = prices[0] + np.cumsum(np.outer(prices[1:], shares).ravel()[order])
    affordable = int(np.searchsorted(spent, budget * (1 + _ROUNDING), side="right"))
    if affordable == len(order):
        return -math.inf
    # Events of equal worth go together, so the bar lies above all that tie with this one.
    first_refused = worths[order[affordable]]
    higher = worths[worths > first_refused]
    return float(cuts_between(first_refused, higher.min())[0]) if len(higher) else math.inf
