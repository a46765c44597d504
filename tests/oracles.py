"""Slow, obvious answers that share no code with rocfold."""

import itertools
import math

import numpy as np

BOOLEAN = {
    "never": lambda a, b: a & ~a,
    "always": lambda a, b: a | ~a,
    "first": lambda a, b: a,
    "second": lambda a, b: b,
    "not-first": lambda a, b: ~a,
    "not-second": lambda a, b: ~b,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xor": lambda a, b: a != b,
    "xnor": lambda a, b: a == b,
    "first-and-not-second": lambda a, b: a & ~b,
    "second-and-not-first": lambda a, b: b & ~a,
    "first-or-not-second": lambda a, b: a | ~b,
    "second-or-not-first": lambda a, b: b | ~a,
}


def counts(truth, decided, shape, weights=None):
    table = np.zeros(shape)
    for event, (row, column) in enumerate(zip(truth, decided)):
        table[row, int(column)] += 1 if weights is None else weights[event]
    return table


def bayes_cost(table, costs, priors=None):
    totals = table.sum(axis=1)
    priors = totals / totals.sum() if priors is None else priors
    return sum(
        priors[t] * table[t, d] / totals[t] * costs[t][d] for t, d in np.ndindex(table.shape)
    )


def alarms(scores):
    """Every set of events that some threshold passes."""
    scores = np.asarray(scores)
    return [np.zeros(len(scores), bool), *(scores >= level for level in sorted(set(scores))[::-1])]


def auc(truth, scores, weights=None):
    weights = np.ones(len(truth)) if weights is None else weights
    wins = total = 0
    for i, j in itertools.product(range(len(truth)), repeat=2):
        if truth[i] == 0 and truth[j] == 1:
            wins += (
                weights[i] * weights[j] * ((scores[j] > scores[i]) + (scores[j] == scores[i]) / 2)
            )
            total += weights[i] * weights[j]
    return wins / total


def _over(above, below):
    return above / below if below else math.nan


def _mcc(tn, fp, fn, tp):
    spread = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return (tp * tn - fp * fn) / spread if spread else 0.0


def _rates(tn, fp, fn, tp):
    return tn / (tn + fp), fp / (tn + fp), fn / (fn + tp), tp / (fn + tp)


# Each takes tn, fp, fn, tp.
TWO_CLASS = {
    "bayes-cost": ("min", lambda tn, fp, fn, tp: (fp + fn) / (tn + fp + fn + tp)),
    "risk": ("min", lambda tn, fp, fn, tp: (fp + fn) / (tn + fp + fn + tp)),
    "accuracy": ("max", lambda tn, fp, fn, tp: (tp + tn) / (tn + fp + fn + tp)),
    "balanced-accuracy": ("max", lambda *cells: (_rates(*cells)[0] + _rates(*cells)[3]) / 2),
    "rate-sum": ("max", lambda *cells: _rates(*cells)[0] + _rates(*cells)[3]),
    "youden": ("max", lambda *cells: _rates(*cells)[3] - _rates(*cells)[1]),
    "tnr": ("max", lambda *cells: _rates(*cells)[0]),
    "specificity": ("max", lambda *cells: 1 - _rates(*cells)[1]),
    "fpr": ("min", lambda *cells: _rates(*cells)[1]),
    "fnr": ("min", lambda *cells: _rates(*cells)[2]),
    "tpr": ("max", lambda *cells: _rates(*cells)[3]),
    "ppv": ("max", lambda tn, fp, fn, tp: _over(tp, tp + fp)),
    "npv": ("max", lambda tn, fp, fn, tp: _over(tn, tn + fn)),
    "fdr": ("min", lambda tn, fp, fn, tp: _over(fp, tp + fp)),
    "f1": ("max", lambda tn, fp, fn, tp: 2 * tp / (2 * tp + fp + fn)),
    "mcc": ("max", _mcc),
    "mcc-plus-one": ("max", lambda *cells: _mcc(*_rates(*cells)) + 1),
}


def best(name, tables):
    direction, formula = TWO_CLASS[name]
    values = [formula(*table.ravel()) for table in tables]
    return np.nanmin(values) if direction == "min" else np.nanmax(values)
