"""A saved policy on new truthed events, without retuning."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arguments import confidence_level, read_seed
from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.confusion import by_name
from rocfold.core.errors import InputError, warn
from rocfold.core.tabular import Columns, Tabular, columns_of
from rocfold.functionals.base import Functional
from rocfold.functionals.registry import FUNCTIONALS
from rocfold.goals.goal import Goal
from rocfold.goals.limits import read_limits
from rocfold.goals.objective import Objective
from rocfold.inference.held_out import held_out
from rocfold.inference.rates import simultaneous_errors
from rocfold.inputs.files.score_files import paths_in
from rocfold.inputs.matrices import read_matrix
from rocfold.points.operating_point import BROKEN, HeldOut
from rocfold.policies.base import Policy
from rocfold.policy_files.files import load_policy
from rocfold.storage.json_fields import Fields, finite_or_none
from rocfold.study.new_events import NewEvents
from rocfold.study.systems import file_options


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(HeldOut, Tabular):
    """A policy's value, confusion and limits on new events, beside what it was expected to give.

    `error_intervals` are (low, high) matrices that hold for all the errors at once. A limit whose
    status is "not-shown" has too few events to tell.
    """

    events: int
    functional: Functional
    error_intervals: tuple[Floats, Floats]
    expected_value: float | None
    expected_rates: Floats | None

    @property
    def broken(self) -> bool:
        return any(limit.status == BROKEN for limit in self.limits)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        axes, (low, high) = self.confusion._axes, self.error_intervals
        rates = None if self.expected_rates is None else by_name(self.expected_rates, axes)
        return {
            "format": 1,
            "events": self.events,
            "functional": self.functional.name,
            **super().to_dict(),
            "error_intervals": {"low": by_name(low, axes), "high": by_name(high, axes)},
            "expected_value": finite_or_none(self.expected_value),
            "expected_rates": rates,
        }

    def _table(self) -> Columns:
        confusion, (low, high) = self.confusion, self.error_intervals
        expected = self.expected_rates if self.expected_rates is not None else low * np.nan
        figures = {"rate": confusion.rates, "low": low, "high": high, "expected": expected}
        return columns_of(
            [
                {
                    "truth": str(confusion.labels[truth]),
                    "decision": str(confusion.decisions[decision]),
                }
                | {name: float(own[truth, decision]) for name, own in figures.items()}
                for truth, decision in np.argwhere(confusion._axes.wrong)
            ]
        )

    def __repr__(self) -> str:
        from rocfold.report.check import check_text

        return check_text(self)


def check(
    policy: Policy | str | os.PathLike[str],
    truth: Any,
    scores: Any,
    *,
    weights: Any = None,
    repeats: bool = False,
    group: Any = None,
    drop_missing: bool = False,
    on: Any = None,
    sheet: str | None = None,
    encoding: str | None = None,
    confidence: float = 0.95,
    rng: Any = 0,
) -> Check:
    """Judge a policy, or the file of one, on new truthed events.

    It is judged by the functional, costs, priors and limits that it was tuned for. `scores` is
    what the policy predicts from, or a file; with a table, `truth`, `weights` and `group` may be
    column names. `confidence` is that of the intervals on the errors.
    """
    policy, seed = policy if isinstance(policy, Policy) else load_policy(policy), read_seed(rng)
    try:
        axes, goal, expected_value, expected_rates = _tuned_for(policy)
    except InputError as error:
        raise InputError(f"The policy's record of its tuning is damaged: {error}") from None
    files = file_options(encoding, sheet, on)
    files.refuse_idle(paths_in(scores) if isinstance(truth, str) else [])
    new = NewEvents.read(
        axes,
        truth,
        scores,
        weights=weights,
        repeats=repeats,
        group=group,
        drop_missing=drop_missing,
        files=files,
    )
    events, (decided,) = new.decided_by([policy], seed)
    found = held_out(events, decided, Objective(goal, events), seed, widening=1.0)
    return Check(
        **vars(found),
        events=len(events),
        functional=goal.functional,
        error_intervals=simultaneous_errors(
            events, found.confusion.counts, confidence_level(confidence)
        ),
        expected_value=expected_value,
        expected_rates=expected_rates,
    )


def _tuned_for(policy: Policy) -> tuple[Axes, Goal, float | None, Floats | None]:
    if policy.tuned_for is None:
        return Axes(policy.decisions, policy.decisions), Goal.of(None, (), None), None, None
    record = Fields(policy.tuned_for)
    labels, positive = record.labels("labels"), record.document.get("positive")
    axes = Axes(
        labels,
        policy.decisions,
        None if positive is None else labels[record.code("positive", labels)],
    )
    if axes.library != policy.decisions[: len(axes.library)] or axes.right.max() >= len(
        axes.decisions
    ):
        raise record.wrong("labels", "the classes that the decisions are for")
    name, expected = record.get("functional", str), record.part("expected")
    limits = [
        (own.get("name", str), own.number("limit"))
        for own in map(Fields, record.get("limits", list))
    ]
    unknown = [own for own in (name, *dict(limits)) if own not in FUNCTIONALS and ":" not in own]
    if unknown:
        warn(
            f"{unknown[0]!r} was a function of your own, which a policy does not hold; "
            "it is not checked."
        )
    kept = read_limits([f"{own}={worst!r}" for own, worst in limits if own not in unknown], axes)
    name = "risk" if name in unknown else name
    uses = [FUNCTIONALS[name], *(limit.functional for limit in kept)]
    costs = (
        record.optional("costs", dict) if any(own.name == "bayes-cost" for own in uses) else None
    )
    stated = record.get("priors_stated", bool) and not all(own._on_rates for own in uses)
    goal = Goal.of(
        name,
        kept,
        None,
        costs and read_matrix(costs, "costs"),
        record.get("priors", dict) if stated else None,
    )
    rows = [expected.part("rates").part(str(label)) for label in labels]
    rates = [
        [
            np.nan if row.document.get(str(own)) is None else row.number(str(own))
            for own in axes.decisions
        ]
        for row in rows
    ]
    has_value = expected.document.get("value") is not None and name == record.document["functional"]
    return axes, goal, expected.number("value") if has_value else None, np.array(rates)
