"""Fusion with no joint events: two systems' separate rates, and an assumption that joins them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask, divide
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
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
    """One system's operating points: rates of shape (points, classes, labels)."""

    rates: Floats
    policy_at: Callable[[int], SystemPolicy]
    exact: bool


@dataclass(frozen=True, eq=False, repr=False)
class _PairPolicy(FusedPolicy):
    joint: Floats | None = None


def correlated(first: Floats, second: Floats, correlation: Floats) -> tuple[Floats, Mask]:
    """The joint rates (pairs, classes, label, label), and which pairs can be so correlated.

    The correlation is between being right; with two classes, that is between the labels. Which
    error each system makes is otherwise independent.
    """
    right = np.eye(first.shape[1])
    a, b = (first * right).sum(axis=2), (second * right).sum(axis=2)
    covariance = correlation * np.sqrt(np.maximum(a * (1 - a) * b * (1 - b), 0))
    leans = [
        right - np.nan_to_num(divide(own * (1 - right), 1 - hit[..., None]), posinf=0)
        for own, hit in ((first, a), (second, b))
    ]
    joint = first[..., :, None] * second[..., None, :]
    joint += covariance[..., None, None] * leans[0][..., :, None] * leans[1][..., None, :]
    return np.maximum(joint, 0), np.asarray((joint >= -1e-12).all(axis=(1, 2, 3)))


def extreme(first: Floats, second: Floats, decided: Ints, best: bool) -> Floats:
    """The joint rates with these margins that make a rule right most, or least, often."""
    pairs, classes, _ = first.shape
    gains = (decided == np.arange(classes)[:, None, None]) * (1.0 if best else -1.0)
    if classes == 2:
        # Fréchet's bounds: one cell is free, and the gain is linear in it.
        a, b = first[..., 0], second[..., 0]
        slope = gains[:, 0, 0] + gains[:, 1, 1] - gains[:, 0, 1] - gains[:, 1, 0]
        both = np.where(slope > 0, np.minimum(a, b), np.maximum(a + b - 1, 0))
        joint = np.stack([both, a - both, b - both, 1 - a - b + both], axis=-1)
        return np.asarray(np.maximum(joint, 0).reshape(pairs, 2, 2, 2))
    from scipy import sparse
    from scipy.optimize import linprog

    ones, eye = np.ones((1, classes)), np.eye(classes)
    margins = sparse.kron(
        sparse.eye(pairs * classes), np.vstack([np.kron(eye, ones), np.kron(ones, eye)])
    )
    sums = np.concatenate([first, second], axis=2).ravel()
    answer = linprog(-np.tile(gains.ravel(), pairs), A_eq=margins, b_eq=sums)
    return np.asarray(np.maximum(answer.x, 0).reshape(pairs, classes, classes, classes))


class AssumedFamily(BareFamily[FusedPolicy]):
    """Every pair of the two systems' points, under each rule; a rule of None is the free table."""

    kind = "assumed fusion"

    def __init__(
        self,
        axes: Axes,
        totals: Floats,
        marginals: Sequence[Marginal],
        rules: Sequence[Rule | None],
        assumption: Floats | str,
    ) -> None:
        super().__init__(Events(axes, np.arange(len(totals)), totals))
        self._marginals, self._exact = marginals, all(own.exact for own in marginals)
        self._whole = True
        self._tuples = np.array(list(np.ndindex(len(totals), len(totals))))
        self._options = [(rule, *self._joined(rule, assumption)) for rule in rules]

    def _joined(self, rule: Rule | None, assumption: Floats | str) -> tuple[Ints, Floats]:
        """The pairs worth keeping, and their joint rates by class and tuple of labels."""
        first, second = (own.rates for own in self._marginals)
        classes, size, kept, informative = len(self.labels), len(first) * len(second), [], []
        decided = None if rule is None else rule.apply(self._tuples)
        for start in range(0, size, _PAIRS_AT_ONCE):
            checkpoint()
            pairs = np.arange(start, min(size, start + _PAIRS_AT_ONCE))
            a, b = first[pairs // len(second)], second[pairs % len(second)]
            if isinstance(assumption, str):
                assert decided is not None
                joint = extreme(a, b, decided.reshape(classes, classes), assumption == "best")
            else:
                joint, possible = correlated(a, b, assumption)
                # A label that never varies fits any correlation, and so shows nothing.
                varies = ((a.max(axis=2) < 1) & (b.max(axis=2) < 1)).all(axis=1)
                informative.append(possible[varies] if varies.any() or size > 1 else possible)
                pairs, joint = pairs[possible], joint[possible]
            joint = joint.reshape(len(pairs), classes, classes**2)
            if decided is not None and size > _PAIRS_AT_ONCE and classes == 2 and len(pairs):
                front = non_dominated((joint @ np.eye(2)[decided])[:, [0, 1], [1, 0]])
                pairs, joint, self._whole = pairs[front], joint[front], False
            kept.append((pairs, joint))
        pairs, joint = (np.concatenate(own) for own in zip(*kept))
        shown = np.concatenate([np.empty(0, bool), *informative])
        if not len(pairs) or (len(shown) and not shown.any()):
            raise InputError(
                "No operating points of these systems can have that `correlation=`: labels of "
                "different rates cannot be so closely tied. Give one nearer 0, or 'best' or "
                "'worst'."
            )
        return pairs, joint

    def policy_at(self, rule: Rule, pair: int, joint: Floats) -> FusedPolicy:
        first, second = self._marginals
        indices = divmod(int(pair), len(second.rates))
        parts = first.policy_at(indices[0]), second.policy_at(indices[1])
        return _PairPolicy(self.decisions, parts, rule, joint=joint)

    def _confusions(self, joint: Floats, rule: Rule) -> Floats:
        choices = np.eye(len(self.decisions))[rule.apply(self._tuples)]
        return np.asarray(joint @ choices * self.events.totals[:, None])

    def counts(self, policy: FusedPolicy) -> Floats:
        assert isinstance(policy, _PairPolicy) and policy.joint is not None
        return self._confusions(policy.joint, policy.rule)

    def _points(self, rule: Rule, pairs: Ints, joint: Floats) -> Points[FusedPolicy]:
        return Points(
            self._confusions(joint, rule), lambda i: self.policy_at(rule, pairs[i], joint[i])
        )

    def search(self, objective: Objective) -> SearchResult[FusedPolicy]:
        return search_directly(self, objective) or search_locally(self, objective)

    def frontier(self) -> Points[FusedPolicy] | None:
        each = [self._points(rule, pairs, joint) for rule, pairs, joint in self._options if rule]
        if len(each) < len(self._options):
            return None
        joined = functools.reduce(Points.joined, each)
        return Points(joined.counts, joined.policy_at, self._exact, self._whole)

    def minimise(
        self, losses: Losses, start: FusedPolicy | None = None
    ) -> SearchResult[FusedPolicy]:
        found = []
        for rule, pairs, joint in self._options:
            sums = np.einsum("ptc,td->pcd", joint, losses.table * losses.weights[:, None])
            if rule is None:
                totals = sums.min(axis=2).sum(axis=1)
                rule = TableRule("table", self._tuples, sums[totals.argmin()].argmin(axis=1), 0)
            else:
                totals = sums[:, np.arange(len(self._tuples)), rule.apply(self._tuples)].sum(axis=1)
            best = int(totals.argmin())
            found.append((float(totals[best]), self.policy_at(rule, pairs[best], joint[best])))
        least, policy = min(found, key=lambda pair: pair[0])
        return SearchResult(policy, least if self._exact and self._whole else None)

    def climb(self, start: FusedPolicy, outcomes: Outcomes, objective: Objective) -> FusedPolicy:
        """The best pair of points for this rule."""
        own = next((own for own in self._options if own[0] is start.rule), self._options[-1])
        return self._points(start.rule, own[1], own[2]).best(objective).policy
