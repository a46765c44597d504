"""The learner that picks the best of others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rocfold.families.public import Family
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import near_best, ranked
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, Learner
from rocfold.manifold.functionals import RocFunctional
from rocfold.runtime.threads import run_each
from rocfold.search.results import least_bound


@dataclass(frozen=True)
class BestOf(Learner):
    """Fits each of the `candidates`, and takes the best on those events; of equals, the first.

    The best has the least merit, or else the best family by `rank_by`. Candidates that share slow
    work, which the first of them does, are better not fitted `in_parallel`.
    """

    candidates: Mapping[str, Learner]
    rank_by: RocFunctional | None = None
    in_parallel: bool = True

    def fit(self, data: Dataset, goal: Goal) -> Fit:
        share = goal.shared_among(len(self.candidates))
        learners = list(self.candidates.values())
        if self.in_parallel:
            fits = run_each(lambda learner: learner.fit(data, share), learners)
        else:
            fits = [learner.fit(data, share) for learner in learners]
        return best_of(dict(zip(self.candidates, fits)), self.rank_by)


def best_of(fits: Mapping[str, Fit], rank_by: RocFunctional | None = None) -> Fit:
    """Return the best of these fits, with all of them as its candidates.

    If the choice goes by merit, its bound is one that holds over them all.
    """
    if len(fits) == 1:
        (only,) = fits.values()
        return replace(only, candidates=fits, ranking=tuple(fits))
    if rank_by is not None:
        return _best_by_family(fits, rank_by)
    winner = least_merit(fits)
    others = sorted((name for name in fits if name != winner), key=lambda name: fits[name].standing)
    bound = least_bound([fit.result.bound for fit in fits.values()])
    # The winner's best mixture is no longer the best of them all.
    result = replace(fits[winner].result, bound=bound, blend=None)
    return replace(fits[winner], result=result, candidates=fits, ranking=(winner, *others))


def least_merit(fits: Mapping[str, Fit]) -> str:
    """Return the name of the first of the fits of least merit."""
    merits = np.array([fit.standing for fit in fits.values()])
    return list(fits)[int(near_best(merits)[0])]


def rank_value_of(fit: Fit, rank_by: RocFunctional) -> float:
    """Return the value of the fit's family by a ROC functional, unless it is known already."""
    return rank_by(Family(fit.family)) if fit.rank_value is None else fit.rank_value


def _best_by_family(fits: Mapping[str, Fit], rank_by: RocFunctional) -> Fit:
    values = {name: rank_value_of(fit, rank_by) for name, fit in fits.items()}
    # One that cannot meet the limits comes last, however good its family.
    usable = {
        name: value if Objective.has_value(fits[name].merit) else np.nan
        for name, value in values.items()
    }
    ranking = tuple(ranked(usable, rank_by.direction))
    candidates = {name: replace(fit, rank_value=values[name]) for name, fit in fits.items()}
    return replace(candidates[ranking[0]], candidates=candidates, ranking=ranking)
