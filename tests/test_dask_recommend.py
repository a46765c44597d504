"""The fusion of scores on Dask: fitted to a sample, and thresholded and judged on all events."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import rocfold as rf
import rocfold.dask as rd
from rocfold.partitioned import score_fusion
from rocfold.partitioned.log_odds import FusedView, TabulatedPolicy
from rocfold.policies.public import bare_policy
from rocfold.policies.transformed import TransformedPolicy
from samples import ABANDONS, BELOW_GUESSING, BREAKS_HELD_OUT, allows
from test_dask import GOALS, coarse_grids, saved_in_parts  # noqa: F401
from test_dask_held_out import folds_of, in_parts, two_sensors, with_subjects


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr("rocfold.transforms.fitting._MOST_EVENTS", 600)


@allows(ABANDONS, BREAKS_HELD_OUT)
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5])
def test_the_cut_is_the_best_on_all_the_events(seed, client):
    table = two_sensors(5000, 1.5, seed).round(1).assign(w=np.arange(5000) % 4)
    goal = {"system": ["a", "b"], **GOALS[seed]}
    if "lower" in goal:
        table["b"] *= -1
    result = rd.recommend("truth", in_parts(table, 2000), folds=2, scheduler=client, **goal)
    best = result.best
    weights = table.w if "weights" in goal else None
    assert (result.name, best.optimal) == ("score fusion", False)
    assert rf.confusion(table.truth, best.policy.predict(table), weights=weights) == best.confusion
    of_goal = {name: goal[name] for name in goal.keys() - {"system", "lower"}}
    fused = table.assign(p=best.policy.probabilities(table)[:, 1])
    assert rf.evaluate("truth", fused, system="p", folds=0, **of_goal).best.value == best.value
    assert best.held_out.confusion.counts.sum() == best.confusion.counts.sum()
    assert result.candidates["a"].policy == rf.evaluate("truth", table, **goal).systems["a"].policy


@pytest.mark.parametrize("group", [None, "subject"])
def test_no_event_is_judged_by_a_fit_that_saw_it(group, client, monkeypatch):
    table = with_subjects(two_sensors(4000, 1.5))
    folds = folds_of(table, group=group)
    seen_by = {}
    fit_score_fusion = score_fusion.fit_score_fusion

    def fit(systems, *arguments, **keywords):
        fitted = fit_score_fusion(systems, *arguments, **keywords)
        seen_by[fitted.transform] = set(folds[table.a.isin(systems[0].values)])
        return fitted

    fits = {}

    def fused_scores(*arguments):
        fused = yield from score_fusion.fused_scores(*arguments)
        fits.update(fused.fits)
        return fused

    monkeypatch.setattr(score_fusion, "fit_score_fusion", fit)
    monkeypatch.setattr("rocfold.partitioned.recommend.fused_scores", fused_scores)
    result = rd.recommend(
        "truth", in_parts(table, 900), system=["a", "b"], group=group, scheduler=client
    )
    assert seen_by[fits[None].policy.transform] == set(range(5))
    errors = 0
    for fold in range(5):
        policy = fits[fold].policy
        assert seen_by[policy.transform] and fold not in seen_by[policy.transform]
        is_wrong = policy.predict_codes(table).codes != table.truth
        tuning = table[folds != fold]
        least = rf.family(tuning.truth, policy.probabilities(tuning)[:, 1]).best().value
        assert is_wrong[folds != fold].mean() == pytest.approx(least)
        errors += is_wrong[folds == fold].sum()
    assert result.best.held_out.value == pytest.approx(errors / len(table))


def test_it_reads_as_in_memory_and_states_its_sample(client, tmp_path):
    table = two_sensors(6000, 1.5).assign(said=lambda own: own.truth ^ (own.index % 5 == 0))
    table.loc[0, "b"] = np.nan
    saved = tmp_path / "policy.json"
    frame = in_parts(table, 0, 2500)
    ours = rd.recommend("truth", frame, drop_missing=True, save=saved, scheduler=client)
    theirs = rf.recommend("truth", table, drop_missing=True)
    assert (ours.events, ours.dropped, ours.verdict) == (5999, theirs.dropped, "better")
    assert ours.best.held_out.value == pytest.approx(theirs.best.held_out.value, abs=0.012)
    assert ours.to_dict().keys() == theirs.to_dict().keys()
    assert ours.notes[0].endswith(
        "sample of 600 events: 300 of 0 and 300 of 1. Its threshold is the best on all 5,999."
    )
    assert str(ours).startswith("Deploy the score fusion of a, b, said.")
    assert "Held-out confusion" in pickle.loads(pickle.dumps(ours)).details()
    decided = rd.predict(rf.load_policy(saved), frame).compute(scheduler="sync")
    assert (decided == ours.best.policy.predict(table)).all()
    for use in (ours.manifold, ours.plot):
        with pytest.raises(rf.InputError, match="does not run on Dask"):
            use()


@allows(ABANDONS)
def test_a_rare_class_is_sampled_whole_and_one_system_is_recalibrated(client):
    table = two_sensors(3000, 0)
    table = table[(table.truth == 0) | (table.index < 40)]
    rare = table.truth.sum()
    result = rd.recommend("truth", in_parts(table, 50), system="a", folds=0, scheduler=client)
    assert f"of 0 and {rare} of 1" in result.notes[0]
    assert set(result.candidates) == {"a", "a recalibrated"}
    assert (result.verdict, result.best.held_out) == (None, None)


SCALES = {
    "any": lambda scores: scores,
    "probabilities": lambda scores: expit(6 * scores - 4),
    "saturated": lambda scores: expit(25 * scores),
    "wide": lambda scores: np.where(scores > 3, np.inf, np.sinh(20 * scores)),
    "labels": lambda scores: (scores > 1) * 1,
}


@allows(ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("positive", [0, 1])
def test_the_tables_give_the_fusions_own_log_odds(scale, positive):
    table = two_sensors(20_000, 1.5)
    table["a"] = SCALES[scale](table.a)
    table["truth"] ^= 1 - positive
    result = rf.recommend("truth", table[:600], system=["a", "b"], positive=positive, folds=0)
    policy = bare_policy(result.candidates["score fusion"].policy)
    systems, _ = policy.read(table, lenient=False)
    view = FusedView.fitted(policy.transform, policy.then.contrast, systems)
    outputs = [system.values for system in systems]
    # Knots that are only a few floats apart may be left to the fusion itself.
    assert view.tables is not None or scale == "saturated"
    exact = view.exact_log_odds(outputs)
    assert view.log_odds(outputs) == pytest.approx(exact, abs=1e-8)
    for cut in (exact[0], np.nextafter(exact[0], np.inf), np.nan, -np.inf):
        parts = (policy.decisions, policy.sources, policy.transform, replace(policy.then, cut=cut))
        values = dict(zip("ab", outputs))
        wanted = TransformedPolicy(*parts).decide(values)
        assert (TabulatedPolicy(*parts, view, cut).decide(values) == wanted).all()


def test_the_command_needs_a_scheduler_to_leave_memory(run, tmp_path):
    table = two_sensors(500, 1.5)
    folder = saved_in_parts(tmp_path / "scores", table)
    assert "label fusion" in run("recommend", folder, "--json").json["candidates"]
    on_dask = run("recommend", folder, "--scheduler", "local", "--json").json
    assert set(on_dask["candidates"]) == {"a", "b", "score fusion"}
    assert "fitted to all the events" in on_dask["notes"][0]
    refused = run("recommend", folder, "--scheduler", "local", "--reject")
    assert refused.status == 2 and "does not run on Dask" in refused.err
