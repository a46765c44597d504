"""A rule that lists a decision for each tuple of labels."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Ints
from rocfold.core.labels import Label
from rocfold.core.outline import MOST_ROWS, Outline, RuleTable, introduced, remainder
from rocfold.fusion.rules.base import Parts, Rule, describe_in_steps
from rocfold.fusion.rules.evidence import Evidence
from rocfold.ordering.row_groups import group_rows
from rocfold.policies import standalone
from rocfold.storage.json_fields import Document, Fields

_MOST_CELLS_IN_WORDS = 12
# On a page: the most labels of each of two systems in a grid, and the most cells of a full list.
_WIDEST_GRID = 13
_MOST_CELLS_IN_FULL = 32


@dataclass(frozen=True, eq=False)
class TableRule(Rule):
    """A table of cells, in which the labels `tuples[r]` get the decision `decided[r]`.

    `otherwise` decides for any other tuple. It is the index of a system to follow, or the evidence
    by which to weigh the labels.
    """

    name: str
    tuples: Ints
    decided: Ints
    otherwise: int | Evidence

    kind = "table"
    standalone_apply = standalone.rule_table

    @property
    def default_system(self) -> int | None:
        return self.otherwise if isinstance(self.otherwise, int) else None

    @property
    def evidence(self) -> Evidence | None:
        """The evidence that decides where it lists no decision, unless it follows a system."""
        return self.otherwise if isinstance(self.otherwise, Evidence) else None

    def default(self, labels: Ints) -> Ints:
        """Return the decision that each row of labels would get if it were not listed."""
        if isinstance(self.otherwise, Evidence):
            return self.otherwise.decide(labels)
        return labels[:, self.otherwise]

    def apply(self, labels: Ints) -> Ints:
        # Grouping the table's rows together with the events' matches each event to its cell.
        cell_count = len(self.tuples)
        groups, examples = group_rows(np.concatenate([self.tuples, labels]))
        decision_by_group = np.full(len(examples), -1)
        decision_by_group[groups[:cell_count]] = self.decided
        unlisted = np.flatnonzero(decision_by_group < 0)
        decision_by_group[unlisted] = self.default(labels[examples[unlisted] - cell_count])
        return decision_by_group[groups[cell_count:]]

    def describe(self, parts: Parts, decisions: tuple[Label, ...]) -> str:
        names = ", ".join(part.source.name for part in parts)
        is_complete = len(self.tuples) == math.prod(len(part.decisions) for part in parts)
        if is_complete and len(self.tuples) <= _MOST_CELLS_IN_WORDS:
            cells = np.arange(len(self.tuples))
            then = f"decide by what ({names}) say:"
        else:
            cells = np.flatnonzero(self.decided != self.default(self.tuples))
            then = self._describe_default(parts)
            if len(cells) > 0:
                then += f", except when ({names}) say:"
        lines = [describe_in_steps(parts, then)]
        for cell in cells[:_MOST_CELLS_IN_WORDS]:
            labels = (str(part.decisions[code]) for part, code in zip(parts, self.tuples[cell]))
            lines.append(f"  ({', '.join(labels)}) → {decisions[self.decided[cell]]}")
        if len(cells) > _MOST_CELLS_IN_WORDS:
            lines.append(f"  and {len(cells) - _MOST_CELLS_IN_WORDS} more, in the saved policy")
        return "\n".join(lines)

    def outline(self, parts: Parts, decisions: tuple[Label, ...]) -> Outline:
        steps: Outline = []
        for part in parts:
            steps += introduced(f"{part.source.name} gives a label: ", part.outline())
        if len(parts) == 2 and max(len(part.decisions) for part in parts) <= _WIDEST_GRID:
            return [*steps, "then decide by the two labels:", self._grid(parts, decisions)]
        if math.prod(len(part.decisions) for part in parts) <= _MOST_CELLS_IN_FULL:
            tuples = _every_tuple(parts)
            decided = self.apply(tuples)
            then = "then decide by the labels:"
        else:
            is_exception = self.decided != self.default(self.tuples)
            tuples = self.tuples[is_exception]
            decided = self.decided[is_exception]
            then = f"then {self._describe_default(parts)}"
            if not len(tuples):
                return [*steps, then]
            then += ", except for these labels:"
        rows = [
            [*(str(part.decisions[code]) for part, code in zip(parts, codes)), str(decisions[said])]
            for codes, said in zip(tuples[:MOST_ROWS], decided)
        ]
        header = [*(part.source.name for part in parts), "decision"]
        return [*steps, then, RuleTable(header, rows, len(parts)), *remainder(len(tuples))]

    def _grid(self, parts: Parts, decisions: tuple[Label, ...]) -> RuleTable:
        """Return the decisions, with the first system's labels down and the second's across."""
        first, second = parts
        decided = self.apply(_every_tuple(parts)).reshape(len(first.decisions), -1)
        rows = [
            [str(label), *(str(decisions[code]) for code in codes)]
            for label, codes in zip(first.decisions, decided)
        ]
        corner = f"{first.source.name} ↓ {second.source.name} →"
        return RuleTable([corner, *map(str, second.decisions)], rows)

    def _describe_default(self, parts: Parts) -> str:
        if isinstance(self.otherwise, Evidence):
            return "take the cheapest decision, weighing each label by its system's record"
        return f"decide as {parts[self.otherwise].source.name} does"

    def parameters(self, parts: Parts, decisions: tuple[Label, ...]) -> Document:
        cells = [
            {
                "labels": [part.decisions[code] for part, code in zip(parts, codes)],
                "decision": decisions[decided],
            }
            for codes, decided in zip(self.tuples.tolist(), self.decided.tolist())
        ]
        if isinstance(self.otherwise, Evidence):
            return {"cells": cells, "otherwise": self.otherwise.to_dict()}
        return {"cells": cells, "otherwise": parts[self.otherwise].source.name}

    @classmethod
    def from_fields(cls, fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> Self:
        otherwise = _load_otherwise(fields, parts, decisions)
        cells = _load_cells(fields, parts, decisions)
        return cls(
            name=fields.get("name", str),
            tuples=np.array(list(cells), dtype=np.int64).reshape(-1, len(parts)),
            decided=np.array(list(cells.values()), dtype=np.int64),
            otherwise=otherwise,
        )


def _every_tuple(parts: Parts) -> Ints:
    """Return a row for each tuple of labels. The last system's label changes fastest."""
    return np.array(list(np.ndindex(*(len(part.decisions) for part in parts))))


def _load_otherwise(fields: Fields, parts: Parts, decisions: tuple[Label, ...]) -> int | Evidence:
    """Return what a saved table does with a tuple that it does not list."""
    if isinstance(fields.document.get("otherwise"), dict):
        widths = [len(part.decisions) for part in parts]
        return Evidence.from_fields(fields.part("otherwise"), widths, decisions)
    system = fields.code("otherwise", tuple(part.source.name for part in parts))
    if parts[system].decisions != decisions:
        raise fields.wrong("otherwise", "a system that gives the policy's decisions")
    return system


def _load_cells(
    fields: Fields, parts: Parts, decisions: tuple[Label, ...]
) -> dict[tuple[int, ...], int]:
    """Return a saved table's decision for each tuple of labels, all as codes."""
    cells: dict[tuple[int, ...], int] = {}
    for entry in fields.get("cells", list):
        cell = Fields(entry)
        labels = cell.get("labels", list)
        are_known = all(label in part.decisions for part, label in zip(parts, labels))
        if len(labels) != len(parts) or not are_known:
            raise cell.wrong("labels", "one label of each system")
        codes = tuple(part.decisions.index(label) for part, label in zip(parts, labels))
        if codes in cells:
            raise fields.wrong("cells", f"without repeats, but has {labels} twice")
        cells[codes] = cell.code("decision", decisions)
    return cells
