"""How the process ends when it crashes, and when its standard streams fail."""

import os
import signal
import subprocess
import sys

import pytest

from samples import EXAMPLES, ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /dev/full")

COMMAND = [sys.executable, "-m", "rocfold"]
POLICY = ROOT / "tests" / "policies" / "threshold.json"
EVALUATE = ["evaluate", EXAMPLES / "sonar.csv", "--positive", "mine", "--folds", "0"]
# Unless output is buffered, as it is for users, a failure in the last flush would go unseen.
BUFFERED = os.environ | {"PYTHONUNBUFFERED": ""}


def finished(command, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(command, text=True, env=BUFFERED, **streams)


def redirected(redirection, *arguments):
    return finished(["sh", "-c", f'exec "$@" {redirection}', "sh", *COMMAND, *arguments])


def exporting_with(statement):
    """Run export, which executes this statement in place of reading its policy."""
    script = f"""
import os, resource, signal, socket
from rocfold.cli.main import run
from rocfold.policy_files import files
def load_policy(path):
    {statement}
files.load_policy = load_policy
run()
"""
    return finished([sys.executable, "-c", script, "export", POLICY])


@pytest.mark.parametrize(
    ("error", "words"),
    [
        ("ZeroDivisionError", "This is a fault in rocfold"),
        ("EOFError", "This is a fault in rocfold"),
        ("BaseException", "This is a fault in rocfold"),
        ("MemoryError", "ran out of memory"),
    ],
)
def test_a_crash_has_a_status_of_its_own(error, words):
    process = exporting_with(f"raise {error}")
    assert process.returncode == 70
    assert "in load_policy" in process.stderr
    assert words in process.stderr.splitlines()[-1]


def test_a_library_that_does_not_load_is_a_crash():
    script = "import sys; sys.modules['numpy'] = None; import rocfold.__main__"
    process = finished([sys.executable, "-c", script, "--version"])
    assert process.returncode == 70
    assert "A library did not load" in process.stderr


def test_a_crash_in_machine_code_has_a_traceback():
    process = exporting_with("resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()")
    assert process.returncode == -signal.SIGABRT
    assert "in load_policy" in process.stderr


def test_a_lost_socket_is_reported():
    process = exporting_with("near, far = socket.socketpair(); far.close(); near.send(b'x')")
    assert process.returncode == 2
    assert process.stderr == "Error: A connection was lost: Broken pipe.\n"


@pytest.fixture(params=["help", "summary", "rows"])
def printing(request, write):
    """Arguments that print through Rich, less than a buffer holds, and more."""
    many_rows = write("low\n" + "0.5\n" * 5000)
    cases = {"help": ["--help"], "summary": EVALUATE, "rows": ["apply", POLICY, many_rows]}
    return cases[request.param]


def test_a_reader_that_leaves_ends_it_quietly(printing):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        process = finished([*COMMAND, *printing], stdout=pipe)
    assert (process.returncode, process.stderr) == (141, "")


def test_a_full_disk_names_standard_output(printing):
    process = redirected(">/dev/full", *printing)
    assert process.returncode == 2
    assert process.stderr == "Error: Cannot write to standard output: No space left on device.\n"


def test_the_files_are_written_with_stdout_closed(tmp_path):
    path = tmp_path / "policy.json"
    process = redirected(">&-", *EVALUATE, "--save", path)
    assert (process.returncode, process.stderr) == (0, f"Saved the policy to {path}.\n")


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_lost_messages_change_neither_the_result_nor_the_status(redirection, run, tmp_path):
    arguments = [*EVALUATE, "--save", tmp_path / "policy.json"]
    process = redirected(redirection, *arguments)
    assert (process.returncode, process.stdout) == (0, run(*arguments).out)
    assert redirected(redirection, "export", "--unknown").returncode == 2


def test_closed_standard_input_is_empty():
    process = redirected("<&-", "apply", POLICY, "-")
    assert process.returncode == 2
    assert "is empty" in process.stderr
