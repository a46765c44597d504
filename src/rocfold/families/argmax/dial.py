"""The dial of offsets or multipliers: those of the wrong decisions fall."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats, Mask
from rocfold.policies.base import BarePolicy, Values
from rocfold.policies.dial import Dial, Margins, best_among


@dataclass(frozen=True, eq=False)
class OffsetsDial(Dial[BarePolicy]):
    """Takes the setting, times each one's gear, off the offsets of the `wrong` decisions.

    The policy decides by the largest of its `tuned_scores`. `lowered` makes the same policy with
    some offsets lowered, each by an amount between a least and a most.
    """

    tuned_scores: Callable[[Values], Floats]
    wrong: Mask
    gears: Floats
    lowered: Callable[[Mask, Floats, Floats], BarePolicy]

    def margins(self, values: Values) -> Margins:
        scores = self.tuned_scores(values)
        best_safe, safe_decisions = best_among(scores, ~self.wrong)
        with np.errstate(over="ignore", invalid="ignore"):
            leads = ((scores[:, self.wrong] - best_safe[:, None]) / self.gears).max(axis=1)
        # No offset settles a tie of infinite scores, so it may stay wrong.
        return Margins(np.where(np.isnan(leads), np.inf, leads), safe_decisions)

    def policy_between(self, low: float, high: float) -> BarePolicy:
        return self.lowered(self.wrong, low * self.gears, high * self.gears)

    def geared_for(self, values: Values) -> Self:
        """Return the dial on which a decision that wins these events narrowly falls more slowly."""
        leads = self.margins(values).settings
        can_change = (leads > 0) & (leads < np.inf)
        leads = leads[can_change]
        decided = self.start.decide(values)[can_change]
        gears = np.ones(len(self.wrong))
        for decision in np.unique(decided):
            gears[decision] = min(np.median(leads[decided == decision]) / np.median(leads), 1)
        return replace(self, gears=gears[self.wrong])
