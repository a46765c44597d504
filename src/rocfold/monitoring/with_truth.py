"""The tests for drift among events whose truth is known.

Errors and scores are tested within the classes, so that a new class mix moves neither.
"""

from collections.abc import Sequence

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.events import Events
from rocfold.monitoring.baseline import Baseline, Reference
from rocfold.monitoring.comparisons import beyond_all, compared, pooled, strongest
from rocfold.monitoring.drift import CLASS_MIX, ERRORS, SCORES, Drift, Question, Topic, verdict
from rocfold.monitoring.profiles import Profile
from rocfold.monitoring.samples import Sample
from rocfold.monitoring.tallies import CategoryTally, Shares
from rocfold.policies.base import Values

# The parts of the risk, which add up to 1. The most goes to a rise of the errors as a whole: that
# matters most, and may be spread too thinly to show in any one class.
_MORE_ERRORS = 0.36
_FEWER_ERRORS = 0.04
_ERRORS_OF_A_CLASS = 0.10
_ERRORS_OF_A_DECISION = 0.03
_SINGLE_ERRORS = 0.05
_CLASS_SHARES = 0.17
_SCORES_OF_ALL_CLASSES = 0.15
_SCORES_OF_A_CLASS = 0.10


def drift_with_truth(
    baseline: Baseline,
    events: Events,
    decided: Ints,
    values: Values,
    confidence: float,
    further: Sequence[Question],
) -> Drift:
    """Return the verdict on events with these decisions, and these outputs of the systems.

    Any `further` questions share its risk.
    """
    sample = Sample.of(events)
    questions = [
        *_about_the_mix(baseline, sample),
        *_about_errors(baseline, events, decided, sample),
        *_about_scores(baseline, events, values, sample),
        *further,
    ]
    return verdict(questions, confidence)


def _about_the_mix(baseline: Baseline, sample: Sample) -> list[Question]:
    """Return the test against the nearest of the mixes that may be expected."""
    if not baseline.mixes:
        return []
    labels = baseline.axes.labels
    comparisons = {mix.name: compared(mix.shares, sample.class_mix()) for mix in baseline.mixes}
    nearest = min(comparisons, key=lambda name: strongest([comparisons[name]]))
    comparison = comparisons[nearest]
    if len(labels) == 2:
        # One share settles the other.
        shown = labels[1] if baseline.axes.positive is None else baseline.axes.positive
        comparison = comparison.only(np.array([[label == shown for label in labels]]))
    topic = Topic(comparison, lambda _, code: f"class {labels[code]}, against {nearest}")
    return [Question.either_way(CLASS_MIX, [topic], _CLASS_SHARES)]


def _about_errors(
    baseline: Baseline, events: Events, decided: Ints, sample: Sample
) -> list[Question]:
    references = baseline.references
    if not references:
        return []
    axes = baseline.axes
    tally = CategoryTally.of(events, decided, len(axes.decisions))
    errors = tally.merged(axes.zero_one).shares()

    def errors_in(reference: Reference) -> Shares:
        rates = (reference.rates * axes.zero_one).sum(axis=1, keepdims=True)
        return Shares.by_class(rates.clip(0, 1), reference.sizes, reference.inflation)

    in_all = beyond_all(
        [
            pooled(errors_in(each), errors, (each.independence, sample.independence), each.luck)
            for each in references
        ]
    )
    by_class = beyond_all([compared(errors_in(each), errors, each.luck) for each in references])
    all_topic = Topic(in_all, lambda *_: "wrong, over all classes")
    class_topic = Topic(by_class, lambda code, _: f"{axes.labels[code]} decided wrongly")
    questions = [
        Question(ERRORS, [all_topic], _MORE_ERRORS, _FEWER_ERRORS),
        Question.either_way(ERRORS, [class_topic], _ERRORS_OF_A_CLASS),
    ]
    # With two decisions, a class has only one way to be wrong.
    if len(axes.decisions) > 2:
        questions += _about_kinds_of_error(baseline, tally.shares(), sample)
    return questions


def _about_kinds_of_error(baseline: Baseline, rates: Shares, sample: Sample) -> list[Question]:
    axes = baseline.axes
    wrong_rates = Shares(rates.values, rates.sizes * axes.wrong, rates.inflation)
    by_cell = beyond_all(
        [compared(each.shares, wrong_rates, each.luck) for each in baseline.references]
    )
    by_decision = beyond_all(
        [
            pooled(each.shares, wrong_rates, (each.independence, sample.independence), each.luck)
            for each in baseline.references
        ]
    )
    cell_topic = Topic(
        by_cell, lambda code, column: f"{axes.labels[code]} decided as {axes.decisions[column]}"
    )
    decision_topic = Topic(
        by_decision, lambda _, column: f"wrongly decided as {axes.decisions[column]}"
    )
    return [
        Question.either_way(ERRORS, [cell_topic], _SINGLE_ERRORS),
        Question.either_way(ERRORS, [decision_topic], _ERRORS_OF_A_DECISION),
    ]


def _about_scores(
    baseline: Baseline, events: Events, values: Values, sample: Sample
) -> list[Question]:
    if baseline.tuning is None:
        return []
    labels = baseline.axes.labels
    independence = (baseline.tuning.independence, sample.independence)

    def topics_of(profile: Profile) -> tuple[Topic, Topic]:
        now = profile.shares_in(events, values[profile.source.name])
        in_all = Topic(
            pooled(profile.shares, now, independence, baseline.luck_in_scores),
            lambda _, edge: f"all classes with {profile.condition(edge)}",
            one_to_a_row=True,
        )
        by_class = Topic(
            compared(profile.shares, now, baseline.luck_in_scores),
            lambda code, edge: f"{labels[code]} with {profile.condition(edge)}",
            one_to_a_row=True,
        )
        return in_all, by_class

    pairs = [topics_of(profile) for profile in baseline.profiles if profile.source.name in values]
    return [
        Question.either_way(SCORES, [in_all for in_all, _ in pairs], _SCORES_OF_ALL_CLASSES),
        Question.either_way(SCORES, [by_class for _, by_class in pairs], _SCORES_OF_A_CLASS),
    ]
