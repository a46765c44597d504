"""A second system gets no credit for what a smooth fit gains by itself."""

import numpy as np
import pytest

import rocfold as rf
from rocfold.results.deployment import advice_for

TRIPLE = rf.GaussianModel([0, 1, 2])
ORDER = [0, 1, 2]


def copies(size, rng):
    truth, scores = TRIPLE.draw(size, rng=rng)
    return truth, {"a": scores, "b": scores}


def independent(size, rng):
    truth, first = TRIPLE.draw(size, rng=rng)
    return truth, {"a": first, "b": TRIPLE.draw(size, rng=rng)[1]}


def first_that_gains(is_tested):
    for seed in range(80):
        rng = np.random.default_rng(seed)
        truth, systems = copies(130, rng)
        options = {"test": copies(10_000, rng), "folds": 0} if is_tested else {}
        fusion = rf.fuse(truth, systems, order=ORDER, rng=rng, **options)
        if fusion.gain.interval[0] > 0:
            return fusion
    pytest.fail("no fusion of copies gained on its rival")


@pytest.mark.parametrize("is_tested", [False, True])
def test_a_copy_is_not_better_although_the_smooth_fit_gains(is_tested):
    fusion = first_that_gains(is_tested)
    assert fusion.verdict == "not-shown"
    assert "fitted as smoothly" in " ".join(str(fusion).split())
    assert advice_for(fusion).is_fusion


@pytest.mark.parametrize("is_tested", [False, True])
def test_an_independent_system_is_still_better(is_tested):
    rng = np.random.default_rng(0)
    truth, systems = independent(1000, rng)
    options = {"test": independent(5000, rng)} if is_tested else {}
    assert rf.fuse(truth, systems, order=ORDER, **options).verdict == "better"
