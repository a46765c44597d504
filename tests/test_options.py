"""The table of options, and what follows from it."""

import dataclasses
import re

import numpy as np
import pytest
import typer.main

import rocfold as rf
from rocfold.cli.commands import app
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE
from rocfold.families.registry import FAMILIES
from rocfold.study.options import OPTIONS, flag_of
from rocfold.study.settings import read_settings
from samples import ABANDONS, EXAMPLES, ROOT, allows, frame

DATA_OPTIONS = [name for name, option in OPTIONS.items() if option.holds_data]


def test_each_option_is_one_field_of_the_settings():
    settings = read_settings({}, "evaluate")
    groups = [group for group in vars(settings).values() if dataclasses.is_dataclass(group)]
    assert sorted(name for group in groups for name in vars(group)) == sorted(OPTIONS)


def test_each_option_is_a_flag_and_is_documented():
    command = typer.main.get_command(app).commands["evaluate"]
    flags = {flag for parameter in command.params for flag in parameter.opts}
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for name in OPTIONS:
        assert flag_of(name) in flags and flag_of(name) in manual
        assert re.search(rf"^ *{name}$", rf.evaluate.__doc__, re.MULTILINE), name


@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse, rf.compare])
def test_an_unknown_keyword_is_a_type_error(analysis):
    with pytest.raises(TypeError, match=f"{analysis.__name__}.*'fold'"):
        analysis("truth", frame("sonar.csv"), positive="mine", fold=3)


@pytest.mark.parametrize("name", [name for name in OPTIONS if not OPTIONS[name].in_compare])
def test_a_comparison_refuses_what_it_would_ignore(name):
    with pytest.raises(rf.InputError, match=f"`{name}=` does not apply to a comparison"):
        rf.compare("truth", frame("sonar.csv"), positive="mine", **{name: "x"})


def test_no_value_of_an_event_reaches_the_report(write, tmp_path):
    assert DATA_OPTIONS == ["weights", "group", "by", "looks", "test"]
    truth = ["friend", "hostile"] * 20
    said = ["friend", "hostile"] * 18 + ["hostile", "friend"] * 2
    subjects = [f"patient-{index // 2:03}" for index in range(40)]
    costs = write("truth,friend,hostile\nfriend,0,1\nhostile,2,0\n", "costs.csv")
    table = {"truth": truth, "radar": said}
    calls = [
        ((truth, {"radar": said}), {"group": subjects, "weights": ["1.2345"] * 40}),
        (("truth", table), {"group": np.array(subjects), "costs": costs}),
        ((truth, {"radar": said}), {"looks": [f"patient-{index:03}" for index in range(40)]}),
        (("truth", table), {"test": table}),
        ((truth, {"radar": said}), {"test": (truth, {"radar": said})}),
    ]
    for arguments, options in calls:
        rf.evaluate(*arguments, report=tmp_path / "report.html", **options)
        page = (tmp_path / "report.html").read_text()
        assert "patient-" not in page and "1.2345" not in page
        assert "hostile&#39;, &#39;friend" not in page


def test_nothing_that_came_from_a_file_is_written_over_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores = tmp_path / "scores.csv"
    text = (EXAMPLES / "sonar.csv").read_text()
    scores.write_text(text)
    options = {"positive": "mine", "system": ["low", "high"]}
    result = rf.fuse("truth", "scores.csv", folds=0, save="policy.json", **options)
    checked = rf.check("policy.json", "truth", "scores.csv")
    manifold = result.systems["low"].manifold()
    curve = rf.fused_roc("truth", "scores.csv", **options)
    writers = [
        result.to_csv,
        result.report,
        result.best.confusion.to_csv,
        result.best.policy.save,
        result.best.policy.export,
        result.best.policy.systems["low"].save,
        rf.compare("truth", "scores.csv", **options).to_csv,
        checked.to_csv,
        manifold.to_csv,
        manifold.policy(0).save,
        curve.to_csv,
    ]
    # The inputs were named by relative paths, which must still be known from elsewhere.
    monkeypatch.chdir(ROOT)
    for write in writers:
        with pytest.raises(rf.InputError, match="is an input"):
            write(scores)
        write(tmp_path / "other.txt")
    with pytest.raises(rf.InputError, match="is an input"):
        checked.to_csv(tmp_path / "policy.json")
    loaded = rf.load_policy(tmp_path / "policy.json")
    with pytest.raises(rf.InputError, match="is an input"):
        loaded.export(tmp_path / "policy.json")
    loaded.save(tmp_path / "policy.json")
    table = frame("sonar.csv")
    with pytest.raises(rf.InputError, match="is an input"):
        rf.evaluate(table.truth, table[["low"]], test=("truth", scores), summary=scores)
    assert scores.read_text() == text


@allows(ABANDONS)
@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse])
@pytest.mark.parametrize("kind", FAMILIES)
def test_a_family_in_place_of_scores_can_be_given_a_rejection(analysis, kind):
    table = frame("sonar.csv")
    truth = (table.truth == "mine").astype(int)

    def outputs(scores):
        by_form = {
            SCORE: scores,
            CLASS_SCORES: np.c_[1 - scores, scores],
            LABELS: (scores > 0.5) * 1,
        }
        return by_form[FAMILIES[kind].policy_type.forms[0]]

    scores = {name: outputs(table[name]) for name in ("low", "high")}
    families = {name: rf.family(truth, given, kind=kind) for name, given in scores.items()}
    options = {"reject": True, "costs": [[0, 1, 0.3], [1, 0, 0.3]], "folds": 2}
    of_families = analysis(truth, families, **options)
    widened = "cutpoints" if kind == "threshold" else kind
    assert of_families.to_dict() == analysis(truth, scores, family=widened, **options).to_dict()
    assert of_families.best.confusion.decisions == (0, 1, "reject")


@pytest.mark.parametrize("unasked", [{"reject": np.False_}, {"family": "auto"}, {"costs": None}])
def test_an_option_at_its_default_does_not_make_a_comparison_a_tuned_one(unasked):
    assert rf.compare("truth", frame("sonar.csv"), positive="mine", **unasked).measure == "auc"
