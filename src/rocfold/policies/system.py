"""Policies that read one system."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from rocfold.core.arrays import Cells, Ints
from rocfold.core.labels import Label
from rocfold.core.systems import Source, System
from rocfold.inputs.loading import load_columns, refuse_missing
from rocfold.inputs.looks import Objects, combined, objects_in
from rocfold.inputs.lookup import locate
from rocfold.inputs.renormalising import LOG_PROBABILITIES, PROBABILITIES
from rocfold.policies import standalone
from rocfold.policies.base import BarePolicy, Exported, LoadPolicy, Predictions, Values
from rocfold.policies.sources import load_source, source_document
from rocfold.policies.standalone_looks import combine_looks
from rocfold.storage.json_fields import Document, Fields

_RENORMALISERS = {
    PROBABILITIES: standalone.renormalise_probabilities,
    LOG_PROBABILITIES: standalone.renormalise_log_probabilities,
}


@dataclass(frozen=True, eq=False, repr=False)
class SystemPolicy(BarePolicy):
    """A policy that reads the one system `source`.

    A kind supplies `kind`, `forms`, `standalone_decide`, `decide_from`, `parameters`,
    `from_fields` and `__str__`.
    """

    source: Source

    # The forms of output that it can read.
    forms: ClassVar[tuple[str, ...]]
    # Given the saved form and one event's label or list of scores, this returns the decision. It
    # is copied into exports, so it may use only the standard library and plain functions.
    standalone_decide: ClassVar[Callable[..., object]]
    # Whether its words fit within a sentence.
    is_brief: ClassVar[bool] = False

    @abstractmethod
    def decide_from(self, values: Cells) -> Ints:
        """Return indices into `decisions` for the system's outputs, where high scores mean more."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: Fields, decisions: tuple[Label, ...], source: Source) -> Self:
        """Return the policy whose `parameters` are in `fields`."""

    def condition(self, code: int) -> str:
        """Return, in words, the condition under which it gives the decision of this index."""
        return f"{self.source.name} says {self.decisions[code]}"

    @property
    def inputs(self) -> tuple[Source, ...]:
        return (self.source,)

    def decide(self, values: Values) -> Ints:
        return self.decide_from(values[self.source.name])

    def predict_codes(self, data: object, lenient: bool = False) -> Predictions:
        system, is_one_event = read_input(self.source, data, lenient)
        codes = np.where(system.missing, -1, self.decide_from(system.values))
        return Predictions(codes, is_one_event)

    def document(self) -> Document:
        return super().document() | {"system": source_document(self.source)}

    @classmethod
    def load(cls, fields: Fields, load_child: LoadPolicy) -> Self:
        source = load_source(fields.part("system"), cls.forms)
        return cls.from_fields(fields, fields.labels("decisions"), source)

    def exported(self) -> list[Exported]:
        decider = Exported("DECIDERS", self.kind, type(self).standalone_decide)
        return [decider, *exported_readers(self.source)]


def read_input(
    source: Source, data: object, lenient: bool, rows: Ints | None = None
) -> tuple[System, bool]:
    """Return one system's outputs in a user's data, and whether they were one bare event.

    A missing output is an error unless `lenient`. If rows are looks, each gets the output for its
    whole object. The system may have outputs for just some `rows` of the data.
    """
    of_one_look = source.of_one_look
    located = locate(of_one_look, data)
    system = load_columns(of_one_look, located.columns)
    advice = "The policy needs it: fill it in, or drop such rows."
    if source.looks is not None:
        objects = Objects.of(np.zeros(1, np.int64))
        if not located.is_one_event:
            objects = objects_in(data, source.looks.column, len(system), rows)
        system = combined(source, system, objects).take(objects.of_row)
        if not lenient:
            located.columns[0].refuse_missing(system.missing, f"So are its other looks. {advice}")
    elif not lenient:
        refuse_missing(system, located.columns, advice)
    return system, located.is_one_event


def exported_readers(source: Source) -> list[Exported]:
    """Return any further functions that an exported policy needs to read this system."""
    readers = []
    if source.renormalise is not None:
        renormaliser = _RENORMALISERS[source.renormalise]
        readers.append(Exported("RENORMALISERS", source.renormalise, renormaliser))
    if source.confidence_of is not None:
        readers.append(Exported("CONVERTERS", "confidence", standalone.from_confidence))
    if source.pooling is not None:
        readers.append(Exported("CONVERTERS", "pooling", standalone.pooled))
    if source.looks is not None:
        readers.append(Exported("CONVERTERS", "looks", combine_looks))
    return readers
