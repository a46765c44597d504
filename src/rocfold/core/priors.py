"""Class priors that are equal or stated. None in their place means the sample's own shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats
from rocfold.core.errors import InputError, listing
from rocfold.core.labels import Label, NameIndex

# Wide enough for thirds typed as 0.33.
_SUM_TOLERANCE = 0.0101


@dataclass(frozen=True)
class Priors:
    """The share of each class, as a user gave it and before it is matched to the labels.

    `shares` is None for equal priors. Without `names`, the shares follow the order of the labels.
    """

    shares: tuple[float, ...] | None = None
    names: tuple[object, ...] | None = None

    def resolve(self, labels: tuple[Label, ...]) -> Floats:
        """Return the priors in the order of `labels`. Equal priors are all 1, and not 1/n."""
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
        """Raise an error if a stated prior gives weight to a class whose total is zero."""
        unseen = (self.resolve(labels) > 0) & (totals == 0)
        if self.shares is not None and unseen.any():
            raise InputError(
                f"`priors=` gives weight to {labels[int(unseen.argmax())]!r}, which has no "
                "events, so its rates are unknown. Add events of it, or give it the prior 0."
            )


EQUAL = Priors()


def read_priors(priors: object) -> Priors | None:
    """Return checked priors from "equal", a list of shares or a dict of them. None stays None."""
    if priors is None or isinstance(priors, Priors):
        return priors
    if isinstance(priors, str) and priors.strip().lower() == "equal":
        return EQUAL
    if isinstance(priors, str) or not isinstance(priors, Iterable):
        raise InputError(f"`priors=` must be 'equal', or a share for each class; got {priors!r}.")
    # A pandas Series has items too, but is no Mapping.
    if hasattr(priors, "items"):
        by_name = dict(priors.items())
        return Priors(_read_shares(list(by_name.values())), names=tuple(by_name))
    return Priors(_read_shares(list(priors)))


def read_prevalence(value: object, option: str = "`prevalence=`") -> float | None:
    """Return the checked share of the positive class. None stays None."""
    if value is None:
        return None
    share = float_or_none(value)
    if share is None or not 0 < share < 1:
        raise InputError(
            f"{option} must be a share between 0 and 1, such as 0.05 for 5%; got {value!r}."
        )
    return share


def _read_shares(given: Sequence[object]) -> tuple[float, ...]:
    """Return the shares scaled to add up to 1, which they must nearly do already."""
    shares = [share for share in map(float_or_none, given) if share is not None and 0 <= share <= 1]
    if len(shares) < len(given):
        raise InputError(f"Each of `priors=` must be a number from 0 to 1; got {listing(given)}.")
    total = sum(shares)
    if abs(total - 1) > _SUM_TOLERANCE:
        raise InputError(
            f"`priors=` must add up to 1, but they add up to {total:g}. "
            "Give a share for every class."
        )
    return tuple(share / total for share in shares)
