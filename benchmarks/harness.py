"""Timing, peak memory, seeded scores and Markdown rows."""

import os
import resource
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np


def timed(job, repeats=5):
    """The least time of several runs after one to warm up, and the job's answer."""
    answer, times = job(), []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times), answer


class Run(NamedTuple):
    seconds: float
    output: bytes
    peak_mib: float


def in_a_new_process(job, *arguments):
    """The job's answer, from a process whose peak memory owes nothing to this one's."""
    # A spawned process would inherit this one's peak; the fork server is small.
    with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
        return pool.submit(job, *arguments).result()


def _one_process(command, variables):
    # An installed package has its bytecode, as the peers do.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | variables
    start = time.perf_counter()
    finished = subprocess.run(command, env=environment, capture_output=True)
    seconds = time.perf_counter() - start
    assert finished.returncode == 0, finished.stderr.decode()
    return Run(seconds, finished.stdout, _in_mib(resource.RUSAGE_CHILDREN))


def one_process(*arguments, **variables):
    """Run Python once with these arguments and environment variables."""
    command = [sys.executable, *map(str, arguments)]
    # The peak is that of all of a process's children, so each run gets a parent of its own.
    return in_a_new_process(_one_process, command, variables)


def process(*arguments, repeats=7):
    """The quickest of several runs of Python, after one to warm up."""
    one_process(*arguments)
    return min(one_process(*arguments) for _ in range(repeats))


def _in_mib(whose):
    peak = resource.getrusage(whose).ru_maxrss
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10


def own_peak_mib():
    return _in_mib(resource.RUSAGE_SELF)


def _run_and_measure(job):
    job()
    return own_peak_mib()


def peak_mib(job):
    """The peak resident memory of a process of its own that runs the job."""
    return in_a_new_process(_run_and_measure, job)


def _trace(job, make, events):
    job(*make(max(events // 10, 50_000)))
    data = make(events)
    tracemalloc.start()
    job(*data)
    return tracemalloc.get_traced_memory()[1] / 2**20


def added_mib(job, make, events):
    """The most that a job allocates beyond its input, once its kernels are loaded."""
    return in_a_new_process(_trace, job, make, events)


def one_score(events, share=0.5):
    rng = np.random.default_rng(0)
    truth = (rng.random(events) < share).astype(np.int64)
    return truth, truth + rng.normal(size=events)


def class_probabilities(classes, events, signal=1.5, seed=0):
    """Scores with a bias per class, so that tuning has something to find."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, classes, events)
    logits = rng.normal(size=(events, classes)) + rng.normal(size=classes) / 2
    logits[np.arange(events), truth] += signal
    scores = np.exp(logits)
    return truth, scores / scores.sum(axis=1, keepdims=True)


def several_systems(classes, systems, events, signal=1.5):
    """Probabilities from systems that err partly together, each with its own biases."""
    rng = np.random.default_rng(0)
    truth = rng.integers(0, classes, events)
    shared = rng.normal(size=(events, classes))
    outputs = {}
    for system in range(systems):
        logits = 0.6 * shared + 0.8 * rng.normal(size=(events, classes))
        logits += rng.normal(size=classes) / 2
        logits[np.arange(events), truth] += signal
        scores = np.exp(logits)
        outputs[f"s{system}"] = scores / scores.sum(axis=1, keepdims=True)
    return truth, outputs


def header(*titles):
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def score_file(name):
    """A shipped example, or a file of the outside reference data; None if it is not at hand."""
    root = Path(__file__).parents[1]
    return next(iter([*root.glob(f"examples/{name}"), *root.parent.glob(f"*/data/{name}")]), None)
