"""Policies that first transform some systems' outputs into one new system, and then decide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol, Self

from rocfold.core.arrays import Cells, Ints
from rocfold.core.errors import InputError, listing
from rocfold.core.systems import CLASS_SCORES, LABELS, SCORE, Source
from rocfold.inputs.lookup import row_as_dict
from rocfold.inputs.tables import as_table
from rocfold.policies import standalone
from rocfold.policies.base import (
    BarePolicy,
    Exported,
    LoadPolicy,
    Predictions,
    Values,
    decide_complete_rows,
)
from rocfold.policies.sources import load_source, source_document
from rocfold.policies.system import exported_readers, read_input
from rocfold.storage.json_fields import Document, Fields


class Transform(Protocol):
    """A map from some systems' outputs to one new system's. `str` says it in words."""

    def __call__(self, outputs: Sequence[Cells]) -> Cells:
        """Return the new system's outputs, from those of each system that it reads."""


class SavedTransform(ABC):
    """A transform that a policy file can hold. Its type is listed in `TRANSFORMS`."""

    kind: ClassVar[str]
    # Given the transform's saved form and each system's label or list of scores for one event,
    # this returns the new system's. It is copied into exports, as a policy's own function is.
    standalone_apply: ClassVar[Callable[..., object]]

    @abstractmethod
    def __call__(self, outputs: Sequence[Cells]) -> Cells:
        """Return the new system's outputs, from those of each system that it reads."""

    @abstractmethod
    def parameters(self) -> Document:
        """Return the fields of its saved form, besides its kind."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: Fields, sources: tuple[Source, ...], output: Source) -> Self:
        """Return the transform from `sources` to `output` whose `parameters` are in `fields`."""


# The transforms that a policy file can hold, by kind.
TRANSFORMS: dict[str, type[SavedTransform]] = {}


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
    def is_random(self) -> bool:
        return self.then.is_random

    def seeded(self, seed: int) -> Self:
        return replace(self, then=self.then.seeded(seed))

    def __str__(self) -> str:
        return f"{self.transform}, and then {self.then}"

    def decide(self, values: Values) -> Ints:
        (output,) = self.then.inputs
        transformed = self.transform([values[source.name] for source in self.sources])
        return self.then.decide({output.name: transformed})

    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        data = row_as_dict(data)
        if len(self.sources) > 1 and as_table(data, "scores") is None:
            names = listing(source.name for source in self.sources)
            raise InputError(
                f"This policy predicts from a dict or a frame that has the systems {names}; "
                f"got {type(data).__name__}."
            )
        systems, are_one_event = zip(
            *(read_input(source, data, lenient) for source in self.sources)
        )
        lengths = [len(system) for system in systems]
        if len(set(lengths)) > 1:
            raise InputError(f"The systems have different numbers of events: {listing(lengths)}.")
        return Predictions(decide_complete_rows(self, systems), all(are_one_event))

    def parameters(self) -> Document:
        transform = self._saved_transform()
        return {
            "inputs": [source_document(source) for source in self.sources],
            "transform": {"kind": transform.kind, **transform.parameters()},
            "then": self.then.document(),
        }

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        forms = (SCORE, CLASS_SCORES, LABELS)
        sources = tuple(load_source(Fields(entry), forms) for entry in fields.get("inputs", list))
        if not sources or len({source.name for source in sources}) < len(sources):
            raise fields.wrong("inputs", "systems of different names")
        then = load_child(fields.part("then"))
        if len(then.inputs) != 1 or then.decisions != fields.labels("decisions"):
            raise fields.wrong("then", "a policy of one system, with the same decisions")
        saved = fields.part("transform")
        transform_type = list(TRANSFORMS.values())[saved.code("kind", tuple(TRANSFORMS))]
        transform = transform_type.from_fields(saved, sources, then.inputs[0])
        return cls(then.decisions, sources, transform, then)

    def exported(self) -> list[Exported]:
        transform = self._saved_transform()
        return [
            Exported("DECIDERS", self.kind, standalone.decide_transformed),
            Exported("TRANSFORMS", transform.kind, type(transform).standalone_apply),
            *(reader for source in self.sources for reader in exported_readers(source)),
        ]

    def _saved_transform(self) -> SavedTransform:
        transform = self.transform
        if not isinstance(transform, SavedTransform) or transform.kind not in TRANSFORMS:
            raise TypeError(f"This transform is not in the table of transforms: {transform}.")
        return transform
