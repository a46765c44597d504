"""Scores without the confusers' columns, made to add up to 1 again."""

import numpy as np

from rocfold.core.arrays import Cells, rates_of

PROBABILITIES, LOG_PROBABILITIES = "probabilities", "log-probabilities"


def renormalisation(scores: Cells) -> str | None:
    """Whether these are the library's part of some probabilities, or of their logarithms.

    What such a row lacks of 1 is the confusers' own score, and would leak into the decision.
    """
    with np.errstate(over="ignore", under="ignore"):
        for how, shares in ((PROBABILITIES, scores), (LOG_PROBABILITIES, np.exp(scores))):
            sums = shares.sum(axis=1)
            # Allowing for one printed digit, and for percentages.
            largest = sums.max(initial=0)
            percent = how == PROBABILITIES and 50 <= largest <= 102
            if (shares >= 0).all() and (0.5 <= largest <= 1.25 or percent):
                return how
    return None


def renormalised(scores: Cells, how: str | None) -> Cells:
    if how == PROBABILITIES:
        # A row that was all confuser says nothing about the library, and must not stand out.
        empty = (scores == 0).all(axis=1, keepdims=True)
        return rates_of(np.where(empty, 1.0, scores))
    if how == LOG_PROBABILITIES:
        scores = np.where((scores == -np.inf).all(axis=1, keepdims=True), 0.0, scores)
        with np.errstate(invalid="ignore"):
            return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    return scores
