"""The intervals from summed events, which is all that Dask brings back, by seeded simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import rocfold as rf
from rocfold.core.confusion import axes_of
from rocfold.core.events import Events
from rocfold.goals.objective import Objective
from rocfold.inference import bayesian_bootstrap
from rocfold.inference.held_out import held_out
from rocfold.partitioned.blocks import Reader
from rocfold.partitioned.decisions import decided_in
from rocfold.partitioned.hashing import Dealer
from rocfold.partitioned.partitions import Partition, Roles
from rocfold.policies.public import bare_policy
from rocfold.results.base import origin_of

CUT = 1.0
SEPARATION = 2.0


@pytest.fixture
def figures(monkeypatch):
    """Return one policy's figures on some columns, both from the sums and from every event."""
    monkeypatch.setattr(bayesian_bootstrap, "_CELLS_IN_ALL", 400_000)
    table = pd.DataFrame({"truth": [0, 1], "s": [0, 2 * CUT]})
    result = rf.evaluate(
        "truth", table, "bayes-cost", system="s", priors="equal", limits={"fpr": 0.5}, folds=0
    )
    policy = bare_policy(result.best.policy)
    axes = axes_of(result.best.confusion)

    def of(columns, seed):
        roles = Roles(**{role: role for role in ("truth", "weights", "group") if role in columns})
        reader = Reader(axes, roles, policy.inputs, dealer=Dealer(seed=seed))
        plan = decided_in(reader, {"s": [policy]}, [("s",)])
        (query,) = next(plan)
        halves = [{name: own[half::2] for name, own in columns.items()} for half in (0, 1)]
        parts = [query.of_block(reader.read(Partition("half", half), 0)) for half in halves]
        with pytest.raises(StopIteration) as ending:
            plan.send([query.add(*parts)])
        (decided,) = ending.value.value
        every = Events(axes, columns["truth"], columns.get("weights"), columns.get("group"))
        return [
            held_out(events, own, Objective(origin_of(result).goal, events), seed, widening=1.0)
            for events, own in (decided.alone("s"), (every, policy.decide({"s": columns["s"]})))
        ]

    return of


def drawn(rng, sizes, share, is_weighted):
    """Groups of these sizes, each of one class, whose events have half their variance in common."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    truth = rng.permutation(np.arange(len(sizes)) < share * len(sizes)).astype(int)[group]
    noise = (rng.normal(size=len(sizes))[group] + rng.normal(size=len(group))) / np.sqrt(2)
    columns = {"truth": truth, "s": SEPARATION * truth + noise}
    if max(sizes) > 1:
        columns["group"] = group
    if is_weighted:
        columns["weights"] = rng.lognormal(size=len(group))
    return columns


WORLDS = {
    "a rare class, with weights": ([1] * 1000, 0.015, True),
    "few groups": ([30] * 12, 0.5, False),
    "few groups of a rare class, with weights": ([10] * 100, 0.06, True),
    "more groups than bundles": ([2] * 12_000, 0.3, False),
    "a few huge groups among many": ([1] * 12_000 + [600] * 12, 0.5, False),
}


@pytest.mark.parametrize("world", WORLDS)
def test_they_cover_the_truth_and_are_as_wide_as_in_memory(world, figures):
    rate = ndtr(-CUT)
    trials = 30 if len(WORLDS[world][0]) > 1000 else 100
    covered = []
    widths = []
    for seed in range(trials):
        ours, theirs = figures(drawn(np.random.default_rng(seed), *WORLDS[world]), seed)
        assert ours.value == pytest.approx(theirs.value)
        intervals = np.array([[own.interval, own.limits[0].interval] for own in (ours, theirs)])
        covered.append((intervals[..., 0] <= rate) & (rate <= intervals[..., 1]))
        widths.append(np.ptp(intervals, axis=-1))
    coverage, in_memory = np.mean(covered, axis=0)
    ratios = np.divide(*np.mean(widths, axis=0))
    print(world, coverage, in_memory, ratios)
    assert coverage.min() >= 0.9
    assert 0.95 < ratios.min() <= ratios.max() < 1.2
