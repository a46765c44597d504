"""The part of a policy's record that lets new events be tested against it."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.monitoring.profiles import profiles_of
from rocfold.monitoring.samples import Sample, rounded
from rocfold.monitoring.tallies import CategoryTally
from rocfold.monitoring.thinning import sampled_rows
from rocfold.policies.base import BarePolicy, Values
from rocfold.search.event_family import AnyEventFamily, EventFamily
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
    # All the events that were offered, if some were dropped for a missing score.
    before_dropping: Sample | None = None
    dropped_share: float = 0.0
    # How many systems there were to choose from.
    systems: int = 1
    # For weighted events: the factor on the variance of each class's errors, if those are heavy.
    inflation: Floats | None = None

    @staticmethod
    def of(
        family: AnyFamily, tuned: BarePolicy, systems: int = 1, test: Events | None = None
    ) -> "Provenance | None":
        """Return the provenance of a policy `tuned` in a family, or None if that has no events."""
        if not isinstance(family, EventFamily):
            return None
        return Provenance(
            tuning=Sample.of(family.events),
            outputs=(family.events, family.values),
            test=None if test is None else Sample.of(test),
            systems=systems,
            inflation=None if family.events.weights is None else _inflation(family, tuned),
        )

    def document(self, policy: BarePolicy, axes: Axes, tuned_rates: Floats | None) -> Document:
        """Return the fields that it adds to `expected`. `tuned_rates` go beside held-out ones."""
        fields: Document = {"sample": self.tuning.document(axes.labels), "systems": self.systems}
        if self.before_dropping is not None:
            fields["before_dropping"] = self.before_dropping.document(axes.labels)
            fields["dropped_share"] = rounded(self.dropped_share)
        if self.inflation is not None:
            fields["inflation"] = dict(zip(map(str, axes.labels), map(rounded, self.inflation)))
        if tuned_rates is not None:
            fields["tuned_rates"] = _rates_above_zero(tuned_rates, axes)
            if self.test is not None:
                fields["test_sample"] = self.test.document(axes.labels)
        if self.outputs is not None:
            profiles = profiles_of(policy.always_asked, *self.outputs)
            fields["scores"] = [profile.document() for profile in profiles]
        return fields


def _inflation(family: AnyEventFamily, policy: BarePolicy) -> Floats:
    rows = sampled_rows(family.events)
    if len(rows) < len(family.events):
        family = family.take(rows)
    axes = family.events.axes
    tally = CategoryTally.of(family.events, family.decide(policy), len(axes.decisions))
    return np.ravel(tally.merged(axes.zero_one).shares().inflation)


def _rates_above_zero(rates: Floats, axes: Axes) -> Document:
    """Return the rates by name without the zeros, which with many classes are nearly all."""
    return {
        str(label): {
            str(axes.decisions[column]): rounded(row[column]) for column in np.flatnonzero(row > 0)
        }
        for label, row in zip(axes.labels, rates)
    }
