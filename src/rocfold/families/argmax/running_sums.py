"""An objective as the few running sums through which `kernels.climbing` follows it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rocfold import kernels
from rocfold.core.arrays import Floats
from rocfold.goals.losses import Outcomes
from rocfold.goals.objective import Objective

if TYPE_CHECKING:
    from rocfold.kernels.climbing import Margins, Ratios

# A running sum may pass a limit by this much rounding error. Each sweep is then counted afresh.
_SUMMING_ERROR = 1e-13


@dataclass(frozen=True, eq=False)
class RunningSums:
    """What does not change along a climb. The arrays are those of `kernels.climbing.Ratios`."""

    objective: Objective
    terms: Floats
    floors: Floats
    signs: Floats
    worst: Floats

    @staticmethod
    def of(objective: Objective, outcomes: Outcomes) -> "RunningSums | None":
        """Return them if every limit is a ratio, and the goal is one or is of the margins."""
        measures = [measure for _, measure in objective.limits]
        worst = [limit.lenient for limit, _ in objective.limits]
        if objective.measure.margin_form() is None:
            measures.insert(0, objective.measure)
            worst.insert(0, 0.0)
        terms = np.empty((objective.axes.wrong.size, len(measures), 2))
        for index, measure in enumerate(measures):
            of_ratio = measure.ratio_terms(objective.totals)
            if of_ratio is None:
                return None
            terms[:, index] = np.reshape(of_ratio, (2, -1)).T
        least_terms = np.abs(terms).min(axis=0, where=terms != 0, initial=np.inf)
        signs = np.array([measure.sign for measure in measures], dtype=np.float64)
        slack = _SUMMING_ERROR * (np.array(worst) != 0)
        floors = least_terms * outcomes.weights.min() / 2
        return RunningSums(objective, terms, floors, signs, signs * worst + slack)

    def at(self, counts: Floats) -> tuple["Ratios", "Margins | None", Floats]:
        """Return the kernel's last three arguments, with the sums of this confusion."""
        width = counts.shape[1]
        all_sums = np.zeros(2 * width + self.floors.size)
        hits, made, ratio_sums = np.split(all_sums, [width, 2 * width])
        ratio_sums[:] = np.einsum("c,crs->rs", counts.ravel(), self.terms).ravel()
        ratios = kernels.climbing.Ratios(
            self.terms, ratio_sums.reshape(-1, 2), self.floors, self.signs, self.worst
        )
        measure = self.objective.measure
        form = measure.margin_form()
        if form is None:
            return ratios, None, all_sums

        totals = self.objective.totals
        right = self.objective.axes.right.astype(np.int64)
        scale = measure.mass_per_count(totals)
        scale = scale / (scale @ totals)
        hits[:] = np.bincount(right, counts[np.arange(len(right)), right] * scale, width)
        made[:] = np.einsum("t,td->d", scale, counts)
        due = np.bincount(right, totals * scale, width).astype(np.float64)
        name, power = form
        kind = getattr(kernels.margins, name)
        margins = kernels.climbing.Margins(kind, power, hits, made, due, right, scale)
        return ratios, margins, all_sums
