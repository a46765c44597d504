"""The best random mixture of a family's policies, by column generation.

The duals of the linear programme are a cost matrix, so the family's own search for Bayes cost
supplies each next policy, and its bound is a bound on every mixture.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, rates_of
from rocfold.goals.ties import reaches
from rocfold.policies.base import BarePolicy
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.family import AnyFamily
from rocfold.search.results import Blend, Points, SearchResult

TOLERANCE = 1e-9
_MOST_ROUNDS = 400
_MOST_UNPROVEN = 2


@dataclass(frozen=True, eq=False)
class Programme:
    """Minimise costs·R + α over mixed rate matrices R, with rows[i]·R ≤ limits[i] + α·slopes[i]."""

    costs: Floats
    rows: Floats
    limits: Floats
    slopes: Floats


@dataclass
class Blender:
    """Holds the policies found so far, so that one programme starts where the last one ended.

    `known` are points to try before the family is searched; if `complete`, they are all of it.
    """

    family: AnyFamily
    known: Points[Any] | None = None
    complete: bool = False
    effort: int | None = None
    policies: list[BarePolicy] = field(default_factory=list)
    rates: list[Floats] = field(default_factory=list)

    def add(self, policy: BarePolicy) -> None:
        self.policies.append(policy)
        self.rates.append(rates_of(self.family.counts(policy)))

    def search(self, prices: Floats, start: BarePolicy | None = None) -> SearchResult[Any]:
        if self.known is None or not self.complete:
            return self.family.cheapest(prices, start, self.effort)
        priced = np.tensordot(self._known_rates, prices, 2)
        return SearchResult(self.known.policy_at(int(priced.argmin())), float(priced.min()))

    @cached_property
    def _known_rates(self) -> Floats:
        return np.empty(0) if self.known is None else rates_of(self.known.counts)

    def least_excess(self, rows: Floats, limits: Floats) -> Blend:
        """The mixture that passes the limits by least; its value is 0 if they can be met."""
        blend = self.solve(Programme(np.zeros(rows.shape[1:]), rows, limits, np.ones(len(rows))))
        assert blend is not None
        return blend

    def solve(self, programme: Programme) -> Blend | None:
        """None if no mixture of the policies at hand meets the rows."""
        bounds, unproven = [], 0
        for _ in range(_MOST_ROUNDS):
            checkpoint()
            if (answer := self._restricted(programme)) is None:
                return None
            shares, value, duals = answer
            prices = programme.costs + np.tensordot(duals, programme.rows, 1)
            priced = np.tensordot(np.array(self.rates), prices, 2)
            wanted = priced.min() - TOLERANCE * max(abs(value), 1e-3)
            if self.known is not None and not self.complete:
                of_known = np.tensordot(self._known_rates, prices, 2)
                if of_known.min() < wanted:
                    self.add(self.known.policy_at(int(of_known.argmin())))
                    continue
            found = self.search(prices, self.policies[int(priced.argmin())])
            if self._price(found.policy, prices) >= wanted and found.bound is None:
                found = self.search(prices)
                # Searches that end without a proof are dear, and would go on finding crumbs.
                proven = found.bound is not None and reaches(
                    self._price(found.policy, prices), found.bound, -1
                )
                unproven += not proven
            if found.bound is not None:
                bounds.append(found.bound - float(duals @ programme.limits))
            if self._price(found.policy, prices) >= wanted or unproven > _MOST_UNPROVEN:
                break
            self.add(found.policy)
        used = np.flatnonzero(shares > 1e-12)
        shares = shares[used] / shares[used].sum()
        return Blend(
            tuple(self.policies[index] for index in used),
            shares,
            np.tensordot(shares, np.array(self.rates)[used], 1),
            value,
            min(max(bounds), value) if bounds else None,
            prices,
        )

    def _price(self, policy: BarePolicy, prices: Floats) -> float:
        return float((rates_of(self.family.counts(policy)) * prices).sum())

    def _restricted(self, programme: Programme) -> tuple[Floats, float, Floats] | None:
        """The programme over the policies at hand: their shares, its value, and the rows' duals."""
        from scipy.optimize import linprog

        rates = np.array(self.rates).reshape(len(self.rates), -1)
        rows = programme.rows.reshape(len(programme.rows), -1)
        answer = linprog(
            np.append(rates @ programme.costs.ravel(), 1.0),
            A_ub=np.column_stack([rows @ rates.T, -programme.slopes]),
            b_ub=programme.limits,
            A_eq=[[1.0] * len(rates) + [0.0]],
            b_eq=[1.0],
            method="highs-ds",
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        if not answer.success:
            return None
        return answer.x[:-1], float(answer.fun), np.maximum(-answer.ineqlin.marginals, 0.0)
