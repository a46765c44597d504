"""The quick line steps of offsets, against trying every stretch of the line."""

import numpy as np
import pytest
from pytest import approx

import rocfold as rf
from rocfold.families.argmax import climbing, descending, running_sums, shortlists, space
from rocfold.families.argmax.space import OffsetSpace
from rocfold.families.argmax.walk import Walk
from rocfold.families.public import bare_family
from rocfold.functionals.public import bare_functional
from rocfold.goals.goal import Goal
from rocfold.goals.limits import read_limits
from rocfold.goals.losses import Losses
from rocfold.goals.objective import Objective
from samples import uneven_costs


def along(scores, offsets, members):
    """The decisions on every stretch of the line on which these offsets move together."""
    shifted = scores + offsets
    outside = np.delete(shifted, members, axis=1).max(axis=1)
    crossings = np.unique(outside - shifted[:, members].max(axis=1))
    crossings = np.r_[crossings[0] - 1, crossings, crossings[-1] + 1]
    direction = np.isin(np.arange(len(offsets)), members)
    for step in (crossings[1:] + crossings[:-1])[np.diff(crossings) > 1e-9] / 2:
        yield (shifted + step * direction).argmax(axis=1)


def sample(rng, classes, size, *, tied):
    truth = rng.permutation(size) % classes
    scores = rng.normal(size=(size, classes)) + 2 * np.eye(classes)[truth]
    return truth, scores.round() if tied else scores


@pytest.fixture(params=["all scores", "a shortlist"])
def either_layout(request, monkeypatch):
    if request.param == "a shortlist":
        # These samples are so small that every pair is within reach.
        monkeypatch.setattr(space, "_MANY_DECISIONS", 2)


GOALS = {
    "a limit on one error": ("risk", {"0:1": 0.05}),
    "a limit of zero": ("risk", {"0:1": 0}),
    "a floor and a ceiling": ("balanced-accuracy", {"2:2": 0.8, "0+1:2": 0.3}),
    "no denominator": ("rate-sum", {"risk": 0.45}),
    "macro-f1": ("macro-f1", None),
    "mcc within a limit": ("mcc", {"1:0": 0.1}),
    "the worst class": ("worst-class-error", None),
    "recalls within a limit": ("geometric-mean-recall", {"3:3": 0.7}),
}


@pytest.mark.parametrize(("name", "limits"), GOALS.values(), ids=GOALS)
def test_a_step_on_running_sums_is_exact(name, limits, either_layout):
    rng = np.random.default_rng(0)
    for trial in range(12):
        truth, scores = sample(rng, 5, int(rng.integers(30, 150)), tied=trial % 2)
        weights = rng.uniform(0.1, 3, len(truth)) if trial % 3 else None
        family = bare_family(rf.family(truth, scores, weights=weights))
        events = family.events
        goal = Goal(bare_functional(name), limits=read_limits(limits, events.axes))
        objective = Objective(goal, events)
        assert running_sums.RunningSums.of(objective, family.outcomes) is not None
        walk = Walk(family.space, rng.normal(size=5) / 2, stakes=np.ones(5))
        climber = climbing._Climber(family.space, walk, family.outcomes, objective)
        next(walk.stages())
        for members in ([1], [0, 3], [2]):
            stretches = along(scores, walk.offsets, members)
            least = min(objective.merit(events.count(decided)) for decided in stretches)
            climber.recount()
            climber.sweep([np.array(members)])
            assert np.array_equal(walk.leaders, (scores + walk.offsets).argmax(axis=1))
            assert objective.merit(events.count(walk.leaders)) == approx(least, rel=1e-9)


def test_a_step_on_a_sum_of_losses_is_exact(either_layout):
    rng = np.random.default_rng(1)
    for trial in range(40):
        truth, scores = sample(rng, 6, int(rng.integers(10, 200)), tied=trial % 2)
        losses = Losses(truth, uneven_costs(rng, 6), rng.uniform(0.1, 2, len(truth)))
        walk = Walk(OffsetSpace(scores, 0.0), rng.normal(size=6), stakes=np.ones(6))
        next(walk.stages())
        for members in ([4], [1, 2, 5], [0]):
            least = min(map(losses.total, along(scores, walk.offsets, members)))
            descending.sweep(walk, losses, [np.array(members)], 0.0)
            assert losses.total((scores + walk.offsets).argmax(axis=1)) == approx(least)


def test_a_shortlist_holds_every_decision_that_could_lead_from_under_its_ceiling():
    rng = np.random.default_rng(2)
    _, scores = sample(rng, 40, 3000, tied=False)
    scores[rng.random(scores.shape) < 0.2] = -np.inf
    offsets = rng.normal(size=40)
    shortlist, leaders = shortlists.shortlist_around(scores, offsets, reach=np.full(40, 100.0))
    assert np.array_equal(leaders, (scores + offsets).argmax(axis=1))
    is_listed = np.zeros(scores.shape, dtype=bool)
    is_listed[shortlist.events, np.repeat(range(40), np.diff(shortlist.decision_edges))] = True
    could_lead = scores + shortlist.ceilings > (scores + offsets).max(axis=1, keepdims=True)
    assert is_listed[could_lead].all()
    assert is_listed.mean() < 0.2


def hard_cases():
    """Many classes, where some offset must move far beyond its nearest events."""
    rng = np.random.default_rng(3)
    truth, scores = sample(rng, 40, 6000, tied=False)
    yield "biases", truth, scores + 3 * rng.normal(size=40), {}
    yield "a dear class", truth, scores, {"weights": np.where(truth, 1, 60)}
    common = np.where(np.arange(6000) % 4, 0, truth)
    hidden = rng.normal(size=scores.shape) + 2 * np.eye(40)[common] - 6 * np.eye(40)[0]
    yield "a common class that is never decided", common, hidden, {}
    yield "flat tails", truth, np.where(scores > 2.2, scores, 0.0) + rng.normal(size=40), {}


@pytest.mark.parametrize("case", list(hard_cases()), ids=lambda case: case[0])
@pytest.mark.parametrize("name", ["risk", "macro-f1"])
def test_a_shortlist_finds_as_good_an_answer_as_all_the_scores(case, name, monkeypatch):
    _, truth, scores, options = case
    listed = rf.family(truth, scores, **options).best(name)
    monkeypatch.setattr(space, "_MANY_DECISIONS", 100)
    whole = rf.family(truth, scores, **options).best(name)
    assert listed.value == approx(whole.value, abs=0.004)
