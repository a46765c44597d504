"""The report's cost explorer, driven in a browser."""

import json

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from benchmarks.explorer import seeded_edits, type_in
from pages import (
    HOSTILE,
    arguments_of,
    download,
    explorer_data,
    explorer_text,
    scored,
    shown_counts,
)
from rocfold.families.bayes.family import BayesFamily
from rocfold.families.bayes.many_rules import rules_for
from rocfold.families.public import bare_family
from samples import EXAMPLES, frame, noisy_probabilities, quiet, uneven_costs

VEHICLE = EXAMPLES / "vehicle.csv"
VEHICLE_COSTS = EXAMPLES / "vehicle_costs.csv"


def applied_counts(run, policy, scores, result):
    """Return the confusion of what `rocfold apply` decides."""
    output = policy.with_name("decisions.csv")
    assert run("apply", policy, scores, "-o", output, "--verbatim").status == 0
    decided = pd.read_csv(output, dtype=str, keep_default_na=False)["decision"]
    truth = pd.read_csv(scores, dtype=str, keep_default_na=False)["truth"]
    confusion = result.best.confusion
    return np.array(
        [
            [((truth == str(label)) & (decided == str(said))).sum() for said in confusion.decisions]
            for label in confusion.labels
        ]
    )


@quiet
def test_over_twenty_edits_it_is_near_a_new_run_and_beats_the_constants(open_report):
    table = frame("vehicle.csv")
    costs = pd.read_csv(VEHICLE_COSTS, index_col=0).to_numpy(float)
    shares = table["truth"].value_counts(normalize=True).sort_index().to_numpy()
    result = rf.recommend("truth", table, costs=costs, folds=0)
    page = open_report(result)
    ratios = []
    for new_costs, priors in [*seeded_edits(costs, shares, 19), (costs, [0.99, *[0.01 / 3] * 3])]:
        shown = type_in(page, new_costs, priors)
        assert shown <= (priors @ new_costs).min() * (1 + 1e-9)
        new_run = rf.recommend("truth", table, costs=new_costs, priors=priors, folds=0)
        ratios.append(shown / new_run.best.value)
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)


@quiet
def test_at_a_far_prior_another_system_beats_the_constant(open_report):
    costs = pd.read_csv(VEHICLE_COSTS, index_col=0).to_numpy(float)
    priors = np.array([0.99, *[0.01 / 3] * 3])
    result = rf.evaluate("truth", VEHICLE, costs=costs, folds=0)
    new_run = rf.evaluate("truth", VEHICLE, costs=costs, priors=priors, folds=0)
    page = open_report(result)
    assert type_in(page, costs, priors) < (priors @ costs).min()
    assert result.ranking[0] != new_run.ranking[0]
    assert f"probabilities of {new_run.ranking[0]}" in page.inner_text("#explored-policy")


@pytest.fixture
def tracks(tmp_path):
    path = tmp_path / "tracks.csv"
    frame("simulated_tracks.csv").drop_duplicates("track").dropna()[:900].to_csv(path, index=False)
    return path


UNEVEN = [[0, 5, 1], [1, 0, 1], [9, 2, 0]]
OF_TRACKS = {"positive": "hostile", "system": ["radar", "camera"]}


@quiet
@pytest.mark.parametrize(
    ("analysis", "scores", "options", "kind"),
    [
        (rf.recommend, VEHICLE, {"costs": VEHICLE_COSTS}, "transformed"),
        (rf.recommend, VEHICLE, {"confusers": ["van"]}, "transformed"),
        (rf.evaluate, VEHICLE, {}, "bayes"),
        (rf.evaluate, VEHICLE, {"family": "multipliers"}, "multipliers"),
        (rf.recommend, None, OF_TRACKS | {"limits": {"fpr": 0.05}}, "transformed"),
        (rf.recommend, None, OF_TRACKS | {"by": "weather"}, "by-condition"),
        (rf.recommend, None, OF_TRACKS | {"prices": {"camera": 1}, "budget": 0.3}, "cascade"),
        # Its smooth fit has parts of another kind than its family's own.
        (rf.fuse, EXAMPLES / "landsat3_bands.csv", {"costs": UNEVEN, "folds": 2}, "fusion"),
        (rf.fuse, None, OF_TRACKS | {"folds": 2}, "fusion"),
    ],
)
def test_the_downloaded_policy_gives_the_confusion_shown(
    analysis, scores, options, kind, open_report, run, tracks, tmp_path
):
    scores = scores or tracks
    result = analysis("truth", scores, **({"folds": 0} | options))
    page = open_report(result)
    classes, decisions = result.best.confusion.counts.shape
    costs = np.where(np.eye(classes, decisions), 0, 1.0)
    costs[1] *= 12
    cost = type_in(page, costs, np.full(classes, 1 / classes))
    assert "This policy costs" in page.inner_text("#outcome")
    policy = download(page, "#take-policy", tmp_path)
    assert rf.load_policy(policy).kind == kind
    assert (applied_counts(run, policy, scores, result) == shown_counts(page)).all()
    # The file records the reader's goal, so `check` judges it by that.
    assert run("check", policy, scores, "--json").json["value"] == pytest.approx(cost)


@quiet
def test_untouched_it_is_the_reports_own_policy(open_report, tmp_path):
    saved = tmp_path / "saved.json"
    result = rf.recommend("truth", VEHICLE, costs=VEHICLE_COSTS, folds=0, save=saved)
    page = open_report(result)
    for _ in range(2):
        assert "the report's own policy" in page.inner_text("#outcome")
        assert f"{result.best.value:.4g}" in page.inner_text("#outcome")
        assert (shown_counts(page) == result.best.confusion.counts).all()
        for button in ("#take-policy", "#download-policy"):
            assert download(page, button, tmp_path).read_bytes() == saved.read_bytes()
        page.locator("#costs input").nth(1).fill("-1")
        assert "0 or more" in page.inner_text("#outcome")
        assert not page.is_visible("#take-policy")
        page.click("#reset")


NAMES_AS_WRITTEN = ["戦車\u3000大", "می\u200cرود", "=a\u00a0b"]


@quiet
def test_the_cost_file_and_the_command_make_a_new_run(open_report, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth, systems = scored(3, "a")
    table = pd.DataFrame(systems["a"], columns=[f"a.{name}" for name in NAMES_AS_WRITTEN])
    table.assign(truth=np.array(NAMES_AS_WRITTEN)[truth]).to_csv("scores.csv", index=False)
    result = rf.evaluate("truth", "scores.csv", "macro-f1", folds=0)
    page = open_report(result)
    costs = np.array([[0, 1, 2], [30, 0, 0.5], [4, 10000, 0]])
    type_in(page, costs, [0.5, 0.3, 0.2])
    policy = download(page, "#take-policy", tmp_path)
    assert (applied_counts(run, policy, "scores.csv", result) == shown_counts(page)).all()
    assert download(page, "#take-costs", tmp_path).name == "costs.csv"
    new_run = run(*arguments_of(page.text_content("#new-run")), "--json").json
    goal = new_run["systems"]["a"]["policy"]["tuned_for"]
    taken = json.loads(policy.read_text())["tuned_for"]
    assert [list(row.values()) for row in goal["costs"].values()] == costs.tolist()
    assert goal["priors"] == pytest.approx(taken["priors"])
    assert goal["costs"] == taken["costs"]
    assert "\\u" not in page.inner_text("body") and "\\x" not in page.inner_text("body")


def test_priors_stay_as_they_are_typed(open_report):
    page = open_report(rf.evaluate(*scored(4, "a"), folds=0))
    boxes = page.locator("#priors input[type=number]").all()
    for box, text in zip(boxes, ["0.1", "0.2", "0.3", "0.4"], strict=True):
        box.clear()
        box.press_sequentially(text)
    assert [box.input_value() for box in boxes] == ["0.1", "0.2", "0.3", "0.4"]
    counts = shown_counts(page)
    errors = 1 - counts.diagonal() / counts.sum(axis=1)
    cost = float(page.get_attribute("#outcome", "data-cost"))
    assert cost == pytest.approx(errors @ [0.1, 0.2, 0.3, 0.4])
    boxes[0].fill("1.1")
    assert "add up to 2, so they count as 0.55, 0.1, 0.15, 0.2" in page.inner_text("#priors-sum")
    page.locator("#priors input[type=range]").first.fill("0.1")
    assert [box.input_value() for box in boxes] == ["0.1", "0.2", "0.3", "0.4"]


@pytest.mark.parametrize("classes", [2, 3])
def test_among_cuts_it_chooses_as_python_does(classes, open_report):
    rng = np.random.default_rng(classes)
    truth = rng.integers(0, classes, 60)
    scores = truth + rng.normal(size=60)
    page = open_report(rf.evaluate(truth, scores, order=list(range(classes))))
    assert "include the best" in page.inner_text("#explorer")
    seen = set()
    for _ in range(4):
        costs = uneven_costs(rng, classes) * rng.uniform(1, 1.2, (classes, classes))
        priors = rng.dirichlet(np.full(classes, 3))
        best = rf.family(truth, scores).best(rf.BayesCost(costs, priors))
        assert type_in(page, costs, priors) == pytest.approx(best.value, abs=1e-9)
        assert (shown_counts(page) == best.confusion.counts).all()
        seen.add(page.inner_text("#explored-policy"))
    assert len(seen) > 1


def test_a_constant_is_named_where_no_policy_beats_it(open_report):
    truth = ["a", "b"] * 100
    said = ["b", "a"] * 15 + ["a", "b"] * 85
    page = open_report(rf.evaluate(truth, {"said": said}))
    assert type_in(page, [[0, 100], [1, 0]]) == 0.5
    assert "always deciding a" in page.inner_text("#outcome")
    assert page.is_disabled("#take-policy")


@quiet
def test_ten_classes_are_readable_on_a_phone(open_report):
    labels = [*HOSTILE, *(f"a_very_long_name_of_a_class_without_a_space_{n}" for n in range(7))]
    truth, systems = scored(10, HOSTILE[:2], size=600)
    page = open_report(rf.fuse(np.array(labels)[truth], systems, labels=labels, folds=2))
    assert page.locator("script").count() == 3 and page.locator("img").count() == 0
    assert page.locator("#explored tbody th").all_inner_texts() == labels
    assert "overflows" in page.locator(".scroll", has=page.locator("#costs")).get_attribute("class")
    boxes = page.locator("#costs input")
    boxes.nth(9).fill("10000000")
    assert boxes.nth(9).evaluate("box => box.scrollWidth <= box.clientWidth")
    # Going back along the row must not leave the box under the row's name.
    for _ in range(9):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(
            """() => {
                const { left, top } = document.activeElement.getBoundingClientRect();
                return document.elementFromPoint(left + 3, top + 8) === document.activeElement;
            }"""
        )


def test_the_page_holds_no_event(tmp_path):
    path = tmp_path / "report.html"
    truth, systems = scored(4, "a", size=1000)
    result = rf.recommend(truth, systems, folds=0, report=path)
    text = path.read_text() + explorer_text(path.read_text())
    for values in (systems["a"], result.best.policy.probabilities(systems)):
        assert not any(f"{value:.13f}"[:-2] in text for value in values[:50].flat)
    # Its lists are of policies, and so do not grow with the events.
    (group,) = explorer_data(text)["groups"]
    assert set(np.sum(group["counts"], axis=1)) == {len(truth)}
    assert len(truth) not in [len(part) for part in group.values() if isinstance(part, list)]


@pytest.mark.parametrize("weighted", [False, True])
def test_many_rules_at_once_have_the_counts_of_each_alone(weighted):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, 2500)
    # Coarse probabilities and whole prices make exact ties between decisions.
    tenths = rng.multinomial(10, noisy_probabilities(rng, truth, 3)) / 10
    weights = rng.uniform(0, 3, len(truth)) if weighted else None
    read = bare_family(rf.family(truth, tenths, weights=weights, reject=True))
    family = BayesFamily(read.events, read.system)
    rules = rules_for(family, rng.integers(0, 3, (80, 3, 4)).astype(float))
    one_by_one = [family.counts(rules.rule_at(index)) for index in range(80)]
    assert rules.counts == pytest.approx(np.array(one_by_one))
    assert len(np.unique(rules.counts.round(6), axis=0)) > 20
    rates = rules.counts / rules.counts.sum(axis=2, keepdims=True)
    assert np.abs(rules.expected - rates).mean() < 0.02


@quiet
def test_the_price_follows_the_priors(open_report, run, tracks, tmp_path):
    options = OF_TRACKS | {"prices": {"camera": 1}, "budget": 0.3, "folds": 0}
    page = open_report(rf.recommend("truth", tracks, **options))
    for priors in ([0.9, 0.1], [0.1, 0.9]):
        type_in(page, [[0, 1], [3, 0]], priors)
        checked = run("check", download(page, "#take-policy", tmp_path), tracks, "--json")
        price = json.loads(checked.out)["price"]
        side = "over" if price > 0.3 else "within"
        assert f"pays {price:.4g} for its systems, which is {side}" in page.inner_text("#outcome")


@quiet
def test_a_price_that_adds_counts_against_the_constant(open_report):
    prices = {"a": 0.5, "b": 0.5}
    result = rf.recommend(*scored(2), prices=prices, folds=0)
    assert result.best.value < result.constant.value < result.best.value + result.best.price
    page = open_report(result)
    assert "no better than deciding always 0, once its price is counted" in page.inner_text("h1")
    assert type_in(page, [[0, 1], [1, 0]], [0.7, 0.3]) == pytest.approx(0.3)
    assert "always deciding 0" in page.inner_text("#outcome")


def test_the_reports_policy_for_other_costs_records_those(open_report, tmp_path):
    truth, systems = scored(2, "a")
    result = rf.evaluate(truth, systems, folds=0)
    page = open_report(result)
    cost = type_in(page, [[0, 0.1], [0.1, 0]])
    assert "also suits" in page.inner_text("#outcome")
    policy = rf.load_policy(download(page, "#take-policy", tmp_path))
    assert policy == result.best.policy
    assert rf.check(policy, truth, systems).value == pytest.approx(cost)
    assert cost == pytest.approx(0.1 * result.best.value)
