"""The best Boolean fusion of two scores, on Dask."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from rocfold.analysis.assembly import deliver
from rocfold.analysis.choosing import Choice
from rocfold.analysis.fits import Fit, best_of
from rocfold.core.systems import SCORE
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.functionals.public import Functional
from rocfold.fusion.boolean import BooleanFamily
from rocfold.fusion.dependence import dependence
from rocfold.fusion.ensemble import Ensemble, SinglePolicies
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.registry import RuleSpec, read_rules
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.goals.objective import Objective
from rocfold.partitioned import pairs
from rocfold.partitioned.cluster import connected
from rocfold.partitioned.grids import Grid
from rocfold.partitioned.survey import Stream, not_on_dask, survey
from rocfold.partitioned.systems import (
    OUT_OF_REACH,
    alone_on,
    fields_of,
    first_grid,
    stand_ins,
    team_on,
)
from rocfold.points.building import recorded, searched_point
from rocfold.points.figures import NOT_SHOWN
from rocfold.results.fusion import Fusion
from rocfold.search.results import SearchResult
from rocfold.study.preparation import Options


def fuse(
    truth: Any,
    systems: Any,
    functional: Functional | str | None = None,
    *,
    rules: Any = None,
    scheduler: Any = None,
    **options: Any,
) -> Fusion:
    """As `rocfold.fuse`, for Boolean rules over two scores. Without folds, it has no verdict."""
    with connected(scheduler) as client:
        study, stream = survey(client, truth, systems, functional, options, "fuse")
        specs, grid = _boolean_rules(rules, stream), first_grid(stream, pairs.STRIPS)
        events = team_on(stand_ins(stream, grid), stream, study.family_type).events
        objective = Objective(study.goal, events).checked()
        if not objective.monotone or study.family_type not in (None, ThresholdFamily):
            raise not_on_dask("A fusion of cut-points, or for a goal that can favour an error,")
        alone = [alone_on(stream.only([index], same_rows=True), study) for index in (0, 1)]
        singles = [own.fit for own in alone]
        fits = [_best_pair(stream, grid, spec, singles, objective) for spec in specs]
        choice = Choice(singles, best_of(singles), fits, best_of(fits), None, cast(Any, None))
        found = choice.fused.found
        team, policy = _four_regions(stream, found.policy)
    team.singles = SinglePolicies(
        tuple(own.found.policy for own in singles), choice.rival, study.goal
    )
    best = searched_point(specs[0].build(team), replace(found, policy=policy), objective)
    rival = alone[choice.rival].result
    result = Fusion(
        **fields_of(study, alone, grid.totals, rival.events, found.bound),
        _fused=recorded(best, objective),
        fused_family=OUT_OF_REACH,
        rule=policy.rule.name,
        rules=choice.ranking(objective),
        gain=None,
        in_sample_gain=objective.measure.sign * (rival.value - best.value) + 0.0,
        verdict=NOT_SHOWN,
        contributions=None,
        score_level=None,
        dependence=dependence(
            policy, policy.labels_given(team.values), team.events, objective.measure
        ),
    )
    deliver(result, {}, cast(Options, options), study.seed)
    return result


def _boolean_rules(rules: Any, stream: Stream) -> list[RuleSpec]:
    axes = stream.reader.axes
    if [own.form for own in stream.reader.sources] != [SCORE] * 2 or axes.shape != (2, 2):
        raise not_on_dask("A fusion of anything but two scores for two classes")
    specs = read_rules(rules, [axes.decisions] * 2, axes)
    if any(spec.family is not BooleanFamily for spec in specs):
        raise not_on_dask("A rule that is not Boolean")
    return specs


def _best_pair(
    stream: Stream, grid: Grid, spec: RuleSpec, singles: list[Fit], objective: Objective
) -> Fit:
    (rule,) = spec.rules
    assert isinstance(rule, BooleanRule)
    if rule.name in ("first", "second"):
        own, parts = singles[rule.uses(2)[0]], tuple(fit.found.policy for fit in singles)
        return Fit(
            SearchResult(FusedPolicy(objective.axes.decisions, parts, rule), own.found.bound),
            own.merit,
        )
    team = team_on(pairs.narrowed(stream, grid, rule, objective), stream, ThresholdFamily)
    family = BooleanFamily(team, spec.name, spec.rules)
    # Only the events near the best pair are left.
    family.is_flat = True
    return Fit.of(family, objective.goal)


def _four_regions(stream: Stream, policy: Any) -> tuple[Ensemble, FusedPolicy]:
    """Stand-ins on which a policy's every figure is exact, and its cuts between the real scores."""
    chosen = np.array([[part.cut] for part in policy.parts])
    grid = Grid.over(stream, [own[~np.isnan(own)] for own in chosen])
    team = team_on(stand_ins(stream, grid), stream, ThresholdFamily)
    parts = [
        part.policy_above(int((~(part.line.levels >= cut)).sum()))
        for part, cut in zip(cast(Sequence[ThresholdFamily], team.parts), chosen)
    ]
    return team, replace(policy, parts=tuple(parts))
