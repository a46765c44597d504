"""What new events are compared with, as it is read from a policy's record."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.monitoring.first_release import fewest_events
from rocfold.monitoring.profiles import Profile, has_scores
from rocfold.monitoring.samples import LARGEST_SIZE, Sample, are_shares
from rocfold.monitoring.tallies import Shares
from rocfold.policies.base import BarePolicy
from rocfold.storage.json_fields import Fields

# Fitting one number to chance moves a rate by about the mean size of its error, √(2/π).
_LUCK_PER_NUMBER = 0.8
# The share of a system's luck in being chosen that shows in any one share of its scores.
_LUCK_IN_SCORES = 0.5
# A tuned cut wanders as n^(−1/3), so the folds' rates are as far from those of the deployed policy
# as if they rested on n^(2/3) events.
_WORTH_OF_OTHER_CUTS = 2 / 3


@dataclass(frozen=True, eq=False)
class Reference:
    """One estimate of the policy's rates, by class and decision."""

    rates: Floats
    sizes: Floats
    independence: float = 1.0
    # By how many of its own standard errors the tuning may have flattered it.
    luck: float = 0.0
    # A column with the `inflation` of each class's errors, for which the sizes do not yet allow.
    inflation: Floats | float = 1.0

    @property
    def shares(self) -> Shares:
        """The rates with their sizes."""
        return Shares.by_class(self.rates, self.sizes, self.inflation)


@dataclass(frozen=True, eq=False)
class Mix:
    """A class mix that new events may be expected to have, and its name in words."""

    name: str
    # One row.
    shares: Shares


@dataclass(frozen=True, eq=False)
class Baseline:
    """Everything that new events may agree with. They have drifted only if they agree with none.

    The first of the `references` has the expected rates, and the first of the `mixes` is the one
    that the policy was tuned for.
    """

    axes: Axes
    references: tuple[Reference, ...] = ()
    mixes: tuple[Mix, ...] = ()
    profiles: tuple[Profile, ...] = ()
    # Whether the policy reads scores that were not at hand to be recorded.
    lacks_profiles: bool = False
    # By how many of their standard errors the choice of a system may have flattered the profiles.
    luck_in_scores: float = 0.0
    # None if the record has no counts.
    tuning: Sample | None = None
    is_held_out: bool = False
    # Whether events that lack a score may have been left out of the tuning, and so of the test.
    is_of_complete_rows: bool = False
    # The share that was left out, in one row and column, if the record has it.
    dropped: Shares | None = None
    # The recorded priors, for a record that has no `mixes` to test against.
    priors: Floats | None = None


def read_baseline(
    record: Fields,
    policy: BarePolicy,
    axes: Axes,
    rates: Floats,
    *,
    fold_widening: float,
    may_recover_counts: bool,
) -> Baseline:
    """Return the baseline in a policy's `tuned_for`, whose expected `rates` are read already.

    The error of rates from folds is `fold_widening` times that of independent events. Counts that
    the record lacks are recovered only if the events may be taken for independent.
    """
    expected = record.part("expected")
    if not are_shares(np.nan_to_num(rates)):
        raise expected.wrong("rates", "shares from 0 to 1")
    is_held_out = bool(expected.optional("held_out", bool))
    if "sample" not in expected.document:
        return _without_counts(record, policy, axes, rates, is_held_out, may_recover_counts)
    tuning = Sample.load(expected.part("sample"), axes.labels)
    mixes = [*_stated_mix(record, axes), Mix("the tuning events", tuning.class_mix())]
    dropped_rows = "before_dropping" in expected.document
    dropped = None
    if dropped_rows:
        offered = Sample.load(expected.part("before_dropping"), axes.labels)
        mixes.append(Mix("the tuning file", offered.class_mix()))
        dropped = _dropped(expected, offered)
    systems = expected.get("systems", int)
    if systems < 1:
        raise expected.wrong("systems", "at least 1")
    # The best of m equal systems is ahead by about √(2 ln m) standard errors.
    choice = 2 * math.log(max(1, systems - len(policy.inputs) + 1))
    numbers = _tuned_numbers(policy)
    inflation = _inflation(expected, axes)
    if is_held_out:
        unseen = tuning
        # If nothing is chosen, the folds share nothing.
        widening = fold_widening if numbers or choice else 1.0
        if "test_sample" in expected.document:
            unseen = Sample.load(expected.part("test_sample"), axes.labels)
            widening = 1.0
            mixes.append(Mix("the test events", unseen.class_mix()))
        references = [
            Reference(rates, unseen.sizes / widening**2, unseen.independence, inflation=inflation),
            Reference(
                _tuned_rates(expected, axes), tuning.sizes, tuning.independence, inflation=inflation
            ),
        ]
    else:
        luck = _LUCK_PER_NUMBER * math.sqrt(numbers + choice)
        references = [Reference(rates, tuning.sizes, tuning.independence, luck, inflation)]
    return Baseline(
        axes=axes,
        references=tuple(references),
        mixes=tuple(mixes),
        profiles=tuple(_profiles(expected, policy, axes)),
        lacks_profiles=expected.optional("scores", list) is None and has_scores(policy.inputs),
        luck_in_scores=_LUCK_IN_SCORES * math.sqrt(choice),
        tuning=tuning,
        is_held_out=is_held_out,
        is_of_complete_rows=dropped_rows,
        dropped=dropped,
    )


def _without_counts(
    record: Fields,
    policy: BarePolicy,
    axes: Axes,
    rates: Floats,
    is_held_out: bool,
    may_recover_counts: bool,
) -> Baseline:
    """Return the baseline of a record that has only rates and priors."""
    sizes = np.zeros(len(rates))
    priors = _priors(record, axes)
    mixes = []
    if may_recover_counts:
        sizes = np.array([fewest_events(row) for row in rates], dtype=np.float64)
        size = fewest_events(priors)
        # Stated priors hide the mix of the tuning events, whose like must not count as drift.
        if size and not record.get("priors_stated", bool):
            mixes.append(Mix("the tuning events", Sample.of_counts(priors * size).class_mix()))
    numbers = _tuned_numbers(policy)
    if is_held_out and numbers:
        sizes **= _WORTH_OF_OTHER_CUTS
    # Even held-out rates need this allowance here: rows of the tuning file follow the tuned rates.
    reference = Reference(rates, sizes, luck=_LUCK_PER_NUMBER * math.sqrt(numbers))
    return Baseline(
        axes,
        (reference,),
        tuple(mixes),
        is_held_out=is_held_out,
        is_of_complete_rows=True,
        priors=priors,
    )


def _dropped(expected: Fields, offered: Sample) -> Shares:
    share = np.array([[expected.number("dropped_share")]])
    if not are_shares(share):
        raise expected.wrong("dropped_share", "a share from 0 to 1")
    return Shares(share, np.full((1, 1), offered.size))


def _stated_mix(record: Fields, axes: Axes) -> list[Mix]:
    if not record.get("priors_stated", bool):
        return []
    shares = _priors(record, axes)[None]
    return [Mix("the stated priors", Shares(shares, np.full(shares.shape, LARGEST_SIZE)))]


def _priors(record: Fields, axes: Axes) -> Floats:
    shares = record.by_label("priors", axes.labels)
    if not are_shares(shares) or abs(shares.sum() - 1) > 1e-4:
        raise record.wrong("priors", "shares that add up to 1")
    return shares


def _tuned_rates(expected: Fields, axes: Axes) -> Floats:
    column_of = {str(decision): column for column, decision in enumerate(axes.decisions)}
    rates = np.zeros(axes.shape)
    for row, label in zip(rates, axes.labels):
        saved = expected.part("tuned_rates").part(str(label))
        if not saved.document.keys() <= column_of.keys():
            raise expected.wrong("tuned_rates", "rates of the policy's decisions")
        for name in saved.document:
            row[column_of[name]] = saved.number(name)
        if not are_shares(row) or (saved.document and abs(row.sum() - 1) > 1e-4):
            raise expected.wrong("tuned_rates", "shares that add up to 1 for each class")
    # A class without events has no rates.
    rates[rates.sum(axis=1) == 0] = np.nan
    return rates


def _inflation(expected: Fields, axes: Axes) -> Floats | float:
    if "inflation" not in expected.document:
        return 1.0
    inflation = expected.by_label("inflation", axes.labels)
    if not ((inflation >= 1) & (inflation <= LARGEST_SIZE)).all():
        raise expected.wrong("inflation", "factors of at least 1")
    return inflation[:, None]


def _profiles(expected: Fields, policy: BarePolicy, axes: Axes) -> Iterator[Profile]:
    sources = {source.name: source for source in policy.inputs}
    for entry in map(Fields, expected.optional("scores", list) or []):
        source = sources.get(entry.get("system", str))
        # A policy that was built around another may keep its record, but read other systems.
        if source is not None:
            yield Profile.load(entry, source, axes.labels)


def _tuned_numbers(policy: BarePolicy) -> int:
    """Return at most about how many things the tuning chose, going by the policy's saved form.

    They are its distinct numbers, and the entries of any list of objects, such as a table's cells.
    """
    parameters = policy.parameters()
    numbers: set[float] = set()
    entries = 0
    waiting: list[object] = [parameters]
    while waiting:
        item = waiting.pop()
        if isinstance(item, float):
            numbers.add(item)
        elif isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list):
            entries += sum(isinstance(entry, dict) for entry in item)
            waiting += item
    return max(len(numbers) + entries, bool(parameters))
