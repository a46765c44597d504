"""One system on Dask: its search is narrowed to few events, and ends in memory."""

from collections.abc import Sequence

import numpy as np

from rocfold.analysis.areas import AUC, measure_for
from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, System
from rocfold.families.public import AbsentEvents
from rocfold.families.registry import FamilyType, build_family
from rocfold.families.system import AnySystemFamily
from rocfold.goals.objective import Objective
from rocfold.inference.areas import swept_area
from rocfold.learning.dataset import Dataset
from rocfold.learning.learner import tune
from rocfold.manifold.summaries import Summary
from rocfold.partitioned import cuts, grids
from rocfold.partitioned.curves import spread_over
from rocfold.partitioned.grids import Grid, ReducedEvents
from rocfold.partitioned.streams import Stream, not_on_dask
from rocfold.results.findings import Findings, Summaries, SystemFindings
from rocfold.study.study import Study

EVENTS_ON_THE_CLUSTER = AbsentEvents(str(not_on_dask("A manifold, plot, report or further search")))


def first_grid(stream: Stream, strips: int) -> Grid:
    """Return the counts on about this many strips of each score, or on one for each label."""
    edges = [
        np.arange(1.0, len(sample.source.classes))
        if sample.source.form == LABELS
        else grids.first_edges(sample.values, strips)
        for sample in stream.samples
    ]
    return Grid.over(stream, edges)


def stand_ins(stream: Stream, grid: Grid) -> ReducedEvents:
    """Return weighted events that stand for the whole grid, with no real event fetched."""
    return grids.reduced_events(stream, grid, np.zeros(grid.sizes.shape, dtype=bool))


def dataset_of(few: ReducedEvents, stream: Stream, family_type: FamilyType) -> Dataset:
    """Return the few events that a search was narrowed to, with each system's family on them."""
    events = few.events(stream.reader.axes)
    events.require_two_classes(
        f"In the rows that can be used of {stream.partitions.where}, the truth"
    )
    families = []
    for sample, scores in zip(stream.samples, few.scores):
        values = scores.astype(np.int64) if sample.source.form == LABELS else scores.copy()
        families.append(build_family(family_type, events, System(sample.source, values)))
    return Dataset(events, families)


def findings_alone(stream: Stream, study: Study) -> SystemFindings:
    """Return the findings for the stream's one system. Its policy is the best on all events."""
    family_type = study.settings.systems.family
    grid = first_grid(stream, cuts.STRIPS)
    (family,) = dataset_of(stand_ins(stream, grid), stream, family_type).families.values()
    Objective(study.goal, family.events).checked()
    if not family.is_fixed:
        few = cuts.narrowed(stream, grid, family, study.goal)
        (family,) = dataset_of(few, stream, family_type).families.values()
    dropped = zip((None, *family.labels), grid.dropped.tolist())
    return SystemFindings(
        family=family,
        fit=tune(family, study.goal),
        events=int(grid.sizes.sum()),
        dropped={label: count for label, count in dropped if count},
        summaries=_summaries(stream, grid, family),
    )


def _summaries(stream: Stream, grid: Grid, family: AnySystemFamily) -> Summaries:
    """Return the exact AUC, if the system has one. With weights it has no interval."""
    axes = stream.reader.axes
    if measure_for(family.events, family.system) != AUC or not grid.totals[axes.in_library].all():
        return Summaries()
    # A label's code is its place in the library, whichever class is positive.
    sides = axes.library if family.source.form == LABELS else axes.sides_or_order("An AUC")
    spread = spread_over(stream, grid, [axes.labels.index(side) for side in sides])
    return Summaries(
        auc=Summary(spread.area, chance=0.5, parts={}),
        auc_interval=None if stream.reader.weights else swept_area(spread).interval(),
    )


def findings_of(
    study: Study, systems: Sequence[SystemFindings], totals: Floats, size: int
) -> Findings:
    """Return the findings for a result, on `size` events with these class totals."""
    return Findings(
        events=Events(study.events.axes, np.arange(len(totals)), totals),
        size=size,
        systems={system.family.source.name: system for system in systems},
        absent=EVENTS_ON_THE_CLUSTER,
    )
