"""A quick slice of `make validate`: few trials, so only a gross fault shows."""

import pytest
from scipy.stats import binom

from samples import (
    ABANDONS,
    BELOW_GUESSING,
    allows,
)
from validation.trials import PROMISES, share

QUICK = [
    promise
    for promise in PROMISES
    if "4,000" not in promise.title and "3 classes, 400" not in promise.title
]
# Fewer trials for the promises with these words in their titles.
SLOW = {"better": 12, "guarantee": 40, "best of 20": 40}


@pytest.mark.parametrize("promise", QUICK, ids=lambda promise: promise.title)
@allows(ABANDONS, BELOW_GUESSING)
def test_the_promise_is_not_plainly_broken(promise):
    trials = next((count for words, count in SLOW.items() if words in promise.title), 100)
    least, most = binom.ppf(0.002, trials, promise.low), binom.ppf(0.998, trials, promise.high)
    assert max(least, 0) <= round(share(promise, range(trials)) * trials) <= most
