"""A system's outputs for some events, and the description by which a policy finds more of them."""

from dataclasses import dataclass

import numpy as np

from rocfold.core.arrays import Cells, Floats, Ints, Mask
from rocfold.core.errors import InputError
from rocfold.core.labels import Label
from rocfold.runtime.caching import cached_property

SCORE, CLASS_SCORES, LABELS = ("score", "class-scores", "labels")


@dataclass(frozen=True)
class Source:
    """What a system's output looks like.

    `classes` names the per-class scores, or the labels that it may give. `columns` are the
    table's own names for them, if it came from a table.
    """

    name: str
    form: str
    classes: tuple[Label, ...] = ()
    columns: tuple[str, ...] = ()
    lower: bool = False
    missing_value: Label | None = None
    # The classes of a bare array that still has confusers' columns, which are never read.
    all_classes: tuple[Label, ...] = ()
    # Whether, and as what, the rows are made to add up to 1 again without those columns.
    renormalise: str | None = None


@dataclass(frozen=True, eq=False)
class System:
    """Scores (negated if `lower`, NaN if missing), or label codes (−1 if missing)."""

    source: Source
    values: Cells

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Mask) -> "System":
        return System(self.source, self.values[rows])

    @cached_property
    def missing(self) -> Mask:
        absent = self.values < 0 if self.source.form == LABELS else np.isnan(self.values)
        return np.asarray(absent if absent.ndim == 1 else absent.any(axis=1))


def are_probabilities(scores: Cells) -> bool:
    """Whether each row is a distribution, allowing for two printed digits and for empty rows."""
    if scores.ndim != 2 or not ((scores >= 0) & (scores <= 1 + 1e-6)).all():
        return False
    sums = scores.sum(axis=1)
    return bool(((np.abs(sums - 1) <= min(0.1, 0.0051 * scores.shape[1])) | (sums == 0)).all())


def are_log_probabilities(scores: Cells) -> bool:
    with np.errstate(under="ignore"):
        return (
            bool((scores <= 1e-6).all())
            and are_probabilities(np.exp(scores))
            and bool((scores.max(axis=1) > -30).any())
        )


UNNAMED_SYSTEM = "scores"


def refuse_negative(values: Floats, source: Source) -> None:
    if (values < 0).any():
        row, column = np.argwhere(values < 0)[0]
        name = (source.columns or source.classes)[column]
        raise InputError(
            f"System {source.name!r} has the negative score {values[row, column]:g} in column "
            f"{name!r}, at event {row + 1}, but is read as probabilities or other scores that "
            "cannot be negative. For scores of any sign, tune with `family=` offsets."
        )
