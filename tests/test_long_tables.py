"""A row for each event and system gives what a row for each event does."""

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from samples import LEAKAGE, allows, areas, frame, shape

SONAR = frame("sonar.csv").iloc[::3].reset_index(drop=True)
SONAR["truth"] = (SONAR.truth == "mine").astype(int)
LONG = SONAR.assign(id=SONAR.index * 7 + 100).melt(
    ["id", "truth"], var_name="model", value_name="s"
)
WIDE = areas(rf.evaluate("truth", SONAR, folds=0))


def test_the_published_shapes(run):
    by_case = run("evaluate", shape("long_case.csv"), "--json").json
    assert areas(by_case) == {"modality 1": 0.82, "modality 2": 0.98}
    assert by_case["left"] == {"modality": "names the systems", "case": "names the events"}
    by_model = run("evaluate", shape("long_model.csv"), "--json").json
    assert (by_model["events"], areas(by_model)) == (10, {"forest": 1.0, "linear": 0.76})


VARIANTS = {
    "as it is": (LONG, {}),
    "shuffled": (LONG.sample(frac=1, random_state=0), {}),
    "with text for ids": (
        LONG.assign(id="e" + LONG.id.astype(str)).rename(columns={"id": "zq"}),
        {},
    ),
    "without ids": (
        LONG.sort_values("id", key=lambda ids: ids * 37 % 499, kind="stable").drop(columns="id"),
        {},
    ),
    "with row numbers": (LONG.reset_index(), {}),
    "with a key in two columns": (LONG.assign(fold=LONG.id % 2, id=LONG.id // 14), {}),
    "with more about each model": (LONG.assign(size=LONG.model.str.len(), time=LONG.s / 9), {}),
    "under any name": (LONG.rename(columns={"model": "zq"}), {"long": "zq"}),
    "with any key": (LONG.rename(columns={"id": "zq"})[::-1], {"long": "model", "on": "zq"}),
    "by row": (LONG.drop(columns="id"), {"long": "model", "on": "row"}),
    "with its column named": (LONG.assign(other=1 - LONG.s), {"system": "s"}),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("saved", [False, True])
def test_it_gives_the_wide_result(variant, saved, tmp_path):
    table, options = VARIANTS[variant]
    table.to_csv(tmp_path / "a.csv", index=False)
    result = rf.evaluate("truth", tmp_path / "a.csv" if saved else table, folds=0, **options)
    assert (result.events, areas(result)) == (len(SONAR), WIDE)


def test_systems_and_directions_go_by_their_names():
    assert list(rf.evaluate("truth", LONG, system=["Mid", "low"], folds=0).systems) == [
        "mid",
        "low",
    ]
    assert areas(rf.evaluate("truth", LONG.assign(s=-LONG.s), lower="s", folds=0)) == WIDE
    one_reversed = LONG.assign(s=LONG.s * np.where(LONG.model == "mid", -1, 1))
    assert areas(rf.evaluate("truth", one_reversed, lower="mid", folds=0)) == WIDE


def test_two_columns_name_the_systems_and_each_has_several_outputs():
    table = pd.concat([LONG.assign(reader=1), LONG.assign(reader=2, s=LONG.s**2)])
    crossed = areas(rf.evaluate("truth", table, folds=0))
    assert crossed == {f"{name} reader {n}": WIDE[name] for n in (1, 2) for name in WIDE}
    both = rf.evaluate("truth", LONG.assign(pred=(LONG.s > 0.5).astype(int)), folds=0)
    assert list(both.systems)[:3] == ["low.s", "low.pred", "mid.s"]


def test_scores_per_class():
    vehicle = frame("vehicle.csv")[::4]
    parts = [
        vehicle.filter(like=name).rename(columns=lambda column: "p_" + column.partition(".")[2])
        .assign(truth=vehicle.truth, method=name, row=vehicle.index)
        for name in ("shape", "moments")
    ]  # fmt: skip
    wide = areas(rf.evaluate("truth", vehicle, folds=0))
    assert areas(rf.evaluate("truth", pd.concat(parts), folds=0)) == wide
    by_class = parts[0].drop(columns="method").melt(["row", "truth"], var_name="k", value_name="p")
    by_class["k"] = by_class.k.str.removeprefix("p_")
    result = rf.evaluate("truth", by_class, folds=0)
    assert areas(result) == {"p": wide["shape"]}
    assert rf.check(result.best.policy, "truth", by_class).confusion == result.best.confusion


def test_weights_and_groups_are_the_events():
    extra = {"w": 1 + np.arange(len(SONAR)) % 3, "g": np.arange(len(SONAR)) // 2 % 11}
    long = LONG.assign(**{name: np.tile(values, 3) for name, values in extra.items()})
    options = {"weights": "w", "group": "g", "folds": 2}
    wide = rf.evaluate("truth", SONAR.assign(**extra), **options).systems["mid"]
    assert (
        rf.evaluate("truth", long, **options).systems["mid"].held_out.value == wide.held_out.value
    )
    with pytest.raises(rf.InputError, match="same event has another value"):
        rf.evaluate("truth", long.assign(w=np.arange(len(long))), **options)


def test_a_missing_row_is_a_missing_score():
    with pytest.raises(rf.InputError, match="an event that has no row for 'low'"):
        rf.evaluate("truth", LONG[1:], folds=0)
    result = rf.evaluate("truth", LONG[1:], drop_missing=True, folds=0)
    assert [system.events for system in result.systems.values()] == [69, 70, 70]


def test_a_misspelt_system_does_not_hide_the_shape():
    table = LONG.copy()
    table.loc[5, "model"] = "LOW"
    assert areas(rf.evaluate("truth", table, folds=0)) == WIDE
    table.loc[5, "model"] = "lwo"
    with pytest.raises(rf.InputError, match="an event that has no row for 'low'"):
        rf.evaluate("truth", table, folds=0)


def test_a_bad_cell_is_named_by_its_own_row(run, write):
    table = LONG.astype({"s": object})
    table.loc[100, "s"] = "high"
    assert "column 's', row 102: 'high'" in run("evaluate", write(table.to_csv(index=False))).err


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pd.concat([LONG, LONG[:1]]), {"on": "id"}, "the same event and system"),
        (
            LONG.assign(truth=np.r_[1 - LONG.truth[0], LONG.truth[1:]]),
            {"on": "id"},
            "another value",
        ),
        (LONG.drop(columns="id")[1:], {"on": "row"}, "different numbers of rows"),
        (LONG.drop(columns="id").sample(frac=1, random_state=0), {}, "nothing shows which rows"),
        (LONG.assign(model=LONG.index, id=LONG.index), {"on": "id"}, "share hardly any events"),
    ],
)
def test_rows_that_cannot_be_paired(table, options, message):
    with pytest.raises(rf.InputError, match=message):
        rf.evaluate("truth", table, long="model", **options)


def test_rows_that_may_be_events_stay_events():
    visits = LONG.rename(columns={"model": "visit", "id": "patient"})
    with pytest.warns(rf.RocfoldWarning, match="each 'patient' is repeated"):
        assert rf.evaluate("truth", visits, folds=0).events == len(LONG)
    assert rf.evaluate("truth", visits, group="patient", folds=0).events == len(LONG)
    assert rf.evaluate("truth", LONG, group="id", folds=0).events == len(LONG)
    assert rf.evaluate("truth", LONG, long="none", folds=0).events == len(LONG)
    with pytest.warns(rf.RocfoldWarning, match="so they were pooled"):
        assert rf.evaluate("truth", LONG.assign(id=LONG.index)[5:], folds=0).events == len(LONG) - 5


def test_rows_are_not_paired_against_their_ids_or_by_sorted_truths():
    mixed = LONG.sort_values("id", key=lambda ids: ids * 37 % 499, kind="stable")
    for table in (mixed.assign(id=np.arange(len(LONG)) * 3), LONG.drop(columns="id")):
        with pytest.warns(rf.RocfoldWarning, match="so they were pooled"):
            assert rf.evaluate("truth", table, folds=0).events == len(LONG)


def test_two_eyes_are_not_two_classes():
    eyes = LONG[LONG.model != "high"].rename(columns={"id": "patient"})
    eyes["eye"] = (eyes.pop("model") == "low").astype(int)
    assert rf.evaluate("truth", eyes, group="patient", system="s", folds=0).events == len(eyes)
    with pytest.warns(rf.RocfoldWarning, match="with a row for each 'eye'"):
        assert rf.evaluate("truth", eyes, system="s", folds=0).events == len(eyes)


def test_readers_are_crossed_with_a_column_of_any_name():
    table = pd.concat([LONG.assign(treatment=1), LONG.assign(treatment=2, s=LONG.s**2)])
    found = areas(rf.evaluate("truth", table, folds=0))
    assert found == {f"{name} treatment {n}": WIDE[name] for n in (1, 2) for name in WIDE}


def test_a_class_that_is_named_like_row_numbers():
    table = LONG.assign(truth=np.where(LONG.truth, "Yes", "No"), No=1 - LONG.s)
    assert areas(rf.evaluate("truth", table.rename(columns={"s": "Yes"}), folds=0)) == WIDE
    with_labels = table.rename(columns={"s": "Yes"}).assign(
        pred=np.where(LONG.s > 0.5, "Yes", "No")
    )
    assert list(rf.evaluate("truth", with_labels, folds=0).systems)[:2] == ["low", "low.pred"]


def test_a_column_of_the_event_and_a_confidence_are_read_again():
    table = LONG.assign(
        age=np.tile(SONAR.low**2, 3), label=(LONG.s > 0.5) * 1, conf=np.maximum(LONG.s, 1 - LONG.s)
    ).drop(columns="s")
    for options in ({}, {"system": "label+conf"}):
        result = rf.evaluate("truth", table, test=table, **options)
        assert WIDE["mid"] in areas(result).values()
        assert all(system.held_out.value == system.value for system in result.systems.values())


def test_weights_for_each_row_are_refused():
    with pytest.raises(rf.InputError, match="must be names of its columns"):
        rf.evaluate("truth", LONG, weights=np.ones(len(LONG)))


def test_new_rows_without_a_key_say_how_to_pair_them(run, write, tmp_path):
    rf.evaluate("truth", LONG, folds=0, save=tmp_path / "p.json")
    arguments = ["apply", tmp_path / "p.json", write(LONG[["model", "s"]].to_csv(index=False))]
    assert run(*arguments).err.endswith("give --on row\n")
    assert len(run(*arguments, "--long", "model", "--on", "row").out.split()) == len(LONG) + 1


def test_a_system_that_is_named_model_is_not_a_list_of_them():
    table = SONAR.assign(model=(SONAR.low > 0.5).astype(int), reader=(SONAR.mid * 5).round())
    assert list(rf.evaluate("truth", table, folds=0).systems)[3:] == ["model", "reader"]


def test_the_truth_in_a_file_of_its_own(run, write):
    truth = write(LONG[["id", "truth"]].drop_duplicates().to_csv(index=False), "answers.csv")
    scores = write(LONG.drop(columns="truth").to_csv(index=False))
    assert "--long" in run("evaluate", truth, scores, "--on", "id").err
    result = run("evaluate", truth, scores, "--on", "id", "--long", "model", "--json")
    assert areas(result.json) == WIDE


@allows(LEAKAGE)
@pytest.mark.parametrize("command", ["evaluate", "fuse", "recommend"])
def test_its_policy_decides_long_tables(command, run, write, tmp_path):
    path = write(LONG.to_csv(index=False))
    saved = tmp_path / "policy.json"
    assert run(command, path, "--save", saved, "--test", path).status == 0
    policy = rf.load_policy(saved)
    decided = policy.predict({name: SONAR[name] for name in WIDE}).astype(int)
    confusion = rf.confusion(SONAR.truth.astype(str), decided.astype(str)).to_dict()
    assert run("check", saved, path, "--json").json["confusion"] == confusion
    new = write(LONG.drop(columns="truth").to_csv(index=False), "new.csv")
    assert run("check", saved, new, "--json").json["events"] == len(SONAR)
    assert run("apply", saved, new, "-o", tmp_path / "out.csv").status == 0
    assert pd.read_csv(tmp_path / "out.csv").decision.tolist() == np.tile(decided, 3).tolist()


def test_new_events_may_have_the_winner_alone(run, write, tmp_path):
    best = rf.evaluate("truth", LONG, system="mid", folds=0, save=tmp_path / "p.json").best
    new = write(LONG[LONG.model == "mid"].drop(columns="truth").to_csv(index=False))
    decided = [line[-1] for line in run("apply", tmp_path / "p.json", new).out.split()[1:]]
    assert decided == best.policy.predict(SONAR.mid).astype(str).tolist()
