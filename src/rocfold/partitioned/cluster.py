"""The Dask cluster that the work runs on."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocfold.core.errors import InputError
from rocfold.storage.atomic import scratch

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from distributed import Client, LocalCluster

# A Dask frame, column or array. Dask is optional, so these are told apart by their attributes.
DaskCollection = Any
# A Dask client or cluster, a scheduler's address, or None.
SchedulerLike = Any
# Whatever a task returns. Dask does not carry its type.
TaskResult = Any

_CONNECTION_SECONDS = 10
PARTS_PER_SUM = 4
# What `scheduler=` takes to start a cluster on this machine, whatever client there may be.
_LOCAL = "local"
# Any free port that only this machine can reach.
_LOOPBACK = "127.0.0.1:0"
_ASSUMED_WORKER_BYTES = 2**31
_OWNER_ONLY = 0o700


@contextmanager
def connected(scheduler: SchedulerLike) -> Iterator["Client"]:
    """Yield a client: the one given, one for an address, the current one, or a local cluster's.

    Only a client or cluster that is started here is closed afterwards.
    """
    try:
        import distributed
        import pyarrow  # noqa: F401
    except ImportError:
        raise InputError(
            "This runs on Dask, which is not installed. Install rocfold with its extra [dask], or "
            "read a folder into memory with `scheduler=` none."
        ) from None
    if scheduler is None:
        scheduler = _current_client()
    elif isinstance(scheduler, str) and scheduler == _LOCAL:
        scheduler = None
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    with ExitStack() as stack:
        if scheduler is None:
            # Dask spills the events to disk here, so it must go however the process ends.
            folder = stack.enter_context(scratch(_temporary_folder()))
            scheduler = stack.enter_context(_local_cluster(folder))
        yield stack.enter_context(_new_client(scheduler))


def _current_client() -> "Client | None":
    import distributed

    try:
        return distributed.Client.current()
    except ValueError:
        return None


def _temporary_folder() -> Path:
    """Return the folder that the user has set for Dask's temporary files, or else the system's."""
    import dask

    folder = Path(dask.config.get("temporary_directory", None) or tempfile.gettempdir())
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _local_cluster(folder: Path) -> "LocalCluster":
    """Start a cluster of threads, which serve since the kernels release the interpreter lock."""
    import distributed

    folder.mkdir(mode=_OWNER_ONLY)
    # Dask always opens its status pages, and by default to the whole network.
    return distributed.LocalCluster(
        processes=False,
        local_directory=str(folder),
        dashboard_address=_LOOPBACK,
        worker_dashboard_address=_LOOPBACK,
        scheduler_kwargs={"dashboard": False},
    )


def _new_client(scheduler: SchedulerLike) -> "Client":
    """Connect to a cluster or an address, without changing the user's default client."""
    import distributed

    try:
        return distributed.Client(scheduler, set_as_default=False, timeout=_CONNECTION_SECONDS)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot reach the `scheduler=` {scheduler}: {error}.") from None


def later(function: Callable[..., object], *arguments: object) -> "Delayed":
    """Return a task that calls the function. An argument that is a task stands for its result."""
    import dask

    return dask.delayed(function)(*arguments)


def added_in_tree(
    parts: Sequence["Delayed"], add: Callable[..., object], most: int = 1
) -> list["Delayed"]:
    """Return at `most` so many tasks, which combine neighbouring parts by `add`.

    It takes any number of them. The tree is fixed, so that few are held at once and sums repeat.
    """
    while len(parts) > most:
        parts = [
            later(add, *parts[first : first + PARTS_PER_SUM])
            for first in range(0, len(parts), PARTS_PER_SUM)
        ]
    return list(parts)


def added(*parts: TaskResult) -> TaskResult:
    """Return the plain sum of the parts, as the `add` of a query."""
    return sum(parts[1:], parts[0])


def computed(client: "Client", tasks: Sequence["Delayed"]) -> list[TaskResult]:
    """Run the tasks, wait for them, and return their results in order."""
    return list(client.compute(list(tasks), sync=True))


def cluster_threads(client: "Client") -> int:
    """Return the number of threads over all the workers, or 1 if there are none yet."""
    return max(1, sum(client.nthreads().values()))


def cluster_memory(client: "Client") -> int:
    """Return the bytes of memory over all the workers.

    A worker without a limit counts as 2 GiB, and so does a cluster that has no workers yet.
    """
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    if not workers:
        return _ASSUMED_WORKER_BYTES
    limits = [worker["memory_limit"] for worker in workers]
    return sum(limit if limit else _ASSUMED_WORKER_BYTES for limit in limits)
