"""A quick slice of `make validate`: few trials, so only a gross fault shows."""

import pytest
from scipy.stats import binom

from samples import (
    ABANDONS,
    BELOW_GUESSING,
    GUARANTEED_POLICY_VARIES,
    allows,
)
from validation import recommending, trials
from validation.promise import share

QUICK = [
    promise
    for promise in trials.PROMISES + recommending.PROMISES
    if ",000" not in promise.title and "3 classes, 400" not in promise.title
]
# Fewer trials for the promises with these words in their titles.
SLOW = {"recommend": 10, "better": 12, "guarantee": 40, "best of 20": 40}


@pytest.mark.parametrize("promise", QUICK, ids=lambda promise: promise.title)
@allows(ABANDONS, BELOW_GUESSING, GUARANTEED_POLICY_VARIES)
def test_the_promise_is_not_plainly_broken(promise):
    count = next((count for words, count in SLOW.items() if words in promise.title), 100)
    least, most = binom.ppf(0.002, count, promise.low), binom.ppf(0.998, count, promise.high)
    assert max(least, 0) <= round(share(promise, range(count)) * count) <= most
