"""The search that takes the systems and their table in turn, on the soft truth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from rocfold.core.arrays import Floats, Ints, along_rows
from rocfold.fusion.chosen_table import table_over
from rocfold.fusion.ensemble import Ensemble
from rocfold.fusion.policy import FusedPolicy, labels_given
from rocfold.fusion.rules.base import Parts
from rocfold.fusion.rules.table import TableRule
from rocfold.fusion.smooth.soft_truth import SoftTruth
from rocfold.fusion.smooth.starts import starting_parts
from rocfold.fusion.smooth.table import pooled_table
from rocfold.fusion.smooth.tuners import Tuner, tuner_for
from rocfold.fusion.smooth.variants import variants_under
from rocfold.fusion.table import TABLE
from rocfold.fusion.useful_systems import useful_systems
from rocfold.goals.losses import Outcomes
from rocfold.runtime.threads import checkpoint
from rocfold.search.priced import scaled_regrets

# In a round, each system is tuned once. One that gains a smaller share of the loss is the last.
_MOST_ROUNDS = 4
_LEAST_GAIN = 0.01


@dataclass(frozen=True, eq=False)
class _Trial:
    """A policy, its systems' labels, and its loss when each event is left out of its cell."""

    policy: FusedPolicy
    labels: Ints
    loss: float


class SmoothSearch:
    """Fits fusions of an ensemble that should do well on new events, for any costs."""

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble
        self.truth = SoftTruth.of(ensemble)
        self._tuners = [tuner_for(part, self.truth) for part in ensemble.parts]

    def cheapest(self, losses: Floats) -> FusedPolicy:
        """Return the fusion for these losses per count, by class and decision."""
        fitting = _Fitting(self._ensemble, self._tuners, self.truth, scaled_regrets(losses))
        trial = fitting.tuned(fitting.best_start())
        if len(self._tuners) > 2:
            trial = fitting.without_useless_systems(trial)
        return with_short_table(trial.policy)


class _Fitting:
    """The steps of the search, for some systems and one cost matrix."""

    def __init__(
        self, ensemble: Ensemble, tuners: Sequence[Tuner], truth: SoftTruth, costs: Floats
    ) -> None:
        self._ensemble = ensemble
        self._tuners = tuners
        self._truth = truth
        self._costs = costs
        self._risks = truth.risks(costs)
        self._name = table_over(ensemble).name

    def _loss_of(self, decided: Ints) -> float:
        return float(self._risks[np.arange(len(decided)), decided].sum())

    def best_start(self) -> _Trial:
        """Return the most promising of the `starting_parts`."""
        starts = starting_parts(self._ensemble, self._tuners, self._costs, self._risks)
        trials: Iterable[_Trial] = map(self.trial, starts)
        if self._ensemble.tunes_only_cuts and not self._ensemble.has_only_hard_labels:
            # Cuts are quick to tune, and one round shows better which start is worth finishing.
            trials = (self.trial(self._improved_parts(trial)) for trial in trials)
        return min(trials, key=attrgetter("loss"))

    def trial(self, parts: Parts) -> _Trial:
        """Return these parts under their table."""
        ensemble = self._ensemble
        labels = labels_given(parts, ensemble.values)
        table = pooled_table(self._name, labels, ensemble.widths, self._truth, self._costs)
        policy = FusedPolicy(ensemble.events.axes.decisions, parts, table.rule)
        return _Trial(policy, labels, self._loss_of(table.left_out_decisions))

    def tuned(self, trial: _Trial) -> _Trial:
        """Return the trial after as many rounds as gain."""
        if self._ensemble.has_only_hard_labels:
            return trial
        for _ in range(_MOST_ROUNDS):
            previous = trial
            trial = self.trial(self._improved_parts(trial))
            if trial.loss >= previous.loss * (1 - _LEAST_GAIN):
                return min(previous, trial, key=attrgetter("loss"))
        return trial

    def _improved_parts(self, trial: _Trial) -> Parts:
        """Return the parts after tuning each in turn, for the table and the others as they are."""
        parts = list(trial.policy.parts)
        variants = variants_under(trial.policy, trial.labels)
        for index, family in enumerate(self._ensemble.parts):
            if family.is_fixed:
                continue
            checkpoint()
            losses = np.take_along_axis(self._risks, variants.decided(index), axis=1)
            losses -= along_rows(np.minimum, losses)
            parts[index] = self._tuners[index].improved(parts[index], losses)
            variants.relabel(index, family.decide(parts[index]))
        return tuple(parts)

    def without_useless_systems(self, trial: _Trial) -> _Trial:
        """Return the fusion of the systems that prove useful, unless that should lose more."""
        ensemble = self._ensemble
        losses = Outcomes.direct(ensemble.events).losses(self._costs)
        kept = useful_systems(trial.labels, ensemble.widths, losses)
        if len(kept) == len(ensemble.parts):
            return trial
        tuners = [self._tuners[index] for index in kept]
        fewer = _Fitting(ensemble.only(kept, singles=None), tuners, self._truth, self._costs)
        smaller = fewer.trial(tuple(trial.policy.parts[index] for index in kept))
        return smaller if smaller.loss <= trial.loss else trial


def with_short_table(policy: FusedPolicy) -> FusedPolicy:
    """Return the policy, with a sparse table cut down to the cells that overrule its evidence."""
    rule = TableRule.expect(policy.rule)
    if rule.name == TABLE.name:
        return policy
    differs = rule.decided != rule.default(rule.tuples)
    short = replace(rule, tuples=rule.tuples[differs], decided=rule.decided[differs])
    return replace(policy, rule=short)
