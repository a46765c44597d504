"""Each field's own tables and plots for a result's page, for the policy that it advises."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from rocfold.core.aliases import PlotAxes
from rocfold.points.curves import DecisionCurve, DetCurve
from rocfold.points.diagnostics import Basis, Diagnostics, by_basis, footing_of
from rocfold.report.diagnostics import accuracy_parts, cost_parts
from rocfold.report.drawing import AS_TUNED, mark, mark_held_out
from rocfold.report.text_table import TextTable, percent
from rocfold.results.base import Result
from rocfold.results.deployment import advised_diagnostics

_PROBABILITIES = {
    Basis.FOLDS: "Each event's probabilities come from the fold that had not seen it.",
    Basis.TEST: "It rests on this policy's probabilities for the test events.",
}
_SCORES = {
    Basis.TUNING: "It rests on the system's own score, which is not tuned, for all the events.",
    Basis.TEST: "It rests on the system's own score for the test events.",
}
_DECISIONS = {
    Basis.TUNING: "the policy's decisions on the events that tuned it, which flatter it",
    Basis.FOLDS: "the held-out decisions of the folds",
    Basis.TEST: "the policy's decisions on the test events",
}


@dataclass(frozen=True)
class FieldPlot:
    """A plot for the page. `key` is "decision-curve", "calibration" or "det"."""

    key: str
    title: str
    caption: str
    draw: Callable[[PlotAxes], object]


def diagnostic_parts(result: Result) -> list[str | TextTable]:
    """Return the tables of sensitivity, specificity and the rest, with their titles and notes."""
    name, diagnostics = advised_diagnostics(result)
    return accuracy_parts(diagnostics, name)


def matcher_parts(result: Result) -> list[str | TextTable]:
    """Return the table of net benefit, detection costs, Cllr and EER with its notes, or nothing."""
    _, diagnostics = advised_diagnostics(result)
    return cost_parts(diagnostics)


def field_plots(result: Result) -> list[FieldPlot]:
    """Return those of the decision curve, the calibration plot and the DET plot that apply."""
    _, diagnostics = advised_diagnostics(result)
    plots = (_decision_plot(diagnostics), _calibration_plot(diagnostics), _det_plot(diagnostics))
    return [plot for plot in plots if plot is not None]


def _decision_plot(diagnostics: Diagnostics) -> FieldPlot | None:
    curve = diagnostics.decision_curve
    if curve is None:
        return None
    footing = footing_of(diagnostics)
    caption = (
        "Net benefit is the true positives per event, less the false positives weighted by the "
        f"odds of the risk at which you would act, at a prevalence of {percent(curve.prevalence)}. "
        "The policy helps wherever its line is above both treating all and treating none. "
    )
    if diagnostics.calibration is None or footing.scores is None:
        label = "treat by the policy"
        caption += f"It rests on {_DECISIONS[footing.decisions]}, the same at every threshold."
    else:
        label = "treat by probability"
        caption += "The line treats each event whose probability reaches the threshold. "
        caption += _PROBABILITIES[footing.scores]
    place = None
    threshold = diagnostics.risk_threshold
    benefit = diagnostics.net_benefit
    if threshold is not None and benefit is not None and _is_in_view(curve, threshold, benefit):
        place = (threshold, benefit)
        caption += f" The mark is the policy, at the threshold of its goal, {percent(threshold)}."
    draw = functools.partial(_draw_decision_curve, curve, label, place, footing.decisions)
    return FieldPlot("decision-curve", "Decision curve", caption, draw)


def _is_in_view(curve: DecisionCurve, threshold: float, benefit: float) -> bool:
    return bool(threshold <= curve.thresholds.max() and benefit >= -0.1 * curve.prevalence)


def _draw_decision_curve(
    curve: DecisionCurve, label: str, place: tuple[float, float] | None, basis: Basis, ax: PlotAxes
) -> None:
    curve.plot(ax, label=label)
    if place is not None:
        _mark_policy(ax, place, basis)


def _mark_policy(ax: PlotAxes, place: tuple[float, float], basis: Basis) -> None:
    """Mark the policy as every picture does: by a star as tuned, and by a diamond held out."""
    if basis is Basis.TUNING:
        mark(ax, *place, label=AS_TUNED)
    else:
        mark_held_out(ax, *place)
    ax.legend(loc="best", fontsize="small")


def _calibration_plot(diagnostics: Diagnostics) -> FieldPlot | None:
    curve = diagnostics.calibration
    footing = footing_of(diagnostics)
    if curve is None or footing.scores is None:
        return None
    what = "their most probable class" if curve.labels[0] is None else "the class"
    caption = (
        f"Each point is a bin of events that gave {what} a similar probability, and shows how "
        "often it was the true one, with a 95% interval. The probabilities can be taken at their "
        f"word where the intervals cross the diagonal. {_PROBABILITIES[footing.scores]}"
    )
    if footing.has_stated_priors:
        caption += " The events are weighted to the stated priors."
    return FieldPlot("calibration", "Calibration", caption, curve.plot)


def _det_plot(diagnostics: Diagnostics) -> FieldPlot | None:
    curve = diagnostics.det
    footing = footing_of(diagnostics)
    if curve is None or footing.scores is None:
        return None
    rests_on = _SCORES if diagnostics.calibration is None else _PROBABILITIES
    caption = (
        "The curve gives the misses and false alarms of every threshold, on scales that make "
        "normal scores a straight line. Lower and further left is better, and it crosses the "
        f"diagonal at the equal error rate. {rests_on[footing.scores]}"
    )
    place = None
    if footing.axes.shape == (2, 2):
        _, by_class = by_basis(diagnostics).popitem()
        *_, figures = by_class.values()
        rates = (1 - figures.specificity.value, 1 - figures.sensitivity.value)
        # These scales have no place for a rate of 0 or 1.
        if all(0 < rate < 1 for rate in rates):
            place = rates
            caption += f" The mark is for {_DECISIONS[footing.decisions]}."
    return FieldPlot(
        "det", "DET curve", caption, functools.partial(_draw_det, curve, place, footing.decisions)
    )


def _draw_det(
    curve: DetCurve, place: tuple[float, float] | None, basis: Basis, ax: PlotAxes
) -> None:
    curve.plot(ax, label="every threshold")
    if place is None:
        return
    low, high = ax.get_xlim()
    limits = (min(low, min(place) / 2), max(high, (1 + max(place)) / 2))
    ax.set(xlim=limits, ylim=limits)
    _mark_policy(ax, place, basis)
