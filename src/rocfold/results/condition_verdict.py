"""Whether a policy by condition beats the shared one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocfold.inference.held_out import verdict
from rocfold.learning.learner import Fit
from rocfold.learning.recommending import Candidate
from rocfold.learning.trial import Trial
from rocfold.points.figures import NOT_SHOWN, Estimate
from rocfold.points.operating_point import OperatingPoint, is_affordable


@dataclass(frozen=True)
class ConditionVerdict:
    """The `pair` of a candidate by condition and the shared one, and how the first did."""

    pair: tuple[str, str] | None = None
    gain: Estimate | None = None
    verdict: str | None = None


def judge_conditions(
    candidates: Mapping[str, Candidate],
    leaders: Sequence[str],
    fits: Mapping[str, Fit],
    points: Mapping[str, OperatingPoint],
    trial: Trial | None,
) -> ConditionVerdict:
    """Return the verdict for the systems of the first of the `leaders` that the budget affords.

    It is empty if no candidate is by condition.
    """
    pairs = [
        (name, candidate.refines)
        for leader in leaders
        for name, candidate in candidates.items()
        if candidate.refines is not None and candidate.systems == candidates[leader].systems
    ]
    if not pairs:
        return ConditionVerdict()
    refined, shared = next((pair for pair in pairs if is_affordable(points[pair[0]])), pairs[-1])
    if trial is None:
        return ConditionVerdict((refined, shared), None, NOT_SHOWN)
    gain = trial.gain(trial.candidates[refined], trial.candidates[shared])
    found = verdict(gain, points[refined], points[shared])
    # Under limits, a gain may come from nothing but having landed nearer to them.
    if found == "better" and trial.goal.limits and not fits[refined].has_evidence:
        found = NOT_SHOWN
    return ConditionVerdict((refined, shared), gain, found)
