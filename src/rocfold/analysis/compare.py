"""Paired tests between systems."""

import itertools
from dataclasses import replace
from typing import Unpack

import numpy as np

from rocfold.analysis.areas import AUC, HAND_TILL, HELD_OUT, VUS, area_of, measure_for, summaries_of
from rocfold.core.aliases import ColumnLike, SystemsLike
from rocfold.core.arguments import one_of
from rocfold.core.errors import InfeasibleError, InputError, listing, warn
from rocfold.core.systems import System
from rocfold.functionals.public import FunctionalLike
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import held_out, joint_estimates
from rocfold.inference.paired import JointEstimates, holm
from rocfold.inference.sizes import is_large_sample
from rocfold.learning.best_of import BestOf
from rocfold.learning.cross_validation import cross_validate
from rocfold.learning.dataset import Dataset
from rocfold.manifold.summaries import Summary
from rocfold.points.figures import breaches
from rocfold.results import warning_signs
from rocfold.results.comparison import Comparison, PairTest
from rocfold.results.findings import main_area
from rocfold.results.leakage import leakage_notes, shortfall_of
from rocfold.runtime.threads import run_each
from rocfold.study.options import OPTIONS, Options, given_options
from rocfold.study.preparation import prepare
from rocfold.study.settings import read_settings
from rocfold.study.study import Study

MAX_COMPARED_SYSTEMS = 100


def compare(
    truth: ColumnLike,
    systems: SystemsLike,
    functional: FunctionalLike = None,
    *,
    measure: str | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Test whether systems differ in how well they do on the same events.

    Each pair of systems gets a paired test, such as DeLong's for two AUCs, and one further test
    says whether any of them differ. `docs/comparing.md` describes the tests.

    Parameters
    ----------
    truth, systems, functional
        As in `evaluate`. There must be from 2 to 100 systems.
    measure
        What to compare: "auc", "vus", "hand-till", or "held-out" for the held-out value of the
        functional. By default it is "held-out" if a functional or another option of tuning is
        given, and otherwise the area that suits the scores.
    **options
        Those of `evaluate`, except for `test`, `guarantee`, `mixture`, `rank_by`, those about
        conditions, looks and prices, and the outputs other than `summary`. If rows with a missing
        value are dropped, that is done for each pair separately.

    Returns
    -------
    Comparison
        Each system's value, and the tests.

    Raises
    ------
    InputError
        If the data cannot be read, the measure does not suit the scores, or an option does not
        apply.
    InfeasibleError
        If a system cannot meet the limits.

    Examples
    --------
    >>> import rocfold as rf
    >>> result = rf.compare("truth", "examples/sonar.csv", positive="mine")
    >>> for pair in result.pairs:
    ...     print(f"{pair.a} - {pair.b}: {pair.difference:+.3f}, p = {pair.p_holm:.3f}")
    low - mid: +0.146, p = 0.004
    low - high: +0.041, p = 0.365
    mid - high: -0.104, p = 0.077
    """
    refused = [name for name in given_options(options, "compare") if not OPTIONS[name].in_compare]
    if refused:
        raise InputError(f"`{refused[0]}=` does not apply to a comparison.")
    settings = read_settings(options, "compare")
    study = prepare("compare", truth, systems, functional, settings)
    if not 2 <= len(study.systems) <= MAX_COMPARED_SYSTEMS:
        raise InputError(
            f"A comparison takes 2 to {MAX_COMPARED_SYSTEMS} systems; got {len(study.systems)}."
        )
    tuning = [name for name in settings.given if OPTIONS[name].tunes]
    if functional is not None:
        tuning.insert(0, "functional")
    measure = _read_measure(measure, tuning, study)
    together = _estimates(study, study.systems, measure)
    pairs = _pair_tests(study, together, measure)
    _warn_about_systems(study, together, measure)
    chi_square, degrees_of_freedom, p = together.overall()
    if not together.can_be_tested_at_once:
        p = float(np.fmin.reduce([pair.p_holm for pair in pairs]))
    is_tuned = measure == HELD_OUT
    result = Comparison(
        measure=study.goal.functional.name if is_tuned else measure,
        values=dict(
            zip((system.source.name for system in study.systems), together.values.tolist())
        ),
        events=_shared_size(study, study.systems),
        pairs=pairs,
        chi_square=chi_square,
        degrees_of_freedom=degrees_of_freedom,
        p=p,
        _is_tuned=is_tuned,
        _is_from_pairs=not together.can_be_tested_at_once,
        _files=study.events.axes.input_files,
    )
    if settings.outputs.summary is not None:
        result.to_csv(settings.outputs.summary)
    return result


def _read_measure(measure: str | None, tuning: list[str], study: Study) -> str:
    """Return the measure that was asked for or that suits. `tuning` names the options given."""
    suited = {system.source.name: measure_for(study.events, system) for system in study.systems}
    if measure is None:
        first, *others = suited.values()
        all_agree = all(other == first for other in others)
        return first if first is not None and all_agree and not tuning else HELD_OUT
    measure = one_of("`measure=`", measure, (AUC, VUS, HAND_TILL, HELD_OUT))
    if measure == HELD_OUT:
        return measure
    if tuning:
        raise InputError(f"`{tuning[0]}=` applies to the measure held-out, not to {measure}.")
    unfit = [name for name, fitting in suited.items() if fitting != measure]
    if unfit:
        raise InputError(f"The measure {measure} does not fit {listing(unfit)}. Use held-out.")
    return measure


def _pair_tests(study: Study, together: JointEstimates, measure: str) -> tuple[PairTest, ...]:
    """Return the test of each pair, on all the events that the two of them have."""
    size_of_all = _shared_size(study, study.systems)
    tests = []
    for (first, a), (second, b) in itertools.combinations(enumerate(study.systems), 2):
        size = _shared_size(study, [a, b])
        if size == size_of_all:
            difference, interval, z, p = together.difference(first, second)
        else:
            difference, interval, z, p = _estimates(study, [a, b], measure).difference(0, 1)
        tests.append(PairTest(a.source.name, b.source.name, size, difference, interval, z, p, p))
    adjusted = holm([test.p for test in tests])
    return tuple(replace(test, p_holm=p_holm) for test, p_holm in zip(tests, adjusted))


def _shared_size(study: Study, systems: list[System]) -> int:
    events, _ = study.shared_events(systems)
    return len(events)


def _estimates(study: Study, systems: list[System], measure: str) -> JointEstimates:
    """Return the systems' values with their joint errors, on the events that all of them have."""
    data = study.dataset(systems)
    if measure == HELD_OUT:
        return _held_out_estimates(study, data)
    families = list(data.families.values())
    areas = run_each(lambda family: area_of(data.events, family.system), families)
    # With one event in a class, the spread is unknown.
    influences = [area.influence if area.has_spread else area.influence * np.nan for area in areas]
    values = np.array([area.value for area in areas])
    return JointEstimates(
        values, np.array(influences), areas[0].freedom, is_normal=is_large_sample(data.events)
    )


def _held_out_estimates(study: Study, data: Dataset) -> JointEstimates:
    goal = study.goal
    splits = study.splits(data.events)
    if not splits.count:
        raise InputError(f"Held-out values need folds: {splits.shortfall or '`folds=` is 0.'}")
    learners = {name: study.learner_alone(name, data) for name in data.families}
    validation = cross_validate(BestOf(learners), data, goal, splits)
    decided = []
    flattered = {}
    for name in learners:
        system = validation.candidate(name)
        if goal.limits and not all(Objective.has_value(fold.merit) for fold in system.folds):
            raise InfeasibleError(
                f"{name!r} does not meet the limits in every fold, so its value "
                "cannot be compared. Ease the limits, or leave it out with `system=`."
            )
        if goal.limits:
            figures = held_out(data.events, system.decided, Objective(goal, data.events), goal.seed)
            broken = breaches(figures.limits)
            if broken:
                flattered[name] = (
                    f"{name}: on held-out events the policy breaks {broken}, which flatters it."
                )
        decided.append(system.decided)
    _warn_once(flattered)
    return joint_estimates(data.events, decided, goal.functional.bind(data.events.axes), study.seed)


def _leakage_notes(study: Study, together: JointEstimates, measure: str) -> list[str]:
    data = study.dataset(study.systems)
    shortfalls = {}
    for (name, family), value in zip(data.families.items(), together.values.tolist()):
        if measure == HELD_OUT:
            area = main_area(summaries_of(family)) if data.gives_decisions(name) else None
            shortfalls[name] = shortfall_of(data.events, family.system, area)
        else:
            shortfalls[name] = min(value, 1 - value) if measure == AUC else 1 - value
    return leakage_notes(shortfalls, data.events, len(data.events))


def _warn_about_systems(study: Study, together: JointEstimates, measure: str) -> None:
    for doubt in (*study.doubts, *_leakage_notes(study, together, measure)):
        warn(doubt)
    if not together.freedom:
        warn("a class has only one event or group, so nothing can be tested. Add more of it.")
    if measure == AUC:
        areas = [Summary(value, chance=0.5) for value in together.values]
        sources = [system.source for system in study.systems]
        for note in warning_signs.about_directions(zip(sources, areas)):
            warn(note)
    dropped = {}
    for system in study.systems:
        losses = [
            f"{count} of {'no class' if label is None else label}"
            for label, count in study.dropped([system]).items()
        ]
        if losses:
            name = system.source.name
            dropped[name] = f"{name}: rows dropped for missing values: {', '.join(losses)}."
    _warn_once(dropped)


def _warn_once(notes: dict[str, str]) -> None:
    note = warning_signs.merged(notes)
    if note is not None:
        warn(note)
