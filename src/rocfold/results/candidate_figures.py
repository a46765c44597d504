"""Each candidate's held-out figures, with intervals as wide as its way of being chosen needs."""

from collections.abc import Mapping
from dataclasses import replace

from rocfold.inference.selection import may_be_equal, widening_for_best_of
from rocfold.learning.recommending import Candidate, Method
from rocfold.learning.trial import Trial
from rocfold.points.figures import HeldOut
from rocfold.runtime.threads import run_each


def figures_by_name(
    trial: Trial,
    candidates: Mapping[str, Candidate],
    winner: str,
    rival: str | None,
    tunes_nothing: bool,
) -> dict[str, HeldOut]:
    """Return each candidate's held-out figures.

    If the goal `tunes_nothing`, a fitted transform is followed by a rule that the costs give.
    """
    chosen = trial.standing_for(winner, rival)

    def figures_of(name: str) -> HeldOut:
        # A shrunk model hardly changes from fold to fold, so its errors are as good as independent.
        is_steady = tunes_nothing and candidates[name].method.is_steady
        return (replace(chosen, widening=1.0) if is_steady else chosen).figures(name)

    figures = dict(zip(candidates, run_each(figures_of, list(candidates))))
    if rival is not None and trial.is_from_folds:
        # The best of several close systems is partly the luckiest.
        close = [
            trial.candidates[name]
            for name, candidate in candidates.items()
            if candidate.method is Method.RECALIBRATED
            and candidate.systems != candidates[rival].systems
            and may_be_equal(figures[name], figures[rival])
        ]
        if close:
            widening = widening_for_best_of(trial.candidates[rival], close, trial.events)
            figures[rival] = replace(chosen, widening=widening).figures(rival)
    return figures


def stretched(figures: HeldOut, drift: float, value_range: tuple[float, float]) -> HeldOut:
    """Return the figures with an interval that also holds its own ends moved by `drift`."""
    low, high = figures.interval
    least, most = value_range
    interval = max(min(low, low + drift), least), min(max(high, high + drift), most)
    return replace(figures, interval=interval)
