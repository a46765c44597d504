"""Normal class models: truths to measure estimates against."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from rocfold.core.aliases import LabelsLike, PriorsLike, SeedLike
from rocfold.core.arguments import float_or_none, read_seed, whole_number
from rocfold.core.arrays import Cells, Floats, Ints, frozen
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion, square_axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import NameIndex
from rocfold.core.priors import EQUAL, read_priors
from rocfold.core.systems import SCORE, UNNAMED_SYSTEM, Source, System
from rocfold.families.cuts.cutpoints import CutpointsFamily
from rocfold.families.public import Family
from rocfold.functionals.public import FunctionalLike, bare_functional
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.manifold.manifold import Manifold
from rocfold.manifold.summaries import Summary, volume
from rocfold.ordering.cuts import cuts_between
from rocfold.points.building import recorded
from rocfold.points.operating_point import OperatingPoint
from rocfold.policies.public import Policy, bare_policy, public_policy
from rocfold.runtime.caching import cached_property

_MOST_CLASSES = 20
# Classes × the cells between the classes' quantiles.
_GRID_CELLS = 300_000
# Quantiles are sparse in the tails, so each class also has even cuts out to so many deviations.
_EVEN_CUTS = 500
_EVEN_REACH = 9
# The first step in polishing the cuts, as a share of the smallest deviation.
_FIRST_STEP = 1e-3


class GaussianModel:
    """A system whose score is normal in each class, so that its true errors are known.

    It serves to simulate events, and to see how near a measured result comes to the truth. The
    classes are in the order in which rising scores decide them. Of two classes, the second is the
    positive one.

    Parameters
    ----------
    means
        The mean score of each class, for 2 to 20 classes.
    deviations
        The standard deviation of the score: one for all the classes, or one for each.
    labels
        The names of the classes. The default is 0, 1, 2, …
    priors
        Each class's share of the events. By default they are equal.

    Attributes
    ----------
    means, deviations, priors : numpy.ndarray
        The mean, the standard deviation and the prior, each with one entry for each class.
    labels : tuple
        The classes.

    Raises
    ------
    InputError
        If the numbers of means, deviations and labels do not agree, or a deviation or a prior is
        not above zero.

    Examples
    --------
    >>> import rocfold as rf
    >>> model = rf.GaussianModel([0, 2], labels=["clutter", "target"])
    >>> model.confusion([1]).rates.round(3)
    array([[0.841, 0.159],
           [0.159, 0.841]])
    >>> truth, scores = model.draw(500)
    >>> measured = rf.auc(truth, scores, positive="target")
    >>> print(f"true AUC {model.vus():.3f}, measured {measured:.3f}")
    true AUC 0.921, measured 0.937
    """

    def __init__(
        self,
        means: ArrayLike,
        deviations: ArrayLike = 1.0,
        *,
        labels: LabelsLike | None = None,
        priors: PriorsLike | None = None,
    ) -> None:
        self.means, self.deviations = _read_normals(means, deviations)
        self.labels = square_axes(len(self.means), labels, None).labels
        self._axes = Axes.build(self.labels, order=self.labels)
        stated = read_priors(priors)
        shares = (EQUAL if stated is None else stated).resolve(self.labels)
        if not shares.all():
            raise InputError("A model's `priors=` must all be above zero.")
        self.priors = frozen(shares / shares.sum())

    def __repr__(self) -> str:
        return f"GaussianModel({self.means.tolist()}, {self.deviations.tolist()})"

    def confusion(self, cuts: ArrayLike | Policy) -> Confusion:
        """Return the true confusion matrix of some cuts on the score.

        Parameters
        ----------
        cuts
            The N − 1 thresholds between N classes, in rising order, or a policy of the kind
            "threshold" or "cutpoints".

        Returns
        -------
        Confusion
            The matrix, whose `counts` are shares of all the events.

        Raises
        ------
        InputError
            If the cuts are too few, too many or out of order.
        """
        if isinstance(cuts, Policy) and bare_policy(cuts).cut_points() is not None:
            return self._confusion_of(cuts)
        return Confusion(self._masses(_read_cuts(cuts, len(self.labels) - 1)), self._axes)

    def _confusion_of(self, policy: Policy) -> Confusion:
        """Return the confusion in which each stretch between cuts has the policy's decision."""
        cuts = bare_policy(policy).cut_points()
        assert cuts is not None
        cuts = np.unique(cuts[np.isfinite(cuts)])
        score_in_each_stretch = cuts_between(np.r_[-np.inf, cuts], np.r_[cuts, np.inf])
        classes = NameIndex(self.labels)
        extra = tuple(decision for decision in policy.decisions if classes.find(decision) is None)
        axes = replace(self._axes, decisions=self.labels + extra)
        decisions = NameIndex(axes.decisions)
        decided = [
            decisions.require(decision, "The policy", "decisions")
            for decision in policy.predict(score_in_each_stretch)
        ]
        return Confusion(self._masses(cuts) @ np.eye(len(axes.decisions))[decided], axes)

    def draw(self, events_per_class: int, *, rng: SeedLike = 0) -> tuple[Cells, Floats]:
        """Return simulated events, which are independent of each other.

        Parameters
        ----------
        events_per_class
            How many events each class gets, whatever the priors.
        rng
            The seed, or a NumPy generator.

        Returns
        -------
        truth : numpy.ndarray
            Each event's class.
        scores : numpy.ndarray
            Each event's score.
        """
        size = whole_number("The number of events", events_per_class, least=1)
        codes: Ints = np.tile(np.arange(len(self.labels)), size)
        noise = np.random.default_rng(read_seed(rng)).normal(size=len(codes))
        return np.array(self.labels)[codes], self.means[codes] + self.deviations[codes] * noise

    def best(self, functional: FunctionalLike = None) -> OperatingPoint:
        """Return the best cuts for the true distributions.

        They are found on a fine grid and then polished on the closed form, so they are not marked
        as proven best.

        Parameters
        ----------
        functional
            What "best" means, as in `evaluate`. By default it is the fewest errors.

        Returns
        -------
        OperatingPoint
            The policy, with its true confusion and value.
        """
        events = self._grid.events
        objective = Objective(Goal(bare_functional(functional).for_classes(events.axes)), events)
        start = self._grid.search(objective).policy
        policy = public_policy(replace(start, cuts=self._polished(start.cuts, objective)))
        confusion = self._confusion_of(policy)
        point = OperatingPoint(
            value=float(objective.measure.values(confusion.counts)),
            optimal=False,
            bound=None,
            confusion=confusion,
            policy=policy,
        )
        return recorded(point, objective)

    def _polished(self, start: Floats, objective: Objective) -> Floats:
        """Return the cuts after a local search on the true masses. Infinite cuts do not move."""
        from scipy.optimize import minimize

        is_free = np.isfinite(start)

        def cuts_with(free: Floats) -> Floats:
            cuts = start.copy()
            cuts[is_free] = np.sort(free)
            return cuts

        def merit(free: Floats) -> float:
            return objective.merit(self._masses(cuts_with(free)))

        count = int(is_free.sum())
        if count == 0:
            return start.copy()
        steps = np.vstack([np.zeros(count), np.eye(count)]) * self.deviations.min()
        options = {
            "initial_simplex": start[is_free] + _FIRST_STEP * steps,
            "xatol": 1e-9,
            "fatol": 1e-15,
        }
        return cuts_with(minimize(merit, start[is_free], method="Nelder-Mead", options=options).x)

    def vus(self) -> Summary:
        """Return the true volume under the ROC surface, which for two classes is the AUC.

        Returns
        -------
        Summary
            The chance that one event of each class comes out in the right order.
        """
        return volume(self._grid.events, self._grid.line, self.labels)

    def manifold(self, size: int = 2000, *, rng: SeedLike = 0) -> Manifold:
        """Return a sample of the true manifold of thresholds or cut-points.

        Parameters
        ----------
        size
            The number of policies to sample.
        rng
            The seed of the sample, or a NumPy generator.

        Returns
        -------
        Manifold
            Their true error matrices.
        """
        return Family(self._grid).manifold(size, exact=False, rng=rng)

    def _masses(self, cuts: Floats) -> Floats:
        """Return the share of all events that each class has in each stretch between the cuts."""
        from scipy.special import ndtr

        z = (np.r_[-np.inf, cuts, np.inf] - self.means[:, None]) / self.deviations[:, None]
        # From the nearer tail, so that small rates keep their digits.
        rates = np.where(z[:, :-1] > 0, -np.diff(ndtr(-z)), np.diff(ndtr(z)))
        return np.asarray(self.priors[:, None] * rates)

    @cached_property
    def _grid(self) -> CutpointsFamily:
        """The model as weighted events, one per class and narrow cell, with its true mass."""
        from scipy.special import ndtri

        per_class = _GRID_CELLS // len(self.labels) ** 2
        quantiles = ndtri((np.arange(per_class) + 0.5) / per_class)
        z = np.r_[quantiles, np.linspace(-_EVEN_REACH, _EVEN_REACH, _EVEN_CUTS)]
        cuts = np.unique(self.means[:, None] + self.deviations[:, None] * z)
        middles = np.r_[cuts[0] - 1, (cuts[1:] + cuts[:-1]) / 2, cuts[-1] + 1]
        masses = self._masses(cuts)
        codes, cells = np.nonzero(masses > 0)
        system = System(Source(UNNAMED_SYSTEM, SCORE), middles[cells])
        return CutpointsFamily(Events(self._axes, codes, masses[codes, cells]), system)


def _read_normals(means: ArrayLike, deviations: ArrayLike) -> tuple[Floats, Floats]:
    """Return a user's means and deviations as read-only arrays, with one of each per class."""
    try:
        both = np.array(np.broadcast_arrays(means, deviations), dtype=np.float64)
    except (TypeError, ValueError):
        both = np.empty(0)
    if both.ndim != 2 or not 2 <= both.shape[1] <= _MOST_CLASSES:
        raise InputError(f"Give from 2 to {_MOST_CLASSES} means, and a deviation for each or all.")
    if not np.isfinite(both).all() or (both[1] <= 0).any():
        raise InputError("The means must be finite, and the deviations finite and above zero.")
    frozen(both)
    return both[0], both[1]


def _read_cuts(cuts: object, count: int) -> Floats:
    """Return a user's cut or cuts as an array, if they are so many and in ascending order."""
    given = [cuts]
    if isinstance(cuts, list | tuple | np.ndarray) and np.ndim(cuts):
        given = list(cuts)
    # What is not a number becomes NaN, and so fails the test of order.
    places = np.array([float_or_none(cut) for cut in given], dtype=np.float64)
    if len(places) != count or not np.array_equal(np.sort(places), places):
        raise InputError(
            f"Give {count} cuts in ascending order, or a policy of cuts; got {cuts!r}."
        )
    return places
