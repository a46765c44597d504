"""The few large figures at the top of a page about events."""

import math

from rocfold.core.conditions import in_words
from rocfold.points.figures import BROKEN, MET, LimitResult
from rocfold.points.operating_point import OperatingPoint, has_budget
from rocfold.report.answer import Answer, capitalised, constant_beside
from rocfold.report.layout.blocks import KeyFigure
from rocfold.report.use import price_text
from rocfold.report.words import Wording
from rocfold.results.base import Result, origin_of
from rocfold.results.fusion import Fusion
from rocfold.results.recommendation import Recommendation

_MOST_KEY_FIGURES = 4
_MOST_LIMITS = 2
VERDICTS = {"better": "fusion helps", "not-shown": "it may be luck", "worse": "fusion does harm"}


def key_figures(result: Result, answer: Answer, words: Wording) -> list[KeyFigure]:
    """Return the value to expect, and then whatever else matters most."""
    point = answer.point
    figures = [
        _value(point, words),
        *_limits(point),
        *_price(result, point),
        *_worst_condition(point, words),
        *_gain(result, answer, words),
        *_without_classifier(result, point, words),
    ]
    return figures[:_MOST_KEY_FIGURES]


def _value(point: OperatingPoint, words: Wording) -> KeyFigure:
    measure = capitalised(words.measure) if " " in words.measure else words.measure
    if words.is_error_rate:
        measure = "Error"
    if point.held_out is None:
        detail = "optimistic, since these events tuned it"
        return KeyFigure(f"{measure} on these events", words.value(point.value), detail)
    detail = f"95% interval {words.interval(point.held_out)}"
    return KeyFigure(f"{measure} on new events", words.value(point.held_out.value), detail)


def _limits(point: OperatingPoint) -> list[KeyFigure]:
    """Return the limits on errors, with any that are broken first."""
    limits = (point.held_out or point).limits
    on_errors = limits[: len(limits) - has_budget(point)]
    worst_first = sorted(on_errors, key=lambda limit: limit.status != BROKEN)
    return [_limit(limit, point) for limit in worst_first[:_MOST_LIMITS]]


def _limit(limit: LimitResult, point: OperatingPoint) -> KeyFigure:
    status = {MET: "met", BROKEN: "broken"}.get(limit.status, "may or may not hold")
    if point.guaranteed and limit.status != BROKEN:
        status = "guaranteed"
    detail = f"{status} on these events"
    if limit.interval is not None and not math.isnan(limit.value):
        low, high = limit.interval
        detail = f"{status}; 95% interval {low:.3g} to {high:.3g}"
    value = "undefined" if math.isnan(limit.value) else f"{limit.value:.3g}"
    is_beyond = limit.value > limit.limit if limit.direction == "min" else limit.value < limit.limit
    is_worry = limit.status == BROKEN or (is_beyond and status not in ("met", "guaranteed"))
    return KeyFigure(f"Limit {limit}", value, detail, is_worry)


def _price(result: Result, point: OperatingPoint) -> list[KeyFigure]:
    prices = origin_of(result).goal.prices
    if prices is None or point.price is None:
        return []
    detail = f"asking every system pays {price_text(prices.of(prices.by_system))}"
    if prices.budget is not None:
        detail = f"the budget is {price_text(prices.budget)}; {detail}"
    return [KeyFigure("Price per event", price_text(point.price), detail)]


def _worst_condition(point: OperatingPoint, words: Wording) -> list[KeyFigure]:
    held_out = point.held_out
    if held_out is None or held_out.worst_condition is None or held_out.difference is None:
        return []
    if len(held_out.conditions or ()) < 2:
        return []
    worst = held_out.worst_condition
    differ = held_out.difference.detected
    finding = "the conditions differ" if differ else "they are not shown to differ"
    detail = f"{in_words(worst.condition)}; {finding}"
    return [KeyFigure("In the worst condition", words.value(worst.value), detail, differ)]


def _gain(result: Result, answer: Answer, words: Wording) -> list[KeyFigure]:
    if not isinstance(result, Recommendation | Fusion):
        return []
    if isinstance(result, Recommendation) and result.name == result.rival:
        return []
    gain = result.gain
    verdict = result.verdict
    # The gain is that of the single policy, and says nothing of a mixture.
    if gain is None or math.isnan(gain.value) or answer.point is not answer.single:
        return []
    unit = " points" if words.is_error_rate else ""
    low, high = map(words.change, gain.interval)
    detail = f"{VERDICTS[str(verdict)]}; 95% interval {low} to {high}"
    value = f"{words.change(gain.value)}{unit}"
    return [KeyFigure("Gain from fusing the systems", value, detail, verdict == "worse")]


def _without_classifier(result: Result, point: OperatingPoint, words: Wording) -> list[KeyFigure]:
    value = constant_beside(result, point)
    if not result.constant.feasible or math.isnan(value) or value == 0:
        return []
    return [KeyFigure("With no classifier", words.value(value), f"deciding {result.constant.name}")]
