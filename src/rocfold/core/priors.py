"""Class priors: the sample's own shares, equal, or stated."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex

# Wide enough for thirds typed as 0.33.
_SUM_TOLERANCE = 0.0101


@dataclass(frozen=True)
class Priors:
    """`shares` is None for equal priors. Without `names` they follow the order of the labels."""

    shares: tuple[float, ...] | None = None
    names: tuple[Any, ...] | None = None

    def resolve(self, labels: tuple[Label, ...]) -> Floats:
        if self.shares is None:
            return np.ones(len(labels))
        if self.names is not None:
            return np.array(self.shares)[NameIndex(labels).arrange(self.names, "`priors=`")]
        if len(self.shares) != len(labels):
            raise InputError(
                f"`priors=` has {len(self.shares)} values for {len(labels)} classes. "
                f"Give one for each of {listing(labels)}."
            )
        return np.array(self.shares)

    def require_events(self, labels: tuple[Label, ...], totals: Floats) -> None:
        unseen = (self.resolve(labels) > 0) & (totals == 0)
        if self.shares is not None and unseen.any():
            raise InputError(
                f"`priors=` gives weight to {labels[int(unseen.argmax())]!r}, which has no "
                "events, so its rates are unknown. Add events of it, or give it the prior 0."
            )


EQUAL = Priors()


def read_priors(priors: Any) -> Priors | None:
    if priors is None or isinstance(priors, Priors):
        return priors
    if isinstance(priors, str) and priors.strip().lower() == "equal":
        return EQUAL
    if isinstance(priors, str) or not isinstance(priors, Iterable):
        raise InputError(f"`priors=` must be 'equal', or a share for each class; got {priors!r}.")
    named = dict(priors.items()) if hasattr(priors, "items") else None
    given = list(priors if named is None else named.values())
    shares = [share for share in map(float_or_none, given) if share is not None and 0 <= share <= 1]
    if len(shares) < len(given):
        raise InputError(f"Each of `priors=` must be a number from 0 to 1; got {listing(given)}.")
    total = sum(shares)
    if abs(total - 1) > _SUM_TOLERANCE:
        raise InputError(
            f"`priors=` must add up to 1, but they add up to {total:g}. "
            "Give a share for every class."
        )
    return Priors(tuple(share / total for share in shares), None if named is None else tuple(named))
