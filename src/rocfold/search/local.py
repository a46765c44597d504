"""The search for any objective, in a family too large to enumerate."""

from collections.abc import Iterable
from typing import Any, Generic

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves, reaches
from rocfold.search.blending import Blender
from rocfold.search.family import AnyFamily, BareFamily
from rocfold.search.mixtures import best_mixture, tighten
from rocfold.search.results import Member, Points, SearchResult

_LINEARISATIONS = 8
_CLIMBS = 3
# In scores: above this, only the best start is climbed from.
_LARGE = 2_000_000

# Random policies: the work in scores visited, and the limits on how many a round may have.
_SAMPLING_WORK = 20_000_000
_SAMPLED_CELLS = 1_000_000
_FEWEST_SAMPLES = 50
_MOST_SAMPLES = 1500
_MOST_SAMPLED_CALLS = 200
_KEPT_SAMPLES = 8
_SAMPLING_ROUNDS = 4


class _Starts(Generic[Member]):
    """Distinct policies with their confusions, which are dear to count again."""

    def __init__(self, family: BareFamily[Member], policies: Iterable[Member] = ()) -> None:
        self._family = family
        self.policies: list[Member] = []
        self.counts: list[Floats] = []
        for policy in policies:
            self.add(policy)

    def add(self, policy: Member) -> bool:
        """Keep the policy, and return whether it is new."""
        counts = self._family.counts(policy)
        # Policies are slow to compare, and those with different confusions must differ.
        for known, known_counts in zip(self.policies, self.counts):
            if np.array_equal(counts, known_counts) and policy == known:
                return False
        self.policies.append(policy)
        self.counts.append(counts)
        return True

    def merits(self, objective: Objective) -> list[float]:
        """Return each policy's merit."""
        return [objective.merit(counts) for counts in self.counts]


def search_locally(family: BareFamily[Member], objective: Objective) -> SearchResult[Member]:
    """Return the best policy reached by local steps from several good starts."""
    if objective.limits:
        return _within_limits(family, objective)
    guides = [objective.without_limits(measure) for measure in objective.measure.guides()]
    starts = _following_slopes(family, guides[0] if guides else objective)
    for guide in guides:
        starts.add(_best_climb(family, starts, guide))
    return SearchResult(_explored(family, starts, objective))


def _following_slopes(family: BareFamily[Member], objective: Objective) -> _Starts[Member]:
    """Return the policies met by taking the objective's slope as costs, again and again.

    On many scores, one plain start stands in for them if the family `climbs_far`.
    """
    untuned = family.untuned()
    if untuned is not None and family.climbs_far(objective) and _scores_in(family) > _LARGE:
        _, for_mean_recall = objective.error_losses()
        start = family.minimise(family.outcomes.losses(for_mean_recall), untuned).policy
        return _Starts(family, [start])
    starts = _Starts(family, family.starts(objective))
    latest = int(np.argmin(starts.merits(objective)))
    costs = None
    for _ in range(_LINEARISATIONS):
        slope = objective.measure.slope(starts.counts[latest])
        if slope is None or not np.isfinite(slope).all() or not slope.any():
            break
        # Averaged with those before it, because a steep slope overshoots.
        costs = slope if costs is None else (slope + costs) / 2
        policy = family.minimise(family.outcomes.losses(costs), starts.policies[latest]).policy
        if not starts.add(policy):
            break
        latest = len(starts.policies) - 1
    return starts


def _within_limits(family: AnyFamily, objective: Objective) -> SearchResult[Any]:
    """Return the best policy found under limits.

    The best mixture bounds every policy, and its parts are good places to start from.
    """
    unlimited = family.search(objective.without_limits())
    merit = objective.merit(family.counts(unlimited.policy))
    if unlimited.bound is not None and reaches(merit, unlimited.bound, objective.measure.sign):
        return unlimited
    goal = objective.goal
    # Proofs of the mixture's parts serve only its bound, which a guarantee does not report.
    wants_bound = not goal.wants_only_policy and goal.risk is None
    blender = Blender(family, effort=goal.effort if wants_bound else 0)
    blend, mixture_bound = best_mixture(blender, objective, unlimited.policy)
    if blend is None:
        starts = [*blender.policies, *family.starts(objective)]
    else:
        tighten(blender, objective, blend)
        starts = blender.policies
    best = _explored(family, _Starts(family, starts), objective)
    bounds = [bound for bound in (mixture_bound, unlimited.bound) if bound is not None]
    return SearchResult(best, max(bounds, default=None), blend)


def _explored(family: BareFamily[Member], starts: _Starts[Member], objective: Objective) -> Member:
    """Return the best climb from the starts, or from random policies near them.

    Line steps alone stall at corners and along limits.
    """
    best = _best_climb(family, starts, objective)
    count = min(_MOST_SAMPLES, _SAMPLING_WORK // _scores_in(family))
    if not family.samples_cheaply or count < _FEWEST_SAMPLES:
        return best
    most = _MOST_SAMPLED_CALLS
    if objective.vectorised:
        most = _SAMPLED_CELLS // objective.axes.wrong.size
    count = min(count, most)
    rounds = _SAMPLING_ROUNDS if count else 0
    rng = np.random.default_rng(0)
    around = starts.policies
    for _ in range(rounds):
        points = family.sample([best, *around], count, rng)
        leaders = np.argsort(objective.merits(points.counts), kind="stable")[:_KEPT_SAMPLES]
        around = [points.policy_at(int(index)) for index in leaders]
        rivals = [best, around[0]]
        counts = np.array([family.counts(policy) for policy in rivals])
        best = Points(counts, rivals.__getitem__).best(objective).policy
    return _best_climb(family, _Starts(family, [best, *around]), objective)


def _best_climb(
    family: BareFamily[Member], starts: _Starts[Member], objective: Objective
) -> Member:
    """Return the best policy reached by climbing from the few best starts."""
    merits = starts.merits(objective)
    ranking = sorted(range(len(merits)), key=merits.__getitem__)
    climbs = 1 if _scores_in(family) > _LARGE else _CLIMBS
    # A policy just beyond a limit is often a better start than one well within it.
    near_misses = [start for start in ranking[climbs:] if not objective.has_value(merits[start])]
    best = starts.policies[ranking[0]]
    least = merits[ranking[0]]
    for start in ranking[:climbs] + near_misses[:climbs]:
        policy = family.climb(starts.policies[start], family.outcomes, objective)
        merit = objective.merit(family.counts(policy))
        if improves(merit, least):
            best = policy
            least = merit
    return best


def _scores_in(family: AnyFamily) -> int:
    return len(family.events) * len(family.decisions)
