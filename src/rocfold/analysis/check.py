"""A saved policy on new events, without retuning."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import overload

import numpy as np

from rocfold.analysis.check_conditions import pooled_limits_note, read_in_conditions
from rocfold.analysis.check_notes import notes_on
from rocfold.analysis.check_without_truth import findings_without_truth
from rocfold.analysis.detection.checking import check_marks
from rocfold.analysis.detection.options import for_events
from rocfold.core.aliases import (
    ColumnLike,
    ColumnNames,
    ConditionsLike,
    PathLike,
    SeedLike,
    SystemsLike,
)
from rocfold.core.arguments import confidence_level, read_seed
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, warn
from rocfold.core.events import Events
from rocfold.core.priors import read_priors
from rocfold.core.systems import System
from rocfold.detectors.applying import mark_policy
from rocfold.functionals.costs import BAYES_COST
from rocfold.functionals.public import public_functional
from rocfold.goals.goal import Goal, SavedGoal
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import WIDENING, held_out
from rocfold.inference.prices import with_mean_price
from rocfold.inference.rates import error_bounds
from rocfold.inputs.files.score_files import paths_in
from rocfold.inputs.truth_columns import find_truth
from rocfold.learning.score_fusion import LEAST_SHARE
from rocfold.marks.joining import paths_read
from rocfold.monitoring.baseline import Baseline, read_baseline
from rocfold.monitoring.gaps import about_gaps
from rocfold.monitoring.with_truth import drift_with_truth
from rocfold.monitoring.without_truth import drift_without_truth
from rocfold.points.diagnostics import Basis
from rocfold.points.figures import LimitResult, accuracy_of
from rocfold.policies.base import looks_column
from rocfold.policies.public import Policy, bare_policy
from rocfold.policies.system import read_input
from rocfold.policy_files.files import load_policy
from rocfold.results.check import AnyCheck, Check, CheckWithoutTruth
from rocfold.results.diagnosing import are_plain, diagnostics_of
from rocfold.results.score_evidence import ScoreEvidence, evidence_on_new_events
from rocfold.storage.json_fields import Fields
from rocfold.study.new_events import (
    NewEvents,
    read_events_without_truth,
    read_table_that_may_lack,
)
from rocfold.study.settings import EventOptions, read_settings
from rocfold.study.stated_priors import carrying, is_of_rates_alone


@dataclass(frozen=True)
class _Tuning:
    """What a policy was tuned for, and what it was expected to give."""

    saved: SavedGoal
    baseline: Baseline
    expected_value: float | None = None
    expected_rates: Floats | None = None
    # The classes' shares at which any probabilities of the policy hold.
    shares: Floats | None = None


@overload
def check(
    policy: Policy | PathLike,
    truth: None = None,
    scores: SystemsLike = ...,
    *,
    weights: ColumnLike | None = ...,
    repeats: bool = ...,
    group: ColumnLike | None = ...,
    by: ConditionsLike | None = ...,
    drop_missing: bool = ...,
    on: str | Iterable[str] | None = ...,
    sheet: str | None = ...,
    columns: ColumnNames | None = ...,
    long: str | Iterable[str] | None = ...,
    encoding: str | None = ...,
    images: object = ...,
    names: object = ...,
    confidence: float = ...,
    rng: SeedLike = ...,
) -> CheckWithoutTruth: ...


@overload
def check(
    policy: Policy | PathLike,
    truth: ColumnLike,
    scores: SystemsLike,
    *,
    weights: ColumnLike | None = ...,
    repeats: bool = ...,
    group: ColumnLike | None = ...,
    by: ConditionsLike | None = ...,
    drop_missing: bool = ...,
    on: str | Iterable[str] | None = ...,
    sheet: str | None = ...,
    columns: ColumnNames | None = ...,
    long: str | Iterable[str] | None = ...,
    encoding: str | None = ...,
    images: object = ...,
    names: object = ...,
    confidence: float = ...,
    rng: SeedLike = ...,
) -> Check: ...


def check(
    policy: Policy | PathLike,
    truth: ColumnLike | None = None,
    scores: SystemsLike | None = None,
    *,
    weights: ColumnLike | None = None,
    repeats: bool = False,
    group: ColumnLike | None = None,
    by: ConditionsLike | None = None,
    drop_missing: bool = False,
    on: str | Iterable[str] | None = None,
    sheet: str | None = None,
    columns: ColumnNames | None = None,
    long: str | Iterable[str] | None = None,
    encoding: str | None = None,
    images: object = None,
    names: object = None,
    confidence: float = 0.95,
    rng: SeedLike = 0,
) -> AnyCheck:
    """Judge a policy on new events without retuning it, and say whether they have drifted.

    It is judged by the functional, costs, priors and limits that it was tuned for. If the policy
    combines looks, the events are their objects.

    Parameters
    ----------
    policy
        A `Policy`, or the path of a saved one.
    truth
        Each event's true class, or with a table the name of their column. Without it, the result
        has what can be told from the decisions and the scores alone.
    scores
        What the policy predicts from, or a file. For a policy from `detections`, the truth and the
        marks are as that takes them.
    weights, repeats, group, by, drop_missing
        As in `evaluate`. With a table, columns may be given by name.
    on, sheet, columns, long, encoding
        How to read the files, as in `evaluate`.
    images, names
        For a policy from `detections`, as that takes them.
    confidence
        That of the verdict in `drift`, and of the errors' intervals.
    rng
        The seed, or a NumPy generator.

    Returns
    -------
    Check
        With a truth: the value, the confusion, the limits, the diagnostics and the verdict.
    CheckWithoutTruth
        Without one: the shares of the decisions, the review rate, the limits that need no truth, an
        estimate of the class mix, and the verdict.
    MarkCheck or MarkCheckWithoutTruth
        The same for a policy from `detections`.

    Raises
    ------
    InputError
        If the data or an option cannot be used. The message says why, and what to do.

    Examples
    --------
    >>> import rocfold as rf
    >>> model = rf.GaussianModel([0, 2])
    >>> policy = rf.evaluate(*model.draw(500, rng=0)).best.policy
    >>> result = rf.check(policy, *model.draw(500, rng=1))
    >>> result.drift.detected, round(result.value, 3)
    (False, 0.143)
    """
    if scores is None:
        raise InputError(
            "check needs the new events' scores: check(policy, truth, scores), or without a truth "
            "check(policy, scores=scores)."
        )
    options = {
        "weights": weights,
        "repeats": repeats,
        "group": group,
        "by": by,
        "drop_missing": drop_missing,
        "on": on,
        "sheet": sheet,
        "columns": columns,
        "long": long,
        "encoding": encoding,
        "images": images,
        "names": names,
    }
    return checked(policy, truth, scores, options, confidence=confidence, rng=rng)


def checked(
    policy: Policy | PathLike,
    truth: object,
    scores: object,
    options: Mapping[str, object],
    *,
    confidence: float = 0.95,
    rng: SeedLike = 0,
    may_lack_truth: bool = False,
) -> AnyCheck:
    """Do as `check` does. If the files `may_lack_truth`, the column `truth` need not be there."""
    policy_files = []
    if not isinstance(policy, Policy):
        policy_files.append(policy)
        policy = load_policy(policy)
    seed = read_seed(rng)
    confidence = confidence_level(confidence)
    if mark_policy(policy) is not None:
        return check_marks(policy, truth, scores, options, confidence, paths_read(*policy_files))
    options = {**for_events(options), "looks": looks_column(bare_policy(policy))}
    settings = read_settings(options, "check")
    try:
        tuning = _read_tuning(policy, settings.events)
    except InputError as error:
        raise InputError(f"The policy's record of its tuning is damaged: {error}") from None
    if tuning.saved.lost:
        warn(
            f"{tuning.saved.lost[0]!r} was a function of your own, which a policy does not hold; "
            "it is not checked."
        )
    tables = paths_in(scores) if truth is None or isinstance(truth, str) else []
    settings.files.refuse_unused(tables)
    input_files = tuple(Path(path).absolute() for path in (*policy_files, *tables))
    axes = replace(tuning.saved.axes, input_files=input_files)
    notes = []
    if may_lack_truth:
        scores = table = read_table_that_may_lack(str(truth), policy, scores, settings)
        if find_truth(table, str(truth)) is None:
            notes.append(
                f"No column {truth!r} was found, so no errors are counted. If the truth is in "
                "another column, name it in `truth=`."
            )
            truth = None
    goal = tuning.saved.goal
    of_limits = None
    if truth is None:
        if settings.events.by:
            raise InputError("`by=` reports each condition's errors, so it needs the truth.")
        new = read_events_without_truth(axes, policy, scores, settings)
    else:
        read = read_in_conditions(policy, goal, axes, truth, scores, options)
        new = read.to_report
        of_limits = read.of_limits
    if goal.in_each_of and of_limits is None:
        notes.append(pooled_limits_note(goal))
    if of_limits is not new:
        goal = goal.with_limits_in_each(())
    events, (decided,), rows = new.decided_with_rows([policy], seed)
    gaps = bare_policy(policy).missing_note(new.scores)
    if gaps is not None:
        warn(f"{gaps} The expected figures are for complete rows.")
    unseen = bare_policy(policy).unseen_note(new.scores)
    if unseen is not None:
        warn(unseen)
    paid = None if goal.prices is None else goal.prices.paid(new.asked_by(policy, rows))
    baseline = tuning.baseline
    systems = _systems_read(policy, new, rows)
    has_gap = np.zeros(len(events), dtype=bool)
    for system in systems:
        has_gap |= system.missing
    tested = _comparable(baseline, has_gap)
    values = {system.source.name: system.values[tested] for system in systems}
    notes += notes_on(
        baseline, events, values, gaps=int(has_gap.sum()), are_left_out=not tested.all()
    )
    drift_among = drift_without_truth if truth is None else drift_with_truth
    on_gaps = about_gaps(baseline, events, has_gap)
    drift = drift_among(baseline, events.take(tested), decided[tested], values, confidence, on_gaps)
    if truth is None:
        return findings_without_truth(
            baseline, goal, events, decided, paid=paid, drift=drift, notes=notes, seed=seed
        )
    figures = held_out(events, decided, Objective(goal, events), seed, widening=1.0)
    if of_limits is not None and of_limits is not new:
        figures = replace(figures, limits=_limits_of(policy, tuning.saved.goal, of_limits, seed))
    diagnostics = diagnostics_of(
        None,
        accuracy_of(figures).by_class,
        goal,
        axes,
        basis=Basis.TEST,
        evidence=_evidence(policy, tuning, new, events, rows),
        is_plain=are_plain(settings.events),
    )
    return Check(
        **vars(with_mean_price(figures, events, paid, goal)),
        events=len(events),
        functional=public_functional(goal.functional),
        error_intervals=error_bounds(events, decided, confidence),
        expected_value=tuning.expected_value,
        expected_rates=tuning.expected_rates,
        drift=drift,
        notes=tuple(notes),
        diagnostics=diagnostics,
    )


def _evidence(
    policy: Policy, tuning: _Tuning, new: NewEvents, events: Events, rows: Ints | Mask
) -> ScoreEvidence | None:
    """Return what the scores behind the policy's decisions show, if it is free to read them again.

    A cascade's later systems may be functions, which would have to be paid twice.
    """
    bare = bare_policy(policy)
    if bare.asks_in_turn or tuning.shares is None:
        return None
    return evidence_on_new_events(bare, new, events, rows, tuning.shares)


def _limits_of(policy: Policy, goal: Goal, new: NewEvents, seed: int) -> tuple[LimitResult, ...]:
    events, (decided,) = new.decided_by([policy], seed)
    return held_out(events, decided, Objective(goal, events), seed, widening=1.0).limits


def _systems_read(policy: Policy, new: NewEvents, rows: Ints | Mask) -> list[System]:
    """Return these rows of each system that the policy always asks and the new events have."""
    systems = []
    for source in bare_policy(policy).always_asked:
        try:
            system, _ = read_input(source, new.scores, lenient=True)
        except InputError:
            # The policy has decided already, so it does not read this system in this form.
            continue
        if len(system) == new.rows:
            systems.append(System(source, new.by_event(system.values)[rows]))
    return systems


def _comparable(baseline: Baseline, has_gap: Mask) -> Mask:
    """Return which of the new events the tuning would have kept, or all if it would keep none."""
    if baseline.is_of_complete_rows and not has_gap.all():
        return ~has_gap
    return np.ones(len(has_gap), dtype=bool)


def _read_tuning(policy: Policy, options: EventOptions) -> _Tuning:
    """Return the policy's record. One that has none is judged by its share of errors."""
    if policy.tuned_for is None:
        axes = Axes(policy.decisions, policy.decisions)
        return _Tuning(SavedGoal(Goal(BAYES_COST), axes), Baseline(axes))
    record = Fields(policy.tuned_for)
    saved = Goal.load(record, policy.decisions)
    shares = record.by_label("priors", saved.axes.labels)
    if record.get("priors_stated", bool) and is_of_rates_alone(saved.goal):
        priors = read_priors(shares.tolist())
        assert priors is not None
        saved = replace(saved, goal=carrying(saved.goal, priors))
    expected = record.part("expected")
    rows = [expected.part("rates").part(str(label)) for label in saved.axes.labels]
    cells = [[_figure(row, str(decision)) for decision in policy.decisions] for row in rows]
    value = None if saved.is_replaced else _figure(expected, "value")
    # An undefined rate becomes NaN.
    rates = np.array(cells, dtype=np.float64)
    # If the new events are weighted or grouped, so presumably were those of the tuning.
    baseline = read_baseline(
        record,
        bare_policy(policy),
        saved.axes,
        rates,
        fold_widening=WIDENING,
        may_recover_counts=are_plain(options),
    )
    return _Tuning(saved, baseline, value, rates, np.maximum(shares, LEAST_SHARE))


def _figure(fields: Fields, key: str) -> float | None:
    return None if fields.document.get(key) is None else fields.number(key)
