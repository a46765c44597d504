"""Results, which go to stdout, and progress and warnings, which go to stderr."""

import json
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

from rocfold import kernels
from rocfold.cli.progress import progress_on_stderr
from rocfold.core.errors import InfeasibleError, RocfoldWarning
from rocfold.report.words import with_flags
from rocfold.results.base import Result
from rocfold.results.check import AnyCheck
from rocfold.results.comparison import Comparison
from rocfold.results.detection.result import Detections
from rocfold.results.recommendation import Recommendation

_COMPILING = "Compiling code that this kind of job needs. It is kept for the next such job."


def tell(message: str) -> None:
    """Print a message to stderr, with any Python keywords in it spelt as the command's flags."""
    print(with_flags(message), file=sys.stderr, flush=True)


@contextmanager
def reporting_to_stderr(*, prints_rows: bool = False) -> Iterator[None]:
    """Announce compilation and show progress during the block, and print its warnings after.

    A block that `prints_rows` shows no progress among them on a terminal.
    """
    # Several threads may start to compile. The first takes this lock, and never gives it back.
    announced = threading.Lock()

    def announce() -> None:
        if announced.acquire(blocking=False):
            tell(_COMPILING)

    kernels.compile_listeners.append(announce)
    caught: list[warnings.WarningMessage] = []
    try:
        progress = nullcontext() if prints_rows and sys.stdout.isatty() else progress_on_stderr()
        with warnings.catch_warnings(record=True) as caught, progress:
            warnings.simplefilter("always", RocfoldWarning)
            yield
    except InfeasibleError:
        # A misread input may be the very reason that no policy meets the limits.
        _tell_warnings(caught)
        raise
    finally:
        kernels.compile_listeners.remove(announce)
    _tell_warnings(caught)


def _tell_warnings(caught: list[warnings.WarningMessage]) -> None:
    # A reader warns for each file that it opens, and test events for each policy that they judge.
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        tell(f"Warning: {message}")


@dataclass(frozen=True)
class Style:
    """How a result is printed. Only a recommendation has further details."""

    as_json: bool
    with_details: bool = False


def show(result: Result | Detections | Comparison | AnyCheck, style: Style) -> None:
    """Print a result to stdout, as JSON or as text."""
    if isinstance(result, Result | Detections):
        result = replace(result, warnings=tuple(map(with_flags, result.warnings)))
    if style.as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    elif style.with_details and isinstance(result, Recommendation):
        print(result.details())
    else:
        print(result)
