"""Looks: several rows of one object, which get one decision."""

import io
import pickle
import random
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from rocfold.core.looks import WAYS, Combining
from rocfold.learning import dataset
from rocfold.policies.standalone_looks import combine_looks
from samples import noisy_probabilities, quiet


def tracks(objects, seed=0, glints=False):
    """Shuffled looks. With `glints`, a target shows in only one of its looks."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(3, 9, objects)
    track = np.repeat(np.arange(objects), sizes)
    truth = track % 2
    signal = 5.0 * np.r_[True, np.diff(track) > 0] if glints else 1.0
    table = pd.DataFrame(
        {
            "track": [f"T{index}" for index in track],
            "truth": truth,
            "radar": truth * signal + rng.normal(size=len(track)),
        }
    )
    return table.sample(frac=1, random_state=seed).reset_index(drop=True)


def way_of(policy):
    document = policy.to_dict()
    return (document.get("system") or document["inputs"][0])["looks"]["way"]


def test_the_result_is_that_of_combining_by_hand():
    table = tracks(400)
    result = rf.evaluate("truth", table, looks="track")
    by_hand = rf.evaluate("truth", table.groupby("track", sort=False).mean().astype({"truth": int}))
    assert result.events == 400 and way_of(result.best.policy) == "mean"
    assert result.best.held_out.to_dict() == by_hand.best.held_out.to_dict()
    decided = table.assign(decided=result.best.policy.predict(table))
    assert (decided.groupby("track").decided.nunique() == 1).all()
    assert "400 objects" in str(result) and "radar by their mean" in str(result)


def test_the_way_follows_the_events_and_beats_the_mean_on_new_ones():
    result = rf.recommend("truth", tracks(600, glints=True), looks="track")
    assert way_of(result.best.policy) == "maximum"
    new = tracks(6000, seed=1, glints=True)
    error = new.assign(wrong=result.best.policy.predict(new) != new.truth).groupby("track").mean()
    of_mean = rf.evaluate(error.truth, error.radar, folds=0).best.value
    assert error.wrong.mean() < of_mean / 5


def test_each_fold_chooses_its_way_from_its_own_objects(monkeypatch):
    sizes = []
    choose = dataset.in_best_way

    def recording(system, events):
        sizes.append(len(events))
        return choose(system, events)

    monkeypatch.setattr(dataset, "in_best_way", recording)
    rf.evaluate("truth", tracks(100), looks="track")
    assert sizes == [80] * 5


def test_a_guarantee_leaves_the_way_unchosen():
    options = {"limits": {"fpr": 0.1}, "guarantee": 0.9, "folds": 0}
    result = rf.evaluate("truth", tracks(400, glints=True), looks="track", **options)
    assert way_of(result.best.policy) == "mean" and result.best.guaranteed


def test_the_result_by_number_of_looks_is_that_of_the_first_ones(tmp_path):
    table = tracks(1000)
    result = rf.recommend("truth", table, looks="track", report=tmp_path / "page.html")
    assert list(result.by_looks) == [1, 2, 3, 5, 8]
    first = rf.recommend("truth", table.groupby("track", sort=False).first())
    assert result.by_looks[1].value == pytest.approx(first.best.held_out.value, abs=0.01)
    assert result.by_looks[8].value == pytest.approx(result.best.held_out.value, abs=0.01)
    assert result.by_looks[8].value < result.by_looks[1].value / 2
    assert list(result.to_dict()["by_looks"]) == ["1", "2", "3", "5", "8"]
    assert "What more looks buy" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(("of", "way"), [(of, way) for of in WAYS for way in WAYS[of]])
def test_every_way_is_exported_as_it_is_applied(of, way, width):
    rng = np.random.default_rng(0)
    objects = rng.permutation(np.arange(200) % 50)
    looks = rng.multinomial(10, [0.2, 0.3, 0.5], 200) / 10
    classes = ["a", "b", "c"]
    system = {
        "name": "s",
        "form": "class-scores",
        "classes": classes,
        "columns": [],
        "lower": False,
    }
    given = looks.tolist()
    if of == "labels":
        given = [classes[code] for code in looks.argmax(axis=1)]
        looks = np.eye(3)[looks.argmax(axis=1)]
    elif width == 1:
        system["form"] = "score"
        looks = looks[:, :1]
        given = looks[:, 0].tolist()
    combining = Combining("track", of, way)
    system["looks"] = vars(combining)
    exported = [
        combine_looks(system, {"looks": [given[row] for row in np.flatnonzero(objects == index)]})
        for index in range(50)
    ]
    assert np.allclose(combining(looks, objects, 50), exported, rtol=1e-11, atol=0)
    of_scores = replace(combining, of="scores")(looks, objects, 50)
    name = {"mean": "mean", "maximum": "max", "vote": "median"}.get(way)
    assert name is None or np.allclose(of_scores, pd.DataFrame(looks).groupby(objects).agg(name))


def mixed_table(objects=300):
    """Probabilities, labels and a score that runs the other way, with gaps among the looks."""
    rng = np.random.default_rng(0)
    track = rng.permutation(np.repeat(np.arange(objects), 4))
    truth = track % 2
    chances = noisy_probabilities(rng, truth, 2, signal=0.6)
    table = pd.DataFrame(
        {
            "track": track,
            "truth": np.array(["friend", "hostile"])[truth],
            "site": np.array(["north", "south"])[track // 2 % 2],
            "net.friend": chances[:, 0],
            "net.hostile": chances[:, 1],
            "crew": np.array(["friend", "hostile"])[truth ^ (rng.random(len(track)) < 0.3)],
            "distance": 3 * (track // 2 % 2) - truth + rng.normal(size=len(track)),
        }
    )
    is_spare = table.duplicated("track")
    for column in ("crew", "distance"):
        table.loc[is_spare & (rng.random(len(table)) < 0.2), column] = None
    return table


@quiet
@pytest.mark.parametrize(
    ("analysis", "options"),
    [
        (rf.evaluate, {}),
        (rf.fuse, {}),
        (rf.recommend, {}),
        (rf.recommend, {"by": "site"}),
        (rf.recommend, {"prices": {"net": 1, "crew": 2, "distance": 4}, "budget": 3}),
    ],
    ids=["evaluate", "fuse", "recommend", "by condition", "cascade"],
)
def test_every_policy_of_looks_saves_exports_applies_and_checks(analysis, options, run, tmp_path):
    table = mixed_table()
    scores, saved = tmp_path / "scores.csv", tmp_path / "policy.json"
    table.to_csv(scores, index=False)
    options = options | {"positive": "hostile", "lower": "distance", "folds": 2}
    result = pickle.loads(pickle.dumps(analysis("truth", scores, looks="track", **options)))
    points = getattr(result, "candidates", None) or {"": result.best, **result.systems}
    objects = [rows.to_dict("records") for _, rows in table.groupby("track", sort=False)]
    for point in points.values():
        point.policy.save(saved)
        applied = pd.read_csv(io.StringIO(run("apply", saved, scores).out))
        assert len(applied) == len(table)
        applied = applied.drop_duplicates(["track", "decision"])
        assert np.array_equal(pd.crosstab(applied.truth, applied.decision), point.confusion.counts)
        checked = rf.check(saved, "truth", scores)
        assert np.array_equal(checked.confusion.counts, point.confusion.counts)
        assert checked.events == rf.check(saved, scores=table).events == 300
        assert not checked.drift.detected and checked.price == pytest.approx(point.price)
        rf.load_policy(saved).export(tmp_path / "predict.py")
        predict = runpy.run_path(tmp_path / "predict.py")["predict"]
        assert list(map(predict, objects)) == applied.decision.tolist()
    with pytest.raises(ValueError, match="list of the looks"):
        predict(objects[0][0])


def test_a_cascade_of_looks_asks_a_function_about_whole_objects():
    table = tracks(300)
    table["camera"] = 1.2 * table.truth + np.random.default_rng(1).normal(size=len(table))
    options = {"prices": {"camera": 10}, "budget": 3, "folds": 0}
    policy = rf.recommend("truth", table, looks="track", **options).best.policy
    lazy = {"track": table.track, "radar": table.radar}
    lazy["camera"] = lambda rows: table.camera.to_numpy()[rows]
    assert np.array_equal(policy.predict(lazy), policy.predict(table))
    asked = pd.Series(policy.asked(lazy)["camera"]).groupby(table.track).mean()
    assert set(asked) == {0, 1} and asked.mean() == pytest.approx(0.3)


def test_test_events_are_objects_too():
    result = rf.recommend("truth", tracks(200), looks="track", test=tracks(150, seed=1))
    assert result.best.held_out.confusion.counts.sum() == 150 and result.by_looks is None


def test_looks_given_by_value_are_asked_for_by_that_name():
    table = tracks(100)
    policy = rf.evaluate(
        table.truth, table.radar.to_numpy(), looks=table.track.tolist()
    ).best.policy
    decided = policy.predict({"scores": table.radar, "looks": table.track})
    one = (table.track == "T3").to_numpy()
    assert set(policy.predict({"scores": table.radar[one], "looks": "T3"})) == set(decided[one])
    with pytest.raises(rf.InputError, match="combines the looks"):
        policy.predict(table.radar.to_numpy())


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("truth", {}, r"row \d+ .*the looks of 'T4' have different truths"),
        ("other", {"weights": "other"}, "different weights"),
        ("other", {"group": "other"}, "different groups"),
        ("other", {"by": "other"}, "different conditions"),
    ],
)
def test_the_looks_of_an_object_must_agree(column, options, message):
    table = tracks(50).assign(other=2)
    table.loc[(table.track == "T4").idxmax(), column] = 1
    with pytest.raises(rf.InputError, match=message):
        rf.evaluate("truth", table, looks="track", system="radar", **options)


def test_a_look_needs_an_object_and_an_object_needs_a_look():
    table = tracks(50)
    with pytest.raises(rf.InputError, match="which object it is of"):
        rf.evaluate("truth", table.assign(track=table.track.mask(table.index == 3)), looks="track")
    table.loc[table.track == "T4", "radar"] = np.nan
    with pytest.raises(rf.InputError, match="no output in any look at 1 of the objects"):
        rf.evaluate("truth", table, looks="track")
    assert (
        rf.evaluate("truth", table, looks="track", drop_missing=True).best.confusion.counts.sum()
        == 49
    )


def test_a_mixture_draws_once_for_each_object(tmp_path):
    table = tracks(300)
    table["radar"] = (table.radar > 0.5) * 1
    options = {"limits": {"fpr": 0.1}, "mixture": True, "save": tmp_path / "policy.json"}
    rf.evaluate("truth", table, looks="track", folds=0, **options)
    policy = rf.load_policy(tmp_path / "policy.json")
    decided = table.assign(decided=policy.predict(table, rng=1)).groupby("track", sort=False)
    assert (decided.decided.nunique() == 1).all()
    policy.export(tmp_path / "predict.py")
    predict, draws = runpy.run_path(tmp_path / "predict.py")["predict"], random.Random(1)
    exported = [predict(rows.radar.tolist(), draws) for _, rows in decided]
    assert exported == decided.decided.first().tolist()


def test_a_missing_look_does_not_count_among_the_first():
    table = tracks(300)
    gaps = table.drop_duplicates("track").assign(radar=np.nan)
    with_gaps = rf.recommend("truth", pd.concat([gaps, table], ignore_index=True), looks="track")
    assert with_gaps.by_looks[1] == rf.recommend("truth", table, looks="track").by_looks[1]
