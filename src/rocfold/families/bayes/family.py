"""The family of rules that take probabilities, and make the decision of least expected cost."""

from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import CLASS_SCORES, System, are_log_probabilities, are_probabilities
from rocfold.families.argmax import climbing, descending
from rocfold.families.argmax.space import OffsetSpace
from rocfold.families.bayes import fitting
from rocfold.families.bayes.policy import BayesPolicy
from rocfold.families.system import SystemFamily
from rocfold.goals.goal import Goal
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.runtime.caching import cached_property
from rocfold.search.results import Points, SearchResult

# The matrix has N² entries to tune. With more classes, only the calibration is fitted.
_MOST_CLASSES_TO_TUNE = 64
# A rounded policy's matrix is scaled so that this is its largest entry.
_LARGEST_COST = 100
# This widens the offset search's ties beyond those that a policy sees among expected costs.
_ROUNDING_FLOOR = 1e4
# No column of a matrix is scaled by less than e to this power, so that none underflows to zero.
_LOWEST_LOG_FACTOR = -300
# The noise in the logarithms of a random policy's costs has a deviation in this range.
_NOISE_DEVIATIONS = (0.1, 1.5)
# Errors have uneven costs if the dearest is over this many times the cheapest. It is wide enough
# that the same priors, stated or counted, get the same family.
_UNEVEN_RATIO = 1.01


@dataclass(frozen=True, eq=False)
class _FittingSample:
    """The events to fit on, the factors by which their weights rise, and their relative logs."""

    rows: Ints
    weight_factors: Floats
    logs: Floats


class BayesFamily(SystemFamily[BayesPolicy]):
    """Least-cost rules, with the probabilities calibrated and the cost matrix tuned.

    It aims at new events, not at the least loss on these, so it is never proven best.
    """

    kind = "bayes"
    policy_type = BayesPolicy
    note = "A bayes policy aims at new events; the family multipliers can be proven best."

    @classmethod
    def check(cls, events: Events, system: System) -> None:
        super().check(events, system)
        if not gives_probabilities(system):
            raise InputError(
                f"The bayes family needs probabilities or their logarithms, but the rows of "
                f"{system.source.name!r} do not add up to 1. Use `family=` offsets."
            )

    @cached_property
    def _most_probable(self) -> BayesPolicy:
        """The policy that decides the most probable class. The others are made by changing it."""
        axes = self.events.axes
        return BayesPolicy(
            self.decisions,
            self.source,
            power=1.0,
            matrix=axes.zero_one[axes.in_library],
            of_logs=not are_probabilities(self.outputs),
        )

    def untuned(self) -> BayesPolicy:
        return self._most_probable

    def least_cost_rule(self, losses: Floats) -> BayesPolicy:
        """Return the rule for these losses per count that takes the probabilities as true."""
        return replace(self._most_probable, matrix=_regrets(losses)[self.events.axes.in_library])

    @cached_property
    def _fitting_sample(self) -> _FittingSample:
        rows, weight_factors = fitting.fitting_rows(self.events)
        logs = self._most_probable.relative_logs(self.outputs[rows])
        return _FittingSample(rows, weight_factors, logs)

    @cached_property
    def _calibration(self) -> fitting.Calibration:
        """The calibration of the probabilities, which is the same for any losses."""
        sample = self._fitting_sample
        axes = self.events.axes
        codes = self.events.codes[sample.rows]
        weights = self.outcomes.weights[sample.rows] * sample.weight_factors
        # The system gives no probability for a confuser, so its events cannot be fitted on.
        in_library = axes.in_library[codes]
        if not in_library.any():
            return fitting.Calibration(power=1.0, class_weights=np.ones(len(axes.library)))
        truth = axes.right[codes[in_library]]
        return fitting.calibrate(sample.logs[in_library], truth, weights[in_library])

    def calibrated(self) -> tuple[BayesPolicy, Floats]:
        """Return a rule with the calibrated power, and a factor for each class that it reads.

        The least-cost rule for any losses per count is that rule, with those losses times the
        factors for its matrix.
        """
        power, class_weights = self._calibration
        return self._rounded_policy(power, self._most_probable.matrix), class_weights

    def _rounded_policy(self, power: float, matrix: Floats) -> BayesPolicy:
        """Return the policy with this power and matrix, rounded so that a person can read it."""
        largest = matrix.max()
        if largest == 0:
            largest = 1
        # With many classes, few of the costs differ.
        costs, places = np.unique(matrix * _LARGEST_COST / largest, return_inverse=True)
        rounded = np.array([float(f"{cost:.5g}") for cost in costs])[places].reshape(matrix.shape)
        return replace(self._most_probable, power=float(f"{power:.3g}"), matrix=rounded)

    def minimise(
        self, losses: Losses, start: BayesPolicy | None = None
    ) -> SearchResult[BayesPolicy]:
        """Return a rule fitted to the family's own losses, or a step from `start` for a fusion's.

        Its own losses come from `self.outcomes.losses`, which passes on the very array
        `self.outcomes.rows`. Their table has a row for each true class, and so is a cost matrix.
        A fusion passes an array of its own, whose rows may also depend on what the other systems
        say, so its table need be no cost matrix. The two arrays can hold equal values, so the test
        is of identity.
        """
        are_own_losses = losses.rows is self.outcomes.rows
        if are_own_losses:
            return SearchResult(self._fitted(losses, may_tune=start is None))
        if start is None:
            start = self._most_probable
        return SearchResult(self._descended(start, losses))

    def _fitted(self, losses: Losses, may_tune: bool) -> BayesPolicy:
        """Return the calibrated rule for the cost matrix `losses.table`. Tuning it is slow."""
        power, class_weights = self._calibration
        matrix = losses.table[self.events.axes.in_library] * class_weights[:, None]
        if may_tune and len(matrix) <= _MOST_CLASSES_TO_TUNE and matrix.any():
            sample = self._fitting_sample
            sample_losses = Losses(
                rows=losses.rows[sample.rows],
                table=losses.table,
                weights=losses.weights[sample.rows] * sample.weight_factors,
            )
            matrix = fitting.tune(np.exp(power * sample.logs), matrix / matrix.max(), sample_losses)
        return self._rounded_policy(power, matrix)

    def _descended(self, start: BayesPolicy, losses: Losses) -> BayesPolicy:
        """Return `start` with its matrix's columns scaled to lower the losses, if that helps."""
        space = self._column_space(start)
        offsets, _ = descending.descend(space, losses, np.zeros(space.width), [space.single_moves])
        policy = _with_scaled_columns(start, space, offsets)
        loss = losses.total(self.decide(policy))
        start_loss = losses.total(self.decide(start))
        return policy if improves(loss, start_loss) else start

    def _column_space(self, policy: BayesPolicy) -> OffsetSpace:
        """Return the space in which each offset scales one column of the policy's matrix.

        Scaling the matrix's columns is offsetting the logarithms of the expected costs.
        """
        with np.errstate(divide="ignore"):
            return OffsetSpace(-np.log(policy.expected_costs(self.outputs)), _ROUNDING_FLOOR)

    def climb(self, start: BayesPolicy, outcomes: Outcomes, objective: Objective) -> BayesPolicy:
        space = self._column_space(start)
        offsets = climbing.climb(space, np.zeros(space.width), outcomes, objective)
        policy = _with_scaled_columns(start, space, offsets)
        # The readable policy comes first, so that it is taken unless rounding does harm.
        rounded = self._rounded_policy(policy.power, policy.matrix)
        return self.first_best([rounded, policy, start], outcomes, objective)

    def sample(
        self, around: list[BayesPolicy], count: int, rng: np.random.Generator
    ) -> Points[BayesPolicy]:
        """Return policies that are each one of `around`, with every cost scaled at random."""
        policies = []
        for index in rng.integers(len(around), size=count):
            parent = around[index]
            noise = rng.normal(size=parent.matrix.shape) * rng.uniform(*_NOISE_DEVIATIONS)
            policies.append(self._rounded_policy(parent.power, parent.matrix * np.exp(noise)))
        return self.applied(policies)


def _with_scaled_columns(policy: BayesPolicy, space: OffsetSpace, offsets: Floats) -> BayesPolicy:
    """Return the policy that decides as these offsets do in its own column space."""
    offsets = space.centred(offsets).offsets
    # A higher offset favours a decision, and so lowers its costs.
    factors = np.exp(np.maximum(offsets.min() - offsets, _LOWEST_LOG_FACTOR))
    return replace(policy, matrix=policy.matrix * factors)


def gives_probabilities(system: System) -> bool:
    """Return whether the system's scores are probabilities of the classes, or their logarithms."""
    if system.source.form != CLASS_SCORES:
        return False
    return are_probabilities(system.values) or are_log_probabilities(system.values)


def _regrets(losses: Floats) -> Floats:
    """Return what each decision loses beyond the best decision for the same class."""
    return np.asarray(losses - losses.min(axis=1, keepdims=True))


def least_cost_rule_serves(goal: Goal, events: Events, system: System) -> bool:
    """Return whether the least-cost rule is a better bet for new events than multipliers.

    With uneven costs it is. With even costs the two do alike, and multipliers can be proven best.
    """
    axes = events.axes
    if not goal.functional.takes_costs or goal.limits or goal.effort is not None:
        return False
    if not 2 < len(axes.library) <= _MOST_CLASSES_TO_TUNE or not axes.in_library.all():
        return False
    losses = Objective(goal, events).linear
    assert losses is not None
    possible_errors = axes.wrong & (events.totals > 0)[:, None]
    regrets = _regrets(losses)[possible_errors]
    is_uneven = regrets.max() > _UNEVEN_RATIO * regrets.min()
    return bool(is_uneven) and gives_probabilities(system)


def least_cost_decisions(goal: Goal, events: Events, system: System) -> Ints | None:
    """Return the decisions of the rule that takes the system's probabilities as true.

    The goal must be a Bayes cost. It is None if the system gives no probabilities.
    """
    if not gives_probabilities(system):
        return None
    losses = Objective(goal, events).linear
    assert losses is not None
    family = BayesFamily(events, system)
    return family.decide(family.least_cost_rule(losses))
