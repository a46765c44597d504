"""One partition's checked events, and the scores that a search reads from them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rocfold.core.arrays import Cells, Ints, Mask
from rocfold.core.axes import Axes
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import Source, System
from rocfold.inputs.loading import load_columns, refuse_missing
from rocfold.inputs.merged_classes import as_merged
from rocfold.inputs.truth import DROP_ADVICE, read_events
from rocfold.partitioned.hashing import Dealer, Keys, RowNumbers, group_keys
from rocfold.partitioned.partitions import Partition, Roles
from rocfold.runtime.caching import cached_property

_ROWS_IN_A_FINGERPRINT = 1024


@dataclass(frozen=True, eq=False)
class Block:
    """One partition's usable events, with some systems by name. Those may have gaps.

    `row_numbers` count from the start of the whole table. `dropped` counts the rows lost to missing
    values: those without a truth, then by class. A system's entry in `fingerprints` changes if the
    partition's rows are put in another order.
    """

    events: Events
    systems: dict[str, System]
    row_numbers: RowNumbers
    group_keys: Keys | None
    dealer: Dealer
    dropped: Ints
    may_have_gaps: bool = False
    fingerprints: dict[str, int] = field(default_factory=dict)

    @cached_property
    def folds(self) -> Ints:
        """Each event's fold."""
        return self.dealer.folds(self.row_numbers if self.group_keys is None else self.group_keys)

    @cached_property
    def bundles(self) -> Ints | None:
        """Each event's bundle of whole groups, if there are groups."""
        return None if self.group_keys is None else self.dealer.bundles(self.group_keys)

    def without_gaps(self, names: Sequence[str]) -> "Block":
        """Return the events that all these systems have."""
        if not self.may_have_gaps or not names:
            return self
        return self.without(np.any([self.systems[name].missing for name in names], axis=0))

    def without(self, lost: Mask) -> "Block":
        """Return the block with these events dropped. Those of no weight are not counted."""
        if not lost.any():
            return self
        weights = self.events.weights
        counted = lost if weights is None else lost & (weights > 0)
        dropped = np.bincount(self.events.codes[counted] + 1, minlength=len(self.dropped))
        kept = np.flatnonzero(~lost)
        if isinstance(self.row_numbers, range):
            row_numbers = (kept + self.row_numbers.start).astype(np.uint64)
        else:
            row_numbers = self.row_numbers[kept]
        return replace(
            self,
            events=self.events.take(kept),
            systems={name: system.take(kept) for name, system in self.systems.items()},
            row_numbers=row_numbers,
            group_keys=None if self.group_keys is None else self.group_keys[kept],
            dropped=self.dropped + dropped,
        )


@dataclass(frozen=True)
class View:
    """The scores that a search cuts: here those of the systems `names`, one for each axis."""

    names: tuple[str, ...]

    def of(self, block: Block) -> tuple[Block, list[Cells]]:
        """Return the block's events that have the scores, and those scores."""
        block = block.without_gaps(self.names)
        return block, [block.systems[name].values for name in self.names]

    def exactly_at(self, block: Block, rows: Ints) -> list[Cells]:
        """Return the scores of some of those events, to the last bit, which `of` need not do."""
        return [block.systems[name].values[rows] for name in self.names]


@dataclass(frozen=True)
class Reader:
    """Turns a partition into checked events, with the outputs of some of the `sources`.

    If it `shares_rows`, a row that any of them lacks is dropped for all.
    """

    axes: Axes
    roles: Roles
    sources: tuple[Source, ...]
    drop_missing: bool = False
    missing_value: Label | None = None
    shares_rows: bool = False
    dealer: Dealer = field(default_factory=Dealer)

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return [*self.roles.columns, *(source.columns[0] for source in self.sources)]

    def only(self, names: set[str]) -> "Reader":
        """Return a reader of the same rows, with these systems and as few others as may be."""
        if self.shares_rows and self.drop_missing:
            return self
        return replace(self, sources=tuple(each for each in self.sources if each.name in names))

    def read(self, partition: Partition, first_row: int) -> Block:
        """Return the usable events, or raise an error that names a bad cell.

        `first_row` is the number of rows in the partitions before this one.
        """
        if not len(partition):
            return self._empty_block()
        roles = self.roles
        # The survey's sample had a cell of every spelling in the whole column, and passed.
        table = partition.table(marks_are_checked=True)
        events = read_events(
            as_merged(table[roles.truth], self.axes.merging, self.missing_value, warns=False),
            labels=self.axes.labels,
            weights=None if roles.weights is None else table[roles.weights],
            drop_missing=self.drop_missing,
            missing_value=self.missing_value,
        )
        lost = ~events.usable()
        systems = {}
        for source in self.sources:
            columns = [table[source.columns[0]]]
            system = load_columns(source, columns)
            if not self.drop_missing:
                refuse_missing(system, columns, DROP_ADVICE)
            elif self.shares_rows:
                lost |= system.missing
            systems[source.name] = system
        keys = None
        if roles.group is not None:
            keys = group_keys(partition.columns[roles.group], table[roles.group])
        block = Block(
            events=replace(events, axes=self.axes),
            systems=systems,
            row_numbers=range(first_row, first_row + len(events)),
            group_keys=keys,
            dealer=self.dealer,
            dropped=np.zeros(len(self.axes.labels) + 1, int),
            may_have_gaps=self.drop_missing and not self.shares_rows,
            fingerprints={name: _fingerprint(events, each) for name, each in systems.items()},
        )
        return block.without(lost)

    def _empty_block(self) -> Block:
        no_keys = np.empty(0, np.uint64)
        weights = None if self.roles.weights is None else np.empty(0)
        return Block(
            events=Events(self.axes, np.empty(0, np.int8), weights),
            systems={source.name: System(source, np.empty(0)) for source in self.sources},
            row_numbers=no_keys,
            group_keys=None if self.roles.group is None else no_keys,
            dealer=self.dealer,
            dropped=np.zeros(len(self.axes.labels) + 1, int),
            fingerprints={source.name: 0 for source in self.sources},
        )


def _fingerprint(events: Events, system: System) -> int:
    rows = slice(None, None, 1 + len(events) // _ROWS_IN_A_FINGERPRINT)
    return zlib.crc32(np.r_[events.codes[rows], system.values[rows]].astype(np.float64).tobytes())
