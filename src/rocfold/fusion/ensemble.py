"""The systems to fuse, on the events that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocfold.core.arrays import Ints, Mask
from rocfold.core.events import Events
from rocfold.families.system import AnySystemFamily
from rocfold.fusion.rank_plane import RankPlane
from rocfold.fusion.rules.base import Parts
from rocfold.goals.goal import Goal
from rocfold.runtime.caching import cached_property


@dataclass(frozen=True)
class SinglePolicies:
    """The systems when each is tuned alone, which is where a search for their fusion starts."""

    # Each system's part in its own best policy.
    policies: Parts
    # The index of the best system.
    best: int
    # The goal that they were tuned for, if it is known.
    goal: Goal | None = None


class Ensemble:
    """The systems to fuse. Each of `parts` is a family whose decisions are one system's labels.

    `singles` spares a search from tuning each system alone, where that has been done already.
    """

    def __init__(
        self,
        events: Events,
        parts: Sequence[AnySystemFamily],
        singles: SinglePolicies | None = None,
    ) -> None:
        self.events = events
        self.parts = tuple(parts)
        self.singles = singles
        self.values = {part.source.name: part.outputs for part in parts}
        # Whether each system's labels are the decisions themselves.
        self.gives_decisions = [part.decisions == events.axes.decisions for part in parts]

    @property
    def widths(self) -> list[int]:
        """How many labels each system has."""
        return [len(part.decisions) for part in self.parts]

    @property
    def has_only_hard_labels(self) -> bool:
        """Whether no system has anything to tune."""
        return all(part.is_fixed for part in self.parts)

    @property
    def tunes_only_cuts(self) -> bool:
        """Whether every system that has something to tune cuts one score."""
        return all(part.is_fixed or part.cuts_one_score for part in self.parts)

    def take(self, rows: Ints | Mask) -> "Ensemble":
        """Return the same systems on some of the events.

        It has no `singles`, because those were also tuned on the events that are now left out.
        """
        return Ensemble(self.events.take(rows), [part.take(rows) for part in self.parts])

    def only(self, kept: Sequence[int], singles: SinglePolicies | None) -> "Ensemble":
        """Return the ensemble of the systems with these indices, whose `singles` are given."""
        return Ensemble(self.events, [self.parts[index] for index in kept], singles)

    @cached_property
    def plane(self) -> RankPlane | None:
        """The plane of pairs of thresholds, if the systems are two scores for two classes."""
        if len(self.parts) != 2 or not all(self.gives_decisions):
            return None
        first = self.parts[0].as_thresholds()
        second = self.parts[1].as_thresholds()
        if first is None or second is None:
            return None
        is_positive = self.events.codes == first.positive
        return RankPlane(first.line, second.line, is_positive, self.events.weights)
