"""Intervals for all the errors of a fixed policy."""

from dataclasses import replace

from rocfold.core.aliases import ColumnLike, LabelsLike
from rocfold.core.arguments import confidence_level
from rocfold.core.arrays import Floats
from rocfold.inference.rates import error_bounds
from rocfold.inputs.decisions import read_decisions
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
    seen, decided = read_decisions(truth, decisions, labels=labels, weights=weights)
    axes = seen.axes
    events = read_events(truth, labels=axes.labels, weights=weights, repeats=repeats, group=group)
    events, rows = replace(events, axes=axes).counted(events.usable(), repeats)
    return error_bounds(events, decided[rows], confidence_level(confidence))
