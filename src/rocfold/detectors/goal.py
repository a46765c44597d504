"""What the best thresholds are best at: F1, the share of targets found, or the cost."""

import math
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.labels import Label
from rocfold.storage.json_fields import Document, Fields

FALSE_ALARMS = "false-alarms"
# A budget that is whole but for rounding, as 0.29 × 100 is, is taken as whole.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Stakes:
    """For each class, what a hit gains and what a false alarm loses."""

    hits: Floats
    false_alarms: Floats

    @staticmethod
    def for_f1(f1: float, class_count: int) -> "Stakes":
        """Return the stakes at which marks pay just if they raise an F1 that stands at this."""
        return Stakes(np.full(class_count, 1 - f1 / 2), np.full(class_count, f1 / 2))

    def with_price(self, price: float) -> "Stakes":
        """Return the stakes if each false alarm also uses up a budget, at this price."""
        return Stakes(self.hits, self.false_alarms + price)

    def gains(self, classes: Ints, is_hit: Mask) -> Floats:
        """Return what each of these hits and false alarms gains."""
        by_outcome = np.concatenate([-self.false_alarms, self.hits])
        return np.asarray(by_outcome.take(classes + len(self.hits) * is_hit))


@dataclass(frozen=True, eq=False)
class MarkGoal:
    """The least cost if there are `costs`; else the most found within a `limit`; else the best F1.

    The limit and the cost are per image, or per unit of the images' field `area`. `risk` is the
    chance, at most, of wrongly guaranteeing the limit.
    """

    labels: tuple[Label, ...]
    costs: Stakes | None = None
    limit: float | None = None
    risk: float | None = None
    area: str | None = None
    seed: int = 0

    @property
    def is_f1(self) -> bool:
        """Whether the value is F1, over the marks and targets of all the classes together."""
        return self.costs is None and self.limit is None

    @property
    def name(self) -> str:
        """The name of the value."""
        return "f1" if self.is_f1 else "found" if self.costs is None else "cost"

    @property
    def direction(self) -> str:
        """Whether the value is to be as high as can be, "max", or as low, "min"."""
        return "max" if self.costs is None else "min"

    @property
    def stakes(self) -> Stakes:
        """The stakes of a goal that is not F1."""
        return self.costs or Stakes(np.ones(len(self.labels)), np.zeros(len(self.labels)))

    def budget(self, area: float) -> int | None:
        """Return the most false alarms that images of this total area may have, if any limit."""
        return None if self.limit is None else whole_false_alarms(self.limit, area)

    def saved(self) -> Document:
        """Return the fields that a policy records of its goal."""
        costs = None
        if self.costs is not None:
            costs = {
                "miss": dict(zip(map(str, self.labels), self.costs.hits.tolist())),
                "false-alarm": dict(zip(map(str, self.labels), self.costs.false_alarms.tolist())),
            }
        return {
            "functional": self.name,
            "costs": costs,
            "limits": {} if self.limit is None else {FALSE_ALARMS: self.limit},
            "guarantee": None if self.risk is None else 1 - self.risk,
            "area": self.area,
        }

    @staticmethod
    def load(fields: Fields, labels: tuple[Label, ...]) -> "MarkGoal":
        """Return the goal that `saved` wrote, without its guarantee."""
        costs = None
        if fields.optional("costs", dict) is not None:
            saved = fields.part("costs")
            costs = Stakes(saved.by_label("miss", labels), saved.by_label("false-alarm", labels))
        has_limit = bool(fields.optional("limits", dict))
        limit = fields.part("limits").number(FALSE_ALARMS) if has_limit else None
        return MarkGoal(labels, costs, limit, area=fields.optional("area", str))


def whole_false_alarms(rate: float, area: float) -> int:
    """Return the most false alarms that are within a rate."""
    return math.floor(min(rate * area * (1 + _ROUNDING), 2.0**62))
