import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest, norm

import rocfold as rf
from rocfold.inference.folds import assign_folds
from rocfold.inputs.truth import read_events
from samples import (
    EXAMPLES,
    FEW_TO_RESAMPLE,
    LEAKAGE,
    allows,
    frame,
    noisy_probabilities,
    two_class,
)

MINE = ["--positive", "mine"]


def test_a_guarantee_needs_59_negatives_and_with_100_alarms_above_the_99th():
    options = {"limits": {"fpr": 0.05}, "guarantee": 0.95, "folds": 0}
    with pytest.raises(rf.InfeasibleError, match="at least 59 independent events of class 0"):
        rf.evaluate(*two_class(range(58), range(100)), **options)
    assert rf.evaluate(*two_class(range(59), range(100)), **options).best.policy.threshold == 58.5
    best = rf.evaluate(*two_class(range(1, 101), range(1, 201)), **options).best
    assert best.guaranteed and 99 < best.policy.threshold <= 100


def test_the_plain_limit_fails_most_of_the_time():
    rng, failures = np.random.default_rng(0), 0
    for _ in range(400):
        truth, scores = two_class(rng.normal(size=100), np.linspace(1, 3, 2000))
        failures += (
            norm.sf(rf.family(truth, scores).best(limits={"fpr": 0.05}).policy.threshold) > 0.05
        )
    assert failures / 400 == approx(0.616, abs=0.07)


def test_a_guarantee_for_many_classes_still_buys_a_useful_policy():
    rng, truth = np.random.default_rng(1), np.arange(3000) % 3
    scores = noisy_probabilities(rng, truth, 3)
    best = rf.evaluate(truth, scores, limits={"0:1": 0.05}, guarantee=0.95, folds=0).best
    assert best.guaranteed and not best.optimal and best.value < 0.33
    assert best.confusion.rates[0, 1] < 0.045
    with pytest.raises(rf.InputError, match="cannot cover the limit on mcc"):
        rf.evaluate(truth, scores, limits={"mcc": 0.1}, guarantee=0.95)
    with pytest.raises(rf.InfeasibleError, match=r"could be shown|nearest miss"):
        rf.evaluate(truth, scores, limits={"accuracy": 0.76}, guarantee=0.999, folds=0)


def test_groups_stay_together_and_copies_add_no_certainty():
    truth, scores = rf.GaussianModel([0, 1]).draw(50)
    copies = np.repeat(np.arange(100), 8)
    fold_of = assign_folds(read_events(truth[copies], group=copies), 5, 0).reshape(100, 8)
    assert (fold_of == fold_of[:, :1]).all() and (np.bincount(fold_of[truth == 1, 0]) == 10).all()
    once, copied = (
        rf.evaluate(truth, scores).best,
        rf.evaluate(truth[copies], scores[copies], group=copies).best,
    )
    assert copied.auc_interval == approx(once.auc_interval, abs=0.002)
    assert np.ptp(copied.held_out.interval) == approx(np.ptp(once.held_out.interval), rel=0.15)
    resampled = rf.auc_interval(truth[copies], scores[copies], group=copies, method="bootstrap")
    assert resampled == approx(once.auc_interval, abs=0.025)
    with pytest.warns(rf.RocfoldWarning, match="has 2 groups, too few"):
        rf.evaluate(truth, scores, group=np.arange(100) % 4)


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.recommend])
def test_the_constant_decision_is_judged_on_the_test_events_too(analysis, tmp_path):
    def drawn(negatives, positives):
        truth = np.repeat([0, 1], [negatives, positives])
        return truth, 2.5 * truth + np.random.default_rng(positives).normal(size=len(truth))

    result = analysis(*drawn(1900, 100), test=drawn(1400, 600))
    assert result.constant.value < result.best.held_out.value < 0.2
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "(always 0) it would be 30.00%" in page and "no better than deciding" not in page


def test_many_groups_have_the_interval_of_as_many_events():
    truth, scores = rf.GaussianModel([0, 1]).draw(500)
    labels = (scores > 0.5).astype(int)
    copies = np.repeat(np.arange(len(truth)), 4)
    once = rf.evaluate(truth, labels).best.held_out
    copied = rf.evaluate(truth[copies], labels[copies], group=copies).best.held_out
    assert copied.interval == approx(once.interval, abs=0.003)


def test_repeats_are_events_and_sampling_weights_are_not():
    truth, scores = rf.GaussianModel([0, 1]).draw(30)
    counts = np.random.default_rng(2).integers(0, 9, 60)
    written_out = rf.evaluate(np.repeat(truth, counts), np.repeat(scores, counts))
    assert (
        rf.evaluate(truth, scores, weights=counts, repeats=True).to_dict() == written_out.to_dict()
    )
    assert rf.auc_interval(truth, scores, weights=np.full(60, 9)) == approx(
        rf.auc_interval(truth, scores)
    )
    with pytest.raises(rf.InputError, match="no whole number"):
        rf.evaluate(truth, scores, weights=counts + 0.5, repeats=True)


def test_a_test_file_takes_the_place_of_folds(run, tmp_path):
    table, paths = frame("sonar.csv"), [tmp_path / name for name in ("a.csv", "b.csv", "p.json")]
    table[::2].to_csv(paths[0], index=False)
    table[1::2].to_csv(paths[1], index=False)
    fusion = run("fuse", paths[0], *MINE, "--test", paths[1], "--json", "--save", paths[2]).json[
        "fusion"
    ]
    decided = rf.load_policy(paths[2]).predict(table[1::2])
    assert fusion["held_out"]["confusion"] == rf.confusion(table.truth[1::2], decided).to_dict()
    assert fusion["gain"]["interval"][0] < fusion["gain"]["interval"][1]
    assert "place of --folds" in run("fuse", paths[0], *MINE, "--test", paths[1], "--folds", 3).err


def test_check_says_met_broken_or_too_few(run, write, tmp_path):
    model, saved = rf.GaussianModel([0, 2]), tmp_path / "p.json"
    cost = rf.BayesCost([[0, 1], [3, 0]], priors=[0.9, 0.1])
    tuned = rf.evaluate(*model.draw(2000), cost, limits={"fpr": 0.15}, save=saved).best
    for size, shift, status in [(2000, 0, "met"), (2000, 1, "broken"), (6, 0, "not-shown")]:
        truth, scores = model.draw(size, rng=1)
        found = rf.check(saved, truth, scores + shift)
        assert found.limits[0].status == status and found.value == approx(cost(found.confusion))
        assert found.expected_rates == approx(tuned.held_out.confusion.rates)
        path = write(
            "truth,scores\n" + "".join(f"{t},{s + shift}\n" for t, s in zip(truth, scores))
        )
        result = run("check", saved, path)
        assert result.status == (status == "broken")
        assert status.replace("not-shown", "not shown") in result.out
    assert run("check", saved, path, "--json").json["events"] == 12


@pytest.mark.parametrize("name", ["confuser", "bayes", "fusion-table", "offsets"])
def test_check_reads_each_saved_record(name, run):
    saved = EXAMPLES.parent / "tests" / "policies" / f"{name}.json"
    result = run("check", saved, EXAMPLES / "vehicle.csv", "--json").json
    assert result["value"] == approx(result["expected_value"])


@allows(LEAKAGE)
def test_little_evidence_never_shows_a_limit_to_be_met():
    truth = np.repeat(np.arange(10), 30)
    scores, rows = np.eye(10)[truth] * 0.9 + 0.01, np.r_[0, 30:300]
    policy = rf.evaluate(truth, scores, limits={"0:1": 0.01}, folds=0).best.policy
    (limit,) = rf.check(policy, truth[rows], scores[rows]).limits
    assert limit.status == "not-shown" and limit.interval == approx((0, 0.975))
    truth, scores = two_class([-5.0] * 1000, [5.0] * 1000)
    policy = rf.evaluate(truth, scores, limits={"fpr": 0.05}, folds=0).best.policy
    assert rf.check(policy, truth, scores).limits[0].status == "met"
    two_subjects = rf.check(policy, truth, scores, group=np.arange(2000) % 2)
    assert two_subjects.limits[0].status == "not-shown" and two_subjects.interval[0] < 0.5
    assert rf.auc_interval(truth, scores, weights=[1, 1, *[1e-9] * 998] * 2)[0] == approx(
        0.158, abs=1e-3
    )


def test_few_groups_give_few_false_findings_and_broken_limits_no_comparison():
    rng, truth, found = np.random.default_rng(3), np.arange(400) // 200, 0
    for _ in range(200):
        systems = {name: truth + rng.normal(size=400) for name in "ab"}
        found += rf.compare(truth, systems, group=np.arange(400) % 2).p < 0.05
    assert found / 200 <= 0.09
    with pytest.raises(rf.InfeasibleError, match="'b' does not meet"):
        rf.compare(truth, systems | {"b": (systems["b"] > 0) * 1}, limits={"fpr": 0.05})


def test_error_intervals_are_clopper_pearson_at_a_shared_risk():
    truth, decided = [0] * 20 + [1] * 10, [0] * 17 + [1] * 13
    low, high = rf.error_intervals(truth, decided)
    assert (low[0, 1], high[0, 1]) == approx(tuple(binomtest(3, 20).proportion_ci(0.975)))
    assert (low[1, 0], high[1, 0]) == approx(tuple(binomtest(0, 10).proportion_ci(0.975)))


def test_a_band_narrows_and_is_sensible_at_the_ends():
    model, widths = rf.GaussianModel([0, 1]), []
    for size in (100, 10_000):
        curve = rf.roc(*model.draw(size))
        band = curve.band()
        assert (band.low <= curve(band.fpr)).all() and (curve(band.fpr) <= band.high).all()
        assert (band.low[0], band.low[-1], band.high[-1]) == (0, 1, 1)
        widths.append((band.high - band.low).mean())
    assert widths[1] < min(widths[0] / 4, 0.1)


@allows(FEW_TO_RESAMPLE)
def test_the_bootstrap_covers_true_cuts_and_never_loses_a_class(monkeypatch):
    model, covered = rf.GaussianModel([0, 1, 2]), []
    for seed in range(20):
        family = rf.family(*model.draw(200, rng=seed))
        low, high = family.bootstrap(lambda own: own.best().policy.cuts, resamples=60).interval
        covered += list((low <= [0.5, 1.5]) & (high >= [0.5, 1.5]))
    assert np.mean(covered) >= 0.85
    rare = rf.family(*two_class([1, 2, 5], [4]))
    monkeypatch.setenv("ROCFOLD_THREADS", "3")
    with pytest.warns(rf.RocfoldWarning, match=FEW_TO_RESAMPLE):
        found = rare.bootstrap("auc", resamples=50)
    monkeypatch.setenv("ROCFOLD_THREADS", "1")
    assert (
        np.isfinite(found.draws).all()
        and (rare.bootstrap("auc", resamples=50).draws == found.draws).all()
    )
    assert rare.bootstrap("mcc", resamples=20).value == rare.best("mcc").value
