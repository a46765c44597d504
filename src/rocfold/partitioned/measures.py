"""A confusion, an AUC or a ROC curve on Dask."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rocfold.core.aliases import LabelsLike
from rocfold.core.arguments import float_or_none
from rocfold.core.arrays import Floats
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.core.systems import LABELS, Source
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.decisions import axes_with, classes_named
from rocfold.inputs.truth import read_events
from rocfold.manifold.roc import RocCurve
from rocfold.partitioned.blocks import Block, Reader
from rocfold.partitioned.cluster import added, connected
from rocfold.partitioned.curves import thinned_curve
from rocfold.partitioned.grids import FoldedGrid
from rocfold.partitioned.partitions import as_one_table
from rocfold.partitioned.plans import Query, asked
from rocfold.partitioned.ranges import spreads_over
from rocfold.partitioned.sampling import sample_of
from rocfold.partitioned.streams import Stream
from rocfold.partitioned.survey import classes_of, survey
from rocfold.partitioned.systems import counted_systems
from rocfold.search.abilities import Thresholds

if TYPE_CHECKING:
    from distributed import Client

_FINEST_CURVE = 1e-5


def confusion(
    truth: object,
    decisions: object,
    *,
    labels: LabelsLike | None = None,
    positive: object = None,
    weights: object = None,
    scheduler: object = None,
) -> Confusion:
    r"""Return the confusion matrix, as `rf.confusion` does, on Dask.

    Parameters
    ----------
    truth, decisions, weights
        As in `rf.confusion`, but as Dask arrays or columns.
    labels, positive
        As in `rf.confusion`.
    scheduler
        As in `rocfold.dask.evaluate`.

    Returns
    -------
    Confusion
        The counts over all the partitions.

    Raises
    ------
    InputError
        If a value is missing, or the columns do not fit each other.

    Examples
    --------
    >>> import dask.array as da
    >>> import rocfold.dask as rd
    >>> truth = da.from_array([0, 0, 1, 1], chunks=2)
    >>> rd.confusion(truth, da.from_array([0, 1, 1, 1], chunks=2))
    truth \ decision  0  1
    0                 1  1
    1                 0  2
    """
    with connected(scheduler) as client:
        partitions, roles = as_one_table(truth, {"decisions": decisions}, weights)
        truth_name = roles.truth
        sample = sample_of(
            client, partitions, [*roles.columns, "decisions"], [truth_name, "decisions"]
        )
        if roles.weights is not None:
            # This checks their decimal marks, which no single partition can do.
            sample.table(partitions.where)[roles.weights].parse()
        decided = tuple(sample.labels["decisions"])
        if labels is None:
            classes = classes_of(sample, truth_name, partitions, marker=None, drop_missing=False)
            labels = classes_named(classes, decided)
        seen = ArrayColumn(sample.labels[truth_name], truth_name)
        axes = axes_with(read_events(seen, labels=labels, positive=positive).axes, decided)
        source = Source("decisions", LABELS, axes.decisions, ("decisions",))
        stream = Stream(client, partitions, Reader(axes, roles, (source,)), sample.lengths)
        return Confusion(stream.run(asked(Query((source.name,), _counts, added))), axes)


def _counts(block: Block) -> Floats:
    return block.events.count(block.systems["decisions"].values.astype(int))


def auc(
    truth: object,
    scores: object,
    *,
    labels: LabelsLike | None = None,
    positive: object = None,
    weights: object = None,
    lower: bool = False,
    scheduler: object = None,
) -> float:
    """Return the exact area under the ROC curve, as `rf.auc` does, on Dask.

    Parameters
    ----------
    truth, scores, weights
        As in `rf.auc`, but as Dask arrays or columns.
    labels, positive, lower
        As in `rf.auc`.
    scheduler
        As in `rocfold.dask.evaluate`.

    Returns
    -------
    float
        The area.

    Raises
    ------
    InputError
        If the data cannot be read, or it is not clear which class is the positive one.

    Examples
    --------
    >>> import dask.array as da
    >>> import rocfold.dask as rd
    >>> truth = da.from_array([0, 1, 0, 1], chunks=2)
    >>> rd.auc(truth, da.from_array([0.1, 0.4, 0.6, 0.8], chunks=2))
    0.75
    """
    options = {"labels": labels, "positive": positive, "weights": weights, "lower": lower}
    with connected(scheduler) as client:
        stream, grid, thresholds = _one_score(client, truth, scores, options)
        sides = [1 - thresholds.positive, thresholds.positive]
        (spread,) = stream.run(spreads_over([grid], [sides], client))
        return spread.area


def roc(
    truth: object,
    scores: object,
    *,
    tolerance: float = 1e-3,
    labels: LabelsLike | None = None,
    positive: object = None,
    weights: object = None,
    lower: bool = False,
    scheduler: object = None,
) -> RocCurve:
    """Return the ROC curve, as `rf.roc` does, on Dask. It has fewer points, but each is exact.

    Parameters
    ----------
    truth, scores, weights
        As in `rf.roc`, but as Dask arrays or columns.
    tolerance
        Any point that is left out is within this much of one that is kept, in FPR and in TPR. The
        area under the thinned curve is then within half of this of the AUC.
    labels, positive, lower
        As in `rf.roc`.
    scheduler
        As in `rocfold.dask.evaluate`.

    Returns
    -------
    RocCurve
        The thinned curve.

    Raises
    ------
    InputError
        If the data cannot be read, or the tolerance is out of its range.

    Examples
    --------
    >>> import dask.array as da
    >>> import rocfold.dask as rd
    >>> truth = da.from_array([0, 1, 0, 1], chunks=2)
    >>> rd.roc(truth, da.from_array([0.1, 0.4, 0.6, 0.8], chunks=2)).tpr
    array([0. , 0.5, 0.5, 1. , 1. ])
    """
    step = float_or_none(tolerance)
    if step is None or not _FINEST_CURVE <= step <= 1:
        raise InputError(f"`tolerance=` must lie from {_FINEST_CURVE:g} to 1; got {tolerance!r}.")
    options = {"labels": labels, "positive": positive, "weights": weights, "lower": lower}
    with connected(scheduler) as client:
        stream, grid, thresholds = _one_score(client, truth, scores, options)
        return stream.run(thinned_curve(grid, thresholds, step))


def _one_score(
    client: "Client", truth: object, scores: object, options: Mapping[str, object]
) -> tuple[Stream, FoldedGrid, Thresholds]:
    """Return the stream of one score, its first grid, and the thresholds on that grid."""
    options = {**options, "family": ThresholdFamily.kind, "folds": 0}
    question = survey(client, truth, scores, None, options, "auc")
    stream = question.stream
    if len(question.names) > 1:
        raise InputError("This call takes one score. For several systems, use evaluate.")
    stream.reader.axes.sides("A ROC curve")
    (system,) = stream.run(counted_systems(question)).values()
    thresholds = system.family.as_thresholds()
    assert thresholds is not None
    return stream, system.folded, thresholds
