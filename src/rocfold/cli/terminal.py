"""Results, which go to stdout, and progress and warnings, which go to stderr."""

import json
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from rocfold import kernels
from rocfold.core.errors import RocfoldWarning
from rocfold.report.words import with_flags
from rocfold.results.check import Check
from rocfold.results.comparison import Comparison
from rocfold.results.evaluation import Evaluation
from rocfold.runtime.threads import showing_progress

_QUIET_SECONDS = 0.5


def tell(message: str) -> None:
    print(with_flags(message), file=sys.stderr, flush=True)


@contextmanager
def talking() -> Iterator[None]:
    """Announce compilation and show progress during the block, and print its warnings after."""
    announced = threading.Lock()

    def announce() -> None:
        if announced.acquire(blocking=False):
            tell("Compiling the search kernels. They are kept, so later runs start at once.")

    kernels.compile_listeners.append(announce)
    try:
        with (
            warnings.catch_warnings(record=True) as caught,
            showing_progress(_progress_bar) if sys.stderr.isatty() else nullcontext(),
        ):
            warnings.simplefilter("always", RocfoldWarning)
            yield
    finally:
        kernels.compile_listeners.remove(announce)
    for warning in caught:
        tell(f"Warning: {warning.message}")


@contextmanager
def _progress_bar(description: str, steps: int) -> Iterator[Callable[[], None]]:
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
    delay = threading.Timer(_QUIET_SECONDS, progress.start)
    delay.start()
    try:
        yield lambda: progress.advance(task)
    finally:
        delay.cancel()
        delay.join()
        progress.stop()


def show(result: Evaluation | Comparison | Check, as_json: bool) -> None:
    if isinstance(result, Evaluation):
        result = replace(result, warnings=tuple(map(with_flags, result.warnings)))
    print(json.dumps(result.to_dict(), indent=2, allow_nan=False) if as_json else result)
