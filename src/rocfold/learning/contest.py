"""The evidence that some events give between the candidates that were fitted to them."""

from collections.abc import Callable, Mapping, Sequence

from rocfold.core.arrays import Ints
from rocfold.goals.by_condition import merit_in_each
from rocfold.goals.goal import Goal
from rocfold.goals.objective import Objective
from rocfold.goals.ties import improves
from rocfold.inference.held_out import gain
from rocfold.inference.splits import Splits
from rocfold.learning.best_of import least_merit
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit
from rocfold.learning.score_fusion import INNER_FOLDS
from rocfold.runtime.caching import cached_property


class Contest:
    """The candidates' `fits` to a dataset, by name.

    `decided_in_folds` cross-validates a candidate, which is done only if that could matter.
    """

    def __init__(
        self,
        fits: Mapping[str, Fit],
        data: Dataset,
        goal: Goal,
        decided_in_folds: Callable[[str, Splits], Ints],
    ) -> None:
        self._fits = fits
        self._data = data
        self._goal = goal
        self._decided_in_folds = decided_in_folds
        self._objective = Objective(goal, data.events)
        self._unseen = {name: fit.unseen for name, fit in fits.items() if fit.unseen is not None}

    @cached_property
    def _splits(self) -> Splits:
        return Splits.of(self._data.events, INNER_FOLDS, self._goal.seed)

    def winner(self, favourite: str, challengers: Sequence[str]) -> str:
        """Return the favourite, unless it breaks the limits or a challenger is shown to beat it."""
        fits = self._fits
        if self._goal.chooses_before_testing:
            # The evidence for a challenger would come from the events that test the guarantee.
            return favourite
        if not Objective.has_value(fits[favourite].merit):
            return least_merit({name: fits[name] for name in (favourite, *challengers)})
        for name in sorted(challengers, key=lambda name: fits[name].merit + self._price_of(name)):
            if Objective.has_value(fits[name].merit) and self._is_shown_better(name, favourite):
                return name
        return favourite

    def shared_or_by_condition(self, shared: str, by_condition: str) -> str:
        """Return the better of a shared candidate and the same one by condition.

        Errors are too few to tell them apart on most samples, so the likelihood has the first say.
        """
        # A guarantee in each condition would otherwise make them all pay for the smallest one.
        is_guaranteed_in_each = bool(self._goal.in_each_of) and self._goal.risk is not None
        if self._fits[by_condition].has_evidence or is_guaranteed_in_each:
            return self.winner(by_condition, [shared])
        return self.winner(shared, [by_condition])

    def unseen_merit(self, name: str) -> float:
        """Return a candidate's merit on events that it had not seen, unless it is not feasible."""
        merit = self._fits[name].merit
        if not Objective.has_value(merit):
            return merit
        return self._merit_of(self._unseen_decisions(name), name)

    def _merit_of(self, decided: Ints, name: str) -> float:
        # Each was tuned to keep the limits, so a slight miss here is chance.
        merit = self._objective.without_limits().merit(self._data.events.count(decided))
        return merit + self._price_of(name)

    def _price_of(self, name: str) -> float:
        """Return what a candidate's price adds to its merit."""
        prices = self._goal.prices
        if prices is None or not prices.add_to_costs:
            return 0.0
        return self._fits[name].price or 0.0

    def _is_shown_better(self, name: str, favourite: str) -> bool:
        fit = self._fits[name]
        if name not in self._unseen:
            # A policy flatters itself on its own events. If it cannot win even there, no folds are
            # run.
            flattering = fit.family.decide(fit.policy)
            if not self._beats(flattering, name, favourite) or not self._splits.count:
                return False
        decided = self._unseen_decisions(name)
        return self._beats(decided, name, favourite) and not self._oversteps(decided, favourite)

    def _oversteps(self, decided: Ints, favourite: str) -> bool:
        """Return whether these decisions go beyond the limits, and further than the favourite's.

        A gain may have been bought that way, even if the events are too few to show a limit broken.
        """
        events = self._data.events
        merit = merit_in_each(self._objective, events, decided)
        if Objective.has_value(merit):
            return False
        return merit > merit_in_each(self._objective, events, self._unseen_decisions(favourite))

    def _beats(self, decided: Ints, name: str, favourite: str) -> bool:
        if not improves(self._merit_of(decided, name), on=self.unseen_merit(favourite)):
            return False
        rival = self._unseen_decisions(favourite)
        gained = gain(self._data.events, decided, rival, self._objective.measure, self._goal.seed)
        return gained.interval[0] > self._price_of(name) - self._price_of(favourite)

    def _unseen_decisions(self, name: str) -> Ints:
        if name not in self._unseen:
            self._unseen[name] = self._decided_in_folds(name, self._splits)
        return self._unseen[name]
