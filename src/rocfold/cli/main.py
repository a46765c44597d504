"""The command's entry point, and its exit status.

The libraries are imported within the functions, so that a failure to load one has a status too.
"""

import faulthandler
import gc
import sys
import traceback
from contextlib import suppress

from rocfold.cli.streams import ReaderLeft, guard_standard_streams
from rocfold.core.errors import InfeasibleError, InputError

_SUCCESS = 0
_INFEASIBLE = 1
_BAD_INPUT = 2
# EX_SOFTWARE in sysexits.h.
_CRASHED = 70
# What a shell reports after SIGINT and SIGPIPE.
_INTERRUPTED = 130
_READER_LEFT = 141

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run() -> None:
    """Run the command line of this process, and exit with its status.

    Unlike `main`, this sets up the whole process: its streams, its signals and its collector.
    """
    # Much of a short run is imports, which the collector would walk through again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    guard_standard_streams()
    # A crash in machine code gets a traceback too.
    faulthandler.enable()
    try:
        from rocfold.cli.signals import ending_on_signals

        with ending_on_signals():
            status = main(sys.argv[1:])
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BaseException as error:
        # Not only an `Exception`: a panic in a Rust library is none.
        _report_crash(error)
        status = _CRASHED
    sys.exit(status)


def main(arguments: list[str]) -> int:
    """Run a command and return its exit status. An error that nothing expects is raised."""
    from rocfold.cli.commands import run_command
    from rocfold.cli.terminal import tell

    try:
        try:
            run_command(arguments, prog_name="rocfold")
        finally:
            # A short output is first written here, and may fail.
            sys.stdout.flush()
    except SystemExit as exit_request:
        # Typer ends every run this way, even one that succeeds.
        return int(exit_request.code) if exit_request.code else _SUCCESS
    except ReaderLeft:
        return _READER_LEFT
    except InfeasibleError as error:
        tell(str(error))
        return _INFEASIBLE
    except (InputError, OSError) as error:
        tell(f"Error: {error}")
        return _BAD_INPUT
    return _SUCCESS


def _report_crash(error: BaseException) -> None:
    """Print the traceback, and say whose fault it is."""
    if isinstance(error, MemoryError):
        cause = "rocfold ran out of memory. If the input is small, this is a fault in rocfold."
    elif isinstance(error, ImportError):
        cause = "A library did not load. If it is installed properly, this is a fault in rocfold."
    else:
        cause = "This is a fault in rocfold. Please report it, with the traceback above."
    with suppress(MemoryError):
        traceback.print_exception(error)
    print(cause, file=sys.stderr)
