"""The best Boolean fusion of two scores on Dask, and whether it helps."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from rocfold.analysis.fuse import RulesLike
from rocfold.core.systems import SCORE
from rocfold.functionals.public import FunctionalLike
from rocfold.fusion.registry import read_rules
from rocfold.fusion.rule_spec import RuleSpec
from rocfold.goals.objective import Objective
from rocfold.inference.splits import Splits
from rocfold.learning.learner import Fit
from rocfold.partitioned.blocks import Reader
from rocfold.partitioned.boolean_fusion import best_rules, first_plane_edges, tuned_pairs
from rocfold.partitioned.choosing import BEST_SYSTEM, Judged, judged_from
from rocfold.partitioned.cluster import connected
from rocfold.partitioned.evaluate import findings_of
from rocfold.partitioned.plans import Plan, both
from rocfold.partitioned.question import Fits, Question, folds_of, tuned_in_folds
from rocfold.partitioned.streams import not_on_dask
from rocfold.partitioned.survey import survey
from rocfold.partitioned.systems import (
    as_chosen,
    choices_among,
    counted_systems,
    summarised,
    tuned_systems,
)
from rocfold.results.building import build_fusion
from rocfold.results.deployment import deliver
from rocfold.results.findings import Findings, FusionFindings
from rocfold.results.fusion import Fusion
from rocfold.study.options import Options

# The fusion's name among the systems. No column can have it.
_FUSION = "\0fusion"


def fuse(
    truth: object,
    systems: object,
    functional: FunctionalLike = None,
    *,
    rules: RulesLike = None,
    scheduler: object = None,
    **options: Unpack[Options],
) -> Fusion:
    """Find the best Boolean rule over two scores, as `rf.fuse` does, on Dask.

    Parameters
    ----------
    truth, systems, functional, scheduler, **options
        As in `rocfold.dask.evaluate`.
    rules
        The Boolean rules to try, as in `rf.fuse`.

    Returns
    -------
    Fusion
        The best rule and its thresholds. It has no `score_level`; `rocfold.dask.recommend` fuses
        the scores themselves.

    Raises
    ------
    InputError
        If the data cannot be read, or the job needs something that does not run on Dask.
    InfeasibleError
        If no rule meets the limits.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import rocfold.dask as rd
    >>> frame = dd.read_csv("examples/sonar.csv")
    >>> result = rd.fuse("truth", frame, positive="mine", system=["low", "high"], folds=0)
    >>> print(result.best.policy)
    mine if low ≥ 0.342 and high ≥ 0.445, otherwise rock
    """
    with connected(scheduler) as client:
        question = survey(client, truth, systems, functional, options, "fuse", shares_rows=True)
        specs = _boolean_specs(rules, question.stream.reader)
        if question.test is not None:
            # As in memory, a test event that lacks a score is decided by the fusion's fallback.
            reader = replace(question.test.reader, shares_rows=False)
            question = replace(question, test=replace(question.test, reader=reader))
        study, (findings, of_fusion) = question.answered_by(functools.partial(_findings, specs))
    result = build_fusion(study, findings, of_fusion)
    deliver(result, study.settings.outputs)
    return result


def _boolean_specs(rules: RulesLike, reader: Reader) -> list[RuleSpec]:
    axes = reader.axes
    if [source.form for source in reader.sources] != [SCORE, SCORE] or axes.shape != (2, 2):
        raise not_on_dask("A fusion of anything but two scores for two classes")
    specs = read_rules(rules, [axes.decisions, axes.decisions], axes)
    if any(spec.boolean_rule is None for spec in specs):
        raise not_on_dask("A rule that is not Boolean")
    return specs


def _findings(specs: list[RuleSpec], question: Question) -> Plan[tuple[Findings, FusionFindings]]:
    systems, edges = yield from both(counted_systems(question), first_plane_edges(question))
    first = systems[question.names[0]]
    is_monotone = Objective(question.study.goal, first.family.events).monotone
    if not is_monotone or not all(system.family.as_thresholds() for system in systems.values()):
        raise not_on_dask("A fusion of cut-points, or for a goal that can favour an error,")
    splits = first.splits
    singles, of_pairs = yield from both(
        tuned_systems(question, systems), tuned_pairs(question, specs, edges, folds_of(splits))
    )
    # The areas come only now, since their events would not fit beside the grids of both scores.
    (judged, of_fusion), summaries = yield from both(
        _judged(question, splits, specs, of_pairs, singles), summarised(question, systems)
    )
    totals = first.folded.whole.totals
    return findings_of(systems, singles, summaries, judged, totals, first.size), of_fusion


def _judged(
    question: Question,
    splits: Splits,
    specs: list[RuleSpec],
    of_pairs: Mapping[str, Fits],
    singles: dict[str, Fits],
) -> Plan[tuple[Judged, FusionFindings]]:
    """Return how the systems and the best rule do on held-out events."""
    first, second = question.names
    fused = yield from best_rules(question, specs, of_pairs, singles)
    choices = choices_among(singles)
    findings = FusionFindings(
        fit=fused[None], rival=choices[None], tuned_in_folds=tuned_in_folds(fused)
    )
    splits_by_name = dict.fromkeys(singles, splits)
    if not question.can_judge(splits):
        return Judged(splits_by_name), findings

    if question.test is not None:
        fused = {None: _with_fallback(question, fused[None])}
    contenders = singles | {BEST_SYSTEM: as_chosen(singles, choices), _FUSION: fused}
    (decided,) = yield from question.decided(contenders, [tuple(contenders)])
    judged = judged_from(question, splits_by_name, dict.fromkeys(contenders, decided), choices)
    if not judged.figures:
        return judged, findings
    findings = replace(
        findings,
        held_out=question.figures(*decided.alone(_FUSION)),
        gain=question.gain(decided, _FUSION, on=BEST_SYSTEM),
        contributions={
            first: question.gain(decided, _FUSION, on=second),
            second: question.gain(decided, _FUSION, on=first),
        },
    )
    return judged, findings


def _with_fallback(question: Question, fit: Fit) -> Fit:
    objective = Objective(question.study.goal, fit.family.events)
    policy = fit.family.finished(fit.policy, objective)
    return replace(fit, result=replace(fit.result, policy=policy))
