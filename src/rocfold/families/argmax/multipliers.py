"""A non-negative score per class: the decision is argmax(score × multiplier)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import Source, System, refuse_negative
from rocfold.families.argmax.offsets import OffsetsFamily, OffsetsPolicy, first_largest
from rocfold.ordering.cuts import cuts_between
from rocfold.policies.base import show_number
from rocfold.storage.json_fields import Fields

_LARGEST_LOG = 706.0


@dataclass(frozen=True, eq=False, repr=False)
class MultipliersPolicy(OffsetsPolicy):
    """Ties go to the first label, and so does a row of zeros."""

    kind = "multipliers"
    _floor = _neutral = 1.0

    @property
    def multipliers(self) -> dict[Label, float]:
        return dict(zip(self.decisions, self._terms.tolist()))

    def _show(self, term: float) -> str:
        return f"× {show_number(term)}"

    def _decide(self, values: Floats) -> Ints:
        refuse_negative(values, self._source)
        with np.errstate(over="ignore", under="ignore"):
            return first_largest(self._widened(values), self._terms, np.multiply)

    @classmethod
    def _from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        policy = super()._from_fields(fields, decisions, source)
        if (policy._terms <= 0).any():
            raise fields.wrong("multipliers", "above zero")
        return policy

    def _as_offsets(self) -> Floats:
        return np.log(self._terms)

    @staticmethod
    def _additive(values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(values)

    @staticmethod
    def _short_terms(offsets: Floats, room: Floats) -> Floats:
        if np.abs(offsets).max() > _LARGEST_LOG:
            offsets = offsets - (offsets.max() + offsets.min()) / 2
        offsets, room = np.clip(offsets, -_LARGEST_LOG, _LARGEST_LOG), np.minimum(room, 1.0)
        return cuts_between(np.exp(offsets - room), np.exp(offsets + room))


class MultipliersFamily(OffsetsFamily):
    """`offsets` on the logarithms. Multipliers are above zero, so a zero score never wins."""

    kind = "multipliers"
    _policy_type = MultipliersPolicy

    @classmethod
    def _check(cls, events: Events, system: System) -> None:
        super()._check(events, system)
        if system.source.lower:
            raise InputError(
                f"Multipliers need scores that rise with their class, but {system.source.name!r} "
                "is in `lower=`. Use `family=` offsets."
            )
        refuse_negative(system.values, system.source)
