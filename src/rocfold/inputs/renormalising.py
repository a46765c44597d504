"""Scores without the confusers' columns, made to add up to 1 again.

A confuser is a class that is never declared, and the library is all the other classes. What a row
of the library's probabilities lacks of 1 is the confusers' own score, which would leak into the
decision if it were left so.
"""

import numpy as np

from rocfold.core.arrays import Cells, rates_of

PROBABILITIES = "probabilities"
LOG_PROBABILITIES = "log-probabilities"


def probability_scale(scores: Cells) -> str | None:
    """Return what the scores are the library's part of: PROBABILITIES, LOG_PROBABILITIES or None.

    The row with the largest sum decides, as it has the least of the confusers in it.
    """
    with np.errstate(over="ignore", under="ignore"):
        for scale, shares in ((PROBABILITIES, scores), (LOG_PROBABILITIES, np.exp(scores))):
            largest_sum = shares.sum(axis=1).max(initial=0)
            # The upper limits allow for rounding to one printed digit.
            are_fractions = 0.5 <= largest_sum <= 1.25
            are_percentages = scale == PROBABILITIES and 50 <= largest_sum <= 102
            if (shares >= 0).all() and (are_fractions or are_percentages):
                return scale
    return None


def renormalised(scores: Cells, scale: str | None) -> Cells:
    """Return the scores with each row adding up to 1 on this scale. With None they are unchanged.

    A row that was all confuser says nothing about the library, and must not stand out, so its
    classes get equal shares.
    """
    if scale == PROBABILITIES:
        is_empty = (scores == 0).all(axis=1, keepdims=True)
        return rates_of(np.where(is_empty, 1.0, scores))
    if scale == LOG_PROBABILITIES:
        scores = np.where((scores == -np.inf).all(axis=1, keepdims=True), 0.0, scores)
        with np.errstate(invalid="ignore"):
            return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    return scores
