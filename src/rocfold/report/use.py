"""What `recommend` says of prices, of looks, and of deciding by condition."""

from collections.abc import Iterable

from rocfold.points.figures import Estimate
from rocfold.report.text_table import TextTable
from rocfold.report.words import Wording, few
from rocfold.results.base import origin_of
from rocfold.results.recommendation import Recommendation


def price_text(price: float) -> str:
    """Return a mean price."""
    return f"{price:,.0f}" if price >= 1000 else f"{price:.3g}"


def price_sentence(result: Recommendation) -> list[str]:
    """Return what the recommended policy pays, if there are prices."""
    prices = origin_of(result).goal.prices
    # Held-out figures may include other candidates' prices.
    price = result.best.price
    if prices is None or price is None:
        return []
    everything = price_text(prices.of(prices.by_system))
    text = f"It pays {price_text(price)} per event, where asking every system pays {everything}."
    if prices.add_to_costs:
        text += " The choice and the gains count that too."
    return [text]


def condition_verdict(result: Recommendation, words: Wording) -> list[str]:
    """Return whether a policy by condition beats the shared one, if that was tried."""
    gain = result.condition_gain
    pair = origin_of(result).condition_pair
    if pair is None:
        return []
    if gain is None:
        finding = "there are no held-out figures"
    else:
        finding = f"{pair[0]} gains {words.amount(gain)} on {pair[1]}"
    is_shown = result.condition_verdict == "better"
    if not is_shown and gain is not None and gain.interval[0] > 0:
        finding += ", but perhaps only by going nearer to a limit, or beyond it"
    if not is_shown and result.name == pair[0] and origin_of(result).conditions_matter:
        finding += ". It is recommended because the scores clearly behave differently by condition"
    return [f"By condition: {result.condition_verdict} — {finding}."]


def price_parts(result: Recommendation, words: Wording) -> list[str | TextTable]:
    """Return the cascade's held-out value at several prices under its title, or nothing."""
    if not result.price_curve:
        return []
    points = [(price_text(point.price), point) for point in result.price_curve]
    return [
        "The cascade at other budgets, held out:",
        _curve_table("mean price", points, words),
    ]


def looks_parts(result: Recommendation, words: Wording) -> list[str | TextTable]:
    """Return the held-out value by the number of looks under its title, or nothing."""
    if not result.by_looks:
        return []
    points = [(str(most), value) for most, value in result.by_looks.items()]
    return [
        "With only the first looks at each object, tuned for that and held out:",
        _curve_table("looks, at most", points, words),
    ]


def _curve_table(title: str, points: Iterable[tuple[str, Estimate]], words: Wording) -> TextTable:
    rows = [[place, words.value(point.value), words.interval(point)] for place, point in points]
    return TextTable([title, words.measure, "95% interval"], rows)


def price_list(result: Recommendation) -> list[str]:
    """Return the line that repeats the prices, so that one which was left out is seen to be 0."""
    prices = origin_of(result).goal.prices
    if prices is None:
        return []
    return [f"Prices: {few([f'{name} {price:g}' for name, price in prices.by_system.items()])}"]
