"""The policy that reads each event's condition as well as its scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.conditional import standalone
from rocfold.conditional.corrections import CorrectedFusion, CorrectionFeatures
from rocfold.conditional.saved_table import load_table, table_fields
from rocfold.core.aliases import ScoresLike
from rocfold.core.arrays import Cells, Floats, Ints
from rocfold.core.conditions import CONDITION_KEY, ConditionColumn, in_words
from rocfold.core.errors import InputError
from rocfold.core.outline import MOST_ROWS, Outline, RuleTable, remainder
from rocfold.inputs.conditions import codes_in
from rocfold.inputs.looks import objects_in, one_for_each_object
from rocfold.inputs.lookup import column_beside
from rocfold.policies.base import (
    BarePolicy,
    Exported,
    LoadPolicy,
    Predictions,
    Publish,
    Values,
    looks_column,
)
from rocfold.policies.sources import source_document
from rocfold.policies.system import exported_readers
from rocfold.policies.transformed import TransformedPolicy, load_inputs, load_rule
from rocfold.storage.json_fields import Document, Fields
from rocfold.transforms.score_fusion import ScoreFusion

_MOST_RULES_IN_WORDS = 12
_ADVICE = "The policy decides by this condition."


@dataclass(frozen=True, eq=False, repr=False)
class ByConditionPolicy(TransformedPolicy):
    """A fusion that is corrected for each condition, and then a rule on its probabilities.

    That is `then`, unless the condition of some index has one of the `own_rules`. A condition that
    the tuning never saw gets no correction and the rule `if_unseen`, which is the shared policy.
    """

    transform: CorrectedFusion
    own_rules: Mapping[int, BarePolicy]
    if_unseen: BarePolicy

    kind = "by-condition"

    @property
    def children(self) -> tuple[BarePolicy, ...]:
        return self.then, self.if_unseen, *self.own_rules.values()

    @property
    def condition_columns(self) -> tuple[ConditionColumn, ...]:
        return self.transform.table.columns

    def __str__(self) -> str:
        if not self.own_rules:
            return super().__str__()
        table = self.transform.table
        rules = {code: str(rule) for code, rule in self.own_rules.items()}
        if len(rules) > _MOST_RULES_IN_WORDS or any("\n" in words for words in rules.values()):
            return (
                f"{self.transform};\nthen the decision of least expected cost, with costs of its "
                f"own in each of {len(rules)} conditions"
            )
        lines = [f"  in {in_words(table.named(code))}: {words}" for code, words in rules.items()]
        return "\n".join([f"{self.transform};\nthen", *lines])

    def outline(self) -> Outline:
        if not self.own_rules:
            return super().outline()
        table = self.transform.table
        rules = {in_words(table.named(code)): rule for code, rule in self.own_rules.items()}
        shown = dict(list(rules.items())[:MOST_ROWS]) | {"any other": self.if_unseen}
        if len(rules) < len(table):
            shown |= {"any other": self.then, "one that is new": self.if_unseen}
        rows = [[condition, str(rule)] for condition, rule in shown.items()]
        return [
            f"{self.transform};",
            "then follow the rule for the event's condition:",
            RuleTable(["condition", "rule"], rows),
            *remainder(len(rules)),
        ]

    def attributes(self, publish: Publish) -> dict[str, object]:
        by = tuple(map(str, self.condition_columns))
        return super().attributes(publish) | {"by": by}

    def decide(self, values: Values) -> Ints:
        outputs = [values[source.name] for source in self.sources]
        codes = values[CONDITION_KEY]
        return self.decide_from(self.transform([*outputs, codes]), codes)

    def decide_from(self, probabilities: Floats, codes: Ints) -> Ints:
        """Return the decisions for events with these corrected probabilities and conditions."""
        (output,) = self.then.inputs
        decided = self.then.decide({output.name: probabilities}).astype(np.int64)
        rules = {**self.own_rules, len(self.transform.table): self.if_unseen}
        special = np.flatnonzero(np.isin(codes, list(rules)))
        special = special[np.argsort(codes[special], kind="stable")]
        present, starts = np.unique(codes[special], return_index=True)
        for code, rows in zip(present.tolist(), np.split(special, starts[1:])):
            decided[rows] = rules[code].decide({output.name: probabilities[rows]})
        return decided

    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        systems, is_one_event = self.read(data, lenient)
        codes = self._conditions_in(data, len(systems[0]), lenient)
        self.transform.check([*(system.values for system in systems), codes])
        is_able = codes >= 0
        if not self.decides_gaps:
            is_able &= ~np.any([system.missing for system in systems], axis=0)
        values: dict[str, Cells] = {each.source.name: each.values[is_able] for each in systems}
        decided = np.full(len(codes), -1)
        decided[is_able] = self.decide(values | {CONDITION_KEY: codes[is_able]})
        return Predictions(decided, is_one_event)

    def probabilities(self, systems: ScoresLike | None) -> Floats:
        """Return each event's probability of each class, in its condition."""
        read, is_one_event = self.read(systems, lenient=False)
        outputs = [system.values for system in read]
        outputs.append(self._conditions_in(systems, len(read[0]), lenient=False))
        self.transform.check(outputs)
        probabilities = self.transform(outputs)
        return np.asarray(probabilities[0] if is_one_event else probabilities)

    def unseen_note(self, data: object) -> str | None:
        codes = self._conditions_in(data, None, lenient=True)
        count = np.count_nonzero(codes == len(self.transform.table))
        if not count:
            return None
        return (
            f"{count} of the rows are in a condition that the tuning never saw, and were decided "
            "by the shared policy."
        )

    def _conditions_in(self, data: object, size: int | None, lenient: bool) -> Ints:
        """Return each row's index in the table, its length if unseen, or −1 if missing."""
        found = [column_beside(data, column.name, _ADVICE) for column in self.condition_columns]
        columns = [column for column, _ in found]
        advice = None if lenient else f"{_ADVICE} Fill it in, or drop such rows."
        codes = codes_in(self.transform.table, columns, advice)
        if all(is_bare for _, is_bare in found):
            return codes.repeat(size or 1)
        if size is not None and len(codes) != size:
            raise InputError(f"The conditions have {len(codes)} rows, but the scores have {size}.")
        looks = looks_column(self)
        if looks is None:
            return codes
        return one_for_each_object(codes, objects_in(data, looks, len(codes)), columns[0])

    def parameters(self) -> Document:
        transform = self.transform
        entries = []
        for code, is_corrected in enumerate(transform.is_corrected.tolist()):
            entry: Document = {}
            if is_corrected:
                entry["pool"] = transform.pools[code].tolist()
                entry["matrix"] = transform.matrices[code].tolist()
            if code in self.own_rules:
                entry["then"] = self.own_rules[code].document()
            entries.append(entry)
        return {
            "inputs": [source_document(source) for source in self.sources],
            "fusion": transform.shared.parameters(),
            **table_fields(transform.table, entries),
            "then": self.then.document(),
            "if_unseen": self.if_unseen.document(),
        }

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        sources = load_inputs(fields)
        then = load_rule(fields, "then", load_child)

        def rule_in(entry: Fields, key: str) -> BarePolicy:
            rule = load_child(entry.part(key))
            if rule.inputs != then.inputs or rule.decisions != then.decisions:
                raise entry.wrong(key, "a policy with the input and the decisions of 'then'")
            return rule

        shared = ScoreFusion.from_fields(fields.part("fusion"), sources, then.inputs[0])
        table, entries = load_table(fields)
        pool_shape, matrix_shape = CorrectionFeatures.shapes(shared)
        pools = np.zeros((len(table), *pool_shape))
        matrices = np.zeros((len(table), *matrix_shape))
        own_rules = {}
        for code, entry in enumerate(entries):
            if "pool" in entry.document or "matrix" in entry.document:
                pools[code] = entry.array("pool", pool_shape)
                matrices[code] = entry.array("matrix", matrix_shape)
            if "then" in entry.document:
                own_rules[code] = rule_in(entry, "then")
        transform = CorrectedFusion(shared, table, pools, matrices)
        if_unseen = rule_in(fields, "if_unseen")
        return cls(then.decisions, sources, transform, then, own_rules, if_unseen)

    def exported(self) -> list[Exported]:
        return [
            Exported("DECIDERS", self.kind, standalone.decide_by_condition),
            Exported("PROBABILITIES", self.kind, standalone.corrected_probabilities),
            *(reader for source in self.sources for reader in exported_readers(source)),
        ]
