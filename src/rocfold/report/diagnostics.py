"""Sensitivity, predictive values, detection cost and their kin, as tables and sentences."""

import math

from rocfold.core.labels import Label
from rocfold.points.diagnostics import Basis, Diagnostics, by_basis, footing_of
from rocfold.points.figures import CLASS_FIGURES, ClassFigures, Estimate, counts_behind
from rocfold.report.text_table import MOST_CLASSES_IN_A_GRID, TextTable, count_text, percent

Parts = list[str | TextTable]

_NAMES = dict(zip(CLASS_FIGURES, ("sensitivity", "specificity", "PPV", "NPV", "LR+", "LR−")))
_RATIOS = ("lr_positive", "lr_negative")
_HEADINGS = {Basis.TUNING: "as tuned", Basis.FOLDS: "held out", Basis.TEST: "on new events"}
_MEANINGS = {
    Basis.TUNING: '"As tuned" is this very policy on the events that chose it, which flatter it.',
    Basis.FOLDS: (
        '"Held out" is what to expect on new events. It pools the policies that the folds tuned, '
        "and its intervals allow for that."
    ),
    Basis.TEST: "The new events played no part in the tuning.",
}
_MOST_CLASSES_LISTED = 10
# A share that is nearer than this to 0 or 1 is printed as that.
_LEAST_DISTANCE = 1e-10


def accuracy_parts(diagnostics: Diagnostics, name: str | None, is_whole: bool = True) -> Parts:
    """Return the tables of each class's figures, under a title and above their notes.

    `name` is the policy's. For several classes, the tuned figures are left out unless `is_whole`,
    or there are no others.
    """
    tables = by_basis(diagnostics)
    subject = "Diagnostic accuracy" if name is None else f"Diagnostic accuracy of {name}"
    first, *others = next(iter(tables.values()))
    if not others:
        title = f"{subject} for {first}, with 95% intervals:"
        notes = _notes(diagnostics, list(tables))
        return [title, _of_one_class(diagnostics, first), " ".join(notes)]
    if not is_whole:
        tables = dict([tables.popitem()])
    notes = _notes(diagnostics, list(tables))
    parts: Parts = []
    for basis, by_class in tables.items():
        title = f"{subject}, {_HEADINGS[basis]}, of each class against the rest:"
        if diagnostics.tuned is None:
            # A check has one kind of events, which leaves its title room for the first note.
            title = f"{subject} of each class against the rest. {notes.pop(0)}"
        parts += [title, *_of_each_class(diagnostics, by_class)]
    return [*parts, " ".join(notes)] if notes else parts


def _of_one_class(diagnostics: Diagnostics, label: Label) -> TextTable:
    header = ["figure"]
    rows = [[_NAMES[figure]] for figure in CLASS_FIGURES]
    for basis, by_class in by_basis(diagnostics).items():
        header += [_HEADINGS[basis], "count"]
        for row, figure in zip(rows, CLASS_FIGURES):
            row += [_cell(by_class[label], figure), _count(diagnostics, by_class[label], figure)]
    return TextTable(header, rows, text_columns=(0,))


def _of_each_class(diagnostics: Diagnostics, by_class: dict[Label, ClassFigures]) -> Parts:
    """Return two tables, since one would be too wide. Of many classes they have the worst found."""
    labels = list(by_class)
    if len(labels) > MOST_CLASSES_IN_A_GRID:
        labels = _by_rising(by_class, "sensitivity")[:_MOST_CLASSES_LISTED]
    rates = []
    predictive = []
    for label in labels:
        figures = by_class[label]
        row = [str(label)]
        for figure in CLASS_FIGURES[:2]:
            row += [_cell(figures, figure), _count(diagnostics, figures, figure)]
        rates.append(row)
        predictive.append([str(label), *(_cell(figures, figure) for figure in CLASS_FIGURES[2:])])
    parts: Parts = [
        TextTable(
            ["class", "sensitivity (95%)", "count", "specificity (95%)", "count"], rates, (0,)
        ),
        TextTable(["class", *(_NAMES[figure] for figure in CLASS_FIGURES[2:])], predictive, (0,)),
    ]
    if len(labels) < len(by_class):
        parts.append(
            f"These are the {len(labels)} of {len(by_class):,} classes with the lowest "
            "sensitivity. The JSON has them all."
        )
    return parts


def _by_rising(by_class: dict[Label, ClassFigures], figure: str) -> list[Label]:
    """Return the classes for which a figure is defined, from its lowest value to its highest."""
    values = {label: getattr(figures, figure).value for label, figures in by_class.items()}
    defined = [label for label, value in values.items() if not math.isnan(value)]
    return sorted(defined, key=values.__getitem__)


def _cell(figures: ClassFigures, figure: str) -> str:
    """Return a figure with its interval, as a paper prints it."""
    estimate: Estimate = getattr(figures, figure)
    value = estimate.value
    low, high = estimate.interval
    if math.isnan(value):
        return "undefined"
    if figure in _RATIOS:
        return _ratio(value) + ("" if math.isnan(low) else f" ({_ratio(low)}–{_ratio(high)})")
    if math.isnan(low):
        return percent(value)
    decimals = _decimals(min(value, 1 - value) or high - low)
    return f"{value:.{decimals}%} ({100 * low:.{decimals}f}–{high:.{decimals}%})"


def _decimals(distance: float) -> int:
    """Return the decimals of a percentage that show two digits of its distance from 0 or 100."""
    if distance < _LEAST_DISTANCE:
        return 1
    return max(1, -1 - math.floor(math.log10(distance)))


def _ratio(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    if math.isinf(value):
        return "∞"
    if value >= 1e5:
        return f"{value:.1e}"
    if value >= 99.95:
        return f"{value:,.0f}"
    if value >= 1:
        return f"{value:#.3g}"
    return f"{value:#.2g}" if value else "0"


def _count(diagnostics: Diagnostics, figures: ClassFigures, figure: str) -> str:
    footing = footing_of(diagnostics)
    counts = counts_behind(figures, footing.axes, footing.has_stated_priors)
    return "/".join(map(count_text, counts.get(figure, ())))


def _notes(diagnostics: Diagnostics, shown: list[Basis]) -> list[str]:
    footing = footing_of(diagnostics)
    axes = footing.axes
    notes = [f"PPV and NPV hold at {_prevalence(diagnostics)}."]
    if diagnostics.tuned is not None:
        notes += [_MEANINGS[basis] for basis in shown]
    if axes.extra:
        undeclared = " or ".join(map(str, axes.extra))
        notes.append(f"A decision of {undeclared} counts as a negative result for every class.")
    if not axes.in_library.all():
        notes.append("Confusers are among the rest.")
    if not footing.is_plain:
        notes.append("The intervals allow for the weights or groups.")
        if Basis.TUNING in shown and not _has_intervals(diagnostics.tuned or {}):
            notes[-1] = (
                "With weights or groups, a mixture or a policy from Dask has no intervals as tuned."
            )
    return notes


def _has_intervals(by_class: dict[Label, ClassFigures]) -> bool:
    return any(not math.isnan(figures.sensitivity.interval[0]) for figures in by_class.values())


def _prevalence(diagnostics: Diagnostics) -> str:
    """Return the prevalence at which the figures hold, in words."""
    is_stated = footing_of(diagnostics).has_stated_priors
    first, *others = [list(by_class.values()) for by_class in by_basis(diagnostics).values()]
    if len(first) > 1:
        return "the stated priors" if is_stated else "the sample's class shares"
    share = percent(first[0].prevalence)
    if is_stated:
        return f"the stated prevalence of {share}"
    if others and percent(others[0][0].prevalence) != share:
        later = percent(others[0][0].prevalence)
        return f"each sample's own prevalence: {share} as tuned, and then {later}"
    return f"the sample's prevalence of {share}"


def brief_sentence(diagnostics: Diagnostics) -> str:
    """Return the figures to expect in one sentence, for a summary with no room for the table."""
    basis, by_class = by_basis(diagnostics).popitem()
    opening = _HEADINGS[basis].capitalize()
    if len(by_class) > 1:
        spans = filter(None, (_span(by_class, figure) for figure in ("sensitivity", "ppv")))
        return f"{opening}, {', and '.join(spans)}."
    ((label, figures),) = by_class.items()
    cells = [f"{_NAMES[figure]} {_cell(figures, figure)}" for figure in CLASS_FIGURES]
    return (
        f"{opening}, for {label}: {', '.join(cells[:2])}; at {percent(figures.prevalence)} "
        f"prevalence, {', '.join(cells[2:4])}."
    )


def _span(by_class: dict[Label, ClassFigures], figure: str) -> str:
    labels = _by_rising(by_class, figure)
    if not labels:
        return ""
    least, most = (
        f"{percent(getattr(by_class[label], figure).value)} ({label})"
        for label in (labels[0], labels[-1])
    )
    return f"{_NAMES[figure]} runs from {least} to {most}"


def cost_parts(diagnostics: Diagnostics) -> Parts:
    """Return the table of net benefit, detection costs, EER and Cllr, and its notes, if any."""
    footing = footing_of(diagnostics)
    decisions = f"decisions, {_HEADINGS[footing.decisions]}"
    scores = scores_in_words(diagnostics)
    figures = [
        ("net benefit", diagnostics.net_benefit, decisions),
        ("actual detection cost", diagnostics.detection_cost, decisions),
        ("minimum detection cost", diagnostics.min_detection_cost, scores),
        ("Cllr", diagnostics.cllr, scores),
        ("minimum Cllr", diagnostics.min_cllr, scores),
    ]
    rows = [[name, f"{value:.4g}", basis] for name, value, basis in figures if value is not None]
    if diagnostics.equal_error_rate is not None:
        rows.append(["equal error rate", percent(diagnostics.equal_error_rate), scores])
    if not rows:
        return []
    notes = []
    if diagnostics.detection_cost is not None:
        notes.append(
            f"{_stakes(diagnostics)} A detection cost of 1 is that of the best constant decision."
        )
    if diagnostics.risk_threshold is not None:
        threshold = percent(diagnostics.risk_threshold)
        notes.append(f"Net benefit is at the risk threshold that those costs imply, {threshold}.")
    if diagnostics.cllr is not None:
        notes.append("A Cllr of 1 is that of saying nothing.")
    if diagnostics.min_cllr is not None:
        notes.append("A minimum is found with hindsight.")
    return [TextTable(["figure", "value", "rests on"], rows, (0, 2)), " ".join(notes)]


def cost_sentence(diagnostics: Diagnostics) -> str:
    """Return the same figures in a sentence or two, or nothing if there are none."""
    footing = footing_of(diagnostics)
    sentences = []
    if diagnostics.detection_cost is not None:
        benefit = ""
        if diagnostics.net_benefit is not None and diagnostics.risk_threshold is not None:
            threshold = percent(diagnostics.risk_threshold)
            benefit = f", and net benefit {diagnostics.net_benefit:.4g} at a risk of {threshold}"
        sentences.append(
            f"{_HEADINGS[footing.decisions].capitalize()}, {_costs(diagnostics)}: detection cost "
            f"{diagnostics.detection_cost:.4g}{benefit}."
        )
    if diagnostics.equal_error_rate is not None:
        named = {
            "minimum detection cost": diagnostics.min_detection_cost,
            "Cllr": diagnostics.cllr,
            "minimum Cllr": diagnostics.min_cllr,
        }
        figures = [f"{name} {value:.4g}" for name, value in named.items() if value is not None]
        sentences.append(
            f"The {scores_in_words(diagnostics)}: EER {percent(diagnostics.equal_error_rate)}, "
            f"{', '.join(figures)}."
        )
    return " ".join(sentences)


def scores_in_words(diagnostics: Diagnostics) -> str:
    """Return what the figures of the policy's scores rest on."""
    basis = footing_of(diagnostics).scores
    if basis is None:
        return ""
    what = "score" if diagnostics.calibration is None else "probabilities"
    return f"{what}, {'on all the events' if basis is Basis.TUNING else _HEADINGS[basis]}"


def _stakes(diagnostics: Diagnostics) -> str:
    _, by_class = by_basis(diagnostics).popitem()
    label, figures = list(by_class.items())[-1]
    return f"These hold where {percent(figures.prevalence)} are {label}, {_costs(diagnostics)}."


def _costs(diagnostics: Diagnostics) -> str:
    costs = footing_of(diagnostics).costs
    if costs is None:
        return "with the two error rates counting equally"
    if costs[0] == costs[1]:
        return "with both errors costing the same"
    return f"with a miss costing {costs[0]:g} and a false alarm {costs[1]:g}"
