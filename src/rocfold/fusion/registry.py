"""The table of named rules, and the reading of `rules=` against it.

To add a rule, declare a `NamedRule` beside the family that searches under it, and list it here.
"""

import contextlib
import re
from collections.abc import Iterable, Mapping

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing
from rocfold.fusion.boolean import BOOLEANS
from rocfold.fusion.chosen_table import DEFAULT_TABLE
from rocfold.fusion.rule_spec import FusionShape, LabelSets, NamedRule, RuleRequest, RuleSpec
from rocfold.fusion.shrunk_table import SHRUNK_TABLE
from rocfold.fusion.table import LIKELIHOOD_RATIO, TABLE
from rocfold.fusion.user_rule import (
    USER_RULE_NAME,
    UserRule,
    is_user_rule,
    preferred_name,
    user_rule_spec,
)
from rocfold.fusion.voting import K_OF_N, MAJORITY, PRIORITY, UNANIMOUS

_VOTES = (K_OF_N, MAJORITY, PRIORITY, UNANIMOUS)
_TABLES = (LIKELIHOOD_RATIO, SHRUNK_TABLE, TABLE)
_NAMED_RULES = (*BOOLEANS, *_VOTES, *_TABLES)

# Simplest first: the earlier of two equally good rules wins. A user's own rule is fixed, and so
# is simpler than a table that is fitted to the events.
RULE_NAMES = (
    *(entry.name for entry in (*BOOLEANS, *_VOTES)),
    USER_RULE_NAME,
    *(entry.name for entry in _TABLES),
)

_EVERY_RULE = "all"
_DEFAULT_BOOLEANS = ("first", "second", "and", "or")
_MOST_NAMES_IN_MESSAGE = 40


def read_rules(rules: object, label_sets: LabelSets, axes: Axes) -> list[RuleSpec]:
    """Return the rules to search for a user's `rules=`, simplest first and each only once.

    `label_sets` are the labels that each system gives.
    """
    shape = FusionShape(label_sets, axes)
    if rules is None:
        if not shape.is_boolean:
            return [DEFAULT_TABLE]
        rules = _DEFAULT_BOOLEANS
    specs: dict[str, RuleSpec] = {}
    for rule in _as_list(rules):
        if is_user_rule(rule):
            new_specs = [user_rule_spec(_distinct_name(rule, specs), rule, shape)]
        else:
            new_specs = _read_text(str(rule).strip(), shape)
        specs |= {spec.name: spec for spec in new_specs}
    return sorted(specs.values(), key=lambda spec: RULE_NAMES.index(spec.group))


def _as_list(rules: object) -> list[object]:
    """Return the items of `rules=`, which may be one rule, several, or names between commas."""
    if isinstance(rules, str):
        return list(rules.split(","))
    if is_user_rule(rules):
        return [rules]
    items = list(rules) if isinstance(rules, Iterable) else []
    if not items:
        raise InputError(f"`rules=` must name at least one rule; got {rules!r}.")
    return items


def _distinct_name(rule: UserRule, earlier: Mapping[str, RuleSpec]) -> str:
    """Return a name for a user's rule that neither an earlier rule nor a built-in one has.

    Results tell rules apart by name, so a function called `first` is given a number: "first-1".
    """
    name = preferred_name(rule)
    base_name, _, argument = name.partition("=")
    is_built_in = _look_up(base_name, argument) is not None
    if is_built_in or name in earlier:
        return f"{name}-{len(earlier) + 1}"
    return name


def _read_text(text: str, shape: FusionShape) -> list[RuleSpec]:
    """Return the rules that one name stands for, or raise an `InputError`."""
    if text.lower() == _EVERY_RULE:
        return _every_rule_that_fits(shape)
    name, _, argument = text.partition("=")
    name = name.strip().lower().replace("_", "-")
    entry = _look_up(name, argument)
    if entry is None:
        raise _unknown_rule(text)
    return _build(entry, RuleRequest(name, shape, argument))


def _look_up(name: str, argument: str) -> NamedRule | None:
    """Return the entry that answers to this name, and that takes an argument if one is given."""
    for entry in _NAMED_RULES:
        if argument and not entry.takes_argument:
            continue
        if name == entry.name:
            return entry
        if entry.pattern is not None and re.fullmatch(entry.pattern, name):
            return entry
    return None


def _build(entry: NamedRule, request: RuleRequest) -> list[RuleSpec]:
    """Return the entry's specs, or raise an `InputError` for the first need that is not met."""
    for check_need in entry.needs:
        check_need(request)
    return entry.build(request)


def _every_rule_that_fits(shape: FusionShape) -> list[RuleSpec]:
    """Return what "all" stands for. Two two-class systems have no rules but the Boolean ones."""
    entries = BOOLEANS if shape.is_boolean else (*_VOTES, *_TABLES)
    specs = []
    for entry in entries:
        with contextlib.suppress(InputError):
            specs += _build(entry, RuleRequest(entry.name, shape))
    return specs


def _unknown_rule(text: str) -> InputError:
    names = [entry.name for entry in _NAMED_RULES]
    examples = [entry.example for entry in _NAMED_RULES if entry.example is not None]
    choices = listing((_EVERY_RULE, *names, *examples), _MOST_NAMES_IN_MESSAGE)
    return InputError(f"Each of `rules=` must be one of {choices}; got {text!r}.")
