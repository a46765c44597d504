"""Events that a finished policy has not seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.events import Events
from rocfold.inputs.files.formats import FileOptions
from rocfold.inputs.truth import read_events
from rocfold.policies.public import Policy, bare_policy
from rocfold.study.systems import Data


@dataclass(frozen=True)
class NewEvents:
    """Truthed events that played no part in the tuning, and their scores as they were given."""

    events: Events
    scores: Any
    repeats: bool
    drop_missing: bool

    @staticmethod
    def read(
        axes: Axes,
        truth: Any,
        scores: Any,
        *,
        weights: Any,
        repeats: bool,
        group: Any,
        drop_missing: bool,
        files: FileOptions,
        missing_value: Any = None,
    ) -> "NewEvents":
        if isinstance(truth, str):
            data = Data.of(scores, truth, files, drop_missing, weights, group)
            truth, weights, group = (
                data.column(given, option)[0] if isinstance(given, str) else given
                for given, option in ((truth, "truth"), (weights, "weights"), (group, "group"))
            )
            scores = data.table
        events = read_events(
            truth,
            labels=axes.labels,
            weights=weights,
            repeats=repeats,
            group=group,
            drop_missing=drop_missing,
            missing_value=missing_value,
        )
        return NewEvents(replace(events, axes=axes), scores, repeats, drop_missing)

    def decided_by(self, policies: list[Policy], seed: int) -> tuple[Events, list[Ints]]:
        """The events that all the policies can decide, and each one's decisions on them."""
        each = []
        for policy in policies:
            each.append(
                bare_policy(policy).seeded(seed).predict_codes(self.scores, self.drop_missing).codes
            )
            self.events.require_length(len(each[-1]), "The scores")
        lost = (self.events.codes < 0) | (np.array(each) < 0).any(axis=0)
        if lost.any():
            warn(f"{lost.sum()} of the new rows have a missing value, and were left out.")
        events, rows = self.events.counted(self.events.usable() & ~lost, self.repeats)
        if not len(events):
            raise InputError("None of the new rows can be used.")
        if absent := [label for label, size in zip(events.axes.labels, events.sizes) if not size]:
            warn(f"the new events have none of {listing(absent)}, whose errors go uncounted.")
        return events, [own[rows] for own in each]
