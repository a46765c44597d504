"""Sensitivity, predictive values and likelihood ratios of a result's policies."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import binomtest, norm

import rocfold as rf
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.inference.part_tallies import tallies_by_part
from rocfold.inference.rates import Tally
from rocfold.report.field_figures import diagnostic_parts
from samples import ABANDONS, EXAMPLES, allows, frame

FIGURES = ("sensitivity", "specificity", "ppv", "npv", "lr_positive", "lr_negative")
SONAR = {"positive": "mine", "system": "low"}
Z = norm.ppf(0.975)


def of_table(counts, **options):
    """Return the diagnostics of fixed decisions with this confusion."""
    truth, decided = np.indices(np.shape(counts)).reshape(2, -1).repeat(np.ravel(counts), axis=1)
    return rf.evaluate(truth, decided, family="labels", folds=0, **options).best.diagnostics


def exact(cases, total):
    return tuple(binomtest(cases, total).proportion_ci())


def log_method(above, of_above, below, of_below):
    margin = Z * np.sqrt(1 / above - 1 / of_above + 1 / below - 1 / of_below)
    return above / of_above / (below / of_below) * np.exp([-margin, margin])


def numbers(figures):
    estimates = [getattr(figures, name) for name in FIGURES]
    return np.array([[each.value, *each.interval] for each in estimates])


@pytest.fixture(scope="module")
def youden():
    return rf.evaluate("truth", frame("sonar.csv"), "youden", **SONAR)


def test_the_intervals_are_the_usual_ones():
    figures = of_table([[60, 12], [15, 26]]).tuned[1]
    assert figures.sensitivity.interval == pytest.approx(exact(26, 41))
    assert figures.specificity.interval == pytest.approx(exact(60, 72))
    assert figures.ppv.interval == pytest.approx(exact(26, 38))
    assert figures.npv.interval == pytest.approx(exact(60, 75))
    assert figures.lr_positive.interval == pytest.approx(log_method(26, 41, 12, 72))
    assert figures.lr_negative.interval == pytest.approx(log_method(15, 41, 60, 72))
    values = [26 / 41, 60 / 72, 26 / 38, 60 / 75, 26 / 41 * 6, 15 / 41 * 1.2]
    assert numbers(figures)[:, 0] == pytest.approx(values)


def test_a_stated_prevalence_gives_mercaldos_intervals():
    figures = of_table([[60, 12], [15, 26]], prevalence=0.05).tuned[1]
    se, sp = 26 / 41, 60 / 72
    ppv = 0.05 * se / (0.05 * se + 0.95 * (1 - sp))
    npv = 0.95 * sp / (0.95 * sp + 0.05 * (1 - se))
    variances = (1 - se) / se / 41 + sp / (1 - sp) / 72, se / (1 - se) / 41 + (1 - sp) / sp / 72
    for estimate, value, variance in zip((figures.ppv, figures.npv), (ppv, npv), variances):
        ends = expit(logit(value) + Z * np.sqrt(variance) * np.array([-1, 1]))
        assert (estimate.value, *estimate.interval) == pytest.approx((value, *ends))


def test_an_empty_cell_gives_a_ratio_with_one_open_end():
    diagnostics = of_table([[50, 0], [5, 15]], prevalence=0.1)
    figures = diagnostics.tuned[1]
    least, most = exact(15, 20)[0], exact(0, 50)[1]
    low = brentq(lambda ratio: 0.75 - np.hypot(0.75 - least, ratio * most), 0, 100)
    assert figures.lr_positive.interval == pytest.approx((low, np.inf))
    assert (figures.ppv.value, figures.ppv.interval[1]) == (1, 1) and figures.ppv.interval[0] < 0.6
    assert "∞ (" in str(diagnostics)
    json.dumps(diagnostics.to_dict(), allow_nan=False)
    finds_all = of_table([[40, 10], [0, 20]]).tuned[1].lr_negative
    assert finds_all.value == finds_all.interval[0] == 0
    assert exact(0, 20)[1] / 0.8 < finds_all.interval[1] < 0.25


@allows(ABANDONS)
def test_a_class_that_is_never_decided_or_never_seen_has_undefined_figures():
    by_class = of_table([[20, 0, 3], [9, 0, 4], [2, 0, 30]], labels=[0, 1, 2, 3]).tuned
    assert by_class[1].sensitivity.value == 0 and np.isnan(by_class[1].ppv.value)
    assert np.isnan(numbers(by_class[3])[[0, 2, 4, 5]]).all()
    assert by_class[3].specificity.value == 1


def test_each_class_is_set_against_the_rest():
    counts = np.array([[30, 4, 2], [5, 20, 6], [1, 7, 60]])
    by_class = of_table(counts).tuned
    for code in range(3):
        hits, row, column = counts[code, code], counts[code].sum(), counts[:, code].sum()
        merged = [[counts.sum() - row - column + hits, column - hits], [row - hits, hits]]
        assert numbers(by_class[code]) == pytest.approx(numbers(of_table(merged).tuned[1]))


def test_stated_priors_mix_the_rest():
    counts = np.array([[30, 4, 2], [5, 20, 6], [1, 7, 60]])
    priors = np.array([0.7, 0.2, 0.1])
    diagnostics = of_table(counts, priors=priors)
    mass = priors[:, None] * counts / counts.sum(axis=1, keepdims=True)
    figures = diagnostics.tuned[1]
    assert figures.ppv.value == pytest.approx(mass[1, 1] / mass[:, 1].sum())
    assert figures.specificity.value == pytest.approx(1 - mass[[0, 2], 1].sum() / 0.8)
    assert figures.sensitivity.interval == pytest.approx(exact(20, 31))
    # No count stands behind a specificity that mixes classes by their priors.
    assert "20/31" in str(diagnostics) and "93/104" not in str(diagnostics)


@pytest.mark.parametrize("groups", [None, 7, 150])
def test_the_tallies_are_those_of_one_part_at_a_time(groups):
    rng = np.random.default_rng(0)
    truth, decided = rng.integers(12, size=(2, 200))
    decided = np.where(rng.random(200) < 0.5, truth, decided)
    group = None if groups is None else rng.integers(groups, size=200)
    events = Events(Axes.build(tuple(range(12))), truth, rng.lognormal(size=200), group)
    inside, outside = tallies_by_part(events, truth, decided, 12)
    for code in range(12):
        for found, among in ((inside, truth == code), (outside, truth != code)):
            slow = Tally.of(events, among, decided == code)
            for name in ("cases", "case_squares", "total", "total_squares"):
                assert getattr(found, name)[code] == pytest.approx(getattr(slow, name))


def test_copies_in_a_group_add_nothing_and_equal_weights_change_nothing():
    counts = np.array([[60, 12], [15, 26]])
    plain = numbers(of_table(counts).tuned[1])
    grouped = of_table(5 * counts, group=np.arange(5 * 113) // 5).tuned[1]
    assert numbers(grouped)[:4] == pytest.approx(plain[:4])
    assert numbers(grouped)[4:] == pytest.approx(plain[4:], rel=0.2)
    assert numbers(of_table(counts, weights=np.full(113, 0.3)).tuned[1]) == pytest.approx(plain)
    rows = {"weights": counts.ravel(), "repeats": True}
    assert numbers(of_table(np.ones((2, 2), int), **rows).tuned[1]) == pytest.approx(plain)


def test_an_unseen_false_positive_may_be_as_heavy_as_any_negative():
    weights = np.r_[np.full(50, 100.0), np.ones(20)]
    ppv = of_table([[50, 0], [5, 15]], weights=weights).tuned[1].ppv
    assert ppv.value == 1 and ppv.interval[0] < 0.1


def test_the_tuned_and_the_held_out_figures_are_told_apart(youden):
    best = youden.best
    text = str(youden)
    for figures, confusion in (
        (best.diagnostics.tuned["mine"], best.confusion),
        (best.diagnostics.held_out["mine"], best.held_out.confusion),
    ):
        (hits, misses), (alarms, passes) = confusion.counts
        assert (figures.true_positives, figures.false_negatives) == (hits, misses)
        assert (figures.false_positives, figures.true_negatives) == (alarms, passes)
        assert f"{hits:.0f}/111" in text and f"{passes:.0f}/97" in youden._repr_html_()
    assert best.confusion != best.held_out.confusion and "as tuned" in text
    # The folds share their tuning events, so their intervals are wider than the exact ones.
    assert np.ptp(figures.sensitivity.interval) > 1.1 * np.ptp(exact(int(hits), 111))


def test_the_held_out_interval_covers_a_policy_whose_cut_is_not_the_folds():
    """Few positives let the cut wander, while many negatives measure its specificity closely."""
    truth = np.repeat([0, 1], [4000, 40])
    covered = 0
    for seed in range(40):
        scores = 1.5 * truth + np.random.default_rng(seed).normal(size=len(truth))
        best = rf.evaluate(truth, scores, "youden").best
        low, high = best.diagnostics.held_out[1].specificity.interval
        covered += low <= norm.cdf(best.policy.threshold) <= high
    # An interval for the folds' own policies covers about half of the time.
    assert covered >= 35


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.recommend])
def test_a_prevalence_changes_only_the_predictive_values_of_a_goal_of_rates(analysis):
    sonar = frame("sonar.csv")
    options = {**SONAR, "folds": 2}
    plain = analysis("truth", sonar, "youden", **options).best
    stated = analysis("truth", sonar, "youden", prevalence=0.05, **options).best
    assert stated.confusion == plain.confusion
    assert stated.diagnostics.held_out["mine"].ppv.value < 0.3
    priors = {"mine": 0.05, "rock": 0.95}
    by_priors = analysis("truth", sonar, "youden", priors=priors, **options).best
    assert by_priors.diagnostics.to_dict() == stated.diagnostics.to_dict()
    checked = rf.check(stated.policy, "truth", sonar).diagnostics
    assert checked.tuned is None
    assert numbers(checked.held_out["mine"]) == pytest.approx(
        numbers(stated.diagnostics.tuned["mine"])
    )


def test_a_prevalence_is_the_priors_of_a_goal_that_takes_them():
    sonar = frame("sonar.csv")
    stated = rf.evaluate("truth", sonar, prevalence=0.3, folds=0, **SONAR)
    by_priors = rf.evaluate("truth", sonar, priors=[0.3, 0.7], folds=0, **SONAR)
    assert stated.to_dict() == by_priors.to_dict()


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("sonar.csv", {"prevalence": 5, **SONAR}, "such as 0.05 for 5%"),
        ("sonar.csv", {"prevalence": 0.1, "priors": "equal", **SONAR}, "Leave out `priors=`"),
        ("sonar.csv", {"prevalence": 0.1}, "Name 'mine' or 'rock' in `positive=`"),
        ("sonar.csv", {"priors": {"mine": 0.5, "fish": 0.5}, **SONAR}, "fish"),
        ("vehicle.csv", {"prevalence": 0.1}, "is for two classes, but there are 4"),
    ],
)
def test_a_bad_prevalence_is_refused(file, options, message):
    with pytest.raises(rf.InputError, match=message):
        rf.evaluate("truth", frame(file), "balanced-accuracy", **options)


def test_a_prior_for_a_class_without_events_is_refused():
    with pytest.raises(rf.InputError, match="gives weight to 2, which has no events"):
        rf.evaluate([0, 1], [0, 1], "balanced-accuracy", labels=[0, 1, 2], priors=[0.5, 0.3, 0.2])


@allows(ABANDONS)
@pytest.mark.parametrize("seed", range(6))
def test_a_constant_policy_has_sound_intervals_with_weights_and_groups(seed):
    rng = np.random.default_rng(seed)
    options = {"weights": rng.lognormal(size=100), "group": rng.integers(20, size=100)}
    figures = of_table([[70, 0], [30, 0]], **options).tuned[1]
    # Both shares in the ratio are 1, so each end comes from one of them alone.
    ends = 1 - figures.sensitivity.interval[1], 1 / figures.specificity.interval[0]
    assert figures.lr_negative.interval == pytest.approx(ends) and 0 < ends[0] < 1 < ends[1]
    figures = of_table([[0, 70], [0, 30]], **options).tuned[1]
    ends = figures.sensitivity.interval[0], 1 / (1 - figures.specificity.interval[1])
    assert figures.lr_positive.interval == pytest.approx(ends) and 0 < ends[0] < 1 < ends[1]


def test_a_comparison_still_refuses_priors_that_change_nothing():
    with pytest.raises(rf.InputError, match="would change nothing"):
        rf.compare("truth", frame("sonar.csv"), "youden", positive="mine", prevalence=0.1)


def test_test_events_get_exact_intervals():
    sonar = frame("sonar.csv")
    result = rf.evaluate("truth", sonar[::2], test=sonar[1::2], **SONAR)
    figures = result.best.diagnostics.held_out["mine"]
    hits, misses = result.best.held_out.confusion.counts[0].astype(int)
    assert figures.sensitivity.interval == pytest.approx(exact(hits, hits + misses))
    assert "on new events" in str(result)


def test_a_reject_is_a_negative_result_and_confusers_are_among_the_rest():
    options = {"system": "shape", "confusers": ["van", "bus"], "folds": 0}
    best = rf.evaluate("truth", frame("vehicle.csv")[::3], "worst-class-error", **options).best
    counts = best.confusion.to_frame()
    assert list(best.diagnostics.tuned) == ["opel", "saab"] and counts.reject.sum() > 0
    figures = best.diagnostics.tuned["saab"]
    assert figures.sensitivity.value == counts.saab.saab / counts.loc["saab"].sum()
    assert figures.false_positives == counts.saab.drop("saab").sum()
    assert figures.true_negatives == counts.drop(index="saab", columns="saab").values.sum()


def test_without_a_positive_class_both_have_figures():
    sonar = frame("sonar.csv")
    scores = {"low": np.column_stack([sonar.low, 1 - sonar.low])}
    diagnostics = rf.evaluate(sonar.truth, scores, folds=0).best.diagnostics
    mine, rock = diagnostics.tuned.values()
    assert numbers(mine)[0] == pytest.approx(numbers(rock)[1])
    assert diagnostics.net_benefit is None and diagnostics.equal_error_rate < 0.3


@allows(ABANDONS)
def test_a_mixture_has_its_own_figures(tmp_path):
    truth = np.repeat([0, 1, 0, 1], [80, 30, 20, 70])
    options = {"limits": {"fpr": 0.1}, "mixture": True, "save": tmp_path / "p.json", "folds": 0}
    result = rf.evaluate(truth, np.repeat([0.1, 0.9], [110, 90]), **options)
    figures = result.best.mixture.diagnostics.tuned[1]
    assert (figures.sensitivity.value, figures.specificity.value) == pytest.approx((0.35, 0.9))
    assert "the mixture of" in diagnostic_parts(result)[0]


def test_fuse_shows_the_policy_that_it_advises():
    rng = np.random.default_rng(0)
    truth = np.arange(600) % 2
    half = np.arange(600) % 4 < 2
    for signals, advised in (((3, 0), "a"), ((4 * half, 4 * ~half), "fusion")):
        systems = {name: truth * own + rng.normal(size=600) for name, own in zip("ab", signals)}
        result = rf.fuse(truth, systems, folds=2)
        title = f"Diagnostic accuracy of {advised} for 1"
        assert title in str(result) and diagnostic_parts(result)[0].startswith(title)
        assert result.to_frame().held_out_sensitivity.notna().all()


def test_the_tables_hold_the_same_figures(youden, run, tmp_path):
    diagnostics = youden.best.diagnostics
    ppv = diagnostics.held_out["mine"].ppv
    row = youden.to_frame().loc["low"]
    assert (row.held_out_ppv, row.held_out_ppv_low) == (ppv.value, ppv.interval[0])
    assert row.ppv == diagnostics.tuned["mine"].ppv.value
    diagnostics.to_csv(tmp_path / "own.csv")
    own = pd.read_csv(tmp_path / "own.csv").set_index(["figure", "events"]).sort_index()
    row = own.loc["ppv", "held out"]
    assert [row["count"] / row.out_of, row.low, row.high] == pytest.approx(
        [ppv.value, *ppv.interval]
    )
    flags = ["--positive", "mine", "--system", "low", "--functional", "youden", "--json"]
    document = run("evaluate", EXAMPLES / "sonar.csv", *flags).json
    assert document["systems"]["low"]["diagnostics"] == diagnostics.to_dict()
    assert str(pickle.loads(pickle.dumps(diagnostics))) == str(diagnostics)


@allows(ABANDONS)
def test_many_classes_print_only_the_worst_found():
    counts = 20 * np.eye(40, dtype=int)
    counts[33, 2] = 15
    diagnostics = of_table(counts)
    lines = str(diagnostics).splitlines()
    assert len(lines) < 32 and lines[3].startswith("33 ") and len(diagnostics.tuned) == 40


def test_the_asah_table():
    result = rf.evaluate("truth", frame("asah.csv"), "youden", positive="Poor")
    (line,) = [line for line in str(result).splitlines() if line.startswith("specificity")]
    assert " ".join(line.split()[1:]) == "83.3% (72.7–91.1%) 60/72 70.8% (56.2–88.1%) 51/72"
