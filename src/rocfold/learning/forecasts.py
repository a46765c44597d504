"""The probabilities that policies gave to events which they had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.core.conditions import CONDITION_KEY
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.goals.goal import Goal
from rocfold.learning.cross_validation import CrossValidation
from rocfold.learning.dataset import Dataset
from rocfold.learning.score_fusion import shares_for
from rocfold.policies.base import BarePolicy, Values
from rocfold.policies.transformed import TransformedPolicy
from rocfold.runtime.threads import run_each

# Among more classes, only each event's highest probability is kept.
_MOST_CLASSES_APART = 6


@dataclass(frozen=True, eq=False)
class Forecasts:
    """For each of the `labels`, a column of the events' `chances`, and of whether it `came_true`.

    Of two classes only the positive one has a column, and the events also have `log_ratios`, which
    are the logarithms of its likelihood ratios. The label None is the most probable class.
    """

    events: Events
    labels: tuple[Label | None, ...]
    chances: Floats
    came_true: Mask
    log_ratios: Floats | None


def gives_probabilities(policy: BarePolicy) -> bool:
    """Return whether the policy decides from probabilities of the classes that it works out."""
    return offers(policy, "probabilities")


def offers(policy: BarePolicy, attribute: str) -> bool:
    """Return whether the policy declares this attribute for its users."""
    return attribute in policy.attributes(publish=lambda child: child)


def forecasts_by(policy: BarePolicy, values: Values, events: Events, shares: Floats) -> Forecasts:
    """Return the forecasts of a policy whose probabilities hold where classes have these shares."""
    outputs = [values[source.name] for source in policy.inputs]
    if policy.condition_columns:
        outputs.append(values[CONDITION_KEY])
    probabilities = cast(TransformedPolicy, policy).transform(outputs)
    labels = events.axes.labels
    truth = events.codes[:, None]
    if len(labels) > _MOST_CLASSES_APART:
        top = probabilities.argmax(axis=1)[:, None]
        return Forecasts(events, (None,), probabilities.max(axis=1)[:, None], truth == top, None)
    if len(labels) > 2:
        return Forecasts(events, labels, probabilities, truth == np.arange(len(labels)), None)
    positive = positive_code(events)
    with np.errstate(divide="ignore"):
        logs = np.log(probabilities) - np.log(shares)
    return Forecasts(
        events,
        labels=(labels[positive],),
        chances=probabilities[:, [positive]],
        came_true=truth == positive,
        log_ratios=logs[:, positive] - logs[:, 1 - positive],
    )


def positive_code(events: Events) -> int:
    """Return which of two classes is the positive one. If none is named, it is the second."""
    axes = events.axes
    return 1 if axes.positive is None else axes.labels.index(axes.positive)


def forecasts_in_folds(validation: CrossValidation, data: Dataset, goal: Goal) -> Forecasts | None:
    """Return each event's forecast by the fit that had not seen it, if the folds' fits make any."""
    policies = [fold.policy for fold in validation.folds]
    if not policies or not all(map(gives_probabilities, policies)):
        return None
    events = data.events
    # A cascade takes no gaps, and then leaves an event undecided.
    rows = [
        np.flatnonzero(validation.splits.held(index))[fold.decided >= 0]
        for index, fold in enumerate(validation.folds)
    ]

    def of_fold(index: int) -> Forecasts:
        policy = policies[index]
        values = {name: column[rows[index]] for name, column in data.values_for(policy).items()}
        held = events.take(rows[index])
        # Without stated priors, a fold's probabilities hold at the shares of its own tuning events.
        shares = shares_for(goal, events.axes, events.totals - held.totals)
        return forecasts_by(policy, values, held, shares)

    return _joined(run_each(of_fold, range(len(policies))), events, np.concatenate(rows))


def _joined(parts: Sequence[Forecasts], events: Events, rows: Ints) -> Forecasts:
    log_ratios = [part.log_ratios for part in parts if part.log_ratios is not None]
    return Forecasts(
        events.take(rows),
        labels=parts[0].labels,
        chances=np.concatenate([part.chances for part in parts]),
        came_true=np.concatenate([part.came_true for part in parts]),
        log_ratios=np.concatenate(log_ratios) if log_ratios else None,
    )
