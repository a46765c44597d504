"""Checks of simple arguments: choices, numbers and seeds."""

import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from rocfold.core.errors import InputError, listing


def one_of(option: str, value: object, choices: Collection[str]) -> str:
    """The choice that `value` names, whatever its letter case and with _ or - between words."""
    name = value.strip().lower().replace("_", "-") if isinstance(value, str) else None
    if name is None or name not in choices:
        raise InputError(f"{option} must be one of {listing(choices, 40)}; got {value!r}.")
    return name


def whole_number(option: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number, {least} or more; got {value!r}.")
    return int(value)


def point_index(index: object, size: int) -> int:
    if not isinstance(index, numbers.Integral) or not -size <= int(index) < size:
        raise InputError(f"The index must be a whole number from 0 to {size - 1}; got {index!r}.")
    return int(index) % size


def confidence_level(value: object, option: str = "`confidence=`") -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"{option} must lie between 0 and 1, as 0.95 does; got {value!r}.")
    return float(value)


def float_or_none(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None


def read_seed(rng: Any) -> int:
    """One integer from which every random choice of a call follows."""
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**63))
    return whole_number("`rng=`", rng, 0)
