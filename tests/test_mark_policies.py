"""A policy for marks in use: saved, applied, exported and checked."""

import json
import runpy

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rocfold as rf
from mark_samples import (
    DETECTORS,
    LIMIT,
    SURVEY,
    as_rows,
    point_survey,
    survey,
    survey_marks,
    write_yolo,
)
from samples import EXAMPLES, ROOT, quiet

FIXTURES = ROOT / "tests" / "policies" / "detections"
LATER = [SURVEY / "later" / f"{name}.json" for name in DETECTORS]
LATER_TRUTH = SURVEY / "later" / "truth.json"
NAMES = "car,truck,boat"


@pytest.fixture(scope="module")
def result():
    files = [SURVEY / f"{name}.json" for name in DETECTORS]
    return rf.detections(SURVEY / "truth.json", files, limits=LIMIT, group="flight", by="light")


@pytest.fixture
def saved(result, tmp_path):
    def path_of(name):
        result.candidates[name].policy.save(tmp_path / "policy.json")
        return tmp_path / "policy.json"

    return path_of


def hits_and_alarms(truth, marks, **options):
    """Return the outcomes if every one of the marks is kept."""
    found = rf.detections(truth, {"a": marks}, folds=0, **options)
    curve = found.curves["a"]
    return round(curve.found[-1] * found.targets), round(curve.false_alarms[-1] * found.events)


def test_fusion_is_recommended_and_does_better_on_later_flights(result):
    assert (result.name, result.verdict) == ("fusion", "better")
    assert all(gain.interval[0] > 0 for gain in result.contributions.values())
    fused, single = (
        rf.check(result.candidates[name].policy, LATER_TRUTH, LATER, group="flight")
        for name in (result.name, result.rival)
    )
    assert fused.value > single.value + 0.1
    assert not fused.broken and not fused.drift.detected


def test_with_one_detector_or_no_folds_some_figures_are_absent():
    alone = rf.detections(survey("truth"), survey("optical"))
    assert (alone.gain, alone.verdict, alone.rival, alone.functional) == (None, None, None, "f1")
    assert list(alone.curves) == ["detector"]
    unjudged = rf.detections(survey("truth"), survey_marks(), folds=0)
    assert (unjudged.name, unjudged.gain, unjudged.verdict) == ("fusion", None, "not-shown")
    assert unjudged.best.held_out is None and "optimistic" in str(unjudged)
    assert unjudged.curves["fusion"](0.1) > unjudged.curves["infrared"](0.1)


def test_threads_do_not_change_the_result(monkeypatch):
    documents = []
    for threads in ("1", "3"):
        monkeypatch.setenv("ROCFOLD_THREADS", threads)
        documents.append(rf.detections(survey("truth"), survey_marks(), folds=2).to_dict())
    assert documents[0] == documents[1]


@pytest.mark.parametrize("name", ["fusion", "optical", "infrared recalibrated"])
def test_what_is_applied_has_the_reported_figures(name, result, saved, run):
    point = result.candidates[name]
    assert rf.load_policy(saved(name)) == point.policy
    kept = run("apply", saved(name), *(SURVEY / f"{each}.json" for each in DETECTORS)).json
    assert kept == point.policy.predict(survey_marks())
    assert hits_and_alarms(survey("truth"), kept) == (
        point.overall.hits,
        point.overall.false_alarms,
    )


@pytest.mark.parametrize("name", ["fusion", "optical recalibrated"])
def test_tables_and_folders_come_out_as_they_went_in(name, result, saved, run, tmp_path):
    truth, marks = survey("later/truth"), survey_marks("later/")
    policy = result.candidates[name].policy
    expected = hits_and_alarms(truth, policy.predict(marks))
    for make in (pd.DataFrame, pl.DataFrame):
        kept = policy.predict({key: make(as_rows(each, truth)) for key, each in marks.items()})
        assert isinstance(kept, make) and hits_and_alarms(truth, kept) == expected
    for key, each in marks.items():
        pd.DataFrame(as_rows(each, truth)).to_csv(tmp_path / f"{key}.csv", index=False)
        write_yolo(tmp_path / key, each, truth["images"])
    tables = [tmp_path / f"{key}.csv" for key in marks]
    assert run("apply", saved(name), *tables, "-o", tmp_path / "kept.csv").status == 0
    assert hits_and_alarms(truth, tmp_path / "kept.csv") == expected
    folders = [tmp_path / key for key in marks]
    assert "--names" in run("apply", saved(name), *folders, "-o", tmp_path / "kept").err
    assert (
        run("apply", saved(name), *folders, "--names", NAMES, "-o", tmp_path / "kept").status == 0
    )
    labels = write_yolo(tmp_path / "labels", truth["annotations"], truth["images"])
    assert hits_and_alarms(labels, tmp_path / "kept") == expected


def test_apply_loses_nothing(saved, run, tmp_path):
    policy = saved("optical")
    truth = survey("later/truth")
    folder = write_yolo(tmp_path / "found", survey("later/optical"), truth["images"])
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    refusals = {
        "is an input": [LATER[0], "-o", policy],
        "is there already": [folder, "--names", NAMES, "-o", folder],
        "Name a new folder in -o": [folder, "--names", NAMES],
        "reads the marks of 'optical'; got 'infrared'": [LATER[1]],
        "--on does not apply": [LATER[0], "--on", "id"],
    }
    for message, arguments in refusals.items():
        outcome = run("apply", policy, *arguments)
        assert outcome.status == 2 and message in outcome.err
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


def test_a_kept_row_keeps_its_other_cells_and_stays_text(saved, run, write):
    rows = "image,class,x,y,w,h,score,note\n=1+1,car,20,20,9,9,0.999,007\nb,car,20,20,9,9,0.001,x\n"
    outcome = run("apply", saved("optical"), write(rows, "new.csv"))
    assert outcome.out.splitlines()[1:] == ["'=1+1,car,20,20,9,9,0.999,007"]


def test_options_for_marks_are_refused_for_events(run):
    policy = FIXTURES.parent / "threshold.json"
    for command in ("apply", "check"):
        outcome = run(command, policy, EXAMPLES / "sonar.csv", "--names", "a,b")
        assert "--names is for a policy from detections" in outcome.err


def exported_predict(policy, folder):
    policy.export(folder / "exported.py")
    return runpy.run_path(str(folder / "exported.py"))["predict"]


def test_an_export_keeps_the_same_boxes(result, tmp_path):
    marks = survey_marks("later/")
    single = result.candidates["optical recalibrated"].policy
    assert exported_predict(single, tmp_path)(marks["optical"]) == single.predict(marks)

    def numbers(kept):
        return sorted(
            [mark["image_id"], mark["category_id"], *mark["bbox"], mark["score"]] for mark in kept
        )

    theirs = numbers(exported_predict(result.best.policy, tmp_path)(marks))
    np.testing.assert_allclose(theirs, numbers(result.best.policy.predict(marks)), atol=1e-8)


@pytest.mark.parametrize("depth", [False, True])
def test_points_are_fused_and_exported(depth, tmp_path):
    truth, marks, images = point_survey(np.random.default_rng(1), depth)
    found = rf.detections(truth, marks, images=images)
    assert (found.name, found.verdict) == ("fusion", "better")
    records = {name: pd.DataFrame(table).to_dict("records") for name, table in marks.items()}
    ours = pd.DataFrame(found.best.policy.predict(marks))
    theirs = pd.DataFrame(exported_predict(found.best.policy, tmp_path)(records))[ours.columns]
    np.testing.assert_allclose(theirs.sort_values("x"), ours.sort_values("x"), atol=1e-8)


@pytest.mark.parametrize(("name", "kept"), [("thresholds", 314), ("fusion", 290)])
def test_saved_policies_still_open(name, kept):
    policy = rf.load_policy(FIXTURES / f"{name}.json")
    assert policy.to_dict() == json.loads((FIXTURES / f"{name}.json").read_text())
    files = LATER[: len(policy.systems)]
    assert len(policy.predict(files)) == kept
    assert rf.check(policy, LATER_TRUTH, files).drift.p is not None


def damaged(document):
    """Yield the document with each value in turn, down to the first of each list, made wrong."""
    if isinstance(document, dict):
        for key, value in document.items():
            yield from (document | {key: wrong} for wrong in ("?", [], -1, *damaged(value)))
    elif isinstance(document, list) and document:
        yield document[1:]
        yield from ([wrong, *document[1:]] for wrong in (None, *damaged(document[0])))


@quiet
def test_a_damaged_policy_works_or_is_refused(write):
    truth, marks = survey("later/truth"), survey_marks("later/")
    marks = {name: each[:15] for name, each in marks.items()}
    refused = 0
    for document in damaged(json.loads((FIXTURES / "fusion.json").read_text())):
        try:
            rf.check(write(json.dumps(document), "damaged.json"), truth, marks)
        except rf.InputError:
            refused += 1
    assert refused > 100


def test_check_finds_more_false_alarms_and_lower_scores(result, saved, run, write):
    marks = survey("later/optical")
    stray = [mark | {"bbox": [*mark["bbox"][1::-1], 30, 30], "score": 0.99} for mark in marks[::4]]
    noisy = write(json.dumps(marks + stray), "noisy.json")
    outcome = run("check", saved("optical recalibrated"), LATER_TRUTH, noisy, "--by", "light")
    assert outcome.status == 1
    assert "Drift detected in the errors" in outcome.out and "over the limit" in outcome.out
    policy = result.candidates["optical recalibrated"].policy
    images = survey("later/truth")
    assert not rf.check(policy, scores=marks, images=images).drift.detected
    faint = [mark | {"score": mark["score"] * 0.7} for mark in marks]
    assert rf.check(policy, scores=faint, images=images).drift.moved[-1] == "scores"


def test_check_tells_the_truth_from_the_marks(saved, run):
    policy = saved("fusion")
    first = run("check", policy, LATER_TRUTH, *LATER, "--json").json
    assert first == run("check", policy, *LATER, "--truth", LATER_TRUTH, "--json").json
    assert first["has_truth"] and first["events"] == 180
    without = run("check", policy, *LATER, "--json").json
    assert not without["has_truth"] and without["kept_per_image"] is None
    assert (
        sum(without["kept"].values()) == first["overall"]["hits"] + first["overall"]["false_alarms"]
    )


def test_the_command_gives_what_python_does(result, run):
    files = [SURVEY / f"{name}.json" for name in ("truth", *DETECTORS)]
    flags = ["--limit", "false-alarms=0.1", "--group", "flight", "--by", "light", "--json"]
    assert run("detections", *files, *flags).json == result.to_dict()


def test_results_are_tables_and_pictures(result):
    curve = result.curves["optical"]
    checked = rf.check(result.best.policy, LATER_TRUTH, LATER)
    assert result.to_frame().index[0] == "fusion"
    assert list(curve.to_frame()) == ["threshold", "false_alarms", "found", "precision"]
    assert checked.to_frame()["hits"].sum() == checked.overall.hits
    assert "<table>" in result._repr_html_() and "<table>" in checked._repr_html_()
    band = curve.band()
    assert (band.low <= curve(band.rates)).all() and (curve(band.rates) <= band.high).all()
    assert len(result.plot().collections) == 3 and curve.plot().get_xscale() == "log"


def with_trucks_and_boats_swapped(records):
    return [each | {"category_id": [1, 3, 2][each["category_id"] - 1]} for each in records]


def test_a_new_truths_numbers_do_not_renumber_the_detector(result, tmp_path):
    truth, marks = survey("later/truth"), survey("later/optical")
    policy = result.candidates["optical"].policy
    expected = rf.check(policy, truth, marks).confusion
    swapped = with_trucks_and_boats_swapped(truth["annotations"])
    categories = [{"id": at + 1, "name": name} for at, name in enumerate(["car", "boat", "truck"])]
    renumbered = truth | {"annotations": swapped, "categories": categories}
    with pytest.raises(rf.InputError, match="unlike the truth that tuned the policy"):
        rf.check(policy, renumbered, marks)
    assert rf.check(policy, renumbered, marks, names="1:car,2:truck,3:boat").confusion == expected
    found = write_yolo(tmp_path / "found", marks, truth["images"])
    for name, records in (("car,truck,boat", truth["annotations"]), ("car,boat,truck", swapped)):
        folder = write_yolo(tmp_path / name, records, truth["images"])
        (folder / "classes.txt").write_text(name.replace(",", "\n"))
    best = rf.detections(tmp_path / "car,truck,boat", found, folds=0).best
    assert rf.check(best.policy, tmp_path / "car,boat,truck", found).confusion == best.confusion


def test_no_file_is_dropped_and_no_ending_misleads(saved, run, tmp_path):
    policy = saved("optical")
    assert "knows no detector 'truth'" in run("check", policy, LATER[0], LATER_TRUTH).err
    assert "knows no detector 'more'" in run("apply", policy, LATER[0], f"more={LATER[1]}").err
    assert "Name a .json file" in run("apply", policy, LATER[0], "-o", tmp_path / "kept.csv").err
    folder = write_yolo(tmp_path / "found", [], [{"id": 1}])
    assert "within an input" in run("apply", policy, folder, "-o", folder / "kept").err


@pytest.mark.parametrize("form", ["stems", "other ids", "annotation file"])
def test_fused_marks_on_images_that_the_first_detector_lacks_read_back(form, result):
    truth, marks = survey("later/truth"), survey_marks("later/")
    for image in truth["images"]:
        image["file_name"] = f"im{image['id']}.jpg"
    few = marks["optical"][:300]
    expected = hits_and_alarms(truth, result.best.policy.predict(marks | {"optical": few}))
    others = [mark | {"image_id": mark["image_id"] + 90} for mark in few]
    names = {mark["image_id"] + 90: f"im{mark['image_id']}.jpg" for mark in few}
    listed = [{"id": key, "file_name": name} for key, name in names.items()]
    marks["optical"] = {
        "stems": [mark | {"image_id": f"im{mark['image_id']}"} for mark in few],
        "other ids": [mark | {"file_name": names[mark["image_id"]]} for mark in others],
        "annotation file": {"images": listed, "annotations": others},
    }[form]
    assert hits_and_alarms(truth, result.best.policy.predict(marks, images=truth)) == expected


def test_a_detector_that_found_nothing_does_not_stop_a_fusion(result, tmp_path):
    truth, marks = survey("later/truth"), survey_marks("later/")
    count = len(result.best.policy.predict(marks | {"optical": []}))
    (tmp_path / "optical").mkdir()
    folders = [
        tmp_path / "optical",
        write_yolo(tmp_path / "infrared", marks["infrared"], truth["images"]),
    ]
    assert sum(map(len, result.best.policy.predict(folders, names=NAMES).values())) == count > 0
    truth, marks, images = point_survey(np.random.default_rng(1))
    policy = rf.detections(truth, marks, images=images, costs={"miss": 50}, folds=0).best.policy
    assert list(policy.predict(marks | {"a": []})) == ["image", "x", "y", "score"]


def test_an_export_reads_names_and_ids_as_rocfold_does_or_refuses(result, tmp_path):
    predict = exported_predict(result.best.policy, tmp_path)
    marks = survey_marks("later/")
    count = len(predict(marks))
    renamed = [
        mark
        | {"image_id": str(mark["image_id"]), "category_id": 9}
        | {"category_name": NAMES.split(",")[mark["category_id"] - 1]}
        for mark in marks["optical"]
    ]
    assert len(predict(marks | {"optical": renamed})) == count
    with pytest.raises(ValueError, match="name their images in one way"):
        predict(marks | {"optical": [mark | {"file_name": "a.png"} for mark in renamed]})
