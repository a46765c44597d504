import pandas as pd
import pytest

import rocfold as rf

CLEAN = "truth,radar\nhit,0.9\nmiss,0.25\nhit,0.5\nmiss,0.75\n"
OPTIONS = ["--positive", "hit", "--folds", 0, "--json"]
CLASSES = "truth,p_a,p_b,p_c\na,0.7,0.2,0.1\nb,0.1,0.8,0.1\nc,0.2,0.2,0.6\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        "Trial 4, second run\n\n" + CLEAN,
        "Truth\n" + CLEAN,
        CLEAN.replace("0.25\n", "0.25\n\n,\n  \n") + ",\n\n",
        CLEAN.replace("truth", " Truth ").replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        '"","truth","radar"\n"1","hit",0.9\n"2","miss",0.25\n"3","hit",0.5\n"4","miss",0.75',
        "n,truth,radar,scene_id\n1,hit,0.9,7\n2,miss,0.25,7\n3,hit,0.5,8\n4,miss,0.75,9\n",
    ],
)
def test_files_as_people_save_them(text, run, write):
    expected = run("evaluate", write(CLEAN), *OPTIONS).json["systems"]
    assert run("evaluate", write(text, "a [1]*'.csv"), *OPTIONS).json["systems"] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("truth,radar\n", "no events"),
        (CLEAN.replace("truth", "label"), "no column 'truth'; its columns are 'label', 'radar'"),
        (CLEAN.replace("0.5", "NaN"), "column 'radar', row 4: the value is missing or NaN"),
        (CLEAN.replace("0.5", ""), "--drop-missing"),
        ("Title\n" + CLEAN.replace("hit,0.5", "\nhit,high"), "row 6: 'high' is not a number"),
        (CLEAN.replace("miss,0.25", ",0.25"), "column 'truth', row 3"),
        (CLEAN.replace("miss,0.25", "NA,0.25"), "row 3: 'NA' may be a missing truth or a class"),
        (CLEAN + "Total,2.4\n", "the rarest, 'Total', has 1"),
        (CLEAN.replace("0.5", "9007199254740993.0"), "more digits"),
        (CLEAN.replace("miss", "hit"), "only one class"),
        (CLEAN.replace("miss,0.75", "Miss,0.75"), "both 'Miss' and 'miss'"),
        (CLEAN.replace("0.5", "0,5"), "row 4: the row does not have the 2 cells"),
        (CLEAN.replace("hit,0.5", '"hit,0.5'), "quotation mark"),
        (CLEAN.replace("0.5", '"1,500"'), "decimals or thousands"),
        (CLEAN.replace("0.5", "9007199254740993"), "more digits"),
        ("truth,radar,radar\nhit,1,2\nmiss,2,1\n", "two columns named 'radar'"),
        ("truth,note\nhit,x\nmiss,y\n", "no column of scores"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_files_name_the_cause(text, message, run, write):
    result = run("evaluate", write(text), *OPTIONS)
    assert (result.status, result.out) == (2, "")
    assert message in result.err and "scores.csv" in result.err


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("radar.c,radar.b,radar.a", "radar"),
        (".pred_c,.pred_b,.pred_a", "pred"),
        ("Prob C,prob b,Prob A", "Prob"),
        ("P(c),P(b),P(a)", "P"),
        ("c,b,a", "scores"),
    ],
)
def test_class_columns_are_matched_by_name(header, name, run, write):
    text = f"truth,{header}\na,0.1,0.2,0.7\nb,0.1,0.8,0.1\nc,0.6,0.2,0.2\n"
    result = run("evaluate", write(text), "--json", "--folds", 0).json
    assert result["systems"][name]["untuned"]["value"] == 0


def test_one_class_name_may_end_another():
    labels = ["soil", "damp_soil", "very_damp_soil"]
    table = pd.DataFrame({f"s.{label}": [own == label for own in labels] for label in labels})
    result = rf.evaluate(labels, table * 1.0, folds=0)
    assert list(result.systems) == ["s"] and result.best.value == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLASSES.replace("p_c", "other"), "no column 'p_c'"),
        (CLASSES.replace("c,0.2", "b,0.2"), "'p_c' would then score a class"),
        ("truth,said\na,a\nb,b\nc,cc\n", "row 4: 'cc' is not one of"),
        ("truth,m1,m2,m3\n1,.1,.2,.3\n2,.4,.5,.6\n", "--system"),
    ],
)
def test_doubtful_columns_are_never_guessed(text, message, run, write):
    result = run("evaluate", write(text))
    assert result.status == 2 and message in result.err


def test_columns_with_other_names_and_the_columns_left(run, write):
    text = "truth,x,y,z,note,id\na,.7,.2,.1,k,4\nb,.1,.8,.1,l,9\nc,.2,.2,.6,m,2\n"
    result = run("evaluate", write(text), "--system", "net=c:z,a:x,b:y", "--folds", 0)
    assert "Columns used: net (x, y, z)" in result.out
    assert "Columns left: note (not named), id (not named)" in result.out


def test_the_truth_and_weights_in_a_frame_are_never_systems():
    table = pd.DataFrame({"y": [0, 1, 0, 1], "w": [1.0, 2, 3, 4], "s": [0.1, 0.9, 0.3, 0.2]})
    assert list(rf.evaluate(table.y, table, weights=table.w, folds=0).systems) == ["s"]
    assert list(rf.evaluate(table.y, table[["y", "s"]], weights=1 / table.s, folds=0).systems) == [
        "s"
    ]
    with pytest.warns(rf.RocfoldWarning, match="column '[yw]' equals the"):
        by_value = rf.evaluate(list(table.y), table, weights=table.w.to_numpy(), folds=0)
    assert list(by_value.systems) == ["s"]
    assert list(rf.evaluate("y", table, weights="w", folds=0).systems) == ["s"]


def test_labels_stored_as_floats_and_na_as_a_class(run, write):
    path = write("truth,said\n0,0.0\n1,1.0\n2,1.0\nNA,2.0\n2,\n")
    system = run("evaluate", path, "--drop-missing", "--json").json["systems"]["said"]
    assert (system["family"], system["dropped"]) == ("labels", {"": 1, "2": 1})
    assert rf.family([0, 1], [0.0, 1.0], kind="labels").best().value == 0
    assert rf.confusion(["NA", "EU"], ["NA", "NA"], labels=["EU", "NA"]).counts[1, 1] == 1


def test_missing_rows_are_dropped_per_system_and_jointly_in_fuse(run, write):
    path = write("truth,a,b\n0,.1,-999\n0,.2,.2\n1,NA,.8\n1,.9,.7\n1,.8,.9\n,.5,.5\n")
    options = ["--missing-value", "-999", "--folds", 0]
    systems = run("evaluate", path, *options, "--json").json["systems"]
    assert [systems[name]["dropped"] for name in "ab"] == [{"": 1, "1": 1}, {"": 1, "0": 1}]
    assert run("fuse", path, *options, "--json").json["events"] == 3
    assert "1 without a truth, 1 of 0, 1 of 1" in run("fuse", path, *options).out


@pytest.mark.parametrize(
    "costs",
    [
        "truth,hit,miss\nhit,0,4.5\nmiss,1,0\n",
        "Costs\n\n;Miss;HIT;\r\nmiss;0;1;\r\n Hit ;4,5;0;\r\n;;;\r\n",
    ],
)
def test_cost_files(costs, run, write):
    result = run("evaluate", write(CLEAN), *OPTIONS, "--costs", write(costs, "costs.csv")).json
    assert result["costliest_error"] == "deciding miss when the truth is hit costs 4.5"
    assert result["systems"]["radar"]["value"] == 0.25


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ("truth,hit,miss\nhit,0,4\n", "leaves out 'miss'"),
        ("truth,hit\nhit,0\nmiss,1\n", "leaves out 'miss'"),
        ("truth,hit,miss\nhit,0,-4\nmiss,1,0\n", "row 'hit', column 'miss'"),
        ("truth,hit,miss\nhit,0,lots\nmiss,1,0\n", "row 2: 'lots'"),
        ("truth,hit,miss\nhit,0,\nmiss,1,0\n", "row 2"),
        ("truth,hit,miss\nhit,0,1\nhit,0,2\nmiss,1,0\n", "twice"),
        ("hit,miss\n0,4\n1,0\n", "not laid out"),
    ],
)
def test_bad_cost_files(costs, message, run, write):
    result = run("evaluate", write(CLEAN), *OPTIONS, "--costs", write(costs, "costs.csv"))
    assert result.status == 2 and message in result.err and "costs.csv" in result.err
