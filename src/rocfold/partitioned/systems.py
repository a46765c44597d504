"""One line of scores on Dask: its searches are narrowed to few events, and end in memory."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rocfold.analysis.areas import AUC, measure_for
from rocfold.core.labels import Label
from rocfold.core.systems import LABELS, Source, System
from rocfold.families.public import AbsentEvents
from rocfold.families.registry import build_family
from rocfold.families.system import AnySystemFamily
from rocfold.goals.objective import Objective
from rocfold.inference.areas import swept_area
from rocfold.inference.splits import Splits
from rocfold.learning.best_of import least_merit
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import Fit, tune
from rocfold.manifold.summaries import Summary
from rocfold.partitioned import cuts, ranges
from rocfold.partitioned.blocks import View
from rocfold.partitioned.grids import Fold, FoldedGrid, first_edges
from rocfold.partitioned.narrowing import Narrowed, ReducedEvents, stand_ins
from rocfold.partitioned.plans import Plan, together
from rocfold.partitioned.question import Fits, Question, folds_of, tuned_in_folds
from rocfold.partitioned.streams import not_on_dask
from rocfold.points.figures import HeldOut
from rocfold.results.findings import Summaries, SystemFindings
from rocfold.runtime.threads import run_each

EVENTS_ON_THE_CLUSTER = AbsentEvents(str(not_on_dask("A manifold, plot, report or further search")))


@dataclass(frozen=True, eq=False)
class Counted:
    """One system's first grid, its `family` on stand-ins for that, and the folds of its events."""

    folded: FoldedGrid
    family: AnySystemFamily
    splits: Splits

    @property
    def size(self) -> int:
        """The number of its events."""
        return int(self.folded.sums.sizes.sum())

    @property
    def dropped(self) -> dict[Label | None, int]:
        """How many rows of each class were lost to missing values; None is no truth."""
        by_label = zip((None, *self.family.labels), self.folded.dropped.tolist())
        return {label: count for label, count in by_label if count}

    def findings(self, fits: Fits, summaries: Summaries, figures: HeldOut | None) -> SystemFindings:
        """Return the system's findings, given its fits."""
        return SystemFindings(
            family=family_of(fits[None]),
            fit=fits[None],
            events=self.size,
            dropped=self.dropped,
            summaries=summaries,
            held_out=figures,
            tuned_in_folds=tuned_in_folds(fits),
        )


def counted_systems(question: Question) -> Plan[dict[str, Counted]]:
    """Return each system's first counts by name, from one pass."""
    plans = [_counted(question, sample) for sample in question.study.systems]
    return dict(zip(question.names, (yield from together(plans))))


def _counted(question: Question, sample: System) -> Plan[Counted]:
    source = sample.source
    if source.form == LABELS:
        edges = np.arange(1.0, len(source.classes))
    else:
        edges = first_edges(sample.values, cuts.STRIPS)
    folded = yield from FoldedGrid.over(View((source.name,)), [edges])
    family = _family_on(question, source, stand_ins(folded.whole))
    Objective(question.study.goal, family.events).checked()
    return Counted(folded, family, question.splits(folded))


def dataset_of(question: Question, sources: Sequence[Source], few: ReducedEvents) -> Dataset:
    """Return the few events that a search was narrowed to, with each system's family on them."""
    events = few.events(question.stream.reader.axes)
    where = question.stream.partitions.where
    events.require_two_classes(f"In the rows that can be used of {where}, the truth")
    family_type = question.study.settings.systems.family
    families = []
    for source, scores in zip(sources, few.scores):
        values = scores.astype(np.int64) if source.form == LABELS else scores
        families.append(build_family(family_type, events, System(source, values)))
    return Dataset(events, families)


def _family_on(question: Question, source: Source, few: ReducedEvents) -> AnySystemFamily:
    return dataset_of(question, [source], few).families[source.name]


def tuned_systems(question: Question, systems: Mapping[str, Counted]) -> Plan[dict[str, Fits]]:
    """Return each system's best policy on all the events, and without each fold."""

    def fits_of(system: Counted) -> Plan[Fits]:
        fits, _ = yield from tuned_system(question, system)
        return fits

    return dict(zip(systems, (yield from together(list(map(fits_of, systems.values()))))))


def tuned_system(question: Question, system: Counted) -> Plan[tuple[Fits, Narrowed]]:
    """Return the same for one system, with the events that its searches were narrowed to."""
    family_on = functools.partial(_family_on, question, system.family.source)
    return best_cuts(question, system.folded, folds_of(system.splits), family_on)


def best_cuts(
    question: Question,
    folded: FoldedGrid,
    folds: Sequence[Fold],
    family_on: Callable[[ReducedEvents], AnySystemFamily],
) -> Plan[tuple[Fits, Narrowed]]:
    """Return the best policy on a grid's one score without each fold, and the narrowed events."""
    goal = question.study.goal
    coarse = family_on(stand_ins(folded.whole))
    if coarse.is_fixed:
        nothing = np.zeros(folded.whole.sizes.shape, dtype=bool)
        narrowed = Narrowed(folded, dict.fromkeys(folds, nothing), None)
    else:
        narrowed = yield from cuts.narrowed(folded, folds, coarse, goal, len(question.names))

    def fit_without(fold: Fold) -> Fit:
        fit = tune(family_on(narrowed.without(fold)), goal)
        # Only a fold's policy and merit are needed, so its events are let go.
        return fit if fold is None else replace(fit, family=coarse)

    return dict(zip(folds, run_each(fit_without, folds))), narrowed


def family_of(fit: Fit) -> AnySystemFamily:
    """Return the family of one of the `best_cuts`."""
    return cast(AnySystemFamily, fit.family)


def choices_among(fits: Mapping[str, Fits]) -> dict[Fold, str]:
    """Return the name of the best fit on all the events, and without each fold that all have."""
    folds = min(fits.values(), key=len)
    return {fold: least_merit({name: own[fold] for name, own in fits.items()}) for fold in folds}


def as_chosen(fits: Mapping[str, Fits], choices: Mapping[Fold, str]) -> Fits:
    """Return the fits of the learner that makes these choices."""
    return {fold: fits[name][fold] for fold, name in choices.items()}


def summarised(question: Question, systems: Mapping[str, Counted]) -> Plan[dict[str, Summaries]]:
    """Return each system's exact AUC, if it has one. With weights or groups it has no interval."""
    reader = question.stream.reader
    sides = {name: own for name, system in systems.items() if (own := _sides_of(system))}
    grids = [systems[name].folded for name in sides]
    spreads = yield from ranges.spreads_over(grids, list(sides.values()), question.stream.client)
    summaries = dict.fromkeys(systems, Summaries())
    for name, spread in zip(sides, spreads):
        summaries[name] = Summaries(
            auc=Summary(spread.area, chance=0.5, parts={}),
            auc_interval=swept_area(spread).interval() if reader.roles.are_plain else None,
        )
    return summaries


def _sides_of(system: Counted) -> list[int] | None:
    """Return the codes of the negative and the positive class, if the system has an AUC."""
    family = system.family
    axes = family.events.axes
    has_both = family.events.totals[axes.in_library].all()
    if measure_for(family.events, family.system) != AUC or not has_both:
        return None
    # A label's code is its place in the library, whichever class is positive.
    sides = axes.library if family.source.form == LABELS else axes.sides_or_order("An AUC")
    return [axes.labels.index(side) for side in sides]
