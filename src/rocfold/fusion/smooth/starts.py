"""The policies from which a smooth fusion starts, one for each system."""

from collections.abc import Iterator, Sequence

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.policy import labels_given
from rocfold.fusion.rules.base import Parts
from rocfold.fusion.smooth.tuners import Tuner

# Of two classes, each in turn is taken to count this many times as much.
_LEANING = 4.0
_RANDOM_STARTS = 2


def starting_parts(
    ensemble: Ensemble, tuners: Sequence[Tuner], costs: Floats, risks: Floats
) -> Iterator[Parts]:
    """Yield each system's own least-cost policy, and then a few other ways to set them all.

    `risks` is what each event loses under each decision.
    """

    def each_alone(matrix: Floats) -> Parts:
        return tuple(tuner.alone(matrix) for tuner in tuners)

    least_cost = each_alone(costs)
    yield least_cost
    if ensemble.has_only_hard_labels:
        return

    axes = ensemble.events.axes
    if axes.shape == (2, 2):
        # Systems that all lean one way suit AND or OR, which tuning them in turn would not reach.
        yield each_alone(costs * np.array([[_LEANING], [1.0]]))
        yield each_alone(costs * np.array([[1.0], [_LEANING]]))
    elif not np.allclose(costs, axes.zero_one):
        # A system that names the likeliest class may tell the table more than a cautious one.
        likeliest = each_alone(axes.zero_one)
        yield likeliest
        labels = labels_given(least_cost, ensemble.values)
        best = int(np.take_along_axis(risks, labels, axis=1).sum(axis=0).argmin())
        yield (*likeliest[:best], least_cost[best], *likeliest[best + 1 :])

    if any(part.cuts_one_score for part in ensemble.parts):
        # A score that is useless alone gets no cut, yet may matter together with another.
        rng = np.random.default_rng(0)
        for _ in range(_RANDOM_STARTS):
            yield tuple(
                part.random_policy(policy, rng) if part.cuts_one_score else policy
                for part, policy in zip(ensemble.parts, least_cost)
            )
