"""A policy by condition for one event, with the standard library alone.

An export holds these definitions as they stand here, so their constants are written out.
"""

import bisect
import contextlib
import datetime
import math
import re
from collections.abc import Mapping
from typing import Any

from rocfold.policies.standalone import decide, key, read
from rocfold.transforms.standalone import fuse_scores, fusion_features, softmax


def decide_by_condition(policy: Any, event: Any, rng: Any) -> Any:
    chances = corrected_probabilities(policy, event)
    if chances is None:
        return None
    condition = condition_of(policy, event)
    rule = policy["if_unseen"] if condition is None else condition.get("then", policy["then"])
    return decide(rule, chances, rng)


def corrected_probabilities(policy: Any, event: Any) -> Any:
    """The probabilities in the event's condition; None if it lacks a score that is needed."""
    condition = condition_of(policy, event)
    fusion = policy["fusion"]
    outputs = [read(system, event) for system in policy["inputs"]]
    if fusion["fallback"] is None and any(output is None for output in outputs):
        return None
    chances = fuse_scores(fusion, outputs)
    if condition is None or "pool" not in condition:
        return chances
    pooled, basic = fusion_features(fusion, outputs, {"gaps": False, "extra": False})
    pooled = [[math.log(chance + 1e-6) for chance in chances], *pooled]
    logits = []
    for place, row in enumerate(condition["matrix"]):
        from_pool = sum(weight * values[place] for weight, values in zip(condition["pool"], pooled))
        from_matrix = sum(weight * value for weight, value in zip(row, [1.0, *basic]))
        logits.append(math.log(chances[place]) + from_pool + from_matrix)
    return softmax(logits)


def condition_of(policy: Any, event: Any) -> Any:
    """The saved entry for the event's condition; None if the tuning never saw it."""
    rows = event["looks"] if "looks" in policy["inputs"][0] else [event]
    found = {tuple(condition_value(column, row) for column in policy["by"]) for row in rows}
    if len(found) > 1:
        raise ValueError("The looks of one object have different conditions.")
    if "lookup" not in policy:
        policy["lookup"] = {
            tuple(map(condition_key, entry["values"])): entry for entry in policy["conditions"]
        }
    return policy["lookup"].get(found.pop())


def condition_value(column: Any, row: Any) -> str:
    cells = {key(name): cell for name, cell in row.items()} if isinstance(row, Mapping) else {}
    cell = cells.get(key(column["name"]))
    # Of pandas' two marks for a gap, one cannot be compared, and the other is unequal to itself.
    if (
        cell is None
        or key(cell) in ("", "na", "<na>", "n/a", "#n/a", "nan", "null")
        or cell != cell
    ):
        raise ValueError(f"The policy decides by {column['name']!r}, which the event lacks.")
    if "edges" in column:
        cell = column["bands"][bisect.bisect_right(column["edges"], float(cell))]
    return condition_key(cell)


def condition_key(value: Any) -> str:
    """One spelling for true and 1, for a fraction in any precision, and for an instant."""
    text = key(value)
    if re.fullmatch(r"-?[0-9]*\.[0-9]+", text):
        return key(f"{float(text):.6g}")
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with contextlib.suppress(ValueError):
            instant = datetime.datetime.fromisoformat(text.upper())
            instant = instant.replace(tzinfo=None) - (instant.utcoffset() or datetime.timedelta())
            return str(instant).removesuffix(" 00:00:00")
    return {"false": "0", "true": "1"}.get(text, text)
