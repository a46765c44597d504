"""A new family, a new transform and a new format each need one registration, and nothing else."""

import json
import pickle
import random
import runpy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import rocfold as rf
from rocfold.core.systems import SCORE, Source
from rocfold.families.registry import FAMILIES
from rocfold.policies.public import bare_policy, public_policy
from rocfold.policies.transformed import TransformedPolicy
from rocfold.policy_files.kinds import MIGRATIONS
from rocfold.transforms.base import SavedTransform
from rocfold.transforms.registry import TRANSFORMS
from samples import BELOW_GUESSING, ROOT, allows
from window_family import WindowFamily, WindowPolicy

SIZE = 60


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setitem(FAMILIES, "window", WindowFamily)


@pytest.fixture
def table():
    """Positives lie near 0 on both scores, and negatives on either side of them."""
    rng = np.random.default_rng(0)
    truth = np.arange(SIZE) % 2
    scores = rng.normal(size=(2, SIZE)) + (1 - truth) * rng.choice([-2.5, 2.5], (2, SIZE))
    return pd.DataFrame({"truth": truth, "a": scores[0], "b": scores[1]})


# The AUC of such a score is about a half, and may well be under it.
either_direction = allows(BELOW_GUESSING)


def deployed_decisions(policy, table, folder, rng=None):
    """The decisions of the reloaded policy, which its export and its pickle must match."""
    policy.save(folder / "policy.json")
    loaded = rf.load_policy(folder / "policy.json")
    assert loaded == policy and loaded.tuned_for == policy.tuned_for
    loaded.export(folder / "predict.py")
    predict = runpy.run_path(folder / "predict.py")["predict"]
    seed = {} if rng is None else {"rng": rng}
    draws = random.Random(rng)
    decided = loaded.predict(table, **seed).tolist()
    assert [predict(row, draws) for row in table.to_dict("records")] == decided
    assert pickle.loads(pickle.dumps(policy)).predict(table, **seed).tolist() == decided
    return decided


@either_direction
@pytest.mark.parametrize("analysis", [rf.evaluate, rf.fuse])
@pytest.mark.parametrize(
    "goal", [{}, {"functional": "f1"}, {"limits": {"fpr": 0.1}}], ids=["errors", "f1", "limit"]
)
def test_a_new_family_is_tuned_judged_saved_and_exported(analysis, goal, window, table, tmp_path):
    best = analysis("truth", table, family="window", folds=2, **goal).best
    assert "±" in str(best.policy) and best.feasible
    decided = deployed_decisions(best.policy, table, tmp_path)
    assert rf.confusion(table.truth, decided) == best.confusion
    assert rf.functional("risk")(best.held_out.confusion) < 0.35
    assert rf.check(tmp_path / "policy.json", "truth", table).value == pytest.approx(best.value)
    if "limits" in goal:
        assert best.confusion.rates[0, 1] <= 0.1
        assert best.mixture.value >= best.value - 1e-9
        deployed_decisions(best.mixture.policy, table, tmp_path, **seed_for(best.mixture.policy))


def seed_for(policy):
    return {"rng": 3} if policy.kind == "mixture" else {}


@either_direction
def test_a_new_family_spends_effort(window, table):
    options = {"system": "a", "family": "window", "folds": 0}
    quick = rf.evaluate("truth", table, **options).best
    proven = rf.evaluate("truth", table, effort=SIZE**3, **options).best
    ordered = table.truth[np.argsort(table.a)].tolist()
    fewest = min(
        sum(ordered[:low]) + ordered[low:high].count(0) + sum(ordered[high:])
        for low in range(SIZE + 1)
        for high in range(low, SIZE + 1)
    )
    assert not quick.optimal and proven.optimal
    assert quick.value > proven.value == pytest.approx(fewest / SIZE)
    assert abs(proven.policy.centre) < proven.policy.radius


def test_a_new_family_runs_in_the_command_and_its_report(window, table, run, tmp_path):
    table.to_csv(tmp_path / "scores.csv", index=False)
    options = ["--family", "window", "--folds", 2, "--report", tmp_path / "report.html", "--json"]
    result = run("fuse", tmp_path / "scores.csv", *options).json
    assert {system["family"] for system in result["systems"].values()} == {"window"}
    assert "±" in (tmp_path / "report.html").read_text()


def decide_with_numpy(policy, scores):
    return policy["decisions"][int(np.abs(scores[0]) < 1)]


def test_a_kind_that_could_not_be_read_back_or_run_is_not_written(monkeypatch, tmp_path):
    policy = public_policy(WindowPolicy((0, 1), Source("a", SCORE), 0.0, 1.0))
    for write in (policy.save, policy.export):
        with pytest.raises(TypeError, match="not in the table of kinds"):
            write(tmp_path / "policy")
    monkeypatch.setitem(FAMILIES, "window", WindowFamily)
    monkeypatch.setattr(WindowPolicy, "standalone_decide", decide_with_numpy)
    with pytest.raises(TypeError, match="'np' is neither"):
        policy.export(tmp_path / "policy")
    assert not list(tmp_path.iterdir())


def apply_nearness(transform, outputs):
    return -sum(weight * scores[0] ** 2 for weight, scores in zip(transform["weights"], outputs))


@dataclass(frozen=True)
class Nearness(SavedTransform):
    weights: tuple

    kind = "nearness"
    standalone_apply = apply_nearness

    def __call__(self, outputs):
        return -sum(weight * scores**2 for weight, scores in zip(self.weights, outputs))

    def parameters(self):
        return {"weights": list(self.weights)}

    @classmethod
    def from_fields(cls, fields, sources, output):
        return cls(tuple(fields.array("weights", (len(sources),)).tolist()))


def following(transform, policy):
    sources = (Source("a", SCORE, columns=("a",)), Source("b", SCORE, columns=("b",)))
    bare = TransformedPolicy(policy.decisions, sources, transform, bare_policy(policy))
    return public_policy(bare, policy.tuned_for)


def test_a_policy_can_follow_a_new_transform(table, monkeypatch, tmp_path):
    transform = Nearness((1.0, 0.5))
    nearness = transform([table.a, table.b])
    best = rf.family(table.truth, nearness).best(limits={"fpr": 0.15})
    policy = following(transform, best.policy)
    with pytest.raises(TypeError, match="not in the table of transforms"):
        policy.save(tmp_path / "policy.json")
    monkeypatch.setitem(TRANSFORMS, "nearness", Nearness)
    decided = deployed_decisions(policy, table, tmp_path)
    assert decided == best.policy.predict(nearness).tolist()
    assert policy.predict(table.iloc[1]) == policy.predict({"b": 0, "a": 0}) == 1

    gappy = table.assign(b=table.b.mask(table.index < 4))
    with pytest.raises(rf.InputError, match="'b', row 0"):
        policy.predict(gappy)
    with pytest.warns(rf.RocfoldWarning, match="4 of the new rows"):
        checked = rf.check(policy, "truth", gappy, drop_missing=True)
    assert checked.confusion == rf.confusion(table.truth[4:], decided[4:])


def test_a_random_policy_can_follow_a_transform(table, monkeypatch, tmp_path):
    monkeypatch.setitem(TRANSFORMS, "nearness", Nearness)
    mixture = rf.load_policy(ROOT / "tests" / "policies" / "mixture.json")
    policy = following(Nearness((-0.2, -0.2)), replace(mixture, tuned_for=None))
    draws = [deployed_decisions(policy, table, tmp_path, rng) for rng in range(4)]
    assert draws[0] == mixture.predict(0.2 * (table.a**2 + table.b**2), rng=0).tolist()
    assert draws != [draws[0]] * 4


def test_a_file_of_an_earlier_format_goes_through_its_migration(monkeypatch, write):
    current = json.loads((ROOT / "tests" / "policies" / "threshold.json").read_text())
    earlier = current | {"format": 0, "cut": current["threshold"], "threshold": None}
    path = write(json.dumps(earlier), "policy.json")
    with pytest.raises(rf.InputError, match="'format'"):
        rf.load_policy(path)
    monkeypatch.setitem(MIGRATIONS, 0, lambda document: document | {"threshold": document["cut"]})
    assert rf.load_policy(path).to_dict() == current
