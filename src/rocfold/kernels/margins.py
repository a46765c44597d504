"""The best stop on a path, for functionals of a confusion's right decisions and column sums."""

import numpy as np

from rocfold.kernels.jit import Floats, Ints, kernel

MCC, MEAN_F1, MEAN_LOG_RECALL, ERROR_NORM = range(4)


@kernel
def _term(kind: int, hit: float, made: float, due: float, power: float) -> float:
    if kind == MCC:
        return hit - made * due
    if due == 0:
        return 0.0
    if kind == MEAN_F1:
        return 2 * hit / (made + due)
    if kind == MEAN_LOG_RECALL:
        return float(np.log(max(hit / due, 1e-12)))
    error = max(1 - hit / due, 0.0)
    return error if power == np.inf else float(error**power)


@kernel
def best_stop(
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
) -> int:
    """Move the events in turn, updating `hits` and `made`, and return the best stop's index.

    The figure compared rises with the functional, but need not equal it.
    """
    terms, total, squares = np.empty(len(due)), 0.0, 0.0
    for k in range(len(due)):
        terms[k] = _term(kind, hits[k], made[k], due[k], power)
        total += terms[k]
        squares += made[k] ** 2
    best, highest, event, stale = 0, -np.inf, 0, True
    for stop in range(len(stops)):
        while event < stops[stop]:
            for k, change in ((leaving[event], -masses[event]), (entering[event], masses[event])):
                squares += change * (2 * made[k] + change)
                made[k] += change
                if k == right[event]:
                    hits[k] += change
                    stale = True
                if k == right[event] or kind <= MEAN_F1:
                    term = _term(kind, hits[k], made[k], due[k], power)
                    total, terms[k] = total + term - terms[k], term
            event += 1
        if kind == ERROR_NORM and stale:
            # A running sum would lose the small terms when the largest falls.
            total, stale = 0.0, False
            for term in terms:
                total = max(total, term) if power == np.inf else total + term
        figure = -total if kind == ERROR_NORM else total
        if kind == MCC:
            figure = total / np.sqrt(1 - squares) if squares < 1 - 1e-12 else 0.0
        if figure > highest:
            best, highest = stop, figure
    return best
