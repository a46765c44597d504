"""Simulated populations that are hard for statistics in the ways that real data is."""

import functools
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from scipy.stats import norm

# The share of the noise's variance that a group's events have in common; and likewise for the
# systems that see the same events.
WITHIN_GROUP = 0.6
BETWEEN_SYSTEMS = 0.5
# True values are taken from about so many fresh events in each class.
FRESH_EVENTS = 200_000
# In a stratified sample, the events that lie this far towards the other classes are sampled less.
HARD_BEYOND = 0.5
HARD_WEIGHT = 5


@dataclass(frozen=True)
class Sample:
    """Events, with each system's outputs for them."""

    truth: np.ndarray
    systems: dict
    weights: np.ndarray | None
    group: np.ndarray | None

    @property
    def scores(self):
        """The outputs of the first system."""
        return self.systems["s0"]

    @property
    def options(self):
        return {"weights": self.weights, "group": self.group}


@dataclass(frozen=True)
class World:
    """The last class has `rare` independent units, and each other class has `common`.

    A unit is an event, or a group of about `group_size` events. With normal noise, the last two
    classes have this `auc`. The last class's noise is `spread` times that of the others.
    """

    name: str
    rare: int
    common: int
    auc: float
    spread: float = 1.0
    is_skewed: bool = False
    is_tied: bool = False
    group_size: int = 1
    has_unequal_groups: bool = False
    # None, "uneven" for weights that say nothing of the scores, or "stratified".
    weighting: str | None = None
    classes: int = 2
    gives_probabilities: bool = False
    systems: int = 1

    def having(self, **changes):
        return replace(self, **changes)

    def draw(self, rng):
        units = [self.common] * (self.classes - 1) + [self.rare]
        unit_truth = np.repeat(np.arange(self.classes), units)
        group = np.repeat(np.arange(len(unit_truth)), self._group_sizes(len(unit_truth), rng))
        truth = unit_truth[group]
        shared, weights = self._shared_noise(truth, group, rng)
        systems = {}
        for index in range(self.systems):
            noise = shared
            if self.systems > 1:
                noise = mixed(shared, self._noise(group, rng), BETWEEN_SYSTEMS)
            systems[f"s{index}"] = self._outputs(truth, noise)
        return Sample(truth, systems, weights, group if self.group_size > 1 else None)

    @functools.lru_cache(maxsize=2)  # noqa: B019
    def population(self, rare=FRESH_EVENTS, common=FRESH_EVENTS):
        """Return so large a sample that its figures can be taken for the true ones."""
        # Neither groups nor uneven weights change the law of one event's scores.
        weighting = None if self.weighting == "uneven" else self.weighting
        large = self.having(
            rare=rare, common=common, group_size=1, has_unequal_groups=False, weighting=weighting
        )
        return large.draw(np.random.default_rng(1))

    def _group_sizes(self, count, rng):
        if not self.has_unequal_groups:
            return np.full(count, self.group_size)
        return np.ceil(self.group_size * rng.lognormal(-0.5, 1, count)).astype(int)

    def _noise(self, group, rng):
        width = self.classes if self.gives_probabilities else 1
        noise = rng.normal(size=(len(group), width))
        if self.group_size == 1:
            return noise
        return mixed(rng.normal(size=(group[-1] + 1, width))[group], noise, WITHIN_GROUP)

    def _shared_noise(self, truth, group, rng):
        """Return the noise that all the systems see, and the events' weights."""
        noise = self._noise(group, rng)
        if self.weighting is None:
            return noise, None
        if self.weighting == "uneven":
            return noise, rng.lognormal(size=len(truth))
        # Hard events are drawn less often than they occur, and weigh more to make up for it.
        hard_share = norm.sf(HARD_BEYOND)
        drawn_share = hard_share / (hard_share + HARD_WEIGHT * (1 - hard_share))
        is_hard = rng.random(len(truth)) < drawn_share
        place = rng.random(len(truth))
        ease = norm.ppf(np.where(is_hard, place * hard_share, 1 - place * (1 - hard_share)))
        if self.gives_probabilities:
            noise[np.arange(len(truth)), truth] = ease
        else:
            noise[:, 0] = np.where(truth == self.classes - 1, ease, -ease)
        return noise, np.where(is_hard, float(HARD_WEIGHT), 1.0)

    def _outputs(self, truth, noise):
        is_last = (truth == self.classes - 1)[:, None]
        if self.is_skewed:
            # Log-normal with the variance 1, and its long tail towards the other classes.
            noise = (np.exp(noise) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))
            noise = np.where(is_last, -noise, noise)
        noise = np.where(is_last, self.spread * noise, noise)
        gap = np.hypot(1, self.spread) * norm.ppf(self.auc)
        if self.gives_probabilities:
            logits = gap * np.eye(self.classes)[truth] + noise
            return softmax(np.round(logits) if self.is_tied else logits, axis=1)
        scores = gap * truth + noise[:, 0]
        return np.round(scores) if self.is_tied else scores


def mixed(shared, private, share):
    """Return noise of variance 1, of which this share comes from `shared`."""
    return share**0.5 * shared + (1 - share) ** 0.5 * private


HARD_WORLDS = [
    World("100 and 100, AUC 0.8", 100, 100, 0.8),
    World("10 and 1,000, AUC 0.65", 10, 1000, 0.65),
    World("10 and 1,000, AUC 0.95", 10, 1000, 0.95),
    World("20 wide and 1,000, AUC 0.95", 20, 1000, 0.95, spread=2),
    World("30 and 1,000, AUC 0.99", 30, 1000, 0.99),
    World("100 wide and 100, AUC 0.99", 100, 100, 0.99, spread=2),
    World("40 and 400, skewed", 40, 400, 0.9, is_skewed=True),
    World("20 and 200, tied", 20, 200, 0.9, is_tied=True),
    World("3 groups and 100", 3, 100, 0.85, group_size=10),
    World("5 groups and 5", 5, 5, 0.85, group_size=10),
    World("10 unequal groups and 50", 10, 50, 0.9, group_size=10, has_unequal_groups=True),
    World("40 and 400, uneven weights", 40, 400, 0.9, weighting="uneven"),
    World("200 and 200, stratified", 200, 200, 0.9, weighting="stratified"),
]

# A trial that is slow is run in these instead. Together they have each hardship of those above.
COMBINED_WORLDS = [
    World("10 wide and 200, skewed", 10, 200, 0.9, spread=2, is_skewed=True),
    World("30 and 200, AUC 0.99, tied", 30, 200, 0.99, is_tied=True),
    World("4 unequal groups and 20", 4, 20, 0.85, group_size=5, has_unequal_groups=True),
    World("40 and 200, uneven weights", 40, 200, 0.9, weighting="uneven"),
]
