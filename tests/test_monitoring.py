"""`check` as a monitor: one verdict on drift, what moved, and what needs no truth."""

import copy
import json
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binom, binomtest, norm

import rocfold as rf
from rocfold.monitoring.comparisons import compared
from rocfold.monitoring.first_release import fewest_events
from rocfold.monitoring.tallies import Shares
from samples import EXAMPLES, allows, frame, noisy_probabilities, quiet
from test_policies import FIXTURES, KINDS, LATER_KINDS, scores_for

RECORDED = FIXTURES / "with-counts" / "threshold.json"
REJECTING = {"reject": True, "limits": {"declaration-rate": 0.8, "risk": 0.5}}


def pair(seed, size=2000, share=0.5, gap=2.0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < share).astype(int)
    return truth, gap * truth + rng.normal(size=size)


def labels(rng, error, size=2000, classes=10):
    truth = rng.integers(0, classes, size)
    return truth, (truth + (rng.random(size) < error) * rng.integers(1, classes, size)) % classes


def tuned(*events, **options):
    return rf.evaluate(*events, **options).best.policy


def without_counts(policy):
    kept = {name: policy.tuned_for["expected"][name] for name in ("held_out", "value", "rates")}
    return replace(policy, tuned_for=policy.tuned_for | {"expected": kept})


@pytest.fixture(scope="module")
def policy():
    return tuned(*pair(0))


@pytest.mark.parametrize(("old_size", "new_size"), [(10, 10), (10, 1000), (1000, 12), (300, 300)])
def test_one_comparison_keeps_its_level_over_all_possible_tables(old_size, new_size):
    old, new = np.indices((old_size + 1, new_size + 1))
    z = compared(
        Shares(old / old_size, np.full(old.shape, old_size)),
        Shares(new / new_size, np.full(new.shape, new_size)),
    ).z
    for level in (0.02, 1e-3, 1e-5):
        chances = [
            binom.pmf(old[:, 0], old_size, rate)
            @ (norm.sf(z) <= level)
            @ binom.pmf(new[0], new_size, rate)
            for rate in (0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 0.999)
        ]
        assert level / 20 < max(chances) <= level


def test_false_alarms_are_rare_and_five_more_points_of_error_are_found():
    false_alarms, found = 0, 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        policy = tuned(*labels(rng, 0.2), family="labels", folds=0)
        false_alarms += rf.check(policy, *labels(rng, 0.2)).drift.detected
        found += "errors" in rf.check(policy, *labels(rng, 0.25)).drift.moved
    assert false_alarms <= 4 and found >= 34


def test_the_error_of_the_expected_rates_is_allowed_for():
    """With 30 events to tune on and 5,000 to check, the old rates are far off by chance alone."""
    checks = [rf.check(tuned(*pair(seed, 30), folds=2), *pair(99, 5000)) for seed in range(20)]
    beside = [
        ((each.expected_rates < low) | (each.expected_rates > high))[[0, 1], [1, 0]].any()
        for each in checks
        for low, high in [each.error_intervals]
    ]
    assert sum(beside) >= 15 and sum(each.drift.detected for each in checks) <= 2


def test_rows_of_the_tuning_file_show_no_drift():
    table = frame("landsat3_bands.csv")
    policy = tuned("truth", table, system=table.columns[1].split(".")[0], folds=2)
    for seed in range(5):
        result = rf.check(policy, "truth", table.sample(frac=0.4, random_state=seed))
        text = str(result)
        assert not result.drift.detected and text.startswith("No drift detected")
        assert "outside" not in text and len(text.splitlines()) <= 30


def test_a_new_class_mix_is_named_alone(policy):
    drift = rf.check(policy, *pair(1, 20_000, share=0.1)).drift
    (change,) = drift.changes
    assert drift.moved == ("class-mix",) and drift.p == change.p < 1e-6
    assert (change.expected, change.now) == approx((0.5, 0.1), abs=0.03)


def test_worse_and_better_errors_are_named_with_their_direction(policy):
    for gap, word in [(1, "rose"), (4, "fell")]:
        result = rf.check(policy, *pair(1, gap=gap))
        assert result.drift.moved == ("errors", "scores")
        (line,) = [line for line in str(result).splitlines() if "1 decided wrongly" in line]
        assert word in line and "0 decided wrongly" not in str(result)


def test_scores_that_move_without_changing_a_decision(policy):
    truth, scores = pair(1)
    stretched = policy.threshold + 2 * (scores - policy.threshold)
    assert rf.check(policy, truth, stretched).drift.moved == ("scores",)
    assert rf.check(policy, None, stretched).drift.moved == ("scores",)


def test_errors_that_change_their_kind_but_not_their_number():
    rng = np.random.default_rng(0)
    policy = tuned(*labels(rng, 0.2, classes=4), family="labels")
    truth, said = labels(rng, 0.2, classes=4)
    said[(truth == 0) & (said != 0)] = 3
    drift = rf.check(policy, truth, said).drift
    assert drift.moved == ("errors",) and "0 decided as 3" in [one.share for one in drift.changes]


@quiet
@pytest.mark.parametrize("tuner", [rf.fuse, rf.recommend])
def test_the_system_that_moved_is_named(tuner):
    def events(seed, shift):
        truth, first = pair(seed, 600)
        second = 2 * truth + np.random.default_rng(seed + 50).normal(size=600)
        return truth, {"a": first, "b": second + shift}

    policy = tuner(*events(0, 0), folds=2).best.policy
    assert "scores" not in rf.check(policy, *events(1, 0)).drift.moved
    changes = rf.check(policy, *events(1, 1)).drift.changes
    of_scores = [change.share for change in changes if change.part == "scores"]
    assert of_scores and all(" b above " in share for share in of_scores)


@quiet
@pytest.mark.parametrize("drop_missing", [False, True])
def test_gaps_are_drift_only_if_they_are_new(drop_missing):
    def events(seed, lost):
        truth, first = pair(seed, 1500)
        rng = np.random.default_rng(seed + 50)
        second = 2 * truth + rng.normal(size=1500)
        second[(truth == 1) & (rng.random(1500) < lost)] = np.nan
        return truth, {"a": first, "b": second}

    truth, systems = events(0, 0.5)
    result = rf.recommend(truth, systems, drop_missing=drop_missing, folds=2)
    for name, point in result.candidates.items():
        for known in (truth, None):
            drift = rf.check(point.policy, known, systems, drop_missing=True).drift
            assert not drift.detected, name
    complete = rf.recommend(*events(1, 0), folds=2).candidates["score fusion"].policy
    assert "scores" in rf.check(complete, truth, systems, drop_missing=True).drift.moved


@quiet
@pytest.mark.parametrize("lost", [750, 1500])
def test_an_outage_shows_though_the_tuning_dropped_a_row(lost):
    def events(seed, lost):
        truth, first = pair(seed, 1500)
        second = 2 * truth + np.random.default_rng(seed + 50).normal(size=1500)
        second[:lost] = np.nan
        return truth, {"a": first, "b": second}

    policy = rf.fuse(*events(0, lost=1), rules="or", drop_missing=True).best.policy
    truth, systems = events(1, lost)
    for known in (truth, None):
        changes = rf.check(policy, known, systems).drift.changes
        (gaps,) = [change for change in changes if change.share == "events that lack a score"]
        assert (gaps.expected, gaps.now) == pytest.approx((1 / 1500, lost / 1500))
    assert not rf.check(policy, *events(1, lost=2)).drift.detected


def test_per_class_scores_and_lower_scores():
    rng = np.random.default_rng(0)
    truth = np.arange(1500) % 3
    policy = tuned(truth, noisy_probabilities(rng, truth, 3), folds=2)
    sharper = noisy_probabilities(rng, truth, 3) ** 3
    drift = rf.check(policy, truth, sharper / sharper.sum(axis=1, keepdims=True)).drift
    assert drift.moved == ("scores",)
    truth, scores = pair(0)
    policy = tuned(truth, {"a": 10 - scores}, lower="a")
    change = rf.check(policy, truth, {"a": 11 - scores}).drift.changes[-1]
    edge = float(change.share.split(" a below ")[1])
    assert 7 < edge < 12 and change.now < change.expected


def test_either_the_stated_priors_or_the_sample_may_be_the_mix():
    policy = tuned(*pair(0), priors=[0.9, 0.1])
    for share, moved in [(0.5, ()), (0.1, ()), (0.2, ("class-mix",))]:
        truth, scores = pair(1, share=share)
        assert rf.check(policy, None, scores).drift.moved == moved
        drift = rf.check(policy, truth, scores).drift
        assert drift.moved == moved
    assert "the stated priors" in drift.changes[0].share


def test_a_group_counts_as_one_event_on_either_side():
    def subjects(seed):
        rng = np.random.default_rng(seed)
        group = np.arange(1200) // 100
        truth = np.arange(1200) % 2
        return truth, 2 * truth + rng.normal(size=12)[group] + rng.normal(size=1200) / 2, group

    truth, scores, group = subjects(0)
    policy = tuned(truth, scores, group=group, folds=2)
    sample = policy.tuned_for["expected"]["sample"]
    assert sample["sizes"] == {"0": 12, "1": 12} and sample["independence"] == 0.5
    naive = tuned(truth, scores, folds=2)
    batches = [subjects(seed) for seed in range(1, 7)]
    assert not any(rf.check(policy, *new[:2], group=new[2]).drift.detected for new in batches)
    assert sum(rf.check(naive, *new[:2]).drift.detected for new in batches) >= 4
    assert "`group=`" in rf.check(policy, truth, scores).notes[0]


def test_weights_count_by_their_evenness_and_heavy_errors_by_their_own():
    truth, scores = pair(0)
    weights = np.where(np.abs(scores - 2 * truth) > 1.5, 10.0, 1.0)
    expected = tuned(truth, scores, weights=weights).tuned_for["expected"]
    own = weights[truth == 1]
    assert expected["sample"]["sizes"]["1"] == approx(own.sum() ** 2 / (own**2).sum())
    assert expected["inflation"]["1"] > 1.05
    policy = tuned(truth, scores)
    new = pair(1, gap=1.8)
    plain = rf.check(policy, *new).drift.p
    assert plain < 1 and rf.check(policy, *new, weights=np.full(2000, 1e6)).drift.p == approx(plain)


def test_test_events_have_their_own_sizes():
    for tuner in (rf.evaluate, rf.recommend):
        policy = tuner(*pair(0, 500), test=pair(1, 60)).best.policy
        expected = policy.tuned_for["expected"]
        assert (expected["sample"]["size"], expected["test_sample"]["size"]) == (500, 60)
        assert not rf.check(policy, *pair(2)).drift.detected


def test_optimistic_rates_are_allowed_for_and_said_to_be():
    truth, _ = pair(0, 300)
    rng = np.random.default_rng(0)

    def systems(truth):
        return {f"s{index}": labels_of(truth) for index in range(7)}

    def labels_of(truth):
        return np.where(rng.random(len(truth)) < 0.6, truth, 1 - truth)

    best = rf.fuse(truth, systems(truth), family="labels", rules="table", folds=0).best
    new_truth, _ = pair(1, 3000)
    result = rf.check(best.policy, new_truth, systems(new_truth))
    assert result.value > best.value + 0.1 and not result.drift.detected
    assert "optimistic" in result.notes[0]


def test_confidence_sets_the_level_of_the_verdict(policy):
    new = pair(1, gap=1.8)
    p = rf.check(policy, *new).drift.p
    assert 1e-9 < p < 0.5
    assert rf.check(policy, *new, confidence=1 - 1.1 * p).drift.detected
    assert not rf.check(policy, *new, confidence=1 - 0.9 * p).drift.detected


def test_without_truth_the_shares_and_the_class_mix(policy):
    _, scores = pair(1, 5000, share=0.2)
    result = rf.check(policy, scores=scores)
    alarms = int((policy.predict(scores) == 1).sum())
    assert result.decisions[1].value == alarms / 5000 and result.review_rate is None
    assert result.decisions[1].interval == approx(tuple(binomtest(alarms, 5000).proportion_ci()))
    assert result.expected_decisions[1] == approx(0.5, abs=0.05)
    low, high = result.class_mix[1].interval
    assert low < 0.2 < high < low + 0.12 and "assumes" in result.class_mix_note
    assert result.drift.moved == ("class-mix",) and not result.has_truth
    assert not rf.check(policy, None, pair(2)[1]).drift.detected
    assert "do not rely on it" in " ".join(str(rf.check(policy, None, 3 * scores)).split())
    assert list(result.to_frame().columns) == ["decision", "share", "low", "high", "expected"]


@quiet
def test_without_truth_a_mix_that_cannot_be_told_has_a_reason():
    vehicle = frame("vehicle.csv")
    policy = tuned("truth", vehicle, confusers=["van", "bus"], system="shape", folds=0)
    result = rf.check(policy, None, vehicle)
    assert result.class_mix is None and "more classes than decisions" in result.class_mix_note
    constant = tuned([0, 0, 0, 1], [1.0, 1.0, 1.0, 1.0], folds=0)
    assert "different mixes" in rf.check(constant, None, [1.0, 2.0]).class_mix_note


def test_without_truth_the_review_rate_and_the_limits_that_need_none(run, tmp_path):
    saved, path = tmp_path / "policy.json", tmp_path / "new.csv"
    policy = tuned(*pair(0), functional="correct-given-declared", save=saved, folds=0, **REJECTING)
    for spread, status in [(3, "met"), (0.3, "broken")]:
        scores = np.random.default_rng(1).normal(1, spread, 1000)
        result = rf.check(policy, None, scores)
        (limit,) = result.limits
        assert result.review_rate.value == np.mean(policy.predict(scores) == "reject")
        assert (limit.status, limit.value) == (status, approx(1 - result.review_rate.value))
        assert result.limits_needing_truth == ("risk",)
        pd.DataFrame({"scores": scores}).to_csv(path, index=False)
        assert run("check", saved, path).status == (status == "broken")


def test_without_truth_weights_groups_and_gaps(policy):
    _, scores = pair(1, 100)
    table = pd.DataFrame({"scores": scores, "n": 1 + (scores > 1), "site": np.arange(100) % 4})
    repeated = rf.check(policy, None, table, weights="n", repeats=True)
    assert repeated.to_dict() == rf.check(policy, None, np.repeat(scores, table.n)).to_dict()
    low, high = rf.check(policy, None, table, group="site").decisions[1].interval
    assert high - low > 0.7
    with pytest.raises(rf.InputError, match="`weights=` has 2 rows, but the scores have 100"):
        rf.check(policy, None, scores, weights=[1, 2])
    with pytest.raises(rf.InputError, match="NaN"):
        rf.check(policy, None, [1.0, np.nan])
    with pytest.warns(rf.RocfoldWarning, match="1 of the new rows"):
        assert rf.check(policy, None, [1.0, np.nan], drop_missing=True).events == 1
    with pytest.raises(rf.InputError, match="no events"):
        rf.check(policy, None, np.array([]))
    with pytest.raises(rf.InputError, match="needs the new events' scores"):
        rf.check(policy, scores)


def test_the_command_says_that_it_found_no_truth(run, write):
    sonar = frame("sonar.csv")
    path = write("Trial 7, deep water\n" + sonar.rename(columns={"truth": "y"}).to_csv(index=False))
    result = run("check", RECORDED, path)
    assert result.status == 0 and "No column 'truth' was found" in result.out
    assert "--truth" in result.out and "`truth=`" not in result.out
    document = run("check", RECORDED, path, "--json").json
    assert (document["has_truth"], document["events"]) == (False, 208) and document["notes"]
    assert document["drift"]["detected"] is False and document["drift"]["p"] == 1
    assert run("check", RECORDED, path, "--json", "--truth", "y").json["has_truth"]
    plain = write(sonar.drop(columns="truth").to_csv(index=False), "plain.csv")
    for name in ("truth", "label"):
        named = run("check", RECORDED, plain, "--truth", name)
        assert named.status == 2 and f"no column '{name}'" in named.err


def test_the_command_joins_files_and_reads_standard_input_without_truth(run, write):
    sonar = frame("sonar.csv").rename_axis("case")
    parts = [write(sonar[[name]].to_csv(), f"{name}_band.csv") for name in ("low", "mid")]
    assert run("check", RECORDED, *parts, "--on", "case", "--json").json["events"] == 208
    unknown = sonar.drop(columns="truth")
    for table, pipe in ((sonar, "-"), (unknown, "-"), (unknown, "/dev/stdin")):
        command = [sys.executable, "-m", "rocfold", "check", RECORDED, pipe, "--json"]
        done = subprocess.run(command, input=table.to_csv(), capture_output=True, text=True)
        assert json.loads(done.stdout)["has_truth"] == ("truth" in table), done.stderr


def test_drift_alone_leaves_the_exit_status_at_zero(run, write):
    sonar = frame("sonar.csv")
    path = write(sonar.assign(low=sonar.low / 2).to_csv(index=False))
    result = run("check", RECORDED, path, "--confidence", 0.99)
    assert result.status == 0 and result.out.startswith("Drift detected")
    assert run("check", RECORDED, path, "--confidence", 2).status == 2


def test_a_saved_record_with_counts_still_opens():
    assert rf.load_policy(RECORDED).to_dict() == json.loads(RECORDED.read_text())
    result = rf.check(RECORDED, "truth", EXAMPLES / "sonar.csv")
    assert result.drift.tested == ("class-mix", "errors", "scores") and not result.notes


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in LATER_KINDS])
def test_policies_of_the_first_release_say_what_they_lack(kind, tmp_path):
    table = pd.read_csv(scores_for(kind, tmp_path))
    for truth in ("truth", None):
        result = rf.check(FIXTURES / f"{kind}.json", truth, table)
        assert not result.drift.detected and "scores" not in result.drift.tested
        assert "has no counts" in result.notes[0] and json.dumps(result.to_dict(), allow_nan=False)


def test_policies_of_the_first_release_find_large_drift_only_among_independent_events(policy):
    old = without_counts(policy)
    assert not rf.check(old, *pair(1, 50_000)).drift.detected
    assert rf.check(old, *pair(1, gap=0.5, share=0.2)).drift.moved == ("class-mix", "errors")
    grouped = rf.check(old, *pair(1, gap=0.5), group=np.arange(2000) // 2)
    assert (grouped.drift.detected, grouped.drift.p) == (False, None)
    assert str(grouped).startswith("Drift cannot be tested")
    weighted = without_counts(tuned(*pair(0), weights=np.random.default_rng(0).random(2000)))
    result = rf.check(weighted, None, pair(1, share=0.2)[1])
    assert result.drift.p is None and "no intervals" in result.class_mix_note
    assert result.class_mix[1].value == approx(0.2, abs=0.06)


def test_the_fewest_events_behind_some_rates():
    assert fewest_events(np.array([3, 4, 5]) / 12) == 12
    assert fewest_events(np.array([30, 70]) / 100) == 10
    assert fewest_events(np.array([np.pi - 3, 4 - np.pi])) == 0


def test_a_policy_without_a_record(policy):
    bare = replace(policy, tuned_for=None)
    for result in (rf.check(bare, *pair(1)), rf.check(bare, None, pair(1)[1])):
        assert result.drift.p is None and "no record" in str(result)


def test_the_record_ignores_row_order_and_holds_no_events_score():
    truth, scores = pair(0, 500)
    weights = np.random.default_rng(0).random(500)
    order = np.random.default_rng(0).permutation(500)
    for values in (scores, scores.round(1), np.where(scores > 2, np.inf, scores)):
        first, second = (
            rf.family(truth[rows], values[rows], weights=weights[rows]).best().policy.tuned_for
            for rows in (slice(None), order)
        )
        for key in ("sample", "scores", "inflation"):
            assert first["expected"][key] == second["expected"][key]
        (profile,) = first["expected"]["scores"]
        assert len(profile["edges"]) >= 5 and not np.isin(profile["edges"], values).any()
        assert all(round(edge, 3) == edge for edge in profile["edges"])
        above = np.average(values[truth == 1] > profile["edges"][2], weights=weights[truth == 1])
        assert profile["above"][1][2] == approx(above, abs=1e-5)


def test_the_profile_of_many_events_is_from_a_sample_that_keeps_a_rare_class():
    truth, scores = pair(0, 200_000, share=0.0002, gap=5)
    (profile,) = rf.family(truth, scores).best().policy.tuned_for["expected"]["scores"]
    assert profile["sizes"][0] <= 20_000 and profile["sizes"][1] == truth.sum()


@allows("have none of")
def test_tiny_batches_and_absent_classes(policy):
    assert not rf.check(policy, [1], [2.0]).drift.detected
    assert not rf.check(policy, None, 2.0).drift.detected
    truth, scores = pair(1)
    assert rf.check(policy, truth[truth == 1], scores[truth == 1]).drift.moved == ("class-mix",)


def damaged_copies(document):
    keys = document if isinstance(document, dict) else range(min(len(document), 2))
    for key in keys:
        value = document[key]
        deeper = damaged_copies(value) if isinstance(value, dict | list) else []
        for replacement in [None, "?", -1, 0, 1e-300, 1e300, [], {}, *deeper]:
            changed = copy.copy(document)
            changed[key] = replacement
            yield changed


def test_a_damaged_record_gives_a_clear_error_or_still_works():
    truth, scores = pair(0, 200)
    policy = tuned(truth, scores, weights=1 + truth, folds=2)
    messages = []
    for expected in damaged_copies(policy.tuned_for["expected"]):
        damaged = replace(policy, tuned_for=policy.tuned_for | {"expected": expected})
        try:
            for known in (None, truth):
                result = rf.check(damaged, known, scores)
                assert json.dumps(result.to_dict(), allow_nan=False) and str(result)
        except rf.InputError as error:
            messages.append(str(error))
    assert len(messages) > 200 and all("tuning is damaged" in message for message in messages)


def test_results_pickle_and_show_in_a_notebook(policy):
    truth, scores = pair(1, gap=1)
    for result in (rf.check(policy, truth, scores), rf.check(policy, None, scores)):
        assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
        assert result._repr_html_().startswith("<p>Drift detected")
        assert repr(result.drift).startswith("<drift in")
