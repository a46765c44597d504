"""Trials of `check`: how often it reports drift where there is none, and where there is some."""

import warnings
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

import rocfold as rf
from validation.promise import Promise
from validation.worlds import World

FIRST_RELEASE_FIELDS = ("held_out", "value", "rates")
# For a score per class of ten, the pairwise AUCs at which the largest is wrong 20% and 25% of the
# time.
AUC_FOR_20_PERCENT = 0.9591
AUC_FOR_25_PERCENT = 0.9453


@dataclass(frozen=True)
class Deployment:
    """A policy that is tuned in a `world`, and then checked on `batch` times as many events."""

    world: World
    tuner: object = rf.evaluate
    options: dict = field(default_factory=dict)
    batch: float = 1.0
    has_truth: bool = True
    has_test_events: bool = False
    # Whether the events to check are random rows of those that tuned the policy.
    reuses_rows: bool = False
    is_first_release: bool = False

    def tuned(self, sample, rng):
        options = {**sample.options, **self.options}
        if not self.world.gives_probabilities:
            options["order"] = range(self.world.classes)
        if self.has_test_events:
            test = drawn(self.world, rng)
            options["test"] = (test.truth, test.systems)
        policy = self.tuner(sample.truth, sample.systems, rng=rng, **options).best.policy
        return as_first_release(policy) if self.is_first_release else policy

    def checked(self, rng, later=None):
        """Return the check of a newly tuned policy, on events of the same world or a later one."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rf.RocfoldWarning)
            sample = drawn(self.world, rng)
            policy = self.tuned(sample, rng)
            if self.reuses_rows:
                new = rows_of(sample, rng.random(len(sample.truth)) < self.batch)
            else:
                new = drawn(later or self.world, rng, self.batch)
            truth = new.truth if self.has_truth else None
            return rf.check(policy, truth, new.systems, **new.options)


def drawn(world, rng, scale=1.0):
    """Return a sample whose class mix varies as that of a random one does, as far as it can."""
    if world.classes > 2:
        # A world's other classes are all of one size, so half of a double sample is taken.
        sample = scaled(world, 2 * scale).draw(rng)
        units = np.arange(len(sample.truth)) if sample.group is None else sample.group
        return rows_of(sample, (rng.random(units.max() + 1) < 0.5)[units])
    units = round(scale * (world.rare + world.common))
    rare = rng.binomial(units, world.rare / (world.rare + world.common))
    # The tuning needs a few of each class.
    rare = int(np.clip(rare, 3, units - 3)) if scale == 1 else rare
    return world.having(rare=rare, common=units - rare).draw(rng)


def scaled(world, scale):
    return world.having(rare=round(scale * world.rare), common=round(scale * world.common))


def rows_of(sample, rows):
    return replace(
        sample,
        truth=sample.truth[rows],
        systems={name: scores[rows] for name, scores in sample.systems.items()},
        weights=None if sample.weights is None else sample.weights[rows],
        group=None if sample.group is None else sample.group[rows],
    )


def as_first_release(policy):
    expected = {name: policy.tuned_for["expected"][name] for name in FIRST_RELEASE_FIELDS}
    return replace(policy, tuned_for=policy.tuned_for | {"expected": expected})


def drift_is_reported(deployment, later, rng):
    return deployment.checked(rng, later).drift.detected


def only_the_mix_is_named(deployment, later, rng):
    return deployment.checked(rng, later).drift.moved == ("class-mix",)


def mix_is_covered(deployment, later, rng):
    mix = deployment.checked(rng, later).class_mix
    # Giving no estimate is no false claim.
    low, high = (0, 1) if mix is None else mix[1].interval
    return low <= later.rare / (later.rare + later.common) <= high


def drift_in_labels_is_reported(later_error, rng):
    """A system that gives one of ten labels, and is wrong 20% of the time at first."""

    def events(error):
        truth = rng.integers(0, 10, 2000)
        is_wrong = rng.random(2000) < error
        return truth, (truth + is_wrong * rng.integers(1, 10, 2000)) % 10

    policy = rf.evaluate(*events(0.2), family="labels", rng=rng).best.policy
    return rf.check(policy, *events(later_error)).drift.detected


PLAIN = World("plain", 200, 200, 0.85)
TEN_CLASSES = World(
    "ten classes", 200, 200, AUC_FOR_20_PERCENT, classes=10, gives_probabilities=True
)
FOUR_CLASSES = World("four classes", 20, 100, 0.9, classes=4, gives_probabilities=True)
MORE_OF_ONE_CLASS = PLAIN.having(rare=320, common=80)
FPR_LIMIT = {"limits": {"fpr": 0.1}}
REJECTING = {"reject": True, "limits": {"declaration-rate": 0.8}, "folds": 2}
UNEQUAL_GROUPS = World("groups", 10, 30, 0.9, group_size=10, has_unequal_groups=True)

WITHOUT_DRIFT = {
    "10 wide events in a class, AUC 0.99": Deployment(World("rare", 10, 1000, 0.99, spread=2)),
    "skewed and tied scores, a limit, 40 new events": Deployment(
        World("tied", 40, 400, 0.9, is_skewed=True, is_tied=True), options=FPR_LIMIT, batch=0.09
    ),
    "rows of the tuning file, four classes": Deployment(FOUR_CLASSES, batch=0.5, reuses_rows=True),
    "3 groups in a class": Deployment(World("groups", 3, 30, 0.85, group_size=10)),
    "unequal groups and uneven weights": Deployment(UNEQUAL_GROUPS.having(weighting="uneven")),
    "heavy hard events, ten times as many new": Deployment(
        PLAIN.having(weighting="stratified"), batch=10
    ),
    "best of 10 systems, no folds": Deployment(
        PLAIN.having(systems=10), options={"folds": 0}, batch=10
    ),
    "a fusion of 3 with test events": Deployment(
        PLAIN.having(systems=3), rf.fuse, {"rules": "majority"}, has_test_events=True
    ),
    "recommend": Deployment(PLAIN, rf.recommend, {"folds": 3}, batch=5),
    "rejecting, without truth": Deployment(PLAIN, options=REJECTING, batch=5, has_truth=False),
    "four classes and stated priors, without truth": Deployment(
        FOUR_CLASSES, options={"priors": "equal", "folds": 2}, batch=5, has_truth=False
    ),
    "a policy of the first release": Deployment(PLAIN, batch=10, is_first_release=True),
}


def _promises():
    for title, deployment in WITHOUT_DRIFT.items():
        trial = partial(drift_is_reported, deployment, None)
        yield Promise(f"drift reported falsely, {title}", trial, 0, 0.05)
    yield Promise(
        "drift reported falsely, ten labels", partial(drift_in_labels_is_reported, 0.2), 0, 0.05
    )
    yield Promise(
        "drift found, error 20% to 25%, ten labels",
        partial(drift_in_labels_is_reported, 0.25),
        0.9,
        1,
    )
    worse = TEN_CLASSES.having(auc=AUC_FOR_25_PERCENT)
    yield Promise(
        "drift found, error 20% to 25%, ten probabilities",
        partial(drift_is_reported, Deployment(TEN_CLASSES, options={"folds": 2}), worse),
        0.9,
        1,
    )
    without_truth = Deployment(PLAIN, batch=5, has_truth=False)
    yield Promise(
        "drift of the class mix alone is named so",
        partial(only_the_mix_is_named, Deployment(PLAIN), MORE_OF_ONE_CLASS),
        0.95,
        1,
    )
    yield Promise(
        "drift of the class mix alone is named so, without truth",
        partial(only_the_mix_is_named, without_truth, MORE_OF_ONE_CLASS),
        0.8,
        1,
    )
    yield Promise(
        "drifted class mix is covered, without truth",
        partial(mix_is_covered, without_truth, MORE_OF_ONE_CLASS),
        0.93,
        1,
    )


PROMISES = list(_promises())
