"""The best random mixture of a family's policies, by column generation.

The duals of the linear programme are a cost matrix, so the family's own search for Bayes cost
supplies each next policy, and its bound is a bound on every mixture.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats, rates_of
from rocfold.goals.ties import reaches
from rocfold.policies.base import BarePolicy
from rocfold.runtime.caching import cached_property
from rocfold.runtime.threads import checkpoint
from rocfold.search.family import AnyFamily
from rocfold.search.results import Blend, Points, SearchResult

# A programme's value is taken to be known to within this.
TOLERANCE = 1e-9
# A new policy must gain `TOLERANCE` relative to the value, or to this if the value is smaller.
_SMALLEST_VALUE = 1e-3
_SOLVER_TOLERANCE = 1e-10
# A share of no more than this is the solver's rounding error.
_NEGLIGIBLE_SHARE = 1e-12
_MOST_ROUNDS = 400
# Searches that end without a proof are dear, and would go on finding tiny gains.
_MOST_UNPROVEN_SEARCHES = 2
# After one whose bound is further off than this share of the value, only quick steps are taken.
_HOPELESS_GAP = 0.1


@dataclass(frozen=True, eq=False)
class Programme:
    """A linear programme over the rate matrices R of mixtures, and an excess α ≥ 0.

    It minimises costs·R + α, subject to rows[i]·R ≤ limits[i] + α·slopes[i] for every i.
    """

    costs: Floats
    rows: Floats
    limits: Floats
    slopes: Floats


@dataclass(frozen=True, eq=False)
class _Solution:
    """A programme solved over some policies: their shares, its value, and the rows' duals."""

    shares: Floats
    value: float
    duals: Floats


class Blender:
    """Solves programmes over the mixtures of a family's policies.

    It holds the policies found so far, so that one programme starts where the last one ended.
    `known` are points to try before the family is searched; if `complete`, they are all of it.
    `effort` is what each search of the family may spend on a proof.
    """

    def __init__(
        self,
        family: AnyFamily,
        known: Points[Any] | None = None,
        complete: bool = False,
        effort: int | None = None,
    ) -> None:
        self._family = family
        self._known = known
        self._complete = complete
        self._effort = effort
        self.policies: list[BarePolicy] = []
        self._rates: list[Floats] = []

    def add(self, policy: BarePolicy) -> None:
        """Make a policy available to mix. At least one is needed before `solve`."""
        self.policies.append(policy)
        self._rates.append(self.rates_under(policy))

    def rates_under(self, policy: BarePolicy) -> Floats:
        """Return the rate matrix of any policy of the family."""
        return rates_of(self._family.counts(policy))

    def price(self, policy: BarePolicy, prices: Floats) -> float:
        """Return Σ prices × rates for any policy of the family."""
        return float((self.rates_under(policy) * prices).sum())

    def search(self, prices: Floats, start: BarePolicy | None = None) -> SearchResult[Any]:
        """Return the family's cheapest policy at these prices, and any bound on its price.

        With a `start`, a quick step from it is enough.
        """
        if self._known is None or not self._complete:
            return self._family.cheapest(prices, start, self._effort)
        known_prices = np.tensordot(self._known_rates, prices, 2)
        cheapest = self._known.policy_at(int(known_prices.argmin()))
        return SearchResult(cheapest, float(known_prices.min()))

    @cached_property
    def _known_rates(self) -> Floats:
        return np.empty(0) if self._known is None else rates_of(self._known.counts)

    def least_excess(self, rows: Floats, limits: Floats) -> Blend:
        """Return the mixture that exceeds the limits by least. Its value is 0 if it meets them."""
        programme = Programme(
            costs=np.zeros(rows.shape[1:]), rows=rows, limits=limits, slopes=np.ones(len(rows))
        )
        blend = self.solve(programme)
        # A large enough excess meets any limits.
        assert blend is not None
        return blend

    def solve(self, programme: Programme) -> Blend | None:
        """Return the best mixture, or None if no mixture of the policies at hand meets the rows.

        Each round solves the programme over the policies at hand, prices the rates by its duals,
        and adds a policy that is cheaper than all of them. It ends when there is none.
        """
        lower_bounds = []
        unproven_searches = 0
        may_be_proven = True
        for _ in range(_MOST_ROUNDS):
            checkpoint()
            solution = self._solve_restricted(programme)
            if solution is None:
                return None
            prices = programme.costs + np.tensordot(solution.duals, programme.rows, 1)
            prices_at_hand = np.tensordot(np.array(self._rates), prices, 2)
            least_gain = TOLERANCE * max(abs(solution.value), _SMALLEST_VALUE)
            price_to_beat = prices_at_hand.min() - least_gain

            # The sources of a cheaper policy, from the quickest: the known points, a step from the
            # cheapest policy at hand, and a whole search.
            known_policy = self._cheaper_known_policy(prices, price_to_beat)
            if known_policy is not None:
                self.add(known_policy)
                continue
            result = self.search(prices, start=self.policies[int(prices_at_hand.argmin())])
            has_stalled = self.price(result.policy, prices) >= price_to_beat
            if has_stalled and result.bound is None and may_be_proven:
                result = self.search(prices)
                if not self._is_proven(result, prices):
                    unproven_searches += 1
                    may_be_proven = not self._is_hopeless(result, prices, solution.value)

            if result.bound is not None:
                # By Lagrangian duality, no mixture within the rows has a lower value than this.
                lower_bounds.append(result.bound - float(solution.duals @ programme.limits))
            if self.price(result.policy, prices) >= price_to_beat:
                break
            if unproven_searches > _MOST_UNPROVEN_SEARCHES:
                break
            self.add(result.policy)
        assert solution is not None
        return self._blend_of(solution, prices, lower_bounds)

    def _cheaper_known_policy(self, prices: Floats, price_to_beat: float) -> BarePolicy | None:
        """Return the cheapest known policy, if it beats the price.

        Complete points are left to `search`, which also takes a bound from them.
        """
        if self._known is None or self._complete:
            return None
        known_prices = np.tensordot(self._known_rates, prices, 2)
        if known_prices.min() < price_to_beat:
            policy: BarePolicy = self._known.policy_at(int(known_prices.argmin()))
            return policy
        return None

    def _is_proven(self, result: SearchResult[Any], prices: Floats) -> bool:
        """Return whether a search's policy is as cheap as its bound."""
        if result.bound is None:
            return False
        # Prices have either sign, so a price of zero has rounding error, as a maximised value has.
        return reaches(self.price(result.policy, prices), result.bound, sign=-1)

    def _is_hopeless(self, result: SearchResult[Any], prices: Floats, value: float) -> bool:
        """Return whether a search spent its effort on a proof, and did not come near one."""
        if result.bound is None:
            return False
        return self.price(result.policy, prices) - result.bound > _HOPELESS_GAP * abs(value)

    def _blend_of(self, solution: _Solution, prices: Floats, lower_bounds: list[float]) -> Blend:
        """Return the mixture of the policies that have a share in the solution."""
        used = np.flatnonzero(solution.shares > _NEGLIGIBLE_SHARE)
        shares = solution.shares[used] / solution.shares[used].sum()
        return Blend(
            policies=tuple(self.policies[index] for index in used),
            shares=shares,
            rates=np.tensordot(shares, np.array(self._rates)[used], 1),
            value=solution.value,
            bound=min(max(lower_bounds), solution.value) if lower_bounds else None,
            prices=prices,
        )

    def _solve_restricted(self, programme: Programme) -> _Solution | None:
        """Return the programme's solution over the policies at hand, if it has one."""
        from scipy.optimize import linprog

        rates = np.array(self._rates).reshape(len(self._rates), -1)
        rows = programme.rows.reshape(len(programme.rows), -1)
        # The variables are each policy's share, which add up to 1, and then α.
        answer = linprog(
            np.append(rates @ programme.costs.ravel(), 1.0),
            A_ub=np.column_stack([rows @ rates.T, -programme.slopes]),
            b_ub=programme.limits,
            A_eq=[[1.0] * len(rates) + [0.0]],
            b_eq=[1.0],
            method="highs-ds",
            options={
                "primal_feasibility_tolerance": _SOLVER_TOLERANCE,
                "dual_feasibility_tolerance": _SOLVER_TOLERANCE,
            },
        )
        if not answer.success:
            return None
        return _Solution(
            shares=answer.x[:-1],
            value=float(answer.fun),
            duals=np.maximum(-answer.ineqlin.marginals, 0.0),
        )
