"""Columns that say how well another system did on each event: a flag, a loss or a residual.

Such a column was worked out from the truth. Fused with the system that it judges, it gives the
truth away.
"""

from collections.abc import Callable, Sequence

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE
from rocfold.inputs.name_hints import (
    says_right_or_wrong,
    suggests_loss,
    suggests_output,
    suggests_verdict,
)
from rocfold.inputs.screening.outputs import Outputs, Rows, sampled_rows, varies

# With fewer events than this, a column that is not named like one may match by chance.
_FEWEST_EVENTS = 16
# Losses and probabilities are often printed to three digits.
_ROUNDING = 2e-3
_SMALLEST_EXACT_CHANCE = 0.25

# Given a system and some rows, returns the columns that could be worked out about it, as rows.
Judgements = Callable[[Outputs, Rows], Floats]


def verdict_reasons(systems: Sequence[Outputs]) -> dict[str, str]:
    """Return, by name, why each system that only judges another is none."""
    columns = [system for system in systems if system.source.form != CLASS_SCORES]
    # Its system may be cut elsewhere than at a half, or not be in the table at all.
    named = [column.source.name for column in columns if _is_named_flag(column)]
    reasons = dict.fromkeys(named, "says whether a system is right")
    if len(systems) > 1:
        reasons |= _reasons_by_values(columns, systems)
    return reasons


def _is_named_flag(column: Outputs) -> bool:
    if not says_right_or_wrong(column.name):
        return False
    return bool(np.isin(column.numbers(sampled_rows(column.events)), (0, 1)).all())


def _reasons_by_values(columns: Sequence[Outputs], systems: Sequence[Outputs]) -> dict[str, str]:
    """Return, by name, which of the systems each of the columns is worked out from, if any."""
    reasons: dict[str, str] = {}
    sample = sampled_rows(systems[0].events)
    sampled = np.array([column.numbers(sample) for column in columns]).reshape(-1, len(sample))
    kinds = [(_flags, "says whether {} is right"), (_losses, "worked out from the truth and {}")]
    for judged in systems:
        for judgements, wording in kinds:
            for index in _matching(sampled, judgements(judged, sample)):
                suspect = columns[index]
                name = suspect.source.name
                if suspect is judged or name in reasons or judged.source.name in reasons:
                    continue
                if _judges(suspect, judged, judgements):
                    reasons[name] = wording.format(judged.source.name)
    return reasons


def _flags(judged: Outputs, rows: Rows) -> Floats:
    """Return the flags for right and for wrong."""
    if judged.source.form == SCORE and len(judged.events.axes.labels) > 2:
        return _none_for(judged, rows)
    if not varies(judged.decided(rows)):
        # Such a flag is the truth itself, and a faultless classifier would match it.
        return _none_for(judged, rows)
    is_right = judged.is_right(rows).astype(np.float64)
    is_right[judged.events.codes[rows] < 0] = np.nan
    return np.array([is_right, 1 - is_right])


def _losses(judged: Outputs, rows: Rows) -> Floats:
    """Return the probability of the true class, and the usual losses and residuals."""
    codes = judged.events.codes[rows]
    axes = judged.events.axes
    is_positive = codes == judged.positive
    if judged.source.form == SCORE and len(axes.labels) == 2:
        chance = np.where(is_positive, judged.numbers(rows), 1 - judged.numbers(rows))
    elif judged.source.form != LABELS and judged.source.given_classes == axes.labels:
        chance = np.take_along_axis(judged.matrix(rows), codes[:, None].astype(int), axis=1)[:, 0]
    else:
        return _none_for(judged, rows)
    if ((chance < -_ROUNDING) | (chance > 1 + _ROUNDING)).any():
        return _none_for(judged, rows)
    chance = np.where(codes < 0, np.nan, chance)
    shortfall = 1 - chance
    residual = np.where(is_positive, shortfall, -shortfall)
    # Below this, rounding the probability moves its logarithm too far to compare.
    log_loss = -np.log(np.where(chance >= _SMALLEST_EXACT_CHANCE, chance, np.nan))
    return np.array([chance, shortfall, shortfall**2, log_loss, residual, -residual])


def _none_for(judged: Outputs, rows: Rows) -> Floats:
    return np.empty((0, len(judged.events.codes[rows])))


def _matching(columns: Floats, judgements: Floats) -> list[int]:
    """Return the indices of the columns that equal one of the judgements wherever both are known.

    Each judgement is held first against a few rows, which rule out nearly all of many columns.
    """
    found: set[int] = set()
    for judgement in judgements:
        indices = np.flatnonzero(~_differ(columns[:, :8], judgement[:8]).any(axis=1))
        candidates = columns[indices]
        is_known = ~np.isnan(candidates) & ~np.isnan(judgement)
        agrees = ~_differ(candidates, judgement).any(axis=1)
        found.update(indices[agrees & (is_known.mean(axis=1) > 0.5)].tolist())
    return sorted(found)


def _differ(values: Floats, judgement: Floats) -> Mask:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.abs(values - judgement) > _ROUNDING)


def _judges(suspect: Outputs, judged: Outputs, judgements: Judgements) -> bool:
    """Return whether, on all the rows, the suspect is a judgement of the other, and not its cause.

    With two classes, a label follows from its flag and the truth just as the flag does from it.
    """
    values = suspect.numbers()
    is_named_so = _is_named_as_judgement(suspect) and not _is_named_as_judgement(judged)
    if len(values) < _FEWEST_EVENTS and not is_named_so:
        return False
    # Values that hardly leave 0 or 1 would match those of any good system within rounding.
    if not varies(np.round(values[~np.isnan(values)], 1)):
        return False
    if not _matching(values[None], judgements(judged, slice(None))):
        return False
    if is_named_so:
        return True
    if _is_named_as_judgement(judged) and not _is_named_as_judgement(suspect):
        return False
    is_mutual = judged.source.form != CLASS_SCORES and bool(
        _matching(judged.numbers()[None], judgements(suspect, slice(None)))
    )
    if is_mutual:
        return _separation(suspect) < _separation(judged)
    return not suggests_output(suspect.name)


def _is_named_as_judgement(outputs: Outputs) -> bool:
    return suggests_verdict(outputs.name) or suggests_loss(outputs.name)


def _separation(outputs: Outputs) -> float:
    """Return how far apart the means of the positive events and of the others are."""
    values = outputs.numbers()
    is_known = np.isfinite(values)
    is_positive = outputs.events.codes == outputs.positive
    sides = [values[is_known & is_positive], values[is_known & ~is_positive]]
    if not all(map(len, sides)):
        return 0.0
    return abs(float(sides[0].mean() - sides[1].mean()))
