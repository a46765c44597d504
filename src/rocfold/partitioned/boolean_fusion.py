"""The best pair of thresholds under some Boolean rules, on all the events and without each fold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.fusion.boolean import BooleanFamily
from rocfold.fusion.ensemble import SinglePolicies
from rocfold.fusion.policy import FusedPolicy
from rocfold.fusion.rule_spec import RuleSpec
from rocfold.fusion.rules.boolean import BooleanRule
from rocfold.goals.objective import Objective
from rocfold.learning.best_of import best_of
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, tune
from rocfold.partitioned import pairs
from rocfold.partitioned.blocks import View
from rocfold.partitioned.drawing import drawn
from rocfold.partitioned.grids import Fold, FoldedGrid, first_edges
from rocfold.partitioned.narrowing import ReducedEvents, stand_ins, totals_as_events
from rocfold.partitioned.plans import Plan, together
from rocfold.partitioned.question import Fits, Question
from rocfold.partitioned.systems import choices_among, dataset_of
from rocfold.policies.system import SystemPolicy
from rocfold.search.results import SearchResult

_SAMPLED_EVENTS = 100_000


def first_plane_edges(question: Question) -> Plan[list[Floats]]:
    """Return the edges of the first grid over both scores.

    They settle which of several equally good pairs of cuts is found, so unlike the survey's sample,
    theirs must not depend on the partitions.
    """
    stream = question.stream
    shape = (stream.reader.dealer.hands, len(stream.reader.axes.labels))
    sample = yield from drawn(question.names, np.full(shape, _SAMPLED_EVENTS / sum(stream.lengths)))
    count = math.ceil(pairs.FIRST_SHARE * pairs.STRIPS)
    return [first_edges(system.values, count) for system in sample.systems]


def tuned_pairs(
    question: Question, specs: Sequence[RuleSpec], edges: list[Floats], folds: Sequence[Fold]
) -> Plan[dict[str, Fits]]:
    """Return the fits of each rule that does not just follow one system. They share their passes.

    Without a fold only the best rule matters, so a rule has no fit there if it cannot be the best.
    """
    searched = [spec for spec in specs if _rule_of(spec).followed_system is None]
    if not searched:
        return {}
    folded = yield from FoldedGrid.over(View(question.names), edges)
    objectives = {}
    to_match = {}
    for fold in folds:
        grid = folded.without(fold)
        events = totals_as_events(question.stream.reader.axes, grid.totals)
        objectives[fold] = Objective(question.study.goal, events)
        merits = (pairs.best_at_edges(grid, _rule_of(spec), objectives[fold]) for spec in searched)
        to_match[fold] = np.inf if fold is None else min(merits)
    plans = [_tuned_pair(question, spec, folded, objectives, to_match) for spec in searched]
    return {spec.name: fits for spec, fits in zip(searched, (yield from together(plans)))}


def _tuned_pair(
    question: Question,
    spec: RuleSpec,
    folded: FoldedGrid,
    objectives: Mapping[Fold, Objective],
    to_match: Mapping[Fold, float],
) -> Plan[Fits]:
    narrowed = yield from pairs.narrowed(folded, _rule_of(spec), objectives, to_match)
    coarse = spec.build(_dataset(question, stand_ins(folded.whole)).ensemble)
    fits = {}
    for fold in objectives:
        few = narrowed.without(fold)
        if few is not None:
            family = BooleanFamily(_dataset(question, few).ensemble, spec.name, spec.rules)
            # Only the events near the best pair are left.
            family.is_flat = True
            # Those are let go, since the policy is given others before any figure is taken.
            fits[fold] = replace(tune(family, question.study.goal), family=coarse)
    return fits


def best_rules(
    question: Question,
    specs: Sequence[RuleSpec],
    of_pairs: Mapping[str, Fits],
    singles: Mapping[str, Fits],
) -> Plan[Fits]:
    """Return the best rule's fits. That on all the events has every rule as a candidate."""
    best_systems = choices_among(singles)
    fused = {}
    for fold in best_systems:
        alone = [fits[fold] for fits in singles.values()]
        by_rule = {}
        for spec in specs:
            if spec.name not in of_pairs:
                by_rule[spec.name] = _following(_rule_of(spec), alone)
            elif fold in of_pairs[spec.name]:
                by_rule[spec.name] = of_pairs[spec.name][fold]
        fused[fold] = best_of(by_rule)
    whole = fused[None]
    regions, policy = yield from _four_regions(question, cast(FusedPolicy, whole.policy))
    starts = tuple(fits[None].result.policy for fits in singles.values())
    rival = list(singles).index(best_systems[None])
    regions = regions.starting_from(SinglePolicies(starts, rival, question.study.goal))
    result = replace(whole.result, policy=policy)
    fused[None] = replace(whole, result=result, family=specs[0].build(regions.ensemble))
    return fused


def _rule_of(spec: RuleSpec) -> BooleanRule:
    assert spec.boolean_rule is not None
    return spec.boolean_rule


def _dataset(question: Question, few: ReducedEvents) -> Dataset:
    return dataset_of(question, question.stream.reader.sources, few)


def _following(rule: BooleanRule, alone: Sequence[Fit]) -> Fit:
    """Return the fit under a rule that follows one of the systems."""
    assert rule.followed_system is not None
    followed = alone[rule.followed_system]
    parts = tuple(fit.result.policy for fit in alone)
    policy = FusedPolicy(followed.policy.decisions, parts, rule)
    return replace(followed, result=SearchResult(policy, followed.result.bound))


def _four_regions(question: Question, policy: FusedPolicy) -> Plan[tuple[Dataset, FusedPolicy]]:
    """Return stand-ins on which the policy's every figure is exact, and the policy on them.

    Its cuts are placed anew, so that they lie between the real scores.
    """
    cuts = [_cut_on_line(part) for part in policy.parts]
    # A cut that no score reaches is NaN, and is no edge.
    folded = yield from FoldedGrid.over(View(question.names), [cut[~np.isnan(cut)] for cut in cuts])
    data = _dataset(question, stand_ins(folded.whole))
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
