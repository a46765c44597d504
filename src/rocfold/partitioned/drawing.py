"""Random samples of the events, which are the same however the rows are partitioned."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.events import Events
from rocfold.core.systems import System
from rocfold.partitioned.blocks import Block
from rocfold.partitioned.hashing import lots_for
from rocfold.partitioned.plans import Fetch, Plan, asked


@dataclass(frozen=True, eq=False)
class Drawn:
    """Some events in the order of their rows, with the systems' outputs for them."""

    events: Events
    systems: list[System]


def drawn(names: tuple[str, ...], chances: Floats) -> Plan[Drawn]:
    """Return a sample of these systems. `chances` are those of being drawn, by fold and class."""
    return asked(Fetch(names, functools.partial(_draw, names, lots_for(chances)), _joined))


def _draw(names: tuple[str, ...], winning: Ints, block: Block) -> Drawn:
    block = block.without_gaps(names)
    lots = block.dealer.lots(block.row_numbers)
    # Most rows are ruled out without looking up their own chance.
    rows = np.flatnonzero(lots < int(winning.max()))
    rows = rows[lots[rows] < winning[block.folds[rows], block.events.codes[rows]]]
    groups = None if block.bundles is None else block.bundles[rows].astype(np.int64)
    events = replace(block.events.take(rows), groups=groups)
    return Drawn(events, [block.systems[name].take(rows) for name in names])


def _joined(*parts: Drawn) -> Drawn:
    # An empty partition does not know the types of its columns.
    parts = tuple(part for part in parts if len(part.events)) or parts[:1]
    weights = [part.events.weights for part in parts if part.events.weights is not None]
    groups = [part.events.groups for part in parts if part.events.groups is not None]
    events = Events(
        axes=parts[0].events.axes,
        codes=np.concatenate([part.events.codes for part in parts]),
        weights=np.concatenate(weights) if weights else None,
        groups=np.concatenate(groups) if groups else None,
    )
    systems = [
        System(pieces[0].source, np.concatenate([piece.values for piece in pieces]))
        for pieces in zip(*(part.systems for part in parts))
    ]
    return Drawn(events, systems)
