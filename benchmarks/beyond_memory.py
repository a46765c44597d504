"""Up to 3 × 10⁸ events in a folder of Parquet files, on two Dask workers with 1 GB each."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pyarrow
from distributed import Client, LocalCluster
from pyarrow import parquet
from scipy.special import ndtr

import rocfold.dask as rd
from benchmarks.harness import header, in_a_new_process, own_peak_mib, row, timed

ROWS = 1_000_000
FILES_FOR_THE_RATIO = 60
MOST_FILES = 300
JOBS = {
    "`evaluate`: the best threshold, and the AUC with its interval": (rd.evaluate, {"system": "a"}),
    "`fuse`: the same for two scores, and the best of AND and OR": (rd.fuse, {}),
    "`recommend`: the fusion of two scores": (rd.recommend, {}),
}


def write(folder, count, systems):
    for index in range(count):
        rng = np.random.default_rng(index)
        truth = (rng.random(ROWS) < 0.3).astype(np.int8)
        scores = {name: truth + rng.normal(size=ROWS) for name in systems}
        parquet.write_table(
            pyarrow.table({"truth": truth} | scores),
            Path(folder, f"{index:03}.parquet"),
            compression=None,
            use_dictionary=False,
        )


@contextmanager
def two_workers():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, memory_limit="1GB", **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def recounted(folder, policy):
    """The policy's errors, counted file by file without Dask."""
    tables = (parquet.read_table(path).to_pandas() for path in sorted(Path(folder).iterdir()))
    return sum(int((policy.predict(own).astype(int) != own.truth).sum()) for own in tables)


def against_a_scan():
    header("6 × 10⁷ events", "seconds", "÷ the scan", "target")
    with tempfile.TemporaryDirectory() as folder, two_workers():
        write(folder, FILES_FOR_THE_RATIO, "a")
        scan, _ = timed(lambda: dd.read_parquet(folder).sum().compute())
        row("one scan that sums the columns", f"{scan:.2f}", "", "")
        for name, folds in (("threshold and AUC", 0), ("the same, with five folds held out", 5)):
            seconds, _ = timed(lambda folds=folds: rd.evaluate("truth", folder, folds=folds), 3)
            row(name, f"{seconds:.2f}", f"{seconds / scan:.1f}", 5)


def measure(name, folder):
    job, keywords = JOBS[name]
    events = MOST_FILES * ROWS
    with two_workers() as client:
        workers = set(client.nthreads())
        start = time.perf_counter()
        result = job("truth", folder, **keywords)
        seconds = time.perf_counter() - start
        assert set(client.nthreads()) == workers, "a worker was restarted"
        peaks = max(client.run(own_peak_mib).values()), own_peak_mib()
    best = result.best
    assert result.events == best.held_out.confusion.counts.sum() == events
    assert recounted(folder, best.policy) == round(best.value * events)
    if job is not rd.recommend:
        assert best.optimal
        assert abs(result.systems["a"].auc - ndtr(0.5**0.5)) < 3 / events**0.5
    verdict = getattr(result, "verdict", "")
    memory = (f"{peak:,.0f} MiB" for peak in peaks)
    row(name, f"{seconds:.0f}", *memory, f"{best.held_out.value:.2%}", verdict)


def main():
    against_a_scan()
    print()
    peaks = "a worker's peak memory", "the caller's"
    header("3 × 10⁸ events", "seconds", *peaks, "held-out error", "verdict")
    with tempfile.TemporaryDirectory() as folder:
        write(folder, MOST_FILES, "ab")
        for name in JOBS:
            # Workers inherit the peak of the process that starts them.
            in_a_new_process(measure, name, folder)
