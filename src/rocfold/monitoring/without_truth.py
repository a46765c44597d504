"""The tests for drift among events whose truth is not known.

Only the shares of the decisions and of the scores can be seen. One question is whether they are
those of the expected class mix, and the other whether they are those of any mix at all.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints, divide
from rocfold.core.events import Events
from rocfold.monitoring.baseline import Baseline, Mix
from rocfold.monitoring.comparisons import beyond_all, compared, strongest
from rocfold.monitoring.drift import (
    CLASS_MIX,
    ERRORS,
    MOST_CHANGES_OF_A_PART,
    SCORES,
    Drift,
    Question,
    Topic,
    verdict,
)
from rocfold.monitoring.profiles import Profile
from rocfold.monitoring.tallies import CategoryTally, Shares
from rocfold.policies.base import Values

# The parts of the risk.
_EXPECTED_MIX = 0.6
_ANY_MIX = 0.4
_FITTING_ROUNDS = 3
# The weight of the equation that the shares add up to 1, beside the heaviest other one.
_WEIGHT_OF_THE_SUM = 100.0


@dataclass(frozen=True, eq=False)
class _Expectation:
    """Shares within each class, with the `independence` and the `luck` of a `Reference`."""

    shares: Shares
    independence: float
    luck: float

    def under(self, mix: Floats, most_events: float = np.inf) -> Shares:
        """Return the shares among all events, in one row, if the classes have this mix."""
        is_present = mix > 0
        mix = mix[is_present]
        values = self.shares.values[is_present]
        sizes = self.shares.sizes[is_present]
        if not sizes.all():
            return Shares(np.zeros((1, sizes.shape[1])), np.zeros((1, sizes.shape[1])))
        # Half an event each way, so that a share of 0 or 1 in a small class is not taken as exact.
        smoothed = (values * sizes + 0.5) / (sizes + 1)
        variance = mix**2 @ (smoothed * (1 - smoothed) / sizes)
        overall = mix @ smoothed
        worth = np.minimum(overall * (1 - overall) / variance, 1 / (mix**2 @ (1 / sizes)))
        worth = np.minimum(worth * self.independence, most_events)
        return Shares((mix @ values).clip(0, 1)[None], worth[None])


@dataclass(frozen=True, eq=False)
class _Observation:
    """One row of shares among the new events, and each estimate of them within the classes."""

    now: Shares
    expectations: Sequence[_Expectation]
    words: Callable[[int, int], str]
    one_to_a_row: bool

    def topic(self, mixes: Sequence[Floats], most_events: float = np.inf) -> Topic:
        """Return the comparison with what any of these mixes would give."""
        comparisons = [
            compared(expectation.under(mix, most_events), self.now, expectation.luck)
            for expectation in self.expectations
            for mix in mixes
        ]
        return Topic(beyond_all(comparisons), self.words, self.one_to_a_row)


def drift_without_truth(
    baseline: Baseline,
    events: Events,
    decided: Ints,
    values: Values,
    confidence: float,
    further: Sequence[Question],
) -> Drift:
    """Return the verdict on these decisions and outputs. The events' classes are ignored.

    Any `further` questions share its risk.
    """
    if not baseline.references:
        return verdict([], confidence)
    of_scores = [
        _of_scores(baseline, profile, events, values)
        for profile in baseline.profiles
        if not profile.needs_truth and profile.source.name in values
    ]
    observations = [_of_decisions(baseline, events, decided), *of_scores]
    part = SCORES if of_scores else ERRORS
    questions = [
        *_about_expected_mixes(baseline.mixes, observations),
        *_about_any_mix(baseline, observations, part),
        *further,
    ]
    drift = verdict(questions, confidence)
    if drift.moved in ((), (CLASS_MIX,)):
        return drift
    # Once the classes themselves have changed, the shares say nothing about their mix.
    changes = sorted((replace(each, part=part) for each in drift.changes), key=lambda each: each.p)
    return replace(drift, moved=(part,), changes=tuple(changes[:MOST_CHANGES_OF_A_PART]))


def _of_decisions(baseline: Baseline, events: Events, decided: Ints) -> _Observation:
    decisions = baseline.axes.decisions
    return _Observation(
        now=CategoryTally.ignoring_classes(events, decided, len(decisions)).shares(),
        expectations=[
            _Expectation(each.shares, each.independence, each.luck) for each in baseline.references
        ],
        words=lambda _, column: f"events decided as {decisions[column]}",
        one_to_a_row=len(decisions) == 2,
    )


def _of_scores(
    baseline: Baseline, profile: Profile, events: Events, values: Values
) -> _Observation:
    assert baseline.tuning is not None, "only a record with counts has profiles"
    expectation = _Expectation(
        profile.shares, baseline.tuning.independence, baseline.luck_in_scores
    )
    return _Observation(
        now=profile.shares_in(events, values[profile.source.name], by_class=False),
        expectations=[expectation],
        words=lambda _, edge: f"events with {profile.condition(edge)}",
        one_to_a_row=True,
    )


def _about_expected_mixes(
    mixes: Sequence[Mix], observations: Sequence[_Observation]
) -> list[Question]:
    """Return the test against the nearest of the mixes that may be expected."""
    if not mixes:
        return []

    def topics_under(mix: Mix) -> list[Topic]:
        # The mix has an error too, so no share is worth more events than it is.
        most_events = float(mix.shares.sizes.min())
        return [each.topic([mix.shares.values[0]], most_events) for each in observations]

    nearest = min(
        map(topics_under, mixes),
        key=lambda topics: strongest([topic.comparison for topic in topics]),
    )
    return [Question.either_way(CLASS_MIX, nearest, _EXPECTED_MIX)]


def _about_any_mix(
    baseline: Baseline, observations: Sequence[_Observation], part: str
) -> list[Question]:
    """Return the test against the mixes that fit best, one for each estimate of the rates."""
    fitted = [_best_fit(observations, index) for index in range(len(baseline.references))]
    mixes = [mix for mix in fitted if mix is not None]
    if len(mixes) < len(fitted):
        return []

    def topic_of(observation: _Observation) -> Topic:
        topic = observation.topic(mixes)
        return replace(topic, words=lambda *place: f"{observation.words(*place)}, at the best mix")

    return [Question.either_way(part, list(map(topic_of, observations)), _ANY_MIX)]


def _best_fit(observations: Sequence[_Observation], reference_index: int) -> Floats | None:
    """Return the mix that best explains the shares, by reweighted least squares.

    It is None if the shares within some class are unknown, since that class could explain anything.
    """
    from scipy.optimize import nnls

    # The scores have one expectation, which goes with every estimate of the rates.
    expectations = [
        each.expectations[min(reference_index, len(each.expectations) - 1)] for each in observations
    ]
    # A class that the tuning never saw is no part of any mix that the policy was made for.
    is_seen = ~np.all([each.shares.sizes[:, 0] == 0 for each in expectations], axis=0)
    within = np.hstack([each.shares.values for each in expectations])[is_seen]
    sizes = np.hstack([each.shares.sizes for each in expectations])[is_seen]
    if not is_seen.any() or not sizes.all():
        return None
    now = np.hstack([each.now.values[0] for each in observations])
    now_sizes = np.hstack([each.now.sizes[0] for each in observations])
    mix = divide(is_seen, is_seen.sum())
    for _ in range(_FITTING_ROUNDS):
        expected = [each.under(mix) for each in expectations]
        old = np.hstack([each.values[0] for each in expected])
        old_sizes = np.hstack([each.sizes[0] for each in expected])
        common = (old * old_sizes + now * now_sizes + 0.5) / (old_sizes + now_sizes + 1)
        weights = 1 / np.sqrt(common * (1 - common) * (1 / old_sizes + 1 / now_sizes))
        heaviest = _WEIGHT_OF_THE_SUM * weights.max()
        equations = np.vstack([(within * weights).T, np.full(len(within), heaviest)])
        solution, _ = nnls(equations, np.append(now * weights, heaviest), maxiter=50 * len(within))
        mix[is_seen] = divide(solution, solution.sum())
    return mix
