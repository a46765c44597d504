"""The answer in plain words: what to deploy, the errors to expect, and how sure that is."""

import functools
from dataclasses import dataclass

import numpy as np

from rocfold.core.conditions import in_words
from rocfold.functionals.public import bare_functional
from rocfold.points.figures import BROKEN, MET
from rocfold.points.operating_point import OperatingPoint, has_budget
from rocfold.report import sections
from rocfold.report.text_table import commonest_errors, percent
from rocfold.report.words import Wording, few
from rocfold.results.base import Result, origin_of
from rocfold.results.baselines import constant_value_on
from rocfold.results.deployment import Advice, advice_for
from rocfold.results.evaluation import Evaluation
from rocfold.results.fusion import Fusion
from rocfold.results.recommendation import Recommendation

_MOST_SYSTEMS_NAMED = 6
_ERRORS_NAMED = 3


@dataclass(frozen=True)
class Answer:
    """The top of the report. `name`, `point` and `single` are those of the recommendation."""

    name: str
    point: OperatingPoint
    single: OperatingPoint
    headline: str
    errors: list[str]
    # Whether fusion helps, if any was tried.
    fusion: str | None
    certainty: list[str]


def answer_to(result: Evaluation, words: Wording) -> Answer:
    """Return the result's recommendation, with the sentences that go with it."""
    advice = advice_for(result)
    return Answer(
        name=advice.name,
        point=advice.point,
        single=advice.single,
        headline=_headline(result, advice),
        errors=errors_in_words(result, advice.point, words),
        fusion=capitalised(words.verdict(result)) if isinstance(result, Fusion) else None,
        certainty=certainty(result, advice.point, words),
    )


def capitalised(sentence: str) -> str:
    """Return the sentence with a capital first letter, and the names in it as they are."""
    return sentence[0].upper() + sentence[1:]


def _headline(result: Evaluation, advice: Advice) -> str:
    point = advice.point
    if not point.feasible:
        return f"No policy was found that meets the limits; {advice.name} comes nearest"
    what = advice.name
    if advice.is_fusion:
        what = f"the fusion of {few(list(advice.single.policy.systems), _MOST_SYSTEMS_NAMED)}"
    elif isinstance(result, Fusion):
        what += " alone"
    constant = result.constant
    is_no_better = functools.partial(is_no_better_than_constant, result, point)
    if is_no_better((point.held_out or point).value):
        return f"Even {what} does no better than deciding {constant.name}"
    # Among many useless systems, one always looks best.
    may_be_luck = origin_of(result).close_winner == advice.name
    if may_be_luck and point.held_out and any(map(is_no_better, point.held_out.interval)):
        return f"No system is shown to do better than deciding {constant.name}"
    return f"Deploy {what}" if point is advice.single else f"Deploy {what}, as a random mixture"


def is_no_better_than_constant(result: Result, point: OperatingPoint, value: float) -> bool:
    """Return whether one decision for every event is allowed, and reaches a value of the point.

    It asks no system, so any price that adds to the costs counts against the point.
    """
    sign = bare_functional(result.functional).sign
    value += added_price(result, point)
    return result.constant.feasible and sign * (value - constant_beside(result, point)) >= -1e-12


def added_price(result: Result, point: OperatingPoint) -> float:
    """Return what the point pays for an event, if that adds to the costs, or else 0."""
    prices = origin_of(result).goal.prices
    return (point.price or 0.0) if prices is not None and prices.add_to_costs else 0.0


def constant_beside(result: Result, point: OperatingPoint) -> float:
    """Return the constant decision's value on the events that judged the point."""
    if not result.tested or point.held_out is None:
        return result.constant.value
    # Test events may have another mix of classes.
    totals = point.held_out.confusion.counts.sum(axis=1)
    return constant_value_on(result.constant, origin_of(result).goal, totals)


def errors_in_words(
    result: Result, point: OperatingPoint, words: Wording, is_brief: bool = False
) -> list[str]:
    """Return the sentences on the value to expect, the commonest errors, and each limit."""
    figures = point.held_out or point
    confusion = figures.confusion
    commonest = [
        f"{confusion.labels[truth]} as {confusion.decisions[decision]} "
        f"({percent(confusion.rates[truth, decision])} of that class)"
        for truth, decision in commonest_errors(confusion, 2 if is_brief else _ERRORS_NAMED)
    ]
    lines = [_expectation(result, point, words, with_interval=is_brief)]
    if is_brief:
        lines += _about_mixing(result, point, words)
    declarations = figures.declarations
    if is_brief and declarations is not None:
        among = "the library's events" if declarations.confuser_acceptance else "the events"
        lines.append(
            f"It declares {percent(declarations.declaration_rate)} of {among}, and "
            f"{percent(declarations.correct_given_declared)} of those rightly."
        )
    if commonest:
        lines.append(f"The commonest errors are deciding {', '.join(commonest)}.")
    else:
        lines.append("No error was seen.")
    where = "on these events" if point.held_out is None else "on new events"
    guarantee = sections.guarantee_of(point)
    for limit in figures.limits[: len(figures.limits) - has_budget(point)]:
        measure = f"it measures {limit.value:.3g}"
        if limit.condition is not None:
            measure = f"at worst, in {in_words(limit.condition)}, {measure}"
        if guarantee and limit.status != BROKEN:
            lines.append(f"The limit {limit} is guaranteed {guarantee}: {measure}.")
            continue
        status = {MET: "is met", BROKEN: "is broken"}.get(limit.status, "may or may not hold")
        lines.append(f"The limit {limit} {status} {where}: {measure}.")
    return lines


def _expectation(result: Result, point: OperatingPoint, words: Wording, with_interval: bool) -> str:
    value = words.value((point.held_out or point).value)
    figure = f"{value} error" if words.is_error_rate else f"the {words.measure} to be {value}"
    when = "If new events were just like these" if point.held_out is None else "On new events"
    if with_interval and point.held_out is not None:
        return f"{when}, expect {figure}, with a 95% interval of {words.interval(point.held_out)}."
    if with_interval and _single_behind(result, point).held_out is None:
        return f"Nothing was held out, so it is optimistic to expect {figure}."
    text = f"{when}, expect {figure}."
    constant = result.constant
    unaided = constant_beside(result, point)
    if constant.feasible and not np.isnan(unaided) and not with_interval:
        text += f" With no classifier at all ({constant.name}) it would be {words.value(unaided)}."
    return text


def _single_behind(result: Result, point: OperatingPoint) -> OperatingPoint:
    """Return the best single policy of which the point is the mixture, or else the point itself."""
    singles = [result.best, *(result.systems.values() if isinstance(result, Evaluation) else ())]
    return next((single for single in singles if single.mixture is point), point)


def _about_mixing(result: Result, point: OperatingPoint, words: Wording) -> list[str]:
    """Return, if a mixture was asked for, how it stands to the best single policy."""
    single = _single_behind(result, point)
    if single is point:
        is_declined = words.wants_mixture and point.mixture is not None
        return [sections.NO_BETTER_MIXTURE] if is_declined else []
    if not single.feasible:
        return ["No single policy was found that meets the limits, but the mixture does."]
    text = f"As tuned, the best single policy's {words.measure} is {words.value(single.value)}"
    if single.held_out is not None:
        text += f", and held out it is {words.value(single.held_out.value)}"
        text += f" ({words.interval(single.held_out)})"
    return [f"{text}."]


def certainty(result: Result, point: OperatingPoint, words: Wording) -> list[str]:
    """Return the sentences on how the point's figures were measured, and what is proven."""
    single = _single_behind(result, point)
    how = "on test events that played no part in the tuning"
    if not result.tested:
        how = (
            f"by repeating the whole tuning {result.folds} times, each without the events "
            "that it was then judged on"
        )
    if point.held_out is not None:
        lines = [
            f"The 95% interval of the {words.measure} is {words.interval(point.held_out)}. It was "
            f"measured {how}, and holds as long as new events are like these."
        ]
    elif single.held_out is not None:
        lines = [
            "The mixture's figures come from the events used for tuning, and new events are likely "
            f"to do worse. Every held-out figure is for a single policy, and was measured {how}."
        ]
    else:
        lines = [
            "Nothing was held out, so these figures come from the events used for tuning. New "
            "events are likely to do worse."
        ]
    # A recommendation says this with its errors, where the summary shows it too.
    if not isinstance(result, Recommendation):
        lines += _about_mixing(result, point, words)
    if point.feasible and isinstance(result, Recommendation) and not result.best.optimal:
        lines.append("It is meant to do well on new events, and is not proven the best on these.")
    elif point.optimal:
        lines.append("No other policy of its kind does better on these events: that is proven.")
    elif point.feasible:
        bound = "" if point.bound is None else f", and none can beat {words.value(point.bound)}"
        lines.append(f"It is the best policy found{bound}; it is not proven to be the best.")
    return lines
