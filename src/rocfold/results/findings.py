"""What a back end found out, from which `results.building` makes a result.

In memory the fits are on all the events. On Dask they are on the few weighted events that each
search was narrowed to, and the defaults stand for what is not computed there.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.families.public import AbsentEvents
from rocfold.families.system import AnySystemFamily
from rocfold.inference.splits import Splits
from rocfold.learning.learner import Fit
from rocfold.learning.second_opinion import SecondOpinion
from rocfold.manifold.summaries import Summary
from rocfold.points.figures import Estimate, HeldOut


@dataclass(frozen=True, kw_only=True)
class Summaries:
    """The areas and volumes that suit a system's scores."""

    auc: Summary | None = None
    vus: Summary | None = None
    hand_till: Summary | None = None
    auc_one_vs_rest: Summary | None = None
    auc_mu: Summary | None = None
    auc_interval: tuple[float, float] | None = None
    vus_interval: tuple[float, float] | None = None
    hand_till_interval: tuple[float, float] | None = None


def main_area(summaries: Summaries) -> Summary | None:
    """Return the one of the AUC, the VUS and Hand and Till's mean that suits the system."""
    areas = (summaries.auc, summaries.vus, summaries.hand_till)
    return next((area for area in areas if area is not None), None)


@dataclass(frozen=True, kw_only=True)
class SystemFindings:
    """One system alone. `family` is the one that reads it, which the fit's own may build on."""

    family: AnySystemFamily
    fit: Fit
    events: int
    dropped: dict[Label | None, int]
    summaries: Summaries
    held_out: HeldOut | None = None
    # The sum of the folds' policies' confusions on the events that tuned them.
    tuned_in_folds: Floats | None = None
    unseen_confusers: dict[Label, float] | None = None


@dataclass(frozen=True, kw_only=True)
class FusionFindings:
    """The best fusion. The fit's candidates are the rules, and `rival` names the best system."""

    fit: Fit
    rival: str
    held_out: HeldOut | None = None
    tuned_in_folds: Floats | None = None
    unseen_confusers: dict[Label, float] | None = None
    gain: Estimate | None = None
    contributions: dict[str, Estimate] | None = None
    score_level: HeldOut | None = None
    # Whether the best system, fitted as smoothly as the fusion was, may do as well.
    smoothing_may_explain: bool = False


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The held-out figures of choosing the best system, which stand in for the `winner`'s own."""

    winner: str
    held_out: HeldOut
    tuned_in_folds: Floats | None = None


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Everything for one result. `events` need only have the class totals of all `size` events."""

    events: Events
    size: int
    systems: dict[str, SystemFindings]
    choice: Choice | None = None
    splits: Sequence[Splits] = ()
    # Set if the fits' families do not hold the real events, and so answer no further questions.
    absent: AbsentEvents | None = None
    # Test events that are absent too, and have judged the fits already. Only their totals count.
    test: Events | None = None
    second_opinion: SecondOpinion | None = None
