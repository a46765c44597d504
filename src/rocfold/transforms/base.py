"""What every transform is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, Self

from rocfold.core.arrays import Cells
from rocfold.core.systems import Source
from rocfold.storage.json_fields import Document, Fields


class Transform(ABC):
    """A map from some systems' outputs to one new system's. `str` says it in words."""

    # Whether the new system's outputs are the probabilities of its classes.
    gives_probabilities: ClassVar[bool] = False

    @abstractmethod
    def __call__(self, outputs: Sequence[Cells]) -> Cells:
        """Return the new system's outputs, from those of each system that it reads."""

    def check(self, outputs: Sequence[Cells]) -> None:  # noqa: B027
        """Raise an error, or warn, if a user's new outputs are unlike those it was fitted to.

        Held-out events are not checked: they are the very systems that the user gave.
        """

    @property
    def takes_gaps(self) -> bool:
        """Whether it has an answer for events that lack some of the systems' outputs.

        The saved form of one that has holds a `fallback`, which is what an export goes by.
        """
        return False


class SavedTransform(Transform):
    """A transform that a policy file can hold. Its type is listed in `registry.TRANSFORMS`."""

    kind: ClassVar[str]
    # Given the transform's saved form and each system's label or list of scores for one event,
    # this returns the new system's. It is copied into exports, as a policy's own function is.
    standalone_apply: ClassVar[Callable[..., object]]

    @abstractmethod
    def parameters(self) -> Document:
        """Return the fields of its saved form, besides its kind."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: Fields, sources: tuple[Source, ...], output: Source) -> Self:
        """Return the transform from `sources` to `output` whose `parameters` are in `fields`."""
