"""Long work: spreading it over threads, showing its progress, and stopping it."""

import contextvars
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Given a description and a number of steps, a display yields the function that counts one step.
Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

_LEAST_PIECE = 1 << 17
_LARGEST_PIECE = 1 << 20


@dataclass(frozen=True)
class _Worker:
    """What a task of `run_each` knows: the threads that it may use, and what tells it to stop."""

    threads: int
    stops: tuple[threading.Event, ...]


_display: contextvars.ContextVar[Display | None] = contextvars.ContextVar("display", default=None)
_worker: contextvars.ContextVar[_Worker | None] = contextvars.ContextVar("worker", default=None)


class _Stopped(Exception):
    """Unwinds a worker whose result nobody waits for any more."""


@contextmanager
def showing_progress(display: Display) -> Iterator[None]:
    """Show the progress of described work on this display, during the block."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def activity(description: str) -> Iterator[None]:
    """Name the work of a block, or of a function, whose steps cannot be counted."""
    display = _display.get() if _worker.get() is None else None
    with nullcontext() if display is None else display(description, 0):
        yield


def checkpoint() -> None:
    """Stop here if the work has been given up. Call it between bounded pieces of work.

    Ctrl-C reaches only the main thread, so the others must ask.
    """
    worker = _worker.get()
    if worker is None:
        return
    for stop in worker.stops:
        if stop.is_set():
            raise _Stopped


def thread_count() -> int:
    """Return the number of threads to use: ROCFOLD_THREADS, or else one for each core."""
    stated = os.environ.get("ROCFOLD_THREADS", "")
    if stated.isdecimal() and int(stated) > 0:
        return int(stated)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def slices(size: int) -> list[slice]:
    """Return even pieces of a long array, for `run_each`. They do not depend on the threads."""
    if size < 2 * _LEAST_PIECE:
        return [slice(0, size)]
    pieces = 2 * math.ceil(size / (2 * _LARGEST_PIECE))
    return [slice(size * piece // pieces, size * (piece + 1) // pieces) for piece in range(pieces)]


def run_each(
    function: Callable[[Item], Result], items: Sequence[Item], description: str = ""
) -> list[Result]:
    """Return `function` of each item, in order, computed on several threads.

    The items share the threads out, so one that calls this in turn uses only those left over.
    With a `description`, the outermost call shows its progress.
    """
    outer = _worker.get()
    if len(items) < 2 or (outer is not None and outer.threads == 1):
        return [_after_checkpoint(function, item) for item in items]
    from concurrent.futures import ThreadPoolExecutor, as_completed

    threads = thread_count() if outer is None else outer.threads
    stop = threading.Event()
    stops = (stop,) if outer is None else (*outer.stops, stop)
    worker = _Worker(max(1, threads // len(items)), stops)

    def work(item: Item) -> Result:
        _worker.set(worker)
        return _after_checkpoint(function, item)

    display = _display.get() if outer is None and description else None
    pool = ThreadPoolExecutor(threads)
    with nullcontext(None) if display is None else display(description, len(items)) as advance:
        try:
            futures = [pool.submit(contextvars.copy_context().run, work, item) for item in items]
            for future in as_completed(futures):
                if future.exception() is not None:
                    break
                if advance is not None:
                    advance()
            # Taken in order, so that the same error is raised on any number of threads.
            return [future.result() for future in futures]
        finally:
            # Without waiting: a worker may be compiling, and stops at its next checkpoint.
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)


def _after_checkpoint(function: Callable[[Item], Result], item: Item) -> Result:
    checkpoint()
    return function(item)
