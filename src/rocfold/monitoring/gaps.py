"""The test of how many events lack a score, for a policy whose other tests leave those out."""

from dataclasses import replace

import numpy as np

from rocfold.core.arrays import Mask
from rocfold.core.events import Events
from rocfold.monitoring.baseline import Baseline
from rocfold.monitoring.comparisons import compared
from rocfold.monitoring.drift import SCORES, Question, Topic
from rocfold.monitoring.tallies import CategoryTally

# Its part of the risk, beside the whole that the other tests have between them.
_MORE_GAPS = 0.05


def about_gaps(baseline: Baseline, events: Events, has_gap: Mask) -> list[Question]:
    """Return the test of whether more events lack a score than the tuning dropped."""
    if baseline.dropped is None:
        return []
    tally = CategoryTally.ignoring_classes(events, has_gap.astype(np.int64), 2)
    comparison = compared(baseline.dropped, tally.merged(np.array([[0.0, 1.0]])).shares())
    # A fall says nothing: rows may have been dropped for a system that the policy does not read.
    rise = replace(comparison, z=comparison.z.clip(min=0))
    topic = Topic(rise, lambda *_: "events that lack a score")
    return [Question(SCORES, [topic], risk_of_rises=_MORE_GAPS, risk_of_falls=0.0)]
