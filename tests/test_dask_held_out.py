"""Folds, test events and the verdict on Dask, against the same work done in memory."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rocfold as rf
import rocfold.dask as rd
from rocfold.partitioned import boolean_fusion, grids, pairs
from rocfold.partitioned.hashing import Dealer, group_keys
from rocfold.partitioned.partitions import Partition
from samples import ABANDONS, BELOW_GUESSING, BREAKS_HELD_OUT, LEAKAGE, allows
from test_dask import GOALS, coarse_grids, events, saved_in_parts  # noqa: F401


def in_parts(table, *ends):
    return dd.from_map(
        lambda start, end: table.iloc[start:end], [0, *ends], [*ends, len(table)], meta=table[:0]
    )


def folds_of(table, count=5, seed=0, group=None):
    if group is None:
        return Dealer(count, seed).folds(range(len(table)))
    partition = Partition("the table", {group: table[group]})
    return Dealer(count, seed).folds(group_keys(table[group], partition.table()[group]))


def decided_in_memory(table, folds, policy_for):
    """Each event's decision by the policy that memory tunes without its fold."""
    decided = np.empty(len(table), dtype=object)
    for fold in np.unique(folds):
        decided[folds == fold] = policy_for(table[folds != fold]).predict(table[folds == fold])
    return decided


def counts_of(table, decided, like, weights=None):
    weights = np.ones(len(table)) if weights is None else table[weights]
    return [
        [weights[(table.truth == label) & (decided == own)].sum() for own in like.decisions]
        for label in like.labels
    ]


def with_subjects(table, size=10):
    return table.assign(subject=[f"s{row % (len(table) // size)}" for row in range(len(table))])


@allows(ABANDONS, BELOW_GUESSING, BREAKS_HELD_OUT)
@pytest.mark.parametrize("seed", range(8))
def test_each_fold_has_the_policy_that_memory_tunes_without_it(seed, client):
    table = with_subjects(events(seed))
    band = {"order": [0, 1], "costs": [[0, 1, 0.3], [2, 0, 0.3]]}
    goal = {"system": "b", **[*GOALS, band, {"group": "subject"}][seed]}
    count = 3 + seed % 3
    ours = rd.evaluate(
        "truth", in_parts(table, 700, 700, 1900), folds=count, rng=seed, scheduler=client, **goal
    )
    decided = decided_in_memory(
        table,
        folds_of(table, count, seed, goal.get("group")),
        lambda rows: rf.evaluate("truth", rows, folds=0, **goal).best.policy,
    )
    confusion = ours.best.held_out.confusion
    assert confusion.counts.tolist() == counts_of(table, decided, confusion, goal.get("weights"))
    assert ours.best.policy == rf.evaluate("truth", table, folds=0, **goal).best.policy
    assert (ours.folds, ours.tested) == (count, False)
    assert f"repeats the tuning in {count} folds" in str(ours)


@allows(LEAKAGE)
def test_a_held_out_event_has_no_say_in_where_the_cut_falls(client):
    """Between classes that lie apart, the cut is midway between the nearest two that tune it."""
    table = pd.DataFrame({"truth": [0] * 500 + [1] * 500, "s": np.r_[0:500, 520, 900:1399]})
    ours = rd.evaluate("truth", in_parts(table, 300), system="s", scheduler=client).best
    assert ours.value == 0 and ours.held_out.confusion.counts.tolist() == [[500, 0], [1, 499]]


@allows(ABANDONS)
def test_labels_and_systems_with_their_own_gaps(client):
    table = events(4).assign(said=lambda own: (own.a > 0.5) * 1)
    table.loc[::7, "a"] = np.nan
    table.loc[::11, "truth"] = np.nan
    options = {"system": ["a", "said"], "drop_missing": True}
    ours = rd.evaluate("truth", in_parts(table, 1000), scheduler=client, **options)
    alone = rd.evaluate("truth", in_parts(table), scheduler=client, **options | {"system": "said"})
    said = ours.systems["said"]
    assert alone.best.held_out.confusion == said.confusion
    for system in ours.systems.values():
        assert system.held_out.confusion.counts.sum() == system.events
    assert ours.events == said.events > ours.systems["a"].events


def test_the_choice_among_close_systems_is_repeated_in_each_fold(client):
    rng = np.random.default_rng(1)
    truth = rng.integers(2, size=1500)
    table = pd.DataFrame({"truth": truth} | {n: truth + rng.normal(size=1500) for n in "abcdef"})
    ours = rd.evaluate("truth", in_parts(table, 600), scheduler=client)
    decided = decided_in_memory(
        table, folds_of(table), lambda rows: rf.evaluate("truth", rows, folds=0).best.policy
    )
    confusion = ours.best.held_out.confusion
    assert confusion.counts.tolist() == counts_of(table, decided, confusion)
    widths = {name: np.ptp(system.held_out.interval) for name, system in ours.systems.items()}
    assert widths.pop(ours.ranking[0]) > 1.03 * max(widths.values())
    assert "allows for the choice of the best system" in " ".join(str(ours).split())


@allows(ABANDONS, BELOW_GUESSING, BREAKS_HELD_OUT)
@pytest.mark.parametrize("seed", range(6))
def test_each_fold_has_a_fusion_that_is_the_best_without_it(seed, client, monkeypatch):
    table = events(seed, size=1500)
    goal = {"system": ["a", "b"], **GOALS[seed]}
    fits = {}

    def best_rules(*arguments):
        fits.update((yield from boolean_fusion.best_rules(*arguments)))
        return fits

    monkeypatch.setattr("rocfold.partitioned.fuse.best_rules", best_rules)
    ours = rd.fuse("truth", in_parts(table, 400), folds=3, scheduler=client, **goal)
    folds = folds_of(table, 3)
    fused = np.empty(len(table), dtype=int)
    for fold in range(3):
        # Several pairs of cuts may be equally good, so only their value must be that of memory.
        tuning = table[folds != fold]
        best = rf.fuse("truth", tuning, folds=0, **goal).best
        decided = fits[fold].policy.predict_codes(table).codes
        weights = tuning.w if "weights" in goal else None
        confusion = rf.confusion(
            tuning.truth, decided[folds != fold], weights=weights, positive=goal.get("positive")
        )
        assert ours.functional(confusion) == pytest.approx(best.value)
        fused[folds == fold] = decided[folds == fold]
    confusion = ours.best.held_out.confusion
    assert confusion.counts.tolist() == counts_of(table, fused, confusion, goal.get("weights"))
    rival = ours.systems[ours.ranking[0]].held_out
    assert abs(ours.gain.value) == pytest.approx(abs(ours.best.held_out.value - rival.value))


def two_sensors(size, strength, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < 0.3).astype(int)
    a, b = np.outer([1.5, strength], truth) + rng.normal(size=(2, size))
    return pd.DataFrame({"truth": truth, "a": a, "b": b})


@allows(ABANDONS, BELOW_GUESSING)
@pytest.mark.parametrize(("strength", "verdict"), [(1.5, "better"), (0, "not-shown")])
def test_the_verdict_is_that_of_memory(strength, verdict, client):
    table = two_sensors(4000, strength)
    ours = rd.fuse("truth", in_parts(table, 1500), scheduler=client)
    theirs = rf.fuse("truth", table)
    assert ours.verdict == theirs.verdict == verdict and f"Verdict: {verdict}" in str(ours)
    assert ours.gain.interval == pytest.approx(theirs.gain.interval, abs=0.008)
    assert ours.contributions["a"].value > 0.02
    assert pickle.loads(pickle.dumps(ours)).to_dict() == ours.to_dict()


@allows(ABANDONS)
@pytest.mark.parametrize("call", [rd.evaluate, rd.fuse, rd.recommend])
@pytest.mark.parametrize("group", [None, "subject"])
def test_the_partitions_make_no_difference(call, group, client, tmp_path, monkeypatch):
    monkeypatch.setattr(grids, "FEW_EVENTS", 400)
    monkeypatch.setattr(pairs, "STRIPS", 40)
    monkeypatch.setattr("rocfold.partitioned.sampling.SAMPLED_ROWS", 200)
    table = with_subjects(two_sensors(2000, 1).round(2))
    # So many files are read in batches.
    files = [table[start : start + 60] for start in range(0, len(table), 60)]
    folder = saved_in_parts(tmp_path / "scores", *files)
    options = {"system": ["a", "b"], "group": group, "labels": [0, 1], "scheduler": client}
    first, second = (call("truth", data, **options) for data in (in_parts(table, 1, 900), folder))
    assert first.best.held_out.confusion.counts.sum() == len(table)
    assert first.best.held_out.to_dict() == second.best.held_out.to_dict()
    assert first.best.policy == second.best.policy
    assert getattr(first, "gain", None) == getattr(second, "gain", None)


def test_groups_stay_whole_and_widen_the_interval(client):
    table = two_sensors(150, 0)[["truth", "a"]]
    copies = pd.concat([table.assign(subject=table.index)] * 20)
    truth, scores, subject = (da.from_array(copies[name].to_numpy(), 700) for name in copies)
    apart = rd.evaluate(truth, scores, scheduler=client).best
    together = rd.evaluate(truth, scores, group=subject, scheduler=client).best
    once = rd.evaluate("truth", in_parts(copies[:150]), group="subject", scheduler=client).best
    assert (together.held_out.confusion.counts == 20 * once.held_out.confusion.counts).all()
    assert together.held_out.interval == pytest.approx(once.held_out.interval, abs=1e-3)
    assert np.ptp(together.held_out.interval) > 4 * np.ptp(apart.held_out.interval)
    assert together.auc == pytest.approx(apart.auc) and together.auc_interval is None


def test_a_group_has_one_key_whatever_its_type():
    def keys(cells):
        return group_keys(cells, Partition("part", {"g": cells}).table()["g"]).tolist()

    numbers = [np.array([7, 9, 7], dtype) for dtype in (np.int8, np.uint64, np.float32, object)]
    numbers += [pd.Series([7, 9, 7], dtype=dtype) for dtype in ("Int64", "category")]
    texts = [pd.Series(["é", "b", "e\u0301"], dtype=dtype) for dtype in (object, "str", "category")]
    for alike in (numbers, texts):
        first, other, last = keys(alike[0])
        assert first == last != other and all(keys(own) == keys(alike[0]) for own in alike)
    for gap in (np.array([1, np.nan]), pd.Series(["a", ""]), np.ma.masked_equal([1, 2], 2)):
        with pytest.raises(rf.InputError, match=r"row 1 .*Give every event a group"):
            keys(gap)


def test_the_folds_are_even_and_owe_nothing_to_a_pattern_in_the_rows():
    folds = Dealer(5, 0).folds(range(100_000)).astype(int)
    others = [np.arange(len(folds)) % 5, np.roll(folds, 1), Dealer(5, 1).folds(range(len(folds)))]
    for other in others:
        assert np.bincount(5 * folds + other) == pytest.approx(4000, abs=250)
    assert (Dealer(5, 0).folds(np.arange(500, 900, dtype=np.uint64)) == folds[500:900]).all()


@allows(ABANDONS, LEAKAGE)
def test_too_few_events_or_groups_for_the_folds(client):
    table = two_sensors(60, 1).assign(site=np.arange(60) % 4, one=0)
    few = in_parts(pd.concat([table[table.truth == 0], table[table.truth == 1][:3]]))
    options = {"system": ["a", "b"], "scheduler": client}
    # Nobody asked for folds, so their absence is no warning.
    result = rd.fuse("truth", few, **options)
    assert (result.best.held_out, result.folds, result.verdict) == (None, 0, "not-shown")
    for data, given, reason in (
        (few, {"folds": 5}, "class 1 has 3 events, too few for 5 folds"),
        (in_parts(table), {"group": "site"}, "has 4 groups, too few for 5 folds"),
        (in_parts(table), {"group": "one"}, "groups of class 0 fell into one fold"),
    ):
        for call in (rd.evaluate, rd.fuse, rd.recommend):
            with pytest.warns(rf.RocfoldWarning, match=reason):
                result = call("truth", data, **given, **options)
            assert (result.best.held_out, result.folds) == (None, 0)


def test_rows_that_come_in_another_order_each_time(client):
    table = two_sensors(600, 1).assign(row=np.arange(600))
    frame = dd.from_map(lambda start: table[start::2].sample(frac=1), [0, 1], meta=table[:0])
    options = {"system": "a", "scheduler": client}
    with pytest.warns(rf.RocfoldWarning, match="no held-out figures. The rows come in another"):
        result = rd.evaluate("truth", frame, **options)
    assert result.best.held_out is None
    assert result.best.policy == rf.evaluate("truth", table, system="a", folds=0).best.policy
    with pytest.raises(rf.InputError, match="cannot be dealt into folds"):
        rd.evaluate("truth", frame, folds=5, **options)
    by_id = [rd.evaluate("truth", own, group="row", **options) for own in (frame, in_parts(table))]
    assert by_id[0].best.held_out.to_dict() == by_id[1].best.held_out.to_dict()


@allows(ABANDONS, BELOW_GUESSING, BREAKS_HELD_OUT)
@pytest.mark.parametrize("seed", range(4))
def test_test_events_get_the_figures_that_memory_gives(seed, client):
    table = events(seed, size=4000).assign(w=lambda own: 2.0 ** (4 * own.w))
    tuning, test = table[:2500], table[2500:]
    goal = {"system": ["a", "b"], **GOALS[seed]}
    if seed == 3:
        goal["weights"] = "w"
    theirs = rf.evaluate("truth", tuning, test=test, **goal)
    for given in (in_parts(test, 0, 600), test):
        ours = rd.evaluate("truth", in_parts(tuning, 900), test=given, scheduler=client, **goal)
        assert (ours.folds, ours.tested) == (0, True)
        for name, own in theirs.systems.items():
            found = ours.systems[name].held_out
            assert found.confusion == own.held_out.confusion
            assert found.interval == pytest.approx(own.held_out.interval, rel=1e-9)
            for limit, wanted in zip(found.limits, own.held_out.limits, strict=True):
                assert limit.interval == pytest.approx(wanted.interval, rel=1e-9)


@pytest.mark.parametrize("command", ["fuse", "recommend"])
def test_the_command_takes_a_test_folder_or_file(command, client, run, tmp_path):
    table = two_sensors(4000, 1.5)
    tuning = saved_in_parts(tmp_path / "tuning", table[:1000], table[1000:2000])
    saved_in_parts(tmp_path / "test", table[2000:3500], table[3500:])
    table[2000:].to_csv(tmp_path / "test.csv", index=False)
    saved = tmp_path / "policy.json"
    options = ["--scheduler", client.scheduler.address, "--json", "--save", saved]
    on_dask, in_memory = (
        run(command, tuning, "--test", tmp_path / name, *options).json
        for name in ("test", "test.csv")
    )
    if command == "fuse":
        on_dask, in_memory = on_dask["fusion"], in_memory["fusion"]
    assert on_dask["verdict"] == "better" and on_dask["gain"] == in_memory["gain"]
    held_out = on_dask.get("best", on_dask)["held_out"]
    assert held_out == in_memory.get("best", in_memory)["held_out"]
    checked = run("check", saved, tmp_path / "test.csv", "--json").json
    assert checked["value"] == held_out["value"] and not checked["drift"]["detected"]


@allows("have a missing value")
def test_a_fusion_decides_the_test_events_that_lack_a_score(client):
    tuning, test = two_sensors(1500, 1.2), two_sensors(1500, 1.2, seed=1)
    test["a"] = test.a.where(test.index % 2 == 0)
    ours = rd.fuse(
        "truth", in_parts(tuning), test=in_parts(test, 700), drop_missing=True, scheduler=client
    )
    assert ours.best.held_out.confusion == rf.confusion(test.truth, ours.best.policy.predict(test))
    theirs = rf.fuse("truth", tuning, test=test, drop_missing=True)
    for name, system in theirs.systems.items():
        assert ours.systems[name].held_out.confusion == system.held_out.confusion
    complete = test.dropna()
    fused, alone = (
        (point.policy.predict(complete) != complete.truth).mean()
        for point in (ours.best, ours.systems["a"])
    )
    assert ours.gain.value == pytest.approx(alone - fused)


def test_new_labels_among_the_rest_are_warned_of(client):
    table = two_sensors(600, 1)[["truth", "a"]]
    others = np.where(table.index % 2, "cat", "dog")
    table["truth"] = np.where(table.truth, "fraud", others)
    test = table.assign(truth=table.truth.where(table.index != 401, "fraud_confirmed"))
    with pytest.warns(rf.RocfoldWarning, match="'fraud_confirmed' were counted among"):
        rd.evaluate(
            "truth", in_parts(table), test=in_parts(test, 300), positive="fraud", scheduler=client
        )


def test_what_is_chosen_and_checked_differently_says_so(client):
    table = two_sensors(600, 1)
    result = rd.recommend("truth", in_parts(table), scheduler=client)
    assert "the best tuned value is recommended" in " ".join(result.details().split())
    (note,) = rf.check(result.best.policy, "truth", table).notes
    assert "no profile of the scores" in note


def test_faults_in_the_test_events(client):
    table = two_sensors(400, 1)
    gaps = table.assign(a=table.a.where(table.index != 3))

    def tested_on(test, **options):
        return rd.evaluate("truth", in_parts(table), test=test, scheduler=client, **options).best

    for test, reason in (
        (in_parts(table[["truth", "a"]]), "no column 'b'.*`test=` needs"),
        (in_parts(table.assign(truth=table.truth * 2)), "2 is not one of 0, 1"),
        (in_parts(gaps), r"column 'a', row 3 .*missing"),
        (gaps, r"row 3 .*missing"),
        (table.assign(truth=table.truth.where(table.index != 3)), "has no truth"),
    ):
        with pytest.raises(rf.InputError, match=reason):
            tested_on(test)
    with pytest.raises(rf.InputError, match="takes the place of `folds=`"):
        tested_on(in_parts(table), folds=3)
    with pytest.warns(rf.RocfoldWarning, match="1 of the new rows have a missing value"):
        best = tested_on(in_parts(gaps), system="a", drop_missing=True)
    assert best.held_out.confusion.counts.sum() == 399
    with pytest.warns(rf.RocfoldWarning, match="new events have none of 1"):
        tested_on(in_parts(table[table.truth == 0]))
    truth, scores = (da.from_array(table[name].to_numpy(), 150) for name in ("truth", "a"))
    best = rd.evaluate(truth, scores, test=(truth, scores), scheduler=client).best
    assert best.held_out.confusion == best.confusion
    with pytest.raises(rf.InputError, match="must be a pair"):
        rd.evaluate(truth, scores, test=scores, scheduler=client)


@pytest.mark.parametrize("options", [{}, {"group": "subject"}, {"weights": "weight"}])
def test_the_diagnostics_are_those_that_memory_gives(options, client):
    table, test = (
        with_subjects(events(seed)).assign(weight=lambda rows: 1.0 + rows.index % 4)
        for seed in (0, 1)
    )
    goal = {"system": "b", "prevalence": 0.05, **options}
    theirs = rf.evaluate("truth", table, "youden", test=test, **goal).best.diagnostics
    ours = rd.evaluate(
        "truth", in_parts(table, 900), "youden", test=in_parts(test, 700), scheduler=client, **goal
    ).best.diagnostics
    for name in ("sensitivity", "specificity", "ppv", "lr_negative"):
        found, expected = (getattr(each.held_out[1], name) for each in (ours, theirs))
        assert found.value == pytest.approx(expected.value)
        # Groups are counted in bundles, which only estimate how many there are.
        slack = 0.15 if "group" in options else 0.01
        assert np.ptp(found.interval) == pytest.approx(np.ptp(expected.interval), rel=slack)
    tuned = ours.tuned[1].ppv
    assert tuned.value == pytest.approx(theirs.tuned[1].ppv.value)
    expected = (np.nan, np.nan) if options else theirs.tuned[1].ppv.interval
    assert tuned.interval == pytest.approx(expected, nan_ok=True)
    assert ("no intervals as tuned" in str(ours)) == bool(options)
