"""Several detectors' marks, gathered into clusters that each stand for one object."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats, Ints
from rocfold.core.marks import Marks
from rocfold.runtime.threads import checkpoint

# These are part of the policy format, and `standalone` repeats them. A mark joins a cluster whose
# box it overlaps by more than this, or whose point is nearer than the fusion's reach.
LEAST_CLOSENESS = 0.5
_DECIMALS = 9
# A kernel returns after about this many pairs of marks.
_PAIRS_AT_ONCE = 50_000_000


@dataclass(frozen=True, eq=False)
class Clusters:
    """Each cluster's image, class and place, and what there is to judge it by.

    `evidence` has a row for each detector's logit, with NaN where it has no mark in the cluster.
    Then come a row for how well the cluster's marks agree, and one for how close it is to a
    stronger cluster, whose target it may only repeat.
    """

    images: Ints
    classes: Ints
    places: Floats
    evidence: Floats

    def scored(self, scores: Floats) -> Marks:
        """Return the clusters as marks with these scores."""
        return Marks(self.images, self.classes, self.places, scores)


def gather(detectors: Sequence[Marks], reach: float) -> Clusters:
    """Return the clusters of marks whose scores are the logits of their being hits.

    A cluster has at most one mark of each detector. Its place is the mean of theirs, weighted by
    their chances of being hits, which puts every detector's scores on one scale.
    """
    marks = Marks.stacked(detectors)
    sources = np.repeat(np.arange(len(detectors)), list(map(len, detectors)))
    sets = marks.images * (marks.classes.max(initial=0) + 1) + marks.classes
    order = np.lexsort((-marks.scores, sets))
    marks = marks.take(order)
    sources = sources[order]
    starts = np.r_[np.flatnonzero(np.diff(sets[order], prepend=-1)), len(marks)]
    weights = 1 / (1 + np.exp(-np.clip(marks.scores, -30, 30)))
    members = np.full((len(marks), len(detectors)), -1, np.int32)
    centres = np.zeros_like(marks.places)
    masses, agreement, crowding = np.zeros((3, len(marks)))
    step = max(1, _PAIRS_AT_ONCE // int(np.diff(starts).max(initial=1)) ** 2)
    count = 0
    for first in range(0, len(starts) - 1, step):
        checkpoint()
        count = kernels.marks.gather(
            starts[first : first + step + 1],
            sources,
            marks.places,
            weights,
            reach,
            LEAST_CLOSENESS,
            count,
            members,
            centres,
            masses,
            agreement,
            crowding,
        )
    members = members[:count]
    logits = np.where(members >= 0, marks.scores[members], np.nan).T
    evidence = np.vstack([logits, agreement[:count], crowding[:count]]).round(_DECIMALS)
    examples = members.max(axis=1)
    return Clusters(marks.images[examples], marks.classes[examples], centres[:count], evidence)
