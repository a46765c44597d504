"""`cached_property` without a lock.

Before Python 3.12, the standard one holds a single lock for all instances of a class, so that
threads working on different families would take turns.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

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
