"""Slow, obvious answers that share no code with rocfold."""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog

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


def cut_decisions(scores, classes):
    """The decisions of every choice of classes − 1 ordered cuts."""
    passes = alarms(scores)
    for cuts in itertools.combinations_with_replacement(passes, classes - 1):
        yield np.sum(cuts, axis=0)


def offset_decisions(scores):
    """Every labelling that offsets give, in exact arithmetic. None stands for −inf.

    Scores are integers or fractions, or `Log`s of them. A labelling is possible unless its strict
    constraints on the differences of the offsets close a cycle of sum ≤ 0.
    """
    width = len(scores[0])

    def leads_after(leads, row, k):
        """The least lead of each decision over each other, once this row is decided k too."""
        if row[k] is None:
            return leads if k == 0 and all(score is None for score in row) else None
        leads = dict(leads)
        for j in range(width):
            if j != k and row[j] is not None:
                lead = row[k] - row[j]
                leads[k, j] = min(leads.get((k, j), lead), lead)
        # Only the steps from k have changed, so only a cycle through k can have closed.
        others = [j for j in range(width) if j != k]
        for length in range(1, width):
            for path in itertools.permutations(others, length):
                steps = [leads.get(step) for step in zip((k, *path), (*path, k))]
                if None not in steps and not steps[0] - steps[0] < sum(steps[1:], steps[0]):
                    return None
        return leads

    possible = {(): {}}
    for row in scores:
        longer = {
            (*labelling, k): leads_after(leads, row, k)
            for labelling, leads in possible.items()
            for k in range(width)
        }
        possible = {labelling: leads for labelling, leads in longer.items() if leads is not None}
    return list(possible)


@dataclass(frozen=True, order=True)
class Log:
    """The exact logarithm of a fraction."""

    of: Fraction

    def __add__(self, other):
        return Log(self.of * other.of)

    def __sub__(self, other):
        return Log(self.of / other.of)


def logs_of_tenths(scores):
    return [[Log(Fraction(round(10 * p))) if p else None for p in row] for row in scores]


def errors(table):
    return table / table.sum(axis=1, keepdims=True) * (1 - np.eye(*table.shape))


def frontier(matrices):
    distinct = {tuple(matrix.round(10).ravel()) for matrix in matrices}
    points = np.array(sorted(distinct))
    return {tuple(point) for point in points if (points <= point).all(axis=1).sum() == 1}


def least_mixture(matrices, base, direction):
    """The least α for which a mixture of the matrices is at most base + α × direction."""
    points = np.array([matrix.ravel() for matrix in matrices])
    answer = linprog(
        [0] * len(points) + [1],
        A_ub=np.column_stack([points.T, -np.ravel(direction)]),
        b_ub=np.ravel(base),
        A_eq=[[1] * len(points) + [0]],
        b_eq=[1],
    )
    return answer.fun if answer.success else np.inf


def vus(truth, scores, classes, weights=None):
    weights = np.ones(len(truth)) if weights is None else weights
    total = ordered = 0
    for events in itertools.product(*(np.flatnonzero(truth == k) for k in range(classes))):
        own, weight = [scores[event] for event in events], math.prod(weights[list(events)])
        total += weight
        if own == sorted(own):
            ordered += weight / math.prod(math.factorial(own.count(score)) for score in set(own))
    return ordered / total
