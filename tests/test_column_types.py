"""Columns of every type and library: those that are no system, and those that must be read."""

import datetime
import tempfile
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import rocfold as rf
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.files.stored_schema import duration_columns
from rocfold.inputs.truth import read_events
from samples import LEAKAGE, allows

TRUTH = [0, 0, 0, 0, 1, 1, 1, 1]
SCORES = [0.125, 0.25, 0.375, 0.75, 0.5, 0.625, 0.875, 1.0]
AUC = 14 / 16
DAYS = pd.date_range("2024-01-01", periods=8, unit="ns")
# The rows are sorted by class, so most of these would beat the score.
OTHERS = {
    "when": (DAYS, "dates or times"),
    "zoned": (DAYS.tz_localize("UTC"), "dates or times"),
    "day": (DAYS.date, "dates or times"),
    "clock": ([datetime.time(hour) for hour in range(8)], "dates or times"),
    "took": (DAYS - DAYS[0], "dates or times"),
    "box": ([np.arange(size + 1) for size in range(8)], "lists"),
    "extra": ([{"n": number} for number in range(8)], "records"),
    "raw": ([b"%d" % number for number in range(8)], "bytes"),
    "__null_dask_index__": (range(10, 18), "the table's index"),
}
LEFT = {name: reason for name, (_, reason) in OTHERS.items()}


def mixed_frame():
    others = {name: cells for name, (cells, _) in OTHERS.items()}
    return pd.DataFrame({**others, "truth": TRUTH, "s": SCORES})


def saved_by(write):
    def hold(frame, folder):
        write(frame, folder / "scores.parquet")
        return folder / "scores.parquet"

    return hold


def without_pandas_metadata(frame, path):
    parquet.write_table(pa.table(frame).replace_schema_metadata(), path)


FRAMES = {
    "pandas": lambda frame, _: frame,
    "pandas on arrow": lambda frame, _: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": lambda frame, _: pl.from_arrow(pa.table(frame)),
    "arrow": lambda frame, _: pa.table(frame),
    "record batch": lambda frame, _: pa.record_batch(frame),
}
HOLDERS = {
    **FRAMES,
    "dict": lambda frame, _: {name: frame[name].tolist() for name in frame},
    "parquet": saved_by(pd.DataFrame.to_parquet),
    "parquet by arrow": saved_by(without_pandas_metadata),
    "parquet by polars": saved_by(lambda frame, path: pl.from_pandas(frame).write_parquet(path)),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_columns_of_other_types_are_left(holder, tmp_path):
    result = rf.evaluate("truth", HOLDERS[holder](mixed_frame(), tmp_path), folds=0)
    assert (list(result.systems), result.best.auc) == (["s"], AUC)
    assert result.to_dict()["left"] == LEFT


@pytest.mark.parametrize("holder", FRAMES)
def test_a_frame_with_its_truth_by_value_and_its_policy(holder):
    frame = FRAMES[holder](mixed_frame().rename(columns={"truth": "y"}), None)
    with pytest.warns(rf.RocfoldWarning, match="'y' equals the truth"):
        best = rf.evaluate(TRUTH, frame, folds=0).best
    assert best.auc == rf.auc(frame["y"], frame["s"]) == AUC
    assert best.policy.predict(frame).tolist() == [0, 0, 0, 1, 1, 1, 1, 1]


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("name", ["when", "day", "took"])
def test_times_are_refused_as_a_system(holder, name, tmp_path):
    with pytest.raises(rf.InputError, match=f"'{name}' holds dates or times"):
        rf.evaluate("truth", HOLDERS[holder](mixed_frame(), tmp_path), system=name, folds=0)


@pytest.mark.parametrize("holder", ["arrow", "parquet"])
@allows(LEAKAGE)
def test_a_stored_index_is_left_unless_it_is_named(holder, tmp_path):
    frame = pd.DataFrame({"truth": TRUTH, "s": SCORES, "tick": [1, 2, 4, 8, 9, 11, 12, 20]})
    frame["month"] = DAYS.to_period("D")
    table = HOLDERS[holder](frame.set_index(["truth", "tick"]), tmp_path)
    result = rf.evaluate("truth", table, folds=0)
    assert result.to_dict()["left"] == {"tick": "the table's index", "month": "dates or times"}
    assert result.best.auc == AUC
    assert rf.evaluate("truth", table, system="tick", folds=0).best.auc == 1
    assert rf.evaluate("truth", table, group="tick", folds=0).best.auc == AUC


def test_files_are_joined_on_a_stored_index(tmp_path):
    paths = [tmp_path / "truth.parquet", tmp_path / "scores.parquet"]
    pd.DataFrame({"truth": TRUTH}, DAYS.rename("when")).to_parquet(paths[0])
    pd.DataFrame({"s": SCORES}, DAYS.rename("when")).iloc[::-1].to_parquet(paths[1])
    assert rf.evaluate("truth", paths, on="when", folds=0).best.auc == AUC


def test_a_damaged_stored_schema_names_no_durations(tmp_path):
    mixed_frame().to_parquet(tmp_path / "a.parquet")
    stored = parquet.read_metadata(tmp_path / "a.parquet").metadata[b"ARROW:schema"]
    assert duration_columns(stored) == ["took"]
    assert [duration_columns(stored[:length]) for length in (0, 7, 40, 400)] == [[]] * 4


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("name", ["when", "zoned", "day", "clock", "took"])
def test_dates_and_times_are_groups(holder, name, tmp_path):
    frame = pd.DataFrame({"truth": TRUTH * 2, "s": SCORES + SCORES[::-1][:2] + SCORES[2:]})
    pairs = np.arange(16) // 2
    frame["g"] = mixed_frame()[name].iloc[pairs].reset_index(drop=True)
    ours = rf.evaluate("truth", HOLDERS[holder](frame, tmp_path), group="g", folds=0)
    numbered = rf.evaluate("truth", frame.assign(g=pairs), group="g", folds=0)
    ungrouped = rf.evaluate("truth", frame.drop(columns="g"), folds=0)
    assert ours.best.auc_interval == pytest.approx(numbered.best.auc_interval)
    assert ours.best.auc_interval != pytest.approx(ungrouped.best.auc_interval)


@pytest.mark.parametrize("hold", [np.asarray, pd.Series, pa.array, list])
def test_a_missing_date_is_a_missing_group(hold):
    dates = np.array(["2024-01-01", "NaT"], "datetime64[ns]")
    with pytest.raises(rf.InputError, match=r"row 1 .* Give every event a group"):
        read_events([0, 1], group=hold(dates))


@pytest.mark.parametrize("labels", [["a", None, "b"], [3, None, 4], [False, None, True]])
def test_the_gaps_of_arrow_columns_stay_gaps(labels):
    plain = pa.array(labels)
    as_view = [plain.cast(pa.string_view())] if labels[0] == "a" else []
    for array in (plain, plain.dictionary_encode(), *as_view):
        for column in (array, pa.chunked_array([array])):
            coded = ArrayColumn(column, "x").coded
            assert (coded.labels, coded.codes.tolist()) == ((labels[0], labels[2]), [0, -1, 1])
            assert type(coded.labels[0]) is type(labels[0])


RATINGS = ["low", "low", "mid", "high", "mid", "high", "high", "high", None]
ORDER = ["low", "mid", "high"]


@pytest.mark.parametrize(
    "column",
    [pd.Categorical(RATINGS, ORDER, ordered=True), pl.Series(RATINGS, dtype=pl.Enum(ORDER))],
)
def test_the_advice_for_ordered_categories_works(column):
    policy = rf.family([0, 1], [0.5, 1.5]).best().policy
    for refused in (policy.predict, lambda ratings: rf.auc([*TRUTH, 0], ratings)):
        with pytest.raises(rf.InputError, match=r"ordered categories \('low', 'mid', 'h") as error:
            refused(column)
        advice = str(error.value).rpartition("ranks: ")[2].removesuffix(".")
        ranks = eval(advice, {"pd": pd, "np": np, "column": column})
        best = rf.evaluate([*TRUTH, 0], ranks, drop_missing=True, folds=0).best
        assert (best.auc, best.confusion.counts.sum()) == (13 / 16, 8)


@allows(LEAKAGE)
def test_ordered_categories_that_are_the_classes_are_labels():
    said = pd.Categorical(RATINGS[:8], ORDER, ordered=True)
    best = rf.evaluate("truth", pd.DataFrame({"truth": RATINGS[:8], "said": said}), folds=0).best
    assert (best.policy.kind, best.value) == ("labels", 0)


class Tensor:
    """As much of a PyTorch tensor as matters here. NumPy can read only a plain one."""

    def __init__(self, values, dtype="torch.float32", device="cpu", requires_grad=False):
        self.values = np.asarray(values, np.float32)
        self.dtype = dtype
        self.device = device
        self.requires_grad = requires_grad
        self.ndim = self.values.ndim

    def detach(self):
        return Tensor(self.values, self.dtype, self.device)

    def cpu(self):
        if self.device == "meta":
            raise NotImplementedError("A meta tensor has no data.")
        return Tensor(self.values, self.dtype, "cpu", self.requires_grad)

    def float(self):
        return Tensor(self.values, "torch.float32", self.device, self.requires_grad)

    def __array__(self, dtype=None, copy=None):
        if self.requires_grad:
            raise RuntimeError("The tensor requires grad.")
        if self.device != "cpu" or self.dtype == "torch.bfloat16":
            raise TypeError("NumPy cannot hold the tensor.")
        return self.values


@pytest.mark.parametrize(
    "kind", [{"requires_grad": True}, {"dtype": "torch.bfloat16"}, {"device": "cuda:0"}]
)
def test_tensors_are_read(kind):
    scores = Tensor(SCORES, **kind)
    by_class = Tensor([[1 - score, score] for score in SCORES], **kind)
    one_by_one = [Tensor(score, **kind) for score in SCORES]
    for given in (scores, by_class, one_by_one):
        assert rf.auc(Tensor(TRUTH, **kind), given) == AUC
    policy = rf.family(TRUTH, SCORES).best().policy
    assert policy.predict(scores).tolist() == [0, 0, 0, 1, 1, 1, 1, 1]
    assert policy.predict(Tensor(0.9, **kind)) == 1


def test_an_array_that_cannot_be_copied_says_so():
    with pytest.raises(rf.InputError, match=r"has no data\)\. Pass a list, or a dense NumPy"):
        rf.auc(TRUTH, Tensor(SCORES, device="meta"))


COMPOSED = "caf\xe9"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.mark.parametrize("holder", [*HOLDERS, "csv", "categories"])
@pytest.mark.parametrize(
    ("spellings", "reported"), [([DECOMPOSED, COMPOSED], COMPOSED), ([DECOMPOSED] * 2, DECOMPOSED)]
)
def test_one_class_in_two_unicode_forms(holder, spellings, reported, tmp_path):
    frame = pd.DataFrame({"truth": ["tea"] * 4 + spellings * 2, "s": SCORES})
    if holder == "csv":
        table = tmp_path / "scores.csv"
        frame.to_csv(table, index=False)
    elif holder == "categories":
        table = frame.astype({"truth": "category"})
    else:
        table = HOLDERS[holder](frame, tmp_path)
    result = rf.evaluate("truth", table, positive=COMPOSED, folds=0)
    assert (result.to_dict()["labels"], result.best.auc) == ([reported, "tea"], AUC)


def test_two_unicode_forms_in_a_long_array_and_in_decisions():
    truth = np.array([DECOMPOSED, COMPOSED, "tea"] * 40_001)
    counts = rf.confusion(truth, np.roll(truth, 1)).to_dict()
    assert counts[COMPOSED] == {COMPOSED: 40_001, "tea": 40_001}
    labels = [COMPOSED, COMPOSED.upper()]
    counted = rf.confusion(labels, [DECOMPOSED, labels[1]], labels=labels)
    assert counted.counts.tolist() == [[1, 0], [0, 1]]


def test_arrow_tables_of_costs_and_of_decisions():
    costs = pa.table({"truth": [0, 1], "0": [0, 1], "1": [5, 0]})
    assert rf.evaluate(TRUTH, SCORES, costs=costs, folds=0).best.value == pytest.approx(2 / 8)
    decisions = pa.table({"never": [0] * 8, "right": TRUTH})
    assert rf.Family.from_decisions(TRUTH, decisions).best().value == 0


@pytest.mark.parametrize("name", ["job=12", "c1=12"])
def test_a_temporary_folder_gives_no_columns(name, tmp_path, monkeypatch, run):
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    paths = tmp_path / "policy.json", tmp_path / "scores.csv"
    pd.DataFrame({"truth": TRUTH, "s": SCORES}).to_csv(paths[1], index=False)
    assert rf.evaluate("truth", paths[1], folds=0, save=paths[0]).best.auc == AUC
    assert run("apply", *paths).out.split()[:2] == ["truth,s,decision", "0,0.125,0"]
