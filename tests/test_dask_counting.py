"""What a pass does to each partition, and how plans share passes."""

import numpy as np
import pytest

import rocfold.dask as rd
from rocfold.partitioned.grids import strips_of
from rocfold.partitioned.streams import Stream
from rocfold.partitioned.sums import Sums, added_sums
from test_dask_held_out import in_parts, two_sensors

EXTREMES = [-np.inf, -1e308, -5e-324, -0.0, 0.0, 5e-324, 1e308, np.inf]


@pytest.mark.parametrize("edge_count", [0, 1, 7, 3000])
def test_strips_are_those_of_a_plain_search(edge_count):
    rng = np.random.default_rng(edge_count)
    normal = rng.normal(size=5000)
    for bulk in (normal, np.exp(50 * normal), 1 - np.exp(normal - 30), normal.round(1)):
        scores = np.r_[bulk, np.nextafter(bulk, np.inf), EXTREMES]
        for candidates in (scores, EXTREMES):
            edges = np.unique(rng.choice(candidates, edge_count))
            assert (strips_of(edges, scores) == np.searchsorted(edges, scores, "right")).all()


@pytest.mark.parametrize("key_count", [50, 10**6])
@pytest.mark.parametrize("quantity_count", [0, 2])
def test_sums_add_up_by_key(key_count, quantity_count):
    rng = np.random.default_rng(0)
    keys = rng.choice(rng.integers(key_count, size=40), 300)
    quantities = rng.integers(1, 9, (quantity_count, len(keys))) / 4
    parts = [slice(0, 0), slice(0, 20), slice(20, None)]
    sums = added_sums(
        *(Sums.of(keys[rows], key_count, list(quantities[:, rows])) for rows in parts)
    )
    assert sums.keys.tolist() == sorted(set(keys))
    assert sums.sizes.tolist() == [np.sum(keys == key) for key in sums.keys]
    for totals, quantity in zip(sums.totals, quantities, strict=True):
        assert totals.tolist() == [quantity[keys == key].sum() for key in sums.keys]


def test_systems_rules_and_folds_share_their_passes(client, monkeypatch):
    table = two_sensors(40_000, 1.5).assign(c=lambda own: own.a + own.b, d=lambda own: own.a**3)
    passes = []
    answers = Stream._answers
    monkeypatch.setattr(Stream, "_answers", lambda *given: passes.append(1) or answers(*given))

    def passes_of(call, system, **options):
        passes.clear()
        call("truth", in_parts(table, 9000), system=list(system), scheduler=client, **options)
        return len(passes)

    assert passes_of(rd.evaluate, "a") == passes_of(rd.evaluate, "abcd", folds=0) == 2
    assert passes_of(rd.evaluate, "abcd", folds=10) == 3
    rules = ["and", "or", "first", "second"]
    assert passes_of(rd.fuse, "ab", rules=rules) == passes_of(rd.fuse, "ab", rules=["and"]) == 5
