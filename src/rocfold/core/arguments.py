"""Checks of simple arguments: choices, numbers and seeds.

Each check returns the value in its plain form, or raises `InputError`. `option` is the argument
as the message names it, such as "`folds=`".
"""

import numbers
from collections.abc import Collection

import numpy as np

from rocfold.core.errors import InputError, listing


def one_of(option: str, value: object, choices: Collection[str]) -> str:
    """Return the choice that `value` names, in any letter case and with _ or - between words."""
    if isinstance(value, str):
        name = value.strip().lower().replace("_", "-")
        if name in choices:
            return name
    raise InputError(f"{option} must be one of {listing(choices, most=40)}; got {value!r}.")


def whole_number(option: str, value: object, least: int) -> int:
    """Return `value` as an int that is `least` or more. A Boolean is refused."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number, {least} or more; got {value!r}.")
    return int(value)


def point_index(index: object, size: int) -> int:
    """Return a position among `size` points. A negative `index` counts from the end."""
    if not isinstance(index, numbers.Integral) or not -size <= int(index) < size:
        raise InputError(f"The index must be a whole number from 0 to {size - 1}; got {index!r}.")
    return int(index) % size


def confidence_level(value: object, option: str = "`confidence=`") -> float:
    """Return `value` as a float that lies strictly between 0 and 1."""
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"{option} must lie between 0 and 1, as 0.95 does; got {value!r}.")
    return float(value)


def float_or_none(value: object) -> float | None:
    """Return `value` as a float, or None if `float` does not accept it."""
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None


def read_seed(rng: object) -> int:
    """Return the one integer from which every random choice of a call follows.

    `rng` is that integer, a NumPy generator to draw it from, or None for fresh randomness.
    """
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**63))
    return whole_number("`rng=`", rng, least=0)
