"""Choosing how each system's looks at an object are combined."""

import numpy as np

from rocfold.core.events import Events
from rocfold.core.systems import CombinedSystem, System
from rocfold.transforms.fitting import as_counts, fit_score_fusion, thinned
from rocfold.transforms.ridge_path import RIDGES, log_losses

_MOST_OBJECTS = 20_000
# Another way must gain this much log likelihood on the usual one, which chance seldom gives it.
_LEAST_GAIN = 1.5


def in_best_way(system: System, events: Events) -> System:
    """Return the system in the way whose recalibrated outputs say the most about these events.

    Likelihood tells the ways apart on far fewer objects than a count of errors would.
    """
    if not isinstance(system, CombinedSystem):
        return system
    rows = np.flatnonzero(~system.missing)
    if len(system.ways) == 1 or not len(rows):
        return system.in_way(0)
    rows = rows[thinned(events.take(rows), _MOST_OBJECTS, np.random.default_rng(0))]
    sample = events.take(rows)
    losses = np.array([_loss_of(way.take(rows), sample) for way in system.ways])
    losses[0] -= _LEAST_GAIN
    return system.in_way(int(losses.argmin()))


def _loss_of(system: System, events: Events) -> float:
    counts = as_counts(events)
    sizes = np.bincount(events.codes, counts, len(events.sizes)) + 0.5
    fusion = fit_score_fusion(
        [system], events, sizes / sizes.sum(), RIDGES[0], with_fallback=False, with_extra=False
    )
    return float(counts @ log_losses(np.log(fusion.transform([system.values])).T, events.codes))
