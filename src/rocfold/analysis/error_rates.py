"""Intervals for all the errors of a fixed policy."""

from dataclasses import replace
from typing import Any

from rocfold.core.arguments import confidence_level
from rocfold.core.arrays import Floats
from rocfold.inference.rates import simultaneous_errors
from rocfold.inputs.decisions import confusion
from rocfold.inputs.truth import read_events


def error_intervals(
    truth: Any,
    decisions: Any,
    *,
    confidence: float = 0.95,
    labels: Any = None,
    weights: Any = None,
    repeats: bool = False,
    group: Any = None,
) -> tuple[Floats, Floats]:
    """Matrices (low, high) that hold every error rate of a fixed policy at once."""
    found = confusion(truth, decisions, labels=labels, weights=weights)
    events = read_events(truth, labels=found.labels, weights=weights, repeats=repeats, group=group)
    events, _ = replace(events, axes=found._axes).counted(events.usable(), repeats)
    return simultaneous_errors(events, found.counts, confidence_level(confidence))
