"""The learner that chooses what to deploy, among learners of every kind."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, replace

from rocfold.core.arrays import Ints
from rocfold.goals.goal import Goal
from rocfold.inference.splits import Splits
from rocfold.learning.contest import Contest
from rocfold.learning.cross_validation import cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner
from rocfold.learning.paying import with_price
from rocfold.runtime.threads import run_each


class Method(enum.IntEnum):
    """How a candidate decides, from the simplest way to the most elaborate."""

    TUNED = enum.auto()
    RECALIBRATED = enum.auto()
    CUT_CASCADE = enum.auto()
    LABEL_FUSION = enum.auto()
    SCORE_FUSION = enum.auto()
    CASCADE = enum.auto()
    BY_CONDITION = enum.auto()

    @property
    def is_steady(self) -> bool:
        """Whether it is a shrunk model, which hardly changes from fold to fold."""
        return self in (Method.RECALIBRATED, Method.SCORE_FUSION)


@dataclass(frozen=True)
class Candidate:
    """One thing that might be deployed. `systems` are those that it may read.

    One by condition `refines` the candidate of that name, which is shared by all the conditions.
    """

    method: Method
    systems: tuple[str, ...]
    learner: Learner
    refines: str | None = None


@dataclass(frozen=True)
class Recommender(Learner):
    """Fits every candidate, and takes the usual winner unless another is shown to do better.

    That is the fusion of scores, or for one system its recalibration, or a cascade where prices
    stand in the way. Taking the least of several noisy held-out values instead would be one more
    way to fit the noise. The fit's rival is the same choice among the candidates that read one
    system.
    """

    candidates: Mapping[str, Candidate]

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        def fit_one(name: str) -> Fit:
            fit = self.candidates[name].learner.fit(data, self.goal_of(name, goal))
            return with_price(fit, data, goal)

        def decided_in_folds(name: str, splits: Splits) -> Ints:
            learner = self.candidates[name].learner
            return cross_validate(learner, data, self.goal_of(name, goal), splits).decided

        fits = dict(zip(self.candidates, run_each(fit_one, list(self.candidates))))
        data.shared_work.clear()
        contest = Contest(fits, data, goal, decided_in_folds)

        def best_form(shared: str) -> str:
            refined = self.by_condition(shared)
            return shared if refined is None else contest.shared_or_by_condition(shared, refined)

        recalibrated = map(best_form, self.named(Method.RECALIBRATED))
        single = contest.winner(
            favourite=min(recalibrated, key=contest.unseen_merit),
            challengers=self.named(Method.TUNED),
        )
        if not self.named(Method.SCORE_FUSION):
            return _chosen(single, fits)
        usual = self._usual_winner(goal)
        if goal.risk is None and _asks_only_one(fits[usual], goal):
            usual = single
        favourite = best_form(usual)
        others = self.named(Method.CUT_CASCADE, Method.LABEL_FUSION, Method.CASCADE)
        challengers = [single, *others, *map(best_form, self.named(Method.SCORE_FUSION))]
        best = contest.winner(favourite, [name for name in challengers if name != favourite])
        return replace(_chosen(best, fits), rival=_chosen(single, {single: fits[single]}))

    def named(self, *methods: Method) -> list[str]:
        """Return the names of the candidates of these methods."""
        return [name for name, candidate in self.candidates.items() if candidate.method in methods]

    def by_condition(self, shared: str) -> str | None:
        """Return the name of any candidate that refines this one for each condition."""
        return next(
            (name for name, each in self.candidates.items() if each.refines == shared), None
        )

    def goal_of(self, name: str, goal: Goal) -> Goal:
        """Return a candidate's goal. If a guarantee's risk is shared, the usual winner has half."""
        usual = self._usual_winner(goal)
        if goal.in_each_of:
            usual = self.by_condition(usual) or usual
        return goal.shared_among(2 if name == usual else 2 * (len(self.candidates) - 1))

    def _usual_winner(self, goal: Goal) -> str:
        """Return the name of the shared candidate that is taken unless another is shown better."""
        cascades = self.named(Method.CASCADE)
        if cascades and goal.prices is not None and goal.prices.matter:
            return cascades[0]
        return (self.named(Method.SCORE_FUSION) or self.named(Method.RECALIBRATED))[0]


def _asks_only_one(fit: Fit, goal: Goal) -> bool:
    """Return whether a fit is a cascade in which no event gets further than one first system."""
    first, *others = fit.policy.always_asked
    return bool(goal.prices and not others and fit.price == goal.prices.by_system[first.name])


def _chosen(name: str, fits: Mapping[str, Fit]) -> Fit:
    others = (other for other in fits if other != name)
    return replace(fits[name], candidates=fits, ranking=(name, *others), rival=None)
