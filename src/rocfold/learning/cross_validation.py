"""Judging any learner on events that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.goals.goal import Goal
from rocfold.inference.splits import Splits
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner
from rocfold.learning.paying import paid_by
from rocfold.policies.base import BarePolicy
from rocfold.runtime.threads import run_each


@dataclass(frozen=True, eq=False)
class FoldFit:
    """A fit without some events, and its decisions on them. It keeps none of the training data."""

    policy: BarePolicy
    # On the training events.
    merit: float
    tuned_counts: Floats
    decided: Ints
    candidates: Mapping[str, "FoldFit"]
    # The candidate that it is, if it was chosen from them.
    chosen: str | None
    rival: "FoldFit | None"
    is_smooth: bool
    # What each of those events paid, if there are prices.
    paid: Floats | None = None


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """A learner's fit without each fold, and with `refit` its fit on all the events too."""

    splits: Splits
    folds: list[FoldFit]
    refitted: Fit | None = None

    @property
    def whole(self) -> Fit:
        """The fit on all the events."""
        assert self.refitted is not None, "cross-validate with refit=True"
        return self.refitted

    @property
    def decided(self) -> Ints:
        """Each event's decision by the fit that had not seen it."""
        return self.splits.pool([fold.decided for fold in self.folds])

    @property
    def tuned_in_folds(self) -> Floats | None:
        """The sum of the folds' policies' confusions on the events that tuned them, if any."""
        return np.sum([fold.tuned_counts for fold in self.folds], axis=0) if self.folds else None

    @property
    def paid(self) -> Floats:
        """What each event paid for that decision. There must be prices."""
        paid = np.empty(len(self.splits.fold_of))
        for index, fold in enumerate(self.folds):
            assert fold.paid is not None
            paid[self.splits.held(index)] = fold.paid
        return paid

    def candidate(self, name: str) -> "CrossValidation":
        """Return the cross-validation of one of the fits' candidates."""
        whole = None if self.refitted is None else self.refitted.candidates[name]
        return CrossValidation(self.splits, [fold.candidates[name] for fold in self.folds], whole)

    def rival(self) -> "CrossValidation":
        """Return the cross-validation of the fits' rival."""
        whole = None if self.refitted is None else self.refitted.rival
        rivals = [fold.rival for fold in self.folds if fold.rival is not None]
        return CrossValidation(self.splits, rivals, whole)


def cross_validate(
    learner: Learner | Sequence[Learner],
    data: Dataset,
    goal: Goal,
    splits: Splits,
    *,
    refit: bool = False,
    activity: str = "Tuning",
) -> CrossValidation:
    """Fit the learner without each fold in turn, and decide that fold's events.

    A list has a learner for each fold, which may build on an earlier fit without the same fold.
    With `refit`, the first is also fitted on all the events, alongside the folds. `activity` is
    shown with the progress.
    """
    learners = [learner] * max(splits.count, 1) if isinstance(learner, Learner) else learner

    def run(fold: int | None) -> Fit | FoldFit:
        if fold is None:
            return learners[0].fit(data, goal)
        return fit_without(splits.held(fold), learners[fold], data, goal)

    runs = [None, *range(splits.count)] if refit else list(range(splits.count))
    fits = run_each(run, runs, activity)
    folds = [fit for fit in fits if isinstance(fit, FoldFit)]
    whole = next((fit for fit in fits if isinstance(fit, Fit)), None)
    return CrossValidation(splits, folds, whole)


def fit_without(held: Mask, learner: Learner, data: Dataset, goal: Goal) -> FoldFit:
    """Fit the learner on all but the `held` events, and decide those."""
    others = data.take(np.flatnonzero(~held), to_learn_from=True)
    fit = learner.fit(others, replace(goal, wants_only_policy=True))
    return _applied(fit, data.take(np.flatnonzero(held)), goal)


def _applied(fit: Fit, unseen: Dataset, goal: Goal) -> FoldFit:
    candidates = {
        name: _applied(candidate, unseen, goal) for name, candidate in fit.candidates.items()
    }
    chosen = fit.ranking[0] if fit.ranking else None
    return FoldFit(
        policy=fit.policy,
        merit=fit.merit,
        tuned_counts=fit.tuned_counts,
        decided=unseen.decided_by(fit.policy) if chosen is None else candidates[chosen].decided,
        candidates=candidates,
        chosen=chosen,
        rival=None if fit.rival is None else _applied(fit.rival, unseen, goal),
        is_smooth=fit.is_smooth,
        paid=paid_by(fit.policy, unseen, goal) if chosen is None else candidates[chosen].paid,
    )
