"""Policies that first transform some systems' outputs into one new system, and then decide."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocfold.core.aliases import ScoresLike
from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError, listing
from rocfold.core.outline import Outline, introduced
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, Source, System
from rocfold.inputs.lookup import row_as_dict
from rocfold.inputs.tables import Table, is_frame
from rocfold.policies import standalone
from rocfold.policies.base import (
    BarePolicy,
    Exported,
    LoadPolicy,
    Predictions,
    Publish,
    Values,
    decide_where_able,
)
from rocfold.policies.sources import load_source, source_document
from rocfold.policies.system import exported_readers, read_input
from rocfold.storage.json_fields import Document, Fields
from rocfold.transforms.base import SavedTransform, Transform
from rocfold.transforms.registry import TRANSFORMS


@dataclass(frozen=True, eq=False, repr=False)
class TransformedPolicy(BarePolicy):
    """A `transform` of the systems `sources`, and the policy `then`, which reads its output.

    `then` is tuned in an ordinary family, so limits, rejecting and mixtures need nothing new.
    It can be saved and exported if its transform is a `SavedTransform`.
    """

    sources: tuple[Source, ...]
    transform: Transform
    then: BarePolicy

    kind = "transformed"

    @property
    def children(self) -> tuple[BarePolicy, ...]:
        return (self.then,)

    @property
    def inputs(self) -> tuple[Source, ...]:
        return self.sources

    @property
    def decides_gaps(self) -> bool:
        return self.transform.takes_gaps

    @property
    def is_random(self) -> bool:
        return self.then.is_random

    def seeded(self, seed: int) -> Self:
        return replace(self, then=self.then.seeded(seed))

    def __str__(self) -> str:
        return f"{self.transform};\nthen {self.then}"

    def outline(self) -> Outline:
        return [f"{self.transform};", *introduced("then ", self.then.outline())]

    def attributes(self, publish: Publish) -> dict[str, object]:
        attributes: dict[str, object] = {
            "systems": tuple(source.name for source in self.sources),
            "then": publish(self.then),
        }
        if self.transform.gives_probabilities:
            (output,) = self.then.inputs
            attributes |= {"labels": output.classes, "probabilities": self.probabilities}
        return attributes

    def probabilities(self, systems: ScoresLike | None) -> Floats:
        """Return each event's probability of each class, in the order of the policy's `labels`.

        `systems` is whatever `predict` takes; for one event the result is one row. They hold at
        the priors that the policy was tuned for.
        """
        read, is_one_event = self.read(systems, lenient=False)
        outputs = [system.values for system in read]
        self.transform.check(outputs)
        probabilities = self.transform(outputs)
        return np.asarray(probabilities[0] if is_one_event else probabilities)

    def decide(self, values: Values) -> Ints:
        (output,) = self.then.inputs
        transformed = self.transform([values[source.name] for source in self.sources])
        return self.then.decide({output.name: transformed})

    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        systems, is_one_event = self.read(data, lenient)
        self.transform.check([system.values for system in systems])
        return Predictions(decide_where_able(self, systems), is_one_event)

    def missing_note(self, data: object) -> str | None:
        if not self.decides_gaps:
            return None
        systems, _ = self.read(data, lenient=True)
        count = np.any([system.missing for system in systems], axis=0).sum()
        if not count:
            return None
        return f"{count} of the rows lack a score, and were decided from the scores that they have."

    def read(self, data: object, lenient: bool) -> tuple[list[System], bool]:
        """Return its systems' outputs in a user's data, and whether they were one bare event."""
        data = row_as_dict(data)
        if len(self.sources) > 1 and not isinstance(data, Mapping | Table) and not is_frame(data):
            names = listing(source.name for source in self.sources)
            raise InputError(
                f"This policy predicts from a dict or a frame that has the systems {names}; "
                f"got {type(data).__name__}."
            )
        inputs = [read_input(source, data, lenient or self.decides_gaps) for source in self.sources]
        is_one_event = all(is_bare for _, is_bare in inputs)
        size = max((len(system) for system, is_bare in inputs if not is_bare), default=1)
        systems = []
        for system, is_bare in inputs:
            # One bare missing value stands for a system that gave nothing for any of the events.
            is_absent = is_bare and system.missing.all()
            systems.append(system.take(np.zeros(size, np.int64)) if is_absent else system)
        lengths = [len(system) for system in systems]
        if len(set(lengths)) > 1:
            raise InputError(f"The systems have different numbers of events: {listing(lengths)}.")
        return systems, is_one_event

    def parameters(self) -> Document:
        transform = self._saved_transform()
        return {
            "inputs": [source_document(source) for source in self.sources],
            "transform": {"kind": transform.kind, **transform.parameters()},
            "then": self.then.document(),
        }

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        sources = load_inputs(fields)
        then = load_rule(fields, "then", load_child)
        saved = fields.part("transform")
        transform_type = list(TRANSFORMS.values())[saved.code("kind", tuple(TRANSFORMS))]
        transform = transform_type.from_fields(saved, sources, then.inputs[0])
        return cls(then.decisions, sources, transform, then)

    def exported(self) -> list[Exported]:
        transform = self._saved_transform()
        return [
            Exported("DECIDERS", self.kind, standalone.decide_transformed),
            Exported("PROBABILITIES", self.kind, standalone.transformed),
            Exported("TRANSFORMS", transform.kind, type(transform).standalone_apply),
            *(reader for source in self.sources for reader in exported_readers(source)),
        ]

    def further_exports(self) -> list[Callable[..., object]]:
        return [standalone.probabilities] if self.transform.gives_probabilities else []

    def _saved_transform(self) -> SavedTransform:
        transform = self.transform
        if not isinstance(transform, SavedTransform) or transform.kind not in TRANSFORMS:
            raise TypeError(f"This transform is not in the table of transforms: {transform}.")
        return transform


def load_inputs(fields: Fields) -> tuple[Source, ...]:
    """Return the systems that a saved policy transforms."""
    forms = (SCORE, CLASS_SCORES, LABELS)
    sources = tuple(load_source(Fields(entry), forms) for entry in fields.get("inputs", list))
    if not sources or len({source.name for source in sources}) < len(sources):
        raise fields.wrong("inputs", "systems of different names")
    return sources


def load_rule(fields: Fields, key: str, load_child: LoadPolicy) -> BarePolicy:
    """Return the saved policy that follows a transform."""
    rule = load_child(fields.part(key))
    if len(rule.inputs) != 1 or rule.decisions != fields.labels("decisions"):
        raise fields.wrong(key, "a policy of one system, with the same decisions")
    return rule
