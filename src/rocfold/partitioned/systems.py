"""One system on Dask: its search is narrowed to few events, and ends in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from rocfold.analysis.areas import measure_for
from rocfold.analysis.assembly import shared_fields
from rocfold.analysis.fits import Fit
from rocfold.core.arrays import Floats
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, System
from rocfold.families.public import AbsentEvents, Family
from rocfold.families.registry import FamilyType, build_family
from rocfold.families.system import AnySystemFamily
from rocfold.fusion.ensemble import Ensemble
from rocfold.goals.objective import Objective
from rocfold.inference.areas import swept_area
from rocfold.inference.splits import Splits
from rocfold.manifold.summaries import Summary
from rocfold.partitioned import cuts, grids
from rocfold.partitioned.curves import spread_over
from rocfold.partitioned.grids import Grid, Reduced
from rocfold.partitioned.survey import Stream, not_on_dask
from rocfold.points.building import recorded, searched_point
from rocfold.results.systems import SystemResult
from rocfold.study.study import Study

OUT_OF_REACH = Family(AbsentEvents(str(not_on_dask("A manifold, plot, report or further search"))))


@dataclass(frozen=True)
class Alone:
    """`family` is on the events that the search was narrowed to."""

    family: AnySystemFamily
    fit: Fit
    result: SystemResult
    grid: Grid


def first_grid(stream: Stream, strips: int) -> Grid:
    edges = [
        np.arange(1.0, len(own.source.classes))
        if own.source.form == LABELS
        else grids.first_edges(own.values, strips)
        for own in stream.samples
    ]
    return Grid.over(stream, edges)


def stand_ins(stream: Stream, grid: Grid) -> Reduced:
    return grids.reduced(stream, grid, np.zeros(grid.sizes.shape, dtype=bool))


def team_on(few: Reduced, stream: Stream, kind: FamilyType) -> Ensemble:
    events = few.events(stream.reader.axes)
    events.require_two_classes(
        f"In the rows that can be used of {stream.partitions.where}, the truth"
    )
    systems = [
        System(own.source, values.astype(np.int64) if own.source.form == LABELS else values.copy())
        for own, values in zip(stream.samples, few.scores)
    ]
    return Ensemble(events, [build_family(kind, events, own) for own in systems])


def alone_on(stream: Stream, study: Study) -> Alone:
    grid, goal, axes = first_grid(stream, cuts.STRIPS), study.goal, stream.reader.axes
    (family,) = team_on(stand_ins(stream, grid), stream, study.family_type).parts
    objective = Objective(goal, family.events).checked()
    if family.kind != "labels":
        (family,) = team_on(
            cuts.narrowed(stream, grid, family, goal), stream, study.family_type
        ).parts
    fit, summaries = Fit.of(family, goal), {}
    if measure_for(family.events, family.system) == "auc" and grid.totals[axes.in_library].all():
        # A label's code is its place in the library, whichever class is positive.
        sides = axes.library if family.kind == "labels" else axes.sides_or_order("An AUC")
        spread = spread_over(stream, grid, [axes.labels.index(side) for side in sides])
        summaries = {
            "auc": Summary(spread.area, chance=0.5, parts={}),
            "auc_interval": None if stream.reader.weights else swept_area(spread).interval(),
        }
    result = SystemResult(
        **vars(recorded(searched_point(family, fit.found, objective), objective)),
        family=family.kind,
        columns=family.source.columns,
        events=int(grid.sizes.sum()),
        dropped={
            own: int(count) for own, count in zip((None, *axes.labels), grid.dropped) if count
        },
        untuned=None,
        least_cost=None,
        _family=OUT_OF_REACH,
        **cast(Any, summaries),
    )
    return Alone(family, fit, result, grid)


def fields_of(
    study: Study, alone: Sequence[Alone], totals: Floats, size: int, bound: float | None
) -> dict[str, Any]:
    """The fields of an `Evaluation`, on events with these class totals."""
    events = Events(study.events.axes, np.arange(len(totals)), totals)
    families, results = [own.family for own in alone], [own.result for own in alone]
    return shared_fields(study, events, families, results, [Splits.of(events, 0, 0)], bound) | {
        "events": size
    }
