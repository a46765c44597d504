"""A rule that lists a decision for each tuple of labels."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.fusion.rules.base import Parts, Rule, each_label
from rocfold.fusion.rules.evidence import Evidence
from rocfold.ordering.row_groups import group_rows
from rocfold.policies import standalone
from rocfold.storage.json_fields import Fields

_CELLS_IN_WORDS = 12


@dataclass(frozen=True, eq=False)
class TableRule(Rule):
    """Row r of `tuples` decides `decided[r]`.

    Any other tuple follows the system `otherwise`, or is weighed by it if it is evidence.
    """

    name: str
    tuples: Ints
    decided: Ints
    otherwise: int | Evidence

    kind = "table"
    standalone_apply = standalone.rule_table

    def default(self, said: Ints) -> Ints:
        own = self.otherwise
        return own.decide(said) if isinstance(own, Evidence) else said[:, own]

    def apply(self, said: Ints) -> Ints:
        groups, examples = group_rows(np.concatenate([self.tuples, said]))
        of_group = np.full(len(examples), -1)
        of_group[groups[: len(self.tuples)]] = self.decided
        unseen = np.flatnonzero(of_group < 0)
        of_group[unseen] = self.default(said[examples[unseen] - len(self.tuples)])
        return of_group[groups[len(self.tuples) :]]

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        names, own = ", ".join(part.source.name for part in parts), self.otherwise
        listed = np.flatnonzero(self.decided != self.default(self.tuples))
        if len(self.tuples) == math.prod(len(part.decisions) for part in parts) <= _CELLS_IN_WORDS:
            listed, then = np.arange(len(self.tuples)), f"decide by what ({names}) say:"
        else:
            weighing = "take the cheapest decision, weighing each label by its system's record"
            then = (
                weighing
                if isinstance(own, Evidence)
                else f"decide as {parts[own].source.name} does"
            )
            then += f", except when ({names}) say:" * bool(len(listed))
        lines = [each_label(parts, then)]
        for row in listed[:_CELLS_IN_WORDS]:
            said = (str(part.decisions[code]) for part, code in zip(parts, self.tuples[row]))
            lines.append(f"  ({', '.join(said)}) → {decisions[self.decided[row]]}")
        if len(listed) > _CELLS_IN_WORDS:
            lines.append(f"  and {len(listed) - _CELLS_IN_WORDS} more, in the saved policy")
        return "\n".join(lines)

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> dict[str, Any]:
        cells = [
            {
                "labels": [part.decisions[code] for part, code in zip(parts, codes)],
                "decision": decisions[decided],
            }
            for codes, decided in zip(self.tuples.tolist(), self.decided.tolist())
        ]
        own = self.otherwise
        otherwise = own.to_dict() if isinstance(own, Evidence) else parts[own].source.name
        return {"cells": cells, "otherwise": otherwise}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        otherwise: int | Evidence
        if isinstance(fields.document.get("otherwise"), dict):
            widths = [len(part.decisions) for part in parts]
            otherwise = Evidence.from_fields(fields.part("otherwise"), widths, decisions)
        else:
            otherwise = fields.code("otherwise", tuple(part.source.name for part in parts))
            if parts[otherwise].decisions != decisions:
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
        decided = np.array(list(table.values()), dtype=np.int64)
        return cls(fields.get("name", str), tuples, decided, otherwise)
