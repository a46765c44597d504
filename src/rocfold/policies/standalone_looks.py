"""Combining one object's looks, with the standard library alone, as `core.looks` does.

An export holds these definitions as they stand here, so their constants are written out.
"""

import math
import statistics
from typing import Any

from rocfold.policies.standalone import read


def combine_looks(system: Any, event: Any) -> Any:
    """The system's scores for an object, from its list of looks; None if all are missing."""
    combining = system["looks"]
    of_one_look = {name: value for name, value in system.items() if name != "looks"}
    if combining["of"] == "labels":
        of_one_look["form"] = "labels"
    looks = [read(of_one_look, look) for look in event["looks"]]
    looks = [look for look in looks if look is not None]
    if not looks:
        return None
    if combining["of"] == "labels":
        looks = [[float(look == label) for label in system["classes"]] for look in looks]
    looks = [[min(max(score, -1e150), 1e150) for score in look] for look in looks]
    combine = combine_scores if combining["of"] == "scores" else combine_probabilities
    parts = map(math.frexp, combine(combining["way"], looks))
    return [math.ldexp(round(fraction * 2**40), exponent - 40) for fraction, exponent in parts]


def combine_scores(way: str, looks: list[list[float]]) -> list[float]:
    if way == "maximum":
        return [max(column) for column in zip(*looks)]
    if way == "vote":
        return [statistics.median(column) for column in zip(*looks)]
    if way == "mean-of-logs":
        logs = [[math.log(max(score, 1e-300)) for score in look] for look in looks]
        return [math.exp(total / len(looks)) for total in column_sums(logs)]
    return [total / len(looks) for total in column_sums(looks)]


def combine_probabilities(way: str, looks: list[list[float]]) -> list[float]:
    is_one_score = len(looks[0]) == 1
    if way in ("mean-of-logs", "sum-of-logs"):
        chances = [[1 - look[0], look[0]] for look in looks] if is_one_score else looks
        logs = [[math.log(max(chance, 0) + 1e-6) for chance in look] for look in chances]
        divisor = len(looks) if way == "mean-of-logs" else 1
        totals = [total / divisor for total in column_sums(logs)]
        shares = as_shares([math.exp(max(total - max(totals), -700.0)) for total in totals])
        return shares[1:] if is_one_score else shares
    if is_one_score:
        return combine_scores(way, looks)
    if way == "vote":
        votes = [as_shares([float(score == max(look)) for score in look]) for look in looks]
        return combine_scores("mean", votes)
    return as_shares(combine_scores(way, looks))


def as_shares(odds: list[float]) -> list[float]:
    total = sum(odds)
    return [value / total for value in odds] if total > 0 else odds


def column_sums(rows: list[list[float]]) -> list[float]:
    """Added in order, since `sum` rounds differently from one Python to the next."""
    totals = [0.0] * len(rows[0])
    for row in rows:
        totals = [total + value for total, value in zip(totals, row)]
    return totals
