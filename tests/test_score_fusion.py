"""The transform from any systems' outputs to probabilities: its fit, its file and its export."""

import runpy
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

import rocfold as rf
from rocfold.transforms import fitting, logistic
from samples import ABANDONS, BELOW_GUESSING, LEAKAGE, allows, noisy_probabilities

MISSING = "scores are missing"
FORMS = {
    "probabilities": lambda p: p,
    "logs": np.log,
    "logits": lambda p: 40 * np.log(p) + 300,
    "votes": lambda p: (9 * p).round() + 1,
    "score": lambda p: np.exp(4 * p @ np.arange(p.shape[1])),
    "first-digit": lambda p: p[:, -1].round(1) if p.shape[1] == 2 else p.round(2),
    "labels": lambda p: p.argmax(axis=1),
}


def fusion_of(truth, systems, **options):
    """The policy that fuses or recalibrates the scores, whether or not it is recommended."""
    result = rf.recommend(truth, systems, folds=0, **options)
    name = "score fusion" if len(systems) > 1 else f"{next(iter(systems))} recalibrated"
    return result.candidates[name].policy


def gaussian(rng, truth, shifts):
    """Independent unit normal scores, and the true log odds of class 1 at even priors."""
    scores = {
        f"s{k}": rng.normal(size=len(truth)) + shift * truth for k, shift in enumerate(shifts)
    }
    log_odds = sum(shift * (score - shift / 2) for shift, score in zip(shifts, scores.values()))
    return scores, log_odds


def distance(policy, systems, log_odds):
    """The mean absolute error of the policy's probability of class 1."""
    return np.abs(policy.probabilities(systems)[:, 1] - 1 / (1 + np.exp(-log_odds))).mean()


@pytest.mark.parametrize("seed", range(4))
def test_models_fitted_side_by_side_equal_plain_fits(seed, monkeypatch):
    monkeypatch.setattr(logistic, "_TOLERANCE", 1e-12)
    rng = np.random.default_rng(seed)
    classes, size = 2 + seed, 80
    truth = rng.integers(classes, size=size)
    pooled = rng.normal(size=(2, classes, size)) + np.eye(classes)[truth].T
    columns = rng.normal(size=(3, size)) + truth
    weights = rng.uniform(0, 2, (2, size)) * (rng.random((2, size)) < 0.8)
    penalty = logistic.Penalty(np.array([0.5, 0.0]), np.array([0.1, 1.0, 10.0]))
    start = np.zeros((2, 2 + 3 * classes))
    fitted = logistic.LogisticModels(pooled, columns, truth, weights).fit(penalty, start)

    def loss(parameters, weights):
        pool, matrix = parameters[:2], parameters[2:].reshape(classes, 3)
        total = ((pool - penalty.usual_pool) ** 2).sum() / 2
        total += (penalty.column_strengths * matrix**2).sum() / 2
        for event in range(size):
            logits = pool @ pooled[:, :, event] + matrix @ columns[:, event]
            total += weights[event] * (np.logaddexp.reduce(logits) - logits[truth[event]])
        return total

    for parameters, of_model in zip(fitted, weights):
        assert parameters == pytest.approx(minimize(loss, start[0], (of_model,)).x, abs=2e-3)


@pytest.mark.parametrize("scale", [np.asarray, np.exp, np.cbrt, lambda s: 1e-200 * s])
def test_single_scores_on_any_scale_get_their_true_probabilities(scale):
    rng = np.random.default_rng(0)
    truth = np.arange(8000) % 2
    scores, log_odds = gaussian(rng, truth, [2.0, 1.0])
    scores = {name: scale(values) for name, values in scores.items()}
    policy = fusion_of(truth[:2000], {name: values[:2000] for name, values in scores.items()})
    assert distance(policy, scores, log_odds) < 0.02


def test_a_score_keeps_its_order_far_into_both_tails():
    rng = np.random.default_rng(0)
    truth = (np.arange(5000) < 50).astype(int)
    scores, _ = gaussian(rng, truth, [5.0])
    probabilities = fusion_of(truth, scores).probabilities({"s0": np.linspace(-8, 14, 200)})
    assert (np.diff(np.log(probabilities[:, 1] / probabilities[:, 0])) > 0).all()


@pytest.mark.parametrize("form", [np.asarray, np.log, lambda p: 30 * np.log(p) + 7])
def test_overconfident_probabilities_of_another_class_mix_are_corrected(form):
    rng = np.random.default_rng(1)
    shares = np.array([0.8, 0.15, 0.05])
    truth = rng.choice(3, 6000, p=shares)
    scores = rng.normal(size=(6000, 3)) + 1.5 * np.eye(3)[truth]
    right = softmax(1.5 * scores + np.log(shares), axis=1)
    given = form(np.exp(4 * scores - logsumexp(4 * scores, axis=1, keepdims=True)))
    policy = fusion_of(truth[:1500], {"a": given[:1500]})
    assert np.abs(policy.probabilities(given) - right).mean() < 0.02


def test_the_matrix_learns_that_a_system_confuses_two_classes():
    rng = np.random.default_rng(2)
    truth = np.arange(3000) % 4
    # It calls class 2 by the name of class 3 and the reverse, which no shared weight can mend.
    scores = noisy_probabilities(rng, np.array([0, 1, 3, 2])[truth], 4, signal=4)
    with pytest.warns(rf.RocfoldWarning, match="Check their order"):
        policy = fusion_of(truth[:400], {"a": scores[:400]})
    assert (policy.predict(scores) != truth).mean() < 0.03


@allows(ABANDONS)
@pytest.mark.parametrize("way", ["priors", "weights"])
def test_probabilities_hold_at_stated_priors_and_under_weights(way):
    rng = np.random.default_rng(3)
    truth = np.arange(3000) % 2
    scores, log_odds = gaussian(rng, truth, [1.5, 1.5])
    options = {"priors": [0.95, 0.05]} if way == "priors" else {"weights": 19.0 - 18 * truth}
    assert distance(fusion_of(truth, scores, **options), scores, log_odds - np.log(19)) < 0.012


def test_weights_within_a_class_count():
    rng = np.random.default_rng(4)
    truth = np.arange(4000) % 2
    scores, log_odds = gaussian(rng, truth, [2.0])
    is_wrong = np.arange(4000) >= 2000
    policy = fusion_of(truth ^ is_wrong, scores, weights=np.where(is_wrong, 1e-4, 1))
    assert distance(policy, scores, log_odds) < 0.02


def test_a_thinned_fit_keeps_the_rare_class_and_the_true_priors(monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_EVENTS", 1000)
    rng = np.random.default_rng(5)
    truth = (np.arange(20_000) < 400).astype(int)
    scores, log_odds = gaussian(rng, truth, [2.0, 2.0])
    policy = fusion_of(truth, scores)
    assert distance(policy, scores, log_odds - np.log(49)) < 0.004


@allows(MISSING)
@pytest.mark.parametrize("share_missing", [0, 0.004, 0.3])
def test_a_lone_system_counts_in_full_when_its_twin_is_missing(share_missing):
    rng = np.random.default_rng(6)
    truth = np.arange(3000) % 2
    scores, log_odds = gaussian(rng, truth, [2.0])
    twin = scores["s0"] + 0.1 * rng.normal(size=3000)
    twin[rng.random(3000) < share_missing] = np.nan
    policy = fusion_of(truth, scores | {"twin": twin})
    assert distance(policy, scores | {"twin": None}, log_odds) < 0.025
    assert policy.probabilities({"s0": None, "twin": None}) == pytest.approx([0.5, 0.5], abs=0.1)


@allows(MISSING)
def test_a_gap_that_goes_with_a_class_is_evidence():
    rng = np.random.default_rng(7)
    truth = np.arange(2000) % 2
    scores, _ = gaussian(rng, truth, [0.5, 1.0])
    scores["s1"][rng.random(2000) < 0.6 - 0.55 * truth] = np.nan
    probabilities = fusion_of(truth, scores).probabilities({"s0": 0.25, "s1": None})
    assert probabilities[1] == pytest.approx(0.05 / 0.65, abs=0.03)


@allows(MISSING, ABANDONS, BELOW_GUESSING, "not renormalised")
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("variant", ["plain", "gaps", "confuser", "own labels"])
def test_every_form_is_saved_and_exported_exactly(classes, variant, tmp_path):
    rng = np.random.default_rng(classes)
    truth = np.arange(240) % classes
    systems = {name: form(noisy_probabilities(rng, truth, classes)) for name, form in FORMS.items()}
    options = {"order": list(range(classes))}
    if variant == "gaps":
        systems["logits"][:70] = np.nan
    elif variant == "confuser":
        truth = np.where(np.arange(240) < 30, 9, truth)
        options["confusers"] = [9]
    elif variant == "own labels":
        systems["labels"] = np.array(["dim", "lit", "hot"])[systems["labels"]]
        options["system_labels"] = {"labels": ["dim", "lit", "hot"], "votes": list("xyz")[:classes]}
    policy = fusion_of(truth, systems, **options)
    policy.save(tmp_path / "policy.json")
    loaded = rf.load_policy(tmp_path / "policy.json")
    assert np.array_equal(loaded.probabilities(systems), policy.probabilities(systems))
    loaded.export(tmp_path / "predict.py")
    export = runpy.run_path(tmp_path / "predict.py")
    events = [{name: values[row] for name, values in systems.items()} for row in range(0, 240, 4)]
    events += [event | {rng.choice(list(FORMS)): None} for event in events]
    events += [dict.fromkeys(FORMS), events[-1] | {"score": np.inf, "logs": [-np.inf] * classes}]
    for event in events:
        assert export["predict"](event) == policy.predict(event)
        expected = dict(zip(policy.labels, policy.probabilities(event)))
        assert export["probabilities"](event) == pytest.approx(expected, rel=1e-7)


def test_other_scores_in_place_of_probabilities_are_refused(tmp_path):
    truth = np.arange(90) % 3
    scores = noisy_probabilities(np.random.default_rng(0), truth, 3)
    policy = fusion_of(truth, {"a": scores})
    policy.export(tmp_path / "predict.py")
    for wrong in (100 * scores[0], np.log(scores[0])):
        with pytest.raises(rf.InputError, match="tuned on its probabilities"):
            policy.predict(wrong)
        with pytest.raises(ValueError, match="must be probabilities"):
            runpy.run_path(tmp_path / "predict.py")["predict"](wrong)
    with pytest.raises(rf.InputError, match="NaN"):
        policy.predict([0.5, np.nan, 0.5])


def test_applying_loads_neither_numba_nor_scipy(tmp_path):
    truth = np.arange(90) % 2
    scores, _ = gaussian(np.random.default_rng(0), truth, [2.0, 2.0])
    fusion_of(truth, scores).save(tmp_path / "policy.json")
    script = f"""
import sys, rocfold as rf
assert rf.load_policy({str(tmp_path / "policy.json")!r}).predict({{"s0": 3, "s1": None}}) == 1
assert not {{"numba", "scipy", "duckdb"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@allows(LEAKAGE, ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize(
    "odd",
    [
        np.zeros(60),
        np.r_[np.full(30, np.inf), np.full(30, -np.inf)],
        np.linspace(-1, 1, 60) * 1.7e308,
        np.arange(60) * 5e-324,
        1 - np.arange(60) * 2.0**-53,
        np.full((60, 2), 7.0),
        np.full((60, 2), -np.inf),
        np.zeros((60, 2)),
    ],
)
def test_a_degenerate_system_does_no_harm(odd, tmp_path):
    truth = np.arange(60) % 2
    systems = {"good": truth * 9 + np.random.default_rng(0).normal(size=60), "odd": odd}
    policy = fusion_of(truth, systems, order=[0, 1])
    policy.save(tmp_path / "policy.json")
    assert rf.load_policy(tmp_path / "policy.json").predict(systems).tolist() == truth.tolist()


def test_too_large_a_matrix_falls_back_to_the_pool_and_says_so(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_WEIGHTS", 40)
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 3
    systems = {name: noisy_probabilities(rng, truth, 3) for name in "ab"}
    result = rf.recommend(truth, systems, folds=2)
    assert result.best.policy.to_dict()["transform"]["weights"]["matrix"] == [[], [], []]
    assert "only pooled" in " ".join(str(result).split()) and result.verdict == "better"
