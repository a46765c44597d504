"""Conditions: their figures, limits that hold in each, and policies by condition."""

import io
import json
import pickle
import runpy

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from rocfold.conditional.corrections import CorrectionFeatures
from rocfold.conditional.likelihood import CellLikelihood
from samples import (
    noisy_probabilities,
    quiet,
    small_truth,
    small_weights,
    tied_scores,
    uneven_costs,
)

# How far the camera sees, and how much the weather alone raises its score.
WEATHERS = {"clear": (3.0, 0.0), "rain": (2.0, 0.3), "fog": (0.3, 1.5)}


def sightings(size, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < 0.4).astype(int)
    weather = rng.choice(list(WEATHERS), size, p=[0.5, 0.3, 0.2])
    gap, shift = np.array([WEATHERS[name] for name in weather]).T
    return pd.DataFrame(
        {
            "truth": truth,
            "weather": weather,
            "km": rng.uniform(0, 20, size).round(2),
            "radar": 1.8 * truth + rng.normal(size=size),
            "camera": gap * truth + shift + rng.normal(size=size),
        }
    )


SYSTEMS = {"system": ["radar", "camera"]}


def by_name(figures):
    return {tuple(each.condition.values()): each for each in figures.conditions}


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse, rf.recommend])
def test_each_condition_has_its_own_part_of_the_figures(analysis, tmp_path):
    table = sightings(1500)
    options = {"by": ["weather", "km=10"], "limits": {"fpr": 0.1}, "report": tmp_path / "page.html"}
    result = analysis("truth", table, **options, **SYSTEMS)
    best = result.best
    decided = table.assign(decided=best.policy.predict(table), band=table.km >= 10)
    for (weather, is_far), rows in decided.groupby(["weather", "band"]):
        figures = by_name(best)[weather, "≥10" if is_far else "<10"]
        assert np.array_equal(figures.confusion.counts, pd.crosstab(rows.truth, rows.decided))
        assert figures.events == len(rows)
        assert figures.value == pytest.approx(rows.decided[rows.truth == 1].mean())
        assert figures.limits[0].value == pytest.approx(rows.decided[rows.truth == 0].mean())
    held_out = best.held_out
    total = sum(each.confusion.counts for each in held_out.conditions)
    assert np.array_equal(total, held_out.confusion.counts)
    assert all(each.interval[0] < each.value <= each.interval[1] for each in held_out.conditions)
    assert held_out.difference.detected and held_out.difference.worst["fpr"]["weather"] == "fog"
    saved = json.loads(json.dumps(best.to_dict(), allow_nan=False))["held_out"]["conditions"][0]
    assert set(saved) == {"condition", "events", "value", "interval", "confusion", "limits"}
    rows = result.to_frame().dropna(subset="condition")
    assert rows.events.sum() % 1500 == 0 and rows["0 as 1"].notna().all()
    for text in (str(result), result._repr_html_(), (tmp_path / "page.html").read_text()):
        assert "The conditions differ" in text and "fog" in text


def test_every_way_of_giving_conditions_agrees():
    table = sightings(300)
    scores = {"radar": table.radar}
    spoilt = table.assign(
        weather=table.weather.mask(table.index % 7 == 0, table.weather.str.upper())
    )
    results = [
        rf.evaluate("truth", table, by="weather", system="radar"),
        rf.evaluate("truth", spoilt, by=["WEATHER"], system="radar"),
        rf.evaluate("truth", table.drop(columns=["km", "camera"]), by=table.weather),
        rf.evaluate(table.truth, scores, by=table.weather.tolist()),
        rf.evaluate(table.truth, scores, by={"sky": table.weather.to_numpy()}),
        rf.evaluate(table.truth, scores, by=table[["weather"]]),
        rf.evaluate(table.truth, scores, by=[table.weather.astype("category")]),
        rf.evaluate(table.truth, scores | {"weather": table.weather}, by="weather"),
    ]
    found = [
        {name: each.value for name, each in by_name(one.best.held_out).items()} for one in results
    ]
    assert all(values == found[0] for values in found) and len(found[0]) == 3
    assert all(list(result.systems) == ["radar"] for result in results)


def test_a_value_that_needs_an_absent_class_is_undefined():
    table = sightings(400)
    table.loc[table.weather == "fog", "truth"] = 0
    result = rf.evaluate("truth", table, system="radar", by="weather", limits={"fpr": 0.2})
    fog = by_name(result.best.held_out)["fog",]
    assert np.isnan(fog.value) and fog.limits[0].value > 0
    assert result.best.held_out.worst_condition.condition != fog.condition
    assert "undefined" in str(result)
    balanced = rf.evaluate("truth", table, system="radar", by="weather", priors="equal")
    assert np.isnan(by_name(balanced.best)["fog",].value)


def test_the_worst_condition_is_not_the_unluckiest_small_one():
    rng = np.random.default_rng(0)
    site = np.r_[np.repeat([0, 1, 2], 2000), np.repeat(np.arange(3, 43), 4)]
    truth = np.arange(len(site)) % 2
    scores = truth * np.where(site == 1, 1.2, 2.4) + rng.normal(size=len(site))
    held_out = rf.evaluate(truth, scores, by=site).best.held_out
    assert max(held_out.conditions, key=float).events == 4
    assert held_out.worst_condition.condition == {"condition": 1}


def test_conditions_that_are_single_groups_cannot_be_told_from_them():
    table = sightings(600).assign(site=np.arange(600) // 60)
    result = rf.evaluate("truth", table, system="radar", by="site", group="site")
    assert result.best.held_out.difference.p is None and "cannot be tested" in str(result)


@quiet
@pytest.mark.parametrize("seed", range(40))
def test_a_threshold_under_limits_in_each_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    truth = small_truth(rng, 2, most=40)
    scores = tied_scores(rng, len(truth)) + truth
    sites = rng.integers(3, size=len(truth))
    weights = small_weights(rng, len(truth))
    each = np.ones(len(truth)) if weights is None else weights
    costs = uneven_costs(rng, 2)
    limits = {"fpr": rng.choice([0.1, 0.3, 0.6])} | ({"fnr": 0.7} if seed % 2 else {})
    allowed = []
    ranks = np.unique(scores, return_inverse=True)[1]
    for cut in range(ranks.max() + 2):
        decided = (ranks >= cut).astype(int)
        cells = [(truth == label) & (sites == site) for label in (0, 1) for site in range(3)]
        worsts = np.repeat([limits["fpr"], limits.get("fnr", 1)], 3)
        if all(
            each[cell] @ (decided != truth)[cell] <= worst * each[cell].sum() + 1e-9
            for cell, worst in zip(cells, worsts)
        ):
            allowed.append(np.average(costs[truth, decided], weights=weights))
    options = {"costs": costs, "weights": weights, "limits": limits, "folds": 0}
    if not allowed:
        with pytest.raises(rf.InfeasibleError, match="No policy meets"):
            rf.evaluate(truth, scores, by=sites, limits_in_each=True, **options)
        return
    best = rf.evaluate(truth, scores, by=sites, limits_in_each=True, **options).best
    assert best.value == pytest.approx(min(allowed)) and best.optimal


@quiet
@pytest.mark.parametrize("guarantee", [None, 0.9])
@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse, rf.recommend])
@pytest.mark.parametrize("limits", [{"0:1": 0.08}, {"0:1": 0.15, "2:0": 0.15}], ids=len)
def test_limits_hold_in_each_condition_for_any_family(analysis, guarantee, limits):
    rng = np.random.default_rng(1)
    truth = np.arange(2700) % 3
    site = rng.integers(3, size=len(truth))
    signal = np.array([2.5, 1.5, 0.7])[site, None]
    systems = {name: noisy_probabilities(rng, truth, 3, signal) for name in "ab"}
    options = {"by": site, "limits": limits, "folds": 0}
    pooled = rf.evaluate(truth, systems, **options).best
    assert any(limit.status == "broken" for each in pooled.conditions for limit in each.limits)
    best = analysis(truth, systems, limits_in_each=True, guarantee=guarantee, **options).best
    name = best.policy.to_dict().get("system", {}).get("name")
    decided = best.policy.predict(systems[name] if name else systems | {"condition": site})
    for rate, worst in limits.items():
        label, decision = map(int, rate.split(":"))
        rates = [np.mean(decided[(truth == label) & (site == k)] == decision) for k in range(3)]
        assert max(rates) <= worst
    assert best.limits[-1].value == pytest.approx(max(rates))
    assert best.guaranteed is (guarantee and True) and best.value < 0.45


def test_a_guarantee_names_the_condition_that_is_too_small():
    with pytest.raises(
        rf.InfeasibleError, match=r"in each condition; those of weather fog are worth"
    ):
        rf.evaluate(
            "truth",
            sightings(600),
            system="radar",
            by="weather",
            limits={"fpr": 0.02},
            limits_in_each=True,
            guarantee=0.95,
        )


def test_a_policy_by_condition_nears_the_best_possible_on_new_events():
    result = rf.recommend("truth", sightings(3000), by="weather", **SYSTEMS)
    assert (result.name, result.condition_verdict) == ("score fusion by condition", "better")
    new = sightings(60_000, seed=1)
    gap, shift = np.array([WEATHERS[name] for name in new.weather]).T
    log_odds = 1.8 * (new.radar - 0.9) + gap * (new.camera - shift - gap / 2) + np.log(0.4 / 0.6)
    least = np.mean((log_odds > 0) != new.truth)
    ours, shared = (
        np.mean(result.candidates[name].policy.predict(new) != new.truth)
        for name in (result.name, "score fusion")
    )
    assert ours < 1.06 * least and shared > 1.15 * least
    chances = result.best.policy.probabilities(new)[:, 1]
    for _, rows in new.assign(chance=chances).groupby("weather"):
        assert rows.chance.mean() == pytest.approx(rows.truth.mean(), abs=0.03)


def test_conditions_that_do_not_matter_leave_the_shared_policy():
    table = sightings(2000)
    result = rf.recommend("truth", table, by="km=5,10,15", **SYSTEMS)
    assert (result.name, result.condition_verdict) == ("score fusion", "not-shown")
    assert not result.best.held_out.difference.detected
    refined = result.candidates["score fusion by condition"].policy
    assert np.array_equal(refined.predict(table), result.best.policy.predict(table))


@pytest.fixture(scope="module", params=[False, True], ids=["one rule", "a rule in each"])
def result(request):
    table = sightings(2000)
    table.loc[:3, "weather"] = "snow"
    options = {"limits": {"fpr": 0.05}, "limits_in_each": request.param, "folds": 0}
    return rf.recommend("truth", table, by=["weather", "km=10"], **options, **SYSTEMS)


def test_small_and_unseen_conditions_lean_on_the_shared_policy(result):
    new = sightings(3000, seed=2)
    policy, shared = result.best.policy, result.candidates["score fusion"].policy
    assert np.array_equal(policy.predict(new.assign(weather="hail")), shared.predict(new))

    def distance(weather):
        return np.abs(policy.probabilities(new.assign(weather=weather)) - shared.probabilities(new))

    assert distance("hail").max() == 0
    assert distance("snow").mean() < distance("fog").mean() / 2


def test_it_saves_exports_applies_and_checks(result, run, tmp_path):
    table = sightings(2000)
    table.loc[:3, "weather"] = "snow"
    saved, scores = tmp_path / "policy.json", tmp_path / "scores.csv"
    result.best.policy.save(saved)
    table.to_csv(scores, index=False)
    policy = pickle.loads(pickle.dumps(rf.load_policy(saved)))
    assert policy == result.best.policy and policy.by == ("weather", "km=10")
    applied = pd.read_csv(io.StringIO(run("apply", saved, scores).out))
    assert np.array_equal(
        pd.crosstab(applied.truth, applied.decision), result.best.confusion.counts
    )
    checked = run("check", saved, scores, "--by", "weather", "--by", "km=10", "--json").json
    tuned = result.best.to_dict()
    assert [each["confusion"] for each in checked["conditions"]] == [
        each["confusion"] for each in tuned["conditions"]
    ]
    assert checked["limits"][0]["value"] == tuned["limits"][0]["value"]

    new = sightings(400, seed=3).drop(columns="truth")
    new.loc[::9, "weather"] = "HAIL"
    new.loc[1::9, "weather"] = " Fog"
    new.loc[2::9, "camera"] = np.nan
    new.loc[3, "km"] = 10
    policy.export(tmp_path / "predict.py")
    exported = runpy.run_path(tmp_path / "predict.py")
    events = new.to_dict("records")
    assert list(map(exported["predict"], events)) == policy.predict(new).tolist()
    assert list(map(policy.predict, events[:20])) == policy.predict(new[:20]).tolist()
    chances = [list(exported["probabilities"](event).values()) for event in events]
    assert np.allclose(chances, policy.probabilities(new))
    new.to_csv(scores, index=False)
    assert (
        "45 of the rows are in a condition that the tuning never saw"
        in run("apply", saved, scores).err
    )

    for predict in (policy.predict, exported["predict"]):
        with pytest.raises(ValueError, match="weather"):
            predict(events[0] | {"weather": None})
        with pytest.raises(ValueError, match="weather"):
            predict({"radar": 1.0, "camera": 1.0, "km": 3})


def test_check_judges_the_limits_in_the_conditions_that_they_were_for():
    options = {"by": "weather", "limits": {"fpr": 0.1}, "limits_in_each": True, "folds": 0}
    policy = rf.evaluate("truth", sightings(3000), system="radar", **options).best.policy
    new = sightings(6000, seed=1)
    new.radar += np.where(new.weather == "fog", 0.5, -0.2)
    checked = rf.check(policy, "truth", new)
    assert checked.broken and checked.limits[0].condition == {"weather": "fog"}
    assert checked.to_frame().condition.dropna().tolist()[1] == "weather fog"
    assert rf.check(policy, "truth", new, by="km=10").limits == checked.limits
    pooled = rf.check(policy, "truth", new.drop(columns="weather"))
    assert not pooled.broken and "judged here over all the events" in pooled.notes[0]


def test_test_events_have_conditions_too():
    test = sightings(900, seed=1).replace({"rain": "snow"})
    result = rf.recommend("truth", sightings(900), by="weather", test=test, **SYSTEMS)
    found = {name: each.events for (name,), each in by_name(result.best.held_out).items()}
    assert found == test.weather.value_counts().to_dict()


def test_a_long_table_keeps_its_conditions(run, tmp_path):
    table = sightings(600).drop(columns="km").rename_axis("event").reset_index()
    long = table.melt(["event", "truth", "weather"], var_name="model", value_name="score")
    long.to_csv(tmp_path / "long.csv", index=False)
    flags = ["--by", "weather", "--folds", "0", "--save", tmp_path / "policy.json", "--json"]
    best = run("recommend", tmp_path / "long.csv", *flags).json["best"]
    wide = rf.recommend("truth", table, by="weather", folds=0, **SYSTEMS).best
    assert best["policy"]["kind"] == "by-condition" and best["value"] == pytest.approx(wide.value)
    applied = pd.read_csv(
        io.StringIO(run("apply", tmp_path / "policy.json", tmp_path / "long.csv").out)
    )
    assert np.mean(applied.decision != applied.truth) == pytest.approx(wide.value)


def test_the_curvature_is_the_slope_of_the_slope():
    rng = np.random.default_rng(0)
    features = CorrectionFeatures(rng.normal(size=(2, 3, 30)), rng.normal(size=(2, 30)))
    truth, weights = rng.integers(3, size=30), rng.uniform(0.5, 2, 30)
    likelihood = CellLikelihood(
        features, rng.normal(size=(3, 30)), truth, weights, np.zeros(30, int), (1, 1)
    )
    _, curvature = likelihood.derivatives(likelihood.logits(np.zeros(8)))
    for row, step in zip(curvature[0, 0], 1e-6 * np.eye(8)):
        ahead, behind = (likelihood.derivatives(likelihood.logits(at))[0] for at in (step, -step))
        assert np.allclose((behind - ahead).ravel() / 2e-6, row, atol=1e-5)


def test_a_row_without_a_condition_is_refused_or_dropped():
    table = sightings(300)
    table.loc[7, "weather"] = None
    with pytest.raises(rf.InputError, match=r"'weather', row 7 .* needs its condition"):
        rf.evaluate("truth", table, by="weather", **SYSTEMS)
    result = rf.evaluate("truth", table, by="weather", drop_missing=True, **SYSTEMS)
    assert sum(each.events for each in result.best.conditions) == 299


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "wether"}, "no column 'wether'"),
        ({"by": "km"}, "Cut them into bands"),
        ({"by": "km=10,5"}, "rising edges"),
        ({"by": "weather=5"}, "is not a number"),
        ({"by": ["weather", "weather=1"]}, "one column twice"),
        ({"by": np.arange(1200)}, "1,200 conditions; the limit is 1,000"),
        ({"by": np.arange(30) % 2}, "has 30 rows"),
        ({"by": ["weather", "weather"]}, "one column twice"),
        ({"by": ["1.1", "1.10", "1.2"] * 400}, "read as one number"),
        ({"by": pd.cut(np.arange(1200), 3)}, "give the numbers themselves"),
        ({"by": pd.to_timedelta(np.arange(1200) % 3, "h")}, "durations"),
        ({"by": "side"}, "truth in disguise"),
        ({"by": "type"}, "truth in disguise: each of its values"),
        ({"by": "truth"}, "truth in disguise"),
        ({"by": "weather", "limits_in_each": True}, "needs `limits=`"),
        ({"limits": {"fpr": 0.1}, "limits_in_each": True}, "conditions in `by=`"),
    ],
)
def test_bad_conditions_are_refused(options, message):
    table = sightings(1200)
    table = table.assign(
        side=np.where(table.truth, "red", "blue"), type=table.truth * 9 + table.index % 4
    )
    with pytest.raises(rf.InputError, match=message):
        rf.recommend("truth", table, **options, **SYSTEMS)


def test_a_condition_that_follows_from_the_class_is_refused_and_a_near_one_is_doubted():
    rng = np.random.default_rng(0)
    truth = np.arange(400) % 4
    scores = noisy_probabilities(rng, truth, 4)
    with pytest.raises(rf.InputError, match="each class has just one of its values"):
        rf.evaluate(truth, scores, by=truth // 2)
    with pytest.warns(rf.RocfoldWarning, match="all but gives the truth away"):
        rf.evaluate(truth, scores, by=np.roll(truth, 1) * (np.arange(400) > 4), folds=0)


DAYS = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"])


@pytest.mark.parametrize(
    ("tuned", "new"),
    [
        (DAYS, ["2024-01-01", "2024-01-02 00:00:00", "2024-01-03T00:00"]),
        (DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"), DAYS.tz_localize("UTC")),
        (list(DAYS.date), DAYS),
        (np.float32([0.1, 0.2, 0.3]), [0.1, 0.2, 0.3]),
        ([True, True, False], [1, 1, 0]),
        ([1, 2, 3], ["1.0", "2.0", "3.0"]),
    ],
)
def test_a_condition_is_known_however_its_format_spells_it(tuned, new, tmp_path):
    table = sightings(900)
    codes = pd.Categorical(table.weather, list(WEATHERS)).codes
    before, after = (table.assign(weather=pd.Index(values)[codes]) for values in (tuned, new))
    policy = rf.recommend("truth", before, by="weather", folds=0, **SYSTEMS).best.policy
    expected = policy.predict(before).tolist()
    assert policy.predict(table).tolist() != expected == policy.predict(after).tolist()
    policy.export(tmp_path / "predict.py")
    for predict in (policy.predict, runpy.run_path(tmp_path / "predict.py")["predict"]):
        assert list(map(predict, after[:100].to_dict("records"))) == expected[:100]
        for gap in (pd.NA, pd.NaT):
            with pytest.raises(ValueError, match=r"missing|lacks"):
                predict({"radar": 1, "camera": 1, "weather": gap})
