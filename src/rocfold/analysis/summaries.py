"""Summaries of one system's scores for several classes."""

import itertools

from rocfold.analysis.one_system import read_one_system, roc
from rocfold.core.aliases import ColumnLike, LabelsLike, MatrixLike, ScoresLike
from rocfold.core.arguments import one_of
from rocfold.core.errors import InputError
from rocfold.core.events import Events
from rocfold.core.labels import Label
from rocfold.core.systems import CLASS_SCORES, SCORE, System
from rocfold.inputs.matrices import read_matrix
from rocfold.inputs.truth import read_events
from rocfold.manifold import summaries
from rocfold.manifold.roc import RocCurve
from rocfold.manifold.summaries import PairAreas, Summary
from rocfold.ordering.lines import Line
from rocfold.study.reading_systems import with_default_order


def vus(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    order: LabelsLike | None = None,
    labels: LabelsLike | None = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
    ties: str = "random",
) -> Summary:
    """Return the volume under the ROC surface (VUS, or HUM) of one score for ordered classes.

    It is the chance that one event of each class comes out in `order`, low score to high. Ties are
    broken at random, or count as out of order with ties="strict". Guessing has 1/N!.
    """
    ties_count = one_of("`ties=`", ties, ("random", "strict")) == "random"
    events = read_events(truth, labels=labels, order=order, weights=weights)
    events, system = read_one_system(truth, with_default_order(events, labels), scores, lower)
    if system.source.form != SCORE:
        raise InputError("The VUS needs one score. For a score per class, use hand_till or auc_mu.")
    return summaries.volume(events, Line(system.values), events.axes.ordered("The VUS"), ties_count)


def hand_till(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    labels: LabelsLike | None = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
) -> Summary:
    """Return the mean AUC over ordered pairs of classes, each by the first one's own score."""
    events, system = _class_scores(truth, scores, labels, weights, lower)
    return PairAreas(events, system.values).hand_till()


def auc_one_vs_rest(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    labels: LabelsLike | None = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
) -> Summary:
    """Return the mean over classes of the AUC of its own score against all other events."""
    events, system = _class_scores(truth, scores, labels, weights, lower)
    return PairAreas(events, system.values).one_vs_rest()


def auc_mu(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    costs: MatrixLike | None = None,
    labels: LabelsLike | None = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
) -> Summary:
    """Return AUC-μ: the mean over pairs of classes of the AUC of the difference of their scores.

    With `costs`, it is the difference in the expected costs of the two decisions.
    """
    events, system = _class_scores(truth, scores, labels, weights, lower)
    matrix = None if costs is None else read_matrix(costs, "`costs=`").resolve(events.axes)
    return summaries.auc_mu(events, system.values, matrix)


def pairwise_roc(
    truth: ColumnLike,
    scores: ScoresLike,
    *,
    order: LabelsLike | None = None,
    labels: LabelsLike | None = None,
    weights: ColumnLike | None = None,
    lower: bool = False,
) -> dict[tuple[Label, Label], RocCurve]:
    """Return ROC curves by (negative, positive) class, each on the events of those two alone.

    With a score per class, every ordered pair is judged by the positive's own score, as in
    `hand_till`. With one score, the class later in `order` is the positive.
    """
    events = read_events(truth, labels=labels, order=order, weights=weights)
    events, system = read_one_system(truth, with_default_order(events, labels), scores, lower)
    classes = events.axes.labels
    is_one_score = system.source.form == SCORE
    in_order = events.axes.ordered("One score") if is_one_score else classes
    present = [code for code in map(classes.index, in_order) if events.totals[code] > 0]
    pairs_of = itertools.combinations if is_one_score else itertools.permutations
    curves = {}
    for negative, positive in pairs_of(present, 2):
        rows = (events.codes == negative) | (events.codes == positive)
        values = system.values[rows] if is_one_score else system.values[rows, positive]
        curves[classes[negative], classes[positive]] = roc(
            [classes[code] for code in events.codes[rows]],
            # The system's values are already negated, and the curve shows the user's own.
            -values if lower else values,
            labels=[classes[negative], classes[positive]],
            positive=classes[positive],
            weights=events.take(rows).weights,
            lower=lower,
        )
    return curves


def _class_scores(
    truth: object, scores: object, labels: object, weights: object, lower: bool
) -> tuple[Events, System]:
    events = read_events(truth, labels=labels, weights=weights)
    events, system = read_one_system(truth, events, scores, lower)
    if system.source.form != CLASS_SCORES:
        raise InputError("This summary needs a score per class. For one score, use auc or vus.")
    return events, system
