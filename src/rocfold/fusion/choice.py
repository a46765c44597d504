"""The fused family of a few rules of one kind."""

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.rules.base import Rule
from rocfold.goals.losses import Losses
from rocfold.goals.ties import near_best
from rocfold.ordering.row_groups import group_rows


class ChoiceFamily(FusedFamily):
    """A few rules of one kind, of which the best for the labels at hand is taken."""

    def _rule_for(self, said: Ints, losses: Losses, best_single: int) -> Rule:
        groups, examples = group_rows(said)
        sums, rows = losses.summed_by(groups, len(examples)), np.arange(len(examples))
        totals = [sums[rows, rule.apply(said[examples])].sum() for rule in self._rules]
        return self._rules[int(near_best(np.array(totals))[0])]
