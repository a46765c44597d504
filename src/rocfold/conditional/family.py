"""The family of all the rules that can follow one fusion with its corrections."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self, cast

from rocfold.conditional.corrections import CorrectedFusion
from rocfold.conditional.policy import ByConditionPolicy
from rocfold.core.arrays import Floats, Ints
from rocfold.core.conditions import CONDITION_KEY
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, Source, System
from rocfold.families.fitted.family import FittedFamily
from rocfold.policies.base import BarePolicy
from rocfold.policies.transformed import TransformedPolicy


class ByConditionFamily(FittedFamily):
    """Its last system stands for the events' conditions. Its searches give all of them one rule."""

    kind = "by-condition"
    policy_type: ClassVar[type[TransformedPolicy]] = ByConditionPolicy

    @classmethod
    def of(
        cls,
        events: Events,
        systems: Sequence[System],
        transform: CorrectedFusion,
        shares: Floats,
        probabilities: Floats,
    ) -> Self:
        """Return the family for these systems, on events that have conditions."""
        assert events.conditions is not None
        conditions = System(Source(CONDITION_KEY, LABELS), events.conditions.codes)
        return cls(events, [*systems, conditions], transform, shares, probabilities)

    def followed_by(self, rule: BarePolicy) -> ByConditionPolicy:
        return self.with_rules(rule, {}, if_unseen=rule)

    def with_rules(
        self, usual: BarePolicy, own: Mapping[int, BarePolicy], if_unseen: BarePolicy
    ) -> ByConditionPolicy:
        """Return the policy in which some conditions, by their index, have rules of their own."""
        sources = tuple(system.source for system in self.systems[:-1])
        transform = cast(CorrectedFusion, self.transform)
        return ByConditionPolicy(self.decisions, sources, transform, usual, own, if_unseen)

    def decide(self, policy: TransformedPolicy) -> Ints:
        by_condition = cast(ByConditionPolicy, policy)
        if not by_condition.own_rules:
            return super().decide(policy)
        return by_condition.decide_from(self.rules.outputs, self.systems[-1].values)
