"""The public surface. `python tests/test_surface.py` prints it, for adding lines to surface.txt."""

import dataclasses
import inspect
import warnings

import numpy as np
import typer.main

import rocfold as rf
import rocfold.dask
import rocfold.sklearn
from mark_samples import LIMIT, survey, survey_marks
from rocfold.cli.commands import app
from rocfold.study.options import Options
from samples import (
    ABANDONS,
    FEW_TO_RESAMPLE,
    ROOT,
    allows,
    frame,
)

SURFACE = ROOT / "tests" / "surface.txt"
# Arguments that were released without a default. Every call that gave them still works.
ONCE_REQUIRED = {"rocfold.check(truth)", "rocfold.check(scores)"}
# The keys under these are the user's own names.
BY_NAME = {"systems", "contributions", "candidates", "by_looks", "curves", "by_class"}
OPAQUE = {"policy", "confusion", "left", "dropped", "values", "correlation", "low", "high"}
OPAQUE |= {"confuser_acceptance", "unseen_confusers", "expected_rates", "columns"}
OPAQUE |= {"decisions", "expected_decisions", "class_mix", "condition", "worst_condition", "worst"}
OPAQUE |= {"kept"}


def arguments(name, function):
    yield f"{name}()"
    parameters = [
        own for own in inspect.signature(function).parameters.values() if own.name != "self"
    ]
    for place, own in enumerate(parameters):
        default = "" if own.default is own.empty else f" = {own.default!r}"
        if own.kind is own.POSITIONAL_OR_KEYWORD:
            yield f"{name}({place}: {own.name}{default})"
            if f"{name}({own.name})" in ONCE_REQUIRED:
                yield f"{name}({place}: {own.name})"
        elif own.kind is own.KEYWORD_ONLY:
            yield f"{name}({own.name}{default})"


def members(name, value):
    fields = (
        [own.name for own in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    )
    ours = [vars(kind) for kind in type(value).__mro__ if kind.__module__.startswith("rocfold")]
    for own in sorted(
        {*fields, *getattr(value, "__dict__", ()), *(key for each in ours for key in each)}
    ):
        member = inspect.getattr_static(value, own)
        if own.startswith("_") or (own.startswith("set_") and own.endswith("_request")):
            continue
        if inspect.isroutine(member) and not hasattr(member, "_compute"):
            yield from arguments(f"{name}.{own}", getattr(value, own))
        else:
            yield f"{name}.{own}"


def keys(name, document):
    for key, value in document.items() if isinstance(document, dict) else ():
        yield f"{name}.{key}"
        is_by_name = key in BY_NAME or (name.endswith(".diagnostics") and isinstance(value, dict))
        children = (
            value.values()
            if is_by_name and value
            else value
            if isinstance(value, list)
            else [value]
        )
        for child in () if key in OPAQUE else children:
            yield from keys(f"{name}.{key}" + ".*" * is_by_name, child)


def results():
    """One of each kind of object that a user can hold, by what the manual calls it."""
    sonar, vehicle = frame("sonar.csv")[::2], frame("vehicle.csv")[::4]
    two = {"positive": "mine", "system": ["low", "high"], "folds": 2}
    fusion = rf.fuse("truth", sonar, limits={"fpr": 0.2}, rank_by="auc", **two)
    rejecting = rf.evaluate("truth", vehicle, confusers=["van", "bus"], folds=2)
    several = rf.evaluate(
        "truth", vehicle, priors="equal", costs=1 - np.eye(4) + np.eye(4, k=1), folds=0
    )
    model = rf.GaussianModel([0, 1, 2])
    truth, scores = model.draw(8)
    family, curve = rf.family(truth, scores), rf.roc(sonar.truth, sonar.low, positive="mine")
    manifold, comparison = family.manifold(), rf.compare("truth", sonar, positive="mine")
    guaranteed = rf.evaluate("truth", sonar, limits={"fpr": 0.5}, guarantee=0.6, **two)
    recommendation = rf.recommend("truth", sonar, limits={"fpr": 0.2}, **two)
    tracks = frame("simulated_tracks.csv")[:1500]
    in_use = {"looks": "track", "by": "weather", "prices": {"camera": 4}, "budget": 2}
    in_use |= {"limits": {"fpr": 0.2}, "limits_in_each": True, "system": ["radar", "camera"]}
    cascade = rf.recommend("truth", tracks, positive="hostile", folds=2, **in_use)
    checked = rf.check(rejecting.best.policy, "truth", vehicle)
    untruthed = rf.check(rejecting.best.policy, None, vehicle)
    drifted = rf.check(fusion.best.policy, "truth", sonar.assign(low=1.0, high=1.0))
    documents = [
        fusion,
        rejecting,
        several,
        guaranteed,
        rf.evaluate(truth, scores, order=[0, 1, 2]),
    ]
    saved = {
        path.stem: rf.load_policy(path) for path in (ROOT / "tests" / "policies").glob("*.json")
    }
    objects = {f"policy[{own.kind}]": own for own in saved.values()} | {
        "evaluation": several,
        "fusion": fusion,
        "recommendation": recommendation,
        "point": fusion.best,
        "system": several.best,
        "held_out": fusion.best.held_out,
        "condition": cascade.best.held_out.conditions[0],
        "difference": cascade.best.held_out.difference,
        "price_point": cascade.price_curve[0],
        "diagnostics": recommendation.best.diagnostics,
        "class_figures": fusion.best.diagnostics.tuned["mine"],
        "decision_curve": curve.decision_curve(),
        "calibration": curve.calibration(),
        "gain": fusion.gain,
        "limit": fusion.best.limits[0],
        "rule": fusion.rules[0],
        "dependence": fusion.dependence,
        "baseline": fusion.constant,
        "declarations": rejecting.best.declarations,
        "comparison": comparison,
        "pair": comparison.pairs[0],
        "check": checked,
        "check_without_truth": untruthed,
        "drift": drifted.drift,
        "change": drifted.drift.changes[0],
        "confusion": checked.confusion,
        "functional": rf.BayesCost(),
        "roc_functional": rf.roc_functional("auc"),
        "family": family,
        "bootstrap": family.bootstrap(resamples=20),
        "cost_curve": family.cost_curve(prior=0),
        "curve": curve,
        "band": curve.band(),
        "det": curve.det(),
        "precision_recall": curve.precision_recall(),
        "manifold": manifold,
        "roc_value": manifold.roc_function(1 - np.eye(3)),
        "distance": manifold.distance(manifold),
        "summary": rf.vus(truth, scores),
        "model": model,
        "infeasible_error": rf.InfeasibleError(""),
        "tuned_classifier": rocfold.sklearn.TunedClassifier(None, recommend=True),
        "fused_classifier": rocfold.sklearn.FusedClassifier(None, recommend=True),
    }
    return objects, [
        *(("result", own) for own in documents),
        ("recommend", recommendation),
        # Under the limit the two fusions cannot be compared, so the cost of labels is null.
        ("recommend", rf.recommend("truth", sonar, **two)),
        ("recommend", cascade),
        ("check", rf.check(cascade.best.policy, "truth", tracks)),
        ("check_without_truth", rf.check(cascade.best.policy, None, tracks)),
        ("compare", comparison),
        ("check", checked),
        ("check", drifted),
        ("check_without_truth", untruthed),
    ]


def results_of_detections():
    """The same for detectors' marks."""
    truth, marks = survey("truth"), survey_marks()
    result = rf.detections(truth, marks, limits=LIMIT, guarantee=0.6, by="light", folds=2)
    checked = rf.check(result.best.policy, truth, marks, by="light")
    untruthed = rf.check(result.best.policy, None, marks, images=truth)
    objects = {
        "detections": result,
        "mark_point": result.best,
        "mark_held_out": result.best.held_out,
        "mark_counts": result.best.overall,
        "policy[detections]": result.best.policy,
        "froc_curve": result.curves["fusion"],
        "froc_band": result.curves["fusion"].band(),
        "mark_check": checked,
        "mark_check_without_truth": untruthed,
    }
    printed = ("detections", "mark_check", "mark_check_without_truth")
    return objects, [(name, objects[name]) for name in printed]


def surface():
    lines = {f"options({name})" for name in Options.__annotations__}
    for module in (rf, rocfold.dask, rocfold.sklearn):
        for name in module.__all__:
            value, full = getattr(module, name), f"{module.__name__}.{name}"
            called = inspect.isfunction(value) or name.endswith(("Cost", "Model", "Classifier"))
            lines.update(arguments(full, value) if called else [full])
    for name, command in typer.main.get_command(app).commands.items():
        lines.update(
            f"rocfold {name} {flag}"
            for own in command.params
            for flag in own.opts
            if flag[0] == "-"
        )
    for objects, documents in (results(), results_of_detections()):
        for name, value in objects.items():
            lines.update(members(name, value))
        for name, value in documents:
            lines.update(keys(f"json {name}", value.to_dict()))
    return sorted(lines)


@allows(ABANDONS, FEW_TO_RESAMPLE)
def test_the_surface_is_the_released_one():
    pinned, found = set(SURFACE.read_text().splitlines()), set(surface())
    assert sorted(pinned - found) == [], "a release promised these"
    assert sorted(found - pinned) == [], "make these private, or add them to surface.txt"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(*surface(), sep="\n")
