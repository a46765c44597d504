"""Classes that are made of other labels: several merged, one renamed, or all the rest."""

from dataclasses import dataclass

from rocfold.core.labels import Label

# Each label of the data with the class that it counts as, in the order that bare arrays follow.
ClassOf = tuple[tuple[Label, Label], ...]


@dataclass(frozen=True)
class Merging:
    """The class that each label of the data counts as."""

    class_of: ClassOf
    # If one class is set against the rest, the name of the rest, which takes any new label too.
    rest: Label | None = None

    @property
    def labels(self) -> tuple[Label, ...]:
        """The labels as the data has them."""
        return tuple(label for label, _ in self.class_of)

    def members(self, name: Label) -> tuple[Label, ...]:
        """Return the labels that make up a class."""
        return tuple(label for label, its_class in self.class_of if its_class == name)
