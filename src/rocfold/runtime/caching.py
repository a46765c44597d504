"""Keeping what has been computed: a memo for threads, and `cached_property` without a lock.

Before Python 3.12, the standard `cached_property` holds a single lock for all instances of a
class, so that threads working on different families would take turns.
"""

import threading
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar

Value = TypeVar("Value")


class Memo:
    """Values by key, each computed once however many threads want it. It pickles as empty."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return the value for this key, which the first to ask for it computes."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = compute()
            value: Value = self._values[key]
            return value

    def clear(self) -> None:
        """Forget every value, to free its memory."""
        self._values.clear()

    def __reduce__(self) -> tuple[type["Memo"], tuple[()]]:
        return Memo, ()


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """A property that is computed when first read, and then kept in the instance's `__dict__`.

        Later reads find it there, and do not reach this descriptor.
        """

        def __init__(self, compute: Callable[[object], object]) -> None:
            self._compute = compute
            self.__doc__ = compute.__doc__

        def __set_name__(self, owner: type, name: str) -> None:
            self._name = name

        def __get__(self, instance: object, owner: type | None = None) -> object:
            if instance is None:
                return self
            # Two threads may both compute the value, but both get the one that was stored first.
            return vars(instance).setdefault(self._name, self._compute(instance))
