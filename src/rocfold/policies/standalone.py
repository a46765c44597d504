"""Every kind of policy, applied with the standard library alone.

An export holds `predict` and the definitions that its policy needs, as they stand here.
"""

import itertools
import math
import random
import re
import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

POLICY: Any = None
DECIDERS: dict[str, Callable[..., Any]] = {}
RULES: dict[str, Callable[..., Any]] = {}
TRANSFORMS: dict[str, Callable[..., Any]] = {}
PROBABILITIES: dict[str, Callable[..., Any]] = {}
RENORMALISERS: dict[str, Callable[..., Any]] = {}
CONVERTERS: dict[str, Callable[..., Any]] = {}
TAKES_LOOKS = False
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".")


def predict(event: Any, rng: Any = random) -> Any:
    """The decision for one event.

    `event` is a dict by column or by system name. For a policy that reads one system, it may also
    be the score itself, or a list with a score per class. In a dict, a system may be a function
    without arguments, which is called only if it is needed. `rng` draws for a random mixture.
    If the policy `TAKES_LOOKS`, give a list of such events: the looks at one object.
    """
    decision = decide(POLICY, as_event(event), rng)
    if decision is None:
        raise ValueError("A score that the policy needs is missing.")
    return decision


def as_event(given: Any) -> Any:
    if not TAKES_LOOKS:
        return given
    if not isinstance(given, list | tuple) or not given:
        raise ValueError("This policy decides an object from a list of the looks at it.")
    return {"looks": given}


def decide(policy: Any, event: Any, rng: Any = None) -> Any:
    """None if the event lacks a score that is needed."""
    if "system" not in policy:
        return DECIDERS[policy["kind"]](policy, event, rng)
    values = read(policy["system"], event)
    return None if values is None else DECIDERS[policy["kind"]](policy, values)


def read(system: Any, event: Any) -> Any:
    """The system's label, or a list of its scores with high meaning more; None if missing."""
    if "looks" in system:
        return CONVERTERS["looks"](system, event)
    cells, marker = cells_of(system, event), system.get("missing_value")
    if marker is not None and key(marker) in map(key, cells):
        return None
    if system["form"] == "labels":
        class_of = {name: name for name in system["classes"]} | dict(system.get("merged", ()))
        return class_of.get(label_in(list(class_of), cells[0]))
    if "confidence_of" in system:
        scores = CONVERTERS["confidence"](system, *cells)
    elif not any(map(is_missing, cells)):
        scores = [-float(cell) if system["lower"] else float(cell) for cell in cells]
    else:
        scores = None
    if scores is not None and "pooling" in system:
        return CONVERTERS["pooling"](system, scores)
    if scores is not None and system.get("renormalise"):
        return RENORMALISERS[system["renormalise"]](scores)
    return scores


def is_missing(cell: Any) -> bool:
    return cell is None or cell != cell or key(cell) in MISSING


def label_in(labels: list[Any], cell: Any) -> Any:
    """The one of the labels that the cell holds; None if it is missing."""
    for same in (lambda label: label, key, key_as_number):
        found = [label for label in labels if same(label) == same(cell)]
        if len(found) == 1:
            return found[0]
    if not is_missing(cell):
        raise ValueError(f"{cell!r} is not one of {labels}.")
    return None


def key_as_number(name: Any) -> str:
    return {"false": "0", "true": "1"}.get(key(name), key(name))


def given_classes(system: Any) -> list[Any]:
    """The classes as the system's own outputs have them, before any were merged."""
    return [label for label, _ in system.get("merged", ())] or list(system["classes"])


def from_confidence(system: Any, cell: Any, confidence: Any) -> Any:
    """The label's class has the confidence, and the other classes share the rest evenly."""
    classes = given_classes(system)
    label = label_in(classes, cell)
    if label is None or is_missing(confidence):
        return None
    chance = float(confidence) / system["confidence_of"]
    is_a_fraction = system["confidence_of"] == 100 and len(classes) < 50 and 0 < chance <= 0.01
    if is_a_fraction or not 0 <= chance <= 1.005:
        raise ValueError(f"A confidence must lie from 0 to {system['confidence_of']:g}, as tuned.")
    chance = min(chance, 1.0)
    return [chance if name == label else (1 - chance) / (len(classes) - 1) for name in classes]


def pooled(system: Any, scores: list[float]) -> list[float]:
    """Each class's score from those of the labels that were merged into it."""
    is_sum = system["pooling"] == "sum"
    totals = dict.fromkeys(system["classes"], 0.0 if is_sum else -math.inf)
    for (_, name), score in zip(system["merged"], scores):
        totals[name] = totals[name] + score if is_sum else log_sum(totals[name], score)
    return list(totals.values())


def log_sum(first: float, second: float) -> float:
    gap = 0.0 if first == second else abs(first - second)
    return max(first, second) + math.log1p(math.exp(-gap))


def cells_of(system: Any, event: Any) -> list[Any]:
    name = system["name"]
    classes = given_classes(system) if system["form"] == "class-scores" else []
    is_pair = "confidence_of" in system
    if callable(event):
        event = event()
    if isinstance(event, Mapping):
        cells = {key(column): cell for column, cell in event.items()}
        # The recorded columns come first, unless the system has a dict of its own that holds them.
        has_entry = key(name) in cells and key(name) not in map(key, classes)
        has_columns = system["columns"] and all(key(col) in cells for col in system["columns"])
        if has_entry and (not has_columns or isinstance(cells[key(name)], Mapping)):
            return cells_of(system, cells[key(name)])
        by_class = [] if is_pair else [[f"{name}.{label}" for label in classes], classes]
        for names in (system["columns"], *by_class):
            if names and all(key(own) in cells for own in names):
                return [event[own] if own in event else cells[key(own)] for own in names]
        raise ValueError(f"The event has no {system['columns'] or [name]}.")
    if not classes or event is None or isinstance(event, float):
        if classes and event is not None and not math.isnan(event):
            raise ValueError(f"{name!r} needs a score for each of {classes}.")
        return [event, event] if is_pair else [event]
    given = list(event)
    if is_pair:
        classes = ["the label", "its confidence"]
    if len(given) == len(system.get("all_classes", ())):
        given = [given[system["all_classes"].index(label)] for label in classes]
    if len(given) != len(classes):
        raise ValueError(f"{name!r} needs a score for each of {classes}.")
    return given


def key(name: Any) -> str:
    """A name without its letter case, spare spaces or the spelling of a number."""
    text = " ".join(unicodedata.normalize("NFC", str(name)).casefold().split())
    if re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?", text) and len(text) < 25:
        return format(Decimal(text).normalize() + 0, "f")
    return text


def renormalise_probabilities(scores: list[float]) -> list[float]:
    """Without the confusers' own scores, the rest add up to 1 again."""
    scores = scores if any(scores) else [1.0] * len(scores)
    total = sum(scores)
    return [score / total for score in scores] if total > 0 else scores


def renormalise_log_probabilities(scores: list[float]) -> list[float]:
    """Without the confusers' own scores, the rest add up to 1 again."""
    scores = scores if max(scores) > -math.inf else [0.0] * len(scores)
    total = scores[0]
    for score in scores[1:]:
        total = log_sum(total, score)
    return [score - total for score in scores]


def logarithms(scores: list[float]) -> list[float]:
    return [math.log(score) if score else -math.inf for score in non_negative(scores)]


def non_negative(scores: list[float]) -> list[float]:
    if min(scores) < 0:
        raise ValueError(f"These scores cannot be negative; got {scores}.")
    return scores


def cuts_passed(policy: Any, scores: list[float], cuts: list[Any]) -> int:
    score = scores[0]
    if "contrast" in policy:
        scores = logarithms(scores) if policy["contrast"]["method"] == "log-ratio" else scores
        high = policy["system"]["classes"].index(policy["contrast"]["high"])
        score = 0.0 if scores[0] == scores[1] else scores[high] - scores[1 - high]
    sign = -1 if policy["system"]["lower"] else 1
    return sum(cut != "never" and score >= sign * float(cut) for cut in cuts)


def other(decisions: list[Any], positive: Any) -> Any:
    return decisions[1 - decisions.index(positive)]


def first_cheapest(decisions: list[Any], chances: list[float], costs: list[list[float]]) -> Any:
    expected = [sum(p * cost for p, cost in zip(chances, column)) for column in zip(*costs)]
    return decisions[[cost <= min(expected) * (1 + 1e-12) for cost in expected].index(True)]


def decide_threshold(policy: Any, scores: list[float]) -> Any:
    passes = cuts_passed(policy, scores, [policy["threshold"]])
    return policy["positive"] if passes else other(policy["decisions"], policy["positive"])


def decide_cutpoints(policy: Any, scores: list[float]) -> Any:
    return policy["order"][cuts_passed(policy, scores, policy["cuts"])]


def decide_offsets(policy: Any, scores: list[float]) -> Any:
    pairs = itertools.zip_longest(policy["decisions"], scores, fillvalue=0.0)
    return max(pairs, key=lambda pair: pair[1] + policy["offsets"][str(pair[0])])[0]


def decide_multipliers(policy: Any, scores: list[float]) -> Any:
    pairs = itertools.zip_longest(policy["decisions"], non_negative(scores), fillvalue=1.0)
    return max(pairs, key=lambda pair: pair[1] * policy["multipliers"][str(pair[0])])[0]


def decide_bayes(policy: Any, scores: list[float]) -> Any:
    logs = scores if policy["logarithms"] else logarithms(scores)
    top, decisions = max(logs), policy["decisions"]
    chances = [1.0 if log == top else math.exp(policy["power"] * (log - top)) for log in logs]
    rows = [policy["matrix"][str(label)] for label in policy["system"]["classes"]]
    return first_cheapest(
        decisions, chances, [[row[str(own)] for own in decisions] for row in rows]
    )


def decide_labels(policy: Any, label: Any) -> Any:
    return label


def decide_setting(policy: Any, label: Any) -> Any:
    """Your own classifier gives the label, at the policy's `setting`."""
    return label


def decide_mixture(policy: Any, event: Any, rng: Any) -> Any:
    draw, parts = rng.random(), policy["policies"]
    ends = itertools.accumulate(part["share"] for part in parts[:-1])
    return decide(parts[sum(draw >= end for end in ends)], event)


def decide_transformed(policy: Any, event: Any, rng: Any) -> Any:
    output = transformed(policy, event)
    return None if output is None else decide(policy["then"], output, rng)


def transformed(policy: Any, event: Any) -> Any:
    """The new system's output; None if the event lacks a score that is needed."""
    if len(policy["inputs"]) > 1 and not isinstance(event, Mapping):
        raise ValueError("A fused policy predicts from a dict with each system's scores.")
    outputs = [read(system, event) for system in policy["inputs"]]
    transform = policy["transform"]
    if transform.get("fallback") is None and any(output is None for output in outputs):
        return None
    return TRANSFORMS[transform["kind"]](transform, outputs)


def probabilities(event: Any) -> Any:
    """Each class's probability for one event, as a dict. `event` is as for `predict`."""
    chances = PROBABILITIES[POLICY["kind"]](POLICY, as_event(event))
    if chances is None:
        raise ValueError("A score that the policy needs is missing.")
    return dict(zip(POLICY["then"]["system"]["classes"], chances))


def decide_fusion(policy: Any, event: Any, rng: Any) -> Any:
    parts, rule = policy["systems"], policy["rule"]
    if not isinstance(event, Mapping):
        if len(parts) > 1:
            raise ValueError("A fused policy predicts from a dict with each system's scores.")
        event = {parts[0]["system"]["name"]: event}
    needed = systems_read(rule, len(parts))
    said = [decide(part, event) if index in needed else None for index, part in enumerate(parts)]
    if all(said[index] is not None for index in needed):
        return RULES[rule["kind"]](policy, said)
    if "missing" not in policy:
        return None
    said = [decide(part, event) for part in parts]
    left = [own for own, label in zip(policy["missing"]["alone"], said) if label is not None]
    if len(left) == 1 and left[0] is not None:
        return decide(left[0], event)
    return weigh(policy["missing"]["evidence"], policy, said)


def systems_read(rule: Any, systems: int) -> list[int]:
    if "alarms" not in rule:
        return list(range(systems))
    rows = rule["alarms"]
    matters = [rows[0] != rows[1], any(row[0] != row[1] for row in rows)]
    return [index for index in (0, 1) if matters[index]] or [0]


def weigh(evidence: Any, policy: Any, said: list[Any]) -> Any:
    """The cheapest decision, if the systems err independently. A missing label says nothing."""
    logs = evidence["log_priors"]
    for part, label, chances in zip(policy["systems"], said, evidence["log_chances"]):
        if label is not None:
            logs = [a + b for a, b in zip(logs, chances[part["decisions"].index(label)])]
    odds = [math.exp(log - max(logs)) for log in logs]
    return first_cheapest(policy["decisions"], odds, evidence["costs"])


def place_of(policy: Any, name: str) -> int:
    return [part["system"]["name"] for part in policy["systems"]].index(name)


def rule_boolean(policy: Any, said: list[Any]) -> Any:
    positive = policy["rule"]["positive"]
    alarms = policy["rule"]["alarms"][said[0] == positive][said[1] == positive]
    return positive if alarms else other(policy["decisions"], positive)


def rule_votes(policy: Any, said: list[Any]) -> Any:
    positive = policy["rule"]["positive"]
    enough = said.count(positive) >= policy["rule"]["needed"]
    return positive if enough else other(policy["decisions"], positive)


def rule_majority(policy: Any, said: list[Any]) -> Any:
    return max([said[place_of(policy, policy["rule"]["ties"])], *said], key=said.count)


def rule_priority(policy: Any, said: list[Any]) -> Any:
    return min(said, key=policy["rule"]["order"].index)


def rule_unanimous(policy: Any, said: list[Any]) -> Any:
    return said[0] if said.count(said[0]) == len(said) else policy["rule"]["otherwise"]


def rule_table(policy: Any, said: list[Any]) -> Any:
    rule = policy["rule"]
    if "lookup" not in rule:
        rule["lookup"] = {tuple(cell["labels"]): cell["decision"] for cell in rule["cells"]}
    if tuple(said) in rule["lookup"]:
        return rule["lookup"][tuple(said)]
    if isinstance(rule["otherwise"], str):
        return said[place_of(policy, rule["otherwise"])]
    return weigh(rule["otherwise"], policy, said)
