"""The truth to tune on, with part of each event's weight spread over the classes it might have had.

Which class an ambiguous event happens to have is noise. A pool of all the systems' scores says how
likely each class was, and has too few parameters to fit that noise. The pool may be wrong in its
form, so it counts for less as the events grow. It serves the tuning only, and no policy holds it.
"""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.smooth.opinions import MOST_OPINIONS_PER_SYSTEM, joint_opinion, opinions_of
from rocfold.fusion.smooth.pool import fit_pool
from rocfold.fusion.smooth.thinning import thinned

# With this many events in a class, their own classes and the pool count equally. A rate of a
# tenth is then known to about a sixth of itself, which is as near as a simple pool tends to come.
_EVENTS_FOR_EQUAL_SAY = 300
# More than this would slow the fit, and barely change its few parameters.
_EVENTS_PER_CLASS_TO_FIT = 500
# A pool is not fitted if it would count for less than this, or need more features than this.
_LEAST_SHARE = 0.05
_MOST_FEATURES = 20_000_000


@dataclass(frozen=True, eq=False)
class SoftTruth:
    """Each event's weight in each class. All of them add up to the effective number of events."""

    weights: Floats
    # The same, with all of an event's weight in its own class.
    observed: Floats

    @staticmethod
    def of(ensemble: Ensemble) -> "SoftTruth":
        """Return the events' own classes, blended with what all the systems' scores suggest."""
        events = ensemble.events
        relative = events.weights_or_ones / events.weights_or_ones.max()
        weights = relative * relative.sum() / (relative**2).sum()
        truth = np.zeros((len(events), len(events.axes.labels)))
        truth[np.arange(len(events)), events.codes] = weights

        events_per_class = weights.sum() / np.count_nonzero(events.sizes)
        share = _EVENTS_FOR_EQUAL_SAY / (_EVENTS_FOR_EQUAL_SAY + events_per_class)
        feature_count = truth.size * len(ensemble.parts) * MOST_OPINIONS_PER_SYSTEM
        if share < _LEAST_SHARE or feature_count > _MOST_FEATURES:
            return SoftTruth(truth, truth)

        systems = [part.system for part in ensemble.parts]
        opinions = [joint_opinion(systems, truth)]
        for system in systems:
            opinions += opinions_of(system, events, truth)
        features = np.stack(opinions)
        rows, factors = thinned(events, _EVENTS_PER_CLASS_TO_FIT)
        pool = fit_pool(features[:, rows], truth[rows] * factors[:, None], usual_slope=0.0)
        pooled = pool.probabilities(features)
        return SoftTruth((1 - share) * truth + share * pooled * weights[:, None], truth)

    def risks(self, costs: Floats) -> Floats:
        """Return what each event loses under each decision."""
        return np.asarray(np.einsum("et,td->ed", self.weights, costs))
