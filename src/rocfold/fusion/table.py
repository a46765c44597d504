"""The free table: each tuple of labels that occurs gets a decision of its own."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.document import Fields
from rocfold.core.labels import Label
from rocfold.core.objective import TIE, Losses, Objective, Outcomes, improves
from rocfold.core.ranks import group_rows
from rocfold.core.work import checkpoint
from rocfold.families.base import Found, least_bound
from rocfold.fusion.boolean import BOOLEAN_RULES, BooleanFamily
from rocfold.fusion.family import FusedFamily
from rocfold.fusion.policy import FusedPolicy, Parts, Rule

_CELLS_IN_WORDS = 12


@dataclass(frozen=True, eq=False)
class TableRule(Rule):
    """Row r of `tuples` decides `decided[r]`. Any other tuple follows system `fallback`."""

    tuples: Ints
    decided: Ints
    fallback: int

    kind = "table"
    name = "table"

    def apply(self, said: Ints) -> Ints:
        groups, examples = group_rows(np.concatenate([self.tuples, said]))
        of_group = np.full(len(examples), -1)
        of_group[groups[: len(self.tuples)]] = self.decided
        decided = of_group[groups[len(self.tuples) :]]
        return np.where(decided < 0, said[:, self.fallback], decided)

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        names = [part._source.name for part in parts]
        exceptions = np.flatnonzero(self.decided != self.tuples[:, self.fallback])
        lines = ["each system gives a label:"]
        lines += [f"  {name}: {part}" for name, part in zip(names, parts)]
        lines.append(f"then decide as {names[self.fallback]} does")
        if len(exceptions):
            lines[-1] += f", except when ({', '.join(names)}) say:"
        for row in exceptions[:_CELLS_IN_WORDS]:
            said = ", ".join(
                str(part.decisions[code]) for part, code in zip(parts, self.tuples[row])
            )
            lines.append(f"  ({said}) → {decisions[self.decided[row]]}")
        if len(exceptions) > _CELLS_IN_WORDS:
            lines.append(f"  and {len(exceptions) - _CELLS_IN_WORDS} more, in the saved policy")
        return "\n".join(lines)

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        cells = [
            {
                "labels": [part.decisions[code] for part, code in zip(parts, codes)],
                "decision": decisions[decided],
            }
            for codes, decided in zip(self.tuples.tolist(), self.decided.tolist())
        ]
        return {"cells": cells, "otherwise": parts[self.fallback]._source.name}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        fallback = fields.code("otherwise", tuple(part._source.name for part in parts))
        if parts[fallback].decisions != decisions:
            raise fields.wrong("otherwise", "a system that gives the policy's decisions")
        table: dict[tuple[int, ...], int] = {}
        for cell in map(Fields, fields.get("cells", list)):
            labels = cell.get("labels", list)
            if len(labels) != len(parts) or any(
                label not in part.decisions for part, label in zip(parts, labels)
            ):
                raise cell.wrong("labels", "one label of each system")
            codes = tuple(part.decisions.index(label) for part, label in zip(parts, labels))
            if codes in table:
                raise fields.wrong("cells", f"without repeats, but has {labels} twice")
            table[codes] = cell.code("decision", decisions)
        tuples = np.array(list(table), dtype=np.int64).reshape(-1, len(parts))
        return cls(tuples, np.array(list(table.values()), dtype=np.int64), fallback)


class TableFamily(FusedFamily):
    """At fixed parameters the cheapest decision for each tuple is the best of all rules."""

    name = "table"

    def _best_single(self, policy: FusedPolicy) -> int:
        assert isinstance(policy._rule, TableRule)
        return policy._rule.fallback

    def _rule_for(self, said: Ints, losses: Losses, best_single: int) -> TableRule:
        groups, examples = group_rows(said)
        sums, followed = losses.summed_by(groups, len(examples)), said[examples, best_single]
        tied = sums[np.arange(len(sums)), followed] <= sums.min(axis=1) * (1 + TIE)
        return TableRule(said[examples], np.where(tied, followed, sums.argmin(axis=1)), best_single)

    def _minimise(self, losses: Losses, start: FusedPolicy | None = None) -> Found[FusedPolicy]:
        kinds = [part.kind for part in self._parts]
        if start is not None or len(kinds) != 2 or self._events.axes.shape != (2, 2):
            return super()._minimise(losses, start)
        # Two two-class systems have 16 tables, and each has an exact search.
        singles = self._singles_for(losses)
        each = [
            BooleanFamily(name, self._parts, singles)._minimise(losses) for name in BOOLEAN_RULES
        ]
        best = min(each, key=lambda found: losses.total(self._decide(found.policy)))
        policy = self._fused(best.policy._parts, losses, singles.best)
        return Found(policy, least_bound(each))

    def _starts(self, objective: Objective) -> list[FusedPolicy]:
        starts = super()._starts(objective)
        if self._singles is None:
            return starts
        # An empty table is the best single system, which the fusion must not fall short of.
        nothing = np.empty((0, len(self._parts)), dtype=np.int64)
        alone = TableRule(nothing, nothing[:, 0], self._singles.best)
        return [FusedPolicy(self.decisions, self._singles.policies, alone), *starts]

    def _climb_rule(
        self, policy: FusedPolicy, said: Ints, outcomes: Outcomes, objective: Objective
    ) -> FusedPolicy:
        """Give each tuple in turn its best decision, with the others as they are."""
        groups, examples = group_rows(said)
        decided = policy._rule.apply(said[examples])
        shape, width = objective.axes.shape, len(self.decisions)
        order = np.argsort(groups, kind="stable")
        counts = outcomes.counts(decided[groups], shape)
        dust = outcomes.weights.min() / 2
        for group, members in enumerate(np.split(order, np.cumsum(np.bincount(groups))[:-1])):
            checkpoint()
            cells = outcomes.cells[outcomes.rows[members]] + np.arange(width) * counts.size
            weights = np.repeat(outcomes.weights[members], width)
            own = np.bincount(cells.ravel(), weights, width * counts.size).reshape(width, *shape)
            options = _without(counts, own[decided[group]], dust) + own
            merits = objective.merits(options)
            if improves(merits.min(), merits[decided[group]]):
                decided[group] = merits.argmin()
                counts = options[decided[group]]
        return replace(policy, _rule=TableRule(said[examples], decided, self._best_single(policy)))


def _without(counts: Floats, part: Floats, dust: float) -> Floats:
    rest = counts - part
    return np.where(rest < dust, 0.0, rest)
