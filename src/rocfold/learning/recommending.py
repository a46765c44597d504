"""The learner that chooses what to deploy, among learners of every kind."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rocfold.core.arrays import Ints
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.inference.held_out import gain
from rocfold.inference.splits import Splits
from rocfold.learning.best_of import least_merit
from rocfold.learning.cross_validation import cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner
from rocfold.learning.score_fusion import INNER_FOLDS
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import run_each


class Method(enum.IntEnum):
    """How a candidate decides, from the simplest way to the most elaborate."""

    TUNED = enum.auto()
    RECALIBRATED = enum.auto()
    LABEL_FUSION = enum.auto()
    SCORE_FUSION = enum.auto()

    @property
    def gives_probabilities(self) -> bool:
        return self in (Method.RECALIBRATED, Method.SCORE_FUSION)


@dataclass(frozen=True)
class Candidate:
    """One thing that might be deployed. `systems` are those that it may read."""

    method: Method
    systems: tuple[str, ...]
    learner: Learner


@dataclass(frozen=True)
class Recommender(Learner):
    """Fits every candidate, and takes the usual winner unless another is shown to do better.

    That is the fusion of scores, or for one system its recalibration. Taking the least of several
    noisy held-out values instead would be one more way to fit the noise. The fit's rival is the
    same choice among the candidates that read one system.
    """

    candidates: Mapping[str, Candidate]

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        def fit_one(name: str) -> Fit:
            return self.candidates[name].learner.fit(data, self.goal_of(name, goal))

        fits = dict(zip(self.candidates, run_each(fit_one, list(self.candidates))))
        contest = _Contest(self, fits, data, goal)
        recalibrated = self.named(Method.RECALIBRATED)
        single = contest.winner(
            favourite=min(recalibrated, key=contest.unseen_merit),
            challengers=self.named(Method.TUNED),
        )
        fusions = self.named(Method.SCORE_FUSION)
        if not fusions:
            return _chosen(single, fits)
        best = contest.winner(fusions[0], [single, *self.named(Method.LABEL_FUSION)])
        return replace(_chosen(best, fits), rival=_chosen(single, {single: fits[single]}))

    def named(self, method: Method) -> list[str]:
        """Return the names of the candidates of this method."""
        return [name for name, candidate in self.candidates.items() if candidate.method is method]

    def goal_of(self, name: str, goal: Goal) -> Goal:
        """Return a candidate's goal. If a guarantee's risk is shared, the usual winner has half."""
        methods = [candidate.method for candidate in self.candidates.values()]
        if self.candidates[name].method is max(methods):
            return goal.shared_among(2)
        return goal.shared_among(2 * (len(methods) - 1))


def _chosen(name: str, fits: Mapping[str, Fit]) -> Fit:
    others = (other for other in fits if other != name)
    return replace(fits[name], candidates=fits, ranking=(name, *others), rival=None)


class _Contest:
    """The candidates' fits to some events, and the evidence that those events give between them."""

    def __init__(
        self, recommender: Recommender, fits: Mapping[str, Fit], data: Dataset, goal: Goal
    ) -> None:
        self._recommender = recommender
        self._fits = fits
        self._data = data
        self._goal = goal
        self._objective = Objective(goal, data.events)
        self._unseen = {name: fit.unseen for name, fit in fits.items() if fit.unseen is not None}

    @cached_property
    def _splits(self) -> Splits:
        return Splits.of(self._data.events, INNER_FOLDS, self._goal.seed)

    def winner(self, favourite: str, challengers: Sequence[str]) -> str:
        """Return the favourite, unless it breaks the limits or a challenger is shown to beat it."""
        fits = self._fits
        if self._goal.chooses_before_testing:
            # The evidence for a challenger would come from the events that test the guarantee.
            return favourite
        if not Objective.has_value(fits[favourite].merit):
            return least_merit({name: fits[name] for name in (favourite, *challengers)})
        for name in sorted(challengers, key=lambda name: fits[name].merit):
            if Objective.has_value(fits[name].merit) and self._is_shown_better(name, favourite):
                return name
        return favourite

    def unseen_merit(self, name: str) -> float:
        """Return a candidate's merit on events that it had not seen, unless it is not feasible."""
        merit = self._fits[name].merit
        if not Objective.has_value(merit):
            return merit
        counts = self._data.events.count(self._unseen_decisions(name))
        # Each was tuned to keep the limits, so a slight miss here is chance.
        return self._objective.without_limits().merit(counts)

    def _is_shown_better(self, name: str, favourite: str) -> bool:
        fit = self._fits[name]
        # A policy flatters itself on its own events. If it cannot win even there, no folds are run.
        if name not in self._unseen and not self._beats(fit.family.decide(fit.policy), favourite):
            return False
        if name not in self._unseen and not self._splits.count:
            return False
        decided = self._unseen_decisions(name)
        return self._beats(decided, favourite) and not self._oversteps(decided, favourite)

    def _oversteps(self, decided: Ints, favourite: str) -> bool:
        """Return whether these decisions go beyond the limits, and further than the favourite's.

        A gain may have been bought that way, even if the events are too few to show a limit broken.
        """
        count = self._data.events.count
        merit = self._objective.merit(count(decided))
        if Objective.has_value(merit):
            return False
        return merit > self._objective.merit(count(self._unseen_decisions(favourite)))

    def _beats(self, decided: Ints, favourite: str) -> bool:
        events = self._data.events
        merit = self._objective.without_limits().merit(events.count(decided))
        if not improves(merit, on=self.unseen_merit(favourite)):
            return False
        rival = self._unseen_decisions(favourite)
        gained = gain(events, decided, rival, self._objective.measure, self._goal.seed)
        return gained.interval[0] > 0

    def _unseen_decisions(self, name: str) -> Ints:
        if name not in self._unseen:
            learner = self._recommender.candidates[name].learner
            goal = self._recommender.goal_of(name, self._goal)
            self._unseen[name] = cross_validate(learner, self._data, goal, self._splits).decided
        return self._unseen[name]
