"""What `recommend` says: the answer first, and then the evidence."""

import math

from rocfold.core.conditions import in_words
from rocfold.core.errors import printable
from rocfold.inference.held_out import keeps_limits, overstep
from rocfold.points.figures import Estimate, breaches
from rocfold.points.operating_point import has_budget, is_affordable
from rocfold.policies.public import bare_policy
from rocfold.report import sections, use
from rocfold.report.answer import (
    added_price,
    certainty,
    errors_in_words,
    is_no_better_than_constant,
)
from rocfold.report.conditions import MOST_IN_BRIEF, condition_parts, conditions_of
from rocfold.report.diagnostics import brief_sentence
from rocfold.report.summary import confusions_text, diagnostics_text, parts_text, wrapped
from rocfold.report.text_table import TextTable, confusion_table
from rocfold.report.words import Wording, few
from rocfold.results.base import origin_of
from rocfold.results.deployment import advised_diagnostics, as_asked
from rocfold.results.recommendation import Recommendation

_MOST_CANDIDATES_IN_BRIEF = 8
_MOST_SYSTEMS_IN_BRIEF = 6


def recommendation_text(result: Recommendation, with_details: bool) -> str:
    """Return what the command prints. Without the details, it fits one screen."""
    words = Wording(result)
    best = as_asked(result, result.best)
    name, diagnostics = advised_diagnostics(result)
    answer = [f"{headline(result)}.", *answer_lines(result, words)]
    if not with_details:
        answer.append(brief_sentence(diagnostics))
    most = len(result.candidates) if with_details else _MOST_CANDIDATES_IN_BRIEF
    table = candidates_table(result, words, most, with_tuned=with_details)
    parts: list[object] = [
        wrapped(answer),
        parts_text([table, *findings(result, words, with_details)]),
        *map(parts_text, further_sections(result, words, with_details)),
        wrapped(result.notes),
        wrapped(
            [*sections.setting(result, words, with_columns=with_details), *use.price_list(result)]
        ),
    ]
    if with_details:
        parts += [f"Policy: {best.policy}", confusions_text(best, result.tested)]
        for each in conditions_of(best):
            parts.append(f"In {in_words(each.condition)}:\n{confusion_table(each.confusion)}")
        if best.limits:
            parts.append(sections.limits(best))
        if best.declarations is not None:
            parts.append(sections.declarations(best, best.declarations))
        parts.append(diagnostics_text(diagnostics, name))
        parts.append(wrapped([*certainty(result, best, words), table_note(result)]))
    return printable("\n\n".join(filter(None, map(str, parts))))


def answer_lines(result: Recommendation, words: Wording) -> list[str]:
    """Return the sentences under the headline: what to expect, and the verdicts."""
    lines = errors_in_words(result, as_asked(result, result.best), words, is_brief=True)
    lines += use.price_sentence(result)
    if result.verdict is not None:
        lines.append(f"Verdict: {result.verdict} — {verdict(result, words)}")
    return lines + use.condition_verdict(result, words)


def further_sections(
    result: Recommendation, words: Wording, is_whole: bool
) -> list[list[str | TextTable]]:
    """Return the sentences and tables on the conditions, the prices and the looks."""
    most = len(conditions_of(result.best)) if is_whole else MOST_IN_BRIEF
    return [
        condition_parts(result.best, words.measure, words.value, most),
        use.price_parts(result, words),
        use.looks_parts(result, words),
    ]


def headline(result: Recommendation) -> str:
    """Return what to deploy, without a full stop."""
    best = result.best
    what = result.name
    systems = _systems_asked(result)
    if len(systems) > 1:
        method = what.removesuffix(" by condition")
        ending = "" if method == what else ", by condition"
        what = f"the {method} of {few(systems, _MOST_SYSTEMS_IN_BRIEF)}{ending}"
    elif result.rival is not None:
        what += ", alone"
    point = as_asked(result, best)
    if not point.feasible:
        return f"No policy was found that meets the limits; {what} comes nearest"
    constant = result.constant.name
    if added_price(result, point):
        constant += ", once its price is counted"
    if is_no_better_than_constant(result, point, (point.held_out or point).value):
        return f"Even {what} does no better than deciding {constant}"
    if point.held_out is not None and any(
        is_no_better_than_constant(result, point, end) for end in point.held_out.interval
    ):
        return f"Deploy {what}, though it is not shown to beat deciding {constant}"
    return f"Deploy {what}" if point is best else f"Deploy {what}, as a random mixture"


def _systems_asked(result: Recommendation) -> list[str]:
    """Return the names of the policy's systems, without any later stages that no event reaches."""
    policy = bare_policy(result.best.policy)
    first = [source.name for source in policy.always_asked]
    prices = origin_of(result).goal.prices
    if prices is not None and len(first) > 1 and result.best.price == prices.of(first):
        return first
    return [source.name for source in policy.inputs]


def verdict(result: Recommendation, words: Wording) -> str:
    """Return whether using several systems helps, as a sentence without its capital letter."""
    gain = result.gain
    if gain is None:
        return "whether fusion helps is not shown, because there are no held-out figures."
    if math.isnan(gain.value):
        return f"whether fusion helps is not shown, because the {words.measure} is undefined."
    if result.name == result.rival:
        return "one system alone is the better choice here."
    amount = words.amount(gain)
    what = "the cascade" if bare_policy(result.best.policy).asks_in_turn else "fusion"
    within = " within the budget" if has_budget(result.best) else ""
    on_rival = f"on the best single system{within}, {result.rival}"
    if result.verdict == "better":
        return f"{what} gains {amount} {on_rival}."
    if gain.interval[0] > 0:
        return f"{what} gains {amount} {on_rival}, but by breaking a limit."
    if result.verdict == "worse":
        return f"held out, {what} did worse than {result.rival}, with a gain of {amount}."
    return f"{what} is the usual winner, but here its gain {on_rival}, is {amount}."


def candidates_table(
    result: Recommendation, words: Wording, most: int, with_tuned: bool
) -> TextTable:
    """Return the table of the `most` leading candidates, among which are those that are named."""
    named = [result.name, result.rival, result.simplest]
    if result.price_curve:
        named += origin_of(result).landmarks
    by_interest = sorted(result.candidates, key=lambda name: name not in named)
    shown = [name for name in result.candidates if name in by_interest[:most]]
    rows = []
    for name in shown:
        point = result.candidates[name]
        held_out = ["", ""]
        if point.held_out is not None:
            held_out = [words.value(point.held_out.value), words.interval(point.held_out)]
        tuned = words.value(point.value) if with_tuned or point.held_out is None else ""
        price = (point.held_out or point).price
        paid = "" if price is None else use.price_text(price)
        rows.append([name, tuned, *held_out, paid, ", ".join(_remarks(result, name))])
    if len(shown) < len(result.candidates):
        rows.append([f"and {len(result.candidates) - len(shown)} more", *[""] * 5])
    header = ["candidate", "tuned", "held out", "95% interval", "price", "remark"]
    return TextTable(header, rows, text_columns=(0, 5))


def _remarks(result: Recommendation, name: str) -> list[str]:
    point = result.candidates[name]
    remarks = []
    if name == result.name and point.feasible:
        remarks.append("recommended")
    if name == result.rival:
        remarks.append("best single system")
    if name == result.simplest != result.name:
        remarks.append("simplest not shown worse")
    if point.optimal and bare_policy(point.policy).asks_in_turn:
        remarks.append("proven best of its kind as tuned")
    if not is_affordable(point):
        remarks.append("over budget")
    elif point.guaranteed is False:
        remarks.append("not guaranteed")
    elif not keeps_limits(point):
        held_out = () if point.held_out is None else point.held_out.limits
        remarks.append(f"breaks {breaches(held_out) or breaches(point.limits)}")
    elif overstep(point) > overstep(result.best):
        remarks.append("further beyond a limit" if overstep(result.best) else "beyond a limit")
    return remarks


def findings(result: Recommendation, words: Wording, with_intervals: bool) -> list[str]:
    """Return the lines on what each system adds, and on what sending only labels costs."""
    lines = []
    if result.contributions is not None:
        unit = ", in points" if words.is_error_rate and not with_intervals else ""
        added = [
            f"{name} {words.amount(gain) if with_intervals else words.change(gain.value)}"
            for name, gain in sorted(result.contributions.items(), key=lambda pair: -pair[1].value)
        ]
        most = len(added) if with_intervals else _MOST_SYSTEMS_IN_BRIEF
        lines.append(f"What each system adds to the fusion of scores{unit}: {few(added, most)}.")
    if result.cost_of_labels is not None:
        lines.append(_cost_of_labels(result.cost_of_labels, words))
    return lines


def _cost_of_labels(cost: Estimate, words: Wording) -> str:
    amount = words.amount(cost)
    if cost.interval[0] > 0:
        return f"Sending only labels costs {amount}."
    if cost.interval[1] < 0:
        return f"The fusion of labels beats that of scores, whose gain on it is {amount}."
    return f"Sending only labels is not shown to do worse: the scores gain {amount}."


def table_note(result: Recommendation) -> str:
    """Return the sentences that explain the table of candidates."""
    note = "Tuned figures come from the events used for tuning, and so are optimistic."
    if result.folds:
        note += (
            f" Held out, each candidate is tuned again in each of {result.folds} folds. For the "
            "recommended one, and for any best single system, the choice is made again too."
        )
    if result.folds and result.rival is not None:
        note += (
            " The best single system is the one that would be chosen alone, so its held-out figure "
            "may partly be another's."
        )
    if origin_of(result).goes_by_tuned_value:
        return f"{note} On Dask, the candidate with the best tuned value is recommended."
    if origin_of(result).goal.prices is not None:
        return (
            f"{note} A cascade usually does best where the prices matter, so it is recommended "
            "unless another candidate is shown to beat it."
        )
    return (
        f"{note} A fusion of scores, or for one system its recalibration, usually does best, so it "
        "is recommended unless another candidate is shown to beat it."
    )
