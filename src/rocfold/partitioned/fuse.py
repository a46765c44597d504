"""The best Boolean fusion of two scores, on Dask."""

from dataclasses import replace
from typing import Unpack, cast

import numpy as np

from rocfold.analysis.fuse import RulesLike
from rocfold.core.arrays import Floats
from rocfold.core.systems import SCORE
from rocfold.functionals.public import FunctionalLike
from rocfold.fusion.boolean import BooleanFamily
from rocfold.fusion.ensemble import SinglePolicies
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.registry import read_rules
from rocfold.fusion.rule_spec import RuleSpec
from rocfold.goals.objective import Objective
from rocfold.learning.best_of import best_of, least_merit
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, tune
from rocfold.partitioned import pairs
from rocfold.partitioned.cluster import connected
from rocfold.partitioned.grids import Grid
from rocfold.partitioned.streams import Stream, not_on_dask
from rocfold.partitioned.survey import survey
from rocfold.partitioned.systems import (
    dataset_of,
    findings_alone,
    findings_of,
    first_grid,
    stand_ins,
)
from rocfold.policies.system import SystemPolicy
from rocfold.results.building import build_fusion
from rocfold.results.deployment import deliver
from rocfold.results.findings import FusionFindings
from rocfold.results.fusion import Fusion
from rocfold.search.results import SearchResult
from rocfold.study.options import Options


def fuse(
    truth: object,
    systems: object,
    functional: FunctionalLike = None,
    *,
    rules: RulesLike = None,
    scheduler: object = None,
    **options: Unpack[Options],
) -> Fusion:
    """Do as `rocfold.fuse` does, for Boolean rules over two scores. It has no folds or verdict."""
    with connected(scheduler) as client:
        study, stream = survey(client, truth, systems, functional, options, "fuse")
        specs = _boolean_specs(rules, stream)
        grid = first_grid(stream, pairs.STRIPS)
        coarse = dataset_of(stand_ins(stream, grid), stream, study.settings.systems.family)
        objective = Objective(study.goal, coarse.events).checked()
        are_thresholds = all(family.as_thresholds() for family in coarse.families.values())
        if not objective.monotone or not are_thresholds:
            raise not_on_dask("A fusion of cut-points, or for a goal that can favour an error,")
        alone = [findings_alone(stream.only([index], same_rows=True), study) for index in (0, 1)]
        singles = {system.family.source.name: system.fit for system in alone}
        fits = [system.fit for system in alone]
        fused = best_of(
            {spec.name: _best_pair(stream, grid, spec, fits, objective) for spec in specs}
        )
        regions, policy = _four_regions(stream, cast(FusedPolicy, fused.policy))
    rival = least_merit(singles)
    starts = tuple(fit.result.policy for fit in fits)
    regions = regions.starting_from(SinglePolicies(starts, list(singles).index(rival), study.goal))
    fused = replace(
        fused, result=replace(fused.result, policy=policy), family=specs[0].build(regions.ensemble)
    )
    findings = findings_of(study, alone, grid.totals, alone[0].events)
    result = build_fusion(study, findings, FusionFindings(fit=fused, rival=rival))
    deliver(result, study.settings.outputs)
    return result


def _boolean_specs(rules: RulesLike, stream: Stream) -> list[RuleSpec]:
    axes = stream.reader.axes
    forms = [source.form for source in stream.reader.sources]
    if forms != [SCORE, SCORE] or axes.shape != (2, 2):
        raise not_on_dask("A fusion of anything but two scores for two classes")
    specs = read_rules(rules, [axes.decisions, axes.decisions], axes)
    if any(spec.boolean_rule is None for spec in specs):
        raise not_on_dask("A rule that is not Boolean")
    return specs


def _best_pair(
    stream: Stream, grid: Grid, spec: RuleSpec, singles: list[Fit], objective: Objective
) -> Fit:
    """Return the best pair of thresholds under one Boolean rule."""
    rule = spec.boolean_rule
    assert rule is not None
    if rule.followed_system is not None:
        followed = singles[rule.followed_system]
        parts = tuple(fit.result.policy for fit in singles)
        policy = FusedPolicy(objective.axes.decisions, parts, rule)
        return replace(followed, result=SearchResult(policy, followed.result.bound))
    data = dataset_of(pairs.narrowed(stream, grid, rule, objective), stream, None)
    family = BooleanFamily(data.ensemble, spec.name, spec.rules)
    # Only the events near the best pair are left.
    family.is_flat = True
    return tune(family, objective.goal)


def _four_regions(stream: Stream, policy: FusedPolicy) -> tuple[Dataset, FusedPolicy]:
    """Return stand-ins on which the policy's every figure is exact, and the policy on them.

    Its cuts are placed anew, so that they lie between the real scores.
    """
    cuts = [_cut_on_line(part) for part in policy.parts]
    # A cut that no score reaches is NaN, and is no edge.
    grid = Grid.over(stream, [cut[~np.isnan(cut)] for cut in cuts])
    data = dataset_of(stand_ins(stream, grid), stream, None)
    parts = []
    for family, cut in zip(data.families.values(), cuts):
        thresholds = family.as_thresholds()
        assert thresholds is not None
        passes = thresholds.line.levels >= cut
        parts.append(thresholds.policy_above(int((~passes).sum())))
    return data, replace(policy, parts=tuple(parts))


def _cut_on_line(threshold: SystemPolicy) -> Floats:
    """Return a threshold's one cut in the direction of the stream, where high means positive."""
    shown = threshold.cut_points()
    assert shown is not None
    return 0.0 - shown if threshold.source.lower else shown
