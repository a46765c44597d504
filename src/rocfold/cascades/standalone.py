"""Cascades for one event, with the standard library alone. A system is read only if it is asked.

An export holds these definitions as they stand here, so their constants are written out.
"""

import math
from collections.abc import Mapping
from typing import Any

from rocfold.policies.standalone import cuts_passed, decide, other, read
from rocfold.transforms.standalone import fuse_scores


def decide_cascade(policy: Any, event: Any, rng: Any) -> Any:
    chances = cascade_probabilities(policy, event)
    return None if chances is None else decide(policy["then"], chances, rng)


def cascade_probabilities(policy: Any, event: Any) -> Any:
    """The probabilities at the stage where the event stops; None if an answer is missing."""
    require_by_name(event)
    systems = {system["name"]: system for system in policy["inputs"]}
    answers: dict[str, Any] = {}
    for stage in policy["stages"]:
        for name in stage["asks"]:
            answers[name] = read(systems[name], event)
            if answers[name] is None:
                return None
        chances = fuse_scores(stage["fusion"], [answers[name] for name in stage["fuses"]])
        is_last = stage["gate"] is None or policy["bar"] == "never"
        if is_last or worth_of_asking(stage["gate"], chances) < float(policy["bar"]):
            break
    return chances


def worth_of_asking(gate: Any, chances: list[float]) -> float:
    """The logarithm of the expected gain per unit of price."""
    expected = [sum(p * cost for p, cost in zip(chances, costs)) for costs in zip(*gate["costs"])]
    at_stake, next_least = (cost + 1e-9 for cost in sorted(expected)[:2])
    closeness = at_stake / next_least
    doubt = max(1 - max(chances), 0) + 1e-9
    features = [1.0, math.log(at_stake), math.log(closeness), closeness, math.log(doubt)]
    features += [math.sqrt(chance) for chance in chances]
    worths = [sum(a * b for a, b in zip(weights, features)) for weights in gate["weights"]]
    return float(round(max(worths), 7))


def decide_cut_cascade(policy: Any, event: Any, rng: Any) -> Any:
    require_by_name(event)
    low, high = policy["low"], policy["high"]
    scores = read(low["system"], event)
    if scores is None:
        return None
    if cuts_passed(high, scores, [high["threshold"]]):
        return high["positive"]
    if not cuts_passed(low, scores, [low["threshold"]]):
        return other(low["decisions"], low["positive"])
    return decide(policy["between"], event)


def require_by_name(event: Any) -> None:
    if not isinstance(event, Mapping):
        raise ValueError("A cascade predicts from a dict with each system's scores or function.")
