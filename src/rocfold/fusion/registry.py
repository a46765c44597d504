"""Rules by name: the families that search them, and the readers of their saved form."""

import contextlib
import inspect
import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex
from rocfold.fusion.boolean import BooleanFamily
from rocfold.fusion.choice import ChoiceFamily
from rocfold.fusion.chosen_table import ChosenTableFamily, ShrunkTableFamily, table_over
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.rules import voting
from rocfold.fusion.rules.base import Rule
from rocfold.fusion.rules.boolean import BOOLEAN_RULES, BooleanRule
from rocfold.fusion.rules.evidence import Evidence
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.rules.voting import MajorityRule, PriorityRule, UnanimousRule, VotesRule
from rocfold.fusion.table import ChainFamily, TableFamily

_TABLES = {"likelihood-ratio": ChainFamily, "shrunk-table": ShrunkTableFamily, "table": TableFamily}
_VOTES = ("k-of-n", "majority", "priority", "unanimous-or-reject")
# Simplest first: the earlier of two equally good rules wins.
RULE_NAMES = (*BOOLEAN_RULES, *_VOTES, "own", *_TABLES)
MAX_OWN_TUPLES = 100_000
# What these are for two two-class systems, where the search is exact.
_AS_BOOLEAN = {"majority": ("first", "second"), "priority": ("and", "or")}

LabelSets = list[tuple[Label, ...]]


@dataclass(frozen=True)
class RuleSpec:
    """A rule or a few of one kind. `group` is its entry in `RULE_NAMES`."""

    group: str
    name: str
    family: type[FusedFamily]
    rules: tuple[Rule, ...] = ()

    def build(self, ensemble: Ensemble) -> FusedFamily:
        """Return the family in which `fuse` searches under this rule."""
        return self.family(ensemble, self.name, self.rules)

    def build_whole(self, ensemble: Ensemble) -> FusedFamily:
        """Return the family of all its policies, with no system left out to suit new events."""
        return table_over(ensemble) if self.family is ChosenTableFamily else self.build(ensemble)

    @property
    def boolean_rule(self) -> BooleanRule | None:
        """Its one rule, if that is a Boolean rule over two systems."""
        rule = self.rules[0] if self.rules else None
        return rule if isinstance(rule, BooleanRule) else None


def read_rules(rules: Any, label_sets: LabelSets, axes: Axes) -> list[RuleSpec]:
    """The rules to search, simplest first. `label_sets` are the labels that each system gives."""
    shared = all(labels == axes.decisions for labels in label_sets)
    is_pair = shared and len(label_sets) == 2 and axes.shape == (2, 2)
    if rules is None:
        if not is_pair:
            return [RuleSpec("table", "table", ChosenTableFamily)]
        rules = ["first", "second", "and", "or"]
    if isinstance(rules, str):
        rules = rules.split(",")
    elif callable(rules) or isinstance(rules, Mapping):
        rules = [rules]
    if not isinstance(rules, Iterable) or not (given := list(rules)):
        raise InputError(f"`rules=` must name at least one rule; got {rules!r}.")
    specs: dict[str, RuleSpec] = {}
    for rule in given:
        if callable(rule) or isinstance(rule, Mapping):
            name = getattr(rule, "__name__", "own").replace("<lambda>", "own")
            name += f"-{len(specs) + 1}" * (
                name in specs or name in (*BOOLEAN_RULES, *_VOTES, *_TABLES)
            )
            found = [RuleSpec("own", name, FusedFamily, (_own_rule(name, rule, label_sets, axes),))]
        elif str(rule).strip().lower() == "all":
            found = _every_rule(label_sets, axes, is_pair)
        else:
            found = _named(str(rule).strip(), label_sets, axes)
        specs |= {spec.name: spec for spec in found}
    return sorted(specs.values(), key=lambda spec: RULE_NAMES.index(spec.group))


def _every_rule(label_sets: LabelSets, axes: Axes, is_pair: bool) -> list[RuleSpec]:
    """For two two-class systems the 16 Boolean rules are all that there are."""
    found = []
    for name in BOOLEAN_RULES if is_pair else (*_VOTES, *_TABLES):
        with contextlib.suppress(InputError):
            found += _named(name, label_sets, axes)
    return found


def _named(text: str, label_sets: LabelSets, axes: Axes) -> list[RuleSpec]:
    name, _, order = text.partition("=")
    name, count, decisions = name.strip().lower().replace("_", "-"), len(label_sets), axes.decisions
    votes = re.fullmatch(r"(\d{1,3})-of-(\d{1,3}|n)", name)
    if (not votes and name not in RULE_NAMES) or name == "own" or (order and name != "priority"):
        names = ("all", *(own for own in RULE_NAMES if own != "own"), "2-of-3", "priority=a/b/c")
        raise InputError(f"Each of `rules=` must be one of {listing(names, 40)}; got {text!r}.")

    def require(condition: bool, need: str) -> None:
        if not condition:
            raise InputError(f"The rule {name!r} needs {need}. The rule 'table' fits any systems.")

    if name in _TABLES:
        require(name != "likelihood-ratio" or axes.shape == (2, 2), "two classes and two decisions")
        return [RuleSpec(name, name, _TABLES[name])]
    require(all(own == decisions for own in label_sets), "systems whose labels are the classes")
    if count == 2 and axes.shape == (2, 2) and name in _AS_BOOLEAN and not order:
        return [spec for own in _AS_BOOLEAN[name] for spec in _named(own, label_sets, axes)]
    if name == "majority":
        return [RuleSpec(name, name, ChoiceFamily, tuple(map(MajorityRule, range(count))))]
    if name == "unanimous-or-reject":
        require(bool(axes.extra), "the decision that `reject=` adds")
        return [RuleSpec(name, name, FusedFamily, (UnanimousRule(len(axes.library)),))]
    if name == "priority" and order:
        places = NameIndex(decisions).arrange(order.split("/"), "The priority order", "decisions")
        rule = PriorityRule(f"priority={order.strip()}", tuple(np.argsort(places).tolist()))
        return [RuleSpec(name, rule.name, FusedFamily, (rule,))]
    if name == "priority":
        most = voting.MOST_LABELS_TO_ORDER
        require(
            len(decisions) <= most, f"its order, as priority=a/b/c, for more than {most} labels"
        )
        return [RuleSpec(name, name, ChoiceFamily, tuple(voting.every_priority(len(decisions))))]
    require(axes.shape == (2, 2), "two classes and two decisions")
    positive = decisions.index(axes.sides_or_order(name)[1])
    if name in BOOLEAN_RULES and (count == 2 or name not in ("and", "or")):
        require(count == 2, f"exactly two systems, not {count}; pick them with `system=`")
        return [RuleSpec(name, name, BooleanFamily, (BooleanRule(name, positive),))]
    if votes:
        fits = votes[2] in ("n", str(count)) and 1 <= int(votes[1]) <= count
        require(fits, f"k from 1 to n, and n equal to the number of systems, {count}")
    needed = (
        [int(votes[1])] if votes else {"and": [count], "or": [1]}.get(name, range(count, 0, -1))
    )
    if count == 2:
        return [
            spec for k in needed for spec in _named("or" if k == 1 else "and", label_sets, axes)
        ]
    titles = {k: name if name in BOOLEAN_RULES else f"{k}-of-{count}" for k in needed}
    return [
        RuleSpec("k-of-n", own, FusedFamily, (VotesRule(own, k, positive),))
        for k, own in titles.items()
    ]


def _own_rule(
    name: str, rule: Callable[..., Any] | Mapping[Any, Any], label_sets: LabelSets, axes: Axes
) -> TableRule:
    """Written out in full, so that the saved policy holds no code."""
    if (size := math.prod(map(len, label_sets))) > MAX_OWN_TUPLES:
        raise InputError(
            f"Your own rule would have {size:,} tuples of labels; the limit is {MAX_OWN_TUPLES:,}."
        )
    if not isinstance(rule, Mapping):
        try:
            inspect.signature(rule).bind(*label_sets)
        except TypeError:
            raise InputError(
                f"Your own rule must take {len(label_sets)} labels, one per system."
            ) from None
        except ValueError:
            pass  # A built-in such as max has no signature to check.
    decisions, decided = NameIndex(axes.decisions), []
    for labels in itertools.product(*label_sets):
        if isinstance(rule, Mapping) and labels not in rule:
            raise InputError(f"Your own rule has no decision for the labels {labels!r}.")
        answer = rule[labels] if isinstance(rule, Mapping) else rule(*labels)
        decided.append(decisions.require(answer, f"For {labels!r}, your own rule", "decisions"))
    tuples = np.array(list(np.ndindex(*map(len, label_sets))), dtype=np.int64)
    # Never used, as every tuple is listed; but a table must say what it does with any other.
    direct = [index for index, labels in enumerate(label_sets) if labels == axes.decisions]
    logs = tuple(np.zeros((len(labels), 1)) for labels in label_sets)
    unused = Evidence(np.zeros(1), logs, np.zeros((1, len(axes.decisions))))
    return TableRule(name, tuples, np.array(decided), direct[0] if direct else unused)
