"""Normal class models: truths to measure estimates against."""

from dataclasses import replace
from typing import Any

import numpy as np

from rocfold.core.arguments import float_or_none, read_seed, whole_number
from rocfold.core.arrays import Floats, Ints, frozen
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion, square_axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import NameIndex
from rocfold.core.priors import EQUAL, read_priors
from rocfold.core.systems import SCORE, UNNAMED_SYSTEM, Source, System
from rocfold.families.cuts.cutpoints import CutpointsFamily
from rocfold.families.public import Family
from rocfold.functionals.public import Functional, bare_functional
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.manifold.manifold import Manifold
from rocfold.manifold.summaries import Summary, volume
from rocfold.ordering.cuts import cuts_between
from rocfold.points.building import recorded
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.public import Policy, bare_policy, public_policy
from rocfold.runtime.caching import cached_property

_GRID_CELLS = 300_000
_MOST_CLASSES = 20


class GaussianModel:
    """One normal score per class. The classes are in the order in which cuts decide them.

    `labels` defaults to 0, 1, 2, … and `priors` to equal ones. Of two classes, the second is
    positive.
    """

    def __init__(
        self, means: Any, deviations: Any = 1.0, *, labels: Any = None, priors: Any = None
    ) -> None:
        try:
            both = np.array(np.broadcast_arrays(means, deviations), dtype=np.float64)
        except (TypeError, ValueError):
            both = np.empty(0)
        if both.ndim != 2 or not 2 <= both.shape[1] <= _MOST_CLASSES:
            raise InputError(
                f"Give from 2 to {_MOST_CLASSES} means, and a deviation for each or all."
            )
        if not np.isfinite(both).all() or (both[1] <= 0).any():
            raise InputError("The means must be finite, and the deviations finite and above zero.")
        self.means, self.deviations = frozen(both)
        self.labels = square_axes(len(self.means), labels, None).labels
        self._axes = Axes.build(self.labels, order=self.labels)
        shares = (read_priors(priors) or EQUAL).resolve(self.labels)
        if not shares.all():
            raise InputError("A model's `priors=` must all be above zero.")
        self.priors = frozen(shares / shares.sum())

    def __repr__(self) -> str:
        return f"GaussianModel({self.means.tolist()}, {self.deviations.tolist()})"

    def confusion(self, cuts: Any) -> Confusion:
        """The true confusion, as shares of all events, of cuts or of a policy on the score."""
        if isinstance(cuts, Policy) and bare_policy(cuts).cut_points() is not None:
            return self._confusion_of(cuts)
        given = (
            list(cuts) if isinstance(cuts, list | tuple | np.ndarray) and np.ndim(cuts) else [cuts]
        )
        places = np.array([float_or_none(cut) for cut in given], dtype=np.float64)
        if len(places) != len(self.labels) - 1 or not np.array_equal(np.sort(places), places):
            raise InputError(
                f"Give {len(self.labels) - 1} cuts in ascending order, or a policy of cuts; "
                f"got {cuts!r}."
            )
        return Confusion(self._masses(places), self._axes)

    def _confusion_of(self, policy: Policy) -> Confusion:
        """Each stretch between cuts gets whatever the policy decides inside it."""
        cuts = bare_policy(policy).cut_points()
        assert cuts is not None
        cuts = np.unique(cuts[np.isfinite(cuts)])
        inside = cuts_between(np.r_[-np.inf, cuts], np.r_[cuts, np.inf])
        extra = tuple(own for own in policy.decisions if NameIndex(self.labels).find(own) is None)
        axes = replace(self._axes, decisions=self.labels + extra)
        decided = [NameIndex(axes.decisions).find(own) or 0 for own in policy.predict(inside)]
        return Confusion(self._masses(cuts) @ np.eye(len(axes.decisions))[decided], axes)

    def draw(self, events_per_class: int, *, rng: Any = 0) -> tuple[Any, Floats]:
        """The truth and the scores of independent events."""
        size = whole_number("The number of events", events_per_class, 1)
        codes: Ints = np.tile(np.arange(len(self.labels)), size)
        noise = np.random.default_rng(read_seed(rng)).normal(size=len(codes))
        return np.array(self.labels)[codes], self.means[codes] + self.deviations[codes] * noise

    def best(self, functional: Functional | str | None = None) -> OperatingPoint:
        """The best cuts, found on a fine grid and then polished on the closed form."""
        from scipy.optimize import minimize

        objective = Objective(Goal(bare_functional(functional)), self._grid.events)
        start = self._grid.search(objective).policy
        cuts, finite = start.cuts.copy(), np.isfinite(start.cuts)

        def merit(free: Floats) -> float:
            cuts[finite] = np.sort(free)
            return objective.merit(self._masses(cuts))

        if finite.any():
            steps = (
                np.vstack([np.zeros(finite.sum()), np.eye(finite.sum())]) * self.deviations.min()
            )
            options = {
                "initial_simplex": cuts[finite] + 1e-3 * steps,
                "xatol": 1e-9,
                "fatol": 1e-15,
            }
            merit(minimize(merit, cuts[finite], method="Nelder-Mead", options=options).x)
        policy = public_policy(replace(start, cuts=cuts))
        confusion = self._confusion_of(policy)
        value = float(objective.measure.values(confusion.counts))
        return recorded(OperatingPoint(value, False, None, confusion, policy), objective)

    def vus(self) -> Summary:
        """The chance that one event of each class comes out in order; for two classes, the AUC."""
        return volume(self._grid.events, self._grid.line, self.labels)

    def manifold(self, size: int = 2000, *, rng: Any = 0) -> Manifold:
        """A sample of the true manifold of thresholds or cut-points."""
        return Family(self._grid).manifold(size, exact=False, rng=rng)

    def _masses(self, cuts: Floats) -> Floats:
        from scipy.special import ndtr

        z = (np.r_[-np.inf, cuts, np.inf] - self.means[:, None]) / self.deviations[:, None]
        # From the nearer tail, so that small rates keep their digits.
        rates = np.where(z[:, :-1] > 0, -np.diff(ndtr(-z)), np.diff(ndtr(z)))
        return np.asarray(self.priors[:, None] * rates)

    @cached_property
    def _grid(self) -> CutpointsFamily:
        """The model as weighted events, one per class and narrow cell, with its true mass."""
        from scipy.special import ndtri

        classes = len(self.labels)
        per_class = _GRID_CELLS // classes**2
        z = np.r_[ndtri((np.arange(per_class) + 0.5) / per_class), np.linspace(-9, 9, 500)]
        cuts = np.unique(self.means[:, None] + self.deviations[:, None] * z)
        middles = np.r_[cuts[0] - 1, (cuts[1:] + cuts[:-1]) / 2, cuts[-1] + 1]
        masses = self._masses(cuts)
        codes, cells = np.nonzero(masses > 0)
        system = System(Source(UNNAMED_SYSTEM, SCORE), middles[cells])
        return CutpointsFamily(Events(self._axes, codes, masses[codes, cells]), system)
