"""Results, which go to stdout, and progress and warnings, which go to stderr."""

import json
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

from rocfold import kernels
from rocfold.core.errors import RocfoldWarning
from rocfold.report.words import with_flags
from rocfold.results.base import Result
from rocfold.results.check import AnyCheck
from rocfold.results.comparison import Comparison
from rocfold.results.detection.result import Detections
from rocfold.results.recommendation import Recommendation
from rocfold.runtime.threads import showing_progress

# Work that ends sooner than this shows no progress bar.
_QUIET_SECONDS = 0.5


def tell(message: str) -> None:
    """Print a message to stderr, with any Python keywords in it spelt as the command's flags."""
    print(with_flags(message), file=sys.stderr, flush=True)


@contextmanager
def reporting_to_stderr() -> Iterator[None]:
    """Announce compilation and show progress during the block, and print its warnings after."""
    # Several threads may start to compile. The first takes this lock, and never gives it back.
    announced = threading.Lock()

    def announce() -> None:
        if announced.acquire(blocking=False):
            tell("Compiling the search kernels. They are kept, so later runs start at once.")

    kernels.compile_listeners.append(announce)
    try:
        progress = showing_progress(_progress_bar) if sys.stderr.isatty() else nullcontext()
        with warnings.catch_warnings(record=True) as caught, progress:
            warnings.simplefilter("always", RocfoldWarning)
            yield
    finally:
        kernels.compile_listeners.remove(announce)
    for warning in caught:
        tell(f"Warning: {warning.message}")


@contextmanager
def _progress_bar(description: str, steps: int) -> Iterator[Callable[[], None]]:
    """Show a bar on stderr during the block, and yield a function that advances it by a step."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    progress = Progress(
        "{task.description}",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = progress.add_task(description, total=steps)
    delayed_start = threading.Timer(_QUIET_SECONDS, progress.start)
    delayed_start.start()
    try:
        yield lambda: progress.advance(task)
    finally:
        delayed_start.cancel()
        # The timer may be starting the bar at this moment, and must finish before it is stopped.
        delayed_start.join()
        progress.stop()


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
