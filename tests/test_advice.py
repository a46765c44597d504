"""A message's advice works when it is followed to the letter."""

import re
import shlex

import numpy as np
import pandas as pd
import pyarrow
import pytest

import rocfold as rf
from samples import areas, shape
from test_file_formats import rows_of, workbook
from test_long_tables import LONG, WIDE
from test_published_formats import MATRIX, TREES, TWO

FLAGS = pd.read_csv(shape("onehot_truth.csv"))
NAMES = np.array(["ash", "elm", "oak"])[TREES.truth]


def advised(message, flag):
    """The flag and its value, as the message spells them out for a shell."""
    *_, value = re.findall(rf"{flag} ('[^']*'|\S+)", message)
    return [flag, *shlex.split(value)]


def csv(table):
    return table.to_csv(index=False)


IGNORED = pd.concat([TREES, TREES[:2].assign(truth=-100)])
CASES = {
    "no header": (shape("no_header.csv"), [], "--columns", {"p": 0.9375}),
    "spaces, no header": (
        shape("spaces_no_header.txt"),
        ["--positive", "bonafide"],
        "--columns",
        {"score": 0.86},
    ),
    "no header, named classes": (
        TREES.assign(truth=NAMES).to_csv(index=False, header=False),
        [],
        "--columns",
        {"p": 0.9375},
    ),
    "no header, whole scores": (
        TWO.assign(score=(100 * TWO.score).round().astype(int)).to_csv(index=False, header=False),
        [],
        "--columns",
        {"score": 0.86},
    ),
    "two subjects": (
        "ref_subject_id probe_subject_id key score\n" + shape("four_columns.txt").read_text(),
        [],
        "--truth",
        {"score": 0.86},
    ),
    "a numbered truth": (
        shape("coded_truth.csv"),
        ["--truth", "target"],
        "--system",
        {"prediction": 0.9375},
    ),
    "numbered columns": (
        csv(pd.DataFrame(MATRIX).assign(truth=NAMES)),
        [],
        "--system",
        {"scores": 0.9375},
    ),
    "classes from 1": (csv(TREES.assign(truth=TREES.truth + 1)), [], "--system", {"p": 0.9375}),
    "awkward names": (
        csv(TREES.set_axis(["truth", "P: a b", "P: c", "P: d"], axis=1)),
        [],
        "--system",
        {"P": 0.9375},
    ),
    "an ignored index": (csv(IGNORED), [], "--missing-value", {"p": 0.9375}),
    "another mark": (csv(IGNORED.replace(-100, 255)), [], "--missing-value", {"p": 0.9375}),
    "another name": (csv(TWO.rename(columns={"truth": "y true"})), [], "--truth", {"score": 0.86}),
    "flags": (
        csv(FLAGS.rename(columns=lambda name: name.replace("true", "is"))),
        [],
        "--truth",
        {"p": 0.9375},
    ),
    "bare flags": (
        csv(FLAGS.rename(columns=lambda name: name.removeprefix("true_"))),
        [],
        "--truth",
        {"p": 0.9375},
    ),
    "a rare third class": (
        csv(TWO.assign(truth=[2, *TWO.truth[1:]])),
        ["--positive", "1"],
        "--labels",
        {"score": 0.86},
    ),
    "a long table": (csv(LONG.rename(columns={"model": "my net"})), [], "--long", WIDE),
    "a confidence": (
        shape("confidence.csv"),
        ["--system", "prediction_score"],
        "--system",
        {"prediction_score": 0.89},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_flag_and_its_value(case, run, write):
    file, options, flag, expected = CASES[case]
    path = write(file) if isinstance(file, str) else file
    message = run("evaluate", path, *options, "--folds", 0).err
    kept = [] if flag in options else options
    assert areas(run("evaluate", path, *kept, *advised(message, flag), "--json").json) == expected


def test_files_without_a_key(run):
    arguments = [shape("rowwise_a.csv"), shape("rowwise_b.csv"), "--truth", "target", "--json"]
    advice = advised(run("evaluate", *arguments).err, "--on")
    assert list(areas(run("evaluate", *arguments, *advice).json).values()) == [0.86, 0.76]


def test_joined_files_without_headers(run):
    arguments = [shape("trials.txt"), shape("trial_scores.txt"), "--on", "id"]
    for _ in range(2):
        arguments += advised(run("evaluate", *arguments).err, "--columns")
    assert areas(run("evaluate", *arguments, "--positive", "target", "--json").json) == {
        "score": 0.86
    }


def test_class_files_without_headers(run, write):
    parts = [TWO[TWO.truth == n].assign(id=[f"probe{k}" for k in range(10)]) for n in (0, 1)]
    texts = [part[["id", "score"]].to_csv(sep=" ", index=False, header=False) for part in parts]
    arguments = [write(text, f"{n}.txt") for n, text in enumerate(texts)]
    for _ in range(2):
        arguments += advised(run("evaluate", *arguments).err, "--columns")
    result = run("evaluate", *arguments, "--json").json
    assert (result["events"], areas(result)) == (20, {"score": 0.86})


def all_advised(message, flag):
    return [word for part in message.split(flag)[1:] for word in advised(flag + part, flag)]


def test_two_identities_without_a_header(run):
    message = run("evaluate", shape("four_columns.txt")).err
    advice = [*advised(message, "--columns"), *advised(message, "--truth")]
    assert areas(run("evaluate", shape("four_columns.txt"), *advice, "--json").json) == {
        "score": 0.86
    }


def test_labels_that_are_spelt_unlike_the_truth(run, write):
    table = pd.read_csv(shape("confidence.csv"))
    path = write(csv(table.assign(prediction_label="LABEL_" + table.prediction_label.astype(str))))
    advice = all_advised(run("evaluate", path).err, "--class")
    assert areas(run("evaluate", path, *advice, "--json").json)["prediction_score"] == 0.89


def test_features_beside_the_predictions(run, write):
    table = pd.read_csv(shape("confidence.csv"))
    path = write(csv(table.assign(age=20 + 60 * TWO.score, fare=3.5 + TWO.score)))
    result = run("evaluate", path, *all_advised(run("evaluate", path).err, "--system"), "--json")
    assert (areas(result.json), result.err) == (
        {"prediction_label": 0.8, "prediction_score": 0.89},
        "",
    )


def test_predictions_under_the_truths_name(run, write):
    truth = write(csv(TWO[["id", "truth"]]), "answers.csv")
    files = [truth, write(csv(TWO[["id"]].assign(truth=TWO.score)), "net.csv"), "--on", "id"]
    assert "name the other as FILE.COLUMN" in run("evaluate", *files).err
    result = run("evaluate", *files, "--truth", "answers.truth", "--json")
    assert list(areas(result.json).values()) == [0.86]


def test_sheets(run, tmp_path):
    sheets = {f"run {n}": rows_of(TWO[TWO.truth == n].drop(columns="truth")) for n in (0, 1)}
    path = workbook(tmp_path / "a.xlsx", **sheets)
    advice = advised(run("evaluate", path).err, "--sheet")
    assert areas(run("evaluate", path, *advice, "--positive", "run 1", "--json").json) == {
        "score": 0.86
    }


def test_repeated_ids(run, write):
    path = write(csv(LONG.rename(columns={"model": "visit"})))
    assert run("evaluate", path, *advised(run("evaluate", path).err, "--group")).err == ""
    path = write(csv(LONG.drop(columns="model")))
    assert run("evaluate", path, *advised(run("evaluate", path).err, "--group")).err == ""
    path = write(csv(LONG.drop(columns="id")[1:]))
    assert run("evaluate", path, *advised(run("evaluate", path).err, "--long")).err == ""


def test_a_truth_file_that_was_not_listed(run):
    scores, truth = shape("arrays_scores.npy"), shape("arrays_truth.npy")
    assert "list it among the files" in run("evaluate", scores, "--truth", truth).err
    assert areas(run("evaluate", scores, truth, "--truth", truth, "--json").json) == {
        "scores": 0.86
    }


def test_a_frame_of_probabilities_in_python():
    with pytest.raises(rf.InputError) as error:
        rf.evaluate(NAMES, pd.DataFrame(MATRIX))
    _, system = advised(str(error.value), "`system=`")
    assert areas(rf.evaluate(NAMES, pd.DataFrame(MATRIX), system=system, folds=0)) == {
        "scores": 0.9375
    }
    with pytest.raises(rf.InputError, match="pass a bare array in that order"):
        rf.hand_till(NAMES, pd.DataFrame(MATRIX))
    assert rf.hand_till(NAMES, MATRIX) == 0.9375


def write_stream(table, path):
    arrow = pyarrow.table(table)
    with pyarrow.ipc.new_stream(path, arrow.schema) as writer:
        writer.write_table(arrow)


@pytest.mark.parametrize(
    ("name", "save", "converted"),
    [
        ("it's.dta", pd.DataFrame.to_stata, "it's.csv"),
        ("a.pkl", pd.DataFrame.to_pickle, "a.csv"),
        ("a.orc", pd.DataFrame.to_orc, "a.csv"),
        (
            "a.avro",
            lambda table, path: pytest.importorskip("polars").from_pandas(table).write_avro(path),
            "a.csv",
        ),
        ("a.arrow", write_stream, "a.parquet"),
    ],
)
def test_the_line_that_converts_a_file(name, save, converted, run, tmp_path):
    save(TWO, tmp_path / name)
    exec(run("evaluate", tmp_path / name).err.partition("in Python: ")[2], {})
    assert areas(run("evaluate", tmp_path / converted, "--json").json) == {"score": 0.86}
