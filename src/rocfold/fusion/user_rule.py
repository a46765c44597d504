"""A user's own rule: a function of the systems' labels, or a dict by tuple of labels."""

import inspect
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeGuard

import numpy as np

from rocfold.core.errors import InputError
from rocfold.core.labels import Label, NameIndex
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.rule_spec import FusionShape, RuleSpec
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.rules.table import TableRule

UserRule = Callable[..., object] | Mapping[Any, object]

# The group of all such rules, and the name of one that has no other.
USER_RULE_NAME = "own"
_MOST_TUPLES = 100_000


def is_user_rule(rule: object) -> TypeGuard[UserRule]:
    """Return whether this is a function or a dict, as opposed to the name of a rule."""
    return callable(rule) or isinstance(rule, Mapping)


def preferred_name(rule: UserRule) -> str:
    """Return the name of the user's function, or "own" for a lambda or a dict."""
    name: str = getattr(rule, "__name__", USER_RULE_NAME)
    return name.replace("<lambda>", USER_RULE_NAME)


def user_rule_spec(name: str, rule: UserRule, shape: FusionShape) -> RuleSpec:
    """Return the spec of the rule, written out as a table so that a saved policy holds no code."""
    widths = [len(labels) for labels in shape.label_sets]
    size = math.prod(widths)
    if size > _MOST_TUPLES:
        raise InputError(
            f"Your own rule would have {size:,} tuples of labels; the limit is {_MOST_TUPLES:,}."
        )
    if not isinstance(rule, Mapping):
        _check_signature(rule, shape)
    decisions = NameIndex(shape.axes.decisions)
    decided = [
        decisions.require(_decision(rule, labels), f"For {labels!r}, your own rule", "decisions")
        for labels in itertools.product(*shape.label_sets)
    ]
    table = TableRule(
        name=name,
        tuples=np.array(list(np.ndindex(*widths)), dtype=np.int64),
        decided=np.array(decided),
        otherwise=_unused_default(shape),
    )
    return RuleSpec(group=USER_RULE_NAME, name=name, family=FusedFamily, rules=(table,))


def _check_signature(function: Callable[..., object], shape: FusionShape) -> None:
    """Raise an `InputError` if the function cannot take one label from each system."""
    try:
        inspect.signature(function).bind(*shape.label_sets)
    except TypeError:
        raise InputError(
            f"Your own rule must take {shape.system_count} labels, one per system."
        ) from None
    except ValueError:
        pass  # A built-in such as max has no signature to check.


def _decision(rule: UserRule, labels: tuple[Label, ...]) -> object:
    """Return the rule's answer for one tuple of labels."""
    if not isinstance(rule, Mapping):
        return rule(*labels)
    if labels not in rule:
        raise InputError(f"Your own rule has no decision for the labels {labels!r}.")
    return rule[labels]


def _unused_default(shape: FusionShape) -> int | Evidence:
    """Return any valid `otherwise`. A table must have one, even if it lists every tuple."""
    for index, labels in enumerate(shape.label_sets):
        if labels == shape.axes.decisions:
            return index
    return Evidence(
        log_priors=np.zeros(1),
        log_chances=tuple(np.zeros((len(labels), 1)) for labels in shape.label_sets),
        costs=np.zeros((1, len(shape.axes.decisions))),
    )
