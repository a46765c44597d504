"""Each candidate's held-out figures, with intervals as wide as its way of being chosen needs."""

from collections.abc import Mapping
from dataclasses import replace

from rocfold.core.arrays import Ints
from rocfold.goals.objective import Objective
from rocfold.inference.selection import may_be_equal, widening_for_best_of
from rocfold.learning.recommending import Candidate, Method
from rocfold.learning.trial import Trial
from rocfold.points.figures import HeldOut
from rocfold.runtime.threads import run_each


def decisions_by_name(trial: Trial, winner: str, rival: str | None) -> dict[str, Ints]:
    """Return each candidate's held-out decisions. The two that were chosen get their choice's."""
    decided = dict(trial.candidates)
    if rival is not None and trial.rival is not None:
        decided[rival] = trial.rival
    decided[winner] = trial.whole
    return decided


def figures_by_name(
    trial: Trial, candidates: Mapping[str, Candidate], winner: str, rival: str | None
) -> dict[str, HeldOut]:
    """Return each candidate's held-out figures."""
    decided = decisions_by_name(trial, winner, rival)
    tunes_nothing = not trial.goal.limits and Objective(trial.goal, trial.events).linear is not None

    def figures_of(name: str) -> HeldOut:
        # A shrunk model hardly changes from fold to fold, so its errors are as good as independent.
        is_steady = tunes_nothing and candidates[name].method.gives_probabilities
        return (replace(trial, widening=1.0) if is_steady else trial).figures(decided[name])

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
            figures[rival] = replace(trial, widening=widening).figures(decided[rival])
    return figures


def stretched(figures: HeldOut, drift: float, value_range: tuple[float, float]) -> HeldOut:
    """Return the figures with an interval that also holds its own ends moved by `drift`."""
    low, high = figures.interval
    least, most = value_range
    interval = max(min(low, low + drift), least), min(max(high, high + drift), most)
    return replace(figures, interval=interval)
