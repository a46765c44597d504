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
    """Each system's part in its own best policy, and which of the systems is the best."""

    policies: Parts
    best: int
    goal: Goal | None = None


class Ensemble:
    """The systems to fuse. Each is a family whose decisions are that system's labels."""

    def __init__(
        self,
        events: Events,
        parts: Sequence[AnySystemFamily],
        singles: SinglePolicies | None = None,
    ) -> None:
        self.events, self.parts, self.singles = events, tuple(parts), singles
        self.values = {part.source.name: part.outputs for part in parts}
        # Whether each system's labels are the decisions themselves.
        self.direct = [part.decisions == events.axes.decisions for part in parts]

    def take(self, rows: Ints | Mask) -> "Ensemble":
        """Without the singles, which were tuned on the events that are now being left out."""
        return Ensemble(self.events.take(rows), [part.take(rows) for part in self.parts])

    def only(self, kept: Sequence[int], singles: SinglePolicies | None) -> "Ensemble":
        return Ensemble(self.events, [self.parts[index] for index in kept], singles)

    @cached_property
    def plane(self) -> RankPlane | None:
        """For two scores of two classes."""
        first, *others = self.parts
        if len(others) != 1 or not all(self.direct):
            return None
        across = first.as_thresholds()
        down = others[0].as_thresholds()
        if across is None or down is None:
            return None
        is_positive = self.events.codes == across.positive
        return RankPlane(across.line, down.line, is_positive, self.events.weights)
