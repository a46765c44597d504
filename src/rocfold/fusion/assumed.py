"""Fusion with no joint events: two systems' separate rates, and an assumption that joins them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.fusion.joint_rates import Assumption, correlated, extreme
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rules.base import Rule
from rocfold.fusion.rules.table import TableRule
from rocfold.goals.losses import Losses, Outcomes
from rocfold.goals.objective import Objective
from rocfold.manifold.frontier import non_dominated
from rocfold.policies.system import SystemPolicy
from rocfold.runtime.threads import checkpoint
from rocfold.search.family import BareFamily
from rocfold.search.local import search_locally
from rocfold.search.results import Points, SearchResult
from rocfold.search.strategy import search_directly

_PAIRS_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False)
class Marginal:
    """One system's operating points, as rates of shape (points, classes, labels).

    The family keeps it, so `policy_at` must be picklable: no lambda or closure.
    """

    rates: Floats
    policy_at: Callable[[int], SystemPolicy]
    exact: bool


@dataclass(frozen=True, eq=False)
class _Candidates:
    """The pairs of points that are worth trying under one rule, or under the free table (None)."""

    rule: Rule | None
    # Each is the first system's point × the number of the second's points + the second's point.
    pairs: Ints
    # The joint rates, with shape (pairs, classes, tuples of labels).
    joint: Floats
    # False if dominated pairs were dropped.
    whole: bool


@dataclass(frozen=True, eq=False, repr=False)
class _PairPolicy(FusedPolicy):
    """A fused policy with its assumed joint rates, since there are no events to count."""

    joint: Floats | None = None


class AssumedFamily(BareFamily[FusedPolicy]):
    """Every pair of the two systems' points, under each rule; a rule of None is the free table.

    One event of each class stands in for that class's total.
    """

    kind = "assumed fusion"

    def __init__(
        self,
        axes: Axes,
        totals: Floats,
        marginals: Sequence[Marginal],
        rules: Sequence[Rule | None],
        assumption: Assumption,
    ) -> None:
        classes = len(totals)
        super().__init__(Events(axes, np.arange(classes), totals))
        self._marginals = marginals
        self._label_tuples = np.array(list(np.ndindex(classes, classes)))
        self._candidates = [self._candidates_for(rule, assumption) for rule in rules]
        self._exact = all(marginal.exact for marginal in marginals)
        self._whole = all(candidates.whole for candidates in self._candidates)

    def _candidates_for(self, rule: Rule | None, assumption: Assumption) -> _Candidates:
        """Return the pairs that fit the assumption, or raise an `InputError` if none does."""
        first, second = (marginal.rates for marginal in self._marginals)
        classes = len(self.labels)
        size = len(first) * len(second)
        decided = None if rule is None else rule.apply(self._label_tuples)
        kept_pairs = []
        kept_joint = []
        # For each pair that tests the correlation, whether it can have it.
        tests: list[Mask] = [np.empty(0, bool)]
        whole = True
        for start in range(0, size, _PAIRS_AT_ONCE):
            checkpoint()
            pairs = np.arange(start, min(size, start + _PAIRS_AT_ONCE))
            first_rates = first[pairs // len(second)]
            second_rates = second[pairs % len(second)]
            if isinstance(assumption, str):
                assert decided is not None
                table = decided.reshape(classes, classes)
                joint = extreme(first_rates, second_rates, table, best=assumption == "best")
            else:
                joint, is_possible = correlated(first_rates, second_rates, assumption)
                # A label that never varies fits any correlation, and so shows nothing.
                is_test = (_varies(first_rates) & _varies(second_rates)) | (size == 1)
                tests.append(is_possible[is_test])
                pairs = pairs[is_possible]
                joint = joint[is_possible]
            joint = joint.reshape(len(pairs), classes, classes**2)
            if decided is not None and size > _PAIRS_AT_ONCE and classes == 2 and len(pairs):
                useful = _non_dominated_pairs(joint, decided)
                pairs = pairs[useful]
                joint = joint[useful]
                whole = False
            kept_pairs.append(pairs)
            kept_joint.append(joint)
        pairs = np.concatenate(kept_pairs)
        _require_possible(pairs, np.concatenate(tests))
        return _Candidates(rule, pairs, np.concatenate(kept_joint), whole)

    def _policy_at(self, rule: Rule, candidates: _Candidates, index: int) -> FusedPolicy:
        first, second = self._marginals
        first_point, second_point = divmod(int(candidates.pairs[index]), len(second.rates))
        parts = (first.policy_at(first_point), second.policy_at(second_point))
        return _PairPolicy(self.decisions, parts, rule, joint=candidates.joint[index])

    def _confusions(self, joint: Floats, rule: Rule) -> Floats:
        """Return the confusion that the rule makes of one pair's joint rates, or of many."""
        choices = np.eye(len(self.decisions))[rule.apply(self._label_tuples)]
        return np.asarray(joint @ choices * self.events.totals[:, None])

    def _points(self, rule: Rule, candidates: _Candidates) -> Points[FusedPolicy]:
        policy_at = functools.partial(self._policy_at, rule, candidates)
        return Points(self._confusions(candidates.joint, rule), policy_at)

    def counts(self, policy: FusedPolicy) -> Floats:
        assert isinstance(policy, _PairPolicy) and policy.joint is not None
        return self._confusions(policy.joint, policy.rule)

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        result = search_directly(self, objective)
        return search_locally(self, objective) if result is None else result

    def frontier(self) -> Points[FusedPolicy] | None:
        """Return every candidate under its rule. The free table has too many rules to list."""
        by_rule = []
        for candidates in self._candidates:
            if candidates.rule is None:
                return None
            by_rule.append(self._points(candidates.rule, candidates))
        joined = functools.reduce(Points.joined, by_rule)
        return Points(joined.counts, joined.policy_at, exact=self._exact, whole=self._whole)

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        by_rule = [self._least_loss(candidates, losses) for candidates in self._candidates]
        least, policy = min(by_rule, key=lambda loss_and_policy: loss_and_policy[0])
        return SearchResult(policy, least if self._exact and self._whole else None)

    def _least_loss(self, candidates: _Candidates, losses: Losses) -> tuple[float, FusedPolicy]:
        """Return the least total loss among the candidates, and its policy."""
        tuples = self._label_tuples
        # The loss of each pair (p), for each tuple of labels (c) and decision (d), over truths (t).
        sums = np.einsum("ptc,td->pcd", candidates.joint, losses.table * losses.weights[:, None])
        rule = candidates.rule
        if rule is None:
            totals = sums.min(axis=2).sum(axis=1)
            rule = TableRule("table", tuples, sums[totals.argmin()].argmin(axis=1), 0)
        else:
            totals = sums[:, np.arange(len(tuples)), rule.apply(tuples)].sum(axis=1)
        best = int(totals.argmin())
        return float(totals[best]), self._policy_at(rule, candidates, best)

    def climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        """Return the best pair of points for the rule of `start`."""
        matching = (candidates for candidates in self._candidates if candidates.rule is start.rule)
        # A table that `minimise` chose is none of the fixed rules.
        candidates = next(matching, self._candidates[-1])
        return self._points(start.rule, candidates).best(objective).policy


def _varies(rates: Floats) -> Mask:
    """Return, for each point, whether the label varies within every class."""
    return np.asarray((rates.max(axis=2) < 1).all(axis=1))


def _non_dominated_pairs(joint: Floats, decided: Ints) -> Ints:
    """Return the pairs that no other beats on both errors, under a rule for two classes."""
    rates = joint @ np.eye(2)[decided]
    return non_dominated(rates[:, [0, 1], [1, 0]])


def _require_possible(pairs: Ints, passed_tests: Mask) -> None:
    """Raise an `InputError` if no pair fits the correlation, or none of those that test it."""
    if not len(pairs) or (len(passed_tests) and not passed_tests.any()):
        raise InputError(
            "No operating points of these systems can have that `correlation=`: labels of "
            "different rates cannot be so closely tied. Give one nearer 0, or 'best' or "
            "'worst'."
        )
