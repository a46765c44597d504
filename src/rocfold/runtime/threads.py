"""Long work: spreading it over threads, showing its progress, and stopping it."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Given a description and a number of steps, a display yields the function that counts one step.
Display = Callable[[str, int], AbstractContextManager[Callable[[], None]]]

_LEAST_PIECE, _LARGEST_PIECE = 1 << 17, 1 << 20

_display: contextvars.ContextVar[Display | None] = contextvars.ContextVar("display", default=None)
_stop: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("stop", default=None)


class _Stopped(Exception):
    """Unwinds a worker whose result nobody waits for any more."""


@contextmanager
def showing_progress(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def checkpoint() -> None:
    """Called between bounded pieces of work, because Ctrl-C reaches only the main thread."""
    stop = _stop.get()
    if stop is not None and stop.is_set():
        raise _Stopped


def thread_count() -> int:
    stated = os.environ.get("ROCFOLD_THREADS", "")
    if stated.isdecimal() and int(stated) > 0:
        return int(stated)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def slices(size: int) -> list[slice]:
    """Even pieces of a long array, for `run_each`. They do not depend on the number of threads."""
    pieces = 1 if size < 2 * _LEAST_PIECE else 2 * -(-size // (2 * _LARGEST_PIECE))
    return [slice(size * piece // pieces, size * (piece + 1) // pieces) for piece in range(pieces)]


def _after_checkpoint(function: Callable[[Item], Result], item: Item) -> Result:
    checkpoint()
    return function(item)


def run_each(
    function: Callable[[Item], Result], items: Sequence[Item], description: str = ""
) -> list[Result]:
    """`function` of each item, in order. Work that is already on a worker stays on it."""
    if _stop.get() is not None or len(items) == 1:
        return [_after_checkpoint(function, item) for item in items]
    from concurrent.futures import ThreadPoolExecutor, as_completed

    display, stop = _display.get(), threading.Event()
    progress = display(description, len(items)) if display and description else nullcontext(None)

    def work(item: Item) -> Result:
        _stop.set(stop)
        return _after_checkpoint(function, item)

    pool = ThreadPoolExecutor(thread_count())
    with progress as advance:
        try:
            futures = [pool.submit(contextvars.copy_context().run, work, item) for item in items]
            for future in as_completed(futures):
                if future.exception() is not None:
                    break
                if advance:
                    advance()
            # Taken in order, so that the same error is raised on any number of threads.
            return [future.result() for future in futures]
        finally:
            # Without waiting: a worker may be compiling, and stops at its next checkpoint.
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
