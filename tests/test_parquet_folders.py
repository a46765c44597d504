"""A folder of Parquet files has the same rows and columns in memory as on Dask."""

import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import rocfold as rf
from rocfold.inputs.files.formats import FileOptions
from rocfold.inputs.files.score_files import read_table
from rocfold.partitioned.parquet import open_folder, piece_table
from rocfold.partitioned.partitions import as_partition


def save(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_parquet(path)


def cells_of(table):
    coded = {name: table[name].coded for name in table.names}
    return {
        name: [None if code < 0 else str(column.labels[code]) for code in column.codes]
        for name, column in coded.items()
    }


def in_memory(path):
    return cells_of(read_table([(None, path)], FileOptions()))


def as_dask_reads(path):
    folder = open_folder(path)
    columns = {name: [] for name in folder.schema.names}
    for piece in folder.pieces:
        partition = as_partition(piece, piece_table(piece, folder.schema, None), folder.reasons)
        for name, cells in cells_of(partition.table()).items():
            columns[name] += cells
    return columns


@pytest.fixture(params=[in_memory, as_dask_reads])
def read(request):
    return request.param


@pytest.mark.parametrize("above", ["run=3", "score=1", "job=12/it's [a]*"])
def test_only_subfolders_below_the_one_named_give_columns(above, read, tmp_path):
    folder = tmp_path / above / "scores"
    save(folder / "site=007" / "a.parquet", score=[5, 6])
    assert read(folder) == {"score": ["5", "6"], "site": ["007", "007"]}
    assert read(folder / "site=007") == {"score": ["5", "6"]}
    assert read(folder / "site=007" / "a.parquet") == {"score": ["5", "6"]}


def test_a_stored_column_is_never_overwritten(read, tmp_path):
    save(tmp_path / "Score=1" / "a.parquet", score=pd.array([5, None]), n=[1, 2])
    assert read(tmp_path) == {"score": ["5", None], "n": ["1", "2"]}
    save(tmp_path / "Score=2" / "a.parquet", n=[3])
    assert read(tmp_path) == {"score": ["5", None, "2"], "n": ["1", "2", "3"]}


def test_the_values_in_subfolders_names(read, tmp_path):
    subfolders = ["_k=a%2Fb", "_k=__HIVE_DEFAULT_PARTITION__", "plain", "_K=1.50/x%20y=z", "_old"]
    for number, subfolder in enumerate(subfolders):
        save(tmp_path / subfolder / "a.parquet", n=[number])
    assert read(tmp_path) == {
        "n": ["3", "1", "0", "2"],
        "_K": ["1.50", None, "a/b", None],
        "x y": ["z", None, None, None],
    }
    save(tmp_path / "k=1" / "k=2" / "a.parquet", n=[5])
    with pytest.raises(rf.InputError, match="give the column 'k' two values"):
        read(tmp_path)


def test_parts_come_in_natural_order_under_any_usual_name(read, tmp_path):
    names = ["000000_0", "a.parq", "b.parquet.gzip", "day=9/x.pq", "day=10/x.pq"]
    names += ["part.2", "part.2.parquet", "part.10", "part.10.parquet"]
    for number, name in enumerate(names):
        save(tmp_path / name, n=[number])
    for name in ("README", "notes.md", "policy.json", "_SUCCESS", ".part.2.crc"):
        (tmp_path / name).write_text("Nothing to read")
    assert read(tmp_path)["n"] == list("012345678")
    assert read(tmp_path / "a.parq") == {"n": ["1"]}


def test_other_tables_and_copies_are_named_and_left_out(read, tmp_path):
    save(tmp_path / "a.parquet", n=[1])
    save(tmp_path / "a.parquet.bak", n=[1])
    (tmp_path / "more.csv").write_text("n\n2\n")
    with pytest.warns(rf.RocfoldWarning, match=r"leaves out 'a\.parquet\.bak', 'more\.csv'"):
        assert read(tmp_path) == {"n": ["1"]}


def test_linked_subfolders_are_read_once(read, tmp_path):
    folder = tmp_path / "scores"
    save(folder / "run=1" / "a.parquet", n=[1])
    save(tmp_path / "elsewhere" / "a.parquet", n=[2])
    save(tmp_path / "unrelated" / "a.parquet", n=[3])
    (folder / "run=2").symlink_to(tmp_path / "elsewhere")
    (folder / "latest").symlink_to("run=1")
    (folder / "run=1" / "loop").symlink_to(folder)
    (folder / "up").symlink_to(tmp_path)
    assert read(folder) == {"n": ["1", "2"], "run": ["1", "2"]}
    (folder / "gone.parquet").symlink_to("nowhere")
    with pytest.raises(rf.InputError, match=r"Cannot read .*gone\.parquet"):
        read(folder)


def test_parts_that_differ_in_their_columns(read, tmp_path):
    save(tmp_path / "a.parquet", truth=[True, False], grade=pd.array([1, None]), note=["x", "y"])
    save(tmp_path / "b.parquet", grade=[2], Truth=[1])
    assert read(tmp_path) == {
        "truth": ["1", "0", "1"],
        "grade": ["1", None, "2"],
        "note": ["x", "y", None],
    }


def test_a_folder_from_polars_which_stores_its_keys_twice(read, tmp_path):
    pl.DataFrame({"k": [1, 2], "n": [3, 4]}).write_parquet(tmp_path / "p", partition_by="k")
    assert read(tmp_path / "p") == {"k": ["1", "2"], "n": ["3", "4"]}


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (["_delta_log/0.json"], r"a Delta Lake table.*deltalake\.DeltaTable"),
        ([".hoodie/hoodie.properties"], r"a Hudi table.*format\('hudi'\)"),
        (["metadata/v9.metadata.json", "metadata/v10.metadata.json"], r"an Iceberg.*v10\.metadata"),
    ],
)
def test_tables_with_a_log_are_refused_by_name(records, message, read, tmp_path):
    table = tmp_path / "lake" / "table"
    save(table / "data" / "day=1" / "a.parquet", n=[1])
    for record in records:
        (table / record).parent.mkdir(exist_ok=True)
        (table / record).write_text("{}")
    for named in (table, table.parent, table / "data" / "day=1"):
        with pytest.raises(rf.InputError, match=message):
            read(named)


def test_memory_needs_neither_arrow_nor_pandas(tmp_path):
    for truth, scores in enumerate([[0.1, 0.7], [0.5, 0.9]]):
        save(tmp_path / f"truth={truth}" / "000000_0", s=scores, took=pd.to_timedelta([1, 2], "s"))
    script = (
        "import sys; sys.modules.update(pyarrow=None, pandas=None, dask=None); import rocfold;"
        "result = rocfold.evaluate('truth', sys.argv[1], folds=0);"
        "print(result.best.auc, result.to_dict()['left'])"
    )
    ran = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert ran.stdout == "0.75 {'took': 'dates or times'}\n", ran.stderr


def test_empty_parts_and_columns_without_a_type(read, tmp_path):
    columns = {"p.cat": pd.Categorical(["x"]), 'say "a"': [b"cat"], "n": [None]}
    save(tmp_path / "k=1" / "a.parquet", **columns)
    pd.DataFrame(columns)[:0].to_parquet(tmp_path / "k=1" / "b.parquet")
    save(tmp_path / "k=2" / "a.parquet", n=[2.5, 3.5])
    assert read(tmp_path) == {
        "p.cat": ["x", None, None],
        'say "a"': ["cat", None, None],
        "n": [None, "2.5", "3.5"],
        "k": ["1", "2", "2"],
    }
