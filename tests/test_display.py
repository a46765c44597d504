import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import rocfold as rf
from samples import frame


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


@pytest.fixture(scope="module")
def fusion():
    table = frame("sonar.csv")
    return rf.fuse("truth", table, system=["low", "high"], positive="mine", folds=2)


def test_a_curve_is_drawn_through_its_points_and_thinned_when_long():
    curve = rf.roc([0, 0, 0, 1, 1], [1, 4, 4, 4, 7])
    ax = curve.plot(band=True, label="_$radar")
    assert np.array_equal(ax.lines[0].get_xydata().T, [curve.fpr, curve.tpr]) and ax.collections
    assert curve.hull().plot(ax) is ax and len(ax.get_legend().get_texts()) == 2
    truth = np.arange(10**5) % 2
    curve = rf.roc(truth, truth + np.random.default_rng(0).normal(size=10**5))
    fpr, tpr = curve.plot().lines[0].get_data()
    assert len(fpr) < 4000 and np.trapezoid(tpr, fpr) == pytest.approx(curve.auc(), abs=1e-4)


def test_the_line_of_equal_cost_touches_the_best_curve():
    table, cost = frame("sonar.csv"), rf.BayesCost([[0, 3], [1, 0]], priors=[0.2, 0.8])
    result = rf.evaluate("truth", table, cost, system="low", positive="mine", folds=0)
    lines = {line.get_label().split(" (")[0]: line.get_data() for line in result.plot().lines}
    gaps = np.interp(lines["low"][0], *lines["equal cost"]) - lines["low"][1]
    assert gaps.min() == pytest.approx(0, abs=1e-9)
    assert np.polyfit(*lines["equal cost"], 1)[0] == pytest.approx(0.8 / (0.2 * 3))


def test_confusions_manifolds_and_fusions_are_drawn(fusion):
    confusion = fusion.best.confusion
    assert np.array_equal(confusion.plot().images[0].get_array(), confusion.rates)
    assert any(line.get_label().startswith("fusion") for line in fusion.plot().lines)
    table = frame("landsat3_bands.csv")[::20]
    result = rf.evaluate("truth", table, folds=2)
    assert [own.get_text() for own in result.plot().get_yticklabels()] == list(result.ranking)
    manifold, labels = result.systems["red"].manifold(50, exact=False), result.labels
    assert manifold.plot().get_xlabel() == f"{labels[0]} right"
    assert manifold.plot(pyplot.figure().add_subplot(projection="3d")).collections
    dots = manifold.plot(errors=[labels[:2], labels[1:]]).collections[0].get_offsets()
    assert sorted(dots[:, 1]) == sorted(manifold.errors[:, 1, 2])
    with pytest.raises(rf.InputError, match="right decision"):
        manifold.plot(errors=[labels[:2], labels[:1] * 2])


def test_results_as_frames_and_csv(fusion, tmp_path):
    table = fusion.to_frame()
    assert list(table.index) == ["fusion", *fusion.ranking]
    assert table.loc["low", "auc"] == fusion.systems["low"].auc
    assert table.loc["fusion", "gain_low"] == fusion.gain.interval[0]
    fusion.to_csv(tmp_path / "summary.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "summary.csv", index_col=0), table)
    confusion, sonar = fusion.best.confusion, frame("sonar.csv")
    assert confusion.to_frame().loc["mine", "rock"] == confusion.counts[0, 1]
    checked = rf.check(fusion.best.policy, "truth", sonar)
    compared = rf.compare("truth", sonar, positive="mine")
    for own in (
        fusion,
        confusion,
        fusion.fused_family.roc(),
        fusion.fused_family.manifold(),
        checked,
        compared,
    ):
        assert own.to_frame("polars").height == len(own.to_frame()) > 1
        assert own._repr_html_().count("<table>") >= 1


def test_reprs_are_readable_and_names_stay_text_in_a_notebook(fusion):
    assert str(fusion.best.policy) in repr(fusion.best) and "array(" not in repr(fusion.systems)
    assert repr(fusion.gain).startswith(f"<{fusion.gain.value:.4g}, 95% interval")
    result = rf.evaluate(["<b>", "x"], {"<b>": ["<b>", "x"]}, folds=0)
    for own in (result, result.best.confusion):
        assert "<b>" not in own._repr_html_() and "&lt;b&gt;" in own._repr_html_()


def test_a_recommendation_is_drawn_and_shown_in_a_notebook():
    truth = np.arange(200) % 2
    scores = truth + np.random.default_rng(0).normal(size=200)
    result = rf.recommend(truth, {"<b>": scores}, folds=2)
    names = [line.get_label() for line in result.plot().lines if "AUC" in line.get_label()]
    # Recalibration keeps the order of these scores, and so must keep their area.
    area = f"(AUC {rf.roc(truth, scores).auc():.3f})"
    assert names == [f"<b> {area}", f"<b> recalibrated {area}"]
    shown = result._repr_html_()
    assert shown.startswith("<p><strong>Deploy &lt;b&gt; recalibrated") and "<b>" not in shown
    result = rf.recommend("truth", frame("landsat3_bands.csv")[::20], system="red", folds=0)
    assert [own.get_text() for own in result.plot().get_yticklabels()] == list(result.candidates)
