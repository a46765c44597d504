"""What one system's label changes in a fusion, while the rule and the other systems stay."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.fusion.policy import FusedPolicy
from rocfold.goals.losses import Losses, Outcomes
from rocfold.ordering.row_groups import group_rows


@dataclass(frozen=True, eq=False)
class Contexts:
    """A fusion as one system sees it, with the rule and the other systems fixed.

    Events share a context if they have the same row of the fusion's losses or outcomes, and the
    same labels from the other systems.
    """

    # Each event's context.
    of_event: Ints
    # Each context's row.
    rows: Ints
    # The fused decision in each context (down), for each label that the system may give (across).
    decided: Ints

    def losses(self, fused: Losses) -> Losses:
        """Return what each of the system's labels would cost the fusion."""
        return Losses(self.of_event, fused.table[self.rows[:, None], self.decided], fused.weights)

    def outcomes(self, fused: Outcomes) -> Outcomes:
        """Return where each of the system's labels would be counted in the fusion's confusion."""
        return Outcomes(self.of_event, fused.cells[self.rows[:, None], self.decided], fused.weights)


def contexts_of(policy: FusedPolicy, labels: Ints, index: int, rows: Ints) -> Contexts:
    """Return the contexts of the system `index`, for events that have these rows."""
    keys = labels.copy(order="F")
    keys[:, index] = rows
    groups, examples = group_rows(keys)
    # The rule is applied to one event of each context, once with each of the system's labels.
    width = len(policy.parts[index].decisions)
    variants = np.repeat(labels[examples], width, axis=0)
    variants[:, index] = np.tile(np.arange(width), len(examples))
    return Contexts(
        of_event=groups.astype(np.int64),
        rows=rows[examples],
        decided=policy.rule.apply(variants).reshape(-1, width),
    )
