"""The Dask cluster that the work runs on."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from rocfold.core.errors import InputError

_CONNECTION_SECONDS = 10
_BRANCHES = 4
_LOOPBACK = "127.0.0.1:0"


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client: the one given, one for an address, the current one, or that of a local cluster."""
    try:
        import distributed
        import pyarrow  # noqa: F401
    except ImportError:
        raise InputError(
            "This runs on Dask, which is not installed. Install rocfold with its extra [dask], or "
            "read a folder into memory with `scheduler=` none."
        ) from None
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    if scheduler is None and (current := _current_client()) is not None:
        yield current
        return
    with ExitStack() as stack:
        if scheduler is None:
            # Threads serve on one machine, since the kernels release the interpreter lock. Dask
            # always opens its status pages, and by default to the whole network.
            scheduler = stack.enter_context(
                distributed.LocalCluster(
                    processes=False,
                    dashboard_address=_LOOPBACK,
                    worker_dashboard_address=_LOOPBACK,
                    scheduler_kwargs={"dashboard": False},
                )
            )
        try:
            client = distributed.Client(
                scheduler, set_as_default=False, timeout=_CONNECTION_SECONDS
            )
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"Cannot reach the `scheduler=` {scheduler}: {error}.") from None
        yield stack.enter_context(client)


def _current_client() -> Any:
    import distributed

    try:
        return distributed.Client.current()
    except ValueError:
        return None


def later(function: Callable[..., Any], *arguments: Any, outputs: int | None = None) -> Any:
    import dask

    return dask.delayed(function, nout=outputs)(*arguments)


def summed(client: Any, parts: Sequence[Any], add: Callable[..., Any]) -> Any:
    """Added up in a fixed tree, so that few are held at once and the result repeats."""
    while len(parts) > 1:
        parts = [later(add, *parts[at : at + _BRANCHES]) for at in range(0, len(parts), _BRANCHES)]
    return computed(client, parts)[0]


def added(*parts: Any) -> Any:
    return sum(parts[1:], parts[0])


def computed(client: Any, tasks: Sequence[Any]) -> list[Any]:
    return list(client.compute(list(tasks), sync=True))


def cluster_memory(client: Any) -> int:
    """In bytes, over all the workers; one without a limit counts as 2 GiB."""
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    return sum(own["memory_limit"] or 2**31 for own in workers) or 2**31


# A `distributed.Client`. Dask is optional, and is imported only when it is used.
Client = Any
