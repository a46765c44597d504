"""Fetching a wide file's columns many at a time, since each query costs more than its few rows."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Fetched = TypeVar("Fetched")

# One query fetches no more cells than this, unless one column has more.
_MOST_CELLS = 2_000_000


class ReadAhead(Generic[Fetched]):
    """Gives each column as it is asked for, and fetches ever more of those after it meanwhile.

    So a call that reads one column of many fetches just that, and one that reads them all makes
    few queries. `fetch` takes some of the `indices`, and returns those columns and their length.
    """

    def __init__(
        self, indices: Sequence[int], fetch: Callable[[list[int]], tuple[list[Fetched], int]]
    ) -> None:
        self._unread = list(indices)
        self._fetch = fetch
        self._waiting: dict[int, Fetched] = {}
        self._batch_size = 1

    def take(self, index: int) -> Fetched:
        """Return the column, and forget it."""
        if index not in self._waiting:
            later = [other for other in self._unread if other > index]
            batch = [index, *later[: self._batch_size - 1]]
            columns, rows = self._fetch(batch)
            self._waiting.update(zip(batch, columns))
            self._unread = [other for other in self._unread if other not in self._waiting]
            self._batch_size = max(1, min(2 * self._batch_size, _MOST_CELLS // max(rows, 1)))
        return self._waiting.pop(index)
