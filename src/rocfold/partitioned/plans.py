"""Work that needs passes over the events, written so that several pieces of it can share them.

A plan is a generator. It yields the queries that it needs answered by the next pass, is sent their
answers, and in the end returns its result.
"""

import functools
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from rocfold.partitioned.blocks import Block
from rocfold.partitioned.cluster import TaskResult, added_in_tree, later

if TYPE_CHECKING:
    from dask.delayed import Delayed

Part = TypeVar("Part")
Result = TypeVar("Result")
Other = TypeVar("Other")

# A task for every batch and range would swamp the scheduler, so batches are joined down to this.
_MOST_BATCHES = 64
_BATCHES_PER_THREAD = 16
_RANGES_PER_THREAD = 2


@dataclass(frozen=True)
class Query(Generic[Part]):
    """Something to be summed over the blocks, which must have the systems `names`.

    `of_block` gives one block's part, and `add` joins any number of consecutive parts.
    """

    names: tuple[str, ...]
    of_block: Callable[[Block], Part]
    add: Callable[..., Part]

    def tasks(self, parts: list["Delayed"], threads: int) -> list["Delayed"]:
        """Return the tasks whose results the client needs, on a cluster of so many threads."""
        return added_in_tree(parts, self.add)

    def answer(self, results: list[TaskResult]) -> TaskResult:
        """Return the answer, from the results of the `tasks`."""
        return results[0]


class Fetch(Query[Part]):
    """A query whose parts are joined by the client, since no worker may have room for them all."""

    def tasks(self, parts: list["Delayed"], threads: int) -> list["Delayed"]:
        return parts

    def answer(self, results: list[TaskResult]) -> TaskResult:
        return self.add(*results)


@dataclass(frozen=True)
class Shuffle(Query[list[Part]]):
    """A query whose parts have a piece for each of `count` ranges.

    All the pieces of a range go to one call of `summarise`, and the answer lists its results.
    """

    count: int
    summarise: Callable[..., object]

    def tasks(self, parts: list["Delayed"], threads: int) -> list["Delayed"]:
        parts = added_in_tree(parts, self.add, max(_MOST_BATCHES, _BATCHES_PER_THREAD * threads))
        summarise = functools.partial(_once_done, self.summarise)
        at_once = _RANGES_PER_THREAD * threads
        tasks: list[Delayed] = []
        for index in range(self.count):
            # A worker copies in the pieces of all its tasks that are ready, so few may be.
            earlier = tasks[index - at_once] if index >= at_once else None
            tasks.append(later(summarise, earlier, *(part[index] for part in parts)))
        return tasks

    def answer(self, results: list[TaskResult]) -> TaskResult:
        return results


def _once_done(function: Callable[..., object], _earlier: object, *arguments: object) -> object:
    return function(*arguments)


AnyQuery = Query[TaskResult]
Plan = Generator[list[AnyQuery], list[TaskResult], Result]


def asked(query: Query[Part]) -> Plan[Part]:
    """Return the plan that asks one query, which is no shuffle."""
    answer: Part
    (answer,) = yield [query]
    return answer


def together(plans: Sequence[Plan[Result]]) -> Plan[list[Result]]:
    """Return the plan that runs these side by side, in as many passes as the longest needs."""
    results: dict[int, Result] = {}
    waiting: dict[int, list[AnyQuery]] = {}
    for index, plan in enumerate(plans):
        try:
            waiting[index] = next(plan)
        except StopIteration as ending:
            results[index] = ending.value
    while waiting:
        answers = iter((yield [query for queries in waiting.values() for query in queries]))
        for index, queries in list(waiting.items()):
            try:
                waiting[index] = plans[index].send([next(answers) for _ in queries])
            except StopIteration as ending:
                results[index] = ending.value
                del waiting[index]
    return [results[index] for index in range(len(plans))]


def both(first: Plan[Result], second: Plan[Other]) -> Plan[tuple[Result, Other]]:
    """Return the same for two plans whose results differ in kind."""
    plans: list[Plan[TaskResult]] = [first, second]
    of_first, of_second = yield from together(plans)
    return of_first, of_second
