"""Rules by name: the families that search them, and the readers of their saved form."""

from collections.abc import Iterable, Sequence
from typing import Any

from rocfold.core.axes import Axes
from rocfold.core.document import Fields
from rocfold.core.errors import InputError, one_of
from rocfold.families.base import SystemFamily
from rocfold.families.registry import load_system_policy
from rocfold.fusion.boolean import BOOLEAN_RULES, BooleanFamily, BooleanRule
from rocfold.fusion.family import FusedFamily, Singles
from rocfold.fusion.policy import FusedPolicy, Rule
from rocfold.fusion.table import TableFamily, TableRule

RULE_KINDS: dict[str, type[Rule]] = {rule.kind: rule for rule in (BooleanRule, TableRule)}
# Simplest first: the earlier of two equally good rules wins.
RULE_NAMES = (*BOOLEAN_RULES, "table")


def read_rules(rules: Any, systems: int, axes: Axes) -> list[str]:
    """The names of the rules to search, simplest first."""
    is_pair = systems == 2 and axes.shape == (2, 2)
    if rules is None:
        return ["first", "second", "and", "or"] if is_pair else ["table"]
    given = rules.split(",") if isinstance(rules, str) else rules
    if not isinstance(given, Iterable) or not (given := list(given)):
        raise InputError(f"`rules=` must name at least one rule; got {rules!r}.")
    names = {one_of("Each of `rules=`", name, ("all", *RULE_NAMES)) for name in given}
    if "all" in names:
        names = names - {"all"} | set(BOOLEAN_RULES if is_pair else ["table"])
    chosen = [name for name in RULE_NAMES if name in names]
    if chosen[0] in BOOLEAN_RULES and not is_pair:
        raise InputError(
            f"The rule {chosen[0]!r} joins exactly two two-class systems; here there are {systems} "
            f"systems and {len(axes.decisions)} decisions. Pick two with `system=`, or use the "
            "rule 'table'."
        )
    return chosen


def build_fusion(
    rule: str, parts: Sequence[SystemFamily[Any]], singles: Singles | None = None
) -> FusedFamily:
    return TableFamily(parts, singles) if rule == "table" else BooleanFamily(rule, parts, singles)


def load_fused_policy(fields: Fields) -> FusedPolicy:
    parts = tuple(load_system_policy(Fields(part)) for part in fields.get("systems", list))
    if not parts or len({part._source.name for part in parts}) < len(parts):
        raise fields.wrong("systems", "policies for systems of different names")
    decisions, rule, kinds = fields.labels("decisions"), fields.part("rule"), tuple(RULE_KINDS)
    rule_type = RULE_KINDS[kinds[rule.code("kind", kinds)]]
    return FusedPolicy(decisions, parts, rule_type.from_fields(rule, parts, decisions))
