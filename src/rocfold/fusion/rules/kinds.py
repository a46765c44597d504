"""The kinds of rule that a policy file can hold."""

from rocfold.fusion.rules.base import Rule
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.rules.voting import MajorityRule, PriorityRule, UnanimousRule, VotesRule

RULE_KINDS: dict[str, type[Rule]] = {
    rule.kind: rule
    for rule in (BooleanRule, VotesRule, MajorityRule, PriorityRule, UnanimousRule, TableRule)
}
