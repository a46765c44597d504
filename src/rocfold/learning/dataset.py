"""What a learner learns from: truthed events, and each system's outputs for them."""

from collections.abc import Iterable

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.axes import Axes
from rocfold.core.conditions import CONDITION_KEY
from rocfold.core.events import Events
from rocfold.core.systems import System
from rocfold.families.system import AnySystemFamily
from rocfold.fusion.ensemble import Ensemble, SinglePolicies
from rocfold.learning.choosing_ways import in_best_way
from rocfold.policies.base import BarePolicy, Values, decide_where_able
from rocfold.runtime.caching import Memo, cached_property


class Dataset:
    """Events, and for each system the family that reads it, by the system's name.

    Learners share the families, and so whatever those have sorted. If it `has_gaps`, a system may
    lack some of the events. `singles` are the policies that a fusion starts from, if any are known.
    """

    def __init__(
        self,
        events: Events,
        families: Iterable[AnySystemFamily],
        *,
        has_gaps: bool = False,
        singles: SinglePolicies | None = None,
    ) -> None:
        self.events = events
        self.families = {family.source.name: family for family in families}
        self.has_gaps = has_gaps
        self._singles = singles
        # Fits that several learners build on, if they were asked to keep them.
        self.shared_work = Memo()

    @cached_property
    def ensemble(self) -> Ensemble:
        """The systems as a fusion searches over them."""
        return Ensemble(self.events, list(self.families.values()), self._singles)

    def gives_decisions(self, name: str) -> bool:
        """Return whether a system's labels are the decisions, and not labels of its own."""
        return self.families[name].decisions == self.events.axes.decisions

    def take(self, rows: Ints, *, to_learn_from: bool = False) -> "Dataset":
        """Return some of the events.

        If they are `to_learn_from`, nothing is kept that was learnt from the others: the way to
        combine each system's looks is chosen again.
        """
        events = self.events.take(rows)
        families = []
        for family in self.families.values():
            system = family.system.take(rows)
            if to_learn_from:
                system = in_best_way(system, events)
            families.append(moved(family, events, system))
        return Dataset(events, families, has_gaps=self.has_gaps)

    def only(self, name: str) -> "Dataset":
        """Return one system, on the events that it has."""
        family = self.families[name]
        alone = Dataset(self.events, [family])
        return alone.take(np.flatnonzero(~family.system.missing)) if self.has_gaps else alone

    def starting_from(self, singles: SinglePolicies) -> "Dataset":
        """Return the same dataset, with policies for a fusion to start from."""
        return Dataset(self.events, self.families.values(), singles=singles)

    def decided_by(self, policy: BarePolicy) -> Ints:
        """Return the policy's decision for each event, or −1 where its inputs have a gap."""
        if self.has_gaps and not policy.decides_gaps:
            return decide_where_able(policy, self._systems_of(policy))
        return policy.decide(self.values_for(policy))

    def values_for(self, policy: BarePolicy) -> Values:
        """Return what the policy decides from."""
        values = {system.source.name: system.values for system in self._systems_of(policy)}
        if self.events.conditions is not None:
            values[CONDITION_KEY] = self.events.conditions.codes
        return values

    def _systems_of(self, policy: BarePolicy) -> list[System]:
        return [self.families[source.name].system.read_as(source) for source in policy.inputs]


def moved(family: AnySystemFamily, events: Events, system: System) -> AnySystemFamily:
    """Return the same kind of family on other events and outputs."""
    has_own_labels = family.events.axes != events.axes
    return family.on(
        untruthed(family.events.axes, len(events)) if has_own_labels else events, system
    )


def untruthed(axes: Axes, size: int) -> Events:
    """Return stand-in events for a system with labels of its own.

    No event is truthed in those labels; only a rule gives them a meaning.
    """
    return Events(axes, np.zeros(size, np.int8))
