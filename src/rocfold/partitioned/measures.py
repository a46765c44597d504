"""A confusion, an AUC or a ROC curve on Dask."""

from typing import Any

from rocfold.core.arguments import float_or_none
from rocfold.core.confusion import Confusion
from rocfold.core.errors import InputError
from rocfold.core.systems import LABELS, Source
from rocfold.families.cuts.threshold import ThresholdFamily
from rocfold.inputs.columns import ArrayColumn
from rocfold.inputs.decisions import axes_with, classes_named
from rocfold.inputs.truth import read_events
from rocfold.manifold.roc import RocCurve
from rocfold.partitioned import cuts
from rocfold.partitioned.cluster import added, connected
from rocfold.partitioned.curves import spread_over, thinned_curve
from rocfold.partitioned.grids import Grid
from rocfold.partitioned.partitions import gathered
from rocfold.partitioned.survey import Block, Reader, Stream, classes_of, sample_of, survey
from rocfold.partitioned.systems import first_grid, stand_ins, team_on
from rocfold.search.abilities import Thresholds

_FINEST_CURVE = 1e-5


def confusion(
    truth: Any,
    decisions: Any,
    *,
    labels: Any = None,
    positive: object = None,
    weights: Any = None,
    scheduler: Any = None,
) -> Confusion:
    """As `rocfold.confusion`, for Dask arrays or columns."""
    with connected(scheduler) as client:
        partitions, truth, weights = gathered(truth, {"decisions": decisions}, weights)
        names = [truth, "decisions"]
        sample = sample_of(client, partitions, names, names)
        if labels is None:
            labels = classes_named(
                classes_of(sample, truth, partitions, None, False),
                tuple(sample.labels["decisions"]),
            )
        known = read_events(
            ArrayColumn(sample.labels[truth], truth), labels=labels, positive=positive
        )
        axes = axes_with(known.axes, tuple(sample.labels["decisions"]))
        source = Source("decisions", LABELS, axes.decisions, ("decisions",))
        stream = Stream(
            client, partitions, Reader(axes, truth, weights, (source,), False, None), ()
        )
        return Confusion(stream.total(_counts, added), axes)


def _counts(block: Block) -> Any:
    return block.events.count(block.values[0].astype(int))


def auc(
    truth: Any,
    scores: Any,
    *,
    labels: Any = None,
    positive: object = None,
    weights: Any = None,
    lower: bool = False,
    scheduler: Any = None,
) -> float:
    """As `rocfold.auc`, for Dask arrays or columns. It is exact."""
    with connected(scheduler) as client:
        stream, grid, family = _one_score(client, truth, scores, labels, positive, weights, lower)
        return spread_over(stream, grid, [1 - family.positive, family.positive]).area


def roc(
    truth: Any,
    scores: Any,
    *,
    tolerance: float = 1e-3,
    labels: Any = None,
    positive: object = None,
    weights: Any = None,
    lower: bool = False,
    scheduler: Any = None,
) -> RocCurve:
    """As `rocfold.roc`, but thinned. Each of its points is exact.

    Any point left out is within `tolerance` of one that is kept, in FPR and in TPR. The area under
    the thinned curve is then within half of `tolerance` of the AUC.
    """
    step = float_or_none(tolerance)
    if step is None or not _FINEST_CURVE <= step <= 1:
        raise InputError(f"`tolerance=` must lie from {_FINEST_CURVE:g} to 1; got {tolerance!r}.")
    with connected(scheduler) as client:
        stream, grid, family = _one_score(client, truth, scores, labels, positive, weights, lower)
        return thinned_curve(stream, grid, family, step)


def _one_score(
    client: Any, truth: Any, scores: Any, labels: Any, positive: object, weights: Any, lower: bool
) -> tuple[Stream, Grid, Thresholds]:
    options = {"labels": labels, "positive": positive, "weights": weights, "lower": lower}
    _, stream = survey(client, truth, scores, None, options | {"family": "threshold"}, "auc")
    if len(stream.samples) > 1:
        raise InputError("This call takes one score. For several systems, use evaluate.")
    stream.reader.axes.sides("A ROC curve")
    grid = first_grid(stream, cuts.STRIPS)
    (family,) = team_on(stand_ins(stream, grid), stream, ThresholdFamily).parts
    thresholds = family.as_thresholds()
    assert thresholds is not None
    return stream, grid, thresholds
