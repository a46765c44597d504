"""Fusing two systems that were never run on the same events."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arguments import float_or_none, one_of
from rocfold.core.arrays import Floats, Ints
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion, axes_of
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import NameIndex
from rocfold.core.systems import LABELS, Source
from rocfold.families.labels import LabelsPolicy
from rocfold.families.public import Family, bare_family
from rocfold.fusion.assumed import AssumedFamily, Marginal
from rocfold.fusion.joint_rates import Assumption
from rocfold.fusion.registry import read_rules
from rocfold.fusion.rules.base import Rule
from rocfold.manifold.bare_curve import BareCurve
from rocfold.manifold.bare_manifold import BareManifold
from rocfold.manifold.frontier import non_dominated
from rocfold.manifold.manifold import Manifold, bare_manifold
from rocfold.manifold.roc import RocCurve, bare_curve
from rocfold.policies.base import BarePolicy
from rocfold.policies.system import SystemPolicy
from rocfold.policy_files.kinds import load_bare_policy
from rocfold.storage.json_fields import Fields

# The points kept of each system, for two classes under fixed rules.
_MOST_POINTS = 2000
# The same for three classes, or for the free table. More classes have fewer in proportion.
_MOST_FOR_MORE_CLASSES = 150
# The same for the best and worst cases, in which each pair takes a linear programme.
_MOST_FOR_EXTREMES = 25
_FEWEST_POINTS = 5
_MOST_CLASSES = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class _MeasuredSystem:
    """One system's operating points, as rates of shape (points, classes, decisions)."""

    axes: Axes
    totals: Floats
    rates: Floats
    # None if the system is known only by a confusion.
    policy_at: Callable[[int], BarePolicy] | None = None
    exact: bool = True


def assumed_fusion(
    systems: Mapping[Any, object], *, rules: object = None, correlation: object = 0.0
) -> Family:
    """Return the fusions of two systems that were never tested on the same events.

    Without shared events, you must assume how their errors go together. `docs/fusion.md` has the
    limits on size.

    Parameters
    ----------
    systems
        A dict of the two systems by name. Each is a `RocCurve`, a `Manifold`, a `Confusion`, a
        `Family`, or for two classes one point as a pair (fpr, tpr). The priors are the first
        system's.
    rules
        The rules that combine their labels, as in `fuse`.
    correlation
        The correlation, within a class, between the two systems' being right. It is one number, or
        one for each class. The default, 0, is independence. If it is unknown, "best" and "worst"
        give the extreme cases of a fixed rule.

    Returns
    -------
    Family
        Every fused policy, with the errors that it would have under the assumption.

    Raises
    ------
    InputError
        If there are not two systems of the same classes, they cannot have the correlation, or
        "best" or "worst" is asked for without a fixed rule.

    Examples
    --------
    >>> import rocfold as rf
    >>> points = {"radar": (0.1, 0.8), "infrared": (0.2, 0.7)}
    >>> rf.assumed_fusion(points, rules="and").best().confusion.rates.round(2)
    array([[0.98, 0.02],
           [0.44, 0.56]])
    """
    first, second = _read_systems(systems)
    axes = _shared_axes(first.axes, second.axes)
    assumption = _read_assumption(correlation, axes)
    fusion_rules = _distinct_rules(rules, axes)
    has_free_table = None in fusion_rules
    if isinstance(assumption, str) and has_free_table:
        raise InputError("The best and worst cases need a fixed rule, such as `rules=` priority.")
    most = _most_points(len(axes.labels), assumption, has_free_table)
    marginals = [
        _marginal(str(name), system, axes, most) for name, system in zip(systems, (first, second))
    ]
    family = AssumedFamily(
        axes, first.totals, marginals=marginals, rules=fusion_rules, assumption=assumption
    )
    return Family(family)


def _read_systems(systems: object) -> list[_MeasuredSystem]:
    """Return the two systems in a user's dict, in its order."""
    if not isinstance(systems, Mapping) or len(systems) != 2:
        raise InputError("Give a dict of two curves, manifolds, confusions or points, by name.")
    # A bare point has no classes and takes the other system's, so it is read last.
    with_classes = {
        name: _read_system(given)
        for name, given in systems.items()
        if not isinstance(given, list | tuple)
    }
    known_axes = next((system.axes for system in with_classes.values()), None)
    return [
        with_classes[name] if name in with_classes else _from_point(given, known_axes)
        for name, given in systems.items()
    ]


def _read_system(given: object) -> _MeasuredSystem:
    """Return the operating points of a family, a curve, a manifold or a confusion."""
    if isinstance(given, Family):
        has_curve = bare_family(given).events.axes.shape == (2, 2)
        given = given.roc() if has_curve else given.manifold()
    if isinstance(given, RocCurve):
        return _from_curve(bare_curve(given))
    if isinstance(given, Manifold):
        return _from_manifold(bare_manifold(given))
    if isinstance(given, Confusion) and given.counts.sum(axis=1).all():
        return _from_confusion(given)
    raise _not_a_system(given)


def _from_curve(curve: BareCurve) -> _MeasuredSystem:
    """Return the curve's points, without any corner that only closes it."""
    points = curve.operating_points()
    alarms = np.column_stack([curve.fpr[points], curve.tpr[points]])
    if not len(alarms):
        raise InputError(
            "This hull has no operating point: its corners only close the curve. Give the curve."
        )
    rates = np.stack([1 - alarms, alarms], axis=2)
    totals = np.array([curve.false_alarms[-1], curve.hits[-1]])
    labels = curve.axes.labels
    positive = curve.sides[1]
    if labels[0] == positive:
        rates = rates[:, ::-1, ::-1]
        totals = totals[::-1]
    return _MeasuredSystem(
        axes=Axes(labels, labels, positive, input_files=curve.axes.input_files),
        totals=totals,
        rates=rates,
        policy_at=functools.partial(_policy_after, curve, points.start),
        exact=curve.exact,
    )


def _policy_after(curve: BareCurve, skipped: int, index: int) -> BarePolicy:
    return curve.policy(skipped + index)


def _from_manifold(manifold: BareManifold) -> _MeasuredSystem:
    return _MeasuredSystem(
        axes=manifold.axes,
        totals=manifold.family.events.totals,
        rates=manifold.rates(),
        policy_at=manifold.policy,
        exact=manifold.exact,
    )


def _from_confusion(confusion: Confusion) -> _MeasuredSystem:
    return _MeasuredSystem(
        axes=axes_of(confusion), totals=confusion.counts.sum(axis=1), rates=confusion.rates[None]
    )


def _from_point(point: list[object] | tuple[object, ...], known: Axes | None) -> _MeasuredSystem:
    """Return the system at a pair (fpr, tpr), with the `known` classes if there are any."""
    if len(point) != 2:
        raise _not_a_system(point)
    fpr, tpr = map(float_or_none, point)
    if fpr is None or tpr is None or not (0 <= fpr <= 1 and 0 <= tpr <= 1):
        raise _not_a_system(point)
    confusion = Confusion.from_counts([[1 - fpr, fpr], [1 - tpr, tpr]])
    if known is not None:
        _, positive = known.sides("A point (fpr, tpr)")
        counts = confusion.counts if positive == known.labels[1] else confusion.counts[::-1, ::-1]
        confusion = Confusion(counts, Axes(known.labels, known.labels, known.positive))
    return _from_confusion(confusion)


def _not_a_system(given: object) -> InputError:
    return InputError(
        "Each system must be a curve, a manifold, a confusion with events of every class, or "
        f"a point (fpr, tpr); got {given!r}."
    )


def _shared_axes(first: Axes, second: Axes) -> Axes:
    """Return the axes of the fusion, if those of its two systems agree."""
    positives = {first.positive, second.positive} - {None}
    if first.labels != second.labels or len(positives) > 1:
        raise InputError("The two systems must have the same classes, and the same positive one.")
    if first.extra or second.extra or len(first.labels) > _MOST_CLASSES:
        raise InputError(f"This fusion takes at most {_MOST_CLASSES} classes, and no rejecting.")
    return Axes(
        labels=first.labels,
        decisions=first.labels,
        positive=second.positive if first.positive is None else first.positive,
        input_files=first.input_files + second.input_files,
    )


def _read_assumption(correlation: Any, axes: Axes) -> Assumption:
    """Return a user's `correlation=` as "best", "worst", or a number for each class."""
    if isinstance(correlation, str):
        return one_of("`correlation=` as a word", correlation, ("best", "worst"))
    if isinstance(correlation, Mapping):
        order = NameIndex(axes.labels).arrange(list(correlation), "`correlation=`")
        as_given = list(correlation.values())
        correlation = [as_given[place] for place in order]
    classes = len(axes.labels)
    given = list(correlation) if np.ndim(correlation) else [correlation] * classes
    values = [float_or_none(value) for value in given]
    are_valid = all(value is not None and abs(value) <= 1 for value in values)
    if len(values) != classes or not are_valid:
        raise InputError(
            f"`correlation=` must be a number from −1 to 1, or one for each of "
            f"{listing(axes.labels)}."
        )
    return np.array(values)


def _distinct_rules(rules: object, axes: Axes) -> list[Rule | None]:
    """Return each fixed rule that a user's `rules=` names, and None for the free table."""
    named: list[Rule | None] = []
    for spec in read_rules(rules, [axes.labels] * 2, axes):
        if spec.rules:
            named.extend(spec.rules)
        else:
            named.append(None)
    return list(dict.fromkeys(named))


def _most_points(classes: int, assumption: Assumption, has_free_table: bool) -> int:
    """Return how many points of each system are affordable, since every pair is tried."""
    if classes == 2 and not has_free_table:
        return _MOST_POINTS
    for_three = _MOST_FOR_EXTREMES if isinstance(assumption, str) else _MOST_FOR_MORE_CLASSES
    return max(_FEWEST_POINTS, for_three * 3 // max(classes, 3))


def _marginal(name: str, system: _MeasuredSystem, axes: Axes, most: int) -> Marginal:
    """Return all the system's points, or at `most` so many spread along its frontier."""
    kept: Ints = np.arange(len(system.rates))
    exact = system.exact
    if len(kept) > most:
        frontier = non_dominated(system.rates[:, axes.wrong])
        places = np.linspace(0, len(frontier) - 1, most).round().astype(int)
        kept = np.unique(frontier[places])
        exact = False
    policy_at = functools.partial(_named_policy, name, axes, system.policy_at, kept)
    return Marginal(system.rates[kept], policy_at, exact)


def _named_policy(
    name: str, axes: Axes, policy_at: Callable[[int], BarePolicy] | None, kept: Ints, index: int
) -> SystemPolicy:
    """Return the policy at one of the `kept` points, as that of a system with this name.

    If it is unknown, or is itself a fusion, the result passes on the labels that the system gives.
    """
    policy = None if policy_at is None else policy_at(int(kept[index]))
    if not isinstance(policy, SystemPolicy):
        return LabelsPolicy(axes.labels, Source(name, LABELS, axes.labels))
    document = policy.document()
    document["system"]["name"] = name
    return type(policy).load(Fields(document), load_bare_policy)
