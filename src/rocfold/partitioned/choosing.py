"""The held-out figures of each system alone, and of choosing the best of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rocfold.core.events import Events, Worth
from rocfold.inference.held_out import WIDENING
from rocfold.inference.selection import may_be_equal, unshared_variance, widening_from
from rocfold.inference.splits import Splits
from rocfold.partitioned.decisions import Decided, Lineup
from rocfold.partitioned.grids import Fold
from rocfold.partitioned.plans import Plan
from rocfold.partitioned.question import Fits, Question
from rocfold.partitioned.systems import (
    Counted,
    as_chosen,
    choices_among,
    tuned_system,
    tuned_systems,
)
from rocfold.points.figures import HeldOut
from rocfold.results.findings import Choice

# The name of the learner that picks the best system. No column can have it.
BEST_SYSTEM = "\0best system"


@dataclass(frozen=True)
class Judged:
    """The folds and any held-out figures by system. `test` has the totals of any test events."""

    splits: dict[str, Splits]
    figures: dict[str, HeldOut] = field(default_factory=dict)
    choice: Choice | None = None
    test: Events | None = None


def tuned_and_judged(
    question: Question, systems: Mapping[str, Counted]
) -> Plan[tuple[dict[str, Fits], Judged]]:
    """Return each system's fits, and how they and the choice among them do on held-out events."""
    (name, system), *others = systems.items()
    if others or not system.splits.count or not question.stream.reader.roles.are_plain:
        fits = yield from tuned_systems(question, systems)
        return fits, (yield from _judged_in_a_pass(question, systems, fits))
    # One system's equal, independent events need only their confusion, which may be known already.
    own, narrowed = yield from tuned_system(question, system)
    fits = {name: own}
    counts = narrowed.held_out_counts([own[fold].policy for fold in range(system.splits.count)])
    if counts is None:
        return fits, (yield from _judged_in_a_pass(question, systems, fits))
    codes, decided = np.nonzero(counts)
    sizes = counts[codes, decided]
    worth = Worth(events=sizes, groups=np.ones(len(sizes)))
    figures = question.figures(
        Events(system.family.events.axes, codes, sizes, worth=worth), decided
    )
    return fits, Judged({name: system.splits}, {name: figures})


def _judged_in_a_pass(
    question: Question, systems: Mapping[str, Counted], fits: Mapping[str, Fits]
) -> Plan[Judged]:
    splits = {name: system.splits for name, system in systems.items()}
    contenders = {name: fits[name] for name in fits if question.can_judge(splits[name])}
    if not contenders:
        return Judged(splits)
    choices = choices_among(contenders)
    winner = choices_among(fits)[None]
    has_choice = len(contenders) > 1 and winner in contenders and question.test is None
    lineups: dict[str, Lineup] = {name: (name,) for name in contenders}
    if has_choice:
        # Counting every system jointly could take a row for each event, and pairs are enough.
        lineups = {name: (name, _favourite(choices)) for name in contenders}
        lineups[BEST_SYSTEM] = (BEST_SYSTEM, winner)
        contenders[BEST_SYSTEM] = as_chosen(fits, choices)
    decided = dict(zip(lineups, (yield from question.decided(contenders, list(lineups.values())))))
    return judged_from(question, splits, decided, choices if has_choice else None)


def judged_from(
    question: Question,
    splits: Mapping[str, Splits],
    decided: Mapping[str, Decided],
    choices: Mapping[Fold, str] | None,
) -> Judged:
    """Return the held-out figures, given decisions by name.

    With `choices`, a system's must include the favourite's, and the best system's the winner's.
    """
    splits = dict(splits)
    figures = {}
    for name in filter(decided.__contains__, splits):
        events, own = decided[name].alone(name)
        splits[name] = question.confirmed(splits[name], events)
        if question.can_judge(splits[name]):
            figures[name] = question.figures(events, own)
    if question.test is not None:
        return Judged(splits, figures, test=next(iter(decided.values())).events)
    if choices is None or not figures.keys() >= set(choices.values()):
        return Judged(splits, figures)
    return Judged(splits, figures, _choice(question, decided, figures, choices))


def _favourite(choices: Mapping[Fold, str]) -> str:
    chosen = [name for fold, name in choices.items() if fold is not None]
    return max(chosen, key=chosen.count)


def _choice(
    question: Question,
    decided: Mapping[str, Decided],
    figures: Mapping[str, HeldOut],
    choices: Mapping[Fold, str],
) -> Choice | None:
    """Return the figures of the choice, unless the winner was so clear that its own stand."""
    winner = choices[None]
    favourite = _favourite(choices)
    unshared = [
        unshared_variance(decided[name].by[favourite], decided[name].by[name], decided[name].events)
        for name in figures
        if name != favourite and may_be_equal(figures[name], figures[favourite])
    ]
    widening = widening_from(unshared)
    if set(choices.values()) == {winner} and widening == WIDENING:
        return None
    best = decided[BEST_SYSTEM]
    # The figures are for the winner's policy, so they must rest on the winner's rows. It decides
    # any of them that a fold's choice lacks.
    rows = best.by[winner] >= 0
    chosen = np.where(best.by[BEST_SYSTEM] >= 0, best.by[BEST_SYSTEM], best.by[winner])
    held_out = question.figures(best.events.take(rows), chosen[rows], widening)
    return Choice(winner=winner, held_out=held_out)
