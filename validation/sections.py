"""Every promise, under the heading that it has in the manual."""

from validation import (
    conditions,
    crossing,
    detections,
    diagnostics,
    guarantees,
    monitoring,
    recommending,
    trials,
)

SECTIONS = {
    "Intervals": crossing.INTERVAL_PROMISES,
    "Diagnostic accuracy": diagnostics.PROMISES,
    "Tests and verdicts": crossing.TEST_PROMISES,
    "Guarantees": guarantees.PROMISES,
    "Drift": monitoring.PROMISES,
    "Balanced classes": trials.PROMISES,
    "Recommend": recommending.PROMISES,
    "Conditions, looks and cascades": conditions.PROMISES,
    "Detections": detections.PROMISES,
}
