"""A non-negative score per class: the decision is argmax(score × multiplier)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import Source, System, refuse_negative
from rocfold.families.argmax.offsets import OffsetsFamily
from rocfold.families.argmax.policy import OffsetsPolicy, first_largest
from rocfold.ordering.cuts import cuts_between
from rocfold.policies import standalone
from rocfold.policies.base import Publish, show_number
from rocfold.storage.json_fields import Fields

# Within these, exp(offset ± room) neither overflows nor underflows.
_LARGEST_LOG = 706.0
_MOST_ROOM = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class MultipliersPolicy(OffsetsPolicy):
    """An event gets the decision whose score times its term is largest.

    Ties go to the first label, and so does a row of zeros.
    """

    kind = "multipliers"
    standalone_decide = standalone.decide_multipliers

    multiplies = True
    neutral = 1.0
    rounding_floor = 1.0

    def attributes(self, publish: Publish) -> dict[str, object]:
        multipliers = dict(zip(self.decisions, self.terms.tolist()))
        return super().attributes(publish) | {"multipliers": multipliers}

    def _show_term(self, term: float) -> str:
        return f"× {show_number(term)}"

    def decide_from(self, values: Floats) -> Ints:
        refuse_negative(values, self.source)
        with np.errstate(over="ignore", under="ignore"):
            return first_largest(self.widened(values, len(self.decisions)), self.terms, np.multiply)

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        policy = super().from_fields(fields, decisions, source)
        if (policy.terms <= 0).any():
            raise fields.wrong("multipliers", "above zero")
        return policy

    def as_offsets(self) -> Floats:
        return np.log(self.terms)

    @staticmethod
    def additive(values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(values)

    @staticmethod
    def short_terms(offsets: Floats, room: Floats) -> Floats:
        if np.abs(offsets).max() > _LARGEST_LOG:
            # Only their differences matter, so centring them may spare them the clipping.
            offsets = offsets - (offsets.max() + offsets.min()) / 2
        offsets = np.clip(offsets, -_LARGEST_LOG, _LARGEST_LOG)
        room = np.minimum(room, _MOST_ROOM)
        return cuts_between(np.exp(offsets - room), np.exp(offsets + room))


class MultipliersFamily(OffsetsFamily):
    """Every choice of a multiplier for each decision, searched as offsets on the logarithms.

    Multipliers are above zero, so a zero score never wins against a positive one.
    """

    kind = "multipliers"
    policy_type = MultipliersPolicy

    @classmethod
    def check(cls, events: Events, system: System) -> None:
        super().check(events, system)
        if system.source.lower:
            raise InputError(
                f"Multipliers need scores that rise with their class, but {system.source.name!r} "
                "is in `lower=`. Use `family=` offsets."
            )
        refuse_negative(system.values, system.source)
