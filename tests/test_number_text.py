"""A cell gives the same number, or the same error, wherever it is read from."""

import csv
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import rocfold as rf
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.files.formats import FileOptions
from rocfold.inputs.files.score_files import read_table
from rocfold.partitioned.parquet import open_folder, piece_table
from rocfold.partitioned.partitions import as_partition


def in_csv(cells, folder):
    with (folder / "cells.csv").open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows([["truth", "s"], *(["a", cell] for cell in cells)])
    return read_table([(None, folder / "cells.csv")], FileOptions(), truth="truth")["s"]


def as_parquet(cells, folder):
    parquet.write_table(pa.table({"s": pa.array(cells, pa.string())}), folder / "cells.parquet")
    return folder / "cells.parquet"


def in_parquet(cells, folder):
    return read_table([(None, as_parquet(cells, folder))], FileOptions(), columns=["s"])["s"]


def in_partition(cells, folder):
    opened = open_folder(as_parquet(cells, folder))
    (piece,) = opened.pieces
    return as_partition(piece, piece_table(piece, opened.schema, ["s"]), {}).table()["s"]


HOLDERS = {
    "csv": in_csv,
    "parquet": in_parquet,
    "partition": in_partition,
    "list": lambda cells, _: ArrayColumn(cells, "s"),
    "pandas": lambda cells, _: ArrayColumn(pd.Series(cells), "s"),
    "polars": lambda cells, _: ArrayColumn(pl.Series(cells), "s"),
    "arrow": lambda cells, _: ArrayColumn(pa.chunked_array([cells]), "s"),
}
NUMBERS = {
    "12.5%": 0.125,
    "7\u202f%": 0.07,
    "−1": -1,
    "1e−3": 0.001,
    "\xa0+.5\t": 0.5,
    "5.": 5,
    "1_000": 1000,
    "1e999": np.inf,
    "-Infinity": -np.inf,
    "9007199254740994": 2**53 + 2,
    " NA ": np.nan,
    "-nan(ind)": np.nan,
    "": np.nan,
}
REFUSED = {
    **dict.fromkeys(["1_0", "0x1F", "٣", "１", "+-1", "1e", "1 0", "1e2%"], "is not a number"),
    "1,500": "decimals or thousands",
    "9007199254740993": "more digits",
    "−9007199254740993.0": "more digits",
    "9" * 400: "more digits",
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_each_spelling_has_its_number(holder, tmp_path):
    numbers = HOLDERS[holder](list(NUMBERS), tmp_path).numbers()
    np.testing.assert_array_equal(numbers, list(NUMBERS.values()))
    with_commas = HOLDERS[holder](["0,5", "1,500", "−2,5 %", "3"], tmp_path).numbers()
    assert with_commas.tolist() == [0.5, 1.5, -0.025, 3]


@pytest.mark.parametrize("holder", HOLDERS)
def test_what_is_no_number_is_refused_at_its_row(holder, tmp_path):
    row = "row 3" if holder == "csv" else "row 1"
    for cell, message in REFUSED.items():
        with pytest.raises(rf.InputError, match=f"{row}.*{message}"):
            HOLDERS[holder](["2", cell], tmp_path).numbers()
    with pytest.raises(rf.InputError, match=r"'0,5' could be for decimals or thousands"):
        HOLDERS[holder](["0.5", "0,5"], tmp_path).numbers()


@pytest.mark.parametrize("holder", HOLDERS)
def test_the_users_mark_for_a_missing_cell(holder, tmp_path):
    for mark, cell in [(-999, "−999.0"), ("Pas  évalué", "pas ÉVALUÉ "), ("it's (*)", "IT'S (*)")]:
        parsed = HOLDERS[holder](["1", cell], tmp_path).parse(mark)
        np.testing.assert_array_equal(parsed.values, [1, np.nan])
        assert parsed.written_as_integers and parsed.text_count == 0


def outcome(column, missing_value):
    try:
        parsed = column.parse(missing_value)
    except rf.InputError as error:
        return re.sub(r".*: the mark", "the mark", str(error))
    values = [value.hex() for value in parsed.values.tolist()]
    record = parsed.first_text, parsed.text_count, parsed.first_inexact
    return values, record, parsed.written_as_integers


PIECES = [*"0159+-−.,eE%_ \t\xa0\u2009x٣?", "000", "500", "inf", "NaN", "n/a", "9007199254740993"]
CELLS = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=5).map("".join),
    st.floats().map(repr),
    st.integers(-(2**70), 2**70).map(str),
    st.from_regex(r"[+−-]?[0-9]{0,4}[.,]?[0-9]{1,25}(e-?[0-9]{1,3}| ?%)?", fullmatch=True),
)


@settings(max_examples=120)
@given(st.lists(CELLS, min_size=1, max_size=6), st.sampled_from([None, -1, "9", "x", "0,5"]))
def test_every_holder_reads_any_cells_alike(tmp_path_factory, cells, missing_value):
    folder = tmp_path_factory.mktemp("cells")
    outcomes = {name: outcome(hold(cells, folder), missing_value) for name, hold in HOLDERS.items()}
    assert outcomes == dict.fromkeys(HOLDERS, outcomes["list"])


@pytest.mark.parametrize(
    "hold", [list, pl.Series, pa.array, lambda cells: pd.Series(cells, dtype="Int64")]
)
def test_long_integers_beside_a_gap_are_not_rounded(hold):
    with pytest.raises(rf.InputError, match=r"row 2 .* more digits"):
        ArrayColumn(hold([1, None, 2**60 + 1]), "s").numbers()


def test_predicting_from_text_loads_no_database(tmp_path):
    rf.family([0, 0, 1, 1], [0.1, 0.2, 0.6, 0.9]).best().policy.save(tmp_path / "policy.json")
    script = (
        "import sys, rocfold; policy = rocfold.load_policy(sys.argv[1]);"
        "print(policy.predict(0.7), policy.predict(['10%', '0,8']), 'duckdb' in sys.modules)"
    )
    command = [sys.executable, "-c", script, tmp_path / "policy.json"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "1 [0 1] False\n"
