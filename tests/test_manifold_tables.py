"""A manifold's table is written without making each policy, and must read as if it were."""

import csv
import io
import json

import numpy as np
import pytest

import rocfold as rf
from rocfold.manifold import policy_texts
from rocfold.storage.spreadsheet_text import save_table


def assert_texts_are_the_policies_own(manifold):
    table = manifold.to_frame()
    policies = [manifold.policy(index) for index in range(len(manifold))]
    assert list(table["description"]) == [str(policy) for policy in policies]
    assert [json.loads(text) for text in table["policy"]] == [one.to_dict() for one in policies]


def scores_of(rng, truth, digits):
    return (3 * truth + 3 * rng.normal(size=len(truth))).round(digits)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("digits", [-1, 0, 12])
def test_the_texts_of_thresholds(lower, digits):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 300)
    scores = scores_of(rng, 1 - truth if lower else truth, digits)
    assert_texts_are_the_policies_own(rf.family(truth, scores, lower=lower).manifold())


def test_the_texts_of_thresholds_on_two_probabilities():
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 2, 300)
    chances = 1 / (1 + np.exp(-scores_of(rng, truth, 3)))
    assert_texts_are_the_policies_own(rf.family(truth, np.c_[1 - chances, chances]).manifold())


@pytest.mark.parametrize("rules", [None, "all", "table"])
@pytest.mark.parametrize("name", ["a", "{0} and {}", f"x{policy_texts._MARKERS[0]}"])
def test_the_texts_of_fusions(rules, name):
    rng = np.random.default_rng(2)
    truth = rng.integers(0, 2, 400)
    systems = {name: scores_of(rng, truth, 3), "b": -scores_of(rng, truth, 3)}
    family = rf.fused_family(truth, systems, rules=rules, lower=["b"])
    assert_texts_are_the_policies_own(family.manifold())


def test_a_table_is_written_as_the_csv_module_would(tmp_path):
    cells = ['a "b"', "c,d", "e\nf", "g\rh", "", None, 0.1, np.float64(2), True, 3, ("a", "b"), "é"]
    table = {'x,"y"': cells, "z": cells[::-1]}
    save_table(table, tmp_path / "table.csv")
    expected = io.StringIO()
    csv.writer(expected).writerows([list(table), *zip(*table.values())])
    assert (tmp_path / "table.csv").read_bytes().decode() == expected.getvalue()


@pytest.mark.parametrize("rows", [0, 1, 256, 700])
def test_columns_of_one_type_are_written_as_any_others(tmp_path, rows):
    numbers = (np.arange(rows) / 7).tolist()
    table = {
        "number": numbers,
        "array": np.array(numbers),
        "flag": [row % 2 == 0 for row in range(rows)],
        "gaps": [np.nan if row == 300 else row for row in range(rows)],
        "text": [("=1", 'a "b"', "c")[row % 3] for row in range(rows)],
    }
    save_table(table, tmp_path / "table.csv")
    table["gaps"] = ["" if row == 300 else row for row in range(rows)]
    table["text"] = [text.replace("=", "'=") for text in table["text"]]
    expected = io.StringIO()
    csv.writer(expected).writerows([list(table), *zip(*table.values())])
    assert (tmp_path / "table.csv").read_bytes().decode() == expected.getvalue()
