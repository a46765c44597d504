"""What the explorer's script is given. It is packed, since the policies repeat each other."""

import base64
import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, to_digits
from rocfold.core.axes import Axes
from rocfold.core.confusion import axes_of
from rocfold.core.outline import Outline, introduced
from rocfold.families.bayes.many_rules import ManyRules
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.base import FORMAT
from rocfold.policies.public import bare_policy
from rocfold.report.explorer import takeaways
from rocfold.report.explorer.likely_costs import first_costs
from rocfold.report.explorer.offers import Offers
from rocfold.report.explorer.paying import Paying
from rocfold.report.layout.isolation import Isolator
from rocfold.results.base import Origin
from rocfold.storage.json_fields import Document

# In characters, before packing. The less useful policies are left out beyond it.
_MOST_POLICY_TEXT = 4_000_000
_COUNT_DIGITS = 12
_EXPECTED_DIGITS = 4
# The names of more decisions than this are turned upright, as in a heat map.
_MOST_LEVEL_HEADINGS = 5


@dataclass(frozen=True)
class Explorer:
    """The explorer's data as base64 of gzipped JSON, with what the page says of it."""

    packed: str
    size: int
    complete: bool
    has_many_decisions: bool


def explorer_of(
    groups: Sequence[Offers],
    chosen: OperatingPoint,
    origin: Origin,
    paying: Paying | None,
    shown: Isolator,
) -> Explorer:
    """Return the explorer that starts at the chosen point, with the offers of some families."""
    goal = origin.goal
    policy = bare_policy(chosen.policy)
    axes = axes_of(chosen.confusion)
    totals = chosen.confusion.counts.sum(axis=1)
    documents = [_group(offers, paying, shown) for offers in groups]
    data = {
        **_names(axes, shown),
        "costs": first_costs(goal, axes).tolist(),
        "priors": goal.shares(axes, totals).tolist(),
        "arePriorsStated": goal.priors is not None,
        "first": {
            "counts": chosen.confusion.counts.ravel().tolist(),
            "paid": None if paying is None else paying.by_class(policy),
            "policy": takeaways.as_json(policy.document()) if chosen.feasible else None,
        },
        "budget": None if paying is None else paying.prices.budget,
        "groups": documents,
        "format": FORMAT,
        "record": takeaways.record_opening(chosen, goal),
        "costFile": takeaways.cost_file_frame(axes),
        "newRun": takeaways.new_run_frames(origin.recipe, axes, shown),
    }
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(gzip.compress(text.encode(), compresslevel=5, mtime=0)).decode()
    size = sum(len(document["counts"]) for document in documents)
    is_whole = size == sum(len(offers.points.counts) for offers in groups)
    complete = is_whole and all(offers.complete for offers in groups)
    return Explorer(packed, size, complete, len(axes.decisions) > _MOST_LEVEL_HEADINGS)


def _group(offers: Offers, paying: Paying | None, shown: Isolator) -> Document:
    """Return one family's policies, with their counts."""
    if offers.rules is None:
        policies = _listed(offers, shown)
        size = len(policies["rules"])
    else:
        policies = _by_matrix(offers, offers.rules, shown)
        size = len(offers.rules.matrices)
    expected = offers.expected
    return {
        "counts": _rows(offers.points.counts[:size], _COUNT_DIGITS),
        "expected": None if expected is None else _rows(expected[:size], _EXPECTED_DIGITS),
        "paid": None if paying is None else paying.of_offers(offers, size),
        "sayOfCounts": offers.say_of_counts,
        "policyFrame": takeaways.policy_frame(offers),
        **policies,
    }


def _names(axes: Axes, shown: Isolator) -> Document:
    """Return the classes and the decisions, as they are shown and as a file spells them."""
    return {
        "labels": [shown(str(label)) for label in axes.labels],
        "decisions": [shown(str(decision)) for decision in axes.decisions],
        "labelKeys": list(map(str, axes.labels)),
        "decisionKeys": list(map(str, axes.decisions)),
        "right": axes.right.tolist(),
    }


def _rows(matrices: Floats, digits: int) -> list[list[float]]:
    """Return each matrix as one flat list. Whole numbers are written without a fraction."""
    flat = to_digits(matrices, digits).reshape(len(matrices), -1)
    is_whole = np.array_equal(flat, np.round(flat)) and flat.max() < 2**53
    rows: list[list[float]] = flat.astype(np.int64 if is_whole else np.float64).tolist()
    return rows


def _listed(offers: Offers, shown: Isolator) -> Document:
    """Return each policy's saved text and its outline, as far as there is room."""
    rules: list[str] = []
    outlines = []
    room = _MOST_POLICY_TEXT
    while len(rules) < len(offers.points.counts) and room > 0:
        rule = offers.points.policy_at(len(rules))
        rules.append(takeaways.as_json(rule.document()))
        outlines.append(_plain(_after_transform(offers, rule.outline()), shown))
        room -= len(rules[-1])
    return {"rules": rules, "outlines": outlines}


def _by_matrix(offers: Offers, rules: ManyRules, shown: Isolator) -> Document:
    """Return the same for rules that differ only in a matrix, which the script fills in."""
    heading = "the decision of least expected cost, with these relative costs:"
    if offers.fitted is None:
        heading = f"calibrate the probabilities of {rules.first.source.name};\nthen {heading}"
    return {
        "matrices": _rows(rules.matrices, _COUNT_DIGITS),
        "ruleFrame": takeaways.around_slots(rules.first.document() | {"matrix": takeaways.SLOT}),
        "heading": _plain(_after_transform(offers, [heading]), shown),
    }


def _after_transform(offers: Offers, outline: Outline) -> Outline:
    if offers.fitted is None:
        return outline
    return [f"{offers.fitted.transform};", *introduced("then ", outline)]


def _plain(outline: Outline, shown: Isolator) -> list[object]:
    """Return an outline as JSON holds it."""
    return [
        shown(step)
        if isinstance(step, str)
        else {
            "header": list(map(shown, step.header)),
            "rows": [list(map(shown, row)) for row in step.rows],
            "keyColumns": step.key_columns,
        }
        for step in outline
    ]
