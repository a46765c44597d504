import numpy as np
import pytest
from pytest import approx
from scipy.optimize import approx_fprime

import rocfold as rf
from rocfold import kernels
from samples import ABANDONS, EXAMPLES, allows, frame, tenths, uneven_costs


def distorted(rng, size):
    """Truth, its true posteriors, and an overconfident, biased system's probabilities."""
    true = rng.dirichlet(np.ones(3) / 2, size)
    said = true**2.5 * [4, 1, 0.5]
    truth = (rng.random((size, 1)) > true.cumsum(axis=1)).sum(axis=1)
    return truth, true, said / said.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("form", [lambda scores: scores, np.log])
def test_it_recovers_the_true_least_cost_rule(form):
    rng, costs = np.random.default_rng(0), np.array([[0, 1, 20], [5, 0, 1], [1, 20, 0.0]])
    truth, _, said = distorted(rng, 3000)
    point = rf.family(truth, form(said), kind="bayes").best(rf.BayesCost(costs))
    assert point.policy.power == approx(0.4, abs=0.04) and not point.optimal
    _, true, said = distorted(rng, 50_000)
    expected, rows = true @ costs, np.arange(len(true))
    ours = expected[rows, point.policy.predict(form(said))].mean()
    untuned = expected[rows, (said @ costs).argmin(axis=1)].mean()
    assert ours < 1.01 * expected.min(axis=1).mean() and untuned > 1.1 * ours


def test_the_gradients_are_those_of_the_losses():
    rng = np.random.default_rng(1)
    truth, chances, _ = distorted(rng, 30)
    weights, table = rng.uniform(0.5, 2, 30), uneven_costs(rng, 3, 4)

    def log_loss(values, gradient):
        return kernels.smooth.log_loss(
            np.log(chances), truth, weights, values[0], values[1:], gradient
        )

    def soft_loss(values, gradient):
        matrix, slopes = values.reshape(3, 4), gradient.reshape(3, 4)
        return kernels.smooth.soft_loss(chances, matrix, truth, table, weights, 6.0, slopes)

    for loss, size in ((log_loss, 4), (soft_loss, 12)):
        at, gradient = rng.uniform(0.5, 2, size), np.zeros(size)
        loss(at, gradient)
        assert gradient == approx(approx_fprime(at, loss, 1e-7, np.zeros(size)), rel=1e-3, abs=1e-4)


@allows(ABANDONS)
def test_ties_zeros_and_transposed_costs():
    truth = np.arange(200) % 4
    scores = tenths(np.random.default_rng(2), 200, 4)
    scores[0] = 0
    result = rf.evaluate(truth, scores, costs=1 - np.eye(4), family="bayes", folds=0).best
    assert result.least_cost.confusion == result.untuned.confusion
    result = rf.evaluate([0, 1], [(0.7, 0.3)] * 2, costs=[[0, 1], [4, 0]], folds=0).best
    assert result.least_cost.confusion.counts.tolist() == [[0, 1], [0, 1]]


@allows(ABANDONS)
def test_auto_takes_it_for_uneven_costs_only(run):
    table, costs = frame("vehicle.csv"), uneven_costs(np.random.default_rng(3), 4)
    options = {"system": "shape", "folds": 0}
    assert rf.evaluate("truth", table, **options).best.family == "multipliers"
    assert rf.evaluate("truth", table, costs=costs, **options).best.family == "bayes"
    assert rf.evaluate("truth", table, costs=costs, effort=1e8, **options).best.optimal
    assert rf.family(table.truth, table.filter(like="shape")).kind == "multipliers"
    assert "least-cost" in run("evaluate", EXAMPLES / "vehicle.csv", "--priors", "equal").out
    with pytest.raises(rf.InputError, match="add up to 1"):
        rf.family(table.truth, 3 * table.filter(like="shape"), kind="bayes")


@allows(ABANDONS)
@pytest.mark.parametrize(
    ("name", "published"),
    [("agnews_gpt2.csv", (0.585, 0.762)), ("iemocap_w2v2.csv", (0.349, 0.674))],
)
def test_the_untuned_rule_has_its_published_cost(name, published):
    even = 1 - np.eye(4)
    for costs, expected in zip((even, even * [[1], [1], [1], [100]]), published):
        best = rf.evaluate("truth", frame(name), costs=costs, folds=0).best
        assert best.least_cost.value == approx(expected, abs=5e-4)
