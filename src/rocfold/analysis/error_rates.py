"""Intervals for all the errors of a fixed policy."""

from dataclasses import replace

from rocfold.core.aliases import ColumnLike, LabelsLike
from rocfold.core.arguments import confidence_level
from rocfold.core.arrays import Floats
from rocfold.core.confusion import axes_of
from rocfold.inference.rates import simultaneous_errors
from rocfold.inputs.decisions import confusion
from rocfold.inputs.truth import read_events


def error_intervals(
    truth: ColumnLike,
    decisions: ColumnLike,
    *,
    confidence: float = 0.95,
    labels: LabelsLike | None = None,
    weights: ColumnLike | None = None,
    repeats: bool = False,
    group: ColumnLike | None = None,
) -> tuple[Floats, Floats]:
    """Return matrices (low, high) that hold every error rate of a fixed policy at once."""
    seen = confusion(truth, decisions, labels=labels, weights=weights)
    events = read_events(truth, labels=seen.labels, weights=weights, repeats=repeats, group=group)
    events, _ = replace(events, axes=axes_of(seen)).counted(events.usable(), repeats)
    return simultaneous_errors(events, seen.counts, confidence_level(confidence))
