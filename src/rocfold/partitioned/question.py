"""A study on Dask: its events, and how what is tuned on them is to be judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocfold.core.arrays import Floats, Ints
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.events import Events
from rocfold.goals.objective import Objective
from rocfold.inference.folds import fold_shortfall, shortfall_in
from rocfold.inference.held_out import WIDENING, gain, held_out
from rocfold.inference.splits import Splits
from rocfold.learning.learner import Fit
from rocfold.partitioned.decisions import Decided, Lineup, decided_in
from rocfold.partitioned.grids import Fold, FoldedGrid
from rocfold.partitioned.plans import Plan, Result
from rocfold.partitioned.streams import RowsMovedError, Stream
from rocfold.points.figures import Estimate, HeldOut
from rocfold.study.study import Study

# One learner's fit on all the events, and without each fold.
Fits = dict[Fold, Fit]

# Each worker deals its own events, so the client knows no event's fold.
_UNKNOWN_FOLDS = np.empty(0, dtype=np.int32)


@dataclass(frozen=True)
class Question:
    """A `study` whose events and systems are only a sample, and the `stream` of them all.

    `test` has any test events that stay on the cluster. Those that fit in memory are the study's.
    """

    study: Study
    stream: Stream
    test: Stream | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the systems."""
        return tuple(system.source.name for system in self.study.systems)

    @property
    def widening(self) -> float:
        """How much wider its intervals are than those of one fixed policy."""
        return WIDENING if self.test is None else 1.0

    @property
    def _asks_for_folds(self) -> bool:
        return not {"folds", "group"}.isdisjoint(self.study.settings.given)

    def answered_by(self, plan_for: Callable[["Question"], Plan[Result]]) -> tuple[Study, Result]:
        """Return the study and the plan's result. Folds that nobody asked for may be given up."""
        try:
            return self.study, self.stream.run(plan_for(self))
        except RowsMovedError as error:
            if self._asks_for_folds:
                raise
            doubts = (*self.study.doubts, f"there are no held-out figures. {error}")
        study = replace(self.study, doubts=doubts)
        return replace(self, study=study, stream=self.stream.without_folds()).answered_by(plan_for)

    def splits(self, folded: FoldedGrid) -> Splits:
        """Return the folds of a grid's events, if every search without one has all the classes."""
        count = self.stream.reader.dealer.count
        shortfall = self._shortfall(folded.fold_sizes, count) if count else None
        if shortfall is None:
            return Splits(count, _UNKNOWN_FOLDS)
        return Splits(0, _UNKNOWN_FOLDS, shortfall if self._asks_for_folds else None)

    def _shortfall(self, fold_sizes: Ints, count: int) -> str | None:
        labels = self.study.events.axes.labels
        shortfall = shortfall_in(fold_sizes.sum(axis=0), "event", labels, count)
        in_one_fold = np.flatnonzero(np.count_nonzero(fold_sizes, axis=0) == 1)
        if shortfall is not None or not len(in_one_fold):
            return shortfall
        unit = "events" if self.stream.reader.roles.group is None else "groups"
        return (
            f"all the {unit} of class {labels[in_one_fold[0]]!r} fell into one fold, so there are "
            f"no held-out figures. Add {unit} of it, or if it has several, try another `rng=`."
        )

    def can_judge(self, splits: Splits) -> bool:
        """Return whether there are folds or test events on the cluster."""
        return self.test is not None or splits.count > 0

    def decided(self, fits: Mapping[str, Fits], lineups: Sequence[Lineup]) -> Plan[list[Decided]]:
        """Return what the fits of these names decide on the test events, or on their own folds."""
        stream = self.test or self.stream
        folds: Sequence[Fold] = range(stream.reader.dealer.count) or [None]
        contenders = {name: [own[fold].policy for fold in folds] for name, own in fits.items()}
        plan = decided_in(stream.reader, contenders, lineups)
        if self.test is None:
            return (yield from plan)
        by_lineup = self.test.run(plan)
        _check_test_events(by_lineup)
        return by_lineup

    def confirmed(self, splits: Splits, events: Events) -> Splits:
        """Return the folds, unless these held-out events show that a class has too few groups."""
        if events.groups is None or not splits.count:
            return splits
        shortfall = fold_shortfall(events, splits.count)
        return splits if shortfall is None else Splits(0, _UNKNOWN_FOLDS, shortfall)

    def figures(self, events: Events, decided: Ints, widening: float | None = None) -> HeldOut:
        """Return the value of held-out decisions and of each limit, with their intervals."""
        objective = Objective(self.study.goal, events)
        return held_out(events, decided, objective, self.study.seed, widening or self.widening)

    def gain(self, decided: Decided, name: str, on: str) -> Estimate:
        """Return how much better one contender's held-out decisions are than another's.

        It rests on the events that both could decide.
        """
        rows = (decided.by[name] >= 0) & (decided.by[on] >= 0)
        events = decided.events.take(rows)
        measure = self.study.goal.functional.bind(events.axes)
        seed = self.study.seed
        return gain(
            events, decided.by[name][rows], decided.by[on][rows], measure, seed, self.widening
        )


def tuned_in_folds(fits: Fits) -> Floats | None:
    """Return the sum of the folds' policies' confusions on the events that tuned them, if any."""
    counts = [fit.tuned_counts for fold, fit in fits.items() if fold is not None]
    return np.sum(counts, axis=0) if counts else None


def folds_of(splits: Splits) -> list[Fold]:
    """Return what each search must not see: first nothing, and then each fold."""
    return [None, *range(splits.count)]


def _check_test_events(by_lineup: Sequence[Decided]) -> None:
    """Raise an error or warn, as in memory, if rows or whole classes cannot be judged."""
    lost = max(decided.dropped + decided.undecided for decided in by_lineup)
    if lost:
        warn(f"{lost} of the new rows have a missing value, and were left out.")
    for decided in by_lineup:
        if not all((own >= 0).any() for own in decided.by.values()):
            raise InputError("None of the new rows can be used.")
    events = by_lineup[0].events
    absent = [label for label, total in zip(events.axes.labels, events.totals) if not total]
    if absent:
        warn(f"the new events have none of {listing(absent)}, whose errors go uncounted.")
