"""Building a family from a user's own decisions, confusions or function.

`Family.from_decisions`, `from_function` and `from_confusions` document the arguments. The
`truth_options` are keywords of `read_events`.
"""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rocfold.core.arrays import Floats
from rocfold.core.axes import Axes
from rocfold.core.confusion import Confusion, axes_of, read_counts, square_axes
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.systems import LABELS, UNNAMED_SYSTEM, Source, System
from rocfold.families.public import Family
from rocfold.families.settings import ConfusionsFamily, Decide, SettingsFamily
from rocfold.inputs.cells import as_cells
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.tables import frame_names, is_frame
from rocfold.inputs.truth import read_events


def from_decisions(truth: object, decisions: Any, **truth_options: Any) -> Family:
    """Return the family of a dict of decisions by setting, or of a column per setting."""
    settings: list[object]
    if isinstance(decisions, Mapping):
        settings = list(decisions)
        columns = list(decisions.values())
    elif is_frame(decisions):
        settings = frame_names(decisions)
        columns = [decisions[name] for name in settings]
    else:
        cells = as_cells(decisions, "decisions")
        if cells.ndim != 2:
            raise InputError(
                "The decisions must be a dict by setting, or have a column per setting."
            )
        settings = list(range(cells.shape[1]))
        columns = list(cells.T)
    return _settings_family(read_events(truth, **truth_options), settings, columns)


def from_function(
    truth: object, scores: object, decide: Decide, grid: object, **truth_options: Any
) -> Family:
    """Return the family of a function's decisions at each setting of a grid."""
    if not callable(decide) or not isinstance(grid, Iterable):
        raise InputError("Give a function decide(scores, setting), and a list or dict of settings.")
    if isinstance(grid, Mapping):
        if not all(isinstance(values, Iterable) for values in grid.values()):
            raise InputError("A grid as a dict must give a list of values for each parameter.")
        grid = [dict(zip(grid, values)) for values in itertools.product(*grid.values())]
    settings = [setting.item() if isinstance(setting, np.generic) else setting for setting in grid]
    columns = (decide(scores, setting) for setting in settings)
    return _settings_family(read_events(truth, **truth_options), settings, columns, decide)


def _settings_family(
    events: Events, settings: list[object], columns: Iterable[object], decide: Decide | None = None
) -> Family:
    """Return the family of these settings, given each one's column of decisions."""
    if not settings:
        raise InputError("A family needs at least one setting.")
    decisions = events.axes.decisions
    codes = np.empty((len(events), len(settings)), dtype=np.int16, order="F")
    for index, cells in enumerate(columns):
        column = ArrayColumn(cells, f"the decisions at setting {settings[index]!r}")
        decided = column.codes_among(decisions, advice="For a non-declaration, add `reject=`.")
        events.require_length(len(decided), column.where)
        column.refuse_missing(decided < 0, "Give every event a decision.")
        codes[:, index] = decided
    rows = events.usable()
    events = events.take(rows)
    events.require_two_classes("truth")
    system = System(Source(UNNAMED_SYSTEM, LABELS, decisions), codes).take(rows)
    return Family(SettingsFamily(events, system, settings, decide))


def from_confusions(confusions: object, labels: object, positive: object) -> Family:
    """Return the family of several confusions or arrays of counts, or of a dict of them."""
    given = list(confusions.values()) if isinstance(confusions, Mapping) else confusions
    axes, counts = _read_confusions(given, labels, positive)
    settings: list[object] = list(range(len(counts)))
    if isinstance(confusions, Mapping):
        settings = list(confusions)
    totals = counts.sum(axis=2)
    if not totals.all():
        index, truth = np.argwhere(totals == 0)[0]
        raise InputError(
            f"At setting {settings[index]!r}, class {axes.labels[truth]!r} has no events, so its "
            "rates are unknown. Leave out the setting or the class."
        )
    events = Events(axes, np.arange(len(axes.labels)), totals.mean(axis=0))
    source = Source(UNNAMED_SYSTEM, LABELS, axes.decisions)
    return Family(ConfusionsFamily(events, counts, settings, source))


def _read_confusions(given: object, labels: object, positive: object) -> tuple[Axes, Floats]:
    """Return the axes that the confusions share, and their counts of shape (K, truth, decision)."""
    items = given if isinstance(given, list | tuple) else []
    if not items or not all(isinstance(item, Confusion) for item in items):
        counts = read_counts(given, dimensions=3)
        return square_axes(counts.shape[1], labels, positive), counts
    if len(set(map(axes_of, items))) > 1 or labels is not None or positive is not None:
        raise InputError("The confusions must share their labels and positive class themselves.")
    return axes_of(items[0]), np.array([item.counts for item in items])
