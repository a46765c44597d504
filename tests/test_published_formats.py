"""Files as people publish them: spaces, no header, JSON, arrays, sheets, and rows in one order."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from rocfold.inputs.files import arrays, delimited, records
from samples import areas, shape
from test_file_formats import rows_of, workbook

TWO = pd.read_json(shape("lines.jsonl"), lines=True)
TREES = pd.read_csv(shape("no_header.csv"), names=["truth", "p.0", "p.1", "p.2"]).astype(
    {"truth": int}
)
MATRIX = TREES.filter(like="p.").to_numpy()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("spaces_header.txt", {"score": 0.86}),
        ("lines.jsonl", {"score": 0.86}),
        ("arrays_scores.npy arrays_truth.npy", {"scores": 0.86}),
        ("spaces_no_header.txt --columns id,truth,score --positive bonafide", {"score": 0.86}),
        ("no_header.csv --columns truth,p0,p1,p2", {"p": 0.9375}),
        ("rowwise_a.csv rowwise_b.csv --truth target --on row",
            {"rowwise_a.prediction": 0.86, "rowwise_b.prediction": 0.76}),
        ("sheet_per_class.xlsx --positive TP", {"rating": 0.86}),
        ("sheet_per_class.xlsx --sheet 0=FP,1=TP", {"rating": 0.86}),
        ("weka_distribution.csv --truth actual", {"distribution": 0.9375}),
        ("weka_distribution_binary.csv --truth actual", {"predicted": 0.75, "distribution": 0.86}),
        ("trials.txt trial_scores.txt --columns trials=a,b,truth --columns trial_scores=a,b,llr "
            "--on a --on b --positive target", {"llr": 0.86}),
    ],
)  # fmt: skip
def test_the_shipped_shapes(arguments, expected, run, monkeypatch):
    monkeypatch.chdir(shape(""))
    assert areas(run("evaluate", *arguments.split(), "--json").json) == expected


def spaced(form, header="truth score"):
    rows = [form.format(**row, n=n) for n, row in enumerate(TWO.to_dict("records"), 1)]
    return "\n".join([header, *rows]) + "\n"


TEXTS = {
    "aligned": spaced("{truth:5}   {score:8.3f} ", " truth     score"),
    "tabs among spaces": spaced("{truth} \t {score}"),
    "a comment for a header": spaced("{truth:.18e} {score:.18e}", "# truth score"),
    "a title": "The truth of trial 4, second run\n\n" + spaced("{truth} {score}"),
    "decimal commas": spaced("{truth} {score}").replace(".", ","),
    "from R": spaced('"{n}" "a note" {truth} {score}', '"my note" "truth" "score"'),
    "Windows": spaced("{truth} {score}").replace("\n", "\r\n") + "\r\n",
    "commas, and spaces in cells": spaced("a long note,{truth},{score}", "my note,truth,score"),
    "tabs, and spaces in cells": spaced("a note\t{truth}\t{score}", "my note\ttruth\tscore"),
    "a cell of 140 kB": spaced("x,{truth},{score}", "note,truth,score").replace(
        "x", "x" * 140_000, 1
    ),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text(kind, run, write):
    assert areas(run("evaluate", write(TEXTS[kind], "a.txt"), "--json").json) == {"score": 0.86}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


RECORDS = TWO.to_dict("records")
JSON_FILES = {
    "a.ndjson": lines(RECORDS).replace("\n", "\r\n\r\n"),
    "a.jsonl.gz": gzip.compress(lines(RECORDS).encode()),
    "list.json": json.dumps(RECORDS, indent=1),
    "lists.json": json.dumps(TWO.to_dict("list")),
    "extras [1]*.jsonl": lines(
        row | {"tokens": [1] * (n + 1), "meta": {"a": "b"}} for n, row in enumerate(RECORDS)
    ),
    "text.jsonl": lines(
        row | {"score": str(row["score"]) if n % 2 else row["score"]}
        for n, row in enumerate(RECORDS)
    ),
}


@pytest.mark.parametrize("name", JSON_FILES)
def test_json(name, run, write):
    assert areas(run("evaluate", write(JSON_FILES[name], name), "--json").json) == {"score": 0.86}


@pytest.mark.parametrize(
    "record",
    [
        lambda truth, scores: {"truth": truth, "probs": scores},
        lambda truth, scores: {"truth": truth, "probs": dict(enumerate(scores))},
        lambda truth, scores: {"labels": np.eye(3, dtype=int)[truth].tolist(), "probs": scores},
    ],
)
def test_scores_nested_in_json(record, run, write):
    text = lines(map(record, TREES.truth.tolist(), MATRIX.tolist()))
    assert areas(run("evaluate", write(text, "a.jsonl"), "--json").json) == {"probs": 0.9375}


def test_json_in_order_of_preference(run, write):
    ranked = [
        sorted(
            ({"label": code, "score": score} for code, score in enumerate(row)),
            key=lambda pair: -pair["score"],
        )
        for row in MATRIX.tolist()
    ]
    pairs = lines(
        {"truth": truth, "preds": row} for truth, row in zip(TREES.truth.tolist(), ranked)
    )
    assert areas(run("evaluate", write(pairs, "a.jsonl"), "--json").json) == {"preds": 0.9375}
    apart = lines(
        {
            "truth": truth,
            "labels": [str(pair["label"]) for pair in row],
            "scores": [pair["score"] for pair in row],
        }
        for truth, row in zip(TREES.truth.tolist(), ranked)
    )
    result = run("evaluate", write(apart, "a.jsonl"), "--json").json
    assert (result["systems"]["labels"]["value"], result["left"]) == (0.25, {"scores": "lists"})


def test_booleans_are_the_classes_0_and_1(run, write):
    text = lines({"truth": row["truth"], "pred": row["score"] > 0.5} for row in RECORDS)
    assert areas(run("evaluate", write(text, "a.jsonl"), "--json").json) == {"pred": 0.75}


def test_a_late_decimal_in_json_is_not_rounded(write):
    rows = [{"truth": n % 2, "s": n % 3 + n % 2} for n in range(30_000)] + [{"truth": 1, "s": 0.25}]
    path = write(lines(rows), "a.jsonl")
    table = pd.DataFrame(rows)
    assert rf.evaluate("truth", path, folds=0).best.auc == rf.auc(table.truth, table.s)


def test_arrays(tmp_path, run):
    def saved(name, array):
        np.save(tmp_path / name, array)
        return tmp_path / f"{name}.npy"

    logits = saved("logits", np.asfortranarray(np.log(MATRIX)).astype(">f8"))
    for truth in (saved("y_test", TREES.truth), saved("labels", np.eye(3)[TREES.truth])):
        assert areas(run("evaluate", logits, truth, "--json").json) == {"scores": 0.9375}
    odd = saved("zq", TWO.truth.astype(str).to_numpy("S1"))
    systems = saved("a", TWO.score.to_numpy(np.float16)), saved("b", TWO[["score"]] * 2)
    result = run("evaluate", odd, *systems, "--truth", odd, "--json").json
    assert areas(result) == {"a": 0.86, "b": 0.86}
    by_class = [
        saved(name, TWO.score[TWO.truth == n]) for n, name in enumerate(["nontargets", "targets"])
    ]
    assert areas(run("evaluate", *by_class, "--positive", "targets", "--json").json) == {
        "scores": 0.86
    }
    whole = saved("whole", TREES.to_numpy())
    assert areas(run("evaluate", whole, "--columns", "truth,p0,p1,p2", "--json").json) == {
        "p": 0.9375
    }
    fields = saved("fields", TWO[["truth", "score"]].to_records(index=False))
    assert areas(run("evaluate", fields, "--json").json) == {"score": 0.86}


def test_a_policy_decides_an_array_of_any_name(tmp_path, run):
    files = shape("arrays_scores.npy"), shape("arrays_truth.npy")
    assert run("evaluate", *files, "--save", tmp_path / "p.json").status == 0
    np.save(tmp_path / "new.npy", [0.25, 0.75])
    assert (
        run("apply", tmp_path / "p.json", tmp_path / "new.npy").out
        == "scores,decision\n0.25,0\n0.75,1\n"
    )
    assert run("check", tmp_path / "p.json", *files, "--json").json["value"] == 0.2


def test_several_arrays_in_one_file(tmp_path, run):
    np.savez_compressed(tmp_path / "a.npz", y=TREES.truth, p=MATRIX, names=["a", "b", "c"], seed=1)
    result = run("evaluate", tmp_path / "a.npz", "--truth", "y", "--json")
    assert (
        areas(result.json) == {"p": 0.9375} and "'names', 'seed' do not have 12 rows" in result.err
    )


def test_arrow_files(tmp_path, run):
    TWO.astype({"truth": "category"}).to_feather(tmp_path / "a.feather")
    assert areas(run("evaluate", tmp_path / "a.feather", "--json").json) == {"score": 0.86}


def test_bare_lists_of_truth_and_scores(run, write):
    scores = write("\n".join(map(str, TWO.score)), "y_score.txt")
    for truth, options in (
        ("\n".join(map(str, TWO.truth)), []),
        ("\n".join(np.array(["good", "worn"])[TWO.truth]), ["--positive", "worn"]),
        ("label\n" + "\n".join(np.array(["good", "worn"])[TWO.truth]), ["--positive", "worn"]),
    ):
        result = run("evaluate", write(truth, "y_true.txt"), scores, *options, "--json").json
        assert (result["events"], areas(result)) == (20, {"scores": 0.86})


@pytest.mark.parametrize("names", [("impostors", "targets"), ("group_x", "group_y")])
def test_equally_long_files_of_ratings_are_classes(names, run, write):
    ratings = np.ceil(TWO.score * 5).astype(int)
    files = [
        write("\n".join(map(str, ratings[TWO.truth == n])), f"{name}.txt")
        for n, name in enumerate(names)
    ]
    assert run("evaluate", *files, "--positive", names[1], "--json").json["events"] == 20


def test_a_label_that_is_spelt_as_the_truths_name_makes_no_header(run, write):
    text = (
        spaced("utt{n} {truth} {score}", "")
        .replace(" 0 ", " nontarget ")
        .replace(" 1 ", " target ")
    )
    assert "has no header" in run("evaluate", write(text), "--truth", "target").err
    named = write("id target s" + text)
    assert (
        run("evaluate", named, "--truth", "target", "--positive", "target", "--json").json["events"]
        == 20
    )


def test_rows_that_do_not_line_up(run, write):
    first = shape("rowwise_a.csv")
    options = ["--truth", "target", "--on", "row"]
    other = pd.read_csv(shape("rowwise_b.csv"))
    assert "has 20 rows, but" in run("evaluate", first, write(other[1:].to_csv()), *options).err
    assert "disagree, first at" in run("evaluate", first, write(other[::-1].to_csv()), *options).err


def test_a_column_named_row_is_still_a_key(run, write):
    truth = write(TWO[["truth"]].to_csv(index_label="row"), "a.csv")
    scores = write(TWO[["score"]][::-1].to_csv(index_label="row"), "b.csv")
    assert areas(run("evaluate", truth, scores, "--on", "row", "--json").json) == {"score": 0.86}


def test_names_for_a_file_that_has_a_header(run, write):
    path = write(TWO.to_csv(index=False))
    same = run("evaluate", path, "--columns", "id,truth,score", "--json")
    assert (areas(same.json), same.err) == ({"score": 0.86}, "")
    other = run("evaluate", path, "--columns", ",truth,net", "--json")
    assert (
        areas(other.json) == {"net": 0.86} and "'id,truth,score' was taken for a title" in other.err
    )


def test_a_first_event_is_never_taken_for_the_header(run, write):
    assert "has no header" in run("evaluate", shape("no_header.csv"), "--truth", "0").err
    numbered = write(TWO[["truth", "score"]].set_axis([0, 1], axis=1).to_csv(index=False))
    assert run("evaluate", numbered, "--truth", "0", "--json").json["events"] == 20


def test_sheets_that_are_not_classes(run, tmp_path):
    rows = rows_of(TWO.rename(columns={"truth": "state"}))
    path = workbook(tmp_path / "a.xlsx", train=rows, test=rows)
    assert "could be on any of the sheets" in run("evaluate", path).err
    path = workbook(tmp_path / "c.xlsx", Boston=rows, Denver=rows)
    assert "could be on any of the sheets" in run("evaluate", path).err
    by_class = {
        name: [[score] for score in TWO.score[TWO.truth == n]] for n, name in enumerate("ab")
    }
    path = workbook(tmp_path / "b.xlsx", **by_class)
    assert areas(run("evaluate", path, "--positive", "b", "--json").json) == {"scores": 0.86}


@pytest.mark.parametrize("place", [3, 21])
def test_a_row_of_errors_in_a_workbook_is_named(place, run, tmp_path):
    rows = rows_of(TWO)
    rows.insert(place, ["#REF!"] * 3)
    result = run("evaluate", workbook(tmp_path / "a.xlsx", data=rows), "--json")
    assert f"1 of the rows, first below row {place}, are empty or hold only errors" in result.err


def npy(array, **options):
    stream = io.BytesIO()
    np.save(stream, array, **options)
    return stream.getvalue()


def npz(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, array in members.items():
            archive.writestr(f"{name}.npy", npy(array))
    return stream.getvalue()


BINARY = b"\x1f\x8b\0\xff"
REFUSED = [
    (
        "a.rda",
        BINARY,
        "an R workspace, and rocfold does not read those. Convert it in R: write.csv(",
    ),
    ("a.mat", BINARY, "a MATLAB file"),
    ("a.SAV", BINARY, "pandas.read_spss("),
    ("a.zip", BINARY, "unpacking"),
    ("a.arff", "@attribute truth {a,b}\n@data\na\n", "a Weka data file"),
    ("a.txt", lines(RECORDS), "ends in .jsonl"),
    ("a.jsonl", lines(RECORDS) + "{", "cannot be read as JSON records"),
    ("a.json", TWO.to_json(), "orient='records'"),
    ("a.json", '{"truth": [0, 1], "s": [1]}', "equally long"),
    ("a.npy", npy(np.array([{}]), allow_pickle=True), "holds Python objects"),
    ("a.npy", npy(np.zeros((2, 2, 2))), "has the shape (2, 2, 2)"),
    ("a.npy", npy(np.zeros(2, complex)), "neither plain numbers nor text"),
    ("a.npy", npy(np.zeros(9)).replace(b"(9,), }" + b" " * 12, b"(9000000000000,), }"), "damaged"),
    ("a.npy", npy(np.zeros((1, 50_001))), "the limit is 50,000"),
    ("a.npz", npz(a=np.zeros(2), b=np.zeros(3)), "different lengths"),
    ("a.feather", BINARY, "is not an Arrow file"),
    (
        "a.txt",
        spaced("{truth} {score}").replace("0.2\n", "0.2 x\n"),
        "row 4: the row does not have",
    ),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=range(len(REFUSED)))
def test_the_cause_is_named(name, content, message, run, write):
    result = run("evaluate", write(content, name))
    assert result.status == 2 and message in result.err


def test_text_under_another_formats_ending_is_still_read(run, write):
    assert run("evaluate", write(TWO.to_csv(), "a.mat"), "--json").json["events"] == 20


@pytest.mark.parametrize("options", [[], ["--scheduler", "none"], ["b.csv", "--on", "id"]])
def test_an_address_is_not_a_missing_file(options, run):
    assert "reads only local files" in run("evaluate", "s3://bucket/day=1/a.csv", *options).err


def test_size_limits(run, write, monkeypatch):
    monkeypatch.setattr(arrays, "MAX_UNPACKED_BYTES", 2**20)
    assert "unpacks to" in run("evaluate", write(npz(a=np.zeros(2**18)), "a.npz")).err
    long_cell = "x" * 3 * records.MAX_RECORD_BYTES
    too_long = write(lines([{"truth": 0, "note": long_cell}] * 2), "a.jsonl")
    assert "longer than the limit of 16 MiB" in run("evaluate", too_long).err
    too_long = write(f"truth,s\n0,{long_cell[: 2 * delimited.MAX_ROW_BYTES]}\n1,2\n")
    assert "longer than the limit of 2,000,000 bytes" in run("evaluate", too_long).err
    too_wide = write(" ".join(["truth", *["s"] * 50_000]) + "\n" + "1 " * 50_001, "a.txt")
    assert "the limit is 50,000" in run("evaluate", too_wide).err
    too_wide = write(lines([dict.fromkeys(range(2001), 1)] * 2), "a.jsonl")
    assert "at most 2,000 keys" in run("evaluate", too_wide).err


def test_a_full_temporary_folder_is_not_blamed_on_the_input(run, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")
        yield

    monkeypatch.setattr(delimited, "_noting_blanks", fail)
    assert "Cannot write a temporary copy" in run("evaluate", shape("spaces_header.txt")).err
