"""Signs of life from a long command: a bar on a terminal, and a line at a time in a log."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rocfold.runtime.threads import showing_progress

# Work that ends sooner than this shows no bar.
_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_FRAMES = 0.1
# A little under two, so that a line that is late still comes within two.
_SECONDS_BETWEEN_LINES = 1.8


@dataclass
class _Activity:
    """Something that the command is doing. It has no `steps` if they cannot be counted."""

    description: str
    steps: int = 0
    done: int = 0

    def advance(self) -> None:
        self.done += 1

    def __str__(self) -> str:
        return (
            f"{self.description}: {self.done} of {self.steps}" if self.steps else self.description
        )


class _Progress:
    """The activities under way, of which another thread shows the innermost until the end."""

    def __init__(self) -> None:
        self._activities = [_Activity("Working")]
        self._start = time.monotonic()
        self.has_ended = threading.Event()

    @contextmanager
    def during(self, description: str, steps: int) -> Iterator[Callable[[], None]]:
        activity = _Activity(description, steps)
        self._activities.append(activity)
        try:
            yield activity.advance
        finally:
            self._activities.pop()

    def show(self) -> None:
        if sys.stderr.isatty():
            self._show_bar()
        else:
            self._show_lines()

    def _in_words(self, activity: _Activity) -> str:
        return f"{activity}, {time.monotonic() - self._start:.0f} s"

    def _show_lines(self) -> None:
        while not self.has_ended.wait(_SECONDS_BETWEEN_LINES):
            sys.stderr.write(self._in_words(self._activities[-1]) + "\n")
            sys.stderr.flush()

    def _show_bar(self) -> None:
        if self.has_ended.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        console = Console(stderr=True)
        if not console.is_interactive:
            self._show_lines()
            return
        with Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False
        ) as live:
            while not self.has_ended.wait(_SECONDS_BETWEEN_FRAMES):
                activity = self._activities[-1]
                frame = Table.grid(padding=(0, 1))
                bar = ProgressBar(activity.steps or None, activity.done, width=30)
                frame.add_row(bar, self._in_words(activity))
                live.update(frame, refresh=True)


@contextmanager
def progress_on_stderr() -> Iterator[None]:
    """Show what the command is doing during the block, unless ROCFOLD_PROGRESS is 0."""
    if os.environ.get("ROCFOLD_PROGRESS") == "0":
        yield
        return
    progress = _Progress()
    thread = threading.Thread(target=progress.show, daemon=True)
    thread.start()
    try:
        with showing_progress(progress.during):
            yield
    finally:
        progress.has_ended.set()
        thread.join()
