"""Up to 3 × 10⁸ events in a folder of Parquet files, on two Dask workers with 1 GB each."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow
from distributed import Client, LocalCluster
from pyarrow import parquet
from scipy.special import ndtr

import rocfold.dask as rd
from benchmarks.harness import header, row

ROWS = 1_000_000
JOBS = {
    "the best threshold, and the AUC with its interval": (300, rd.evaluate, {"system": "a"}),
    "the same for two scores, and the best of AND and OR": (50, rd.fuse, {}),
}


def files(folder):
    return sorted(Path(folder).iterdir())


def write(folder, count):
    for index in range(count):
        rng = np.random.default_rng(index)
        truth = (rng.random(ROWS) < 0.3).astype(np.int8)
        table = pyarrow.table(
            {"truth": truth} | {name: truth + rng.normal(size=ROWS) for name in "ab"}
        )
        parquet.write_table(
            table, Path(folder, f"{index:03}.parquet"), compression=None, use_dictionary=False
        )


def recounted(folder, policy):
    """The policy's errors, counted file by file without Dask."""
    tables = (parquet.read_table(path).to_pandas() for path in files(folder))
    return sum(int((policy.predict(own).astype(int) != own.truth).sum()) for own in tables)


def peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def measure(name):
    count, job, keywords = JOBS[name]
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, memory_limit="1GB", **options) as cluster,
        Client(cluster) as client,
    ):
        write(folder, count)
        workers = set(client.nthreads())
        start, result = time.perf_counter(), job("truth", folder, **keywords)
        seconds, best, events = time.perf_counter() - start, result.best, count * ROWS
        assert result.events == events and best.optimal and set(client.nthreads()) == workers
        assert recounted(folder, best.policy) == round(best.value * events)
        assert abs(result.systems["a"].auc - ndtr(0.5**0.5)) < 3 / events**0.5
        row(name, f"{events:,}", f"{seconds:.0f}", f"{max(client.run(peak_mib).values()):.0f} MiB")


def main():
    header("job", "events", "seconds", "a worker's peak memory")
    for name in JOBS:
        measure(name)
