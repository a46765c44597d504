"""The provenance of a policy that was tuned in a study."""

from dataclasses import replace

import numpy as np

from rocfold.core.events import Events
from rocfold.learning.learner import Fit
from rocfold.monitoring.recording import Provenance
from rocfold.monitoring.samples import Sample
from rocfold.study.study import Study


def provenance_of_totals(study: Study, tuning: Events, test: Events | None) -> Provenance | None:
    """Return the provenance of a fit to stand-ins for the events, if their totals say enough.

    They do if they are counts of independent events.
    """
    if study.settings.events.weights is not None or study.settings.events.group is not None:
        return None
    return Provenance(
        tuning=Sample.of_counts(tuning.totals),
        test=None if test is None else Sample.of_counts(test.totals),
        systems=len(study.systems),
    )


def provenance_of(study: Study, fit: Fit, test: Events | None = None) -> Provenance | None:
    """Return the provenance of a fit on the study's own events, and on any `test` events."""
    provenance = Provenance.of(fit.family, fit.policy, len(study.systems), test)
    if provenance is None or not any(system.missing.any() for system in study.systems):
        return provenance
    offered = study.events.take(study.events.usable())
    if np.allclose(offered.totals, fit.family.events.totals, rtol=1e-9, atol=0):
        return provenance
    dropped_share = 1 - fit.family.events.totals.sum() / offered.totals.sum()
    return replace(provenance, before_dropping=Sample.of(offered), dropped_share=dropped_share)
