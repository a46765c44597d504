"""The command's entry point, and its exit status."""

import gc
import logging
import os
import signal
import sys
import threading
from importlib import metadata
from typing import Annotated, NoReturn

import typer

from rocfold.cli import analyses, policies
from rocfold.cli.terminal import tell
from rocfold.core.errors import InfeasibleError, InputError
from rocfold.storage.atomic import remove_all_scratch

# The exit statuses. The last is the shell's convention for Ctrl-C.
_SUCCESS = 0
_INFEASIBLE = 1
_BAD_INPUT = 2
_INTERRUPTED = 130

# After Ctrl-C, the work has this long to stop by itself.
_SECONDS_TO_UNWIND = 0.8
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"rocfold {metadata.version('rocfold')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Where to operate a classifier, which errors to expect, and whether fusion helps."""


app.command("recommend")(analyses.recommend_command)
app.command("evaluate")(analyses.evaluate_command)
app.command("fuse")(analyses.fuse_command)
app.command("compare")(analyses.compare_command)
app.command("apply")(policies.apply_command)
app.command("check")(policies.check_command)
app.command("export")(policies.export_command)


def run() -> None:
    """Run the command line of this process, and exit with its status.

    Unlike `main`, this sets up the whole process: its signals, its collector and its encoding.
    """
    # Much of a short run is imports, which the collector would walk through again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    interrupted = _handle_interrupts()
    if hasattr(signal, "SIGPIPE"):
        # A reader that has seen enough, such as head, is no error.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        sys.exit(main(sys.argv[1:]))
    finally:
        if interrupted.is_set():
            _leave_at_once()


def _handle_interrupts() -> threading.Event:
    """Make Ctrl-C end the process promptly, and return an event that is set when it is pressed."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> NoReturn:
        interrupted.set()
        # Dask would log each task that is cancelled.
        logging.disable()
        # The compiler or DuckDB may not stop at once.
        threading.Timer(_SECONDS_TO_UNWIND, _leave_at_once).start()
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    return interrupted


def _leave_at_once() -> NoReturn:
    """Remove any half-written files, and end the process without waiting for its threads."""
    remove_all_scratch()
    os._exit(_INTERRUPTED)


def main(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    try:
        app(arguments, prog_name="rocfold")
    except SystemExit as exit_request:
        # Typer ends every run this way, even one that succeeds.
        return int(exit_request.code) if exit_request.code else _SUCCESS
    except InfeasibleError as error:
        tell(str(error))
        return _INFEASIBLE
    except (InputError, OSError) as error:
        tell(f"Error: {error}")
        return _BAD_INPUT
    return _SUCCESS
