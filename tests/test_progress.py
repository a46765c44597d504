"""A long command says what it is doing, even where nothing counts its steps."""

import io
import re
import sys
import threading

import pytest

from rocfold.cli import progress
from rocfold.runtime.threads import activity, run_each
from samples import EXAMPLES

# Only a broken display waits this long.
PATIENCE = 60


class Screen(io.StringIO):
    """A stderr on which a test can wait for some text."""

    def __init__(self, is_terminal):
        super().__init__()
        self._is_terminal = is_terminal
        self._changed = threading.Condition()

    def isatty(self):
        return self._is_terminal

    def write(self, text):
        with self._changed:
            self._changed.notify_all()
            return super().write(text)

    def wait_for(self, text):
        with self._changed:
            assert self._changed.wait_for(lambda: text in self.getvalue(), PATIENCE)


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.delenv("ROCFOLD_PROGRESS")
    monkeypatch.setenv("TERM", "xterm")
    for name in ("_QUIET_SECONDS", "_SECONDS_BETWEEN_FRAMES", "_SECONDS_BETWEEN_LINES"):
        monkeypatch.setattr(progress, name, 0.001)


@pytest.mark.parametrize("is_terminal", [False, True], ids=["log", "terminal"])
def test_every_part_of_a_run_is_shown(is_terminal, eager, monkeypatch):
    screen = Screen(is_terminal)
    monkeypatch.setattr(sys, "stderr", screen)
    with progress.progress_on_stderr():
        screen.wait_for("Working, ")
        with activity("Reading"):
            screen.wait_for("Reading, ")
        run_each(lambda step: screen.wait_for(f"Tuning: {step} of 3, "), range(3), "Tuning")
    assert ("\x1b" in screen.getvalue()) == is_terminal


def test_progress_leaves_the_result_alone(eager, run, monkeypatch):
    command = ("fuse", EXAMPLES / "sonar.csv", "--positive", "mine")
    shown = run(*command)
    monkeypatch.setenv("ROCFOLD_PROGRESS", "0")
    silent = run(*command)
    assert shown.out == silent.out
    is_progress = re.compile(r"[A-Z][a-z ]+(: \d+ of \d+)?, \d+ s\n")
    assert is_progress.search(shown.err)
    assert not is_progress.search(silent.err)
