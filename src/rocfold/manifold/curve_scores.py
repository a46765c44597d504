"""The scores behind a user's curve, read as probabilities or as log likelihood ratios."""

import math
from typing import cast

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.core.errors import InputError, warn
from rocfold.core.events import Events
from rocfold.core.priors import read_prevalence
from rocfold.core.systems import SCORE, are_probabilities
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.manifold.bare_curve import BareCurve


def probabilities_in(curve: BareCurve, needed_by: str) -> tuple[Events, Mask, Floats]:
    """Return the curve's events, which are positive, and the probability of that given to each.

    Two scores that are no probabilities are taken for logits.
    """
    from scipy.special import expit

    family = _family_of(curve, needed_by)
    events = family.events
    scores = family.line.scores
    if family.source.form != SCORE and are_probabilities(family.outputs):
        chances = np.minimum(family.outputs[:, family.contrast.high], 1.0)
    elif family.source.form != SCORE:
        chances = expit(scores)
    else:
        given = family.shown(scores)
        if not _lie_from_0_to_1(given):
            raise InputError(
                f"{needed_by} needs probabilities, but the scores run from {given.min():g} to "
                f"{given.max():g}. `recommend` turns any scores into probabilities, and its "
                "`best.diagnostics` has their figures."
            )
        chances = 1 - given if family.source.lower else given
    return events, events.is_of(family.positive), np.asarray(chances, dtype=np.float64)


def log_ratios_in(
    curve: BareCurve, posterior_at: object, needed_by: str
) -> tuple[Events, Mask, Floats]:
    """Return the curve's events, which are positive, and each one's log likelihood ratio.

    The scores are those already, unless they are probabilities that hold at `posterior_at`.
    """
    family = _family_of(curve, needed_by)
    scores = family.line.scores
    is_one_score = family.source.form == SCORE
    prior = read_prevalence(posterior_at, "`posterior_at=`")
    if prior is None:
        if _lie_from_0_to_1(family.shown(scores) if is_one_score else family.outputs):
            warn(
                "the scores all lie from 0 to 1, as probabilities do, but are taken for likelihood "
                "ratios. Give the prevalence at which they hold in `posterior_at=`, or ask for the "
                "`minimum=`, which goes by their order alone."
            )
    else:
        # Two scores are on their line by their log odds already.
        if is_one_score:
            _, _, chances = probabilities_in(curve, "`posterior_at=`")
            with np.errstate(divide="ignore"):
                scores = np.log(chances) - np.log1p(-chances)
        scores = scores - math.log(prior / (1 - prior))
    return family.events, family.events.is_of(family.positive), scores


def _lie_from_0_to_1(scores: Floats) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)


def _family_of(curve: BareCurve, needed_by: str) -> ThresholdFamily:
    if curve.family is None:
        raise InputError(
            f"{needed_by} needs each event's score, which a hull or a fused curve does not have. "
            "Use the curve that `roc` returns."
        )
    return cast(ThresholdFamily, curve.family)
