"""Comparing merits and losses while allowing for rounding."""

import numpy as np

from rocfold.core.arrays import Floats, Ints

# Two merits this close, relative to their size, are equally good.
TIE = 1e-12


def improves(merit: float, on: float) -> bool:
    return merit < on and (not np.isfinite(on) or on - merit > TIE * abs(on))


def near_best(merits: Floats) -> Ints:
    """The indices of the least merits, allowing for rounding."""
    best = float(merits.min())
    return np.flatnonzero(merits <= best + (TIE * abs(best) if np.isfinite(best) else 0))


def first_cheapest(costs: Floats) -> Ints:
    """For each row of costs ≥ 0, the first column that is least, allowing for rounding."""
    return np.asarray((costs <= costs.min(axis=1, keepdims=True) * (1 + TIE)).argmax(axis=1))


def ranked(values: dict[str, float], direction: str) -> dict[str, float]:
    """The values from best to worst. Equals keep their order, and the undefined come last."""
    sign = 1 if direction == "min" else -1
    merits = {name: np.inf if np.isnan(value) else sign * value for name, value in values.items()}
    order = []
    while merits:
        order.append(list(merits)[near_best(np.array(list(merits.values())))[0]])
        del merits[order[-1]]
    return {name: values[name] for name in order}
