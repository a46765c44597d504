"""A quick slice of `make validate`: few trials, so only a gross fault shows."""

import pytest
from scipy.stats import binom

from samples import quiet
from validation.trials import PROMISES, share

pytestmark = quiet
QUICK = [own for own in PROMISES if "4,000" not in own.title and "3 classes, 400" not in own.title]


@pytest.mark.parametrize("promise", QUICK, ids=lambda promise: promise.title)
def test_the_promise_is_not_plainly_broken(promise):
    trials = 12 if "better" in promise.title else 40 if "guarantee" in promise.title else 100
    least, most = binom.ppf(0.002, trials, promise.low), binom.ppf(0.998, trials, promise.high)
    assert max(least, 0) <= round(share(promise, range(trials)) * trials) <= most
