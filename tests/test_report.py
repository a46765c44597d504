"""The report, apart from its cost explorer."""

import html
import json
import re

import numpy as np
import pytest

import rocfold as rf
from mark_samples import LIMIT, SURVEY, survey, survey_marks
from pages import HOSTILE, arguments_of, block, download, policy_file, scored
from rocfold.report.recommendation import headline
from samples import ABANDONS, BELOW_GUESSING, EXAMPLES, allows, frame, quiet


def test_the_page_reproduces_its_result(run, write, tmp_path):
    costs = write("truth,mine,rock\nmine,0,2\nrock,1,0\n", "my costs.csv")
    options = ["--positive", "mine", "--costs", costs, "--priors", "mine=0.3,rock=0.7", "--seed", 4]
    options += ["--system", "low", "--system", "h=high", "--limit", "fpr=0.2", "--rules", "and,or"]
    path = tmp_path / "report.html"
    first = run("fuse", EXAMPLES / "sonar.csv", *options, "--json", "--report", path).json
    page, names = path.read_text(), {}
    assert run(*arguments_of(block(page, "command")), "--json").json == first
    exec(block(page, "call"), names)
    assert names["result"].to_dict()["fusion"] == first["fusion"]
    deployed = (
        first["fusion"] if first["fusion"]["verdict"] == "better" else first["systems"]["low"]
    )
    assert json.loads(policy_file(page)) == deployed["policy"]
    assert "equal cost" in page and not re.search(r'(src|href)="(?!#|data:)', page)


@pytest.mark.parametrize(
    ("name", "options", "status", "words"),
    [
        (
            "sonar",
            ["--positive", "mine", "--limit", "fpr=0", "--limit", "tpr=1"],
            1,
            "comes nearest",
        ),
        (
            "sonar",
            ["--positive", "mine", "--reject", "--limit", "correct-given-declared=0.9"],
            0,
            "declared",
        ),
        ("sonar", ["--positive", "mine", "--functional", "mcc"], 0, "Nothing was held out"),
        ("vehicle", ["--confuser", "van"], 0, "confuser van accepted"),
        ("vehicle", ["--system", "s=shape.van", "--order", "bus,opel,saab,van"], 0, "Deploy s"),
    ],
)
def test_other_kinds_of_result(name, options, status, words, run, tmp_path):
    path = tmp_path / "report.html"
    result = run("evaluate", EXAMPLES / f"{name}.csv", *options, "--folds", 0, "--report", path)
    assert result.status == status and words in path.read_text()


@allows(ABANDONS)
def test_many_classes_hard_labels_and_an_input_that_is_safe(write, tmp_path):
    truth = np.arange(300) % 30
    rf.evaluate(truth, {"said": np.roll(truth, 1)}).report(tmp_path / "many.html")
    assert "commonest errors" in (tmp_path / "many.html").read_text()
    path = write(frame("sonar.csv").assign(said="mine")[["truth", "said"]].to_csv())
    result = rf.evaluate("truth", path, report=tmp_path / "labels.html")
    with pytest.raises(rf.InputError, match="is an input"):
        result.report(path)


@allows(ABANDONS, BELOW_GUESSING)
def test_the_headline_is_honest_about_noise_and_mixtures(tmp_path):
    path, rng = tmp_path / "report.html", np.random.default_rng(0)
    truth = rng.random(300) < 0.2
    rf.evaluate(truth, {"noise": rng.random(300)}, report=path)
    assert "<h1>Even noise does no better than deciding always False" in path.read_text()
    saved = tmp_path / "policy.json"
    options = {"limits": {"fpr": 0.1}, "mixture": True, "save": saved, "report": path}
    rf.evaluate(truth, truth + rng.integers(0, 3, 300) * 0.7, **options)
    assert json.loads(policy_file(path.read_text())) == json.loads(saved.read_text())
    assert "as a random mixture</h1>" in path.read_text()


def test_a_recommendation_in_the_browser(open_report):
    truth, systems = scored(2, HOSTILE[:2])
    result = rf.recommend(truth, systems, folds=2)
    page = open_report(result)
    assert page.inner_text("h1") == headline(result)
    assert page.locator("script").count() == 3 and page.locator("img").count() == 0
    assert page.locator("#ranking .name").all_inner_texts() == list(result.candidates)
    assert "What each system adds" in page.inner_text("#ranking")
    assert "Sending only labels" in page.inner_text("#ranking")
    assert f"{result.name} (AUC" in page.text_content("#curves svg")
    held_out = result.best.held_out
    large = page.locator(".key-figures .large").all_inner_texts()
    assert large[:2] == [f"{held_out.value:.2%}", f"{100 * result.gain.value:.2f} points"]
    # The first row's dot lies within its bar, and left of the dot of the worst candidate.
    bar, dot = (page.locator(f"#ranking .track .{part}").first for part in ("bar", "dot"))
    last_dot = page.locator("#ranking .track .dot").last
    bar, dot, last_dot = (part.bounding_box() for part in (bar, dot, last_dot))
    assert bar["x"] < dot["x"] + dot["width"] / 2 < bar["x"] + bar["width"]
    assert dot["x"] < last_dot["x"]
    for section in ("accuracy", "benefit"):
        assert page.locator(f"#{section} table").count() > 0
    assert page.locator("#benefit svg").count() == 3


@quiet
@pytest.mark.parametrize(
    ("classes", "names", "options", "words"),
    [
        (2, "a", {"limits": {"fpr": 0.104}, "mixture": True}, "as a random mixture</h1>"),
        (2, "a", {"limits": {"fpr": 0.3}, "guarantee": 0.9}, "is guaranteed on new events"),
        (2, "ab", {"test": scored(2, seed=1)}, "on test events"),
        (2, "a", {"reject": True, "limits": {"correct-given-declared": 0.9}}, "declared, of"),
        (3, "a", {"confusers": [2]}, "confuser 2 accepted"),
        (3, "a", {"folds": 0}, "All three classes at once"),
        (13, "a", {"folds": 0}, "at most 12 classes"),
    ],
)
def test_the_page_shows_the_recommended_policy_that_is_saved(
    classes, names, options, words, tmp_path
):
    path = tmp_path / "report.html"
    saved = tmp_path / "policy.json"
    if "test" not in options:
        options = {"folds": 2} | options
    truth, systems = scored(classes, names)
    rf.recommend(truth, systems, save=saved, report=path, **options)
    page = path.read_text()
    assert json.loads(policy_file(page)) == json.loads(saved.read_text())
    assert str(rf.load_policy(saved)).splitlines()[0] in html.unescape(page)
    assert words in page


@quiet
def test_the_page_of_a_nearest_miss_has_no_policy_file(tmp_path):
    path = tmp_path / "report.html"
    with pytest.raises(rf.InfeasibleError):
        rf.recommend(*scored(2), limits={"fpr": 0, "tpr": 1}, folds=0, report=path)
    page = path.read_text()
    assert "comes nearest</h1>" in page and policy_file(page) is None


@allows("scores are missing")
def test_a_system_with_gaps_is_drawn_recalibrated(tmp_path):
    path = tmp_path / "report.html"
    truth, systems = scored(2)
    systems["b"][::7] = np.nan
    result = rf.recommend(truth, systems, folds=0, report=path)
    page = path.read_text()
    assert "b recalibrated (AUC" in page and "a recalibrated (AUC" not in page
    assert result.notes[0] in page


def test_the_page_reproduces_a_recommendation(run, tmp_path):
    path = tmp_path / "report.html"
    options = ["--positive", "mine", "--system", "low", "--folds", 2, "--json", "--report", path]
    first = run("recommend", EXAMPLES / "sonar.csv", *options).json
    assert run(*arguments_of(block(path.read_text(), "command")), "--json").json == first


def test_the_page_about_detectors_keeps_names_as_text(open_report, tmp_path):
    truth, marks = survey("truth"), survey_marks()
    odd = "<img src=x onerror=alert(1)> $\\frac$"
    truth["categories"][0]["name"] = odd
    for image in truth["images"]:
        image["light"] += odd
    marks[odd] = marks.pop("optical")
    result = rf.detections(truth, marks, limits=LIMIT, by="light", folds=2)
    page = open_report(result)
    assert rf.load_policy(download(page, "#download-policy", tmp_path)) == result.best.policy
    found = result.best.held_out.overall.found.value
    assert page.locator(".key-figures .large").first.inner_text() == f"{found:.1%}"
    assert page.locator("#policy table tbody tr").count() == len(result.labels)
    assert page.inner_text("h1") == f"Deploy the fusion of infrared and {odd}"
    for section in ("confusions", "conditions", "curves", "ranking"):
        assert odd in page.inner_text(f"#{section}")
    assert page.locator("figure svg").count() == 4 and not page.locator("img").count()


def test_the_page_about_detectors_reproduces_its_result(run, tmp_path):
    options = ["--costs", "miss=3,miss:boat=9", "--limit", "false-alarms=0.4", "--area", "km2"]
    options += ["--by", "light", "--names", "eye=1:car,2:truck,3:boat", "--seed", 3, "--iou", 0.4]
    files = [SURVEY / "truth.json", f"eye={SURVEY / 'optical.json'}"]
    first = run("detections", *files, *options, "--json", "--report", tmp_path / "r.html").json
    page = (tmp_path / "r.html").read_text()
    assert run(*arguments_of(block(page, "command")), "--json").json == first
    names = {}
    exec(block(page, "call"), names)
    assert names["result"].to_dict() == first
    assert json.loads(policy_file(page)) == first["best"]["policy"]


@quiet
def test_the_held_out_point_is_drawn_with_its_intervals():
    options = {"positive": "mine", "limits": {"fpr": 0.1}, "system": "high"}
    result = rf.evaluate("truth", EXAMPLES / "sonar.csv", **options)
    held_out = result.best.held_out
    ax = result.plot()
    drawn = [line.get_xydata().tolist() for line in ax.lines]
    ax.figure.clear()
    tpr, fpr = held_out.confusion.rates[:, 0]
    assert [[fpr, tpr]] in drawn
    assert [result.best.confusion.rates[::-1, 0].tolist()] in drawn
    assert [[end, tpr] for end in held_out.limits[0].interval] in drawn


@quiet
@pytest.mark.parametrize("systems", ["ab", "abc"])
def test_a_rule_of_many_cells_is_a_table_that_decides_as_the_policy_does(systems, open_report):
    rng = np.random.default_rng(1)
    names = np.array(["x", "y", "z"])
    truth = np.arange(900) % 3
    said = {
        name: names[np.where(rng.random(900) < 0.6, truth, rng.integers(0, 3, 900))]
        for name in systems
    }
    result = rf.fuse(names[truth], said, rules="table", folds=2)
    page = open_report(result)
    if result.verdict != "better":
        page.get_by_text("The same for fusion").click()
    table = page.locator("table.rule").first
    header, *rows = [row.split("\t") for row in table.locator("tr").all_inner_texts()]
    cells = {tuple(row[:-1]): row[-1] for row in rows}
    if len(systems) == 2:
        cells = {(row[0], b): cell for row in rows for b, cell in zip(header[1:], row[1:])}
    assert len(cells) == 3 ** len(systems)
    for labels, decision in cells.items():
        assert result.best.policy.predict(dict(zip(systems, labels))) == decision


def test_names_that_run_from_right_to_left_keep_their_places(open_report):
    labels = ["אבג 2", "سيارة", "דהו"]
    truth, systems = scored(3, "a")
    page = open_report(rf.evaluate(np.array(labels)[truth], systems, labels=labels, folds=0))
    page.set_viewport_size({"width": 1200, "height": 700})
    names = page.locator("header p.quiet").first.locator("bdi")
    assert names.all_inner_texts() == labels
    lefts = [name.bounding_box()["x"] for name in names.all()]
    assert lefts == sorted(lefts)


def brightness(page, selector, style):
    colour = page.locator(selector).first.evaluate(f"part => getComputedStyle(part).{style}")
    return np.mean([float(part) for part in re.findall(r"[\d.]+", colour)[:3]])


def test_the_drawings_follow_the_dark_scheme_but_print_dark_on_white(open_report):
    page = open_report(rf.evaluate(*scored(2), folds=2))
    for scheme, media in [("light", "screen"), ("dark", "screen"), ("dark", "print")]:
        page.emulate_media(color_scheme=scheme, media=media)
        paper = brightness(page, "html", "backgroundColor")
        assert (paper < 60) == (scheme == "dark" and media == "screen")
        assert abs(brightness(page, "h1", "color") - paper) > 150
        assert abs(brightness(page, "#curves svg text", "fill") - paper) > 150


@quiet
def test_nothing_of_ten_classes_is_cut_off_in_print(open_report):
    labels = [f"the_class_numbered_{number}" for number in range(10)]
    truth, systems = scored(10, "a", size=600)
    costs = np.random.default_rng(0).integers(1, 10_000, (10, 10)) * (1 - np.eye(10))
    result = rf.evaluate(np.array(labels)[truth], systems, labels=labels, costs=costs, folds=2)
    page = open_report(result)
    # The width inside the margins of A4.
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    assert page.locator("#policy td").count() == 100
    assert page.evaluate("document.documentElement.scrollWidth") == 700
    assert page.locator("#policy").evaluate("part => part.scrollHeight <= part.clientHeight")
