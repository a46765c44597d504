"""A saved policy on new truthed events, without retuning."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rocfold.core.aliases import ColumnLike, PathLike, SeedLike, SystemsLike
from rocfold.core.arguments import confidence_level, read_seed
from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.errors import InputError, warn
from rocfold.functionals.costs import BAYES_COST
from rocfold.functionals.public import public_functional
from rocfold.goals.goal import Goal, SavedGoal
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import held_out
from rocfold.inference.rates import simultaneous_errors
from rocfold.inputs.files.score_files import paths_in
from rocfold.policies.public import Policy, bare_policy
from rocfold.policy_files.files import load_policy
from rocfold.results.check import Check
from rocfold.storage.json_fields import Fields
from rocfold.study.new_events import read_new_events
from rocfold.study.settings import read_settings


@dataclass(frozen=True)
class _Tuning:
    """What a policy was tuned for, and what it was expected to give."""

    saved: SavedGoal
    expected_value: float | None = None
    expected_rates: Floats | None = None


def check(
    policy: Policy | PathLike,
    truth: ColumnLike,
    scores: SystemsLike,
    *,
    weights: ColumnLike | None = None,
    repeats: bool = False,
    group: ColumnLike | None = None,
    drop_missing: bool = False,
    on: str | Iterable[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    confidence: float = 0.95,
    rng: SeedLike = 0,
) -> Check:
    """Judge a policy, or the file of one, on new truthed events.

    It is judged by the functional, costs, priors and limits that it was tuned for. `scores` is
    what the policy predicts from, or a file; with a table, `truth`, `weights` and `group` may be
    column names. `confidence` is that of the intervals on the errors.
    """
    policy_files = []
    if not isinstance(policy, Policy):
        policy_files.append(policy)
        policy = load_policy(policy)
    seed = read_seed(rng)
    try:
        tuning = _read_tuning(policy)
    except InputError as error:
        raise InputError(f"The policy's record of its tuning is damaged: {error}") from None
    if tuning.saved.lost:
        warn(
            f"{tuning.saved.lost[0]!r} was a function of your own, which a policy does not hold; "
            "it is not checked."
        )
    options = {
        "weights": weights,
        "repeats": repeats,
        "group": group,
        "drop_missing": drop_missing,
        "on": on,
        "sheet": sheet,
        "encoding": encoding,
    }
    settings = read_settings(options, "check")
    tables = paths_in(scores) if isinstance(truth, str) else []
    settings.files.refuse_unused(tables)
    input_files = tuple(Path(path).absolute() for path in (*policy_files, *tables))
    axes = replace(tuning.saved.axes, input_files=input_files)
    new = read_new_events(axes, truth, scores, settings)
    events, (decided,) = new.decided_by([policy], seed)
    gaps = bare_policy(policy).missing_note(new.scores)
    if gaps is not None:
        warn(f"{gaps} The expected figures are for complete rows.")
    goal = tuning.saved.goal
    figures = held_out(events, decided, Objective(goal, events), seed, widening=1.0)
    intervals = simultaneous_errors(events, figures.confusion.counts, confidence_level(confidence))
    return Check(
        **vars(figures),
        events=len(events),
        functional=public_functional(goal.functional),
        error_intervals=intervals,
        expected_value=tuning.expected_value,
        expected_rates=tuning.expected_rates,
    )


def _read_tuning(policy: Policy) -> _Tuning:
    """Return the policy's record. One that has none is judged by its share of errors."""
    if policy.tuned_for is None:
        return _Tuning(SavedGoal(Goal(BAYES_COST), Axes(policy.decisions, policy.decisions)))
    record = Fields(policy.tuned_for)
    saved = Goal.load(record, policy.decisions)
    expected = record.part("expected")
    rows = [expected.part("rates").part(str(label)) for label in saved.axes.labels]
    rates = [[_figure(row, str(decision)) for decision in policy.decisions] for row in rows]
    value = None if saved.is_replaced else _figure(expected, "value")
    # An undefined rate becomes NaN.
    return _Tuning(saved, value, np.array(rates, dtype=np.float64))


def _figure(fields: Fields, key: str) -> float | None:
    return None if fields.document.get(key) is None else fields.number(key)
