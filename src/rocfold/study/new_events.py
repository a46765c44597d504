"""Events that a finished policy has not seen."""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.events import Events
from rocfold.inputs.truth import read_events
from rocfold.policies.public import Policy, bare_policy
from rocfold.study.data import read_data
from rocfold.study.settings import EventOptions, Settings


@dataclass(frozen=True)
class NewEvents:
    """Truthed events that played no part in the tuning, and their scores as they were given."""

    events: Events
    scores: object
    options: EventOptions
    # Whether other policies were judged on them already, so that any error or warning has come.
    were_judged: bool = False

    def decided_by(
        self, policies: list[Policy], seed: int, lenient: bool = False
    ) -> tuple[Events, list[Ints]]:
        """Return the events that all the policies can decide, and each one's decisions on them.

        With `lenient`, rows that a policy cannot decide are left out even if that was not asked.
        """
        decisions = []
        for policy in policies:
            seeded = bare_policy(policy).seeded(seed)
            codes = seeded.predict_codes(self.scores, lenient or self.options.drops_rows).codes
            self.events.require_length(len(codes), "The scores")
            decisions.append(codes)
        lost = (self.events.codes < 0) | (np.array(decisions) < 0).any(axis=0)
        if lost.any() and not self.were_judged:
            warn(f"{lost.sum()} of the new rows have a missing value, and were left out.")
        events, rows = self.events.counted(self.events.usable() & ~lost, self.options.repeats)
        if not len(events):
            raise InputError("None of the new rows can be used.")
        absent = [label for label, size in zip(events.axes.labels, events.sizes) if not size]
        if absent and not self.were_judged:
            warn(f"the new events have none of {listing(absent)}, whose errors go uncounted.")
        return events, [codes[rows] for codes in decisions]


def read_new_events(axes: Axes, truth: object, scores: object, settings: Settings) -> NewEvents:
    """Return new events of these classes. With a table of scores, `truth` is a column's name."""
    options = settings.events
    weights: object = options.weights
    group: object = options.group
    if isinstance(truth, str):
        roles = [weights, group]
        data = read_data(scores, truth, settings.files, lenient=options.drops_rows, roles=roles)
        truth = data.column(truth, "truth")
        weights = data.column(weights, "weights")
        group = data.column(group, "group")
        scores = data.table
    events = read_events(
        truth,
        labels=axes.labels,
        weights=weights,
        repeats=options.repeats,
        group=group,
        drop_missing=options.drops_rows,
        missing_value=options.missing_value,
    )
    return NewEvents(replace(events, axes=axes), scores, options)
