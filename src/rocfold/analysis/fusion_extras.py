"""What each system adds to a fusion, and what a fusion of the scores themselves would reach."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocfold.analysis.fits import Fit, pooled
from rocfold.core.arrays import Ints
from rocfold.core.systems import LABELS, Source, System
from rocfold.families.labels import LabelsFamily
from rocfold.families.registry import build_family
from rocfold.fusion import score_level as scores
from rocfold.fusion.chosen_table import table_over
from rocfold.fusion.ensemble import Ensemble
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import gain, held_out
from rocfold.inference.splits import Splits
from rocfold.points.figures import Estimate, HeldOut
from rocfold.runtime.threads import run_each


def contributions(
    team: Ensemble,
    goal: Goal,
    fused: Sequence[Fit],
    alone: Sequence[Sequence[Fit]],
    splits: Splits,
    seed: int,
) -> dict[str, Estimate] | None:
    """The held-out loss from doing without each system.

    Of two, the other stands alone. Of more, the others keep their tuned policies and a table over
    their labels is fitted anew; it is set against such a table over them all.
    """
    if not splits.count:
        return None
    names, events = list(team.values), team.events
    measure = Objective(goal, events).measure
    if len(names) == 2:
        together = pooled(fused, splits)
        without = [pooled(fits, splits) for fits in alone[::-1]]
    else:

        def tables(fold: int) -> list[Ints]:
            policy, held = fused[fold + 1].found.policy, splits.held(fold)
            parts = [
                LabelsFamily(
                    team.parts[names.index(name)].events,
                    System(Source(name, LABELS, own.decisions), said),
                )
                for (name, own), said in zip(
                    zip(policy.system_names, policy.parts), policy.labels_given(team.values).T
                )
            ]

            def decided(left_out: str | None) -> Ints:
                kept = [part for part in parts if part.source.name != left_out]
                if not kept:
                    others = [
                        fits[fold + 1] for name, fits in zip(names, alone) if name != left_out
                    ]
                    return np.asarray(min(others, key=lambda fit: fit.merit).decided)
                return np.asarray(
                    Fit.without(held, table_over(Ensemble(events, kept)), goal).decided
                )

            whole = decided(None)
            return [
                whole,
                *(decided(name) if name in policy.system_names else whole for name in names),
            ]

        by_fold = run_each(tables, range(splits.count), "Leaving out each system")
        together, *without = (splits.pool(own) for own in zip(*by_fold))
    return {name: gain(events, together, own, measure, seed) for name, own in zip(names, without)}


def score_level(team: Ensemble, goal: Goal, splits: Splits, seed: int) -> HeldOut | None:
    systems, events = [part.system for part in team.parts], team.events
    if not splits.count or not scores.is_affordable(systems):
        return None

    def decided(fold: int) -> Fit:
        held = splits.held(fold)
        family = build_family(None, events, scores.discriminant(systems, events, ~held))
        return Fit.without(held, family, replace(goal, effort=0))

    fits = run_each(decided, range(splits.count), "Fusing scores")
    return held_out(events, pooled(fits, splits), Objective(goal, events), seed)
