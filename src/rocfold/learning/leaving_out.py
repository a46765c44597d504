"""The learner that shows what each system adds to a fusion of scores."""

from dataclasses import dataclass, replace

from rocfold.goals.goal import Goal
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner
from rocfold.learning.score_fusion import ScoreFusionLearner, fusion_in
from rocfold.policies.base import BarePolicy
from rocfold.runtime.threads import run_each

# A fit for each system, of a matrix over all the systems, takes time as the cube of their number.
_MOST_COLUMNS = 400


@dataclass(frozen=True)
class LeavingOutLearner(Learner):
    """Fits a quick fusion of all the scores, and as its candidates one without each system.

    They are named for the system left out, and all have the `ridge` that the real fusion chose.
    """

    ridge: float
    with_matrix: bool

    @staticmethod
    def like(fusion: BarePolicy) -> "LeavingOutLearner":
        """Return the learner with the ridge of a policy that a `ScoreFusionLearner` fitted."""
        transform = fusion_in(fusion)
        weights = transform.weights
        with_matrix = weights.terms.extra and weights.matrix.shape[1] <= _MOST_COLUMNS
        return LeavingOutLearner(transform.ridge, with_matrix)

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        def without(left_out: str | None) -> Fit:
            names = tuple(name for name in data.families if name != left_out)
            return ScoreFusionLearner(names, self.ridge, self.with_matrix).fit(data, goal)

        whole, *lesser = run_each(without, [None, *data.families])
        return replace(whole, candidates=dict(zip(data.families, lesser)))
