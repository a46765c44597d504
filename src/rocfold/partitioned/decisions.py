"""What policies decide on events that they have not seen, summed into rows few enough for memory.

A row stands for all the events that share a class, the decisions, and a unit. With groups the unit
is a bundle of them. Otherwise it is a narrow band of weights, by which a heavy event can be told.
"""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.core.axes import Axes
from rocfold.core.events import Events, Worth
from rocfold.core.systems import System
from rocfold.partitioned.blocks import Block, Reader
from rocfold.partitioned.buffers import reused_empty
from rocfold.partitioned.hashing import BUNDLES
from rocfold.partitioned.plans import Plan, Query, asked
from rocfold.partitioned.sums import Sums, added_sums, combined_keys, places_for
from rocfold.policies.base import BarePolicy

# A weight's band is its exponent and the first two bits of its mantissa.
_BITS_BELOW_A_BAND = 50
_BANDS = 1 << 13

# By name: the policy that decides each fold.
Contenders = Mapping[str, Sequence[BarePolicy]]
# The names of the contenders whose decisions are counted jointly.
Lineup = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Decided:
    """Summed events, and what each contender of a lineup decided: −1 where it lacked a score.

    `dropped` counts the rows that were lost before that, and `undecided` those with such a −1.
    """

    events: Events
    by: dict[str, Ints]
    dropped: int
    undecided: int

    def alone(self, name: str) -> tuple[Events, Ints]:
        """Return the events that one contender could decide, and its decisions."""
        rows = self.by[name] >= 0
        return self.events.take(rows), self.by[name][rows]


@dataclass(frozen=True, eq=False)
class _Counts:
    by_lineup: list[Sums]
    dropped: int


def decided_in(
    reader: Reader, contenders: Contenders, lineups: Sequence[Lineup]
) -> Plan[list[Decided]]:
    """Return each lineup's decisions, from one pass over the events of this reader."""
    policies = [policy for by_fold in contenders.values() for policy in by_fold]
    names = tuple({source.name: None for policy in policies for source in policy.inputs})
    shapes = [_shape(reader, lineup) for lineup in lineups]
    count = functools.partial(_count, contenders, lineups, shapes)
    counts = yield from asked(Query(names, count, _added))
    return [
        _decided(reader, lineup, shape, sums, counts.dropped)
        for lineup, shape, sums in zip(lineups, shapes, counts.by_lineup)
    ]


def _shape(reader: Reader, lineup: Lineup) -> tuple[int, ...]:
    """Return the numbers of units, of classes, and of each contender's decisions and a gap."""
    classes, decisions = reader.axes.shape
    units = 1 if reader.roles.weights is None else _BANDS
    if reader.roles.group is not None:
        units = BUNDLES
    return (units, classes, *[decisions + 1] * len(lineup))


def _count(
    contenders: Contenders, lineups: Sequence[Lineup], shapes: list[tuple[int, ...]], block: Block
) -> _Counts:
    places = places_for(block.folds, block.dealer.hands)

    def by_fold(column: Cells) -> Cells:
        """Return the column with each fold's events together, so that they need no picking out."""
        if block.dealer.hands == 1:
            return column
        dealt = reused_empty(len(column), column.dtype)
        kernels.strips.deal(block.folds, np.ascontiguousarray(column), places.copy(), dealt)
        return dealt

    systems = [System(each.source, by_fold(each.values)) for each in block.systems.values()]
    digits = _decisions_plus_one(contenders, systems, places, block.may_have_gaps)
    codes = by_fold(block.events.codes)
    units = np.zeros(len(codes), np.int8)
    quantities = []
    if block.events.weights is not None:
        weights = by_fold(block.events.weights)
        units = weights.view(np.int64) >> _BITS_BELOW_A_BAND
        quantities = [weights, weights**2]
    if block.bundles is not None:
        units = by_fold(block.bundles)
    by_lineup = []
    for lineup, shape in zip(lineups, shapes):
        keys = combined_keys([units, codes, *(digits[name] for name in lineup)], shape)
        by_lineup.append(Sums.of(keys, math.prod(shape), quantities))
    return _Counts(by_lineup, int(block.dropped.sum()))


def _decisions_plus_one(
    contenders: Contenders, systems: list[System], places: Ints, may_have_gaps: bool
) -> dict[str, Ints]:
    """Return each contender's decisions on systems whose folds start at these `places`."""
    digits = {name: reused_empty(int(places[-1]), np.int16) for name in contenders}
    for fold, (start, end) in enumerate(itertools.pairwise(places)):
        if start == end:
            continue
        in_fold = {
            each.source.name: System(each.source, each.values[start:end]) for each in systems
        }
        # A choice among contenders has the very policy of the one that it chose.
        known: dict[int, Ints] = {}
        for name, policies in contenders.items():
            policy = policies[fold]
            if id(policy) not in known:
                inputs = [in_fold[source.name] for source in policy.inputs]
                known[id(policy)] = _decided_by(policy, inputs, may_have_gaps)
            digits[name][start:end] = known[id(policy)]
    for own in digits.values():
        own += 1
    return digits


def _decided_by(policy: BarePolicy, inputs: list[System], may_have_gaps: bool) -> Ints:
    if may_have_gaps:
        return policy.decide_with_fallback(inputs)
    return policy.decide({system.source.name: system.values for system in inputs})


def _added(*parts: _Counts) -> _Counts:
    by_lineup = [added_sums(*sums) for sums in zip(*(part.by_lineup for part in parts))]
    return _Counts(by_lineup, sum(part.dropped for part in parts))


def _decided(
    reader: Reader, lineup: Lineup, shape: tuple[int, ...], sums: Sums, dropped: int
) -> Decided:
    units, codes, *digits = np.unravel_index(sums.keys, shape)
    weights = sums.weights
    equal_events = weights * (weights / sums.totals[1]) if sums.totals else weights
    groups = None if reader.roles.group is None else units
    equal_groups = np.ones(len(weights))
    if groups is not None:
        equal_groups = _groups_in_bundles(reader.axes, groups, codes, weights)
    return Decided(
        events=Events(reader.axes, codes, weights, groups, worth=Worth(equal_events, equal_groups)),
        by={name: own - 1 for name, own in zip(lineup, digits)},
        dropped=dropped,
        undecided=int(sums.sizes[~np.all(digits, axis=0)].sum()),
    )


def _groups_in_bundles(axes: Axes, bundles: Ints, codes: Ints, weights: Floats) -> Floats:
    """Return, for each row, how many equal groups of its class its bundle is worth.

    Groups fall into bundles at random, so the squared deviations of the bundles' weights add up to
    about the sum of the groups' squared weights. That gives the weight of a typical group. A bundle
    that stands out is taken to owe that to one heavy group.
    """
    class_count = len(axes.labels)
    totals = np.bincount(codes * BUNDLES + bundles, weights, class_count * BUNDLES)
    by_class = totals.reshape(class_count, BUNDLES)
    deviations = by_class - by_class.mean(axis=1, keepdims=True)
    typical = (deviations**2).sum(axis=1)[codes] / by_class.sum(axis=1)[codes]
    own = by_class[codes, bundles]
    standing_out = np.maximum(deviations[codes, bundles], 0) ** 2 / own
    return np.asarray(np.maximum(own / np.maximum(typical, standing_out), 1))
