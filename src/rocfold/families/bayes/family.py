"""Probabilities, and the decision of least expected cost under a matrix."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import (
    CLASS_SCORES,
    Source,
    System,
    are_log_probabilities,
    are_probabilities,
    refuse_negative,
)
from rocfold.families.argmax.space import OffsetSpace
from rocfold.families.bayes import fitting
from rocfold.families.system import SystemFamily
from rocfold.goals.goal import Goal
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.goals.ties import first_cheapest, improves
from rocfold.policies import standalone
from rocfold.policies.base import Publish, show_number
from rocfold.policies.system import SystemPolicy
from rocfold.runtime.caching import cached_property
from rocfold.search.results import Points, SearchResult
from rocfold.storage.json_fields import Fields

# The matrix has N² entries to tune. With more classes, only the calibration is fitted.
MOST_CLASSES_TO_TUNE = 64
_MOST_CLASSES_IN_WORDS = 12


@dataclass(frozen=True, eq=False, repr=False)
class BayesPolicy(SystemPolicy):
    """The first decision d of least Σ probability[t]^power × matrix[t, d], to within rounding."""

    power: float
    matrix: Floats
    of_logs: bool

    kind = "bayes"
    forms = (CLASS_SCORES,)
    standalone_decide = standalone.decide_bayes

    def attributes(self, publish: Publish) -> dict[str, object]:
        return {"power": self.power, "matrix": self.matrix}

    def __str__(self) -> str:
        source = self.source
        chance = f"exp({source.name})" if self.of_logs else source.name
        raised = "" if self.power == 1 else f"^{show_number(self.power)}"
        lines = [f"the decision of least expected cost, Σ {chance}{raised} × cost, with the costs"]
        if len(source.classes) > _MOST_CLASSES_IN_WORDS:
            return f"{lines[0]} in the saved policy"
        for label, row in zip(source.classes, self.matrix):
            costs = ", ".join(
                f"{name} {show_number(cost)}" for name, cost in zip(self.decisions, row)
            )
            lines.append(f"  if it is {label}: {costs}")
        return "\n".join(lines)

    def relative_logs(self, values: Floats) -> Floats:
        """Relative to each row's largest, so that no power underflows them all."""
        if not self.of_logs:
            refuse_negative(values, self.source)
        with np.errstate(all="ignore"):
            logs = values if self.of_logs else np.log(values)
            largest = logs.max(axis=1, keepdims=True)
            return np.where(logs == largest, 0.0, logs - largest)

    def expected_costs(self, values: Floats) -> Floats:
        with np.errstate(under="ignore", over="ignore"):
            return np.asarray(np.exp(self.power * self.relative_logs(values)) @ self.matrix)

    def decide_from(self, values: Floats) -> Ints:
        expected = self.expected_costs(values)
        return first_cheapest(expected)

    def parameters(self) -> dict[str, Any]:
        names = list(map(str, self.decisions))
        rows = zip(self.source.classes, self.matrix.tolist())
        matrix = {str(label): dict(zip(names, row)) for label, row in rows}
        return {"logarithms": self.of_logs, "power": self.power, "matrix": matrix}

    @classmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        rows, power = fields.part("matrix"), fields.number("power")
        matrix = np.array([rows.by_label(str(label), decisions) for label in source.classes])
        if power <= 0 or (matrix < 0).any():
            raise fields.wrong("matrix", "without negative entries, and the power above zero")
        return cls(decisions, source, power, matrix, fields.get("logarithms", bool))


class BayesFamily(SystemFamily[BayesPolicy]):
    """Aims at new events, not at the least loss on these, so it is never proven best."""

    kind = "bayes"
    policy_type = BayesPolicy
    note = "A bayes policy aims at new events; the family multipliers can be proven best."

    @classmethod
    def check(cls, events: Events, system: System) -> None:
        super().check(events, system)
        if not cls.reads(system):
            raise InputError(
                f"The bayes family needs probabilities or their logarithms, but the rows of "
                f"{system.source.name!r} do not add up to 1. Use `family=` offsets."
            )

    @staticmethod
    def reads(system: System) -> bool:
        return are_probabilities(system.values) or are_log_probabilities(system.values)

    @cached_property
    def _plain(self) -> BayesPolicy:
        axes, of_logs = self.events.axes, not are_probabilities(self.outputs)
        return BayesPolicy(
            self.decisions, self.source, 1.0, axes.zero_one[axes.in_library], of_logs
        )

    def untuned(self) -> BayesPolicy:
        return self._plain

    def least_cost_rule(self, losses: Floats) -> BayesPolicy:
        """The untuned rule for these losses per count, which takes the probabilities as true."""
        matrix = (losses - losses.min(axis=1, keepdims=True))[self.events.axes.in_library]
        return replace(self._plain, matrix=matrix)

    @cached_property
    def _fitting(self) -> tuple[Ints, Floats, Floats]:
        rows, factors = fitting.fitting_rows(self.events)
        return rows, factors, self._plain.relative_logs(self.outputs[rows])

    @cached_property
    def _calibration(self) -> tuple[float, Floats]:
        (rows, factors, logs), axes = self._fitting, self.events.axes
        codes, weights = self.events.codes[rows], self.outcomes.weights[rows] * factors
        known = axes.in_library[codes]
        if not known.any():
            return 1.0, np.ones(len(axes.library))
        return fitting.calibrate(logs[known], axes.right[codes[known]], weights[known])

    def _with(self, power: float, matrix: Floats) -> BayesPolicy:
        """Rounded, so that a person can read it."""
        scaled = matrix * 100 / (matrix.max() or 1)
        short = np.array([float(f"{cost:.5g}") for cost in scaled.flat]).reshape(matrix.shape)
        return replace(self._plain, power=float(f"{power:.3g}"), matrix=short)

    def minimise(
        self, losses: Losses, start: BayesPolicy | None = None
    ) -> SearchResult[BayesPolicy]:
        if losses.rows is not self.outcomes.rows:
            start = start or self._plain
            space = self._space(start)
            offsets, _ = space.descend(losses, np.zeros(space.width), [space.singles])
            policy = self._shifted(start, space, offsets)
            after, before = (losses.total(self.decide(own)) for own in (policy, start))
            return SearchResult(policy if improves(after, before) else start)
        power, class_weights = self._calibration
        matrix = losses.table[self.events.axes.in_library] * class_weights[:, None]
        if start is None and len(matrix) <= MOST_CLASSES_TO_TUNE and matrix.any():
            rows, factors, logs = self._fitting
            sample = Losses(losses.rows[rows], losses.table, losses.weights[rows] * factors)
            matrix = fitting.tune(np.exp(power * logs), matrix / matrix.max(), sample)
        return SearchResult(self._with(power, matrix))

    def _space(self, policy: BayesPolicy) -> OffsetSpace:
        """Scaling the matrix's columns is offsetting the logarithms of the expected costs."""
        with np.errstate(divide="ignore"):
            return OffsetSpace(-np.log(policy.expected_costs(self.outputs)), floor=1e4)

    def _shifted(self, policy: BayesPolicy, space: OffsetSpace, offsets: Floats) -> BayesPolicy:
        offsets = space.centred(offsets)[0]
        factors = np.exp(np.maximum(offsets.min() - offsets, -300))
        return replace(policy, matrix=policy.matrix * factors)

    def climb(self, start: BayesPolicy, outcomes: Outcomes, objective: Objective) -> BayesPolicy:
        space = self._space(start)
        policy = self._shifted(
            start, space, space.climb(np.zeros(space.width), outcomes, objective)
        )
        return self.first_best(
            [self._with(policy.power, policy.matrix), policy, start], outcomes, objective
        )

    def sample(
        self, around: list[BayesPolicy], count: int, rng: np.random.Generator
    ) -> Points[BayesPolicy]:
        policies = []
        for index in rng.integers(len(around), size=count):
            own = around[index]
            jitter = np.exp(rng.normal(size=own.matrix.shape) * rng.uniform(0.1, 1.5))
            policies.append(self._with(own.power, own.matrix * jitter))
        return self.applied(policies)


def least_cost_rule_serves(goal: Goal, events: Events, system: System) -> bool:
    """Return whether the least-cost rule is a better bet for new events than multipliers.

    With uneven costs it is. With even costs the two do alike, and multipliers can be proven best.
    """
    axes = events.axes
    if not goal.functional.takes_costs or goal.limits or goal.effort is not None:
        return False
    if not 2 < len(axes.library) <= MOST_CLASSES_TO_TUNE or not axes.in_library.all():
        return False
    losses = Objective(goal, events).linear
    assert losses is not None
    possible_errors = axes.wrong & (events.totals > 0)[:, None]
    regrets = (losses - losses.min(axis=1, keepdims=True))[possible_errors]
    # Wide enough that the same priors, stated or counted, get the same family.
    is_uneven = regrets.max() > 1.01 * regrets.min()
    return bool(is_uneven) and system.source.form == CLASS_SCORES and BayesFamily.reads(system)


def least_cost_counts(goal: Goal, events: Events, system: System) -> Floats | None:
    """Return the confusion of the rule that takes the system's probabilities as true.

    The goal must be a Bayes cost. It is None if the system gives no probabilities.
    """
    if system.source.form != CLASS_SCORES or not BayesFamily.reads(system):
        return None
    losses = Objective(goal, events).linear
    assert losses is not None
    family = BayesFamily(events, system)
    return family.counts(family.least_cost_rule(losses))
