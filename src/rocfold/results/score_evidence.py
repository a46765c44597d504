"""What is known of the scores behind a policy's decisions, on the tuning events or on new ones."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from rocfold.conditional.policy import ByConditionPolicy
from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.conditions import CONDITION_KEY
from rocfold.core.events import Events
from rocfold.families.cuts.policies import ThresholdPolicy
from rocfold.inputs.conditions import codes_in
from rocfold.inputs.lookup import column_beside
from rocfold.learning.forecasts import (
    Forecasts,
    forecasts_by,
    gives_probabilities,
    offers,
    positive_code,
)
from rocfold.ordering.sweeps import Sweep, sweep
from rocfold.points.diagnostics import Basis
from rocfold.policies.base import BarePolicy, Values
from rocfold.policies.system import read_input
from rocfold.policies.transformed import TransformedPolicy
from rocfold.search.family import AnyFamily
from rocfold.study.new_events import NewEvents


@dataclass(frozen=True, eq=False)
class ScoreEvidence:
    """For two classes, the `sweep` of the policy's score; and any `forecasts` that it makes."""

    basis: Basis
    sweep: Sweep | None
    forecasts: Forecasts | None = None


def evidence_of_family(family: AnyFamily) -> ScoreEvidence | None:
    """Return the evidence of a family of thresholds. Its score is untuned, so all events serve."""
    thresholds = family.as_thresholds()
    return None if thresholds is None else ScoreEvidence(Basis.TUNING, thresholds.sweep)


def evidence_of_forecasts(forecasts: Forecasts, basis: Basis) -> ScoreEvidence:
    """Return the evidence of probabilities that were given to unseen events."""
    log_ratios = forecasts.log_ratios
    swept = None if log_ratios is None else _swept(log_ratios, forecasts.events)
    return ScoreEvidence(basis, swept, forecasts)


def has_scores(policy: BarePolicy) -> bool:
    """Return whether the policy decides from one score, or from probabilities of its own."""
    return offers(policy, "threshold") or gives_probabilities(policy)


def evidence_on_new_events(
    policy: BarePolicy, new: NewEvents, events: Events, rows: Ints | Mask, shares: Floats
) -> ScoreEvidence | None:
    """Return the evidence from the `events` in these `rows` of new ones, which it has decided.

    Any probabilities of the policy hold where the classes have these `shares`.
    """
    if offers(policy, "threshold"):
        cut = cast(ThresholdPolicy, policy)
        system, _ = read_input(cut.source, new.scores, lenient=True)
        scores = cut.contrast.scores(new.by_event(system.values)[rows])
        is_high = cut.decisions[cut.positive] == events.axes.labels[positive_code(events)]
        return ScoreEvidence(Basis.TEST, _swept(scores if is_high else -scores, events))
    if not gives_probabilities(policy):
        return None
    values = {name: new.by_event(column)[rows] for name, column in _values(policy, new).items()}
    return evidence_of_forecasts(forecasts_by(policy, values, events, shares), Basis.TEST)


def _values(policy: BarePolicy, new: NewEvents) -> Values:
    """Return what the policy decides from, for every row of the new events."""
    systems, _ = cast(TransformedPolicy, policy).read(new.scores, lenient=True)
    values = {system.source.name: system.values for system in systems}
    if policy.condition_columns:
        table = cast(ByConditionPolicy, policy).transform.table
        columns = [column_beside(new.scores, column.name, "")[0] for column in table.columns]
        codes = codes_in(table, columns, None)
        # One bare value is the condition of every row.
        values[CONDITION_KEY] = np.broadcast_to(codes, new.rows)
    return values


def _swept(scores: Floats, events: Events) -> Sweep | None:
    if not events.totals.all():
        return None
    return sweep(
        np.asarray(scores, np.float64), events.is_of(positive_code(events)), events.weights
    )
