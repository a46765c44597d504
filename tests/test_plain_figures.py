"""No figure is printed in a way that misleads."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import rocfold as rf
from samples import (
    ABANDONS,
    BREAKS_HELD_OUT,
    EXAMPLES,
    LEAKAGE,
    allows,
    data_file,
    noisy_probabilities,
)

NOT_RENORMALISED = "were not renormalised"
TERSE_COLUMNS = "were read as one system"
CONFUSED = list("aabbxx")
CONFUSED_SCORES = pd.DataFrame({"a": [45, 40, 5, 4, 9, 1], "b": [5, 10, 45, 36, 1, 9]})


def flat(result):
    return " ".join(str(result).split())


def test_two_scores_on_many_events_get_the_threshold_that_was_found():
    rng = np.random.default_rng(0)
    truth = (rng.random(80_000) < 0.01).astype(int)
    score = 4 * truth + rng.normal(size=len(truth))
    options = {"limits": {"fpr": 1e-3}, "folds": 0}
    of_two = rf.evaluate(truth, np.column_stack([-score, score]), **options).best
    assert of_two.optimal and of_two.value == rf.evaluate(truth, score, **options).best.value


def test_the_linear_fusion_meets_the_limit():
    path = data_file("bssr1_face_finger.csv")
    result = rf.fuse("truth", path, positive="genuine", limits={"fpr": 1e-4})
    assert result.score_level.limits[0].value < 2e-4 and result.score_level.value > 0.9


@allows(BREAKS_HELD_OUT, ABANDONS)
def test_a_value_that_breaks_a_limit_is_starred_and_the_limit_named():
    result = rf.evaluate("truth", EXAMPLES / "vehicle.csv", limits={"opel:saab": 0.1}, effort=0)
    untuned = result.systems["shape"].untuned
    assert f"{untuned.value:.2%}*" in str(result)
    rate = untuned.confusion.rates[1, 2]
    assert f"the argmax of shape breaks opel:saab ≤ 0.1 ({rate:.3g})" in flat(result)


@allows(BREAKS_HELD_OUT, ABANDONS)
def test_held_out_values_name_the_limit_that_they_break():
    rng = np.random.default_rng(0)
    truth = np.arange(80) % 2
    systems = {f"s{index}": truth + rng.normal(size=80) for index in range(8)}
    result = rf.fuse(truth, systems, limits={"fpr": 0.001})
    assert result.best.held_out.limits[0].status == "broken"
    assert (
        f"fusion held out breaks fpr ≤ 0.001 ({result.best.held_out.limits[0].value:.3g})"
        in flat(result)
    )
    assert result.score_level.limits[0].status == "broken"
    assert "but breaks fpr ≤ 0.001" in flat(result)


def test_a_printed_policy_comes_with_its_own_confusion(tmp_path):
    result = rf.evaluate("truth", data_file("asah.csv"), "youden", positive="Poor", system="wfns")
    tables = str(result).split("This policy's own confusion")[1].split("Diagnostic accuracy")[0]
    own, pooled = tables.split("Held-out confusion")
    assert "63.4%" in own and "83.3%" in own
    assert "pooling the policies that were tuned in the folds" in pooled and "63.4%" not in pooled
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    for shown, title in (
        (page, "this policy on these events"),
        (result._repr_html_(), "own confusion"),
    ):
        assert "63.4%" in shown.partition(title)[2].partition("</table>")[0]


def test_the_rival_is_a_row_of_the_table():
    result = rf.fuse("truth", data_file("asah.csv"), "youden", positive="Poor")
    rival = result.systems[result.ranking[0]]
    assert result.gain.value == approx(result.best.held_out.value - rival.held_out.value)
    assert "gain on wfns" in flat(result) and "although s100b did better held out" in flat(result)


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.recommend])
def test_a_guarantee_is_one_statement(analysis, tmp_path):
    truth, scores = rf.GaussianModel([0, 2]).draw(300)
    page = tmp_path / "report.html"
    result = analysis(truth, scores, limits={"fpr": 0.05}, guarantee=0.9, report=page)
    assert result.best.held_out.limits[0].status == "not-shown"
    for text in (flat(result), page.read_text()):
        assert text.lower().count("guaranteed on new events, with confidence 0.9") == 1
        assert "may or may not hold" not in text and '<td class="text">not shown' not in text
    assert "held-out status" not in flat(result)
    assert result._repr_html_().lower().count("guaranteed on new events") == 1


@allows(LEAKAGE, NOT_RENORMALISED, TERSE_COLUMNS)
@pytest.mark.parametrize("scale", [0.001, 0.01, 0.02, 1, 2, 10])
def test_scores_are_not_taken_for_percentages_by_their_size(scale):
    result = rf.evaluate(CONFUSED, CONFUSED_SCORES * scale, confusers="x", folds=0)
    assert result.best.value == 0 and "Renormalised" not in str(result)


@allows(NOT_RENORMALISED, TERSE_COLUMNS, ABANDONS)
def test_renormalising_is_stated_and_can_be_turned_off_and_on(run, write):
    whole = CONFUSED_SCORES.assign(x=100 - CONFUSED_SCORES.sum(axis=1), truth=CONFUSED)
    command = ["evaluate", write(whole.to_csv(index=False)), "--confuser", "x", "--folds", 0]
    assert "Renormalised to add up to 1" in run(*command).out
    assert run(*command, "--json").json["systems"].popitem()[1]["value"] == approx(1 / 3)
    kept = run(*command, "--renormalise", "never", "--json").json
    assert kept["systems"].popitem()[1]["value"] == 0
    forced = rf.family(CONFUSED, CONFUSED_SCORES, confusers="x", renormalise="always")
    assert forced.best().value == approx(1 / 3)


def test_probabilities_that_lack_the_confusers_column_are_still_known():
    truth = np.arange(400) % 4
    scores = noisy_probabilities(np.random.default_rng(0), truth, 4, signal=4)
    policy = rf.family(truth, scores[:, :3], confusers=[3]).best().policy
    assert policy.to_dict()["system"]["renormalise"] == "probabilities"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"renormalise": "never"}, "applies to a score per class, with"),
        ({"renormalise": False, "confusers": [2]}, "must be one of"),
        ({"renormalise": "always", "confusers": [2]}, "scores of both signs"),
    ],
)
def test_renormalise_is_refused_where_it_means_nothing(options, message):
    truth = np.arange(30) % 3
    with pytest.raises(rf.InputError, match=message):
        rf.evaluate(truth, np.eye(3)[truth] - 0.5, **options)
