"""The dial of a fusion of labels: the rule stays, and the systems' own dials turn together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from rocfold.core.arrays import Floats, Ints, Mask
from rocfold.fusion.rules.base import Parts, Rule
from rocfold.policies.base import BarePolicy, Values
from rocfold.policies.dial import Dial, Margins, Mistake
from rocfold.policies.system import SystemPolicy

# A dial is of no use if the rule keeps a larger share of its wrong decisions to the very end.
_MOST_KEPT_WRONG = 0.1


@dataclass(frozen=True, eq=False)
class _GearedDial:
    """The dial of the system of this index, which turns `gear` times as far as the fusion's."""

    index: int
    dial: Dial[BarePolicy]
    gear: float


@dataclass(frozen=True, eq=False)
class _FusedDial(Dial[BarePolicy]):
    """Each system's label changes at most once as it turns, so each event has few states to try.

    A rule may return to a wrong decision as the labels change. An event's margin is therefore that
    of the last state in which the rule is wrong.
    """

    parts: Parts
    rule: Rule
    wrong: Mask
    dials: list[_GearedDial]
    with_parts: Callable[[Parts], BarePolicy]

    def _labels_along(self, values: Values) -> tuple[Ints, Ints, Floats]:
        """Return the systems' labels at the start and at the end, and where each one changes."""
        at_start = np.column_stack([part.decide(values) for part in self.parts]).astype(np.int64)
        at_end = at_start.copy()
        changes_at = np.full(at_start.shape, -np.inf)
        for geared in self.dials:
            margins = geared.dial.margins(values)
            changes = (margins.settings >= 0) & (margins.settings < np.inf)
            at_end[changes, geared.index] = margins.safe_decisions[changes]
            changes_at[changes, geared.index] = margins.settings[changes] / geared.gear
        return at_start, at_end, changes_at

    def is_stuck(self, values: Values, right: int) -> bool:
        """Return whether the rule often stays wrong when none of its turning systems is wrong.

        A table does that if it rejects whenever the systems disagree, and so does any rule that
        decides against its systems.
        """
        at_start, at_end, _ = self._labels_along(values)
        for geared in self.dials:
            labels = at_end[:, geared.index]
            labels[self.wrong[labels]] = right
        kept_wrong = self.wrong[self.rule.apply(at_end)].sum()
        return bool(kept_wrong > _MOST_KEPT_WRONG * self.wrong[self.rule.apply(at_start)].sum())

    def margins(self, values: Values) -> Margins:
        at_start, at_end, changes_at = self._labels_along(values)
        last_decisions = self.rule.apply(at_end)
        settings = np.where(self.wrong[last_decisions], np.inf, -np.inf)
        for geared in self.dials:
            setting = changes_at[:, geared.index]
            just_before = np.where(changes_at >= setting[:, None], at_start, at_end)
            is_wrong = self.wrong[self.rule.apply(just_before)]
            settings = np.where(is_wrong, np.maximum(settings, setting), settings)
        return Margins(settings, last_decisions)

    def policy_between(self, low: float, high: float) -> BarePolicy:
        parts = list(self.parts)
        for geared in self.dials:
            part = geared.dial.policy_between(low * geared.gear, high * geared.gear)
            parts[geared.index] = cast(SystemPolicy, part)
        return self.with_parts(tuple(parts))


def fused_dial(
    start: BarePolicy,
    parts: Parts,
    rule: Rule,
    mistake: Mistake,
    values: Values,
    with_parts: Callable[[Parts], BarePolicy],
) -> Dial[BarePolicy] | None:
    """Return the dial of parts whose labels are the decisions, or None if turning them is no use.

    `with_parts` makes the same fusion of other parts.
    """
    dials = []
    for index in rule.uses(len(parts)):
        dial = parts[index].dial(mistake, values)
        if dial is None:
            continue
        # The systems' scores have their own units, so each is geared by its typical margin.
        settings = dial.margins(values).settings
        margins = settings[(settings > 0) & (settings < np.inf)]
        dials.append(_GearedDial(index, dial, float(np.median(margins)) if len(margins) else 1.0))
    fused = _FusedDial(start, parts, rule, mistake.wrong, dials, with_parts)
    return fused if dials and not fused.is_stuck(values, mistake.right) else None
