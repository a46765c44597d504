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

    It is the chance that one event of each class comes out in the right order. With N classes,
    guessing gives 1/N!. With two classes it is the AUC.

    Parameters
    ----------
    truth
        Each event's true class.
    scores
        One score for each event.
    order, lower
        As in `family`.
    ties
        "random" breaks ties between scores at random, and "strict" counts them as out of order.
    labels, weights
        As in `evaluate`.

    Returns
    -------
    Summary
        A float that also has its `chance` level.

    Raises
    ------
    InputError
        If there is a score for each class, or the order of the classes is not known.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = ["mild", "mild", "moderate", "moderate", "severe", "severe"]
    >>> volume = rf.vus(truth, [1, 4, 3, 5, 6, 7], order=["mild", "moderate", "severe"])
    >>> print(f"{volume:.3f}, where guessing gives {volume.chance:.3f}")
    0.750, where guessing gives 0.167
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
    """Return Hand and Till's multi-class AUC, the mean over all pairs of classes.

    Each pair is taken both ways round. Its AUC is that of the first class's own score, on the
    events of those two classes alone.

    Parameters
    ----------
    truth
        Each event's true class.
    scores
        A score for each class: a frame or a dict by class, or an array whose columns follow
        `labels`.
    lower
        Whether the scores fall as their class becomes more likely.
    labels, weights
        As in `evaluate`.

    Returns
    -------
    Summary
        A float whose `parts` hold the mean of the two AUCs of each pair. Guessing gives 0.5.

    Raises
    ------
    InputError
        If there is not a score for each class. For one score, use `auc` or `vus`.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = ["bus", "car", "van", "van"]
    >>> scores = [[0.7, 0.2, 0.1], [0.2, 0.4, 0.4], [0.1, 0.1, 0.8], [0.2, 0.5, 0.3]]
    >>> area = rf.hand_till(truth, scores)
    >>> round(area, 3)
    0.833
    >>> area.parts
    {('bus', 'car'): 1.0, ('bus', 'van'): 1.0, ('car', 'van'): 0.5}
    """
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
    """Return the mean over classes of the AUC of each class against all the others.

    Each class is judged by its own score.

    Parameters
    ----------
    truth, scores, lower
        As in `hand_till`.
    labels, weights
        As in `evaluate`.

    Returns
    -------
    Summary
        A float whose `parts` hold each class's AUC. Guessing gives 0.5.

    Raises
    ------
    InputError
        If there is not a score for each class. For one score, use `auc` or `vus`.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = ["bus", "car", "van", "van"]
    >>> scores = [[0.7, 0.2, 0.1], [0.2, 0.4, 0.4], [0.1, 0.1, 0.8], [0.2, 0.5, 0.3]]
    >>> area = rf.auc_one_vs_rest(truth, scores)
    >>> {label: round(part, 3) for label, part in area.parts.items()}
    {'bus': 1.0, 'car': 0.667, 'van': 0.75}
    """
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
    """Return Kleiman and Page's AUC-μ, a multi-class AUC that can allow for costs.

    It is the mean, over all pairs of classes, of the AUC of the difference between their two
    scores.

    Parameters
    ----------
    truth, scores, lower
        As in `hand_till`.
    costs
        A cost matrix, with truth down and decisions across. Each pair is then judged by the
        difference between the expected costs of its two decisions.
    labels, weights
        As in `evaluate`.

    Returns
    -------
    Summary
        A float whose `parts` hold each pair's AUC. Guessing gives 0.5.

    Raises
    ------
    InputError
        If there is not a score for each class, or the costs do not fit the classes.

    Examples
    --------
    >>> import rocfold as rf
    >>> truth = ["bus", "car", "van", "van"]
    >>> scores = [[0.7, 0.2, 0.1], [0.2, 0.4, 0.4], [0.1, 0.1, 0.8], [0.2, 0.5, 0.3]]
    >>> rf.auc_mu(truth, scores).parts
    {('bus', 'car'): 1.0, ('bus', 'van'): 1.0, ('car', 'van'): 0.5}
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
    """Return the ROC curve of each pair of classes, on the events of those two classes alone.

    With a score for each class, every pair is taken both ways round, and is judged by its positive
    class's own score, as in `hand_till`. With one score, the positive class is the one that comes
    later in `order`.

    Parameters
    ----------
    truth
        Each event's true class.
    scores
        One score for each event, or a score for each class.
    order, lower
        As in `family`.
    labels, weights
        As in `evaluate`.

    Returns
    -------
    dict of RocCurve
        The curves, each under the key (negative class, positive class).

    Raises
    ------
    InputError
        If the data cannot be read, or there is one score and the order of the classes is not known.

    Examples
    --------
    >>> import rocfold as rf
    >>> curves = rf.pairwise_roc([0, 0, 1, 1, 2, 2], [0.1, 0.4, 0.3, 0.5, 0.6, 0.7])
    >>> {pair: curve.auc() for pair, curve in curves.items()}
    {(0, 1): 0.75, (0, 2): 1.0, (1, 2): 1.0}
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
