"""From an estimator's `cv` to its splits, and to the events that their test rows make."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, check_cv

from rocfold._scoring import Features
from rocfold.core.aliases import ColumnLike
from rocfold.core.arrays import Cells, Ints, Mask
from rocfold.core.errors import InputError, listing, warn
from rocfold.core.events import Events

# A number of folds, a splitter, an iterable of splits, or "prefit".
CrossValidation = Any

# What scikit-learn takes `cv=None` for.
_DEFAULT_FOLDS = 5


class Split(NamedTuple):
    """The rows that a classifier is fitted on, and those that it then scores."""

    train: Ints
    test: Ints


def make_splits(
    cv: CrossValidation,
    X: Features,
    y: Cells,
    events: Events,
    groups: ColumnLike | None,
    split_params: dict[str, Any],
) -> list[Split]:
    """Return the splits that can be fitted and tested, and warn of any that may mislead.

    `events` are `y` and `groups` as they were read. A splitter gets those two as they were given.
    """
    if cv is None:
        cv = _DEFAULT_FOLDS
    if isinstance(cv, Integral) and events.groups is not None:
        pairs = _grouped_folds(int(cv), events)
    else:
        keywords = dict(split_params)
        # Under metadata routing, a splitter may have asked for groups of its own, by an alias.
        own_groups = keywords.pop("groups", groups)
        pairs = check_cv(cv, y, classifier=True).split(X, y, own_groups, **keywords)
    # Indexing turns a mask or a list into row numbers.
    rows = np.arange(len(y))
    splits = [Split(rows[_as_index(train)], rows[_as_index(test)]) for train, test in pairs]
    splits = _with_two_classes_to_fit([split for split in splits if len(split.test)], events)
    _check_tested_classes(splits, events)
    _warn_of_unfitted_classes(splits, events)
    _warn_of_shared_groups(splits, events)
    return splits


def _as_index(rows: Ints | Mask) -> Ints | Mask:
    # NumPy would take a tuple for several axes, and an empty list for floats.
    return np.asarray(rows, dtype=None if len(rows) else np.intp)


def _grouped_folds(folds: int, events: Events) -> Iterable[tuple[Ints, Ints]]:
    """Return stratified folds that keep each group's rows together."""
    group_count = int(events.group_codes.max()) + 1
    if group_count < folds:
        raise InputError(
            f"`cv=` asks for {folds} folds, but `groups=` holds only {group_count}, and a group is "
            "never split. Use fewer folds, or add groups."
        )
    return list(StratifiedGroupKFold(folds).split(events.codes, events.codes, events.group_codes))


def _are_present(events: Events, rows: Ints) -> Mask:
    """Return which classes have an event among these rows."""
    return np.bincount(events.codes[rows], minlength=len(events.axes.labels)) > 0


def _names(events: Events, classes: Mask) -> str:
    return listing([events.axes.labels[code] for code in np.flatnonzero(classes)])


def _with_two_classes_to_fit(splits: list[Split], events: Events) -> list[Split]:
    """Return the splits that train on two classes or more. A fit to one has nothing to tune."""
    usable = [split for split in splits if _are_present(events, split.train).sum() > 1]
    if not usable:
        raise InputError(
            "`cv=` gives no split that trains on two classes and tests some rows. "
            "Use other splits, such as stratified folds."
        )
    if len(usable) < len(splits):
        warn(
            f"{len(splits) - len(usable)} of the {len(splits)} splits in `cv=` train on fewer than "
            "two classes, so they take no part in the tuning."
        )
    return usable


def _check_tested_classes(splits: list[Split], events: Events) -> None:
    is_tested = np.any([_are_present(events, split.test) for split in splits], axis=0)
    if is_tested.all():
        return
    problem = f"The splits in `cv=` test no event of {_names(events, ~is_tested)}"
    if is_tested.sum() < 2:
        raise InputError(
            f"{problem}, so there is nothing to tune. Add events, or use other splits."
        )
    warn(f"{problem}, so the policy is tuned on the other classes alone.")


def _warn_of_unfitted_classes(splits: list[Split], events: Events) -> None:
    is_always_fitted = np.all([_are_present(events, split.train) for split in splits], axis=0)
    if not is_always_fitted.all():
        warn(
            f"Some splits in `cv=` train on no event of {_names(events, ~is_always_fitted)}, which "
            "gets the least possible score there. Add events, or use other splits."
        )


def _warn_of_shared_groups(splits: list[Split], events: Events) -> None:
    groups = events.groups
    if groups is None:
        return
    if any(np.isin(groups[split.test], groups[split.train]).any() for split in splits):
        warn(
            "The splits in `cv=` train and test on the same group, so the figures may be too good. "
            "Give a number of folds, or a splitter that keeps groups together."
        )


@dataclass(frozen=True)
class TestedRows:
    """The rows that some splits test, ascending, each as often as it is tested."""

    rows: Ints
    # Where each of them is among the splits' test rows, taken one split after another.
    places: Ints

    @staticmethod
    def of(splits: list[Split]) -> "TestedRows":
        """Return the rows that these splits test."""
        rows = np.concatenate([split.test for split in splits])
        places = np.argsort(rows, kind="stable")
        return TestedRows(rows[places], places)

    def options(self, events: Events) -> dict[str, Any]:
        """Return the keywords that tell an analysis these rows' weights and groups.

        The scores of one row are no independent events. So they share its weight, and are one
        group or part of one, which keeps them together in folds, intervals and guarantees.
        """
        tested = events.take(self.rows)
        times_tested = np.bincount(self.rows)[self.rows]
        if times_tested.max() == 1:
            return {"weights": tested.weights, "group": tested.groups}
        return {
            "weights": tested.weights_or_ones / times_tested,
            "group": self.rows if tested.groups is None else tested.groups,
            # A share of a weight is no count of events.
            "repeats": False,
        }
