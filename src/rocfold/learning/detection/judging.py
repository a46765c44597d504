"""Making the whole choice again without each fold of the images, and applying it to that fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocfold.core.arrays import Mask
from rocfold.core.marks import Marks
from rocfold.detectors.goal import MarkGoal
from rocfold.detectors.thresholds import is_kept
from rocfold.learning.detection.choosing import FUSION, Choice, choose
from rocfold.learning.detection.trial import Trial, deal
from rocfold.runtime.threads import run_each


@dataclass(frozen=True, eq=False)
class Unseen:
    """The marks that were kept on some images, by policies that had not seen them.

    `candidates` are by name. `best` and `single` are those of whichever candidates were chosen.
    `without` are those of the fusion without each detector, and `fused` all of the fusion's own.
    """

    candidates: dict[str, Marks]
    best: Marks
    single: Marks
    without: dict[str, Marks]
    fused: Marks | None

    @staticmethod
    def pooled(folds: Sequence["Unseen"]) -> "Unseen":
        """Return the marks of all the folds together."""
        fused = [fold.fused for fold in folds if fold.fused is not None]
        return Unseen(
            candidates=_stacked([fold.candidates for fold in folds]),
            best=Marks.stacked([fold.best for fold in folds]),
            single=Marks.stacked([fold.single for fold in folds]),
            without=_stacked([fold.without for fold in folds]),
            fused=Marks.stacked(fused) if fused else None,
        )


def _stacked(folds: Sequence[Mapping[str, Marks]]) -> dict[str, Marks]:
    return {name: Marks.stacked([fold[name] for fold in folds]) for name in folds[0]}


def choose_and_judge(trial: Trial, goal: MarkGoal, folds: int) -> tuple[Choice, Unseen | None]:
    """Return the choice on all the images, and with any folds the marks kept when held out."""
    if not folds:
        return choose(trial, goal), None
    fold_of = deal(trial.scenes, folds, goal.seed)

    def run(fold: int | None) -> Choice | Unseen:
        return choose(trial, goal) if fold is None else _judged(trial, goal, fold_of == fold)

    whole, *by_fold = run_each(run, [None, *range(folds)], "Tuning")
    assert isinstance(whole, Choice)
    return whole, Unseen.pooled([fold for fold in by_fold if isinstance(fold, Unseen)])


def _judged(trial: Trial, goal: MarkGoal, held: Mask) -> Unseen:
    choice = choose(trial.only(~held), goal, leaves_each_out=True)
    marks = trial.marks_on(held)
    scored = {name: policy.scored(marks) for name, policy in choice.policies.items()}
    kept = {
        name: scored[name].take(is_kept(scored[name], policy.thresholds))
        for name, policy in choice.policies.items()
    }
    without = {name: policy.kept(marks) for name, policy in choice.without.items()}
    return Unseen(kept, kept[choice.best], kept[choice.single], without, scored.get(FUSION))
