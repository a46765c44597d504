"""Net benefit, calibration, detection cost and Cllr: of raw scores, and of held-out policies."""

import pickle
from functools import cache

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.isotonic import IsotonicRegression

import rocfold as rf
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.inference.folds import assign_folds
from rocfold.report.field_figures import field_plots, matcher_parts
from samples import frame

# A prevalence, and the costs of a miss and of a false alarm.
STAKES = [(0.01, 10, 1), (0.3, 1, 1), (0.6, 1, 2.5)]
THRESHOLDS = [0.05, 0.15, 0.25, 0.5, 0.75]
# From llreval 0.0.3, given the log odds, and from dcurves 1.1.7. The costs are llreval's Bayes
# error rates over its default one, at the prior log odds that each of the stakes amounts to.
REFERENCE = {
    "sonar": {
        "hull_eer": 0.245901639,
        "cllr": 0.83781655,
        "min_cllr": 0.721576643,
        "min_costs": [1.0, 0.814525866, 0.655614377],
        "costs": [1.180059441, 0.862264326, 0.72536454],
        "benefit": [0.509109312, 0.453902715, 0.411858974, 0.274038462, 0.038461538],
        "treat_all": [0.509109312, 0.451357466, 0.378205128, 0.067307692, -0.865384615],
        "benefit_at_10%": [0.052631579, -0.053911461, -0.118296647, -0.174839788, -0.244116281],
    },
    "sonar in tenths": {
        "hull_eer": 0.296420294,
        "cllr": 0.845097557,
        "min_cllr": 0.815918865,
        "min_costs": [1.0, 0.780997492, 0.732887527],
        "costs": [1.059979567, 0.780997492, 0.795764837],
        "benefit": [0.509109312, 0.451357466, 0.389423077, 0.240384615, 0.105769231],
        "treat_all": [0.509109312, 0.451357466, 0.378205128, 0.067307692, -0.865384615],
        "benefit_at_10%": [0.052631579, -0.058823529, -0.178350515, -0.172768645, -0.156106622],
    },
    "vehicle in hundredths": {
        "hull_eer": 0.22676007,
        "cllr": 0.830963899,
        "min_cllr": 0.664031892,
        "min_costs": [0.976958525, 0.685776316, 0.588586961],
        "costs": [1.0, 0.96617409, 0.867971251],
        "benefit": [0.222408859, 0.18627451, 0.143814027, 0.056737589, 0.002364066],
        "treat_all": [0.217369665, 0.125295508, 0.008668243, -0.486997636, -1.973995272],
        "benefit_at_10%": [0.063581552, 0.024691247, -0.005366576, -0.025410827, -0.007808459],
    },
}


def reference_sample(name):
    if name.startswith("vehicle"):
        vehicle = frame("vehicle.csv")
        return vehicle.truth == "saab", vehicle["shape.saab"].to_numpy().round(2).clip(0.01, 0.99)
    sonar = frame("sonar.csv")
    chances = sonar.low if name == "sonar" else (np.floor(sonar.high * 10) + 0.5) / 10
    return sonar.truth == "mine", chances.to_numpy()


def costs_of(curve, **options):
    return [curve.detection_cost(p, miss=miss, false_alarm=fa, **options) for p, miss, fa in STAKES]


@pytest.mark.parametrize("name", REFERENCE)
def test_the_figures_are_those_of_llreval_and_dcurves(name):
    truth, chances = reference_sample(name)
    curve, of_ratios = rf.roc(truth, chances), rf.roc(truth, logit(chances))
    found = {
        "hull_eer": curve.hull().equal_error_rate(),
        "cllr": of_ratios.cllr(),
        "min_cllr": curve.cllr(minimum=True),
        "min_costs": costs_of(curve, minimum=True),
        "costs": costs_of(of_ratios),
        "benefit": curve.decision_curve(THRESHOLDS).net_benefit,
        "treat_all": curve.decision_curve(THRESHOLDS).treat_all,
        "benefit_at_10%": curve.decision_curve(THRESHOLDS, prevalence=0.1).net_benefit,
    }
    for figure, expected in REFERENCE[name].items():
        assert found[figure] == pytest.approx(expected, abs=1e-8), figure


def rates(truth, is_alarm, weights):
    return [np.average(is_alarm[truth == code], weights=weights[truth == code]) for code in (0, 1)]


def slow_cllr(truth, chances, prevalence, weights):
    with np.errstate(divide="ignore"):
        ratios = chances / (1 - chances) * (1 - prevalence) / prevalence
        losses = np.log2(1 + np.where(truth == 1, 1 / ratios, ratios))
    return np.mean(rates(truth, losses, weights))


@pytest.mark.parametrize(("seed", "size", "digits"), [(0, 30, 1), (1, 200, 2), (2, 6000, 9)])
def test_the_figures_are_the_slow_ones_with_ties_and_weights(seed, size, digits):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % 3 // 2
    chances = expit(2 * truth - 1 + rng.normal(size=size)).round(digits).clip(0.01, 0.99)
    weights = rng.lognormal(size=size)
    curve = rf.roc(truth, chances, weights=weights)
    assert curve.cllr(posterior_at=0.2) == pytest.approx(slow_cllr(truth, chances, 0.2, weights))
    share = np.average(truth, weights=weights)
    best = IsotonicRegression().fit_transform(chances, truth, sample_weight=weights)
    assert curve.cllr(minimum=True) == pytest.approx(slow_cllr(truth, best, share, weights))
    least = ((0.8 * curve.fpr + 0.2 * 3 * (1 - curve.tpr)) / 0.6).min()
    assert curve.detection_cost(0.2, miss=3, minimum=True) == pytest.approx(least)
    fpr, tpr = rates(truth, chances >= 0.25, weights)
    actual = (0.8 * fpr + 0.6 * (1 - tpr)) / 0.6
    assert curve.detection_cost(0.2, miss=3, posterior_at=0.2) == pytest.approx(actual)
    gains = [(chances >= t) * np.where(truth, 1, -t / (1 - t)) for t in (0.5, 0.0, 0.3, 0.5)]
    benefit = curve.decision_curve([0.5, 0, 0.3, 0.5]).net_benefit
    assert benefit == pytest.approx(np.average(gains, axis=1, weights=weights))


def test_every_form_of_the_same_probabilities_gives_the_same_figures():
    truth, chances = reference_sample("sonar")
    both = np.column_stack([1 - chances, chances])
    found = []
    for scores, lower in ((chances, False), (1 - chances, True), (both, False), (np.log(both), 0)):
        curve = rf.roc(truth, scores, lower=bool(lower))
        benefit = curve.decision_curve(THRESHOLDS).net_benefit
        found.append([curve.cllr(posterior_at=0.4), *benefit, *curve.calibration().observed])
    assert found[1:] == [pytest.approx(found[0])] * 3


def test_a_certain_mistake_costs_without_end():
    assert rf.roc([0, 1, 1], [0.0, 0.0, 1.0]).cllr(posterior_at=0.5) == np.inf
    assert rf.roc([0, 1], [0.0, 1.0]).cllr(posterior_at=0.5) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda curve: curve.decision_curve(), "needs probabilities, but the scores run from -2"),
        (lambda curve: curve.calibration(), "needs probabilities"),
        (lambda curve: curve.cllr(posterior_at=0.5), "`posterior_at=` needs probabilities"),
        (lambda curve: curve.cllr(posterior_at=1), "between 0 and 1"),
        (lambda curve: curve.hull().cllr(), "needs each event's score"),
        (lambda curve: curve.detection_cost(0), "between 0 and 1"),
        (lambda curve: curve.detection_cost(0.1, miss=-1), "`miss=` must be a cost above 0"),
        (lambda curve: curve.decision_curve([0.5, 1]), "risks below 1"),
        (lambda curve: curve.calibration(0), "`bins=`"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(rf.InputError, match=message):
        call(rf.roc([0, 0, 1, 1], [-2, 0.5, 0, 3]))


def test_probabilities_are_not_taken_for_log_ratios_in_silence():
    with pytest.warns(rf.RocfoldWarning, match="posterior_at"):
        rf.roc([0, 1], [0.2, 0.7]).cllr()


def test_calibration_bins_keep_ties_together_and_are_never_tiny():
    truth, chances = reference_sample("sonar in tenths")
    table = rf.roc(truth, chances).calibration().to_frame()
    assert table.events.sum() == 208 and table.events.min() >= 10 and len(table) > 4
    order = np.argsort(chances)
    for bin_, rows in zip(table.itertuples(), np.split(order, table.events.cumsum()[:-1])):
        assert np.isin(chances, chances[rows]).sum() == len(rows)
        cases = int(truth.iloc[rows].sum())
        assert (bin_.predicted, bin_.observed) == pytest.approx(
            (chances[rows].mean(), cases / len(rows))
        )
        assert (bin_.low, bin_.high) == pytest.approx(binomtest(cases, len(rows)).proportion_ci())


@cache
def gaussian(seed, size=3000):
    """One event in five is positive, and the true log likelihood ratio is 2 × score − 2."""
    truth = np.arange(size) % 5 // 4
    return truth, 2 * truth + np.random.default_rng(seed).normal(size=size)


@cache
def recommended(prevalence=None):
    result = rf.recommend(*gaussian(0), folds=2, prevalence=prevalence, costs=[[0, 1], [4, 0]])
    assert "recalibrated" in result.name
    return result


def test_the_probabilities_are_those_of_the_folds_policies():
    truth, scores = (column[:300] for column in gaussian(0))
    fold_of = assign_folds(Events(Axes.build((0, 1)), truth), 2, 0)
    chances = np.empty(300)
    for held in (fold_of == 0, fold_of == 1):
        candidates = rf.recommend(truth[~held], scores[~held], folds=0).candidates
        chances[held] = candidates["scores recalibrated"].policy.probabilities(scores[held])[:, 1]
    best = rf.recommend(truth, scores, folds=2).best
    found, curve = best.diagnostics, rf.roc(truth, chances)
    assert found.cllr == pytest.approx(curve.cllr(posterior_at=0.2))
    assert found.min_cllr == pytest.approx(curve.cllr(minimum=True))
    assert found.equal_error_rate == pytest.approx(curve.equal_error_rate())
    assert found.min_detection_cost == pytest.approx(curve.detection_cost(minimum=True))
    assert found.decision_curve.net_benefit == pytest.approx(curve.decision_curve().net_benefit)
    assert found.calibration.observed == pytest.approx(curve.calibration().observed)
    as_tuned = rf.roc(truth, best.policy.probabilities(scores)[:, 1]).cllr(posterior_at=0.2)
    assert found.cllr != pytest.approx(as_tuned, rel=1e-3)


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_the_prior_is_taken_out_of_cllr_and_kept_in_the_rest(prevalence):
    truth, scores = gaussian(0)
    best = recommended(prevalence).best
    found = best.diagnostics
    assert found.cllr == pytest.approx(rf.roc(truth, 2 * scores - 2).cllr(), abs=0.01)
    share = prevalence or 0.2
    assert found.detection_cost == pytest.approx(best.held_out.value / min(4 * share, 1 - share))
    assert found.net_benefit == pytest.approx(share - best.held_out.value / 4)
    assert found.risk_threshold == 0.2 and found.decision_curve.prevalence == pytest.approx(share)
    curve = found.calibration
    assert np.mean((curve.low <= curve.predicted) & (curve.predicted <= curve.high)) >= 0.8


def test_a_goal_of_rates_counts_the_two_error_rates_equally():
    best = rf.evaluate(*gaussian(0), "youden", prevalence=0.05, folds=0).best
    found = best.diagnostics
    assert (found.detection_cost, found.min_detection_cost) == pytest.approx([1 - best.value] * 2)
    assert (found.risk_threshold, found.net_benefit) == pytest.approx((0.05, 0.05 * best.value))
    assert found.cllr is None and found.calibration is None


@pytest.mark.parametrize("options", [{}, {"by": "weather"}, {"prices": {"camera": 0.01}}])
def test_test_events_and_a_check_use_the_policys_own_probabilities(options):
    tracks = frame("simulated_tracks.csv")[:3000]
    is_new = tracks.track.isin(tracks.track.unique()[::2])
    options = {"positive": "hostile", "system": ["radar", "camera"], "looks": "track", **options}
    best = rf.recommend("truth", tracks[~is_new], test=tracks[is_new], **options).best
    new = tracks[is_new]
    chances = best.policy.probabilities(new)[:, best.policy.labels.index("hostile")]
    first = ~new.track.duplicated().to_numpy()
    curve = rf.roc(new.truth[first], chances[first], positive="hostile")
    expected = curve.cllr(posterior_at=best.policy.tuned_for["priors"]["hostile"])
    assert best.diagnostics.cllr == pytest.approx(expected)
    checked = rf.check(best.policy, "truth", new).diagnostics
    assert checked.cllr == (None if best.policy.kind == "cascade" else pytest.approx(expected))


def test_a_threshold_is_judged_by_the_test_events_scores():
    truth, scores = gaussian(1)
    found = rf.evaluate(*gaussian(0), test=(truth, scores)).best.diagnostics
    assert found.equal_error_rate == rf.roc(truth, scores).equal_error_rate()


def test_without_held_out_events_no_figure_of_the_probabilities_is_given():
    result = rf.recommend(*gaussian(0), folds=0)
    found = result.best.diagnostics
    assert (found.cllr, found.calibration, found.det) == (None, None, None)
    assert [plot.key for plot in field_plots(result)] == ["decision-curve"]


@pytest.mark.parametrize(("classes", "labels"), [(3, {0, 1, 2}), (8, {None})])
def test_more_classes_have_only_a_calibration_plot(classes, labels):
    rng = np.random.default_rng(0)
    truth = np.arange(800) % classes
    logits = 2 * np.eye(classes)[truth] + rng.normal(size=(800, classes))
    result = rf.recommend(truth, logits, folds=2)
    curve = result.best.diagnostics.calibration
    assert set(curve.labels) == labels and curve.events.sum() == 800 * len(labels)
    assert np.average(np.abs(curve.observed - curve.predicted), weights=curve.events) < 0.06
    assert matcher_parts(result) == []
    assert [plot.key for plot in field_plots(result)] == ["calibration"]


def test_the_plots_draw_the_results_own_curves():
    result = recommended()
    found = pickle.loads(pickle.dumps(result.best.diagnostics))
    expected = {
        "decision-curve": found.decision_curve.net_benefit,
        "calibration": found.calibration.observed,
        "det": found.det.fnr,
    }
    for plot in field_plots(result):
        ax = Figure().add_subplot()
        plot.draw(ax)
        heights = expected.pop(plot.key)
        assert any(np.isin(heights, line.get_ydata()).all() for line in ax.lines)
        assert "fold that had not seen it" in plot.caption
    assert not expected
    with pytest.raises(rf.InputError, match="keeps no thresholds"):
        _ = found.det.thresholds


def test_curves_share_axes_and_a_perfect_one_can_be_drawn():
    ax = Figure().add_subplot()
    rf.roc(*gaussian(0)).det().plot(ax, label="noisy")
    rf.roc([0, 1], [0.0, 1.0]).det().plot(ax, label="perfect")
    ax.figure.draw_without_rendering()
    guide, noisy, perfect = ax.lines
    assert guide.get_label() == "equal errors" and noisy.get_color() != perfect.get_color()
