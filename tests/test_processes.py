"""What shows only in a process of its own."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from samples import EXAMPLES, noisy_probabilities

COMMAND = [sys.executable, "-m", "rocfold"]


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
    policy = EXAMPLES.parent / "tests" / "policies" / "threshold.json"
    arguments = ["apply", policy, pipe, "-o", tmp_path / "out.csv"]
    status, _ = interrupted(arguments, lambda _: len(list(tmp_path.iterdir())) > 1)
    assert status == 130 and list(tmp_path.iterdir()) == [pipe]
