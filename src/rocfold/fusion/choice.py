"""The fused family of a few rules of one kind."""

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.rules.base import Rule
from rocfold.goals.losses import Losses
from rocfold.goals.ties import near_best
from rocfold.ordering.row_groups import group_rows


class ChoiceFamily(FusedFamily):
    """Fusions under a few rules of one kind, of which the best for the labels at hand is taken."""

    def _best_rule(self, labels: Ints, losses: Losses, best_single: int) -> Rule:
        # Each rule is applied to the distinct tuples of labels, not to every event.
        groups, examples = group_rows(labels)
        tuples = labels[examples]
        cell_losses = losses.summed_by(groups, len(tuples))
        cells = np.arange(len(tuples))
        totals = [cell_losses[cells, rule.apply(tuples)].sum() for rule in self._rules]
        return self._rules[int(near_best(np.array(totals))[0])]
