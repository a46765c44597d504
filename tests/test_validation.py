"""A quick slice of `make validate`: few trials, so only a gross fault shows."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import binom

from samples import (
    ABANDONS,
    BELOW_GUESSING,
    BREAKS_HELD_OUT,
    GUARANTEED_POLICY_VARIES,
    LEAKAGE,
    allows,
)
from validation.promise import Measurement, Outcome, Promise, outcomes
from validation.sections import SECTIONS
from validation.tables import tables
from validation.worlds import HARD_WORLDS

# Promises that are crossed with worlds are tried in these.
QUICK_WORLDS = (
    None,
    "20 wide and 1,000, AUC 0.95",
    "3 groups and 100",
    "10 wide and 200, skewed",
    "100 and 400, skewed",
    "200 and 100, stratified",
    "3 sites of 4 to 24 groups",
    "300 images, clustered",
)
QUICK = [
    promise
    for promises in SECTIONS.values()
    for promise in promises
    if promise.world in QUICK_WORLDS
    and ",000" not in promise.title
    and "3 classes, 400" not in promise.title
]
# Fewer trials for the promises with these words in their titles.
SLOW = {
    "fused marks": 6,
    "FROC": 20,
    "recommend": 10,
    "better": 12,
    "drift": 12,
    "guarantee": 20,
    "held out,": 20,
    "bootstrap": 20,
    "best of 20": 40,
}


@pytest.mark.parametrize("promise", QUICK, ids=str)
@allows(LEAKAGE, ABANDONS, BELOW_GUESSING, BREAKS_HELD_OUT, GUARANTEED_POLICY_VARIES)
@allows("on held-out images it breaks")
def test_the_promise_is_not_plainly_broken(promise):
    count = next((count for words, count in SLOW.items() if words in promise.title), 100)
    found = Measurement.of(promise, outcomes(promise, range(count)))
    least = binom.ppf(0.002, found.judged, promise.low)
    most = binom.ppf(0.998, found.judged, promise.high)
    assert found.judged >= count / 2
    assert max(least, 0) <= round(found.share * found.judged) <= most


@pytest.mark.parametrize("world", HARD_WORLDS, ids=lambda world: world.name)
def test_a_worlds_samples_come_from_its_population(world):
    rng = np.random.default_rng(0)
    population = world.population(50_000, 50_000)
    is_rare = population.truth == 1
    weights = None if population.weights is None else population.weights[is_rare]
    mean = np.average(population.scores[is_rare], weights=weights)
    means = []
    for _ in range(400):
        sample = world.draw(rng)
        weights = None if sample.weights is None else sample.weights[sample.truth == 1]
        means.append(np.average(sample.scores[sample.truth == 1], weights=weights))
    assert np.mean(means) == pytest.approx(mean, abs=0.02 + 4 * np.std(means) / 20)


def test_a_miss_shows_and_so_does_giving_no_figure():
    promise = Promise("covers", partial(print), 0.93, 1, world="rare")
    kept = Measurement.of(promise, [Outcome(True, 0.2), Outcome(True, 0.4), Outcome(None)])
    broken = Measurement.of(promise, [Outcome(True), Outcome(False)])
    dodged = Measurement.of(promise, [Outcome(True), Outcome(None), Outcome(None)])
    assert "| rare | 100.0% (0.300) of 2 |" in tables([kept])
    assert "**50.0%, missed**" in tables([broken])
    assert dodged.is_missed and not kept.is_missed
