"""The sections of a page that rest on the result's own figures: charts, heat maps and tables."""

import functools

from rocfold.core.conditions import in_words
from rocfold.inputs.conditions import MAX_CONDITIONS
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.public import saved_policy
from rocfold.report import field_figures, recommendation, sections, use
from rocfold.report.answer import Answer
from rocfold.report.conditions import condition_parts, conditions_of
from rocfold.report.drawing import as_svg
from rocfold.report.figures import caveat_of
from rocfold.report.layout.blocks import (
    Abreast,
    Block,
    Folded,
    Heading,
    HeatMap,
    Note,
    Picture,
    Section,
    Steps,
)
from rocfold.report.layout.interval_chart import MOST_CHARTED, ChartRow, IntervalChart
from rocfold.report.price_figure import plot_prices
from rocfold.report.words import Wording
from rocfold.results.base import Result
from rocfold.results.deployment import leading_points
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion
from rocfold.results.recommendation import Recommendation

_MOST_CONFUSIONS = 6
_MOST_CONDITION_CONFUSIONS = 60
# Widths and heights in inches.
_FIELD_PLOT_SIZE = (4, 3.6)
_PRICES_SIZE = (5, 3.6)
_WIDER_INTERVALS = (
    "A held-out interval here can be wider than that of the same rate above. It also allows for "
    "this very policy's cut lying some way from those of the folds."
)


def _chart(
    result: Result, words: Wording, rows: list[ChartRow], reference: tuple[float, str] | None = None
) -> IntervalChart:
    return IntervalChart(
        measure=words.measure,
        rows=rows,
        write=words.value,
        lower_is_better=result.functional.direction == "min",
        reference=reference,
    )


def ranking(result: Result, answer: Answer, words: Wording) -> Section:
    """Return the chart of the candidates or the systems, and what was found among them."""
    if isinstance(result, Recommendation):
        return Section("ranking", "How the candidates compare", _candidates(result, words))
    assert isinstance(result, Evaluation)
    rows = [
        ChartRow(
            name=name,
            estimate=point.held_out,
            tuned=point.value,
            remark=caveat_of(point) or words.search(point),
            is_chosen=name == answer.name,
        )
        for name, point in leading_points(result, MOST_CHARTED).items()
    ]
    blocks: list[Block] = [
        _chart(result, words, rows),
        sections.systems(result, words),
        Note(sections.systems_note(result, words)),
    ]
    if answer.point is not answer.single:
        blocks.insert(0, Note("These figures are for single policies, and not for the mixture."))
    if isinstance(result, Fusion):
        blocks += [Heading("Fusion rules"), sections.rules(result, words)]
        blocks += sections.fusion_notes(result, words)
    return Section("ranking", "How the systems compare", blocks)


def _candidates(result: Recommendation, words: Wording) -> list[Block]:
    table = recommendation.candidates_table(result, words, len(result.candidates), with_tuned=True)
    remarks = {name: remark for name, *_, remark in table.rows}
    # Those with a remark stay in the chart, however many there are.
    by_interest = sorted(result.candidates, key=lambda name: not remarks[name])[:MOST_CHARTED]
    rows = []
    for name, point in result.candidates.items():
        price = (point.held_out or point).price
        row = ChartRow(
            name=name,
            estimate=point.held_out,
            tuned=point.value,
            remark=remarks[name],
            aside="" if price is None else f"price {use.price_text(price)}",
            is_chosen=name == result.name,
        )
        if name in by_interest:
            rows.append(row)
    blocks: list[Block] = [_chart(result, words, rows)]
    if len(rows) < len(result.candidates):
        blocks.append(Folded(f"All {len(result.candidates)} candidates", [table]))
    blocks.append(Note(recommendation.table_note(result)))
    return [*blocks, *recommendation.findings(result, words, with_intervals=True), *result.notes]


def confusions(result: Result, answer: Answer, words: Wording) -> Section:
    """Return the heat maps and the limits of the advised policy, and those of the next best."""
    point = answer.point
    note = (
        "Each row is a true class, shared out among the decisions. Right decisions are blue and "
        "bold, and errors are orange. The small figure is the number of events."
    )
    if point.held_out is not None and not result.tested:
        note += " The held-out confusion pools the policies that were tuned in the folds."
    blocks: list[Block] = [Note(note), *_errors_of(point, result.tested)]
    if point.declarations is not None:
        blocks.append(sections.declarations(point, point.declarations))
    if point.mixture is not None and words.shows_mixture(point):
        blocks.append(_mixture(point.mixture, words))
    for name, other in leading_points(result, _MOST_CONFUSIONS).items():
        if name != answer.name:
            steps = Steps(saved_policy(other.policy).outline())
            blocks.append(
                Folded(f"The same for {name}", [steps, *_errors_of(other, result.tested)])
            )
    return Section("confusions", "Which errors", blocks)


def _errors_of(point: OperatingPoint, is_tested: bool) -> list[Block]:
    """Return the held-out confusion beside the policy's own, and any limits."""
    maps = [HeatMap("As tuned: this policy on these events", point.confusion)]
    if point.held_out is not None:
        title = "This policy on the test events" if is_tested else "Held out: what to expect"
        maps.insert(0, HeatMap(title, point.held_out.confusion))
    return [Abreast(maps), *([sections.limits(point)] if point.limits else [])]


def _mixture(mixture: OperatingPoint, words: Wording) -> Folded:
    return Folded(
        f"On these events, a random mixture meets the limits at {words.value(mixture.value)}",
        [
            Steps(saved_policy(mixture.policy).outline()),
            HeatMap("Its expected confusion on these events", mixture.confusion),
        ],
    )


def accuracy(result: Result, answer: Answer) -> Section:
    """Return the advised policy's figures as a clinical paper has them."""
    parts = field_figures.diagnostic_parts(result)
    blocks = [Note(part) if isinstance(part, str) else part for part in parts]
    if answer.point.held_out is not None and not result.tested:
        blocks.append(Note(_WIDER_INTERVALS))
    return Section("accuracy", "Sensitivity, specificity and predictive values", blocks)


def field_curves(result: Result) -> Section:
    """Return the decision curve, the calibration and the DET curve, with their single figures."""
    plots = field_figures.field_plots(result)
    pictures = [
        Picture(as_svg(plot.draw, _FIELD_PLOT_SIZE), plot.title, plot.title, plot.caption)
        for plot in plots
    ]
    parts = field_figures.matcher_parts(result)
    blocks: list[Block] = [Abreast(pictures)] if pictures else []
    blocks += [Note(part) if isinstance(part, str) else part for part in parts]
    title = "Net benefit and detection cost" if parts else "Can the probabilities be trusted?"
    return Section("benefit", title, blocks)


def conditions(result: Result, answer: Answer, words: Wording) -> Section:
    """Return the chart and the table of the conditions, if there are any."""
    point = answer.single
    figures = conditions_of(point)
    blocks: list[Block] = list(condition_parts(point, words.measure, words.value, MAX_CONDITIONS))
    held_out = point.held_out
    if held_out is not None and 1 < len(figures) <= MOST_CHARTED:
        rows = [
            ChartRow(name=in_words(each.condition), estimate=each, aside=f"{each.events:,} events")
            for each in figures
        ]
        blocks.insert(1, _chart(result, words, rows, (held_out.value, "over all the conditions")))
    if isinstance(result, Recommendation):
        blocks += use.condition_verdict(result, words)
    maps = [
        HeatMap(in_words(each.condition), each.confusion)
        for each in figures[:_MOST_CONDITION_CONFUSIONS]
    ]
    if maps:
        which = "each condition" if len(maps) == len(figures) else f"the first {len(maps)}"
        blocks.append(Folded(f"The confusion in {which}", [Abreast(maps)]))
    return Section("conditions", "In each condition", blocks)


def prices(result: Result, words: Wording) -> Section:
    """Return the held-out value against the mean price, if there are prices."""
    blocks: list[Block] = []
    if isinstance(result, Recommendation):
        blocks += use.price_list(result)
        if result.price_curve:
            svg = as_svg(functools.partial(plot_prices, result), _PRICES_SIZE)
            blocks.append(Picture(svg, f"The {words.measure} against the mean price"))
        blocks += use.price_parts(result, words)
    return Section("prices", "What the price buys", blocks)


def looks(result: Result, words: Wording) -> Section:
    """Return the held-out value by the number of looks, if objects have several."""
    blocks: list[Block] = []
    if isinstance(result, Recommendation) and result.by_looks:
        rows = [
            ChartRow(name="1 look" if most == 1 else f"up to {most} looks", estimate=value)
            for most, value in result.by_looks.items()
        ]
        note = "Each row takes only the first looks at each object, and is tuned for that."
        blocks = [Note(note), _chart(result, words, rows)]
    return Section("looks", "What more looks buy", blocks)
