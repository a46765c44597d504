"""Judging each stop on a path, for functionals of a confusion's right decisions and column sums.

Along a path, events change their decisions one by one. These functionals are built from one term
per decision, which depends on three shares of the total mass:

- `hits`, the events that were rightly given the decision;
- `made`, all the events that were given it;
- `due`, the events for which it is right.

A moving event alters two terms at most, so the confusion itself is never needed.
"""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, inner_kernel, kernel

# The kinds of functional. Those up to MEAN_F1 have terms that depend on `made`.
MCC = 0
MEAN_F1 = 1
MEAN_LOG_RECALL = 2
ERROR_NORM = 3

# A whole power up to this one is taken by repeated squaring.
_MOST_WHOLE_POWER = 1024
# A lower recall counts as this one, so that its logarithm is finite.
_LEAST_RECALL = 1e-12
# With the squares of `made` summing to this, all events have one decision, and the MCC is zero.
_ALL_IN_ONE_DECISION = 1 - 1e-12


@inner_kernel
def _term(kind: int, hits: float, made: float, due: float, power: float) -> float:
    """Return one decision's term of the functional."""
    if kind == MCC:
        return hits - made * due
    if due == 0:
        return 0.0
    if kind == MEAN_F1:
        return 2 * hits / (made + due)
    if kind == MEAN_LOG_RECALL:
        return float(np.log(max(hits / due, _LEAST_RECALL)))
    error = max(1 - hits / due, 0.0)
    if power == np.inf:
        return error
    if power <= _MOST_WHOLE_POWER and power == int(power):
        # A whole power takes a few squarings, which is several times as quick.
        return float(error ** int(power))
    return float(error**power)


@kernel
def figures_along(
    kind: int,
    power: float,
    hits: Floats,
    made: Floats,
    due: Floats,
    right: Ints,
    leaving: Ints,
    entering: Ints,
    masses: Floats,
    stops: Ints,
    figures: Floats,
) -> None:
    """Move the events in turn, updating `hits` and `made`, and fill in a figure for each stop.

    Each event takes its mass from the decision `leaving` to the decision `entering`; `right` is
    the one that it should have. `stops` are the numbers of moved events at which to compare, and
    `power` is the exponent of ERROR_NORM. The figure rises as the functional gets better, but need
    not equal it.
    """
    terms = np.empty(len(due))
    total = 0.0
    squares_of_made = 0.0
    for decision in range(len(due)):
        terms[decision] = _term(kind, hits[decision], made[decision], due[decision], power)
        total += terms[decision]
        squares_of_made += made[decision] ** 2
    event = 0
    hits_changed = True
    for stop in range(len(stops)):
        while event < stops[stop]:
            departure = (leaving[event], -masses[event])
            arrival = (entering[event], masses[event])
            for decision, change in (departure, arrival):
                squares_of_made += change * (2 * made[decision] + change)
                made[decision] += change
                if decision == right[event]:
                    hits[decision] += change
                    hits_changed = True
                if decision == right[event] or kind <= MEAN_F1:
                    term = _term(kind, hits[decision], made[decision], due[decision], power)
                    total = total + term - terms[decision]
                    terms[decision] = term
            event += 1
        if kind == ERROR_NORM and hits_changed:
            # A running sum would lose the small terms when the largest falls.
            total = 0.0
            hits_changed = False
            for term in terms:
                total = max(total, term) if power == np.inf else total + term
        figure = -total if kind == ERROR_NORM else total
        if kind == MCC:
            # The other factor of the MCC's denominator is the same at every stop.
            is_defined = squares_of_made < _ALL_IN_ONE_DECISION
            figure = total / np.sqrt(1 - squares_of_made) if is_defined else 0.0
        figures[stop] = figure
