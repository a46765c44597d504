"""The named rules that count votes, and the families that search under them.

For two two-class systems most of them are Boolean rules, and are searched as such, which is exact.
"""

import itertools
import re

import numpy as np

from rocfold.core.labels import NameIndex
from rocfold.fusion.boolean import boolean_spec
from rocfold.fusion.choice import ChoiceFamily
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.rule_spec import (
    NEEDS_OF_ALARMS,
    NamedRule,
    RuleRequest,
    RuleSpec,
    needs_reject_decision,
    needs_shared_labels,
)
from rocfold.fusion.rules.voting import (
    K_OF_N_NAME,
    MajorityRule,
    PriorityRule,
    UnanimousRule,
    VotesRule,
)

# Such as "2-of-3" or "2-of-n".
_K_OF_N_PATTERN = r"(?P<k>\d{1,3})-of-(?P<n>\d{1,3}|n)"
# Every order of the labels is tried only up to this many.
_MOST_LABELS_TO_ORDER = 6


def _build_k_of_n(request: RuleRequest) -> list[RuleSpec]:
    """Return a spec for each number of votes that is asked for."""
    count = request.shape.system_count
    specs = []
    for needed in _votes_needed(request):
        if count == 2:
            specs.append(boolean_spec("or" if needed == 1 else "and", request.shape))
        else:
            name = f"{needed}-of-{count}"
            rule = VotesRule(name, needed, request.shape.positive(request.name))
            specs.append(RuleSpec(group=K_OF_N_NAME, name=name, family=FusedFamily, rules=(rule,)))
    return specs


def _votes_needed(request: RuleRequest) -> list[int]:
    """Return the k in a name such as "2-of-3". For "k-of-n" itself, return every k from n down."""
    count = request.shape.system_count
    match = re.fullmatch(_K_OF_N_PATTERN, request.name)
    if match is None:
        return list(range(count, 0, -1))
    needed = int(match["k"])
    if match["n"] not in ("n", str(count)) or not 1 <= needed <= count:
        raise request.unmet(f"k from 1 to n, and n equal to the number of systems, {count}")
    return [needed]


K_OF_N = NamedRule(
    K_OF_N_NAME,
    needs=NEEDS_OF_ALARMS,
    build=_build_k_of_n,
    pattern=_K_OF_N_PATTERN,
    example="2-of-3",
)


def _build_majority(request: RuleRequest) -> list[RuleSpec]:
    """Return the majority vote, whose search chooses the system that breaks ties."""
    if request.shape.is_boolean:
        return [boolean_spec("first", request.shape), boolean_spec("second", request.shape)]
    rules = tuple(MajorityRule(chair) for chair in range(request.shape.system_count))
    return [RuleSpec(group=request.name, name=request.name, family=ChoiceFamily, rules=rules)]


MAJORITY = NamedRule(MajorityRule.name, needs=(needs_shared_labels,), build=_build_majority)


def _build_priority(request: RuleRequest) -> list[RuleSpec]:
    """Return the priority rule in the order that is given, or else with its order to be chosen."""
    if request.argument:
        rule = _priority_as_given(request)
        return [RuleSpec(group=request.name, name=rule.name, family=FusedFamily, rules=(rule,))]
    if request.shape.is_boolean:
        return [boolean_spec("and", request.shape), boolean_spec("or", request.shape)]
    label_count = len(request.shape.axes.decisions)
    if label_count > _MOST_LABELS_TO_ORDER:
        raise request.unmet(
            f"its order, as priority=a/b/c, for more than {_MOST_LABELS_TO_ORDER} labels"
        )
    orders = itertools.permutations(range(label_count))
    rules = tuple(PriorityRule(request.name, order) for order in orders)
    return [RuleSpec(group=request.name, name=request.name, family=ChoiceFamily, rules=rules)]


def _priority_as_given(request: RuleRequest) -> PriorityRule:
    """Return the rule for a request such as "priority=a/b/c"."""
    decisions = NameIndex(request.shape.axes.decisions)
    places = decisions.arrange(request.argument.split("/"), "The priority order", "decisions")
    order = tuple(np.argsort(places).tolist())
    return PriorityRule(f"{request.name}={request.argument.strip()}", order)


PRIORITY = NamedRule(
    "priority",
    needs=(needs_shared_labels,),
    build=_build_priority,
    takes_argument=True,
    example="priority=a/b/c",
)


def _build_unanimous(request: RuleRequest) -> list[RuleSpec]:
    # The decision to reject comes straight after the classes.
    rule = UnanimousRule(otherwise=len(request.shape.axes.library))
    return [RuleSpec(group=request.name, name=request.name, family=FusedFamily, rules=(rule,))]


UNANIMOUS = NamedRule(
    UnanimousRule.name, needs=(needs_shared_labels, needs_reject_decision), build=_build_unanimous
)
