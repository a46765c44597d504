import html
import json
import re
import shlex
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import rocfold as rf
from mark_samples import LIMIT, SURVEY, survey, survey_marks
from rocfold.families.public import bare_family
from rocfold.report.explorer import manifold_for_page
from rocfold.report.recommendation import headline
from samples import (
    ABANDONS,
    BELOW_GUESSING,
    EXAMPLES,
    allows,
    frame,
    noisy_probabilities,
    quiet,
    uneven_costs,
)

HOSTILE = ["<script>alert(1)</script>", "</script><img src=x onerror=alert(2)>", "$\\frac{$ & \"'"]


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if path is None:
        pytest.skip("Chromium is not installed, so the report is not driven in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def open_report(browser, tmp_path):
    """Any console message, error, dialog or request fails the test."""
    context, trouble = browser.new_context(offline=True, viewport={"width": 375, "height": 700}), []

    def open_page(result):
        result.report(tmp_path / "report.html")
        page = context.new_page()
        for event in ("console", "pageerror"):
            page.on(event, trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
        page.on(
            "request", lambda own: own.url.startswith(("file:", "data:")) or trouble.append(own)
        )
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        return page

    yield open_page
    context.close()
    assert trouble == []


def explore(page, costs, first_prior):
    for box, cost in zip(page.locator("#costs input").all(), costs.flat, strict=True):
        box.fill(str(cost))
    page.locator("#priors input[type=range]").first.fill(str(first_prior))
    cells = page.locator("#explored tbody td").all_inner_texts()
    rates = np.reshape([float(cell.rstrip("%")) / 100 for cell in cells], costs.shape)
    return float(page.get_attribute("#outcome", "data-cost")), rates


def priors_with_first(share, truth):
    counts = np.unique(truth, return_counts=True)[1]
    return [share, *(1 - share) * counts[1:] / counts[1:].sum()]


@pytest.mark.parametrize("classes", [2, 3])
def test_the_explorer_chooses_as_python_does(classes, open_report):
    rng = np.random.default_rng(classes)
    truth = rng.integers(0, classes, 150)
    scores, order = truth + rng.normal(size=150), list(range(classes))
    page = open_report(rf.evaluate(truth, scores, order=order))
    assert "report's policy is the cheapest" in page.inner_text("#outcome")
    seen = set()
    for share in (0.07, 0.31, 0.83):
        costs = uneven_costs(rng, classes) * rng.uniform(1, 1.2, (classes, classes))
        cost = rf.BayesCost(costs, priors_with_first(share, truth))
        best, (value, rates) = rf.family(truth, scores).best(cost), explore(page, costs, share)
        assert value == pytest.approx(best.value, abs=1e-9)
        assert rates == pytest.approx(best.confusion.rates, abs=6e-4)
        seen.add(page.inner_text("#explored-policy"))
    assert len(seen) > 1
    page.locator("#costs input").first.fill("-1")
    assert "0 or more" in page.inner_text("#outcome")
    page.click("#reset")
    assert "report's policy is the cheapest" in page.inner_text("#outcome")


@pytest.mark.parametrize("classes", [2, 3, 10])
def test_names_stay_text_in_a_fusion(classes, open_report):
    rng = np.random.default_rng(0)
    labels = [*HOSTILE, *(f"a_very_long_name_of_a_class_without_a_space_{n}" for n in range(7))]
    truth, labels = np.arange(900) % classes, labels[:classes]
    systems = {name: noisy_probabilities(rng, truth, classes) for name in HOSTILE[:2]}
    result = rf.fuse(np.array(labels)[truth], systems, labels=labels, folds=2)
    page = open_report(result)
    assert page.locator("script").count() == 2 and page.locator("img").count() == 0
    assert page.locator("#explored tbody th").all_inner_texts() == labels
    assert HOSTILE[0] in page.inner_text("h1") + page.inner_text("header")
    assert page.locator("#surface svg").count() == 2 * (classes == 3)
    assert page.locator("#curves svg").count() == (classes == 2)

    point = result.best if result.verdict == "better" else result.systems[result.ranking[0]]
    family = bare_family(result.fused_family if point is result.best else point._family)
    costs, priors = uneven_costs(rng, classes), np.array(priors_with_first(0.4, truth))
    least = (manifold_for_page(family, point, 0).errors * costs * priors[:, None]).sum(axis=(1, 2))
    assert explore(page, costs, 0.4)[0] == pytest.approx(least.min(), abs=1e-9)


def block(page, name):
    return html.unescape(re.search(f'<pre id="{name}">(.*?)</pre>', page, re.DOTALL)[1])


def test_the_page_reproduces_its_result(run, write, tmp_path):
    costs = write("truth,mine,rock\nmine,0,2\nrock,1,0\n", "my costs.csv")
    options = ["--positive", "mine", "--costs", costs, "--priors", "mine=0.3,rock=0.7", "--seed", 4]
    options += ["--system", "low", "--system", "h=high", "--limit", "fpr=0.2", "--rules", "and,or"]
    path = tmp_path / "report.html"
    first = run("fuse", EXAMPLES / "sonar.csv", *options, "--json", "--report", path).json
    page, names = path.read_text(), {}
    assert run(*shlex.split(block(page, "command").replace("\\\n", ""))[1:], "--json").json == first
    exec(block(page, "call"), names)
    assert names["result"].to_dict()["fusion"] == first["fusion"]
    deployed = (
        first["fusion"] if first["fusion"]["verdict"] == "better" else first["systems"]["low"]
    )
    assert json.loads(block(page, "policy-file")) == deployed["policy"]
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
    assert json.loads(block(path.read_text(), "policy-file")) == json.loads(saved.read_text())
    assert "as a random mixture</h1>" in path.read_text()


def scored(classes, names="ab", size=240, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % classes
    return truth, {name: noisy_probabilities(rng, truth, classes) for name in names}


def test_a_recommendation_in_the_browser(open_report):
    truth, systems = scored(2, HOSTILE[:2])
    result = rf.recommend(truth, systems, folds=2)
    page = open_report(result)
    assert page.inner_text("h1") == headline(result)
    assert page.locator("script").count() == 2 and page.locator("img").count() == 0
    assert page.locator("#ranking td:first-child").all_inner_texts() == list(result.candidates)
    assert "What each system adds" in page.inner_text("#ranking")
    assert "Sending only labels" in page.inner_text("#ranking")
    assert f"{result.name} (AUC" in page.text_content("#curves svg")
    costs = np.array([[0, 1], [7, 0]])
    least = (result.manifold().errors * costs * [[0.4], [0.6]]).sum(axis=(1, 2)).min()
    assert explore(page, costs, 0.4)[0] == pytest.approx(least, abs=1e-9)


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
    assert json.loads(block(page, "policy-file")) == json.loads(saved.read_text())
    assert f"<pre>{rf.load_policy(saved)}</pre>" in html.unescape(page)
    assert words in page


@quiet
def test_the_page_of_a_nearest_miss_has_no_policy_file(tmp_path):
    path = tmp_path / "report.html"
    with pytest.raises(rf.InfeasibleError):
        rf.recommend(*scored(2), limits={"fpr": 0, "tpr": 1}, folds=0, report=path)
    page = path.read_text()
    assert "comes nearest</h1>" in page and 'id="policy-file"' not in page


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
    command = shlex.split(block(path.read_text(), "command").replace("\\\n", ""))
    assert run(*command[1:], "--json").json == first


def test_a_fitted_explorer_is_near_the_least_cost_rule_and_holds_no_events(tmp_path):
    path = tmp_path / "report.html"
    truth, systems = scored(6, "a", size=3000)
    result = rf.recommend(truth, systems, folds=0, report=path)
    page = path.read_text()
    rates = np.array(json.loads(re.search('id="points">(.*?)</script>', page)[1])["rates"])
    probabilities = result.best.policy.probabilities(systems)
    for place, factor in [(0, 4), (3, 20), (5, 0.2), ((1, 2), 8), ((4, 0), 50)]:
        costs = 1 - np.eye(6)
        costs[place] *= factor
        plain = costs[truth, (probabilities @ costs).argmin(axis=1)].mean()
        assert (rates * costs / 6).sum(axis=(1, 2)).min() == pytest.approx(plain, rel=0.04)
    for values in (systems["a"], probabilities):
        assert not any(f"{value:.13f}"[:-2] in page for value in values[:50].flat)


def test_the_page_about_detectors_keeps_names_as_text(open_report):
    truth, marks = survey("truth"), survey_marks()
    odd = "<img src=x onerror=alert(1)> $\\frac$"
    truth["categories"][0]["name"] = odd
    for image in truth["images"]:
        image["light"] += odd
    marks[odd] = marks.pop("optical")
    page = open_report(rf.detections(truth, marks, limits=LIMIT, by="light", folds=2))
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
    assert run(*shlex.split(block(page, "command").replace("\\\n", ""))[1:], "--json").json == first
    names = {}
    exec(block(page, "call"), names)
    assert names["result"].to_dict() == first
    assert json.loads(block(page, "policy-file")) == first["best"]["policy"]
