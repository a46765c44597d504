"""How the held-out value changes with the price that is paid, and with the number of looks."""

from dataclasses import replace

import numpy as np

from rocfold.analysis.judging import trial_of
from rocfold.learning.cross_validation import CrossValidation, cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Learner
from rocfold.points.figures import Estimate, PricedEstimate
from rocfold.study.study import Study

_NUMBERS_OF_LOOKS = (1, 2, 3, 5, 10, 20, 50)
# A number of looks is shown only if at least this share of the objects have more.
_LEAST_SHARE_WITH_MORE = 0.1


def price_curve(
    cascade: CrossValidation, study: Study, data: Dataset
) -> list[PricedEstimate] | None:
    """Return the held-out value and price of a cascade at several budgets, from cheap to dear."""
    if study.test is not None:
        study = replace(study, test=replace(study.test, were_judged=True))
    trial = trial_of(cascade, study, data)
    if trial is None or trial.paid is None:
        return None
    points = {}
    for name, decided in trial.candidates.items():
        figures = trial.estimate(decided)
        price = study.goal.mean_price(trial.events, trial.paid.candidates[name])
        points[price] = PricedEstimate(figures.value, figures.interval, price)
    return [points[price] for price in sorted(points)]


def by_number_of_looks(learner: Learner, study: Study, keeps_gaps: bool) -> dict[int, Estimate]:
    """Return the held-out value when the learner has only each object's first few looks."""
    assert study.looks is not None
    sizes = study.looks.objects.sizes
    values = {}
    for most in _NUMBERS_OF_LOOKS:
        if np.mean(sizes > most) < _LEAST_SHARE_WITH_MORE:
            break
        data = study.dataset(study.looks.combined(most), keeps_gaps=keeps_gaps)
        splits = study.splits(data.events)
        validation = cross_validate(learner, data, study.goal, splits, activity="Using fewer looks")
        trial = trial_of(validation, study, data)
        if trial is not None:
            values[most] = trial.estimate(trial.whole)
    return values
