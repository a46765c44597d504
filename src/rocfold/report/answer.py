"""The answer in plain words: what to deploy, the errors to expect, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from rocfold.points.figures import BROKEN, MET
from rocfold.points.operating_point import OperatingPoint
from rocfold.report.sections import few
from rocfold.report.text_table import commonest_errors, percent
from rocfold.report.words import Wording
from rocfold.results.evaluation import Evaluation, origin_of
from rocfold.results.fusion import Fusion, fusion_name


@dataclass(frozen=True)
class Answer:
    """`point` is the one to deploy: a fusion's only where it has earned its complexity."""

    name: str
    point: OperatingPoint
    # The same, unless that is a random mixture.
    single: OperatingPoint
    headline: str
    errors: list[str]
    fusion: str | None
    certainty: list[str]


def answer_to(result: Evaluation, words: Wording) -> Answer:
    name = result.ranking[0]
    point: OperatingPoint = result.systems[name]
    what, fusion = name, None
    if isinstance(result, Fusion):
        sentence = words.verdict(result)
        fusion = sentence[0].upper() + sentence[1:]
        if result.verdict == "better" or (result.best.feasible and not point.feasible):
            name, point = fusion_name(result), result.best
            what = f"the fusion of {few(list(getattr(point.policy, 'systems', ())), 6)}"
        else:
            what += " alone"
    shown = (
        point.mixture
        if origin_of(result).recipe.arguments.get("mixture") and point.mixture
        else point
    )
    headline = f"Deploy {what}" + ", as a random mixture" * (shown is not point)
    sign, constant = 1 if result.functional.direction == "min" else -1, result.constant
    if not shown.feasible:
        headline = f"No policy was found that meets the limits; {name} comes nearest"
    elif constant.feasible and sign * ((shown.held_out or shown).value - constant.value) >= -1e-12:
        headline = f"Even {what} does no better than deciding {constant.name}"
    errors, certainty = _errors(result, shown, words), _certainty(result, shown, words)
    return Answer(name, shown, point, headline, errors, fusion, certainty)


def _errors(result: Evaluation, point: OperatingPoint, words: Wording) -> list[str]:
    unseen, measure = point.held_out, words.measure
    seen = unseen or point
    figure = (
        f"{words.value(seen.value)} {measure}"
        if words.is_error_rate
        else f"{words.value(seen.value)} ({measure})"
    )
    lines = [
        f"If new events were just like these, expect {figure}."
        if unseen is None
        else f"On new events, expect {figure}."
    ]
    if result.constant.feasible and not np.isnan(result.constant.value):
        lines[0] += (
            f" With no classifier at all ({result.constant.name}) it would be "
            f"{words.value(result.constant.value)}."
        )
    confusion = seen.confusion
    commonest = [
        f"{confusion.labels[truth]} as {confusion.decisions[decision]} "
        f"({percent(confusion.rates[truth, decision])} of that class)"
        for truth, decision in commonest_errors(confusion, 3)
    ]
    lines.append(
        f"The commonest errors are deciding {', '.join(commonest)}."
        if commonest
        else "No error was seen."
    )
    for limit in seen.limits:
        status = {MET: "is met", BROKEN: "is broken"}.get(limit.status, "may or may not hold")
        where = "on these events" if unseen is None else "on new events"
        lines.append(f"The limit {limit} {status} {where}: it measures {limit.value:.3g}.")
    return lines


def _certainty(result: Evaluation, point: OperatingPoint, words: Wording) -> list[str]:
    if point.held_out is None:
        lines = [
            "Nothing was held out, so these figures come from the events used for tuning. New "
            "events are likely to do worse."
        ]
    else:
        how = (
            "on test events that played no part in the tuning"
            if result.tested
            else f"by repeating the whole tuning {result.folds} times, each without the events "
            "that it was then judged on"
        )
        lines = [
            f"The 95% interval of the {words.measure} is {words.interval(point.held_out)}. It was "
            f"measured {how}, and holds as long as new events are like these."
        ]
    if point.optimal:
        lines.append("No other policy of its kind does better on these events: that is proven.")
    elif point.feasible:
        bound = "" if point.bound is None else f", and none can beat {words.value(point.bound)}"
        lines.append(f"It is the best policy found{bound}; it is not proven to be the best.")
    return lines
