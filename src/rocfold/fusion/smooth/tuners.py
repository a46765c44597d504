"""Tuning one system's part in a fusion without fitting the noise of its events.

Throughout, `losses` says what each event (down) loses under each of the system's labels (across).
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import cast

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.families.argmax.offsets import OffsetsFamily
from rocfold.families.argmax.policy import OffsetsPolicy
from rocfold.families.bayes.family import BayesFamily
from rocfold.families.bayes.fitting import Calibration, calibrate
from rocfold.families.bayes.policy import BayesPolicy
from rocfold.families.system import AnySystemFamily
from rocfold.fusion.smooth.scaling import log_factors
from rocfold.fusion.smooth.soft_truth import SoftTruth
from rocfold.fusion.smooth.thinning import thinned
from rocfold.goals.losses import Losses
from rocfold.policies.public import public_policy
from rocfold.policies.system import SystemPolicy

# A matrix is scaled to this largest cost, and rounded to so many digits that a person can read it.
_LARGEST_COST = 100
_DIGITS = 4
# In calibrated log odds: how far rounding may move an offset, and how far a score may trail the
# best before no tuning could make it win.
_ROUNDING_ROOM = 0.01
_HOPELESS_GAP = 30.0
# A calibration is only a start, which the tuning corrects on all the events.
_EVENTS_PER_CLASS_TO_CALIBRATE = 100
# No class's errors count for less than this share of the dearest class's.
_LEAST_STAKE = 1e-9


class Tuner(ABC):
    """The steps that a smooth fusion takes in one system's family."""

    @abstractmethod
    def alone(self, costs: Floats) -> SystemPolicy:
        """Return a policy that suits these costs, were the system's label the decision."""

    @abstractmethod
    def improved(self, policy: SystemPolicy, losses: Floats) -> SystemPolicy:
        """Return a policy that should lose less than this one on new events."""


def tuner_for(family: AnySystemFamily, truth: SoftTruth) -> Tuner:
    """Return the tuner of a family whose labels are the decisions."""
    untuned = family.untuned()
    # The attributes that a policy declares say what there is to tune in it.
    parameters = {} if untuned is None else untuned.attributes(public_policy)
    if "matrix" in parameters:
        return _MatrixTuner(cast(BayesFamily, family))
    if "offsets" in parameters:
        return _OffsetsTuner(cast(OffsetsFamily, family), truth)
    return _SearchingTuner(family, truth)


class _SearchingTuner(Tuner):
    """Uses the family's own search. For a cut or two, the soft truth is smoothing enough."""

    def __init__(self, family: AnySystemFamily, truth: SoftTruth) -> None:
        self._family = family
        self._truth = truth

    def alone(self, costs: Floats) -> SystemPolicy:
        return self._searched(self._family.untuned(), self._truth.risks(costs))

    def improved(self, policy: SystemPolicy, losses: Floats) -> SystemPolicy:
        return self._searched(policy, losses) if losses.any() else policy

    def _searched(self, start: SystemPolicy | None, losses: Floats) -> SystemPolicy:
        by_event = Losses(np.arange(len(losses)), losses, np.ones(len(losses)))
        policy: SystemPolicy = self._family.minimise(by_event, start).policy
        return policy


class _MatrixTuner(Tuner):
    """Starts from the calibrated least-cost rule, and scales each entry of its matrix."""

    def __init__(self, family: BayesFamily) -> None:
        self._axes = family.events.axes
        untuned = family.untuned()
        logs = untuned.relative_logs(family.outputs)
        power, self._class_weights = _calibration(family, logs)
        self._calibrated = replace(untuned, power=_rounded(power))
        self._chances = np.exp(self._calibrated.power * logs)

    def alone(self, costs: Floats) -> SystemPolicy:
        return self._with_matrix(costs[self._axes.in_library] * self._class_weights[:, None])

    def improved(self, policy: SystemPolicy, losses: Floats) -> SystemPolicy:
        matrix = cast(BayesPolicy, policy).matrix
        return self._with_matrix(matrix * np.exp(log_factors(self._chances, matrix, losses)))

    def _with_matrix(self, matrix: Floats) -> BayesPolicy:
        scaled = matrix / (matrix.max() or 1.0) * _LARGEST_COST
        rounded = np.array([_rounded(cost) for cost in scaled.flat]).reshape(matrix.shape)
        return replace(self._calibrated, matrix=rounded)


class _OffsetsTuner(Tuner):
    """Starts from the calibrated scores, and shifts each decision's offset."""

    def __init__(self, family: OffsetsFamily, truth: SoftTruth) -> None:
        self._family = family
        self._searching = _SearchingTuner(family, truth)
        space = family.space
        # The unit of the scores is unknown, so the calibration starts from that of a typical lead.
        class_scores = space.by_event[:, : len(family.source.classes)]
        power, self._class_weights = _calibration(family, -_gaps(class_scores) / space.scale)
        self._log_odds_per_score = power / space.scale

    def alone(self, costs: Floats) -> SystemPolicy:
        axes = self._family.events.axes
        if axes.extra:
            # No calibration says where the bar for rejecting belongs.
            return self._searching.alone(costs)
        # Offsets cannot tell a class's errors apart, so each class counts by their mean.
        stakes = np.maximum(costs.mean(axis=1), _LEAST_STAKE)
        return self._policy_at(np.log(stakes * self._class_weights) / self._log_odds_per_score)

    def improved(self, policy: SystemPolicy, losses: Floats) -> SystemPolicy:
        offsets = cast(OffsetsPolicy, policy).as_offsets()
        # The largest score has the least of these costs, and scaling a cost shifts its offset.
        with np.errstate(over="ignore"):
            gaps = _gaps(self._family.space.by_event + offsets) * self._log_odds_per_score
        costs = np.exp(np.minimum(gaps, _HOPELESS_GAP))
        shifts = np.diag(log_factors(costs, np.eye(len(offsets)), losses))
        return self._policy_at(offsets - shifts / self._log_odds_per_score)

    def _policy_at(self, offsets: Floats) -> OffsetsPolicy:
        family = self._family
        room = np.full(len(offsets), _ROUNDING_ROOM / self._log_odds_per_score)
        # Only differences matter, so the first class gets the neutral term.
        terms = family.policy_type.short_terms(offsets - offsets[0], room)
        return family.policy_type(family.decisions, family.source, terms)


def _calibration(family: AnySystemFamily, logs: Floats) -> Calibration:
    """Return the calibration of a system's log odds. They say nothing of a confuser's events."""
    events = family.events
    sample = thinned(events, _EVENTS_PER_CLASS_TO_CALIBRATE)
    is_known = events.axes.in_library[events.codes[sample.rows]]
    if not is_known.any():
        return Calibration(power=1.0, class_weights=np.ones(logs.shape[1]))
    rows = sample.rows[is_known]
    weights = events.weights_or_ones[rows] * sample.factors[is_known]
    return calibrate(logs[rows], events.axes.right[events.codes[rows]], weights)


def _gaps(scores: Floats) -> Floats:
    """Return how far each score trails the best of its event."""
    best = scores.max(axis=1, keepdims=True)
    with np.errstate(over="ignore", invalid="ignore"):
        # Equal infinities are a tie, although their difference is NaN.
        return np.where(scores == best, 0.0, best - scores)


def _rounded(number: float) -> float:
    return float(f"{number:.{_DIGITS}g}")
