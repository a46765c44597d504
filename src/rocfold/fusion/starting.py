"""The policies from which the search for a fusion starts, one for each system."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from rocfold.families.system import AnySystemFamily
from rocfold.fusion.ensemble import Ensemble, SinglePolicies
from rocfold.fusion.rules.base import Parts
from rocfold.goals.losses import Losses
from rocfold.policies.system import SystemPolicy
from rocfold.runtime.threads import run_each

_FEWEST_RANDOM_STARTS = 2
_MOST_RANDOM_STARTS = 6
# In scores visited, so that results never depend on the clock.
_RANDOM_START_WORK = 3_000_000


def single_policies(ensemble: Ensemble, losses: Losses) -> SinglePolicies:
    """Return the ensemble's `singles`, or else each system tuned alone for these losses."""
    if ensemble.singles is not None:
        return ensemble.singles
    tune = functools.partial(_tuned_alone, ensemble, losses)
    policies, totals = zip(*run_each(tune, range(len(ensemble.parts))))
    return SinglePolicies(policies, int(np.argmin(totals)))


def _tuned_alone(ensemble: Ensemble, losses: Losses, index: int) -> tuple[SystemPolicy, float]:
    """Return a policy for one system, and the total loss when only that system is heard."""
    part = ensemble.parts[index]
    policy = part.untuned()
    if ensemble.gives_decisions[index]:
        policy = part.minimise(losses, policy).policy
        return policy, losses.total(part.decide(policy))
    # Labels of its own have no costs to tune for. Each is given its cheapest decision.
    if policy is None:
        policy = part.random_policy(None, np.random.default_rng(0))
    loss_by_label = losses.summed_by(part.decide(policy), len(part.decisions))
    return policy, float(loss_by_label.min(axis=1).sum())


def starting_parts(ensemble: Ensemble, losses: Losses, singles: SinglePolicies) -> Iterator[Parts]:
    """Yield starts: the systems tuned alone, then untuned, then varied at random a few times."""
    yield singles.policies
    if ensemble.has_only_hard_labels:
        return

    untuned = [part.untuned() for part in ensemble.parts]
    if any(policy is not None for policy in untuned):
        yield with_substitutes(untuned, singles.policies)

    rng = np.random.default_rng(0)
    affordable = _RANDOM_START_WORK // sum(outputs.size for outputs in ensemble.values.values())
    for _ in range(min(_MOST_RANDOM_STARTS, max(_FEWEST_RANDOM_STARTS, affordable))):
        # Labels of a system's own have no costs to vary, so any of its policies is drawn.
        yield tuple(
            _leaning_policy(part, losses, single, rng)
            if is_direct
            else part.random_policy(single, rng)
            for part, single, is_direct in zip(
                ensemble.parts, singles.policies, ensemble.gives_decisions
            )
        )


def with_substitutes(policies: Sequence[SystemPolicy | None], substitutes: Parts) -> Parts:
    """Return the policies, with each None replaced by the substitute in the same place."""
    return tuple(
        substitute if policy is None else policy
        for policy, substitute in zip(policies, substitutes)
    )


def _leaning_policy(
    part: AnySystemFamily, losses: Losses, start: SystemPolicy, rng: np.random.Generator
) -> SystemPolicy:
    """Return the system's policy for losses in which each class counts by a random factor.

    Systems that lean to different classes tell a rule more than copies do.
    """
    table = losses.table * np.exp(rng.normal(size=(len(losses.table), 1)))
    policy: SystemPolicy = part.minimise(Losses(losses.rows, table, losses.weights), start).policy
    return policy
