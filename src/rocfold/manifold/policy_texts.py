"""Many policies in words and as JSON, without making each of those that differ only in their cuts.

A curve of 10⁶ events has some 10⁵ points, and making and printing a policy takes far longer than
filling its cuts into the text of another.
"""

import json
import re
from typing import Any, NamedTuple

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.policies.base import BarePolicy
from rocfold.policies.public import public_policy
from rocfold.runtime.threads import checkpoint
from rocfold.search.results import CutRun, Points

# Cuts by which their places in a text are found. No name or label is likely to hold their digits.
_MARKERS = (0.7390851332151607, 0.5671432904097838)


class PolicyTexts(NamedTuple):
    """Some policies as people read them, and as they are saved."""

    descriptions: list[str]
    documents: list[str]


def policy_texts(points: Points[Any], places: Ints) -> PolicyTexts:
    """Return the texts of the policies at these places among the points."""
    texts = np.empty((2, len(places)), dtype=object)
    is_written = np.zeros(len(places), dtype=bool)
    for run in points.runs:
        rows = np.flatnonzero((run.start <= places) & (places < run.start + run.size))
        cuts = run.cuts_at(places[rows] - run.start)
        # A cut beyond all the scores is worded in another way.
        is_plain = np.isfinite(cuts).all(axis=1)
        filled = _filled_in(run, cuts[is_plain])
        if filled is not None:
            texts[0, rows[is_plain]] = filled.descriptions
            texts[1, rows[is_plain]] = filled.documents
            is_written[rows[is_plain]] = True
    for row in np.flatnonzero(~is_written):
        checkpoint()
        texts[:, row] = _texts_of(points.policy_at(int(places[row])))
    return PolicyTexts(texts[0].tolist(), texts[1].tolist())


def _texts_of(bare: BarePolicy) -> tuple[str, str]:
    policy = public_policy(bare)
    return str(policy), json.dumps(policy.to_dict(), ensure_ascii=False)


def _filled_in(run: CutRun, cuts: Floats) -> PolicyTexts | None:
    """Return the texts for these rows of finite cuts, or None if a name holds a marker."""
    markers = _MARKERS[: cuts.shape[1]]
    description, document = _texts_of(run.policy_with(markers))
    places = list(map(repr, markers))
    if any(text.count(place) > 1 for text in (description, document) for place in places):
        return None
    # Adding zero turns −0.0 into 0.0. In words, a whole number has no decimal point.
    saved = [list(map(repr, column)) for column in (cuts.T + 0.0).tolist()]
    shown = [[number.removesuffix(".0") for number in column] for column in saved]
    return PolicyTexts(_copies(description, places, shown), _copies(document, places, saved))


def _copies(text: str, places: list[str], columns: list[list[str]]) -> list[str]:
    """Return a copy of the text for each row, with its cell of each column in that one's place."""
    cells_at = dict(zip(places, columns))
    row_count = len(columns[0])
    pieces = re.split(f"({'|'.join(map(re.escape, places))})", text)
    filled = [cells_at.get(piece) or [piece] * row_count for piece in pieces]
    return list(map("".join, zip(*filled)))
