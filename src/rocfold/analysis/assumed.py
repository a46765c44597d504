"""Fusing two systems that were never run on the same events."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rocfold.core.arguments import float_or_none, one_of
from rocfold.core.arrays import Floats, Ints, rates_of
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex
from rocfold.core.systems import LABELS, Source
from rocfold.families.labels import LabelsPolicy
from rocfold.families.public import Family, bare_family
from rocfold.fusion.assumed import AssumedFamily, Marginal
from rocfold.fusion.registry import read_rules
from rocfold.manifold.frontier import non_dominated
from rocfold.manifold.manifold import Manifold
from rocfold.manifold.roc import RocCurve
from rocfold.policies.public import Policy, bare_policy
from rocfold.policies.system import SystemPolicy
from rocfold.policy_files.kinds import load_bare_policy
from rocfold.storage.json_fields import Fields

# Points per system: for two classes, for more, and for the extremes of more, which take an LP each.
_MOST_POINTS, _MOST_FOR_MORE_CLASSES, _MOST_FOR_EXTREMES = 2000, 150, 25
_MOST_CLASSES = 10


def assumed_fusion(systems: Any, *, rules: Any = None, correlation: Any = 0.0) -> Family:
    """The fused family of two systems known only by their own curves, manifolds or confusions.

    `systems` is a dict of the two by name; a two-class point may be a pair (fpr, tpr).
    `correlation` is that of their labels within a class: one number, one per class, or "best" or
    "worst" if it is unknown. The default, 0, is independence. The priors are the first system's.
    """
    if not isinstance(systems, Mapping) or len(systems) != 2:
        raise InputError("Give a dict of two curves, manifolds, confusions or points, by name.")
    named = [_read(own)[0] for own in systems.values() if not isinstance(own, list | tuple)]
    read = [_read(given, *named[:1]) for given in systems.values()]
    axes, totals = read[0][:2]
    if read[1][0].labels != axes.labels or len({own[0].positive for own in read} - {None}) > 1:
        raise InputError("The two systems must have the same classes, and the same positive one.")
    if any(own[0].extra for own in read) or len(axes.labels) > _MOST_CLASSES:
        raise InputError(f"This fusion takes at most {_MOST_CLASSES} classes, and no rejecting.")
    axes = Axes(
        axes.labels, axes.labels, read[1][0].positive if axes.positive is None else axes.positive
    )
    assumption, classes = _assumption(correlation, axes), len(axes.labels)
    specs = read_rules(rules, [axes.labels] * 2, axes)
    chosen = [rule for spec in specs for rule in spec.rules or [None]]
    if isinstance(assumption, str) and None in chosen:
        raise InputError("The best and worst cases need a fixed rule, such as `rules=` priority.")
    most = _MOST_FOR_EXTREMES if isinstance(assumption, str) else _MOST_FOR_MORE_CLASSES
    most = (
        _MOST_POINTS if classes == 2 and None not in chosen else max(5, most * 3 // max(classes, 3))
    )
    marginals = [_thinned(str(name), axes, *own[2:], most) for name, own in zip(systems, read)]
    return Family(AssumedFamily(axes, totals, marginals, list(dict.fromkeys(chosen)), assumption))


def _read(
    given: Any, known: Axes | None = None
) -> tuple[Axes, Floats, Floats, Callable[[int], Policy] | None, bool]:
    if isinstance(given, Family):
        given = given.roc() if bare_family(given).events.axes.shape == (2, 2) else given.manifold()
    if isinstance(given, RocCurve):
        axes = Axes(given._labels, given._labels, given._sides[1])
        alarms = np.column_stack([given.fpr, given.tpr])
        rates = np.stack([1 - alarms, alarms], axis=2)
        totals = np.array([given._false_alarms[-1], given._hits[-1]])
        if given._labels[0] == given._sides[1]:
            rates, totals = rates[:, ::-1, ::-1], totals[::-1]
        return axes, totals, rates, given.policy, given.exact
    if isinstance(given, Manifold):
        rates = rates_of(given._points.counts[given._kept])
        return given._axes, given._family.events.totals, rates, given.policy, given.exact
    if isinstance(given, list | tuple) and len(given) == 2:
        fpr, tpr = map(float_or_none, given)
        if fpr is not None and tpr is not None and 0 <= fpr <= 1 and 0 <= tpr <= 1:
            given = Confusion.from_counts([[1 - fpr, fpr], [1 - tpr, tpr]])
            if known is not None:
                # A bare point has no classes, and takes the other system's.
                way = 1 if known.sides("A point (fpr, tpr)")[1] == known.labels[1] else -1
                given = Confusion(
                    given.counts[::way, ::way], Axes(known.labels, known.labels, known.positive)
                )
    if not isinstance(given, Confusion) or not given.counts.sum(axis=1).all():
        raise InputError(
            "Each system must be a curve, a manifold, a confusion with events of every class, or "
            f"a point (fpr, tpr); got {given!r}."
        )
    return given._axes, given.counts.sum(axis=1), given.rates[None], None, True


def _thinned(
    name: str,
    axes: Axes,
    rates: Floats,
    policy_at: Callable[[int], Policy] | None,
    exact: bool,
    most: int,
) -> Marginal:
    kept: Ints = np.arange(len(rates))
    if len(rates) > most:
        kept, exact = non_dominated(rates[:, axes.wrong]), False
        kept = np.unique(kept[np.linspace(0, len(kept) - 1, most).round().astype(int)])

    def named(index: int) -> SystemPolicy:
        policy = None if policy_at is None else bare_policy(policy_at(int(kept[index])))
        if not isinstance(policy, SystemPolicy):
            return LabelsPolicy(axes.labels, Source(name, LABELS, axes.labels))
        document = policy.document()
        document["system"]["name"] = name
        return type(policy).load(Fields(document), load_bare_policy)

    return Marginal(rates[kept], named, exact)


def _assumption(correlation: Any, axes: Axes) -> Floats | str:
    if isinstance(correlation, str):
        return one_of("`correlation=` as a word", correlation, ("best", "worst"))
    if isinstance(correlation, Mapping):
        order = NameIndex(axes.labels).arrange(list(correlation), "`correlation=`")
        correlation = [list(correlation.values())[place] for place in order]
    given = list(correlation) if np.ndim(correlation) else [correlation] * len(axes.labels)
    values = [value for value in map(float_or_none, given) if value is not None and abs(value) <= 1]
    if not len(values) == len(given) == len(axes.labels):
        raise InputError(
            f"`correlation=` must be a number from −1 to 1, or one for each of "
            f"{listing(axes.labels)}."
        )
    return np.array(values)
