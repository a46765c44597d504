"""The transform from any systems' outputs to the probabilities of the classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Cells, Floats
from rocfold.core.systems import CLASS_SCORES, Source, System
from rocfold.runtime.threads import checkpoint
from rocfold.storage.json_fields import Document, Fields
from rocfold.transforms import standalone
from rocfold.transforms.base import SavedTransform
from rocfold.transforms.design import Weights, joint_features
from rocfold.transforms.encodings import ENCODINGS, Encoding

# Events are transformed in batches of about this many features, which bounds the memory.
_FEATURES_AT_ONCE = 1 << 20
# Logits are rounded, so that equal events get equal probabilities however the sums were ordered.
LOGIT_DECIMALS = 9
# No probability underflows to zero, so that every ratio of two is defined.
_LOWEST_LOGIT = -700.0
_MOST_SYSTEMS_NAMED = 8


@dataclass(frozen=True, eq=False)
class ScoreFusion(SavedTransform):
    """A multinomial logistic model of the class, on the features that the `encodings` give.

    `weights` serve an event that lacks no system, or only systems with the indices `usual_gaps`,
    which were often missing in the tuning too. `fallback` serves any other event with a gap.
    `ridge` records the strength with which the extra features were mostly shrunk.
    """

    encodings: tuple[Encoding, ...]
    weights: Weights
    ridge: float
    usual_gaps: tuple[int, ...] = ()
    fallback: Weights | None = None

    kind = "score-fusion"
    standalone_apply = standalone.fuse_scores
    gives_probabilities = True

    @property
    def takes_gaps(self) -> bool:
        return self.fallback is not None

    def __str__(self) -> str:
        names = [encoding.source.name for encoding in self.encodings]
        if len(names) == 1:
            return f"recalibrate {names[0]} to probabilities p"
        if len(names) > _MOST_SYSTEMS_NAMED:
            return f"fuse the scores of {len(names)} systems into probabilities p"
        return f"fuse the scores of {', '.join(names[:-1])} and {names[-1]} into probabilities p"

    def check(self, outputs: Sequence[Cells]) -> None:
        for encoding, values in zip(self.encodings, outputs):
            encoding.check(values)

    def __call__(self, outputs: Sequence[Cells]) -> Floats:
        weights = self.weights
        classes = len(weights.biases)
        per_event = (1 + len(weights.pool)) * classes + weights.matrix.shape[1]
        batch = max(1, _FEATURES_AT_ONCE // per_event)
        size = len(outputs[0])
        probabilities = np.empty((size, classes))
        for start in range(0, size, batch):
            checkpoint()
            rows = slice(start, start + batch)
            systems = [
                System(encoding.source, values[rows])
                for encoding, values in zip(self.encodings, outputs)
            ]
            probabilities[rows] = probabilities_from(self._logits(systems))
        return probabilities

    def _logits(self, systems: list[System]) -> Floats:
        logits = self.weights.logits(joint_features(self.encodings, systems, self.weights.terms))
        falls_back = np.zeros(len(systems[0]), dtype=np.bool_)
        for index, system in enumerate(systems):
            if index not in self.usual_gaps:
                falls_back |= system.missing
        if self.fallback is not None and falls_back.any():
            with_gaps = [system.take(falls_back) for system in systems]
            features = joint_features(self.encodings, with_gaps, self.fallback.terms)
            logits[:, falls_back] = self.fallback.logits(features)
        return logits

    def parameters(self) -> Document:
        return {
            "classes": list(self.encodings[0].classes),
            "encodings": [
                {"kind": encoding.kind, **encoding.parameters()} for encoding in self.encodings
            ],
            "weights": self.weights.document(),
            "ridge": self.ridge,
            "usual_gaps": list(self.usual_gaps),
            "fallback": None if self.fallback is None else self.fallback.document(),
        }

    @classmethod
    def from_fields(cls, fields: Fields, sources: tuple[Source, ...], output: Source) -> Self:
        classes = fields.labels("classes")
        if output != Source(output.name, CLASS_SCORES, classes):
            raise fields.wrong("classes", "those that the policy after it reads")
        entries = list(map(Fields, fields.get("encodings", list)))
        if len(entries) != len(sources):
            raise fields.wrong("encodings", "one for each input")
        encodings = []
        for entry, source in zip(entries, sources):
            kinds = tuple(kind for kind, found in ENCODINGS.items() if source.form in found.forms)
            encoding_type = ENCODINGS[kinds[entry.code("kind", kinds)]]
            encodings.append(encoding_type.from_fields(entry, source, classes))
        usual_gaps = fields.get("usual_gaps", list)
        if not all(type(index) is int and 0 <= index < len(sources) for index in usual_gaps):
            raise fields.wrong("usual_gaps", "indices of the inputs")
        fallback = None
        if fields.optional("fallback", dict) is not None:
            fallback = Weights.load(fields.part("fallback"), encodings)
        weights = Weights.load(fields.part("weights"), encodings)
        return cls(tuple(encodings), weights, fields.number("ridge"), tuple(usual_gaps), fallback)


def probabilities_from(logits: Floats) -> Floats:
    """Return a row of probabilities for each event, from a row of logits for each class."""
    relative = np.maximum(logits - logits.max(axis=0), _LOWEST_LOGIT).round(LOGIT_DECIMALS)
    odds = np.exp(relative)
    return np.asarray((odds / odds.sum(axis=0)).T)
