"""The part of a policy's record that lets new events be tested against it."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.monitoring.profiles import profiles_of
from rocfold.monitoring.samples import Sample, rounded
from rocfold.policies.base import BarePolicy, Values
from rocfold.search.event_family import EventFamily
from rocfold.search.family import AnyFamily
from rocfold.storage.json_fields import Document


@dataclass(frozen=True, eq=False, kw_only=True)
class Provenance:
    """The events behind a policy's expected rates."""

    tuning: Sample
    # The tuning events themselves, and the systems' outputs for them, if they are at hand.
    outputs: tuple[Events, Values] | None = None
    # The events of the held-out rates, if they are not the tuning events in folds.
    test: Sample | None = None
    # How many systems there were to choose from.
    systems: int = 1

    @staticmethod
    def of(family: AnyFamily, systems: int = 1, test: Events | None = None) -> "Provenance | None":
        """Return the provenance of a family's policies, or None if it has no single events."""
        if not isinstance(family, EventFamily):
            return None
        return Provenance(
            tuning=Sample.of(family.events),
            outputs=(family.events, family.values),
            test=None if test is None else Sample.of(test),
            systems=systems,
        )

    def document(self, policy: BarePolicy, axes: Axes, tuned_rates: Floats | None) -> Document:
        """Return the fields that it adds to `expected`. `tuned_rates` go beside held-out ones."""
        fields: Document = {"sample": self.tuning.document(axes.labels), "systems": self.systems}
        if tuned_rates is not None:
            fields["tuned_rates"] = _rates_above_zero(tuned_rates, axes)
            if self.test is not None:
                fields["test_sample"] = self.test.document(axes.labels)
        if self.outputs is not None:
            profiles = profiles_of(policy.inputs, *self.outputs)
            fields["scores"] = [profile.document() for profile in profiles]
        return fields


def _rates_above_zero(rates: Floats, axes: Axes) -> Document:
    """Return the rates by name without the zeros, which with many classes are nearly all."""
    return {
        str(label): {
            str(axes.decisions[column]): rounded(row[column]) for column in np.flatnonzero(row > 0)
        }
        for label, row in zip(axes.labels, rates)
    }
