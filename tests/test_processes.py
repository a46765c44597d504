"""What shows only in a process of its own."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from samples import EXAMPLES, noisy_probabilities

COMMAND = [sys.executable, "-m", "rocfold"]
POLICY = EXAMPLES.parent / "tests" / "policies" / "threshold.json"


@pytest.mark.parametrize(
    ("arguments", "unloaded"),
    [
        (["-c", "import rocfold"], ["numpy"]),
        (["-m", "rocfold", "fuse", "--help"], ["numba", "scipy", "duckdb", "matplotlib", "dask"]),
        (["-m", "rocfold", "evaluate", EXAMPLES / "sonar.csv", "--positive", "mine"], ["numba"]),
    ],
)
def test_start_up_loads_only_what_is_needed(arguments, unloaded):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "rocfold" in loaded and not loaded & set(unloaded)


def interrupted(arguments, is_busy):
    """The status and the messages of a command that gets Ctrl-C, and would not end without it."""
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            while not is_busy(process):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            process.send_signal(signal.SIGINT)
            return process.wait(60), process.stderr.read()
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ctrl_c_ends_a_search_and_keeps_the_old_policy(tmp_path, write):
    truth = np.arange(20_000) % 12
    table = pd.DataFrame(noisy_probabilities(np.random.default_rng(0), truth, 12)).add_prefix("p.")
    scores, old = write(table.assign(truth=truth).to_csv()), write("as it was", "policy.json")

    def is_searching(process):
        with open(f"/proc/{process.pid}/maps") as maps:  # noqa: PTH123
            return "llvmlite" in maps.read()

    status, messages = interrupted(
        ["evaluate", scores, "--effort", "1e17", "--save", old], is_searching
    )
    assert (status, old.read_text()) == (130, "as it was") and "Traceback" not in messages
    assert sorted(tmp_path.iterdir()) == [old, scores]


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_ctrl_c_leaves_no_half_written_file(tmp_path):
    # The output is begun, and then the input never arrives.
    os.mkfifo(pipe := tmp_path / "scores.csv")
    arguments = ["apply", POLICY, pipe, "-o", tmp_path / "out.csv"]
    status, _ = interrupted(arguments, lambda _: len(list(tmp_path.iterdir())) > 1)
    assert status == 130 and list(tmp_path.iterdir()) == [pipe]


@contextmanager
def applying_to_endless_input(folder, *launcher):
    """Yield an apply that has a draft and a copy of its input in the folder, and waits for more."""
    command = [*launcher, *COMMAND, "apply", POLICY, "-", "-o", folder / "out.csv"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            process.stdin.write("low\n" + "0.5\n" * 5000)
            process.stdin.flush()
            while len(list(folder.glob(".rocfold-*"))) < 2:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            yield process
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU env")
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 143), ("SIGHUP", 129)])
def test_termination_leaves_no_copy_of_the_data(name, status, tmp_path):
    # The tests themselves may be running under nohup.
    with applying_to_endless_input(tmp_path, "env", "--default-signal") as process:
        process.send_signal(getattr(signal, name))
        assert (process.wait(60), process.stderr.read()) == (status, "")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="needs nohup")
def test_a_hangup_is_ignored_under_nohup(tmp_path):
    with applying_to_endless_input(tmp_path, "nohup") as process:
        process.send_signal(signal.SIGHUP)
        process.stdin.close()
        assert process.wait(60) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.parametrize(
    ("backend", "drawing", "used"),
    [
        ("module://matplotlib_inline.backend_inline", "result.report('report.html')", "agg"),
        ("module://matplotlib_inline.backend_inline", "result.plot()", "agg"),
        ("svg", "result.plot()", "svg"),
    ],
)
def test_a_back_end_is_heeded_only_if_it_is_installed(backend, drawing, used, tmp_path):
    script = f"""
import os, sys
import rocfold as rf
result = rf.evaluate("truth", sys.argv[1], positive="mine", system="low", folds=0)
{drawing}
import matplotlib
print(os.environ["MPLBACKEND"], matplotlib.get_backend())
"""
    process = subprocess.run(
        [sys.executable, "-c", script, EXAMPLES / "sonar.csv"],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": backend, "DISPLAY": "", "WAYLAND_DISPLAY": ""},
        capture_output=True,
        text=True,
    )
    assert process.stdout.split() == [backend, used], process.stderr
