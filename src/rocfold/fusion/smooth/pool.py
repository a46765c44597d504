"""Pooling several opinions of the classes, with one slope for each opinion.

An opinion is a feature that gives each class a number in each row. All the classes share its slope,
so a pool has few parameters, and opinions that repeat each other share their say.
"""

from typing import NamedTuple

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.fusion.rules.evidence import probabilities_from
from rocfold.fusion.smooth.descent import descend

# In the log likelihood, the price of moving a slope or a bias by 1 is half of this.
_PENALTY = 1.0
_STEPS = 30
# Added to each class's weight, so that its logarithm is finite.
_HALF_AN_EVENT = 0.5


class Pool(NamedTuple):
    """A class's log odds are its bias, plus each feature times that feature's slope."""

    slopes: Floats
    biases: Floats

    def probabilities(self, features: Floats) -> Floats:
        """Return each row's probability of each class."""
        return probabilities_from(np.einsum("frc,f->rc", features, self.slopes) + self.biases)


def fit_pool(features: Floats, targets: Floats, usual_slope: float) -> Pool:
    """Return the likeliest pool, held gently towards the classes' shares and the `usual_slope`.

    `features` is by feature, row and class. `targets` is each row's weight in each class, counted
    in events.
    """
    feature_count, _, class_count = features.shape
    # With a row per class, NumPy's sums over the classes run along long rows, which is quicker.
    by_class = np.ascontiguousarray(features.transpose(0, 2, 1))
    class_targets = np.ascontiguousarray(targets.T)
    row_weights = class_targets.sum(axis=0)
    usual_biases = np.log(class_targets.sum(axis=1) + _HALF_AN_EVENT)

    def pool_at(shifts: Floats) -> Pool:
        return Pool(usual_slope + shifts[:feature_count], usual_biases + shifts[feature_count:])

    def loss(shifts: Floats) -> tuple[float, Floats]:
        slopes, biases = pool_at(shifts)
        log_odds = np.einsum("f,fcr->cr", slopes, by_class) + biases[:, None]
        log_odds -= log_odds.max(axis=0)
        odds = np.exp(log_odds)
        total_odds = odds.sum(axis=0)
        total = (row_weights * np.log(total_odds)).sum() - (class_targets * log_odds).sum()
        residuals = odds * (row_weights / total_odds) - class_targets
        by_slope = np.einsum("fcr,cr->f", by_class, residuals)
        return float(total), np.concatenate([by_slope, residuals.sum(axis=1)])

    return pool_at(descend(loss, feature_count + class_count, penalty=_PENALTY, steps=_STEPS))
