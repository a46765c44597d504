"""The features of all the systems together, and the weights that turn them into logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.systems import System
from rocfold.storage.json_fields import Document, Fields
from rocfold.transforms.encodings import Encoding, Features


@dataclass(frozen=True)
class Terms:
    """Which features are used, beyond each system's pooled and basic ones.

    With `gaps`, each of those also appears multiplied by the share of the systems that are missing,
    so that the others can count for more, and each system has an indicator of being missing.
    """

    extra: bool
    gaps: bool


def joint_features(
    encodings: Sequence[Encoding], systems: Sequence[System], terms: Terms
) -> Features:
    """Return the features of all the systems in turn. Those of a missing output are zero."""
    parts = [
        _features_with_gaps(encoding, system, terms.extra)
        for encoding, system in zip(encodings, systems)
    ]
    pooled = np.concatenate([part.pooled for part in parts])
    basic = np.concatenate([part.basic for part in parts])
    if terms.gaps:
        missing = np.array([system.missing for system in systems], dtype=np.float64)
        share_missing = missing.mean(axis=0)
        pooled = np.concatenate([pooled, pooled * share_missing])
        basic = np.concatenate([basic, basic * share_missing, missing])
    return Features(pooled, basic, np.concatenate([part.extra for part in parts]))


def _features_with_gaps(encoding: Encoding, system: System, with_extra: bool) -> Features:
    if not system.missing.any():
        return encoding.features(system.values, with_extra)
    present = ~system.missing
    known = encoding.features(system.values[present], with_extra)

    def with_zeros(features: Floats) -> Floats:
        filled = np.zeros((*features.shape[:-1], len(system)))
        filled[..., present] = features
        return filled

    return Features(with_zeros(known.pooled), with_zeros(known.basic), with_zeros(known.extra))


def feature_counts(encodings: Sequence[Encoding], terms: Terms) -> tuple[int, int]:
    """Return the number of pooled features, and that of the basic and extra ones together."""
    parts = [encoding.empty_features(terms.extra) for encoding in encodings]
    copies = 2 if terms.gaps else 1
    pooled = copies * sum(len(part.pooled) for part in parts)
    others = sum(copies * len(part.basic) + len(part.extra) for part in parts)
    return pooled, others + len(parts) if terms.gaps else others


@dataclass(frozen=True, eq=False)
class Weights:
    """A class's logit is its bias, plus the weighted sum of the features.

    `pool` has a weight for each pooled feature. `matrix` has a row for each class, and a column for
    each basic and then each extra feature.
    """

    terms: Terms
    biases: Floats
    pool: Floats
    matrix: Floats

    def logits(self, features: Features) -> Floats:
        """Return a row for each class, with a column for each event."""
        logits = self.matrix @ np.concatenate([features.basic, features.extra])
        logits += np.tensordot(self.pool, features.pooled, 1)
        logits += self.biases[:, None]
        return np.asarray(logits)

    def document(self) -> Document:
        """Return the weights as JSON holds them."""
        return {
            "extra": self.terms.extra,
            "gaps": self.terms.gaps,
            "biases": self.biases.tolist(),
            "pool": self.pool.tolist(),
            "matrix": self.matrix.tolist(),
        }

    @classmethod
    def load(cls, fields: Fields, encodings: Sequence[Encoding]) -> Self:
        """Return the weights that `document` wrote, which must fit these encodings."""
        terms = Terms(extra=fields.get("extra", bool), gaps=fields.get("gaps", bool))
        classes = len(encodings[0].classes)
        pooled, others = feature_counts(encodings, terms)
        return cls(
            terms,
            biases=fields.array("biases", (classes,)),
            pool=fields.array("pool", (pooled,)),
            matrix=fields.array("matrix", (classes, others)),
        )
