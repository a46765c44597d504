import os
import subprocess
import sys

import pytest

import rocfold as rf
from rocfold.storage.atomic import replacing
from samples import EXAMPLES, ROOT

SONAR = [EXAMPLES / "sonar.csv", "--positive", "mine"]
POINT = {"value", "optimal", "bound", "confusion", "policy", "held_out"}


def test_json_has_the_fixed_keys_and_equals_the_python_result(run):
    result = run("fuse", *SONAR, "--json", "--seed", 4).json
    assert (result["format"], result["events"], result["labels"]) == (1, 208, ["mine", "rock"])
    assert result["functional"] == "bayes-cost"
    assert result["systems"]["low"].keys() >= POINT | {"family", "auc"}
    assert result["fusion"].keys() >= POINT | {"rule", "rules", "gain", "verdict"}
    assert result["fusion"]["held_out"].keys() >= {"value", "interval", "confusion", "limits"}
    assert result == rf.fuse("truth", SONAR[0], positive="mine", rng=4).to_dict()
    assert (
        run("evaluate", *SONAR, "--json", "--folds", 0).json["systems"]["low"]["held_out"] is None
    )


def test_an_undefined_figure_is_null(run):
    assert run("evaluate", *SONAR, "--json", "--functional", "fdr").json["constant"]["value"] > 0
    rules = ["--system", "low", "--system", "mid", "--rules", "and,never", "--folds", 0]
    result = run("fuse", *SONAR, "--json", "--functional", "ppv", *rules).json
    assert result["fusion"]["rules"][1] == {"rule": "never", "value": None, "optimal": False}


@pytest.mark.parametrize("functional", ["accuracy", "risk"])
def test_systems_are_ranked_in_the_functionals_direction(functional, run):
    result = run("evaluate", *SONAR, "--json", "--functional", functional).json
    assert result["ranking"][0] == "low"
    values = [result["systems"][name]["value"] for name in result["ranking"]]
    assert values == sorted(values, reverse=functional == "accuracy")


def test_the_summary_shows_what_tuning_bought(run):
    out = run("fuse", EXAMPLES / "vehicle.csv", "--folds", 2).out
    for expected in (
        "the untuned policy",
        "Best constant decision: always bus",
        "Verdict:",
        "Columns used",
    ):
        assert expected in out


def test_the_output_is_the_same_on_any_number_of_threads(run, monkeypatch):
    outputs = set()
    for threads in "13":
        monkeypatch.setenv("ROCFOLD_THREADS", threads)
        outputs.add(run("fuse", *SONAR, "--json").out)
    assert len(outputs) == 1


def test_warnings_go_to_stderr(run, write):
    result = run("evaluate", write("truth,s\n0,3\n0,6\n0,8\n1,1\n1,5\n"), "--json")
    assert result.json["systems"]["s"]["auc"] == pytest.approx(1 / 6)
    for expected in ("--lower", "too few for 5 folds", "abandons '1'"):
        assert expected in result.err


def test_gains_given_as_costs_draw_a_warning():
    with pytest.warns(rf.RocfoldWarning, match="costs, not gains|abandons") as caught:
        rf.evaluate([0, 1], [0.1, 0.9], costs=[[1, 0], [0, 1]], folds=0)
    assert "gains" in str(caught[0].message) and caught[0].filename == __file__


def test_users_text_is_printed_as_it_is(run, write):
    result = run("evaluate", write("truth,s\n[red]`a=`,1\n\x1b[2J,2\n"), "--positive", "\x1b[2J")
    assert "[red]`a=`" in result.out and "\x1b" not in result.out + result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--prevalence", "0.1", "--priors", "equal"], "Leave out --priors"),
        (["--lower", "deep"], "--lower names 'deep'"),
        (["--system", "deep"], "no column 'deep'"),
        (["--system", "truth"], "another use"),
        (["--family", "offsets"], "needs a score per class"),
        (["--priors", "mine=0.5,whale=0.5"], "'whale'"),
        (["--priors", "mine=1"], "leaves out 'rock'"),
        (["--priors", "mine=0.5,rock=0.7"], "add up to 1"),
        (["--priors", "0.5,0.5"], "a=0.9,b=0.1"),
        (["--weights", "mass"], "no column 'mass'"),
        (["--folds", "1"], "--folds must be 2 or more"),
        (["--seed", "-1"], "--seed must be"),
        (["--save", SONAR[0]], "is an input"),
        (["--save", "no/such/folder.json"], "does not exist"),
        (["--rules", "and"], "No such option"),
    ],
)
def test_an_option_that_does_not_apply_is_an_error(options, message, run):
    result = run("evaluate", *SONAR, *options)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_other_bad_usage(run, write):
    assert "--positive" in run("evaluate", EXAMPLES / "sonar.csv").err
    assert "not among" in run("evaluate", EXAMPLES / "vehicle.csv", "--positive", "tram").err
    assert "Cannot read" in run("evaluate", "absent.csv").err
    costs = write("truth,mine,rock\nmine,0,2\nrock,1,0\n", "costs.csv")
    assert (
        "--costs applies to" in run("evaluate", *SONAR, "--functional", "mcc", "--costs", costs).err
    )
    negative = write("truth,s,w\n0,1,1\n1,2,-1\n")
    assert "column 'w', row 3" in run("evaluate", negative, "--weights", "w").err
    with pytest.raises(TypeError, match="fold"):
        rf.evaluate([0, 1], [0.1, 0.2], fold=3)


def test_apply_loses_nothing(run, write):
    policy = ROOT / "tests" / "policies" / "threshold.json"
    scores, kept = write("id,low\n007,0.90\n008,0.1\n"), write("kept", "out.csv")
    assert run("apply", policy, scores).out == "id,low,decision\n007,0.90,mine\n008,0.1,rock\n"
    assert "is an input" in run("apply", policy, scores, "-o", scores).err
    assert "already has" in run("apply", policy, write("low,decision\n1,x\n")).err
    assert "row 3" in run("apply", policy, write("id,low\n1,.5\n2,\n"), "-o", kept).err
    gappy = run("apply", policy, write('id,low\n"1\n,\n",1\n,\n2,\n3,0\n'), "--drop-missing")
    assert gappy.out == 'id,low,decision\n"1\n,\n",1,mine\n3,0,rock\n'
    assert "1 of the rows are blank" in gappy.err and "1 of the rows lack a score" in gappy.err
    with pytest.raises(KeyboardInterrupt), replacing(kept) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert kept.read_text() == "kept"
    assert {path.name for path in kept.parent.iterdir()} == {"out.csv", "scores.csv"}


def test_the_first_run_says_that_it_is_compiling(tmp_path):
    command = [sys.executable, "-m", "rocfold", "evaluate", *map(str, SONAR), "--reject"]
    command += ["--limit", "declaration-rate=0.9"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert first.stderr.count("Compiling") == 1 and second.stderr == ""
    assert first.stdout == second.stdout


def test_help_loads_neither_numba_nor_scipy():
    script = """
import sys
from rocfold.cli.main import main
assert main(["fuse", "--help"]) == 0
assert not {"numba", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
