"""Scores without the confusers' columns, made to add up to 1 again.

A confuser is a class that is never declared, and the library is all the other classes. What a row
of the library's probabilities lacks of 1 is the confusers' own score, which would leak into the
decision if it were left so.
"""

import numpy as np

from rocfold.core.arrays import Cells, rates_of
from rocfold.core.errors import InputError

PROBABILITIES = "probabilities"
LOG_PROBABILITIES = "log-probabilities"

# What `renormalise=` may say.
AUTO = "auto"
ALWAYS = "always"
NEVER = "never"

# A row's total counts as whole within this. One printed digit can put a single row further off.
_NEARLY = 0.02
_MOST_ROUNDING = 0.25
# Scores that lack a part are known by the totals that pile up at 1: so many, and such a share.
_FEWEST_WHOLE = 10
_LEAST_SHARE_WHOLE = 0.05
_LARGEST_TOTAL = 1.05


def probability_scale(scores: Cells) -> str | None:
    """Return PROBABILITIES or LOG_PROBABILITIES if the scores are shown to be such, or else None.

    `scores` include the confusers' own columns, if the user gave them. Probabilities may be in
    percent.
    """
    with np.errstate(over="ignore", under="ignore"):
        readings = [
            (PROBABILITIES, scores),
            (PROBABILITIES, scores / 100),
            (LOG_PROBABILITIES, np.exp(scores)),
        ]
        for scale, shares in readings:
            if len(shares) and (shares >= 0).all() and _are_parts_of_one(shares.sum(axis=1)):
                return scale
    return None


def _are_parts_of_one(totals: Cells) -> bool:
    """Return whether the rows all add up to 1, or else many do and none to more."""
    if np.abs(totals - 1).max() <= _MOST_ROUNDING and abs(totals.mean() - 1) <= _NEARLY:
        return True
    whole = np.count_nonzero(np.abs(totals - 1) <= _NEARLY)
    are_many = whole >= max(_FEWEST_WHOLE, _LEAST_SHARE_WHOLE * len(totals))
    return bool(are_many and totals.max() <= _LARGEST_TOTAL)


def stated_scale(scores: Cells, name: str) -> str:
    """Return the scale of a system that the user says to renormalise, from its scores' sign."""
    if (scores >= 0).all():
        return PROBABILITIES
    if (scores <= 0).all():
        return LOG_PROBABILITIES
    raise InputError(
        f"`renormalise=` {ALWAYS} needs probabilities or their logarithms, but {name!r} has scores "
        f"of both signs. Leave it on {AUTO}."
    )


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
