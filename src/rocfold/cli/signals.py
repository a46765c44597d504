"""Ending promptly, and leaving no scratch files, when the process is told to stop."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from rocfold.storage.atomic import remove_all_scratch

# A shell reports a process that a signal ended by this plus the signal's number.
_SIGNALLED = 128
# After a signal, the work has this long to stop by itself.
_SECONDS_TO_UNWIND = 0.8


@contextmanager
def ending_on_signals() -> Iterator[None]:
    """Let Ctrl-C, or a request to terminate, unwind the block and then end the process."""
    received: int | None = None

    def stop(number: int, _frame: object) -> None:
        nonlocal received
        if received is not None:
            # A second signal must not interrupt the cleaning up.
            return
        received = number
        # Dask would log each task that is cancelled.
        logging.disable()
        # The compiler or DuckDB may not stop at once.
        threading.Timer(_SECONDS_TO_UNWIND, _leave_at_once, [number]).start()
        # Libraries know to give way to this exception, whichever signal it stands for.
        raise KeyboardInterrupt

    for number in (signal.SIGINT, *_requests_to_terminate()):
        signal.signal(number, stop)
    try:
        yield
    finally:
        if received is not None:
            _leave_at_once(received)


def _requests_to_terminate() -> list[int]:
    """Return those of this system's signals that are not being ignored, as under nohup."""
    names = ("SIGTERM", "SIGHUP", "SIGBREAK")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    return [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]


def _leave_at_once(signal_number: int) -> NoReturn:
    """Remove any half-written files, and end the process without waiting for its threads."""
    remove_all_scratch()
    os._exit(_SIGNALLED + signal_number)
