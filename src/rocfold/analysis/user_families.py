"""Building a family from a user's own decisions, confusions or function."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rocfold.core.confusion import Confusion, axes_of, read_counts, square_axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, UNNAMED_SYSTEM, Source, System
from rocfold.families.public import Family
from rocfold.families.settings import ConfusionsFamily, Decide, SettingsFamily
from rocfold.inputs.columns import ArrayColumn, as_cells
from rocfold.inputs.tables import is_frame
from rocfold.inputs.truth import read_events


def from_decisions(truth: Any, decisions: Any, **options: Any) -> Family:
    if isinstance(decisions, Mapping):
        return _family(truth, list(decisions), decisions.values(), None, options)
    if is_frame(decisions):
        names = list(decisions.columns)
        return _family(truth, names, (decisions[name] for name in names), None, options)
    cells = as_cells(decisions, "decisions")
    if cells.ndim != 2:
        raise InputError("The decisions must be a dict by setting, or have a column per setting.")
    return _family(truth, list(range(cells.shape[1])), cells.T, None, options)


def from_function(truth: Any, scores: Any, decide: Decide, grid: Any, **options: Any) -> Family:
    if not callable(decide) or not isinstance(grid, Iterable):
        raise InputError("Give a function decide(scores, setting), and a list or dict of settings.")
    if isinstance(grid, Mapping):
        if not all(isinstance(values, Iterable) for values in grid.values()):
            raise InputError("A grid as a dict must give a list of values for each parameter.")
        grid = [dict(zip(grid, values)) for values in itertools.product(*grid.values())]
    settings = [own.item() if isinstance(own, np.generic) else own for own in grid]
    return _family(truth, settings, (decide(scores, own) for own in settings), decide, options)


def _family(
    truth: Any, settings: list[Any], decided: Iterable[Any], decide: Decide | None, options: Any
) -> Family:
    if not settings:
        raise InputError("A family needs at least one setting.")
    events = read_events(truth, **options)
    codes = np.empty((len(events), len(settings)), dtype=np.int16, order="F")
    for index, own in enumerate(decided):
        column = ArrayColumn(own, f"the decisions at setting {settings[index]!r}")
        found = column.codes_among(
            events.axes.decisions, advice="For a non-declaration, add `reject=`."
        )
        events.require_length(len(found), column.where)
        column.refuse_missing(found < 0, "Give every event a decision.")
        codes[:, index] = found
    system, rows = (
        System(Source(UNNAMED_SYSTEM, LABELS, events.axes.decisions), codes),
        events.usable(),
    )
    events.take(rows).require_two_classes("truth")
    return Family(SettingsFamily(events.take(rows), system.take(rows), settings, decide))


def from_confusions(confusions: Any, labels: Any, positive: object) -> Family:
    named = isinstance(confusions, Mapping)
    given = list(confusions.values()) if named else confusions
    if (
        isinstance(given, list | tuple)
        and given
        and all(isinstance(own, Confusion) for own in given)
    ):
        if len({axes_of(own) for own in given}) > 1 or labels is not None or positive is not None:
            raise InputError(
                "The confusions must share their labels and positive class themselves."
            )
        axes, counts = axes_of(given[0]), np.array([own.counts for own in given])
    else:
        counts = read_counts(given, 3)
        axes = square_axes(counts.shape[1], labels, positive)
    settings, totals = list(confusions) if named else list(range(len(counts))), counts.sum(axis=2)
    if not totals.all():
        index, truth = np.argwhere(totals == 0)[0]
        raise InputError(
            f"At setting {settings[index]!r}, class {axes.labels[truth]!r} has no events, so its "
            "rates are unknown. Leave out the setting or the class."
        )
    events = Events(axes, np.arange(len(axes.labels)), totals.mean(axis=0))
    return Family(
        ConfusionsFamily(events, counts, settings, Source(UNNAMED_SYSTEM, LABELS, axes.decisions))
    )
