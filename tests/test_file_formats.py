import gzip
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

import rocfold as rf
from samples import allows, data_file, frame

OPTIONS = ["--positive", "mine", "--folds", 2, "--json"]


@pytest.fixture
def sonar():
    return frame("sonar.csv").iloc[::4].reset_index(drop=True)


@pytest.fixture
def clean(sonar, run, write):
    return run("evaluate", write(sonar.to_csv(index=False), "clean.csv"), *OPTIONS).json["systems"]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def rows_of(table):
    return [list(table.columns), *table.to_numpy().tolist()]


SAVERS = {
    "a [1]*.parquet": lambda table, path: table.to_parquet(path),
    "indexed.parquet": lambda table, path: table.set_index(table.index * 2 % 999 + 5).to_parquet(
        path, index=True
    ),
    "categories.PARQUET": lambda table, path: table.astype({"truth": "category"}).to_parquet(path),
    "text.parquet": lambda table, path: table.astype(str).to_parquet(path),
    "scores.tsv.gz": lambda table, path: table.to_csv(path, sep="\t"),
    "scores.xlsx": lambda table, path: table.to_excel(path, startrow=3, startcol=2),
    "titled.xlsx": lambda table, path: workbook(
        path, notes=[["See data"]], data=[["Trial 4, run 2"], [], *rows_of(table), [None]], empty=[]
    ),
    "percent.csv": lambda table, path: table.to_csv(
        path, sep=";", float_format=lambda score: f"{100 * score:.4f} %".replace(".", ",")
    ),
    "wrapped.csv": lambda table, path: table.rename(columns={"low": "low\n"}).to_csv(path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_clean_result(name, sonar, clean, run, tmp_path):
    SAVERS[name](sonar, tmp_path / name)
    assert run("evaluate", tmp_path / name, *OPTIONS).json["systems"] == clean


@pytest.mark.parametrize("kind", [int, bool, "Int64"])
def test_stored_labels_are_read_as_their_text(kind, sonar, run, tmp_path):
    sonar["truth"] = (sonar.truth == "mine").astype(kind)
    sonar.to_parquet(tmp_path / "a.parquet"), sonar.to_csv(tmp_path / "a.csv", index=False)
    sonar.to_excel(tmp_path / "a.xlsx", index=False)
    results = [run("evaluate", path, "--json").json for path in tmp_path.iterdir()]
    assert results[0] == results[1] == results[2]


def test_standard_input(sonar, clean, run):
    command = [sys.executable, "-m", "rocfold", "evaluate", "-", *map(str, OPTIONS)]
    text = sonar.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")
    piped = subprocess.run(command, input=text, capture_output=True, check=True)
    assert json.loads(piped.stdout)["systems"] == clean


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_other_encodings_are_named(encoding, run, write):
    path = write("truth;радар\nмина;0,9\nкамень;0,2\n".encode(encoding))
    costs = write("truth;мина;камень\nмина;0;2,5\nкамень;1;0\n".encode(encoding), "costs.csv")
    options = ["--positive", "мина", "--folds", 0, "--json", "--costs", costs]
    assert "--encoding" in run("evaluate", path, *options).err
    result = run("evaluate", path, *options, "--encoding", encoding).json
    assert result["labels"] == ["камень", "мина"] and result["costliest_error"].endswith("2.5")


def test_sheets(sonar, clean, run, tmp_path):
    costs = [["Costs"], [None, "Rock", "mine"], ["mine", 3, 0], ["rock", 0, 1]]
    path = workbook(tmp_path / "a.xlsx", old=rows_of(sonar[:40]), New=rows_of(sonar), costs=costs)
    assert "sheets 'old', 'New'. Name one in --sheet" in run("evaluate", path, *OPTIONS).err
    assert run("evaluate", path, *OPTIONS, "--sheet", "new").json["systems"] == clean
    costed = run("evaluate", path, *OPTIONS, "--sheet", "new", "--costs", path).json
    assert costed["costliest_error"] == "deciding rock when the truth is mine costs 3"
    rows = [[], ["truth", "s"], [0, 1], [], [1, "high"], [1, 2], [0, 0]]
    bad = workbook(tmp_path / "b.xlsx", data=rows)
    assert "sheet 'data', column 's', row 5: 'high'" in run("evaluate", bad).err


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.xlsx", b"truth,s", [], "cannot be read as a workbook"),
        ("a.parquet", b"truth,s\n0,1\n1,2\n", [], "Cannot read"),
        ("a.csv.gz", b"truth,s", [], "Cannot read"),
        ("a.csv.gz", gzip.compress(b"truth,s\n" + b"0,1\n" * 999)[:-12], [], "Cannot read"),
        ("a.csv", gzip.compress(b"truth,s"), [], "needs its ending"),
        ("a.csv", b"truth,s", ["--encoding", "rot13"], "must name an encoding"),
        ("a.csv", b"truth,s", ["--sheet", "x"], "--sheet applies"),
        ("a.csv", b"truth,s", ["--on", "id"], "--on joins several"),
        ("a.parquet", b"", ["--encoding", "cp1252"], "--encoding applies"),
        ("a.csv", b"truth,s\n" + b"".join(b"%d,1\n" % n for n in range(60)), [], "measurements"),
        ("a.csv", b"truth;s\n" + b"".join(b"%d,5;1\n" % n for n in range(9)), [], "measurements"),
        ("a.csv", b"truth,s\n" + b"".join(b"c%d,1\n" % n for n in range(2001)), [], "2,000 cl"),
        ("a.csv", b"truth" + b"".join(b",s%dx" % n for n in range(1001)) + b"\n0" + b",1" * 1001
            + b"\n1" + b",2" * 1001, [], "limit is 1,000"),
    ],
    ids=range(13),
)  # fmt: skip
def test_files_that_cannot_be_read(name, content, options, message, run, write):
    result = run("evaluate", write(content, name), *options)
    assert result.status == 2 and message in result.err


@pytest.fixture
def parts(sonar, tmp_path):
    """The truth and three systems, each in its own file, format and order of rows."""
    sonar.insert(0, "case", np.arange(len(sonar)) + 100)
    paths = [tmp_path / name for name in ("low.csv", "truth.xlsx", "mid.parquet", "high.tsv")]
    sonar[["case", "low"]].iloc[::-1].to_csv(paths[0])
    sonar[["truth", "case"]].to_excel(paths[1], index=False)
    sonar[["case", "mid"]].astype(float).sample(frac=1, random_state=0).to_parquet(paths[2])
    sonar[["case", "truth", "high"]].to_csv(paths[3], sep="\t", index=False)
    return paths


def test_files_joined_on_a_key(clean, sonar, parts, run, tmp_path):
    saved = tmp_path / "policy.json"
    assert run("evaluate", *parts, "--on", "Case", *OPTIONS).json["systems"] == clean
    fused = run("fuse", *parts, "--on", "case", *OPTIONS, "--save", saved).json["fusion"]
    assert run("check", saved, *parts, "--on", "case", "--json").json["value"] == fused["value"]
    assert (
        run("apply", saved, parts[0], *parts[2:], "--on", "case", "-o", tmp_path / "o").status == 0
    )
    decided = pd.read_csv(tmp_path / "o")
    assert rf.confusion(decided.truth, decided.decision).to_dict() == fused["confusion"]


def test_columns_of_one_name_go_by_their_files(run, write, tmp_path):
    truth = write("id,truth\na,0\nb,1\nc,1\n", "truth.csv")
    radar = write("id,fold,score\nb,1,.9\na,1,.1\nc,2,.8\n", "radar.csv")
    sonar = write("id,fold,score\na,3,.5\nb,1,.4\nc,2,.8\n", "sonar.csv")
    saved = tmp_path / "policy.json"
    result = run("evaluate", truth, radar, sonar, "--on", "id", "--json", "--save", saved).json
    assert {name: own["auc"] for name, own in result["systems"].items()} == {
        "radar.score": 1,
        "sonar.score": 0.5,
    }
    assert [line[-1] for line in run("apply", saved, radar).out.split()[1:]] == ["1", "0", "1"]


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ("id,s\na,1\nb,2\nc,3\nb,4\n", "the key 'b' is repeated, in row 3 and row 5"),
        ("id,s\na,1\nc,3\n", "1 of the 3 keys of"),
        ("id,s\nx,1\n", "spell their keys alike"),
        ("id,s\na,1\n,2\n", "row 3: the key is missing"),
        ("name,s\na,1\n", "no column 'id'"),
        ("id,truth,s\na,0,1\nb,0,2\nc,1,3\n", "disagree, first at the key 'b'"),
        ("id,s\nc,1\nb,2\n\na,x\n", "scores.csv, column 's', row 5: 'x' is not a number"),
    ],
)
def test_keys_that_do_not_match(scores, message, run, write):
    result = run(
        "evaluate", write("id,truth\na,0\nb,1\nc,1\n", "t.csv"), write(scores), "--on", "id"
    )
    assert result.status == 2 and message in result.err


def test_unmatched_keys_are_reported_when_left_out(run, write):
    files = write("id,truth\na,0\nb,1\nc,1\n", "t.csv"), write("id,s\na,1\nc,3\nd,0\n")
    result = run("evaluate", *files, "--on", "id", "--drop-missing", "--json")
    assert result.json["systems"]["s"]["dropped"] == {"1": 1}
    assert "starting with 'b'" in result.err and "'d'. Those rows have no truth" in result.err


@allows("was taken for a title")
@pytest.mark.parametrize(
    "form",
    [
        lambda scores: "\n".join(scores),
        lambda scores: pd.Series(scores).to_csv(),
        lambda scores: (
            "Scores of trial 4\r\n\r\n" + "\r\n".join(scores).replace(".", ",") + "\r\n\r\n"
        ),
        lambda scores: "id,radar\n" + "\n".join(f"e{n},{own}" for n, own in enumerate(scores)),
    ],
)
def test_a_file_for_each_class(form, run, write):
    hits, misses = (
        write(form(["0.9", "-0.5", "0.75"]), "hit.txt"),
        write(form([".1", "0.8"]), "m.txt"),
    )
    for files in ([hits, f"miss={misses}"], [f"miss={misses}", hits]):
        result = run("evaluate", *files, "--positive", "hit", "--json").json
        assert (result["labels"], result["events"]) == (["hit", "miss"], 5)
        assert [own["auc"] for own in result["systems"].values()] == [0.5]
    result = rf.evaluate("truth", {"hit": hits, "miss": misses}, positive="miss", folds=0)
    assert result.best.confusion.counts.sum(axis=1).tolist() == [3, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5x\n0.2\n0.3\n", "b.txt, row 1: '0.5x' is not a number"),
        ("NA\n0.2\n", "b.txt, row 1: the value is missing"),
        ("Scores, trial 4\n0,5\n1,25\n", "could be one score or two"),
        ("<0.01\n0.5\n", "'<0.01' is not a number"),
        ("1,85\n2,91\n3,12\n", "or row numbers and scores"),
        ("Nothing yet\n", "holds no scores"),
        ("truth,s\n0,.1\n", "--on"),
    ],
)
def test_bad_files_of_one_class(text, message, run, write):
    result = run("evaluate", write("1\n2\n", "a.txt"), write(text, "b.txt"), "--positive", "a")
    assert result.status == 2 and message in result.err


def test_files_as_their_authors_saved_them(run):
    mayo = run("evaluate", data_file("wild/mayo.txt"), "--truth", "censor", "--json").json
    areas = sorted(own["auc"] for own in mayo["systems"].values())
    assert areas == pytest.approx([0.7751443850, 0.8456042781], abs=1e-10)
    files = [f"{own}={data_file(f'wild/exp1_{own}.txt')}" for own in ("true", "false")]
    area = run("evaluate", *files, "--json").json["systems"]["scores"]["auc"]
    assert area == pytest.approx(0.9650048643, abs=1e-10)


def test_formulas_stay_text_in_every_csv(run, write, tmp_path):
    scores = write("truth,@s\n=1+1,-0.5\n-cmd(),2\n")
    paths = {own: tmp_path / own for own in ("save", "summary", "manifold")}
    outputs = [word for name, path in paths.items() for word in (f"--{name}", path)]
    assert run("evaluate", scores, "--positive=-cmd()", *outputs).status == 0
    applied = run("apply", paths["save"], scores)
    assert applied.out == "truth,'@s,decision\n'=1+1,-0.5,'=1+1\n'-cmd(),2,'-cmd()\n"
    assert "--verbatim" in applied.err
    assert "'" not in run("apply", paths["save"], scores, "--verbatim").out
    assert run("check", paths["save"], write(applied.out, "again.csv"), "--json").json["value"] == 0
    for name in ("summary", "manifold"):
        cells = pd.read_csv(paths[name], header=None, dtype=str).stack().dropna()
        assert not cells.str.match("[=@]|-c").any() and cells.str.match("'[=@-]").any()


def test_bare_files_with_numbered_headings_and_their_policy(run, write, tmp_path):
    files = write("0\n0.5\n0.7\n", "a.txt"), write("0\n0.1\n", "b.txt")
    assert "a heading or a score" in run("evaluate", *files, "--positive", "a").err
    files = write("oops\n0.5\n0.7\n", "a.txt"), write("0.1\n", "b.txt")
    result = run("evaluate", *files, "--positive", "a", "--save", tmp_path / "p.json")
    assert "'oops' was taken for a title" in result.err
    assert run("apply", tmp_path / "p.json", files[1]).out == "scores,decision\n0.1,b\n"
    assert "not .xlsx" in run("apply", tmp_path / "p.json", files[1], "-o", tmp_path / "o.xlsx").err


def test_systems_that_agree_stay_two_and_weights_are_shared(run, write):
    files = [write("id,truth,w,s\na,0,1,.1\nb,1,2,.9\n", name) for name in ("x.csv", "y.csv")]
    result = run("evaluate", *files, "--on", "id", "--weights", "w", "--json").json
    assert list(result["systems"]) == ["x.s", "y.s"]


@pytest.mark.parametrize("cost", ["1.000", "5,000"])
def test_a_mark_that_may_group_thousands(cost, run, write):
    costs = write(f"truth;0;1\n0;0;{cost}\n1;2,5;0\n", "costs.csv")
    assert "or thousands" in run("evaluate", write("truth,s\n0,1\n1,2\n"), "--costs", costs).err


def test_costs_from_pandas_and_class_columns_from_r(run, write, tmp_path):
    labels = ["red soil", "grey soil"]
    pd.DataFrame([[0, 1], [4, 0]], labels, labels).to_parquet(tmp_path / "costs.parquet")
    scores = write("truth,p.Red.Soil,p.grey_soil\nred soil,.8,.2\ngrey soil,.3,.7\n")
    result = run("evaluate", scores, "--costs", tmp_path / "costs.parquet", "--json").json
    assert result["systems"]["p"]["value"] == 0 and result["costliest_error"].endswith(
        "grey soil costs 4"
    )
