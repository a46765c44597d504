"""The best fusion of several systems (Oxley's Problem 1), and whether it helps on new events."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from rocfold.analysis import checks
from rocfold.analysis.assembly import deliver, shared_fields, system_result
from rocfold.analysis.fits import Fit, best_of, operating_point, pooled
from rocfold.analysis.results import Fusion, RuleResult
from rocfold.analysis.study import Options, prepare
from rocfold.core.errors import InputError
from rocfold.core.functionals.base import Functional
from rocfold.core.limits import Goal
from rocfold.core.objective import Objective
from rocfold.core.work import run_each
from rocfold.families.base import Found, SystemFamily, least_bound, reaches
from rocfold.fusion.family import Singles
from rocfold.fusion.registry import build_fusion, read_rules
from rocfold.inference.held_out import gain, verdict
from rocfold.inference.splits import Splits

MAX_FUSED_SYSTEMS = 32


@dataclass(frozen=True)
class _Choice:
    """The whole choice on one set of events: each system alone, and each rule."""

    singles: list[Fit]
    rules: list[Fit]

    @property
    def rival(self) -> Fit:
        return self.singles[best_of(self.singles)]

    @property
    def fused(self) -> Fit:
        """The best rule, with the bound that holds over all the rules."""
        best = self.rules[best_of(self.rules)]
        bound = least_bound([fit.found for fit in self.rules])
        return Fit(Found(best.found.policy, bound), best.merit, best.decided)


def fuse(
    truth: Any,
    systems: Any,
    functional: Functional | str | None = None,
    *,
    rules: Any = None,
    **options: Unpack[Options],
) -> Fusion:
    """Evaluate each system, find the best fusion of their labels, and say whether it helps.

    `rules` names the rules to search; "all" is every rule that applies. The default is AND, OR
    and each system alone for exactly two two-class systems, and otherwise the free table.
    The other arguments are those of `evaluate`. A row with a missing value is dropped for all.
    """
    study = prepare(truth, systems, functional, options, "fuse")
    if not 2 <= len(study.systems) <= MAX_FUSED_SYSTEMS:
        raise InputError(
            f"Fusion takes from 2 to {MAX_FUSED_SYSTEMS} systems; got {len(study.systems)}. "
            "Name them in `system=`, or use evaluate for one system."
        )
    names = read_rules(rules, len(study.systems), study.events.axes)
    families = study.families(study.systems)
    events = families[0]._events
    splits = Splits.of(events, study.folds, study.seed)

    def choose(fold: int | None) -> _Choice:
        if fold is None:
            return _choose(families, names, study.goal)
        held = splits.held(fold)
        choice = _choose([own._take(~held) for own in families], names, study.goal)
        unseen = [own._take(held) for own in families]
        return _Choice(
            [fit.applied_to(own) for fit, own in zip(choice.singles, unseen)],
            [fit.applied_to(build_fusion(name, unseen)) for fit, name in zip(choice.rules, names)],
        )

    choices = run_each(choose, splits.runs, "Fusing")
    whole, dropped = choices[0], study.dropped(study.systems)
    results = [
        system_result(study, own, [choice.singles[index] for choice in choices], splits, dropped)
        for index, own in enumerate(families)
    ]
    rule, fused = names[best_of(whole.rules)], [choice.fused for choice in choices]
    best = operating_point(build_fusion(rule, families), study.goal, fused, splits, study.seed)
    measure, gained = Objective(study.goal, events).measure, None
    if splits.count:
        rival = pooled([choice.rival for choice in choices], splits)
        gained = gain(events, pooled(fused, splits), rival, measure, study.seed)
    ranked = sorted(zip(names, whole.rules), key=lambda pair: (pair[0] != rule, pair[1].merit))
    notes = [checks.abandoned_note("fusion", best.confusion)]
    result = Fusion(
        **shared_fields(study, events, families, results, [splits], notes),
        _fused=best,
        rule=rule,
        rules=tuple(_rule_result(name, fit, measure.sign) for name, fit in ranked),
        gain=gained,
        in_sample_gain=whole.rival.merit - whole.fused.merit,
        verdict=verdict(gained, best, results[best_of(whole.singles)]),
        _bound=whole.fused.found.bound,
    )
    deliver(result, {own._source.name: own for own in families}, options, study.seed)
    return result


def _choose(families: list[SystemFamily[Any]], rules: list[str], goal: Goal) -> _Choice:
    alone = [Fit.of(family, goal) for family in families]
    singles = Singles(tuple(fit.found.policy for fit in alone), best_of(alone))
    return _Choice(alone, [Fit.of(build_fusion(rule, families, singles), goal) for rule in rules])


def _rule_result(name: str, fit: Fit, sign: float) -> RuleResult:
    if fit.merit == np.inf:
        return RuleResult(name, np.nan, False)
    bound = fit.found.bound
    return RuleResult(
        name, sign * fit.merit + 0.0, bound is not None and reaches(fit.merit, bound, sign)
    )
