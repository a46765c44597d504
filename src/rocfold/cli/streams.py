"""The standard streams, any of which may be closed, full, or without a reader.

SIGPIPE stays ignored, as Python sets it. Its default action would also end the process in
silence when a socket to a Dask cluster is lost.
"""

import errno
import os
import sys
from typing import TextIO

from rocfold.core.errors import InputError


class ReaderLeft(Exception):
    """The reader of standard output, such as head, has seen enough.

    It is no `OSError`, because Typer and Rich turn a broken pipe into exit status 1.
    """


def guard_standard_streams() -> None:
    """Replace this process's streams by ones whose failures are dealt with."""
    # In this order, each takes the closed descriptor, which a user's file would otherwise get.
    sys.stdin = sys.stdin or _null_device("r")
    output = sys.stdout or _null_device("w")
    messages = sys.stderr or _null_device("w")
    output.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdout = _Results(output)
    sys.stderr = _Messages(messages)


def _null_device(mode: str) -> TextIO:
    descriptor = os.open(os.devnull, os.O_RDWR)
    return open(descriptor, mode, errors="replace", closefd=False)  # type: ignore[return-value]


class _Messages:
    """A stream that discards everything after a failure. A lost message is no reason to stop."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as error:
            self._give_up(error)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        # What is still in the buffer would fail again when Python exits.
        os.dup2(_null_device("w").fileno(), self._stream.fileno())


class _Results(_Messages):
    """A stream whose failure also ends the command."""

    def _give_up(self, error: OSError) -> None:
        super()._give_up(error)
        # Windows reports a pipe without a reader as an invalid argument.
        if error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL):
            raise ReaderLeft from None
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from None
